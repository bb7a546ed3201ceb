package growth

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
)

// A large program has hundreds of loops over rows, and each leads to nearly all of it. So such a loop is run only along the
// shortest ways to by-products, and each function is on the ways of only the few loops that are nearest to it.

// ways is what a run of one loop over rows follows.
type ways struct {
	calls   map[[2]*ir.Func]bool // by caller and callee
	mayKeep bool                 // there is anything to run it for
	left    []skip               // the calls that lead to a by-product, and were left to nearer loops
}

// gap returns the first of the calls that were left, or nil.
func (w *ways) gap() error {
	if w.left == nil {
		return nil
	}
	return &Unseen{w.left[0].at, w.left[0].callee}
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
		isLast := isEnd[v.fn] || p.handsOverClosure(v)
		found[v.job].mayKeep = found[v.job].mayKeep || isLast || v.job.Rows.Each != nil
		for at := v; isLast && at.from != nil; at = at.from {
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

// handsOverClosure reports whether a function gives a new closure to one that may keep it in its object, as a listener.
func (p *Program) handsOverClosure(v *visit) bool {
	isClosure := func(in ir.Instr) bool { return in.Op == ir.Closure }
	return slices.ContainsFunc(v.fn.Code, isClosure) && slices.ContainsFunc(p.callsFrom(v), func(call holds.Call) bool {
		if v.fn.Code[call.PC].Op != ir.Call || len(call.Targets) != 1 {
			return false
		}
		_, start := flow.CalleeOf(v.fn, call.PC)
		return slices.ContainsFunc(v.fn.Code[start:call.PC], isClosure) && (addsTo(call.Targets[0], ir.ThisSlot) || addsTo(call.Targets[0], ir.None))
	})
}

// callsFrom returns the calls that are repeated in a function, and that more than a common name leads from.
func (p *Program) callsFrom(v *visit) []holds.Call {
	return slices.DeleteFunc(slices.Clone(p.Holds.Calls(v.fn)), func(call holds.Call) bool {
		return call.ByName && len(call.Targets) > 1 || v.from == nil && !v.job.Repeats(call.PC)
	})
}
