package origin

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file follows temporaries and variables within a function.

func (w *walk) value(v flow.Value, depth int) bool {
	fn := v.Func
	switch {
	case v.Operand == ir.None:
		return w.emit(ofTypes(heap.TNumber|heap.TString), depth)
	case ir.IsConst(v.Operand):
		return w.emit(constantOf(fn.File, fn.Const(v.Operand)), depth)
	case v.Operand == ir.ThisSlot:
		return w.emit(w.this(fn), depth)
	case !w.isNew(v, depth):
		return true
	case !w.canRead(fn) || depth > maxDepth:
		return w.accept(anything)
	case v.Operand < fn.FirstTemp():
		return w.variable(v, depth)
	default:
		return every(w.Graph(fn).Definitions(v.PC, v.Operand), func(pc int32) bool { return w.computed(flow.Value{Func: fn, PC: pc, Operand: v.Operand}, depth) })
	}
}

// canRead pays for one pass over a function.
func (t *Tracer) canRead(fn *ir.Func) bool {
	t.steps += len(fn.Code)
	return t.steps <= maxSteps && fn.Flags&syntax.Damaged == 0 && fn.Traits&ir.TooLarge == 0
}

func (t *Tracer) this(fn *ir.Func) source {
	s := ofTypes(heap.TObject)
	if fn.Class != nil {
		s.class = t.Index.Link(fn.Class)
	}
	return s
}

// computed follows what the instruction at made.PC put in a temporary.
func (w *walk) computed(made flow.Value, depth int) bool {
	fn, pc := made.Func, made.PC
	if pc == flow.Entry {
		return true // every path that reads a temporary has set it
	}
	in := &fn.Code[pc]
	operand := func(o ir.Operand) flow.Value { return flow.Value{Func: fn, PC: pc, Operand: o} }
	switch op := syntax.Op(in.X); {
	case in.Op == ir.Move || in.Op == ir.Assign || in.Op == ir.IterInit || in.Op == ir.Clone && in.C == ir.None:
		return w.value(operand(in.B), depth)
	case in.Op == ir.Read || in.Op == ir.Send || in.Op == ir.Modify:
		return w.place(operand(in.C), fn.Steps(pc), depth) && (in.Op != ir.Modify || w.modified(fn, pc, depth))
	case in.Op == ir.MakeRef || in.Op == ir.Bind || in.Op == ir.AddElement && in.X&ir.WantRef != 0:
		return w.accept(source{kind: aliased, types: heap.TAny})
	case in.Op == ir.IterNext && made.Operand == in.A:
		return w.value(operand(in.B), depth+1)
	case in.Op == ir.IterNext && w.all(operand(in.B), func(_ *walk, s source) bool { return s.types&heap.TObject == 0 }):
		return w.emit(ofTypes(heap.TInt|heap.TString), depth)
	case in.Op == ir.NewArray:
		return w.emit(source{kind: empty, types: heap.TArray}, depth)
	case in.Op == ir.AddElement && in.X&ir.Spread != 0:
		return w.emit(source{kind: spread, types: heap.TArray, value: operand(in.B)}, depth)
	case in.Op == ir.AddElement:
		return w.emit(source{kind: entry, types: heap.TArray, value: operand(in.B), keys: []flow.Value{operand(in.C)}}, depth)
	case in.Op == ir.Binary && op == syntax.Add && !ir.IsConst(in.B) && !ir.IsConst(in.C): // it may be a union of arrays
		return w.value(operand(in.B), depth) && w.value(operand(in.C), depth)
	case in.Op == ir.Binary && op == syntax.Add && (isArray(fn, in.B) || isArray(fn, in.C)), in.Op == ir.Unary && op == syntax.ToArray:
		return w.emit(ofTypes(heap.TArray), depth)
	case in.Op == ir.Binary || in.Op == ir.Unary && op != syntax.ToObject:
		return w.emit(ofTypes(resultOf(op)), depth)
	case in.Op == ir.Rope:
		return w.emit(ofTypes(heap.TString), depth)
	case in.Op == ir.Isset || in.Op == ir.InstanceOf || in.Op == ir.Same:
		return w.emit(ofTypes(heap.TBool), depth)
	case in.Op == ir.Closure:
		return w.emit(source{kind: closure, types: heap.TObject, class: w.Index.Class("closure", index.Models()), exact: true, value: made}, depth)
	case in.Op == ir.InitNew:
		return w.emit(source{types: heap.TObject, class: w.classNamed(fn, in.B), exact: ir.IsConst(in.B) && fn.Lower(in.B) != "static"}, depth)
	case in.Op == ir.ClassConst:
		return w.classConstant(fn, in, depth)
	case in.Op == ir.Call:
		return w.call(fn, pc, depth)
	default:
		return w.emit(anything, depth)
	}
}

func isArray(fn *ir.Func, o ir.Operand) bool {
	return ir.IsConst(o) && fn.Const(o).Kind == heap.Literal
}

