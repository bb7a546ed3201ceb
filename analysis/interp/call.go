package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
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

// frameInfo is the Meta of a frame.
type frameInfo struct {
	fn            *ir.Func
	scope, static *index.Class
	argc          int
}

func (m *Machine) newFrame(t target, argc int) heap.ID {
	id, c := m.New(heap.Frame, 0, int(t.fn.Slots))
	m.Work += int(t.fn.Slots) / 16
	if !m.Presume || t.fn.Traits&ir.IsGenerator != 0 {
		c.Meta = frameInfo{t.fn, t.scope, t.static, argc}
	}
	return id
}

func (m *Machine) activate(t target, frame heap.ID) *activation {
	for m.act.depth >= len(m.pools.frames) {
		m.pools.frames = append(m.pools.frames, &activation{})
	}
	act := m.pools.frames[m.act.depth]
	if act.busy || t.fn.Traits&ir.IsScript != 0 { // the literals of an include are known by its activation
		act = &activation{}
	}
	args, pending := act.call.args, act.pending[:0]
	*act = activation{
		target: t, parent: m.act, frame: frame, depth: m.act.depth + 1, site: m.Now(), events: m.events,
		guarded: m.catches(), magic: t.guard, pending: pending, busy: true,
	}
	act.call.args = args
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

func (m *Machine) bindCall(act *activation, c *invocation) {
	fn := c.fn
	at := func(slot ir.Operand) heap.Loc { return heap.Loc{Cell: act.frame, At: slot} }
	this := c.receiver
	if c.closure {
		this = m.bindCaptures(act, c.receiver)
	}
	if c.this.Kind != heap.Undef {
		m.Drop(this)
		this = m.Load(c.this)
	}
	switch {
	case fn.Flags&syntax.Static != 0 || fn.Class == nil && !c.closure:
		m.Release(this)
	case (c.lendsThis || c.closure) && fn.Traits&ir.IsGenerator == 0:
		m.lend(at(ir.ThisSlot), this)
	default:
		m.Swap(at(ir.ThisSlot), this)
	}
	var extra, rest, named heap.ID
	for i, name := range c.names {
		if name != "" && c.forwarded != "" { // the frame keeps named arguments, besides passing them on
			m.Put(m.arrayIn(at(ir.ArgsSlot), &extra), heap.Text("(named) "+name), m.Retain(c.args[i]))
		}
	}
	if c.forwarded != "" {
		m.forward(c)
	}
	for i, arg := range c.args {
		name, position := "", i
		if c.names != nil && c.names[i] != "" {
			name, position = c.names[i], slices.Index(fn.Vars[:len(fn.Params)], c.names[i])
		}
		var param ir.Param
		if n := len(fn.Params); position >= 0 && position < n {
			param = fn.Params[position]
		} else if position = -1; n > 0 && fn.Params[n-1].Variadic {
			param = fn.Params[n-1]
		}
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
	if named != 0 && rest == 0 {
		m.Swap(at(ir.FirstVar+int32(len(fn.Params)-1)), m.Retain(heap.To(named)))
	} else if named != 0 {
		m.Get(named).Entries(func(key heap.Value, slot heap.Slot) { m.Put(rest, key, m.Retain(slot.Value)) })
	}
	for i, param := range fn.Params {
		loc := at(ir.FirstVar + int32(i))
		switch v := m.At(loc); {
		case param.Variadic && v.Kind == heap.Undef:
			m.Swap(loc, m.Own(m.emptyArray()))
		case param.Variadic:
			m.Replace(loc, m.Own(v))
		case v.Kind == heap.Undef && !param.Optional && m.Engine.Since(7, 1) && !isModel(fn):
			m.raise("argumentcounterror")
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
		return arg
	}
	return m.MakeRef(m.temporary(m.Own(arg)))
}

// forward repacks the arguments of a missing method for __call.
func (m *Machine) forward(c *invocation) {
	packed := m.emptyArray()
	if len(c.args) > 0 {
		m.Drop(packed)
		packed = heap.To(m.NewArray())
	}
	for i, arg := range c.args {
		if c.names != nil && c.names[i] != "" {
			m.Put(packed.ID, heap.Text(c.names[i]), m.Own(arg))
		} else {
			m.Append(packed.ID, m.Own(arg))
		}
	}
	if m.Boxed() {
		m.ExposeContents(packed, heap.Builtin)
	}
	c.args, c.names = []heap.Value{heap.Text(c.forwarded), packed}, nil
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
