package growth

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
)

// errUndecided says that a job could not be run far enough to see what grows.
var errUndecided = errors.New("running it again and again, to see what grows, takes more steps than the analysis allows")

// Unseen says that a job was run to its end, but without one of its calls.
type Unseen struct {
	Call   interp.Spot // in the user's own code, if there is one on the way
	Callee *ir.Func    // that was not followed
}

func (u *Unseen) Error() string {
	return "the analysis ran out of steps before its call of " + u.Callee.ShortName() + "(), so what grows or is emptied there may be missed"
}

var errNoLoop = errors.New("the worker that a stub gives it has no loop")

// plan says what to run.
type plan struct {
	root          *ir.Func
	loop          *jobs.Loop         // in the root, in a callee of it, or in a driver
	job           *jobs.Job          // nil if no job is in sight
	shared        *index.Class       // whose one object has the writer
	role          string             // why that lasts, if no container says so
	leading       []*ir.Func         // the callees that lead from the root to the loop, or to the writer
	onlyWays      bool               // no other callee is followed for what it may add
	isProbe       bool               // the run ends as soon as it has suspects
	thorough      bool               // every call is followed while the steps last
	keepsSwitches bool               // as a job's run does
	isMeant       func(*Growth) bool // it would be no finding, so that no pass is run for it; may be nil
	witness       *witness           // nil unless someone has asked about one write
	exits         []interp.Spot      // the tests by which a worker ends once a number is huge, which are left undecided
	judged        map[landmark]bool  // the writes that other runs have repeated; this one adds its own
}

func (p *Program) runJob(job *jobs.Job) ([]*Growth, error) {
	switch ways := p.nomineesOf(job.Func.File).ways[idOf(job)]; {
	case ways != nil && !ways.mayKeep:
		return nil, ways.gap()
	case job.Loop != nil:
		return p.runLoop(job, []*ir.Func{job.Func}, map[landmark]bool{})
	case job.Triggers != nil:
		growths, err := p.run(plan{root: job.Func, loop: callbackDriver(job.Triggers), job: job})
		return slices.DeleteFunc(growths, func(g *Growth) bool { return job.Ends && !g.IsStatic && g.static.Prop == nil }), err
	}
	todo, _ := planOf(job)
	return p.run(todo)
}

// suspect is a write in the user's code that has left something after the warm-up, with the call that led to it.
type suspect struct{ write, caller landmark }

func (p *Program) suspectOf(chain []interp.Spot) (s suspect) {
	own := slices.DeleteFunc(chain, func(spot interp.Spot) bool { return !p.Reports(spot.Func.File) })
	if n := len(own); n > 1 {
		return suspect{landmarkOf(own[n-1]), landmarkOf(own[n-2])}
	} else if n > 0 {
		s.write = landmarkOf(own[0])
	}
	return s
}

// probe runs a worker's job only until it has suspects. Hundreds of jobs may share one service, and need not all judge its writes.
func (p *Program) probe(job *jobs.Job) *ran {
	todo, ok := planOf(job)
	if !ok {
		return &ran{err: errNoLoop}
	}
	todo.isProbe = true
	run, _ := p.runOnce(todo)
	return run
}

// judge runs a worker's job to its end, unless earlier jobs have judged all its suspects. It returns the writes that none of them has found.
func (p *Program) judge(job *jobs.Job, suspects []suspect, judged map[suspect]bool) (growths []*Growth, wasRun bool, err error) {
	if !slices.ContainsFunc(suspects, func(s suspect) bool { return !judged[s] && !judged[suspect{write: s.write, caller: s.write}] }) {
		return nil, false, nil
	}
	grows := func(g *Growth) suspect {
		write := p.suspectOf(slices.Clone(g.Chain)).write
		return suspect{write, write} // whoever calls it
	}
	todo, _ := planOf(job)
	run, growths := p.runOnce(todo)
	growths = p.confirm(todo, slices.DeleteFunc(growths, func(g *Growth) bool { return judged[grows(g)] }))
	for _, g := range growths {
		judged[grows(g)] = true
	}
	for _, s := range suspects {
		judged[s] = judged[s] || run.err == nil
	}
	return growths, true, run.err
}

// planOf returns the plan for a job whose code is called by a worker, or by nothing in sight.
func planOf(job *jobs.Job) (_ plan, ok bool) {
	var l *jobs.Loop
	if job.Worker == nil {
		l = driverOf(nil, job.Func, true)
	} else if l = loopIn(job.Worker.Func); l == nil {
		return plan{}, false
	}
	return plan{root: l.Func, loop: l, job: job}, true
}

// isImport reports whether a job, which may be nil, is a loop over rows that may gather them. A generator is written so as not to.
func isImport(job *jobs.Job) bool {
	return job != nil && job.Rows != nil && job.Func.Traits&ir.IsGenerator == 0
}

// place returns a file of the project that a plan belongs to.
func (todo plan) place() *ir.File {
	if todo.job != nil {
		return todo.job.Func.File
	}
	return todo.leading[0].File
}

