package view

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// calleeLabel names what the Call or Send at pc runs. Of a chain of calls it names the last.
func calleeLabel(world interp.World, fn *ir.Func, pc int32) string {
	start, at := flow.CalleeOf(fn, pc)
	written := func(o ir.Operand) string {
		if o == ir.None || !ir.IsConst(o) {
			return ""
		}
		name := fn.Const(o).S
		return ir.Unqualified(name)
	}
	switch first, second := written(start.B), written(start.C); {
	case start.Op == ir.InitCall:
		return first + "()"
	case start.Op == ir.InitNew && (first == "" || strings.ContainsAny(first, "@\x00")):
		return "a constructor"
	case start.Op == ir.InitNew:
		return "new " + first + "()"
	case start.Op == ir.InitValue:
		if callable := receiverOf(world, fn, at); callable != "" && !strings.Contains(callable, "->") {
			return callable + "()"
		}
		return "a callback"
	case second == "":
		return "a method whose name is computed"
	case start.Op == ir.InitStatic && first != "":
		return first + "::" + second + "()"
	case start.Op == ir.InitMethod:
		if receiver := receiverOf(world, fn, at); strings.HasPrefix(receiver, "$") && !strings.Contains(receiver, "(") {
			return receiver + "->" + second + "()"
		}
		return "…->" + second + "()"
	}
	return written(start.C) + "()"
}

// builtinAt returns the built-in function that a Call or a Send is for, or "".
func builtinAt(program holds.Facts, fn *ir.Func, pc int32) string {
	start := &fn.Code[flow.StartOf(fn, pc)]
	if start.Op != ir.InitCall {
		return ""
	}
	return holds.ResolveFunction(program.Index, fn, start).Builtin
}

// calleesAt returns the functions in the workspace that the Call at pc can run, or nil if its receiver's class is not known.
func calleesAt(program holds.Facts, fn *ir.Func, pc int32) []*ir.Func {
	calls := program.Calls(fn)
	i := slices.IndexFunc(calls, func(call holds.Call) bool { return call.PC == pc })
	if i < 0 || calls[i].ByName || fn.Code[pc].Op != ir.Call {
		return nil
	}
	start, _ := flow.CalleeOf(fn, pc)
	name := fn.CalleeName(*start)
	for _, callee := range calls[i].Targets {
		isNamed := name != "" && strings.HasSuffix(strings.ToLower(callee.Name), name) || start.Op == ir.InitNew && callee.IsConstructor()
		if !isNamed || callee.Code == nil || interp.IsModel(callee) { // such as __call()
			return nil
		}
	}
	return calls[i].Targets
}

// parameterAt returns the parameter that an argument of the Call at pc goes to, or None. A variadic one only gathers it.
func parameterAt(fn *ir.Func, pc int32, position int, callee *ir.Func) ir.Operand {
	slot := ir.FirstVar + ir.Operand(position)
	if fn.Code[pc].X&ir.Shaped != 0 {
		shapes := fn.Code[pc+1:][:position+1]
		if slices.ContainsFunc(shapes, func(shape ir.Instr) bool { return shape.X != 0 }) {
			return ir.None
		} else if name := shapes[position].B; name != ir.None {
			slot = callee.SlotOf(fn.Const(name).S)
		}
	}
	if slot < ir.FirstVar || int(slot-ir.FirstVar) >= len(callee.Params) || callee.Params[slot-ir.FirstVar].Variadic {
		return ir.None
	}
	return slot
}

// takesReference reports whether the callee of a Send is seen to take that argument by reference. If not sure, it may only
// have the name of one that does.
func takesReference(program holds.Facts, fn *ir.Func, send int32) (takes, isSure bool) {
	in := fn.Code[send]
	start, position := &fn.Code[flow.StartOf(fn, send)], int(in.A-in.B-2)
	declares := func(callee *ir.Func) bool {
		return callee != nil && position < len(callee.Params) && callee.Params[position].ByRef
	}
	switch start.Op {
	case ir.InitCall:
		callee := holds.ResolveFunction(program.Index, fn, start)
		if callee.Builtin == "" {
			return declares(callee.Func), callee.Certainty == holds.Certain
		}
		params := builtins.Function(callee.Builtin).Params
		return position < len(params) && params[position].ByRef, true
	case ir.InitMethod, ir.InitStatic:
		methods := program.Index.MethodsNamed(fn.CalleeName(*start))
		isOwn := start.Op == ir.InitMethod && start.B == ir.ThisSlot && len(methods) == 1
		return slices.ContainsFunc(methods, declares), isOwn
	}
	return false, false
}
