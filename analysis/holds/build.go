package holds

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// scan is the state of reading a function's code into a graph.
type scan struct {
	slots   []value
	loops   []flow.Loop // the outermost, last first
	skipped int32       // the furthest target of a jump so far: code before it may not run
	pending []started
	caught  []handler
	notes
	latest  ir.Operand // the temporary that was last given a value in this statement, or None
	carried []carried
}

// notes are what else is wanted of a function. Either may be nil.
type notes struct {
	accesses *[]Access
	uses     *[]use
}

// carried is the result of one arm of a conditional expression. The other arm may use its temporary for anything meanwhile.
type carried struct {
	to   int32
	slot ir.Operand
	value
}

// value is what is known of a variable or a temporary.
type value struct {
	typed
	node        node
	origin      *Site      // the property that it was read from, if uses are wanted
	place       place      // where it was read from, or is bound to
	constant    ir.Operand // the constant that it is, or zero
	sharedTo    int32      // before this instruction, all that the variable is given flows into its one node
	isAssigned  bool
	hasValue    bool // something has flowed into its node
	isBound     bool // a write to the variable goes to its place too
	ignoresArgs bool // it is the option that leaves objects and arguments out of a backtrace
}

// place is a property, or else a variable.
type place struct {
	holder   node
	property Name
	variable ir.Operand // zero if it is none
}

type handler struct {
	pc        int32
	exception node
}

func build(files *index.Index, fn *ir.Func, wanted notes) *graph {
	g := newGraph(files, fn)
	if fn.Code == nil {
		return g
	}
	g.pc, g.cause, g.caught, g.notes = -1, 0, g.caught[:0], wanted
	g.latest, g.carried = ir.None, g.carried[:0]
	g.slots, g.pending = filled(g.slots, int(fn.Slots)), filled(g.pending, int(fn.Slots))
	g.scope = files.ScopeOf(fn)
	g.findLoops()
	g.receive()
	for pc := range fn.Code {
		g.pc = int32(pc)
		g.read(&fn.Code[pc])
	}
	g.notes = notes{}
	return g
}

// receive gives the variables that come from the caller their nodes.
func (g *graph) receive() {
	fn := g.fn
	give := func(slot ir.Operand, i Input, t typed, byRef bool) {
		v := value{typed: t, node: g.input(i), isBound: byRef}
		if fn.Traits&ir.IsGenerator != 0 {
			g.store(g.generator(), itself, v.node)
		}
		if g.slots[slot] = v; byRef {
			g.slots[slot].place = place{holder: v.node}
			g.share(slot, forever)
		}
	}
	if (g.scope != nil || fn.Outer != nil) && !fn.IsStatic() {
		give(ir.ThisSlot, This, typed{class: g.scope}, false)
	}
	for i, p := range fn.Params {
		t := g.typeOf(p.Type, g.scope, nil)
		if p.Variadic || i == maxParams {
			t, g.rest = typed{elem: t.class}, Param(i)
		}
		if slot := ir.FirstVar + ir.Operand(i); p.Type.MayHold() {
			give(slot, Param(i), t, p.ByRef)
		} else {
			g.slots[slot].isAssigned = true
		}
	}
	for i, c := range fn.Captures {
		var t typed
		if at := int(c.Outer - ir.FirstVar); at >= 0 && at < len(fn.Outer.Params) && !fn.Outer.Params[at].Variadic {
			t = g.typeOf(fn.Outer.Params[at].Type, g.scope, nil)
		}
		give(c.Inner, capture(i), t, c.ByRef)
	}
}

// generator returns the object that a generator function returns, which holds its frame.
func (g *graph) generator() node {
	if g.returned == noNode {
		g.returned = g.newNode(made)
	}
	return g.returned
}

// trace returns a node for the arguments of this call and of those that led to it.
func (g *graph) trace() node {
	if g.traced == noNode {
		g.flow(g.shared(&g.traced), g.input(Trace))
		for _, param := range g.inputs[firstParam:firstCapture] {
			g.flow(g.traced, param)
		}
	}
	return g.traced
}

// stack is trace with the objects of those calls.
func (g *graph) stack() node { return g.either(g.either(g.trace(), g.inputs[This]), g.input(Stack)) }

