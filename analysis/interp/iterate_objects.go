package interp

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// This file follows a foreach over an object: a built-in container, an Iterator, or plain properties.

func (m *Machine) nextOfObject(in *ir.Instr, position heap.Value) {
	object := m.At(m.Slot(in.B))
	id, c := m.Deref(object).ID, m.CellOf(object)
	class, first := ClassOf(c), position.Kind == heap.Int && position.N == 0
	switch {
	case class != nil && class.Is("iterator") && (position.Kind == heap.Int || m.isHeldCurrent(position)) && (in.X&ir.WantRef == 0 || !class.Native || class.Is("generator")):
		m.nextOfIterator(in, class, first)
	case class != nil && class.Is("weakmap") && position.Kind == heap.Int && in.X&ir.WantRef == 0 && !m.Assumes(LinksOnly) && !m.doubtWeak(id, heap.Loop) &&
		(first || int(position.N) <= len(c.Slots) && c.Slots[position.N-1].Kind != heap.Undef):
		m.nextWeak(in, id, int(position.N))
	case class == nil || class.Is("traversable") || c.Has(heap.Open) || position.Kind != heap.Int:
		if !m.Assumes(Isolation) {
			m.Expose(object, heap.UnknownCall)
			if class != nil && class.Is("weakmap") {
				m.doubtWeak(id, heap.Loop)
			}
			m.ForgetAll(id, heap.Loop)
			m.exposeStored()
			if class == nil || class.Is("traversable") {
				m.RunUnseenCode(heap.UnknownCall)
			}
		}
		m.nextUnknown(in, m.Deref(object))
	default:
		m.nextProperty(in, id, int(position.N))
	}
}

// isHeldCurrent reports whether a position is the table in which the engine's iterator keeps what current() gave.
func (m *Machine) isHeldCurrent(position heap.Value) bool {
	c := m.CellOf(position)
	return c != nil && c.Has(heap.Internal)
}

// holdsCurrent reports whether the engine keeps what an iterator's current() gave until it moves on.
func holdsCurrent(class *index.Class) bool {
	if class.Is("generator") || class.Is("arrayiterator") || class.Is("splheap") {
		return Overrides(class, "current")
	}
	return true
}

func (m *Machine) nextOfIterator(in *ir.Instr, class *index.Class, first bool) {
	object := m.At(m.Slot(in.B))
	position, temporary := m.Swap(m.Slot(in.B+1), heap.IntValue(1)), heap.Nil
	if m.Release(position); !first {
		m.Drop(m.CallMethod(object, "next"))
	} else if position == startOfTemporary {
		temporary = m.Retain(object)
	}
	valid := m.CallMethod(object, "valid")
	m.Drop(temporary)
	answer := m.Truth(m.Deref(valid))
	m.Drop(valid)
	if m.State.Flow != Running || !m.mayEnd(in, answer) {
		return
	}
	var current heap.Value
	if _, known := m.generatorAt(m.Deref(object).ID); known && in.X&ir.WantRef != 0 {
		current = m.MakeRef(heap.Loc{Cell: m.Deref(object).ID, At: generatorValue})
	} else {
		current = m.Own(m.CallMethod(object, "current"))
		m.State.lost = m.State.lost || in.X&ir.WantRef != 0
	}
	m.setTemp(in.A, current)
	switch {
	case current.ID == 0 || m.Assumes(LinksOnly) || !holdsCurrent(class):
	case m.Boxed() || class.Is("spldoublylinkedlist") || class.Is("recursiveiteratoriterator"):
		m.Expose(current, heap.Builtin)
	default:
		held := m.NewArray()
		m.Edit(held).Flags |= heap.Internal
		m.Append(held, m.Retain(current))
		m.setTemp(in.B+1, heap.To(held))
	}
	if in.X&ir.WithKey != 0 {
		m.setTemp(in.A+1, m.Own(m.CallMethod(object, "key")))
	}
}

