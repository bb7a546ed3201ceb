package interp

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

func (m *Machine) binary(in *ir.Instr) {
	op, a, b := syntax.Op(in.X), m.peek(in.B), m.peek(in.C)
	release := func() {
		if in.Op != ir.Same {
			m.done(in.B)
		}
		m.done(in.C)
	}
	if op >= syntax.Equal && op <= syntax.GreaterEqual {
		if !m.Assumes(Isolation) && op != syntax.Identical && op != syntax.NotIdentical && (a.Kind == heap.Pointer || b.Kind == heap.Pointer) {
			m.Hold(m.Retain(a))
			m.Hold(m.Retain(b))
			a, b = m.textForComparison(a, b), m.textForComparison(b, a)
		}
		q, negated := m.comparison(op, a, b)
		if q.kind == isIdentical && !m.Assumes(Isolation) {
			q, negated = m.asEmptiness(q, negated)
		}
		result := m.ask(q)
		if result == Maybe {
			if v, ok := m.compared(op, a, b); ok {
				result, negated = Known(v.Kind == heap.True), false
			}
		}
		release()
		m.decide(in.A, q, result, negated)
		return
	}
	var v heap.Value
	if op == syntax.Concat {
		v = m.concatOperands(in, a, b)
	} else {
		v = m.operate(op, a, b)
	}
	release()
	m.setTemp(in.A, v)
}

// asEmptiness turns $array === [] into a test of its truth, whose answer a path remembers.
func (m *Machine) asEmptiness(q question, negated bool) (question, bool) {
	for _, pair := range [...][2]heap.Value{{q.a, q.b}, {q.b, q.a}} {
		array, empty := m.CellOf(pair[0]), m.CellOf(pair[1])
		if array != nil && empty != nil && array.Types == heap.TArray &&
			empty.Types == heap.TArray && empty.Len == 0 && !empty.Has(heap.Open) {
			return question{kind: isTruthy, a: pair[0]}, !negated
		}
	}
	return q, negated
}

// concatOperands is concat for an instruction. The engine does not check whether a constant is empty, and so copies the other operand.
func (m *Machine) concatOperands(in *ir.Instr, a, b heap.Value) heap.Value {
	copies := func(v heap.Value, o ir.Operand) bool { // the optimiser makes a cast of joining an empty one
		return v.Kind == heap.String && (v.S != "" || ir.IsConst(o) && !m.Engine.Optimises())
	}
	switch {
	case copies(a, in.B) && copies(b, in.C) && len(a.S)+len(b.S) <= scalar.MaxString:
		m.Work += (len(a.S) + len(b.S)) / 256
		return m.NewString(a.S + b.S)
	case m.Assumes(LinksOnly):
	case copies(a, in.B) && a.S == "" && !b.Known():
		return m.UnknownString(m.Hold(m.ToString(b)))
	case copies(b, in.C) && b.S == "" && !a.Known():
		return m.UnknownString(m.Hold(m.ToString(a)))
	}
	return m.concat(a, b)
}

