package interp

import (
	"slices"

	"zvalens/analysis/heap"
)

// Flow is how a path is going on.
type Flow uint8

const (
	Running Flow = iota
	Returning
	Throwing // the exception is in transit
	Exiting
	Dead
)

// State is one path, or several that were joined.
type State struct {
	*heap.Heap
	PC        int32
	Flow      Flow
	foreign   bool  // unknown code has run, so statics are unknown
	skipped   bool  // and so may have the user's own functions, so their literals have unknown holders
	openVars  bool  // unknown code may have set variables
	lost      bool  // an instruction was left half-way, so no count is to be trusted
	waiters   int32 // the instructions that will go on with this state if no path comes back from a nested call
	handles   handles
	resources int32 // how many have been opened, or -1 if that is not known
	memo      *memo
	output    *output
	weak      []heap.ID // the WeakMaps and WeakReferences
	included  []string
	trace     Trace
	hooks     *hooks     // nil until the code installs a callback that the engine calls by itself
	due       reach      // of the code that this instruction may have run, besides what was followed
	doubts    settings   // that the code has changed
	optimised []heap.Loc // the variables whose last write the optimiser may have removed

	Links
}

func (m *Machine) ForkPath() *State {
	m.events++
	m.Work += 2 + int(m.Act.Fn.Slots)/64
	st := m.State
	st.weak, st.included = slices.Clip(st.weak), slices.Clip(st.included)
	st.shareLinks()
	st.trace.Stores = slices.Clip(st.trace.Stores)
	other := m.pools.states.One()
	*other = *st
	other.Heap, other.waiters = st.ForkIn(m.Act.Frame), 0
	return other
}

// JoinPaths weakens a until it describes b too, and reports whether a changed. That is the end of b.
func (m *Machine) JoinPaths(a, b *State, why heap.Reason) bool {
	m.Use(a)
	changed := a.Join(b.Heap, why) || b.foreign && !a.foreign || b.skipped && !a.skipped || b.lost && !a.lost
	a.foreign, a.skipped, a.lost = a.foreign || b.foreign, a.skipped || b.skipped, a.lost || b.lost
	a.openVars = a.openVars || b.openVars
	changed = a.joinInstalled(b) || changed
	a.optimised = union(a.optimised, b.optimised)
	a.handles.unsure = a.handles.unsure || a.handles != b.handles
	a.memo, a.output = commonMemo(a.memo, b.memo), joinOutput(a.output, b.output)
	a.weak = union(a.weak, b.weak)
	a.joinLinks(&b.Links)
	if !slices.Equal(a.included, b.included) {
		a.included = union(union(a.included, b.included), []string{""})
	}
	if a.resources != b.resources {
		a.resources = -1
	}
	a.trace.join(&b.trace)
	b.End()
	return changed
}

// End takes back the memory of a path that goes no further, unless an instruction may yet go on with it.
func (st *State) End() {
	if st.waiters == 0 {
		st.Discard()
	}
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
	return m.policy.Merge(group)
}

// putInTransit hands an owned result or exception to whoever runs next.
func (m *Machine) putInTransit(v heap.Value) { m.Drop(m.Swap(heap.Loc{Cell: m.transit}, v)) }

// takeFromTransit takes the value out of transit.
func (m *Machine) takeFromTransit() heap.Value {
	if v := m.Swap(heap.Loc{Cell: m.transit}, heap.Value{}); v.Kind != heap.Undef {
		return v
	}
	return heap.Nil
}
