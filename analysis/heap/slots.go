package heap

import (
	"math"
	"slices"
)

// Swap puts v, which the caller holds, in a slot, and hands the caller what was there.
func (h *Heap) Swap(loc Loc, v Value) Value {
	c := h.EditSlots(loc.Cell)
	if c.Sort == Plain && v.Kind != Undef && c.Keys[loc.At].Kind == Undef {
		// The entry was forgotten after its address was taken, so the value goes under an unknown key.
		h.copyKeys(c)
		c.Keys[loc.At], c.Len, c.Flags, c.index = h.NewSymbol(TInt|TString), c.Len+1, c.Flags|Open, nil
	}
	slot := &c.Slots[loc.At]
	old := slot.Value
	*slot = Slot{Value: v}
	if v.ID != 0 {
		slot.Made, c.Flags = h.Now(), c.Flags&^Flat
	}
	if c.Has(Outside) {
		h.share(loc.Cell, c)
	}
	return old
}

// Replace is Swap for a new form of the same value, so the slot keeps its history.
func (h *Heap) Replace(loc Loc, v Value) Value {
	c := h.EditSlots(loc.Cell)
	slot := &c.Slots[loc.At]
	old := slot.Value
	slot.Value, c.Flags = v, c.Flags&^Flat
	if slot.Made == Joined || slot.Made == 0 {
		slot.Made = h.Now()
	}
	return old
}

// Add makes a slot holding null for a key that the cell lacks. It counts the key.
func (h *Heap) Add(id ID, key Value) Loc {
	h.Retain(key)
	c := h.EditSlots(id)
	at := int32(len(c.Slots))
	h.ChargeItem(int(at))
	if len(c.Slots) == cap(c.Slots) {
		c.Slots = append(h.arena.slots.many(2*len(c.Slots) + 2)[:0], c.Slots...)
	}
	if len(c.Keys) == cap(c.Keys) {
		c.Keys = append(h.arena.keys.many(2*len(c.Keys) + 2)[:0], c.Keys...)
	}
	c.Slots, c.Keys = append(c.Slots, Slot{Value: Nil}), append(c.Keys, key)
	c.Len++
	if h.ownIndex(c); c.index != nil {
		c.index[keyOf(key)] = at
	}
	if key.Kind == Int && key.N >= c.Next && key.N < math.MaxInt64 {
		c.Next = key.N + 1
	}
	return Loc{id, at}
}

// Reserve makes room in a new array, so that filling it moves nothing.
func (h *Heap) Reserve(id ID, entries int) {
	c := h.EditSlots(id)
	c.Slots, c.Keys = h.arena.slots.many(entries)[:0], h.arena.keys.many(entries)[:0]
}

// NextKey returns the key that an append takes. In an Open array it is unknown, but is no other key.
func (h *Heap) NextKey(id ID) Value {
	if c := h.Get(id); !c.Has(Open) {
		return IntValue(c.Next)
	}
	return h.NewSymbol(TInt)
}

// Remove takes an entry out of an array and hands the caller its key and value. The gap stays,
// because a foreach may be counting positions.
func (h *Heap) Remove(loc Loc) (key, value Value) {
	c := h.EditSlots(loc.Cell)
	h.copyKeys(c)
	return c.remove(loc.At)
}

// copyKeys comes before a key is changed, because other paths and copies share the keys.
func (h *Heap) copyKeys(c *Cell) {
	h.Charge(len(c.Keys) / 16)
	c.Keys = slices.Clone(c.Keys)
	h.ownIndex(c)
}

func (h *Heap) ownIndex(c *Cell) {
	if c.sharesIndex {
		h.Work += len(c.index) / 8 // it will have to be built again
		c.index, c.sharesIndex = nil, false
	}
}

func (c *Cell) remove(at int32) (key, value Value) {
	key, value = c.Keys[at], c.Slots[at].Value
	c.Keys[at], c.Slots[at] = Value{}, Slot{}
	c.Len--
	if c.Flags &^= NonEmpty; key.Kind == String {
		c.Flags |= Hashed
	}
	delete(c.index, keyOf(key))
	return key, value
}

// Clear takes all the entries out of a cell. The caller takes over what they hold.
func (h *Heap) Clear(id ID) {
	c := h.Edit(id)
	c.Slots, c.Keys, c.index, c.Len, c.Next = nil, nil, nil, 0, 0
	if c.Flags &^= Reordered | Hashed; !c.IsObject() {
		c.Meta = nil
	}
}

// Entries calls visit for each entry of an array or object, in order. It may not change the cell.
func (c *Cell) Entries(visit func(key Value, slot Slot)) {
	for i, slot := range c.Slots {
		if slot.Kind != Undef {
			visit(c.Keys[i], slot)
		}
	}
}
