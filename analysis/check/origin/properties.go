package origin

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file follows the classes of objects, and what is put in their properties.

// classesOf returns every class that an object from a source may have. It is false if some are not in the workspace.
func (t *Tracer) classesOf(s source) (classes []*index.Class, ok bool) {
	switch {
	case s.class == nil:
		return nil, false
	case s.exact && s.class.Flags&syntax.Trait == 0 || s.class.IsFinal():
		classes = []*index.Class{s.class}
	case t.IsOpen || s.class.Builtin != nil && s.class.IsAbstract():
		return nil, false
	default:
		classes = slices.DeleteFunc(slices.Clone(t.Index.Family(s.class)), (*index.Class).IsAbstract)
	}
	return classes, len(classes) > 0 && !slices.ContainsFunc(classes, func(c *index.Class) bool { return c.Incomplete })
}

// objectsAt returns the sources of the objects in a place. It is false if the class of one is not known.
func (t *Tracer) objectsAt(root flow.Value, steps []ir.Instr) (objects []source, ok bool) {
	ok = t.allAt(root, steps, func(_ *walk, s source) bool {
		if s.types&heap.TObject != 0 {
			objects = append(objects, s)
		}
		return s.types&heap.TObject == 0 || s.class != nil
	})
	return objects, ok && len(objects) > 0
}

// propertyOf follows a property of the objects in a place.
func (w *walk) propertyOf(root flow.Value, steps []ir.Instr, name ir.Operand, depth int) bool {
	objects, ok := w.objectsAt(root, steps)
	if !ok || !ir.IsConst(name) {
		return w.emit(anything, depth)
	}
	scope := w.this(root.Func).class
	return every(objects, func(object source) bool {
		prop := object.class.Prop(root.Func.Const(name).S, scope)
		if prop == nil || !index.Visible(prop.Flags, prop.Owner, scope) {
			return w.emit(anything, depth)
		}
		return (object.types == heap.TObject || w.emit(ofTypes(heap.TNull), depth)) && w.property(prop, depth)
	})
}

// settles reports whether a type says all that following the value could.
func (t *Tracer) settles(declared source) bool {
	_, isKnown := t.classesOf(declared)
	return isPlain(declared.types) || isKnown && declared.class.Builtin == nil && isPlain(declared.types&^heap.TObject)
}

func (w *walk) property(prop *index.Prop, depth int) bool {
	if !w.isNew(prop, depth) {
		return true
	}
	declared := w.declared(prop.Type, &ir.Func{File: prop.File, Class: prop.Owner.Decl})
	writers, ok := w.writersOf(prop)
	if !ok || w.settles(declared) {
		return w.emit(declared, depth)
	}
	return w.initial(prop.File, prop.Default, depth) && every(writers, func(fn *ir.Func) bool {
		return w.eachPropertyWrite(fn, func(pc int32, name string, rest []ir.Instr) bool {
			return name != "" && name != prop.Name || !flow.AreElements(rest) || w.written(fn, pc, rest, depth)
		})
	})
}

// writersOf returns all the code that can write to a property. It is false if that is not known.
func (t *Tracer) writersOf(prop *index.Prop) ([]*ir.Func, bool) {
	owners, ok := []*index.Class{prop.Owner}, prop.Owner.Flags&syntax.Trait == 0
	switch {
	case prop.Get != nil || prop.Set != nil || prop.Owner.Builtin != nil:
		return nil, false
	case ok && prop.Flags&(syntax.Private|syntax.PrivateSet) != 0:
	case prop.Flags&(syntax.Private|syntax.Protected|syntax.ProtectedSet|syntax.Readonly) == 0:
		return nil, false
	default:
		owners, ok = t.classesOf(source{class: prop.Owner})
	}
	return t.Index.CodeOf(owners...), ok
}

// eachPropertyWrite visits what may write to a property of any object, with the steps after it. An empty name may be any.
func (w *walk) eachPropertyWrite(fn *ir.Func, visit func(pc int32, name string, rest []ir.Instr) bool) bool {
	if !w.canRead(fn) {
		return w.accept(anything)
	}
	for pc := range int32(len(fn.Code)) {
		in := &fn.Code[pc]
		if setsAnyProperty(fn, pc) && !w.accept(source{kind: aliased, types: heap.TAny}) {
			return false
		}
		if !flow.Changes(in.Op) {
			continue
		}
		steps := fn.Steps(pc)
		for i, step := range steps {
			name := ""
			if ir.IsConst(step.B) {
				name = fn.Const(step.B).S
			}
			if step.Op == ir.StepProp && !visit(pc, name, steps[i+1:]) {
				return false
			}
		}
	}
	return true
}

func setsAnyProperty(fn *ir.Func, pc int32) bool {
	switch in := &fn.Code[pc]; in.Op {
	case ir.IterInit: // foreach ($this as &$value)
		return in.X&ir.WantRef != 0 && fn.Code[pc-1].Op == ir.Move && fn.Code[pc-1].B == ir.ThisSlot
	case ir.Clone:
		return in.C != ir.None
	default: // code that is not in sight runs in the scope of the class
		return in.Op == ir.Include || in.Op == ir.Unknown && in.X&ir.Unbounded != 0
	}
}
