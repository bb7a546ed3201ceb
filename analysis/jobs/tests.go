package jobs

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// Tests make services anew and call what the program never does, so they say nothing of how long things live.

// IsTest reports whether a function is only for development.
func (p *Program) IsTest(fn *ir.Func) bool {
	key := testKey{fn.File, fn.Class}
	known, ok := p.tests.Load(key)
	if !ok {
		isDevelopment := p.ProjectOf(fn.File).IsDevelopment
		known = isDevelopment != nil && isDevelopment(fn.File.Path) || fn.Class != nil && wiring.IsTestCase(p.World.Index.Link(fn.Class))
		p.tests.Store(key, known)
	}
	return known.(bool)
}

type testKey struct {
	file  *ir.File
	class *ir.Class
}

// CallersOf returns the callers that are no tests.
func (p *Program) CallersOf(fn *ir.Func) []holds.Caller {
	return slices.DeleteFunc(slices.Clone(p.Holds.Callers(fn)), func(c holds.Caller) bool { return p.IsTest(c.Func) })
}

func (p *Program) makersOf(class *index.Class) []*ir.Func {
	return slices.DeleteFunc(slices.Clone(p.World.Index.Makers(class)), p.IsTest)
}
