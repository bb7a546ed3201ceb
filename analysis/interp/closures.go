package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// A closure's slots are its captures and static variables by name, and its $this under this key.
var boundThis = heap.Text("this")

func isClosure(c *heap.Cell) bool {
	if c == nil {
		return false
	}
	_, ok := c.Meta.(target)
	return ok && c.Has(heap.Sealed)
}

// emptyClosure returns a closure that runs t. It takes over this, which may be Undef.
func (m *Machine) emptyClosure(t target, this heap.Value) heap.Value {
	id, c := m.New(heap.Plain, heap.TObject, 0)
	t.lendsThis, t.closure = false, false
	c.Class, c.Flags, c.Meta, c.Handle = m.builtinClass("closure"), heap.ExactClass|heap.Sealed, t, m.newHandle()
	if this.Kind != heap.Undef {
		m.Swap(m.Add(id, boundThis), this)
	}
	m.noteChoice(heap.To(id))
	return heap.To(id)
}

func (m *Machine) newClosure(fn *ir.Func) heap.Value {
	var this heap.Value
	if fn.Flags&syntax.Static == 0 && m.Engine.BindsThis() {
		this = m.Retain(m.At(m.slot(ir.ThisSlot)))
	}
	closure := m.emptyClosure(target{fn: fn, scope: m.act.scope, static: m.act.static}, this)
	for _, capture := range fn.Captures {
		var v heap.Value
		switch {
		case capture.ByRef:
			v = m.refTo(m.slot(capture.Outer))
		case fn.Flags&syntax.Arrow != 0 && m.At(m.slot(capture.Outer)).Kind == heap.Undef:
			continue
		default:
			v = m.Own(m.Load(m.raw(capture.Outer)))
		}
		m.Swap(m.Add(closure.ID, heap.Text(fn.VarName(capture.Inner))), v)
	}
	for i := 0; i < len(fn.Code) && !m.Presume; i++ {
		if in := &fn.Code[i]; in.Op == ir.Static {
			init := fn.File.Inits[in.C]
			v := m.Own(m.evaluate(init, fn.File, m.act.scope))
			if init.Value.Kind == heap.Literal {
				m.Inherit(v, heap.Compiler)
			}
			m.Put(closure.ID, heap.Text(fn.VarName(in.B)), v)
		}
	}
	return closure
}

// closureOf makes the closure of f(...), or of a partial application, which holds its bound arguments.
func (m *Machine) closureOf(c *invocation) heap.Value {
	switch {
	case len(c.args) > 0 || c.open:
		closure := m.emptyClosure(target{}, c.receiver)
		for i, arg := range c.args {
			m.Swap(m.Add(closure.ID, heap.IntValue(int64(i))), m.Own(arg))
		}
		return closure
	case c.closure:
		return c.receiver
	case c.fn != nil && c.fn.Flags&syntax.Static != 0:
		m.Release(c.receiver)
		return m.emptyClosure(c.target, heap.Value{})
	case c.isUnknown() && c.name == "" && !m.probably(c.receiver, heap.TArray):
		m.Lose(c.receiver, heap.Builtin) // it may be a closure already, and be returned as it is
		return m.unknownClosure()
	}
	return m.emptyClosure(c.target, c.receiver)
}

func (m *Machine) unknownClosure() heap.Value {
	return m.unknownOf(&ir.Type{Mask: heap.TObject, Class: "closure"}, nil, nil, heap.Builtin)
}

// openClosure makes a closure of a built-in or unknown function an ordinary call of it.
func (m *Machine) openClosure(c *invocation) {
	if c.fn != nil || c.name == "" {
		return
	}
	closure := m.hold(c.receiver)
	c.closure, c.receiver = false, heap.Value{}
	if this := m.lookUp(m.Deref(closure).ID, boundThis); this.Kind != heap.Undef {
		c.receiver = m.Retain(this)
	}
}

// bindCaptures gives a frame the closure, which it takes over, and its captures. It returns $this, owned.
func (m *Machine) bindCaptures(act *activation, closure heap.Value) heap.Value {
	m.Swap(heap.Loc{Cell: act.frame, At: ir.ClosureSlot}, closure)
	id := m.Deref(closure).ID
	for _, capture := range act.fn.Captures {
		v := m.lookUp(id, heap.Text(act.fn.VarName(capture.Inner)))
		if capture.ByRef {
			m.Retain(v)
		} else if v.Kind != heap.Undef {
			v = m.Own(m.Load(v))
		}
		m.Swap(heap.Loc{Cell: act.frame, At: capture.Inner}, v)
	}
	return m.Retain(m.lookUp(id, boundThis))
}

// rebind is Closure::bind. scope is Undef if none is given.
func (m *Machine) rebind(closure, this, scope heap.Value) (heap.Value, bool) {
	source := m.cell(closure)
	t := target{}
	switch {
	case isClosure(source):
		t = source.Meta.(target)
	case !m.Presume:
		return heap.Value{}, false
	}
	if m.types(this) == heap.TNull {
		this = heap.Value{}
	} else if t.fn != nil && t.fn.Flags&syntax.Static != 0 {
		return heap.Nil, true
	} else {
		this = m.Own(m.Load(this))
	}
	if scope = m.Deref(scope); scope.Kind != heap.Undef && scope.S != "static" {
		if t.scope = m.scopeNamed(scope); t.scope == nil {
			t.overridden = true
		}
	}
	if t.static = m.exactClass(this); this.Kind == heap.Undef {
		t.static = t.scope
	}
	bound := m.emptyClosure(t, this)
	if isClosure(source) {
		source.Entries(func(key heap.Value, slot heap.Slot) {
			if key != boundThis {
				m.copySlot(m.Add(bound.ID, key), slot)
			}
		})
	}
	return bound, true
}

func (m *Machine) scopeNamed(v heap.Value) *index.Class {
	if v.Kind == heap.String {
		class, _ := m.classNamed(lower(v.S))
		return class
	}
	if c := m.cell(v); c != nil && (m.Presume || m.exactClass(v) != nil) {
		return classOf(c)
	}
	return nil
}
