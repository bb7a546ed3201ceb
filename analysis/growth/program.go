// Package growth finds the holders that grow from job to job. The code nominates them, and running a job several times confirms it.
//
// A holder grows if four things are so. It lasts: census.go reaches it from a static, a service or what was there before the loop.
// A write to it repeats: the run of a job comes to that. The write gains an entry: gains.go, with the keys that labels.go says are new.
// And nothing takes the entry out or bounds the holder: passes.go, once scale.go has made the holder huge.
package growth

import (
	"sync"

	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
)

// Knowledge is what grows in one world, each part worked out when it is first needed. It is safe to share.
type Knowledge struct {
	jobs         *jobs.Knowledge
	outcomes     holds.Once[[]Outcome]
	ofJobs       sync.Map // *holds.Once[Outcome] by *jobs.Job
	wired        sync.Map // *wired by *wiring.Wiring
	shrinkers    holds.Once[map[string][]shrinker]
	emptyRuns    sync.Map // *emptyRun by a plan's key
	staticAdders sync.Map // bool by *ir.Func
	unattended   sync.Map // Outcome by *ir.Func
}

// New returns the knowledge of the world that some jobs are in, which is none yet.
func New(known *jobs.Knowledge) *Knowledge { return &Knowledge{jobs: known} }

// Program answers one query's questions about growth. If that is cancelled, a method panics with holds.Cancelled.
type Program struct {
	*jobs.Program
	*Knowledge
}

// For returns the knowledge for as long as the context of some facts lasts.
func (k *Knowledge) For(facts holds.Facts) *Program { return &Program{k.jobs.Program(facts), k} }

// Outcome is what running a job has shown.
type Outcome struct {
	Job     *jobs.Job
	Growths []*Growth
	Err     error

	suspects []suspect
}

// wired is what follows from the wiring of one project.
type wired struct {
	fingerprint holds.Once[uint64]
	nominated   holds.Once[nominees]
	usersHash   holds.Once[uint64]
}

func (p *Program) wiredOf(file *ir.File) *wired { return entryOf[wired](&p.wired, p.WiringOf(file)) }

func entryOf[T any](table *sync.Map, key any) *T {
	known, ok := table.Load(key)
	if !ok {
		known, _ = table.LoadOrStore(key, new(T))
	}
	return known.(*T)
}

func (p *Program) nomineesOf(file *ir.File) nominees {
	return jobs.Table(p.Program, &p.wiredOf(file).nominated, func() nominees { return p.nominate(p.WiringOf(file)) })
}

// Prepare works out what needs no summary.
func (p *Program) Prepare() {
	p.Jobs()
	jobs.Table(p.Program, &p.shrinkers, p.findShrinkers)
}

// Outcomes runs every job, and returns those that grow or are undecided. Queries that ask at once share the work.
func (p *Program) Outcomes() []Outcome {
	all := p.Jobs()
	for i := 0; i < len(all) && p.outcomes.Known() == nil; i++ {
		entryOf[holds.Once[Outcome]](&p.ofJobs, all[i]).Offer(func() Outcome { return p.outcomeOf(all[i]) })
	}
	return p.outcomes.Get(p.Holds, func() (outcomes []Outcome) {
		judged := map[suspect]bool{}
		for _, job := range all {
			outcome := entryOf[holds.Once[Outcome]](&p.ofJobs, job).Get(p.Holds, func() Outcome { return p.outcomeOf(job) })
			if outcome.suspects != nil {
				if fault := p.Survive(func() {
					if growths, wasRun, err := p.judge(job, outcome.suspects, judged); wasRun {
						outcome.Growths, outcome.Err = growths, err
					}
				}); fault != nil {
					outcome.Err = fault
				}
			}
			if len(outcome.Growths) > 0 || outcome.Err != nil {
				outcomes = append(outcomes, outcome)
			}
		}
		for _, fault := range p.Faults() {
			outcomes = append(outcomes, Outcome{Job: &jobs.Job{Func: fault.Func}, Err: fault.Err})
		}
		return outcomes
	})
}

func (p *Program) outcomeOf(job *jobs.Job) Outcome {
	outcome := Outcome{Job: job}
	outcome.Err = p.Guard(func() (err error) {
		if job.Worker != nil {
			outcome.suspects, err = p.probe(job)
		} else {
			outcome.Growths, err = p.runJob(job)
		}
		return err
	})
	p.Holds.Poll()
	return outcome
}
