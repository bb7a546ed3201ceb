package cycle

import (
	"slices"

	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
)

// isCutUnderTheSameCondition reports whether a function makes a ring under one test and cuts it under another
// about the same thing. The search cannot relate the answers of two calls, so its path may be one that no run takes.
func isCutUnderTheSameCondition(ring *search.Ring, cuts []interp.Spot) bool {
	return slices.ContainsFunc(ring.Closer, func(link interp.Spot) bool {
		return slices.ContainsFunc(cuts, func(cut interp.Spot) bool {
			if cut.Func != link.Func || cut.PC <= link.PC {
				return false
			}
			a, b := conditionOf(link.Func, link.PC, cut.PC), conditionOf(link.Func, cut.PC, link.PC)
			return (a.isOpaque || b.isOpaque) && slices.ContainsFunc(a.subjects, func(s subject) bool { return slices.Contains(b.subjects, s) })
		})
	})
}

// condition is what some tests ask about.
type condition struct {
	subjects []subject
	isOpaque bool // it takes more than comparing them
}

// subject is a variable, a member of one, or a function that is given no variable.
type subject struct {
	variable ir.Operand
	name     string
}

// conditionOf gathers the tests that decide whether an instruction runs, less those that decide so for another too.
func conditionOf(fn *ir.Func, pc, other int32) (c condition) {
	for at, in := range fn.Code[:pc] {
		if jump := int32(at); in.Op == ir.JumpIf && decides(fn, jump, pc) && !decides(fn, jump, other) {
			c.addTest(fn, jump)
		}
	}
	return c
}

// decides reports whether an instruction lies in the branch that follows a jump, or in its else.
func decides(fn *ir.Func, jump, pc int32) bool {
	end := fn.Code[jump].C
	if before := fn.Code[end-1]; before.Op == ir.Jump {
		end = max(end, before.C)
	}
	return jump < pc && pc < end
}

func (c *condition) addTest(fn *ir.Func, jump int32) {
	start := jump
	for start > 0 && (start == jump || fn.Code[start-1].Op != ir.Stmt) {
		start--
	}
	var variables, functions []subject
	for pc := start; pc <= jump; pc++ {
		in := &fn.Code[pc]
		c.isOpaque = c.isOpaque || in.Op == ir.Call || in.Op == ir.Isset || in.Op == ir.JumpNull || in.Op == ir.ClassConst && !ir.IsConst(in.B) ||
			in.Op == ir.Binary && syntax.Op(in.X) == syntax.BitAnd
		root, name := in.B, ""
		switch {
		case in.Op == ir.Stmt || in.Op == ir.Label || in.Op == ir.Jump:
			continue
		case in.Op == ir.InitCall || in.Op == ir.InitStatic:
			functions = append(functions, subject{ir.None, fn.CalleeName(*in)})
		case in.Op == ir.InitMethod:
			name = fn.CalleeName(*in)
		case in.Op >= ir.Read && in.Op <= ir.Send:
			if root = in.C; fn.Code[pc+1].Op == ir.StepProp && ir.IsConst(fn.Code[pc+1].B) {
				name = "$" + fn.Const(fn.Code[pc+1].B).S
			}
		}
		if root >= 0 && root < fn.FirstTemp() && (root >= ir.FirstVar || name != "") {
			variables = append(variables, subject{root, name})
		}
	}
	if variables == nil {
		variables = functions
	}
	c.subjects = append(c.subjects, variables...)
}
