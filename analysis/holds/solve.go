package holds

import (
	"cmp"
	"slices"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// solver finds summaries callees first, and those of functions that call each other as a fixed point.
// It keeps nothing half-done, so any number may run at once, and any may be cancelled.
type solver struct {
	Facts
	open       map[callee]*task
	stack      []*task
	hasLeftOut map[*ir.Func]bool // for a fault
	isLarge    bool
	working    *ir.Func // whose code or graph it has last looked at
}

// task is a function or a group of methods whose summary is being worked out.
type task struct {
	callee
	graph    *graph
	members  []member // of a group
	needs    []*task  // those of its callees that are not finished
	gathered *Summary // all that it has been seen to do
	summary  *Summary // what its callers take of that
	position int      // on the stack, or -1 once it is finished
	stale    bool
	isParked bool
	isOpen   bool
	callers  []*task
	reads    memo.Reads // but for the summaries of its recursion
	size     size
	fault    any
	result   *known

	hasWithdrawn bool     // a link that its callers had taken
	heldBack     *Summary // the links that its callers are not to take, or nil
	onlyLinks    bool     // all else is settled
}

type member struct {
	summary *Summary
	task    *task    // while that is not final
	taken   *Summary // what its group has gathered of it
}

func (m *member) latest() *Summary {
	if m.task != nil {
		return m.task.summary
	}
	return m.summary
}

// largeWork is how many unfinished functions make a solver wait for the others. Most of an application
// can be one recursion, and every solver that met it would otherwise work all of it out for itself.
const largeWork = 256

// maxUnparked is how many functions may wait for their callees before it pays to make their graphs small.
const maxUnparked = 16

type retryAlone struct{}

func (f Facts) solve(c callee) *known {
	if result := f.attempt(c); result != nil {
		return result
	}
	if !f.large.tryTake() {
		f.buildAhead()
		f.large.take(f.Context())
	}
	f.hasTurn = true
	f.ahead.Store(&ahead{root: c.fn})
	defer func() {
		f.hasTurn = false
		f.ahead.Store(nil)
		f.large.release()
	}()
	if k := f.finished(c); k != nil {
		return k
	}
	return f.attempt(c)
}

// attempt begins again after each fault. It returns nil for large work that must wait for its turn.
func (f Facts) attempt(c callee) *known {
	for {
		s := &solver{Facts: f}
		if result := s.run(c); result != nil || s.isLarge {
			return result
		}
	}
}

func (s *solver) run(c callee) *known {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case retryAlone:
			s.isLarge = true
		case Cancelled:
			panic(stop)
		default:
			s.noteFault(stop)
		}
	}()
	t, _ := s.visit(c)
	return t.result
}

// visit is Tarjan's algorithm. It returns the earliest position on the stack that a callee leads back to.
func (s *solver) visit(c callee) (*task, int) {
	s.Poll()
	if len(s.stack) > largeWork && !s.hasTurn {
		panic(retryAlone{})
	}
	t := &task{callee: c, gathered: nothing, summary: nothing, position: len(s.stack), stale: true}
	s.stack = append(s.stack, t)
	low := t.position
	need := func(c callee) (*Summary, *task) {
		if summary := s.take(t, c); summary != nil {
			return summary, nil
		}
		if s.open == nil {
			s.open = map[callee]*task{}
		}
		if !t.isOpen {
			s.open[t.callee], t.isOpen = t, true
		}
		var reached int
		other := s.open[c]
		if other == nil {
			other, reached = s.visit(c)
		} else {
			reached = other.position
		}
		if other.position < 0 {
			t.reads.Use(other.result.trace)
			return other.summary, nil
		}
		low, t.needs, other.callers = min(low, reached), append(t.needs, other), append(other.callers, t)
		return nothing, other
	}
	if c.fn == nil {
		var members []*ir.Func
		t.reads = s.Reader.Collect(memo.Declarations, func() { members = s.members(c.group) })
		t.members, t.size = make([]member, len(members)), size{calls: int32(len(members))}
		for i, fn := range members {
			t.members[i].summary, t.members[i].task = need(callee{fn: fn})
		}
	} else {
		s.working = c.fn
		var b built
		if t.fault = s.faultOf(c.fn); t.fault == nil {
			b = s.builtOf(c.fn)
		} else {
			b.reads = s.Reader.Collect(memo.Everything, func() { s.Reader.Read(index.AllFiles) }) // what it rests on is not known
			b.graph, t.gathered, t.summary = newGraph(s.Index, c.fn), standIn(), standIn()
		}
		if t.graph, t.reads, t.isParked = b.graph, b.reads, b.isParked; s.Reader.Records() {
			t.size = t.graph.size()
		}
		for i := range t.graph.calls {
			if t.graph.calls[i].summary = s.take(t, t.graph.calls[i].callee); t.graph.calls[i].summary != nil {
				continue
			}
			if !t.isParked && len(s.stack) > maxUnparked {
				t.graph, t.isParked = t.graph.parked(), true
			}
			call := &t.graph.calls[i]
			call.summary, call.task = need(call.callee)
		}
	}
	if low == t.position {
		s.finish(s.stack[low:])
		s.stack = s.stack[:low]
	}
	return t, low
}

