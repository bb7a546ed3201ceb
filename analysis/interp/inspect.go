package interp

import (
	"zvalens/analysis/dump"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// Step is one step of a path to a value: an element or a property.
type Step struct {
	IsProp bool
	Key    heap.Value
}

// Variable returns what a variable of the running function holds, and whether that is known.
func (m *Machine) Variable(name string) (heap.Value, bool) {
	loc, found := m.findVariable(m.Act, name)
	if !found {
		return heap.Value{}, !m.State.openVars && (!m.Act.global || m.isEntry() && !m.mayBeGlobal(name))
	}
	if m.MayBeRemoved(loc) {
		return heap.Value{}, false
	}
	return m.At(loc), m.At(loc).Kind != heap.Undef || !m.State.openVars && (!m.Act.global || !m.mayBeGlobal(name) || m.Get(loc.Cell).Slots[loc.At].Made != 0)
}

// StaticProperty returns what a static property holds, if the path has used it.
func (m *Machine) StaticProperty(class, name string) (heap.Value, bool) {
	if owner, _ := m.classNamed(lower(class)); owner != nil && owner.Prop(name, nil) != nil {
		if id, ok := m.holders[owner.Prop(name, nil)]; ok && m.At(heap.Loc{Cell: id}).Kind != heap.Undef && m.State.foreign == m.Get(id).Has(heap.Outside) {
			return m.At(heap.Loc{Cell: id}), true
		}
	}
	return heap.Value{}, false
}

// Follow returns what a step from a value holds, without running or assuming anything.
// It reports false if that is not known.
func (m *Machine) Follow(v heap.Value, step Step) (heap.Value, bool) {
	c, key := m.CellOf(v), m.KeyOf(step.Key)
	if c == nil || c.IsObject() != step.IsProp {
		return heap.Value{}, false
	}
	if step.IsProp {
		key = m.Deref(step.Key)
		if class := ClassOf(c); class != nil && class.Prop(key.S, m.Act.Scope) != nil {
			key = class.Prop(key.S, m.Act.Scope).Key
		}
		if table := m.tableOf(c); table != nil {
			c = table
		}
	}
	if at := c.Find(key); at >= 0 && c.Slots[at].Kind != heap.Undef {
		return c.Slots[at].Value, true
	}
	return heap.Value{}, false
}

// HidesCount reports whether Xdebug prints refcount=0 for a step from a value, whatever the count is.
// It does for a declared property since PHP 7, where it sees a pointer to the slot.
func (m *Machine) HidesCount(v heap.Value, step Step) bool {
	c := m.CellOf(v)
	return step.IsProp && !m.Boxed() && c != nil && ClassOf(c) != nil && ClassOf(c).Prop(m.Deref(step.Key).S, m.Act.Scope) != nil
}

// Written returns what a write of this statement put in its place, if that is still there.
func (m *Machine) Written(store Store) (heap.Value, bool) {
	holder := m.Get(store.Loc.Cell)
	if store.Partial || holder == nil || store.Loc.At < 0 || int(store.Loc.At) >= len(holder.Slots) {
		return heap.Value{}, false
	}
	slot := holder.Slots[store.Loc.At]
	return slot.Value, slot.Kind != heap.Undef && slot.ID == store.New && !store.Removed
}

// Printer returns a printer for the current heap.
func (m *Machine) Printer() *dump.Printer {
	return &dump.Printer{Memory: &m.Memory, Describe: m.describe, DoubtsFloats: m.State.doubts&floatText != 0}
}

// Dump returns the line that xdebug_debug_zval() prints for a value under a name.
func (m *Machine) Dump(name string, v heap.Value, known bool) (text string, certain bool, doubts []heap.Doubt) {
	switch {
	case !known || m.State.lost || m.State.doubts&dumpFormat != 0:
		return name + ": ‹unknown›", false, nil
	case v.Kind == heap.Undef:
		return name + ": no such symbol", true, nil
	}
	p := m.Printer()
	text = name + ": " + p.Xdebug(v)
	m.Work += len(text) / 32
	return text, p.Certain, p.Doubts
}

// Static is a static property, a static variable or else a global.
type Static struct {
	Name string
	Prop *index.Prop
	Func *ir.Func // of a static variable
}

// StaticAt returns what a Holder is.
func (m *Machine) StaticAt(holder heap.ID) Static {
	for key, id := range m.holders {
		if id != holder {
			continue
		}
		switch key := key.(type) {
		case *index.Prop:
			return Static{Name: key.Name, Prop: key}
		case globalKey:
			return Static{Name: string(key)}
		case staticKey:
			return Static{Name: key.name, Func: key.fn}
		}
	}
	return Static{}
}
