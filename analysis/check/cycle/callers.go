package cycle

import (
	"math"
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
)

type verdict uint8

const (
	unseen verdict = iota
	allCut
	seemCut // by a run that was cut short, and so took a callee to do all that it might
	someKeep
)

// callersCut says what becomes of a ring that a function leaves standing, in the functions that call it.
// A ring that each of them breaks is scaffolding, not a leak. through starts with that function.
// judged has the callers that have been run: there may be any number of ways up to one.
func (c checker) callersCut(through []*ir.Func, closer []interp.Spot, judged map[*ir.Func]verdict) (result verdict) {
	for _, caller := range quickestFirst(c.Holds.Callers(through[0])) {
		if slices.Contains(through, caller.Func) {
			continue
		}
		if _, ok := judged[caller.Func]; !ok {
			judged[caller.Func] = c.judge(caller.Func, through, closer, judged)
		}
		if result = max(result, judged[caller.Func]); result == someKeep {
			break
		}
	}
	return result
}

func (c checker) judge(caller *ir.Func, through []*ir.Func, closer []interp.Spot, judged map[*ir.Func]verdict) (result verdict) {
	leadsThere := func(chain []interp.Spot) bool { // by whatever way, since a second call may make the ring anew
		return len(chain) > len(closer) && slices.Equal(chain[len(chain)-len(closer):], closer)
	}
	found := c.Search(caller, through...)
	for _, ring := range found.Rings {
		if !leadsThere(ring.Closer) {
			continue
		}
		if ring.Lost || ring.IsOutOfReach || c.outlastsCallers(caller, stakesOf(ring), map[*ir.Func]bool{}) {
			return someKeep
		}
		above := c.callersCut(append([]*ir.Func{caller}, through...), closer, judged)
		if above == unseen || above == someKeep {
			return someKeep
		}
		result = max(result, above)
	}
	switch isBroken := slices.ContainsFunc(found.Broken, leadsThere); {
	case isBroken && found.Err != nil:
		return seemCut
	case isBroken:
		return max(result, allCut)
	case found.Err != nil:
		return someKeep
	}
	return result
}

// outlastsCallers reports whether certain calls lead up from a function to one that nothing calls, with
// nothing after any of them that may cut a ring. That spares running each level with all those below it.
func (c checker) outlastsCallers(fn *ir.Func, stakes []holds.Stake, seen map[*ir.Func]bool) bool {
	seen[fn] = true
	callers := c.Holds.Callers(fn)
	return len(callers) == 0 || slices.ContainsFunc(quickestFirst(callers), func(caller holds.Caller) bool {
		if caller.ByName || seen[caller.Func] {
			return false
		}
		inLoop := caller.Func.EndOfLoopsAround(caller.PC) > caller.PC
		return !slices.ContainsFunc(c.Holds.Cuts(caller.Func), func(cut holds.Cut) bool {
			return (cut.PC > caller.PC || inLoop && cut.PC != caller.PC) && slices.ContainsFunc(stakes, cut.Clears)
		}) && c.outlastsCallers(caller.Func, stakes, seen)
	})
}

func stakesOf(ring *search.Ring) (stakes []holds.Stake) {
	for _, edge := range ring.Edges {
		switch {
		case edge.From == search.FromArray || edge.From == search.FromClosure:
		case edge.From == search.FromObject && edge.Key != "" && !isInternal(edge):
			stakes = append(stakes, holds.Stake{Property: holds.NameOf(edge.Key)})
		default:
			stakes = append(stakes, holds.Stake{Property: holds.Hidden})
		}
	}
	return stakes
}

// quickestFirst puts first the callers that will soonest show a ring kept. One is enough.
func quickestFirst(callers []holds.Caller) []holds.Caller {
	cost := func(caller holds.Caller) int {
		if caller.ByName {
			return math.MaxInt32
		}
		return len(caller.Func.Code)
	}
	return slices.SortedStableFunc(slices.Values(callers), func(a, b holds.Caller) int { return cost(a) - cost(b) })
}

// rewritersOf says whether constructors, and whether other code, may empty one of a ring's properties or set it anew.
func (c checker) rewritersOf(ring *search.Ring) (constructors, others bool) {
	for _, edge := range ring.Edges {
		if edge.From == search.FromArray || edge.From == search.FromClosure {
			continue
		}
		if edge.From != search.FromObject || edge.Class == nil || isInternal(edge) || edge.Class.Prop(edge.Key, nil) == nil {
			return true, true
		}
		holder := c.Holds.Holder(edge.Class.Prop(edge.Key, nil))
		for _, write := range slices.Concat(holder.Removers, holder.Writers) {
			switch isOwn := len(edge.Made) > 0 && last(edge.Made) == (interp.Spot{Func: write.Func, PC: write.PC}); {
			case write.Kind == holds.Extends, isOwn && (write.IsLazy || remakes(ring, write)):
			case !write.Constructs():
				return true, true
			case !isOwn:
				constructors = true
			}
		}
	}
	return constructors, false
}

// remakes reports whether a write closes the ring with an object that is made on the spot, and so leaves such a ring whenever it runs.
func remakes(ring *search.Ring, write holds.Access) bool {
	return write.IsNew && last(ring.Closer) == interp.Spot{Func: write.Func, PC: write.PC}
}

// fateOf says what the functions that call the maker of a ring do with it.
func (c checker) fateOf(fn *ir.Func, ring *search.Ring, byConstructors, byOthers bool) verdict {
	switch {
	case ring.Lost || ring.IsOutOfReach || !byConstructors && !byOthers:
		return someKeep
	case !byOthers && slices.ContainsFunc(c.Holds.Callers(fn), func(caller holds.Caller) bool { return fn.IsConstructor() && !caller.Func.IsConstructor() }):
		return someKeep // nothing writes to the object once it is made
	}
	return c.callersCut([]*ir.Func{fn}, ring.Closer, map[*ir.Func]verdict{})
}

type searchFunc = func(root *ir.Func, through ...*ir.Func) search.Found

// remembered runs a caller once for all the rings of a function.
func remembered(run searchFunc) searchFunc {
	type result struct {
		through []*ir.Func
		found   search.Found
	}
	known := map[*ir.Func][]result{}
	return func(root *ir.Func, through ...*ir.Func) search.Found {
		for _, r := range known[root] {
			if slices.Equal(r.through, through) {
				return r.found
			}
		}
		found := run(root, through...)
		known[root] = append(known[root], result{through, found})
		return found
	}
}
