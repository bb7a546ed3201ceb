package search

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file follows the links that the paths of a ring search make and cut.

// distinguish records that this path has done something that others may not have.
func (m *searcher) distinguish(id heap.ID) {
	h := m.State.Shape ^ uint64(m.Act.PC)<<32 ^ uint64(m.Act.Fn.Start)<<8 ^ uint64(m.Act.Depth)
	if c := m.Get(id); c != nil && c.Has(heap.Symbolic) && c.Meta != nil {
		h ^= uint64(id) << 48
	}
	m.State.Shape = (h ^ h>>29) * 0x9E3779B97F4A7C15
}

// carriesLink reports whether v is, or holds, something that this run has made or linked.
func (m *searcher) carriesLink(v heap.Value, depth int) bool {
	if v = m.Deref(v); v.Kind != heap.Pointer {
		return false
	}
	c := m.Get(v.ID)
	if c.IsObject() && (!c.Has(heap.Symbolic) || v.ID == m.this && depth > 0) || c.Sort == heap.Frame {
		return true
	}
	return m.holdsLink(c, depth)
}

func (m *searcher) holdsLink(c *heap.Cell, depth int) bool {
	if depth > 3 || c.Has(heap.Immutable) {
		return false
	}
	for i := range c.Slots[:min(len(c.Slots), 32)] {
		slot := &c.Slots[i]
		held := m.CellOf(slot.Value)
		if held != nil && (!slot.Found && held.Probable()&heap.TObject != 0 && (c.IsObject() || held.IsObject()) || m.carriesLink(slot.Value, depth+1)) {
			return true
		}
	}
	return false
}

// Chose keeps paths apart that have put different objects in a variable or a temporary.
func (m *searcher) Chose(v heap.Value) {
	if v.ID != 0 && m.carriesLink(v, 1) {
		m.distinguish(m.Deref(v).ID)
	}
}

// Stored is told of each write to a place.
func (m *searcher) Stored(loc heap.Loc, old heap.Value) {
	var v heap.Value
	if loc.At >= 0 {
		v = m.At(loc)
	}
	holder := loc.Cell
	if v.Kind == heap.Ref && m.Get(loc.Cell).Slots[loc.At].Made != m.Now() { // it was written through
		holder, v = v.ID, m.Deref(v)
	}
	if m.Get(holder).Sort == heap.Frame && (holder != m.Act.Frame || m.Act.Owner == 0) {
		if m.Chose(v); len(m.State.Closers) > 0 && old.ID != 0 {
			m.distinguish(0)
		}
		return
	}
	target := m.CellOf(v)
	links := v.Kind == heap.Ref || target != nil && (target.Probable()&heap.TObject != 0 && !target.Has(heap.Symbolic) ||
		target.IsObject() || target.Meta != nil || m.carriesLink(v, 1))
	if links || old.ID != 0 && (len(m.State.Closers) > 0 || m.carriesLink(old, 1)) {
		m.distinguish(m.Deref(v).ID)
	}
	if links {
		m.State.Linked++
	}
	if v.ID != 0 && m.ReachesNearby(v.ID, holder) {
		m.State.Closers = append(m.State.Closers, m.Now())
		m.noteInputs(holder)
		if chain := m.Chain(m.Now()); !slices.ContainsFunc(m.closed, func(seen []interp.Spot) bool { return slices.Equal(seen, chain) }) {
			m.closed = append(m.closed, chain)
		}
	} else if v.ID == 0 && len(m.State.Closers) > 0 && loc.At >= 0 {
		m.cutAliases(loc)
	}
}

func (m *searcher) noteInputs(member heap.ID) {
	leading := 0
	for _, id := range m.inputs {
		if m.ReachesNearby(id, member) {
			leading++
		}
	}
	if m.oneInput == nil {
		m.oneInput = map[heap.Site]bool{}
	}
	m.oneInput[m.Now()] = leading <= 1 && len(m.Chain(m.Now())) > 1 && m.Root.Fn.Code[m.Root.PC].Op == ir.Call
}

// noteCall records what the root gives to a call.
func (s *searcher) noteCall(c *interp.Invocation) {
	s.inputs = append(s.inputs[:0], c.Receiver.ID)
	for _, arg := range c.Args {
		s.inputs = append(s.inputs, arg.ID)
	}
}

func (m *searcher) rootIsInLoop() bool {
	return slices.ContainsFunc(m.loops, func(l [2]int32) bool { return l[0] <= m.Root.PC && m.Root.PC < l[1] })
}

// cutAliases forgets the links that clearing a property of an unknown object may have cut.
func (m *searcher) cutAliases(cleared heap.Loc) {
	object := m.Get(cleared.Cell)
	if !object.Has(heap.Symbolic) || !object.IsObject() || object.Meta != nil || cleared.Cell == m.this {
		return
	}
	key := object.Keys[cleared.At]
	m.Each(func(id heap.ID, c *heap.Cell) {
		if at := c.Find(key); id != cleared.Cell && c.IsObject() && at >= 0 && c.Slots[at].ID != 0 && !c.Slots[at].Found && interp.MayBeSame(object, c) {
			m.Forget(heap.Loc{Cell: id, At: at}, heap.Alias)
		}
	})
}

// Merge is merge for a ring search. It never joins paths that made different links, because a ring
// must be built by one path; past the bound it drops those that have linked least.
func (m *searcher) Merge(group []*interp.State) []*interp.State {
	kept := group[:1]
	for _, st := range group[1:] {
		if i := slices.IndexFunc(kept, func(k *interp.State) bool { return k.Shape == st.Shape && k.Flow == st.Flow }); i >= 0 {
			if !m.oneStandsForEqualPaths() {
				m.JoinPaths(kept[i], st, heap.Branches)
			}
		} else {
			kept = append(kept, st)
		}
	}
	bound := maxSearchPaths
	if m.Spent() {
		bound = 1
	}
	if len(kept) > bound {
		slices.SortStableFunc(kept, func(a, b *interp.State) int { return interest(b) - interest(a) })
		kept = kept[:bound]
	}
	return kept
}

// oneStandsForEqualPaths reports whether one of two paths that made the same links may stand for both. Between
// the statements of a callee it may: the root's branches matter more, and a join is costly.
func (m *searcher) oneStandsForEqualPaths() bool {
	code, pc := m.Act.Fn.Code, m.Act.PC
	return m.Act != m.Root && pc > 0 && code[pc].Op == ir.Label && code[pc-1].Op == ir.Stmt
}

// interest ranks paths by how near they are to showing a ring.
func interest(st *interp.State) int {
	score := len(st.Closers)<<16 + int(st.Linked)
	if st.Flow == interp.Throwing || st.Flow == interp.Exiting {
		score -= 1 << 30
	}
	return score
}

// OnlySide returns the side that comes first in the code, unless that leaves the function at once.
func (m *searcher) OnlySide(a, b int32) int32 {
	act := m.Act
	if m.Root.Fn.Slots <= maxForkedSlots {
		return -1
	}
	near, far := min(a, b), max(a, b)
	if end := act.Fn.Code[max(far-2, near)].Op; end == ir.Return || end == ir.Throw || end == ir.Exit {
		return far
	}
	return near
}

func (m *searcher) Prefers(a, b *interp.State) bool { return interest(a) > interest(b) }

// Suspended counts a generator that stays suspended as a link: it keeps its frame.
func (m *searcher) Suspended(generator heap.ID) {
	m.distinguish(generator)
	m.State.Linked++
}
