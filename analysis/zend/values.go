package zend

import "zvalens/analysis/heap"

// values is PHP 7 and 8: strings, arrays and objects are counted, and a reference is a counted wrapper.
type values struct{ m *Memory }

func (p values) Load(v heap.Value) heap.Value {
	if v = p.m.Deref(v); v.Kind == heap.Undef {
		return heap.Nil
	}
	return p.m.Retain(v)
}

func (p values) Own(v heap.Value) heap.Value {
	if v.Kind != heap.Ref {
		return v
	}
	inner := p.Load(v)
	p.m.Drop(v)
	return inner
}

func (p values) Assign(loc heap.Loc, v heap.Value) heap.Value {
	v = p.Own(v)
	return p.m.Swap(p.Payload(loc), v)
}

func (p values) Payload(loc heap.Loc) heap.Loc {
	if v := p.m.At(loc); v.Kind == heap.Ref {
		return heap.Loc{Cell: v.ID}
	}
	return loc
}

func (p values) MakeRef(loc heap.Loc) heap.Value {
	v := p.m.At(loc)
	if v.Kind == heap.Ref {
		p.m.confirmRef(v.ID)
		return p.m.Retain(v)
	}
	if v.Kind == heap.Undef {
		v = heap.Nil
	}
	ref := p.m.Wrap(v, heap.IsRef)
	p.m.wrapped(loc, ref)
	return p.m.Retain(ref)
}

// wrapped puts a new wrapper in the slot whose value it has taken over.
func (m *Memory) wrapped(loc heap.Loc, ref heap.Value) {
	was := m.Get(loc.Cell).Slots[loc.At]
	inner := &m.EditSlots(ref.ID).Slots[0]
	inner.Found, inner.Made = was.Found, max(was.Made, 0)
	m.Replace(loc, ref)
	if m.mayBeBound(loc.Cell, was) {
		m.Inherit(ref, heap.FromOutside)
	}
}

// mayBeBound reports whether a slot may have been a reference all along, which a write does not end.
func (m *Memory) mayBeBound(holder heap.ID, slot heap.Slot) bool {
	return !m.Isolated && (slot.Found || m.Get(holder).Has(heap.Open))
}

func (m *Memory) confirmRef(id heap.ID) {
	if m.Get(id).Has(heap.MaybeRef) {
		c := m.Edit(id)
		c.Flags = c.Flags&^heap.MaybeRef | heap.IsRef
	}
}

// CopyElement drops a reference that only the source holds: the copy gets the plain value.
func (p values) CopyElement(v heap.Value) heap.Value {
	if v.Kind == heap.Ref {
		if c := p.m.Get(v.ID); c.Has(heap.Outside) && c.RC == 1 || c.Has(heap.MaybeRef) {
			return p.m.WrapUnknown(p.Load(v), heap.MaybeRef, c.Doubt.Reason)
		} else if c.RC == 1 {
			return p.Load(v)
		}
	}
	return p.m.Retain(v)
}

func (p values) NewString(s string) heap.Value {
	v := heap.Text(s)
	if !p.m.Engine.linksOnly {
		var c *heap.Cell
		v.ID, c = p.m.New(heap.Plain, heap.TString, 0)
		c.SetRoom(len(s))
	}
	return v
}

func (p values) Counted(v heap.Value) heap.ID { return p.m.Deref(v).ID }

func (p values) shrunk(id heap.ID, c *heap.Cell) heap.ID {
	if c.Sort == heap.Wrapper {
		if id = c.Slots[0].ID; id == 0 {
			return 0
		}
		c = p.m.Get(id)
	}
	if c == nil || c.Types&heap.TContainer == 0 || c.Has(heap.Immutable|heap.Symbolic) {
		return 0
	}
	return id
}