// runLoop runs a loop from the callers that give it callbacks or objects of their own making, from its object's
// constructor, and from its own function. Where two of them come to the same write, the first knows better.
func (p *Program) runLoop(job *jobs.Job, chain []*ir.Func, judged map[landmark]bool) (growths []*Growth, err error) {
	fn := chain[0]
	var tried []*ir.Func
	var callers []holds.Caller
	if fn.Outer == nil && fn.Name != "" && len(chain) <= maxCallerDepth && job.Rows == nil {
		callers = p.CallersOf(fn)
	}
	for _, caller := range callers {
		outer := caller.Func
		makes := slices.ContainsFunc(outer.Code[:caller.PC], func(in ir.Instr) bool { return in.Op == ir.Closure || in.Op == ir.InitNew })
		if makes && p.Reports(outer.File) && len(jobs.TargetsAt(p.Holds.Calls(outer), caller.PC)) == 1 && !slices.Contains(chain, outer) && !slices.Contains(tried, outer) && len(tried) < maxCallersTried {
			tried = append(tried, outer)
			own := map[landmark]bool{}
			more, err := p.runLoop(job, append([]*ir.Func{outer}, chain...), own)
			if growths = append(growths, more...); err != nil { // no other caller would have more steps for it
				return growths, err
			}
			maps.Copy(judged, own)
		}
	}
	plans := []plan{{root: fn, leading: chain[1:]}}
	if fn.Outer == nil && fn.Class != nil && !fn.IsStatic() && tried == nil {
		if class := p.World.Index.Link(fn.Class); isMakeable(class) && class.Constructor() != nil && class.Constructor().Func != fn {
			body := fmt.Sprintf("%s $object->%s(%s);", construction(class), fn.Name, arguments(fn, "$given"))
			plans = slices.Insert(plans, 0, plan{root: compileFunction("$given", body), leading: chain})
		}
	}
	for _, todo := range plans {
		todo.loop, todo.job, todo.judged = job.Loop, job, judged
		var more []*Growth
		more, err = p.run(todo)
		if growths = append(growths, more...); err != nil || isImport(job) {
			break
		}
	}
	return growths, err
}

func (p *Program) run(todo plan) ([]*Growth, error) {
	run, growths := p.runOnce(todo)
	growths = p.confirm(todo, growths)
	for _, write := range run.judged {
		if todo.judged != nil {
			todo.judged[write] = true
		}
	}
	return growths, run.err
}

// attempt runs a plan. A worker that ends after so many jobs is run again without that limit, and so is told what grows until then.
func (p *Program) attempt(todo plan) (*runner, error) {
	var r *runner
	var err error
	p.Holds.Reader.At(memo.Declarations, func() { // so that the run outlasts an edit to a method that it has not come to
		r = newRunner(p, todo)
		err = interp.Run(p.Holds.Context(), p.World, todo.root, r)
	})
	if err == nil && !r.finished && !r.undecided && r.lastDecided.Func != nil && len(todo.exits) < passes {
		todo.exits = append(slices.Clip(todo.exits), r.lastDecided)
		return p.attempt(todo)
	}
	if errors.Is(err, interp.ErrBudget) {
		r.undecided, err = true, nil
	}
	return r, err
}

func (p *Program) runOnce(todo plan) (*ran, []*Growth) {
	run := &ran{}
	r, err := p.attempt(todo)
	if err != nil {
		return &ran{err: err}, nil
	}
	var all []*Growth
	run.suspects, run.steps, run.hasSwitch = r.suspects, r.steps, r.hasSwitch
	if r.undecided {
		run.err = errUndecided
	} else if all = r.growths(); len(r.skipped) > 0 {
		run.err = &Unseen{r.skipped[0].at, r.skipped[0].callee}
	} else if r.ways != nil {
		run.err = r.ways.gap()
	}
	for e := range r.events {
		if e.change > 0 && e.spot.Func != nil && todo.judged != nil && r.pass > 1 && run.err == nil {
			run.judged = append(run.judged, landmarkOf(e.spot))
		}
	}
	return run, slices.DeleteFunc(all, func(g *Growth) bool {
		call, mayBeRemoved := r.unseenRemover(g)
		if mayBeRemoved && !todo.judged[landmarkOf(g.Write())] {
			run.err = &Unseen{call.at, call.callee}
		}
		return mayBeRemoved || todo.judged[landmarkOf(g.Write())]
	})
}

// confirm runs a plan again, and follows the calls that no summary gives a reason for. One of them may
// still clean up, set a guard or choose the key. Few runs find growth, so this can afford to.
func (p *Program) confirm(todo plan, growths []*Growth) []*Growth {
	if len(growths) == 0 {
		return nil
	}
	todo.thorough = true
	r, err := p.attempt(todo)
	if (err != nil || r.undecided) && todo.onlyWays && len(todo.leading) > 1 { // what the writer alone rules out, no caller brings back
		return p.confirm(p.planOfWriter(todo.leading[len(todo.leading)-1:], todo), growths)
	} else if err != nil || r.undecided {
		return growths
	}
	again := r.growths()
	return slices.DeleteFunc(growths, func(g *Growth) bool {
		_, hasAdded := r.events[event{g.Write(), 1}]
		return (hasAdded || len(r.skipped) == 0) && !slices.ContainsFunc(again, func(other *Growth) bool { return other.Write() == g.Write() })
	})
}
