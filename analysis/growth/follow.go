package growth

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file chooses the calls to follow. Summaries and nominees say which may add or remove, and the rest get a few steps.

// following is what a run keeps for that.
type following struct {
	budget       int // of steps, for a pass
	leftOwnCode  int // the Work when the user's code made its last call
	aside        aside
	sideCalls    int               // in this pass
	fed          map[callKind]bool // the calls that were followed for what they may add, and whether any was given something new
	trying       bool              // a callback is being run to learn its answer
	entered      int
	entries      []entry           // by depth
	records      map[uint64]record // by likeness
	like         uint64            // of the call that is being weighed
	skips        int               // of the user's own functions
	granted      map[*ir.Func]bool // the functions whose steps this pass has been given
	skipped      []skip            // the calls that may add, and were left out for want of steps
	unfollowed   []skip            // and those that may remove
	watched      []lookout
	hasGrown     bool
	hasGrownStub bool
}

// aside is a call under way that is followed only for a flag or a result.
type aside struct {
	fn           *ir.Func
	depth, calls int
}

// isAside reports whether such a call is under way.
func (m *runner) isAside() bool {
	act := m.Running()
	for act != nil && act.Depth > m.aside.depth {
		act = act.Parent
	}
	if act == nil || act.Depth < m.aside.depth || act.Fn != m.aside.fn {
		m.aside = aside{}
	}
	return m.aside.fn != nil
}

// entry is how a call began.
type entry struct {
	moment
	like         uint64 // its likeness, if it was followed for what it may add
	gains, skips int    // so far
	result       int32  // the label of that, should it not have been followed
}

type skip struct {
	at     interp.Spot // the last call on the way that is in the user's code
	callee *ir.Func
}

func (m *runner) skip(list *[]skip, callee *ir.Func) bool {
	act := m.Running()
	for act.Parent != nil && !m.program.Reports(act.Fn.File) {
		act = act.Parent
	}
	if !m.isLibrary(callee) {
		m.skips++
	}
	if !slices.ContainsFunc(*list, func(s skip) bool { return s.callee == callee }) {
		*list = append(*list, skip{interp.Spot{Func: act.Fn, PC: act.PC}, callee})
	}
	return false
}

func (m *runner) Follows(c *interp.Invocation) bool {
	act := m.Running()
	m.like = 0
	m.index.ReadCode(c.Fn)
	if m.isAside(); m.finished || act.Runs(c.Fn) && c.Fn != m.root || !m.isWorthFollowing(c, m.facts.Summary(c.Fn)) {
		return false
	}
	for len(m.entries) <= act.Depth+1 {
		m.entries = append(m.entries, entry{})
	}
	m.entries[act.Depth+1] = entry{moment{m.Last(), m.LastSymbol(), m.Work}, m.like, len(m.gainEvents), m.skips, m.current}
	m.entered++
	return true
}

func (m *runner) isWorthFollowing(c *interp.Invocation, summary *holds.Summary) bool {
	act := m.Running()
	switch {
	case slices.Contains(m.leading, c.Fn), m.trying:
		return m.grant(c.Fn)
	case m.jobFrame() == nil:
		return m.Work-m.began.work <= setUpSteps && m.sideCalls < sideCallsInPass && (m.thorough || m.setsUp(c, summary)) && m.count(c.Fn)
	case m.entersLibrary(c) && !m.isNominated(c): // a magic method, which comes by no Call
		return false
	case m.mayRemove(c.Fn) || m.mayRemoveByWiring(c.Fn):
		return !m.spent(1) && act.Depth < maxDepth && m.grant(c.Fn) || m.skip(&m.unfollowed, c.Fn)
	case act.Fn == m.handling:
		return (m.thorough || m.mayAdd(c, summary)) && m.grant(c.Fn)
	case m.thorough && !m.spent(sideShare) && m.sideCalls < thoroughCalls && act.Depth < maxDepth && !m.isSource(act):
		return m.count(c.Fn)
	case m.thorough && m.onlyWays && !m.isSource(act): // there are too many of these to go on without a hope of seeing all
		m.undecided, m.finished = true, true
		return false
	}
	if !m.isAside() && m.mayAdd(c, summary) {
		if isNeeded, isRepeat := m.novelty(c); !isRepeat {
			return m.followsAdder(c, isNeeded)
		}
	}
	return !m.isSource(act) && m.hasEffect(c, summary) && m.followsAside(c, summary)
}

