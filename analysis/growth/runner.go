package growth

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
	"zvalens/analysis/zend"
)

// runner is the interpreter's policy for running a job several times. Like the ring search it follows a few real paths.
type runner struct {
	*zend.Memory
	interp.TrackerControls
	interp.NoEvents
	plan
	*labels
	ledger
	services
	following
	callbacks
	program  *Program
	index    *index.Index
	facts    holds.Facts
	wiring   *wiring.Wiring
	nominees nominees // none without a job
	ways     *ways    // nil unless the job is a loop over rows

	pass      int       // from one, once the loop is reached
	began     moment    // when this pass did
	setUp     heap.ID   // the last cell from before the loop
	lastCells []heap.ID // before each pass
	steps     int       // that it took
	finished  bool
	undecided bool
	hasSwitch bool // it has come to a static that is declared true or false
	resetting bool // the framework is cleaning up, so the path that removes most is the one to keep

	keys        map[uint64]heap.Value // by name
	groups      map[uint64][]uint64   // the names that together has put under one
	gains       []*gain
	gainEvents  []int32 // on all paths, in order
	reached     int     // the step of its place that the running instruction has come to
	fetched     fetch
	events      map[event]int32
	firstCounts map[heap.Loc]float64 // what the numbers that the first pass changed were before it
	doubted     []interp.Spot
	lastDecided interp.Spot // by a huge number
}

func newRunner(p *Program, todo plan) *runner {
	m := &runner{
		program: p, index: p.World.Index, facts: p.Holds, wiring: p.WiringOf(todo.place()), plan: todo, services: newServices(), labels: newLabels(),
		ledger: ledger{losses: map[trail][]uint64{}, idleUnsets: map[uint64]bool{}, sometimes: map[trail]bool{}, written: map[heap.ID]bool{}},
		keys:   map[uint64]heap.Value{}, groups: map[uint64][]uint64{}, events: map[event]int32{}, firstCounts: map[heap.Loc]float64{},
	}
	m.following = following{records: map[uint64]record{}, granted: map[*ir.Func]bool{}, fed: map[callKind]bool{}}
	if todo.job != nil {
		m.nominees = p.nomineesOf(todo.place())
		m.ways = m.nominees.ways[idOf(todo.job)]
	}
	return m
}

func (m *runner) Start(machine *interp.Machine, _ *ir.Func) (interp.Assumptions, interp.Limits) {
	m.Memory, m.TrackerControls, m.budget = &machine.Memory, machine, passSteps
	if m.onlyWays {
		m.budget = writerSteps
	}
	assumed := interp.Isolation | interp.LinksOnly | interp.NoErrors | interp.Hints | interp.Samples | interp.NoTraces
	if m.thorough {
		m.budget *= thoroughness
	} else {
		assumed |= interp.NoDestructors
	}
	return assumed, interp.Limits{Steps: 2 * passes * m.budget, Paths: maxPaths, Resumed: maxDepth} // what a pass has begun, it finishes
}

func (m *runner) Stop() {
	m.undecided, m.steps = m.undecided || m.Spent() && !m.finished, m.Work
	labelTables.Put(m.labels)
	m.Memory, m.TrackerControls, m.labels = nil, nil, nil
}

func (m *runner) IsDone() bool      { return m.finished }
func (m *runner) Ended()            {}
func (m *runner) SampleSize() int32 { return 1 }

// spent reports whether this pass has used one part in so many of its steps.
func (m *runner) spent(part int) bool { return m.Work-m.began.work > m.budget/part }

// concerns reports whether what a function adds can be a finding of this run.
func (m *runner) concerns(fn *ir.Func) bool { return !m.onlyWays || fn == m.leading[len(m.leading)-1] }

// jobFrame returns the activation that is in the loop, or nil.
func (m *runner) jobFrame() *interp.Activation {
	for act := m.Running(); act != nil && !m.finished; act = act.Parent {
		if act.Fn == m.loop.Func && m.loop.Contains(act.PC) {
			if m.pass == 0 {
				m.setUp = m.Last()
				m.beginPass()
			}
			return act
		}
	}
	return nil
}

func (m *runner) GoRound(l *interp.Loop, group []*interp.State) []*interp.State {
	act := m.Running()
	if act.Fn == m.loop.Func && l.End == m.loop.End && m.jobFrame() == act {
		return m.endPass(group)
	}
	next := &act.Fn.Code[l.Top+1]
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
	fn := m.Running().Fn
	m.makesAs(blank)
	for _, st := range group {
		if m.Use(st); fn.Code[l.Top+1].Op == ir.IterNext {
			m.EndIteration(fn.Code[l.Top+1].B)
		}
		for _, in := range fn.Code[l.Top:l.End] {
			if in.Op == ir.Modify && in.C >= ir.FirstVar && in.C < fn.FirstTemp() && m.Deref(m.At(m.Slot(in.C))).Kind == heap.Int {
				m.Replace(m.Payload(m.Slot(in.C)), m.NewSymbol(heap.TInt))
			}
		}
	}
}

// OnlySide passes over a side that would end the worker.
func (m *runner) OnlySide(ifYes, ifNo int32) (int32, bool) {
	switch act := m.Running(); {
	case act.DeadEnd(ifYes) >= 0:
		return ifNo, true
	case act.DeadEnd(ifNo) >= 0:
		return ifYes, true
	}
	return -1, false
}
