package cycle

import (
	"math"
	"slices"
	"strings"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
)

type verdict uint8

const (
	unseen verdict = iota
	allCut
	someKeep
)

// callersCut says what becomes of a ring that a function leaves standing, in the functions that call it.
// A ring that each of them breaks is scaffolding, not a leak. through starts with that function.
func (c checker) callersCut(through []*ir.Func, closer []interp.Spot) verdict {
	result := unseen
	leadsThere := func(chain []interp.Spot) bool { return len(chain) > len(closer) && slices.Equal(chain[1:], closer) }
	var previous *ir.Func
	for _, caller := range quickestFirst(c.Holds.Callers(through[0])) {
		if caller.Func == previous || slices.Contains(through, caller.Func) {
			continue
		}
		previous = caller.Func
		found := c.Search(caller.Func, through...)
		for _, ring := range found.Rings {
			if !leadsThere(ring.Closer) {
				continue
			}
			if ring.Lost || c.callersCut(append([]*ir.Func{caller.Func}, through...), ring.Closer) != allCut {
				return someKeep
			}
			result = allCut
		}
		if slices.ContainsFunc(found.Broken, leadsThere) {
			result = allCut
		} else if found.Err != nil {
			return someKeep
		}
	}
	return result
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

// mayBeCut is false if all of a ring goes through properties that nothing in the workspace empties or sets anew.
func (c checker) mayBeCut(ring *search.Ring) bool {
	return slices.ContainsFunc(ring.Edges, func(edge search.Edge) bool {
		if edge.From == search.FromArray || edge.From == search.FromClosure {
			return false
		}
		if edge.From != search.FromObject || edge.Class == nil || isInternal(edge) || edge.Class.Prop(edge.Key, nil) == nil {
			return true
		}
		holder := c.Holds.Holder(edge.Class.Prop(edge.Key, nil))
		return len(holder.Removers) > 0 || slices.ContainsFunc(holder.Writers, func(write holds.Access) bool {
			isOwn := len(edge.Made) > 0 && last(edge.Made) == interp.Spot{Func: write.Func, PC: write.PC}
			return write.Kind == holds.Sets && (!isOwn || !strings.EqualFold(write.Func.Name, "__construct"))
		})
	})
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
