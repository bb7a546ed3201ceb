// Package interp is the abstract interpreter. It runs compiled code on every path at once: exactly
// where the inputs are known, symbolically where they are not.
//
// A Policy makes the choices that execution leaves open. The one for counts is here, and
// over-approximates: whatever might differ becomes unknown. Package search has the one for findings.
package interp

import (
	"context"
	"math"
	"sync"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// World is what a run looks at.
type World struct {
	Index   *index.Index
	Engine  zend.Engine
	Library Library
	Haste   *Haste // or nil
	Source
}

// Source gives the text of compiled files.
type Source interface {
	Text(file *ir.File) []byte
	Line(file *ir.File, offset int32) int
}

// Place returns a span of a file as a place.
func (w World) Place(file *ir.File, span syntax.Span) facts.Place {
	return facts.Place{Path: file.Path, Span: facts.Span{Start: int(span.Start), End: int(span.End)}, Line: w.Line(file, span.Start)}
}

// StatementOf returns the statement that an instruction is part of.
func (w World) StatementOf(spot Spot) facts.Place {
	return w.Place(spot.Func.File, spot.Func.StatementAt(spot.PC))
}

// TextOf returns the source of an instruction's place or call.
func (w World) TextOf(spot Spot) string {
	in := spot.Func.Code[spot.PC]
	return string(w.Text(spot.Func.File)[in.Pos : in.Pos+int32(in.Len)])
}

// Machine is one run.
type Machine struct {
	zend.Memory
	Index *index.Index
	Source
	ctx      context.Context
	shared   heap.Run
	State    *State
	Act      *Activation
	Root     *Activation
	symbolic bool // the root is a function, called by anyone
	policy   Policy
	tracker  Tracker // the policy, if it is one
	assumed  Assumptions
	limits   Limits
	library  Library
	nextPoll int

	slack     int // more steps before the run is stopped
	rationing rationing
	haste     *Haste
	hurryAt   int  // the Work past which it hurries
	looking   bool // the observer is at work, which the budget does not count

	sites                    []site
	now                      heap.Site // zero until the current instruction needs a site
	targets                  []Target
	scratch                  []heap.Value // what the current instructions hold besides their operands
	transit                  heap.ID      // carries a result or an exception out of a call, where joins can see it
	events                   int          // forks and calls of unknown code, so far
	mayThrow                 bool
	probed                   [4]heap.ID // what isset(), empty() and ?? have last looked into, the newest first
	resuming, resumingThrown bool       // a generator is about to find what was sent to it in transit
	finished                 *output    // what the paths that have ended printed
	anyEnded                 bool

	pools       *pools
	holders     map[any]heap.ID
	statics     []heap.ID
	staticTypes map[heap.ID]*ir.Type
	constants   []heap.ID
	literals    []heap.ID

	watch    *ir.Func
	observer Observer
	stamps   int32
}

// Activation is a call in progress. Its variables are in the heap, and so differ by path.
type Activation struct {
	Target
	Parent  *Activation
	shares  *Activation // the scope that an included file runs in
	Frame   heap.ID
	Owner   heap.ID // its generator
	PC      int32
	Depth   int
	argc    int
	orphans int       // the part of the heap's Orphans that its callers may be using
	held    int       // the part of scratch that belongs to its callers
	site    heap.Site // of the call
	events  int       // of the machine when it began
	Guarded bool      // a caller would catch an exception
	global  bool
	busy    bool
	magic   string       // the property that a magic method or hook is running for
	Native  []heap.Value // the arguments of the built-in function that it is calling

	literals []heap.ID  // of an included file
	call     Invocation // the one that it is making
	attempt  attempt    // of its current instruction
	pending  []*State
	sorted   int   // how many of those are in order, the hindmost last
	hindmost int32 // no path is at an earlier instruction
	outcomes []*State
	Loops    []*Loop
}

type pools struct {
	states    heap.Pool[State]
	memos     heap.Pool[memo]
	asked     asked
	functions map[*ir.Instr]resolved // for one run
	frames    []*Activation          // by depth: a call is over before the next at its depth begins
}

func (p *pools) freeFrames() {
	for _, act := range p.frames {
		act.busy = false
	}
}

type site struct {
	fn     *ir.Func
	pc     int32
	caller heap.Site
}

type abort struct{ err error }

var machines = sync.Pool{New: func() any {
	m := &Machine{holders: map[any]heap.ID{}, pools: &pools{}}
	m.shared.Now, m.shared.Poll = m.currentSite, m.poll
	return m
}}

// Run runs fn from its first instruction, under a policy.
func Run(ctx context.Context, world World, fn *ir.Func, policy Policy) (err error) {
	m := machines.Get().(*Machine)
	clear(m.holders)
	if m.pools.functions == nil || len(m.pools.functions) > maxResolved {
		m.pools.functions = map[*ir.Instr]resolved{}
	}
	clear(m.pools.functions)
	world.Index.ReadCode(fn)
	m.pools.states.Reset()
	m.pools.memos.Reset()
	m.pools.asked = asked{}
	m.pools.freeFrames()
	*m = Machine{
		Index: world.Index, Source: world.Source, ctx: ctx, shared: m.shared, pools: m.pools, scratch: m.scratch[:0], holders: m.holders, sites: append(m.sites[:0], site{}), targets: m.targets[:0],
		symbolic: fn.Traits&ir.IsScript == 0, policy: policy, library: world.Library, nextPoll: pollEvery, haste: world.Haste, hurryAt: math.MaxInt,
	}
	m.tracker, _ = policy.(Tracker)
	m.assumed, m.limits = policy.Start(m, fn)
	m.shared.Isolated, m.shared.Coarse = m.Assumes(Isolation), m.Assumes(LinksOnly)
	if m.Assumes(LinksOnly) {
		world.Engine = world.Engine.LinksOnly()
	}
	defer func() {
		if stop := recover(); stop != nil {
			reason, ok := stop.(abort)
			if !ok {
				panic(stop)
			}
			err = reason.err
		}
		if m.hurries() {
			m.haste.Began = true
		}
		policy.Stop()
		m.tracker = nil
		m.shared.OnJoin(nil)
		m.policy, m.Index, m.Source, m.ctx, m.observer, m.Host, m.Act, m.Root = nil, nil, nil, nil, nil, nil, nil, nil
		if len(m.pools.frames) < maxScriptDepth/4 && m.Work < maxPooledWork {
			machines.Put(m)
		}
	}()
	m.Init(m.shared.NewHeap(), world.Engine, tracedHost{host{m}})
	m.State = &State{Heap: m.Heap, foreign: m.symbolic || m.Assumes(Isolation), skipped: m.symbolic}
	m.LostCells = m.symbolic
	m.transit, _ = m.New(heap.Frame, 0, 1)
	m.enterRoot(fn)
	for _, outcome := range m.run(m.Root, 0) {
		m.Use(outcome)
		policy.Ended()
	}
	return nil
}

func (m *Machine) enterRoot(fn *ir.Func) {
	t := Target{Fn: fn, Scope: m.Index.ScopeOf(fn)}
	m.Root = &Activation{Target: t, global: !m.symbolic, argc: -1}
	m.Root.Frame = m.newFrame(t, -1)
	m.Act = m.Root
	if m.symbolic {
		m.bindUnknown()
	}
	m.policy.Entered()
	m.beginStatement()
}

func (m *Machine) Use(st *State) { m.State, m.Heap = st, st.Heap }

func (m *Machine) currentSite() heap.Site {
	if m.now == 0 && m.Act != nil {
		m.now = heap.Site(len(m.sites))
		m.sites = append(m.sites, site{m.Act.Fn, m.Act.PC, m.Act.site})
	}
	return m.now
}

// Spot is an instruction of the user's code.
type Spot struct {
	Func *ir.Func
	PC   int32
}

// Chain returns the calls that led to a site, outermost first, and then the site's own instruction.
// It leaves out the models of built-in classes.
func (m *Machine) Chain(s heap.Site) []Spot {
	if s <= 0 {
		return nil
	}
	chain := m.Chain(m.sites[s].caller)
	if at := m.sites[s]; !IsModel(at.fn) {
		chain = append(chain, Spot{at.fn, at.pc})
	}
	return chain
}

func IsModel(fn *ir.Func) bool { return fn.File.Path == "" }

// RootSite returns the moment in the root that led to a site.
func (m *Machine) RootSite(s heap.Site) heap.Site {
	for m.sites[s].caller != 0 {
		s = m.sites[s].caller
	}
	return s
}

// SpotOf returns the instruction of a site.
func (m *Machine) SpotOf(s heap.Site) Spot { return Spot{m.sites[s].fn, m.sites[s].pc} }
