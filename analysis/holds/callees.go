package holds

import (
	"slices"
	"strings"
	"unique"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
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

func (p *Program) members(handle unique.Handle[group]) (members []*ir.Func) {
	if known, ok := p.callees.Load(handle); ok {
		return known.([]*ir.Func)
	}
	g := handle.Value()
	call := MethodCall{Name: g.method}
	switch class := p.Index.Class(g.class, p.fileAt(g.path)); {
	case g.meantFor != 0:
		members = slices.DeleteFunc(funcsOf(call.Methods(p.Index)), func(fn *ir.Func) bool {
			return !Takes(fn, g.arguments) || !IsMeantFor(fn, g.meantFor-1, class)
		})
	case g.class == "":
		members = slices.DeleteFunc(append(funcsOf(call.Methods(p.Index)), modelsNamed(g.method)...), func(fn *ir.Func) bool {
			return !Takes(fn, g.arguments) || g.refuses(fn)
		})
	case class != nil:
		call.Class = class
		members = funcsOf(call.Methods(p.Index))
	}
	known, _ := p.callees.LoadOrStore(handle, members)
	return known.([]*ir.Func)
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

func (p *Program) fileAt(path string) *ir.File {
	if file := p.Index.File(path); file != nil {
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
}

// Calls returns the calls of a function that may reach code of the workspace. Where a closure is made counts as its call.
func (f Facts) Calls(fn *ir.Func) []Call {
	if known, ok := f.calls.Load(fn); ok {
		return known.([]Call)
	}
	f.Poll()
	g := build(f.Index, fn)
	defer g.release()
	return f.keepCalls(g)
}

func (p *Program) keepCalls(g *graph) []Call {
	if len(g.calls) == 0 && g.fn.Traits&ir.MakesCalls == 0 {
		return nil
	}
	calls := make([]Call, len(g.calls))
	for i := range g.calls {
		if c := &g.calls[i]; c.fn != nil {
			calls[i] = Call{PC: c.pc, Targets: []*ir.Func{c.fn}}
		} else {
			calls[i] = Call{c.pc, c.group.Value().class == "" || c.group.Value().meantFor != 0, p.members(c.group)}
		}
	}
	p.calls.Store(g.fn, calls)
	return calls
}

// Caller is a call that may reach a function.
type Caller struct {
	Func   *ir.Func
	PC     int32
	ByName bool // the class of its receiver is not known
}

// Callers returns the calls that may reach a function. Where a closure is made counts as its call.
func (f Facts) Callers(fn *ir.Func) (callers []Caller) {
	if known, ok := f.callers.Load(fn); ok {
		return known.([]Caller)
	}
	callers = slices.Clip(f.callersAmong(fn, f.suspects(fn)))
	f.callers.Store(fn, callers)
	return callers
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
		for _, call := range f.Calls(caller) {
			if isAmong(call.Targets) {
				callers = append(callers, Caller{caller, call.PC, call.ByName})
			}
		}
	}
	return callers
}

// suspects returns the functions that call something by a name that a function answers to.
func (p *Program) suspects(fn *ir.Func) []*ir.Func {
	name := strings.ToLower(fn.Name[strings.LastIndexByte(fn.Name, '\\')+1:])
	switch {
	case fn.Outer != nil:
		return []*ir.Func{fn.Outer}
	case fn.Class != nil && fn.Flags&syntax.Private != 0 && fn.Class.Flags&syntax.Trait == 0:
		return fn.File.Funcs
	case name != "__construct" || fn.Class == nil:
		return p.Index.Callers(name)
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
	for _, class := range p.Index.Family(p.Index.Link(fn.Class)) {
		if add(class.Decl.File.Funcs); class.Constructor() != nil && class.Constructor().Func == fn {
			add(p.Index.Makers(class))
		}
	}
	return suspects
}
