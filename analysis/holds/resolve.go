package holds

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file says which code a call may reach. Each pass finds the receiver's class in its own way, and asks here for the rest.
// No summary goes into the answer.

// Certainty is how far the targets of a call can be trusted.
type Certainty uint8

// The certainties, from the least.
const (
	Guessed Certainty = iota // only the name leads to them
	Partial                  // the receiver's class has them, but code that is not in the workspace may run instead
	Certain                  // nothing else can run
)

// Function is what a call of a function by its name reaches. At most one of Func and Builtin is set.
type Function struct {
	Func      *ir.Func
	Builtin   string
	Certainty Certainty // Guessed for the nearest of several with the name, which may be a stub
}

// ResolveFunction returns what an InitCall of a function calls.
func ResolveFunction(files *index.Index, fn *ir.Func, start *ir.Instr) Function {
	name, global := fn.Lower(start.B), fn.Lower(start.C)
	if name == global || len(files.FuncsNamed(name)) == 0 {
		if name = global; builtins.Function(name) != nil { // a declaration of it is a polyfill or a stub
			return Function{Builtin: name, Certainty: Certain}
		}
	}
	if own := files.CertainFunc(name, fn.File); own != nil {
		return Function{Func: own, Certainty: Certain}
	}
	return Function{Func: files.Func(name, fn.File)}
}

// MethodCall is what a pass knows of a call of a method.
type MethodCall struct {
	Name    string       // in lower case
	Class   *index.Class // of the receiver, or nil if that is not known
	IsExact bool         // the receiver is of no subclass
	Scope   *index.Class // that the call is written in, or nil
	IsOpen  bool         // users outside the workspace may extend its classes
}

// Declared returns the method that the receiver's class has for a call, or nil, and whether no heir in the workspace replaces it.
func (c MethodCall) Declared() (method *index.Method, isOnly bool) {
	if c.Class == nil {
		return nil, false
	}
	if method = c.Class.Method(c.Name); c.Scope != nil && c.Class != c.Scope && c.Class.Is(c.Scope.Key) {
		if own := c.Scope.Method(c.Name); own != nil && own.Flags&syntax.Private != 0 {
			method = own
		}
	}
	return method, c.IsExact || !c.Class.HasHeirs || c.isSealed(method)
}

// isSealed reports whether no heir can replace a method for this call. A private one is hidden only from the code of others.
func (c MethodCall) isSealed(method *index.Method) bool {
	return method != nil &&
		(method.Flags&syntax.Final != 0 || method.Flags&syntax.Private != 0 && method.Owner == c.Scope && c.Name != "__construct")
}

// Targets are the methods that a call may reach.
type Targets struct {
	Methods   []index.Implementation // the receiver's own first; the caller must not change the list
	Certainty Certainty
	MayLack   bool // the receiver may have no such method, and run __call instead
}

// Methods is Resolve for a caller that needs only the list.
func (c MethodCall) Methods(files *index.Index) []index.Implementation {
	switch method, isOnly := c.Declared(); {
	case c.Class == nil:
		return files.Namesakes(c.Name)
	case !isOnly || c.Class.Flags&syntax.Trait != 0: // a class may replace whatever it takes from a trait
		return files.AllImplementations(c.Class, c.Name)
	case method == nil || method.Flags&syntax.Abstract != 0:
		return nil
	default:
		return []index.Implementation{{Class: c.Class, Method: method}}
	}
}

// Resolve returns the targets of a call.
func (c MethodCall) Resolve(files *index.Index) Targets {
	found := Targets{Methods: c.Methods(files)}
	if c.Class == nil {
		found.MayLack = len(files.MethodsNamed("__call")) > 0
		return found
	}
	found.Certainty = Certain
	classes, isTrait := []*index.Class{c.Class}, c.Class.Flags&syntax.Trait != 0
	if method, _ := c.Declared(); c.isSealed(method) && !isTrait {
		return found
	} else if isTrait || !c.IsExact && !c.Class.IsFinal() {
		if classes = files.Family(c.Class); c.IsOpen || c.Class.Builtin != nil && c.Class.IsAbstract() {
			found.Certainty = Partial
		}
	}
	for _, class := range classes {
		method := class.Method(c.Name)
		if class.Incomplete && (method == nil || method.Owner != class) {
			found.Certainty = Partial
		} else if method == nil && !class.IsAbstract() {
			found.MayLack = true
		}
	}
	if len(found.Methods) == 0 && !found.MayLack {
		found.Certainty = Partial
	}
	return found
}

// Funcs returns the code of the targets. A built-in method has none, unless it has a model.
func (t Targets) Funcs() []*ir.Func { return funcsOf(t.Methods) }

// HasBuiltin reports whether one of the targets is a method of a built-in class.
func (t Targets) HasBuiltin() bool {
	return slices.ContainsFunc(t.Methods, func(i index.Implementation) bool { return i.Method.Owner.Builtin != nil })
}

func funcsOf(methods []index.Implementation) (funcs []*ir.Func) {
	for _, found := range methods {
		if found.Method.Func != nil {
			funcs = append(funcs, found.Method.Func)
		}
	}
	return funcs
}
