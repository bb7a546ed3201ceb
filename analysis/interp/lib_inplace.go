package interp

import (
	"slices"

	"zvalens/analysis/heap"
)

// This file models the functions that change an array that they take by reference.

// cursor is the Meta of an array whose internal pointer has moved: a position in its slots.
type cursor int

// inPlace makes a model from a function of the separated array. With open, it need not be fully known.
func inPlace(open bool, model func(m *Machine, c *invocation, id heap.ID) heap.Value) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		array := m.cell(c.raw(0))
		if array == nil || c.raw(0).Kind != heap.Ref || array.IsObject() || array.Types&heap.TArray == 0 ||
			array.Has(heap.Open) && !open && !m.Presume {
			return heap.Nil, false
		}
		m.narrow(m.arg(c, 0), heap.TArray)
		return model(m, c, m.writableArray(m.temporary(m.Retain(c.args[0])), updating)), true
	}
}

// relist gives an array that only its slot holds the same values in a new order, as the engine does in place.
func (m *Machine) relist(id heap.ID, entries []entry, keys keying) {
	old := m.Get(id).Keys
	m.Clear(id)
	for _, e := range entries {
		key := e.key
		if keys == makeList || keys == renumber && key.Kind != heap.String {
			key = m.NextKey(id)
		}
		loc := m.Add(id, key)
		m.EditSlots(id).Slots[loc.At] = e.slot
	}
	for _, key := range old {
		m.Drop(key)
	}
}

func (m *Machine) sizeOf(id heap.ID) heap.Value {
	if c := m.Get(id); !c.Has(heap.Open) {
		return heap.IntValue(int64(c.Len))
	}
	return m.NewSymbol(heap.TInt)
}

func arrayPush(m *Machine, c *invocation, id heap.ID) heap.Value {
	for _, arg := range c.args[1:] {
		m.set(m.Add(id, m.NextKey(id)), m.Load(arg))
	}
	return m.sizeOf(id)
}

func arrayUnshift(m *Machine, c *invocation, id heap.ID) heap.Value {
	if m.Get(id).Has(heap.Open) && !m.Presume {
		m.ForgetAll(id, heap.UnknownKey)
	}
	had := len(m.knownEntries(m.Get(id)))
	arrayPush(m, c, id)
	entries := m.knownEntries(m.Get(id))
	m.relist(id, slices.Concat(entries[had:], entries[:had]), renumber)
	return m.sizeOf(id)
}

func takeEnd(last bool) native {
	return inPlace(false, func(m *Machine, _ *invocation, id heap.ID) heap.Value {
		entries := m.knownEntries(m.Get(id))
		if len(entries) == 0 && m.Get(id).Has(heap.Open) {
			return m.unknownElement(m.Get(id))
		} else if len(entries) == 0 {
			return heap.Nil
		}
		taken, rest := entries[0], entries[1:]
		if last {
			taken, rest = entries[len(entries)-1], entries[:len(entries)-1]
		}
		next, packed := m.Get(id).Next, m.keepsForm(heap.To(id), entries)
		if last {
			m.relist(id, rest, keepKeys)
			if m.Edit(id).Next = next; taken.key == heap.IntValue(next-1) {
				m.Edit(id).Next--
			}
		} else {
			m.relist(id, rest, renumber)
		}
		m.storedAs(heap.To(id), packed)
		m.stored(heap.Loc{Cell: id, At: -1}, taken.slot.Value)
		defer m.Release(taken.slot.Value)
		return m.Own(m.Load(taken.slot.Value))
	})
}

func arraySplice(m *Machine, c *invocation) (heap.Value, bool) {
	entries, ok := m.entriesOf(c.raw(0))
	offset, ok1 := m.intArg(c, 1, 0)
	length, ok2 := m.intArg(c, 2, int64(len(entries)))
	added, ok3 := m.entriesOf(c.raw(3))
	if v := m.arg(c, 3); m.types(v)&(heap.TContainer|heap.TNull) == 0 {
		added, ok3 = listOf(v), true
	}
	if !ok || !ok1 || !ok2 || !ok3 && len(c.args) > 3 {
		return heap.Nil, false
	}
	return inPlace(false, func(m *Machine, _ *invocation, id heap.ID) heap.Value {
		entries := m.knownEntries(m.Get(id))
		from, to := window(len(entries), offset, length)
		removed := m.keepingRefs(entries[from:to], renumber)
		for i := range added {
			added[i].key = heap.IntValue(0)
			m.Retain(added[i].slot.Value)
		}
		m.relist(id, slices.Concat(entries[:from], added, entries[to:]), renumber)
		for _, e := range entries[from:to] {
			m.Release(e.slot.Value)
		}
		if from == to && !m.Engine.Since(7, 4) {
			m.Inherit(removed, heap.Builtin) // some versions give the shared empty array
		}
		return removed
	})(m, c)
}

// position returns where the internal pointer of an array is, which is past its end if nowhere.
func position(c *heap.Cell) int {
	at, _ := c.Meta.(cursor)
	return occupied(c, int(at))
}

// occupied returns the first position, from one on, that is not a gap.
func occupied(c *heap.Cell, at int) int {
	for at < len(c.Slots) && c.Slots[at].Kind == heap.Undef {
		at++
	}
	return at
}

// rewindCopy moves the internal pointer of a new copy to the start if it is past the end, as the engine does.
func (m *Machine) rewindCopy(id heap.ID) {
	if c := m.Get(id); c.Meta != nil && position(c) >= len(c.Slots) {
		m.Edit(id).Meta = nil
	}
}

func (m *Machine) current(c *heap.Cell) heap.Value {
	if at := position(c); at < len(c.Slots) {
		return m.Own(m.Load(c.Slots[at].Value))
	} else if c.Has(heap.Open) {
		return m.unknownElement(c)
	}
	return heap.BoolValue(false)
}

// mover models a function that moves the internal pointer and returns the value there.
func mover(move func(c *heap.Cell, at int) int) native {
	return countingValues(inPlace(false, func(m *Machine, _ *invocation, id heap.ID) heap.Value {
		c := m.Edit(id)
		at := move(c, position(c))
		if c.Meta = nil; at != 0 {
			c.Meta = cursor(at)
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
	current := countingValues(onArray(func(m *Machine, c *invocation, _ []entry) (heap.Value, bool) {
		return m.current(m.cell(c.raw(0))), true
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
		"key": countingValues(onArray(func(m *Machine, c *invocation, _ []entry) (heap.Value, bool) {
			if array := m.cell(c.raw(0)); position(array) < len(array.Slots) {
				return m.Retain(array.Keys[position(array)]), true
			}
			return heap.Nil, true
		})),
	})
}
