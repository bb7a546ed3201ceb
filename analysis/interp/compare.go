package interp

import (
	"cmp"
	"math"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file compares what a question cannot: strings with numbers, and arrays and objects by their contents.

// maxCompareDepth bounds the nesting that is compared, since a value may hold itself.
const maxCompareDepth = 8

// unordered is the order of two values of which neither is less, and that are not equal.
const unordered = 2

// compared applies a comparison or <=> to two bare values, if all that it looks at is known.
func (m *Machine) compared(op syntax.Op, a, b heap.Value) (heap.Value, bool) {
	if !m.convertsLoosely() {
		return heap.Nil, false
	}
	if op == syntax.Greater || op == syntax.GreaterEqual { // the engine swaps them, and arrays are gone through in the order of the first
		return m.compared(map[syntax.Op]syntax.Op{syntax.Greater: syntax.Less, syntax.GreaterEqual: syntax.LessEqual}[op], b, a)
	}
	order, ok := m.order(a, b, op == syntax.Identical || op == syntax.NotIdentical, 0)
	return scalar.Ordered(op, order), ok && (order != unordered || op <= syntax.NotIdentical)
}

func (m *Machine) order(a, b heap.Value, strict bool, depth int) (int, bool) {
	x, y := m.CellOf(a), m.CellOf(b)
	isFlag := func(v, other heap.Value) bool {
		return v.Kind <= heap.True && (v.Kind > heap.Null || other.Kind != heap.String)
	}
	switch {
	case a.Known() && b.Known() && !strict && !isFlag(a, b) && !isFlag(b, a):
		return m.orderOfScalars(a, b)
	case strict && (x == nil || y == nil || x.Types != heap.TArray || y.Types != heap.TArray):
		same := m.Equals(true, a, b)
		return map[Answer]int{No: unordered}[same], same != Maybe
	case isFlag(a, b) || isFlag(b, a):
		left, right := m.Truth(a), m.Truth(b)
		return cmp.Compare(right, left), left != Maybe && right != Maybe && !m.isCase(a) && !m.isCase(b)
	case x == nil || y == nil || x.Has(heap.Open) || y.Has(heap.Open) || depth > maxCompareDepth:
		return 0, false
	case a.ID == b.ID:
		return 0, true
	case x.Types == heap.TArray && y.Types == heap.TArray:
		return m.orderOfEntries(x, y, strict, depth)
	}
	class, other := m.ExactClass(a), m.ExactClass(b)
	switch {
	case class == nil || other == nil || class.Native || other.Native || x.Types|y.Types != heap.TObject:
		return 0, false
	case class != other || class.Flags&syntax.Enum != 0:
		return unordered, true
	case m.tableOf(x) != nil || m.tableOf(y) != nil:
		return 0, false
	}
	order, ok := m.orderOfEntries(x, y, false, depth)
	return map[bool]int{true: unordered}[order != 0], ok
}

func (m *Machine) orderOfEntries(x, y *heap.Cell, strict bool, depth int) (int, bool) {
	ours, theirs := m.KnownEntries(x), m.KnownEntries(y)
	if len(ours) != len(theirs) {
		return cmp.Compare(len(ours), len(theirs)), true
	}
	for i, e := range ours {
		at := y.Find(e.Key)
		if at < 0 || y.Slots[at].Kind == heap.Undef || strict && !scalar.Identical(e.Key, theirs[i].Key) {
			return unordered, true
		}
		if order, ok := m.order(m.Deref(e.Slot.Value), m.Deref(y.Slots[at].Value), strict, depth+1); order != 0 || !ok || m.Spent() {
			return order, ok && order != 0
		}
	}
	return 0, true
}

func (m *Machine) orderOfScalars(a, b heap.Value) (int, bool) {
	if a.Kind <= heap.Null || b.Kind <= heap.Null {
		return cmp.Compare(a.S, b.S), true
	}
	number := func(v heap.Value) (heap.Value, bool) {
		if v.Kind == heap.String {
			return m.wholeNumber(v.S)
		}
		return v, true
	}
	x, okA := number(a)
	y, okB := number(b)
	texts := a.Kind == heap.String && b.Kind == heap.String
	switch {
	case math.IsNaN(x.Number()) || math.IsNaN(y.Number()):
		return unordered, true
	case (!okA || !okB) && (texts || m.Engine.Has(zend.ComparesNumbersAsText)):
		return cmp.Compare(scalar.String(a), scalar.String(b)), m.printsPlainly(a) && m.printsPlainly(b)
	case x.Kind == heap.Int && y.Kind == heap.Int:
		return cmp.Compare(x.N, y.N), true
	}
	// Digits too many for a float to tell apart are compared as text, in ways that differ by version.
	return cmp.Compare(x.Number(), y.Number()), !texts || math.Abs(x.Number()) <= 1<<53
}

// textForComparison converts an object that is loosely compared with a string, as the engine does.
func (m *Machine) textForComparison(v, other heap.Value) heap.Value {
	if class := m.ExactClass(v); class != nil && !class.Native && class.Is("stringable") && m.TypesHere(other) == heap.TString {
		return m.Hold(m.ToString(v))
	}
	return v
}
