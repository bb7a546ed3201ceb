package interp

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

func (m *Machine) Slot(o ir.Operand) heap.Loc { return heap.Loc{Cell: m.Act.Frame, At: o} }

func (m *Machine) IsTemp(o ir.Operand) bool { return o >= m.Act.Fn.FirstTemp() }

// Raw returns what an operand's slot holds, without counting it.
func (m *Machine) Raw(o ir.Operand) heap.Value {
	if o == ir.None {
		return heap.Value{}
	}
	if o < 0 {
		v := m.Act.Fn.Const(o)
		if v.Kind == heap.Literal {
			return m.codeLiteral(v)
		}
		return v
	}
	slot := &m.Get(m.Act.Frame).Slots[o]
	if slot.Kind == heap.Undef && !m.IsTemp(o) && m.mayBeSet(m.Slot(o)) {
		m.Fill(m.Slot(o), m.NewUnknown(heap.TAny, heap.FromOutside))
		return m.At(m.Slot(o))
	}
	return slot.Value
}

// mayBeSet reports whether a variable that this path never set could have been set elsewhere.
func (m *Machine) mayBeSet(loc heap.Loc) bool {
	fresh := m.Get(loc.Cell).Slots[loc.At].Made == 0
	if fresh && m.isEntry() && !m.State.openVars {
		return m.Act.global && m.mayBeGlobal(m.Act.Fn.VarName(loc.At))
	}
	return fresh && (m.Act.global || m.State.openVars || loc.At == ir.ThisSlot)
}

// isEntry reports whether the script is run from its start and by itself, as for a dump. In an editor it
// may as well be a template that other code includes.
func (m *Machine) isEntry() bool {
	_, ok := m.policy.(*printing)
	return ok
}

// mayBeGlobal reports whether the engine, or code that is not seen, may have set a global variable.
func (m *Machine) mayBeGlobal(name string) bool {
	return m.State.foreign || isPredefined(name)
}

func isPredefined(name string) bool {
	return name == "argc" || name == "argv" || name == "http_response_header" || len(name) > 1 && name[0] == '_' && name == strings.ToUpper(name)
}

// peek returns the bare value of an operand, without counting it.
func (m *Machine) peek(o ir.Operand) heap.Value { return m.Deref(m.Raw(o)) }

// take returns an operand as an owned temporary.
func (m *Machine) take(o ir.Operand) heap.Value {
	if !m.IsTemp(o) {
		return m.load(m.Raw(o))
	}
	slot := &m.EditSlots(m.Act.Frame).Slots[o]
	v := slot.Value
	*slot = heap.Slot{}
	if v.Kind == heap.Undef {
		return heap.Nil
	}
	return v
}

// load is Load, but takes over a constant array that PHP 5 has just built for the instruction.
func (m *Machine) load(v heap.Value) heap.Value {
	if n := len(m.scratch); n > 0 && v.Kind == heap.Pointer && m.scratch[n-1] == v && m.Boxed() {
		m.scratch = m.scratch[:n-1]
		return v
	}
	return m.Load(v)
}

// takeHeld returns, owned, a value that was just read: by taking over the instruction's hold, if it has one.
func (m *Machine) takeHeld(v heap.Value) heap.Value {
	if n := len(m.scratch); n > m.Act.held && m.scratch[n-1] == v {
		m.scratch = m.scratch[:n-1]
		return v
	}
	return m.Retain(v)
}

// done releases an operand if it is a temporary.
func (m *Machine) done(o ir.Operand) {
	if m.IsTemp(o) {
		m.Drop(m.take(o))
	}
}

// setTemp puts an owned value in a temporary, or drops it if there is none.
func (m *Machine) setTemp(o ir.Operand, v heap.Value) {
	if o == ir.None {
		m.Drop(v)
		return
	}
	slot := &m.EditSlots(m.Act.Frame).Slots[o]
	old := slot.Value
	*slot = heap.Slot{Value: v}
	m.Drop(old)
}

// Fill puts a value that comes from outside in a slot that stands for it.
func (m *Machine) Fill(loc heap.Loc, v heap.Value) {
	switch {
	case v.Kind == heap.Ref:
	case m.LostRefs && !m.Assumes(Isolation) && m.Get(loc.Cell).Sort != heap.Frame:
		m.exposeRefs()
		v = m.WrapUnknown(v, heap.MaybeRef, heap.Alias)
	case m.Boxed():
		v = m.WrapUnknown(v, 0, heap.FromOutside)
	}
	flat := m.Get(loc.Cell).Flags & heap.Flat // a read changes nothing
	m.Swap(loc, v)
	c := m.EditSlots(loc.Cell)
	c.Slots[loc.At], c.Flags = heap.Slot{Value: v, Found: true}, c.Flags|flat
}

// Unknown returns an owned temporary that comes from outside.
func (m *Machine) Unknown(types heap.Types, why heap.Reason) heap.Value {
	return m.FromOutside(m.NewUnknown(types, why), why)
}

func (m *Machine) FromOutside(v heap.Value, why heap.Reason) heap.Value {
	if m.Boxed() && v.Kind != heap.Ref {
		return m.WrapUnknown(v, 0, why)
	}
	return v
}

// CellOf returns the cell of an array, object or unknown value, or nil.
func (m *Machine) CellOf(v heap.Value) *heap.Cell {
	if v = m.Deref(v); v.Kind == heap.Pointer {
		return m.Get(v.ID)
	}
	return nil
}

// Temporary returns a slot for a write that reaches nothing. It takes over v.
func (m *Machine) Temporary(v heap.Value) heap.Loc {
	id, c := m.New(heap.Frame, 0, 1)
	c.Slots[0].Value = v
	m.Hold(heap.To(id))
	return heap.Loc{Cell: id}
}
