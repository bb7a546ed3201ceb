package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// Invocation is a call that is ready to be made. It owns its receiver and arguments.
type Invocation struct {
	Target
	Receiver heap.Value
	this     heap.Value // for Closure::call: borrowed, and in place of the closure's own
	Args     []heap.Value
	Names    []string // parallel to args, or nil if none is named
	Open     bool     // there are further arguments, of unknown number
	Used     bool     // the caller looks at the result
}

func (c *Invocation) add(name string, v heap.Value) {
	if name != "" && c.Names == nil {
		c.Names = make([]string, len(c.Args))
	}
	if c.Args = append(c.Args, v); c.Names != nil {
		c.Names = append(c.Names, name)
	}
}

// passed returns the number of arguments, counting those that a later named one makes the engine fill in.
func (c *Invocation) passed() int {
	n := 0
	for i := range c.Args {
		if c.Names == nil || c.Names[i] == "" {
			n = i + 1
		} else {
			n = max(n, slices.Index(c.Fn.Vars[:len(c.Fn.Params)], c.Names[i])+1)
		}
	}
	return n
}

func (m *Machine) dropInvocation(c *Invocation) {
	for _, arg := range c.Args {
		if m.Boxed() {
			m.Release(arg)
		} else {
			m.Drop(arg)
		}
	}
	m.Release(c.Receiver)
}

// gatherCall takes the callee and arguments of a Call out of their temporaries.
func (m *Machine) gatherCall(in *ir.Instr) *Invocation {
	c := &m.Act.call
	*c = Invocation{Target: *m.targetIn(in.B), Args: c.Args[:0]}
	m.take(in.B)
	if m.At(m.Slot(in.B+1)).Kind != heap.Undef {
		c.Receiver = m.take(in.B + 1)
	}
	for i := range in.C {
		v := m.take(in.B + 2 + i)
		if in.X&ir.Shaped == 0 {
			c.add("", v)
			continue
		}
		shape := m.Act.Fn.Code[m.State.PC]
		m.State.PC++
		switch {
		case shape.X&ir.Hole != 0:
			c.Open = true
		case shape.X&ir.Spread != 0:
			m.spreadArguments(c, v, shape.C)
		default:
			c.add(m.peek(shape.B).S, v)
		}
	}
	next := m.Act.Fn.Code[m.State.PC]
	c.Used = in.A != ir.None && (next.Op != ir.Free || next.B != in.A)
	return c
}

func (m *Machine) spreadArguments(c *Invocation, v heap.Value, variable ir.Operand) {
	if entries, ok := m.EntriesOf(v); ok && variable != ir.None && m.peek(variable) == m.Deref(v) {
		m.Drop(v)
		for _, e := range entries {
			if c.Passing(m, len(c.Args), e.Key.S) == Yes {
				c.add(e.Key.S, m.MakeRef(m.Element(m.WritableArray(m.Slot(variable), Updating), e.Key, false, Updating)))
			} else {
				c.add(e.Key.S, m.Load(m.LookUp(m.peek(variable).ID, e.Key)))
			}
		}
		return
	}
	array := heap.To(m.NewArray())
	m.spreadInto(array.ID, m.Deref(v))
	m.Drop(v)
	if m.CellOf(array).Has(heap.Open) || c.Open {
		c.Open = true
		c.add("", array)
		return
	}
	m.CellOf(array).Entries(func(key heap.Value, slot heap.Slot) {
		if slot.Kind == heap.Ref && c.Passing(m, len(c.Args), key.S) == Yes {
			c.add(key.S, m.Retain(slot.Value))
		} else {
			c.add(key.S, m.Load(slot.Value))
		}
	})
	m.Drop(array)
}

func (m *Machine) call(in *ir.Instr) {
	c := m.gatherCall(in)
	if in.X&ir.AsClosure != 0 {
		m.setTemp(in.A, m.closureOf(c))
		return
	}
	if types, isTest := TypeTests[c.Name]; isTest && len(c.Args) == 1 && c.Fn == nil && !c.Method && !c.Open {
		q := question{kind: hasType, a: m.Deref(c.Args[0]), types: types}
		result := m.ask(q)
		m.dropInvocation(c)
		m.decide(in.A, q, result, false)
		return
	}
	if !m.Assumes(NoErrors) && c.Fn != nil && m.catches() && c.Names == nil {
		for i, arg := range c.Args {
			if arg.Kind != heap.Ref && c.Passing(m, i, "") == Yes { // it throws unless the value is a call's result
				m.mayRaise("error")
			}
		}
	}
	if c.Fn != nil && IsModel(c.Fn) && !m.Assumes(LinksOnly) && !IsModel(m.Act.Fn) {
		m.fitModelled(c)
	}
	m.policy.Call(in, c)
}

// fitModelled checks the arguments of a built-in method whose model is PHP code.
func (m *Machine) fitModelled(c *Invocation) {
	if c.Scope == nil || c.Scope.Builtin == nil || c.Closure {
		return
	}
	c.Signature = c.Scope.Builtin.Methods[c.Name]
	m.fitArguments(c)
	if c.Signature = nil; len(c.Args) > len(c.Fn.Params) { // the model does not know what is wrong for the rest
		m.mayRaise("valueerror")
	}
}

