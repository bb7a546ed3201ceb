package holds

// components finds the cycles among a graph's vertices.
type components struct {
	arcs              []arc
	first             []int32 // by vertex: one past its last arc
	number, component []int32
	stack             []int32
	written           []bool // by component: a store is among its arcs
}

type arc struct{ to, previous int32 }

func (c *components) join(from, to int32) {
	c.arcs = append(c.arcs, arc{to, c.first[from]})
	c.first[from] = int32(len(c.arcs))
}

// drawArcs points each vertex at those that an object there may hold, or be. The vertices of noNode are spare.
func (g *graph) drawArcs() {
	g.arcs, g.first = g.arcs[:0], filled(g.first, 2*len(g.nodes))
	for n, info := range g.nodes {
		if info.kind != variable {
			g.join(in(node(n)), out(node(n)))
		}
	}
	for i := range g.edges {
		switch e := &g.edges[i]; e.kind {
		case flows:
			g.join(in(e.a), in(e.b))
			g.join(out(e.b), out(e.a))
		case loads:
			g.join(out(e.b), out(e.a))
		case stores:
			g.join(out(e.a), in(e.b))
		}
	}
}

// findCycles marks the components that have a store which may close a cycle, and reports whether there is one.
func (g *graph) findCycles() (found bool) {
	vertices := len(g.first)
	g.number, g.component, g.written = filled(g.number, vertices), filled(g.component, vertices), filled(g.written, vertices+1)
	for i := range g.edges {
		if e := &g.edges[i]; e.kind == stores && !e.fills {
			if g.number[out(e.a)] == 0 {
				g.visit(out(e.a))
			}
			if g.component[out(e.a)] == g.component[in(e.b)] {
				g.written[g.component[out(e.a)]], found = true, true
			}
		}
	}
	return found
}

// visit is Tarjan's algorithm. A vertex's number is its position on the stack, plus one.
func (c *components) visit(v int32) int32 {
	c.stack = append(c.stack, v)
	own := int32(len(c.stack))
	c.number[v] = own
	low := own
	for at := c.first[v]; at != 0; at = c.arcs[at-1].previous {
		switch next := c.arcs[at-1].to; {
		case c.number[next] == 0:
			low = min(low, c.visit(next))
		case c.component[next] == 0:
			low = min(low, c.number[next])
		}
	}
	if low == own {
		for _, member := range c.stack[own-1:] {
			c.component[member] = v + 1
		}
		c.stack = c.stack[:own-1]
	}
	return low
}

func (g *graph) isNominated() bool {
	if g.findCopyingCalls(); g.lastCopy >= 0 {
		return true
	}
	for i := range g.edges {
		if g.edges[i].kind == stores && !g.edges[i].fills {
			g.drawArcs()
			return g.findCycles()
		}
	}
	return false
}
