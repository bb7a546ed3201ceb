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
	"zvalens/analysis/syntax"
)

// ErrUndecided says that a job could not be run far enough to see what grows.
var ErrUndecided = errors.New("running it again and again, to see what grows, takes more steps than the analysis allows")

// plan says what to run.
type plan struct {
	root     *ir.Func
	loop     *loop // in the root, in a callee of it, or in a driver
	job      *Job  // nil if no job is in sight
	shared   *index.Class
	resets   []reset
	leading  []*ir.Func           // the callees that lead from the root to the loop, or to the writer
	onlyWays bool                 // no other callee is followed for what it may add
	judged   map[interp.Spot]bool // the writes that other runs have repeated; this one adds its own
}

func (p *Program) runJob(job *Job) ([]*Growth, error) {
	switch {
	case job.loop != nil:
		return p.runLoop(job, []*ir.Func{job.Func}, map[interp.Spot]bool{})
	case job.triggers != nil:
		return p.run(plan{root: job.Func, loop: callbackDriver(), job: job})
	}
	l := driverOf(job.class, job.methods, true, job.shared)
	todo := plan{root: l.fn, loop: l, job: job}
	if job.runtime != nil {
		todo.resets = job.runtime.resets
	}
	if job.shared && !isMakeable(job.class) {
		todo.shared = job.class
	}
	return p.run(todo)
}

// runLoop runs a loop from the callers that give it callbacks or objects of their own making, from its object's
// constructor, and from its own function. Where two of them come to the same write, the first knows better.
func (p *Program) runLoop(job *Job, chain []*ir.Func, judged map[interp.Spot]bool) (growths []*Growth, err error) {
	fn := chain[0]
	var tried []*ir.Func
	var callers []holds.Caller
	if fn.Outer == nil && fn.Name != "" && len(chain) <= maxCallerDepth {
		callers = p.holds.Callers(fn)
	}
	for _, caller := range callers {
		outer := caller.Func
		makes := slices.ContainsFunc(outer.Code[:caller.PC], func(in ir.Instr) bool { return in.Op == ir.Closure || in.Op == ir.InitNew })
		if makes && p.Reports(outer.File) && len(targetsAt(p.holds.Calls(outer), caller.PC)) == 1 && !slices.Contains(chain, outer) && !slices.Contains(tried, outer) && len(tried) < maxCallersTried {
			tried = append(tried, outer)
			own := map[interp.Spot]bool{}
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
		if growths = append(growths, more...); err != nil {
			break
		}
	}
	return growths, err
}

func (p *Program) run(todo plan) ([]*Growth, error) {
	r := newRunner(p, todo)
	if err := interp.Run(p.holds.Context(), p.world, todo.root, r); err != nil && !errors.Is(err, interp.ErrBudget) {
		return nil, err
	} else if err != nil || r.undecided {
		return nil, ErrUndecided
	}
	all := slices.DeleteFunc(r.growths(), func(g *Growth) bool { return todo.judged[g.Chain[len(g.Chain)-1]] })
	for _, e := range r.events {
		if e.change > 0 && todo.judged != nil && r.pass > 2 && !r.partial {
			todo.judged[e.spot] = true
		}
	}
	sure := slices.DeleteFunc(slices.Clone(all), r.mayBeRemovedUnseen)
	if r.partial || len(sure) < len(all) {
		return sure, ErrUndecided
	}
	return sure, nil
}

func (m *runner) mayBeRemovedUnseen(g *Growth) bool {
	return slices.ContainsFunc(m.unfollowed, func(summary *holds.Summary) bool {
		if g.Prop == nil || g.Prop.Flags&syntax.Static != 0 {
			return summary.Does&holds.ClearsStatic != 0 || !g.IsStatic
		}
		return summary.Clears(stakeIn(holds.NameOf(g.Prop.Name)))
	})
}
