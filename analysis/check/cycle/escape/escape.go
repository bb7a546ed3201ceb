// Package escape follows a closure through the code that may get hold of it, to show that a fix keeps
// behaviour. It over-approximates: properties and results go by name, and order is ignored.
package escape

import (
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
	return false
}

func isBinder(method string) bool { return method == "bindto" || method == "call" }
