package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// Intent is what a slot is fetched for.
type Intent uint8

const (
	Updating    Intent = iota // its value matters, and it is made if missing
	Overwriting               // it is made if missing
	Unsetting                 // it is not made
)

// access carries out an instruction that names a place.
func (m *Machine) access(in *ir.Instr) {
	steps := m.Act.Fn.Steps(m.Act.PC)
	m.State.PC += int32(len(steps))
	result := heap.Nil
	switch in.Op {
	case ir.Read:
		if in.X == ir.Keep && !m.Boxed() && m.TypesHere(m.Raw(in.C)) == heap.TString { // destructuring takes no characters
			break
		}
		result = m.load(m.read(in.C, steps, in.X&ir.Quiet != 0))
	case ir.Isset:
		q := question{kind: hasType, types: heap.TNull, a: m.Deref(m.probe(in.C, steps))}
		answer := m.ask(q)
		m.doneWith(in.C, steps)
		m.decide(in.A, q, answer, true)
		return
	case ir.Send:
		result = m.send(in, steps)
	case ir.MakeRef:
		result = m.makeRef(in, steps)
	case ir.Bind:
		result = m.bindPlace(in, steps)
	case ir.Unset:
		m.unset(in.C, steps)
	case ir.Assign:
		result = m.assignOperand(in, steps)
	default:
		result = m.modify(in, steps)
	}
	if in.X&ir.Keep == 0 || in.Op == ir.Modify {
		m.doneWith(in.C, steps)
	}
	m.setTemp(in.A, result)
}

func (m *Machine) doneWith(root ir.Operand, steps []ir.Instr) {
	for i := range steps {
		m.done(steps[i].B)
		m.done(steps[i].C)
	}
	m.done(root)
}

// rootOf returns the slot that a place starts at, and the steps from there.
func (m *Machine) rootOf(root ir.Operand, steps []ir.Instr, write bool) (heap.Loc, []ir.Instr) {
	if root >= 0 {
		loc := m.Slot(root)
		if (root == ir.ThisSlot || m.State.openVars || m.State.foreign && m.isEntry()) && len(steps) > 0 {
			m.Raw(root)
		}
		return loc, steps
	}
	if root != ir.None {
		return m.Temporary(m.take(root)), steps
	}
	step, name := &steps[0], m.peek(steps[0].B)
	switch {
	case step.Op == ir.StepStatic:
		return m.staticProperty(step), steps[1:]
	case name.Known() && step.Op == ir.StepGlobal:
		return m.globalVariable(scalar.String(name)), steps[1:]
	case name.Known():
		return m.variable(m.Act, scalar.String(name)), steps[1:]
	}
	scope := m.Act
	if step.Op == ir.StepGlobal {
		scope = m.globalScope()
	}
	if write {
		m.forgetScope(scope, heap.Dynamic)
	} else {
		m.exposeScope(scope, heap.Dynamic)
	}
	return m.unknownSlot(heap.Dynamic), steps[1:]
}

// unknownSlot returns a slot that stands for one that could be anywhere outside.
func (m *Machine) unknownSlot(why heap.Reason) heap.Loc {
	return m.Temporary(m.WrapUnknown(m.NewUnknown(heap.TAny, why), heap.MaybeRef, why))
}

// read returns what a place holds, without counting it.
func (m *Machine) read(root ir.Operand, steps []ir.Instr, quiet bool) heap.Value {
	var v heap.Value
	if root != ir.None {
		v = m.Raw(root)
	} else {
		var loc heap.Loc
		loc, steps = m.rootOf(root, steps, false)
		v = m.At(loc)
	}
	for i := range steps {
		v = m.readStep(v, &steps[i], quiet)
	}
	return v
}

// probe is read for isset, which asks a magic method or ArrayAccess about the last step and no more.
func (m *Machine) probe(root ir.Operand, steps []ir.Instr) heap.Value {
	n := len(steps) - 1
	if n < 0 || steps[n].Op > ir.StepProp {
		return m.read(root, steps, true)
	}
	base, key := m.read(root, steps[:n], true), m.Raw(steps[n].B)
	var exists heap.Value
	switch {
	case steps[n].Op == ir.StepDim && m.isArrayAccess(m.Deref(base)) && !m.IsNativeStorage(base):
		exists = m.callOffset(base, "offsetexists", key)
	case steps[n].Op == ir.StepProp && m.usesMagic(m.Deref(base), m.Deref(key), "__isset"):
		exists = m.callMagic(base, "__isset", key)
	default:
		return m.readStep(base, &steps[n], true)
	}
	return m.unlessFalse(m.Hold(exists), func() heap.Value { return heap.BoolValue(true) })
}

