package view

import (
	"cmp"
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file follows a value back into the function that returned it.

// returned returns the roots of what the Call at pc gives.
func (t *tracer) returned(fn *ir.Func, pc int32) (roots []root) {
	if fn.Code[pc].X&ir.AsClosure != 0 {
		return madeAt(fn, pc, heap.TObject)
	} else if name := builtinAt(t.program, fn, pc); name != "" {
		if builtins.Lookup(name).Effect == builtins.Selects && fn.Code[pc].C > 0 {
			var given heap.Types
			for position := range int(fn.Code[pc].C) {
				given |= cmp.Or(typesOf(t.roots(fn, pc, flow.Argument(fn, pc, position))), heap.TAny)
			}
			if roots = fromBuiltin(fn, pc, name); given.Only(heap.TScalar) && typesOf(roots) == heap.TAny { // as for min()
				return madeAt(fn, pc, given)
			}
		}
		return fromBuiltin(fn, pc, name)
	}
	callees := calleesAt(t.program, fn, pc)
	start, at := flow.CalleeOf(fn, pc)
	if len(callees) == 0 || len(callees) > maxTargets {
		if start.Op == ir.InitMethod && builtins.ClassNamed("countable").Methods[fn.CalleeName(*start)] != nil {
			return madeAt(fn, pc, heap.TInt)
		}
		return unseenRoot
	}
	for _, callee := range callees {
		for _, r := range t.resultOf(callee) {
			var given []root
			switch position := int(r.input - ir.FirstVar); {
			case r.ownership != isPassed:
				r.entry = pc
				roots = union(roots, []root{r})
				continue
			case r.input == ir.ThisSlot && start.Op == ir.InitMethod:
				given = t.roots(fn, at, start.B)
			case r.input != ir.ThisSlot && fn.Code[pc].X&ir.Shaped == 0 && flow.Argument(fn, pc, position) != ir.None:
				given = t.roots(fn, pc, flow.Argument(fn, pc, position))
			default:
				given = unseenRoot
			}
			roots = union(roots, through(r, given))
		}
	}
	return roots
}

// through returns the roots of a value that comes from a parameter, given those of the argument.
func through(parameter root, arguments []root) (roots []root) {
	if parameter.isPart {
		arguments = elementsOf(arguments)
	}
	for _, r := range arguments {
		if areApart(r.class, parameter.class) { // a test has sent it elsewhere
			continue
		}
		r.types, r.class, r.elem = cmp.Or(r.types&parameter.types, parameter.types), cmp.Or(r.class, parameter.class), cmp.Or(r.elem, parameter.elem)
		roots = append(roots, r)
	}
	return roots
}

// areApart reports whether two classes, which may be nil, are known and have no object in common.
func areApart(a, b *index.Class) bool {
	return a != nil && b != nil && (a.Flags|b.Flags)&(syntax.Interface|syntax.Trait) == 0 && !a.Incomplete && !b.Incomplete && !a.Is(b.Key) && !b.Is(a.Key)
}

// testsOptional reports whether a function branches on an optional parameter, as in `if ($key === null) return $all;`.
func testsOptional(fn *ir.Func) bool {
	for pc, in := range fn.Code {
		for i, p := range fn.Params {
			if p.Optional && in.Op != ir.JumpPassed && in.Op != ir.Assign && !in.Op.IsStep() && flow.Mentions(in, ir.FirstVar+ir.Operand(i)) &&
				fn.IsHead(fn.StatementAt(int32(pc))) {
				return true
			}
		}
	}
	return false
}

// resultOf returns the roots of what a function returns. What it makes and also stores belongs to that property.
func (t *tracer) resultOf(fn *ir.Func) (roots []root) {
	if fn.Traits&ir.IsGenerator != 0 {
		return []root{{ownership: isMade, Spot: interp.Spot{Func: fn}, types: heap.TObject, class: t.world.Index.Class("generator", fn.File)}}
	}
	for pc, in := range fn.Code {
		if in.Op != ir.Return || !t.graphOf(fn).IsReached(int32(pc)) {
			continue
		}
		for _, r := range t.roots(fn, int32(pc), in.B) {
			if r.ownership == isMade {
				r = t.afterEscapes(fn, r)
			}
			roots = union(roots, []root{t.declared(r, fn.Returns, t.world.Index.ScopeOf(fn), fn.File)})
		}
	}
	isFromCallee := func(r root) bool { return r.Func != nil && outermost(r.Func) != fn }
	if slices.ContainsFunc(roots, func(r root) bool { return r.ownership == unseen }) && (testsOptional(fn) || slices.ContainsFunc(roots, isFromCallee)) {
		return []root{{types: typesOf(roots), class: classAmong(roots)}} // those that are seen may be for other arguments, and would mislead
	}
	if fn.Traits&ir.TooLarge != 0 || len(roots) == 0 || len(fn.Code) <= 2 && typesOf(roots) == heap.TNull { // it only throws, or is a stub
		return []root{t.declared(unseenRoot[0], fn.Returns, t.world.Index.ScopeOf(fn), fn.File)}
	}
	return roots
}

func (t *tracer) afterEscapes(fn *ir.Func, r root) root {
	holder := fn.Code[r.entry].A
	if flow.Changes(fn.Code[r.entry].Op) {
		holder = fn.Code[r.entry].C
	}
	for e := range escapes(t.program, fn, r.entry, holder) {
		if fn.Code[e.pc].Op == ir.Return {
			continue
		}
		r.mayBeKept = true
		if access, ok := accessAt(t.program, fn, e.pc); ok && e.how == isIt && !r.isPart {
			return root{ownership: isStored, Spot: interp.Spot{Func: fn, PC: e.pc}, name: nameOfAccess(t.world, access),
				isPart: access.Kind == holds.Extends, types: r.types, class: r.class, elem: r.elem}
		}
	}
	return r
}

func fromBuiltin(fn *ir.Func, pc int32, name string) []root {
	types, _ := ir.TypeOf(builtins.Function(name).Returns)
	entry := builtins.Lookup(name)
	isSure := entry.Has(builtins.Makes) || entry.Has(builtins.AlwaysMakes)
	// One that may give a key, a name or anything at all picks its result from what exists.
	picks := entry.Effect == builtins.Keeps || entry.Has(builtins.Inspects) || types&(heap.TNumber|heap.TResource) != 0 ||
		types&heap.TObject != 0 && entry.Effect != builtins.Reads
	if types = cmp.Or(types, heap.TAny); !types.Only(heap.TScalar) && !isSure && (picks || types == heap.TAny) {
		return []root{{types: types}}
	}
	roots := madeAt(fn, pc, types)
	if roots[0].ownership == isMade {
		roots[0].name, roots[0].mayBeReused = name+"()", !isSure && types&heap.TObject == 0
	}
	return roots
}
