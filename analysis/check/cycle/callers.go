package cycle

import (
	"slices"

	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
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
	var last *ir.Func
	for _, caller := range c.Holds.Callers(through[0]) {
		if caller.Func == last || slices.Contains(through, caller.Func) {
			continue
		}
		last = caller.Func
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
		}
	}
	return result
}