// followsAdder is false if the steps are spent. That is told to the user, unless the function has been run for the same object and with input.
func (m *runner) followsAdder(c *interp.Invocation, isNeeded bool) bool {
	hasSteps := !m.spent(2) || !m.granted[c.Fn] && m.mayGrant() || isNeeded && !m.spent(1)
	if m.isLibrary(c.Fn) { // the rest are for the user's own code
		hasSteps = !m.spent(sideShare) && m.Work-m.leftOwnCode <= librarySteps
	}
	if takers := m.nominees.takers[c.Fn.ID]; takers != nil && m.job.Loop != nil && m.ways == nil && m.witness == nil && !slices.Contains(takers, idOf(m.job)) {
		hasSteps = false
	}
	kind := callKind{fn: c.Fn}
	if m.isFromBefore(c.Receiver) {
		kind.receiver = m.Deref(c.Receiver).ID
	}
	if hasSteps && m.Running().Depth < maxDepth {
		m.fed[kind] = m.fed[kind] || m.resultOf(c).isNew()
		return m.grant(c.Fn)
	}
	if wasFed, wasRun := m.fed[kind]; wasFed || wasRun && !m.resultOf(c).isNew() {
		return false
	}
	return m.skip(&m.skipped, c.Fn)
}

type callKind struct {
	fn       *ir.Func
	receiver heap.ID
}

// followsAside counts calls and not steps, so that neither a long function nor one that only passes the call on hides what is behind it.
func (m *runner) followsAside(c *interp.Invocation, summary *holds.Summary) bool {
	isUnderWay := m.isAside()
	switch {
	case m.spent(sideShare) || m.sideCalls >= sideCallsInPass || isUnderWay && m.sideCalls-m.aside.calls >= sideCallsInOne,
		m.Running().Depth >= maxDepth, m.isLibrary(c.Fn) && m.Work-m.leftOwnCode > librarySteps,
		(m.onlyWays || m.ways != nil) && c.Fn.Traits&ir.MakesCalls != 0 && (isUnderWay || len(summary.Links) == 0 && !c.Fn.IsConstructor()):
		return false
	case !isUnderWay:
		m.aside = aside{c.Fn, m.Running().Depth + 1, m.sideCalls}
	}
	return m.count(c.Fn)
}

// count is grant for a call that no summary gives a reason for.
func (m *runner) count(fn *ir.Func) bool {
	if m.isLibrary(fn) || len(m.facts.Calls(fn)) != 1 {
		m.sideCalls++
	}
	return m.grant(fn)
}

// grant gives a pass the steps to go once through a function of the user's, so that only what it repeats can use its budget up.
func (m *runner) grant(fn *ir.Func) bool {
	if steps := stepsPerInstruction * len(fn.Code); !m.granted[fn] && !m.isLibrary(fn) && m.mayGrant() {
		m.granted[fn], m.began.work = true, m.began.work+steps
		m.Grant(steps)
	}
	return true
}

// mayGrant is false once a run that has only summaries to go by has been through many functions. In a large program those lead everywhere.
func (m *runner) mayGrant() bool {
	return m.job == nil || m.job.Worker != nil || m.ways != nil || m.thorough || len(m.granted) < maxGranted
}

// likenessOf is equal for two calls of one function that are given the same objects, callbacks and words, and are new in the same places.
func (m *runner) likenessOf(c *interp.Invocation) uint64 {
	like := nameOf(c.Fn)
	for i := -1; i < len(c.Args); i++ {
		v := m.Deref(c.Receiver)
		if i >= 0 {
			v = m.Arg(c, i)
		}
		switch cell := m.CellOf(v); {
		case v.Known() && !m.isLibrary(c.Fn):
			like = mix(like, m.given(v).name)
		case interp.IsClosure(cell):
			like = mix(like, nameOf(interp.FuncOf(cell)))
		case cell != nil && cell.IsObject() && m.isFromBefore(v):
			like = mix(like, uint64(v.ID))
		default:
			like = mix(mix(like, nameOf(m.classOf(v))), uint64(m.of(v).source))
		}
	}
	return like
}

// record is what calls of one likeness have done in a job.
type record struct {
	runs   int     // that left nothing out
	events []int32 // at which they have added
}

// record is told that a call returns.
func (m *runner) record(call entry) {
	like, events, isWhole := call.like, m.gainEvents[call.gains:], call.skips == m.skips
	if like == 0 {
		return
	}
	r := m.records[like]
	for _, e := range events {
		if !slices.Contains(r.events, e) {
			r.events = append(r.events, e)
		}
	}
	if isWhole {
		r.runs++
	}
	m.records[like] = r
}

