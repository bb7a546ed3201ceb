package origin

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// MayPassThis reports whether a function may reach an instance method through the name of its class, which passes on $this
// without naming it. That goes for self::m(), and for 'A::m' or [A::class, 'm'] in the hands of a built-in function, or
// of the engine when it checks the type callable.
func (t *Tracer) MayPassThis(fn *ir.Func) bool {
	scope := callerScope{t.Index.Family(t.Index.Link(fn.Class))}
	if checksCallable(fn.Returns) || slices.ContainsFunc(fn.Params, func(p ir.Param) bool { return checksCallable(p.Type) }) {
		return true
	}
	for pc := range int32(len(fn.Code)) {
		switch in := &fn.Code[pc]; in.Op {
		case ir.InitStatic: // a class that is not declared may be an alias
			if (t.classNamed(fn, in.B) == nil || scope.has(fn.Lower(in.B))) && scope.needsThis(fn.CalleeName(*in)) {
				return true
			}
		case ir.Call:
			if !every(t.callbacksAt(fn, pc), func(callback flow.Value) bool { return t.all(callback, scope.isNoMethodByClass) }) {
				return true
			}
		case ir.Closure:
			if inner := fn.File.Funcs[in.B]; !inner.IsStatic() && t.MayPassThis(inner) {
				return true
			}
		}
	}
	return false
}

func checksCallable(t *ir.Type) bool { return t != nil && strings.Contains(t.Text, "callable") }

// MayShareThis reports whether a function, or a closure in it, may pass $this itself by reference, which its stand-in could not bear.
func (t *Tracer) MayShareThis(fn *ir.Func) bool {
	for pc, in := range fn.Code {
		if in.Op == ir.Send && in.C == ir.ThisSlot && len(fn.Steps(int32(pc))) == 0 && t.passingAt(fn, int32(pc)).changes ||
			in.Op == ir.Closure && t.MayShareThis(fn.File.Funcs[in.B]) {
			return true
		}
	}
	return false
}

// callbacksAt returns the arguments that a built-in function or method may resolve as callables.
func (t *Tracer) callbacksAt(fn *ir.Func, pc int32) (callbacks []flow.Value) {
	call := t.Graph(fn).CallAt(pc)
	start := fn.Code[call.Start]
	var signature *builtins.Signature
	takesAny := false
	if start.Op == ir.InitCall {
		function := holds.ResolveFunction(t.Index, fn, &start).Builtin
		signature = builtins.Function(function)
		takesAny = function == "is_callable" || signature != nil && builtins.Lookup(function).Effect == builtins.Calls &&
			!slices.ContainsFunc(signature.Params, isCallable) && signature.Params[len(signature.Params)-1].Variadic
	} else if class := t.classNamed(fn, start.B); class != nil && start.Op != ir.InitMethod && start.Op != ir.InitValue {
		if method := class.Method(calleeName(fn, start)); method != nil {
			signature = method.Signature
		}
	}
	if signature == nil {
		return nil
	}
	for i, arg := range call.Args {
		if takesAny || call.Shaped && slices.ContainsFunc(signature.Params, isCallable) || i < len(signature.Params) && isCallable(signature.Params[i]) {
			callbacks = append(callbacks, arg)
		}
	}
	return callbacks
}

func isCallable(param builtins.Param) bool { return slices.Contains(param.Types, "callable") }

// callerScope is the classes that $this may have.
type callerScope struct{ family []*index.Class }

func (c callerScope) has(name string) bool {
	name = ir.KeyOf(name)
	return name == "self" || name == "static" || name == "parent" || slices.ContainsFunc(c.family, func(class *index.Class) bool { return class.Is(name) })
}

// needsThis reports whether a name may be that of an instance method. An empty one may be any.
func (c callerScope) needsThis(name string) bool {
	return slices.ContainsFunc(c.family, func(class *index.Class) bool {
		method := class.Method(strings.ToLower(name))
		return method == nil || method.Flags&syntax.Static == 0 || class.Flags&syntax.Trait != 0 // its user may have an instance method of that name
	})
}

func (c callerScope) isNoMethodByClass(w *walk, s source) bool {
	switch {
	case s.types.Only(heap.TObject|heap.TScalar) || s.kind == empty:
		return true
	case s.kind == literal && s.types == heap.TString:
		class, method, isMember := strings.Cut(s.constant.S, "::")
		return !isMember || !c.has(class) || !c.needsThis(method)
	case s.kind == literal:
		keys, parts := s.file.Arrays[s.constant.N].Entries()
		return keys == nil && (len(parts) != 2 || !c.has(parts[0].S) || !c.needsThis(parts[1].S))
	case s.kind == entry: // any part may be the class
		return w.all(s.value, func(_ *walk, part source) bool {
			return part.types&heap.TString == 0 || part.kind == literal && !c.has(part.constant.S)
		})
	default:
		return false
	}
}
