package origin

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// This file follows what calls return, and what they do to an argument that they take by reference.

// callees is what a call may run.
type callees struct {
	builtin string     // the name of a built-in function, if that is the callee
	funcs   []*ir.Func // what any other callee is, or must be declared like
	isWhole bool       // no method outside funcs overrides them
}

func (t *Tracer) calleesOf(fn *ir.Func, start int32) (found callees) {
	in := &fn.Code[start]
	receiver := flow.Value{Func: fn, PC: start, Operand: in.B}
	var objects []source
	switch in.Op {
	case ir.InitCall:
		function := holds.ResolveFunction(t.Index, fn, in)
		if function.Func != nil && function.Certainty == holds.Certain {
			return callees{funcs: []*ir.Func{function.Func}, isWhole: true}
		}
		return callees{builtin: function.Builtin}
	case ir.InitValue:
		objects, found.isWhole = t.objectsAt(receiver, nil)
		for _, s := range objects {
			if found.isWhole = found.isWhole && s.kind == closure; found.isWhole {
				found.funcs = append(found.funcs, s.closure())
			}
		}
		if !found.isWhole {
			return callees{}
		}
		return found
	case ir.InitMethod:
		var ok bool
		if objects, ok = t.objectsAt(receiver, nil); !ok {
			return found
		}
	default:
		if class := t.classNamed(fn, in.B); class != nil {
			objects = []source{{class: class, exact: fn.Lower(in.B) != "static"}}
		}
	}
	return t.methodsOf(objects, calleeName(fn, *in), t.this(fn).class)
}

func calleeName(fn *ir.Func, start ir.Instr) string {
	if start.Op == ir.InitNew {
		return "__construct"
	}
	return fn.CalleeName(start)
}

func (s source) closure() *ir.Func { return s.value.Func.File.Funcs[s.value.Func.Code[s.value.PC].B] }

func (t *Tracer) methodsOf(objects []source, name string, scope *index.Class) callees {
	found := callees{isWhole: len(objects) > 0}
	for _, object := range objects {
		call := holds.MethodCall{Name: name, Class: object.class, IsExact: object.exact, Scope: scope, IsOpen: t.IsOpen}
		targets := call.Resolve(t.Index)
		if declared, _ := call.Declared(); targets.Certainty != holds.Certain && declared != nil {
			targets, found.isWhole = holds.Targets{Methods: []index.Implementation{{Class: object.class, Method: declared}}}, false
		} else if targets.Certainty != holds.Certain || targets.MayLack {
			return callees{}
		}
		if targets.HasBuiltin() {
			return callees{}
		}
		found.funcs = append(found.funcs, targets.Funcs()...)
	}
	return found
}

func (w *walk) call(fn *ir.Func, pc int32, depth int) bool {
	if fn.Code[pc].X&ir.AsClosure != 0 {
		return w.emit(source{types: heap.TObject, class: w.Index.Class("closure", index.Models()), exact: true}, depth)
	}
	call := w.Graph(fn).CallAt(pc)
	found := w.calleesOf(fn, call.Start)
	if found.builtin != "" {
		return w.emit(w.resultOf(found.builtin, call), depth)
	} else if found.funcs == nil {
		return w.emit(anything, depth)
	}
	return every(found.funcs, func(callee *ir.Func) bool {
		declared := w.declared(callee.Returns, callee)
		if !found.isWhole || callee.Code == nil || callee.Traits&ir.IsGenerator != 0 || w.settles(declared) {
			return w.emit(declared, depth)
		}
		return w.returned(callee, depth)
	})
}

func (w *walk) returned(fn *ir.Func, depth int) bool {
	if !w.canRead(fn) {
		return w.accept(anything)
	}
	for pc, in := range fn.Code {
		if in.Op == ir.Return && w.Graph(fn).IsReached(int32(pc)) && !w.value(flow.Value{Func: fn, PC: int32(pc), Operand: in.B}, depth) {
			return false
		}
	}
	return true
}

// passing is what a callee may do with the place that an argument is read from.
type passing struct {
	changes bool
	keeps   bool   // a reference to it
	builtin string // the callee, if it is a built-in function that changes it
}

func (t *Tracer) passingAt(fn *ir.Func, pc int32) passing {
	start, position, exact := t.Graph(fn).Passing(pc)
	if !exact && fn.Code[pc].Op == ir.Send { // it is named
		position = 0
	}
	takes := func(i int, byRef, variadic bool) bool {
		return byRef && (i == position || i > position && !exact || i < position && variadic)
	}
	found := t.calleesOf(fn, start)
	if found.builtin != "" {
		for i, param := range builtins.Function(found.builtin).Params {
			if takes(i, param.ByRef, param.Variadic) {
				return passing{changes: true, keeps: builtins.Lookup(found.builtin).Effect < builtins.Selects && !rearranges(found.builtin), builtin: found.builtin}
			}
		}
		return passing{}
	}
	// A method that overrides another takes by reference what that does, and may have more parameters.
	byRef := found.funcs == nil || slices.ContainsFunc(found.funcs, func(callee *ir.Func) bool {
		for i, param := range callee.Params {
			if takes(i, param.ByRef, param.Variadic) {
				return true
			}
		}
		return !found.isWhole && (position >= len(callee.Params) || callee.IsConstructor())
	})
	return passing{changes: byRef, keeps: byRef}
}

// sent follows what the Send at pc may leave in its place, which lies under the keys of an entry.
func (w *walk) sent(fn *ir.Func, pc int32, under source, depth int) bool {
	switch passed := w.passingAt(fn, pc); {
	case !passed.changes:
		return true
	case rearranges(passed.builtin): // no value is new, and no key is known any more
		under.value.Operand = ir.None
		return w.stored(under, depth)
	case passed.builtin == "array_push" && len(under.keys) == 0:
		return w.pushed(fn, pc, depth)
	case passed.builtin != "" && builtins.Lookup(passed.builtin).Has(builtins.LeavesArray) && len(under.keys) == 0:
		return w.emit(source{kind: data, types: heap.TArray}, depth)
	default:
		return w.accept(source{kind: aliased, types: heap.TAny})
	}
}

// pushed follows the other arguments of the array_push() that the Send at pc gives its first.
func (w *walk) pushed(fn *ir.Func, pc int32, depth int) bool {
	pc = flow.CallAfter(fn, pc, fn.Code[pc].B)
	call := w.Graph(fn).CallAt(pc)
	for i, arg := range call.Args[1:] {
		added := source{kind: entry, types: heap.TArray, value: arg, keys: []flow.Value{{Operand: ir.None}}}
		if call.Shaped && fn.Code[pc+2+int32(i)].X&ir.Spread != 0 {
			added = source{kind: spread, types: heap.TArray, value: arg}
		}
		if !w.emit(added, depth) {
			return false
		}
	}
	return true
}
