package search

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// doubtCutLinks applies a call that a ring search does not follow. It never makes a link, but it may cut one.
func (m *searcher) doubtCutLinks(c *interp.Invocation) {
	if c.Fn != nil && !c.Overridden && c.Fn.Traits&(ir.ClearsValue|ir.MakesCalls|ir.StoresValue) == 0 {
		return
	}
	if c.Fn == nil && (c.Closure || c.Name == "") {
		m.Expose(c.Receiver, heap.UnknownCall)
	}
	m.doubtLinks(c.Receiver, 0)
	for _, arg := range c.Args {
		m.doubtLinks(arg, 0)
	}
}

// doubtLinks forgets the links of an object that code which is given it could cut.
func (m *searcher) doubtLinks(v heap.Value, depth int) {
	c := m.CellOf(v)
	if c == nil || depth > 1 {
		return
	}
	id := m.Deref(v).ID
	if c.IsObject() && !c.Has(heap.Open|heap.Sealed) && (len(c.Keys) == 0 || isUserProperty(c, len(c.Keys)-1)) {
		m.Edit(id).Flags |= heap.Open
	}
	for at, slot := range c.Slots {
		held := m.Get(slot.ID)
		switch {
		case m.Get(id) == nil || at >= len(m.Get(id).Slots):
		case held == nil || held.Has(heap.Immutable): // a default or a flag, which the callee may have set
			if c.IsObject() && !c.Has(heap.Sealed) && !slot.Found && isUserProperty(c, at) {
				m.Forget(heap.Loc{Cell: id, At: int32(at)}, heap.UnknownCall)
			}
		case !c.IsObject() || interp.IsClosure(c):
			m.doubtLinks(slot.Value, depth+1)
		case (!slot.Found || m.holdsLink(held, 1)) && m.mayBeCut(c, c.Keys[at].S):
			m.Forget(heap.Loc{Cell: id, At: int32(at)}, heap.UnknownCall)
		}
	}
}

// isUserProperty is false for the slots in which a built-in class keeps its own state.
func isUserProperty(object *heap.Cell, at int) bool {
	class := interp.ClassOf(object)
	return class == nil || !class.Native || at < len(class.Layout) && class.Layout[at].Owner.Builtin == nil
}

func (m *searcher) Skip(c *interp.Invocation) {
	m.doubtCutLinks(c)
	for _, arg := range c.Args {
		if c.Fn == nil || c.Overridden || c.Fn.Traits&(ir.StoresValue|ir.MakesCalls|ir.ReturnsValue|ir.MakesClosure) != 0 {
			m.Expose(arg, heap.UnknownCall)
		}
		if arg.Kind == heap.Ref {
			m.Forget(heap.Loc{Cell: arg.ID}, heap.UnknownCall)
		}
	}
}
