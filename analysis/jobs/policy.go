package jobs

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// runner is the interpreter's policy for running a job several times. Like the ring search it follows a
// few real paths, and keeps those apart that add or remove different things.
type runner struct {
	*interp.Machine
	interp.NoEvents
	plan
	taints
	ledger
	services
	wiring       *wiring.Wiring
	nominees     nominees // none without a job
	program      *Program
	facts        holds.Facts
	pass         int // from one, once the loop is reached
	finished     bool
	undecided    bool
	trying       bool    // a callback is being run to learn its answer
	resetting    bool    // the framework is cleaning up, so the path that removes most is the one to keep
	callBegan    int     // the Work when the root began its call
	leftOwnCode  int     // and when the user's code made its last call
	passBegan    int     // and when this pass began
	setUp        heap.ID // the last cell from before the loop
	budget       int
	sideDepth    int // calls under way that are followed only for a flag or a result
	callbacks    []heap.Value
	starters     []heap.Value // the callbacks that a server runs once, before those
	later        heap.ID      // an array of the callbacks that this pass has left with other code
	standing     heap.ID      // and of those that the set-up has
	answers      map[question]heap.Value
	fruitless    map[interp.Spot]int // how often a call was followed in a job and added nothing that lasts
	partial      bool                // a call that may add was left out, for want of steps
	leftLibrary  bool                // such a call was one in a library
	unfollowed   []*holds.Summary    // the calls left out that may remove
	hasGrown     bool                // some pass has left something in a holder
	handling     *ir.Func            // see Job.handling
	isGivenInput bool                // a stub's worker has given the job some
}

func newRunner(p *Program, todo plan) *runner {
	m := &runner{
		program: p, facts: p.holds, plan: todo, taints: newTaints(), ledger: newLedger(), services: newServices(), wiring: p.wiredOf(todo.place()).Wiring,
		answers: map[question]heap.Value{}, fruitless: map[interp.Spot]int{},
	}
	if todo.job != nil {
		m.nominees = p.wiredOf(todo.place()).nominees(p)
	}
	return m
}

func (m *runner) Start(machine *interp.Machine, _ *ir.Func) (interp.Assumptions, interp.Limits) {
	m.Machine = machine
	limits := interp.Limits{Steps: jobSteps, Paths: maxPaths, Resumed: maxDepth}
	if m.onlyWays {
		limits.Steps = writerSteps
	}
	assumed := interp.Isolation | interp.LinksOnly | interp.NoErrors | interp.Hints | interp.Samples | interp.NoTraces
	if m.thorough {
		limits.Steps *= thoroughness
	} else {
		assumed |= interp.NoDestructors
	}
	m.budget, limits.Steps = limits.Steps, 2*limits.Steps // what a pass has begun, it finishes
	return assumed, limits
}

func (m *runner) Stop() {
	m.undecided = m.undecided || m.Spent() && !m.finished
	m.Machine = nil
}

func (m *runner) IsDone() bool { return m.finished }
func (m *runner) Ended()       {}

func (m *runner) SampleSize() int32 { return 1 }

// jobFrame returns the activation that is in the loop, or nil.
func (m *runner) jobFrame() *interp.Activation {
	for act := m.Act; act != nil && !m.finished; act = act.Parent {
		if act.Fn == m.loop.fn && m.loop.contains(act.PC) {
			if m.pass == 0 {
				m.pass, m.passBegan, m.setUp = 1, m.Work, m.Last()
			}
			return act
		}
	}
	return nil
}

func (m *runner) Merge(group []*interp.State) []*interp.State {
	kept := m.JoinAlike(group)
	most := maxPaths
	if m.spent(sideShare) || m.sideDepth > 0 {
		most = 1
	}
	if len(kept) <= most {
		return kept
	}
	slices.SortStableFunc(kept, func(a, b *interp.State) int { return interest(b) - interest(a) })
	seen, n := make([]bool, len(m.events)), 0
	for _, st := range kept {
		isNeeded := n < most || !slices.ContainsFunc(kept[:n], func(k *interp.State) bool { return k.Flow == st.Flow })
		for _, number := range st.Made {
			isNeeded, seen[number] = isNeeded || !seen[number], true
		}
		if isNeeded && (n < 2 || !m.spent(1)) {
			kept[n] = st
			n++
		}
	}
	return kept[:n]
}

// interest ranks paths by what they have added and not taken out again.
func interest(st *interp.State) int {
	score := int(st.Linked - st.Cuts)
	if st.Flow == interp.Exiting {
		score -= 1 << 20
	}
	return score
}

