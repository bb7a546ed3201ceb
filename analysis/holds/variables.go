package holds

import (
	"cmp"
	"math"
	"slices"

	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// This file gives a variable a new node for each new value, so that $x = $x->next() is no cycle. Only
// where an earlier instruction can see a later value, in a loop or through a reference, do they share one.

const forever = math.MaxInt32

func (g *graph) findLoops() {
	g.loops, g.skipped = g.loops[:0], 0
	for _, l := range slices.Backward(flow.Loops(g.fn)) {
		if len(g.loops) == 0 || l.End < g.loops[len(g.loops)-1].Top {
			g.loops = append(g.loops, l)
		}
	}
}

// enterLoop shares the variables that a loop writes, if one starts here.
func (g *graph) enterLoop() {
	if len(g.loops) == 0 || g.loops[len(g.loops)-1].Top != g.pc {
		return
	}
	end := g.loops[len(g.loops)-1].End
	g.loops, g.skipped = g.loops[:len(g.loops)-1], max(g.skipped, end)
	for pc := g.pc; pc < end; pc++ {
		in := &g.fn.Code[pc]
		isWrite := flow.VariableSetAt(g.fn, pc) != ir.None || g.isAddedTo(pc) && in.C >= ir.FirstVar && in.C < g.fn.FirstTemp()
		if isWrite && !g.isFreshEachPass(pc) {
			g.share(in.C, end)
		}
	}
}

// isAddedTo reports whether an instruction gives its place to array_push() or its like.
func (g *graph) isAddedTo(pc int32) bool {
	code := g.fn.Code
	return code[pc].Op == ir.Send && code[pc-1].Op == ir.InitCall && IsAdder(g.fn.Lower(code[pc-1].C))
}

// isFreshEachPass reports whether an instruction gives a foreach its value, which no pass sees from the one before.
func (g *graph) isFreshEachPass(pc int32) bool {
	return g.fn.Code[pc-1].Op == ir.IterNext && g.fn.Code[pc].Op == ir.Assign && !g.fn.Code[pc+1].Op.IsStep()
}

// share makes all that a variable is given before an instruction flow into one node, and returns that.
func (g *graph) share(slot ir.Operand, until int32) node {
	g.renew(slot)
	g.slots[slot].sharedTo = max(g.slots[slot].sharedTo, until)
	return g.slots[slot].node
}

// renew gives a variable a node for values to come, unless it has a shared one.
func (g *graph) renew(slot ir.Operand) {
	if own := &g.slots[slot]; g.pc >= own.sharedTo || own.node == noNode {
		old := own.node
		own.node, own.isAssigned, own.hasValue = g.newNode(variable), true, own.hasValue || old != noNode
		g.flow(own.node, old)
	}
}

func (g *graph) assign(slot ir.Operand, v value, binds bool) {
	own := &g.slots[slot]
	own.origin = cmp.Or(v.origin, own.origin)
	isShared, mayKeepOld := g.pc < own.sharedTo, own.node != noNode && (g.pc < g.skipped || len(g.fn.Guards) > 0)
	if !binds && !isShared && (!mayKeepOld || g.pc > 0 && g.isFreshEachPass(g.pc)) {
		*own = value{typed: v.typed, node: g.mark(v.node), origin: v.origin, place: v.place, isAssigned: true}
		return
	}
	if own.typed == (typed{}) && (own.node == noNode || isShared && !own.hasValue) {
		own.typed = v.typed
	} else if v.node != noNode {
		own.typed = own.or(v.typed)
	}
	if own.hasValue = own.hasValue || v.node != noNode; binds {
		g.share(slot, forever)
	} else if v.node != noNode {
		g.renew(slot)
	}
	g.flow(own.node, v.node)
	switch {
	case binds:
		own.place, own.isBound = v.place, true
	case own.isBound:
		g.writePlace(spot{value: value{place: own.place}}, v)
	default:
		own.place = v.place
	}
}
