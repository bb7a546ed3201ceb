package interp

import (
	"math"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// counts is the policy for hints, hovers, dumps and graphs. It assumes nothing and loses no path.
type counts struct {
	*Machine
	NoEvents
	watch      *ir.Func
	observer   Observer
	end        int32 // the first instruction of the root that the observer has no use for; zero for none
	proofSteps int   // instructions read to prove that callees only borrow
}

func (p *counts) Start(m *Machine, root *ir.Func) (Assumptions, Limits) {
	p.Machine, m.watch, m.observer = m, p.watch, p.observer
	own := stepsPerInstr * len(root.Code)
	m.slack = slackPerInstr * min(len(root.Code), maxSlackSize)
	if m.symbolic {
		m.allowHaste(0)
		return 0, Limits{Steps: functionBudget + own, Paths: maxFuncPaths, Resumed: maxScriptDepth}
	}
	if p.observer != nil {
		m.rationing.steps = undecidedBudget + own
	}
	return 0, Limits{Steps: scriptBudget, Paths: maxPaths, Resumed: maxScriptDepth}
}

func (p *counts) Stop() {}

func (p *counts) Chose(heap.Value) {
	if p.Act != p.Root || !p.symbolic || p.Act.Fn.Code[p.Act.PC].Op != ir.Return {
		return
	}
	if observer, ok := p.observer.(ReturnObserver); ok {
		p.show(func() { observer.Returning(p.Machine) })
	}
}

func (p *counts) Ended() {
	if !p.symbolic && p.State.Flow != Throwing { // a fatal error runs no destructor
		p.State.Flow = Running
		p.shutDown()
	}
	p.retire(p.State)
}

func (p *counts) IsDone() bool { return p.end > 0 && p.State.PC >= p.end }

func (*counts) OnlySide(_, _ int32) (int32, bool) { return -1, false }
func (*counts) Prefers(_, _ *State) bool          { return false }
func (*counts) SampleSize() int32                 { return 0 }

// Merge joins the paths that do not differ and, past the bound, those that differ least.
func (p *counts) Merge(group []*State) []*State {
	bound := p.limits.Paths
	if p.Spent() {
		bound = 1
	}
	kept := group[:1]
	for _, st := range group[1:] {
		var closest *State
		least := math.MaxInt
		if len(kept) < bound {
			least = 1 // there is room, so only a path that does not differ matters
		}
		for _, other := range kept {
			distance := 0
			if other.Flow != st.Flow {
				continue
			} else if bound > 1 {
				distance = other.DistanceUpTo(st.Heap, least)
			}
			if distance < least {
				closest, least = other, distance
			}
		}
		if closest != nil {
			p.JoinPaths(closest, st, heap.Branches)
		} else {
			kept = append(kept, st)
		}
	}
	return kept
}

// GoRound runs a loop pass by pass while known values decide it, and then widens it.
func (p *counts) GoRound(l *Loop, group []*State) []*State {
	if l.invariant != nil || l.Undecided && (l.Passes > 2 || p.symbolic) || l.Unsure > exactUnsurePasses ||
		p.symbolic && l.Passes > maxFuncPasses || p.Work > p.limits.Steps*2/3 || p.hurries() ||
		p.observer != nil && l.Passes == maxFuncPasses && !l.hasExit(p.Act.Fn) { // more passes would only make someone wait
		return p.widen(l, group)
	}
	return group
}

func (p *counts) Call(in *ir.Instr, c *Invocation) { p.CallOne(in, c, false) }

func (p *counts) Follows(c *Invocation) bool {
	depth := p.Act.Depth
	if p.symbolic {
		return depth < maxFuncDepth && !p.Act.Runs(c.Fn) && len(c.Fn.Code) < maxFollowedSize
	}
	unsure := 0 // recursion goes on only while it is decided by known values
	for act := p.Act; act != nil && unsure < maxUnsureRecursion; act = act.Parent {
		if act.Fn == c.Fn && act.events != p.events {
			unsure++
		}
	}
	p.Work += depth / 16
	return unsure < maxUnsureRecursion && depth < maxScriptDepth
}

func (p *counts) Skip(c *Invocation) {
	if observer, ok := p.observer.(CalleeObserver); ok && c.Fn != nil {
		observer.Skipped(Spot{p.Act.Fn, p.Act.PC}, c.Fn)
	}
	p.giveToUnfollowed(c, ir.ThisSlot, c.Receiver)
	p.Expose(c.this, heap.UnknownCall)
	for i, arg := range c.Args {
		p.giveToUnfollowed(c, ir.FirstVar+int32(i), arg)
	}
}
