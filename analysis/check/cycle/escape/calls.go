package escape

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file follows a value into calls and out of them.

type argument struct {
	value
	position int // anyPosition if it is spread or named
	name     string
}

const anyPosition = -1

func taintOf(args []argument) (all taint) {
	for _, arg := range args {
		all |= arg.taint
	}
	return all
}

func isOwnScope(name string) bool { return name == "self" || name == "static" || name == "parent" }

// classNamed returns the class of a class operand, or nil.
func (r *reader) classNamed(o ir.Operand) *index.Class {
	if !ir.IsConst(o) {
		return nil
	}
	return r.index.ClassIn(r.fn, r.fn.Lower(o))
}

func (r *reader) startCall(in *ir.Instr) {
	callee, receiver := in.A, r.get(in.B)
	switch in.Op {
	case ir.InitNew:
		callee, receiver = in.A+1, value{origin: origin{made: in}}
		r.set(in.A, receiver)
	case ir.InitStatic:
		receiver = r.get(ir.ThisSlot)
	}
	r.set(callee, value{origin: origin{made: in}})
	r.set(callee+1, receiver)
}

func (r *reader) arguments(pc int32) []argument {
	in := &r.fn.Code[pc]
	args := make([]argument, in.C)
	for i := range in.C {
		args[i] = argument{value: r.get(in.B + 2 + i), position: int(i)}
		if in.X&ir.Shaped == 0 {
			continue
		}
		if shape := r.fn.Code[pc+1+i]; shape.B != ir.None {
			args[i].position, args[i].name = anyPosition, r.fn.Const(shape.B).S
		} else if shape.X&ir.Spread != 0 {
			args[i].position = anyPosition
		}
	}
	return args
}

func (r *reader) call(pc int32) {
	in := &r.fn.Code[pc]
	start, receiver, args := r.get(in.B).made, r.get(in.B+1), r.arguments(pc)
	if start == nil {
		r.note(unseen)
		return
	}
	name := r.fn.CalleeName(*start)
	r.bindsUnknown = r.bindsUnknown || r.mayBindUnknown(start, receiver, args)
	result := value{taint: r.resultOf(ir.Unqualified(name), start.Op == ir.InitMethod, receiver, args)}
	switch {
	case in.X&ir.AsClosure != 0:
		r.lose(result.taint&kept | taintOf(args))
		result.taint |= receiver.taint
	case start.Op == ir.InitCall:
		result = r.callFunction(start, args, result)
	case start.Op == ir.InitNew:
		if result = receiver; taintOf(args) != 0 && r.callIn(r.classNamed(start.B), "__construct", receiver, args).stored {
			result.taint |= taintOf(args)
		}
		r.set(in.B-1, result)
	case start.Op == ir.InitValue || name == "__invoke":
		r.lose(taintOf(args))
	case r.asks == isBound && start.Op == ir.InitMethod && receiver.taint != 0 && (name == "" || isBinder(name)):
		r.note(reached)
	case name == "" || start.Op == ir.InitStatic && !ir.IsConst(start.B):
		r.lose(taintOf(args))
	case taintOf(args) == 0:
	case start.Op == ir.InitStatic:
		result.taint |= r.callIn(r.classNamed(start.B), name, receiver, args).result
	default:
		result.taint |= r.callMethod(receiver, name, args)
	}
	r.set(in.A, result)
}

func (r *reader) mayBindUnknown(start *ir.Instr, receiver value, args []argument) bool {
	switch name := r.fn.CalleeName(*start); {
	case start.Op == ir.InitStatic && name == "bind" && (!ir.IsConst(start.B) || r.fn.Lower(start.B) == "closure"):
		return len(args) == 0 || args[0].made == nil
	case start.Op == ir.InitMethod && isBinder(name):
		declared := r.typeOf(receiver)
		return receiver.made == nil && !receiver.isThis() && (declared == nil || declared.Class == "" || declared.Class == "closure")
	default:
		return false
	}
}

// resultOf returns the taint of what a callee returns. With no name, it may be any.
func (r *reader) resultOf(name string, isMethod bool, receiver value, args []argument) (result taint) {
	returned := r.results[name]
	if name == "" && (receiver.isThis() || isMethod && receiver.taint != 0) {
		for _, each := range r.results {
			returned |= each
		}
	}
	if returned&given != 0 {
		result = receiver.taint | taintOf(args)
	}
	if returned&kept != 0 && r.asks == outlives && !receiver.isThis() && receiver.taint == 0 && r.ownerGetters[name] {
		r.note(reached) // it comes from another object of the class, which may not stay
	}
	if isMethod && r.hasBuiltinHelper {
		result |= receiver.taint
	}
	return result | returned&kept
}

// The methods that the engine calls, so that no call by name shows where their result goes.
var implicitGetters = []string{"offsetget", "getiterator", "current", "jsonserialize"}

