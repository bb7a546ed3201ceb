package growth

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/facts"
)

// way leads from a job to a holder that grows. It comes from another run than the heap that it is drawn on,
// so the two are matched by what they say, and only what the heap lacks is added.
type way struct {
	job, unit, entry, remark string
	stops                    []stop // the last is the holder
	adds                     facts.Place
}

// stop is a value on a way.
type stop struct {
	kind  facts.NodeKind
	label string
	via   string // the variable, static or property that holds it
	made  facts.Place
	node  string // its ID, once it is found or drawn
}

// drawOn returns the node of the job.
func (w way) drawOn(graph *facts.Graph) (job string) {
	c := canvas{graph}
	w.find(c)
	job = c.add(facts.GraphNode{Kind: facts.NodeOutside, Label: w.job})
	from := job
	for i, s := range w.stops {
		if s.node == "" {
			s.node = c.add(facts.GraphNode{Kind: s.kind, Label: s.label, Changed: i == len(w.stops)-1})
		}
		link := facts.GraphEdge{From: from, To: s.node, Label: cmp.Or(s.via, "reaches"), Made: s.made}
		if s.via == c.node(s.node).Label {
			link.Label = "reaches"
		}
		if held, found := c.holdOn(s.node, s.via); !found || i > 0 && held.From != from {
			graph.Edges = append(graph.Edges, link)
		} else if i == 0 {
			graph.Edges = append(graph.Edges, facts.GraphEdge{From: from, To: held.From, Label: "reaches"})
		}
		from = s.node
	}
	gain := "+1 each " + w.unit
	if at := slices.IndexFunc(graph.Edges, func(e facts.GraphEdge) bool { return e.From == from && e.Changed }); at >= 0 {
		graph.Edges[at].Label = strings.TrimSpace(graph.Edges[at].Label + " " + gain)
	} else {
		entry := c.add(facts.GraphNode{Kind: facts.NodeFolded, Label: w.entry, Changed: true})
		graph.Edges = append(graph.Edges, facts.GraphEdge{From: from, To: entry, Label: gain, Made: w.adds, Changed: true})
	}
	graph.Remark = strings.TrimSpace(graph.Remark + " " + w.remark)
	return job
}

// find gives each stop the node that already stands for it, if one does.
func (w way) find(c canvas) {
	last := len(w.stops) - 1
	// Back from the holder, which the statement has changed.
	w.stops[last].node = c.target(w.stops[last].via, func(e facts.GraphEdge) bool { return c.node(e.To).Changed })
	for i := last; i > 0; i-- {
		if held, found := c.holdOn(w.stops[i].node, w.stops[i].via); found {
			w.stops[i-1].node = held.From
		}
	}
	// On from the job, for a write that the statement's own run did not follow.
	for i := range w.stops {
		s := &w.stops[i]
		if s.node == "" {
			s.node = c.target(s.via, func(e facts.GraphEdge) bool {
				return i > 0 && e.From == w.stops[i-1].node || i == 0 && (i == last || c.node(e.To).Label == s.label)
			})
		}
		if s.node == "" && i < last && !slices.ContainsFunc(w.stops, func(other stop) bool { return other.label == s.label && other != *s }) {
			s.node = c.soleOutsider(s.label)
		}
	}
}
