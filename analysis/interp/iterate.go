package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// An iteration is two temporaries: its subject, and its position, which is unknown once paths disagree.
const iterationOver = 1 << 40

// startOfTemporary is the first position in an object that is no variable's. Its temporary holds it until valid() has answered.
var startOfTemporary = heap.Value{Kind: heap.Int, Types: heap.TObject}

// The position in a linked list also holds how often the list had been relinked when the iteration began.
const (
	positionBits = 24
	positionMask = 1<<positionBits - 1
)

// iteratesStorage reports whether foreach over an object simply goes through its stored array.
// A container that is its own iterator runs its methods instead, unless only its links matter.
func (m *Machine) iteratesStorage(c *heap.Cell) bool {
	class := ClassOf(c)
	if class == nil || !class.Native || Overrides(class, "getiterator", "current", "next", "key", "valid", "rewind") {
		return false
	}
	return class.Is("arrayobject") || class.Is("spldoublylinkedlist") || class.Is("splfixedarray") ||
		m.Assumes(LinksOnly) && (class.Is("arrayiterator") || class.Is("splobjectstorage"))
}

// iteratorOf takes over an IteratorAggregate and returns, owned, its iterator.
func (m *Machine) iteratorOf(aggregate heap.Value, lent bool) heap.Value {
	holder := m.Temporary(aggregate)
	if lent && !m.Assumes(LinksOnly) {
		m.lend(holder, aggregate)
	}
	inner := m.Own(m.CallMethod(aggregate, "getiterator"))
	if c := m.Get(holder.Cell); c != nil {
		slot := c.Slots[0]
		m.Swap(holder, heap.Value{})
		if slot.Lent {
			m.ReleaseSlot(slot)
		} else {
			m.Drop(slot.Value)
		}
	}
	if m.State.Flow == Running && !m.Assumes(NoErrors) && m.IsInstance(m.Deref(inner), "traversable", nil) == No {
		m.fails("exception")
	}
	return inner
}

// openIteration turns an owned subject into what the iteration holds. lent says that it is a variable's,
// which the engine does not count again.
func (m *Machine) openIteration(v heap.Value, byRef, lent bool) heap.Value {
	aggregated := false
	for range maxAggregates {
		c := m.CellOf(v)
		if c == nil || !m.Probably(v, heap.TObject) {
			break
		}
		m.Narrow(m.Deref(v), heap.TObject|heap.TScalar)
		class := ClassOf(c)
		m.State.handles.unsure = m.State.handles.unsure || class == nil || class.Is("traversable") // the engine's iterator takes one
		switch {
		case class != nil && byRef && !m.Assumes(NoErrors) && (class.Is("splfixedarray") || class.Is("spldoublylinkedlist")):
			m.GiveUp() // what it throws depends on the version
		case class == nil || m.iteratesStorage(c) || class.Is("weakmap"):
			return v
		case class.Is("iteratoraggregate"):
			v = m.iteratorOf(v, lent)
			lent, aggregated = false, true
			continue
		case byRef && !m.Assumes(NoErrors) && class.Is("iterator") && !class.Is("generator") && !isArrayWrapper(class):
			m.State.lost = !m.fails("error") || m.State.lost
		case class.Is("generator"):
			m.startGenerator(m.Deref(v).ID)
		case class.Is("iterator"):
			if !lent && !aggregated && !m.Assumes(LinksOnly) && !m.Boxed() { // the temporary has it, besides the engine's iterator
				defer m.Drop(m.Retain(v))
			}
			m.Drop(m.CallMethod(v, "rewind"))
		}
		return v
	}
	if !byRef && m.Boxed() && v.Kind == heap.Ref { // PHP 5 copies an array that anything else shares
		if box := m.Get(v.ID); box.RC > 2 && !box.Has(heap.IsRef|heap.Outside) && m.TypesHere(v) == heap.TArray {
			defer m.Drop(v)
			return m.Wrap(heap.To(m.CopyArray(m.Deref(v).ID)), 0)
		}
	}
	return v
}

