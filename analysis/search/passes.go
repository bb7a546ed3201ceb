package search

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// limitPasses ends a loop of a ring search after a few passes.
func (m *searcher) limitPasses(l *interp.Loop, group []*interp.State) {
	act := m.Running()
	limit := knownPasses
	if l.Undecided || l.Unsure > unknownPasses || m.Spent() {
		limit = unknownPasses
	}
	if m.copiesAgain && act == m.Outermost() && !m.Spent() {
		limit = max(limit, 2*unknownPasses+1)
	}
	code := act.Fn.Code
	if code[l.Top+1].Op == ir.IterNext && !m.Spent() && m.iterationIsFinite(group[0], code[l.Top+1].B) {
		return
	}
	if l.Unsure > 0 && !m.loopIsConcrete(l) && !m.carriesOver(l.Top, l.End) || len(act.Loops) > maxLoopNest {
		limit = 1
	}
	if l.Passes < limit {
		return
	}
	l.Leaving = true
	for _, st := range group { // the counters stand for any later pass, so that the loop can end
		m.Use(st)
		for pc := l.Top; pc < l.End && !l.Undecided; pc++ {
			if in := code[pc]; in.Op == ir.Modify && in.C >= ir.FirstVar && !code[pc+1].Op.IsStep() {
				if loc := m.Payload(m.Slot(in.C)); m.At(loc).Kind == heap.Int {
					m.Swap(loc, m.NewSymbol(heap.TInt))
				}
			}
		}
		if in := code[l.Top+1]; in.Op == ir.IterNext {
			if subject := m.At(m.Slot(in.B)); m.CellOf(subject) != nil && interp.ClassOf(m.CellOf(subject)) != nil && interp.ClassOf(m.CellOf(subject)).Is("generator") {
				m.ForgetAll(m.Deref(subject).ID, heap.Loop) // the passes that are left out finish it
			}
			m.EndIteration(in.B)
		}
	}
}

func (m *searcher) loopIsConcrete(l *interp.Loop) bool { return l.Passes > 1 && !l.Undecided }

func (m *searcher) GoRound(l *interp.Loop, group []*interp.State) []*interp.State {
	m.skipToLatePass(l, group)
	m.confirmCopies(l, group)
	m.limitPasses(l, group)
	return group
}

// confirmCopies gives a foreach a third pass if its second has copied a copy. That shows whether the other holder follows the array.
func (m *searcher) confirmCopies(l *interp.Loop, group []*interp.State) {
	next := m.Running().Fn.Code[l.Top+1]
	if m.Running() != m.Outermost() || next.Op != ir.IterNext || !slices.ContainsFunc(m.separating, func(s *separation) bool { return s.repeated }) {
		return
	}
	for _, st := range group {
		m.Use(st)
		m.ExtendSample(next.B, unknownPasses)
	}
}

func (m *searcher) SampleSize() int32 {
	switch next := m.Running().Fn.Code[m.Running().PC+2]; {
	case next.Op != ir.IterNext:
	case m.onlyOverwrites(m.Running().PC+2, next.C):
		return 0
	case m.Running().Fn.EndOfLoopsAround(m.Running().PC) == m.Running().PC && m.carriesOver(m.Running().PC+1, next.C):
		return unknownPasses
	}
	return 1
}

// onlyOverwrites reports whether all that a loop can do to a ring is to put something else in a variable that has a part of it.
func (m *searcher) onlyOverwrites(top, end int32) (overwrites bool) {
	code, plan := m.Running().Fn.Code, m.planOf(m.Running())
	for pc := top; pc < end; pc++ {
		if in := code[pc]; in.Op == ir.Assign && in.C >= ir.FirstVar && in.B >= m.Running().Fn.FirstTemp() && !code[pc+1].Op.IsStep() {
			held := m.CellOf(m.At(m.Slot(in.C)))
			overwrites = overwrites || held != nil && held.IsObject() && len(held.Slots) > 0
		} else if plan.Matters(pc) && !m.onlyWraps(top, pc, end) {
			return false
		}
	}
	return overwrites && len(m.Current().Closers) == 0
}

