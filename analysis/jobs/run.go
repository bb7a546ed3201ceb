package jobs

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// ErrUndecided says that a job could not be run far enough to see what grows.
var ErrUndecided = errors.New("running it again and again, to see what grows, takes more steps than the analysis allows")

// errDeepInLibrary says that the user's own code was run to its end, and some library's was not.
var errDeepInLibrary = errors.New("its calls into libraries go deeper than the analysis follows, so what grows there may be missed")

var errNoLoop = errors.New("the worker that a stub gives it has no loop")

// plan says what to run.
type plan struct {
	root     *ir.Func
	loop     *loop // in the root, in a callee of it, or in a driver
	job      *Job  // nil if no job is in sight
	shared   *index.Class
	leading  []*ir.Func        // the callees that lead from the root to the loop, or to the writer
	onlyWays bool              // no other callee is followed for what it may add
	thorough bool              // every call is followed while the steps last
	judged   map[landmark]bool // the writes that other runs have repeated; this one adds its own
}

func (p *Program) runJob(job *Job) ([]*Growth, error) {
	switch {
	case job.loop != nil:
		return p.runLoop(job, []*ir.Func{job.Func}, map[landmark]bool{})
	case job.triggers != nil:
		growths, err := p.run(plan{root: job.Func, loop: callbackDriver(job.triggers), job: job})
		return slices.DeleteFunc(growths, func(g *Growth) bool { return job.ends && !g.IsStatic && g.static.Prop == nil }), err
	}
	todo, ok := planOf(job)
	if !ok {
		return nil, errNoLoop
	}
	return p.run(todo)
}

// planOf returns the plan for a job whose code is called by a worker, or by nothing in sight.
func planOf(job *Job) (_ plan, ok bool) {
	var l *loop
	if job.worker == nil {
		l = driverOf(nil, job.Func, true)
	} else if l = loopIn(job.worker.Func); l == nil {
		return plan{}, false
	}
	return plan{root: l.fn, loop: l, job: job}, true
}

// confirmOnce confirms the writes of a worker's job that no earlier job has come to, and drops the rest. Many jobs share a service.
func (p *Program) confirmOnce(job *Job, growths []*Growth, confirmed map[interp.Spot]bool) []*Growth {
	todo, _ := planOf(job)
	growths = p.confirm(todo, slices.DeleteFunc(slices.Clone(growths), func(g *Growth) bool { return confirmed[p.ownWrite(g)] }))
	for _, g := range growths {
		confirmed[p.ownWrite(g)] = true
	}
	return growths
}

// ownWrite returns the last instruction on the way to a write that is in the user's own code.
func (p *Program) ownWrite(g *Growth) interp.Spot {
	for _, spot := range slices.Backward(g.Chain) {
		if p.Reports(spot.Func.File) {
			return spot
		}
	}
	return g.Write()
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
func (p *Program) runLoop(job *Job, chain []*ir.Func, judged map[landmark]bool) (growths []*Growth, err error) {
	fn := chain[0]
	var tried []*ir.Func
	var callers []holds.Caller
	if fn.Outer == nil && fn.Name != "" && len(chain) <= maxCallerDepth {
		callers = p.callersOf(fn)
	}
	for _, caller := range callers {
		outer := caller.Func
		makes := slices.ContainsFunc(outer.Code[:caller.PC], func(in ir.Instr) bool { return in.Op == ir.Closure || in.Op == ir.InitNew })
		if makes && p.Reports(outer.File) && len(targetsAt(p.holds.Calls(outer), caller.PC)) == 1 && !slices.Contains(chain, outer) && !slices.Contains(tried, outer) && len(tried) < maxCallersTried {
			tried = append(tried, outer)
			own := map[landmark]bool{}
			more, _ := p.runLoop(job, append([]*ir.Func{outer}, chain...), own)
			growths = append(growths, more...)
			maps.Copy(judged, own)
		}
	}
	plans := []plan{{root: fn, leading: chain[1:]}}
	if fn.Outer == nil && fn.Class != nil && !fn.IsStatic() && tried == nil {
		if class := p.world.Index.Link(fn.Class); isMakeable(class) && class.Constructor() != nil && class.Constructor().Func != fn {
			body := fmt.Sprintf("%s $object->%s(%s);", construction(class), fn.Name, arguments(fn, "$given"))
			plans = slices.Insert(plans, 0, plan{root: compileFunction("$given", body), leading: chain})
		}
	}
	for _, todo := range plans {
		todo.loop, todo.job, todo.judged = job.loop, job, judged
		var more []*Growth
		more, err = p.run(todo)
		if growths = append(growths, more...); err != nil && !errors.Is(err, errDeepInLibrary) {
			break
		}
	}
	return growths, err
}

func (p *Program) run(todo plan) ([]*Growth, error) {
	known, _ := p.emptyRuns.Load(todo.key())
	run, _ := known.(*emptyRun)
	var growths []*Growth
	if run == nil || run.basis != p.basis(todo) {
		run, growths = p.runAnew(todo)
	}
	if todo.job != nil && todo.job.worker == nil { // Outcomes confirms for the rest
		growths = p.confirm(todo, growths)
	}
	for _, write := range run.judged {
		if todo.judged != nil {
			todo.judged[write] = true
		}
	}
	return growths, run.err
}

func (p *Program) runAnew(todo plan) (*emptyRun, []*Growth) {
	r, run, world := newRunner(p, todo), &emptyRun{basis: p.basis(todo), uses: &interp.Uses{}}, p.world
	world.Uses = run.uses
	for _, fn := range append([]*ir.Func{todo.root, todo.loop.fn}, todo.leading...) {
		run.uses.Add(fn)
	}
	err := interp.Run(p.holds.Context(), world, todo.root, r)
	if err != nil && !errors.Is(err, interp.ErrBudget) {
		return &emptyRun{err: err}, nil
	}
	var all []*Growth
	if err != nil || r.undecided {
		r.partial = true
	} else {
		all = r.growths()
	}
	for _, e := range r.events {
		if e.change > 0 && todo.judged != nil && r.pass > 2 && !r.partial {
			run.judged = append(run.judged, landmarkOf(e.spot))
		}
	}
	if len(all) == 0 {
		defer p.emptyRuns.Store(todo.key(), run)
	}
	all = slices.DeleteFunc(all, func(g *Growth) bool { return todo.judged[landmarkOf(g.Write())] })
	sure := slices.DeleteFunc(slices.Clone(all), r.mayBeRemovedUnseen)
	if r.partial || len(sure) < len(all) {
		run.err = ErrUndecided
	} else if r.leftLibrary {
		run.err = errDeepInLibrary
	}
	return run, sure
}

// confirm runs a plan again, and follows the calls that no summary gives a reason for. One of them may
// still clean up, set a guard or choose the key. Few runs find growth, so this can afford to.
func (p *Program) confirm(todo plan, growths []*Growth) []*Growth {
	if len(growths) == 0 {
		return nil
	}
	todo.thorough = true
	r := newRunner(p, todo)
	if err := interp.Run(p.holds.Context(), p.world, todo.root, r); err != nil || r.undecided {
		return growths
	}
	again := r.growths()
	return slices.DeleteFunc(growths, func(g *Growth) bool {
		isSeen := !r.partial && !r.leftLibrary || slices.ContainsFunc(r.events, func(e event) bool { return e.change > 0 && e.spot == g.Write() })
		return isSeen && !slices.ContainsFunc(again, func(other *Growth) bool { return other.Write() == g.Write() })
	})
}
