package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file makes the frame of a call and gives it its arguments.

// frameInfo is the Meta of a frame.
type frameInfo struct {
	fn            *ir.Func
	scope, static *index.Class
	argc          int
}

func (m *Machine) newFrame(t Target, argc int) heap.ID {
	m.Index.ReadCode(t.Fn)
	m.Index.ReadClass(t.Scope)
	id, c := m.New(heap.Frame, 0, int(t.Fn.Slots))
	m.Work += int(t.Fn.Slots) / 16
	if !m.Assumes(LinksOnly) || t.Fn.Traits&ir.IsGenerator != 0 {
		c.Meta = frameInfo{t.Fn, t.Scope, t.static, argc}
	}
	return id
}

func (m *Machine) activate(t Target, frame heap.ID) *Activation {
	for m.Act.Depth >= len(m.pools.frames) {
		m.pools.frames = append(m.pools.frames, &Activation{})
	}
	act := m.pools.frames[m.Act.Depth]
	if act.busy || t.Fn.Traits&ir.IsScript != 0 { // the literals of an include are known by its activation
		act = &Activation{}
	}
	args, pending := act.call.Args, act.pending[:0]
	*act = Activation{
		Target: t, Parent: m.Act, Frame: frame, Depth: m.Act.Depth + 1, site: m.Now(), events: m.events,
		Guarded: m.catches(), magic: t.guard, pending: pending, busy: true,
	}
	act.call.Args = args
	return act
}

// lend puts an owned value in a slot that the engine does not count.
func (m *Machine) lend(loc heap.Loc, v heap.Value) {
	m.Swap(loc, v)
	if v.ID != 0 && !m.Boxed() {
		m.EditSlots(loc.Cell).Slots[loc.At].Lent = true
		m.Edit(v.ID).Lent++
	}
}

func (m *Machine) bindCall(act *Activation, c *Invocation) {
	fn := c.Fn
	at := func(slot ir.Operand) heap.Loc { return heap.Loc{Cell: act.Frame, At: slot} }
	this := c.Receiver
	if c.Closure {
		this = m.bindCaptures(act, c.Receiver)
	}
	if c.this.Kind != heap.Undef {
		m.Drop(this)
		this = m.Load(c.this)
	}
	switch {
	case fn.Flags&syntax.Static != 0 || fn.Class == nil && !c.Closure:
		m.Release(this)
	case (c.LendsThis || c.Closure) && fn.Traits&ir.IsGenerator == 0:
		m.lend(at(ir.ThisSlot), this)
	default:
		m.Swap(at(ir.ThisSlot), this)
	}
	var extra, rest, named heap.ID
	for i, name := range c.Names {
		if name != "" && c.forwarded != "" { // the frame keeps named arguments, besides passing them on
			m.Put(m.arrayIn(at(ir.ArgsSlot), &extra), heap.Text("(named) "+name), m.Retain(c.Args[i]))
		}
	}
	if c.forwarded != "" {
		m.forward(c)
	}
	for i, arg := range c.Args {
		name, position := "", i
		if c.Names != nil && c.Names[i] != "" {
			name, position = c.Names[i], slices.Index(fn.Vars[:len(fn.Params)], c.Names[i])
			variadic := len(fn.Params) > 0 && fn.Params[len(fn.Params)-1].Variadic
			if position < 0 && !variadic || position >= 0 && !fn.Params[position].Variadic && m.At(at(ir.FirstVar+int32(position))).Kind != heap.Undef {
				m.fails("error") // no such parameter, or it is passed twice
			}
		}
		if name == "" && i > 0 && c.nameOf(i-1) != "" {
			m.fails("error")
		}
		var param ir.Param
		if n := len(fn.Params); position >= 0 && position < n {
			param = fn.Params[position]
		} else if position = -1; n > 0 && fn.Params[n-1].Variadic {
			param = fn.Params[n-1]
		}
		param.Type = m.within(param.Type, c.Scope, nil)
		arg = m.receive(arg, param)
		fixed := position >= 0 && !param.Variadic
		if !fixed && name == "" || m.Boxed() { // PHP 5 keeps every argument on its stack
			m.Append(m.arrayIn(at(ir.ArgsSlot), &extra), m.Retain(arg))
		}
		switch {
		case fixed:
			m.Release(m.Swap(at(ir.FirstVar+int32(position)), arg))
		case !param.Variadic:
			m.Drop(arg)
		case name != "":
			if named == 0 {
				named = m.NewArray()
				m.Put(m.arrayIn(at(ir.ArgsSlot), &extra), namedArguments, heap.To(named))
			}
			m.Put(named, heap.Text(name), arg)
		default:
			m.Append(m.arrayIn(at(ir.FirstVar+int32(len(fn.Params)-1)), &rest), arg)
		}
	}
	if named != 0 && rest == 0 && !isDeclared(fn.Params[len(fn.Params)-1].Type) {
		m.Swap(at(ir.FirstVar+int32(len(fn.Params)-1)), m.Retain(heap.To(named)))
	} else if named != 0 {
		m.arrayIn(at(ir.FirstVar+int32(len(fn.Params)-1)), &rest)
		m.Get(named).Entries(func(key heap.Value, slot heap.Slot) { m.Put(rest, key, m.Retain(slot.Value)) })
	}
	for i, param := range fn.Params {
		loc := at(ir.FirstVar + int32(i))
		switch v := m.At(loc); {
		case param.Variadic && v.Kind == heap.Undef:
			m.Swap(loc, m.Own(m.EmptyArray()))
		case param.Variadic:
			m.Replace(loc, m.Own(v))
		case v.Kind == heap.Undef && !param.Optional && m.Engine.Has(zend.ThrowsOnMissingArgument) && !IsModel(fn):
			m.Raise("argumentcounterror")
		}
	}
}