// unlessFalse returns null if a method has said that something is missing, and otherwise asks for it.
func (m *Machine) unlessFalse(exists heap.Value, get func() heap.Value) heap.Value {
	switch m.Truth(m.Deref(exists)) {
	case No:
		return heap.Nil
	case Yes:
		return get()
	}
	v := get()
	if m.Assumes(NoErrors) && v.Kind != heap.True {
		return v
	}
	m.Expose(v, heap.Branches)
	return m.Hold(m.Unknown(m.TypesOf(v)|heap.TNull, heap.Branches))
}

func (m *Machine) readStep(base heap.Value, step *ir.Instr, quiet bool) heap.Value {
	if quiet {
		copy(m.probed[1:], m.probed[:])
		m.probed[0] = m.Deref(base).ID
	}
	if step.Op == ir.StepDim {
		return m.readElement(base, m.keyFor(base, step), quiet)
	}
	return m.readProperty(base, m.keyFor(base, step), quiet)
}

// locate fetches all but the last step of a place for writing. last is nil for a bare variable.
func (m *Machine) locate(root ir.Operand, steps []ir.Instr, why Intent) (base heap.Loc, last *ir.Instr) {
	base, steps = m.rootOf(root, steps, true)
	if len(steps) == 0 {
		return base, nil
	}
	for i := range len(steps) - 1 {
		if steps[i].Op == ir.StepProp && steps[i+1].Op == ir.StepProp && m.holdsObject(base, &steps[i]) && !m.lacksProperty(base, &steps[i]) {
			held := len(m.scratch)
			object := m.Deref(m.readStep(m.At(base), &steps[i], why == Unsetting))
			if base = m.Temporary(m.Retain(object)); !m.Assumes(LinksOnly) && m.TypesOf(object) == heap.TObject && len(m.scratch) > held {
				m.lend(base, object) // the property holds it, or else the result of __get() does
			}
		} else {
			base = m.fetch(base, &steps[i], why)
		}
	}
	return base, &steps[len(steps)-1]
}

// holdsObject reports whether the property at a step can only be read on the way to one of its own.
func (m *Machine) holdsObject(base heap.Loc, step *ir.Instr) bool {
	c := m.CellOf(m.At(base))
	if c == nil || m.Engine.Has(zend.ThrowsWhereItWarned) {
		return true
	}
	at := c.Find(m.peek(step.B))
	return c.Has(heap.Open) && (at < 0 || m.TypesOf(c.Slots[at].Value) != heap.TNull)
}

// lacksProperty reports whether the property at a step is sure to be missing, so that a write on the way makes it.
func (m *Machine) lacksProperty(base heap.Loc, step *ir.Instr) bool {
	if m.Assumes(LinksOnly) || m.ExactClass(m.At(base)) == nil || m.CellOf(m.At(base)).Has(heap.Open) {
		return false
	}
	p, ok := m.member(m.At(base), m.Raw(step.B), false)
	return ok && !p.set && p.key.Known() && p.class.Getter == nil && (p.prop == nil || !isDeclared(p.prop.Type) && p.prop.Get == nil)
}

func (m *Machine) fetch(base heap.Loc, step *ir.Instr, why Intent) heap.Loc {
	switch {
	case step == nil:
		return base
	case m.State.Flow != Running || m.Get(base.Cell) == nil:
		return m.Temporary(heap.Nil)
	case step.Op == ir.StepDim:
		return m.fetchStep(base, step, why)
	default:
		return m.FetchProperty(base, m.keyFor(m.At(base), step), why)
	}
}

// assignOperand carries out an Assign. Like the engine, it reads a variable only once the place is fetched.
func (m *Machine) assignOperand(in *ir.Instr, steps []ir.Instr) heap.Value {
	base, last := m.locate(in.C, steps, Updating)
	wanted := in.A != ir.None
	switch {
	case m.State.Flow != Running:
		return m.take(in.B)
	case wanted && last != nil && last.Op == ir.StepDim && m.TypesHere(m.At(base)) == heap.TString:
		m.Drop(m.assign(base, last, m.take(in.B), false))
		return m.writtenCharacter(m.Deref(m.At(base)), m.peek(last.B))
	case last == nil || m.IsTemp(in.B) || m.Boxed() && in.B < 0 || !m.Boxed() && in.B == ir.ThisSlot:
		return m.assign(base, last, m.take(in.B), wanted)
	case m.assignSpecial(base, last, m.Raw(in.B)):
		return m.take(in.B)
	case last.Op == ir.StepDim:
		loc := m.fetch(base, last, Overwriting)
		return m.store(loc, nil, m.take(in.B), wanted)
	}
	result := m.store(base, last, m.take(in.B), wanted)
	if m.Boxed() { // PHP 5 holds the variable's zval meanwhile, which ends a reference with one holder
		m.Release(m.Retain(m.Raw(in.B)))
	}
	return result
}