// onlyWraps reports whether an instruction of a loop is a call that adds nothing to a ring but a new object
// around a variable that the loop overwrites.
func (m *searcher) onlyWraps(top, pc, end int32) bool {
	code := m.Running().Fn.Code
	if code[pc].Op != ir.Call {
		return code[pc].Op == ir.InitNew
	}
	constructs := slices.ContainsFunc(code[top:pc], func(in ir.Instr) bool { return in.Op == ir.InitNew && in.A+1 == code[pc].B })
	return !slices.ContainsFunc(m.planOf(m.Running()).Wanted(pc), func(link holds.Link) bool {
		if link.IsMaking() {
			return false
		}
		for at := pc - 1; at >= top && link.To.Input.IsParam() && (link.From.Input == holds.Result || constructs && link.From.Input == holds.This); at-- {
			if send := code[at]; send.Op == ir.Send && send.A == code[pc].B+2+int32(link.To.Input.Position()) {
				return !slices.ContainsFunc(code[pc:end], func(in ir.Instr) bool { return in.Op == ir.Assign && in.C == send.C })
			}
		}
		return true
	})
}

// carriesOver reports whether a second pass of a loop can show what the first cannot. Of loops that call
// each other, only the outermost has one.
func (m *searcher) carriesOver(top, end int32) bool {
	act := m.Running()
	for outer := act.Parent; outer != nil; outer = outer.Parent {
		if outer.Fn.EndOfLoopsAround(outer.PC) > outer.PC {
			return false
		}
	}
	for pc := top; pc < end; pc++ {
		if op := act.Fn.Code[pc].Op; m.planOf(act).Matters(pc) || act == m.Outermost() && (op == ir.Call || op == ir.StepDim) {
			return true
		}
	}
	return false
}

// skipToLatePass lets a counter stand for any later pass, if the loop may go on and waits for a count that it has not reached.
func (m *searcher) skipToLatePass(l *interp.Loop, group []*interp.State) {
	code := m.Running().Fn.Code
	for _, st := range group {
		m.Use(st)
		if in := code[l.Top+1]; in.Op == ir.IterNext {
			if subject := m.CellOf(m.At(m.Slot(in.B))); subject == nil || !subject.Has(heap.Open) {
				continue
			}
		} else if !l.Undecided {
			continue
		}
		for pc := l.Top; pc < l.End; pc++ {
			counter, awaited := countedTo(m.Running().Fn, pc)
			if counter == ir.None || !slices.ContainsFunc(code[l.Top:l.End], func(in ir.Instr) bool { return isIncrement(in) && in.C == counter }) {
				continue
			}
			if loc := m.Payload(m.Slot(counter)); m.At(loc).Kind == heap.Int && m.At(loc).N+1 < awaited {
				m.Swap(loc, m.AtLeast(m.At(loc).N))
			}
		}
	}
}

func isIncrement(in ir.Instr) bool {
	return in.Op == ir.Modify && syntax.Op(in.X&^ir.Post) == syntax.Add
}

// countedTo returns the variable that an instruction compares with, or divides by, a constant integer.
func countedTo(fn *ir.Func, pc int32) (counter ir.Operand, awaited int64) {
	in := fn.Code[pc]
	if op := syntax.Op(in.X); in.Op != ir.Binary || op != syntax.Mod && (op < syntax.Equal || op > syntax.GreaterEqual) {
		return ir.None, 0
	}
	counter, limit := in.B, in.C
	if ir.IsConst(counter) {
		counter, limit = limit, counter
	}
	if before := fn.Code[pc-1]; isIncrement(before) && before.A == counter {
		counter = before.C
	}
	if !ir.IsConst(limit) || fn.Const(limit).Kind != heap.Int || counter < ir.FirstVar || counter >= fn.FirstTemp() {
		return ir.None, 0
	}
	return counter, fn.Const(limit).N
}

func (m *searcher) Sampled() { m.unbounded = m.unbounded || m.Running() == m.Outermost() }

func (m *searcher) iterationIsFinite(st *interp.State, iterator ir.Operand) bool {
	m.Use(st)
	position, ok := m.IterationPosition(iterator)
	return ok && position < maxElements
}