// CallOne makes the call of a Call instruction. Unless the one path that comes back can simply go on,
// or with handOver, it queues them all and leaves no current state.
func (m *Machine) CallOne(in *ir.Instr, c *Invocation, handOver bool) {
	deliver := func(v heap.Value) {
		if v.Kind == heap.Ref && in.X&ir.WantRef == 0 && !m.Boxed() && (in.X&ir.AsArgument == 0 || !m.goesByReference(in.A)) {
			v = m.Own(v)
		}
		if object := m.CellOf(m.At(m.Slot(in.B - 1))); in.A == ir.None && object != nil && object.Has(heap.Finalizes) && m.State.Flow == Running {
			m.Edit(m.peek(in.B - 1).ID).Flags &^= heap.Destructed
		}
		m.setTemp(in.A, v)
	}
	act, result := m.begin(c)
	if act == nil {
		deliver(result)
		if handOver {
			m.EndOperands()
			m.settle()
			m.State = nil
		}
		return
	}
	m.EndOperands()
	resume := m.State.PC
	outcomes := m.run(act, 0)
	for _, st := range outcomes {
		m.Use(st)
		if st.PC = resume; st.Flow == Returning {
			st.Flow = Running
			deliver(m.takeFromTransit())
		}
		if len(outcomes) == 1 && !handOver {
			return
		}
		m.settle()
	}
	m.State = nil
}

// goesByReference reports whether the call that a temporary is an argument of may take it by reference.
func (m *Machine) goesByReference(argument ir.Operand) bool {
	callee := argument - 2
	for callee > m.Act.Fn.FirstTemp() && m.At(m.Slot(callee)).Kind != heap.Token {
		callee--
	}
	return m.targetIn(callee).Passing(m, int(argument-callee-2), "") != No
}

// begin starts a call. It returns the activation to run, or else the result, owned.
func (m *Machine) begin(c *Invocation) (*Activation, heap.Value) {
	if m.Index.ReadCode(c.Fn); c.Closure {
		m.openClosure(c)
	}
	switch {
	case m.State.Flow != Running || c.inert || m.refusesCall(c.Target):
		m.dropInvocation(c)
		return nil, heap.Nil
	case c.Fn == nil && !c.IsUnknown() && !c.Overridden:
		return nil, m.callBuiltin(c)
	case c.Fn == nil || !m.WouldFollow(c):
		return nil, m.callUnknown(c)
	}
	act := m.activate(c.Target, m.newFrame(c.Target, c.passed()))
	act.argc, act.unused = c.passed(), !c.Used && c.Fn.Traits&ir.IsGenerator == 0
	passed := m.keepArguments(c, true)
	m.bindCall(act, c)
	passed()
	if m.State.Flow == Running && c.Fn.Traits&ir.IsGenerator == 0 {
		return act, heap.Value{}
	}
	if act.busy = false; m.State.Flow == Running {
		return nil, m.newGenerator(act.Frame)
	}
	m.Drop(heap.To(act.Frame))
	return nil, heap.Nil
}

// WouldFollow decides whether to run the body of a callee, or treat it as unknown code.
func (m *Machine) WouldFollow(c *Invocation) bool {
	depth := m.Act.Depth
	switch {
	case c.Overridden || c.Open || c.Fn.Code == nil || depth > maxNesting:
		return false
	case c.constant || IsModel(c.Fn):
		return true
	case m.Spent() || c.Fn.Flags&syntax.Damaged != 0:
		return false
	}
	return m.policy.Follows(c)
}

func (act *Activation) Runs(fn *ir.Func) bool {
	for ; act != nil; act = act.Parent {
		if act.Fn == fn {
			return true
		}
	}
	return false
}

// callNested calls something in the middle of an instruction. It borrows its operands, and the result is owned.
func (m *Machine) callNested(t Target, receiver heap.Value, args ...heap.Value) heap.Value {
	c := &Invocation{Target: t, Used: true}
	if receiver.Kind != heap.Undef {
		c.Receiver = m.Own(m.Load(receiver))
	}
	for i, arg := range args {
		if arg.Kind == heap.Ref && t.Passing(m, i, "") == Yes {
			c.add("", m.Retain(arg))
		} else {
			c.add("", m.Load(arg))
		}
	}
	return m.finish(c)
}

func (m *Machine) finish(c *Invocation) heap.Value {
	if m.Assumes(Hints) && c.Method && c.Overridden && c.Fn != nil && c.Fn.Code != nil {
		c.Overridden = false
	}
	act, result := m.begin(c)
	if act == nil {
		return result
	}
	if m.nested(act, 0); m.State.Flow != Running {
		return heap.Nil
	}
	return m.takeFromTransit()
}

func (m *Machine) CallMethod(object heap.Value, name string, args ...heap.Value) heap.Value {
	t := m.methodOf(object, name, name)
	switch name {
	case "rewind", "valid", "current", "key", "next", "getiterator", "count", "gethash": // the engine takes no hold for these
		t.LendsThis = !m.Assumes(LinksOnly)
	}
	return m.callNested(t, object, args...)
}

// CallValue calls a callback, as built-in functions do. The result is owned, and is no reference.
func (m *Machine) CallValue(callback heap.Value, args ...heap.Value) heap.Value {
	t, receiver := m.Callable(callback)
	if t.LendsThis = true; t.refused != "" {
		t.refused = m.badCallback()
	}
	return m.Own(m.callNested(t, receiver, args...))
}

// badCallback returns what a built-in throws for something that cannot be called, if it throws.
func (m *Machine) badCallback() string {
	if m.Engine.Has(zend.ThrowsWhereItWarned) {
		return "typeerror"
	}
	return ""
}
