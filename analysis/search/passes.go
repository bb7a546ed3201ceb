package search

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// limitPasses ends a loop of a ring search after a few passes.
func (m *searcher) limitPasses(l *interp.Loop, group []*interp.State) {
	act := m.Act
	limit := searchKnownPasses
	if l.Undecided || l.Unsure > searchPasses || m.Spent() {
		limit = searchPasses
	}
	if m.copiesAgain && act == m.Root && !m.Spent() {
		limit = max(limit, 2*searchPasses+1)
	}
	code := act.Fn.Code
	if code[l.Top+1].Op == ir.IterNext && !m.Spent() && m.iterationIsFinite(group[0], code[l.Top+1].B) {
		return
	}
	if act != m.Root && l.Unsure > 0 && !m.loopIsConcrete(l) || len(act.Loops) > 2 {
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
			m.EndIteration(in.B)
		}
	}
}

func (m *searcher) loopIsConcrete(l *interp.Loop) bool { return l.Passes > 1 && !l.Undecided }

func (m *searcher) GoRound(l *interp.Loop, group []*interp.State) []*interp.State {
	m.limitPasses(l, group)
	return group
}

func (m *searcher) SampleSize() int32 {
	if m.Act == m.Root && !m.rootIsInLoop() && m.loopWrites() {
		return searchPasses
	}
	return 1
}

func (m *searcher) Sampled() { m.unbounded = m.unbounded || m.Act == m.Root }

// loopWrites reports whether the foreach that is starting can carry anything from one pass to the next.
func (m *searcher) loopWrites() bool {
	code := m.Act.Fn.Code
	next := code[m.Act.PC+2]
	for pc := m.Act.PC + 3; next.Op == ir.IterNext && pc < next.C; pc++ {
		if op := code[pc].Op; op == ir.Call || (op == ir.Assign || op == ir.Bind) && code[pc+1].Op.IsStep() {
			return true
		}
	}
	return false
}

func (m *searcher) iterationIsFinite(st *interp.State, iterator ir.Operand) bool {
	m.Use(st)
	position, ok := m.IterationPosition(iterator)
	return ok && position < maxSearchElements
}