// operate applies an operator that is not a comparison to two bare values. The result is owned.
func (m *Machine) operate(op syntax.Op, a, b heap.Value) heap.Value {
	if op == syntax.Concat {
		return m.concat(a, b)
	}
	if a.Known() && b.Known() {
		if v, ok := scalar.Binary(op, a, b); ok && v.Kind == heap.String {
			return m.bitsOf(v, max(len(a.S), len(b.S)))
		} else if ok {
			return v
		}
		if op <= syntax.ShiftRight && m.convertsLoosely() {
			if v, ok := m.calculate(op, a, b); ok {
				return v
			}
		}
		if n, ok := scalar.Number(b); ok && n.Number() == 0 && (op == syntax.Mod || op == syntax.Div) && m.Engine.Has(zend.ThrowsWhereItWarned) {
			m.Raise("divisionbyzeroerror")
		}
	}
	ta, tb := m.TypesHere(a), m.TypesHere(b)
	switch {
	case m.Assumes(LinksOnly):
	case op == syntax.Spaceship:
		if order, ok := m.compared(op, a, b); ok {
			return order
		}
	case op == syntax.Xor:
		if left, right := m.Truth(a), m.Truth(b); left != Maybe && right != Maybe {
			return heap.BoolValue(left != right)
		}
	case (m.isNoNumber(a) || m.isNoNumber(b)) && (op != syntax.Add || ta&tb&heap.TArray == 0) && m.Engine.Has(zend.ThrowsWhereItWarned) && m.fails("typeerror"):
		return heap.Nil
	}
	if op != syntax.Xor && op != syntax.Spaceship && m.mayFailToCalculate(op, ta, b) {
		return heap.Nil
	}
	types := heap.TNumber
	switch {
	case op != syntax.Xor && op != syntax.Spaceship && (m.Probably(a, heap.TObject) || m.Probably(b, heap.TObject)):
		return m.overloaded()
	case op == syntax.Add && ta&tb&heap.TArray != 0:
		if m.Probably(a, heap.TArray) || m.Probably(b, heap.TArray) {
			return m.arrayUnion(a, b)
		}
		m.Expose(a, heap.Alias)
		m.Expose(b, heap.Alias)
		v := m.NewUnknown(heap.TNumber|heap.TArray, heap.FromOutside)
		m.Edit(v.ID).Likely = heap.TNumber
		return v
	case op == syntax.Xor:
		types = heap.TBool
	case op >= syntax.BitAnd && op <= syntax.BitXor && ta&tb&heap.TString != 0:
		return m.NewUnknown(heap.TInt|heap.TString, heap.FromOutside)
	case op == syntax.Mod || op >= syntax.BitAnd:
		types = heap.TInt
	}
	return m.Pure(int(op), a, b, types)
}

// Pure returns the unknown result of an operation: the same one each time it has the same operands.
func (m *Machine) Pure(op int, a, b heap.Value, types heap.Types) heap.Value {
	q := question{kind: resultOf, types: heap.Types(op), a: a, b: b}
	v, ok := m.recall(q)
	if !ok {
		v = m.NewSymbol(types)
		m.remember(q, v)
	}
	return v
}

// Probably reports whether v is expected to be of one of the types, null and false aside.
func (m *Machine) Probably(v heap.Value, types heap.Types) bool {
	t := m.TypesHere(v)
	if c := m.CellOf(v); c != nil {
		t = c.Probable()
	}
	return t&types != 0 && t.Only(types|heap.TNull|heap.TFalse)
}

// ToString converts a bare value. The result is owned, and is the same string if it was one.
func (m *Machine) ToString(v heap.Value) heap.Value {
	switch {
	case v.Kind == heap.String:
		return m.Retain(v)
	case !m.printsPlainly(v):
		return m.UnknownString()
	case v.Kind == heap.Float && !m.Engine.Has(zend.FitsFloatText):
		text := m.NewString(scalar.String(v))
		if text.ID != 0 {
			m.Edit(text.ID).SetRoom(zend.BufferFor(len(text.S)))
		}
		return text
	case v.Kind == heap.Float || v.Kind == heap.Int && (v.N < 0 || v.N > 9 || !m.Engine.Has(zend.InternsDigits)):
		return m.NewString(scalar.String(v))
	case v.Known():
		return heap.Text(scalar.String(v))
	case m.TypesHere(v) == heap.TString:
		return m.Retain(v)
	case m.isFreshText(v) && m.Act.Fn.Code[m.Act.PC].Op == ir.Echo:
		return m.UnknownString()
	case m.TypesHere(v) == heap.TArray && m.Engine.Has(zend.ThrowsWhereItWarned):
		return heap.Text("Array")
	}
	if class := m.ExactClass(v); class != nil && !class.Is("stringable") && !class.Incomplete && (!class.Native || class.Is("closure")) &&
		m.TypesHere(v) == heap.TObject && m.fails("error") {
		return heap.Text("")
	}
	if c := m.CellOf(v); c != nil && c.IsObject() && ClassOf(c) != nil && ClassOf(c).Is("stringable") && !m.Assumes(Isolation) {
		result := m.CallMethod(v, "__tostring")
		defer m.Drop(result)
		if bare := m.Deref(result); m.TypesHere(bare) == heap.TString {
			return m.Retain(bare)
		} else if bare.Known() && bare.Kind > heap.Null && m.Engine.Has(zend.ThrowsWhereItWarned) {
			return m.ToString(bare)
		}
	} else {
		m.mayRunMethod(v, "__tostring")
	}
	if m.OrUnknown(v) == v && m.TypesHere(v)&heap.TObject != 0 && m.mayRaise("error") {
		return heap.Text("")
	}
	return m.UnknownString(m.OrUnknown(v))
}

