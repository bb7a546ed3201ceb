package interp

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

func callUserFunc(m *Machine, c *Invocation) (heap.Value, bool) {
	if len(c.Args) == 0 || m.Boxed() {
		return heap.Nil, false
	}
	t, receiver := m.Callable(c.Args[0])
	if t.LendsThis = c.Names != nil || !m.compiledAsCall(); t.refused != "" {
		t.refused = m.badCallback()
	}
	call := &Invocation{Target: t, Used: c.Used}
	if receiver.Kind != heap.Undef {
		call.Receiver = m.Load(receiver)
	}
	if c.Name == "call_user_func_array" {
		entries, known := m.EntriesOf(c.Raw(1))
		for i, e := range entries {
			if e.Slot.Kind == heap.Ref && (t.forwarded != "" || t.Passing(m, i, e.Key.S) == Yes) {
				call.add(e.Key.S, m.Retain(e.Slot.Value))
			} else {
				call.add(e.Key.S, m.Load(e.Slot.Value))
			}
		}
		if call.Open = !known; call.Open {
			call.add("", m.Load(c.Raw(1)))
		}
	} else {
		for i, arg := range c.Args[1:] {
			call.add(c.nameOf(i+1), m.Load(arg))
		}
	}
	if !t.LendsThis { // the call holds its arguments, and nothing else does
		m.Act.Native = nil
		for i, arg := range c.Args {
			c.Args[i] = heap.Nil
			m.Drop(arg)
		}
	}
	return m.Own(m.finish(call)), true
}

// compiledAsCall reports whether the compiler turns this call_user_func into a direct call,
// which it does when the name cannot mean a function of a namespace.
func (m *Machine) compiledAsCall() bool {
	code, call := m.Act.Fn.Code, m.Act.Fn.Code[m.Act.PC]
	for pc := m.Act.PC - 1; pc >= 0; pc-- {
		if in := code[pc]; in.Pos == call.Pos && in.Len == call.Len && in.A == call.B {
			return in.B == in.C
		}
	}
	return false
}

func init() {
	addIntrinsics(map[string]intrinsic{
		"call_user_func": callUserFunc, "call_user_func_array": callUserFunc,
		"iterator_to_array": func(m *Machine, c *Invocation) (heap.Value, bool) {
			source := m.CellOf(c.Raw(0))
			if source == nil || !source.IsObject() || !m.Arg(c, 1).Known() {
				return heap.Nil, false
			}
			if len(c.Args) < 2 || scalar.Truthy(m.Arg(c, 1)) {
				return m.drain(c.Args[0], KeepKeys), true
			}
			return m.drain(c.Args[0], MakeList), true
		},
		"iterator_count": func(m *Machine, c *Invocation) (heap.Value, bool) {
			if m.ExactClass(c.Args[0]) == nil || m.Assumes(LinksOnly) {
				return heap.Nil, false
			}
			n := int64(0)
			if m.traverse(c.Args[0], func(heap.Value) { n++ }) {
				return heap.IntValue(n), true
			}
			return m.NewSymbol(heap.TInt), true
		},
		"closure::fromcallable": func(m *Machine, c *Invocation) (heap.Value, bool) {
			call := &Invocation{}
			if call.Target, call.Receiver = m.Callable(c.Raw(0)); call.Receiver.Kind != heap.Undef {
				call.Receiver = m.Own(m.Load(call.Receiver))
			}
			if call.refused != "" && m.fails("typeerror") {
				return call.Receiver, true
			}
			return m.closureOf(call), true
		},
		"closure::bind": func(m *Machine, c *Invocation) (heap.Value, bool) { return m.rebind(c.Raw(0), c.Raw(1), c.Raw(2)) },
		"closure::bindto": func(m *Machine, c *Invocation) (heap.Value, bool) {
			return m.rebind(c.Receiver, c.Raw(0), c.Raw(1))
		},
		"closure::call": func(m *Machine, c *Invocation) (heap.Value, bool) {
			if !IsClosure(m.CellOf(c.Receiver)) || m.CellOf(c.Raw(0)) == nil {
				return heap.Nil, false
			}
			call := &Invocation{this: c.Args[0], Used: c.Used}
			call.Target, call.Receiver = m.Callable(m.Retain(m.Deref(c.Receiver)))
			call.Scope, call.static = m.scopeNamed(m.Arg(c, 0)), m.ExactClass(c.Args[0])
			call.Overridden = call.Scope == nil || call.Scope.Builtin != nil || call.Fn != nil && (call.Fn.Outer == nil || call.Fn.Flags&syntax.Static != 0 || call.Fn.Traits&ir.IsGenerator != 0) && !m.Assumes(LinksOnly)
			for _, arg := range c.Args[1:] {
				call.add("", m.Load(arg))
			}
			m.Edit(call.Receiver.ID).Lent++ // the frame runs a stand-in, and does not count the closure
			defer func() { m.Edit(call.Receiver.ID).Lent-- }()
			return m.Own(m.finish(call)), true
		},
		"closure::__invoke": func(m *Machine, c *Invocation) (heap.Value, bool) {
			if !IsClosure(m.CellOf(c.Receiver)) {
				return heap.Nil, false
			}
			t, closure := m.Callable(c.Receiver)
			return m.callNested(t, closure, c.Args...), true
		},
		"closure::getcurrent": func(m *Machine, _ *Invocation) (heap.Value, bool) {
			closure := m.At(m.Slot(ir.ClosureSlot))
			return m.Load(closure), closure.Kind != heap.Undef
		},
		"get_called_class": func(m *Machine, _ *Invocation) (heap.Value, bool) {
			if class := m.Act.static; class != nil && !strings.Contains(class.Name, "@") {
				return heap.Text(class.Name), true
			}
			return heap.Nil, false
		},
	})
}
