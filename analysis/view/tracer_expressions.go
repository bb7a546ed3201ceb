package view

import (
	"cmp"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file follows a value back through an operator, a literal or a place.

// operated returns the result of a binary operator.
func (t *tracer) operated(fn *ir.Func, pc int32, op syntax.Op, left, right ir.Operand) []root {
	both := func(types heap.Types) bool {
		return typesOf(t.roots(fn, pc, right))&types != 0 && typesOf(t.roots(fn, pc, left))&types != 0
	}
	switch {
	case op == syntax.Concat:
		return madeAt(fn, pc, heap.TString)
	case op == syntax.Add && both(heap.TArray):
		if typesOf(t.roots(fn, pc, left)) == heap.TArray || typesOf(t.roots(fn, pc, right)) == heap.TArray {
			return madeAt(fn, pc, heap.TArray)
		}
		return []root{{types: heap.TArray | heap.TNumber}}
	case op >= syntax.BitAnd && op <= syntax.BitXor && both(heap.TString):
		return []root{{types: heap.TString | heap.TInt}}
	case op >= syntax.Equal && op != syntax.Spaceship:
		return madeAt(fn, pc, heap.TBool)
	}
	return madeAt(fn, pc, heap.TNumber)
}

func (t *tracer) inTemporary(fn *ir.Func, pc int32, temp ir.Operand) []root {
	switch in := fn.Code[pc]; in.Op {
	case ir.Move, ir.Assign:
		return t.roots(fn, pc, in.B)
	case ir.Read, ir.Send:
		return t.read(fn, pc)
	case ir.Binary:
		return t.operated(fn, pc, syntax.Op(in.X), in.B, in.C)
	case ir.Unary:
		return t.converted(fn, pc)
	case ir.Isset, ir.InstanceOf, ir.Same:
		return madeAt(fn, pc, heap.TBool)
	case ir.Rope:
		return madeAt(fn, pc, heap.TString)
	case ir.NewArray:
		return madeAt(fn, pc, heap.TArray)
	case ir.AddElement:
		return t.afterElement(fn, pc)
	case ir.Closure:
		return madeAt(fn, pc, heap.TObject)
	case ir.Clone, ir.InitNew:
		roots := madeAt(fn, pc, heap.TObject)
		if in.Op == ir.Clone {
			roots[0].class = classAmong(t.roots(fn, pc, in.B))
		} else if ir.IsConst(in.B) {
			roots[0].class = t.world.Index.ClassIn(fn, fn.Lower(in.B))
		}
		return roots
	case ir.IterNext:
		if temp != in.A {
			return unseenRoot
		}
		return elementsOf(t.iterated(fn, pc))
	case ir.Call:
		return t.returned(fn, pc)
	}
	return unseenRoot
}

// afterElement goes straight to the start of an array literal, which may have thousands of elements.
func (t *tracer) afterElement(fn *ir.Func, pc int32) []root {
	array := fn.Code[pc].A
	for pc > 0 && (fn.Code[pc].A != array || fn.Code[pc].Op != ir.NewArray && fn.Code[pc].Op != ir.Move) {
		pc--
	}
	return madeAt(fn, pc, heap.TArray)
}

// iterated returns the roots of what the IterNext at pc goes through.
func (t *tracer) iterated(fn *ir.Func, pc int32) []root {
	for fn.Code[pc].Op != ir.IterInit {
		pc--
	}
	return t.roots(fn, pc, fn.Code[pc].B)
}

func (t *tracer) converted(fn *ir.Func, pc int32) []root {
	to, isCast := map[syntax.Op]heap.Types{
		syntax.ToString: heap.TString, syntax.ToArray: heap.TArray, syntax.ToObject: heap.TObject,
		syntax.BitNot: heap.TString | heap.TInt, syntax.Silence: heap.TAny,
	}[syntax.Op(fn.Code[pc].X)]
	if !isCast {
		return madeAt(fn, pc, heap.TBool|heap.TNumber)
	} else if from := t.roots(fn, pc, fn.Code[pc].B); typesOf(from).Only(to) && syntax.Op(fn.Code[pc].X) != syntax.BitNot {
		return from
	}
	return []root{{types: to}}
}

// classAmong returns the class that all the objects among some roots have, or nil.
func classAmong(roots []root) (class *index.Class) {
	for _, r := range roots {
		switch {
		case r.types&heap.TObject == 0:
		case r.class == nil:
			return nil
		case class == nil || class.Is(r.class.Key):
			class = r.class
		case !r.class.Is(class.Key):
			return nil
		}
	}
	return class
}

func elementsOf(wholes []root) (parts []root) {
	for _, r := range wholes {
		if r.types.Only(heap.TScalar) {
			continue
		} else if r.types&heap.TArray == 0 || r.class != nil { // an object may make what it gives
			r = root{elem: r.elem}
		}
		if r.isPart, r.types, r.class, r.elem = true, heap.TAny, r.elem, nil; r.class != nil {
			r.types = heap.TObject
		}
		parts = union(parts, []root{r})
	}
	return parts
}

// read returns the roots of what a place holds.
func (t *tracer) read(fn *ir.Func, pc int32) []root {
	roots := unseenRoot
	if o := fn.Code[pc].C; o != ir.None {
		roots = t.roots(fn, pc, o)
	}
	for _, step := range fn.Steps(pc) {
		class := classAmong(roots)
		if step.Op == ir.StepStatic && ir.IsConst(step.B) {
			class = t.world.Index.ClassIn(fn, fn.Lower(step.B))
		}
		if step.Op == ir.StepDim {
			roots = elementsOf(roots)
		} else if roots = unseenRoot; class != nil {
			roots = t.inProperty(class, class.Prop(fn.PropertyName(step), t.world.Index.ScopeOf(fn)), interp.Spot{Func: fn, PC: pc})
		}
	}
	return roots
}

// inProperty returns the root of what a property, which may be nil, holds.
func (t *tracer) inProperty(class *index.Class, prop *index.Prop, at interp.Spot) []root {
	if prop == nil || prop.Get != nil || prop.Owner.Builtin != nil {
		return unseenRoot
	}
	r := t.declared(root{ownership: isStored, Spot: at, name: propertyName(prop), types: heap.TAny}, prop.Type, prop.Owner, prop.File)
	if startOf(prop) != 0 {
		r.types = cmp.Or(scalarsOf(t.program.Holder(prop)), r.types)
	}
	if stored, by := class.Stored(prop.Name); stored != nil && stored.Class != "" && prop.Type == nil {
		r.class = t.world.Index.ClassOfType(stored.Class, by, by, prop.File)
	}
	return []root{r}
}
