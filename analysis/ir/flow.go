package ir

import (
	"slices"
	"sync"
)

// Flow says which calls of a function can have a part in a ring.
//
// Take the function's values as the nodes of a graph, whatever their order, with an edge wherever one is
// copied to, read from, stored in or passed along with another. A ring in the heap needs a cycle in
// that graph, and a write among the cycle's edges. Most code has none.
type Flow struct {
	Roles []Role // by instruction, for each Call; nil if no call has one
	Last  int32  // the last instruction that can close a ring or repeat a copy, or -1
}

// Role is what a call may have to do with rings.
type Role uint8

// The roles.
const (
	OnCycle       Role = 1 << iota // it is an edge of such a cycle
	NearCycle                      // it is given a value that is on one
	OnCallerCycle                  // it is an edge of a cycle, once the function's inputs and result count as connected
)

// Role returns the role of the Call at pc.
func (f *Flow) Role(pc int32) Role {
	if f.Roles == nil {
		return 0
	}
	return f.Roles[pc]
}

// Flow returns the flow of f, which is worked out on first use.
func (f *Func) Flow() *Flow {
	if known := f.flow.Load(); known != nil {
		return known
	}
	g := graphs.Get().(*flowGraph)
	defer graphs.Put(g)
	g.build(f)
	flow := g.classify()
	g.fn = nil
	f.flow.Store(flow)
	return flow
}

var graphs = sync.Pool{New: func() any { return new(flowGraph) }}

type node = int32

const noNode node = -1

// Variables are the nodes with their slots' numbers. The hidden slots are free to stand for others.
const (
	worldNode  node = ClosureSlot // statics and globals
	callerNode node = TableSlot
)

type flowEdge struct {
	a, b   node
	pc     int32
	writes bool
}

type flowCall struct {
	pc         int32
	node       node
	first, end int // its edges
}

type flowGraph struct {
	fn     *Func
	edges  []flowEdge
	caller []flowEdge
	calls  []flowCall
	caught []flowCall // the exception that each handler gets
	temps  []node     // what each temporary holds now
	inits  []int32
	fresh  []bool // by node: it may be an object made here
	bound  []bool // by variable: it may be a reference
	loops  [][2]int32

	head, next, order, group, stack []int32
}

func (g *flowGraph) newNode() node {
	g.fresh = append(g.fresh, false)
	return node(len(g.fresh) - 1)
}

func (g *flowGraph) link(a, b node, pc int32, writes bool) {
	if a != noNode && b != noNode {
		g.edges = append(g.edges, flowEdge{a, b, pc, writes})
	}
}

func (g *flowGraph) peek(o Operand) node {
	switch first := g.fn.FirstTemp(); {
	case o < 0:
		return noNode
	case o >= first:
		return g.temps[o-first]
	default:
		return o
	}
}

func (g *flowGraph) take(o Operand) node {
	n := g.peek(o)
	if first := g.fn.FirstTemp(); o >= first {
		g.temps[o-first] = noNode
	}
	return n
}

// define gives a temporary a value. One that it still holds came from the other arm of a branch.
func (g *flowGraph) define(o Operand, n node, pc int32) {
	if o == None || n == noNode {
		return
	}
	if other := g.peek(o); other != noNode && other != n {
		either := g.newNode()
		g.link(either, other, pc, false)
		g.link(either, n, pc, false)
		n, g.fresh[either] = either, g.fresh[other] || g.fresh[n]
	}
	g.temps[o-g.fn.FirstTemp()] = n
}

func filled[T any](list []T, n int, v T) []T {
	list = slices.Grow(list[:0], n)[:n]
	for i := range list {
		list[i] = v
	}
	return list
}

func (g *flowGraph) build(f *Func) {
	first := int(f.FirstTemp())
	g.fn, g.edges, g.caller, g.calls, g.loops = f, g.edges[:0], g.caller[:0], g.calls[:0], g.loops[:0]
	g.temps, g.inits = filled(g.temps, int(f.Slots)-first, noNode), filled(g.inits, int(f.Slots)-first, 0)
	g.fresh, g.bound = filled(g.fresh, first, false), filled(g.bound, first, false)
	input := func(slot node, byRef bool) {
		g.caller, g.bound[slot] = append(g.caller, flowEdge{a: callerNode, b: slot, writes: true}), byRef
	}
	input(ThisSlot, false)
	for i, p := range f.Params {
		if p.Type.MayHold() || p.Variadic {
			input(FirstVar+node(i), p.ByRef)
		}
	}
	for _, c := range f.Captures {
		input(c.Inner, c.ByRef)
	}
	for pc := range f.Code {
		if in := &f.Code[pc]; in.Op == Loop {
			g.loops = append(g.loops, [2]int32{in.C, int32(pc)})
		}
	}
	g.caught = g.caught[:0]
	for pc := range f.Code {
		in := &f.Code[pc]
		if i := slices.IndexFunc(f.Guards, func(guard Guard) bool { return in.Op == Label && guard.Handler == int32(pc) }); i >= 0 {
			exception := g.newNode()
			g.holdArguments(exception, int32(pc))
			g.temps[int(f.Guards[i].Temp)-first], g.caught = exception, append(g.caught, flowCall{pc: int32(pc), node: exception})
		}
		g.add(in, int32(pc))
	}
}

