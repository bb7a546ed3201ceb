package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// This file follows the links that the paths of a ring search make and cut.

// mix records that this path has done something that others may not have.
func (m *Machine) mix(id heap.ID) {
	h := m.st.shape ^ uint64(m.act.pc)<<32 ^ uint64(m.act.fn.Start)<<8 ^ uint64(m.act.depth)
	if c := m.Get(id); c != nil && c.Has(heap.Symbolic) && c.Meta != nil {
		h ^= uint64(id) << 48
	}
	m.st.shape = (h ^ h>>29) * 0x9E3779B97F4A7C15
}

// carriesLink reports whether v is, or holds, something that this run has made or linked.
func (m *Machine) carriesLink(v heap.Value, depth int) bool {
	if v = m.Deref(v); v.Kind != heap.Pointer {
		return false
	}
	c := m.Get(v.ID)
	if c.IsObject() && (!c.Has(heap.Symbolic) || v.ID == m.search.this && depth > 0) || c.Sort == heap.Frame {
		return true
	}
	return m.holdsLink(c, depth)
}

func (m *Machine) holdsLink(c *heap.Cell, depth int) bool {
	if depth > 3 || c.Has(heap.Immutable) {
		return false
	}
	for i := range c.Slots[:min(len(c.Slots), 32)] {
		slot := &c.Slots[i]
		held := m.cell(slot.Value)
		if held != nil && (!slot.Found && held.Probable()&heap.TObject != 0 && (c.IsObject() || held.IsObject()) || m.carriesLink(slot.Value, depth+1)) {
			return true
		}
	}
	return false
}

// noteChoice keeps paths apart that have put different objects in a variable or a temporary.
func (m *Machine) noteChoice(v heap.Value) {
	if m.search != nil && v.ID != 0 && m.carriesLink(v, 1) {
		m.mix(m.Deref(v).ID)
	}
}

// noteLink is told of each write to a place.
func (m *Machine) noteLink(loc heap.Loc, old heap.Value) {
	var v heap.Value
	if loc.At >= 0 {
		v = m.At(loc)
	}
	holder := loc.Cell
	if v.Kind == heap.Ref && m.Get(loc.Cell).Slots[loc.At].Made != m.Now() { // it was written through
		holder, v = v.ID, m.Deref(v)
	}
	if m.Get(holder).Sort == heap.Frame && (holder != m.act.frame || m.act.owner == 0) {
		if m.noteChoice(v); len(m.st.closers) > 0 && old.ID != 0 {
			m.mix(0)
		}
		return
	}
	target := m.cell(v)
	links := v.Kind == heap.Ref || target != nil && (target.Probable()&heap.TObject != 0 && !target.Has(heap.Symbolic) ||
		target.IsObject() || target.Meta != nil || m.carriesLink(v, 1))
	if links || old.ID != 0 && (len(m.st.closers) > 0 || m.carriesLink(old, 1)) {
		m.mix(m.Deref(v).ID)
	}
	if links {
		m.st.links++
	}
	if v.ID != 0 && m.ReachesSoon(v.ID, holder) {
		m.st.closers = append(m.st.closers, m.Now())
		m.noteInputs(holder)
		if chain := m.Chain(m.Now()); !slices.ContainsFunc(m.search.closed, func(seen []Spot) bool { return slices.Equal(seen, chain) }) {
			m.search.closed = append(m.search.closed, chain)
		}
	} else if v.ID == 0 && len(m.st.closers) > 0 && loc.At >= 0 {
		m.cutAliases(loc)
	}
}

func (m *Machine) noteInputs(member heap.ID) {
	leading := 0
	for _, id := range m.search.inputs {
		if m.ReachesSoon(id, member) {
			leading++
		}
	}
	if m.search.oneInput == nil {
		m.search.oneInput = map[heap.Site]bool{}
	}
	m.search.oneInput[m.Now()] = leading <= 1 && len(m.Chain(m.Now())) > 1 && m.root.fn.Code[m.root.pc].Op == ir.Call
}

// noteCall records what the root gives to a call.
func (s *search) noteCall(c *invocation) {
	s.inputs = append(s.inputs[:0], c.receiver.ID)
	for _, arg := range c.args {
		s.inputs = append(s.inputs, arg.ID)
	}
}

func (m *Machine) rootIsInLoop() bool {
	return slices.ContainsFunc(m.search.loops, func(l [2]int32) bool { return l[0] <= m.root.pc && m.root.pc < l[1] })
}

// cutAliases forgets the links that clearing a property of an unknown object may have cut.
func (m *Machine) cutAliases(cleared heap.Loc) {
	object := m.Get(cleared.Cell)
	if !object.Has(heap.Symbolic) || !object.IsObject() || object.Meta != nil || cleared.Cell == m.search.this {
		return
	}
	key := object.Keys[cleared.At]
	m.Each(func(id heap.ID, c *heap.Cell) {
		if at := c.Find(key); id != cleared.Cell && c.IsObject() && at >= 0 && c.Slots[at].ID != 0 && !c.Slots[at].Found && mayBeSame(object, c) {
			m.Forget(heap.Loc{Cell: id, At: at}, heap.Alias)
		}
	})
}
