package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
)

// This file models the array functions that compare keys or values.

// texts returns the values of an array as strings, if they are all known.
func (m *Machine) texts(array heap.Value) ([]string, bool) {
	entries, ok := m.entriesOf(array)
	texts := make([]string, len(entries))
	for i, e := range entries {
		v := m.Deref(e.slot.Value)
		texts[i], ok = scalar.String(v), ok && v.Known()
		m.Work += len(v.S) / 256
	}
	return texts, ok
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}

// find looks for a value as in_array does, and returns its position or -1.
func (m *Machine) find(c *invocation) (entries []entry, at int, ok bool) {
	entries, ok = m.entriesOf(c.raw(1))
	strict, sure := m.flagArg(c, 2)
	kind := isEqual
	if strict {
		kind = isIdentical
	}
	for i, e := range entries {
		if answer := m.compare(kind, m.arg(c, 0), m.Deref(e.slot.Value)); answer != no {
			return entries, i, sure && answer == yes
		}
	}
	return entries, -1, ok && sure
}

func arrayKeyExists(m *Machine, c *invocation) (heap.Value, bool) {
	array, key := m.cell(c.raw(1)), m.keyOf(c.raw(0))
	if array != nil && array.IsObject() && isModel(m.act.fn) {
		array = m.cell(m.storedIn(c.args[1]))
	}
	if array == nil || array.Types != heap.TArray {
		return heap.Nil, false
	}
	at := array.Find(key)
	if at >= 0 && !array.Slots[at].Found {
		return heap.BoolValue(true), true
	}
	return heap.BoolValue(false), at < 0 && !array.Has(heap.Open) && (key.Known() || array.Len == 0)
}

// byKeys models array_diff_key and array_intersect_key.
func byKeys(keepFound bool) native {
	return onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
		for _, other := range c.args[1:] {
			if _, ok := m.entriesOf(other); !ok {
				return heap.Nil, false
			}
			entries = slices.DeleteFunc(entries, func(e entry) bool { return (m.cell(other).Find(e.key) >= 0) != keepFound })
		}
		return m.arrayOf(entries, keepKeys), true
	})
}

func arrayUnique(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	texts, ok := m.texts(c.args[0])
	switch {
	case !m.Engine.Since(7, 2):
		return heap.Nil, false
	case len(entries) <= 1:
		return m.Load(c.args[0]), true
	case !ok || len(c.args) > 1 || m.mayBeReused(c.args[0]):
		return heap.Nil, false
	}
	var kept []entry
	seen := map[string]bool{}
	for i, e := range entries {
		if !seen[texts[i]] {
			seen[texts[i]], kept = true, append(kept, e)
		}
	}
	return m.arrayOf(kept, keepKeys), true
}

// sift returns the entries of the first of two arrays whose values are, or are not, in the second.
func (m *Machine) sift(c *invocation, entries []entry, found bool) (kept []entry, ok bool) {
	ours, ok := m.texts(c.args[0])
	theirs, sure := m.texts(c.raw(1))
	set := setOf(theirs)
	for i, e := range entries {
		if set[ours[i]] == found {
			kept = append(kept, e)
		}
	}
	return kept, ok && sure && len(c.args) == 2 && m.Engine.Since(7, 4)
}

func arrayDiff(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	kept, ok := m.sift(c, entries, false)
	switch {
	case !ok:
		return heap.Nil, false
	case len(entries) <= 1 && len(kept) == 0:
		return m.emptyArray(), true
	case len(entries) == 1 || m.cell(c.args[1]).Len == 0:
		return m.Load(c.args[0]), true
	}
	return m.arrayOf(kept, keepKeys), true
}

// arrayIntersect deletes from a copy of the first array, which so keeps its next key and its form.
func arrayIntersect(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	kept, ok := m.sift(c, entries, true)
	if !ok || m.mayBeReused(c.args[0]) || m.cell(c.args[0]).Meta != nil {
		return heap.Nil, false
	}
	result := m.arrayOf(kept, keepKeys)
	m.Edit(result.ID).Next = m.cell(c.args[0]).Next
	if len(entries) == 0 {
		return result, true
	}
	return m.storedAs(result, m.keepsForm(c.args[0], entries)), true
}

func arrayCountValues(m *Machine, _ *invocation, entries []entry) (heap.Value, bool) {
	keys, ok := m.valuesAsKeys(entries)
	if !ok {
		return heap.Nil, false
	}
	id := m.NewArray()
	for _, key := range keys {
		loc := m.element(id, key, false, overwriting)
		m.Swap(loc, heap.IntValue(m.At(loc).N+1))
	}
	return heap.To(id), true
}

func init() {
	register(map[string]native{
		"array_key_exists": arrayKeyExists, "key_exists": arrayKeyExists, "array_diff_key": byKeys(false), "array_intersect_key": byKeys(true),
		"array_unique": countingValues(onArray(arrayUnique)), "array_diff": countingValues(onArray(arrayDiff)),
		"array_intersect": countingValues(onArray(arrayIntersect)), "array_count_values": countingValues(onArray(arrayCountValues)),
		"in_array": func(m *Machine, c *invocation) (heap.Value, bool) {
			_, at, ok := m.find(c)
			return heap.BoolValue(at >= 0), ok
		},
		"array_search": func(m *Machine, c *invocation) (heap.Value, bool) {
			entries, at, ok := m.find(c)
			if !ok || at < 0 {
				return heap.BoolValue(false), ok
			}
			return m.Retain(entries[at].key), true
		},
	})
}
