package view

import (
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// HiddenCaptures returns the closures that a function makes which hold its $this without naming it.
func HiddenCaptures(fn *ir.Func, engine zend.Engine) (closures []*ir.Func) {
	if fn.Class == nil || fn.IsStatic() || !engine.Has(zend.BindsThis) {
		return nil
	}
	for _, in := range fn.Code {
		if in.Op != ir.Closure {
			continue
		}
		if closure := fn.File.Funcs[in.B]; !closure.IsStatic() && closure.Traits&ir.UsesThis == 0 {
			closures = append(closures, closure)
		}
	}
	return closures
}
