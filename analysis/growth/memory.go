package growth

import (
	"maps"

	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
	"zvalens/analysis/zend"
)

// Most edits are far from any job. This file lets a later snapshot take over the runs of jobs.

// landmark names an instruction for as long as the body around it is not edited.
type landmark struct {
	function uint64 // its ID, or else where it starts
	name     string
	pc       int32
}

func landmarkOf(spot interp.Spot) landmark {
	if fn := spot.Func; fn.ID == 0 {
		return landmark{uint64(fn.Start), fn.FullName(), spot.PC}
	}
	return landmark{function: spot.Func.ID, pc: spot.PC}
}

// jobID names a job for as long as the body that it is in is not edited.
type jobID uint64

func idOf(job *jobs.Job) jobID { return jobID(mix(job.Func.ID, uint64(job.PC))) }

// ran is what a run shows besides its growths.
type ran struct {
	judged    []landmark
	suspects  []suspect
	steps     int
	hasSwitch bool
	err       error
}

type jobKey struct {
	engine     zend.Engine
	job, given uint64 // digests
}

type writerKey struct {
	engine   zend.Engine
	function uint64
}

var (
	outcomes memo.Query[jobKey, Outcome]
	verdicts memo.Query[jobKey, verdict]
	ofAll    memo.Query[zend.Engine, []Outcome]
	writers  memo.Query[writerKey, Outcome]
)

// remembered returns what a run of a job shows, given some other value with a digest.
func remembered[T any](p *Program, query *memo.Query[jobKey, T], job *jobs.Job, given uint64, run func() T) T {
	r, files := p.Holds.Reader, p.World.Index
	if !r.Records() {
		return run()
	}
	return index.Remember(r, files, query, jobKey{p.World.Engine, index.Digest(job), given}, func() T {
		files.ReadCode(job.Func)
		return run()
	})
}

// repeated returns what grows when a function is called again and again.
func (p *Program) repeated(fn *ir.Func, run func() ([]*Growth, error)) ([]*Growth, error) {
	outcome := index.Remember(p.Holds.Reader, p.World.Index, &writers, writerKey{p.World.Engine, fn.ID}, func() (outcome Outcome) {
		p.World.Index.ReadCode(fn)
		outcome.Growths, outcome.Err = run()
		p.Holds.Poll()
		return outcome
	})
	return outcome.Growths, outcome.Err
}

// judgements is the suspects that the jobs so far have settled.
type judgements struct {
	suspects map[suspect]bool
	digest   uint64
}

// verdict is what judge gives.
type verdict struct {
	growths []*Growth
	wasRun  bool
	err     error
	settled []suspect
}

func (p *Program) verdictOn(job *jobs.Job, suspects []suspect, judged *judgements) verdict {
	if !p.Holds.Reader.Records() {
		growths, wasRun, err := p.judge(job, suspects, judged.suspects)
		return verdict{growths: growths, wasRun: wasRun, err: err}
	}
	v := remembered(p, &verdicts, job, judged.digest+index.Digest(suspects), func() (v verdict) {
		after := maps.Clone(judged.suspects)
		v.growths, v.wasRun, v.err = p.judge(job, suspects, after)
		for s, isSettled := range after {
			if isSettled && !judged.suspects[s] {
				v.settled = append(v.settled, s)
			}
		}
		return v
	})
	for _, s := range v.settled {
		judged.suspects[s] = true
		judged.digest += index.Digest(s)
	}
	return v
}
