package ir

import "slices"

// classify finds the cycles of the graph, first of the function alone and then with its caller.
func (g *flowGraph) classify() *Flow {
	flow := &Flow{Last: -1}
	assign := func(pc int32, role Role) {
		if flow.Roles == nil {
			flow.Roles = make([]Role, len(g.fn.Code))
		}
		flow.Roles[pc] |= role
	}
	own := len(g.edges)
	for _, role := range [...]Role{OnCycle, OnCallerCycle} {
		written := g.findCycles()
		for _, e := range g.edges[:own] {
			if role == OnCycle && g.group[e.a] == g.group[e.b] && written[g.group[e.a]] && e.pc > flow.Last {
				flow.Last = g.loopEnd(e.pc)
			}
		}
		for _, call := range g.calls {
			throwsIntoCycle := slices.ContainsFunc(g.caught, func(c flowCall) bool {
				return role == OnCycle && written[g.group[c.node]] && g.fn.GuardAt(call.pc).Handler == c.pc
			})
			if written[g.group[call.node]] || throwsIntoCycle {
				assign(call.pc, role)
			}
			if role == OnCycle && slices.ContainsFunc(g.edges[call.first:call.end], func(e flowEdge) bool { return written[g.group[e.b]] }) {
				assign(call.pc, NearCycle)
			}
		}
		g.edges = append(g.edges, g.caller...)
	}
	g.edges = g.edges[:own]
	flow.Last = max(flow.Last, g.lastCopy())
	if flow.Roles == nil && flow.Last < 0 {
		return &noFlow
	}
	return flow
}

var noFlow = Flow{Last: -1}

// findCycles groups the nodes that lie on cycles together, and returns which groups have a write among their edges.
func (g *flowGraph) findCycles() []bool {
	nodes := len(g.fresh)
	g.head, g.next = filled(g.head, nodes, -1), filled(g.next, 2*len(g.edges), -1)
	g.order, g.group, g.stack = filled(g.order, nodes, 0), filled(g.group, nodes, -1), g.stack[:0]
	for i, e := range g.edges { // each edge is two arcs, 2i and 2i+1
		g.next[2*i], g.head[e.a] = g.head[e.a], int32(2*i)
		g.next[2*i+1], g.head[e.b] = g.head[e.b], int32(2*i+1)
	}
	for n := range node(nodes) {
		if g.order[n] == 0 {
			g.visit(n, -1)
		}
	}
	written := make([]bool, nodes)
	for _, e := range g.edges {
		if e.writes && g.group[e.a] == g.group[e.b] {
			written[g.group[e.a]] = true
		}
	}
	return written
}

// visit is Tarjan's search for the parts that no single edge's removal splits. It returns the
// earliest position on the stack that n leads back to.
func (g *flowGraph) visit(n node, from int32) int32 {
	g.stack = append(g.stack, n)
	own := int32(len(g.stack))
	g.order[n] = own
	low := own
	for arc := g.head[n]; arc >= 0; arc = g.next[arc] {
		other := g.edges[arc/2].b
		if arc%2 == 1 {
			other = g.edges[arc/2].a
		}
		switch {
		case arc/2 == from || g.group[other] >= 0:
		case g.order[other] == 0:
			low = min(low, g.visit(other, arc/2))
		default:
			low = min(low, g.order[other])
		}
	}
	if low == own {
		for _, member := range g.stack[own-1:] {
			g.group[member] = n
		}
		g.stack = g.stack[:own-1]
	}
	return low
}

// lastCopy returns the end of the last loop that both writes an element of something and gives it
// another holder or a new value, or -1. No other loop can copy an array on every pass by itself.
func (g *flowGraph) lastCopy() int32 {
	last := int32(-1)
	for pc := int32(0); len(g.loops) > 0 && pc < int32(len(g.fn.Code)); pc++ {
		in := &g.fn.Code[pc]
		isWrite := in.Op == Assign && slices.ContainsFunc(g.fn.Steps(pc), func(step Instr) bool { return step.Op == StepDim }) ||
			in.Op == Send && g.fn.Code[pc-1].Op == InitCall && isAdder(g.fn.Lower(g.fn.Code[pc-1].C))
		if !isWrite || pc < last {
			continue
		}
		if end := g.loopEnd(pc); end > pc && g.isSharedIn(in.C, pc, end) {
			last = end
		}
	}
	return last
}

func (g *flowGraph) isSharedIn(variable Operand, write, end int32) bool {
	code := g.fn.Code
	steps := g.fn.Steps(write)
	property := len(steps) > 0 && steps[0].Op != StepDim
	for pc := code[end].C; pc < end; pc++ {
		in := &code[pc]
		isPlace := in.Op >= Read && in.Op <= Send && in.C == variable && pc != write
		switch next := &code[pc+1]; {
		case isPlace && property && next.Op == steps[0].Op && next.B == steps[0].B && (in.Op == Read || in.Op == Send):
			if whole := len(g.fn.Steps(pc)) < len(steps) || code[write].Op == Send; whole {
				return true
			}
		case isPlace && !next.Op.IsStep() && in.Op == Assign, isPlace && in.Op == Read && len(g.fn.Steps(pc)) < len(steps):
			return true
		case isPlace && !next.Op.IsStep() && in.Op == Send:
			if slices.ContainsFunc(g.calls, func(c flowCall) bool { return c.pc > pc && c.pc < end && code[c.pc].B == in.B }) {
				return true
			}
		case in.B == variable && (in.Op == Assign || in.Op == Move || in.Op == AddElement || in.Op == IterInit || in.Op == Yield || in.Op == Clone):
			return true
		case in.Op == Closure || in.Op == InitMethod && in.B == variable && property:
			return true
		}
	}
	return false
}