// novelty says whether a call has added what this path still lacks, or else whether calls like it have shown all that it would.
// Once steps are short, to have seen one will do.
func (m *runner) novelty(c *interp.Invocation) (isNeeded, isRepeat bool) {
	m.like = m.likenessOf(c)
	r := m.records[m.like]
	isNeeded = slices.ContainsFunc(r.events, func(e int32) bool { return !slices.Contains(m.Current().Made, e) })
	isIdle := r.events == nil && (r.runs >= maxFruitless || (m.isLibrary(c.Fn) || m.ways != nil) && r.runs > warmUp)
	return isNeeded, isIdle || r.runs > 0 && m.spent(sideShare) && (!isNeeded || m.spent(1))
}

// setsUp reports whether a call before the loop may make or change something that the run will know. One that has only
// unknown values to work on leads off into the rest of the program, and is followed once if it may come to a stub.
func (m *runner) setsUp(c *interp.Invocation, summary *holds.Summary) bool {
	isKnown := func(v heap.Value) bool {
		cell := m.CellOf(v)
		return v.Kind == heap.Ref || cell != nil && cell.IsObject() && !cell.Has(heap.Symbolic)
	}
	switch act := m.Running(); {
	case !m.hasEffect(c, summary):
		return false
	case act.Parent == nil, slices.Contains(m.leading, act.Fn), c.Fn.Traits&ir.MakesCalls == 0:
		return true
	case m.facts.IsTangled(c.Fn):
		return c.Fn.IsConstructor() || slices.ContainsFunc(c.Args, m.isClosure)
	case isKnown(c.Receiver), slices.ContainsFunc(c.Args, isKnown), c.Used && slices.ContainsFunc(summary.Links, holds.Link.IsMaking):
		return true
	}
	return m.nominees.has(c.Fn, wired) && !m.granted[c.Fn]
}

// hasEffect reports whether a call may set a flag, run a callback, link objects, or give an answer that this run could know.
func (m *runner) hasEffect(c *interp.Invocation, summary *holds.Summary) bool {
	return summary.Does&(holds.Writes|holds.RunsCallbacks) != 0 || len(summary.Links) > 0 ||
		c.Used && (c.Fn.Traits&ir.MakesCalls == 0 || c.Receiver.ID != 0 || !m.onlyWays)
}

func (m *runner) mayAdd(c *interp.Invocation, summary *holds.Summary) bool {
	if m.onlyWays || m.witness != nil && m.witness.towards[c.Fn] {
		return !m.onlyWays
	}
	runsCallbacks := summary.Does&holds.RunsCallbacks != 0 && m.isGivenClosure(c)
	if m.ways != nil && !m.isLibrary(c.Fn) {
		return m.ways.calls[edge(m.user().Fn, c.Fn)] || interp.IsModel(m.user().Fn) || (runsCallbacks || summary.Extends != 0) && slices.ContainsFunc(c.Args, m.isClosure)
	}
	if m.job.Worker != nil && !m.isLibrary(c.Fn) {
		isHelper := func(v heap.Value) bool { return m.isFromBefore(v) && !m.isProvided(m.Deref(v).ID) }
		return runsCallbacks || m.nominees.has(c.Fn, adder) || !m.job.Worker.Resets && m.nominees.has(c.Fn, untilReset) ||
			summary.Extends&^holds.InStatics != 0 && (c.Closure || isHelper(c.Receiver) || slices.ContainsFunc(c.Args, isHelper))
	}
	if m.isLibrary(c.Fn) {
		isOwnTool := c.Receiver.ID != 0 && !c.Fn.IsConstructor() && !m.outlivesJob(c.Receiver) // what that keeps deep down is its own affair
		return runsCallbacks || m.extendsWhatLasts(c) || addsTo(c.Fn, ir.None) || !isOwnTool && m.program.addsToStatic(c.Fn, nil)
	}
	return runsCallbacks || m.nominees.has(c.Fn, wired) || summary.Extends&holds.InStatics != 0 || summary.Extends != 0 && (c.Receiver.ID != 0 || len(c.Args) > 0)
}

func (m *runner) isClosure(v heap.Value) bool { return interp.IsClosure(m.CellOf(v)) }

func (m *runner) isGivenClosure(c *interp.Invocation) bool {
	if receiver := m.CellOf(c.Receiver); receiver != nil && slices.ContainsFunc(receiver.Slots, func(slot heap.Slot) bool { return m.isClosure(slot.Value) }) {
		return true
	}
	return slices.ContainsFunc(c.Args, m.isClosure)
}
