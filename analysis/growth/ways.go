package growth

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
)

// A large program has hundreds of loops over rows, and each leads to nearly all of it. So such a loop is run only along the
// shortest ways to by-products, and each function is on the ways of only the few loops that are nearest to it.
// Other loops share out only the tangled core of such a program, which none of them has the steps to go all through.

// ways is what a run of one loop over rows follows.
type ways struct {
	calls   map[[2]uint64]bool // by edge
	mayKeep bool               // there is anything to run it for
	left    *Unseen            // the first call that leads to a by-product, and was left to nearer loops
}

func edge(caller, callee *ir.Func) [2]uint64 { return [2]uint64{caller.ID, callee.ID} }

func (w *ways) gap() error {
	if w.left == nil {
		return nil
	}
	return w.left
}

// visit is a function as one loop comes to it.
type visit struct {
	job     *jobs.Job
	fn      *ir.Func
	from    *visit
	call    int          // which of the callees there it is among
	callees [][]*ir.Func // the targets of each of its calls
}

// wayFinder goes out from all loops at once, breadth first.
type wayFinder struct {
	*Program
	hidden   map[*ir.Func][]*ir.Func // callees that only the wiring shows, by caller
	visits   []*visit
	visitors map[*ir.Func][]*visit
}

func (p *Program) newWayFinder(n *nominees, isWanted func(*jobs.Job) bool) *wayFinder {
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

func (p *Program) findWays(n *nominees) map[jobID]*ways {
	f, found := p.newWayFinder(n, isImport), map[jobID]*ways{}
	for _, start := range f.visits {
		found[idOf(start.job)] = &ways{calls: map[[2]uint64]bool{}}
	}
	f.spread()
	isOnWay := map[*ir.Func]bool{}
	for _, v := range f.visits {
		own, isLast := found[idOf(v.job)], n.has(v.fn, keeper) || f.endsWay(v)
		own.mayKeep = own.mayKeep || isLast || v.job.Rows.Each != nil
		for at := v; isLast && at.from != nil && !own.calls[edge(at.from.fn, at.fn)]; at = at.from {
			own.calls[edge(at.from.fn, at.fn)], isOnWay[at.fn] = true, true
		}
	}
	for _, v := range f.visits {
		f.noteOtherCalls(v, found[idOf(v.job)], isOnWay)
	}
	return found
}

// shareOut returns the nearest of the other loops, for each tangled function that more of them may lead to.
func (p *Program) shareOut(n *nominees) map[uint64][]jobID {
	f, takers := p.newWayFinder(n, func(job *jobs.Job) bool { return job.Loop != nil && !isImport(job) }), map[uint64][]jobID{}
	if len(f.visits) > maxLoopsTried {
		f.spread()
	}
	for _, v := range f.visits {
		if len(f.visitors[v.fn]) == maxLoopsTried && v.from != nil && p.Holds.IsTangled(v.fn) {
			takers[v.fn.ID] = append(takers[v.fn.ID], idOf(v.job))
		}
	}
	return takers
}

func (f *wayFinder) spread() {
	spreads := map[**ir.Func][]*jobs.Job{} // the calls of one name share their list of targets
	for i := 0; i < len(f.visits); i++ {
		v := f.visits[i]
		v.callees = f.calleesOf(v)
		for call, targets := range v.callees {
			if list := &targets[0]; len(targets) > 1 {
				if len(spreads[list]) == maxLoopsTried || slices.Contains(spreads[list], v.job) {
					continue
				}
				spreads[list] = append(spreads[list], v.job)
			}
			for _, callee := range targets {
				if before := f.visitors[callee]; len(before) < maxLoopsTried && f.visitOf(v.job, callee) == nil && (before != nil || f.isProgram(callee)) {
					next := &visit{job: v.job, fn: callee, from: v, call: call}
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
	isFollowed := v.from == nil || own.calls[edge(v.from.fn, v.fn)]
	if !isFollowed && own.left != nil {
		return
	}
	for call, targets := range v.callees {
		for _, callee := range targets {
			if !isOnWay[callee] {
				continue
			}
			if first := f.visitOf(v.job, callee); first == nil && own.left == nil {
				own.left = &Unseen{f.placeOf(v, call), callee}
			} else if first != nil && isFollowed && (first.from != v || first.call != call) { // a second way, which may bring other keys
				own.calls[edge(v.fn, callee)] = true
			}
		}
	}
}

func (f *wayFinder) placeOf(v *visit, call int) interp.Spot {
	if calls := f.sureCalls(v.fn, v.repeats); call < len(calls) {
		return interp.Spot{Func: v.fn, PC: calls[call].PC}
	}
	return interp.Spot{Func: v.fn} // only the wiring shows it
}

func (v *visit) repeats(pc int32) bool { return v.from != nil || v.job.Repeats(pc) }

func anywhere(int32) bool { return true }

var (
	wayEnds = holds.NewFact[*Program](memo.Everything, func(isEnd bool) uint64 { return index.Digest(isEnd) })
	callees = holds.NewFact[*Program](memo.Declarations, func(lists [][]*ir.Func) (digest uint64) {
		for _, list := range lists {
			digest = holds.DigestOfFuncs(digest, list)
		}
		return digest
	}).Cheap()
)

func (f *wayFinder) calleesOf(v *visit) (lists [][]*ir.Func) {
	if v.from == nil {
		lists = f.sureTargets(v.fn, v.repeats)
	} else if first := f.visitors[v.fn][0]; first != v {
		return first.callees
	} else {
		lists = callees.Of(f.Holds, v.fn, func(p *Program, fn *ir.Func) [][]*ir.Func { return p.sureTargets(fn, anywhere) })
	}
	if hidden := f.hidden[v.fn]; hidden != nil {
		return append(slices.Clip(lists), hidden)
	}
	return lists
}

func (p *Program) sureTargets(fn *ir.Func, isWanted func(pc int32) bool) [][]*ir.Func {
	calls := p.Holds.Calls(fn)
	lists := make([][]*ir.Func, 0, len(calls))
	for _, call := range calls {
		if isSure(call) && isWanted(call.PC) {
			lists = append(lists, call.Targets)
		}
	}
	return lists
}

func (p *Program) sureCalls(fn *ir.Func, isWanted func(pc int32) bool) []holds.Call {
	return slices.DeleteFunc(slices.Clone(p.Holds.Calls(fn)), func(call holds.Call) bool { return !isSure(call) || !isWanted(call.PC) })
}

// isSure reports whether more than a common name leads from a call to its targets.
func isSure(call holds.Call) bool {
	return len(call.Targets) == 1 || len(call.Targets) > 1 && !call.ByName
}

func (f *wayFinder) endsWay(v *visit) bool {
	if v.from == nil {
		return f.Holds.Shared(v.job, func() any { return f.keepsByproduct(v.fn) || f.handsOverClosure(v.fn, v.repeats) }).(bool)
	}
	return wayEnds.Of(f.Holds, v.fn, func(p *Program, fn *ir.Func) bool { return p.keepsByproduct(fn) || p.handsOverClosure(fn, anywhere) })
}

// handsOverClosure reports whether a function gives a new closure to one that may keep it in its object, as a listener.
func (p *Program) handsOverClosure(fn *ir.Func, isWanted func(pc int32) bool) bool {
	isClosure := func(in ir.Instr) bool { return in.Op == ir.Closure }
	return slices.ContainsFunc(fn.Code, isClosure) && slices.ContainsFunc(p.sureCalls(fn, isWanted), func(call holds.Call) bool {
		if fn.Code[call.PC].Op != ir.Call || len(call.Targets) != 1 {
			return false
		}
		_, start := flow.CalleeOf(fn, call.PC)
		return slices.ContainsFunc(fn.Code[start:call.PC], isClosure) && (addsTo(call.Targets[0], ir.ThisSlot) || addsTo(call.Targets[0], ir.None))
	})
}