func (m *Machine) iterInit(in *ir.Instr) {
	byRef := in.X&ir.WantRef != 0
	var v heap.Value
	if m.Boxed() && in.B >= 0 && !m.IsTemp(in.B) && m.Raw(in.B).Kind == heap.Ref {
		v = m.Retain(m.Raw(in.B))
	} else {
		v = m.take(in.B)
	}
	if byRef && (v.Kind != heap.Ref || !m.Get(v.ID).Has(heap.IsRef|heap.MaybeRef)) {
		v = m.MakeRef(m.Temporary(m.Own(v)))
	}
	m.noteDelegation(v)
	subject, start := v, heap.IntValue(0)
	if v = m.openIteration(v, byRef, !m.IsTemp(in.B)); v == subject && m.IsTemp(in.B) && !m.Boxed() && !m.Assumes(LinksOnly) && m.TypesOf(v) == heap.TObject {
		start = startOfTemporary
	}
	m.setTemp(in.A, v)
	m.setTemp(in.A+1, start)
	if byRef && m.TypesHere(v)&heap.TArray != 0 && !m.isArrayAccess(m.Deref(v)) {
		m.WritableArray(m.Slot(in.A), Unsetting)
	}
	if m.Assumes(Samples) {
		m.chooseElements(m.elementsOf(m.Slot(in.A)))
	}
}

// elementsOf returns the array that an iteration goes through, if it goes through one.
func (m *Machine) elementsOf(subject heap.Loc) heap.Value {
	v := m.At(subject)
	if c := m.CellOf(v); c != nil && c.IsObject() && m.iteratesStorage(c) {
		return m.StoredIn(m.At(m.StorageOf(v)))
	}
	return m.Deref(v)
}

// chooseElements gives an unknown array the few elements that a ring search takes it to have,
// once, so that a later loop that cleans up meets the same ones.
func (m *Machine) chooseElements(array heap.Value) {
	c := m.CellOf(array)
	if c == nil || c.IsObject() || !c.Has(heap.Open) || c.Has(heap.Sampled) {
		return
	}
	if m.ask(question{kind: isTruthy, a: array}) != No {
		for range max(m.policy.SampleSize()-c.Len, 0) {
			m.addSample(array.ID)
		}
	}
	m.Edit(array.ID).Flags |= heap.Sampled
}

func (m *Machine) addSample(array heap.ID) {
	m.Fill(m.Add(array, m.NewSymbol(heap.TInt|heap.TString)), m.UnknownElement(m.Get(array)))
}

// ExtendSample gives the unknown array of an iteration one more element, if it has been given so many.
func (m *Machine) ExtendSample(iterator ir.Operand, size int32) {
	array := m.elementsOf(m.Slot(iterator))
	if c := m.CellOf(array); c != nil && c.Has(heap.Sampled) && c.Len == size {
		m.addSample(array.ID)
	}
}

func (m *Machine) iterNext(in *ir.Instr) {
	subject, position := m.Slot(in.B), m.At(m.Slot(in.B+1))
	v := m.elementsOf(subject)
	c := m.CellOf(v)
	switch {
	case c == nil || c.Types&heap.TContainer == 0 || position.N == iterationOver:
		m.State.PC = in.C
	case c.IsObject():
		m.nextOfObject(in, position)
	case position.Kind != heap.Int || c.Has(heap.Open) && !m.Assumes(Samples):
		m.nextUnknown(in, v)
	case m.CellOf(m.At(subject)).IsObject() && !m.Assumes(LinksOnly):
		m.nextStored(in, v, position.N)
	case in.X&ir.WantRef != 0 && !m.Assumes(LinksOnly) && !m.Boxed():
		m.nextByReference(in, v.ID, walkOf(position.N))
	default:
		m.nextElement(in, v.ID, position.N)
	}
}

