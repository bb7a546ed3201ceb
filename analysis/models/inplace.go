package models

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/zend"
)

// This file models the functions that change an array that they take by reference.

// inPlace makes a model from a function of the separated array. With open, it need not be fully known.
func inPlace(open bool, model func(m machine, c *interp.Invocation, id heap.ID) heap.Value) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		array := m.CellOf(c.Raw(0))
		if array == nil || c.Raw(0).Kind != heap.Ref || array.IsObject() || array.Types&heap.TArray == 0 ||
			array.Has(heap.Open) && !open && !m.Assumes(interp.Samples) {
			return heap.Nil, false
		}
		m.Narrow(m.Arg(c, 0), heap.TArray)
		return model(m, c, m.WritableArray(m.Temporary(m.Retain(c.Args[0])), interp.Updating)), true
	}
}

// relist gives an array that only its slot holds the same values in a new order, as the engine does in place.
// They go into an empty table of the given form and capacity.
func (m machine) relist(id heap.ID, entries []interp.Entry, keys interp.Keying, table heap.Table) {
	old := m.Get(id).Keys
	m.Clear(id)
	for _, e := range entries {
		key := e.Key
		if keys == interp.MakeList || keys == interp.Renumber && key.Kind != heap.String {
			key = m.NextKey(id)
		}
		loc := m.Heap.Add(id, key)
		m.EditSlots(id).Slots[loc.At] = e.Slot
	}
	m.Refit(id, table)
	for _, key := range old {
		m.Drop(key)
	}
}

func arrayPush(m machine, c *interp.Invocation, id heap.ID) heap.Value {
	for _, arg := range c.Args[1:] {
		m.Write(m.Element(id, heap.Value{}, true, interp.Overwriting), m.Load(arg))
	}
	return m.SizeOf(id)
}

func arrayUnshift(m machine, c *interp.Invocation, id heap.ID) heap.Value {
	if m.Get(id).Has(heap.Open) && !m.Assumes(interp.Samples) {
		m.ForgetAll(id, heap.UnknownKey)
	}
	had := len(m.KnownEntries(m.Get(id)))
	arrayPush(m, c, id)
	entries := m.KnownEntries(m.Get(id))
	m.relist(id, slices.Concat(entries[had:], entries[:had]), interp.Renumber, zend.TableFor(len(entries)))
	return m.SizeOf(id)
}

func takeEnd(last bool) native {
	return inPlace(false, func(m machine, _ *interp.Invocation, id heap.ID) heap.Value {
		entries := m.KnownEntries(m.Get(id))
		if len(entries) == 0 && m.Get(id).Has(heap.Open) {
			return m.UnknownElement(m.Get(id))
		} else if len(entries) == 0 {
			return heap.Nil
		}
		taken, rest := entries[0], entries[1:]
		if last {
			taken, rest = entries[len(entries)-1], entries[:len(entries)-1]
		}
		next, packed := m.Get(id).Next, m.keepsForm(heap.To(id), entries)
		if last {
			m.relist(id, rest, interp.KeepKeys, m.Get(id).Table())
			if m.Edit(id).Next = next; taken.Key == heap.IntValue(next-1) {
				m.Edit(id).Next--
			}
			m.DoubtNextKey(id, taken.Key)
		} else {
			m.relist(id, rest, interp.Renumber, m.Get(id).Table())
		}
		m.storedAs(heap.To(id), packed)
		m.NoteWrite(heap.Loc{Cell: id, At: -1}, taken.Slot.Value)
		defer m.Release(taken.Slot.Value)
		return m.Own(m.Load(taken.Slot.Value))
	})
}

func arraySplice(m machine, c *interp.Invocation) (heap.Value, bool) {
	entries, ok := m.EntriesOf(c.Raw(0))
	offset, ok1 := m.intArg(c, 1, 0)
	length, ok2 := m.intArg(c, 2, int64(len(entries)))
	added, ok3 := m.EntriesOf(c.Raw(3))
	if v := m.Arg(c, 3); m.TypesHere(v)&(heap.TContainer|heap.TNull) == 0 {
		added, ok3 = listOf(v), true
	}
	if !ok || !ok1 || !ok2 || !ok3 && len(c.Args) > 3 {
		return heap.Nil, false
	}
	return inPlace(false, func(m machine, _ *interp.Invocation, id heap.ID) heap.Value {
		entries := m.KnownEntries(m.Get(id))
		from, to := window(len(entries), offset, length)
		removed := m.KeepingRefs(entries[from:to], interp.Renumber)
		for i := range added {
			added[i].Key = heap.IntValue(0)
			m.Retain(added[i].Slot.Value)
		}
		m.relist(id, slices.Concat(entries[:from], added, entries[to:]), interp.Renumber, zend.TableFor(len(entries)-(to-from)+len(added)))
		for _, e := range entries[from:to] {
			m.Release(e.Slot.Value)
		}
		if from == to && !m.Engine.Has(zend.BuiltinSharingIsKnown) {
			m.Inherit(removed, heap.Builtin) // some versions give the shared empty array
		}
		return removed
	})(m, c)
}

func (m machine) current(c *heap.Cell) heap.Value {
	if at := interp.CursorOf(c); at < len(c.Slots) {
		return m.Own(m.Load(c.Slots[at].Value))
	} else if c.Has(heap.Open) {
		return m.UnknownElement(c)
	}
	return heap.BoolValue(false)
}

// mover models a function that moves the internal pointer and returns the value there.
func mover(move func(c *heap.Cell, at int) int) native {
	return countingValues(inPlace(false, func(m machine, _ *interp.Invocation, id heap.ID) heap.Value {
		c := m.Edit(id)
		at := move(c, interp.CursorOf(c))
		if c.Meta = nil; at != 0 {
			c.Meta = interp.Cursor(at)
		}
		return m.current(c)
	}))
}

func before(c *heap.Cell, at int) int {
	for at--; at >= 0; at-- {
		if c.Slots[at].Kind != heap.Undef {
			return at
		}
	}
	return len(c.Slots)
}

func init() {
	current := countingValues(onArray(func(m machine, c *interp.Invocation, _ []interp.Entry) (heap.Value, bool) {
		return m.current(m.CellOf(c.Raw(0))), true
	}))
	register(map[string]native{
		"array_push": inPlace(true, arrayPush), "array_unshift": inPlace(true, arrayUnshift),
		"array_pop": takeEnd(true), "array_shift": takeEnd(false), "array_splice": countingValues(arraySplice),
		"current": current, "pos": current,
		"reset": mover(func(*heap.Cell, int) int { return 0 }),
		"end":   mover(func(c *heap.Cell, _ int) int { return before(c, len(c.Slots)) }),
		"next":  mover(func(c *heap.Cell, at int) int { return min(at+1, len(c.Slots)) }),
		"prev": mover(func(c *heap.Cell, at int) int {
			if at == len(c.Slots) {
				return at
			}
			return before(c, at)
		}),
		"key": countingValues(onArray(func(m machine, c *interp.Invocation, _ []interp.Entry) (heap.Value, bool) {
			if array := m.CellOf(c.Raw(0)); interp.CursorOf(array) < len(array.Slots) {
				return m.Retain(array.Keys[interp.CursorOf(array)]), true
			}
			return heap.Nil, true
		})),
	})
}
