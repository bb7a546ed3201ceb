package jobs

import (
	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
	"zvalens/analysis/wiring"
)

var wirings = memo.Query[string, *wiring.Wiring]{Depth: memo.Declarations} // by the root of the project

// WiringOf returns the wiring of the project that a file belongs to.
func (p *Program) WiringOf(file *ir.File) *wiring.Wiring {
	project := p.WiredAs(file)
	if shared := p.sharedWiring(project); p.lastWiring[0] != shared {
		p.lastWiring = [2]*wiring.Wiring{shared, shared.In(p.sourceOf(project))}
	}
	return p.lastWiring[1]
}

// WiredAs returns the project whose wiring a file has. Each wiring covers the whole workspace, so the packages of a
// monorepo share that of the project around them if they can.
func (p *Program) WiredAs(file *ir.File) *facts.Project {
	own := p.ProjectOf(file)
	if own == &p.project {
		return own
	}
	outer := p.sharedWiring(&p.project) // what this reads, the answer rests on
	known, ok := p.wiredAs.Load(own)
	if !ok {
		if known = own; outer.In(p.sourceOf(&p.project)).Serves(own) {
			known = &p.project
		}
		p.wiredAs.Store(own, known)
	}
	return known.(*facts.Project)
}

func (p *Program) sharedWiring(project *facts.Project) *wiring.Wiring {
	known, ok := p.wirings.Load(project)
	if !ok {
		known, _ = p.wirings.LoadOrStore(project, &holds.Once[*wiring.Wiring]{Ask: func(r *memo.Reader) { memo.Owner[*Program](r).sharedWiring(project) }})
	}
	return Table(p, known.(*holds.Once[*wiring.Wiring]), func() *wiring.Wiring {
		return index.Remember(p.Holds.Reader, p.World.Index, &wirings, project.Root, func() *wiring.Wiring {
			return wiring.Read(p.sourceOf(project)).In(wiring.Source{})
		})
	})
}

func (p *Program) sourceOf(project *facts.Project) wiring.Source {
	return wiring.Source{Index: p.World.Index, Project: project, IsOwn: p.Reports, IsTest: p.IsTest, Poll: p.Holds.Poll}
}
