package holds

import (
	"sync"
	"sync/atomic"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// ahead is the graphs that a waiting query has built for the solver that it waits for.
type ahead struct {
	root     *ir.Func // nil for a group
	isHelped atomic.Bool
	graphs   sync.Map // built, by function
}

// buildAhead goes through the callees breadth first, and so mostly keeps out of the solver's way.
func (f Facts) buildAhead() {
	select {
	case <-f.Context().Done():
		return
	default:
	}
	a := f.ahead.Load()
	if a == nil || a.root == nil || a.isHelped.Swap(true) {
		return
	}
	queue, seen, lists := []*ir.Func{a.root}, map[*ir.Func]bool{a.root: true}, map[**ir.Func]bool{}
	for ; len(queue) > 0 && f.ahead.Load() == a; queue = queue[1:] {
		f.Poll()
		for _, call := range f.callsAhead(a, queue[0]) {
			if len(call.Targets) > 1 {
				if lists[&call.Targets[0]] {
					continue
				}
				lists[&call.Targets[0]] = true
			}
			for _, fn := range call.Targets {
				if !seen[fn] && f.finished(callee{fn: fn}) == nil {
					seen[fn], queue = true, append(queue, fn)
				}
			}
		}
	}
}

// built is a function's graph, and what was read to make it.
type built struct {
	graph    *graph
	reads    memo.Reads
	isParked bool
}

func (f Facts) callsAhead(a *ahead, fn *ir.Func) []Call {
	if known, _, ok := callsOf.Find(f.Reader, index.KeyOf(fn)); ok {
		return known
	}
	if fn.Traits&ir.MakesCalls == 0 { // it is done in less time than handing it over takes
		return nil
	}
	defer func() { _ = recover() }() // the solver meets the same fault if it needs this graph, and says whose it is
	b, calls := f.buildWithCalls(fn)
	a.graphs.Store(fn, built{b.graph.parked(), b.reads, true})
	return calls
}

func (f Facts) buildWithCalls(fn *ir.Func) (b built, calls []Call) {
	b.reads = f.Reader.Collect(memo.Declarations, func() {
		b.graph = f.build(fn, notes{})
		calls = f.callsIn(b.graph)
	})
	callsOf.Keep(f.Reader, index.KeyOf(fn), calls, f.Reader.Seal(b.reads, memo.Result{IsPortable: calls == nil}))
	return b, calls
}

func (s *solver) builtOf(fn *ir.Func) (b built) {
	if !s.hasTurn {
		b.reads = s.Reader.Collect(memo.Declarations, func() { b.graph = s.build(fn, notes{}) })
	} else if known, ok := s.ahead.Load().graphs.LoadAndDelete(fn); ok {
		b = known.(built)
	} else {
		b, _ = s.buildWithCalls(fn) // the callers of so many will soon be asked for
	}
	return b
}
