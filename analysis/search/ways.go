package search

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// In a large class nearly every method may come to clear anything, by way of some error. A method that was
// made to clean up gets there whenever there is something to clean. This file tells the two apart.

// way is a call, which costs one guard if a branch goes round it.
type way struct {
	caller *ir.Func
	to     *callees
	guards int
}

// callees are the targets of a call that may clear one of a ring's properties. The calls of one name share them.
type callees struct {
	list   []*ir.Func
	level  int // the fewest guards on a way from a candidate to them
	guards int // and from one of them to a cut
}

// waysToCut returns the functions from which calls lead to a write of one of a ring's properties, each with the fewest guards on the way.
func (m *searcher) waysToCut(candidates []cleanUp, ring *Ring, names []holds.Name) (guards map[*ir.Func]int) {
	m.facts.Reader.At(memo.Declarations, func() { guards = m.countGuards(candidates, ring, names) })
	return guards
}

func (m *searcher) countGuards(candidates []cleanUp, ring *Ring, names []holds.Name) map[*ir.Func]int {
	guards := map[*ir.Func]int{}
	ways, all, reached := m.waysFrom(candidates, ring, names)
	for fn := range reached {
		m.facts.Poll()
		if m.facts.Writes(fn, names) {
			guards[fn] = 0
		}
	}
	for changed := true; changed; {
		changed = false
		for _, c := range all {
			for _, fn := range c.list {
				if rest, leads := guards[fn]; leads {
					c.guards = min(c.guards, rest)
				}
			}
		}
		for _, w := range ways {
			if total := w.to.guards + w.guards; total <= maxCleanUpGuards {
				if known, ok := guards[w.caller]; !ok || total < known {
					guards[w.caller], changed = total, true
				}
			}
		}
	}
	return guards
}

func (m *searcher) waysFrom(candidates []cleanUp, ring *Ring, names []holds.Name) (ways []way, all map[**ir.Func]*callees, reached map[*ir.Func]bool) {
	const tooFar = maxCleanUpGuards + 1
	all, reached = map[**ir.Func]*callees{}, map[*ir.Func]bool{}
	var levels [tooFar][]*ir.Func
	for _, candidate := range candidates {
		levels[0] = append(levels[0], candidate.fn)
	}
	for level := range levels {
		for i := 0; i < len(levels[level]); i++ {
			fn := levels[level][i]
			if reached[fn] {
				continue
			}
			m.facts.Poll()
			reached[fn] = true
			for _, call := range guardedCalls.Of(m.facts, fn, findGuardedCalls) {
				guards := int(call.guards)
				if level+guards == tooFar {
					continue
				}
				to := all[&call.targets[0]]
				if to == nil {
					if to = (&callees{m.clearers(call, ring, names), tooFar, tooFar}); to.list != nil || len(call.targets) > 1 {
						all[&call.targets[0]] = to
					}
				}
				if to.list == nil {
					continue
				}
				if ways = append(ways, way{fn, to, guards}); level+guards < to.level {
					to.level = level + guards
					levels[to.level] = append(levels[to.level], to.list...)
				}
			}
		}
	}
	return ways, all, reached
}

func (m *searcher) clearers(call guardedCall, ring *Ring, names []holds.Name) (list []*ir.Func) {
	for _, callee := range call.targets {
		if slices.ContainsFunc(names, m.facts.Summary(callee).MayClear) && (!call.byName || len(call.targets) == 1 || m.isOfRing(callee, ring)) {
			list = append(list, callee)
		}
	}
	return list
}

// isOfRing reports whether one of a ring's objects may have a method.
func (m *searcher) isOfRing(method *ir.Func, ring *Ring) bool {
	return slices.ContainsFunc(ring.Edges, func(e Edge) bool {
		return e.From == FromObject && (e.Class == nil || e.Class.Is(method.Class.Key) || m.facts.Index.Link(method.Class).Is(e.Class.Key))
	})
}

// guardedCall is a call that may reach code of the workspace.
type guardedCall struct {
	targets []*ir.Func
	byName  bool
	guards  uint8
}

var guardedCalls = holds.NewFact[holds.Facts](memo.Declarations, func(calls []guardedCall) (digest uint64) {
	for _, call := range calls {
		if digest = holds.DigestOfFuncs(digest+uint64(call.guards), call.targets); call.byName {
			digest = ^digest
		}
	}
	return digest
}).Cheap()

func findGuardedCalls(f holds.Facts, fn *ir.Func) (calls []guardedCall) {
	branches := branches{fn: fn}
	for _, call := range f.Calls(fn) {
		if len(call.Targets) > 0 {
			calls = append(calls, guardedCall{call.Targets, call.ByName, branches.guardsAt(call.PC)})
		}
	}
	return calls
}

// branches reads a function from top to bottom.
type branches struct {
	fn           *ir.Func
	pc, furthest int32 // the furthest target of the jumps before pc
}

// guardsAt is one if a branch goes round an instruction of the user's. The branch that ends a loop does not count.
func (b *branches) guardsAt(pc int32) uint8 {
	for code := b.fn.Code; b.pc < pc; b.pc++ {
		if in := &code[b.pc]; (in.Op == ir.JumpIf || in.Op == ir.Jump) && code[in.C-1].Op != ir.Loop {
			b.furthest = max(b.furthest, in.C)
		}
	}
	if b.furthest > pc && !interp.IsModel(b.fn) {
		return 1
	}
	return 0
}

// leadsToCut takes a closure on trust, since no call of it is known before it is made.
func (m *searcher) leadsToCut(fn *ir.Func) bool {
	_, leads := m.guards[fn]
	return leads || fn.Outer != nil
}
