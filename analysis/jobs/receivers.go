package jobs

import (
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/wiring"
)

// This file says which class the code names for a receiver. Unlike a call's targets, it need not be in the workspace.

// DeclaredClass returns, in lower case, the class that an operand is declared or made with, or "".
// The class need not be in the workspace.
func (p *Program) DeclaredClass(fn *ir.Func, o ir.Operand, pc int32) string {
	if slot := flow.VariableIn(fn, o, pc); slot >= ir.FirstVar {
		return p.classOfVariable(fn, slot, pc)
	}
	in, at := flow.Maker(fn, o, pc)
	switch {
	case in == nil:
	case in.Op == ir.InitNew && ir.IsConst(in.B):
		return fn.Lower(in.B)
	case in.Op == ir.Call:
		init, _ := flow.CalleeOf(fn, at)
		if asked := flow.ClassNameIn(fn, flow.Argument(fn, at, 0), at); wiring.Resolves(fn.CalleeName(*init)) && p.World.Index.Class(asked, fn.File) != nil {
			return asked
		} else if init.Op == ir.InitCall && in.C == 0 && wiring.GivenBy[fn.CalleeName(*init)] != "" {
			return wiring.GivenBy[fn.CalleeName(*init)]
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
	class := p.World.Index.Link(decl)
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
		return p.DeclaredClass(fn, value, at)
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

// ReceiverOf returns, in lower case, the declared class and the name of what the Call at pc calls.
func (p *Program) ReceiverOf(fn *ir.Func, pc int32) (class, name string) {
	switch init, at := flow.CalleeOf(fn, pc); {
	case init.Op == ir.InitNew:
		return fn.CalleeName(*init), "__construct"
	case init.Op == ir.InitStatic && ir.IsConst(init.B):
		return fn.Lower(init.B), fn.CalleeName(*init)
	case init.Op == ir.InitMethod:
		return p.DeclaredClass(fn, init.B, at), fn.CalleeName(*init)
	default:
		return "", fn.CalleeName(*init)
	}
}

// ReceiverMadeAt returns the call that gave the receiver of the Call at pc, at once or through a variable, or -1.
func ReceiverMadeAt(fn *ir.Func, pc int32) int32 {
	init, at := flow.CalleeOf(fn, pc)
	if init.Op != ir.InitMethod {
		return -1
	}
	receiver := init.B
	if slot := flow.VariableIn(fn, receiver, at); slot >= ir.FirstVar {
		receiver, at = assignedTo(fn, slot, at)
	}
	if made, call := flow.Maker(fn, receiver, at); made != nil && made.Op == ir.Call {
		return call
	}
	return -1
}
