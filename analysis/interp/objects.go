package interp

import (
	"cmp"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// NewObject returns an object with its default properties, owned.
func (m *Machine) NewObject(class *index.Class) heap.Value {
	id, c := m.New(heap.Plain, heap.TObject, len(class.Layout))
	c.Class, c.Keys, c.Flags, c.Handle = class, slices.Clip(class.Keys), heap.ExactClass|heap.Slim, m.newHandle()
	m.Work += len(class.Layout) / 4
	if class.Destructor != nil && class.Destructor.Func != nil && !m.Assumes(NoDestructors) {
		c.Flags |= heap.Finalizes
	}
	if class.Incomplete || class.Opaque && !class.Is("weakmap") {
		c.Flags |= heap.Open
		c.Doubt = heap.Doubt{Reason: heap.Builtin, Site: m.Now()}
	}
	for i, prop := range class.Layout {
		if prop.Default != (ir.Init{}) {
			v := m.defaultOf(prop)
			if m.Get(id) != nil && i < len(m.Get(id).Slots) {
				m.EditSlots(id).Slots[i] = heap.Slot{Value: v}
			}
		}
	}
	if class.Is("throwable") {
		m.recordTrace(id)
	}
	return heap.To(id)
}

// handles numbers objects as the engine does: with the number freed last, or else a new one.
type handles struct {
	last   int32
	free   *freeHandle
	unsure bool
}

type freeHandle struct {
	number int32
	next   *freeHandle
}

func (m *Machine) newHandle() int32 {
	h := &m.State.handles
	switch {
	case h.unsure || m.State.foreign || m.LostCells:
		return 0
	case h.free != nil:
		defer func() { h.free = h.free.next }()
		return h.free.number
	default:
		h.last++
		return h.last
	}
}

// defaultOf returns, owned, the default of a property, which the class holds too.
func (m *Machine) defaultOf(prop *index.Prop) heap.Value {
	init := prop.Default
	switch {
	case init.Code != nil:
		loc, isNew := m.lazy(prop, func() string { return "the default of $" + prop.Name }, init, prop.File, prop.Owner)
		m.Drop(m.constantValue(loc, isNew))
		if m.Boxed() {
			m.Inherit(m.At(loc), heap.Compiler)
		}
		if v := m.At(loc); isDeclared(prop.Type) && !m.Assumes(NoErrors) && m.TypesOf(v)&prop.Type.Mask == 0 {
			if v.Kind == heap.Int && prop.Type.Mask&heap.TFloat != 0 {
				return heap.FloatValue(v.Number())
			}
			m.fails("typeerror") // a default is never converted
		}
		return m.Retain(m.At(loc))
	case m.Boxed() || init.Value.Kind == heap.Literal && prop.File.Arrays[init.Value.N].Len > 0:
		return m.Retain(m.compiled(prop.Property, "the class's default", true, func() heap.Value {
			v := m.Own(m.buildWhole(prop.File, init.Value))
			m.Edit(v.ID).Flags |= heap.Constant
			if heirs, sure := m.heirsOf(prop); sure {
				m.alsoHeldBy(v, heirs, "the default of a class that inherits it")
			} else {
				m.Inherit(v, heap.Compiler)
			}
			return v
		}))
	case init.Value.Kind == heap.Literal:
		return m.Retain(m.literal(prop.File, init.Value, false))
	default:
		return m.coerce(init.Value, prop.Type)
	}
}

// instantiate puts a new object in its temporary, and returns its constructor.
func (m *Machine) instantiate(in *ir.Instr) (Target, heap.Value) {
	class, _, exact := m.classOperand(in.B)
	m.done(in.B)
	if class == nil || !exact && !m.Assumes(Hints) || class.Flags&syntax.Trait != 0 {
		object := m.NewUnknown(heap.TObject, heap.UnknownCall)
		c := m.Edit(object.ID)
		if c.Flags &^= heap.Symbolic; class != nil && class.Flags&syntax.Trait == 0 {
			c.Class = class
		} else if class == nil && ir.IsConst(in.B) {
			c.Flags |= heap.Unlisted
		}
		m.setTemp(in.A, m.FromOutside(object, heap.UnknownCall))
		t := m.methodOf(object, "__construct", "__construct")
		t.Overridden = t.Fn != nil
		return t, m.At(m.Slot(in.A))
	}
	if !m.Assumes(NoErrors) {
		if class.Flags&(syntax.Abstract|syntax.Interface|syntax.Enum) != 0 || class.Key == "closure" || class.Key == "generator" {
			m.fails("error")
		}
		if m.checkVisible(class.Constructor(), true); m.State.Flow != Running {
			return Target{inert: true}, heap.Value{}
		}
	}
	object := m.Own(m.NewObject(class))
	m.policy.Chose(object)
	m.setTemp(in.A, object)
	constructor := class.Constructor()
	if constructor == nil && !m.Engine.Has(zend.IgnoresOldConstructors) && class.Builtin == nil {
		constructor = class.Method(class.Key) // a method named after its class
	}
	switch {
	case constructor != nil:
		t := MethodTarget(constructor, "__construct")
		t.static = class
		if c := m.CellOf(object); c.Has(heap.Finalizes) { // no destructor runs unless the constructor returns
			m.Edit(m.Deref(object).ID).Flags |= heap.Destructed
		}
		return t, object
	case class.Incomplete:
		return Target{Name: "__construct", Method: true}, object
	default:
		return Target{inert: true}, heap.Value{}
	}
}

func (m *Machine) cloneWith(in *ir.Instr) {
	copied := m.clone(m.peek(in.B))
	if changes := m.CellOf(m.peek(in.C)); changes != nil && changes.Has(heap.Open) {
		m.Expose(m.peek(in.C), heap.UnknownKey)
		m.ForgetAll(copied.ID, heap.UnknownKey)
	} else if changes != nil {
		holder := m.Temporary(m.Retain(copied))
		changes.Entries(func(name heap.Value, slot heap.Slot) {
			if !m.assignSpecialProperty(holder, name, slot.Value) {
				m.Write(m.FetchProperty(holder, name, Overwriting), m.Load(slot.Value))
			}
		})
	}
	m.done(in.B)
	m.done(in.C)
	m.setTemp(in.A, copied)
}

func (m *Machine) clone(v heap.Value) heap.Value {
	if !v.Known() && m.mayLack(v, heap.TObject, "error") {
		return heap.Nil
	}
	m.Narrow(v, heap.TObject)
	source := m.CellOf(v)
	if source == nil || !source.IsObject() {
		m.Raise("error")
		return m.NewUnknown(heap.TObject, heap.FromOutside)
	}
	class := ClassOf(source)
	if class != nil && !m.Assumes(NoErrors) {
		if class.Is("unitenum") || class.Is("generator") || class.Is("throwable") || class.Is("weakreference") {
			m.fails("error")
		} else if class.Opaque && !class.Is("closure") && !class.Is("weakmap") {
			m.mayRaise("error")
		}
		if m.checkVisible(class.Method("__clone"), m.ExactClass(v) != nil); m.State.Flow != Running {
			return m.NewUnknown(heap.TObject, heap.FromOutside)
		}
	}
	if class != nil && class.Method("__clone") == nil {
		m.shareTable(v.ID)
	} else if m.tableOf(m.CellOf(v)) != nil {
		m.ownTable(v.ID)
	}
	m.discoverArrays(v)
	source = m.CellOf(v)
	id, c := m.New(heap.Plain, heap.TObject, len(source.Slots))
	c.Class, c.Keys, c.Len, c.Doubt, c.Handle = source.Class, slices.Clip(source.Keys), source.Len, source.Doubt, m.newHandle()
	c.Flags = source.Flags & (heap.Open | heap.ExactClass | heap.HintedClass | heap.Sealed | heap.Finalizes | heap.Slim)
	if _, isCode := source.Meta.(Target); isCode {
		c.Meta = source.Meta
	}
	for i, slot := range source.Slots {
		slot.Value = m.CopyElement(slot.Value)
		c.Slots[i] = slot
		m.Retain(c.Keys[i])
	}
	copied := heap.To(id)
	if c.Has(heap.Open) && !m.Coarse {
		c.Doubt = heap.Doubt{Reason: heap.Cloned, Site: m.Now()}
	}
	m.policy.Chose(copied)
	if source.Has(heap.Open) {
		m.exposeStored()
	}
	switch {
	case class != nil && class.Is("weakmap"):
		m.State.weak = append(m.State.weak, id)
	case class == nil && !m.Assumes(Isolation) || class != nil && class.Method("__clone") != nil:
		m.Drop(m.CallMethod(copied, "__clone"))
	case class != nil && m.ExactClass(copied) == nil && !m.Assumes(Isolation):
		if found, complete := m.Index.Implementations(class, "__clone"); len(found) > 0 || !complete {
			m.Drop(m.callNested(Target{Name: "__clone", Method: true}, copied))
		}
	}
	return copied
}

// discoverArrays gives an object from outside a slot for each array that it declares, so that a clone is seen to share them.
func (m *Machine) discoverArrays(object heap.Value) {
	c := m.CellOf(object)
	if m.observer == nil || m.Boxed() || !c.Has(heap.Open) || c.Has(heap.HintedClass) || ClassOf(c) == nil || ClassOf(c).Native {
		return
	}
	for _, prop := range ClassOf(c).Layout {
		isArray := prop.Default.Value.Kind == heap.Literal ||
			prop.Type != nil && cmp.Or(prop.Type.Likely, prop.Type.Mask)&^heap.TNull == heap.TArray
		if !isArray || prop.Get != nil {
			continue
		}
		if p, ok := m.member(object, heap.Text(prop.Name), false); ok && p.prop == prop && !p.set {
			m.discover(p)
		}
	}
}

// destruct runs the destructor of an object that the caller holds once.
func (m *Machine) destruct(id heap.ID) {
	if m.State.Flow == Dead {
		return
	}
	for _, orphan := range m.Orphans { // these may be gone, and have let go of what they held
		if c := m.Get(orphan); c != nil && c.RC == 0 {
			c.Holds(func(held heap.ID) { m.Expose(heap.To(held), c.Doubt.Reason) })
		}
	}
	// It may run while a result or an exception is on its way out.
	flow, parcel := m.State.Flow, m.Swap(heap.Loc{Cell: m.transit}, heap.Value{})
	m.State.Flow = Running
	if class := ClassOf(m.Get(id)); class != nil && class.Is("generator") {
		m.abandonGenerator(id)
	} else {
		m.Drop(m.CallMethod(heap.To(id), "__destruct"))
	}
	if m.State.Flow == Running {
		m.State.Flow = flow
		m.putInTransit(parcel)
	} else {
		if flow == Throwing && m.State.Flow == Throwing {
			m.chain(m.Deref(m.At(heap.Loc{Cell: m.transit})), parcel)
		} else {
			m.Drop(parcel)
		}
	}
}

// shutDown runs destructors as the end of a script does: for globals held once, newest first, then for the rest.
func (m *Machine) shutDown() {
	m.Act = m.Root
	if !m.printsFromDestructors() {
		return
	}
	m.touch(m.State.hooks.orNone().atEnd)
	for i := range m.Root.Fn.Code { // the script's code is freed first
		in := &m.Root.Fn.Code[i]
		for _, o := range [...]ir.Operand{in.B, in.C} {
			if file := m.Root.Fn.File; in.Op != ir.Stmt && ir.IsConst(o) && m.Root.Fn.Const(o).Kind == heap.Literal {
				if id, ok := m.holders[&file.Arrays[m.Root.Fn.Const(o).N]]; ok {
					m.Drop(m.Swap(heap.Loc{Cell: id}, heap.Value{}))
				}
			}
		}
	}
	var globals []heap.Loc
	m.eachVariable(m.Root, func(_ string, loc heap.Loc) { globals = append(globals, loc) })
	for freed := true; freed && m.State.Flow == Running; {
		freed = false
		for _, loc := range slices.Backward(globals) {
			v := m.At(loc)
			if c := m.CellOf(v); c != nil && c.Types == heap.TObject && (v.Kind == heap.Pointer || m.Boxed()) && m.Get(v.ID).RC == 1 {
				m.Release(m.Swap(loc, heap.Value{}))
				freed = true
			}
		}
	}
	var left []heap.ID
	m.Each(func(id heap.ID, c *heap.Cell) {
		if (c.Has(heap.Finalizes) || m.closesAtEnd(c)) && !c.Has(heap.Destructed) {
			left = append(left, id)
		}
	})
	slices.SortStableFunc(left, func(a, b heap.ID) int { return int(m.Get(a).Handle - m.Get(b).Handle) })
	m.State.lost = m.State.lost || m.LostDestructors || len(left) > 1 && m.Get(left[0]).Handle == 0
	for _, id := range left {
		if c := m.Get(id); c != nil && !c.Has(heap.Destructed) && m.State.Flow == Running {
			m.Adjust(id, 1).Flags |= heap.Destructed
			m.destruct(id)
			if c := m.Get(id); c != nil && m.closesAtEnd(c) {
				m.Swap(heap.Loc{Cell: id, At: generatorPC}, heap.IntValue(generatorOver))
				m.Drop(m.Swap(heap.Loc{Cell: id, At: generatorFrame}, heap.Nil))
			}
			if m.Get(id) != nil {
				m.Adjust(id, -1)
			}
		}
	}
}

// closesAtEnd reports whether a cell is a generator that lets go of its variables when the script ends.
func (m *Machine) closesAtEnd(c *heap.Cell) bool {
	return m.Engine.Has(zend.ClosesGeneratorsAtEnd) && ClassOf(c) != nil && ClassOf(c).Is("generator") &&
		c.Has(heap.ExactClass) && !c.Has(heap.Open) && c.Slots[generatorFrame].ID != 0
}

func (m *Machine) printsFromDestructors() bool {
	found := false
	m.Each(func(_ heap.ID, c *heap.Cell) { found = found || c.Has(heap.Finalizes) && !c.Has(heap.Destructed) })
	return found
}
