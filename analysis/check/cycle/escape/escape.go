// Package escape follows a closure through the code that may get hold of it, to show that a fix keeps
// behaviour. It over-approximates: properties and results go by name, and order is ignored.
package escape

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// MayBeBound reports whether a closure may reach bindTo(), call() or Closure::bind(), which refuse a static one.
// In open code, so may any that a user outside the workspace can get hold of.
func MayBeBound(x *index.Index, closure *ir.Func, isOpen bool) bool {
	t := newTracer(x, isBound, closure.Class)
	t.closure, t.isOpen = closure, isOpen
	t.activate(closure.Outer)
	if t.run(contained) == lost && !isOpen && !bindsAnyClosure(x) { // then only code outside the workspace can
		return t.run(lost) > lost
	}
	return t.outcome != contained
}

// MayOutliveItsObject reports whether the workspace may call a closure once nothing else holds its $this. It takes no account of clones.
func MayOutliveItsObject(x *index.Index, closure *ir.Func) bool {
	if closure.Outer.Outer != nil { // the closure around it may run with any $this
		return true
	}
	t := newTracer(x, outlives, closure.Class)
	t.closure = closure
	t.activate(closure.Outer)
	return t.run(contained) != contained
}

// bindsAnyClosure reports whether the workspace binds a closure that is not written at the place where it is bound.
func bindsAnyClosure(x *index.Index) bool {
	t := newTracer(x, isBound, nil)
	for _, name := range []string{"bindto", "bind", "call"} {
		for _, fn := range x.Callers(name) {
			if t.read(fn); t.bindsUnknown {
				return true
			}
		}
	}
	return slices.ContainsFunc(x.Files(), namesBinder)
}

// namesBinder reports whether a file may make a callable of a method that binds, as in 'Closure::bind' or [$closure, 'call'].
func namesBinder(file *ir.File) bool {
	isName := func(v heap.Value) bool { name := strings.ToLower(v.S); return isBinder(name) || name == "bind" }
	return slices.ContainsFunc(file.Consts, func(v heap.Value) bool { return strings.EqualFold(strings.TrimPrefix(v.S, `\`), "Closure::bind") }) ||
		slices.ContainsFunc(file.Arrays, func(array ir.Array) bool {
			if array.Len != 2 {
				return false
			}
			_, parts := array.Entries()
			return strings.EqualFold(strings.TrimPrefix(parts[0].S, `\`), "Closure") && isName(parts[1])
		}) ||
		slices.ContainsFunc(file.Funcs, func(fn *ir.Func) bool {
			return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
				return in.Op == ir.AddElement && in.C == ir.None && ir.IsConst(in.B) && isName(fn.Const(in.B))
			})
		})
}

func isBinder(method string) bool { return method == "bindto" || method == "call" }
