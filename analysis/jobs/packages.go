package jobs

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/wiring"
)

// A package has no job and no container of its own. This file says which of its objects a user's worker is likely to keep.

// Role is why an object of a package lasts.
type Role struct {
	Evidence  string // it follows the class's name; empty if nothing shows that it does
	IsPassive bool   // other code calls it by the way, as it does a listener or a decorator
}

// IsPackage reports whether code outside the workspace may use a file.
func (p *Program) IsPackage(file *ir.File) bool { return !p.ProjectOf(file).IsApplication }

// RoleOf returns that of a class of a package.
func (p *Program) RoleOf(class *index.Class) Role {
	if class.Decl == nil || !p.IsPackage(class.Decl.File) || p.WiringOf(class.Decl.File).IsBound(class.Key) { // that says how long it lasts
		return Role{}
	}
	if known, ok := p.roles.Load(class); ok {
		return known.(Role)
	}
	var role Role
	if at := slices.IndexFunc(class.Decl.Methods, p.subscribes); at >= 0 {
		role = Role{"registers itself as a listener in " + class.Decl.Methods[at].ShortName() + "()", true}
	} else if evidence := p.madeForUsers(class, nil); evidence != "" {
		role = Role{evidence, p.wraps(class)}
	} else if makers := p.makersOf(class); p.wraps(class) && !slices.ContainsFunc(makers, func(fn *ir.Func) bool { return !p.keepsWhatItMakes(fn, class) }) {
		role = Role{Evidence: "is a decorator that the package makes and keeps"}
	}
	p.roles.Store(class, role)
	return role
}

// subscribes reports whether a method gives one of its object's methods to another object as a listener.
func (p *Program) subscribes(fn *ir.Func) bool {
	for pc := range int32(len(fn.Code)) {
		if start := listensAt(fn, pc); start >= 0 && p.methodNamedIn(fn, start, pc) != nil {
			return true
		}
	}
	return false
}

// listensAt returns the start of a call that gives another object the name of an event and something more, and wants no answer. Or else -1.
func listensAt(fn *ir.Func, pc int32) int32 {
	if in := &fn.Code[pc]; in.Op != ir.Call || in.C < 2 || flow.UseOf(fn, pc) != nil {
		return -1
	}
	init, at := flow.CalleeOf(fn, pc)
	event := flow.Argument(fn, pc, 0)
	isNamed := flow.ClassNameIn(fn, event, pc) != "" || slices.ContainsFunc(fn.Code[at:pc], func(in ir.Instr) bool { return in.Op == ir.ClassConst && in.A == event })
	if !isNamed || init.Op != ir.InitStatic && (init.Op != ir.InitMethod || init.B == ir.ThisSlot) {
		return -1
	}
	return at
}

// Subscription returns a job that calls a closure which a package registers as a listener, or nil. It is none of the project's Jobs.
func (p *Program) Subscription(closure *ir.Func) *Job {
	fn := closure.Outer
	for pc := int32(0); p.IsPackage(fn.File) && fn.Outer == nil && int(pc) < len(fn.Code); pc++ {
		start := listensAt(fn, pc)
		if start < 0 {
			continue
		}
		if in, _ := flow.Maker(fn, flow.Argument(fn, pc, 1), pc); in != nil && in.Op == ir.Closure && fn.File.Funcs[in.B] == closure {
			t := Trigger{start: start, PC: pc, Registration: wiring.Registration{Callback: 1}}
			return &Job{Func: fn, PC: pc, Unit: "event", Where: "the listener in " + fn.ShortName(), Triggers: []Trigger{t}}
		}
	}
	return nil
}

// methodNamedIn returns the method that some instructions make a callback of, as [$this, 'name'] or $this->name(...), or nil.
func (p *Program) methodNamedIn(fn *ir.Func, from, to int32) *index.Method {
	class := p.World.Index.ScopeOf(fn)
	for pc := from; pc < to; pc++ {
		name := ""
		if in, next := fn.Code[pc], fn.Code[pc+1]; in.Op == ir.AddElement && in.B == ir.ThisSlot && next.Op == ir.AddElement && ir.IsConst(next.B) && fn.Const(next.B).Kind == heap.String {
			name = strings.ToLower(fn.Const(next.B).S)
		} else if in.Op == ir.InitMethod && in.B == ir.ThisSlot && next.Op == ir.Call && next.X&ir.AsClosure != 0 {
			name = fn.CalleeName(in)
		}
		if name != "" && class.Method(name) != nil {
			return class.Method(name)
		}
	}
	return nil
}

// wraps reports whether a class is made with another object of an interface that it has itself.
func (p *Program) wraps(class *index.Class) bool {
	constructor := class.Constructor()
	return constructor != nil && constructor.Func != nil && slices.ContainsFunc(constructor.Func.Params, func(param ir.Param) bool {
		return param.Type != nil && param.Type.Class != "" && param.Type.Class != class.Key && class.Is(param.Type.Class)
	})
}

// madeForUsers returns the evidence that the package makes an object of a class only when its user asks for one, or "".
func (p *Program) madeForUsers(class *index.Class, asking []*index.Class) string {
	if evidence := p.LifetimeOf(class).Evidence; evidence != "" {
		return evidence
	}
	if class.IsAbstract() || slices.Contains(asking, class) || slices.ContainsFunc(class.Decl.Methods, makesOwnKind) {
		return ""
	}
	for _, member := range p.World.Index.Family(class) {
		for _, maker := range p.makersOf(member) {
			owner := p.World.Index.ScopeOf(maker)
			isPart := maker.IsConstructor() || p.keepsWhatItMakes(maker, member)
			isFactory := maker.Outer == nil && (owner == nil || maker.IsStatic()) && len(p.CallersOf(maker)) == 0
			if !isFactory && (!isPart || owner == nil || p.madeForUsers(owner, append(asking, class)) == "") {
				return ""
			}
		}
	}
	return "is made only when a user of the package asks for one, who may keep it"
}

// keepsWhatItMakes reports whether a function puts a new object of a class in a property that it has first looked at, or is setting up.
func (p *Program) keepsWhatItMakes(fn *ir.Func, class *index.Class) bool {
	return slices.ContainsFunc(p.Holds.Accesses(fn), func(a holds.Access) bool {
		return a.Stored == class && (a.IsLazy || a.Constructs() || slices.ContainsFunc(fn.Code[:a.PC], func(in ir.Instr) bool { return fn.PropertyName(in) == a.Property }))
	})
}

// makesOwnKind reports whether a method makes more objects of its class, as those of a value do.
func makesOwnKind(fn *ir.Func) bool {
	return !fn.IsStatic() && slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.Clone && in.B == ir.ThisSlot || in.Op == ir.InitNew && (fn.CalleeName(in) == "self" || fn.CalleeName(in) == "static")
	})
}
