package interp

import (
	"strings"

	"zvalens/analysis/ir"
)

// Uses records the function bodies that a run depends on, besides its own. A nil *Uses records nothing.
type Uses struct {
	names map[string]bool // as they are written
}

// Has reports whether the run may have depended on the body of a function or method with a name.
func (u *Uses) Has(name string) bool {
	for used := range u.names {
		if strings.EqualFold(used, name) {
			return true
		}
	}
	return false
}

// Add records a function, or the one around a closure.
func (u *Uses) Add(fn *ir.Func) {
	if u == nil || fn == nil {
		return
	}
	for fn.Outer != nil {
		fn = fn.Outer
	}
	u.AddName(fn.Name)
}

// AddName records all functions of a name.
func (u *Uses) AddName(name string) {
	if u == nil {
		return
	}
	if u.names == nil {
		u.names = map[string]bool{}
	}
	u.names[name] = true
}