// exception returns what the current instruction may throw, and whether this function catches it.
func (g *graph) exception() (exception node, isCaught bool) {
	if len(g.fn.Guards) == 0 || g.fn.GuardAt(g.pc).Handler < 0 {
		return g.input(Thrown), false
	}
	at := g.fn.GuardAt(g.pc).Handler
	for _, h := range g.caught {
		if h.pc == at {
			return h.exception, true
		}
	}
	exception = g.newNode(found)
	g.nodes[exception].isCaught = true
	g.caught = append(g.caught, handler{at, exception})
	return exception, true
}

// catch gives a handler its exception.
func (g *graph) catch() {
	for _, guard := range g.fn.Guards {
		for _, h := range g.caught {
			if h.pc == g.pc && guard.Handler == g.pc {
				g.store(h.exception, inTrace, g.trace())
				g.slots[guard.Temp] = value{node: h.exception}
				return
			}
		}
	}
}

func (g *graph) peek(o ir.Operand) value {
	switch {
	case o == ir.None || o >= g.fn.Slots:
		return value{}
	case o < 0:
		return value{constant: o}
	case o >= g.fn.FirstTemp():
		return g.slots[o]
	}
	v := &g.slots[o]
	if v.node == noNode && !v.isAssigned { // code that is not seen sets it
		v.node = g.newNode(found)
	}
	return value{typed: v.typed, node: v.node, origin: v.origin, place: place{variable: o}}
}

func (g *graph) take(o ir.Operand) value {
	v := g.peek(o)
	if o >= g.fn.FirstTemp() && o < g.fn.Slots {
		g.slots[o] = value{}
	}
	return v
}

// drop is take for an operand whose value does not matter.
func (g *graph) drop(o ir.Operand) {
	if o >= g.fn.FirstTemp() && o < g.fn.Slots {
		g.slots[o] = value{}
	}
}

// define gives a temporary a value. One that it still holds came from the other arm of a branch.
func (g *graph) define(o ir.Operand, v value) {
	if o < g.fn.FirstTemp() {
		return
	}
	g.latest = o
	if other := g.slots[o]; other.node != noNode && v.node == noNode {
		return
	} else if other.node != noNode {
		v = value{typed: other.or(v.typed), node: g.either(other.node, v.node)}
	}
	g.slots[o] = v
}

// carry sets a temporary aside until the label of a jump.
func (g *graph) carry(slot ir.Operand, to int32) {
	if slot >= g.fn.FirstTemp() && slot < g.fn.Slots && g.slots[slot].node != noNode {
		g.carried = append(g.carried, carried{to, slot, g.take(slot)})
	}
}

func (g *graph) land() {
	g.carried = slices.DeleteFunc(g.carried, func(c carried) bool {
		if c.to == g.pc {
			other := g.take(c.slot)
			g.slots[c.slot] = c.value
			g.define(c.slot, other)
		}
		return c.to == g.pc
	})
}

