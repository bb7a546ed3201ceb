package view

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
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
			hasEscape(program, fn, int32(pc), in.A) {
			closures = append(closures, closure)
		}
	}
	return closures
}
