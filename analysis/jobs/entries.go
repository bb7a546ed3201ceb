package jobs

import (
	"regexp"
	"slices"

	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// census is the jobs of a program, and the places where a fault stopped the search for them.
type census struct {
	jobs   []*Job
	faults []Outcome
}

func (p *Program) addJobsIn(file *ir.File, all *census) {
	if !p.Reports(file) {
		return
	}
	add := func(place *ir.Func, find func() []*Job) {
		if fault := p.survive(func() {
			all.jobs = append(all.jobs, slices.DeleteFunc(find(), func(job *Job) bool { return job == nil || p.isTest(job.Func) })...)
		}); fault != nil {
			all.faults = append(all.faults, Outcome{Job: &Job{Func: place}, Err: fault})
		}
	}
	mayRegister := namesServer(file)
	for _, fn := range file.Funcs {
		add(fn, func() []*Job { return p.jobsOf(fn, mayRegister) })
	}
	for _, decl := range file.Classes {
		add(file.Main, func() []*Job { return []*Job{p.entriesOf(decl)} })
	}
}

func (p *Program) jobsOf(fn *ir.Func, mayRegister bool) (jobs []*Job) {
	if fn.Flags&syntax.Damaged != 0 {
		return nil // a half-typed line may be the one that cleans up
	}
	for _, l := range p.loopsOf(fn) {
		jobs = append(jobs, &Job{Func: fn, PC: l.top, Unit: "job", Where: "the loop in " + fn.ShortName(), loop: l})
	}
	if mayRegister {
		triggers, ends := p.triggersOf(fn)
		if first := slices.IndexFunc(triggers, trigger.isJob); first >= 0 {
			where := "the callbacks that " + fn.ShortName() + " registers"
			jobs = append(jobs, &Job{Func: fn, PC: triggers[first].pc, Unit: "event", Where: where, triggers: triggers, ends: ends})
		}
	}
	if fn.Class == nil && fn.Name != "" && p.isNamedJob(fn.File, fn.Name) {
		jobs = append(jobs, &Job{Func: fn, PC: -1, Unit: "call", Where: fn.ShortName() + "()", methods: []*ir.Func{fn}})
	}
	return jobs
}

func (p *Program) isNamedJob(file *ir.File, name string) bool {
	return slices.ContainsFunc(p.ProjectOf(file).Jobs, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// entriesOf returns the job that a class's methods are, or nil.
func (p *Program) entriesOf(decl *ir.Class) *Job {
	if decl.Key[0] == '@' || decl.Flags&(syntax.Interface|syntax.Trait|syntax.Enum|syntax.Damaged) != 0 {
		return nil
	}
	job := &Job{PC: -1, class: p.world.Index.Link(decl)}
	if job.worker, job.entries = p.wiredOf(decl.File).EntriesOf(job.class); job.worker == nil {
		return nil
	}
	for _, entry := range job.entries {
		job.methods = append(job.methods, entry.Func)
	}
	job.Func, job.Unit, job.Where = job.methods[0], job.worker.Unit, job.methods[0].ShortName()+"()"
	return job
}
