package holds

import (
	"context"
	"sync"
	"sync/atomic"

	"zvalens/analysis/ir"
)

// ahead is the graphs that a waiting query has built for the solver that it waits for.
type ahead struct {
	root     *ir.Func
	isHelped atomic.Bool
	graphs   sync.Map // parked, by function
}

// buildAhead goes through the callees breadth first, and so mostly keeps out of the solver's way.
func (p *Program) buildAhead(ctx context.Context, e *epoch) {
	select {
	case <-ctx.Done():
		return
	default:
	}
	a := p.ahead.Load()
	if a == nil || a.isHelped.Swap(true) {
		return
	}
	queue, seen, lists := []*ir.Func{a.root}, map[*ir.Func]bool{a.root: true}, map[**ir.Func]bool{}
	for ; len(queue) > 0 && p.ahead.Load() == a; queue = queue[1:] {
		poll(ctx)
		for _, call := range p.callsAhead(a, queue[0]) {
			if len(call.Targets) > 1 {
				if lists[&call.Targets[0]] {
					continue
				}
				lists[&call.Targets[0]] = true
			}
			for _, fn := range call.Targets {
				if !seen[fn] && knownOf(fn, e) == nil {
					seen[fn], queue = true, append(queue, fn)
				}
			}
		}
	}
}

func (p *Program) callsAhead(a *ahead, fn *ir.Func) []Call {
	if known, ok := p.calls.Load(fn); ok {
		return known.([]Call)
	}
	if fn.Traits&ir.MakesCalls == 0 { // it is done in less time than handing it over takes
		return nil
	}
	defer func() { _ = recover() }() // the solver meets the same fault if it needs this graph, and says whose it is
	g := build(p.Index, fn)
	calls := p.keepCalls(g)
	a.graphs.Store(fn, g.parked())
	return calls
}

func (s *solver) graphOf(fn *ir.Func) (_ *graph, isParked bool) {
	if !s.alone {
		return build(s.Index, fn), false
	}
	if g, ok := s.ahead.Load().graphs.LoadAndDelete(fn); ok {
		return g.(*graph), true
	}
	g := build(s.Index, fn)
	s.keepCalls(g) // the callers of so many will soon be asked for
	return g, false
}