func (g *graph) read(in *ir.Instr) {
	switch in.Op {
	case ir.Label:
		if len(g.caught) > 0 {
			g.catch()
		}
		g.land()
		g.enterLoop()
	case ir.Stmt:
		g.latest = ir.None
	case ir.Jump:
		g.skipped = max(g.skipped, in.C)
		g.carry(g.latest, in.C)
	case ir.JumpNull, ir.JumpPassed:
		g.skipped = max(g.skipped, in.C)
	case ir.Loop:
		g.loop(in)
	case ir.JumpIf:
		if g.skipped = max(g.skipped, in.C); in.X&ir.Keep == 0 {
			g.drop(in.B)
		}
	case ir.InstanceOf:
		g.instanceOf(in)
	case ir.Same:
		g.drop(in.C)
	case ir.Move, ir.YieldFrom:
		v := g.take(in.B)
		g.mark(v.node)
		g.define(in.A, v)
	case ir.IterInit:
		g.define(in.A, g.take(in.B))
	case ir.IterNext:
		subject := g.peek(in.B)
		g.define(in.A, value{typed: typed{class: subject.elem}, node: g.element(subject.node, g.keyName(ir.None)), place: subject.place})
	case ir.Unary, ir.Binary:
		g.operate(in)
	case ir.Clone:
		g.clone(in)
	case ir.Rope:
		for i := range in.C {
			g.drop(in.B + i)
		}
	case ir.Read, ir.Isset, ir.Assign, ir.Modify, ir.Bind, ir.MakeRef, ir.Unset, ir.Send:
		g.access(in)
	case ir.AddElement:
		element := g.take(in.B)
		if g.drop(in.C); in.X&ir.WantRef != 0 {
			element.node = g.reference(element.node)
		}
		if element.node != noNode {
			array := &g.slots[in.A]
			if array.elem = element.class; array.node == noNode {
				array.node = g.newNode(variable)
			}
			g.insert(array.node, element.node)
			g.latest = in.A
		}
	case ir.InitCall, ir.InitValue, ir.InitMethod, ir.InitStatic, ir.InitNew:
		g.start(in)
	case ir.Call:
		g.call(in)
	case ir.Closure:
		g.closure(in)
	case ir.Global, ir.Static:
		g.bindStatic(in)
	case ir.Return:
		if v := g.take(in.B).node; v != noNode && g.fn.Traits&ir.IsGenerator == 0 {
			g.flow(g.shared(&g.returned), v)
		}
	case ir.Yield:
		g.store(g.generator(), elements, g.take(in.B).node)
		g.drop(in.C)
	case ir.Throw:
		exception, _ := g.exception()
		g.store(exception, itself, g.take(in.B).node)
	case ir.Constant:
		g.define(in.A, value{ignoresArgs: g.fn.Const(in.C).S == "DEBUG_BACKTRACE_IGNORE_ARGS"})
	case ir.ClassConst, ir.Define:
		g.drop(in.B)
		g.drop(in.C)
	case ir.Free:
		if before := &g.fn.Code[g.pc-1]; before.Op != ir.JumpIf && before.Op != ir.JumpNull || before.B != in.B {
			g.drop(in.B)
		} else { // a ?: b and a ?? b keep a on the way that jumps
			g.carry(in.B, before.C)
		}
	case ir.Echo, ir.Exit, ir.Include:
		g.drop(in.B)
	}
}

func (g *graph) instanceOf(in *ir.Instr) {
	if in.B >= ir.FirstVar && in.B < g.fn.FirstTemp() && ir.IsConst(in.C) {
		if g.isParam(g.peek(in.B).node) {
			g.does |= TestsArgument
		}
		g.slots[in.B].typed = g.slots[in.B].testedFor(g.classNamed(g.fn.Lower(in.C)))
	}
	if g.drop(in.C); in.X&ir.Keep == 0 {
		g.drop(in.B)
	}
}

func (g *graph) operate(in *ir.Instr) {
	op := syntax.Op(in.X)
	if op != syntax.Add && op != syntax.ToArray && op != syntax.ToObject {
		if g.drop(in.B); in.Op == ir.Binary {
			g.drop(in.C)
		}
		return
	}
	left := g.take(in.B)
	switch op {
	case syntax.ToObject:
		object := g.mark(g.newNode(made))
		g.fill(object, anyName, left.node)
		g.define(in.A, value{node: object})
	case syntax.ToArray:
		g.define(in.A, value{typed: typed{elem: left.elem}, node: left.node})
	default:
		if right := g.take(in.C); !g.isScalar(left) && !g.isScalar(right) {
			g.define(in.A, value{node: g.either(left.node, right.node)})
		}
	}
}

func (g *graph) isScalar(v value) bool {
	return v.constant != 0 && g.fn.Const(v.constant).Kind != heap.Literal
}

// clone makes an object that holds what its source does.
func (g *graph) clone(in *ir.Instr) {
	source, copied := g.take(in.B), g.mark(g.newNode(made))
	g.nodes[copied].isClone = true
	g.fill(copied, anyName, g.load(source.node, anyName))
	g.fill(copied, anyName, g.take(in.C).node)
	g.define(in.A, value{typed: source.typed, node: copied})
}

func (g *graph) bindStatic(in *ir.Instr) {
	name := NameOf(g.fn.VarName(in.B))
	variable := g.share(in.B, forever)
	g.flow(variable, g.load(g.input(world), name))
	g.nodes[variable].static = name
	g.slots[in.B].place, g.slots[in.B].isBound = place{holder: g.input(world), property: name}, true
}
