package search

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// In a large class nearly every method may come to clear anything, by way of some error. A method that was
// made to clean up gets there whenever there is something to clean. This file tells the two apart.

// way is a call, which costs one guard if a branch goes round it.
type way struct {
	caller, callee *ir.Func
	guards         int
}

// waysToCut returns the functions from which calls lead to a write of one of a ring's properties, each with the fewest guards on the way.
func (m *searcher) waysToCut(candidates []cleanUp, ring *Ring, names []holds.Name) map[*ir.Func]int {
	guards := map[*ir.Func]int{}
	ways, reached := m.waysFrom(candidates, ring, names)
	for fn := range reached {
		m.facts.Poll()
		if slices.ContainsFunc(m.facts.Cuts(fn), func(cut holds.Cut) bool { return slices.ContainsFunc(names, cut.Writes) }) {
			guards[fn] = 0
		}
	}
	for changed := true; changed; {
		changed = false
		for _, w := range slices.Backward(ways) {
			rest, leads := guards[w.callee]
			if known, ok := guards[w.caller]; leads && rest+w.guards <= maxCleanUpGuards && (!ok || rest+w.guards < known) {
				guards[w.caller], changed = rest+w.guards, true
			}
		}
	}
	return guards
}

func (m *searcher) waysFrom(candidates []cleanUp, ring *Ring, names []holds.Name) (ways []way, reached map[*ir.Func]bool) {
	reached = map[*ir.Func]bool{}
	var levels [maxCleanUpGuards + 2][]*ir.Func
	for _, candidate := range candidates {
		levels[0] = append(levels[0], candidate.fn)
	}
	known := map[**ir.Func][]*ir.Func{} // the calls of one name share their list of targets
	calleesOf := func(call holds.Call) []*ir.Func {
		callees, ok := known[&call.Targets[0]]
		if !ok {
			callees = slices.DeleteFunc(slices.Clone(call.Targets), func(callee *ir.Func) bool {
				return call.ByName && len(call.Targets) > 1 && !m.isOfRing(callee, ring) || !slices.ContainsFunc(names, m.facts.Summary(callee).MayClear)
			})
			known[&call.Targets[0]] = callees
		}
		return callees
	}
	for level := range maxCleanUpGuards + 1 {
		for i := 0; i < len(levels[level]); i++ {
			fn := levels[level][i]
			if reached[fn] {
				continue
			}
			m.facts.Poll()
			reached[fn] = true
			for _, call := range m.facts.Calls(fn) {
				if guards := guardsAt(fn, call.PC); len(call.Targets) > 0 {
					for _, callee := range calleesOf(call) {
						ways, levels[level+guards] = append(ways, way{fn, callee, guards}), append(levels[level+guards], callee)
					}
				}
			}
		}
	}
	return ways, reached
}

// isOfRing reports whether one of a ring's objects may have a method.
func (m *searcher) isOfRing(method *ir.Func, ring *Ring) bool {
	return slices.ContainsFunc(ring.Edges, func(e Edge) bool {
		return e.From == FromObject && (e.Class == nil || e.Class.Is(method.Class.Key) || m.Index.Link(method.Class).Is(e.Class.Key))
	})
}

// guardsAt is one if a branch goes round an instruction of the user's. The branch that ends a loop does not count.
func guardsAt(fn *ir.Func, pc int32) int {
	if !interp.IsModel(fn) && slices.ContainsFunc(fn.Code[:pc], func(in ir.Instr) bool {
		return (in.Op == ir.JumpIf || in.Op == ir.Jump) && in.C > pc && fn.Code[in.C-1].Op != ir.Loop
	}) {
		return 1
	}
	return 0
}

// leadsToCut takes a closure on trust, since no call of it is known before it is made.
func (m *searcher) leadsToCut(fn *ir.Func) bool {
	_, leads := m.guards[fn]
	return leads || fn.Outer != nil
}
