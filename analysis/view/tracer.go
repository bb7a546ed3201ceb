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

// This file follows a value backwards, through variables and the returns of callees, to where it is made or kept.

const (
	maxTraced  = 3000 // instructions that one hover follows
	maxTargets = 6    // implementations of one method that are followed
)

// ownership is whose a value is.
type ownership uint8

const (
	unseen    ownership = iota
	isLiteral           // a constant of the code, or a scalar
	isMade              // it is new
	isStored            // a property or a static variable holds it
	isPassed            // the caller does
)

// root is one place that a value may come from.
type root struct {
	ownership
	interp.Spot            // where it is made or read
	name        string     // of the property, or of the built-in that makes it
	input       ir.Operand // of Func, if it is passed
	entry       int32      // the instruction that gives it, in the function that has been followed last
	types       heap.Types
	class, elem *index.Class
	isPart      bool // it is an element of that
	mayBeReused bool // the built-in may give back a value that it has
	mayBeKept   bool // its maker gives it to other code too
}

var unseenRoot = []root{{types: heap.TAny}}

// tracer finds roots. It reads the code as it is written: a callee that is not seen is taken to change no variable.
type tracer struct {
	world   interp.World
	program holds.Facts
	graphs  map[*ir.Func]*flow.Graph
	found   map[flow.Value][]root
	steps   int
}

func newTracer(world interp.World, program holds.Facts) *tracer {
	return &tracer{world: world, program: program, graphs: map[*ir.Func]*flow.Graph{}, found: map[flow.Value][]root{}}
}

func (t *tracer) graphOf(fn *ir.Func) *flow.Graph {
	if t.graphs[fn] == nil {
		t.graphs[fn] = flow.Of(fn)
	}
	return t.graphs[fn]
}

// roots returns those of an operand as the instruction at pc finds it. A variable that is not set has none.
func (t *tracer) roots(fn *ir.Func, pc int32, o ir.Operand) (roots []root) {
	switch {
	case o == ir.None:
		return []root{{ownership: isLiteral, types: heap.TNull}}
	case ir.IsConst(o):
		return []root{{ownership: isLiteral, types: literalType(fn.Const(o))}}
	case o == ir.ThisSlot:
		return []root{{ownership: isPassed, Spot: interp.Spot{Func: outermost(fn)}, types: heap.TObject, class: t.world.Index.ScopeOf(fn)}}
	case o < fn.FirstTemp() && isReference(fn, o):
		return unseenRoot
	}
	graph := t.graphOf(fn)
	graph.Earlier(pc, func(at int32) bool {
		if at == flow.Entry {
			roots = union(roots, t.atEntry(fn, o))
		} else if t.writes(graph, at, o) {
			roots = union(roots, t.written(fn, at, o))
			return false
		}
		return true
	})
	return roots
}

func (t *tracer) writes(graph *flow.Graph, pc int32, o ir.Operand) bool {
	switch in := graph.Func.Code[pc]; {
	case graph.WriteTo(pc, o) == flow.Untouched, o < graph.Func.FirstTemp() && in.Op == ir.ArgShape:
		return false
	case in.Op == ir.Send && in.C == o && in.A != o:
		takes, _ := takesReference(t.program, graph.Func, pc)
		return takes
	}
	return true
}

func union(roots, more []root) []root {
	for _, r := range more {
		if !slices.Contains(roots, r) {
			roots = append(roots, r)
		}
	}
	return roots
}

func outermost(fn *ir.Func) *ir.Func {
	for fn.Outer != nil {
		fn = fn.Outer
	}
	return fn
}

// isReference reports whether a variable may be another name for some place.
func isReference(fn *ir.Func, slot ir.Operand) bool {
	for pc, in := range fn.Code {
		if flow.Shares(fn, in, slot) || (in.Op == ir.Bind || in.Op == ir.MakeRef) && in.C == slot && len(fn.Steps(int32(pc))) == 0 {
			return true
		}
	}
	return isBound(fn, slot)
}

func literalType(v heap.Value) heap.Types {
	switch v.Kind {
	case heap.String:
		return heap.TString
	case heap.Literal:
		return heap.TArray
	}
	return cmp.Or(scalarType(v), heap.TScalar|heap.TString|heap.TArray)
}

func (t *tracer) atEntry(fn *ir.Func, slot ir.Operand) []root {
	if position := int(slot - ir.FirstVar); position < len(fn.Params) {
		r := root{ownership: isPassed, Spot: interp.Spot{Func: fn}, input: slot, types: heap.TAny}
		if fn.Params[position].Variadic {
			return []root{{types: heap.TArray}}
		} else if start := defaultOf(fn, slot); start != 0 && isOnlyTested(fn, slot) {
			r.types = start
		}
		return []root{t.declared(r, fn.Params[position].Type, t.world.Index.ScopeOf(fn), fn.File)}
	}
	for _, capture := range fn.Captures {
		if capture.Inner != slot {
			continue
		}
		for pc, in := range fn.Outer.Code {
			if in.Op == ir.Closure && fn.File.Funcs[in.B] == fn {
				return t.roots(fn.Outer, int32(pc), capture.Outer)
			}
		}
		return unseenRoot
	}
	return nil
}

