// Package escape follows a closure or an object through the code that may get hold of it, to show that
// a fix keeps behaviour. It over-approximates: properties and results go by name, and order is ignored.
package escape

import (
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// MayBeBound reports whether a closure may reach bindTo(), call() or Closure::bind(), which refuse a static one.
func MayBeBound(x *index.Index, closure *ir.Func) bool {
	t := newTracer(x, isBound, closure.Class)
	t.closure = closure
	t.activate(closure.Outer)
	if t.run(contained) == lost && !bindsAnyClosure(x) { // then only code outside the workspace can
		return t.run(lost) > lost
	}
	return t.outcome != contained
}

// MayOutliveItsObject reports whether a closure may be called once nothing else holds its $this.
func MayOutliveItsObject(x *index.Index, closure *ir.Func) bool {
	if closure.Outer.Outer != nil { // the closure around it may run with any $this
		return true
	}
	t := newTracer(x, outlives, closure.Class)
	t.closure = closure
	t.activate(closure.Outer)
	return t.run(contained) != contained || mayBeCloned(x, closure.Class)
}

// mayBeCloned reports whether an object of a class may be cloned. The clone would share its closures.
func mayBeCloned(x *index.Index, decl *ir.Class) bool {
	t := newTracer(x, isCloned, decl)
	for _, class := range t.owners {
		if class.Incomplete || class.Method("__clone") != nil {
			return true
		}
		t.activate(x.Callers(class.Key)...)
	}
	for _, fn := range codeOf(x, t.owners...) {
		if t.activate(fn); fn.Traits&ir.UsesThis != 0 {
			t.taintVariable(fn, ir.ThisSlot, given)
		}
	}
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

// codeOf returns the methods, hooks and closures that may run with an object of one of some classes as $this.
func codeOf(x *index.Index, classes ...*index.Class) (code []*ir.Func) {
	seen := map[*index.Class]bool{}
	var add func(class *index.Class)
	add = func(class *index.Class) {
		if class == nil || class.Builtin != nil || seen[class] {
			return
		}
		seen[class] = true
		for _, fn := range class.Decl.File.Funcs {
			if fn.Class == class.Decl && fn.Code != nil {
				code = append(code, fn)
			}
		}
		for _, trait := range class.Decl.Traits {
			add(x.Class(trait, class.Decl.File))
		}
		add(class.Parent)
	}
	for _, class := range classes {
		add(class)
	}
	return code
}
