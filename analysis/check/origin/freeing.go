package origin

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// This file shows that freeing a value runs no code and closes nothing, so that the moment at which it happens does not matter.

// IsFreedUnnoticed reports whether nothing that a closure holds has a destructor, a finally block that is waiting, or a
// resource. It passes over one captured variable, which is known to hold the closure itself.
func (t *Tracer) IsFreedUnnoticed(closure *ir.Func, itself ir.Operand) bool {
	return t.newWalk(isFreedUnnoticed).capturedBy(closure, itself) || !t.IsOpen && !t.AnyFunc(t.makesSomethingToClose) && t.isWhole()
}

func isFreedUnnoticed(w *walk, s source) bool {
	switch {
	case s.kind == literal || s.kind == empty || s.kind == data || isPlain(s.types):
		return true
	case s.kind == entry || s.kind == spread:
		return w.value(s.value, 0)
	case s.kind == result:
		return w.inResult(s, 1)
	case s.kind == closure:
		return w.capturedBy(s.closure(), ir.None)
	}
	classes, ok := w.classesOf(s)
	return ok && isPlain(s.types&^heap.TObject) && every(classes, w.heldByObjectsOf)
}

func (w *walk) capturedBy(closure *ir.Func, except ir.Operand) bool {
	holdsThis := closure.Class != nil && !closure.IsStatic()
	return closure.Lasting == nil && (!holdsThis || w.accept(w.this(closure))) &&
		every(closure.Captures, func(c ir.Capture) bool { return c.Inner == except || w.atEntry(closure, c.Inner, 0) })
}

func (w *walk) heldByObjectsOf(class *index.Class) bool {
	if !w.isNew(class, 0) {
		return true
	}
	base := builtinBaseOf(class)
	if class.Destructor != nil || base != nil && !slices.ContainsFunc(holdsNothing, base.Is) {
		return false
	}
	return every(class.Layout, func(prop *index.Prop) bool { return prop.Owner.Builtin != nil || w.property(prop, 0) }) &&
		every(slices.Concat(w.Index.CodeOf(class), w.Index.Callers(class.Key)), func(fn *ir.Func) bool { return w.addsNoProperty(fn, class) })
}

// addsNoProperty reports whether a function writes only to properties that an object of a class has declared.
func (w *walk) addsNoProperty(fn *ir.Func, class *index.Class) bool {
	if !w.canRead(fn) {
		return false
	}
	for pc := range int32(len(fn.Code)) {
		in := &fn.Code[pc]
		if !flow.Changes(in.Op) || in.Op == ir.Unset || in.Op == ir.Send && (len(fn.Steps(pc)) == 0 || !w.passingAt(fn, pc).changes) {
			continue
		}
		steps := fn.Steps(pc)
		for i, step := range steps {
			if step.Op == ir.StepProp && (!ir.IsConst(step.B) || class.Prop(fn.Const(step.B).S, nil) == nil) &&
				w.mayBeOneOf(flow.Value{Func: fn, PC: pc, Operand: in.C}, steps[:i], class) {
				return false
			}
		}
	}
	return true
}

func builtinBaseOf(class *index.Class) *index.Class {
	for class != nil && class.Builtin == nil {
		class = class.Parent
	}
	return class
}

// Built-in classes and interfaces whose objects close nothing when they are freed. The first hold no value of the program's.
var (
	holdsNothing  = strings.Fields("datetimeinterface datetimezone dateinterval")
	closesNothing = append(strings.Fields(`stdclass arrayobject arrayiterator spldoublylinkedlist splobjectstorage splfixedarray splheap
		splpriorityqueue closure generator throwable weakreference weakmap`), holdsNothing...)
)

// returnsResources lists the functions whose signatures do not show that they open something.
var returnsResources = []string{"stream_socket_pair", "socket_create_pair"}

// makesSomethingToClose reports whether a function is, or makes, something whose freeing a program can notice.
func (t *Tracer) makesSomethingToClose(fn *ir.Func) bool {
	mayClose := func(class *index.Class) bool {
		base := builtinBaseOf(class)
		return base != nil && !slices.ContainsFunc(closesNothing, base.Is)
	}
	if strings.EqualFold(fn.Name, "__destruct") || fn.Traits&ir.IsGenerator != 0 && fn.Guards != nil {
		return true
	}
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		switch in.Op {
		case ir.InitNew, ir.InitStatic:
			return in.Op == ir.InitNew && !ir.IsConst(in.B) || mayClose(t.classNamed(fn, in.B))
		case ir.InitCall:
			function := holds.ResolveFunction(t.Index, fn, &in).Builtin
			if function == "" {
				return false
			}
			returns := builtins.Function(function).Returns
			return returns == nil || slices.Contains(returnsResources, function) ||
				slices.ContainsFunc(returns, func(name string) bool { return mayClose(t.Index.Class(strings.ToLower(name), index.Models())) })
		default:
			return false
		}
	})
}
