package flow

import "zvalens/analysis/ir"

// Value is an operand as the instruction at PC sees it.
type Value struct {
	Func    *ir.Func
	PC      int32
	Operand ir.Operand
}

// Call is a call with its arguments.
type Call struct {
	Start  int32 // the instruction that names the callee
	Args   []Value
	Shaped bool // some argument is spread or named, so that an index says nothing of the parameter
}

// StartOf returns the instruction that put a callee in a temporary, for a Send or a Call at pc.
func StartOf(fn *ir.Func, pc int32) int32 {
	callee := fn.Code[pc].B
	for pc--; ; pc-- {
		if in := &fn.Code[pc]; StartsCall(in.Op) && in.Op != ir.InitNew && in.A == callee || in.Op == ir.InitNew && in.A+1 == callee {
			return pc
		}
	}
}

// IsUsed reports whether anything looks at the result of the instruction at pc.
func IsUsed(fn *ir.Func, pc int32) bool {
	result := fn.Code[pc].A
	for pc++; fn.Code[pc].Op == ir.ArgShape; {
		pc++
	}
	return result != ir.None && (fn.Code[pc].Op != ir.Free || fn.Code[pc].B != result)
}

// CallAt returns the call that the Call instruction at pc makes.
func (g *Graph) CallAt(pc int32) Call {
	in := &g.Func.Code[pc]
	call := Call{Start: StartOf(g.Func, pc), Shaped: in.X&ir.Shaped != 0}
	for i := range in.C {
		call.Args = append(call.Args, Value{g.Func, pc, in.B + 2 + i})
	}
	return call
}

// Passing returns, for a Send or the ArgShape of a spread variable, the start of the call and the argument's position.
// It may also go to a later parameter, unless exact is set.
func (g *Graph) Passing(pc int32) (start int32, position int, exact bool) {
	in := &g.Func.Code[pc]
	if in.Op == ir.Send {
		return StartOf(g.Func, pc), int(in.A - in.B - 2), in.X&ir.Shaped == 0
	}
	call := pc
	for g.Func.Code[call].Op != ir.Call {
		call--
	}
	return StartOf(g.Func, call), int(pc - call - 1), false
}

// StartsCall reports whether an operation names a callee.
func StartsCall(op ir.Op) bool { return op >= ir.InitCall && op <= ir.InitNew }
