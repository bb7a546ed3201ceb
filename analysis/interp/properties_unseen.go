package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

// This file has the properties that may have no slot, and so must not be counted as holders.

// mayBeNoObject reports whether a value may be a string or an array. A quiet read of a property allows that,
// so it must not make an object of the value.
func (m *Machine) mayBeNoObject(v heap.Value) bool {
	c := m.CellOf(v)
	return c != nil && c.Types&heap.TObject != 0 && !c.IsObject() && !m.Assumes(Isolation) && !m.Probably(v, heap.TObject)
}

// peekAtProperty is a quiet read from a value that may be no object.
func (m *Machine) peekAtProperty(base, name heap.Value) heap.Value {
	m.mayRunMethod(base, "__isset")
	m.mayRunMethod(base, "__get")
	p := member{object: m.Deref(base).ID, key: m.KeyOf(name)}
	if name = m.Deref(name); name.Known() {
		p.name = scalar.String(name)
	}
	m.exposeAliases(p)
	return m.Hold(m.Unknown(heap.TAny, heap.FromOutside))
}

// isComputed reports whether a built-in class may work a property out at each read, as a DOM node does.
func (m *Machine) isComputed(p member) bool {
	switch {
	case p.prop != nil || m.Assumes(Isolation):
		return false
	case m.Get(p.object).Has(heap.Computed):
		return true
	case p.class != nil && p.class.Flags&syntax.Interface != 0:
		return slices.ContainsFunc(m.Index.Family(p.class), func(c *index.Class) bool { return computesProperties(c) || c.Getter != nil })
	}
	return p.class != nil && computesProperties(p.class)
}

func computesProperties(class *index.Class) bool {
	return class.Opaque && !class.Is("reflector") // those keep their names in slots
}

func (m *Machine) readComputed(p member) heap.Value {
	m.exposeAliases(p)
	m.ExposeContents(heap.To(p.object), heap.Alias)
	v := m.NewUnknown(heap.TAny, heap.Builtin)
	m.Edit(v.ID).Flags |= heap.Computed
	return m.Hold(m.FromOutside(v, heap.Builtin))
}

// writeComputed borrows v. The property may have a slot after all, so what was known of that goes.
func (m *Machine) writeComputed(p member, v heap.Value) {
	m.Hold(m.Retain(heap.To(p.object)))
	m.Expose(v, heap.Builtin)
	m.eachAlias(p, func(loc heap.Loc) { m.Forget(loc, heap.Alias) })
	if !p.key.Known() {
		m.ForgetAll(p.object, heap.UnknownKey)
	} else if p.set {
		m.Forget(heap.Loc{Cell: p.object, At: p.at}, heap.Builtin)
	}
}
