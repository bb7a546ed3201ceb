package interp

import "zvalens/analysis/heap"

type Entry struct {
	Key  heap.Value
	Slot heap.Slot
}

// EntriesOf lists an array whose entries are all known.
func (m *Machine) EntriesOf(v heap.Value) ([]Entry, bool) {
	c := m.CellOf(v)
	if c == nil || c.Types != heap.TArray || c.Has(heap.Open) {
		return nil, false
	}
	return m.KnownEntries(c), true
}

func (m *Machine) KnownEntries(c *heap.Cell) []Entry {
	m.Work += len(c.Slots) / 4
	entries := make([]Entry, 0, c.Len)
	c.Entries(func(key heap.Value, slot heap.Slot) { entries = append(entries, Entry{key, slot}) })
	return entries
}

// Keying says what a new array does with the keys of the entries it is made from.
type Keying uint8

const (
	KeepKeys   Keying = iota
	Renumber              // integer keys are given afresh
	MakeList              // all are
	KeepValues Keying = 8 // with any of those: references become plain values
)

func (m *Machine) ArrayOf(entries []Entry, keys Keying) heap.Value {
	id := m.NewArrayFor(len(entries))
	for _, e := range entries {
		appending := e.Key.Kind == heap.Undef || keys&^KeepValues == MakeList || keys&^KeepValues == Renumber && e.Key.Kind != heap.String
		loc := m.Element(id, e.Key, appending, Overwriting)
		m.Release(m.Swap(loc, heap.Nil))
		if keys&KeepValues != 0 {
			m.Swap(loc, m.Own(m.Load(e.Slot.Value)))
		} else {
			m.copySlot(loc, e.Slot)
		}
	}
	return heap.To(id)
}

// KeepingRefs is arrayOf for a function that keeps even a reference that nothing else holds.
func (m *Machine) KeepingRefs(entries []Entry, keys Keying) heap.Value {
	for _, e := range entries {
		if e.Slot.Kind == heap.Ref {
			m.Hold(m.Retain(e.Slot.Value))
		}
	}
	return m.ArrayOf(entries, keys)
}

// OrUnknown returns the value of an entry, or an unknown one if a join in an earlier callback has lost it.
func (m *Machine) OrUnknown(v heap.Value) heap.Value {
	if v.ID != 0 && m.Get(v.ID) == nil {
		return m.Hold(m.NewUnknown(heap.TAny, heap.Branches))
	}
	return v
}

// Cursor is the Meta of an array whose internal pointer has moved: a position in its slots.
type Cursor int

// CursorOf returns where the internal pointer of an array is, which is past its end if nowhere.
func CursorOf(c *heap.Cell) int {
	at, _ := c.Meta.(Cursor)
	return Occupied(c, int(at))
}

// Occupied returns the first position, from one on, that is not a gap.
func Occupied(c *heap.Cell, at int) int {
	for at < len(c.Slots) && c.Slots[at].Kind == heap.Undef {
		at++
	}
	return at
}

// rewindCopy moves the internal pointer of a new copy to the start if it is past the end, as the engine does.
func (m *Machine) rewindCopy(id heap.ID) {
	if c := m.Get(id); c.Meta != nil && CursorOf(c) >= len(c.Slots) {
		m.Edit(id).Meta = nil
	}
}

func (m *Machine) SizeOf(id heap.ID) heap.Value {
	if c := m.Get(id); !c.Has(heap.Open) {
		return heap.IntValue(int64(c.Len))
	}
	return m.NewSymbol(heap.TInt)
}
