package holds

import "slices"

// A summary leaves out a link that closes the function's own ring. In a recursion it may have handed that link to
// its callers before the rest of the ring was known, and they then hand it round among themselves for good.
// One such link can nominate every caller of the recursion. This file takes them back.

// hasWithdrawn reports whether a summary has lost a link that an earlier one had.
func (s *Summary) hasWithdrawn(earlier *Summary) bool {
	return slices.ContainsFunc(earlier.Links, func(l Link) bool { return !s.has(l) && !s.has(l.coarsened()) })
}

// without returns a summary that lacks some links, which is s itself if it has none of them.
func (s *Summary) without(unwanted func(Link) bool) *Summary {
	if !slices.ContainsFunc(s.Links, unwanted) {
		return s
	}
	rest := *s
	rest.Links = slices.DeleteFunc(slices.Clone(s.Links), unwanted)
	return &rest
}

// relink works out again who holds whom in a recursion, now that its own rings are known from the start.
func (s *solver) relink(component []*task) {
	for _, t := range component {
		if t.fn != nil && t.summary != t.gathered {
			t.heldBack = t.gathered.without(t.summary.has)
		}
		unlinked := *t.gathered
		unlinked.Links, unlinked.coarse = nil, false
		t.gathered = &unlinked
		t.summary, t.stale, t.onlyLinks = t.gathered, true, true
		for i := range t.members {
			t.members[i].taken = nil
		}
		if t.fn != nil {
			t.graph.retractLinks()
		}
	}
	s.settle(component)
}

// retractLinks drops the edges that stand for links of the callees in the recursion.
func (g *graph) retractLinks() {
	for i := range g.edges {
		if g.edges[i].isTentative {
			g.edges[i].kind = retracted
		}
	}
	for i := range g.calls {
		if c := &g.calls[i]; c.task != nil {
			c.applied = nothing
		}
	}
	g.summarized = 0
}
