package interp

import (
	"slices"

	"zvalens/analysis/heap"
)

// This file takes all of an array or Traversable at once, as a spread and iterator_to_array() do.

// spreadInto appends the elements of an array or Traversable to a new array, keeping string keys.
func (m *Machine) spreadInto(array heap.ID, v heap.Value) {
	source := m.cell(v)
	if source != nil && source.IsObject() {
		v = m.hold(m.drain(v, renumber))
		source = m.cell(v)
	}
	if source == nil {
		return
	}
	m.mergeInto(array, source)
}

// mergeInto adds entries as array_merge does.
func (m *Machine) mergeInto(array heap.ID, source *heap.Cell) {
	m.Work += len(source.Slots) / 4
	if tooLong := len(source.Slots) > maxBuilt; tooLong || source.Has(heap.Open) {
		if !m.Presume {
			m.forgetAliases(array, heap.Value{Kind: heap.Symbol, Types: heap.TString})
			source.Holds(func(id heap.ID) { m.Expose(heap.To(id), heap.UnknownKey) })
		}
		c := m.Edit(array)
		c.Flags, c.Doubt, c.Elem = c.Flags|heap.Open, source.Doubt, source.Elem
		if !m.Presume || tooLong {
			return
		}
	}
	source.Entries(func(key heap.Value, slot heap.Slot) {
		loc := m.element(array, key, key.Kind != heap.String, overwriting)
		m.Release(m.Swap(loc, heap.Nil))
		m.copySlot(loc, slot)
	})
}

// maxDrained bounds how many values are taken from an iterator in one instruction.
const maxDrained = 1000

// traverse runs a Traversable to its end, and calls visit with its iterator at each value.
// It reports false, having given the iterator up, if it cannot follow it that far.
func (m *Machine) traverse(v heap.Value, visit func(iterator heap.Value)) bool {
	iterator := m.Load(v)
	if class := classOf(m.cell(v)); class != nil && class.Is("arrayobject") && !overrides(class, "getiterator") {
		m.Drop(iterator)
		iterator = m.Own(m.callMethod(v, "getiterator"))
	}
	subject := m.temporary(m.openIteration(iterator, false))
	for n := 0; n < maxDrained && !m.spent() && m.st.flow == running; n++ {
		c := m.cell(m.At(subject))
		if c == nil || classOf(c) == nil || !classOf(c).Is("iterator") || m.iteratesStorage(c) {
			break
		}
		valid := m.truth(m.Deref(m.hold(m.callMethod(m.At(subject), "valid"))))
		if valid == no {
			return true
		} else if valid == maybe {
			break
		}
		visit(m.At(subject))
		m.Drop(m.callMethod(m.At(subject), "next"))
	}
	m.Expose(m.At(subject), heap.UnknownCall)
	m.skip(heap.UnknownCall)
	return false
}

// drain returns, owned, an array of all that a Traversable gives.
func (m *Machine) drain(v heap.Value, keys keying) heap.Value {
	if array, ok := m.drainStorage(v, keys); ok {
		return array
	}
	array := m.NewArray()
	if m.traverse(v, func(iterator heap.Value) {
		value, key := m.Own(m.callMethod(iterator, "current")), heap.Value{}
		if _, ok := m.generatorAt(m.Deref(iterator).ID); ok && keys != renumber && !m.Boxed() {
			if yielded := m.cell(iterator).Slots[m.yieldedSlot(m.Deref(iterator).ID, generatorValue)].Value; yielded.Kind == heap.Ref {
				m.Drop(value)
				value = m.Retain(yielded) // iterator_to_array keeps a reference, where a spread does not
			}
		}
		if keys != makeList {
			key = m.Deref(m.hold(m.callMethod(iterator, "key")))
		}
		appending := keys == makeList || keys == renumber && m.types(key)&heap.TString == 0
		m.Release(m.Swap(m.element(array, key, appending, overwriting), m.live(value)))
	}) {
		return heap.To(array)
	}
	m.Lose(heap.To(array), heap.UnknownCall)
	return m.NewUnknown(heap.TArray, heap.UnknownCall)
}

// drainStorage is drain for a built-in container whose entries need no calls to be read.
func (m *Machine) drainStorage(v heap.Value, keys keying) (heap.Value, bool) {
	source := m.cell(v)
	class := classOf(source)
	cursor := class != nil && class.Is("arrayiterator") && !overrides(class, "current", "next", "key", "valid", "rewind")
	if !cursor && !m.iteratesStorage(source) {
		return heap.Nil, false
	}
	c := m.cell(m.storedIn(m.At(m.storageOf(v))))
	if c == nil || c.IsObject() || c.Has(heap.Open) && !m.Presume {
		return heap.Nil, false
	}
	entries, open, end := m.knownEntries(c), c.Flags&heap.Open, heap.IntValue(int64(len(c.Slots)))
	m.st.handles.unsure = true
	if class.Is("splstack") {
		slices.Reverse(entries)
	}
	if cursor && !m.Presume {
		m.set(m.hidden(v, "position"), end)
	}
	var array heap.Value
	if keys == renumber || m.Boxed() { // spreading
		array = m.arrayOf(entries, keys|keepValues)
	} else {
		array = m.keepingRefs(entries, keys)
	}
	m.Edit(array.ID).Flags |= open
	return array, true
}
