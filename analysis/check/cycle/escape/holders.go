package escape

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file follows a value into and out of variables, properties and helper objects.

// propertyOf returns the property that a step names, or "".
func propertyOf(fn *ir.Func, step ir.Instr) string {
	if step.Op == ir.StepProp && ir.IsConst(step.B) {
		return fn.Const(step.B).S
	}
	return ""
}

// load returns the value of the place at pc.
func (r *reader) load(pc int32) value {
	root, steps := r.fn.Code[pc].C, r.fn.Steps(pc)
	v := r.get(root)
	for i, step := range steps {
		name, ofThis := propertyOf(r.fn, step), i == 0 && root == ir.ThisSlot
		switch v.origin = (origin{}); {
		case step.Op == ir.StepDim:
		case step.Op == ir.StepProp && (r.props[name] || name == "" && len(r.props) > 0):
			if v.taint = kept; r.asks == outlives && !ofThis { // nothing says that this object stays
				r.note(reached)
			}
		default:
			v.taint = 0
		}
		if ofThis {
			v.prop = name
		}
	}
	v.place = pc + 1
	return v
}

// store puts a value in the place at pc, and returns the taint that the value has from then on.
func (r *reader) store(pc int32, v value) taint {
	root, steps := r.fn.Code[pc].C, r.fn.Steps(pc)
	for _, step := range steps {
		if step.Op == ir.StepDim { // as the key of a WeakMap
			r.lose(r.get(step.B).taint)
		}
	}
	if n := len(steps); n == 0 && r.ownedVariables[variable{r.fn, root}] || n > 0 && r.ownedProps[propertyOf(r.fn, steps[n-1])] {
		if v.isThis() {
			r.note(lost)
		}
		r.own(v)
		v.taint |= kept
	}
	if v.taint == 0 {
		return 0
	}
	holder, dims := r.get(root), steps
	if len(steps) > 0 && root == ir.ThisSlot && propertyOf(r.fn, steps[0]) != "" {
		holder, dims = value{origin: origin{prop: propertyOf(r.fn, steps[0])}}, steps[1:]
	}
	switch {
	case slices.ContainsFunc(dims, func(step ir.Instr) bool { return step.Op != ir.StepDim }):
		if r.note(lost); propertyOf(r.fn, steps[len(steps)-1]) != "" {
			learn(r.tracer, r.props, propertyOf(r.fn, steps[len(steps)-1]))
		}
	case holder.isThis():
		r.callMethod(holder, "offsetset", []argument{{position: 0}, {v, 1, ""}})
	case len(dims) > 0 && !r.isArray(holder): // it may be an ArrayAccess
		r.own(holder)
	case holder.prop != "":
		r.hold(holder.prop)
	case root < r.fn.FirstTemp():
		r.taintVariable(r.fn, root, v.taint)
	default:
		r.note(lost)
	}
	return v.taint
}

func (r *reader) class() *index.Class {
	return r.index.ClassIn(r.fn, "self")
}

func (r *reader) declared(name string) *index.Prop {
	if class := r.class(); class != nil {
		return class.Prop(name, class)
	}
	return nil
}

// typeOf returns what the declaration of a value's parameter or property says, or nil.
func (r *reader) typeOf(v value) *ir.Type {
	if i := int(v.variable.slot - ir.FirstVar); i >= 0 && i < len(r.fn.Params) {
		return r.fn.Params[i].Type
	}
	if prop := r.declared(v.prop); prop != nil && prop.Type != nil {
		return prop.Type
	}
	if v.prop != "" && r.class() != nil {
		stored, _ := r.class().Stored(v.prop)
		return stored
	}
	return nil
}

func (r *reader) isArray(v value) bool {
	if prop := r.declared(v.prop); prop != nil && prop.Default.Value.Kind == heap.Literal {
		return true
	}
	t := r.typeOf(v)
	return t != nil && t.Mask&heap.TObject == 0
}

// hold notes that a property of $this holds the value.
func (r *reader) hold(name string) {
	r.markStores()
	class, prop := r.class(), r.declared(name)
	switch {
	case class == nil || prop != nil && (prop.Get != nil || prop.Set != nil) || prop == nil && class.Setter != nil:
		r.note(lost)
	case class.Incomplete && (prop == nil || prop.Flags&syntax.Private == 0), prop != nil && r.isExposed(class, prop.Flags):
		r.note(unseen)
	case (prop == nil || prop.Flags&(syntax.Private|syntax.Protected) == 0) && !r.isHelper(r.fn):
		r.note(lost)
	}
	if learn(r.tracer, r.props, name); class == nil {
		return
	}
	if prop != nil {
		class = prop.Owner
	}
	if !learn(r.tracer, r.searched, member{class, name}) {
		return
	}
	for _, fn := range r.index.CodeOf(r.index.Family(class)...) {
		if mayRead(fn, name) {
			r.activate(fn)
		}
	}
}

func mayRead(fn *ir.Func, name string) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.StepProp && (!ir.IsConst(in.B) || fn.Const(in.B).S == name) ||
			(in.Op == ir.Unary || in.Op == ir.IterInit) && in.B == ir.ThisSlot || in.Op == ir.InitCall && listsProperties(fn.Lower(in.C))
	})
}

func listsProperties(function string) bool {
	return function == "get_object_vars" || function == "get_mangled_object_vars"
}

func (r *reader) markStores() {
	for fn := r.fn; fn != nil; fn = fn.Outer {
		learn(r.tracer, r.stores, fn)
	}
}

// own notes that an object now holds the value. That can be followed only if every holder of the object is known.
func (r *reader) own(object value) {
	switch slot := object.variable.slot; {
	case object.fresh:
	case object.isThis():
		r.markStores()
	case object.made != nil && object.made.Op == ir.InitNew:
		r.adopt(r.classNamed(object.made.B))
	case object.prop != "":
		learn(r.tracer, r.ownedProps, object.prop)
		r.hold(object.prop)
	case int(slot) >= ir.FirstVar+len(r.fn.Params) && !slices.ContainsFunc(r.fn.Captures, func(c ir.Capture) bool { return c.Inner == slot }):
		learn(r.tracer, r.ownedVariables, object.variable)
		r.taintVariable(r.fn, slot, kept)
	default:
		r.note(lost)
	}
}

// adopt follows the objects of a class that hold the value through their own methods.
func (r *reader) adopt(class *index.Class) {
	if class == nil || class.Incomplete {
		r.note(unseen)
		return
	}
	if !learn(r.tracer, r.helpers, class) {
		return
	}
	r.hasBuiltinHelper = r.hasBuiltinHelper || class.Native
	if set := class.Method("offsetset"); set != nil && set.Owner.Builtin == nil && len(set.Func.Params) == 2 {
		r.taintVariable(set.Func, ir.FirstVar+1, given)
	}
	if r.asks != outlives {
		return
	}
	if class.Destructor != nil || slices.Contains(r.owners, class) { // a helper's destructor runs when the owner has gone
		r.note(reached)
	}
	for _, fn := range r.index.CodeOf(class) {
		if fn.Outer == nil && !fn.IsStatic() {
			r.taintVariable(fn, ir.ThisSlot, given)
		}
	}
}
