package zend

import "zvalens/analysis/heap"

// containers is PHP 5: every slot points at a counted zval, and is_ref is a flag on it. An array
// belongs to one zval; an object has a count of its own, of the zvals that hold its handle.
type containers struct{ m *Memory }

func (p containers) Load(v heap.Value) heap.Value {
	if v.Kind == heap.Undef { // the engine's one shared null
		return p.m.WrapUnknown(heap.Nil, 0, heap.Compiler)
	}
	if c := p.m.Get(v.ID); v.Kind == heap.Ref && c.RC == 1 && c.Has(heap.IsRef) && !c.Has(heap.Outside) {
		return p.bare(v) // letting go of the zval again would clear its is_ref
	}
	return p.m.Retain(v)
}

// bare returns a copy of a zval's value, as zval_copy_ctor makes it.
func (p containers) bare(v heap.Value) heap.Value {
	if v = p.m.Deref(v); v.Kind == heap.Pointer {
		if c := p.m.Get(v.ID); c.Types == heap.TArray && !c.Has(heap.Outside) {
			copied := p.m.CopyArray(v.ID)
			p.m.Host.Separated(v.ID, copied)
			return heap.To(copied)
		}
	}
	return p.m.Retain(v)
}

// unshared turns an owned temporary into a bare value that nothing else has.
func (p containers) unshared(v heap.Value) heap.Value {
	if v.Kind == heap.Ref || v.Kind == heap.Pointer && p.m.Get(v.ID).RC > 1 {
		defer p.m.Drop(v)
		return p.bare(v)
	}
	return v
}

func (p containers) Own(v heap.Value) heap.Value {
	if v.Kind == heap.Ref {
		switch c := p.m.Get(v.ID); {
		case c.Has(heap.MaybeRef):
			return p.m.WrapUnknown(p.unshared(v), 0, c.Doubt.Reason)
		case !c.Has(heap.IsRef):
			return v
		}
	}
	return p.m.Wrap(p.unshared(v), 0)
}

func (p containers) Assign(loc heap.Loc, v heap.Value) heap.Value {
	target := p.m.At(loc)
	if target.Kind == heap.Ref && v.ID == target.ID {
		return v
	}
	if target.Kind != heap.Ref || !p.m.Get(target.ID).Has(heap.IsRef|heap.MaybeRef) {
		if c := p.m.Get(v.ID); v.Kind != heap.Ref || !c.Has(heap.IsRef) || c.Has(heap.MaybeRef) {
			return p.m.Swap(loc, p.Own(v))
		}
		// The slot gets its new zval before the value is copied, and may be inside that value.
		box := p.m.Wrap(heap.Nil, 0)
		old := p.m.Swap(loc, box)
		p.m.Swap(heap.Loc{Cell: box.ID}, p.unshared(v))
		return old
	}
	if c := p.m.Get(target.ID); c.Has(heap.MaybeRef) { // the slot may share v's zval, or a copy of its value
		p.m.Expose(v, c.Doubt.Reason)
	}
	return p.m.Swap(heap.Loc{Cell: target.ID}, p.unshared(v))
}

func (p containers) Payload(loc heap.Loc) heap.Loc {
	v := p.m.At(loc)
	if v.Kind != heap.Ref {
		if v.Kind == heap.Undef {
			v = heap.Nil
		}
		box := p.m.Wrap(v, 0)
		p.m.Replace(loc, box)
		return heap.Loc{Cell: box.ID}
	}
	if c := p.m.Get(v.ID); c.Has(heap.IsRef|heap.MaybeRef) || c.RC == 1 && !c.Has(heap.Outside) {
		return heap.Loc{Cell: v.ID}
	}
	box := p.m.Wrap(p.bare(v), 0)
	p.m.Replace(loc, box)
	p.m.release(v.ID, false)
	return heap.Loc{Cell: box.ID}
}

func (p containers) MakeRef(loc heap.Loc) heap.Value {
	found := p.m.mayBeBound(loc.Cell, p.m.Get(loc.Cell).Slots[loc.At])
	ref := heap.Value{Kind: heap.Ref, ID: p.Payload(loc).Cell}
	p.m.confirmRef(ref.ID)
	p.m.Edit(ref.ID).Flags |= heap.IsRef
	if found {
		p.m.Inherit(ref, heap.FromOutside)
	}
	return p.m.Retain(ref)
}

func (p containers) CopyElement(v heap.Value) heap.Value { return p.m.Retain(v) }

func (containers) NewString(s string) heap.Value { return heap.Text(s) }

func (containers) Counted(v heap.Value) heap.ID {
	if v.Kind != heap.Ref {
		return 0
	}
	return v.ID
}

func (p containers) shrunk(id heap.ID, c *heap.Cell) heap.ID {
	if c.Sort != heap.Wrapper {
		if c.IsObject() && !c.Has(heap.Symbolic) {
			return id
		}
		return 0
	}
	if c.RC == 1 && c.Has(heap.IsRef) { // a reference with one holder is a plain value again
		if c.Flags &^= heap.IsRef; c.Has(heap.Outside) {
			c.Flags |= heap.MaybeRef
		}
	}
	switch inner := c.Slots[0].Value; {
	case inner.Kind != heap.Pointer || p.m.Get(inner.ID) == nil:
		return 0
	case p.m.TypesOf(inner) == heap.TObject:
		return inner.ID
	case p.m.TypesOf(inner) == heap.TArray:
		return id
	default:
		return 0
	}
}