// UnknownString returns a string that may be one of the given values itself.
func (m *Machine) UnknownString(maybeSame ...heap.Value) heap.Value {
	for _, v := range maybeSame {
		m.ExposeString(v)
	}
	return m.NewUnknown(heap.TString, heap.Builtin)
}

func (m *Machine) ExposeString(v heap.Value) {
	if v = m.Deref(v); v.Kind == heap.String || m.liveCell(v) != nil && m.Get(v.ID).Has(heap.Fresh) {
		m.Expose(v, heap.Builtin)
	}
}

func (m *Machine) concat(a, b heap.Value) heap.Value {
	if m.Assumes(LinksOnly) && (!a.Known() || !b.Known()) {
		return m.Pure(int(syntax.Concat), a, b, heap.TString)
	}
	if a.Kind == heap.Pointer { // its __toString() may overwrite the other
		m.Hold(m.Retain(b))
	}
	left := m.textPart(a)
	right := m.textPart(m.OrUnknown(b))
	switch {
	case left.Kind == heap.String && left.S == "" && m.TypesHere(right) != heap.TString:
		return m.ToString(right)
	case right.Kind == heap.String && right.S == "" && m.TypesHere(left) != heap.TString:
		return m.ToString(left)
	case left.Kind == heap.String && left.S == "":
		return m.Retain(right)
	case right.Kind == heap.String && right.S == "":
		return m.Retain(left)
	case isSystemText(left) && right.Kind == heap.String, isSystemText(right) && left.Kind == heap.String:
		return m.UnknownString()
	case left.Kind != heap.String || right.Kind != heap.String || len(left.S)+len(right.S) > scalar.MaxString:
		return m.joinUnknown(m.OrUnknown(left), right)
	}
	m.Work += (len(left.S) + len(right.S)) / 256
	return m.NewString(left.S + right.S)
}

func (m *Machine) rope(in *ir.Instr) {
	var v heap.Value
	switch in.C {
	case 1:
		v = m.ToString(m.peek(in.B))
	case 2:
		v = m.concat(m.peek(in.B), m.peek(in.B+1))
	default:
		var text strings.Builder
		certain, parts := true, make([]heap.Value, 0, 8)
		for i := range in.C {
			part := m.peek(in.B + i)
			if !part.Known() || !m.printsPlainly(part) {
				part = m.textPart(part)
			}
			parts = append(parts, part)
			if certain = certain && part.Known() && text.Len() < scalar.MaxString; certain {
				text.WriteString(scalar.String(part))
			}
		}
		if certain {
			v = m.NewString(text.String())
		} else {
			v = m.joined(parts...)
		}
	}
	for i := range in.C {
		m.done(in.B + i)
	}
	m.setTemp(in.A, v)
}

