package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// Loop is one execution of a loop, from its first arrival at the back edge.
type Loop struct {
	Top, End  int32
	Passes    int
	Unsure    int // passes in which something unknown happened
	events    int
	Undecided bool   // some path has left while another went on
	invariant *State // covers every arrival at the back edge since widening began
	widenings int
	Leaving   bool // the pass under way is the last
}

func (act *Activation) loopAt(top, end int32) *Loop {
	act.Loops = slices.DeleteFunc(act.Loops, func(l *Loop) bool { return l.Top >= top && l.End < end })
	for _, l := range act.Loops {
		if l.End == end {
			return l
		}
	}
	l := &Loop{Top: top, End: end, events: -1}
	act.Loops = append(act.Loops, l)
	return l
}

// leaves records a fork at which one of two targets leaves a loop. If that loop is on its last
// pass it returns the target that must be taken, and otherwise -1.
func (act *Activation) leaves(a, b int32) int32 {
	for _, l := range act.Loops {
		if l.Top <= act.PC && act.PC < l.End && (a > l.End) != (b > l.End) {
			if l.Undecided = true; l.Leaving && l.invariant == nil {
				return max(a, b)
			}
		}
	}
	return -1
}

// hasExit is false for a loop that only a callee can end, as a worker's.
func (l *Loop) hasExit(fn *ir.Func) bool {
	return fn.MayLeave(l.Top, l.End) || slices.ContainsFunc(fn.Code[l.Top:l.End], func(in ir.Instr) bool { return in.Op == ir.Exit })
}

// goRound takes the paths at a back edge and returns those that start another pass.
func (m *Machine) goRound(group []*State) []*State {
	act := m.Act
	l := act.loopAt(act.Fn.Code[act.PC].C, act.PC)
	if l.Passes++; l.events != m.events {
		l.Unsure++
	}
	// A break on an unknown condition leaves from the middle of the code, not from the fork.
	l.Undecided = l.Undecided || l.Unsure > 2 && slices.ContainsFunc(act.pending, func(st *State) bool { return st.PC > l.End }) && m.symbolic
	if l.Leaving {
		return nil
	}
	group = m.policy.GoRound(l, group)
	for _, st := range group {
		st.PC = l.Top
	}
	l.events = m.events
	return group
}

// widen joins the paths into the loop's invariant, and goes round again only if that grew.
func (m *Machine) widen(l *Loop, group []*State) []*State {
	grew := l.invariant == nil
	if grew {
		l.invariant, group = group[0], group[1:]
		l.invariant.memo = nil
	}
	for _, st := range group {
		grew = m.JoinPaths(l.invariant, st, heap.Loop) || grew
	}
	m.Use(l.invariant)
	if !grew {
		return nil
	}
	if l.widenings++; l.widenings > maxWidenings || m.exhausted() {
		m.forgetLoop(l, heap.Budget)
		m.Settle(m.Act.orphans)
		l.Leaving = true
	}
	return []*State{m.ForkPath()}
}
