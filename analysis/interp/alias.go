package interp

import "zvalens/analysis/heap"

// sharedRef returns the reference in a slot if code outside may be bound to it, and otherwise nil.
func (m *Machine) sharedRef(v heap.Value) *heap.Cell {
	if v.Kind != heap.Ref || m.Assumes(Isolation) {
		return nil
	}
	if c := m.Get(v.ID); c != nil && c.Has(heap.Outside) && c.Has(heap.IsRef|heap.MaybeRef) {
		return c
	}
	return nil
}

// eachRefAlias visits the other references that may be this very one.
func (m *Machine) eachRefAlias(ref heap.ID, visit func(heap.ID)) {
	flags := m.Get(ref).Flags
	m.EachShared(func(id heap.ID, c *heap.Cell) {
		if id != ref && c.Sort == heap.Wrapper && c.Has(heap.IsRef|heap.MaybeRef) && (c.Flags|flags)&heap.Symbolic != 0 {
			visit(id)
		}
	})
}

// ForgetRefAliases comes before a write to a slot: if it is a reference from outside, so may others be.
func (m *Machine) ForgetRefAliases(loc heap.Loc) {
	ref := m.At(loc)
	if m.sharedRef(ref) == nil {
		return
	}
	m.Hold(m.Retain(ref))
	m.eachRefAlias(ref.ID, func(id heap.ID) { m.Forget(heap.Loc{Cell: id}, heap.Alias) })
}

// exposeWrites ends an instruction. What it wrote through a reference may be read through an alias.
func (m *Machine) exposeWrites() {
	for _, v := range m.scratch[m.Act.held:] {
		if m.sharedRef(v) != nil {
			m.eachRefAlias(v.ID, func(heap.ID) { m.Expose(m.Deref(v), heap.Alias) })
		}
	}
}

// exposeRefs comes before an unknown reference is read: it may be any that is known and has outside holders.
func (m *Machine) exposeRefs() {
	m.EachShared(func(_ heap.ID, c *heap.Cell) {
		if c.Sort == heap.Wrapper {
			m.Expose(c.Slots[0].Value, heap.Alias)
		}
	})
}
