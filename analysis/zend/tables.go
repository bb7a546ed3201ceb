package zend

import (
	"math/bits"

	"zvalens/analysis/heap"
)

// This file follows the capacity and form of arrays, as zend_hash.c changes them.

const minCapacity = 8

// TableFor returns the table of an empty array that was made to take some entries.
func TableFor(entries int) heap.Table {
	return heap.Table{Form: heap.Unallocated, Capacity: 1 << bits.Len(uint(max(entries, minCapacity)-1))}
}

// ListOf returns the table of a list that was made for its length.
func ListOf(length int) heap.Table {
	return heap.Table{Form: heap.Packed, Capacity: TableFor(length).Capacity, Used: length}
}

// Inserted returns a table, which has some entries, after it is given a new key.
func Inserted(t heap.Table, entries int, key heap.Value) heap.Table {
	if t.Form == heap.UnknownForm || !key.Known() {
		return heap.Table{}
	}
	if t.Form != heap.Hash && key.Kind == heap.Int && key.N >= int64(t.Used) {
		switch {
		case key.N < int64(t.Capacity):
			return heap.Table{Form: heap.Packed, Capacity: t.Capacity, Used: int(key.N) + 1}
		case key.N/2 < int64(t.Capacity) && entries > t.Capacity/2:
			return heap.Table{Form: heap.Packed, Capacity: 2 * t.Capacity, Used: int(key.N) + 1}
		}
	}
	if t.Form == heap.Packed {
		if key.Kind == heap.Int && (key.N < 0 || key.N >= int64(t.Capacity)) && t.Used == t.Capacity {
			t.Capacity *= 2
		}
		t.Used = entries
	}
	switch {
	case t.Used < t.Capacity:
	case t.Used > entries+entries/32: // there are gaps enough to close
		t.Used = entries
	default:
		t.Capacity, t.Used = 2*t.Capacity, entries
	}
	return heap.Table{Form: heap.Hash, Capacity: t.Capacity, Used: t.Used + 1}
}

// Add is Heap.Add, and grows the table of an array.
func (m *Memory) Add(id heap.ID, key heap.Value) heap.Loc {
	loc := m.Heap.Add(id, key)
	if c := m.Get(id); c.Handle != 0 && c.Types == heap.TArray && !c.Has(heap.Open) {
		c.SetTable(Inserted(c.Table(), int(c.Len)-1, key))
	}
	return loc
}

// Remove is Heap.Remove. The table of an array never shrinks, but a gap at its end is used again.
func (m *Memory) Remove(loc heap.Loc) (key, value heap.Value) {
	key, value = m.Heap.Remove(loc)
	c := m.Get(loc.Cell)
	if t := c.Table(); t.Form != heap.UnknownForm && !c.Has(heap.Open) {
		last := len(c.Keys) - 1
		for last >= 0 && c.Keys[last].Kind == heap.Undef {
			last--
		}
		switch {
		case last < 0:
			t.Used = 0
		case t.Form == heap.Packed:
			t.Used = int(c.Keys[last].N) + 1
		case last < int(loc.At):
			t.Used = max(t.Used-(int(loc.At)-last), int(c.Len))
		}
		c.SetTable(t)
	}
	return key, value
}

// Refit gives an array the table that its keys would have made of an empty one, of any form and capacity.
func (m *Memory) Refit(id heap.ID, t heap.Table) {
	c, entries := m.Edit(id), 0
	if t.Used = 0; m.Engine.linksOnly || c.Types != heap.TArray {
		return
	}
	for _, key := range c.Keys {
		if key.Kind != heap.Undef {
			t, entries = Inserted(t, entries, key), entries+1
		}
	}
	c.SetTable(t)
}

// copiedTable returns the table of a copy of an array.
func copiedTable(source *heap.Cell) heap.Table {
	t := source.Table()
	switch {
	case source.Has(heap.Open):
		return heap.Table{}
	case source.Len == 0:
		return TableFor(0)
	case t.Form == heap.Hash:
		t.Used = int(source.Len)
	}
	return t
}

// LongList returns an owned list whose elements are too many to follow. They hold nothing, if flat.
func (m *Memory) LongList(t heap.Table, flat bool) heap.Value {
	id := m.NewArray()
	m.Measure(id, t, flat)
	return heap.To(id)
}

// Measure makes a LongList of an array that has no known entries.
func (m *Memory) Measure(id heap.ID, t heap.Table, flat bool) {
	c := m.Edit(id)
	c.Flags, c.Doubt = c.Flags|heap.Open|heap.NonEmpty|heap.Measured, heap.Doubt{Reason: heap.TooLong, Site: m.Now()}
	if c.SetTable(t); flat {
		c.Flags |= heap.Flat
	}
}

// Extent is what is known of a LongList.
type Extent struct {
	table heap.Table
	flags heap.Flags
}

// ExtentOf returns what a write to a cell, which may be nil, would forget.
func ExtentOf(c *heap.Cell) Extent {
	if c == nil || !c.Has(heap.Measured) {
		return Extent{}
	}
	return Extent{c.Table(), c.Flags & (heap.Measured | heap.Flat)}
}

// Remeasure follows a write to a LongList that appends, or is under a string or a number that it has.
func (m *Memory) Remeasure(id heap.ID, was Extent, key heap.Value, appending bool) {
	t := was.table
	if t.Form == heap.Packed && t.Used > 0 && key.Kind == heap.String && !appending { // it becomes a hash, whose keys are not followed
		t = Inserted(t, t.Used, key)
		m.restore(id, Extent{heap.Table{Form: t.Form, Capacity: t.Capacity}, was.flags})
		return
	}
	if t.Form != heap.Packed || t.Used == 0 || !appending && (key.Kind != heap.Int || key.N < 0 || key.N >= int64(t.Used)) {
		return
	}
	if appending {
		t = Inserted(t, t.Used, heap.IntValue(int64(t.Used)))
	}
	m.restore(id, Extent{t, was.flags})
}

// RemeasureShortened follows an unset in a LongList. Its table stays, but which keys it has is no longer known.
func (m *Memory) RemeasureShortened(id heap.ID, was Extent) {
	if was.table.Used = 0; was.table.Form != heap.UnknownForm {
		m.restore(id, was)
	}
}

func (m *Memory) restore(id heap.ID, to Extent) {
	c := m.Edit(id)
	c.Flags |= to.flags
	c.SetTable(to.table)
}

// leastTable returns the smallest table that could have the entries which a path has written to an array.
func leastTable(c *heap.Cell) heap.Table {
	entries, form := 0, heap.Unallocated
	c.Entries(func(key heap.Value, slot heap.Slot) {
		if slot.Found {
			return
		}
		if entries, form = entries+1, max(form, heap.Packed); key.Kind == heap.String {
			form = heap.Hash
		}
	})
	return heap.Table{Form: form, Capacity: TableFor(entries).Capacity}
}
