package holds

import (
	"math/bits"
	"slices"
)

// summarize returns what the graph shows a caller, given its callees' summaries so far, but for links that it has
// returned before. The result lasts until the next call.
func (g *graph) summarize(onlyLinks bool) *Summary {
	g.applyCalls()
	s := &g.summary
	*s = Summary{Links: s.Links[:0], Invokes: g.invokes, Does: g.does, rest: g.rest, isStub: IsStub(g.fn)}
	if size := len(g.nodes) + len(g.edges) + g.escaped; size != g.summarized { // in a recursion, often only what is cleared has changed
		g.summarized = size
		g.summarizeLinks()
	}
	if !onlyLinks {
		g.summarizeClears()
	}
	return s
}

func (g *graph) summarizeLinks() {
	g.findPorts()
	g.findHeld()
	var escaping uint64
	for i := range g.edges {
		if e := &g.edges[i]; e.kind == stores && g.is[e.a]|g.under[e.a] != 0 {
			targets := g.is[e.b] | g.held[in(e.b)]
			for sources := g.is[e.a] | g.under[e.a]; sources != 0; sources &= sources - 1 {
				from := g.ports[bits.TrailingZeros64(sources)]
				link := Link{From: from}
				isDirect := from.Property == itself && g.is[e.a]&(sources&-sources) != 0
				if isDirect {
					link.Via = e.property
				}
				if e.property == inTrace && (!isDirect || from.Input != Result && from.Input != Thrown) {
					continue
				}
				if g.link(link, targets); from.Input != Thrown {
					escaping |= targets
				}
			}
		}
	}
	g.linkGiven(Result, g.returned)
	g.linkGiven(Callback, g.passed)
	escaping |= g.is[g.returned]
	for n := range g.nodes[1:] {
		if g.nodes[n+1].escapes {
			escaping |= g.is[n+1] | g.held[in(node(n+1))]
		}
	}
	for ; escaping != 0; escaping &= escaping - 1 {
		g.summary.Escapes |= 1 << g.ports[bits.TrailingZeros64(escaping)].Input
	}
}

func (g *graph) linkGiven(to Input, n node) {
	g.link(Link{From: Port{Input: to}, Is: true}, g.is[n])
	g.link(Link{From: Port{Input: to}, Is: true, Under: true}, g.under[n])
}

// link adds a link like a given one to each of some ports.
func (g *graph) link(link Link, targets uint64) {
	from, is := link.From, link.Is
	if from.Input == world || from.Input == Trace || from.Input == Stack || from.Input == Callback && !is {
		return
	}
	for rest := targets; rest != 0; rest &= rest - 1 {
		to := g.ports[bits.TrailingZeros64(rest)]
		switch {
		case to.Input == world || to.Input == Thrown || from.Input == Thrown && to.Input != This:
		case to.Input == from.Input && !is && (to.Property <= elements || to.Property == from.Property || from.Property <= anyName):
			// That is a ring of its own, or no more than its input held before.
		case to.Input == Result && (to.Property != itself || link.Under || is && from.Input == Result && !g.returnsNew()):
		case to.Input == Stack && from.Input != Result: // or every caller of a debugging aid would seem to be kept by it
		case to.Input == Callback && from.Input == Callback:
		default:
			link.To = to
			g.summary.Links = append(g.summary.Links, link)
		}
	}
}

// returnsNew reports whether the result may be an object that this function, or a callee, has made.
func (g *graph) returnsNew() bool {
	for n, info := range g.nodes {
		if info.kind == made && g.is[n]&g.is[g.returned] != 0 {
			return true
		}
	}
	return false
}

// A node has two vertices: one that its holders lead to, and one that leads to what is stored through it.
func in(n node) int32  { return 2 * int32(n) }
func out(n node) int32 { return 2*int32(n) + 1 }

func (g *graph) port(p Port) uint64 {
	at := slices.Index(g.ports, p)
	if at < 0 && p.Property > anyName && len(g.ports) >= maxPorts-int(inputCount) {
		return g.port(Port{p.Input, anyName})
	} else if at < 0 {
		at, g.ports = len(g.ports), append(g.ports, p)
	}
	return 1 << at
}

// sweep goes over the edges, forwards and backwards in turn, until visit changes nothing.
func (g *graph) sweep(visit func(e *edge) bool) {
	for changed := true; changed; {
		changed = false
		for i := range g.edges {
			changed = visit(&g.edges[i]) || changed
		}
		if !changed {
			return
		}
		changed = false
		for i := len(g.edges) - 1; i >= 0; i-- {
			changed = visit(&g.edges[i]) || changed
		}
	}
}

func grow(set *uint64, more uint64) bool {
	more &^= *set
	*set |= more
	return more != 0
}

// findPorts works out which ports each node may be. The inputs themselves take the first bits.
func (g *graph) findPorts() {
	g.ports, g.is, g.under = g.ports[:0], filled(g.is, len(g.nodes)), filled(g.under, len(g.nodes))
	if g.returned != noNode {
		g.findReturned()
	}
	for i, n := range g.inputs {
		if n != noNode {
			g.is[n] = g.port(Port{Input: Input(i)})
		}
	}
	direct := uint64(1)<<len(g.ports) - 1
	g.sweep(func(e *edge) bool {
		is, under := g.is[e.b], g.under[e.b]
		if is|under == 0 || e.kind > loads || e.kind == loads && !g.nodes[e.a].isRead {
			return false
		}
		if e.kind == loads {
			owners, property := is&direct, e.property
			if g.nodes[e.a].isElement {
				property = elements
			}
			for is, under = 0, under|is&^direct; owners != 0; owners &= owners - 1 {
				is |= g.port(Port{g.ports[bits.TrailingZeros64(owners)].Input, property})
			}
		}
		changed := grow(&g.is[e.a], is)
		return grow(&g.under[e.a], under) || changed
	})
}

// findReturned makes the Result of those objects that flow into a return and are no property of anything.
func (g *graph) findReturned() {
	result := g.port(Port{Input: Result})
	g.is[g.returned] = result
	g.sweep(func(e *edge) bool { return e.kind == flows && g.is[e.a] != 0 && grow(&g.is[e.b], result) })
	for n, info := range g.nodes {
		if info.kind == variable || info.kind == input || info.isRead && info.kind == found {
			g.is[n] = 0
		}
	}
}

// findHeld works out which ports the objects that are no port themselves come to hold.
func (g *graph) findHeld() {
	g.held = filled(g.held, 2*len(g.nodes))
	g.sweep(func(e *edge) bool {
		changed := false
		switch e.kind {
		case flows:
			changed = grow(&g.held[in(e.a)], g.held[in(e.b)])
			changed = g.growOut(e.b, g.held[out(e.a)]) || changed
		case loads:
			changed = g.growOut(e.b, g.held[out(e.a)])
		case stores:
			// Were the trace of an exception that is stored or logged to count, every caller's arguments would seem to be kept.
			changed = e.property != inTrace && g.growOut(e.a, g.is[e.b]|g.held[in(e.b)])
		}
		return changed
	})
}

func (g *graph) growOut(n node, ports uint64) bool {
	if !grow(&g.held[out(n)], ports) {
		return false
	}
	if kind := g.nodes[n].kind; kind != variable && g.is[n]|g.under[n] == 0 || kind == made && (g.is[n]&1 == 0 || g.returned == noNode) {
		g.held[in(n)] |= ports
	}
	return true
}
