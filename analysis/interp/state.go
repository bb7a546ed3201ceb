package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// flow is how a path is going on.
type flow uint8

const (
	running flow = iota
	returning
	throwing // the exception is in the mail
	exiting
	dead
)

// State is one path, or several that were joined.
type State struct {
	*heap.Heap
	pc        int32
	flow      flow
	foreign   bool // unknown code has run, so statics are unknown
	skipped   bool // and so may have the user's own functions, so their literals have unknown holders
	openVars  bool // unknown code may have set variables
	lost      bool // an instruction was left half-way, so no count is to be trusted
	handles   handles
	resources int32 // how many have been opened, or -1 if that is not known
	memo      *memo
	output    *output
	weak      []heap.ID // the WeakMaps and WeakReferences
	included  []string
	trace     Trace

	shape   uint64      // a hash of the stores that matter to a ring search
	links   int32       // their number
	closers []heap.Site // the stores that closed a ring
}

func (m *Machine) fork() *State {
	m.events++
	m.Work += 2 + int(m.act.fn.Slots)/64
	st := m.st
	st.weak, st.included, st.closers = slices.Clip(st.weak), slices.Clip(st.included), slices.Clip(st.closers)
	st.trace.Stores = slices.Clip(st.trace.Stores)
	other := m.pools.states.One()
	*other = *st
	other.Heap = st.Fork()
	return other
}

// join weakens a until it describes b too, and reports whether a changed.
func (m *Machine) join(a, b *State, why heap.Reason) bool {
	m.use(a)
	changed := a.Join(b.Heap, why) || b.foreign && !a.foreign || b.skipped && !a.skipped || b.lost && !a.lost
	a.foreign, a.skipped, a.lost = a.foreign || b.foreign, a.skipped || b.skipped, a.lost || b.lost
	a.openVars = a.openVars || b.openVars
	a.handles.unsure = a.handles.unsure || a.handles != b.handles
	a.memo, a.output = commonMemo(a.memo, b.memo), joinOutput(a.output, b.output)
	a.weak, a.closers = union(a.weak, b.weak), union(a.closers, b.closers)
	if !slices.Equal(a.included, b.included) {
		a.included = union(union(a.included, b.included), []string{""})
	}
	if a.resources != b.resources {
		a.resources = -1
	}
	a.trace.join(&b.trace)
	return changed
}

func union[T comparable](a, b []T) []T {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(slices.Clip(a), item)
		}
	}
	return a
}

// merge cuts the paths at one instruction down to the bound, and joins those that barely differ.
func (m *Machine) merge(group []*State) []*State {
	if len(group) == 1 {
		return group
	}
	if m.Presume {
		return m.prune(group)
	}
	bound := m.paths
	if m.spent() {
		bound = 1
	}
	kept := group[:1]
	for _, st := range group[1:] {
		var closest *State
		least := 0
		for _, other := range kept {
			distance := 1
			if other.flow != st.flow {
				continue
			} else if bound > 1 {
				distance = other.Distance(st.Heap)
			}
			if closest == nil || distance < least {
				closest, least = other, distance
			}
		}
		if closest != nil && (least == 0 || len(kept) >= bound) {
			m.join(closest, st, heap.Branches)
		} else {
			kept = append(kept, st)
		}
	}
	return kept
}

// prune is merge for a ring search. It never joins paths that made different links, because a ring
// must be built by one path; past the bound it drops those that have linked least.
func (m *Machine) prune(group []*State) []*State {
	kept := group[:1]
	for _, st := range group[1:] {
		if i := slices.IndexFunc(kept, func(k *State) bool { return k.shape == st.shape && k.flow == st.flow }); i >= 0 {
			if !m.mayDropTwins() {
				m.join(kept[i], st, heap.Branches)
			}
		} else {
			kept = append(kept, st)
		}
	}
	bound := m.paths
	if m.spent() {
		bound = 1
	}
	if len(kept) > bound {
		slices.SortStableFunc(kept, func(a, b *State) int { return b.promise() - a.promise() })
		kept = kept[:bound]
	}
	return kept
}

// mayDropTwins reports whether one of two paths that made the same links may stand for both. Between
// the statements of a callee it may: the root's branches matter more, and a join is costly.
func (m *Machine) mayDropTwins() bool {
	code, pc := m.act.fn.Code, m.act.pc
	return m.act != m.root && pc > 0 && code[pc].Op == ir.Label && code[pc-1].Op == ir.Stmt
}

func (st *State) promise() int {
	score := len(st.closers)<<16 + int(st.links)
	if st.flow == throwing || st.flow == exiting {
		score -= 1 << 30
	}
	return score
}

// post puts an owned value in the mail.
func (m *Machine) post(v heap.Value) { m.Drop(m.Swap(heap.Loc{Cell: m.mail}, v)) }

// collect takes the value out of the mail.
func (m *Machine) collect() heap.Value {
	if v := m.Swap(heap.Loc{Cell: m.mail}, heap.Value{}); v.Kind != heap.Undef {
		return v
	}
	return heap.Nil
}
