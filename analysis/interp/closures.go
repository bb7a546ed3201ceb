package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// A closure's slots are its captures and static variables by name, and its $this under this key.
var boundThis = heap.Text("this")

func IsClosure(c *heap.Cell) bool {
	if c == nil {
		return false
	}
	_, ok := c.Meta.(Target)
	return ok && c.Has(heap.Sealed)
}

// EmptyClosure returns a closure that runs t. It takes over this, which may be Undef.
func (m *Machine) EmptyClosure(t Target, this heap.Value) heap.Value {
	id, c := m.New(heap.Plain, heap.TObject, 0)
	t.LendsThis, t.Closure = false, false
	c.Class, c.Flags, c.Meta, c.Handle = m.BuiltinClass("closure"), heap.ExactClass|heap.Sealed, t, m.newHandle()
	if this.Kind != heap.Undef {
		m.Swap(m.Add(id, boundThis), this)
	}
	m.policy.Chose(heap.To(id))
	return heap.To(id)
}

// cachedClosure returns, owned, the one closure that the engine keeps for a target that has no state.
// How many holds its cache takes was not measured.
func (m *Machine) cachedClosure(t Target) heap.Value {
	id, _ := m.holder(t, func() string { return "the engine's cache of closures" }, func() heap.Value {
		m.State.handles.unsure = true
		closure := m.EmptyClosure(t, heap.Value{})
		m.Inherit(closure, heap.Compiler)
		return closure
	})
	return m.Retain(m.At(heap.Loc{Cell: id}))
}

func (m *Machine) cachesClosures() bool {
	return m.Engine.Has(zend.CachesStatelessClosures) && !m.Assumes(LinksOnly)
}

func hasStaticVariables(fn *ir.Func) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Static })
}

func (m *Machine) newClosure(fn *ir.Func) heap.Value {
	if m.cachesClosures() && fn.Flags&syntax.Static != 0 && len(fn.Captures) == 0 && !hasStaticVariables(fn) {
		return m.cachedClosure(Target{Fn: fn, Scope: m.Act.Scope, static: m.Act.static})
	}
	var this heap.Value
	if fn.Flags&syntax.Static == 0 && m.Engine.Has(zend.BindsThis) {
		this = m.Retain(m.At(m.Slot(ir.ThisSlot)))
	}
	closure := m.EmptyClosure(Target{Fn: fn, Scope: m.Act.Scope, static: m.Act.static}, this)
	for _, capture := range fn.Captures {
		var v heap.Value
		switch {
		case capture.ByRef:
			v = m.refTo(m.Slot(capture.Outer))
		case fn.Flags&syntax.Arrow != 0 && m.At(m.Slot(capture.Outer)).Kind == heap.Undef:
			continue
		default:
			v = m.Own(m.Load(m.Raw(capture.Outer)))
		}
		m.Swap(m.Add(closure.ID, heap.Text(fn.VarName(capture.Inner))), v)
	}
	for i := 0; i < len(fn.Code) && !m.Assumes(LinksOnly); i++ {
		if in := &fn.Code[i]; in.Op == ir.Static {
			init := fn.File.Inits[in.C]
			v := m.Own(m.evaluate(init, fn.File, m.Act.Scope))
			if init.Value.Kind == heap.Literal {
				m.Inherit(v, heap.Compiler)
			}
			m.Put(closure.ID, heap.Text(fn.VarName(in.B)), v)
		}
	}
	return closure
}

// closureOf makes the closure of f(...), or of a partial application, which holds its bound arguments.
func (m *Machine) closureOf(c *Invocation) heap.Value {
	switch {
	case len(c.Args) > 0 || c.Open:
		closure := m.EmptyClosure(Target{}, c.Receiver)
		for i, arg := range c.Args {
			m.Swap(m.Add(closure.ID, heap.IntValue(int64(i))), m.Own(arg))
		}
		return closure
	case c.Closure:
		return c.Receiver
	case m.cachesClosures() && !c.IsUnknown() && c.Receiver.Kind == heap.Undef:
		return m.cachedClosure(c.Target)
	case c.Fn != nil && c.Fn.Flags&syntax.Static != 0:
		m.Release(c.Receiver)
		return m.EmptyClosure(c.Target, heap.Value{})
	case c.IsUnknown() && c.Name == "" && !m.Probably(c.Receiver, heap.TArray):
		m.Lose(c.Receiver, heap.Builtin) // it may be a closure already, and be returned as it is
		return m.unknownClosure()
	}
	return m.EmptyClosure(c.Target, c.Receiver)
}

