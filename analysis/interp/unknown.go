package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// VariableName is the Meta of a cell that a ring search knows by a variable's name.
type VariableName string

// unknownOf returns an unknown bare value of a type written in a class, or in no class.
func (m *Machine) unknownOf(t *ir.Type, self, static *index.Class, why heap.Reason) heap.Value {
	if t == nil {
		return m.NewUnknown(heap.TAny, why)
	}
	if m.Assumes(Hints) && t.Likely != 0 && t.Likely&heap.TContainer == 0 {
		return m.NewSymbol(t.Mask &^ heap.TContainer)
	}
	v := m.NewUnknown(t.Mask, why)
	if v.Kind != heap.Pointer {
		return v
	}
	c := m.Edit(v.ID)
	if c.Likely = t.Likely; t.IsList {
		m.ExpectList(v)
	}
	if strings.TrimPrefix(t.Text, "?") == "callable" {
		c.Flags |= heap.Callable
	}
	if class := m.classOfType(t.Class, self, static); class != nil {
		if c.Class = class; t.Hinted || class.Flags&syntax.Trait != 0 {
			c.Flags |= heap.HintedClass
		}
	} else if t.Class != "" {
		c.Flags |= heap.Unlisted
	}
	if class := m.classOfType(t.Elem, self, static); class != nil {
		c.Elem = class
	}
	return v
}

// ExpectList notes, where hints are believed, that the unknown keys of an array are numbers.
func (m *Machine) ExpectList(v heap.Value) {
	if c := m.CellOf(v); m.Assumes(Hints) && c != nil && c.Has(heap.Open) && !c.IsObject() {
		m.Edit(m.Deref(v).ID).Flags |= heap.LikelyList
	}
}

func (m *Machine) classOfType(name string, self, static *index.Class) *index.Class {
	return m.Index.ClassOfType(name, self, static, m.Act.Fn.File)
}

// bindUnknown gives the root function whatever any caller could.
func (m *Machine) bindUnknown() {
	fn, scope := m.Root.Fn, m.Root.Scope
	give := func(slot ir.Operand, v heap.Value, binding heap.Flags) {
		if c := m.liveCell(v); c != nil && m.Assumes(LinksOnly) {
			m.Edit(v.ID).Meta = VariableName("$" + fn.VarName(slot))
		}
		if binding != 0 {
			v = m.WrapUnknown(v, binding, heap.FromCaller)
			m.Edit(v.ID).Meta = VariableName("$" + fn.VarName(slot))
		}
		m.Fill(m.Slot(slot), m.FromOutside(v, heap.FromCaller))
	}
	if scope != nil && !fn.IsStatic() {
		this := m.unknownOf(&ir.Type{Mask: heap.TObject, Class: "self"}, scope, nil, heap.FromCaller)
		m.Root.static = m.ExactClass(this)
		m.lend(m.Slot(ir.ThisSlot), m.FromOutside(this, heap.FromCaller))
		if fn.IsConstructor() {
			m.Edit(this.ID).Meta = constructing{}
		}
	}
	for i, p := range fn.Params {
		if p.Variadic {
			list := &ir.Type{Mask: heap.TArray}
			if p.Type != nil {
				list.Elem = p.Type.Class
			}
			give(ir.FirstVar+int32(i), m.unknownOf(list, scope, nil, heap.FromCaller), 0)
		} else {
			give(ir.FirstVar+int32(i), m.unknownOf(p.Type, scope, nil, heap.FromCaller), m.bindingOf(p.ByRef, p.Optional))
		}
		m.LostRefs = m.LostRefs || p.ByRef && !m.Assumes(Isolation) // it may be bound to any property or element
	}
	for _, capture := range fn.Captures {
		var t *ir.Type
		if i := int(capture.Outer - ir.FirstVar); i >= 0 && i < len(fn.Outer.Params) && fn.Outer.Params[i].Type != nil && !fn.Outer.Params[i].Variadic {
			hint := *fn.Outer.Params[i].Type // the variable may have been assigned since
			hint.Likely, hint.Mask, hint.Hinted = hint.Mask, heap.TAny, true
			t = &hint
		}
		give(capture.Inner, m.unknownOf(t, scope, nil, heap.FromCaller), m.bindingOf(capture.ByRef, false))
	}
}

// bindingOf returns the flag of the wrapper that an input comes in. A default value is no reference.
func (m *Machine) bindingOf(byRef, optional bool) heap.Flags {
	switch {
	case !byRef:
		return 0
	case optional && !m.Assumes(Isolation):
		return heap.MaybeRef
	}
	return heap.IsRef
}

// constructing is the Meta of $this in a constructor, whose properties have no earlier values worth a hint.
type constructing struct{}

// callUnknown stands for a call that is not followed. The callee may keep or change what it is given.
func (m *Machine) callUnknown(c *Invocation) heap.Value {
	m.policy.Skip(c)
	if c.Fn != nil || c.Method || c.Name == "" {
		m.mayMakeObjects()
		m.RunUnseenCode(heap.UnknownCall)
	} else {
		m.foreignCode(heap.UnknownCall)
	}
	result := heap.Nil
	if c.Used {
		result = m.unknownResult(c)
	}
	m.dropInvocation(c)
	return result
}

