package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// An iteration is two temporaries: its subject, and its position, which is unknown once paths disagree.
const iterationOver = 1 << 40

// maxSearchElements is the size past which a ring search stops a foreach over a known array early.
const maxSearchElements = 16

// The position in a linked list also holds how often the list had been relinked when the iteration began.
const (
	positionBits = 24
	positionMask = 1<<positionBits - 1
)

// iteratesStorage reports whether foreach over an object simply goes through its stored array.
// A container that is its own iterator runs its methods instead, unless only its links matter.
func (m *Machine) iteratesStorage(c *heap.Cell) bool {
	class := classOf(c)
	if class == nil || !class.Native || overrides(class, "getiterator", "current", "next", "key", "valid", "rewind") {
		return false
	}
	return class.Is("arrayobject") || class.Is("spldoublylinkedlist") || class.Is("splfixedarray") ||
		m.Presume && (class.Is("arrayiterator") || class.Is("splobjectstorage"))
}

// openIteration turns an owned subject into what the iteration holds.
func (m *Machine) openIteration(v heap.Value, byRef bool) heap.Value {
	for range 8 {
		c := m.cell(v)
		if c == nil || !m.probably(v, heap.TObject) {
			break
		}
		m.narrow(m.Deref(v), heap.TObject|heap.TScalar)
		class := classOf(c)
		m.st.handles.unsure = m.st.handles.unsure || class == nil || class.Is("traversable") // the engine's iterator takes one
		switch {
		case class == nil || m.iteratesStorage(c) || class.Is("weakmap"):
			return v
		case class.Is("iteratoraggregate"):
			inner := m.Own(m.callMethod(v, "getiterator"))
			m.Drop(v)
			v = inner
			continue
		case class.Is("generator"):
			m.startGenerator(m.Deref(v).ID)
		case class.Is("iterator"):
			m.Drop(m.callMethod(v, "rewind"))
		}
		return v
	}
	if !byRef && m.Boxed() && v.Kind == heap.Ref { // PHP 5 copies an array that anything else shares
		if box := m.Get(v.ID); box.RC > 2 && !box.Has(heap.IsRef|heap.Outside) && m.types(v) == heap.TArray {
			defer m.Drop(v)
			return m.Wrap(heap.To(m.CopyArray(m.Deref(v).ID)), 0)
		}
	}
	return v
}

func (m *Machine) iterInit(in *ir.Instr) {
	byRef := in.X&ir.WantRef != 0
	var v heap.Value
	if m.Boxed() && in.B >= 0 && !m.isTemp(in.B) && m.raw(in.B).Kind == heap.Ref {
		v = m.Retain(m.raw(in.B))
	} else {
		v = m.take(in.B)
	}
	if byRef && (v.Kind != heap.Ref || !m.Get(v.ID).Has(heap.IsRef|heap.MaybeRef)) {
		v = m.MakeRef(m.temporary(m.Own(v)))
	}
	v = m.openIteration(v, byRef)
	m.setTemp(in.A, v)
	m.setTemp(in.A+1, heap.IntValue(0))
	if byRef && m.types(v)&heap.TArray != 0 && !m.isArrayAccess(m.Deref(v)) {
		m.writableArray(m.slot(in.A), unsetting)
	}
	if m.Presume {
		m.chooseElements(m.elementsOf(m.slot(in.A)))
	}
}

// elementsOf returns the array that an iteration goes through, if it goes through one.
func (m *Machine) elementsOf(subject heap.Loc) heap.Value {
	v := m.At(subject)
	if c := m.cell(v); c != nil && c.IsObject() && m.iteratesStorage(c) {
		return m.storedIn(m.At(m.storageOf(v)))
	}
	return m.Deref(v)
}

// chooseElements gives an unknown array the few elements that a ring search takes it to have,
// once, so that a later loop that cleans up meets the same ones.
func (m *Machine) chooseElements(array heap.Value) {
	c := m.cell(array)
	if c == nil || c.IsObject() || !c.Has(heap.Open) || c.Has(heap.Exhausted) {
		return
	}
	if m.ask(question{kind: isTruthy, a: array}) != no {
		wanted := int32(1)
		if m.act == m.root && !m.rootIsInLoop() && m.loopWrites() {
			wanted = searchPasses
		}
		for range max(wanted-c.Len, 0) {
			m.fill(m.Add(array.ID, m.NewSymbol(heap.TInt|heap.TString)), m.unknownElement(c))
		}
	}
	m.Edit(array.ID).Flags |= heap.Exhausted
}

