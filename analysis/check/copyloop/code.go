package copyloop

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/check"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// code reads expressions and places back out of a function's instructions.
type code struct {
	check.Pass
	fn *ir.Func
}

// operand is an operand as the instruction at pc sees it.
type operand struct {
	pc int32
	o  ir.Operand
}

// source returns the instruction that computed a temporary, past any moves. For a variable or a constant it
// returns -1 and that operand.
func (c code) source(v operand) (int32, ir.Operand) {
	if v.o < c.fn.FirstTemp() {
		return -1, v.o
	}
	for pc := v.pc - 1; pc >= 0; pc-- {
		switch in := &c.fn.Code[pc]; {
		case in.A != v.o || in.Op == ir.Stmt:
		case in.Op != ir.IterInit && c.endsBranch(pc):
			return -1, ir.None
		case in.Op == ir.Vague || in.Op == ir.AddElement:
		case in.Op == ir.Move:
			return c.source(operand{pc, in.B})
		case (in.Op == ir.Send || in.Op == ir.Read) && len(c.fn.Steps(pc)) == 0:
			return -1, in.C
		default:
			return pc, ir.None
		}
	}
	return -1, ir.None
}

// endsBranch reports whether other paths join right after an instruction, so that its result is only one of several.
func (c code) endsBranch(pc int32) bool {
	for pc++; c.fn.Code[pc].Op.IsStep() || c.fn.Code[pc].Op == ir.ArgShape; {
		pc++
	}
	return c.fn.Code[pc].Op == ir.Label
}

// call is a call with its arguments.
type call struct {
	start *ir.Instr
	name  string // in lower case; of a function only if it is built in
	args  []operand
}

// callAt returns the call that the instruction at pc makes, if it is one.
func (c code) callAt(pc int32) (k call, ok bool) {
	if pc < 0 || c.fn.Code[pc].Op != ir.Call || c.fn.Code[pc].X&ir.AsClosure != 0 {
		return k, false
	}
	in := &c.fn.Code[pc]
	if k.start = c.startOf(pc); k.start == nil {
		return k, false
	}
	k.name = c.calleeOf(k.start)
	for i := range in.C {
		k.args = append(k.args, operand{pc, in.B + 2 + i})
	}
	return k, true
}

// startOf returns the instruction that names the callee of a Call or a Send, or nil for a constructor.
func (c code) startOf(pc int32) *ir.Instr {
	if start := &c.fn.Code[flow.StartOf(c.fn, pc)]; start.Op != ir.InitNew {
		return start
	}
	return nil
}

func (c code) calleeOf(start *ir.Instr) string {
	if start.Op == ir.InitCall {
		return holds.ResolveFunction(c.Index, c.fn, start).Builtin
	}
	return c.fn.CalleeName(*start)
}

func (k call) is(function string) bool {
	return k.start != nil && k.start.Op == ir.InitCall && k.name == function
}

// elements returns the AddElement instructions of the NewArray at pc.
func (c code) elements(pc int32) (all []int32) {
	array := c.fn.Code[pc].A
	for pc++; int(pc) < len(c.fn.Code); pc++ {
		if in := &c.fn.Code[pc]; in.Op == ir.AddElement && in.A == array {
			all = append(all, pc)
		} else if in.Op == ir.Stmt || in.A == array {
			break
		}
	}
	return all
}

// place is a variable, or an element or property that is reached by constants and variables.
type place struct {
	root  ir.Operand
	steps []ir.Instr
}

func (c code) placeAt(pc int32) place { return place{c.fn.Code[pc].C, c.fn.Steps(pc)} }

// placeOf returns the place that an operand was read from.
func (c code) placeOf(v operand) (place, bool) {
	pc, o := c.source(v)
	if pc < 0 {
		return place{root: o}, o >= 0
	}
	return c.placeAt(pc), c.fn.Code[pc].Op == ir.Read || c.fn.Code[pc].Op == ir.Send
}

// isStable reports whether a place is named without any computed value.
func (c code) isStable(p place) bool {
	first := c.fn.FirstTemp()
	return p.root < first && !slices.ContainsFunc(p.steps, func(s ir.Instr) bool {
		return s.B == ir.None || s.B >= first || s.C >= first || s.Op == ir.StepVar
	})
}

// contains reports whether q is p or a part of it.
func (p place) contains(q place) bool {
	return p.root == q.root && len(p.steps) <= len(q.steps) &&
		slices.EqualFunc(p.steps, q.steps[:len(p.steps)], func(a, b ir.Instr) bool { return a.Op == b.Op && a.B == b.B && a.C == b.C })
}

func (p place) equals(q place) bool { return p.contains(q) && q.contains(p) }

// changes reports whether the instruction at pc may write to its place.
func (c code) changes(pc int32) bool {
	in := &c.fn.Code[pc]
	if in.Op != ir.Send {
		return flow.Changes(in.Op)
	}
	start := c.startOf(pc)
	if start == nil {
		return false
	}
	position := int(in.A - in.B - 2)
	takesReference := func(fn *ir.Func) bool { return fn != nil && position < len(fn.Params) && fn.Params[position].ByRef }
	if start.Op != ir.InitCall {
		methods := holds.MethodCall{Name: c.fn.CalleeName(*start)}.Methods(c.Index)
		return slices.ContainsFunc(methods, func(i index.Implementation) bool { return takesReference(i.Method.Func) })
	}
	callee := holds.ResolveFunction(c.Index, c.fn, start)
	if callee.Builtin != "" {
		params := builtins.Function(callee.Builtin).Params
		return position < len(params) && params[position].ByRef
	}
	return takesReference(callee.Func)
}
