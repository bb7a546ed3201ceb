package growth

import (
	"maps"
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
	"zvalens/analysis/wiring"
)

// In an application nearly every summary says that its function may add to something, since nearly every function ends in
// a library that does. This file finds the user's functions that lead to a write which can outlast a worker's job.

// mark says what a function leads to.
type mark uint8

const (
	adder       mark = 1 << iota // a write to a static, to a service or to what one holds, or a stub that keeps something
	untilReset                   // a stub that keeps something only if no kernel resets it
	wired                        // a stub, a facade, a container or a callback that adds, none of which a summary sees through
	remover                      // a facade or a container
	stubRemover                  // a stub that takes something out
	keeper                       // it calls a stub that keeps something itself
)

// nominees is what a run needs to follow, besides what summaries show. It names most functions by their IDs, and so outlasts a move.
type nominees struct {
	marks  map[uint64]mark
	ways   map[jobID]*ways
	takers map[uint64][]jobID // the only loops that look for what a function adds; nil if all do

	hidden map[*ir.Func][]*ir.Func // callers that only the wiring shows, by callee
	called []*ir.Func              // those callees, in order

	// The events with no object that a function leads to, if a listener may add. One is the same whoever announces it,
	// so a run announces it at once, and does not spend its steps on the way to each of a hundred flush() calls.
	implied map[uint64][]string
}

func (n *nominees) has(fn *ir.Func, m mark) bool { return n.marks[fn.ID]&m != 0 }

// tables are those of one project.
type tables struct {
	seeds    holds.Once[[]seed]
	nominees holds.Once[nominees]
}

var nominated = memo.Query[string, nominees]{Depth: memo.Declarations} // by the root of the project

func (p *Program) tablesOf(file *ir.File) *tables {
	known, ok := p.projects.Load(p.WiredAs(file))
	if !ok {
		place, t := &ir.File{Path: file.Path}, &tables{}
		t.seeds.Ask = func(r *memo.Reader) { memo.Owner[*Program](r).seedsOf(place) }
		t.nominees.Ask = func(r *memo.Reader) { memo.Owner[*Program](r).nomineesOf(place) }
		known, _ = p.projects.LoadOrStore(p.WiredAs(file), t)
	}
	return known.(*tables)
}

func (p *Program) seedsOf(file *ir.File) []seed {
	return jobs.Table(p.Program, &p.tablesOf(file).seeds, func() []seed { return p.findSeeds(file) })
}

func (p *Program) nomineesOf(file *ir.File) nominees {
	return jobs.Table(p.Program, &p.tablesOf(file).nominees, func() nominees {
		return index.Remember(p.Holds.Reader, p.World.Index, &nominated, p.WiredAs(file).Root, func() nominees { return p.nominate(p.WiringOf(file), p.seedsOf(file)) })
	})
}

func (p *Program) nominate(w *wiring.Wiring, seeds []seed) nominees {
	n := nominees{marks: map[uint64]mark{}, hidden: map[*ir.Func][]*ir.Func{}, implied: map[uint64][]string{}}
	givers, announcers := map[*ir.Func][]*ir.Func{}, map[string][]*ir.Func{}
	for _, s := range seeds {
		for _, call := range s.hidden {
			if n.hidden[call.callee] == nil {
				n.called = append(n.called, call.callee)
			}
			if n.hidden[call.callee] = append(n.hidden[call.callee], s.fn); call.gives {
				givers[call.callee] = append(givers[call.callee], s.fn)
			}
		}
		for _, event := range s.bare {
			announcers[event] = append(announcers[event], s.fn)
		}
		if s.marks&keeper != 0 {
			n.marks[s.fn.ID] = keeper
		}
	}
	spread := func(m mark, hidden map[*ir.Func][]*ir.Func) {
		var marked []*ir.Func
		for _, s := range seeds {
			if s.marks&m != 0 {
				marked = append(marked, s.fn)
			}
		}
		for fn := range p.withCallers(marked, p.isProgram, hidden) {
			n.marks[fn.ID] |= m
		}
	}
	spread(adder, givers)
	spread(untilReset, givers)
	spread(wired, nil)
	spread(remover, n.hidden)
	spread(stubRemover, n.hidden)
	n.ways, n.takers = p.findWays(&n), p.shareOut(&n)
	for _, event := range slices.Sorted(maps.Keys(announcers)) {
		if slices.ContainsFunc(w.Listeners(event), func(listener wiring.Callback) bool {
			return w.CodeOf(listener) != nil && n.has(w.CodeOf(listener), adder)
		}) {
			for fn := range p.withCallers(announcers[event], p.isProgram, n.hidden) {
				n.implied[fn.ID] = append(n.implied[fn.ID], event)
			}
		}
	}
	return n
}

func (p *Program) ownFiles() []*ir.File {
	return slices.DeleteFunc(p.World.Index.Files(), func(file *ir.File) bool { return !p.Reports(file) })
}

func (p *Program) isProgram(fn *ir.Func) bool { return p.Reports(fn.File) && !p.IsTest(fn) }

type leadingKey struct {
	project string
	callee  *ir.Func
}

// leadsToHidden reports whether a function leads to one that only the wiring calls, such as a listener.
func (m *runner) leadsToHidden(from, to *ir.Func) bool {
	p := m.program
	return p.leading.Get(p.Holds.Reader, memo.Declarations, leadingKey{p.WiredAs(m.place()).Root, to}, func() map[*ir.Func]bool {
		return p.withCallers(m.nominees.hidden[to], p.isProgram, m.nominees.hidden)
	})[from]
}