// holdArguments links an exception to what its trace holds.
func (g *flowGraph) holdArguments(exception node, pc int32) {
	g.link(exception, ThisSlot, pc, false) // a callee may have been given it
	for i, p := range g.fn.Params {
		if p.Type.MayHold() {
			g.link(exception, FirstVar+node(i), pc, false)
		}
	}
}

func (g *flowGraph) add(in *Instr, pc int32) {
	switch in.Op {
	case Label, Stmt, Jump, Loop, JumpNull, JumpPassed, Vague, ArgShape, Constant, StepDim, StepProp, StepStatic, StepVar, StepGlobal:
	case JumpIf, InstanceOf, Same:
		if in.X&Keep == 0 && in.Op != Same {
			g.take(in.B)
		}
		if in.Op != JumpIf {
			g.take(in.C)
		}
	case Move, IterInit, YieldFrom:
		g.define(in.A, g.take(in.B), pc)
	case Unary, Binary, Clone:
		g.compute(in, pc)
	case Rope:
		for i := range in.C {
			g.take(in.B + i)
		}
	case Read, Isset, Assign, Modify, Bind, MakeRef, Unset, Send:
		g.access(in, pc)
	case NewArray:
		g.define(in.A, g.newNode(), pc)
	case AddElement:
		value, array := g.take(in.B), g.peek(in.A)
		g.link(array, value, pc, false)
		g.take(in.C)
		if value != noNode && array != noNode && g.fresh[value] {
			g.fresh[array] = true
		}
	case IterNext:
		g.define(in.A, g.peek(in.B), pc)
	case InitCall, InitValue, InitMethod, InitStatic, InitNew:
		g.initCall(in, pc)
	case Call:
		g.call(in, pc)
	case Closure:
		g.closure(in, pc)
	case Global, Static:
		g.link(worldNode, in.B, pc, false)
		g.bound[in.B] = true
	case Return, Yield, Throw:
		if value := g.take(in.B); value != noNode && in.Op != Throw {
			g.caller = append(g.caller, flowEdge{a: callerNode, b: value, writes: true})
		}
	case ClassConst, Define:
		g.take(in.B)
		g.take(in.C)
	default:
		g.take(in.B)
	}
}

func (g *flowGraph) compute(in *Instr, pc int32) {
	left, right := g.take(in.B), noNode
	if in.Op != Unary {
		right = g.take(in.C)
	}
	if in.Op == Clone || keepsValues(in.X) {
		result := g.newNode()
		g.fresh[result] = in.Op == Clone
		g.link(result, left, pc, false)
		g.link(result, right, pc, false)
		g.define(in.A, result, pc)
	}
}

func (g *flowGraph) access(in *Instr, pc int32) {
	steps := g.fn.Steps(pc)
	root, keep := g.peek(in.C), in.X&Keep != 0 && in.Op != Modify
	if in.C == None {
		root = worldNode
	} else if i := int(in.C - FirstVar); i >= 0 && i < len(g.fn.Params) && in.Op == Send && !g.fn.Params[i].Type.MayHold() && !g.fn.Params[i].Variadic {
		root = noNode
	}
	for i := 0; i < len(steps) && !keep; i++ {
		if key := g.take(steps[i].B); in.Op == Assign && steps[i].Op == StepDim && key != noNode && i == len(steps)-1 && key < g.fn.FirstTemp() && g.isObject(key) {
			g.link(root, key, pc, true) // SplObjectStorage keeps its key, and a WeakMap's key keeps its value
		}
		g.take(steps[i].C)
	}
	if !keep {
		g.take(in.C)
	}
	switch in.Op {
	case Isset, Unset:
		return
	case MakeRef:
		if len(steps) == 0 && in.C >= 0 && in.C < g.fn.FirstTemp() {
			g.bound[in.C] = true
		}
	case Assign, Bind, Modify:
		value := g.take(in.B)
		if in.Op == Modify && !keepsValues(in.X) {
			return
		}
		isVariable := len(steps) == 0 && in.C >= 0 && in.C < g.fn.FirstTemp()
		g.link(root, value, pc, !isVariable || in.Op == Bind || g.bound[in.C])
		if isVariable && value != noNode {
			g.fresh[root], g.bound[root] = g.fresh[root] || g.fresh[value], g.bound[root] || in.Op == Bind
		}
	}
	g.define(in.A, root, pc)
}

// isObject reports whether a variable may be an object, as far as its declaration or its making shows.
func (g *flowGraph) isObject(variable node) bool {
	i := int(variable - FirstVar)
	if i >= 0 && i < len(g.fn.Params) {
		t := g.fn.Params[i].Type
		return t != nil && t.MayHold() && (t.Class != "" || t.Text == "object")
	}
	return variable == ThisSlot || g.fresh[variable]
}

func (g *flowGraph) inLoop(pc int32) bool { return g.loopEnd(pc) > pc }

// loopEnd returns the end of the outermost loop around an instruction, or else the instruction.
func (g *flowGraph) loopEnd(pc int32) int32 {
	end := pc
	for at, _ := slices.BinarySearchFunc(g.loops, pc, func(l [2]int32, pc int32) int { return int(l[1] - pc) }); at < len(g.loops); at++ {
		if g.loops[at][0] <= pc {
			end = g.loops[at][1]
		} else if g.loops[at][0] > end+maxLoopSkip {
			break
		}
	}
	return end
}

// maxLoopSkip bounds how far past an instruction the search for a loop around it goes on.
const maxLoopSkip = 4096
