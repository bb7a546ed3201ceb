package holds

import (
	"slices"

	"zvalens/analysis/ir"
)

// NearbyCallers is Callers for someone who is waiting: it reads only so many functions, those of the same file first.
func (f Facts) NearbyCallers(fn *ir.Func, most int) []Caller {
	suspects := slices.Clone(f.suspects(fn))
	slices.SortStableFunc(suspects, func(a, b *ir.Func) int { return int(bit(b.File == fn.File)) - int(bit(a.File == fn.File)) })
	return f.callersAmong(fn, suspects[:min(len(suspects), most)])
}
