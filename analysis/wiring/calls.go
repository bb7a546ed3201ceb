package wiring

import (
	"slices"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// call is a call in configuration code.
type call struct {
	*reader
	flow.Call
	fn        *ir.Func
	pc        int32
	name      string // in lower case; for new, that of the class
	isClosure bool   // it is f(...)
}

func (r *reader) callAt(fn *ir.Func, pc int32) call {
	c := call{reader: r, Call: r.graph(fn).CallAt(pc), fn: fn, pc: pc, isClosure: fn.Code[pc].X&ir.AsClosure != 0}
	c.name = fn.CalleeName(*c.start())
	return c
}

// eachCall visits the calls of some names in lower case, in the functions that are wanted.
func (r *reader) eachCall(wanted func(*ir.Func) bool, visit func(call), names ...string) {
	for _, name := range names {
		for _, fn := range r.index.Callers(name) {
			if wanted(fn) {
				r.eachCallIn(fn, visit, name)
			}
		}
	}
}

func (r *reader) eachCallIn(fn *ir.Func, visit func(call), names ...string) {
	r.index.ReadCode(fn)
	for pc := range int32(len(fn.Code)) {
		if fn.Code[pc].Op == ir.Call && (names == nil || slices.Contains(names, fn.CalleeName(fn.Code[flow.StartOf(fn, pc)]))) {
			visit(r.callAt(fn, pc))
		}
	}
}

func (c call) start() *ir.Instr { return &c.fn.Code[c.Start] }

// arg returns an argument by its name, or else by its position.
func (c call) arg(name string, position int) literal {
	for i, arg := range c.Args {
		given := ""
		if c.Shaped && c.fn.Code[c.pc+1+int32(i)].B != ir.None {
			given = c.fn.Const(c.fn.Code[c.pc+1+int32(i)].B).S
		}
		if given == "" && i == position || given != "" && given == name {
			return c.read(arg)
		}
	}
	return literal{}
}

func (c call) receiver() literal {
	if c.start().Op != ir.InitMethod {
		return literal{}
	}
	return c.read(flow.Value{Func: c.fn, PC: c.Start, Operand: c.start().B})
}

// static returns, in lower case, the class of a static call, or "".
func (c call) static() string {
	if c.start().Op != ir.InitStatic {
		return ""
	}
	return c.className(c.fn, c.start().B)
}

// chainedTo returns the call whose result is the receiver of this one, past any variable.
func (c call) chainedTo() (before call, ok bool) {
	if c.start().Op != ir.InitMethod {
		return before, false
	}
	pc, operand := c.Start, c.start().B
	for {
		writes := c.graph(c.fn).Definitions(pc, operand)
		if len(writes) != 1 || writes[0] == flow.Entry || writes[0] >= pc {
			return before, false
		}
		switch in := &c.fn.Code[writes[0]]; in.Op {
		case ir.Call:
			return c.callAt(c.fn, writes[0]), true
		case ir.Assign:
			pc, operand = writes[0], in.B
		default:
			return before, false
		}
	}
}

// scope returns the class that the call is written in, or nil.
func (c call) scope() *index.Class { return c.index.ClassIn(c.fn, "self") }