// take returns the summary of a task's callee if that is finished, or else nil.
func (s *solver) take(t *task, c callee) *Summary {
	if s.open[c] != nil {
		return nil
	}
	k := s.finished(c)
	if k == nil {
		return nil
	}
	t.reads.Use(k.trace)
	return k.summary
}

func (s *solver) finish(component []*task) {
	if len(component) > 1 {
		component = calleesFirst(component)
	}
	if slices.ContainsFunc(component, func(t *task) bool { return t.isParked }) {
		lender := newGraph(nil, nil)
		defer lender.release()
		for _, t := range component {
			if t.isParked {
				t.graph.scratch = lender.scratch
			}
		}
	}
	s.settle(component)
	if slices.ContainsFunc(component, func(t *task) bool { return t.hasWithdrawn }) {
		s.relink(component)
	}
	for _, t := range component {
		t.result = &known{subject: t.subject(), summary: t.summary, fault: t.fault, isTangled: len(component) > largeWork}
		if s.Poll(); t.fn != nil {
			s.working = t.fn
			t.result.path, t.result.written, t.result.nominated = t.fn.File.Path, t.graph.clearedBits(), t.fault != nil || t.graph.isNominated()
		}
	}
	shared := map[clears]*clears{}
	for _, t := range component {
		t.position = -1
		delete(s.open, t.callee)
		if len(component) > 1 && t.summary.clears != nil { // the functions of a recursion clear much the same
			t.summary.clears = cmp.Or(shared[*t.summary.clears], t.summary.clears)
			shared[*t.summary.clears] = t.summary.clears
		}
		if t.fn != nil && !t.isParked {
			t.graph.release()
		}
		t.graph = nil
	}
	s.keep(component)
}

func (s *solver) settle(component []*task) {
	for slices.ContainsFunc(component, func(t *task) bool { return t.stale }) {
		for _, t := range component {
			if t.stale {
				s.Poll()
				s.working = cmp.Or(t.fn, s.working)
				t.update()
			}
		}
	}
}

// update takes in what the task's callees have come to.
func (t *task) update() {
	before := t.gathered
	t.stale = false
	switch {
	case t.fault != nil:
	case t.fn != nil:
		t.gathered = t.gathered.with(t.graph.summarize(t.onlyLinks))
	case !t.group.Value().needsAgreement():
		for i := range t.members {
			if m := &t.members[i]; m.latest() != m.taken {
				t.gathered, m.taken = t.gathered.with(m.latest()), m.latest()
			}
		}
	default:
		summaries := make([]*Summary, len(t.members))
		for i := range t.members {
			summaries[i] = t.members[i].latest()
		}
		t.gathered = t.gathered.with(agreed(summaries))
	}
	if t.gathered != before {
		t.publish()
	}
}

// publish gives the task's callers what it has gathered.
func (t *task) publish() {
	earlier := t.summary
	if t.summary = t.gathered.withoutOwnRings(t.fn != nil); t.heldBack != nil {
		t.summary = t.summary.without(func(l Link) bool { return t.heldBack.has(l) || t.heldBack.has(l.coarsened()) })
	}
	t.hasWithdrawn = t.hasWithdrawn || len(t.callers) > 0 && t.summary != t.gathered && t.summary.hasWithdrawn(earlier)
	for _, caller := range t.callers {
		caller.stale = true
	}
}

// calleesFirst orders a recursion in a way that does not depend on where it was entered, so that results repeat.
func calleesFirst(component []*task) []*task {
	first := slices.MinFunc(component, func(a, b *task) int {
		switch {
		case a.fn != nil && b.fn != nil:
			return compareFuncs(a.fn, b.fn)
		case a.fn != nil:
			return -1
		default:
			return 1
		}
	})
	order := make([]*task, 0, len(component))
	var add func(t *task)
	add = func(t *task) {
		if t.position >= 0 {
			t.position = -1
			for _, needed := range t.needs {
				add(needed)
			}
			order = append(order, t)
		}
	}
	add(first)
	return order
}
