package holds

import (
	"slices"

	"zvalens/analysis/ir"
)

// NearbyCallers is Callers for someone who is waiting: it reads only so many functions, those of the same file first.
func (f Facts) NearbyCallers(fn *ir.Func, most int) (callers []Caller) {
	suspects := slices.Clone(f.suspects(fn))
	slices.SortStableFunc(suspects, func(a, b *ir.Func) int { return int(bit(b.File == fn.File)) - int(bit(a.File == fn.File)) })
	for _, caller := range suspects[:min(len(suspects), most)] {
		if err := f.ctx.Err(); err != nil {
			panic(Cancelled{err})
		}
		for _, call := range f.Calls(caller) {
			if slices.Contains(call.Targets, fn) {
				callers = append(callers, Caller{caller, call.PC, call.ByName})
			}
		}
	}
	return callers
}
