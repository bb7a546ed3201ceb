package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// This file notes, for a Trace, what a statement copies, frees and may leak.

// noteCopy is told of a write to an array, which the instruction itself holds some more times.
func (m *Machine) noteCopy(from heap.ID, held int32) {
	source, trace := m.Get(from), &m.State.trace
	if m.observer == nil || source.Len == 0 && !source.Has(heap.Open) || IsModel(m.Act.Fn) {
		return
	}
	// The first write to a literal is left out: it copies only what was just written in the code.
	shared := source.RC-held > 2 || source.RC-held > 1 && !source.Has(heap.Constant)
	if m.Boxed() {
		shared = !source.Has(heap.Outside) || m.symbolic && m.zvalsOf(from) > 1
	}
	if shared && (!source.Has(heap.Symbolic) || source.Probable().Only(heap.TArray|heap.TNull|heap.TFalse)) && !m.isKnownEmpty(from) {
		trace.Copied, trace.CopiedSize = true, trace.CopiedSize.Plus(m.CopySize(source))
	}
	if m.isArgument(from) {
		trace.MayCopy, trace.CopiesArgument = true, true
	}
	trace.CopiesHere = trace.CopiesHere || m.watching() && (trace.Copied || trace.MayCopy)
}

// isKnownEmpty reports whether the path has tested an unknown array, and found it empty.
func (m *Machine) isKnownEmpty(array heap.ID) bool {
	return m.ask(question{kind: isTruthy, a: heap.To(array)}) == No
}

// noteExtended is told of a += on an array, or a change to a string, which the engine makes in place unless the value
// is shared. Here a new value replaces the old, which the instruction holds some more times.
func (m *Machine) noteExtended(old heap.Value, held int32) {
	c := m.Get(old.ID)
	if m.observer == nil || c == nil || m.Boxed() {
		return
	}
	trace := &m.State.trace
	if trace.unreal = append(slices.Clip(trace.unreal), old.ID); c.Types != heap.TString {
		m.noteCopy(old.ID, held)
	} else if size := m.OwnSize(c); c.RC-held > 1 && size.Bytes > zend.Notable {
		trace.Copied, trace.CopiedSize, trace.CopiesHere = true, trace.CopiedSize.Plus(size), trace.CopiesHere || m.watching()
	}
}

// maxShrunk is how many of the values that a statement lets go of are looked at for a leak.
const maxShrunk = 8

func (m *Machine) noteShrunk(id heap.ID) {
	if m.observer == nil {
		return
	}
	if c, trace := m.Get(id), &m.State.trace; len(trace.Shrunk) < maxShrunk && len(c.Slots) > 0 && !c.Has(heap.Outside|heap.Constant) {
		trace.Shrunk = union(trace.Shrunk, []heap.ID{id})
	}
}

// zvalsOf counts the PHP 5 containers that hold an array and still have a known holder themselves.
func (m *Machine) zvalsOf(array heap.ID) (n int) {
	for _, loc := range m.Holders(array) {
		if m.Get(loc.Cell).RC > 0 {
			n++
		}
	}
	return n
}

// isArgument reports whether an array was passed to the root by value, so that its caller is likely to hold it too.
func (m *Machine) isArgument(array heap.ID) bool {
	frame, source := m.Get(m.Root.Frame), m.Get(array)
	if frame == nil || source.Doubt.Reason != heap.FromCaller || source.Probable()&heap.TArray == 0 {
		return false
	}
	for i, param := range m.Root.Fn.Params {
		if !param.ByRef && !param.Variadic && m.Deref(frame.Slots[ir.FirstVar+i].Value).ID == array {
			return true
		}
	}
	return false
}

func (m *Machine) noteFree(id heap.ID, c *heap.Cell) {
	trace := &m.State.trace
	if m.observer == nil || c.Sort == heap.Frame || c.Has(heap.Internal) || m.Before(c) == 0 || slices.Contains(trace.unreal, id) {
		return
	}
	trace.FreedSize = trace.FreedSize.Plus(m.HeldSize(c))
	trace.Freed = trace.Freed || c.Sort == heap.Plain && c.Types&heap.TContainer != 0 || trace.FreedSize.Bytes > zend.Notable
	if len(trace.unreal) > maxShrunk { // those of earlier objects have gone by now, or have other holders
		trace.unreal = trace.unreal[len(trace.unreal)-maxShrunk:]
	}
	trace.unreal = append(slices.Clip(trace.unreal), m.StandIns(c)...)
}
