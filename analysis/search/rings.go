package search

import (
	"maps"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
)

// Ring is a cycle that one path of a function builds and leaves standing.
type Ring struct {
	Closer       []interp.Spot // the calls down to the store that closed it
	Edges        []Edge        // the first is the one that the store made
	Inherited    bool          // one call built it from one input, so it is the callee's ring whatever the caller does
	Lost         bool          // nothing outside it holds it any more
	LostAt       int32         // the statement that lost it, or -1 for the end of the function
	IsOutOfReach bool          // no input or result of the function is seen to lead to it, so no caller can cut it
	Destructor   *index.Class
	Resource     bool
	CleanUp      *ir.Func // a public method of one of its objects that was run, and cut it
}

// Edge is one hold of a ring.
type Edge struct {
	From   NodeKind
	Name   string       // of the holder: a class, or the variable it was known by
	Class  *index.Class // if the holder is an object
	Code   *ir.Func     // if it is a closure or a generator's frame
	Key    string       // the property, captured variable or key; empty if not known
	IsInt  bool
	OfThis bool          // the holder is the function's own $this
	Weak   bool          // it is the value of a WeakMap whose key is the holder
	Made   []interp.Spot // empty if it was there before the function ran
}

// NodeKind is what kind of thing holds an edge.
type NodeKind uint8

// The kinds of holder.
const (
	FromObject NodeKind = iota
	FromArray
	FromReference
	FromClosure
	FromFrame
)

// StatementEnded reports the rings that the statement has let go of.
func (m *searcher) StatementEnded() {
	if st := m.Current(); len(st.Closers) > 0 && st.MayLose && m.Running().Fn.Code[m.Running().PC].X != ir.Leaving && !m.Spent() {
		m.reportRings(m.Running().PC)
	}
	m.Current().MayLose = false
}

func (m *searcher) Ended() {
	if m.Current().Flow == interp.Returning && len(m.Current().Closers) > 0 {
		m.reportRings(-1)
	}
}

func (m *searcher) reportRings(statement int32) {
	isCloser := make(map[heap.Site]bool, len(m.Current().Closers))
	for _, site := range m.Current().Closers {
		isCloser[site] = true
	}
	var closers []heap.Loc
	m.Each(func(id heap.ID, c *heap.Cell) {
		for at, slot := range c.Slots {
			if slot.ID != 0 && isCloser[slot.Made] {
				closers = append(closers, heap.Loc{Cell: id, At: int32(at)})
			}
		}
	})
	work, live := m.Work, m.Live()
	var standing []heap.Site
	for _, loc := range closers {
		slot := m.Get(loc.Cell).Slots[loc.At]
		if m.Get(loc.Cell).Has(heap.Visited) || !m.reaches(slot.ID, loc.Cell) {
			continue
		}
		if live[loc.Cell] {
			standing = append(standing, slot.Made)
		}
		if !live[loc.Cell] || statement < 0 {
			m.record(loc, !live[loc.Cell], statement)
			m.Work = work // describing one ring must not cost the search for the next
		}
	}
	m.Current().Closers = standing
}

func (m *searcher) record(closer heap.Loc, lost bool, statement int32) {
	slot := m.Get(closer.Cell).Slots[closer.At]
	ring := &Ring{Closer: m.Chain(slot.Made), Lost: lost, LostAt: statement}
	known := slices.IndexFunc(m.Rings, func(r *Ring) bool { return slices.Equal(r.Closer, ring.Closer) })
	if known < 0 || lost && !m.Rings[known].Lost {
		m.describe(ring, closer)
		if known < 0 {
			m.Rings = append(m.Rings, ring)
		} else {
			m.Rings[known] = ring
		}
	}
	if !lost || statement < 0 {
		return
	}
	for id := range m.Reachable(closer.Cell) { // the rings that one statement loses as one have one place, and so one finding
		if m.reaches(id, closer.Cell) {
			m.Edit(id).Flags |= heap.Visited
		}
	}
}

func (m *searcher) describe(ring *Ring, closer heap.Loc) {
	slot := m.Get(closer.Cell).Slots[closer.At]
	path := append([]heap.Loc{closer}, m.Path(slot.ID, closer.Cell, func(held heap.ID) bool { return m.Get(held) != nil })...)
	for _, loc := range path {
		ring.Edges = append(ring.Edges, m.edgeAt(loc))
	}
	ring.Inherited = m.oneInput[slot.Made] && !slices.ContainsFunc(ring.Edges, func(e Edge) bool {
		return len(e.Made) > 0 && e.Made[0] != ring.Closer[0]
	})
	shared := []heap.ID{m.returned}
	m.Each(func(id heap.ID, c *heap.Cell) {
		if c.Has(heap.Symbolic) || c.Sort == heap.Holder || c.Sort == heap.Frame || c.Sort == heap.Wrapper && c.Has(heap.Outside) {
			shared = append(shared, id)
		}
	})
	ring.IsOutOfReach = !m.Reachable(shared...)[closer.Cell]
	for _, id := range slices.Sorted(maps.Keys(m.Reachable(closer.Cell))) {
		c := m.Get(id)
		inRing := slices.ContainsFunc(path, func(loc heap.Loc) bool { return loc.Cell == id })
		if class := interp.ClassOf(c); class != nil && class.Destructor != nil && (inRing || !c.Has(heap.Symbolic) && ring.Destructor == nil) {
			ring.Destructor = class
		}
		ring.Resource = ring.Resource || c.Probable().Only(heap.TResource|heap.TNull|heap.TFalse) && c.Probable()&heap.TResource != 0
	}
	if m.query.CleanUps && !ring.Inherited {
		ring.CleanUp = m.cleanUpOf(ring, path)
	}
}

func (m *searcher) edgeAt(loc heap.Loc) Edge {
	c := m.Get(loc.Cell)
	slot := c.Slots[loc.At]
	edge := Edge{Class: interp.ClassOf(c), Code: interp.FuncOf(c), OfThis: loc.Cell == m.this}
	if name, ok := c.Meta.(interp.VariableName); ok {
		edge.Name = string(name)
	}
	if !slot.Found {
		edge.Made = m.Chain(slot.Made)
	}
	switch {
	case c.Sort == heap.Wrapper:
		edge.From = FromReference
		return edge
	case c.Sort == heap.Frame:
		edge.From, edge.Key = FromFrame, edge.Code.VarName(loc.At)
		return edge
	case interp.IsClosure(c):
		edge.From = FromClosure
	case !c.IsObject():
		edge.From = FromArray
	case edge.Class != nil:
		edge.Name = edge.Class.Label()
	}
	key := c.Keys[loc.At]
	if key.Known() {
		edge.Key = heap.PropertyName(scalar.String(key))
	}
	edge.IsInt, edge.Weak = key.Kind == heap.Int, key.Kind == heap.Weak
	return edge
}
