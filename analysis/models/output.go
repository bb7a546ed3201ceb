package models

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
)

// This file models the functions that only print.

// printsQuietly reports whether showing some values is sure to run no code and throw nothing.
func (m machine) printsQuietly(values []heap.Value) bool {
	for _, v := range values {
		if m.CellOf(v) == nil {
			continue
		}
		for id := range m.Reachable(m.Deref(v).ID) {
			c := m.Get(id)
			if class := interp.ClassOf(c); class != nil && interp.Overrides(class, "__debuginfo") || c.Has(heap.Open) && c.Types&heap.TObject != 0 && !c.Has(heap.ExactClass) {
				return false
			}
		}
	}
	return true
}

// printer models a function that shows its first arguments, if it is given no more than those.
func printer(most int, result heap.Value) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		return result, !m.Assumes(interp.LinksOnly) && len(c.Args) <= most && m.printsQuietly(c.Args)
	}
}

func init() {
	register(map[string]native{
		"var_dump": printer(interp.MaxBuilt, heap.Nil), "print_r": printer(1, heap.BoolValue(true)), "var_export": printer(1, heap.Nil),
		"debug_print_backtrace": printer(2, heap.Nil),
	})
}
