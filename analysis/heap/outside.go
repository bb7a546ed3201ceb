package heap

import "slices"

// NewUnknown returns a value that comes from outside the heap.
func (h *Heap) NewUnknown(types Types, why Reason) Value {
	if types.Only(TScalar) || h.Coarse && types&TContainer == 0 {
		return h.NewSymbol(types)
	}
	id, c := h.New(Plain, types, 0)
	c.Flags = Outside | Symbolic | Open
	if !h.Coarse {
		c.Doubt = Doubt{why, h.Now()}
	}
	return To(id)
}

// WrapUnknown puts v in a wrapper that comes from outside the heap.
func (h *Heap) WrapUnknown(v Value, flags Flags, why Reason) Value {
	ref := h.Wrap(v, flags|Outside|Symbolic)
	c := h.Edit(ref.ID)
	c.Doubt = Doubt{why, h.Now()}
	h.share(ref.ID, c)
	return ref
}

func (h *Heap) share(id ID, c *Cell) {
	changeable := c.Has(IsRef|MaybeRef) || c.Sort == Holder || c.Sort == Plain && c.IsObject()
	if !changeable || h.Isolated {
		return
	}
	if h.Charge(len(h.Shared) / 512); !slices.Contains(h.Shared, id) {
		h.Shared = append(h.Shared, id)
	}
}

// Expose records that something outside the heap may hold v, and so all that v holds.
func (h *Heap) Expose(v Value, why Reason) {
	flags := Outside | Disturbed
	if why == Alias { // a holder under another name is one of its n
		flags = Outside
	}
	if v.ID != 0 {
		h.expose(v.ID, Doubt{why, h.Now()}, flags)
	}
}

// Inherit is Expose for a value whose other holders were there all along.
func (h *Heap) Inherit(v Value, why Reason) {
	if v.ID != 0 {
		h.expose(v.ID, Doubt{why, h.Now()}, Outside)
	}
}

// ExposeContents is Expose for all that v holds, but not for v.
func (h *Heap) ExposeContents(v Value, why Reason) {
	if v = h.Deref(v); v.Kind == Pointer {
		h.Get(v.ID).Holds(func(id ID) { h.Expose(To(id), why) })
	}
}

func (h *Heap) expose(id ID, doubt Doubt, flags Flags) {
	c := h.Get(id)
	if c != nil && c.Has(Fresh) {
		c = h.Edit(id)
		c.Flags &^= Outside | Fresh | Counted
	}
	if c == nil || c.Has(Outside) && (c.Has(Disturbed) || flags&Disturbed == 0 || c.exposed == h.Stamp) {
		return
	}
	h.chargeCell()
	h.Charge(len(c.Slots) / 8)
	c = h.Edit(id)
	wasPrivate := !c.Has(Outside) && c.Sort == Plain
	// The first outside holders of a cell are its n. Only later ones, or those of a join, leave it with a mere bound.
	if joined := doubt.Reason == Branches || doubt.Reason == Loop; c.Has(Outside) && h.Before(c) > 0 || joined {
		c.Flags |= flags
	}
	c.Flags |= Outside
	c.Doubt, c.exposed = doubt, h.Stamp
	if c.Has(Finalizes) {
		h.LostDestructors = true
	}
	if wasPrivate && len(c.Slots) > 0 && c.IsObject() && !h.Isolated {
		h.Shared = append(h.Shared, id) // it cannot be listed yet, and searching would be quadratic
	} else if len(c.Slots) > 0 {
		h.share(id, c)
	}
	for i := range c.Slots {
		if held := c.Slots[i].Value; held.Kind == Ref && c.Sort == Plain && h.isRealRef(held.ID) {
			h.LostRefs = true
		}
	}
	c.Holds(func(held ID) { h.expose(held, doubt, flags) })
}

func (h *Heap) isRealRef(id ID) bool {
	c := h.Get(id)
	return c != nil && c.Has(IsRef)
}

// Lose stops following a hold that the caller has, though it may still be there.
func (h *Heap) Lose(v Value, why Reason) {
	if v.ID != 0 && h.Get(v.ID) != nil {
		h.Expose(v, why)
		if c := h.Adjust(v.ID, -1); c.RC == 0 {
			h.Orphans = append(h.Orphans, v.ID)
		} else if c.before > c.RC {
			c.Flags |= Disturbed
		}
	}
}

// Settle abandons the Orphans past the first keep. They stay until then, because the instruction
// that lost one may still be using it.
func (h *Heap) Settle(keep int) {
	for i := 0; len(h.Orphans) > keep; i++ {
		h.ChargeItem(i)
		id := h.Orphans[len(h.Orphans)-1]
		h.Orphans = h.Orphans[:len(h.Orphans)-1]
		if c := h.Get(id); c != nil && c.RC == 0 {
			h.Abandon(id)
		}
	}
}

