package interp

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
)

// maxUnstableSort is the largest array that PHP 7 sorts by insertion, and so keeps ties in order.
const maxUnstableSort = 16

func sortKey(e entry, byKey bool) heap.Value {
	if byKey {
		return e.key
	}
	return e.slot.Value
}

// sorter models a sort by values or keys, when those are all integers or all words.
func sorter(byKey bool, direction int, keys keying) native {
	return countingValues(onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
		of := func(e entry) heap.Value { return m.Deref(sortKey(e, byKey)) }
		for _, e := range entries {
			if v := of(e); len(c.args) > 1 || v.Kind != of(entries[0]).Kind || v.Kind != heap.Int && (v.Kind != heap.String || !scalar.IsWord(v.S)) ||
				len(entries) > maxUnstableSort && !m.Engine.Since(8, 0) {
				return heap.Nil, false
			}
		}
		return inPlace(false, func(m *Machine, _ *invocation, id heap.ID) heap.Value {
			entries, next := m.knownEntries(m.Get(id)), m.Get(id).Next
			if len(entries) == 0 || len(entries) == 1 && keys == keepKeys {
				m.storedAs(heap.To(id), maybe) // PHP 8 may still turn it into a hash
				return heap.BoolValue(true)
			}
			m.Work += len(entries)
			slices.SortStableFunc(entries, func(a, b entry) int {
				order, _ := scalar.Compare(of(a), of(b))
				return order * direction
			})
			if m.relist(id, entries, keys); keys == keepKeys {
				m.Edit(id).Next = next
				if byKey && direction > 0 { // PHP 8.2 leaves a packed array alone
					m.storedAs(heap.To(id), maybe)
				} else {
					m.storedAs(heap.To(id), no)
				}
			}
			return heap.BoolValue(true)
		})(m, c)
	}))
}

// onlyCompares reports whether calling a callback more or less often, or in another order, changes nothing.
func (m *Machine) onlyCompares(t target) bool {
	if t.fn == nil {
		return t.signature != nil && builtins.Lookup(t.name).Has(builtins.Pure)
	}
	if t.fn.Traits&(ir.ClearsValue|ir.StoresValue|ir.IsGenerator) != 0 || t.overridden ||
		slices.ContainsFunc(t.fn.Captures, func(c ir.Capture) bool { return c.ByRef }) {
		return false
	}
	calls := 0
	for _, in := range t.fn.Code {
		switch in.Op {
		case ir.InitCall:
			if callee := m.functionNamed(t.fn.Lower(in.B), t.fn.Lower(in.C)); callee.fn == nil && m.onlyCompares(callee) {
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
func userSorter(byKey bool, keys keying) native {
	return countingValues(onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
		t, _ := m.callable(c.args[1])
		if m.Presume || c.args[0].Kind != heap.Ref || !m.onlyCompares(t) || !m.mayBuild(int64(len(entries)*len(entries))) ||
			len(entries) > maxUnstableSort && !m.Engine.Since(8, 0) {
			return heap.Nil, false
		}
		if len(entries) == 0 {
			return heap.BoolValue(true), true
		}
		sure, events := true, m.events
		compare := func(a, b entry) int {
			if !sure {
				return 0
			}
			order := m.hold(m.callValue(c.args[1], sortKey(a, byKey), sortKey(b, byKey)))
			if sign, ok := m.recall(signOf(order)); ok {
				order = sign
			}
			sure = order.Kind == heap.Int && m.events == events && m.st.flow == running
			return int(max(min(order.N, 1), -1))
		}
		slices.SortStableFunc(entries, compare)
		for i := 1; i < len(entries); i++ {
			if order := compare(entries[i-1], entries[i]); order > 0 || compare(entries[i], entries[i-1]) != -order {
				sure = false
			}
		}
		if !sure {
			return heap.Nil, false
		}
		sorted := m.arrayOf(entries, keys)
		if keys == keepKeys {
			packed := no
			if len(entries) == 1 {
				packed = maybe
			}
			m.Edit(m.storedAs(sorted, packed).ID).Next = m.cell(c.args[0]).Next
		}
		m.set(m.temporary(m.Retain(c.args[0])), sorted)
		return heap.BoolValue(true), true
	}))
}

func init() {
	register(map[string]native{
		"sort": sorter(false, 1, makeList), "rsort": sorter(false, -1, makeList), "asort": sorter(false, 1, keepKeys),
		"arsort": sorter(false, -1, keepKeys), "ksort": sorter(true, 1, keepKeys), "krsort": sorter(true, -1, keepKeys),
		"usort": userSorter(false, makeList), "uasort": userSorter(false, keepKeys), "uksort": userSorter(true, keepKeys),
	})
}
