// Package search is the interpreter's policy for findings. It under-approximates: it follows a few real
// paths, and takes outside code to leave them alone.
package search

import (
	"context"
	"errors"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/zend"
)

// Found is what a ring search of one function has found.
type Found struct {
	Rings  []*Ring
	Broken [][]interp.Spot // the stores that closed a ring that was gone again wherever the function ended
	Cuts   []interp.Spot   // where some path let go of a link while it had a ring, with the calls down to there
	Copies []*Copy
	Err    error
}

// IsEmpty reports whether the search ended and found nothing.
func (f Found) IsEmpty() bool {
	return f.Rings == nil && f.Broken == nil && f.Copies == nil && f.Err == nil
}

// ErrUndecided says that a search left out calls or paths that might have shown a ring.
var ErrUndecided = errors.New("it takes more steps than the analysis allows")

// Query says what to search.
type Query struct {
	Root *ir.Func
	// Through lists callees that are followed whatever they do, down to one whose own rings are wanted too.
	// It shows what the root does with such a ring.
	Through []*ir.Func
	// CleanUps asks for the CleanUp of each ring, which takes longer than finding it.
	CleanUps bool
}

// searcher is the policy and the state of a ring search.
type searcher struct {
	*zend.Memory
	interp.SearchControls
	interp.NoEvents
	Found
	guide
	copies
	walk      walk
	this      heap.ID
	returned  heap.ID // what the root last returned
	closed    [][]interp.Spot
	numbers   map[interp.Spot]int32  // for Links.Made
	linked    int                    // stores that have mattered, on all paths
	inputs    []heap.ID              // of the call that the root is making
	oneInput  map[heap.Site]bool     // the stores that closed a ring to which at most one of those leads
	named     map[heap.ID]bool       // the objects that the root's variables have held
	held      map[heap.ID]bool       // what such a store has stored
	isLink    []bool                 // by site: a store that matters was made there
	onRings   map[heap.Loc]bool      // the slots that a ring has gone through
	closedAt  map[heap.Loc]heap.Site // in a query with Through: the last store that closed a ring in each slot
	subjects  []attempt              // the calls under way, by depth
	fruitless map[attempt]bool
	guards    map[*ir.Func]int // for the ring whose clean-up is sought: see waysToCut
	entries   int              // callees followed, on all paths
	cutsMade  int              // likewise
	trial     *trial
	undecided bool
}

// Run looks for the rings and the copies in loops that some path of a function really makes.
func Run(ctx context.Context, world interp.World, facts holds.Facts, query Query) Found {
	if query.Root.Code == nil || query.Through == nil && !facts.IsNominated(query.Root) {
		return Found{}
	}
	s := &searcher{guide: newGuide(facts, query), numbers: map[interp.Spot]int32{}, oneInput: map[heap.Site]bool{}, named: map[heap.ID]bool{}, held: map[heap.ID]bool{}, onRings: map[heap.Loc]bool{}, closedAt: map[heap.Loc]heap.Site{}, fruitless: map[attempt]bool{}}
	s.loops = flow.Loops(query.Root)
	if s.Err = interp.Run(ctx, world, query.Root, s); s.Err == nil && s.undecided {
		s.Err = ErrUndecided
	}
	for _, chain := range s.closed {
		if !slices.ContainsFunc(s.Rings, func(r *Ring) bool { return slices.Equal(r.Closer, chain) }) {
			s.Broken = append(s.Broken, chain)
		}
	}
	for _, separation := range s.separating {
		if separation.repeated && !separation.spared && separation.Holder != "" {
			s.Copies = append(s.Copies, &separation.Copy)
		}
	}
	return s.Found
}

const assumptions = interp.Isolation | interp.LinksOnly | interp.NoErrors | interp.Hints | interp.Samples | interp.NoDestructors

func (m *searcher) Start(machine *interp.Machine, root *ir.Func) (interp.Assumptions, interp.Limits) {
	m.Memory, m.SearchControls = &machine.Memory, machine
	return assumptions, interp.Limits{Steps: baseSteps + stepsFor(root), Paths: maxPaths, Resumed: maxDepth}
}

// stepsFor allows for a fork copying the function's variables.
func stepsFor(fn *ir.Func) int { return (stepsPerInstr + int(fn.Slots)/16) * len(fn.Code) }

func (m *searcher) Stop() {
	m.undecided = m.undecided || m.Spent()
	m.Memory, m.SearchControls = nil, nil
}

func (m *searcher) Entered() {
	m.this = m.At(m.Slot(ir.ThisSlot)).ID
	for _, slot := range m.Get(m.Outermost().Frame).Slots {
		m.named[m.Deref(slot.Value).ID] = true
	}
}

// IsDone reports whether nothing ahead can close a ring.
func (m *searcher) IsDone() bool { return m.Current().PC > m.last && len(m.Current().Closers) == 0 }
