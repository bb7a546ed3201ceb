package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/zend"
)

func collectCycles(m *Machine, _ *Invocation) (heap.Value, bool) {
	if m.watching() {
		m.State.trace.Collected = m.Fork()
	}
	if !m.Assumes(LinksOnly) {
		m.hideTables()
		if freed, certain := m.Collect(); certain {
			return heap.IntValue(int64(freed)), true
		} else if m.LostCells && !m.Collector.Running && m.Engine.Has(zend.Collects) && (m.symbolic || m.LostDestructors || m.State.foreign) { // garbage that is not in the heap may have destructors
			m.RunUnseenCode(heap.UnknownCall)
		}
	}
	return m.NewSymbol(heap.TInt), true
}

func switchCollector(disabled bool) intrinsic {
	return func(m *Machine, _ *Invocation) (heap.Value, bool) {
		m.Collector.Disabled = disabled
		return heap.Nil, true
	}
}

func init() {
	addIntrinsics(map[string]intrinsic{
		"gc_collect_cycles": collectCycles, "gc_disable": switchCollector(true), "gc_enable": switchCollector(false),
		"gc_enabled": func(m *Machine, _ *Invocation) (heap.Value, bool) {
			return heap.BoolValue(!m.Collector.Disabled), !m.State.foreign && !m.LostCells
		},
	})
}
