package view

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
	"zvalens/analysis/zend"
)

// HiddenCaptures returns the closures of a function that hold its $this without naming it, and are seen to outlive its call.
func HiddenCaptures(program holds.Facts, fn *ir.Func, engine zend.Engine) (closures []*ir.Func) {
	if fn.Class == nil || fn.IsStatic() || !engine.Has(zend.BindsThis) {
		return nil
	}
	for pc, in := range fn.Code {
		if in.Op != ir.Closure {
			continue
		}
		closure := fn.File.Funcs[in.B]
		if !closure.IsStatic() && closure.Traits&ir.UsesThis == 0 && !slices.Contains(closures, closure) &&
			keepsClosure(program, fn, int32(pc), in.A, maxKeepingDepth) {
			closures = append(closures, closure)
		}
	}
	return closures
}

// keepsClosure reports whether a closure is seen to be returned or stored, by a function or by each callee that it may be given to.
// A summary is not enough: that of a query builder's where() says what it does with a column's name.
func keepsClosure(program holds.Facts, fn *ir.Func, from int32, closure ir.Operand, depth int) bool {
	for e := range escapes(program, fn, from, closure) {
		if op := fn.Code[e.pc].Op; op != ir.Call || builtinAt(program, fn, e.pc) != "" {
			if from != flow.Entry || op != ir.Return {
				return true
			}
			continue
		}
		callees := jobs.TargetsAt(program.Calls(fn), e.pc)
		if depth > 0 && len(callees) <= maxTargets && !slices.ContainsFunc(callees, func(callee *ir.Func) bool {
			slot := parameterAt(fn, e.pc, e.position, callee)
			return slot == ir.None || asksIfClosure(callee, slot) || !keepsClosure(program, callee, flow.Entry, slot, depth-1)
		}) {
			return true
		}
	}
	return false
}

func asksIfClosure(fn *ir.Func, parameter ir.Operand) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.InstanceOf && in.B == parameter && ir.IsConst(in.C) && fn.Lower(in.C) == "closure"
	})
}