// isOnlyTested reports whether a function does nothing with a parameter but test it or compute with it.
func isOnlyTested(fn *ir.Func, slot ir.Operand) bool {
	return !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		isTest := in.Op == ir.JumpIf && in.X&ir.Keep == 0 || in.Op == ir.JumpPassed || in.Op == ir.Assign && in.C == slot && in.Pos < fn.BodyStart ||
			in.Op == ir.Unary && syntax.Op(in.X) == syntax.Not || in.Op == ir.Binary && syntax.Op(in.X) != syntax.Concat
		return flow.Mentions(in, slot) && !isTest || in.Op == ir.Closure
	})
}

// declared adds what a type, which may be nil, says of a value.
func (t *tracer) declared(r root, as *ir.Type, scope *index.Class, file *ir.File) root {
	if as == nil {
		return r
	}
	types := cmp.Or(as.Likely, as.Mask)
	if r.types = cmp.Or(r.types&types, r.types&as.Mask, types); r.types&heap.TObject != 0 {
		r.class = cmp.Or(r.class, t.world.Index.ClassOfType(as.Class, scope, scope, file))
	}
	r.elem = cmp.Or(r.elem, t.world.Index.ClassOfType(as.Elem, scope, scope, file))
	return r
}

// written returns the roots of what the instruction at pc leaves in a variable or a temporary.
func (t *tracer) written(fn *ir.Func, pc int32, o ir.Operand) []root {
	key := flow.Value{Func: fn, PC: pc, Operand: o}
	if roots, done := t.found[key]; done {
		return roots
	} else if t.steps++; t.steps > maxTraced {
		return unseenRoot
	}
	t.found[key] = unseenRoot // for a loop or a recursion that comes back to it
	if o < fn.FirstTemp() {
		t.found[key] = t.inVariable(fn, pc)
	} else {
		t.found[key] = t.inTemporary(fn, pc, o)
	}
	return t.found[key]
}

func madeAt(fn *ir.Func, pc int32, types heap.Types) []root {
	if types.Only(heap.TScalar) {
		return []root{{ownership: isLiteral, types: types}}
	}
	return []root{{ownership: isMade, Spot: interp.Spot{Func: fn, PC: pc}, entry: pc, types: types}}
}

func (t *tracer) inVariable(fn *ir.Func, pc int32) []root {
	switch in, steps := fn.Code[pc], fn.Steps(pc); {
	case !flow.Changes(in.Op) || in.Op == ir.MakeRef:
	case in.Op == ir.Send:
		if name := builtinAt(t.program, fn, pc); name != "" && builtins.Lookup(name).Has(builtins.LeavesArray) && len(steps) == 0 {
			return madeAt(fn, pc, heap.TArray)
		} else if name != "" {
			return t.afterWrite(fn, pc)
		}
	case len(steps) > 0:
		return t.afterWrite(fn, pc)
	case in.Op == ir.Assign:
		return t.roots(fn, pc, in.B)
	case in.Op == ir.Modify:
		return t.operated(fn, pc, syntax.Op(in.X&^ir.Post), in.C, in.B)
	case in.Op == ir.Unset:
		return nil
	}
	return unseenRoot
}

// afterWrite is for a variable whose element has been written. If that is an array, it now has one of its own.
func (t *tracer) afterWrite(fn *ir.Func, pc int32) (roots []root) {
	variable, graph := fn.Code[pc].C, t.graphOf(fn)
	var before []root
	graph.Earlier(pc, func(at int32) bool { // past the other such writes
		switch {
		case at == flow.Entry:
			before = union(before, t.atEntry(fn, variable))
		case t.writes(graph, at, variable) && (!flow.Changes(fn.Code[at].Op) || len(fn.Steps(at)) == 0 && at != pc):
			before = union(before, t.written(fn, at, variable))
			return false
		}
		return true
	})
	if len(before) == 0 {
		return madeAt(fn, pc, heap.TArray)
	}
	for _, r := range before {
		switch {
		case !r.types.Only(heap.TArray | heap.TNull | heap.TFalse):
			roots = union(roots, []root{{types: r.types | heap.TArray, class: r.class}})
		case r.ownership == isMade && !r.isPart:
			r.mayBeReused = false
			roots = union(roots, []root{r})
		default:
			roots = union(roots, madeAt(fn, pc, heap.TArray))
		}
	}
	return roots
}

func typesOf(roots []root) (types heap.Types) {
	for _, r := range roots {
		types |= r.types
	}
	return types
}