// assignSpecial runs the code that handles a write, if there is any. It borrows v.
func (m *Machine) assignSpecial(base heap.Loc, last *ir.Instr, v heap.Value) bool {
	if last.Op == ir.StepDim {
		return m.assignSpecialElement(base, last, v)
	}
	return m.assignSpecialProperty(base, m.Raw(last.B), v)
}

// assign stores an owned temporary at the last step of a place. If wanted, it returns the result, owned.
func (m *Machine) assign(base heap.Loc, last *ir.Instr, v heap.Value, wanted bool) heap.Value {
	if m.State.Flow != Running || last != nil && m.assignSpecial(base, last, v) {
		return v
	}
	return m.store(base, last, v, wanted)
}

func (m *Machine) store(base heap.Loc, last *ir.Instr, v heap.Value, wanted bool) heap.Value {
	loc := m.fetch(base, last, Overwriting)
	if v = m.coerceFor(loc, v); m.State.Flow != Running || m.Get(loc.Cell) == nil {
		return v
	}
	m.ForgetRefAliases(loc)
	old := m.Assign(loc, v)
	m.spreadDoubt(loc)
	if ref := m.At(loc); ref.Kind == heap.Ref {
		m.spreadDoubt(heap.Loc{Cell: ref.ID})
	}
	result := heap.Nil
	if wanted {
		result = m.Load(m.At(loc))
	}
	m.NoteWrite(loc, old)
	if last != nil && last.Op == ir.StepProp && m.Boxed() { // PHP 5 holds the value meanwhile, so it becomes a root
		m.Release(m.Retain(m.At(loc)))
	}
	m.Release(old)
	return result
}

// Write assigns an owned temporary to a slot.
func (m *Machine) Write(loc heap.Loc, v heap.Value) { m.Drop(m.assign(loc, nil, v, false)) }

func (m *Machine) modify(in *ir.Instr, steps []ir.Instr) heap.Value {
	op := syntax.Op(in.X &^ ir.Post)
	if len(steps) == 0 {
		m.Raw(in.C)
	}
	base, last := m.locate(in.C, steps, Updating)
	if last != nil && last.Op == ir.StepDim && !m.Assumes(LinksOnly) {
		switch holder := m.At(base); {
		case m.TypesHere(holder) == heap.TString && m.fails("error"):
			return heap.Nil
		case in.B == ir.None && m.isArrayAccess(m.Deref(holder)) && m.stepsInPlace(holder),
			m.TypesHere(holder) == heap.TArray && m.catches() && !m.Boxed(): // the element is there even if the operator throws
			base, last = m.fetch(base, last, Updating), nil
		}
	}
	old := m.At(base)
	wasSet := old.Kind != heap.Undef
	if last != nil && last.B == ir.None && !m.isArrayAccess(m.Deref(old)) {
		old = heap.Nil
	} else if last != nil {
		old = m.readStep(old, last, false)
	}
	old = m.Retain(m.Deref(old))
	var v heap.Value
	switch {
	case in.B != ir.None && op == syntax.Add && m.TypesHere(old) == heap.TArray && old == m.peek(in.B) && !m.Boxed():
		v = m.Retain(old) // adding an array to itself does not separate it
	case in.B != ir.None:
		if c := m.CellOf(old); op == syntax.Add && c != nil && c.Types == heap.TArray && c.RC == 2 && !c.Has(heap.Outside) && !m.Boxed() {
			for _, slot := range c.Slots { // += on an array that is not shared copies nothing, so its references stay
				if slot.Kind == heap.Ref {
					m.Hold(m.Retain(slot.Value))
				}
			}
		}
		if op == syntax.Add && m.Probably(old, heap.TArray) ||
			op == syntax.Concat && m.TypesHere(old) == heap.TString && m.isNonEmpty(m.peek(in.B)) {
			m.noteExtended(old, 1)
		}
		v = m.operate(op, old, m.peek(in.B))
		if op == syntax.Add && !m.Assumes(Isolation) && mayBeOneArray(m.CellOf(old), m.CellOf(m.peek(in.B))) {
			m.Inherit(v, heap.Alias)
		}
	default:
		v = m.stepped(op, old)
		if holder := m.At(base); old.Kind == heap.Int && v.Kind == heap.Float && (len(steps) > 0 || holder.Kind == heap.Ref && m.Get(holder.ID).Has(heap.Typed)) {
			m.mayRaise("typeerror") // a typed property may not overflow
		}
	}
	post := in.X&ir.Post != 0
	if !post {
		m.Drop(old)
	}
	if wasSet && last != nil && m.State.Flow == Running && m.At(base).Kind == heap.Undef { // unseen code ran meanwhile, and the container was forgotten
		base, last = m.locate(in.C, steps, Updating)
	}
	result := m.assign(base, last, v, in.A != ir.None && !post)
	m.done(in.B)
	if post {
		m.Drop(result)
		return orNull(old)
	}
	return result
}

