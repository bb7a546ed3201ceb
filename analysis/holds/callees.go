package holds

import (
	"slices"
	"strings"
	"unique"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
	"zvalens/analysis/syntax"
)

// callee is what a call may reach: one function, or else a group.
type callee struct {
	fn    *ir.Func
	group unique.Handle[group]
}

func (g group) callee() callee { return callee{group: unique.Make(g)} }

// group is the methods that a virtual call may reach: those of a class and its heirs or, with no class,
// all of that name that take so many arguments. It holds only names, so it outlives an edit.
type group struct {
	path, class, method string
	arguments           int
	meantFor            int    // one past the argument that is of the class: then the group is the methods that declare that class there
	isSupplied          bool   // a run will know the class, from the call that made the receiver
	scalars             uint32 // the arguments that are constants and no arrays
}

func groupOf(class *index.Class, method string) group {
	g := group{class: class.Key, method: method}
	if class.Decl != nil {
		g.path = class.Decl.File.Path
	}
	return g
}

// needsAgreement is true for a name alone, which shows a link only if every method of that name makes it, stubs apart.
func (g group) needsAgreement() bool { return g.class == "" && !g.isSupplied }

// combine returns what a call of a group may do.
func (g group) combine(members []*Summary) *Summary {
	if g.needsAgreement() {
		return agreed(members)
	}
	all := nothing
	for _, summary := range members {
		all = all.with(summary)
	}
	return all
}

func (f Facts) members(handle unique.Handle[group]) []*ir.Func {
	return f.callees.Get(f.Reader, memo.Declarations, handle, func() []*ir.Func { return f.findMembers(handle.Value()) })
}

func (f Facts) findMembers(g group) (members []*ir.Func) {
	call := MethodCall{Name: g.method}
	switch class := f.Index.Class(g.class, f.fileAt(g.path)); {
	case g.meantFor != 0:
		members = slices.DeleteFunc(funcsOf(call.Methods(f.Index)), func(fn *ir.Func) bool {
			return !Takes(fn, g.arguments) || !IsMeantFor(fn, g.meantFor-1, class)
		})
	case g.class == "":
		members = slices.DeleteFunc(append(funcsOf(call.Methods(f.Index)), modelsNamed(g.method)...), func(fn *ir.Func) bool {
			return !Takes(fn, g.arguments) || g.refuses(fn)
		})
	case class != nil:
		call.Class = class
		members = funcsOf(call.Methods(f.Index))
	}
	return members
}

// IsMeantFor reports whether a method asks for the class of an argument, or for one above it. The methods
// of a name that do are an interface that nobody has written down.
func IsMeantFor(fn *ir.Func, position int, class *index.Class) bool {
	return class != nil && class.Builtin == nil && position < len(fn.Params) && fn.Params[position].Type != nil && class.Is(fn.Params[position].Type.Class)
}

// IsStub reports whether a method has parameters and looks at none. It says nothing of what its namesakes do with them.
func IsStub(fn *ir.Func) bool {
	isParam := func(o ir.Operand) bool { return o >= ir.FirstVar && int(o-ir.FirstVar) < len(fn.Params) }
	return len(fn.Params) > 0 && fn.Traits&(ir.MakesCalls|ir.DynamicScope) == 0 &&
		!slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
			return in.Op == ir.Closure || in.Op != ir.Stmt && in.Op != ir.JumpPassed && (isParam(in.B) || in.Op != ir.Jump && isParam(in.C))
		})
}

func (g group) refuses(fn *ir.Func) bool {
	for i, p := range fn.Params {
		if i < 32 && g.scalars&(1<<i) != 0 && p.Type != nil && p.Type.Mask.Only(heap.TContainer|heap.TNull) {
			return true
		}
	}
	return false
}

func modelsNamed(method string) (models []*ir.Func) {
	for _, class := range index.Models().Classes {
		if at := slices.Index(class.Keys, method); at >= 0 {
			models = append(models, class.Methods[at])
		}
	}
	return models
}

func (f Facts) fileAt(path string) *ir.File {
	if file := f.Index.File(path); file != nil {
		return file
	}
	return index.Models()
}