func (m *Machine) unknownClosure() heap.Value {
	return m.unknownOf(&ir.Type{Mask: heap.TObject, Class: "closure"}, nil, nil, heap.Builtin)
}

// openClosure makes a closure of a built-in or unknown function an ordinary call of it.
func (m *Machine) openClosure(c *Invocation) {
	if c.Fn != nil || c.Name == "" {
		return
	}
	closure := m.Hold(c.Receiver)
	c.Closure, c.Receiver = false, heap.Value{}
	if this := m.LookUp(m.Deref(closure).ID, boundThis); this.Kind != heap.Undef {
		c.Receiver = m.Retain(this)
	}
}

// bindCaptures gives a frame the closure, which it takes over, and its captures. It returns $this, owned.
func (m *Machine) bindCaptures(act *Activation, closure heap.Value) heap.Value {
	m.Swap(heap.Loc{Cell: act.Frame, At: ir.ClosureSlot}, closure)
	id := m.Deref(closure).ID
	for _, capture := range act.Fn.Captures {
		v := m.LookUp(id, heap.Text(act.Fn.VarName(capture.Inner)))
		if capture.ByRef {
			m.Retain(v)
		} else if v.Kind != heap.Undef {
			v = m.Own(m.Load(v))
		}
		m.Swap(heap.Loc{Cell: act.Frame, At: capture.Inner}, v)
	}
	return m.Retain(m.LookUp(id, boundThis))
}

// rebind is Closure::bind. scope is Undef if none is given.
func (m *Machine) rebind(closure, this, scope heap.Value) (heap.Value, bool) {
	source := m.CellOf(closure)
	t := Target{}
	switch {
	case IsClosure(source):
		t = source.Meta.(Target)
	case !m.Assumes(LinksOnly):
		return heap.Value{}, false
	}
	if !m.Assumes(LinksOnly) {
		switch unbinds := m.TypesHere(this) == heap.TNull && source.Find(boundThis) >= 0; {
		case t.Fn == nil || t.Fn.Outer == nil && (unbinds || scope.Kind != heap.Undef || m.ExactClass(this) != t.static):
			return heap.Value{}, false // one made from a function or method can be bound in few ways
		case unbinds && t.Fn.Traits&ir.UsesThis != 0:
			return heap.Nil, m.Engine.Has(zend.ThrowsWhereItWarned) && namesThis(t.Fn)
		}
		if class := m.scopeNamed(m.Deref(scope)); class != nil && class.Builtin != nil && class != t.Scope && !m.Boxed() {
			return heap.Nil, true
		} else if name := m.Deref(scope); class == nil && name.Kind == heap.String && name.S != "static" {
			return heap.Value{}, false
		}
	}
	if m.TypesHere(this) == heap.TNull {
		this = heap.Value{}
	} else if t.Fn != nil && t.Fn.Flags&syntax.Static != 0 {
		return heap.Nil, true
	} else {
		this = m.Own(m.Load(this))
	}
	if scope = m.Deref(scope); scope.Kind != heap.Undef && scope.S != "static" {
		if t.Scope = m.scopeNamed(scope); t.Scope == nil && scope.Kind != heap.Null {
			t.Overridden = true
		}
	}
	if t.static = m.ExactClass(this); this.Kind == heap.Undef {
		t.static = t.Scope
	}
	bound := m.EmptyClosure(t, this)
	if IsClosure(source) {
		source.Entries(func(key heap.Value, slot heap.Slot) {
			if key != boundThis {
				m.copySlot(m.Add(bound.ID, key), slot)
			}
		})
	}
	return bound, true
}

// namesThis reports whether a function's own code, and not only a closure in it, has $this.
func namesThis(fn *ir.Func) bool {
	return !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Closure })
}

func (m *Machine) scopeNamed(v heap.Value) *index.Class {
	if v.Kind == heap.String {
		class, _ := m.classNamed(lower(v.S))
		return class
	}
	if c := m.CellOf(v); c != nil && (m.Assumes(Hints) || m.ExactClass(v) != nil) {
		return ClassOf(c)
	}
	return nil
}