func (m *Machine) unary(in *ir.Instr) {
	op, a := syntax.Op(in.X), m.peek(in.B)
	var v heap.Value
	switch op {
	case syntax.Not, syntax.ToBool:
		q := question{kind: isTruthy, a: a}
		result := m.ask(q)
		m.done(in.B)
		m.decide(in.A, q, result, op == syntax.Not)
		return
	case syntax.ToString:
		v = m.ToString(a)
	case syntax.ToArray:
		v = m.ToArray(a, m.Raw(in.B))
	case syntax.ToObject:
		v = m.toObject(a)
	case syntax.ToUnset, syntax.ToVoid:
		v = heap.Nil
	default:
		v = m.toNumber(op, a)
	}
	m.done(in.B)
	m.setTemp(in.A, v)
}

func (m *Machine) toNumber(op syntax.Op, a heap.Value) heap.Value {
	if a.Known() {
		if v, ok := scalar.Unary(op, a); ok && v.Kind == heap.String {
			return m.bitsOf(v, len(v.S))
		} else if ok {
			return v
		}
	}
	if m.convertsLoosely() {
		if v, ok := m.toNumberLoosely(op, a); ok {
			return v
		}
	}
	types := heap.TNumber
	if op != syntax.ToInt && op != syntax.ToFloat && m.Probably(a, heap.TObject) {
		return m.overloaded()
	}
	if op == syntax.BitNot && m.TypesHere(a)&heap.TString != 0 && !m.Assumes(LinksOnly) {
		return m.NewUnknown(heap.TInt|heap.TString, heap.FromOutside)
	}
	switch op {
	case syntax.ToInt, syntax.BitNot:
		types = heap.TInt
	case syntax.ToFloat:
		types = heap.TFloat
	}
	return m.Pure(int(op), a, heap.Value{}, types)
}

func (m *Machine) toNumberLoosely(op syntax.Op, a heap.Value) (heap.Value, bool) {
	switch {
	case op == syntax.Negate:
		return m.operate(syntax.Mul, a, heap.IntValue(-1)), true
	case op == syntax.Plus:
		return m.operate(syntax.Mul, a, heap.IntValue(1)), true
	case op == syntax.BitNot && a.Kind == heap.Float:
		n, _ := scalar.Cast(syntax.ToInt, a)
		return heap.IntValue(^n.N), true
	case op == syntax.BitNot:
		return heap.Nil, (a.Known() || m.isNoNumber(a)) && m.fails("typeerror") || m.mayLack(a, heap.TNumber|heap.TString, "typeerror")
	case a.Known():
		return scalar.Cast(op, a)
	case m.isNoNumber(a) && m.Truth(a) != Maybe:
		return scalar.Cast(op, heap.BoolValue(m.Truth(a) == Yes))
	}
	return heap.Nil, false
}

func (m *Machine) ToArray(a, raw heap.Value) heap.Value {
	types, c := m.TypesHere(a), m.CellOf(a)
	switch {
	case types == heap.TArray || m.Assumes(Hints) && m.Probably(a, heap.TArray):
		return m.Retain(a)
	case types == heap.TNull:
		return m.EmptyArray()
	case types&(heap.TContainer|heap.TNull) == 0 || types == heap.TObject && IsClosure(c):
		id := m.NewArray()
		m.Append(id, m.Own(m.Retain(a)))
		return heap.To(id)
	case types == heap.TObject && m.Assumes(LinksOnly):
		return m.PropertiesOf(a, nil)
	case types == heap.TObject && m.sharesTables() && !c.Has(heap.Open|heap.Outside) && !ClassOf(c).Native && !m.isCase(a):
		if table, ok := m.shareTable(a.ID); ok {
			return m.Retain(table)
		} else if m.Engine.Has(zend.CastsWithoutTable) || len(c.Slots) > 0 {
			if !m.Engine.Has(zend.CastsWithoutTable) {
				m.buildsTable(a.ID)
			}
			return m.mangledProperties(m.CellOf(a))
		}
	}
	// An object's own table of properties may come to be shared with the array.
	m.Expose(raw, heap.Builtin)
	m.exposeStored()
	return m.NewUnknown(heap.TArray, heap.Builtin)
}