// Takes reports whether a method has code, and a parameter for each of so many arguments.
func Takes(fn *ir.Func, arguments int) bool {
	n := len(fn.Params)
	if fn.Code == nil || arguments < n && !fn.Params[arguments].Optional && !fn.Params[arguments].Variadic {
		return false
	}
	return arguments <= n || n > 0 && fn.Params[n-1].Variadic
}

// Call is a call of a function, with the code that it may reach.
type Call struct {
	PC      int32
	ByName  bool // the class of its receiver is not known
	Targets []*ir.Func
	code    memo.Input // of the targets
}

var (
	callsOf   = memo.Query[index.FuncKey, []Call]{Depth: memo.Declarations, IsPortable: memo.IsEmpty[Call], IsFleeting: index.FuncKey.IsFleeting}
	callersOf = memo.Query[index.FuncKey, []Caller]{Depth: memo.Declarations, IsFleeting: index.FuncKey.IsFleeting}
)

// Calls returns the calls of a function that may reach code of the workspace. Where a closure is made counts as its call.
func (f Facts) Calls(fn *ir.Func) []Call {
	calls := f.calls(fn)
	for i := 0; i < len(calls) && f.Reader.Records(); i++ {
		f.Reader.Read(calls[i].code)
	}
	return calls
}

// calls is Calls for those who do not look into the targets.
func (f Facts) calls(fn *ir.Func) []Call {
	return callsOf.Get(f.Reader, index.KeyOf(fn), func() []Call {
		f.Poll()
		g := f.build(fn, notes{})
		defer g.release()
		return f.callsIn(g)
	})
}

func (f Facts) callsIn(g *graph) []Call {
	if len(g.calls) == 0 {
		return nil
	}
	calls := make([]Call, len(g.calls))
	for i := range g.calls {
		if c := &g.calls[i]; c.fn != nil {
			calls[i] = Call{PC: c.pc, Targets: []*ir.Func{c.fn}, code: index.CodeInput(c.fn)}
		} else {
			all := c.group.Value()
			calls[i] = Call{c.pc, all.class == "" || all.meantFor != 0, f.members(c.group), index.MethodsInput(all.method)}
		}
	}
	return calls
}

// Caller is a call that may reach a function.
type Caller struct {
	Func   *ir.Func
	PC     int32
	ByName bool // the class of its receiver is not known
}

// Callers returns the calls that may reach a function. Where a closure is made counts as its call.
func (f Facts) Callers(fn *ir.Func) []Caller {
	return callersOf.Get(f.Reader, index.KeyOf(fn), func() []Caller { return slices.Clip(f.callersAmong(fn, f.suspects(fn))) })
}

func (f Facts) callersAmong(fn *ir.Func, suspects []*ir.Func) (callers []Caller) {
	known := map[**ir.Func]bool{} // the calls of one group share their list of targets
	isAmong := func(targets []*ir.Func) bool {
		if len(targets) < 2 {
			return slices.Contains(targets, fn)
		}
		if _, ok := known[&targets[0]]; !ok {
			known[&targets[0]] = slices.Contains(targets, fn)
		}
		return known[&targets[0]]
	}
	for _, caller := range suspects {
		for _, call := range f.calls(caller) {
			if isAmong(call.Targets) {
				callers = append(callers, Caller{caller, call.PC, call.ByName})
			}
		}
	}
	return callers
}

// suspects returns the functions that call something by a name that a function answers to.
func (f Facts) suspects(fn *ir.Func) []*ir.Func {
	f.Index.ReadCode(fn)
	name := strings.ToLower(ir.Unqualified(fn.Name))
	switch {
	case fn.Outer != nil:
		return []*ir.Func{fn.Outer}
	case fn.Class != nil && fn.Flags&syntax.Private != 0 && fn.Class.Flags&syntax.Trait == 0:
		return fn.File.Funcs
	case name != "__construct" || fn.Class == nil:
		return f.Index.Callers(name)
	}
	var suspects []*ir.Func
	seen := map[*ir.Func]bool{}
	add := func(candidates []*ir.Func) {
		for _, candidate := range candidates {
			if !seen[candidate] {
				seen[candidate], suspects = true, append(suspects, candidate)
			}
		}
	}
	for _, class := range f.Index.Family(f.Index.Link(fn.Class)) {
		if add(class.Decl.File.Funcs); class.Constructor() != nil && class.Constructor().Func == fn {
			add(f.Index.Makers(class))
		}
	}
	return suspects
}
