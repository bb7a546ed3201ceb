package growth

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/jobs"
	"zvalens/analysis/wiring"
)

// This file runs the callbacks that a function gives a server.

// register keeps the callback that an instruction of the root gives a server. After the last, it serves.
func (m *runner) register(pc int32, values []heap.Value) bool {
	if m.job == nil || m.Running().Parent != nil {
		return false
	}
	i := slices.IndexFunc(m.job.Triggers, func(t jobs.Trigger) bool { return t.PC == pc })
	if i < 0 || m.job.Triggers[i].Callback >= len(values) {
		return false
	}
	t := m.job.Triggers[i]
	at := t.Callback
	if at == wiring.LastCallback {
		for at = len(values) - 1; at > 0 && m.bodyOf(values[at]) == nil && !m.Probably(values[at], heap.TObject); {
			at--
		}
	}
	switch {
	case m.program.EndsItself(t, m.bodyOf(values[at])):
		m.runLater(values[at])
	case t.IsJob():
		m.serving = append(m.serving, m.Load(values[at]))
	case wiring.StartEvents[t.Event]:
		m.starters = append(m.starters, m.Load(values[at]))
	}
	if i == len(m.job.Triggers)-1 {
		server := m.EmptyClosure(interp.Target{Fn: m.loop.Func}, heap.Value{})
		m.CallValue(server, m.listOf(m.starters), m.listOf(m.serving), m.NewUnknown(heap.TAny, heap.FromOutside))
	}
	return true
}

func (m *runner) listOf(callbacks []heap.Value) heap.Value {
	list := m.NewArray()
	for _, callback := range callbacks {
		if callback.ID == 0 || m.Get(callback.ID) != nil {
			m.Append(list, m.Retain(callback))
		}
	}
	return heap.To(list)
}
