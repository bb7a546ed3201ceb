// Package jobs knows what runs again and again in one process, how long objects live, and what grows from job to job.
// The code nominates jobs and holders; running a job several times confirms that a holder grows.
package jobs

import (
	"cmp"
	"slices"
	"strings"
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
	world   interp.World
	project facts.Project
	inner   func(path string) *facts.Project // the project inside that one which a file belongs to, if any; may be nil
	guard   func(func() error) error         // turns a panic into a *facts.Fault

	jobs       holds.Once[census]
	outcomes   holds.Once[[]Outcome]
	reached    holds.Once[map[*ir.Func]*Job]
	wirings    sync.Map // *wired by *facts.Project
	shrinkers  holds.Once[map[string][]shrinker]
	emptyRuns  sync.Map // *emptyRun by a plan's key
	lifetimes  sync.Map // Lifetime by *index.Class
	waiting    sync.Map // bool by depthKey
	finite     sync.Map // *finiteSet by depthKey
	reported   sync.Map // bool by *ir.File
	unattended sync.Map // Outcome by *ir.Func
}

type depthKey struct {
	fn    *ir.Func
	depth int
}

// New returns the knowledge of a world, which is none yet.
func New(world interp.World, project facts.Project, inner func(string) *facts.Project, guard func(func() error) error) *Knowledge {
	return &Knowledge{world: world, project: project, inner: inner, guard: guard}
}

// Program answers one query's questions about jobs. If that is cancelled, a method panics with holds.Cancelled.
type Program struct {
	*Knowledge
	holds holds.Facts
}

// Program returns the knowledge for as long as the context of some facts lasts.
func (k *Knowledge) Program(facts holds.Facts) *Program { return &Program{k, facts} }

// Job is code that runs again and again in one process.
type Job struct {
	Func  *ir.Func // that has the loop, registers the callbacks, or is the first entry
	PC    int32    // of the loop's start or of a registration; -1 for an entry
	Unit  string   // what one run is for: a job, message or request
	Where string   // such as "the loop in Consumer::run"

	loop     *loop
	triggers []trigger
	ends     bool         // its events come to an end, and only a static outlives them for sure
	class    *index.Class // whose methods are the entries; nil for a function
	methods  []*ir.Func
	worker   *wiring.Worker // that calls them, if they are methods
	entries  []wiring.Entry
	outcome  holds.Once[Outcome]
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

// ProjectOf returns the project that says how the code of a file runs.
func (p *Program) ProjectOf(file *ir.File) *facts.Project {
	if p.inner == nil {
		return &p.project
	}
	return cmp.Or(p.inner(file.Path), &p.project)
}

// wired is the wiring of one project, and what follows from it.
type wired struct {
	*wiring.Wiring
	read        holds.Once[*wired]
	fingerprint uint64
	nominated   holds.Once[nominees]
	usersHash   holds.Once[uint64]
}

// wiredOf returns the wiring of the project that a file belongs to.
func (p *Program) wiredOf(file *ir.File) *wired {
	project := p.ProjectOf(file)
	known, ok := p.wirings.Load(project)
	if !ok {
		known, _ = p.wirings.LoadOrStore(project, &wired{})
	}
	w := known.(*wired)
	return tableOf(p, &w.read, func() *wired {
		w.Wiring = wiring.Read(wiring.Source{Index: p.world.Index, Project: project, IsOwn: p.Reports, IsTest: p.isTest, Poll: p.holds.Poll})
		w.fingerprint = w.Fingerprint()
		return w
	})
}

func (w *wired) nominees(p *Program) nominees {
	return tableOf(p, &w.nominated, func() nominees { return p.nominate(w.Wiring) })
}

// Jobs returns the jobs of the code that is reported on.
func (p *Program) Jobs() []*Job { return p.census().jobs }

func (p *Program) census() census {
	return tableOf(p, &p.jobs, func() (all census) {
		for _, file := range p.world.Index.Files() {
			p.holds.Poll()
			p.addJobsIn(file, &all)
		}
		return all
	})
}

// Prepare works out what needs no summary.
func (p *Program) Prepare() {
	p.Jobs()
	tableOf(p, &p.shrinkers, p.findShrinkers)
}

// Outcomes runs every job, and returns those that grow or are undecided. Queries that ask at once share the work.
func (p *Program) Outcomes() []Outcome {
	run := func(job *Job) Outcome {
		outcome := Outcome{Job: job}
		outcome.Err = p.guard(func() (err error) {
			outcome.Growths, err = p.runJob(job)
			return err
		})
		p.holds.Poll()
		return outcome
	}
	jobs := p.Jobs()
	for i := 0; i < len(jobs) && p.outcomes.Known() == nil; i++ {
		jobs[i].outcome.Offer(func() Outcome { return run(jobs[i]) })
	}
	return p.outcomes.Get(p.holds, func() (outcomes []Outcome) {
		confirmed := map[interp.Spot]bool{}
		for _, job := range jobs {
			outcome := job.outcome.Get(p.holds, func() Outcome { return run(job) })
			if job.worker != nil && outcome.Growths != nil {
				if fault := p.survive(func() { outcome.Growths = p.confirmOnce(job, outcome.Growths, confirmed) }); fault != nil {
					outcome.Growths, outcome.Err = nil, fault
				}
			}
			if len(outcome.Growths) > 0 || outcome.Err != nil {
				outcomes = append(outcomes, outcome)
			}
		}
		return append(outcomes, p.census().faults...)
	})
}

// JobOf returns a job that calls an instruction's function, or has the instruction in its loop, or nil.
func (p *Program) JobOf(fn *ir.Func, pc int32) *Job {
	jobs := p.Jobs()
	if i := slices.IndexFunc(jobs, func(j *Job) bool { return j.Func == fn && j.loop != nil && j.loop.contains(pc) }); i >= 0 {
		return jobs[i]
	}
	return p.reached.Get(p.holds, func() map[*ir.Func]*Job { return p.findReached(jobs) })[fn]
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
		for _, call := range p.holds.Calls(job.Func) {
			isCallback := slices.ContainsFunc(job.triggers, func(t trigger) bool { return t.isJob() && t.start < call.PC && call.PC < t.pc })
			if len(call.Targets) == 1 && (isCallback || job.loop != nil && job.loop.contains(call.PC)) {
				add(job, call.Targets...)
			}
		}
	}
	for depth := 0; depth < maxJobDepth; depth++ {
		level := queue
		queue = nil
		for _, fn := range level {
			for _, call := range p.holds.Calls(fn) {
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
	for at := 0; word != ""; at++ {
		found := strings.Index(list[at:], word)
		if found < 0 {
			break
		}
		at += found
		if end := at + len(word); (at == 0 || list[at-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

// isNamed reports whether a class is the one of a row, or lies in its namespace.
func isNamed(class, row string) bool {
	return class == row || strings.HasSuffix(row, `\`) && strings.HasPrefix(class, row)
}
