package growth

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
)

// A large program has hundreds of loops over rows, and each leads to nearly all of it. So such a loop is run only along the
// shortest ways to by-products, and each function is on the ways of only the few loops that are nearest to it.

// ways is what a run of one loop over rows follows.
type ways struct {
	calls map[[2]*ir.Func]bool // by caller and callee
	left  []skip               // the calls that lead to a by-product, and were left to nearer loops
}

// visit is a function as one loop comes to it.
type visit struct {
	job  *jobs.Job
	fn   *ir.Func
	call int32 // in the function before
	from *visit
}

func (p *Program) findWays(n nominees) map[*jobs.Job]*ways {
	hidden := map[*ir.Func][]*ir.Func{}
	for _, callee := range n.called {
		for _, caller := range n.hidden[callee] {
			hidden[caller] = append(hidden[caller], callee)
		}
	}
	found, visitors := map[*jobs.Job]*ways{}, map[*ir.Func][]*jobs.Job{}
	var queue []*visit
	var refused []visit
	for _, job := range p.Jobs() {
		if isImport(job) {
			found[job], queue = &ways{calls: map[[2]*ir.Func]bool{}}, append(queue, &visit{job: job, fn: job.Func})
		}
	}
	isEnd, isOnWay := map[*ir.Func]bool{}, map[*ir.Func]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if _, isKnown := isEnd[v.fn]; !isKnown {
			isEnd[v.fn] = n.keepers[v.fn] || p.keepsByproduct(v.fn)
		}
		for at := v; isEnd[v.fn] && at.from != nil; at = at.from {
			found[v.job].calls[[2]*ir.Func{at.from.fn, at.fn}], isOnWay[at.fn] = true, true
		}
		for _, call := range append(p.callsFrom(v), holds.Call{Targets: hidden[v.fn]}) {
			for _, callee := range call.Targets {
				switch next, before := (visit{v.job, callee, call.PC, v}), visitors[callee]; {
				case before == nil && !p.isProgram(callee):
				case slices.Contains(before, v.job), len(before) == maxLoopsTried:
					refused = append(refused, next)
				default:
					visitors[callee], queue = append(before, v.job), append(queue, new(next))
				}
			}
		}
	}
	for _, v := range refused {
		own := found[v.job]
		switch {
		case !isOnWay[v.fn]:
		case !slices.Contains(visitors[v.fn], v.job):
			own.left = append(own.left, skip{interp.Spot{Func: v.from.fn, PC: v.call}, v.fn})
		case v.from.from == nil || own.calls[[2]*ir.Func{v.from.from.fn, v.from.fn}]: // a second way, which may bring other keys
			own.calls[[2]*ir.Func{v.from.fn, v.fn}] = true
		}
	}
	return found
}

// callsFrom returns the calls that are repeated in a function, and that more than a common name leads from.
func (p *Program) callsFrom(v *visit) []holds.Call {
	return slices.DeleteFunc(slices.Clone(p.Holds.Calls(v.fn)), func(call holds.Call) bool {
		return call.ByName && len(call.Targets) > 1 || v.from == nil && !v.job.Repeats(call.PC)
	})
}