// Abandon removes an Outside cell that nothing in the heap holds. It may live on, and hold what it held.
func (h *Heap) Abandon(id ID) {
	c := h.Get(id)
	why := c.Doubt.Reason
	h.Delete(id)
	if len(c.Slots) > 0 && c.Sort == Plain {
		h.LostCells = true
	}
	for i := range c.Slots {
		h.ChargeItem(i)
		h.LostRefs = h.LostRefs || c.Sort == Plain && c.Slots[i].Kind == Ref && h.isRealRef(c.Slots[i].ID)
		if slot := &c.Slots[i]; slot.Found && slot.ID != 0 && h.Get(slot.ID) != nil {
			// This hold was among the outside ones before it was read, and goes back to them.
			h.Inherit(slot.Value, why)
			if h.Adjust(slot.ID, -1).RC == 0 {
				h.Orphans = append(h.Orphans, slot.ID)
			}
		} else {
			h.Lose(slot.Value, why)
		}
	}
	for _, key := range c.Keys {
		h.Lose(key, why)
	}
}

// Forget makes one slot unknown.
func (h *Heap) Forget(loc Loc, why Reason) {
	if c := h.Get(loc.Cell); c.Sort != Plain && h.isBlank(c.Slots[loc.At]) {
		h.Edit(c.Slots[loc.At].ID).Doubt = Doubt{why, h.Now()}
		return
	}
	c := h.EditSlots(loc.Cell)
	old := c.Slots[loc.At].Value
	if c.Sort != Plain {
		unknown := h.Successor(old, why)
		c.Slots[loc.At] = Slot{Value: unknown, Found: true}
		h.Lose(old, why)
		return
	}
	if old.Kind == Ref && h.isRealRef(old.ID) {
		h.LostRefs = true
	}
	c.Flags |= Open
	if !c.Has(Outside) {
		c.Doubt = Doubt{why, h.Now()}
	}
	if c.IsObject() {
		c.Slots[loc.At] = Slot{}
	} else if old.Kind != Undef {
		key, _ := h.Remove(loc)
		h.Lose(key, why)
	}
	h.Lose(old, why)
}

// isBlank reports whether nothing is known of a slot's value that a Successor would lack.
func (h *Heap) isBlank(slot Slot) bool {
	if slot.Kind != Pointer || !slot.Found || slot.Lent || h.Coarse {
		return false
	}
	c := h.Get(slot.ID)
	return c != nil && c.Flags == Outside|Symbolic|Open|HintedClass && c.Types == TAny && c.RC == 1 && len(c.Slots) == 0 && c.Meta == nil && c.Also == nil && h.Before(c) <= 1
}

// Successor returns an unknown value that is likely, but not sure, to be of the same type as old.
func (h *Heap) Successor(old Value, why Reason) Value {
	v := h.NewUnknown(TAny, why)
	c := h.Edit(v.ID)
	c.Likely = h.TypesOf(old) &^ TNull
	if old = h.Deref(old); old.Kind == Pointer {
		was := h.Get(old.ID)
		c.Likely, c.Class, c.Elem = was.Probable(), was.Class, was.Elem
		c.Flags |= HintedClass
	}
	return v
}

// ForgetAll makes every entry of a cell unknown.
func (h *Heap) ForgetAll(id ID, why Reason) {
	c := h.Get(id)
	if c.Sort != Plain {
		h.Forget(Loc{id, 0}, why)
		return
	}
	slots, keys := c.Slots, c.Keys
	h.Charge(len(slots) / 8)
	c = h.Edit(id)
	c.Slots, c.Keys, c.index, c.Len = nil, nil, nil, 0
	if c.IsObject() && !slices.ContainsFunc(keys, func(key Value) bool { return key.Kind != String || key.ID != 0 }) {
		// The slots stay, empty, because a write that is under way may have the address of one.
		c.Slots, c.Keys, c.slotsOwner = h.arena.slots.many(len(slots)), slices.Clip(keys), h.tag
	}
	c.Flags = c.Flags&^Sampled | Open
	if !c.Has(Outside) {
		c.Doubt = Doubt{why, h.Now()}
	}
	for i, slot := range slots {
		h.ChargeItem(i)
		if slot.Kind == Ref && h.isRealRef(slot.ID) {
			h.LostRefs = true
		}
		h.Lose(slot.Value, why)
		h.Lose(keys[i], why)
	}
}

// Havoc records that unknown code has run: it may have changed any Shared cell.
func (h *Heap) Havoc(why Reason) {
	var lasting []ID // the references and statics, which can be changed again
	for len(h.Shared) > 0 {
		shared := h.Shared
		h.Shared = nil
		for i, id := range shared {
			h.ChargeItem(i)
			if c := h.Get(id); c != nil && c.Has(Sealed) {
				h.ExposeContents(To(id), why)
			} else if c != nil && (c.Sort != Wrapper || c.Has(IsRef|MaybeRef)) {
				if c.Sort != Plain {
					lasting = append(slices.Grow(lasting, len(shared)-i), id)
				}
				h.ForgetAll(id, why)
			}
		}
	}
	slices.Sort(lasting)
	h.Shared = slices.Compact(lasting)
}

// EachShared calls visit for each live Shared cell. It may change the heap.
func (h *Heap) EachShared(visit func(ID, *Cell)) {
	live := 0
	for _, id := range h.Shared {
		if c := h.Get(id); c != nil {
			live++
			visit(id, c)
		}
	}
	h.Charge(live/8 + max(live-64, 0))
	if len(h.Shared) > 2*live+8 {
		h.Shared = slices.DeleteFunc(slices.Clone(h.Shared), func(id ID) bool { return h.Get(id) == nil })
	}
}
