// Package jobs knows what runs again and again in one process, how long objects live, and what grows from job to job.
// The code nominates jobs and holders; running a job several times confirms that a holder grows.
package jobs

import (
	"context"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// Program is what is known of the jobs of one world, each part worked out when it is first needed. It is safe to share.
type Program struct {
	world   interp.World
	holds   *holds.Program
	project facts.Project

	mutex         sync.Mutex // for the three below
	jobs          []*Job
	outcomes      []Outcome
	reached       map[*ir.Func]*Job
	lifetimes     sync.Map // Lifetime by *index.Class
	waiting       sync.Map // bool by depthKey
	finite        sync.Map // []ir.Operand by depthKey
	reported      sync.Map // bool by *ir.File
	bindings      func() map[string]*ir.Func
	statics       sync.Map // []string by depthKey
	calls         sync.Map // []holds.Call by *ir.Func
	emptiers      func() map[string][]*ir.Func
	reachesKeeper func() map[*ir.Func]bool
}

// New returns the program of a world.
func New(world interp.World, facts *holds.Program, project facts.Project) *Program {
	p := &Program{world: world, holds: facts, project: project}
	p.bindings, p.reachesKeeper = sync.OnceValue(p.findBindings), sync.OnceValue(p.findKeeperUsers)
	p.emptiers = sync.OnceValue(p.findEmptiers)
	return p
}

// Job is code that runs again and again in one process.
type Job struct {
	Func  *ir.Func // that has the loop, registers the callbacks, or is the first entry
	PC    int32    // of the loop's start or of a registration; -1 for an entry
	Unit  string   // what one run is for: a job, message or request
	Where string   // such as "the loop in Consumer::run"

	loop     *loop
	triggers []trigger
	class    *index.Class // whose methods are the entries; nil for a function
	methods  []*ir.Func
	shared   bool
	runtime  *runtime
}

// Outcome is what running a job has shown.
type Outcome struct {
	Job     *Job
	Growths []*Growth
	Err     error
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

func (p *Program) callsOf(fn *ir.Func) []holds.Call {
	known, ok := p.calls.Load(fn)
	if !ok {
		known, _ = p.calls.LoadOrStore(fn, p.holds.Calls(fn))
	}
	return known.([]holds.Call)
}

// IsLibrary reports whether the project is meant to be called by others.
func (p *Program) IsLibrary() bool { return p.project.IsLibrary }

// Jobs returns the jobs of the code that is reported on.
func (p *Program) Jobs() []*Job {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.jobs == nil {
		jobs := []*Job{}
		for _, file := range p.world.Index.Files() {
			jobs = append(jobs, p.jobsIn(file)...)
		}
		p.jobs = jobs
	}
	return p.jobs
}

// Outcomes runs every job. guard turns a panic into an error.
func (p *Program) Outcomes(ctx context.Context, guard func(func() error) error) []Outcome {
	jobs := p.Jobs()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for len(p.outcomes) < len(jobs) { // what is done stays, if the context ends
		outcome := Outcome{Job: jobs[len(p.outcomes)]}
		outcome.Err = guard(func() (err error) {
			outcome.Growths, err = p.runJob(ctx, outcome.Job)
			return err
		})
		if ctx.Err() != nil {
			break
		}
		p.outcomes = append(p.outcomes, outcome)
	}
	return p.outcomes
}

// JobOf returns a job that calls an instruction's function, or has the instruction in its loop, or nil.
func (p *Program) JobOf(fn *ir.Func, pc int32) *Job {
	jobs := p.Jobs()
	if i := slices.IndexFunc(jobs, func(j *Job) bool { return j.Func == fn && j.loop != nil && j.loop.contains(pc) }); i >= 0 {
		return jobs[i]
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.reached == nil {
		p.reached = p.findReached(jobs)
	}
	return p.reached[fn]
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
		add(job, job.methods...)
		for _, call := range p.callsOf(job.Func) {
			isCallback := slices.ContainsFunc(job.triggers, func(t trigger) bool { return t.start < call.PC && call.PC < t.pc })
			if len(call.Targets) == 1 && (isCallback || job.loop != nil && job.loop.contains(call.PC)) {
				add(job, call.Targets...)
			}
		}
	}
	for depth := 0; depth < maxJobDepth; depth++ {
		level := queue
		queue = nil
		for _, fn := range level {
			for _, call := range p.callsOf(fn) {
				if len(call.Targets) == 1 && !call.ByName && call.Targets[0].Outer == nil {
					add(reached[fn], call.Targets...)
				}
			}
		}
	}
	return reached
}

// isAmong reports whether a word is in a list with spaces between.
func isAmong(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// isNamed reports whether a class is the one of a row, or lies in its namespace.
func isNamed(class, row string) bool {
	return class == row || strings.HasSuffix(row, `\`) && strings.HasPrefix(class, row)
}

// ShortName returns the name of a function as a message has it: Consumer::run.
func ShortName(fn *ir.Func) string {
	if name := fn.FullName(); name != "" {
		return name[strings.LastIndexByte(name, '\\')+1:]
	}
	return fn.File.Path[strings.LastIndexByte(fn.File.Path, '/')+1:]
}
