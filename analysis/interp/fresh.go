package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
)

// This file has the values whose content is not known but whose holders are, because the code has just made them.

// MarkFresh records that an unknown value, which the caller alone holds, is new. Unless counted, it may be interned or immutable instead.
func MarkFresh(h *heap.Heap, v heap.Value, counted bool) heap.Value {
	if v.Kind == heap.Pointer && !h.Isolated {
		c := h.Edit(v.ID)
		if c.Flags |= heap.Fresh; counted {
			c.Flags |= heap.Counted
		}
	}
	return v
}

// LongString returns, owned, a new string of which only the length is followed. A negative length is not known.
func LongString(h *heap.Heap, length int) heap.Value {
	v := MarkFresh(h, h.NewUnknown(heap.TString, heap.TooLong), true)
	if c := h.Get(v.ID); c != nil && !h.Isolated {
		c.SetRoom(length)
		c.Flags |= heap.NonEmpty
	}
	return v
}

// LengthOf returns the length of a string, or -1.
func LengthOf(h *heap.Heap, v heap.Value) int {
	if v.Kind == heap.String {
		return len(v.S)
	} else if c := h.Get(v.ID); c != nil {
		if room, known := c.Room(); known {
			return room
		}
	}
	return -1
}

// isFreshText reports whether a value is a Fresh string, or a scalar, so that converting it runs no code.
func (m *Machine) isFreshText(v heap.Value) bool {
	c := m.liveCell(v)
	return c != nil && c.Has(heap.Fresh) && c.Types.Only(heap.TString|heap.TScalar)
}

// textPart returns a value as a part of a longer string, held until the instruction ends.
func (m *Machine) textPart(v heap.Value) heap.Value {
	if m.isFreshText(v) || m.TypesHere(v).Only(heap.TNumber) && !v.Known() {
		return m.Hold(m.Retain(v))
	}
	return m.Hold(m.ToString(v))
}

func (m *Machine) isNonEmpty(part heap.Value) bool {
	if part.Kind != heap.Pointer {
		return part.Kind == heap.String && part.S != "" || m.TypesHere(part).Only(heap.TNumber)
	}
	c := m.Get(part.ID)
	return c != nil && (c.Types.Only(heap.TNumber) || c.Types == heap.TString && c.Has(heap.NonEmpty))
}

// joinUnknown returns, owned, two parts joined. If either is empty, the engine gives the other itself.
func (m *Machine) joinUnknown(left, right heap.Value) heap.Value {
	if m.Boxed() {
		return m.UnknownString(left, right)
	}
	var same []heap.Value
	if !m.isNonEmpty(right) {
		same = append(same, left)
	}
	if !m.isNonEmpty(left) {
		same = append(same, right)
	}
	if same == nil {
		return m.joined(left, right)
	}
	v := m.UnknownString(same...)
	if len(same) == 1 && !m.Isolated {
		m.Edit(v.ID).Flags |= heap.NonEmpty
	}
	if !slices.ContainsFunc(same, func(part heap.Value) bool { return part.ID != 0 }) {
		MarkFresh(m.Heap, v, false)
	}
	return v
}

// joined returns, owned, the new string that is made of some parts.
func (m *Machine) joined(parts ...heap.Value) heap.Value {
	v, total := m.UnknownString(), 0
	if m.Boxed() || m.Isolated {
		return v
	}
	for _, part := range parts {
		length := LengthOf(m.Heap, part)
		if part.Known() && m.printsPlainly(part) {
			length = len(scalar.String(part))
		}
		if total += length; length < 0 {
			total = -1
			break
		}
	}
	c := m.Edit(MarkFresh(m.Heap, v, true).ID)
	if c.SetRoom(total); total > 0 {
		c.Doubt.Reason = heap.TooLong
	} else {
		c.Doubt.Reason = heap.Input
	}
	if slices.ContainsFunc(parts, m.isNonEmpty) {
		c.Flags |= heap.NonEmpty
	}
	return v
}

// isSurelyNew reports whether a Fresh value is counted whatever happened, and so is freed with its last holder.
func isSurelyNew(c *heap.Cell) bool { return c.Has(heap.Counted) && c.Types&heap.TScalar == 0 }