// resultOf returns what an operator gives for anything but arrays.
func resultOf(op syntax.Op) heap.Types {
	switch op {
	case syntax.Concat, syntax.ToString:
		return heap.TString
	case syntax.BitAnd, syntax.BitOr, syntax.BitXor, syntax.BitNot:
		return heap.TInt | heap.TString
	case syntax.ToUnset, syntax.ToVoid:
		return heap.TNull
	default:
		return heap.TNumber | heap.TBool
	}
}

// classNamed returns the class of a class operand, or nil. For static it is the one that the code is written in.
func (t *Tracer) classNamed(fn *ir.Func, o ir.Operand) *index.Class {
	if !ir.IsConst(o) {
		return nil
	}
	return t.Index.ClassIn(fn, fn.Lower(o))
}

func (w *walk) classConstant(fn *ir.Func, in *ir.Instr, depth int) bool {
	if !ir.IsConst(in.C) {
		return w.emit(anything, depth)
	}
	class, name := w.classNamed(fn, in.B), fn.Const(in.C).S
	if name == "class" {
		return w.emit(ofTypes(heap.TString), depth)
	} else if class == nil || fn.Lower(in.B) == "static" {
		return w.emit(anything, depth)
	}
	switch constant, owner := class.Const(name); {
	case constant == nil:
		return w.emit(anything, depth)
	case constant.IsCase:
		return w.emit(source{types: heap.TObject, class: owner, exact: true}, depth)
	default:
		return w.initial(owner.Decl.File, constant.Init, depth)
	}
}

func (w *walk) initial(file *ir.File, init ir.Init, depth int) bool {
	if init.Code != nil {
		return w.returned(init.Code, depth)
	}
	return init.Value.Kind == heap.Undef || w.emit(constantOf(file, init.Value), depth)
}

// place follows what is read through some steps from a root.
func (w *walk) place(root flow.Value, steps []ir.Instr, depth int) bool {
	if len(steps) == 0 {
		return w.value(root, depth)
	}
	rest, last := steps[:len(steps)-1], steps[len(steps)-1]
	switch in := &root.Func.Code[root.PC]; last.Op {
	case ir.StepDim: // a missing element is null, which ?? and its like then replace
		return (in.Op == ir.Read && in.X&ir.Quiet != 0 || w.emit(ofTypes(heap.TNull), depth)) && w.place(root, rest, depth+1)
	case ir.StepProp:
		return w.propertyOf(root, rest, last.B, depth)
	default:
		return w.emit(anything, depth)
	}
}

func (w *walk) variable(v flow.Value, depth int) bool {
	fn, g := v.Func, w.Graph(v.Func)
	isShared, isAliased := isCapturedByReference(fn, v.Operand), w.beginsAliased(fn, v.Operand)
	g.Earlier(v.PC, func(pc int32) bool {
		if pc != flow.Entry && g.WriteTo(pc, v.Operand) == flow.Partial {
			isShared = isShared || fn.Code[pc].Op == ir.Closure
			isAliased = isAliased || w.binds(fn, pc)
		}
		return true
	})
	switch {
	case isAliased:
		return w.accept(source{kind: aliased, types: heap.TAny})
	case isShared:
		return w.sharedVariable(fn, v.Operand, depth)
	default:
		return every(g.Definitions(v.PC, v.Operand), func(pc int32) bool { return w.defined(fn, pc, v.Operand, depth) })
	}
}

func captureOf(fn *ir.Func, slot ir.Operand) (capture ir.Capture, ok bool) {
	at := slices.IndexFunc(fn.Captures, func(c ir.Capture) bool { return c.Inner == slot })
	if at < 0 {
		return capture, false
	}
	return fn.Captures[at], true
}

func isCapturedByReference(fn *ir.Func, slot ir.Operand) bool {
	capture, _ := captureOf(fn, slot)
	return capture.ByRef
}

// beginsAliased reports whether other functions can write to a variable from the start.
func (w *walk) beginsAliased(fn *ir.Func, slot ir.Operand) bool {
	if i := int(slot - ir.FirstVar); i < len(fn.Params) {
		return fn.Params[i].ByRef
	}
	return fn == fn.File.Main && w.AnyFunc(func(other *ir.Func) bool { return flow.NamesGlobal(other, fn.VarName(slot)) })
}

// binds reports whether a write to a variable may leave it a reference that other code keeps.
func (w *walk) binds(fn *ir.Func, pc int32) bool {
	switch in := &fn.Code[pc]; in.Op {
	case ir.Assign, ir.Modify, ir.Unset, ir.Closure, ir.ArgShape:
		return false
	case ir.Bind, ir.MakeRef:
		return len(fn.Steps(pc)) == 0
	case ir.Send:
		return len(fn.Steps(pc)) == 0 && w.passingAt(fn, pc).keeps
	case ir.Include: // a script includes declarations; a function includes templates
		return fn != fn.File.Main
	default:
		return true
	}
}

// MayChange reports whether the instruction at pc may change a variable, itself or through a closure that it calls.
func (t *Tracer) MayChange(fn *ir.Func, pc int32, slot ir.Operand) bool {
	if op := fn.Code[pc].Op; t.Graph(fn).WriteTo(pc, slot) != flow.Untouched {
		return op != ir.Send && op != ir.ArgShape || t.passingAt(fn, pc).changes
	} else if op != ir.Call {
		return false
	}
	return isCapturedByReference(fn, slot) || slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return flow.Shares(fn, in, slot) })
}

