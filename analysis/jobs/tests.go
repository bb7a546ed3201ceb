package jobs

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// Tests make services anew and call what the program never does, so they say nothing of how long things live.

func (p *Program) isTest(fn *ir.Func) bool {
	isDevelopment := p.ProjectOf(fn.File).IsDevelopment
	return isDevelopment != nil && isDevelopment(fn.File.Path) ||
		fn.Class != nil && wiring.IsTestCase(p.world.Index.Link(fn.Class))
}

func (p *Program) callersOf(fn *ir.Func) []holds.Caller {
	return slices.DeleteFunc(slices.Clone(p.holds.Callers(fn)), func(c holds.Caller) bool { return p.isTest(c.Func) })
}

func (p *Program) makersOf(class *index.Class) []*ir.Func {
	return slices.DeleteFunc(slices.Clone(p.world.Index.Callers(class.Key)), p.isTest)
}
