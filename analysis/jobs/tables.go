package jobs

import (
	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
)

// This file applies calls to the holders that are not in the heap: the engine's tables.

func engineTable(function string) *builtins.Holding {
	if row := builtins.HoldingOf(function); row != nil && row.Holder == builtins.Engine && row.Slot != "signal handlers" && row.Slot != "output handlers" {
		return row
	}
	return nil
}

func (m *runner) useTables(c *interp.Invocation) {
	if row := engineTable(c.Name); row != nil && c.Signature != nil {
		if !row.LetsGo && !m.concerns(m.user().Fn) {
			return
		}
		table := event{holder: holder{table: row.Slot}}
		isNew := row.Adds || len(c.Args) > 0 && m.CellOf(c.Args[0]) != nil && m.isNewCallback(m.Deref(c.Args[0]))
		switch {
		case row.LetsGo && (row.Keys == nil || len(c.Args) > 0 && !m.isUnregistered(c.Args[0])):
			m.note(table, -1)
		case !row.LetsGo && isNew && !m.isGated() && !m.isUndoneByDestructor(c.Raw(0)):
			m.note(table, 1)
			m.lastingGains++
		}
	}
}

// isNewCallback is false for a callable that is the same in each job, which the engine registers once.
func (m *runner) isNewCallback(callback heap.Value) bool {
	if c := m.Get(callback.ID); !c.IsObject() {
		return len(c.Slots) > 0 && m.CellOf(c.Slots[0].Value) != nil && m.CellOf(c.Slots[0].Value).IsObject() && m.isNewCallback(m.Deref(c.Slots[0].Value))
	} else if c.Has(heap.Symbolic) {
		return false
	}
	return !m.isOld(callback.ID)
}

// isUnregistered reports whether a callback is a closure that has only just been made, and so matches none that was registered.
func (m *runner) isUnregistered(callback heap.Value) bool {
	return interp.IsClosure(m.CellOf(callback)) && m.Deref(callback).ID == m.Last() && m.CellOf(callback).RC == 1
}
