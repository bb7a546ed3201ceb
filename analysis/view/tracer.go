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
	interp.Spot              // where it is made or read
	name        string       // of the property, or of the built-in that makes it
	input       ir.Operand   // of Func, if it is passed
	entry       int32        // the instruction that gives it, in the function that has been followed last
	types       heap.Types   //
	class, elem *index.Class //
	isPart      bool         // it is an element of that
	mayBeReused bool         // the built-in may give back a value that it has
	mayBeKept   bool         // its maker gives it to other code too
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
	if slices.ContainsFunc(roots, func(r root) bool { return r.ownership == unseen }) && testsOptional(fn) {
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
