package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// The slots of a generator.
const (
	generatorFrame = iota
	generatorValue
	generatorKey
	generatorResult
	generatorPC // where it goes on: zero before it starts, generatorOver after it ends
	generatorNextKey
	generatorInnerValue // lent by the generator that it yields from, in place of its own
	generatorInnerKey
	generatorSlots

	generatorOver = -1
)

var generatorKeys = []heap.Value{
	heap.Text("(frame)"), heap.Text("(value)"), heap.Text("(key)"), heap.Text("(result)"), heap.Text("(pc)"), heap.Text("(next key)"),
	heap.Text("(inner value)"), heap.Text("(inner key)"),
}

// suspended is what a generator's frame posts when it yields.
var suspended = heap.Value{Kind: heap.Token, N: -1}

func (m *Machine) newGenerator(frame heap.ID) heap.Value {
	id, c := m.New(heap.Plain, heap.TObject, generatorSlots)
	c.Class, c.Keys, c.Flags, c.Handle = m.BuiltinClass("generator"), generatorKeys, heap.ExactClass, m.newHandle()
	if !m.Assumes(LinksOnly) && len(m.Get(frame).Meta.(frameInfo).fn.Guards) > 0 {
		c.Flags |= heap.Finalizes // its finally blocks run when it is freed
	}
	for at, v := range [...]heap.Value{heap.To(frame), heap.Nil, heap.Nil, heap.Nil, heap.IntValue(0), heap.IntValue(0), suspended, suspended} {
		m.Swap(heap.Loc{Cell: id, At: int32(at)}, v)
	}
	m.policy.Chose(heap.To(id))
	m.lendUnbound(frame, true)
	if this := (heap.Loc{Cell: frame, At: ir.ThisSlot}); m.At(heap.Loc{Cell: frame, At: ir.ClosureSlot}).Kind != heap.Undef {
		m.lend(this, m.At(this)) // the closure holds it for the frame
	}
	return heap.To(id)
}

// lendUnbound stops or starts counting what a generator binds only when it starts: a closure's captures,
// and in PHP 5 its parameters.
func (m *Machine) lendUnbound(frame heap.ID, lent bool) {
	fn := FuncOf(m.Get(frame))
	mark := func(at ir.Operand) {
		if slot := &m.EditSlots(frame).Slots[at]; slot.ID != 0 && slot.Lent != lent {
			if slot.Lent = lent; lent {
				m.Edit(slot.ID).Lent++
			} else {
				m.Edit(slot.ID).Lent--
			}
		}
	}
	for _, capture := range fn.Captures {
		mark(capture.Inner)
	}
	for i := 0; m.Boxed() && i < len(fn.Params); i++ {
		mark(ir.FirstVar + int32(i))
	}
}

// generatorAt returns where a generator goes on, if its state is known.
func (m *Machine) generatorAt(id heap.ID) (pc int32, ok bool) {
	c := m.Get(id)
	if c == nil || len(c.Slots) != generatorSlots || c.Has(heap.Open) || &c.Keys[0] != &generatorKeys[0] {
		return 0, false
	}
	at := c.Slots[generatorPC].Value
	if frame := m.CellOf(c.Slots[generatorFrame].Value); at.N != generatorOver && (frame == nil || frame.Sort != heap.Frame) {
		return 0, false
	}
	return int32(at.N), at.Kind == heap.Int
}

func (m *Machine) setGenerator(id heap.ID, at int32, v heap.Value) {
	if c := m.Get(id); c != nil && len(c.Slots) == generatorSlots {
		old := c.Slots[at]
		m.Swap(heap.Loc{Cell: id, At: at}, v)
		m.ReleaseSlot(old)
	} else {
		m.Lose(v, heap.UnknownCall)
	}
}

