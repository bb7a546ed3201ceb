package models

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// This file models the array functions that compare keys or values.

// texts returns the values of an array as strings, if they are all known.
func (m machine) texts(array heap.Value) ([]string, bool) {
	entries, ok := m.EntriesOf(array)
	texts := make([]string, len(entries))
	for i, e := range entries {
		v := m.Deref(e.Slot.Value)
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
func (m machine) find(c *interp.Invocation) (entries []interp.Entry, at int, ok bool) {
	entries, ok = m.EntriesOf(c.Raw(1))
	strict, sure := m.flagArg(c, 2)
	for i, e := range entries {
		if answer := m.Equals(strict, m.Arg(c, 0), m.Deref(e.Slot.Value)); answer != interp.No {
			return entries, i, sure && answer == interp.Yes
		}
	}
	return entries, -1, ok && sure
}

func arrayKeyExists(m machine, c *interp.Invocation) (heap.Value, bool) {
	array, key := m.CellOf(c.Raw(1)), m.KeyOf(c.Raw(0))
	if array != nil && array.IsObject() && m.InModel() {
		array = m.CellOf(m.StoredIn(c.Args[1]))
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
	return onArray(func(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
		for _, other := range c.Args[1:] {
			if _, ok := m.EntriesOf(other); !ok {
				return heap.Nil, false
			}
			entries = slices.DeleteFunc(entries, func(e interp.Entry) bool { return (m.CellOf(other).Find(e.Key) >= 0) != keepFound })
		}
		return m.fitted(m.ArrayOf(entries, interp.KeepKeys), zend.TableFor(0)), true
	})
}

func arrayUnique(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	texts, ok := m.texts(c.Args[0])
	switch {
	case !m.Engine.Has(zend.ReturnsUnchangedArray):
		return heap.Nil, false
	case len(entries) <= 1:
		return m.Load(c.Args[0]), true
	case !ok || len(c.Args) > 1 || m.mayBeReused(c.Args[0]):
		return heap.Nil, false
	}
	var kept []interp.Entry
	seen := map[string]bool{}
	for i, e := range entries {
		if !seen[texts[i]] {
			seen[texts[i]], kept = true, append(kept, e)
		}
	}
	return m.fitted(m.ArrayOf(kept, interp.KeepKeys), zend.TableFor(0)), true
}

// sift returns the entries of the first of two arrays whose values are, or are not, in the second.
func (m machine) sift(c *interp.Invocation, entries []interp.Entry, found bool) (kept []interp.Entry, ok bool) {
	ours, ok := m.texts(c.Args[0])
	theirs, sure := m.texts(c.Raw(1))
	set := setOf(theirs)
	for i, e := range entries {
		if set[ours[i]] == found {
			kept = append(kept, e)
		}
	}
	return kept, ok && sure && len(c.Args) == 2 && m.Engine.Has(zend.BuiltinSharingIsKnown)
}

func arrayDiff(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	kept, ok := m.sift(c, entries, false)
	switch {
	case !ok:
		return heap.Nil, false
	case len(entries) <= 1 && len(kept) == 0:
		return m.EmptyArray(), true
	case len(entries) == 1 || m.CellOf(c.Args[1]).Len == 0:
		return m.Load(c.Args[0]), true
	}
	return m.fitted(m.ArrayOf(kept, interp.KeepKeys), zend.TableFor(len(entries))), true
}

// arrayIntersect deletes from a copy of the first array, which so keeps its next key and its form.
func arrayIntersect(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	kept, ok := m.sift(c, entries, true)
	if !ok || m.mayBeReused(c.Args[0]) || m.CellOf(c.Args[0]).Meta != nil {
		return heap.Nil, false
	}
	result, table := m.ArrayOf(kept, interp.KeepKeys), m.CellOf(c.Args[0]).Table()
	m.Edit(result.ID).SetTable(table)
	m.Edit(result.ID).Next = m.CellOf(c.Args[0]).Next
	if len(entries) == 0 {
		return result, true
	}
	return m.storedAs(result, m.keepsForm(c.Args[0], entries)), true
}

func arrayCountValues(m machine, _ *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	keys, ok := m.valuesAsKeys(entries)
	if !ok {
		return heap.Nil, false
	}
	id := m.NewArray()
	for _, key := range keys {
		loc := m.Element(id, key, false, interp.Overwriting)
		m.Swap(loc, heap.IntValue(m.At(loc).N+1))
	}
	return heap.To(id), true
}

func init() {
	register(map[string]native{
		"array_key_exists": arrayKeyExists, "key_exists": arrayKeyExists, "array_diff_key": byKeys(false), "array_intersect_key": byKeys(true),
		"array_unique": countingValues(onArray(arrayUnique)), "array_diff": countingValues(onArray(arrayDiff)),
		"array_intersect": countingValues(onArray(arrayIntersect)), "array_count_values": countingValues(onArray(arrayCountValues)),
		"in_array": func(m machine, c *interp.Invocation) (heap.Value, bool) {
			_, at, ok := m.find(c)
			return heap.BoolValue(at >= 0), ok
		},
		"array_search": func(m machine, c *interp.Invocation) (heap.Value, bool) {
			entries, at, ok := m.find(c)
			if !ok || at < 0 {
				return heap.BoolValue(false), ok
			}
			return m.Retain(entries[at].Key), true
		},
	})
}
