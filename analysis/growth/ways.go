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
	found    map[*jobs.Job]*ways
	visits   []*visit
	visitors map[*ir.Func][]*visit
	isOnWay  map[*ir.Func]bool
}

func (p *Program) findWays(n nominees) map[*jobs.Job]*ways {
	f := wayFinder{Program: p, hidden: map[*ir.Func][]*ir.Func{}, found: map[*jobs.Job]*ways{}, visitors: map[*ir.Func][]*visit{}, isOnWay: map[*ir.Func]bool{}}
	for _, callee := range n.called {
		for _, caller := range n.hidden[callee] {
			f.hidden[caller] = append(f.hidden[caller], callee)
		}
	}
	for _, job := range p.Jobs() {
		if isImport(job) {
			f.found[job], f.visits = &ways{calls: map[[2]*ir.Func]bool{}}, append(f.visits, &visit{job: job, fn: job.Func})
		}
	}
	f.spread(n.keepers)
	f.noteOtherCalls()
	return f.found
}

func (f *wayFinder) spread(keepers map[*ir.Func]bool) {
	isEnd, spreads := map[*ir.Func]bool{}, map[**ir.Func][]*jobs.Job{} // the calls of one name share their list of targets
	for i := 0; i < len(f.visits); i++ {
		v, own := f.visits[i], f.found[f.visits[i].job]
		if _, isKnown := isEnd[v.fn]; !isKnown {
			isEnd[v.fn] = keepers[v.fn] || f.keepsByproduct(v.fn)
		}
		isLast := isEnd[v.fn] || f.handsOverClosure(v)
		own.mayKeep = own.mayKeep || isLast || v.job.Rows.Each != nil
		for at := v; isLast && at.from != nil; at = at.from {
			own.calls[[2]*ir.Func{at.from.fn, at.fn}], f.isOnWay[at.fn] = true, true
		}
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
func (f *wayFinder) noteOtherCalls() {
	for _, v := range f.visits {
		own := f.found[v.job]
		isFollowed := v.from == nil || own.calls[[2]*ir.Func{v.from.fn, v.fn}]
		if !isFollowed && own.left != nil {
			continue
		}
		for call := range f.callsFrom(v) {
			for _, callee := range call.Targets {
				if !f.isOnWay[callee] {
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
