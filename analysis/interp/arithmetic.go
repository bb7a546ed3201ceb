package interp

import (
	"math"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file has the operators on known values that warn, throw, or differ by version.

func (m *Machine) convertsLoosely() bool {
	return !m.Assumes(LinksOnly) && m.Engine.Has(zend.ReadsWholeNumerals)
}

// bitsOf returns, owned, the string that a bitwise operator made. One made from single characters is interned.
func (m *Machine) bitsOf(result heap.Value, longest int) heap.Value {
	m.Work += longest / 64
	if longest == 1 && len(result.S) == 1 && m.Engine.Has(zend.BuiltinSharingIsKnown) {
		return result
	}
	v := m.NewString(result.S)
	if len(result.S) <= 1 {
		m.Inherit(v, heap.Builtin)
	}
	return v
}

// numberFor converts a known operand of arithmetic, which throws on a string that starts with no number.
func (m *Machine) numberFor(v heap.Value, whole bool) (heap.Value, bool) {
	n, _ := scalar.Number(v)
	if v.Kind == heap.String {
		var ok bool
		if n, _, ok = scalar.LeadingNumber(v.S); !ok && m.refuses("typeerror") {
			return n, false
		}
	}
	if whole {
		return scalar.Cast(syntax.ToInt, v)
	}
	return n, true
}

// calculate applies an arithmetic operator to known values of any type.
func (m *Machine) calculate(op syntax.Op, a, b heap.Value) (heap.Value, bool) {
	shifts := op == syntax.ShiftLeft || op == syntax.ShiftRight
	whole := op == syntax.Mod || op >= syntax.BitAnd
	a, okA := m.numberFor(a, whole)
	b, okB := m.numberFor(b, whole)
	switch {
	case !okA || !okB:
		return heap.Nil, m.State.Flow != Running
	case b.Number() == 0 && (op == syntax.Mod || op == syntax.Div && m.Engine.Has(zend.ThrowsWhereItWarned)):
		m.Raise("divisionbyzeroerror")
		return heap.Nil, true
	case shifts && b.N < 0:
		m.Raise("arithmeticerror")
		return heap.Nil, true
	case op == syntax.ShiftLeft && b.N > 63:
		return heap.IntValue(0), true
	case shifts:
		b.N = min(b.N, 63)
	}
	return scalar.Binary(op, a, b)
}

// mayFailToCalculate is mayRaise for each error of an operator whose result is not known.
func (m *Machine) mayFailToCalculate(op syntax.Op, left heap.Types, right heap.Value) bool {
	if !m.followsErrors() {
		return false
	}
	both := left | m.TypesHere(right)
	if !both.Only(heap.TScalar) && (both != heap.TArray || op != syntax.Add) && m.mayRaise("typeerror") {
		return true
	}
	n, isNumber := scalar.Number(right)
	known := isNumber && right.Known()
	switch op {
	case syntax.Div:
		return (!known || n.Number() == 0) && m.mayRaise("divisionbyzeroerror")
	case syntax.Mod:
		return (!known || math.Abs(n.Number()) < 1) && m.mayRaise("divisionbyzeroerror")
	case syntax.ShiftLeft, syntax.ShiftRight:
		return (!known || n.Number() < 0) && m.mayRaise("arithmeticerror")
	}
	return false
}

// isNoNumber reports whether arithmetic on a value is sure to throw. Some built-in classes have operators.
func (m *Machine) isNoNumber(v heap.Value) bool {
	class := m.ExactClass(v)
	return m.TypesHere(v) == heap.TArray ||
		class != nil && !class.Native && !class.Incomplete && m.TypesHere(v) == heap.TObject && m.Engine.Has(zend.ThrowsWhereItWarned)
}

// overloaded returns, owned, what an operator makes of an object such as a GMP number.
func (m *Machine) overloaded() heap.Value {
	return m.NewUnknown(heap.TNumber|heap.TObject, heap.FromOutside)
}

// wholeNumber returns the number that all of a string is, if it is one.
func (m *Machine) wholeNumber(s string) (heap.Value, bool) {
	n, rest, found := scalar.LeadingNumber(s)
	if m.Engine.Has(zend.AllowsSpaceAfterNumber) {
		rest = strings.TrimRight(rest, scalar.Spaces)
	}
	return n, found && rest == ""
}

// stepped returns, owned, what ++ or -- makes of a bare value.
func (m *Machine) stepped(op syntax.Op, old heap.Value) heap.Value {
	switch {
	case old.Kind == heap.Int || old.Kind == heap.Float || old.Kind <= heap.Null && op == syntax.Add:
		return m.operate(op, old, heap.IntValue(1))
	case m.TypesHere(old).Only(heap.TNumber) || m.Assumes(LinksOnly):
		return m.NewSymbol(heap.TNumber)
	case old.Kind <= heap.True:
		return orNull(old)
	case old.Kind == heap.String && m.convertsLoosely():
		return m.steppedText(op, old)
	case m.isNoNumber(old) && m.Engine.Has(zend.ThrowsWhereItWarned) && m.fails("typeerror"),
		m.mayLack(old, heap.TScalar|heap.TString, "typeerror"):
		return heap.Nil
	}
	m.Expose(old, heap.Alias) // it may be left as it is
	v := m.NewUnknown(heap.TScalar|heap.TString|m.TypesHere(old), heap.FromOutside)
	m.Edit(v.ID).Likely = heap.TNumber
	return v
}

func (m *Machine) steppedText(op syntax.Op, old heap.Value) heap.Value {
	switch n, numeric := m.wholeNumber(old.S); {
	case numeric:
		return m.operate(op, n, heap.IntValue(1))
	case old.S == "" && op == syntax.Sub:
		return heap.IntValue(-1)
	case old.S == "":
		return heap.Text("1")
	case op == syntax.Sub:
		return m.Retain(old)
	}
	return m.NewString(scalar.Successor(old.S))
}