// sharedVariable follows every write to a variable that closures capture by reference, since they may run in any order.
func (w *walk) sharedVariable(fn *ir.Func, slot ir.Operand, depth int) bool {
	type shared struct {
		fn   *ir.Func
		slot ir.Operand
	}
	if !w.isNew(shared{fn, slot}, depth) {
		return true
	}
	if !w.canRead(fn) || w.beginsAliased(fn, slot) {
		return w.accept(source{kind: aliased, types: heap.TAny})
	}
	for pc := range int32(len(fn.Code)) {
		if w.Graph(fn).WriteTo(pc, slot) != flow.Untouched && !w.defined(fn, pc, slot, depth) {
			return false
		}
	}
	return w.defined(fn, flow.Entry, slot, depth)
}

// defined follows what one write leaves in a variable.
func (w *walk) defined(fn *ir.Func, pc int32, slot ir.Operand, depth int) bool {
	if pc == flow.Entry {
		return w.atEntry(fn, slot, depth)
	}
	switch in := &fn.Code[pc]; {
	case in.Op == ir.Closure:
		inner := fn.File.Funcs[in.B]
		return every(inner.Captures, func(c ir.Capture) bool { return !c.ByRef || c.Outer != slot || w.sharedVariable(inner, c.Inner, depth) })
	case flow.Changes(in.Op):
		return w.written(fn, pc, fn.Steps(pc), depth)
	case in.Op == ir.ArgShape && !w.passingAt(fn, pc).changes:
		return true
	default:
		return w.accept(source{kind: aliased, types: heap.TAny})
	}
}

func (w *walk) atEntry(fn *ir.Func, slot ir.Operand, depth int) bool {
	capture, isCaptured := captureOf(fn, slot)
	switch i := int(slot - ir.FirstVar); {
	case i < len(fn.Params) && fn.Params[i].Variadic && depth == 0:
		return w.emit(ofTypes(heap.TArray), depth)
	case i < len(fn.Params) && fn.Params[i].Variadic:
		return w.emit(w.declared(fn.Params[i].Type, fn), depth-1)
	case i < len(fn.Params):
		return w.emit(w.declared(fn.Params[i].Type, fn), depth)
	case capture.ByRef:
		return w.sharedVariable(fn.Outer, capture.Outer, depth)
	case isCaptured:
		for pc, in := range fn.Outer.Code {
			if in.Op == ir.Closure && fn.File.Funcs[in.B] == fn && !w.value(flow.Value{Func: fn.Outer, PC: int32(pc), Operand: capture.Outer}, depth) {
				return false
			}
		}
		return true
	case fn == fn.File.Main: // the file may be included
		return w.emit(anything, depth)
	default:
		return w.emit(ofTypes(heap.TNull), depth)
	}
}

// declared returns what the engine enforces of a type that is written in a function or its class.
func (t *Tracer) declared(declared *ir.Type, in *ir.Func) source {
	if declared == nil {
		return anything
	}
	s := ofTypes(declared.Mask)
	if declared.Class != "" && !declared.Hinted {
		s.class = t.Index.ClassIn(in, declared.Class)
	}
	return s
}

// written follows what the instruction at pc leaves in a variable or a property, when it writes some elements down in it.
func (w *walk) written(fn *ir.Func, pc int32, elements []ir.Instr, depth int) bool {
	in := &fn.Code[pc]
	stored := source{kind: entry, types: heap.TArray, value: flow.Value{Func: fn, PC: pc, Operand: in.B}}
	for _, step := range elements {
		stored.keys = append(stored.keys, flow.Value{Func: fn, PC: pc, Operand: step.B})
	}
	switch {
	case in.Op == ir.Send:
		return w.sent(fn, pc, stored, depth)
	case in.Op == ir.Bind || in.Op == ir.MakeRef:
		return w.accept(source{kind: aliased, types: heap.TAny})
	case len(elements) == 0 && in.Op == ir.Unset:
		return w.emit(ofTypes(heap.TNull), depth)
	case len(elements) == 0 && in.Op == ir.Modify:
		return w.modified(fn, pc, depth)
	case in.Op == ir.Unset || in.Op == ir.Modify && syntax.Op(in.X&^ir.Post) != syntax.Add:
		stored.value.Operand = ir.None
	}
	return w.stored(stored, depth)
}

// stored is emit for an entry that may have no keys, and is then the value itself.
func (w *walk) stored(s source, depth int) bool {
	if len(s.keys) == 0 {
		return w.value(s.value, depth)
	}
	return w.emit(s, depth)
}

// modified follows what an operator with an assignment adds to the value that was there.
func (w *walk) modified(fn *ir.Func, pc int32, depth int) bool {
	in := &fn.Code[pc]
	op := syntax.Op(in.X &^ ir.Post)
	if op == syntax.Add && in.B != ir.None {
		return w.value(flow.Value{Func: fn, PC: pc, Operand: in.B}, depth)
	}
	return w.emit(ofTypes(resultOf(op)), depth)
}
