package flow

import (
	"slices"

	"zvalens/analysis/ir"
)

// This file reads an expression backwards from where it is used. It looks no further than the statement, and so needs no Graph.

// makers returns the instructions that can have given a temporary the value that it has at pc.
func makers(fn *ir.Func, temp ir.Operand, pc int32) (found []int32) {
	var joins []int32
	for at := pc - 1; at >= 0; at-- {
		in := &fn.Code[at]
		switch isJump := in.Op == ir.Jump || in.Op == ir.JumpIf || in.Op == ir.JumpNull; {
		case in.Op == ir.Stmt && found != nil:
			return found
		case in.Op == ir.Label && found == nil:
			joins = append(joins, at)
		case isJump && found != nil && slices.Contains(joins, in.C) && (in.Op == ir.Jump || in.B == temp):
			found = append(found, makers(fn, temp, at)...)
		case found == nil && makes(in, temp):
			if found = []int32{at}; joins == nil {
				return found
			}
		}
	}
	return found
}

func makes(in *ir.Instr, temp ir.Operand) bool {
	switch in.Op {
	case ir.Label, ir.Stmt, ir.Free, ir.Jump, ir.Loop, ir.JumpIf, ir.JumpNull, ir.JumpPassed, ir.ArgShape, ir.Vague, ir.Echo, ir.Return, ir.Throw:
		return false
	case ir.IterNext:
		return in.A == temp || in.A+1 == temp
	}
	return in.A == temp && !in.Op.IsStep()
}

// Maker returns the one instruction whose result an operand is, or nil.
func Maker(fn *ir.Func, o ir.Operand, pc int32) (*ir.Instr, int32) {
	if o < fn.FirstTemp() {
		return nil, 0
	}
	if found := makers(fn, o, pc); len(found) == 1 {
		return &fn.Code[found[0]], found[0]
	}
	return nil, 0
}

// CalleeOf returns the instruction that names the callee of the Call or Send at pc.
func CalleeOf(fn *ir.Func, pc int32) (*ir.Instr, int32) {
	target := fn.Code[pc].B
	for pc--; ; pc-- {
		if in := &fn.Code[pc]; in.Op >= ir.InitCall && in.Op < ir.InitNew && in.A == target || in.Op == ir.InitNew && in.A+1 == target {
			return in, pc
		}
	}
}

// Argument returns the operand of an argument of the Call at pc, or None.
func Argument(fn *ir.Func, pc int32, position int) ir.Operand {
	if call := &fn.Code[pc]; position >= 0 && position < int(call.C) {
		return call.B + 2 + ir.Operand(position)
	}
	return ir.None
}

// VariableIn returns the variable that an operand is, or is a plain copy of, or None.
func VariableIn(fn *ir.Func, o ir.Operand, pc int32) ir.Operand {
	switch in, at := Maker(fn, o, pc); {
	case o >= 0 && o < fn.FirstTemp():
		return o
	case in == nil:
	case in.Op == ir.Move:
		return VariableIn(fn, in.B, at)
	case (in.Op == ir.Send || in.Op == ir.Read) && !fn.Code[at+1].Op.IsStep() && in.C < fn.FirstTemp():
		return max(in.C, ir.None)
	}
	return ir.None
}

// ConstantIn returns the constant that an operand is, or None.
func ConstantIn(fn *ir.Func, o ir.Operand, pc int32) ir.Operand {
	if in, _ := Maker(fn, o, pc); in != nil && in.Op == ir.Move {
		o = in.B
	}
	if ir.IsConst(o) {
		return o
	}
	return ir.None
}

// ClassNameIn returns, in lower case, the class that a string or X::class names, or "".
func ClassNameIn(fn *ir.Func, o ir.Operand, pc int32) string {
	if in, _ := Maker(fn, o, pc); in != nil && in.Op == ir.ClassConst && ir.IsConst(in.B) && ir.IsConst(in.C) && fn.Const(in.C).S == "class" {
		return fn.Lower(in.B)
	} else if constant := ConstantIn(fn, o, pc); constant != ir.None {
		return ir.KeyOf(fn.Const(constant).S)
	}
	return ""
}

// StatementAround returns the first instruction of the statement that has pc, and the one after the steps of its place.
func StatementAround(fn *ir.Func, pc int32) (start, end int32) {
	for start = pc; start > 0 && fn.Code[start-1].Op != ir.Stmt; {
		start--
	}
	return start, pc + 1 + int32(len(fn.Steps(pc)))
}

// SamePlace reports whether two instructions spell the same place.
func SamePlace(fn *ir.Func, a, b int32) bool {
	return fn.Code[a].C == fn.Code[b].C &&
		slices.EqualFunc(fn.Steps(a), fn.Steps(b), func(x, y ir.Instr) bool { return x.Op == y.Op && x.B == y.B && x.C == y.C })
}

// UseOf returns the instruction that follows a Call and its shapes, or nil if the result is dropped.
func UseOf(fn *ir.Func, pc int32) *ir.Instr {
	call, next := &fn.Code[pc], pc+1
	for fn.Code[next].Op == ir.ArgShape {
		next++
	}
	if call.A == ir.None || fn.Code[next].Op == ir.Free && fn.Code[next].B == call.A {
		return nil
	}
	return &fn.Code[next]
}

// CallAfter returns the Call whose callee is in a temporary, from an instruction that prepares it, or else -1.
func CallAfter(fn *ir.Func, pc int32, callee ir.Operand) int32 {
	for ; int(pc) < len(fn.Code); pc++ {
		if in := &fn.Code[pc]; in.Op == ir.Call && in.B == callee {
			return pc
		}
	}
	return -1
}
