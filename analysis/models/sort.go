package models

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// maxUnstableSort is the largest array that PHP 7 sorts by insertion, and so keeps ties in order.
const maxUnstableSort = 16

func (m machine) mayReorderTies(entries []interp.Entry) bool {
	return len(entries) > maxUnstableSort && !m.Engine.Has(zend.SortsStably)
}

func sortKey(e interp.Entry, byKey bool) heap.Value {
	if byKey {
		return e.Key
	}
	return e.Slot.Value
}

// sorter models a sort by values or keys, when those are all integers or all words.
func sorter(byKey bool, direction int, keys interp.Keying) native {
	return countingValues(onArray(func(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
		of := func(e interp.Entry) heap.Value { return m.Deref(sortKey(e, byKey)) }
		seen := map[heap.Value]bool{}
		for _, e := range entries {
			v := of(e)
			if len(c.Args) > 1 || v.Kind != of(entries[0]).Kind || v.Kind != heap.Int && (v.Kind != heap.String || !scalar.IsWord(v.S)) {
				return heap.Nil, false
			}
			if v.ID = 0; m.mayReorderTies(entries) && seen[v] {
				return heap.Nil, false
			}
			seen[v] = true
		}
		return inPlace(false, func(m machine, _ *interp.Invocation, id heap.ID) heap.Value {
			entries, next := m.KnownEntries(m.Get(id)), m.Get(id).Next
			if len(entries) == 0 || len(entries) == 1 && keys == interp.KeepKeys {
				m.storedAs(heap.To(id), interp.Maybe) // PHP 8 may still turn it into a hash
				return heap.BoolValue(true)
			}
			m.Work += len(entries)
			slices.SortStableFunc(entries, func(a, b interp.Entry) int {
				order, _ := scalar.Compare(of(a), of(b))
				return order * direction
			})
			if m.relist(id, entries, keys, sortedTable(m.Get(id), keys)); keys == interp.KeepKeys {
				m.Edit(id).Next = next
				if byKey && direction > 0 { // PHP 8.2 leaves a packed array alone
					m.storedAs(heap.To(id), interp.Maybe)
				} else {
					m.storedAs(heap.To(id), interp.No)
				}
			}
			return heap.BoolValue(true)
		})(m, c)
	}))
}

// sortedTable returns the table that a sort leaves. It keeps its capacity, and is packed only if it gets new keys.
func sortedTable(array *heap.Cell, keys interp.Keying) heap.Table {
	t := array.Table()
	switch {
	case t.Form == heap.UnknownForm:
	case keys == interp.KeepKeys:
		t.Form = heap.Hash
	default:
		t.Form = heap.Packed
	}
	return t
}

// onlyCompares reports whether calling a callback more or less often, or in another order, changes nothing.
func (m machine) onlyCompares(t interp.Target) bool {
	if t.Fn == nil {
		return t.Signature != nil && builtins.Lookup(t.Name).Has(builtins.Pure)
	}
	if t.Fn.Traits&(ir.ClearsValue|ir.StoresValue|ir.IsGenerator) != 0 || t.Overridden ||
		slices.ContainsFunc(t.Fn.Captures, func(c ir.Capture) bool { return c.ByRef }) {
		return false
	}
	calls := 0
	for _, in := range t.Fn.Code {
		switch in.Op {
		case ir.InitCall:
			if callee := m.FunctionNamed(t.Fn.Lower(in.B), t.Fn.Lower(in.C)); callee.Fn == nil && m.onlyCompares(callee) {
				calls--
			}
		case ir.Call:
			calls++
		case ir.Static:
			return false
		}
	}
	return calls == 0
}

// userSorter models usort and its kin. It asks about other pairs than the engine does, so the callback
// must only compare, and must give a consistent order.
func userSorter(byKey bool, keys interp.Keying) native {
	return countingValues(onArray(func(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
		t, _ := m.Callable(c.Args[1])
		if m.Assumes(interp.LinksOnly) || c.Args[0].Kind != heap.Ref || !m.onlyCompares(t) || !m.mayBuild(int64(len(entries)*len(entries))) {
			return heap.Nil, false
		}
		if len(entries) == 0 {
			return heap.BoolValue(true), true
		}
		sure, events := true, m.Unknowns()
		compare := func(a, b interp.Entry) int {
			if !sure {
				return 0
			}
			order := m.Hold(m.CallValue(c.Args[1], sortKey(a, byKey), sortKey(b, byKey)))
			if sign, ok := m.SignOf(order); ok {
				order = sign
			}
			sure = order.Kind == heap.Int && m.Unknowns() == events && m.IsRunning()
			return int(max(min(order.N, 1), -1))
		}
		slices.SortStableFunc(entries, compare)
		for i := 1; i < len(entries); i++ {
			if order := compare(entries[i-1], entries[i]); order > 0 || order == 0 && m.mayReorderTies(entries) ||
				compare(entries[i], entries[i-1]) != -order {
				sure = false
			}
		}
		if !sure {
			return heap.Nil, false
		}
		sorted := m.fitted(m.ArrayOf(entries, keys), sortedTable(m.CellOf(c.Args[0]), keys))
		if keys == interp.KeepKeys {
			packed := interp.No
			if len(entries) == 1 {
				packed = interp.Maybe
			}
			m.Edit(m.storedAs(sorted, packed).ID).Next = m.CellOf(c.Args[0]).Next
		}
		m.Write(m.Temporary(m.Retain(c.Args[0])), sorted)
		return heap.BoolValue(true), true
	}))
}

func init() {
	register(map[string]native{
		"sort": sorter(false, 1, interp.MakeList), "rsort": sorter(false, -1, interp.MakeList), "asort": sorter(false, 1, interp.KeepKeys),
		"arsort": sorter(false, -1, interp.KeepKeys), "ksort": sorter(true, 1, interp.KeepKeys), "krsort": sorter(true, -1, interp.KeepKeys),
		"usort": userSorter(false, interp.MakeList), "uasort": userSorter(false, interp.KeepKeys), "uksort": userSorter(true, interp.KeepKeys),
	})
}
