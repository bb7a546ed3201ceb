package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/zend"
)

// This file tells package zend what it cannot see of the size of an object.

func (h host) ShapeOf(c *heap.Cell) (shape zend.Shape) {
	class := ClassOf(c)
	switch {
	case class == nil || c.Has(heap.HintedClass):
		return shape
	case IsClosure(c):
		shape = zend.Shape{IsClosure: true, Dynamic: int(c.Len)}
		if c.Find(boundThis) >= 0 {
			shape.Dynamic--
		}
		return shape
	}
	shape.IsNative = class.Native || class.Opaque
	for _, prop := range class.Layout {
		if !shape.IsNative || prop.Owner.Builtin == nil {
			shape.Slots++
		}
	}
	if Overrides(class, "__get", "__set", "__isset", "__unset") {
		shape.Slots++
	}
	if !shape.IsNative && !c.Has(heap.Open) && h.tableOf(c) == nil {
		shape.Dynamic = len(c.Slots) - len(class.Layout)
	}
	return shape
}

// buildsTable notes that the engine may have listed the properties of an object in a table, which it keeps.
func (m *Machine) buildsTable(id heap.ID) {
	if m.Get(id).Has(heap.Slim) {
		m.Edit(id).Flags &^= heap.Slim
	}
}

// buildsTables is buildsTable for all that a value leads to.
func (m *Machine) buildsTables(v heap.Value) {
	if m.observer == nil || m.CellOf(v) == nil { // nobody will ask for a size
		return
	}
	for id := range m.Reachable(v.ID) {
		m.buildsTable(id)
	}
}
