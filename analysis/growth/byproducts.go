package growth

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// A loop over rows, and the user of a package, gather things on purpose all the time. This file tells those from what is kept by the way.

// holderAt returns the name of the property, static or static variable that a place starts with, or "", and the steps from there.
func holderAt(fn *ir.Func, pc int32) (name string, steps []ir.Instr) {
	in := &fn.Code[pc]
	if in.Op < ir.Read || in.Op > ir.Send {
		return "", nil
	}
	if steps = fn.Steps(pc); slices.Contains(fn.Lasting, in.C) {
		return fn.VarName(in.C), steps
	}
	for at, step := range slices.Backward(steps) {
		if step.Op != ir.StepDim {
			return fn.PropertyName(step), steps[at+1:]
		}
	}
	return "", nil
}

// isMemo reports whether a write fills a holder in which keys are looked up so as to give an answer. Either its function does that first,
// or it is a private helper of a method that does, so that no caller can have asked for the entry.
func (p *Program) isMemo(fn *ir.Func, write int32) bool {
	holder, steps := holderAt(fn, write)
	if holder == "" || len(steps) == 0 || steps[len(steps)-1].B == ir.None {
		return false
	}
	if answers(fn) && looksUp(fn, holder, write) {
		return true
	}
	return fn.Flags&(syntax.Private|syntax.Protected) != 0 && slices.ContainsFunc(p.CallersOf(fn), func(caller holds.Caller) bool {
		return answers(caller.Func) && (looksUp(caller.Func, holder, caller.PC) || slices.ContainsFunc(p.Holds.Calls(caller.Func), func(c holds.Call) bool {
			return c.PC < caller.PC && len(c.Targets) == 1 && c.Targets[0].Class == fn.Class && answers(c.Targets[0]) && looksUp(c.Targets[0], holder, int32(len(c.Targets[0].Code)))
		}))
	})
}

var keyTests = wiring.WordsOf("contains offsetexists") // of PHP's own containers

// looksUp reports whether a function asks a holder for a key before some instruction.
func looksUp(fn *ir.Func, holder string, before int32) bool {
	for pc := range before {
		name, steps := holderAt(fn, pc)
		if in := &fn.Code[pc]; name == holder && (len(steps) > 0 && (in.Op == ir.Isset || in.Op == ir.Read && in.X&ir.Quiet != 0) ||
			isArgumentOf(fn, pc, "array_key_exists") || keyTests[fn.CalleeName(fn.Code[int(pc)+len(fn.Steps(pc))+1])]) {
			return true
		}
	}
	return false
}

func (p *Program) hasMemo(fn *ir.Func) bool {
	for pc := range int32(len(fn.Code)) {
		if fn.Code[pc].Op == ir.Assign && p.isMemo(fn, pc) {
			return true
		}
	}
	return false
}

// answers reports whether a function returns more than its own object or a constant.
func answers(fn *ir.Func) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Return && in.B != ir.ThisSlot && in.B >= 0 })
}

func isArgumentOf(fn *ir.Func, pc int32, function string) bool {
	if in := fn.Code[pc]; in.Op == ir.Send {
		init, _ := flow.CalleeOf(fn, pc)
		return init.Op == ir.InitCall && fn.CalleeName(*init) == function
	}
	return false
}

// isUnread reports whether no code that is in use takes anything out of a property. To count it is not to need its entries.
func (p *Program) isUnread(prop *index.Prop) bool {
	if prop.Flags&(syntax.Private|syntax.Protected) == 0 && p.ProjectOf(prop.File).IsLibrary {
		return false
	}
	return !slices.ContainsFunc(p.World.Index.Readers(prop.Name), func(fn *ir.Func) bool {
		return index.Visible(prop.Flags, prop.Owner, p.World.Index.ScopeOf(fn)) && reads(fn, prop.Name) && !p.IsTest(fn) &&
			(fn.Name == "" || len(fn.Code) > getterLength || len(p.CallersOf(fn)) > 0)
	})
}

// getterLength is the most instructions of a method that only gives a property out. A framework may call a longer one unseen.
const getterLength = 8

func reads(fn *ir.Func, property string) bool {
	for pc := range int32(len(fn.Code)) {
		op := fn.Code[pc].Op
		if op != ir.Read && op != ir.Isset && op != ir.Send && op != ir.MakeRef {
			continue
		}
		if slices.ContainsFunc(fn.Steps(pc), func(step ir.Instr) bool { return fn.PropertyName(step) == property }) &&
			!isArgumentOf(fn, pc, "count") && !isArgumentOf(fn, pc, "array_push") {
			return true
		}
	}
	return false
}

// isByproduct reports whether a holder that grows in a loop over rows is something that the loop did not set out to gather.
func (p *Program) isByproduct(g *Growth) bool {
	write := g.Write()
	isLoopsOwn := write.Func == g.Job.Func || write.Func.Outer == g.Job.Func
	switch {
	case g.isFrameworks, g.Kind == Table:
		return true
	case g.Prop == nil && !g.IsStatic:
		return false
	case g.Kind == Listeners && !isLoopsOwn:
		return true
	case p.isMemo(write.Func, write.PC):
		scope := p.World.Index.ScopeOf(g.Job.Func)
		isOfLoopsClass := write.Func.Class != nil && write.Func.Class == g.Job.Func.Class
		return !isLoopsOwn && !isOfLoopsClass && (g.Prop == nil || scope == nil || !scope.Is(g.Prop.Owner.Key))
	}
	return g.Prop != nil && p.isUnread(g.Prop)
}

// keepsByproduct reports whether a function's own code may add to a memo, or to a property that nothing reads.
func (p *Program) keepsByproduct(fn *ir.Func) bool {
	return p.hasMemo(fn) || (addsTo(fn, ir.ThisSlot) || addsTo(fn, ir.None)) && slices.ContainsFunc(p.Holds.Accesses(fn), func(a holds.Access) bool {
		if a.Class == nil || a.Constructs() || a.Removes() || a.Kind == holds.Sets && !isBuiltOnItself(fn, a.PC) && fn.Code[a.PC].Op != ir.Modify {
			return false
		}
		prop := a.Class.Prop(a.Property, p.World.Index.ScopeOf(fn))
		return prop != nil && p.isUnread(prop)
	})
}
