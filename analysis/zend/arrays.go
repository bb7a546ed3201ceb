package zend

import (
	"math"
	"slices"

	"zvalens/analysis/heap"
)

// NewArray returns an empty array that the caller owns.
func (m *Memory) NewArray() heap.ID { return m.NewArrayFor(0) }

// NewArrayFor is NewArray for code that knows how many entries it may add.
func (m *Memory) NewArrayFor(entries int) heap.ID {
	id, c := m.New(heap.Plain, heap.TArray, 0)
	if !m.Engine.linksOnly {
		c.SetTable(TableFor(entries))
	}
	return id
}

// Put stores what a slot can hold under a key of an array that only the caller has.
func (m *Memory) Put(array heap.ID, key, v heap.Value) {
	loc := heap.Loc{Cell: array, At: m.Get(array).Find(key)}
	if loc.At < 0 {
		loc = m.Add(array, key)
	}
	m.Release(m.Swap(loc, v))
}

// Append is Put with the next key.
func (m *Memory) Append(array heap.ID, v heap.Value) { m.Swap(m.Add(array, m.NextKey(array)), v) }

// CopyArray returns a new array with the entries of another, as separation makes it.
func (m *Memory) CopyArray(from heap.ID) heap.ID {
	source := m.Get(from)
	id, c := m.New(heap.Plain, heap.TArray, len(source.Slots))
	m.Work += len(source.Slots) / 4
	c.Flags = source.Flags & (heap.Open | heap.NonEmpty | heap.Sampled | heap.Reordered)
	c.Keys, c.Len, c.Next, c.Elem, c.Meta = slices.Clip(source.Keys), source.Len, source.Next, source.Elem, source.Meta
	if !m.Engine.linksOnly {
		c.SetTable(copiedTable(source))
	}
	if source.Len > 0 {
		c.Flags |= source.Flags & heap.Hashed
	}
	if c.Has(heap.Open) {
		c.Doubt = source.Doubt
	}
	for i, slot := range source.Slots {
		if slot.Kind == heap.Ref && m.Deref(slot.Value).ID == from {
			m.Retain(slot.Value) // a reference to the array itself stays one
		} else {
			slot.Value = m.CopyElement(slot.Value)
		}
		c.Slots[i] = slot
		m.Retain(c.Keys[i])
	}
	return id
}

// Separate returns the array in a slot, first giving the slot a copy of its own if it is shared.
func (m *Memory) Separate(loc heap.Loc) heap.ID {
	loc = m.Payload(loc)
	old := m.At(loc)
	if c := m.Get(old.ID); c.RC == 1 && !c.Has(heap.Outside|heap.Immutable) {
		if c.Has(heap.Measured) {
			c = m.Edit(old.ID)
			c.Flags, c.Handle = c.Flags&^(heap.Measured|heap.Flat), 0
		}
		return old.ID
	} else if c.RC == 1 && c.Has(heap.Fresh) { // the engine changes it in place, so it is not freed
		m.Inherit(old, c.Doubt.Reason)
	}
	id := m.CopyArray(old.ID)
	m.Host.Separated(old.ID, id)
	m.Replace(loc, heap.To(id))
	m.release(old.ID, false)
	return id
}

// Constant builds a constant array. element returns what a slot holds for each value, owned.
func (m *Memory) Constant(keys, values []heap.Value, element func(heap.Value) heap.Value) heap.Value {
	id := m.NewArrayFor(len(values))
	m.Reserve(id, len(values))
	m.Work += len(values) / 4
	for i, v := range values {
		if keys == nil || keys[i].Kind == heap.Undef {
			m.Append(id, m.Own(element(v)))
		} else {
			m.Put(id, keys[i], m.Own(element(v)))
		}
	}
	if m.LiteralsAreImmutable() {
		m.Edit(id).Flags |= heap.Immutable
	}
	return heap.To(id)
}

// LiteralsAreImmutable reports whether constant arrays, and the strings in them, go uncounted.
func (m *Memory) LiteralsAreImmutable() bool {
	return m.Engine.linksOnly || m.Engine.OPcache() && !m.Boxed()
}

// ConstantString returns a string inside a constant array. The compiler interns only the strings that
// are operands, so these are counted, unless they are short enough to have been interned at start-up.
func (m *Memory) ConstantString(s string) heap.Value {
	if len(s) <= 1 || m.LiteralsAreImmutable() {
		return heap.Text(s)
	}
	return m.NewString(s)
}

// NextKey returns the key that an append takes. From 8.3 that follows a negative key too. From 8.0 it
// does unless the array began as the shared empty one, which is not tracked.
func (m *Memory) NextKey(array heap.ID) heap.Value {
	if c := m.Get(array); c.Next == 0 && !c.Has(heap.Open) && m.Engine.Has(MayAppendAfterNegativeKey) {
		next := int64(math.MinInt64)
		for _, key := range c.Keys {
			if key.Kind == heap.Int {
				next = max(next, key.N+1)
			}
		}
		if next > math.MinInt64 && m.Engine.Has(AppendsAfterNegativeKey) {
			return heap.IntValue(next)
		} else if next > math.MinInt64 {
			m.Edit(array).Flags |= heap.Open
		}
	}
	return m.Heap.NextKey(array)
}

// DoubtNextKey follows the removal of a key. The engine may still count on from a negative one.
func (m *Memory) DoubtNextKey(array heap.ID, removed heap.Value) {
	if c := m.Get(array); removed.Kind == heap.Int && removed.N < 0 && c.Next <= 0 && m.Engine.Has(MayAppendAfterNegativeKey) {
		m.Edit(array).Flags |= heap.Open
	}
}
