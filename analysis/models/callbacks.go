package models

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// This file models the functions that call a callback without keeping it.

// callbackEntries lists the entries that a callback will be given. A ring search chooses them for an unknown array.
func (m machine) callbackEntries(array heap.Value) (entries []interp.Entry, open, ok bool) {
	c := m.CellOf(array)
	if c == nil || c.IsObject() || c.Types&heap.TArray == 0 || c.Has(heap.Open) && !m.Assumes(interp.Samples) || m.Boxed() || !m.mayBuild(int64(c.Len)) {
		return nil, false, false
	}
	if c.Has(heap.Open) && c.Len == 0 && !c.Has(heap.Sampled) {
		id := m.Deref(array).ID
		m.Fill(m.Add(id, m.NewSymbol(heap.TInt|heap.TString)), m.UnknownElement(c))
		m.Edit(id).Flags |= heap.Sampled
	}
	entries = m.KnownEntries(m.CellOf(array))
	return entries, c.Has(heap.Open), true
}

// callHolding is callValue for a function that holds a copy of each argument while its callback runs.
func (m machine) callHolding(callback heap.Value, args ...heap.Value) heap.Value {
	for i := range args {
		args[i] = m.Retain(m.OrUnknown(args[i]))
		defer m.Release(args[i])
	}
	return m.CallValue(callback, args...)
}

// callPerElement is callValue for a function that holds a copy of its arguments, from some position on,
// in PHP 8.2 but not in 8.5. In between, that is unknown to a callback that could look.
func (m machine) callPerElement(callback heap.Value, from int, args ...heap.Value) heap.Value {
	t, _ := m.Callable(callback)
	for i := from; i < len(args); i++ {
		if args[i] = m.OrUnknown(args[i]); m.Engine.Has(zend.LendsCallbackArguments) {
			continue
		}
		if m.Engine.Has(zend.MayLendCallbackArguments) && !m.Assumes(interp.LinksOnly) && t.Fn != nil && t.Fn.Traits&ir.MakesCalls != 0 {
			m.Expose(args[i], heap.Builtin)
		}
		defer m.Release(m.Retain(args[i]))
	}
	return m.CallValue(callback, args...)
}

func arrayMap(m machine, c *interp.Invocation) (heap.Value, bool) {
	entries, open, ok := m.callbackEntries(c.Raw(1))
	null := m.TypesHere(c.Raw(0)) == heap.TNull
	if len(c.Args) > 2 {
		return mapTogether(m, c)
	}
	if !ok || m.TypesHere(c.Args[0])&heap.TNull != 0 && !m.Assumes(interp.NoErrors) && !null {
		return heap.Nil, false
	}
	if m.Engine.Has(zend.MayCompileArrayMap) && !m.Assumes(interp.LinksOnly) {
		if t, _ := m.Callable(c.Args[0]); t.Closure && (len(entries) == 0 || t.Fn != nil && t.Fn.Outer == nil && t.Fn.Traits&ir.MakesCalls != 0) {
			return heap.Nil, false
		}
	}
	if null || len(entries) == 0 && m.Engine.Has(zend.SharesEmptyArray) {
		return m.Load(c.Args[1]), true
	}
	id := m.NewArray()
	if source := m.CellOf(c.Args[1]).Table(); source.Form != heap.Unallocated {
		m.Refit(id, heap.Table{Form: source.Form, Capacity: zend.TableFor(len(entries)).Capacity})
	}
	if open {
		m.Edit(id).Flags |= heap.Open
	} else {
		m.storedAs(heap.To(id), m.isPacked(c.Args[1]))
	}
	for _, e := range entries {
		m.Put(id, m.OrUnknown(e.Key), m.callPerElement(c.Args[0], 0, e.Slot.Value))
	}
	return heap.To(id), true
}