func (m *Machine) unknownResult(c *Invocation) heap.Value {
	var v heap.Value
	switch {
	case c.Signature != nil:
		v = m.UnknownOfSignature(c.Signature.Returns, c.Scope)
	case c.Fn == nil || c.forwarded != "":
		v = m.NewUnknown(heap.TAny, heap.UnknownCall)
	default:
		static := c.static
		if receiver := m.CellOf(c.Receiver); static == nil && receiver != nil && !c.Closure {
			static = ClassOf(receiver)
		}
		v = m.unknownOf(c.Fn.Returns, c.Scope, static, heap.UnknownCall)
		if c.Fn.Flags&syntax.ByRef != 0 {
			return m.WrapUnknown(v, heap.MaybeRef, heap.UnknownCall)
		}
	}
	if m.Assumes(Isolation) && v.Kind == heap.Symbol && len(c.Args) <= 1 && c.Name != "" && m.TypesOf(v).Only(heap.TBool) {
		// A question such as isEmpty(), asked twice with nothing stored between, has one answer.
		q := heap.Value{Kind: heap.String, S: c.Name, N: int64(m.State.Linked), ID: c.Receiver.ID}
		return m.Pure(0, q, m.Deref(append(c.Args, heap.Nil)[0]), heap.TBool)
	}
	return m.FromOutside(v, heap.UnknownCall)
}

// foreignCode records that code which is not seen has run.
func (m *Machine) foreignCode(why heap.Reason) {
	m.events++
	m.mayThrow = true
	if m.Assumes(Isolation) {
		return
	}
	if m.isEntry() && !m.Collector.Running { // it may run the collector
		for _, id := range m.Examine(m.Buffer.Roots()).Garbage {
			m.Expose(heap.To(id), why)
		}
	}
	if scope := m.globalScope(); scope != nil {
		m.forgetSetVariables(scope, why)
	}
	m.changeAllButGlobals(why)
}

func (m *Machine) changeAllButGlobals(why heap.Reason) {
	m.State.foreign, m.LostCells = true, true
	m.Work += len(m.statics) / 4
	for _, id := range m.statics {
		m.Expose(heap.To(id), why)
	}
	for _, id := range m.constants {
		m.Inherit(m.At(heap.Loc{Cell: id}), why)
	}
	m.exposeWeaklyHeld(why)
	m.Havoc(why)
}

// RunUnseenCode is foreignCode for code that may be the user's own, and so may use its literals.
func (m *Machine) RunUnseenCode(why heap.Reason) {
	m.skipOwnCode(why)
	m.foreignCode(why)
}

func (m *Machine) skipOwnCode(why heap.Reason) {
	if !m.State.skipped && !m.Assumes(Isolation) {
		for _, id := range m.literals {
			m.Inherit(m.At(heap.Loc{Cell: id}), why)
		}
	}
	m.State.skipped = true
}

// host is the Machine as package zend sees it.
type host struct{ *Machine }

func (h host) MayHaveDestructed() {
	if !h.Assumes(Isolation) && h.Act != nil {
		h.LostDestructors = false // forgetting frees more
		held := len(h.scratch)
		h.RunUnseenCode(heap.UnknownCall)
		h.dropScratch(held)
		h.LostDestructors, h.mayThrow = true, false
	}
}

func (h host) Destruct(id heap.ID) { h.destruct(id) }

func (h host) Freeing(id heap.ID, c *heap.Cell) {
	h.noteFree(id, c)
	if c.Has(heap.WeaklyHeld) {
		h.dropWeakEntries(id)
	}
}

func (h host) Shrunk(id heap.ID) { h.noteShrunk(id) }

func (h host) Unheld(id heap.ID, c *heap.Cell) {
	if isSurelyNew(c) {
		h.noteFree(id, c)
	} else if h.observer != nil && !c.Types.Only(heap.TScalar) && !slices.Contains(h.State.trace.unreal, id) {
		h.State.trace.FreedSize.AtLeast = true
	}
}

func (h host) Freed(c *heap.Cell) {
	if c.Handle != 0 && c.IsObject() {
		// The order in which the collector frees several objects, and so reuses their numbers, is not modelled.
		h.State.handles.unsure = h.State.handles.unsure || h.Collector.Running
		h.State.handles.free = &freeHandle{c.Handle, h.State.handles.free}
	}
}

func (h host) Separated(from, to heap.ID) {
	h.rewindCopy(to)
	h.noteCopy(from, 0)
}

func (h host) WeakEntries(id heap.ID) []heap.Loc { return h.weakEntries(id) }

func (m *Machine) UnknownOfSignature(names []string, scope *index.Class) heap.Value {
	mask, class := ir.TypeOf(names)
	if mask == 0 {
		return m.NewUnknown(heap.TAny, heap.Builtin)
	}
	if !m.Engine.Has(zend.HasHandleObjects) && class != "" { // many of these were resources
		mask |= heap.TResource
	}
	if !m.Engine.Has(zend.ThrowsWhereItWarned) && mask&(heap.TString|heap.TArray) != 0 { // and bad input gave false or null
		mask |= heap.TFalse | heap.TNull
	}
	return m.unknownOf(&ir.Type{Mask: mask, Class: class}, scope, nil, heap.Builtin)
}