// mangledProperties returns all the properties of an object, under the names that an array cast gives them.
func (m *Machine) mangledProperties(c *heap.Cell) heap.Value {
	id, layout := m.NewArrayFor(len(c.Slots)), ClassOf(c).Layout
	for _, at := range m.listingOrder(c) {
		key := c.Keys[at]
		switch {
		case c.Slots[at].Kind == heap.Undef:
			continue
		case at >= len(layout):
			key = plainName(key)
		case layout[at].Flags&syntax.Private != 0:
			key = heap.Text("\x00" + layout[at].Owner.Name + "\x00" + layout[at].Name)
		case layout[at].Flags&syntax.Protected != 0:
			key = heap.Text("\x00*\x00" + layout[at].Name)
		default:
			key = heap.Text(layout[at].Name)
		}
		m.copySlot(m.Add(id, m.KeyOf(key)), c.Slots[at])
	}
	return heap.To(id)
}

func (m *Machine) toObject(a heap.Value) heap.Value {
	types, c := m.TypesHere(a), m.CellOf(a)
	if types == heap.TObject {
		return m.Retain(a)
	}
	if a.Known() && types != heap.TNull {
		object := m.NewObject(m.BuiltinClass("stdclass"))
		m.Put(object.ID, heap.Text("scalar"), m.Own(m.Retain(a)))
		return object
	}
	if types != heap.TArray && types != heap.TNull {
		m.Expose(a, heap.Builtin)
		return m.NewUnknown(heap.TObject, heap.Builtin)
	}
	object := m.NewObject(m.BuiltinClass("stdclass"))
	if c == nil {
		return object
	}
	if mayShare := m.sharesTables() && !c.Has(heap.Immutable) && !HasNumericKey(c); mayShare && c.Has(heap.Open) { // one of its unknown keys may be a number
		m.Expose(a, heap.UnknownKey)
		m.Edit(object.ID).Flags |= heap.Open
		return object
	} else if mayShare {
		m.Swap(m.Add(object.ID, tableKey), m.Retain(a))
		return object
	}
	c.Entries(func(key heap.Value, slot heap.Slot) {
		if key.Known() {
			m.Swap(m.Add(object.ID, heap.Text(scalar.String(key))), m.CopyElement(slot.Value))
		} else {
			m.Expose(slot.Value, heap.UnknownKey)
		}
	})
	m.Edit(object.ID).Flags |= c.Flags & heap.Open
	return object
}

func (m *Machine) arrayUnion(a, b heap.Value) heap.Value {
	left, right := m.CellOf(a), m.CellOf(b)
	if left == nil || right == nil || left.IsObject() || right.IsObject() {
		m.Expose(a, heap.Alias)
		m.Expose(b, heap.Alias)
		return m.NewUnknown(heap.TArray, heap.FromOutside)
	}
	id := m.CopyArray(a.ID)
	open := left.Has(heap.Open) || right.Has(heap.Open)
	right.Entries(func(key heap.Value, slot heap.Slot) {
		switch {
		case m.Get(id).Find(key) >= 0:
		case open && !m.Assumes(Isolation):
			m.Expose(slot.Value, heap.UnknownKey)
			m.Expose(key, heap.UnknownKey)
		default:
			m.copySlot(m.Add(id, key), slot)
		}
	})
	if open {
		m.Edit(id).Flags |= heap.Open
	}
	return heap.To(id)
}

// copySlot fills a new entry as a copy of an array does, keeping the history of the original.
func (m *Machine) copySlot(loc heap.Loc, from heap.Slot) {
	from.Value = m.CopyElement(from.Value)
	m.EditSlots(loc.Cell).Slots[loc.At] = from
}
