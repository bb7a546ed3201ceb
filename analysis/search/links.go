package search

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file follows the links that the paths of a ring search make and cut.

func (m *searcher) Chose(v heap.Value) {
	if m.Running() == m.Outermost() && m.Running().Fn.Code[m.Running().PC].Op == ir.Return {
		m.returned = m.Deref(v).ID
	}
	if v.ID != 0 && m.matters() {
		m.distinguish(m.Deref(v).ID, true)
	}
}

// Suspended counts a generator that stays suspended as a link: it keeps its frame.
func (m *searcher) Suspended(generator heap.ID) {
	m.distinguish(generator, true)
	m.Current().Linked++
}

func (m *searcher) Stored(loc heap.Loc, old heap.Value) {
	var v heap.Value
	if loc.At >= 0 && int(loc.At) < len(m.Get(loc.Cell).Slots) {
		v = m.At(loc)
	}
	holder, st := loc.Cell, m.Current()
	if v.Kind == heap.Ref && m.Get(loc.Cell).Slots[loc.At].Made != m.Now() { // it was written through
		holder, v = v.ID, m.Deref(v)
	}
	st.MayLose = st.MayLose || m.Get(old.ID) != nil && len(m.Get(old.ID).Slots) > 0
	if loc.Cell == m.Outermost().Frame && v.ID != 0 {
		m.named[m.Deref(v).ID] = true
	}
	if m.Get(holder).Sort == heap.Frame && (holder != m.Running().Frame || m.Running().Owner == 0) {
		if m.Chose(v); old.ID != 0 && len(st.Closers) > 0 && m.isOnRing(m.Deref(old).ID) {
			m.distinguish(0, false)
		}
		return
	}
	if was := m.Get(old.ID); was != nil && (m.held[m.Deref(old).ID] || m.onRings[loc] || m.hasLink(&heap.Slot{Value: old}, 0) && !was.IsObject()) {
		if m.noteCut(); v.ID == 0 {
			m.notePlaceOfCut()
		}
	}
	switch {
	case v.ID != 0 && m.trial != nil:
		m.trial.relinks = m.trial.relinks || m.reaches(v.ID, holder)
	case v.ID != 0 && m.closedAt[loc] != 0 && slices.Contains(st.Closers, m.closedAt[loc]) && m.reaches(v.ID, holder):
		m.EditSlots(loc.Cell).Slots[loc.At].Made = m.closedAt[loc] // the callee's ring goes on, as through an array that was added to
	case v.ID != 0 && m.matters():
		m.watchSlot(loc)
		if m.link(holder, v); m.query.Through != nil && slices.Contains(st.Closers, m.Now()) {
			m.closedAt[loc] = m.Now()
		}
	case v.ID == 0 && len(st.Closers) > 0 && loc.At >= 0:
		m.cutAliases(loc)
	}
}

func (m *searcher) watchSlot(loc heap.Loc) {
	if c := m.Get(loc.Cell); c.Sort != heap.Plain || c.IsObject() && !interp.IsClosure(c) {
		m.watch(nameAt(c, int(loc.At)))
	}
}

func (m *searcher) noteCut() {
	m.distinguish(0, false)
	m.Current().Cuts++
	m.cutsMade++
}

func (m *searcher) notePlaceOfCut() {
	if len(m.Current().Closers) == 0 || m.trial != nil {
		return
	}
	for _, spot := range m.Chain(m.Now()) {
		if !slices.Contains(m.Cuts, spot) {
			m.Cuts = append(m.Cuts, spot)
		}
	}
}

func (m *searcher) isOnRing(id heap.ID) bool {
	c := m.Get(id)
	if c == nil {
		return false
	}
	m.walk.begin(m.Heap)
	c.Holds(m.walk.add)
	return !m.walk.run(func(met heap.ID, _ *heap.Cell) bool { return met != id })
}

func (m *searcher) link(holder heap.ID, v heap.Value) {
	if held := m.Get(v.ID); held.Has(heap.Immutable) {
		return
	}
	m.distinguish(m.Deref(v).ID, true)
	m.Current().Linked++
	m.linked++
	m.held[m.Deref(v).ID] = true
	m.isLink = append(m.isLink, make([]bool, max(int(m.Now())+1-len(m.isLink), 0))...)
	m.isLink[m.Now()] = true
	work := m.Work
	if !m.reaches(v.ID, holder) {
		return
	}
	m.Current().Closers = append(m.Current().Closers, m.Now())
	m.noteInputs(holder)
	isHeldOutside := m.Get(holder).Has(heap.Outside)
	for _, step := range m.Path(v.ID, holder, func(id heap.ID) bool { return m.Get(id) != nil }) {
		isHeldOutside, m.onRings[step] = isHeldOutside || m.Get(step.Cell).Has(heap.Outside), true
		m.watchSlot(step)
	}
	m.Current().MayLose = m.Current().MayLose || !isHeldOutside
	if chain := m.Chain(m.Now()); !slices.ContainsFunc(m.closed, func(seen []interp.Spot) bool { return slices.Equal(seen, chain) }) {
		m.closed, m.Work = append(m.closed, chain), work // finding one ring must not cost the search for the next
	}
}

func (m *searcher) noteInputs(member heap.ID) {
	if m.Running() == m.Outermost() || m.Outermost().Fn.Code[m.Outermost().PC].Op != ir.Call || len(m.Chain(m.Now())) < 2 || m.isInRootsClosure() {
		return
	}
	leading := 0
	for _, id := range m.inputs {
		if id != 0 && m.Get(id) != nil && m.reaches(id, member) {
			leading++
		}
	}
	m.oneInput[m.Now()] = leading <= 1
}

// isInRootsClosure reports whether a closure of the root is running. What it is given and has captured are inputs too.
func (m *searcher) isInRootsClosure() bool {
	for act := m.Running(); act != nil; act = act.Parent {
		if act.Fn.Outer == m.Outermost().Fn {
			return true
		}
	}
	return false
}

// noteCall records what the root gives to a call.
func (m *searcher) noteCall(c *interp.Invocation) {
	m.inputs = append(m.inputs[:0], c.Receiver.ID)
	for _, arg := range c.Args {
		m.inputs = append(m.inputs, arg.ID)
	}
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
