package jobs

import (
	"slices"
	"strings"

	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
)

// A summary says only that a function may empty some static. This file says which functions can reach a given one.

// tableRemovers are the built-in functions that take something out of the engine's tables. They share the name "".
const tableRemovers = "restore_error_handler restore_exception_handler spl_autoload_unregister unregister_tick_function"

// staticNamedBy returns the name of the static property, static variable or global that an instruction names.
func staticNamedBy(fn *ir.Func, in *ir.Instr) (name string, ok bool) {
	switch {
	case in.Op == ir.StepStatic && ir.IsConst(in.C):
		return fn.Const(in.C).S, true
	case in.Op == ir.StepGlobal && ir.IsConst(in.B):
		return fn.Const(in.B).S, true
	case in.Op == ir.Global || in.Op == ir.Static:
		return fn.VarName(in.B), true
	}
	return "", false
}

type depthKey struct {
	fn    *ir.Func
	depth int
}

// staticsBelow returns the statics that are named by a function which may empty one, or a few calls down from it.
func (p *Program) staticsBelow(fn *ir.Func, depth int) (names []string) {
	if known, ok := p.statics.Load(depthKey{fn, depth}); ok {
		return known.([]string)
	}
	if p.holds.Summary(fn).Does&holds.ClearsStatic != 0 {
		for pc := range int32(len(fn.Code)) {
			if name, ok := staticNamedBy(fn, &fn.Code[pc]); ok {
				names = append(names, name)
			} else if fn.Code[pc].Op == ir.InitCall && isAmong(fn.CalleeName(fn.Code[pc]), tableRemovers) {
				names = append(names, "")
			}
		}
		for _, call := range p.holds.Calls(fn) {
			for i := 0; depth < maxCallerDepth && i < len(call.Targets); i++ {
				names = append(names, p.staticsBelow(call.Targets[i], depth+1)...)
			}
		}
	}
	slices.Sort(names)
	names = slices.Clone(slices.Compact(names))
	p.statics.Store(depthKey{fn, depth}, names)
	return names
}

// findEmptiers lists, by the name of a static or global, the functions that reset it or take something out of it.
func (p *Program) findEmptiers() map[string][]*ir.Func {
	emptiers := map[string][]*ir.Func{}
	for _, file := range p.world.Index.Files() {
		p.holds.Poll()
		for _, fn := range file.Funcs {
			for pc := range int32(len(fn.Code)) {
				if name, ok := staticEmptiedAt(fn, pc); ok {
					emptiers[name] = append(emptiers[name], fn)
				}
			}
		}
	}
	return emptiers
}

func staticEmptiedAt(fn *ir.Func, pc int32) (name string, ok bool) {
	in := &fn.Code[pc]
	if in.Op != ir.Unset && in.Op != ir.Assign && !isGivenTo(fn, pc, takers) {
		return "", false
	}
	steps := fn.Steps(pc)
	if in.C >= ir.FirstVar && in.C < fn.FirstTemp() && isStaticVariable(fn, in.C) {
		name, ok = fn.VarName(in.C), true
	} else if len(steps) > 0 {
		name, ok = staticNamedBy(fn, &steps[0])
		steps = steps[1:]
	}
	return name, ok && (in.Op != ir.Assign || len(steps) == 0 && !isBuiltOnItself(fn, pc))
}

// hasEmptierInUse reports whether other code can empty a holder which no job is seen to fill: it resets a static and is called, or pops what was pushed.
func (p *Program) hasEmptierInUse(g *Growth) bool {
	_, name, isVariable := strings.Cut(g.FullName, "$")
	writer := g.Chain[len(g.Chain)-1].Func
	if writer.Class != nil && slices.ContainsFunc(writer.Class.Methods, func(fn *ir.Func) bool { return fn != writer && pops(fn, int32(holds.NameOf(name))) }) {
		return true
	}
	return isVariable && g.IsStatic && slices.ContainsFunc(p.emptiers.Get(p.holds, p.findEmptiers)[name], func(fn *ir.Func) bool {
		isSame := g.Prop == nil && fn.Class == nil || g.Prop != nil && fn.Class != nil && p.world.Index.Link(fn.Class).Is(g.Prop.Owner.Key)
		return fn != writer && isSame && fn.Name != "" && slices.ContainsFunc(p.holds.Callers(fn), isNoDestructor)
	})
}

const takers = "array_pop array_shift array_splice"

// isGivenTo reports whether an instruction passes the first argument of one of some built-in functions.
func isGivenTo(fn *ir.Func, pc int32, functions string) bool {
	return fn.Code[pc].Op == ir.Send && fn.Code[pc-1].Op == ir.InitCall && isAmong(fn.CalleeName(fn.Code[pc-1]), functions)
}

func pops(fn *ir.Func, place int32) bool {
	for pc := range int32(len(fn.Code)) {
		if isGivenTo(fn, pc, "array_pop") && placeKey(fn, pc) == place {
			return true
		}
	}
	return false
}

// isNoDestructor is false for a call that runs only when an object dies, which the run itself has judged.
func isNoDestructor(caller holds.Caller) bool {
	return !strings.EqualFold(caller.Func.Name, "__destruct")
}
