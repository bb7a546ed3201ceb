package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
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
		if m.act == m.root && m.act.depthOfLoops() == 0 && m.loopWrites() {
			wanted = searchPasses
		}
		for range max(wanted-c.Len, 0) {
			m.fill(m.Add(array.ID, m.NewSymbol(heap.TInt|heap.TString)), m.unknownElement(c))
		}
	}
	m.Edit(array.ID).Flags |= heap.Exhausted
}

// depthOfLoops returns the number of loops around the current instruction.
func (act *activation) depthOfLoops() int {
	depth := 0
	for _, in := range act.fn.Code[act.pc:] {
		if in.Op == ir.Loop && in.C < act.pc {
			depth++
		}
	}
	return depth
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
	default:
		m.nextElement(in, v.ID, position.N)
	}
}

// nextStored goes on through a built-in container. If the entry it was at has gone, each has its own quirk.
func (m *Machine) nextStored(in *ir.Instr, storage heap.Value, position int64) {
	object, at := m.At(m.slot(in.B)), position&positionMask
	class, c := classOf(m.cell(object)), m.cell(storage)
	switch {
	case class.Is("spldoublylinkedlist"):
		m.nextLink(in, storage, position)
	case at > 0 && (at > int64(len(c.Slots)) || c.Slots[at-1].Kind == heap.Undef), in.X&ir.WantRef != 0 && m.Deref(m.At(m.storageOf(object))) != storage:
		m.giveUpPosition(in, storage)
	default:
		m.nextElement(in, storage.ID, at)
	}
}

func (m *Machine) giveUpPosition(in *ir.Instr, subject heap.Value) {
	m.Release(m.Swap(m.slot(in.B+1), m.NewSymbol(heap.TInt)))
	m.nextUnknown(in, subject)
}

func (m *Machine) nextLink(in *ir.Instr, storage heap.Value, position int64) {
	object, at := m.At(m.slot(in.B)), position&positionMask
	edits, c := m.Deref(m.At(m.hidden(object, "edits"))), m.cell(storage)
	if edits.Kind != heap.Int || edits.N >= iterationOver>>positionBits || at > 0 && edits.N != position>>positionBits || int(c.Len) != len(c.Slots) {
		m.giveUpPosition(in, storage)
		return
	}
	// A stack's position counts down from the size that it had at the start.
	next, link := at+1, at
	if classOf(m.cell(object)).Is("splstack") {
		if next = at - 1; at == 0 {
			next = int64(c.Len)
		}
		link = next - 1
	}
	if link < 0 || link >= int64(c.Len) {
		m.st.pc = in.C
		return
	}
	m.Swap(m.slot(in.B+1), heap.IntValue(edits.N<<positionBits|next))
	m.setTemp(in.A, m.Load(c.Slots[link].Value))
	if in.X&ir.WithKey != 0 {
		m.setTemp(in.A+1, heap.IntValue(link))
	}
}

