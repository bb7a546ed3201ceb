package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// invocation is a call that is ready to be made. It owns its receiver and arguments.
type invocation struct {
	target
	receiver heap.Value
	this     heap.Value // for Closure::call: borrowed, and in place of the closure's own
	args     []heap.Value
	names    []string // parallel to args, or nil if none is named
	open     bool     // there are further arguments, of unknown number
	used     bool     // the caller looks at the result
}

func (c *invocation) add(name string, v heap.Value) {
	if name != "" && c.names == nil {
		c.names = make([]string, len(c.args))
	}
	if c.args = append(c.args, v); c.names != nil {
		c.names = append(c.names, name)
	}
}

// passed returns the number of arguments, counting those that a later named one makes the engine fill in.
func (c *invocation) passed() int {
	n := 0
	for i := range c.args {
		if c.names == nil || c.names[i] == "" {
			n = i + 1
		} else {
			n = max(n, slices.Index(c.fn.Vars[:len(c.fn.Params)], c.names[i])+1)
		}
	}
	return n
}

func (m *Machine) dropInvocation(c *invocation) {
	for _, arg := range c.args {
		if m.Boxed() {
			m.Release(arg)
		} else {
			m.Drop(arg)
		}
	}
	m.Release(c.receiver)
}

// gatherCall takes the callee and arguments of a Call out of their temporaries.
func (m *Machine) gatherCall(in *ir.Instr) *invocation {
	c := &m.act.call
	*c = invocation{target: *m.targetIn(in.B), args: c.args[:0]}
	m.take(in.B)
	if m.At(m.slot(in.B+1)).Kind != heap.Undef {
		c.receiver = m.take(in.B + 1)
	}
	for i := range in.C {
		v := m.take(in.B + 2 + i)
		if in.X&ir.Shaped == 0 {
			c.add("", v)
			continue
		}
		shape := m.act.fn.Code[m.st.pc]
		m.st.pc++
		switch {
		case shape.X&ir.Hole != 0:
			c.open = true
		case shape.X&ir.Spread != 0:
			m.spreadArguments(c, v, shape.C)
		default:
			c.add(m.peek(shape.B).S, v)
		}
	}
	next := m.act.fn.Code[m.st.pc]
	c.used = in.A != ir.None && (next.Op != ir.Free || next.B != in.A)
	return c
}

