package holds

import (
	"hash/maphash"
	"slices"

	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// Plan says which instructions of a function can have a part in a ring.
type Plan struct {
	Last       int32  // the last one that can close a ring or repeat a copy, or -1
	LastCopy   int32  // the end of the last loop that may copy an array on every pass, or -1
	Properties []Name // that such a ring goes through
	matters    []bool
	wanted     map[int32][]Link
	closures   map[*ir.Func][]Link
}

// EmptyPlan returns a plan in which nothing matters.
func EmptyPlan() *Plan { return &Plan{Last: -1, LastCopy: -1} }

// Matters reports whether an instruction makes, moves or stores a value that may be on a ring. The plan may be nil.
func (p *Plan) Matters(pc int32) bool { return p != nil && int(pc) < len(p.matters) && p.matters[pc] }

// Wanted returns the links of a call's callee that may be on a ring.
func (p *Plan) Wanted(pc int32) []Link {
	if !p.Matters(pc) {
		return nil
	}
	return p.wanted[pc]
}

// Closures returns the links that may be on a ring, for each closure that the function makes.
func (p *Plan) Closures() map[*ir.Func][]Link { return p.closures }

// WantsThrow reports whether a ring may go through the arguments in the trace of what a call throws.
func WantsThrow(wanted []Link) bool { return slices.Contains(wanted, throwsArguments) }

func (f Facts) graphOf(fn *ir.Func) *graph {
	g := f.build(fn, notes{})
	for i := range g.calls {
		g.calls[i].summary = f.known(g.calls[i].callee).summary
	}
	return g
}

// OwnPlan returns the plan for the rings that a function closes for any caller.
func (f Facts) OwnPlan(fn *ir.Func) *Plan {
	g := f.graphOf(fn)
	defer g.release()
	g.applyCalls()
	g.drawArcs()
	g.findCycles()
	g.findCopyingCalls()
	plan := g.plan(func(vertex int32) bool { return g.written[g.component[vertex]] })
	plan.Last, plan.LastCopy = max(plan.Last, g.lastCopy), g.lastCopy
	return plan
}

// PlanFor returns the plan for a callee, of which a caller's ring needs some links.
// Many searches want the same of it, so they share the plan.
func (f Facts) PlanFor(fn *ir.Func, wanted []Link) *Plan {
	key := struct {
		fn    *ir.Func
		links uint64
	}{fn: fn}
	for _, link := range wanted {
		key.links += maphash.Comparable(planSeed, link)
	}
	return f.shared.Get(f.Reader, memo.Declarations, key, func() any { return f.planFor(fn, wanted) }).(*Plan)
}

var planSeed = maphash.MakeSeed()

func (f Facts) planFor(fn *ir.Func, wanted []Link) *Plan {
	g := f.graphOf(fn)
	defer g.release()
	g.applyCalls()
	g.drawArcs()
	g.findPorts()
	// A spare vertex stands for the rest of the caller's ring, so that the wanted links are on a cycle.
	const caller = 1
	summary := f.Summary(fn)
	var sources, targets, beneath uint64
	for _, link := range wanted {
		link = summary.asReceived(link)
		if link.Under {
			beneath |= g.portsLike(link.To)
		} else {
			targets |= g.portsLike(link.To)
		}
		if !link.Is {
			sources |= g.portsLike(link.From)
		} else if link.From.Input == Result {
			g.join(caller, in(g.returned))
		} else {
			g.join(caller, in(g.passed))
		}
	}
	for n, info := range g.nodes {
		if info.kind != variable && g.is[n]&targets|g.under[n]&beneath != 0 {
			g.join(in(node(n)), caller)
		}
	}
	// Only the stores that lead from a wanted port count, and not all that the caller's objects come to hold.
	for i := range g.edges {
		if e := &g.edges[i]; e.kind == stores && (g.is[e.a]|g.under[e.a])&sources != 0 {
			g.join(caller, out(e.a))
		}
	}
	g.dropArcsThroughPorts()
	g.number, g.component = filled(g.number, len(g.first)), filled(g.component, len(g.first))
	g.visit(caller)
	return g.plan(func(vertex int32) bool { return g.component[vertex] == g.component[caller] })
}

// dropArcsThroughPorts ends each way at the first port that it comes to. What that holds is a link of its own.
func (g *graph) dropArcsThroughPorts() {
	for n, info := range g.nodes {
		if info.kind == variable || info.kind == made || g.is[n]|g.under[n] == 0 {
			continue
		}
		for at := g.first[in(node(n))]; at != 0; at = g.arcs[at-1].previous {
			if a := &g.arcs[at-1]; a.to == out(node(n)) {
				a.to = in(node(n))
			}
		}
	}
}

func (g *graph) portsLike(wanted Port) (ports uint64) {
	for i, port := range g.ports {
		if port.covers(wanted) {
			ports |= 1 << i
		}
	}
	return ports
}

func (g *graph) plan(onRing func(vertex int32) bool) *Plan {
	together := func(a, b int32) bool { return onRing(a) && g.component[a] == g.component[b] }
	// A store through a property needs that property's holder too, and so all that flows into that.
	needed := filled(g.held, len(g.nodes))
	g.sweep(func(e *edge) bool {
		switch {
		case e.kind == loads && g.nodes[e.a].isRead && (needed[e.a] != 0 || onRing(in(e.a))):
			return grow(&needed[e.b], 1)
		case e.kind == stores && together(out(e.a), in(e.b)):
			return grow(&needed[e.a], 1)
		case e.kind == needs && onRing(out(e.a)):
			return grow(&needed[e.b], 1)
		}
		return e.kind == flows && needed[e.a] != 0 && grow(&needed[e.b], 1)
	})
	plan := &Plan{Last: -1, matters: make([]bool, len(g.fn.Code)), wanted: map[int32][]Link{}}
	for i := range g.edges {
		e, matters := &g.edges[i], false
		switch e.kind {
		case flows:
			matters = together(in(e.a), in(e.b)) || together(out(e.a), out(e.b)) || needed[e.a] != 0 && !g.nodes[e.a].isRead
		case stores:
			matters = together(out(e.a), in(e.b))
		case marks:
			matters = onRing(in(e.a)) || onRing(out(e.a))
		}
		if isOnRing := matters && e.kind == stores || e.kind == loads && onRing(out(e.a)); isOnRing && e.property > elements && !slices.Contains(plan.Properties, e.property) {
			plan.Properties = append(plan.Properties, e.property)
		}
		if !matters || e.pc < 0 {
			continue
		}
		plan.matters[e.pc], plan.Last = true, max(plan.Last, e.pc)
		if e.cause != 0 && !slices.Contains(plan.wanted[e.pc], g.causes[e.cause-1]) {
			plan.wanted[e.pc] = append(plan.wanted[e.pc], g.causes[e.cause-1])
		}
	}
	for _, c := range g.calls {
		if wanted := plan.wanted[c.pc]; c.ofClosure && wanted != nil {
			if plan.closures == nil {
				plan.closures = map[*ir.Func][]Link{}
			}
			plan.closures[c.fn], plan.Last = wanted, int32(len(g.fn.Code))
		}
	}
	if plan.Last >= 0 {
		plan.Last = g.fn.EndOfLoopsAround(plan.Last)
	}
	return plan
}

// Cut is an instruction that may clear some properties.
type Cut struct {
	PC       int32
	property Name
	callee   *clears
}

// Clears reports whether the instruction may clear a property of any object.
func (c Cut) Clears(stake Stake) bool {
	return c.property == stake.Property || c.property == anyName || c.callee.mayClear(stake.Property)
}

// IsCall reports whether it is a callee that clears.
func (c Cut) IsCall() bool { return c.callee != nil }

// Writes reports whether a function's own code may clear one of some properties.
func (f Facts) Writes(fn *ir.Func, properties []Name) bool {
	written := f.known(callee{fn: fn}).written
	return slices.ContainsFunc(properties, func(name Name) bool {
		return written&name.bits() == name.bits() && slices.ContainsFunc(f.Cuts(fn), func(c Cut) bool { return c.property == name || c.property == anyName })
	})
}

func (g *graph) clearedBits() (bits uint64) {
	for _, c := range g.clears {
		if c.property == anyName {
			return ^uint64(0)
		}
		bits |= c.property.bits()
	}
	return bits
}

// Cuts returns the instructions of a function that may clear a property, by themselves or through a callee.
func (f Facts) Cuts(fn *ir.Func) []Cut {
	return f.cuts.Get(f.Reader, memo.Declarations, fn, func() []Cut { return f.findCuts(fn) })
}

func (f Facts) findCuts(fn *ir.Func) (cuts []Cut) {
	g := f.graphOf(fn)
	defer g.release()
	for _, c := range g.clears {
		cuts = append(cuts, Cut{PC: c.pc, property: c.property})
	}
	for _, c := range g.calls {
		if c.summary.clears != nil {
			cuts = append(cuts, Cut{PC: c.pc, callee: c.summary.clears})
		}
	}
	return cuts
}
