package search

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// OnlySide steps over a conditional part of the code that can do nothing for a ring. Most of a function
// is such parts, and to fork at each and join again is most of what a search would cost.
func (m *searcher) OnlySide(a, b int32) (target int32, learns bool) {
	near, far := min(a, b), max(a, b)
	fn := m.Running().Fn
	if m.Spent() { // one path is left: the side that comes first, unless that leaves at once
		if leaves(fn.Code[max(far-2, near)].Op) {
			return far, true
		}
		return near, true
	}
	if m.isDeadEnd(near) {
		return far, true
	} else if m.isDeadEnd(far) {
		return near, true
	}
	if op := fn.Code[m.Running().PC].Op; op == ir.IterNext || near <= m.Running().PC || interp.IsModel(fn) {
		return -1, false
	}
	part, ok := partAt(fn, near, far)
	if !ok || m.isNeeded(part) || m.setsReference(part) {
		return -1, false
	}
	if part.leaves && part.isSimple && part.end == far {
		return far, true
	}
	for pc := near; pc < part.end; pc++ {
		if variable := flow.VariableSetAt(fn, pc); variable != ir.None {
			if loc := m.Payload(m.Slot(variable)); m.CellOf(m.At(loc)) == nil || m.CellOf(m.At(loc)).Has(heap.Immutable) {
				m.Release(m.Swap(loc, m.NewUnknown(heap.TAny, heap.Branches)))
			}
		}
	}
	return part.end, false
}

// setsReference reports whether a part gives a new value to a variable that is a reference, and so may be on a ring.
func (m *searcher) setsReference(p part) bool {
	fn := m.Running().Fn
	for pc := p.start; pc < p.end && len(m.Current().Closers) > 0; pc++ {
		if in := &fn.Code[pc]; in.Op == ir.Assign && in.C >= ir.FirstVar && len(fn.Steps(pc)) == 0 && m.At(m.Slot(in.C)).Kind == heap.Ref {
			return true
		}
	}
	return false
}

// isDeadEnd reports whether a target leads straight out of the root, by an exception, past nothing that matters.
func (m *searcher) isDeadEnd(target int32) bool {
	end, plan := m.Running().DeadEnd(target), m.planOf(m.Running())
	for pc := target; pc <= end && m.Running() == m.Outermost(); pc++ {
		if plan.Matters(pc) || len(m.Current().Closers) > 0 {
			return false
		}
	}
	return end >= 0
}

func leaves(op ir.Op) bool { return op == ir.Return || op == ir.Throw || op == ir.Exit }

// part is the code from a branch to where all its ways meet again, at the end of a statement.
type part struct {
	start, end int32
	leaves     bool // it returns or throws
	isSimple   bool // it has no branch of its own
	hasElse    bool
	calls      bool
}

// partAt is false for code that cannot be stepped over: it leaves a loop, yields, or decides something either way.
func partAt(fn *ir.Func, near, far int32) (p part, ok bool) {
	p = part{start: near, end: far, isSimple: true}
	writes := false
	for pc := near; pc < p.end || !endsStatement(fn, pc); pc++ {
		if int(pc) >= len(fn.Code)-1 {
			return p, false
		}
		switch in := &fn.Code[pc]; in.Op {
		case ir.Jump, ir.JumpIf, ir.JumpNull, ir.JumpPassed, ir.IterNext:
			p.hasElse = p.hasElse || in.Op == ir.Jump && in.C > p.end
			p.end, p.isSimple = max(p.end, in.C), false
		case ir.Loop:
			if in.C < near {
				return p, false
			}
		case ir.Return, ir.Throw, ir.Exit:
			p.leaves = true
			p.hasElse = p.hasElse || pc >= p.end
		case ir.Assign, ir.Modify, ir.Unset:
			writes = writes || fn.Code[pc+1].Op == ir.StepProp
			p.hasElse = p.hasElse || pc >= p.end && fn.Code[pc+1].Op == ir.StepProp
		case ir.Call:
			p.calls = true
		case ir.Yield, ir.YieldFrom, ir.Bind, ir.Global, ir.Static, ir.IterInit:
			if in.Op != ir.IterInit || pc >= p.end {
				return p, false
			}
		}
		p.end = max(p.end, pc+1)
	}
	return p, !p.hasElse || !writes && !p.leaves
}

// endsStatement reports whether no expression is under way at an instruction.
func endsStatement(fn *ir.Func, pc int32) bool {
	for fn.Code[pc-1].Op == ir.Label {
		pc--
	}
	before := &fn.Code[pc-1]
	return before.Op == ir.Stmt && before.X != ir.Leaving || leaves(before.Op)
}

func (m *searcher) isNeeded(p part) bool {
	act := m.Running()
	if act == m.Outermost() && p.start <= m.own.LastCopy && m.rootIsInLoop() {
		return true
	}
	plan := m.planOf(act)
	for pc := p.start; pc < p.end && plan != nil && m.trial == nil; pc++ {
		if plan.Matters(pc) {
			return true
		}
	}
	if p.calls && m.trial == nil && (m.hasWantedClosure || m.leadsOnward(act.Fn, p.start, p.end)) {
		return true
	}
	if m.Current().Linked == 0 && m.trial == nil {
		return false
	}
	// What a callee's optional part may cut through further calls still stands on the path that goes round it.
	isOptional := act != m.Outermost() && m.trial == nil && !p.hasElse && !p.leaves
	// A way out matters too, if it gets round a cut.
	return slices.ContainsFunc(m.facts.Cuts(act.Fn), func(cut holds.Cut) bool {
		return (!isOptional || !cut.IsCall()) && cut.PC >= p.start && (cut.PC < p.end || p.leaves && m.trial == nil) && slices.ContainsFunc(m.atStake, cut.Clears)
	})
}
