package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/ir"
)

// Uses records the function bodies that a run depends on, besides its own. A nil *Uses records nothing.
type Uses struct {
	names []string
}

// Has reports whether the run may have depended on the body of a function or method with a name in lower case.
func (u *Uses) Has(name string) bool { return slices.Contains(u.names, name) }

func (u *Uses) add(fn *ir.Func) {
	if u == nil || fn == nil {
		return
	}
	for fn.Outer != nil {
		fn = fn.Outer
	}
	u.AddName(strings.ToLower(fn.Name))
}

func (u *Uses) AddName(name string) {
	if u != nil && !u.Has(name) {
		u.names = append(u.names, name)
	}
}