func mayBeOneArray(left, right *heap.Cell) bool {
	return left != nil && (left.Has(heap.Symbolic) || left.Has(heap.Outside|heap.Immutable) && right != nil && right.Has(heap.Symbolic))
}

// stepsInPlace reports whether ++ and -- change what offsetGet() gives, and never call offsetSet().
func (m *Machine) stepsInPlace(object heap.Value) bool {
	class := ClassOf(m.CellOf(object))
	return class != nil && (!class.Native || m.IsNativeStorage(object))
}

func orNull(v heap.Value) heap.Value {
	if v.Kind == heap.Undef {
		return heap.Nil
	}
	return v
}

// makeRef carries out a MakeRef. The engine makes none for a result that is not used, or for a foreach over a Traversable.
func (m *Machine) makeRef(in *ir.Instr, steps []ir.Instr) heap.Value {
	loc := m.referent(in.C, steps)
	if next := &m.Act.Fn.Code[m.State.PC]; !m.Assumes(LinksOnly) && !m.Boxed() &&
		(next.Op == ir.IterInit && m.IsInstance(m.Deref(m.At(loc)), "traversable", nil) == Yes ||
			next.Op == ir.Stmt && next.X == ir.Leaving && m.Act.unused && len(m.Act.Fn.Guards) == 0 && !isDeclared(m.Act.Fn.Returns)) {
		return m.Load(m.At(loc))
	}
	ref := m.refTo(loc)
	m.policy.Referenced(loc)
	return ref
}

// referent fetches a place that a reference is to be made to.
func (m *Machine) referent(root ir.Operand, steps []ir.Instr) heap.Loc {
	base, last := m.locate(root, steps, Updating)
	loc := m.fetch(base, last, Updating)
	if m.At(loc).Kind == heap.Undef && len(steps) > 0 && !m.Assumes(NoErrors) {
		if t := m.typeOfSlot(loc); isDeclared(t) && t.Mask&heap.TNull == 0 && m.fails("error") {
			return m.Temporary(heap.Nil)
		}
	}
	return loc
}

// looseRef puts an owned value that is no variable in a reference of its own, as the engine does where it needs one.
func (m *Machine) looseRef(v heap.Value) heap.Value {
	if m.Boxed() || m.Assumes(LinksOnly) {
		return v
	}
	return m.Wrap(v, heap.IsRef)
}

// refTo is MakeRef, for a slot whose being a reference may be in doubt.
func (m *Machine) refTo(loc heap.Loc) heap.Value {
	if v := m.At(loc); v.Kind == heap.Ref && m.Get(v.ID).Has(heap.MaybeRef) {
		m.Inherit(v, m.Get(v.ID).Doubt.Reason)
	}
	ref := m.MakeRef(loc)
	m.spreadDoubt(loc)
	m.noteTyped(loc)
	if m.Assumes(LinksOnly) && loc.Cell == m.Act.Frame && m.Get(ref.ID).Meta == nil {
		if name := m.Act.Fn.VarName(loc.At); name != "" {
			m.Edit(ref.ID).Meta = VariableName("$" + name)
		}
	}
	return ref
}

func (m *Machine) noteTyped(loc heap.Loc) {
	if !m.Assumes(Isolation) && isDeclared(m.typeOfSlot(loc)) {
		m.Edit(m.At(loc).ID).Flags |= heap.Typed
	}
}

// bind points a slot at a reference that the caller owns.
func (m *Machine) bind(loc heap.Loc, ref heap.Value) {
	if m.Boxed() && m.At(loc) == ref { // $a = &$a leaves is_ref set
		m.Adjust(ref.ID, -1)
		return
	}
	if holder := m.Get(loc.Cell); holder.Sort == heap.Frame && len(holder.Slots) == 1 && m.sharedRef(m.At(loc)) != nil {
		m.Expose(ref, heap.UnknownKey) // an unknownSlot goes with the instruction, but the real one stays bound
		m.LostRefs = true
	}
	old := m.Swap(loc, ref)
	m.spreadDoubt(loc)
	m.noteTyped(loc)
	m.NoteWrite(loc, old)
	m.Release(old)
}

