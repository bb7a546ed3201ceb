package interp

import (
	"slices"

	"zvalens/analysis/heap"
)

// This file takes all of an array or Traversable at once, as a spread and iterator_to_array() do.

// spreadInto appends the elements of an array or Traversable to a new array, keeping string keys.
func (m *Machine) spreadInto(array heap.ID, v heap.Value) {
	if m.mayLack(v, heap.TContainer, "error") {
		return
	}
	source := m.CellOf(v)
	if source != nil && source.IsObject() {
		v = m.Hold(m.drain(v, Renumber))
		source = m.CellOf(v)
	}
	if source == nil {
		return
	}
	m.MergeInto(array, source)
}

// MergeInto adds entries as array_merge does.
func (m *Machine) MergeInto(array heap.ID, source *heap.Cell) {
	m.Work += len(source.Slots) / 4
	if tooLong := len(source.Slots) > MaxBuilt; tooLong || source.Has(heap.Open) {
		if !m.Assumes(Isolation) {
			m.forgetAliases(array, heap.Value{Kind: heap.Symbol, Types: heap.TString})
			source.Holds(func(id heap.ID) { m.Expose(heap.To(id), heap.UnknownKey) })
		}
		c := m.Edit(array)
		c.Flags, c.Doubt, c.Elem = c.Flags|heap.Open, source.Doubt, source.Elem
		if !m.Assumes(Samples) || tooLong {
			return
		}
		if source.Len == 0 && source.Has(heap.LikelyList) { // one element stands for those that are appended
			m.Append(array, m.UnknownElement(source))
		}
	}
	source.Entries(func(key heap.Value, slot heap.Slot) {
		loc := m.Element(array, key, key.Kind != heap.String, Overwriting)
		m.Release(m.Swap(loc, heap.Nil))
		m.copySlot(loc, slot)
	})
}

// traverse runs a Traversable to its end, and calls visit with its iterator at each value.
// It reports false, having given the iterator up, if it cannot follow it that far.
func (m *Machine) traverse(v heap.Value, visit func(iterator heap.Value)) bool {
	iterator := m.Load(v)
	if class := ClassOf(m.CellOf(v)); class != nil && class.Is("arrayobject") && !Overrides(class, "getiterator") {
		m.Drop(iterator)
		iterator = m.Own(m.CallMethod(v, "getiterator"))
	}
	subject := m.Temporary(m.openIteration(iterator, false, true))
	for n := 0; n < maxDrained && !m.Spent() && m.State.Flow == Running; n++ {
		c := m.CellOf(m.At(subject))
		if c == nil || ClassOf(c) == nil || !ClassOf(c).Is("iterator") || m.iteratesStorage(c) {
			break
		}
		valid := m.Truth(m.Deref(m.Hold(m.CallMethod(m.At(subject), "valid"))))
		if valid == No {
			return true
		} else if valid == Maybe {
			break
		}
		visit(m.At(subject))
		m.Drop(m.CallMethod(m.At(subject), "next"))
	}
	m.Expose(m.At(subject), heap.UnknownCall)
	m.RunUnseenCode(heap.UnknownCall)
	return false
}

// drain returns, owned, an array of all that a Traversable gives.
func (m *Machine) drain(v heap.Value, keys Keying) heap.Value {
	if array, ok := m.drainStorage(v, keys); ok {
		return array
	}
	array := m.NewArray()
	if m.traverse(v, func(iterator heap.Value) {
		value, key := m.Own(m.CallMethod(iterator, "current")), heap.Value{}
		if _, ok := m.generatorAt(m.Deref(iterator).ID); ok && keys != Renumber && !m.Boxed() {
			if yielded := m.CellOf(iterator).Slots[m.yieldedSlot(m.Deref(iterator).ID, generatorValue)].Value; yielded.Kind == heap.Ref {
				m.Drop(value)
				value = m.Retain(yielded) // iterator_to_array keeps a reference, where a spread does not
			}
		}
		if keys != MakeList {
			key = m.Deref(m.Hold(m.CallMethod(iterator, "key")))
		}
		appending := keys == MakeList || keys == Renumber && m.TypesHere(key)&heap.TString == 0
		m.Release(m.Swap(m.Element(array, key, appending, Overwriting), m.OrUnknown(value)))
	}) {
		return heap.To(array)
	}
	m.Lose(heap.To(array), heap.UnknownCall)
	return m.NewUnknown(heap.TArray, heap.UnknownCall)
}

// drainStorage is drain for a built-in container whose entries need no calls to be read.
func (m *Machine) drainStorage(v heap.Value, keys Keying) (heap.Value, bool) {
	source := m.CellOf(v)
	class := ClassOf(source)
	cursor := class != nil && class.Is("arrayiterator") && !Overrides(class, "current", "next", "key", "valid", "rewind")
	if !cursor && !m.iteratesStorage(source) {
		return heap.Nil, false
	}
	c := m.CellOf(m.StoredIn(m.At(m.StorageOf(v))))
	if c == nil || c.IsObject() || c.Has(heap.Open) && !m.Assumes(Samples) {
		return heap.Nil, false
	}
	entries, open, end := m.KnownEntries(c), c.Flags&heap.Open, heap.IntValue(int64(len(c.Slots)))
	m.State.handles.unsure = true
	if class.Is("splstack") {
		slices.Reverse(entries)
	}
	if cursor && !m.Assumes(LinksOnly) {
		m.Write(m.hidden(v, "position"), end)
	}
	var array heap.Value
	if keys == Renumber || m.Boxed() { // spreading
		array = m.ArrayOf(entries, keys|KeepValues)
	} else {
		array = m.KeepingRefs(entries, keys)
	}
	m.Edit(array.ID).Flags |= open
	return array, true
}