// resume runs a generator to its next yield. It takes over v, which is sent in or, with thrown, thrown in.
func (m *Machine) resume(id heap.ID, v heap.Value, thrown bool) {
	pc, ok := m.generatorAt(id)
	if !ok || m.Spent() || m.Act.Depth > m.limits.Resumed {
		m.Lose(v, heap.UnknownCall)
		if !m.Assumes(Isolation) || !ok {
			m.Expose(heap.To(id), heap.UnknownCall)
			m.RunUnseenCode(heap.UnknownCall)
		}
		return
	}
	if pc == generatorOver || m.State.Flow != Running {
		if thrown {
			m.throw(v)
		} else {
			m.Drop(v)
		}
		return
	}
	frame := m.Retain(m.At(heap.Loc{Cell: id, At: generatorFrame}))
	info := m.Get(frame.ID).Meta.(frameInfo)
	act := m.activate(Target{Fn: info.fn, Scope: info.scope, static: info.static}, frame.ID)
	act.Owner, act.argc = id, info.argc
	m.setGenerator(id, generatorPC, m.NewSymbol(heap.TInt)) // it cannot be resumed while it runs
	m.lendUnbound(frame.ID, false)
	m.setGenerator(id, generatorInnerValue, suspended)
	m.setGenerator(id, generatorInnerKey, suspended)
	if pc > 0 {
		pc-- // the Yield runs again, and finds what was sent
		m.Release(m.Swap(heap.Loc{Cell: m.transit}, v))
		m.resuming, m.resumingThrown = true, thrown
	}
	m.nested(act, pc)
	if m.State.Flow != Dead {
		m.afterResume(id, frame)
	}
}

func (m *Machine) afterResume(id heap.ID, frame heap.Value) {
	if m.State.Flow == Running {
		result := m.takeFromTransit()
		if result == suspended {
			m.Drop(frame)
			return
		}
		if _, ok := m.generatorAt(id); !ok && !m.Assumes(Isolation) && m.Get(id) != nil && m.TypesHere(result) == heap.TAny {
			m.Lose(result, heap.Branches) // some paths yielded and some returned
			m.Lose(frame, heap.Branches)
			m.Expose(heap.To(id), heap.Branches)
			m.ForgetAll(id, heap.Branches)
			return
		}
		m.setGenerator(id, generatorResult, result)
	}
	m.setGenerator(id, generatorPC, heap.IntValue(generatorOver))
	m.setGenerator(id, generatorFrame, heap.Nil)
	m.Drop(frame)
}

// receiveSent finishes a yield. Within yield from, what is sent or thrown goes on to the inner generator.
func (m *Machine) receiveSent(in *ir.Instr, sent heap.Value, thrown bool) {
	if in.X&ir.Keep != 0 && (!thrown || m.IsInstance(m.Deref(sent), "throwable", nil) != No) {
		if inner := m.CellOf(m.At(m.Slot(in.A - 2))); inner != nil && inner.IsObject() && ClassOf(inner) != nil && ClassOf(inner).Is("generator") {
			m.resume(m.peek(in.A-2).ID, sent, thrown)
			m.setTemp(in.A-1, heap.IntValue(0)) // it has moved on already
			return
		}
	}
	switch {
	case thrown:
		m.throw(sent)
	case in.X&ir.Keep == 0:
		m.setTemp(in.A, sent)
	default:
		m.Drop(sent)
	}
}

func (m *Machine) yield(in *ir.Instr) {
	id := m.Act.Owner
	if m.resuming {
		m.resuming = false
		m.receiveSent(in, m.takeFromTransit(), m.resumingThrown)
		return
	}
	value, key := heap.Nil, heap.Value{}
	if in.B != ir.None {
		value = m.take(in.B)
	}
	if in.C != ir.None {
		key = m.Own(m.take(in.C))
	}
	if id == 0 { // the root: whoever iterates may do anything before it goes on
		m.Lose(value, heap.UnknownCall)
		m.Lose(key, heap.UnknownCall)
		m.foreignCode(heap.UnknownCall)
		if in.X&ir.Keep == 0 {
			m.setTemp(in.A, m.Unknown(heap.TAny, heap.UnknownCall))
		}
		return
	}
	next := m.NewSymbol(heap.TInt)
	if c := m.Get(id); c != nil && len(c.Slots) == generatorSlots {
		next = c.Slots[generatorNextKey].Value
	}
	if key.Kind == heap.Undef {
		key = m.Own(next)
	}
	if bare := m.Deref(key); bare.Kind == heap.Int && next.Kind == heap.Int && bare.N >= next.N && in.X&ir.Keep == 0 {
		m.setGenerator(id, generatorNextKey, heap.IntValue(bare.N+1))
	}
	if element := m.delegatedElement(in); element.Kind == heap.Ref {
		m.Drop(value)
		value = m.Retain(element)
	}
	if value.Kind != heap.Ref || m.Boxed() {
		value = m.Own(value)
	}
	if _, delegates := m.generatorAt(m.peekIf(in.X&ir.Keep != 0, in.A-2).ID); delegates && m.Get(id) != nil && len(m.Get(id).Slots) == generatorSlots {
		m.lend(heap.Loc{Cell: id, At: generatorInnerValue}, value)
		m.lend(heap.Loc{Cell: id, At: generatorInnerKey}, key)
	} else {
		m.setGenerator(id, generatorValue, value)
		m.setGenerator(id, generatorKey, key)
	}
	m.setGenerator(id, generatorPC, heap.IntValue(int64(m.State.PC)))
	if m.State.Flow == Running {
		m.policy.Suspended(id)
		m.putInTransit(suspended)
		m.State.Flow = Returning
	}
}

