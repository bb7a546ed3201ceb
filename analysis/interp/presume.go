package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// presumeCall applies a call that a ring search does not follow. It never makes a link, but it may cut one.
func (m *Machine) presumeCall(c *invocation) {
	if c.fn != nil && !c.overridden && c.fn.Traits&(ir.ClearsValue|ir.MakesCalls|ir.StoresValue) == 0 {
		return
	}
	if c.fn == nil && (c.closure || c.name == "") {
		m.Expose(c.receiver, heap.UnknownCall)
	}
	m.doubtLinks(c.receiver, 0)
	for _, arg := range c.args {
		m.doubtLinks(arg, 0)
	}
}

// doubtLinks forgets the links of an object that code which is given it could cut.
func (m *Machine) doubtLinks(v heap.Value, depth int) {
	c := m.cell(v)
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
		case !c.IsObject() || isClosure(c):
			m.doubtLinks(slot.Value, depth+1)
		case (!slot.Found || m.holdsLink(held, 1)) && m.mayBeCut(c, c.Keys[at].S):
			m.Forget(heap.Loc{Cell: id, At: int32(at)}, heap.UnknownCall)
		}
	}
}

// isUserProperty is false for the slots in which a built-in class keeps its own state.
func isUserProperty(object *heap.Cell, at int) bool {
	class := classOf(object)
	return class == nil || !class.Native || at < len(class.Layout) && class.Layout[at].Owner.Builtin == nil
}
