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
	"zvalens/analysis/memo"
	"zvalens/analysis/wiring"
)

// Knowledge is what is known of the jobs of one world, each part worked out when it is first needed. It is safe to share.
type Knowledge struct {
	Guard   func(func() error) error // turns a panic into a *facts.Fault
	world   interp.World
	project facts.Project
	inner   func(path string) *facts.Project // the project inside that one which a file belongs to, if any; may be nil

	jobs    holds.Once[census]
	reached holds.Once[map[*ir.Func]*Job]
	wirings sync.Map // *holds.Once[*wiring.Wiring] by *facts.Project

	lifetimeTable, roleTable, waitingTable memo.Table[any, any]

	// These follow from declarations and settings alone, and a change to those reaches all that rests on the wiring.
	tests    sync.Map // bool by testKey
	reported sync.Map // bool by *ir.File
	projects sync.Map // *facts.Project by *ir.File
	wiredAs  sync.Map // *facts.Project by *facts.Project
}

// New returns the knowledge of a world, which is none yet.
func New(world interp.World, project facts.Project, inner func(string) *facts.Project, guard func(func() error) error) *Knowledge {
	k := &Knowledge{world: world, project: project, inner: inner, Guard: guard}
	k.jobs.Ask = func(r *memo.Reader) { memo.Owner[*Program](r).census() }
	k.reached.Ask = func(r *memo.Reader) { memo.Owner[*Program](r).reachedByJobs() }
	return k
}

// Program answers one query's questions about jobs. If that is cancelled, a method panics with holds.Cancelled.
type Program struct {
	*Knowledge
	Holds holds.Facts
	World interp.World

	lifetimes *memo.Loose // Lifetime by *index.Class
	roles     *memo.Loose // Role by *index.Class
	waiting   *memo.Loose // bool by *ir.Func

	lastReported [2]*ir.File       // for which Reports was false, and true
	lastWiring   [2]*wiring.Wiring // as queries share it, and as this one sees it
}

// Program returns the knowledge for as long as the context of some facts lasts.
func (k *Knowledge) Program(facts holds.Facts) *Program {
	r := facts.Reader
	p := &Program{
		Knowledge: k, Holds: facts, World: k.world,
		lifetimes: memo.Loosely(&k.lifetimeTable, r), roles: memo.Loosely(&k.roleTable, r), waiting: memo.Loosely(&k.waitingTable, r),
	}
	p.World.Index = facts.Index
	p.lifetimes.Lasting(&lifetimes, nameOfClass)
	r.Serve(p)
	return p
}

var (
	lifetimes memo.Query[any, any]
	jobsIn    memo.Query[string, census] // by path
)

func nameOfClass(class any) any {
	decl := class.(*index.Class).Decl
	return className{decl.File.Path, decl.Key, slices.Index(decl.File.Classes, decl)}
}

type className struct {
	path, key string
	position  int
}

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

// Runtime says what calls a job.
func (j *Job) Runtime() string {
	switch {
	case j.Worker != nil:
		return j.Worker.Name
	case j.Rows != nil && j.Loop == nil:
		return "a library"
	case j.Loop != nil:
		return "its own code"
	case j.Triggers != nil:
		return j.Triggers[0].Server()
	}
	return "a worker, as zvalens.toml says"
}

// Repeats reports whether an instruction of a job's function is in its loop, or makes one of its callbacks.
func (j *Job) Repeats(pc int32) bool {
	return j.Loop != nil && j.Loop.Contains(pc) || slices.ContainsFunc(j.Triggers, func(t Trigger) bool { return t.IsJob() && t.start < pc && pc < t.PC })
}

// Reports says whether findings in a file are wanted.
func (p *Program) Reports(file *ir.File) bool {
	if last := p.lastReported; last[0] == file || last[1] == file { // a run asks at each step
		return last[1] == file
	}
	if !p.reports(file) {
		p.lastReported[0] = file
		return false
	}
	p.lastReported[1] = file
	return true
}

func (k *Knowledge) reports(file *ir.File) bool {
	if file.Path == "" || k.project.Reports == nil {
		return file.Path != ""
	}
	known, ok := k.reported.Load(file)
	if !ok {
		known, _ = k.reported.LoadOrStore(file, k.project.Reports(file.Path))
	}
	return known.(bool)
}

// ProjectOf returns the project that says how the code of a file runs.
func (p *Program) ProjectOf(file *ir.File) *facts.Project {
	if p.inner == nil {
		return &p.project
	}
	known, ok := p.projects.Load(file)
	if !ok {
		known, _ = p.projects.LoadOrStore(file, cmp.Or(p.inner(file.Path), &p.project))
	}
	return known.(*facts.Project)
}

// Jobs returns the jobs of the code that is reported on.
func (p *Program) Jobs() []*Job { return p.census().jobs }

func (p *Program) census() census {
	return Table(p, &p.jobs, func() (all census) {
		for _, file := range p.World.Index.Files() {
			p.Holds.Poll()
			own := p.censusOf(file)
			all.jobs, all.faults = append(all.jobs, own.jobs...), append(all.faults, own.faults...)
		}
		return all
	})
}

func (p *Program) censusOf(file *ir.File) census {
	find := func() (own census) {
		p.addJobsIn(file, &own)
		return own
	}
	if !p.Holds.Reader.Records() || !p.Reports(file) {
		return find()
	}
	return index.Remember(p.Holds.Reader, p.World.Index, &jobsIn, file.Path, func() census {
		p.Holds.Reader.Read(index.Settings)
		p.World.Index.ReadCode(file.Main) // which any edit of the file changes
		return find()
	})
}

// Faults returns the places where an internal error stopped the search for jobs.
func (p *Program) Faults() []Fault { return p.census().faults }

// JobOf returns a worker's job that calls an instruction's function, or has the instruction in its loop, or nil.
func (p *Program) JobOf(fn *ir.Func, pc int32) *Job {
	for _, job := range p.Jobs() {
		if job.Func == fn && job.Rows == nil && job.Loop != nil && job.Loop.Contains(pc) {
			return job
		}
	}
	return p.reachedByJobs()[fn]
}

func (p *Program) reachedByJobs() map[*ir.Func]*Job {
	return p.reached.Get(p.Holds, func() map[*ir.Func]*Job { return p.findReached(p.Jobs()) })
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
