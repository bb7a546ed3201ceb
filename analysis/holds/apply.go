package holds

import (
	"slices"

	"zvalens/analysis/ir"
)

// applyCalls adds an edge for each link that a callee has gained. A closure comes after the calls that may run it.
func (g *graph) applyCalls() {
	for _, closures := range [...]bool{false, true} {
		for i := range g.calls {
			c := &g.calls[i]
			if c.task != nil {
				c.summary = c.task.summary
			}
			if c.ofClosure == closures && c.summary != c.applied && (!closures || c.passed != noNode) {
				g.pc = c.pc
				g.apply(c)
				c.applied, g.cause = c.summary, 0
			}
		}
	}
}

func (g *graph) apply(c *call) {
	s, callback := c.summary, c.callback
	if !c.ofClosure {
		g.applyToArguments(c)
	}
	if c.callback == callback && len(s.Links) == len(c.applied.Links) && (len(s.Links) == 0 || &s.Links[0] == &c.applied.Links[0]) {
		return
	}
	for _, link := range s.Links {
		if link.Via > elements && s.Clears(Stake{AtReceiver | AtArgument, link.Via}) && link.To.Input.IsParam() && link.To.Property == itself && g.has(c, link.From.Input) && !g.has(c, link.To.Input) && !c.applied.has(link) {
			g.clear(g.nodeFor(c, link.From.Input), link.Via, true) // a setter that is given null
		}
		if c.applied.has(link) && c.callback == callback || !g.has(c, link.From.Input) || !g.has(c, link.To.Input) {
			continue
		}
		g.causes = append(g.causes, link)
		g.cause = int32(len(g.causes))
		switch {
		case link == makes && c.supplies:
			g.causes[g.cause-1] = supplies
			g.flow(g.nodes[c.result].contents, c.created)
			fallthrough
		case link == makes:
			g.nodes[c.created].kind = made
			g.mark(c.created)
		default:
			g.applyLink(c, link)
		}
	}
}

// applyLink adds the flow or the store that a link stands for.
func (g *graph) applyLink(c *call, link Link) {
	var holder node
	switch {
	case link.From.Input == Callback:
		holder = g.passedTo(c.callback)
	case link.Is:
		holder = c.result
	case link.From.Input == Result && link.To.Input != Result && link.From.Property != itself:
		// The callee made it. The property may hold an input too, but a store through that is a link of its own.
		holder = g.newNode(made)
		g.fill(c.created, link.From.Property, holder)
	default:
		holder = g.source(c, link)
	}
	held, first := g.target(c, link), len(g.edges)
	switch from, to := link.From, link.To; {
	case link.Is:
		g.flow(holder, held)
	case from.Input != to.Input && (from.Input == Result || from == Port{Input: This} && c.constructs),
		to.Input == Result && c.task == nil && !c.summary.fillsResult(): // an object that holds nothing closes no ring
		g.fill(holder, link.Via, held)
	default:
		g.store(holder, link.Via, held)
	}
	for i := first; i < len(g.edges) && c.task != nil; i++ {
		g.edges[i].isTentative = g.edges[i].kind != loads
	}
}

func (g *graph) source(c *call, link Link) node {
	n := g.nodeFor(c, link.From.Input)
	if link.From.Property == itself {
		return n
	}
	return g.load(n, link.From.Property)
}

func (g *graph) target(c *call, link Link) node {
	n := g.nodeFor(c, link.To.Input)
	switch property := link.To.Property; {
	case property > elements:
		n = g.load(n, property)
	case property == anyName || property == elements && link.Is: // nothing says that it is any that this function knows
		return g.element(n, g.keyName(ir.None))
	}
	if link.Under {
		n = g.element(n, g.keyName(ir.None))
		g.nodes[n].isUnder = true
	}
	return n
}

func (g *graph) applyToArguments(c *call) {
	s := c.summary
	for i, arg := range g.operands[c.first:c.end] {
		if s.Keeps(i) || c.unordered && s.Escapes>>firstParam != 0 {
			g.escape(arg)
		}
		if s.Invokes.Has(s.received(Param(i))) && g.isCallback(arg) && (c.callback == noNode || g.nodes[arg].closure != 0) {
			c.callback = arg
		}
		if g.isParam(arg) {
			g.does |= s.Does & TestsArgument
		}
		if s.Does&GrowsArgument != 0 && g.isParam(arg) && c.result != noNode {
			g.does |= GrowsArgument
		}
	}
	if s.Escapes.Has(This) {
		g.escape(c.receiver)
	}
}

// has reports whether a call has something for an input of its callee.
func (g *graph) has(c *call, i Input) bool {
	switch {
	case i == This:
		return c.receiver != noNode
	case i == Result:
		return c.result != noNode
	case i == Thrown:
		return c.exception != noNode
	case i == Callback:
		return c.callback != noNode
	case i == Trace || i == Stack:
		return !c.ofClosure
	case c.ofClosure && i.IsParam():
		return true
	}
	return slices.ContainsFunc(g.operandsFor(c, i), func(n node) bool { return n != noNode })
}

func (g *graph) operandsFor(c *call, i Input) []node {
	operands := g.operands[c.first:c.end]
	at, takesRest := i.Position(), c.summary.rest != 0 && i >= c.summary.rest
	if !i.IsParam() {
		at, takesRest = int(i-firstCapture), i == inputCount-1
	}
	switch {
	case c.unordered:
		return operands
	case at >= len(operands):
		return nil
	case takesRest:
		return operands[at:]
	}
	return operands[at : at+1]
}

func (g *graph) nodeFor(c *call, i Input) (n node) {
	operands := g.operands[c.first:c.end]
	switch {
	case i == This:
		return c.receiver
	case i == Result:
		return c.created
	case i == Callback:
		return g.returnedBy(c.callback)
	case i == Thrown:
		return c.exception
	case i == Trace:
		n = g.trace()
	case i == Stack:
		n = g.either(g.stack(), c.receiver)
	case c.ofClosure && i.IsParam():
		return c.passed
	default:
		operands = g.operandsFor(c, i)
	}
	for _, operand := range operands {
		n = g.either(n, operand)
	}
	return n
}
