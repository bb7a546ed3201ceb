package cycle

import (
	"slices"

	"zvalens/analysis/check/cycle/escape"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// weighed marks a fix, which may be nil, unless no program can notice that what the closure holds is now freed sooner.
// itself is the variable, if any, through which the closure calls itself.
func (f fixer) weighed(fix *facts.Fix, itself ir.Operand, name string) *facts.Fix {
	if fix != nil && (!f.origins.IsFreedUnnoticed(f.closure, itself) || f.origins.AnyOwnFunc(f.watchesObjects)) {
		fix.Title, fix.FreesSooner = fix.Title+", freeing "+name+" sooner", true
	}
	return fix
}

// watchesObjects reports whether a function makes a WeakMap or a WeakReference, which show when an object is freed.
// That leaves out one to $this that goes only into closures which die with it, as the fix writes it.
func (f fixer) watchesObjects(fn *ir.Func) bool {
	for pc, in := range fn.Code {
		if in.Op == ir.InitNew && fn.CalleeName(in) == "weakmap" ||
			in.Op == ir.InitStatic && ir.IsConst(in.B) && fn.Lower(in.B) == "weakreference" && !f.diesWithThis(fn, int32(pc)) {
			return true
		}
	}
	return false
}

func (f fixer) diesWithThis(fn *ir.Func, create int32) bool {
	argument, kept := fn.Code[create+1], create+3
	if argument.Op != ir.Send || argument.C != ir.ThisSlot || fn.Code[create+2].Op != ir.Call || fn.Code[kept].Op != ir.Assign || len(fn.Steps(kept)) > 0 {
		return false
	}
	variable := fn.Code[kept].C
	for pc, in := range fn.Code {
		if in.Op == ir.Closure {
			closure := fn.File.Funcs[in.B]
			if slices.ContainsFunc(closure.Captures, func(c ir.Capture) bool { return c.Outer == variable }) && escape.MayOutliveItsObject(f.Index, closure) {
				return false
			}
		} else if int32(pc) != kept && flow.Mentions(in, variable) {
			return false
		}
	}
	return true
}