// mapTogether is array_map over several arrays. With no callback it gives the rows themselves.
func mapTogether(m machine, c *interp.Invocation) (heap.Value, bool) {
	var columns [][]interp.Entry
	size, types := 0, m.TypesHere(c.Args[0])
	for _, array := range c.Args[1:] {
		entries, ok := m.EntriesOf(array)
		if !ok || m.Boxed() || !m.mayBuild(int64(len(entries))) || types&heap.TNull != 0 && types != heap.TNull {
			return heap.Nil, false
		}
		columns, size = append(columns, entries), max(size, len(entries))
	}
	id := m.NewArray()
	for i := range size {
		row := make([]heap.Value, len(columns))
		for j, column := range columns {
			if row[j] = heap.Nil; i < len(column) {
				row[j] = m.OrUnknown(column[i].Slot.Value)
			}
		}
		if types == heap.TNull {
			m.Append(id, m.KeepingRefs(listOf(row...), interp.MakeList))
		} else {
			m.Append(id, m.callHolding(c.Args[0], row...))
		}
	}
	return heap.To(id), true
}

func arrayFilter(m machine, c *interp.Invocation) (heap.Value, bool) {
	entries, _, ok := m.callbackEntries(c.Raw(0))
	mode, sure := m.intArg(c, 2, 0)
	if !ok || !sure || m.Assumes(interp.LinksOnly) {
		return heap.Nil, false
	}
	const useBoth, useKey = 1, 2
	id := m.NewArray()
	for _, e := range entries {
		verdict, args := m.OrUnknown(e.Slot.Value), []heap.Value{m.OrUnknown(e.Slot.Value)}
		switch mode {
		case useKey:
			args[0] = m.OrUnknown(e.Key)
		case useBoth:
			args = append(args, m.OrUnknown(e.Key))
		}
		if m.Arg(c, 1).Kind > heap.Null {
			verdict = m.callPerElement(c.Args[1], 0, args...)
		} else {
			m.Retain(verdict)
		}
		keep := m.Truth(m.Deref(verdict))
		m.Release(verdict)
		switch keep {
		case interp.Yes:
			m.Put(id, m.OrUnknown(e.Key), m.CopyElement(m.OrUnknown(e.Slot.Value)))
		case interp.Maybe:
			m.Expose(e.Slot.Value, heap.Builtin)
			m.Expose(e.Key, heap.Builtin)
			m.Edit(id).Flags |= heap.Open
		}
	}
	if len(entries) == 0 {
		m.Drop(heap.To(id))
		return m.lateEmpty(), true
	}
	return heap.To(id), true
}

func arrayReduce(m machine, c *interp.Invocation) (heap.Value, bool) {
	entries, _, ok := m.callbackEntries(c.Raw(0))
	if !ok || len(c.Args) < 2 {
		return heap.Nil, false
	}
	carry := m.Load(c.Raw(2))
	for _, e := range entries {
		next := m.callPerElement(c.Args[1], 1, carry, e.Slot.Value)
		m.Release(carry)
		carry = next
	}
	return carry, true
}

func arrayWalk(m machine, c *interp.Invocation) (heap.Value, bool) {
	if _, _, ok := m.callbackEntries(c.Raw(0)); !ok || len(c.Args) < 2 || c.Args[0].Kind != heap.Ref {
		return heap.Nil, false
	}
	holder := m.Temporary(m.Retain(c.Args[0]))
	for at := int32(0); m.IsRunning() && at < interp.MaxBuilt; at++ {
		id := m.WritableArray(holder, interp.Unsetting)
		if id == 0 || m.Get(id).Has(heap.Open) && !m.Assumes(interp.Samples) {
			m.GiveUp()
			break
		}
		if int(at) >= len(m.Get(id).Slots) {
			break
		}
		if key := m.Get(id).Keys[at]; key.Kind != heap.Undef {
			ref := m.MakeRef(heap.Loc{Cell: id, At: at})
			m.Drop(ref) // the element holds it
			m.Drop(m.callHolding(c.Args[1], append([]heap.Value{ref, key}, c.Args[2:]...)...))
			// If the callback has replaced or rearranged the array, the engine goes on elsewhere.
			if now := m.CellOf(m.At(holder)); !m.Assumes(interp.LinksOnly) &&
				(now == nil || int(at) >= len(now.Slots) || now.Slots[at].Value != ref && now.Slots[at].Kind != heap.Undef) {
				m.GiveUp()
				break
			}
		}
	}
	return heap.BoolValue(true), true
}

func init() {
	register(map[string]native{
		"array_map": arrayMap, "array_filter": arrayFilter, "array_reduce": arrayReduce, "array_walk": arrayWalk,
	})
}