// nextWeak goes on through a WeakMap.
func (m *Machine) nextWeak(in *ir.Instr, id heap.ID, from int) {
	c := m.Get(id)
	at := occupied(c, from)
	if at >= len(c.Slots) {
		m.st.pc = in.C
		return
	}
	m.Swap(m.slot(in.B+1), heap.IntValue(int64(at+1)))
	m.setTemp(in.A, m.Load(c.Slots[at].Value))
	if in.X&ir.WithKey != 0 {
		m.setTemp(in.A+1, m.Retain(heap.To(heap.ID(c.Keys[at].N))))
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

func (m *Machine) nextOfObject(in *ir.Instr, position heap.Value) {
	object := m.At(m.slot(in.B))
	id, c := m.Deref(object).ID, m.cell(object)
	class, first := classOf(c), position.Kind == heap.Int && position.N == 0
	switch {
	case class != nil && class.Is("iterator") && (position.Kind == heap.Int || m.isHeldCurrent(position)) && (in.X&ir.WantRef == 0 || !class.Native || class.Is("generator")):
		m.nextOfIterator(in, class, first)
	case class != nil && class.Is("weakmap") && position.Kind == heap.Int && in.X&ir.WantRef == 0 && !m.Presume && !m.doubtWeak(id, heap.Loop) &&
		(first || int(position.N) <= len(c.Slots) && c.Slots[position.N-1].Kind != heap.Undef):
		m.nextWeak(in, id, int(position.N))
	case class == nil || class.Is("traversable") || c.Has(heap.Open) || position.Kind != heap.Int:
		if !m.Presume {
			m.Expose(object, heap.UnknownCall)
			if class != nil && class.Is("weakmap") {
				m.doubtWeak(id, heap.Loop)
			}
			m.ForgetAll(id, heap.Loop)
			m.exposeStored()
			if class == nil || class.Is("traversable") {
				m.skip(heap.UnknownCall)
			}
		}
		m.nextUnknown(in, m.Deref(object))
	default:
		m.nextProperty(in, id, int(position.N))
	}
}

// isHeldCurrent reports whether a position is the table in which the engine's iterator keeps what current() gave.
func (m *Machine) isHeldCurrent(position heap.Value) bool {
	c := m.cell(position)
	return c != nil && c.Has(heap.Internal)
}

// holdsCurrent reports whether the engine keeps what an iterator's current() gave until it moves on.
func holdsCurrent(class *index.Class) bool {
	if class.Is("generator") || class.Is("arrayiterator") || class.Is("splheap") {
		return overrides(class, "current")
	}
	return true
}

func (m *Machine) nextOfIterator(in *ir.Instr, class *index.Class, first bool) {
	object := m.At(m.slot(in.B))
	m.Release(m.Swap(m.slot(in.B+1), heap.IntValue(1)))
	if !first {
		m.Drop(m.callMethod(object, "next"))
	}
	valid := m.callMethod(object, "valid")
	answer := m.truth(m.Deref(valid))
	m.Drop(valid)
	if m.st.flow != running || !m.mayEnd(in, answer) {
		return
	}
	var current heap.Value
	if _, known := m.generatorAt(m.Deref(object).ID); known && in.X&ir.WantRef != 0 {
		current = m.MakeRef(heap.Loc{Cell: m.Deref(object).ID, At: generatorValue})
	} else {
		current = m.Own(m.callMethod(object, "current"))
		m.st.lost = m.st.lost || in.X&ir.WantRef != 0
	}
	m.setTemp(in.A, current)
	switch {
	case current.ID == 0 || m.Presume || !holdsCurrent(class):
	case m.Boxed() || class.Is("spldoublylinkedlist") || class.Is("recursiveiteratoriterator"):
		m.Expose(current, heap.Builtin)
	default:
		held := m.NewArray()
		m.Edit(held).Flags |= heap.Internal
		m.Append(held, m.Retain(current))
		m.setTemp(in.B+1, heap.To(held))
	}
	if in.X&ir.WithKey != 0 {
		m.setTemp(in.A+1, m.Own(m.callMethod(object, "key")))
	}
}

func (m *Machine) nextProperty(in *ir.Instr, id heap.ID, from int) {
	m.ownTable(id)
	c := m.Get(id)
	order := m.listingOrder(c)
	for i := from; i < len(order); i++ {
		key, visible := m.visibleName(c, order[i], m.act.scope)
		if !visible {
			continue
		}
		m.Swap(m.slot(in.B+1), heap.IntValue(int64(i+1)))
		if loc := (heap.Loc{Cell: id, At: int32(order[i])}); in.X&ir.WantRef != 0 {
			m.setTemp(in.A, m.refTo(loc))
		} else {
			m.setTemp(in.A, m.Load(m.At(loc)))
		}
		if in.X&ir.WithKey != 0 {
			m.setTemp(in.A+1, m.Retain(key))
		}
		return
	}
	m.st.pc = in.C
}

// spreadInto appends the elements of an array or Traversable to a new array, keeping string keys.
func (m *Machine) spreadInto(array heap.ID, v heap.Value) {
	source := m.cell(v)
	if source != nil && source.IsObject() {
		v = m.hold(m.drain(v, renumber))
		source = m.cell(v)
	}
	if source == nil {
		return
	}
	m.mergeInto(array, source)
}

// mergeInto adds entries as array_merge does.
func (m *Machine) mergeInto(array heap.ID, source *heap.Cell) {
	m.Work += len(source.Slots) / 4
	if source.Has(heap.Open) {
		if !m.Presume {
			m.forgetAliases(array, heap.Value{Kind: heap.Symbol, Types: heap.TString})
			source.Holds(func(id heap.ID) { m.Expose(heap.To(id), heap.UnknownKey) })
		}
		c := m.Edit(array)
		c.Flags, c.Doubt, c.Elem = c.Flags|heap.Open, source.Doubt, source.Elem
		if !m.Presume {
			return
		}
	}
	source.Entries(func(key heap.Value, slot heap.Slot) {
		loc := m.element(array, key, key.Kind != heap.String, overwriting)
		m.Release(m.Swap(loc, heap.Nil))
		m.copySlot(loc, slot)
	})
}

// maxDrained bounds how many values are taken from an iterator in one instruction.
const maxDrained = 1000

// traverse runs a Traversable to its end, and calls visit with its iterator at each value.
// It reports false, having given the iterator up, if it cannot follow it that far.
func (m *Machine) traverse(v heap.Value, visit func(iterator heap.Value)) bool {
	iterator := m.Load(v)
	if class := classOf(m.cell(v)); class != nil && class.Is("arrayobject") && !overrides(class, "getiterator") {
		m.Drop(iterator)
		iterator = m.Own(m.callMethod(v, "getiterator"))
	}
	subject := m.temporary(m.openIteration(iterator, false))
	for n := 0; n < maxDrained && !m.spent() && m.st.flow == running; n++ {
		c := m.cell(m.At(subject))
		if c == nil || classOf(c) == nil || !classOf(c).Is("iterator") || m.iteratesStorage(c) {
			break
		}
		valid := m.truth(m.Deref(m.hold(m.callMethod(m.At(subject), "valid"))))
		if valid == no {
			return true
		} else if valid == maybe {
			break
		}
		visit(m.At(subject))
		m.Drop(m.callMethod(m.At(subject), "next"))
	}
	m.Expose(m.At(subject), heap.UnknownCall)
	m.skip(heap.UnknownCall)
	return false
}

// drain returns, owned, an array of all that a Traversable gives.
func (m *Machine) drain(v heap.Value, keys keying) heap.Value {
	if array, ok := m.drainStorage(v, keys); ok {
		return array
	}
	array := m.NewArray()
	if m.traverse(v, func(iterator heap.Value) {
		value, key := m.Own(m.callMethod(iterator, "current")), heap.Value{}
		if keys != makeList {
			key = m.Deref(m.hold(m.callMethod(iterator, "key")))
		}
		appending := keys == makeList || keys == renumber && m.types(key)&heap.TString == 0
		m.Release(m.Swap(m.element(array, key, appending, overwriting), m.live(value)))
	}) {
		return heap.To(array)
	}
	m.Lose(heap.To(array), heap.UnknownCall)
	return m.NewUnknown(heap.TArray, heap.UnknownCall)
}

// drainStorage is drain for a built-in container whose entries need no calls to be read.
func (m *Machine) drainStorage(v heap.Value, keys keying) (heap.Value, bool) {
	source := m.cell(v)
	class := classOf(source)
	cursor := class != nil && class.Is("arrayiterator") && !overrides(class, "current", "next", "key", "valid", "rewind")
	if !cursor && !m.iteratesStorage(source) {
		return heap.Nil, false
	}
	c := m.cell(m.storedIn(m.At(m.storageOf(v))))
	if c == nil || c.IsObject() || c.Has(heap.Open) && !m.Presume {
		return heap.Nil, false
	}
	entries, open, end := m.knownEntries(c), c.Flags&heap.Open, heap.IntValue(int64(len(c.Slots)))
	m.st.handles.unsure = true
	if class.Is("splstack") {
		slices.Reverse(entries)
	}
	if cursor && !m.Presume {
		m.set(m.hidden(v, "position"), end)
	}
	var array heap.Value
	if keys == renumber || m.Boxed() { // spreading
		array = m.arrayOf(entries, keys|keepValues)
	} else {
		array = m.keepingRefs(entries, keys)
	}
	m.Edit(array.ID).Flags |= open
	return array, true
}
