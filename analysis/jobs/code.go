package jobs

import (
	"slices"

	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// This file reads expressions backwards from where they are used.

// definitions returns the instructions that can have given a temporary the value that it has at pc.
func definitions(fn *ir.Func, temp ir.Operand, pc int32) (found []int32) {
	var joins []int32
	for at := pc - 1; at >= 0; at-- {
		in := &fn.Code[at]
		switch isJump := in.Op == ir.Jump || in.Op == ir.JumpIf || in.Op == ir.JumpNull; {
		case in.Op == ir.Stmt && found != nil:
			return found
		case in.Op == ir.Label && found == nil:
			joins = append(joins, at)
		case isJump && found != nil && slices.Contains(joins, in.C) && (in.Op == ir.Jump || in.B == temp):
			found = append(found, definitions(fn, temp, at)...)
		case found == nil && defines(in, temp):
			if found = []int32{at}; joins == nil {
				return found
			}
		}
	}
	return found
}

func defines(in *ir.Instr, temp ir.Operand) bool {
	switch in.Op {
	case ir.Label, ir.Stmt, ir.Free, ir.Jump, ir.Loop, ir.JumpIf, ir.JumpNull, ir.JumpPassed, ir.ArgShape, ir.Vague, ir.Echo, ir.Return, ir.Throw:
		return false
	case ir.IterNext:
		return in.A == temp || in.A+1 == temp
	}
	return in.A == temp && !in.Op.IsStep()
}

// definition returns the one instruction that defines an operand, or nil.
func definition(fn *ir.Func, o ir.Operand, pc int32) (*ir.Instr, int32) {
	if o < fn.FirstTemp() {
		return nil, 0
	}
	if found := definitions(fn, o, pc); len(found) == 1 {
		return &fn.Code[found[0]], found[0]
	}
	return nil, 0
}

// origin is definition, past any plain copies.
func origin(fn *ir.Func, o ir.Operand, pc int32) (*ir.Instr, int32) {
	in, at := definition(fn, o, pc)
	for in != nil && in.Op == ir.Move {
		in, at = definition(fn, in.B, at)
	}
	return in, at
}

// initOf returns the instruction that starts the Call at pc.
func initOf(fn *ir.Func, pc int32) (*ir.Instr, int32) {
	target := fn.Code[pc].B
	for pc--; ; pc-- {
		if in := &fn.Code[pc]; in.Op >= ir.InitCall && in.Op < ir.InitNew && in.A == target || in.Op == ir.InitNew && in.A+1 == target {
			return in, pc
		}
	}
}

// argument returns the operand of an argument of the Call at pc, or None.
func argument(fn *ir.Func, pc int32, position int) ir.Operand {
	if call := &fn.Code[pc]; position >= 0 && position < int(call.C) {
		return call.B + 2 + ir.Operand(position)
	}
	return ir.None
}

// variableIn returns the variable that an operand is, or is a plain copy of, or None.
func variableIn(fn *ir.Func, o ir.Operand, pc int32) ir.Operand {
	switch in, at := definition(fn, o, pc); {
	case o >= 0 && o < fn.FirstTemp():
		return o
	case in == nil:
	case in.Op == ir.Move:
		return variableIn(fn, in.B, at)
	case (in.Op == ir.Send || in.Op == ir.Read) && !fn.Code[at+1].Op.IsStep() && in.C < fn.FirstTemp():
		return max(in.C, ir.None)
	}
	return ir.None
}

// constantIn returns the constant that an operand is, or None.
func constantIn(fn *ir.Func, o ir.Operand, pc int32) ir.Operand {
	if in, _ := definition(fn, o, pc); in != nil && in.Op == ir.Move {
		o = in.B
	}
	if ir.IsConst(o) {
		return o
	}
	return ir.None
}

// isConstant reports whether an operand is written in the code, as a literal or a named constant.
func isConstant(fn *ir.Func, o ir.Operand, pc int32) bool {
	in, _ := definition(fn, o, pc)
	return constantIn(fn, o, pc) != ir.None || in != nil && (in.Op == ir.ClassConst || in.Op == ir.Constant)
}

// classNameIn returns, in lower case, the class that a string or X::class names, or "".
func classNameIn(fn *ir.Func, o ir.Operand, pc int32) string {
	if in, _ := definition(fn, o, pc); in != nil && in.Op == ir.ClassConst && ir.IsConst(in.B) && ir.IsConst(in.C) && fn.Const(in.C).S == "class" {
		return fn.Lower(in.B)
	} else if constant := constantIn(fn, o, pc); constant != ir.None {
		return ir.KeyOf(fn.Const(constant).S)
	}
	return ""
}

// declaredClass returns, in lower case, the class that an operand is declared or made with, or "".
// The class need not be in the workspace.
func (p *Program) declaredClass(fn *ir.Func, o ir.Operand, pc int32) string {
	if slot := variableIn(fn, o, pc); slot >= ir.FirstVar {
		return p.classOfVariable(fn, slot, pc)
	}
	in, at := definition(fn, o, pc)
	switch {
	case in == nil:
	case in.Op == ir.InitNew && ir.IsConst(in.B):
		return fn.Lower(in.B)
	case in.Op == ir.Call:
		init, _ := initOf(fn, at)
		if asked := classNameIn(fn, argument(fn, at, 0), at); wiring.Resolves(fn.CalleeName(*init)) && p.world.Index.Class(asked, fn.File) != nil {
			return asked
		} else if init.Op == ir.InitStatic && ir.IsConst(init.B) { // a factory, such as Loop::get()
			return fn.Lower(init.B)
		}
	case in.Op == ir.Read && in.C == ir.ThisSlot && fn.Class != nil:
		if steps := fn.Steps(at); len(steps) == 1 && ir.IsConst(steps[0].B) {
			return p.classOfProperty(fn.Class, fn.Const(steps[0].B).S)
		}
	}
	return ""
}

func (p *Program) classOfProperty(decl *ir.Class, name string) string {
	class := p.world.Index.Link(decl)
	if prop := class.Prop(name, class); prop != nil && prop.Type != nil && prop.Type.Class != "" {
		return prop.Type.Class
	} else if stored, _ := class.Stored(name); stored != nil {
		return stored.Class
	}
	return ""
}

func (p *Program) classOfVariable(fn *ir.Func, slot ir.Operand, pc int32) string {
	if at := int(slot - ir.FirstVar); at < len(fn.Params) && fn.Params[at].Type != nil {
		return fn.Params[at].Type.Class
	}
	for _, capture := range fn.Captures {
		if capture.Inner == slot {
			return p.classOfVariable(fn.Outer, capture.Outer, int32(len(fn.Outer.Code)))
		}
	}
	if value, at := assignedTo(fn, slot, pc); value != ir.None {
		return p.declaredClass(fn, value, at)
	}
	return ""
}

// assignedTo returns the temporary that a variable was last given before pc, or None.
func assignedTo(fn *ir.Func, slot ir.Operand, pc int32) (value ir.Operand, at int32) {
	for pc--; pc >= 0; pc-- {
		if in := &fn.Code[pc]; in.Op == ir.Assign && in.C == slot && !fn.Code[pc+1].Op.IsStep() && in.B >= fn.FirstTemp() {
			return in.B, pc
		}
	}
	return ir.None, 0
}

// receiverOf returns, in lower case, the declared class and the name of what the Call at pc calls.
func (p *Program) receiverOf(fn *ir.Func, pc int32) (class, name string) {
	switch init, at := initOf(fn, pc); {
	case init.Op == ir.InitNew:
		return fn.CalleeName(*init), "__construct"
	case init.Op == ir.InitStatic && ir.IsConst(init.B):
		return fn.Lower(init.B), fn.CalleeName(*init)
	case init.Op == ir.InitMethod:
		return p.declaredClass(fn, init.B, at), fn.CalleeName(*init)
	default:
		return "", fn.CalleeName(*init)
	}
}