func (m *Machine) bindPlace(in *ir.Instr, steps []ir.Instr) heap.Value {
	ref := m.take(in.B)
	if before := &m.Act.Fn.Code[m.Act.PC-1]; before.Op == ir.Move && before.B == ir.ThisSlot {
		ref = m.looseRef(ref)
	}
	base, last := m.locate(in.C, steps, Updating)
	if last != nil && m.insists() && m.isOverloaded(m.At(base), last) {
		m.fetch(base, last, Updating)
		m.Raise("error")
	}
	if m.State.Flow != Running {
		return ref
	}
	if ref.Kind != heap.Ref || !m.Get(ref.ID).Has(heap.IsRef|heap.MaybeRef) {
		return m.assign(base, last, ref, in.A != ir.None) // a function that does not return by reference
	}
	loc := m.fetch(base, last, Overwriting)
	if m.State.Flow == Running && len(steps) > 0 && !m.Boxed() {
		ref = m.coerceThrough(ref, m.typeOfSlot(loc))
	}
	if m.State.Flow != Running {
		return ref
	}
	result := heap.Nil
	if in.A != ir.None {
		result = m.Load(ref)
	}
	m.bind(loc, ref)
	return result
}

// isOverloaded reports whether the last step of a place is sure to have no slot that could be bound.
func (m *Machine) isOverloaded(base heap.Value, last *ir.Instr) bool {
	class := m.ExactClass(base)
	if class == nil || m.Assumes(NoErrors) {
		return false
	}
	if last.Op == ir.StepDim {
		return !class.Native
	}
	p, _ := m.member(base, m.Raw(last.B), false)
	return m.needsMagic(p, "__get") || p.prop != nil && p.prop.Flags&syntax.Readonly != 0
}

func (m *Machine) unset(root ir.Operand, steps []ir.Instr) {
	base, last := m.locate(root, steps, Unsetting)
	switch {
	case m.State.Flow != Running:
	case last == nil:
		old := m.Swap(base, heap.Value{})
		m.EditSlots(base.Cell).Slots[base.At].Made = m.Now() // it is now known not to be set
		m.NoteWrite(base, old)
		m.Release(old)
	case last.Op == ir.StepDim:
		if key := m.keyFor(m.At(base), last); m.mayUnset(base, key, true) {
			m.unsetElement(base, key)
		}
	default:
		m.unsetProperty(m.At(base), m.Raw(last.B))
	}
}

// send passes a place as an argument.
func (m *Machine) send(in *ir.Instr, steps []ir.Instr) heap.Value {
	name := ""
	if in.X&ir.Shaped != 0 {
		name = m.Act.Fn.Const(m.Act.Fn.Code[m.Act.PC-1].B).S
	}
	writable := in.C != ir.ThisSlot && !ir.IsConst(in.C) || in.C == ir.ThisSlot && len(steps) > 0
	switch passing := m.targetIn(in.B).Passing(m, int(in.A-in.B-2), name); {
	case !writable || passing == No:
	case passing == Yes:
		return m.refTo(m.referent(in.C, steps))
	case len(steps) == 0 && m.Assumes(Isolation):
		if m.At(m.Slot(in.C)).Kind == heap.Undef {
			m.Fill(m.Slot(in.C), m.NewUnknown(heap.TAny, heap.UnknownCall))
		}
	case len(steps) == 0:
		v := m.load(m.Raw(in.C))
		m.forgetVariable(m.Slot(in.C), heap.UnknownCall)
		return v
	case !m.Assumes(Isolation):
		return m.sendUnsure(in, steps)
	}
	return m.Own(m.load(m.read(in.C, steps, false)))
}

// sendUnsure passes an element or property to a callee that may take it by reference.
func (m *Machine) sendUnsure(in *ir.Instr, steps []ir.Instr) heap.Value {
	v := m.load(m.read(in.C, steps, false))
	for n := len(steps) - 1; n >= 0; n-- {
		if steps[n].Op == ir.StepProp {
			if object := m.read(in.C, steps[:n], true); m.CellOf(object) != nil && !m.CellOf(object).Has(heap.Outside) {
				m.ForgetAll(m.Deref(object).ID, heap.UnknownCall)
			}
			return v
		}
	}
	if in.C >= 0 && !m.IsTemp(in.C) && in.C != ir.ThisSlot {
		m.forgetVariable(m.Slot(in.C), heap.UnknownCall)
	}
	return v
}