func (m *runner) Prefers(a, b *interp.State) bool {
	if m.resetting {
		return a.Cuts > b.Cuts
	}
	return interest(a) > interest(b)
}

func (m *runner) GoRound(l *interp.Loop, group []*interp.State) []*interp.State {
	if m.Act.Fn == m.loop.fn && l.End == m.loop.end && m.jobFrame() == m.Act {
		return m.endPass(group)
	}
	next := &m.Act.Fn.Code[l.Top+1]
	if m.Use(group[0]); next.Op == ir.IterNext {
		if position, isKnown := m.IterationPosition(next.B); isKnown && position < knownPasses {
			return group
		}
	}
	if m.finished || l.Passes >= knownPasses || l.Passes >= innerPasses && (l.Undecided || l.Unsure > innerPasses) || l.Undecided && m.jobFrame() == nil {
		m.leave(l, group)
	}
	return group
}

// leave lets a loop end on its next pass: its counters stand for any later one.
func (m *runner) leave(l *interp.Loop, group []*interp.State) {
	l.Leaving = true
	code := m.Act.Fn.Code
	for _, st := range group {
		if m.Use(st); code[l.Top+1].Op == ir.IterNext {
			m.EndIteration(code[l.Top+1].B)
		}
		for _, in := range code[l.Top:l.End] {
			if in.Op == ir.Modify && in.C >= ir.FirstVar && in.C < m.Act.Fn.FirstTemp() {
				m.widen(m.Slot(in.C))
			}
		}
	}
}

func (m *runner) widen(counter heap.Loc) {
	if c := m.Get(counter.Cell); c != nil && int(counter.At) < len(c.Slots) && m.Deref(m.At(counter)).Kind == heap.Int {
		m.Replace(m.Payload(counter), m.NewSymbol(heap.TInt))
	}
}

// OnlySide notes the tests of a size, and takes a key from a fixed set to be there once a pass has put it there.
func (m *runner) OnlySide(ifYes, ifNo int32) (int32, bool) {
	fn, pc, inJob := m.Act.Fn, m.Act.PC, m.jobFrame() != nil
	in := &fn.Code[pc]
	if inJob && m.testsLimit(m.Act, pc) && (fn != m.loop.fn || max(ifYes, ifNo) <= m.loop.end) { // a worker that counts its jobs has no cap
		m.noteGate(max(ifYes, ifNo))
	}
	switch {
	case m.Act.DeadEnd(ifYes) >= 0:
		return ifNo, true
	case m.Act.DeadEnd(ifNo) >= 0:
		return ifYes, true
	case !inJob:
		return -1, false
	}
	if m.pass > 1 && m.isLazySetUp(in) {
		return ifNo, true
	}
	isSet := ifNo // the question is whether it is null
	if in.Op == ir.Unary || in.Op == ir.JumpIf {
		isSet = ifYes
	}
	if in.Op == ir.Unary || in.Op == ir.JumpIf || in.Op == ir.JumpNull {
		in, pc = definition(fn, in.B, pc)
	}
	if m.pass > 1 && in != nil && (in.Op == ir.Isset || in.Op == ir.Read && in.X&ir.Quiet != 0) && m.hasOnlyFixedKeys(m.Act, pc) && m.fixedWrites[placeKey(fn, pc)] {
		return isSet, true
	}
	return -1, false
}

// isLazySetUp reports whether a test asks if a property is null, in a function that sets it. After some jobs it is not.
func (m *runner) isLazySetUp(test *ir.Instr) bool {
	fn, value, null := m.Act.Fn, test.B, test.C
	if ir.IsConst(value) {
		value, null = null, value
	}
	if test.Op != ir.Binary || syntax.Op(test.X) != syntax.Identical || !ir.IsConst(null) || fn.Const(null).Kind != heap.Null {
		return false
	}
	read, at := definition(fn, value, m.Act.PC)
	if read == nil || read.Op != ir.Read || read.C != ir.ThisSlot || len(fn.Steps(at)) != 1 || !m.lasts(m.At(m.Slot(ir.ThisSlot)).ID) {
		return false
	}
	for pc := m.Act.PC; int(pc) < len(fn.Code); pc++ {
		if in := &fn.Code[pc]; in.Op == ir.Assign && in.C == ir.ThisSlot && slices.EqualFunc(fn.Steps(pc), fn.Steps(at), isSameStep) {
			return true
		}
	}
	return false
}
