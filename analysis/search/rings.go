package search

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
)

// Ring is a cycle that one path of a function builds and leaves standing.
type Ring struct {
	Closer     []interp.Spot // the calls down to the store that closed it
	Edges      []Edge        // the first is the one that the store made
	Inherited  bool          // one call built it from one input, so it is the callee's ring whatever the caller does
	Lost       bool          // nothing outside it holds it any more
	LostAt     int32         // the statement that lost it, or -1 for the end of the function
	Destructor *index.Class
	Resource   bool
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
	if in := m.Act.Fn.Code[m.Act.PC]; len(m.State.Closers) > 0 && in.X != ir.Leaving && m.Work < 2*m.Budget() {
		m.reportRings(m.Act.PC)
	}
}

func (m *searcher) Ended() {
	if m.State.Flow == interp.Returning && len(m.State.Closers) > 0 {
		m.reportRings(-1)
	}
}

func (m *searcher) reportRings(statement int32) {
	var live map[heap.ID]bool
	var standing []heap.Site
	m.Each(func(id heap.ID, c *heap.Cell) {
		for at, slot := range c.Slots {
			if slot.ID == 0 || !slices.Contains(m.State.Closers, slot.Made) || m.Get(id).Has(heap.Visited) {
				continue
			}
			back := m.Path(slot.ID, id, func(held heap.ID) bool { return m.Get(held) != nil })
			if back == nil {
				continue
			}
			if live == nil {
				live = m.Live()
			}
			if live[id] {
				standing = append(standing, slot.Made)
			}
			if !live[id] || statement < 0 {
				m.record(append([]heap.Loc{{Cell: id, At: int32(at)}}, back...), !live[id], statement)
			}
		}
	})
	m.State.Closers = standing
}

func (m *searcher) record(path []heap.Loc, lost bool, statement int32) {
	first := path[0]
	ring := &Ring{Closer: m.Chain(m.Get(first.Cell).Slots[first.At].Made), Lost: lost, LostAt: statement}
	for _, loc := range path {
		ring.Edges = append(ring.Edges, m.edgeAt(loc))
	}
	ring.Inherited = m.oneInput[m.Get(first.Cell).Slots[first.At].Made] && !slices.ContainsFunc(ring.Edges, func(e Edge) bool {
		return len(e.Made) > 0 && e.Made[0] != ring.Closer[0]
	})
	held := m.Reachable(first.Cell)
	m.Each(func(id heap.ID, c *heap.Cell) {
		if !held[id] {
			return
		}
		inRing := slices.ContainsFunc(path, func(loc heap.Loc) bool { return loc.Cell == id })
		if class := interp.ClassOf(c); class != nil && class.Destructor != nil && (inRing || !c.Has(heap.Symbolic) && ring.Destructor == nil) {
			ring.Destructor = class
		}
		ring.Resource = ring.Resource || c.Probable().Only(heap.TResource|heap.TNull|heap.TFalse) && c.Probable()&heap.TResource != 0
		if lost && m.Reaches(id, first.Cell) { // one finding for all the rings that are lost as one
			m.Edit(id).Flags |= heap.Visited
		}
	})
	rings := m.Rings
	if i := slices.IndexFunc(rings, func(r *Ring) bool { return slices.Equal(r.Closer, ring.Closer) }); i < 0 {
		m.Rings = append(rings, ring)
	} else if lost && !rings[i].Lost {
		rings[i] = ring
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
		edge.Key, _, _ = strings.Cut(scalar.String(key), "\x00")
	}
	edge.IsInt, edge.Weak = key.Kind == heap.Int, key.Kind == heap.Weak
	return edge
}
