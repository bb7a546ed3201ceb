package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// This file follows a foreach by reference through an array that its body can change.

// walk is the position of a foreach by reference, with enough to notice that its array was replaced or rearranged.
type walk struct {
	at    int64
	array heap.ID
	ref   heap.ID // the low bits of the reference that it gave last
	gaps  bool
}

const walkRefMask = 1<<(62-2*positionBits) - 1

func (w walk) value() heap.Value {
	n := w.at | int64(w.array)<<positionBits | int64(w.ref&walkRefMask)<<(2*positionBits)
	if w.gaps {
		n |= 1 << 62
	}
	return heap.IntValue(n)
}

func walkOf(n int64) walk {
	return walk{n & positionMask, heap.ID(n >> positionBits & positionMask), heap.ID(n>>(2*positionBits)) & walkRefMask, n>>62 != 0}
}

func hasGaps(c *heap.Cell) bool { return int(c.Len) != len(c.Slots) }

// goesOn reports whether the entry that a walk gave last is still where it was. From PHP 8.3 it may be in a copy.
func (w walk) goesOn(id heap.ID, c *heap.Cell) bool {
	if w.at > int64(len(c.Slots)) || w.gaps && !hasGaps(c) || id != w.array && hasGaps(c) {
		return false
	}
	last := c.Slots[w.at-1]
	return last.Kind == heap.Undef || last.Kind == heap.Ref && last.ID&walkRefMask == w.ref
}

func (m *Machine) nextByReference(in *ir.Instr, array heap.ID, w walk) {
	switch {
	case w.at == 0:
	case w.array != array && !m.Engine.Has(zend.KeepsPositionOnSeparation): // even a separation starts it again, from the internal pointer
		array = m.WritableArray(m.Slot(in.B), Updating)
		w.at = int64(CursorOf(m.Get(array)))
	case !w.goesOn(array, m.Get(array)):
		m.giveUpPosition(in, heap.To(array))
		return
	}
	if m.nextElement(in, array, w.at); m.State.PC != in.C {
		array = m.Deref(m.At(m.Slot(in.B))).ID
		m.Swap(m.Slot(in.B+1), walk{m.At(m.Slot(in.B + 1)).N, array, m.At(m.Slot(in.A)).ID, hasGaps(m.Get(array))}.value())
	}
}
