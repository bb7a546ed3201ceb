package models

import (
	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/zend"
)

// This file models what the commonest array functions make of a list that is too long to follow, so that its size stays known.

// lengthOf returns the length of a LongList, or of a list that is followed, if its elements hold nothing.
func (m machine) lengthOf(v heap.Value) (length int, isLong, ok bool) {
	c := m.CellOf(v)
	if c == nil || c.Table().Form != heap.Packed {
		return 0, false, false
	} else if c.Has(heap.Open) {
		return c.Table().Used, true, c.Has(heap.Flat) && c.Table().Used > 0
	}
	ok = int(c.Len) == c.Table().Used
	c.Holds(func(heap.ID) { ok = false })
	return int(c.Len), false, ok
}

// longCopy models a function that makes a new list from the values of its arguments, of which it takes from least to most.
func longCopy(least, most int) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		total, anyLong := 0, false
		for _, arg := range c.Args {
			length, isLong, ok := m.lengthOf(arg)
			if total, anyLong = total+length, anyLong || isLong; !ok || length == 0 {
				return heap.Nil, false
			}
		}
		if !anyLong || len(c.Args) < least || len(c.Args) > most || !m.mayMeasure(int64(total)) {
			return heap.Nil, false
		}
		return m.LongList(zend.ListOf(total), true), true
	}
}

func longSlice(m machine, c *interp.Invocation) (heap.Value, bool) {
	size, isLong, ok := m.lengthOf(c.Raw(0))
	offset, ok1 := m.intArg(c, 1, 0)
	length, ok2 := m.intArg(c, 2, int64(size))
	from, to := window(size, offset, length)
	if !isLong || !ok || !ok1 || !ok2 || len(c.Args) > 3 || from == to {
		return heap.Nil, false
	}
	return m.LongList(zend.ListOf(to-from), true), true
}

func longValues(m machine, c *interp.Invocation) (heap.Value, bool) {
	if _, isLong, ok := m.lengthOf(c.Raw(0)); isLong && ok && m.Engine.Has(zend.ReturnsUnchangedArray) {
		return m.Load(c.Args[0]), true
	}
	return heap.Nil, false
}

// longInPlace models a function that leaves a list of scalars with some more or fewer, in a table that has not shrunk.
func longInPlace(change func(c *interp.Invocation) int, result func(m machine) heap.Value) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		length, isLong, ok := m.lengthOf(c.Raw(0))
		for _, arg := range c.Args[1:] {
			ok = ok && m.Deref(arg).ID == 0
		}
		if length += change(c); !isLong || !ok || c.Args[0].Kind != heap.Ref || !m.mayMeasure(int64(length)) {
			return heap.Nil, false
		}
		table := zend.ListOf(length)
		table.Capacity = max(table.Capacity, m.CellOf(c.Args[0]).Table().Capacity)
		id := m.WritableArray(m.Temporary(m.Retain(c.Args[0])), interp.Updating)
		m.ForgetAll(id, heap.TooLong)
		m.Measure(id, table, true)
		return result(m), true
	}
}

// longMap knows the table of the result, whatever the callback does.
func longMap(m machine, c *interp.Invocation) (heap.Value, bool) {
	length, isLong, ok := m.lengthOf(c.Raw(1))
	if !isLong || !ok || len(c.Args) != 2 || m.TypesHere(c.Args[0])&heap.TNull != 0 || m.Engine.Has(zend.MayCompileArrayMap) {
		return heap.Nil, false
	}
	if t, _ := m.Callable(c.Args[0]); t.Fn == nil || !m.onlyCompares(t) {
		m.Drop(m.applyEffect(c, builtins.Lookup(c.Name)))
		return m.LongList(zend.ListOf(length), false), true
	}
	// It changes nothing, so one call stands for all.
	result := m.CallValue(c.Args[0], m.Hold(m.UnknownElement(m.CellOf(c.Args[1]))))
	flat := m.TypesHere(result).Only(heap.TScalar)
	m.Lose(result, heap.Loop)
	return m.LongList(zend.ListOf(length), flat), true
}

var longModels = func() map[string]native {
	reorders := longInPlace(func(*interp.Invocation) int { return 0 }, func(machine) heap.Value { return heap.BoolValue(true) })
	takes := longInPlace(func(*interp.Invocation) int { return -1 },
		func(m machine) heap.Value { return m.Unknown(heap.TScalar|heap.TString, heap.TooLong) })
	adds := longInPlace(func(c *interp.Invocation) int { return len(c.Args) - 1 },
		func(m machine) heap.Value { return m.NewSymbol(heap.TInt) })
	return map[string]native{
		"array_keys": longCopy(1, 1), "array_reverse": longCopy(1, 1), "array_merge": longCopy(2, interp.MaxBuilt),
		"array_slice": longSlice, "array_values": longValues, "array_map": longMap,
		"sort": reorders, "rsort": reorders, "shuffle": reorders, "array_pop": takes, "array_shift": takes, "array_push": adds,
	}
}()