// delegatedElement returns the slot's content that a yield from an array is at: a reference is passed on as one.
func (m *Machine) delegatedElement(in *ir.Instr) heap.Value {
	if array := m.CellOf(m.peekIf(in.X&ir.Keep != 0, in.A-2)); array != nil && array.Types == heap.TArray {
		if next := m.peek(in.A - 1); next.Kind == heap.Int && next.N > 0 && next.N <= int64(len(array.Slots)) {
			return array.Slots[next.N-1].Value
		}
	}
	return heap.Value{}
}

func (m *Machine) peekIf(wanted bool, o ir.Operand) heap.Value {
	if !wanted {
		return heap.Value{}
	}
	return m.peek(o)
}

func (m *Machine) endYieldFrom(in *ir.Instr) {
	result := heap.Nil
	if inner := m.peek(in.B); m.TypesHere(inner) != heap.TArray {
		if _, ok := m.generatorAt(inner.ID); ok {
			result = m.Load(m.Get(inner.ID).Slots[generatorResult].Value)
		} else {
			result = m.Unknown(heap.TAny, heap.UnknownCall)
		}
	}
	m.done(in.B)
	m.done(in.B + 1)
	m.setTemp(in.A, result)
}

// delegated is the Meta of a generator that another yields from.
type delegated struct{}

// noteDelegation is told of the subject of each iteration. The engine keeps generators that share one in a tree, which is not modelled.
func (m *Machine) noteDelegation(subject heap.Value) {
	if pc, ok := m.generatorAt(m.Deref(subject).ID); ok && pc != generatorOver && !m.Assumes(LinksOnly) {
		m.driveFromOutside(m.Deref(subject).ID)
		if m.Act.Fn.Code[m.Act.PC+2].X&ir.Keep != 0 {
			m.Edit(m.Deref(subject).ID).Meta = delegated{}
		}
	}
}

// driveFromOutside comes before code moves a generator on, unless that code is its yield from.
func (m *Machine) driveFromOutside(id heap.ID) {
	if pc, _ := m.generatorAt(id); pc != generatorOver && m.Get(id) != nil && m.Get(id).Meta == (delegated{}) {
		m.GiveUp()
	}
}

// startGenerator runs a generator to its first yield, if it has not begun.
func (m *Machine) startGenerator(id heap.ID) {
	if pc, ok := m.generatorAt(id); pc == 0 || !ok {
		m.resume(id, heap.Nil, false)
	}
}

// generatorPart returns, owned, the current value or key of a generator.
func (m *Machine) generatorPart(id heap.ID, at int32) heap.Value {
	switch pc, ok := m.generatorAt(id); {
	case !ok:
		m.ExposeContents(heap.To(id), heap.UnknownCall)
		return m.Unknown(heap.TAny, heap.UnknownCall)
	case pc == generatorOver && at != generatorResult:
		return heap.Nil
	default:
		return m.Load(m.Get(id).Slots[m.yieldedSlot(id, at)].Value)
	}
}

// yieldedSlot returns where a part of a generator is now: within yield from, the inner one lends it.
func (m *Machine) yieldedSlot(id heap.ID, at int32) int32 {
	if at != generatorResult && m.Get(id).Slots[generatorInnerValue].Value != suspended {
		return at - generatorValue + generatorInnerValue
	}
	return at
}

// abandonGenerator runs the finally blocks that a suspended generator is inside.
func (m *Machine) abandonGenerator(id heap.ID) {
	pc, ok := m.generatorAt(id)
	if ok && (pc <= 0 || m.CellOf(m.Get(id).Slots[generatorFrame].Value).Meta.(frameInfo).fn.GuardAt(pc-1).Handler < 0) {
		return
	}
	m.resume(id, m.NewObject(m.BuiltinClass("stdclass")), true) // no catch takes what is not Throwable
	if pc, ok := m.generatorAt(id); ok && pc != generatorOver { // it yields in a finally block, which is an error
		m.GiveUp()
	}
	if m.State.Flow == Throwing {
		m.State.Flow = Running
		m.Drop(m.takeFromTransit())
	}
}
