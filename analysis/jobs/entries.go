package jobs

import (
	"slices"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// census is the jobs of a program, and the places where a fault stopped the search for them.
type census struct {
	jobs   []*Job
	faults []Fault
}

func (p *Program) addJobsIn(file *ir.File, all *census) {
	if !p.Reports(file) {
		return
	}
	add := func(place *ir.Func, find func() []*Job) {
		if fault := p.Survive(func() {
			all.jobs = append(all.jobs, slices.DeleteFunc(find(), func(job *Job) bool { return job == nil || p.IsTest(job.Func) })...)
		}); fault != nil {
			all.faults = append(all.faults, Fault{place, fault})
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
		job := &Job{Func: fn, PC: l.Top, Unit: "job", Where: "the loop in " + fn.ShortName(), Loop: l, Rows: l.Rows}
		if jobs = append(jobs, job); l.Rows != nil {
			job.Unit = l.Rows.Unit()
		}
	}
	jobs = append(jobs, p.rowCallbacksOf(fn)...)
	if mayRegister {
		triggers, ends := p.triggersOf(fn)
		if first := slices.IndexFunc(triggers, Trigger.IsJob); first >= 0 {
			where := "the callbacks that " + fn.ShortName() + " registers"
			jobs = append(jobs, &Job{Func: fn, PC: triggers[first].PC, Unit: "event", Where: where, Triggers: triggers, Ends: ends})
		}
	}
	if fn.Class == nil && fn.Name != "" && p.isNamedJob(fn.File, fn.Name) {
		jobs = append(jobs, &Job{Func: fn, PC: -1, Unit: "call", Where: fn.ShortName() + "()", Methods: []*ir.Func{fn}})
	}
	return jobs
}

func (p *Program) isNamedJob(file *ir.File, name string) bool {
	return slices.ContainsFunc(p.ProjectOf(file).Jobs, func(pattern facts.Pattern) bool { return pattern.MatchString(name) })
}

// entriesOf returns the job that a class's methods are, or nil.
func (p *Program) entriesOf(decl *ir.Class) *Job {
	if decl.Key[0] == '@' || decl.Flags&(syntax.Interface|syntax.Trait|syntax.Enum|syntax.Damaged) != 0 {
		return nil
	}
	job := &Job{PC: -1, Class: p.World.Index.Link(decl)}
	if job.Worker, job.Entries = p.WiringOf(decl.File).EntriesOf(job.Class); job.Worker == nil {
		return nil
	}
	for _, entry := range job.Entries {
		job.Methods = append(job.Methods, entry.Func)
	}
	job.Func, job.Unit, job.Where = job.Methods[0], job.Worker.Unit, job.Methods[0].ShortName()+"()"
	return job
}
