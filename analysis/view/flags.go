package view

import (
	"cmp"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

// This file finds the properties that declare no type, and yet hold only a boolean or a number.

// scalarType returns the type of a constant that is null, a boolean or a number, or else 0.
func scalarType(v heap.Value) heap.Types {
	switch v.Kind {
	case heap.Null:
		return heap.TNull
	case heap.False, heap.True:
		return heap.TBool
	case heap.Int:
		return heap.TInt
	case heap.Float:
		return heap.TFloat
	}
	return 0
}

// startOf returns the type that an untyped property starts with, if that is a boolean or a number, or else 0.
func startOf(prop *index.Prop) heap.Types {
	if prop == nil || prop.Type != nil {
		return 0
	}
	return scalarType(prop.Default.Value) &^ heap.TNull
}

// defaultOf is startOf for a parameter.
func defaultOf(fn *ir.Func, slot ir.Operand) heap.Types {
	for pc := 0; fn.Params[slot-ir.FirstVar].Type == nil && pc < len(fn.Code)-1 && fn.Code[pc].Op != ir.Stmt; pc++ {
		if in, next := fn.Code[pc], fn.Code[pc+1]; in.Op == ir.JumpPassed && in.B == slot && next.Op == ir.Assign && ir.IsConst(next.B) {
			return scalarType(fn.Const(next.B)) &^ heap.TNull
		}
	}
	return 0
}

// scalarsOf returns the types of such a property, or 0 if some write may give it anything else.
func scalarsOf(holder holds.Holder) heap.Types {
	types := startOf(holder.Prop)
	if types == 0 {
		return 0
	}
	for _, write := range slices.Concat(holder.Writers, holder.Removers) {
		given := givenBy(write)
		if given == 0 || !given.Only(heap.TScalar) {
			return 0
		}
		types |= given
	}
	return types
}

// givenBy returns the type of a scalar constant or a parameter that a write assigns, or of its arithmetic, or else 0.
func givenBy(write holds.Access) heap.Types {
	fn, in := write.Func, write.Func.Code[write.PC]
	switch position := int(in.B - ir.FirstVar); {
	case in.Op == ir.Modify && len(fn.Steps(write.PC)) == 1 && syntax.Op(in.X&^ir.Post) < syntax.Concat:
		return heap.TNumber
	case in.Op != ir.Assign || write.Kind == holds.Extends:
	case ir.IsConst(in.B):
		return scalarType(fn.Const(in.B))
	case position >= 0 && position < len(fn.Params) && fn.Params[position].Type != nil && !fn.Params[position].Variadic && !isReplaced(fn, in.B):
		return cmp.Or(fn.Params[position].Type.Likely, fn.Params[position].Type.Mask)
	}
	return 0
}

// isFlagAt reports whether a write is to a property of $this that starts as a scalar, and that its class sets to scalars.
func (c *collector) isFlagAt(pc int32) bool {
	if c.fn.Class == nil || int(pc) >= len(c.fn.Code)-1 || c.fn.Code[pc].C != ir.ThisSlot || len(c.fn.Steps(pc)) != 1 {
		return false
	}
	class, name := c.world.Index.Link(c.fn.Class), c.fn.PropertyName(c.fn.Steps(pc)[0])
	stored, _ := class.Stored(name)
	return stored != nil && cmp.Or(stored.Likely, stored.Mask).Only(heap.TScalar) && startOf(class.Prop(name, class)) != 0
}

// withConstantsAsWrites takes a write of true, a number or a word to fill a property, not to empty it.
func withConstantsAsWrites(holder holds.Holder) holds.Holder {
	removers := holder.Removers
	holder.Writers, holder.Removers = slices.Clip(holder.Writers), nil
	for _, write := range removers {
		if in := write.Func.Code[write.PC]; in.Op == ir.Assign && ir.IsConst(in.B) && isSomething(write.Func.Const(in.B)) {
			write.Kind = holds.Sets
			holder.Writers = append(holder.Writers, write)
		} else {
			holder.Removers = append(holder.Removers, write)
		}
	}
	return holder
}

func isSomething(v heap.Value) bool {
	return v.Kind == heap.True || v.Kind == heap.String && v.S != "" || scalarType(v)&heap.TNumber != 0 && scalar.String(v) != "0"
}