func (t *tracer) returns(fn *ir.Func, with taint) {
	name := strings.ToLower(fn.Name)
	if fn.Outer == nil && t.results[ir.Unqualified(name)]&with != with {
		t.results[ir.Unqualified(name)] |= with
		t.changed = true
	}
	isPublic := fn.Flags&(syntax.Private|syntax.Protected) == 0
	switch {
	case with&kept == 0:
	case t.isExposed(t.index.ClassIn(fn, "self"), fn.Flags):
		t.note(unseen)
	case fn.Outer != nil || fn == fn.File.Main || fn.Traits&ir.IsHook != 0 || strings.HasPrefix(name, "__"):
		t.note(lost)
	case t.isHelper(fn): // its callers are active, and whatever is read from its object is tainted
	case slices.Contains(implicitGetters, name):
		t.note(lost)
	case isPublic && t.asks == outlives:
		t.note(reached)
	case isPublic:
		t.activate(t.index.Callers(name)...)
		t.activate(t.index.Callers(ir.Unqualified(name))...)
	case learn(t, t.searched, member{t.index.Link(fn.Class), name + "()"}):
		t.ownerGetters[name] = true
		t.activate(t.index.CodeOf(t.index.Family(t.index.Link(fn.Class))...)...)
	}
}

func (r *reader) callFunction(start *ir.Instr, args []argument, result value) value {
	callee := holds.ResolveFunction(r.index, r.fn, start)
	if callee.Builtin != "" {
		return r.callBuiltin(callee.Builtin, builtins.Function(callee.Builtin), value{}, args).value
	}
	if callee.Certainty == holds.Certain {
		r.pass(callee.Func, args)
	} else if taintOf(args) != 0 {
		r.note(unseen)
	}
	return result
}

// callMethod passes arguments to each method that a call on an object may run.
func (r *reader) callMethod(receiver value, name string, args []argument) taint {
	switch declared := r.typeOf(receiver); {
	case receiver.isThis():
		return r.callIn(r.class(), name, receiver, args).result
	case receiver.made != nil && receiver.made.Op == ir.InitNew:
		e := r.callIn(r.classNamed(receiver.made.B), name, receiver, args)
		if e.stored { // the object may come back from the call, and is not tainted
			r.note(lost)
		}
		return e.result
	case declared != nil && declared.Class != "" && !isOwnScope(declared.Class):
		return r.callIn(r.index.Class(declared.Class, r.fn.File), name, receiver, args).result
	}
	targets := holds.MethodCall{Name: name}.Resolve(r.index)
	if len(targets.Methods) == 0 || r.isOpen {
		r.note(unseen)
	} else if builtins.IsMethodName(name) && !r.ownedVariables[receiver.variable] || targets.MayLack {
		r.note(lost)
	}
	for _, method := range targets.Funcs() {
		r.passToMethod(method, receiver, args)
	}
	return 0
}

// effect is what a call does with tainted arguments.
type effect struct {
	result taint
	stored bool // in the receiver
}

// callIn passes arguments to a method of a class, and to those that override it.
func (r *reader) callIn(class *index.Class, name string, receiver value, args []argument) (e effect) {
	if class == nil {
		r.note(unseen)
		return e
	}
	isExact := receiver.made != nil && receiver.made.Op == ir.InitNew && r.fn.Lower(receiver.made.B) != "static"
	isExact = isExact || name == "__construct" && receiver.isThis() && class != r.class() // parent::__construct()
	targets := holds.MethodCall{Name: name, Class: class, IsExact: isExact, Scope: r.class(), IsOpen: r.isOpen}.Resolve(r.index)
	if targets.Certainty != holds.Certain {
		r.note(unseen)
	}
	if targets.MayLack {
		r.note(lost)
	}
	for _, target := range targets.Methods {
		if method := target.Method; method.Owner.Builtin != nil {
			call := r.callBuiltin(method.Owner.Key+"::"+name, method.Owner.Builtin.Methods[name], receiver, args)
			e.result, e.stored = e.result|call.taint, e.stored || call.stored
		} else {
			e.stored = r.passToMethod(method.Func, receiver, args) || e.stored
		}
	}
	return e
}

// passToMethod reports whether the method stores an argument in its object.
func (r *reader) passToMethod(method *ir.Func, receiver value, args []argument) bool {
	if r.pass(method, args); r.stores[method] && r.asks == outlives {
		r.own(receiver)
		return true
	}
	return false
}

func (r *reader) pass(callee *ir.Func, args []argument) {
	for _, arg := range args {
		if arg.taint == 0 || callee.Code == nil {
			continue
		}
		if (arg.position == anyPosition || arg.position >= len(callee.Params)) && callee.Traits&ir.DynamicScope != 0 {
			r.note(lost)
		}
		for i, param := range callee.Params {
			takes := arg.position == i || arg.name == callee.Vars[i] || arg.position == anyPosition && arg.name == "" ||
				param.Variadic && (arg.position == anyPosition || arg.position > i)
			if takes && (param.Type == nil || param.Type.Mask&heap.TContainer != 0) {
				r.taintVariable(callee, ir.FirstVar+ir.Operand(i), given)
			}
		}
	}
}
