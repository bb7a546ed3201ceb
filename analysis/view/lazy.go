package view

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// fillsEmpty reports whether every way to a write goes past a test that has found its place empty, as in a lazy getter.
func fillsEmpty(access holds.Access, prop *index.Prop) bool {
	fn, write := access.Func, access.PC
	if access.Kind == holds.Shortens || !isReadBefore(fn, write) {
		return false
	}
	seen, queue := make([]bool, len(fn.Code)), []int32{0}
	for len(queue) > 0 {
		pc := queue[len(queue)-1]
		if queue = queue[:len(queue)-1]; int(pc) == len(fn.Code) || seen[pc] {
			continue
		} else if pc == write {
			return false
		}
		in := &fn.Code[pc]
		if seen[pc] = true; len(fn.Guards) > 0 && fn.GuardAt(pc).Handler >= 0 {
			queue = append(queue, fn.GuardAt(pc).Handler)
		}
		switch in.Op {
		case ir.Return, ir.Throw, ir.Exit:
		case ir.Jump, ir.Loop:
			queue = append(queue, in.C)
		case ir.JumpIf, ir.JumpNull, ir.JumpPassed, ir.IterNext:
			if filled, isTest := sideIfFilled(fn, pc, write, prop); isTest {
				queue = append(queue, filled)
			} else {
				queue = append(queue, in.C, pc+1)
			}
		default:
			queue = append(queue, pc+1)
		}
	}
	return true
}

// isReadBefore spares most writes the walk.
func isReadBefore(fn *ir.Func, write int32) bool {
	for pc := range write {
		if in := &fn.Code[pc]; in.C == fn.Code[write].C && (in.Op == ir.Read || in.Op == ir.Isset || in.Op == ir.Send) && flow.SamePlace(fn, pc, write) {
			return true
		}
	}
	return false
}

// sideIfFilled returns where a jump goes on if the place of a write has a value.
func sideIfFilled(fn *ir.Func, jump, write int32, prop *index.Prop) (next int32, isTest bool) {
	in, answer := &fn.Code[jump], false
	switch in.Op {
	case ir.JumpIf:
		answer, isTest = truthIfFilled(fn, in.B, jump, write, prop)
	case ir.JumpNull:
		isTest = isReadOf(fn, in.B, jump, write)
	}
	if answer == (in.X&ir.WhenTrue != 0) {
		return in.C, isTest
	}
	return jump + 1, isTest
}

func truthIfFilled(fn *ir.Func, o ir.Operand, pc, write int32, prop *index.Prop) (truth, isTest bool) {
	test, at := flow.Maker(fn, o, pc)
	if test == nil {
		return false, false
	}
	isNull := func(o ir.Operand) bool { return ir.IsConst(o) && fn.Const(o).Kind == heap.Null }
	switch op := syntax.Op(test.X); {
	case test.Op == ir.Unary && op == syntax.Not:
		truth, isTest = truthIfFilled(fn, test.B, at, write, prop)
		return !truth, isTest
	case test.Op == ir.Binary && (op == syntax.Identical || op == syntax.Equal || op == syntax.NotIdentical || op == syntax.NotEqual):
		return op == syntax.NotIdentical || op == syntax.NotEqual,
			isNull(test.B) && isReadOf(fn, test.C, at, write) || isNull(test.C) && isReadOf(fn, test.B, at, write)
	case test.Op == ir.Call:
		callee, _ := flow.CalleeOf(fn, at)
		return false, callee.Op == ir.InitCall && fn.CalleeName(*callee) == "is_null" && isReadOf(fn, flow.Argument(fn, at, 0), at, write)
	case test.Op == ir.InstanceOf: // for any other class, it may be false of a value
		return true, prop.Type != nil && ir.IsConst(test.C) && fn.Lower(test.C) == prop.Type.Class && isReadOf(fn, test.B, at, write)
	}
	return true, isReadOf(fn, o, pc, write)
}

func isReadOf(fn *ir.Func, o ir.Operand, pc, write int32) bool {
	in, at := flow.Maker(fn, o, pc)
	return in != nil && (in.Op == ir.Read || in.Op == ir.Isset || in.Op == ir.Send) && flow.SamePlace(fn, at, write)
}