func (m *Machine) nextElement(in *ir.Instr, id heap.ID, at int64) {
	c := m.Get(id)
	if at = int64(Occupied(c, int(at))); at >= int64(len(c.Slots)) {
		m.State.PC = in.C
		return
	}
	m.Swap(m.Slot(in.B+1), heap.IntValue(at+1))
	key, holder := c.Keys[at], m.CellOf(m.At(m.Slot(in.B)))
	if m.Assumes(Samples) && c.Has(heap.Open) {
		m.policy.Sampled()
		m.Narrow(m.Deref(c.Slots[at].Value), ^heap.TNull)
	}
	switch {
	case in.X&ir.WantRef == 0, m.TypesHere(heap.To(id))&heap.TArray == 0: // what is an object or false has no array to write to
		m.setTemp(in.A, m.Load(c.Slots[at].Value))
	case holder.IsObject():
		m.setTemp(in.A, m.refTo(heap.Loc{Cell: m.WritableArray(m.StorageOf(m.At(m.Slot(in.B))), Updating), At: int32(at)}))
	case !m.Assumes(LinksOnly) && !m.Boxed() && !c.Has(heap.Outside|heap.Immutable): // the engine does not separate here
		m.setTemp(in.A, m.refTo(heap.Loc{Cell: id, At: int32(at)}))
	default:
		m.setTemp(in.A, m.refTo(heap.Loc{Cell: m.WritableArray(m.Slot(in.B), Updating), At: int32(at)}))
	}
	if in.X&ir.WithKey == 0 {
		return
	}
	m.setTemp(in.A+1, m.Retain(key))
}

// nextUnknown goes on with an unknown element, and also ends the iteration.
func (m *Machine) nextUnknown(in *ir.Instr, subject heap.Value) {
	m.ExposeContents(subject, heap.Loop)
	if in.X&ir.WantRef != 0 && !m.CellOf(subject).IsObject() {
		if id := m.WritableArray(m.Slot(in.B), Updating); id != 0 {
			m.ForgetAll(id, heap.Loop)
			subject = heap.To(id)
		}
	}
	element := *m.CellOf(subject)
	if !m.mayEnd(in, Maybe) {
		return
	}
	v := m.UnknownElement(&element)
	if in.X&ir.WantRef != 0 {
		v, m.LostRefs = m.WrapUnknown(v, heap.IsRef, heap.Loop), m.LostRefs || !m.symbolic
	}
	m.setTemp(in.A, m.FromOutside(v, heap.Loop))
	if in.X&ir.WithKey != 0 {
		types := heap.TInt | heap.TString
		if element.Probable()&heap.TObject != 0 && (element.Probable()&heap.TArray == 0 || element.Types.Only(heap.TContainer|heap.TNull) || !m.Assumes(Hints)) {
			types = heap.TAny
		}
		m.setTemp(in.A+1, m.Unknown(types, heap.Loop))
	}
}

// mayEnd leaves an iteration that is not valid, and reports whether the current path goes on in it.
func (m *Machine) mayEnd(in *ir.Instr, valid Answer) bool {
	body := m.State.PC
	m.branch(question{kind: unanswerable}, valid, body, in.C)
	return m.State.PC == body && m.State.Flow == Running
}

// IterationPosition returns how far a foreach has come through an array or a built-in container, if that is known.
func (m *Machine) IterationPosition(iterator ir.Operand) (int64, bool) {
	c, position := m.CellOf(m.At(m.Slot(iterator))), m.At(m.Slot(iterator+1))
	return position.N & positionMask, c != nil && (!c.IsObject() || m.iteratesStorage(c)) && position.Kind == heap.Int
}

// EndIteration makes a foreach stop when it next asks for a value.
func (m *Machine) EndIteration(iterator ir.Operand) {
	m.Swap(m.Slot(iterator+1), heap.IntValue(iterationOver))
}