// namedArguments is the key, among a frame's extra arguments, of those that were passed by name.
var namedArguments = heap.Text("(named)")

func (m *Machine) arrayIn(loc heap.Loc, id *heap.ID) heap.ID {
	if *id == 0 {
		*id = m.NewArray()
		if loc.At == ir.ArgsSlot {
			m.Edit(*id).Flags |= heap.Internal
		}
		m.Swap(loc, heap.To(*id))
	}
	return *id
}

// receive turns an owned argument into what its parameter holds.
func (m *Machine) receive(arg heap.Value, param ir.Param) heap.Value {
	if !param.ByRef {
		return m.Own(m.coerce(arg, param.Type))
	}
	if arg.Kind == heap.Ref && m.Get(arg.ID).Has(heap.IsRef|heap.MaybeRef) {
		if m.Boxed() {
			return arg
		}
		return m.coerceThrough(arg, param.Type)
	}
	if m.Boxed() {
		return m.MakeRef(m.Temporary(m.Own(arg)))
	}
	return m.coerceThrough(m.Wrap(m.Own(arg), heap.IsRef), param.Type)
}

// forward repacks the arguments of a missing method for __call.
func (m *Machine) forward(c *Invocation) {
	packed := m.EmptyArray()
	if len(c.Args) > 0 {
		m.Drop(packed)
		packed = heap.To(m.NewArray())
	}
	for i, arg := range c.Args {
		if arg.Kind != heap.Ref || m.Boxed() { // call_user_func_array() passes references on
			arg = m.Own(arg)
		}
		if c.Names != nil && c.Names[i] != "" {
			m.Put(packed.ID, heap.Text(c.Names[i]), arg)
		} else {
			m.Append(packed.ID, arg)
		}
	}
	if m.Boxed() {
		m.ExposeContents(packed, heap.Builtin)
	}
	if c.Names != nil && !m.Assumes(LinksOnly) && !slices.Contains(c.Names, "") { // the frame holds the very same array
		m.Inherit(packed, heap.Builtin)
	}
	name := heap.Text(c.forwarded)
	if !c.spelled {
		name = m.NewString(c.forwarded)
		m.Inherit(name, heap.Builtin)
	}
	c.Args, c.Names = []heap.Value{name, packed}, nil
}