func (m *Machine) spreadArguments(c *invocation, v heap.Value, variable ir.Operand) {
	if entries, ok := m.entriesOf(v); ok && variable != ir.None && m.peek(variable) == m.Deref(v) {
		m.Drop(v)
		for _, e := range entries {
			if c.passing(m, len(c.args), e.key.S) == yes {
				c.add(e.key.S, m.MakeRef(m.element(m.writableArray(m.slot(variable), updating), e.key, false, updating)))
			} else {
				c.add(e.key.S, m.Load(m.lookUp(m.peek(variable).ID, e.key)))
			}
		}
		return
	}
	array := heap.To(m.NewArray())
	m.spreadInto(array.ID, m.Deref(v))
	m.Drop(v)
	if m.cell(array).Has(heap.Open) || c.open {
		c.open = true
		c.add("", array)
		return
	}
	m.cell(array).Entries(func(key heap.Value, slot heap.Slot) {
		if slot.Kind == heap.Ref && c.passing(m, len(c.args), key.S) == yes {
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
	if types, isTest := typeTests[c.name]; isTest && len(c.args) == 1 && c.fn == nil && !c.method && !c.open {
		q := question{kind: hasType, a: m.Deref(c.args[0]), types: types}
		result := m.ask(q)
		m.dropInvocation(c)
		m.decide(in.A, q, result, false)
		return
	}
	if m.Presume && m.act == m.root {
		m.search.noteCall(c)
		m.search.callBegan = m.Work
	}
	if m.Presume && c.method && (c.overridden || c.isUnknown()) {
		m.callCandidates(in, c)
		return
	}
	m.callOne(in, c, false)
}

// callOne makes the call of a Call instruction. Unless the one path that comes back can simply go on,
// or with handOver, it queues them all and leaves no current state.
func (m *Machine) callOne(in *ir.Instr, c *invocation, handOver bool) {
	deliver := func(v heap.Value) {
		if v.Kind == heap.Ref && in.X&ir.WantRef == 0 && !m.Boxed() {
			v = m.Own(v)
		}
		if object := m.cell(m.At(m.slot(in.B - 1))); in.A == ir.None && object != nil && object.Has(heap.Finalizes) && m.st.flow == running {
			m.Edit(m.peek(in.B - 1).ID).Flags &^= heap.Destructed
		}
		m.setTemp(in.A, v)
	}
	act, result := m.begin(c)
	if act == nil {
		deliver(result)
		if handOver {
			m.dropScratch(m.act.held)
			m.settle()
			m.st = nil
		}
		return
	}
	m.dropScratch(m.act.held)
	resume := m.st.pc
	outcomes := m.run(act, 0)
	for _, st := range outcomes {
		m.use(st)
		if st.pc = resume; st.flow == returning {
			st.flow = running
			deliver(m.collect())
		}
		if len(outcomes) == 1 && !handOver {
			return
		}
		m.settle()
	}
	m.st = nil
}

// begin starts a call. It returns the activation to run, or else the result, owned.
func (m *Machine) begin(c *invocation) (*activation, heap.Value) {
	if m.uses.add(c.fn); c.closure {
		m.openClosure(c)
	}
	switch {
	case m.st.flow != running || c.inert:
		m.dropInvocation(c)
		return nil, heap.Nil
	case c.fn == nil && !c.isUnknown() && !c.overridden:
		return nil, m.callBuiltin(c)
	case c.fn == nil || !m.follows(c):
		return nil, m.callUnknown(c)
	}
	act := m.activate(c.target, m.newFrame(c.target, c.passed()))
	act.argc = c.passed()
	m.bindCall(act, c)
	if m.st.flow == running && c.fn.Traits&ir.IsGenerator == 0 {
		return act, heap.Value{}
	}
	if act.busy = false; m.st.flow == running {
		return nil, m.newGenerator(act.frame)
	}
	m.Drop(heap.To(act.frame))
	return nil, heap.Nil
}

// follows decides whether to run the body of a callee, or treat it as unknown code.
func (m *Machine) follows(c *invocation) bool {
	depth := m.act.depth
	switch {
	case c.overridden || c.open || c.fn.Code == nil || depth > maxNesting:
		return false
	case c.constant || isModel(c.fn):
		return true
	case m.spent() || c.fn.Flags&syntax.Damaged != 0:
		return false
	case m.Presume:
		return depth < maxSearchDepth && !m.act.runs(c.fn) && m.mattersToRings(c)
	case m.symbolic:
		return depth < maxFuncDepth && !m.act.runs(c.fn) && len(c.fn.Code) < maxFollowedSize
	}
	unsure := 0 // recursion goes on only while it is decided by known values
	for act := m.act; act != nil && unsure < 3; act = act.parent {
		if act.fn == c.fn && act.events != m.events {
			unsure++
		}
	}
	m.Work += depth / 16
	return unsure < 3 && depth < maxScriptDepth
}

// maxFollowedSize is the most instructions of a callee that a function's own run follows.
const maxFollowedSize = 80

func (act *activation) runs(fn *ir.Func) bool {
	for ; act != nil; act = act.parent {
		if act.fn == fn {
			return true
		}
	}
	return false
}

// callNested calls something in the middle of an instruction. It borrows its operands, and the result is owned.
func (m *Machine) callNested(t target, receiver heap.Value, args ...heap.Value) heap.Value {
	c := &invocation{target: t, used: true}
	if receiver.Kind != heap.Undef {
		c.receiver = m.Own(m.Load(receiver))
	}
	for i, arg := range args {
		if arg.Kind == heap.Ref && t.passing(m, i, "") == yes {
			c.add("", m.Retain(arg))
		} else {
			c.add("", m.Load(arg))
		}
	}
	return m.finish(c)
}

func (m *Machine) finish(c *invocation) heap.Value {
	if m.Presume && c.method && c.overridden && c.fn != nil && c.fn.Code != nil {
		c.overridden = false
	}
	act, result := m.begin(c)
	if act == nil {
		return result
	}
	if m.nested(act, 0); m.st.flow != running {
		return heap.Nil
	}
	return m.collect()
}

func (m *Machine) callMethod(object heap.Value, name string, args ...heap.Value) heap.Value {
	return m.callNested(m.methodOf(object, name, name), object, args...)
}

// callValue calls a callback, as built-in functions do. The result is owned, and is no reference.
func (m *Machine) callValue(callback heap.Value, args ...heap.Value) heap.Value {
	t, receiver := m.callable(callback)
	t.lendsThis = true
	return m.Own(m.callNested(t, receiver, args...))
}
