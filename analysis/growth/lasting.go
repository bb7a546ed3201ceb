package growth

import (
	"slices"

	"zvalens/analysis/index"
	"zvalens/analysis/jobs"
	"zvalens/analysis/syntax"
)

// This file finds the classes whose objects may outlast a worker's job.

type lastingFinder struct {
	*Program
	lasting map[*index.Class]bool
}

// lastingClasses returns nil if no job has a worker.
func (p *Program) lastingClasses() map[*index.Class]bool {
	return jobs.Table(p.Program, &p.lasting, func() map[*index.Class]bool {
		if !slices.ContainsFunc(p.Jobs(), func(job *jobs.Job) bool { return job.Worker != nil }) {
			return nil
		}
		return p.findLasting()
	})
}

// findLasting collects the classes of services, of handlers and of statics, and those of the properties of each.
func (p *Program) findLasting() map[*index.Class]bool {
	n := lastingFinder{p, map[*index.Class]bool{}}
	for _, job := range n.Jobs() {
		if job.Worker != nil && job.Worker.KeepsHandler {
			n.addLasting(job.Class)
		}
	}
	for _, file := range p.ownFiles() {
		for _, decl := range file.Classes {
			class := n.World.Index.Link(decl)
			if n.LifetimeOf(class).Evidence != "" {
				n.addLasting(class)
			}
			for i := range decl.Props {
				if decl.Props[i].Flags&syntax.Static != 0 {
					n.addHeld(class.Prop(decl.Props[i].Name, class))
				}
			}
		}
	}
	return n.lasting
}

func (n *lastingFinder) addLasting(class *index.Class) {
	if class == nil || class.Decl == nil || n.lasting[class] || !n.Reports(class.Decl.File) {
		return
	}
	n.lasting[class] = true
	n.addLasting(class.Parent)
	for _, trait := range class.Decl.Traits {
		n.addLasting(n.World.Index.Class(trait, class.Decl.File))
	}
	for _, prop := range class.Layout {
		n.addHeld(prop)
	}
}

func (n *lastingFinder) addHeld(prop *index.Prop) {
	if prop == nil || !n.Reports(prop.File) {
		return
	}
	classes := slices.Clone(n.Holds.Holder(prop).Classes)
	if prop.Type != nil {
		classes = append(classes, n.World.Index.Class(prop.Type.Class, prop.File), n.World.Index.Class(prop.Type.Elem, prop.File))
	}
	for _, class := range classes {
		if n.addLasting(class); class != nil && class.IsAbstract() && class.Decl != nil && n.Reports(class.Decl.File) {
			for _, heir := range n.World.Index.Family(class) {
				n.addLasting(heir)
			}
		}
	}
}
