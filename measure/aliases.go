package measure

import (
	"cmp"
	"math"
	"slices"

	"zvalens/analysis/sites"
)

// withoutAliases joins holders that are one: an array and a copy of it that nothing adds to, and the two ends of a chain.
func (v *verdict) withoutAliases(growths []*growth, t timeline) (kept []*growth) {
	directness := map[*growth]sites.How{}
	for _, g := range growths {
		directness[g] = sites.Resets
		if adders := v.watcher.code.addersOf(v.active, g.last().label); len(adders) > 0 {
			directness[g] = adders[0].How
		}
	}
	slices.SortStableFunc(growths, func(a, b *growth) int { return cmp.Compare(directness[a], directness[b]) })
	for _, g := range growths {
		i := slices.IndexFunc(kept, func(other *growth) bool {
			return g.isOtherEndOf(other) || directness[other] == sites.Appends && directness[g] != sites.Appends && g.isCopyOf(other, t)
		})
		if i < 0 {
			kept = append(kept, g)
		} else {
			kept[i].join(g)
		}
	}
	return kept
}

func (g *growth) isOtherEndOf(other *growth) bool {
	return g.links != nil && other.links != nil && g.links[0].owner == other.links[0].owner && g.last().parent == other.last().parent
}

// isCopyOf reports whether two holders have had the same entries throughout, give or take those of one job.
func (g *growth) isCopyOf(other *growth, t timeline) bool {
	own := func(n *node) float64 { return n.units() - float64(n.objects) } // an object is counted for only one of them
	perJob := t.rate(other.units)
	for i, n := range g.history {
		if i >= t.from && math.Abs(own(n)-own(other.history[i])) > perJob+1 {
			return false
		}
	}
	return g.trend == other.trend && own(g.last()) > own(g.history[t.from]) && g.last().lastEntry == other.last().lastEntry
}

func (g *growth) join(alias *growth) {
	if alias.links != nil {
		g.links = append(g.links, alias.links...)
		g.absorb(alias)
		return
	}
	for i := range g.units {
		g.objectBytes[i] += alias.objectBytes[i]
		g.dataBytes[i] += alias.dataBytes[i]
	}
}
