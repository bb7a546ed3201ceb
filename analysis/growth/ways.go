package growth

import (
	"iter"
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
)

// A large program has hundreds of loops over rows, and each leads to nearly all of it. So such a loop is run only along the
// shortest ways to by-products, and each function is on the ways of only the few loops that are nearest to it.
// Other loops share out only the tangled core of such a program, which none of them has the steps to go all through.

// ways is what a run of one loop over rows follows.
type ways struct {
	calls   map[[2]*ir.Func]bool // by caller and callee
	mayKeep bool                 // there is anything to run it for
	left    *Unseen              // the first call that leads to a by-product, and was left to nearer loops
}

func (w *ways) gap() error {
	if w.left == nil {
		return nil
	}
	return w.left
}

// visit is a function as one loop comes to it.
type visit struct {
	job  *jobs.Job
	fn   *ir.Func
	call int32 // in the function before
	from *visit
}

// wayFinder goes out from all loops at once, breadth first.
type wayFinder struct {
	*Program
	hidden   map[*ir.Func][]*ir.Func // callees that only the wiring shows, by caller
	visits   []*visit
	visitors map[*ir.Func][]*visit
}

func (p *Program) newWayFinder(n nominees, isWanted func(*jobs.Job) bool) *wayFinder {
	f := &wayFinder{Program: p, hidden: map[*ir.Func][]*ir.Func{}, visitors: map[*ir.Func][]*visit{}}
	for _, callee := range n.called {
		for _, caller := range n.hidden[callee] {
			f.hidden[caller] = append(f.hidden[caller], callee)
		}
	}
	for _, job := range p.Jobs() {
		if isWanted(job) {
			f.visits = append(f.visits, &visit{job: job, fn: job.Func})
		}
	}
	return f
}

func (p *Program) findWays(n nominees) map[*jobs.Job]*ways {
	f, found := p.newWayFinder(n, isImport), map[*jobs.Job]*ways{}
	for _, start := range f.visits {
		found[start.job] = &ways{calls: map[[2]*ir.Func]bool{}}
	}
	f.spread()
	isEnd, isOnWay := map[*ir.Func]bool{}, map[*ir.Func]bool{}
	for _, v := range f.visits {
		if _, isKnown := isEnd[v.fn]; !isKnown {
			isEnd[v.fn] = n.keepers[v.fn] || p.keepsByproduct(v.fn)
		}
		own, isLast := found[v.job], isEnd[v.fn] || f.handsOverClosure(v)
		own.mayKeep = own.mayKeep || isLast || v.job.Rows.Each != nil
		for at := v; isLast && at.from != nil; at = at.from {
			own.calls[[2]*ir.Func{at.from.fn, at.fn}], isOnWay[at.fn] = true, true
		}
	}
	for _, v := range f.visits {
		f.noteOtherCalls(v, found[v.job], isOnWay)
	}
	return found
}

// shareOut returns the nearest of the other loops, for each tangled function that more of them may lead to.
func (p *Program) shareOut(n nominees) map[*ir.Func][]*jobs.Job {
	f, takers := p.newWayFinder(n, func(job *jobs.Job) bool { return job.Loop != nil && !isImport(job) }), map[*ir.Func][]*jobs.Job{}
	if len(f.visits) > maxLoopsTried {
		f.spread()
	}
	for _, v := range f.visits {
		if len(f.visitors[v.fn]) == maxLoopsTried && v.from != nil && p.Holds.IsTangled(v.fn) {
			takers[v.fn] = append(takers[v.fn], v.job)
		}
	}
	return takers
}

func (f *wayFinder) spread() {
	spreads := map[**ir.Func][]*jobs.Job{} // the calls of one name share their list of targets
	for i := 0; i < len(f.visits); i++ {
		v := f.visits[i]
		for call := range f.callsFrom(v) {
			if list := &call.Targets[0]; len(call.Targets) > 1 {
				if len(spreads[list]) == maxLoopsTried || slices.Contains(spreads[list], v.job) {
					continue
				}
				spreads[list] = append(spreads[list], v.job)
			}
			for _, callee := range call.Targets {
				if before := f.visitors[callee]; len(before) < maxLoopsTried && f.visitOf(v.job, callee) == nil && (before != nil || f.isProgram(callee)) {
					next := &visit{v.job, callee, call.PC, v}
					f.visitors[callee], f.visits = append(before, next), append(f.visits, next)
				}
			}
		}
	}
}

func (f *wayFinder) visitOf(job *jobs.Job, fn *ir.Func) *visit {
	for _, v := range f.visitors[fn] {
		if v.job == job {
			return v
		}
	}
	return nil
}

// noteOtherCalls goes through the calls that were not the first by which a loop came to a function on some way.
func (f *wayFinder) noteOtherCalls(v *visit, own *ways, isOnWay map[*ir.Func]bool) {
	isFollowed := v.from == nil || own.calls[[2]*ir.Func{v.from.fn, v.fn}]
	if !isFollowed && own.left != nil {
		return
	}
	for call := range f.callsFrom(v) {
		for _, callee := range call.Targets {
			if !isOnWay[callee] {
				continue
			}
			if first := f.visitOf(v.job, callee); first == nil && own.left == nil {
				own.left = &Unseen{interp.Spot{Func: v.fn, PC: call.PC}, callee}
			} else if first != nil && isFollowed && (first.from != v || first.call != call.PC) { // a second way, which may bring other keys
				own.calls[[2]*ir.Func{v.fn, callee}] = true
			}
		}
	}
}

// handsOverClosure reports whether a function gives a new closure to one that may keep it in its object, as a listener.
func (f *wayFinder) handsOverClosure(v *visit) bool {
	isClosure := func(in ir.Instr) bool { return in.Op == ir.Closure }
	if !slices.ContainsFunc(v.fn.Code, isClosure) {
		return false
	}
	for call := range f.callsFrom(v) {
		if v.fn.Code[call.PC].Op != ir.Call || len(call.Targets) != 1 {
			continue
		}
		_, start := flow.CalleeOf(v.fn, call.PC)
		if slices.ContainsFunc(v.fn.Code[start:call.PC], isClosure) && (addsTo(call.Targets[0], ir.ThisSlot) || addsTo(call.Targets[0], ir.None)) {
			return true
		}
	}
	return false
}

// callsFrom yields the calls that are repeated in a function, and that more than a common name leads from.
func (f *wayFinder) callsFrom(v *visit) iter.Seq[holds.Call] {
	return func(yield func(holds.Call) bool) {
		for _, call := range f.Holds.Calls(v.fn) {
			isGuess := call.ByName && len(call.Targets) > 1
			if len(call.Targets) > 0 && !isGuess && (v.from != nil || v.job.Repeats(call.PC)) && !yield(call) {
				return
			}
		}
		if hidden := f.hidden[v.fn]; hidden != nil {
			yield(holds.Call{Targets: hidden})
		}
	}
}