func (m *Machine) nextProperty(in *ir.Instr, id heap.ID, from int) {
	m.ownTable(id)
	c := m.Get(id)
	order := m.listingOrder(c)
	for i := from; i < len(order); i++ {
		key, visible := m.visibleName(c, order[i], m.Act.Scope)
		if !visible {
			continue
		}
		m.Swap(m.Slot(in.B+1), heap.IntValue(int64(i+1)))
		if loc := (heap.Loc{Cell: id, At: int32(order[i])}); in.X&ir.WantRef != 0 {
			m.setTemp(in.A, m.refTo(loc))
		} else {
			m.setTemp(in.A, m.Load(m.At(loc)))
		}
		if in.X&ir.WithKey != 0 {
			m.State.lost = m.State.lost || strings.HasPrefix(key.S, "\x00") // a cast can give any object a mangled name
			m.setTemp(in.A+1, m.listedName(c, order[i], key))
		}
		return
	}
	m.State.PC = in.C
}

// nextStored goes on through a built-in container. If its array or its current entry has gone, each has its own quirk.
func (m *Machine) nextStored(in *ir.Instr, storage heap.Value, position int64) {
	object, at := m.At(m.Slot(in.B)), position&positionMask
	class, c := ClassOf(m.CellOf(object)), m.CellOf(storage)
	switch {
	case class.Is("spldoublylinkedlist"):
		m.nextLink(in, storage, position)
	case at > 0 && (walkOf(position).array != storage.ID || at > int64(len(c.Slots)) || c.Slots[at-1].Kind == heap.Undef), in.X&ir.WantRef != 0 && m.Deref(m.At(m.StorageOf(object))) != storage:
		m.giveUpPosition(in, storage)
	default:
		if m.nextElement(in, storage.ID, at); m.State.PC != in.C {
			m.Swap(m.Slot(in.B+1), walk{at: m.At(m.Slot(in.B + 1)).N, array: storage.ID}.value())
		}
	}
}

func (m *Machine) giveUpPosition(in *ir.Instr, subject heap.Value) {
	m.Release(m.Swap(m.Slot(in.B+1), m.NewSymbol(heap.TInt)))
	m.nextUnknown(in, subject)
}

func (m *Machine) nextLink(in *ir.Instr, storage heap.Value, position int64) {
	object, at := m.At(m.Slot(in.B)), position&positionMask
	edits, c := m.Deref(m.At(m.hidden(object, "edits"))), m.CellOf(storage)
	if edits.Kind != heap.Int || edits.N >= iterationOver>>positionBits || at > 0 && edits.N != position>>positionBits || hasGaps(c) {
		m.giveUpPosition(in, storage)
		return
	}
	// A stack's position counts down from the size that it had at the start.
	next, link := at+1, at
	if ClassOf(m.CellOf(object)).Is("splstack") {
		if next = at - 1; at == 0 {
			next = int64(c.Len)
		}
		link = next - 1
	}
	if link < 0 || link >= int64(c.Len) {
		m.State.PC = in.C
		return
	}
	m.Swap(m.Slot(in.B+1), heap.IntValue(edits.N<<positionBits|next))
	m.setTemp(in.A, m.Load(c.Slots[link].Value))
	if in.X&ir.WithKey != 0 {
		m.setTemp(in.A+1, heap.IntValue(link))
	}
}

// nextWeak goes on through a WeakMap.
func (m *Machine) nextWeak(in *ir.Instr, id heap.ID, from int) {
	c := m.Get(id)
	at := Occupied(c, from)
	if at >= len(c.Slots) {
		m.State.PC = in.C
		return
	}
	m.Swap(m.Slot(in.B+1), heap.IntValue(int64(at+1)))
	m.setTemp(in.A, m.Load(c.Slots[at].Value))
	if in.X&ir.WithKey != 0 {
		m.setTemp(in.A+1, m.Retain(heap.To(heap.ID(c.Keys[at].N))))
	}
}
