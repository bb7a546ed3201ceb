// Package search is the interpreter's policy for findings. It under-approximates: it follows a few real
// paths, and takes outside code to leave them alone.
package search

import (
	"context"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// Found is what a ring search of one function has found.
type Found struct {
	Rings  []*Ring
	Broken [][]interp.Spot // the stores that closed a ring that was gone again wherever the function ended
	Copies []*Copy
	Err    error
}

// IsEmpty reports whether the search ended and found nothing.
func (f Found) IsEmpty() bool {
	return f.Rings == nil && f.Broken == nil && f.Copies == nil && f.Err == nil
}

// searcher is the policy and the state of a ring search.
type searcher struct {
	*interp.Machine
	Found
	closed      [][]interp.Spot
	separating  []*separation
	last        int32 // the root's last instruction that can start anything
	thorough    bool
	callBegan   int // the Work when the root began its call
	this        heap.ID
	unbounded   bool
	copiedAt    []int32 // the root's instructions that have lately separated an array
	lastWrite   heap.Site
	nthWrite    int                // of the arrays that the write at lastWrite has gone through
	copiesAgain bool               // one did on two passes, so more passes may show it copying its own copies
	inputs      []heap.ID          // of the call that the root is making
	oneInput    map[heap.Site]bool // the stores that closed a ring to which at most one of those leads
	loops       [][2]int32         // of the root
}

// Run looks for the rings and the copies in loops that some path of a function really makes.
// It leaves out those that a callee makes by itself, unless thorough.
func Run(ctx context.Context, world interp.World, fn *ir.Func, thorough bool) Found {
	if fn.Code == nil {
		return Found{}
	}
	last := int32(len(fn.Code))
	if !thorough {
		if last = max(fn.Flow().Last, lastCopyingCall(world, fn)); last < 0 {
			return Found{}
		}
	}
	s := &searcher{last: last, thorough: thorough}
	for pc := 0; fn.Traits&ir.HasLoop != 0 && pc < len(fn.Code); pc++ {
		if in := &fn.Code[pc]; in.Op == ir.Loop {
			s.loops = append(s.loops, [2]int32{in.C, int32(pc)})
		}
	}
	s.Err = interp.Run(ctx, world, fn, s)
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

// lastCopyingCall returns the end of the last loop that calls a method which may take a property
// into a variable, grow it and store it back, or -1.
func lastCopyingCall(world interp.World, fn *ir.Func) int32 {
	last, top, end := int32(-1), int32(len(fn.Code)), int32(0)
	for pc := int32(len(fn.Code)) - 1; fn.Traits&ir.HasLoop != 0 && pc >= 0 && last < 0; pc-- {
		switch in := &fn.Code[pc]; {
		case in.Op == ir.Loop && pc < top:
			top, end = in.C, pc
		case pc >= top && in.Op == ir.InitMethod && ir.IsConst(in.C):
			world.Uses.AddName(fn.Lower(in.C))
			if methods := world.Index.MethodsNamed(fn.Lower(in.C)); slices.ContainsFunc(methods[:min(len(methods), maxCandidates)], mayCopyProperty) {
				last = end
			}
		}
	}
	return last
}

func mayCopyProperty(fn *ir.Func) bool {
	const needed = ir.WritesLocalArray | ir.StoresValue | ir.UsesThis
	return fn.Traits&needed == needed && len(fn.Code) < maxSearchSize
}

func (m *searcher) Start(machine *interp.Machine, root *ir.Func) (interp.Assumptions, interp.Limits) {
	m.Machine = machine
	return interp.Isolation | interp.LinksOnly | interp.NoErrors | interp.Hints | interp.Samples,
		interp.Limits{Steps: searchBudget + searchStepsPerInstr*len(root.Code), Paths: maxSearchPaths, Resumed: maxSearchDepth}
}

func (m *searcher) Stop() { m.Machine = nil }

func (m *searcher) Entered() { m.this = m.At(m.Slot(ir.ThisSlot)).ID }

// IsDone reports whether nothing ahead can close a ring.
func (m *searcher) IsDone() bool { return m.State.PC > m.last && len(m.State.Closers) == 0 }
