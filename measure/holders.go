package measure

import (
	"slices"

	"zvalens/measure/result"
)

// growth is a node of the census over time, with the nodes below it that multiply as it grows.
type growth struct {
	history []*node // its own, at each census
	below   []*growth
	trend   result.Trend
	links   []label // for a chain, the property that joins one object to the next; two if it is held at both ends
	inside  *growth // for a library's collection, the property in which that keeps its entries

	units, objectBytes, dataBytes, opaque, strings []float64 // with those below; arrays are taken at their size on average
}

func (g *growth) last() *node { return g.history[len(g.history)-1] }

func seriesOf[T any](history []T, value func(T) int) []float64 {
	series := make([]float64, len(history))
	for i, item := range history {
		series[i] = float64(value(item))
	}
	return series
}

// slot identifies a property of one object, whatever path leads to it.
type slot struct {
	label
	owner int
}

// histories follows each node of the last census back through the others. The first path to an object can change
// from job to job, so a node that is missing is looked for by its owner.
func histories(censuses []*census) []*growth {
	last := censuses[len(censuses)-1]
	all := make([]*growth, len(last.nodes))
	for i := range all {
		all[i] = &growth{history: make([]*node, len(censuses))}
	}
	for at, c := range censuses {
		bySlot := map[slot]*node{}
		for i := range c.nodes {
			if n := &c.nodes[i]; n.firstOwner != 0 && n.owners == 1 {
				bySlot[slot{n.label, n.firstOwner}] = n
			}
		}
		for i, g := range all {
			n := &last.nodes[i]
			g.history[at] = c.at(n.path)
			if moved := bySlot[slot{n.label, n.firstOwner}]; moved != nil && g.history[at].owners == 0 {
				g.history[at] = moved
			}
		}
	}
	return all
}

// findGrowth returns each holder whose size has moved. One whose owners multiply is only part of the entries of a
// holder above it, unless each of them grows as well.
func (c *code) findGrowth(censuses []*census, t timeline) (found []*growth) {
	all, last := histories(censuses), censuses[len(censuses)-1]
	for _, g := range all {
		for _, n := range g.history {
			g.units = append(g.units, n.units())
		}
		g.objectBytes = seriesOf(g.history, func(n *node) int { return n.objectBytes })
		g.opaque = seriesOf(g.history, func(n *node) int { return n.opaque })
		g.strings = seriesOf(g.history, func(n *node) int { return n.strings })
		g.dataBytes = seriesOf(g.history, func(n *node) int { return n.dataBytes - n.spareBytes })
	}
	for _, g := range slices.Backward(all) {
		g.trend = t.trend(g.units)
		var parent *growth
		if n := g.last(); n.parent != nil {
			parent = all[last.index[n.parent]]
		}
		switch {
		case parent == nil:
		case g.multiplies(t):
			parent.absorb(g)
			continue
		case isRising(g.trend) && g.isChainLink():
			parent.absorb(g)
			parent.links = []label{g.last().label}
			continue
		case isRising(g.trend) && g.last().kind == "collection" && !c.isInProject(g.last().owner) && parent.last().entries[0] == 0 &&
			parent.last().kind != "this":
			parent.absorb(g)
			parent.inside = g
			continue
		}
		if g.trend != flat && !g.isLoading(censuses, t) {
			found = append(found, g)
		}
	}
	return found
}

// multiplies reports whether the node's owners change in number, and it does not grow for any other reason.
func (g *growth) multiplies(t timeline) bool {
	owners := seriesOf(g.history, func(n *node) int { return n.owners })
	first, last := t.from, len(owners)-1
	if slices.Min(owners[first:]) == slices.Max(owners[first:]) {
		return owners[last] > 1 && !isRising(g.trend) && owners[0] != owners[last]
	}
	eachGrows := isRising(g.trend) && owners[first] > 0 && g.units[last]/owners[last] > 2*g.units[first]/owners[first]
	return slices.Max(owners) > 1 && !eachGrows
}

// isChainLink reports whether the same property comes again among what multiplies below it.
func (g *growth) isChainLink() bool {
	found := false
	g.eachBelow(func(below *growth) { found = found || below.last().label == g.last().label })
	return found
}

func (g *growth) eachBelow(visit func(*growth)) {
	for _, below := range g.below {
		visit(below)
		below.eachBelow(visit)
	}
}

func (g *growth) absorb(below *growth) {
	g.below = append(g.below, below)
	for i := range g.units {
		g.units[i] += below.units[i]
		g.objectBytes[i] += below.objectBytes[i]
		g.dataBytes[i] += below.dataBytes[i]
		g.opaque[i] += below.opaque[i]
		g.strings[i] += below.strings[i]
	}
}

// entries returns what the holder gains, and how many it has at each census. In $log[] = [$a, $b] that is one array.
func (g *growth) entries(t timeline) (entry string, counts []float64) {
	entry, counts = "object", seriesOf(g.history, func(n *node) int { return n.objects })
	// Each candidate replaces a deeper one if it has the holder's own trend, or if nothing better has moved.
	isSettled := false
	consider := func(name string, series []float64) {
		if isAlike := t.trend(series) == g.trend; isAlike || !isSettled && slices.Max(series[t.from:]) > slices.Min(series[t.from:]) {
			entry, counts, isSettled = name, series, isAlike
		}
	}
	consider("byte", seriesOf(g.history, func(n *node) int { return n.text }))
	for depth, last := range slices.Backward(g.newEntries()) {
		consider(entryName(last), seriesOf(g.history, func(n *node) int { return n.entries[depth] }))
	}
	if entry != "object" && (isSettled || g.links == nil) {
		return entry, counts
	}
	if g.inside != nil {
		return g.inside.entries(t)
	}
	entry, counts = "object", seriesOf(g.history, func(n *node) int { return n.objects })
	g.eachBelow(func(below *growth) {
		if n := below.last(); slices.Contains(g.links, n.label) {
			if n.kind == "capture" || n.kind == "bound" {
				entry = "closure"
			} else {
				entry = className(n.owner)
			}
			for i, n := range below.history {
				counts[i] += float64(n.owners)
			}
		}
	})
	return entry, counts
}

// newEntries returns the type of what the holder gains at each depth. In a list that has more than doubled, the entry in the
// middle is a new one, at whichever end they are added.
func (g *growth) newEntries() []*path {
	types := g.last().lastEntry
	for depth, count := range g.last().entries {
		if count > 2*g.history[0].entries[depth] {
			types[depth] = g.last().middleEntry[depth]
		}
	}
	return types[:]
}

func entryName(last *path) string {
	switch {
	case last == nil:
		return "value"
	case last.name == "Closure":
		return "closure"
	case slices.Contains([]string{"integer", "double", "boolean", "NULL", "resource (closed)"}, last.name):
		return "value"
	}
	return className(last.name)
}
