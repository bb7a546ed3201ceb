package growth

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/memo"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// A summary has only a few bits for all the statics that a call may clear. This file says who really can.

// shrinker is an instruction that may take something out of a static or global.
type shrinker struct {
	interp.Spot
	isSure bool // it resets it, or unsets or pops an entry
}

// shrinkersNamed returns those of all statics with a name.
func (p *Program) shrinkersNamed(name string) []shrinker {
	return shrinkers.Get(p.Holds.Reader, name, func() (found []shrinker) {
		for _, fn := range p.World.Index.StaticWriters(name) {
			for pc := int32(0); int(pc) < len(fn.Code) && fn != fn.File.Main; pc++ { // no call leads to top-level code
				if static, steps := fn.StaticChangedAt(pc); static == name && mayShrink(fn, pc, steps) {
					in := &fn.Code[pc]
					isSure := in.Op == ir.Unset || isGivenTo(fn, pc, takers) || in.Op == ir.Assign && len(steps) == 0 && !isBuiltOnItself(fn, pc)
					found = append(found, shrinker{interp.Spot{Func: fn, PC: pc}, isSure})
				}
			}
		}
		return found
	})
}

var shrinkers = memo.Query[string, []shrinker]{IsPortable: memo.IsEmpty[shrinker]}

// mayShrink is false for a write that adds an element or sets a static up, and for a built-in that only reads it.
func mayShrink(fn *ir.Func, pc int32, steps []ir.Instr) bool {
	switch in := &fn.Code[pc]; {
	case in.Op == ir.Unset || isGivenTo(fn, pc, takers):
		return true
	case slices.ContainsFunc(steps, func(step ir.Instr) bool { return !ir.IsConst(step.B) }):
		return false
	case in.Op == ir.Assign && len(steps) > 0:
		return ir.IsConst(in.B)
	case in.Op == ir.Assign:
		return !setsUp(fn, pc)
	case in.Op == ir.Send:
		init, _ := flow.CalleeOf(fn, pc)
		return init.Op != ir.InitCall || builtins.Function(fn.CalleeName(*init)) == nil
	}
	return true
}

// setsUp reports whether an assignment comes straight after a test that its place is still empty, as with ??=.
func setsUp(fn *ir.Func, pc int32) bool {
	start, _ := flow.StatementAround(fn, pc)
	if start > 1 && fn.Code[start-1].X == ir.Head && fn.Code[start-2].Op == ir.JumpIf {
		start, _ = flow.StatementAround(fn, start-2)
	}
	for at := start; at < pc; at++ {
		switch in := &fn.Code[at]; {
		case in.Op == ir.Call || in.Op == ir.Binary && syntax.Op(in.X) >= syntax.Less && syntax.Op(in.X) <= syntax.GreaterEqual:
			return false
		case in.Op == ir.JumpIf || in.Op == ir.JumpNull:
			test, tested := flow.Maker(fn, in.B, at)
			if test != nil && test.Op == ir.Binary {
				in = test
				test, tested = flow.Maker(fn, test.B, tested)
			}
			return in.B == fn.Code[pc].C || test != nil && flow.SamePlace(fn, tested, pc)
		}
	}
	return false
}

func (p *Program) shrinkersOf(static interp.Static) []shrinker {
	return slices.DeleteFunc(slices.Clone(p.shrinkersNamed(static.Name)), func(s shrinker) bool {
		fn, root := s.Func, s.Func.Code[s.PC].C
		if root != ir.None {
			isGlobal := slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Global && in.B == root })
			return static.Prop != nil || fn != static.Func && (static.Func != nil || !isGlobal)
		}
		step := fn.Steps(s.PC)[0]
		if step.Op == ir.StepGlobal || static.Prop == nil {
			return step.Op != ir.StepGlobal || static.Prop != nil || static.Func != nil
		}
		named := p.classNamedBy(fn, step)
		return named != nil && named.Prop(static.Name, nil) != nil && named.Prop(static.Name, nil).Property != static.Prop.Property
	})
}

// classNamedBy returns the class of a static property as the code writes it, or nil.
func (p *Program) classNamedBy(fn *ir.Func, step ir.Instr) *index.Class {
	if !ir.IsConst(step.B) {
		return nil
	}
	return cmp.Or(p.World.Index.Class(fn.Lower(step.B), fn.File), p.World.Index.ScopeOf(fn))
}

// hasEmptierInUse reports whether other code can empty a holder which no job is seen to fill: it resets a static and is called, or pops what was pushed.
func (p *Program) hasEmptierInUse(g *Growth) bool {
	_, name, _ := strings.Cut(g.FullName, "$")
	writer := g.Write().Func
	if writer.Class != nil && slices.ContainsFunc(p.World.Index.Link(writer.Class).Decl.Methods, func(fn *ir.Func) bool { return fn != writer && pops(fn, name) }) {
		return true
	}
	return g.static.Name == name && slices.ContainsFunc(p.shrinkersOf(g.static), func(s shrinker) bool {
		return s.isSure && s.Func != writer && s.Func.Name != "" && slices.ContainsFunc(p.Holds.Callers(s.Func), isNoDestructor)
	})
}

var takers = wiring.WordsOf("array_pop array_shift array_splice")

// isGivenTo reports whether an instruction passes the first argument of one of some built-in functions.
func isGivenTo(fn *ir.Func, pc int32, functions wiring.Words) bool {
	return fn.Code[pc].Op == ir.Send && fn.Code[pc-1].Op == ir.InitCall && functions[fn.CalleeName(fn.Code[pc-1])]
}

// pops reports whether a function takes entries off a property or a static of some name.
func pops(fn *ir.Func, name string) bool {
	for pc := range int32(len(fn.Code)) {
		if isGivenTo(fn, pc, takers) && slices.ContainsFunc(fn.Steps(pc), func(step ir.Instr) bool { return fn.PropertyName(step) == name }) {
			return true
		}
	}
	return false
}

// isNoDestructor is false for a call that runs only when an object dies, which the run itself has judged.
func isNoDestructor(caller holds.Caller) bool {
	return !strings.EqualFold(caller.Func.Name, "__destruct")
}
