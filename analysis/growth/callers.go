package growth

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// This file goes up from a function to those that lead to it.

// withCallers returns the wanted ones among some functions and those from which calls lead to them.
func (p *Program) withCallers(functions []*ir.Func, wanted func(*ir.Func) bool, hidden map[*ir.Func][]*ir.Func) map[*ir.Func]bool {
	found := map[*ir.Func]bool{}
	var queue []*ir.Func
	add := func(more ...*ir.Func) {
		for _, fn := range more {
			if !found[fn] && wanted(fn) {
				found[fn], queue = true, append(queue, fn)
			}
		}
	}
	add(functions...)
	for i := 0; i < len(queue); i++ {
		if add(hidden[queue[i]]...); queue[i].Outer != nil {
			add(queue[i].Outer)
		} else {
			add(p.likelyCallers(queue[i])...)
		}
	}
	return found
}

// likelyCallers leaves out top-level code, which nothing calls, and those that are seen to call a namesake.
func (p *Program) likelyCallers(fn *ir.Func) []*ir.Func {
	return likelyCallers.Of(p.Holds, fn, func(p *Program, fn *ir.Func) (callers []*ir.Func) {
		for _, caller := range p.Holds.Callers(fn) {
			if caller.Func != caller.Func.File.Main && !p.callsNamesake(caller, fn) {
				callers = append(callers, caller.Func)
			}
		}
		return slices.Compact(callers)
	})
}

var likelyCallers = holds.NewFact[*Program](memo.Declarations, func(list []*ir.Func) uint64 { return holds.DigestOfFuncs(0, list) })

// callsNamesake reports whether a caller that only a name has matched is seen to call on another class.
func (p *Program) callsNamesake(caller holds.Caller, method *ir.Func) bool {
	if !caller.ByName || method.Class == nil || caller.Func.Code[caller.PC].Op != ir.Call {
		return false
	}
	name, _ := p.ReceiverOf(caller.Func, caller.PC)
	class := p.World.Index.Class(name, caller.Func.File)
	return class != nil && !class.Is(method.Class.Key) && !p.World.Index.Link(method.Class).Is(name) && class.Method("__callstatic") == nil
}
