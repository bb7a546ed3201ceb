// Package jobs knows what runs again and again in one process, and how long objects live.
package jobs

import (
	"cmp"
	"slices"
	"sync"

	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// Knowledge is what is known of the jobs of one world, each part worked out when it is first needed. It is safe to share.
type Knowledge struct {
	World   interp.World
	Guard   func(func() error) error // turns a panic into a *facts.Fault
	project facts.Project
	inner   func(path string) *facts.Project // the project inside that one which a file belongs to, if any; may be nil

	jobs      holds.Once[census]
	reached   holds.Once[map[*ir.Func]*Job]
	wirings   sync.Map // *holds.Once[*wiring.Wiring] by *facts.Project
	lifetimes sync.Map // Lifetime by *index.Class
	roles     sync.Map // Role by *index.Class
	waiting   sync.Map // bool by *ir.Func
	tests     sync.Map // bool by testKey
	reported  sync.Map // bool by *ir.File
}

// New returns the knowledge of a world, which is none yet.
func New(world interp.World, project facts.Project, inner func(string) *facts.Project, guard func(func() error) error) *Knowledge {
	return &Knowledge{World: world, project: project, inner: inner, Guard: guard}
}

// In returns the knowledge of the same project in another world.
func (k *Knowledge) In(world interp.World) *Knowledge { return New(world, k.project, k.inner, k.Guard) }

// Program answers one query's questions about jobs. If that is cancelled, a method panics with holds.Cancelled.
type Program struct {
	*Knowledge
	Holds holds.Facts
}

// Program returns the knowledge for as long as the context of some facts lasts.
func (k *Knowledge) Program(facts holds.Facts) *Program { return &Program{k, facts} }

// Job is code that runs again and again in one process.
type Job struct {
	Func  *ir.Func // that has the loop, registers the callbacks, or is the first entry
	PC    int32    // of the loop's start or of a registration; -1 for an entry
	Unit  string   // what one run is for: a job, message or request
	Where string   // such as "the loop in Consumer::run"

	Loop     *Loop
	Rows     *Rows // nil unless it goes through data that comes to an end
	Triggers []Trigger
	Ends     bool         // its events come to an end, and only a static outlives them for sure
	Class    *index.Class // whose methods are the entries; nil for a function
	Methods  []*ir.Func
	Worker   *wiring.Worker // that calls them, if they are methods
	Entries  []wiring.Entry
}

// Repeats reports whether an instruction of a job's function is in its loop, or makes one of its callbacks.
func (j *Job) Repeats(pc int32) bool {
	return j.Loop != nil && j.Loop.Contains(pc) || slices.ContainsFunc(j.Triggers, func(t Trigger) bool { return t.IsJob() && t.start < pc && pc < t.PC })
}

// Reports says whether findings in a file are wanted.
func (p *Program) Reports(file *ir.File) bool {
	if file.Path == "" || p.project.Reports == nil {
		return file.Path != ""
	}
	known, ok := p.reported.Load(file)
	if !ok {
		known, _ = p.reported.LoadOrStore(file, p.project.Reports(file.Path))
	}
	return known.(bool)
}

// ProjectOf returns the project that says how the code of a file runs.
func (p *Program) ProjectOf(file *ir.File) *facts.Project {
	if p.inner == nil {
		return &p.project
	}
	return cmp.Or(p.inner(file.Path), &p.project)
}

// WiringOf returns the wiring of the project that a file belongs to.
func (p *Program) WiringOf(file *ir.File) *wiring.Wiring {
	project := p.ProjectOf(file)
	known, ok := p.wirings.Load(project)
	if !ok {
		known, _ = p.wirings.LoadOrStore(project, new(holds.Once[*wiring.Wiring]))
	}
	return Table(p, known.(*holds.Once[*wiring.Wiring]), func() *wiring.Wiring {
		return wiring.Read(wiring.Source{Index: p.World.Index, Project: project, IsOwn: p.Reports, IsTest: p.IsTest, Poll: p.Holds.Poll})
	})
}

// Jobs returns the jobs of the code that is reported on.
func (p *Program) Jobs() []*Job { return p.census().jobs }

func (p *Program) census() census {
	return Table(p, &p.jobs, func() (all census) {
		for _, file := range p.World.Index.Files() {
			p.Holds.Poll()
			p.addJobsIn(file, &all)
		}
		return all
	})
}

// Faults returns the places where an internal error stopped the search for jobs.
func (p *Program) Faults() []Fault { return p.census().faults }

// JobOf returns a worker's job that calls an instruction's function, or has the instruction in its loop, or nil.
func (p *Program) JobOf(fn *ir.Func, pc int32) *Job {
	jobs := slices.DeleteFunc(slices.Clone(p.Jobs()), func(job *Job) bool { return job.Rows != nil })
	if i := slices.IndexFunc(jobs, func(j *Job) bool { return j.Func == fn && j.Loop != nil && j.Loop.Contains(pc) }); i >= 0 {
		return jobs[i]
	}
	return p.reached.Get(p.Holds, func() map[*ir.Func]*Job { return p.findReached(jobs) })[fn]
}

// findReached follows the calls that have one target, nearest first.
func (p *Program) findReached(jobs []*Job) map[*ir.Func]*Job {
	reached := map[*ir.Func]*Job{}
	var queue []*ir.Func
	add := func(job *Job, targets ...*ir.Func) {
		for _, fn := range targets {
			if reached[fn] == nil && p.Reports(fn.File) {
				reached[fn], queue = job, append(queue, fn)
			}
		}
	}
	for _, job := range jobs {
		add(job, job.Methods...)
		for _, call := range p.Holds.Calls(job.Func) {
			if len(call.Targets) == 1 && job.Repeats(call.PC) {
				add(job, call.Targets...)
			}
		}
	}
	for len(queue) > 0 {
		level := queue
		queue = nil
		for _, fn := range level {
			for _, call := range p.Holds.Calls(fn) {
				if len(call.Targets) == 1 && !call.ByName && call.Targets[0].Outer == nil {
					add(reached[fn], call.Targets...)
				}
			}
		}
	}
	return reached
}
