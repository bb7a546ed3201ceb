// Package growth finds the holders that grow from job to job. The code nominates them, and running a job several times confirms it.
//
// A holder grows if four things are so. It lasts: census.go reaches it from a static, a service or what was there before the loop.
// A write to it repeats: the run of a job comes to that. The write gains an entry: gains.go, with the keys that labels.go says are new.
// And nothing takes the entry out or bounds the holder: passes.go, once scale.go has made the holder huge.
package growth

import (
	"slices"
	"sync"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
)

// Knowledge is what grows in one world, each part worked out when it is first needed. It is safe to share.
type Knowledge struct {
	jobs     *jobs.Knowledge
	outcomes holds.Once[outcomeTable]
	ofJobs   sync.Map // *holds.Once[Outcome] by *jobs.Job
	lasting  holds.Once[map[*index.Class]bool]
	projects sync.Map // *tables by *facts.Project

	adderTable memo.Table[any, any]
	leading    memo.Table[leadingKey, map[*ir.Func]bool]
}

// New returns the knowledge of the world that some jobs are in, which is none yet.
func New(known *jobs.Knowledge) *Knowledge {
	k := &Knowledge{jobs: known}
	k.outcomes.Ask = func(r *memo.Reader) { memo.Owner[*Program](r).Outcomes() }
	k.lasting.Ask = func(r *memo.Reader) { memo.Owner[*Program](r).lastingClasses() }
	return k
}

// Program answers one query's questions about growth. If that is cancelled, a method panics with holds.Cancelled.
type Program struct {
	*jobs.Program
	*Knowledge

	staticAdders *memo.Loose // bool by *ir.Func
}

// For returns the knowledge for as long as the context of some facts lasts.
func (k *Knowledge) For(facts holds.Facts) *Program {
	r := facts.Reader
	p := &Program{k.jobs.Program(facts), k, memo.Loosely(&k.adderTable, r)}
	r.Serve(p)
	return p
}

// Outcome is what running a job has shown.
type Outcome struct {
	Job     *jobs.Job
	Growths []*Growth
	Err     error

	suspects []suspect
	length   int // of the probe, in coarse steps, so that a small edit does not change which job judges
}

func entryOf[T any](table *sync.Map, key any) *T {
	known, ok := table.Load(key)
	if !ok {
		known, _ = table.LoadOrStore(key, new(T))
	}
	return known.(*T)
}

type outcomeTable struct {
	all    []Outcome
	byPath map[string][]int
}

// Outcomes runs every job, and returns those that grow or are undecided.
func (p *Program) Outcomes() []Outcome { return p.outcomeTable().all }

// OutcomesIn returns those whose job is in a file, or passes through it on the way to what grows.
func (p *Program) OutcomesIn(file *ir.File) (found []Outcome) {
	table := p.outcomeTable()
	for _, i := range table.byPath[file.Path] {
		found = append(found, table.all[i])
	}
	return found
}

// outcomeTable lets the queries of a single pass share the work.
func (p *Program) outcomeTable() outcomeTable {
	if !p.Holds.Reader.Records() && p.outcomes.Known() == nil {
		for _, job := range p.Jobs() {
			entryOf[holds.Once[Outcome]](&p.ofJobs, job).Offer(p.Holds, func() Outcome { return p.outcomeOf(job) })
		}
	}
	return p.outcomes.Get(p.Holds, func() outcomeTable {
		table := outcomeTable{index.Remember(p.Holds.Reader, p.World.Index, &ofAll, p.World.Engine, p.findOutcomes), map[string][]int{}}
		for i, outcome := range table.all {
			add := func(fn *ir.Func) {
				if list := table.byPath[fn.File.Path]; len(list) == 0 || list[len(list)-1] != i {
					table.byPath[fn.File.Path] = append(list, i)
				}
			}
			add(outcome.Job.Func)
			for _, g := range outcome.Growths {
				for _, spot := range g.Chain {
					add(spot.Func)
				}
			}
		}
		return table
	})
}

func (p *Program) findOutcomes() (found []Outcome) {
	var all []Outcome
	var probes []int
	for i, job := range p.Jobs() {
		if all = append(all, entryOf[holds.Once[Outcome]](&p.ofJobs, job).Get(p.Holds, func() Outcome { return p.outcomeOf(job) })); all[i].suspects != nil {
			probes = append(probes, i)
		}
	}
	// A short job settles a suspect soonest, and has the steps to see all that may empty it.
	slices.SortStableFunc(probes, func(a, b int) int { return all[a].length - all[b].length })
	judged := judgements{suspects: map[suspect]bool{}}
	for _, i := range probes {
		outcome := &all[i]
		if fault := p.Survive(func() {
			if v := p.verdictOn(outcome.Job, outcome.suspects, &judged); v.wasRun {
				outcome.Growths, outcome.Err = v.growths, v.err
			}
		}); fault != nil {
			outcome.Err = fault
		}
	}
	for _, outcome := range all {
		if len(outcome.Growths) > 0 || outcome.Err != nil {
			found = append(found, Outcome{Job: outcome.Job, Growths: outcome.Growths, Err: outcome.Err})
		}
	}
	for _, fault := range p.Faults() {
		found = append(found, Outcome{Job: &jobs.Job{Func: fault.Func}, Err: fault.Err})
	}
	return found
}

func (p *Program) outcomeOf(job *jobs.Job) Outcome {
	outcome := remembered(p, &outcomes, job, 0, func() Outcome { return p.runOrProbe(job) })
	outcome.Job = job
	return outcome
}

func (p *Program) runOrProbe(job *jobs.Job) (outcome Outcome) {
	outcome.Err = p.Guard(func() (err error) {
		if job.Worker != nil {
			run := p.probe(job)
			outcome.suspects, outcome.length, err = run.suspects, run.steps/setUpSteps, run.err
		} else {
			outcome.Growths, err = p.runJob(job)
		}
		return err
	})
	p.Holds.Poll()
	return outcome
}
