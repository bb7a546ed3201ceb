// Package interp is the abstract interpreter. It runs compiled code on every path at once: exactly
// where the inputs are known, symbolically where they are not.
//
// It has two policies. For counts it over-approximates: whatever might differ becomes unknown.
// For findings (Search) it under-approximates: it follows a few real paths and presumes that
// outside code leaves them alone.
package interp

import (
	"context"
	"errors"
	"sync"
	"weak"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// World is what a run looks at.
type World struct {
	Index  *index.Index
	Engine zend.Engine
	Uses   *Uses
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

// ErrBudget says that a run was stopped, so nothing it saw holds for every path.
var ErrBudget = errors.New("it takes more steps than the analysis allows")

// Budgets count steps, so that results repeat. Past its budget a run stops following calls and
// keeps one path; past twice that, it stops.
const (
	scriptBudget   = 1_500_000
	functionBudget = 600 // plus stepsPerInstr for each instruction
	stepsPerInstr  = 24
	hardStopSlack  = 50_000
	maxPaths       = 16 // at one instruction of a script
	maxFuncPaths   = 3
	maxSearchPaths = 4
	maxScriptDepth = 400
	maxFuncDepth   = 3
	maxSearchDepth = 5
	maxNesting     = 1200    // calls that the engine makes, such as destructors, count too
	maxPooledWork  = 200_000 // a machine that has done more has grown, and is not kept
	maxResolved    = 4096
	pollEvery      = 8192
)

// Machine is one run.
type Machine struct {
	zend.Memory
	Index *index.Index
	Source
	uses     *Uses
	ctx      context.Context
	shared   heap.Run
	st       *State
	act      *activation
	root     *activation
	symbolic bool // the root is a function, called by anyone
	budget   int
	nextPoll int
	paths    int

	sites                    []site
	now                      heap.Site // zero until the current instruction needs a site
	targets                  []target
	scratch                  []heap.Value // what the current instructions hold besides their operands
	mail                     heap.ID      // carries a result or an exception out of a call, where joins can see it
	events                   int          // forks and calls of unknown code, so far
	mayThrow                 bool
	resuming, resumingThrown bool    // a generator is about to find what was sent to it in the mail
	finished                 *output // what the paths that have ended printed
	anyEnded                 bool

	pools       *pools
	holders     map[any]heap.ID
	statics     []heap.ID
	staticTypes map[heap.ID]*ir.Type
	literals    []heap.ID

	watch    *ir.Func
	observer Observer
	stamps   int32
	search   *search
}

// activation is a call in progress. Its variables are in the heap, and so differ by path.
type activation struct {
	target
	parent  *activation
	shares  *activation // the scope that an included file runs in
	frame   heap.ID
	owner   heap.ID // its generator
	pc      int32
	depth   int
	argc    int
	orphans int       // the part of the heap's Orphans that its callers may be using
	held    int       // the part of scratch that belongs to its callers
	site    heap.Site // of the call
	events  int       // of the machine when it began
	guarded bool      // a caller would catch an exception
	global  bool
	busy    bool
	magic   string       // the property that a magic method or hook is running for
	native  []heap.Value // the arguments of the built-in function that it is calling

	literals []heap.ID  // of an included file
	call     invocation // the one that it is making
	pending  []*State
	outcomes []*State
	loops    []*loop
}

type pools struct {
	states    heap.Pool[State]
	memos     heap.Pool[memo]
	functions map[*ir.Instr]resolved // for one world
	index     weak.Pointer[index.Index]
	engine    zend.Engine
	frames    []*activation // by depth: a call is over before the next at its depth begins
}

type site struct {
	fn     *ir.Func
	pc     int32
	caller heap.Site
}

type abort struct{ err error }

var machines = sync.Pool{New: func() any {
	m := &Machine{holders: map[any]heap.ID{}, pools: &pools{}}
	m.shared.Now = m.currentSite
	return m
}}

// start runs fn from its first instruction. setup is given the machine before that.
func start(ctx context.Context, world World, fn *ir.Func, setup func(*Machine), done func(*Machine)) (err error) {
	m := machines.Get().(*Machine)
	clear(m.holders)
	if p := m.pools; p.index.Value() != world.Index || p.engine != world.Engine || len(p.functions) > maxResolved {
		p.functions, p.index, p.engine = map[*ir.Instr]resolved{}, weak.Make(world.Index), world.Engine
	}
	m.pools.states.Reset()
	m.pools.memos.Reset()
	for _, act := range m.pools.frames[:min(len(m.pools.frames), maxSearchDepth+1)] {
		act.busy = false
	}
	*m = Machine{
		Index: world.Index, Source: world.Source, uses: world.Uses, ctx: ctx, shared: m.shared, pools: m.pools, scratch: m.scratch[:0], holders: m.holders, sites: append(m.sites[:0], site{}), targets: m.targets[:0],
		symbolic: fn.Traits&ir.IsScript == 0, budget: scriptBudget, paths: maxPaths, nextPoll: pollEvery,
	}
	m.shared.Presume = false
	if m.symbolic {
		m.budget, m.paths = functionBudget+stepsPerInstr*len(fn.Code), maxFuncPaths
	}
	setup(m)
	defer func() {
		if stop := recover(); stop != nil {
			reason, ok := stop.(abort)
			if !ok {
				panic(stop)
			}
			err = reason.err
		}
		done(m)
		m.Index, m.Source, m.ctx, m.observer, m.Host, m.act, m.root = nil, nil, nil, nil, nil, nil, nil
		if len(m.pools.frames) < maxScriptDepth/4 && m.Work < maxPooledWork {
			machines.Put(m)
		}
	}()
	m.Init(m.shared.NewHeap(), world.Engine, host{m})
	m.st = &State{Heap: m.Heap, foreign: m.symbolic || m.Presume, skipped: m.symbolic}
	m.LostCells = m.symbolic
	m.mail, _ = m.New(heap.Frame, 0, 1)
	m.enterRoot(fn)
	for _, outcome := range m.run(m.root, 0) {
		m.use(outcome)
		m.end()
	}
	return nil
}

func (m *Machine) enterRoot(fn *ir.Func) {
	t := target{fn: fn}
	if fn.Class != nil {
		t.scope = m.Index.Link(fn.Class)
	}
	m.root = &activation{target: t, global: !m.symbolic, argc: -1}
	m.root.frame = m.newFrame(t, -1)
	m.act = m.root
	if m.symbolic {
		m.bindUnknown()
	}
	if m.search != nil {
		m.search.this = m.At(m.slot(ir.ThisSlot)).ID
	}
	m.beginStatement()
}

func (m *Machine) use(st *State) { m.st, m.Heap = st, st.Heap }

func (m *Machine) spent() bool { return m.Work > m.budget }

func (m *Machine) poll() {
	m.nextPoll = m.Work + pollEvery
	if err := m.ctx.Err(); err != nil {
		panic(abort{err})
	}
	if m.Work > 2*m.budget+hardStopSlack {
		panic(abort{ErrBudget})
	}
}

func (m *Machine) currentSite() heap.Site {
	if m.now == 0 && m.act != nil {
		m.now = heap.Site(len(m.sites))
		m.sites = append(m.sites, site{m.act.fn, m.act.pc, m.act.site})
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
	if at := m.sites[s]; !isModel(at.fn) {
		chain = append(chain, Spot{at.fn, at.pc})
	}
	return chain
}

func isModel(fn *ir.Func) bool { return fn.File.Path == "" }