// loopWrites reports whether the foreach that is starting can carry anything from one pass to the next.
func (m *Machine) loopWrites() bool {
	code := m.act.fn.Code
	next := code[m.act.pc+2]
	for pc := m.act.pc + 3; next.Op == ir.IterNext && pc < next.C; pc++ {
		if op := code[pc].Op; op == ir.Call || (op == ir.Assign || op == ir.Bind) && code[pc+1].Op.IsStep() {
			return true
		}
	}
	return false
}

func (m *Machine) iterationIsFinite(st *State, iterator ir.Operand) bool {
	m.use(st)
	c, position := m.cell(m.At(m.slot(iterator))), m.At(m.slot(iterator+1))
	return c != nil && (!c.IsObject() || m.iteratesStorage(c)) && position.Kind == heap.Int && position.N&positionMask < maxSearchElements
}

func (m *Machine) iterNext(in *ir.Instr) {
	subject, position := m.slot(in.B), m.At(m.slot(in.B+1))
	v := m.elementsOf(subject)
	c := m.cell(v)
	switch {
	case c == nil || c.Types&heap.TContainer == 0 || position.N == iterationOver:
		m.st.pc = in.C
	case c.IsObject():
		m.nextOfObject(in, position)
	case position.Kind != heap.Int || c.Has(heap.Open) && !m.Presume:
		m.nextUnknown(in, v)
	case m.cell(m.At(subject)).IsObject() && !m.Presume:
		m.nextStored(in, v, position.N)
	case in.X&ir.WantRef != 0 && !m.Presume && !m.Boxed():
		m.nextByReference(in, v.ID, walkOf(position.N))
	default:
		m.nextElement(in, v.ID, position.N)
	}
}

func (m *Machine) nextElement(in *ir.Instr, id heap.ID, at int64) {
	c := m.Get(id)
	if at = int64(occupied(c, int(at))); at >= int64(len(c.Slots)) {
		m.st.pc = in.C
		return
	}
	m.Swap(m.slot(in.B+1), heap.IntValue(at+1))
	key, holder := c.Keys[at], m.cell(m.At(m.slot(in.B)))
	if m.Presume && c.Has(heap.Open) {
		m.search.unbounded = m.search.unbounded || m.act == m.root
		m.narrow(m.Deref(c.Slots[at].Value), ^heap.TNull)
	}
	switch {
	case in.X&ir.WantRef == 0:
		m.setTemp(in.A, m.Load(c.Slots[at].Value))
	case holder.IsObject():
		m.setTemp(in.A, m.refTo(heap.Loc{Cell: m.writableArray(m.storageOf(m.At(m.slot(in.B))), updating), At: int32(at)}))
	case !m.Presume && !m.Boxed() && !c.Has(heap.Outside|heap.Immutable): // the engine does not separate here
		m.setTemp(in.A, m.refTo(heap.Loc{Cell: id, At: int32(at)}))
	default:
		m.setTemp(in.A, m.refTo(heap.Loc{Cell: m.writableArray(m.slot(in.B), updating), At: int32(at)}))
	}
	if in.X&ir.WithKey == 0 {
		return
	}
	m.setTemp(in.A+1, m.Retain(key))
}

// nextUnknown goes on with an unknown element, and also ends the iteration.
func (m *Machine) nextUnknown(in *ir.Instr, subject heap.Value) {
	m.ExposeContents(subject, heap.Loop)
	if in.X&ir.WantRef != 0 && !m.cell(subject).IsObject() {
		if id := m.writableArray(m.slot(in.B), updating); id != 0 {
			m.ForgetAll(id, heap.Loop)
			subject = heap.To(id)
		}
	}
	element := *m.cell(subject)
	if !m.mayEnd(in, maybe) {
		return
	}
	v := m.unknownElement(&element)
	if in.X&ir.WantRef != 0 {
		v, m.LostRefs = m.WrapUnknown(v, heap.IsRef, heap.Loop), m.LostRefs || !m.symbolic
	}
	m.setTemp(in.A, m.fromOutside(v, heap.Loop))
	if in.X&ir.WithKey != 0 {
		types := heap.TInt | heap.TString
		if element.Types&heap.TObject != 0 && element.Probable()&heap.TArray == 0 {
			types = heap.TAny
		}
		m.setTemp(in.A+1, m.unknown(types, heap.Loop))
	}
}

// mayEnd leaves an iteration that is not valid, and reports whether the current path goes on in it.
func (m *Machine) mayEnd(in *ir.Instr, valid answer) bool {
	body := m.st.pc
	m.branch(question{kind: unanswerable}, valid, body, in.C)
	return m.st.pc == body && m.st.flow == running
}
