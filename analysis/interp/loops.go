package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

const (
	exactUnsurePasses = 24 // passes with unknown branches or calls that a known loop runs one by one
	maxWidenings      = 8
	searchPasses      = 2  // of an unknown loop in a ring search; the second shows what one pass does to the next
	searchKnownPasses = 12 //
)

// loop is one execution of a loop, from its first arrival at the back edge.
type loop struct {
	top, end  int32
	passes    int
	unsure    int // passes in which something unknown happened
	events    int
	undecided bool   // some path has left while another went on
	invariant *State // covers every arrival at the back edge since widening began
	widenings int
	leaving   bool // the pass under way is the last
}

func (act *activation) loopAt(top, end int32) *loop {
	act.loops = slices.DeleteFunc(act.loops, func(l *loop) bool { return l.top >= top && l.end < end })
	for _, l := range act.loops {
		if l.end == end {
			return l
		}
	}
	l := &loop{top: top, end: end, events: -1}
	act.loops = append(act.loops, l)
	return l
}

// leaves records a fork at which one of two targets leaves a loop. If that loop is on its last
// pass it returns the target that must be taken, and otherwise -1.
func (act *activation) leaves(a, b int32) int32 {
	for _, l := range act.loops {
		if l.top <= act.pc && act.pc < l.end && (a > l.end) != (b > l.end) {
			if l.undecided = true; l.leaving && l.invariant == nil {
				return max(a, b)
			}
		}
	}
	return -1
}

// goRound takes the paths at a back edge and returns those that start another pass.
func (m *Machine) goRound(group []*State) []*State {
	act := m.act
	l := act.loopAt(act.fn.Code[act.pc].C, act.pc)
	if l.passes++; l.events != m.events {
		l.unsure++
	}
	// A break on an unknown condition leaves from the middle of the code, not from the fork.
	l.undecided = l.undecided || l.unsure > 2 && slices.ContainsFunc(act.pending, func(st *State) bool { return st.pc > l.end }) && m.symbolic
	switch {
	case l.leaving:
		return nil
	case m.Presume:
		m.limitPasses(l, group)
	case l.invariant != nil || l.undecided && (l.passes > 2 || m.symbolic) || l.unsure > exactUnsurePasses ||
		m.symbolic && l.passes > searchKnownPasses || m.Work > m.budget*2/3:
		group = m.widen(l, group)
	}
	for _, st := range group {
		st.pc = l.top
	}
	l.events = m.events
	return group
}

// widen joins the paths into the loop's invariant, and goes round again only if that grew.
func (m *Machine) widen(l *loop, group []*State) []*State {
	grew := l.invariant == nil
	if grew {
		l.invariant, group = group[0], group[1:]
		l.invariant.memo = nil
	}
	for _, st := range group {
		grew = m.join(l.invariant, st, heap.Loop) || grew
	}
	m.use(l.invariant)
	if !grew {
		return nil
	}
	if l.widenings++; l.widenings > maxWidenings || m.spent() && l.widenings > 2 {
		m.forgetEverything(heap.Budget)
		m.Settle(m.act.orphans)
		l.leaving = true
	}
	return []*State{m.fork()}
}

// forgetEverything makes a state that describes whatever the current activation could do next.
func (m *Machine) forgetEverything(why heap.Reason) {
	m.forgetScope(m.act, why)
	frame := m.act.frame
	m.Expose(m.At(heap.Loc{Cell: frame, At: ir.ThisSlot}), why)
	m.Expose(m.At(heap.Loc{Cell: frame, At: ir.ClosureSlot}), why)
	m.Expose(m.At(heap.Loc{Cell: frame, At: ir.ArgsSlot}), why)
	m.Expose(heap.To(m.act.owner), why)
	for at := m.act.fn.FirstTemp(); at < m.act.fn.Slots; at++ {
		loc := heap.Loc{Cell: frame, At: at}
		if v := m.At(loc); v.Kind == heap.Int {
			m.Swap(loc, m.NewSymbol(heap.TInt))
		} else {
			m.Expose(v, why)
		}
	}
	m.skip(why)
	m.mayThrow, m.st.memo = false, nil
}

// limitPasses ends a loop of a ring search after a few passes.
func (m *Machine) limitPasses(l *loop, group []*State) {
	act := m.act
	limit := searchKnownPasses
	if l.undecided || l.unsure > searchPasses || m.spent() {
		limit = searchPasses
	}
	if m.search.copiesAgain && act == m.root && !m.spent() {
		limit = max(limit, 2*searchPasses+1)
	}
	code := act.fn.Code
	if code[l.top+1].Op == ir.IterNext && !m.spent() && m.iterationIsFinite(group[0], code[l.top+1].B) {
		return
	}
	if act != m.root && l.unsure > 0 && !m.loopIsConcrete(l) || len(act.loops) > 2 {
		limit = 1
	}
	if l.passes < limit {
		return
	}
	l.leaving = true
	for _, st := range group { // the counters stand for any later pass, so that the loop can end
		m.use(st)
		for pc := l.top; pc < l.end && !l.undecided; pc++ {
			if in := code[pc]; in.Op == ir.Modify && in.C >= ir.FirstVar && !code[pc+1].Op.IsStep() {
				if loc := m.Payload(m.slot(in.C)); m.At(loc).Kind == heap.Int {
					m.Swap(loc, m.NewSymbol(heap.TInt))
				}
			}
		}
		if in := code[l.top+1]; in.Op == ir.IterNext {
			m.Swap(m.slot(in.B+1), heap.IntValue(iterationOver))
		}
	}
}

func (m *Machine) loopIsConcrete(l *loop) bool { return l.passes > 1 && !l.undecided }
