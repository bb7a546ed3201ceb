// Package diagram draws a heap as SVG, DOT or Mermaid. What stands out is also said in a word or a
// mark and by the kind of line, so a picture reads without colour.
package diagram

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

// longestLabel is in characters.
const longestLabel = 48

const (
	ink         = "#1f2328"
	mutedInk    = "#59636e"
	ringInk     = "#c2255c"
	changedInk  = "#9a6700"
	paper       = "#ffffff"
	holderFill  = "#ddf4ff"
	valueFill   = "#f6f8fa"
	changedFill = "#fff8c5"
	garbageFill = "#e1e4e8"
)

// Diagram is a heap with its text escaped and its looks chosen, the same for every format.
type Diagram struct {
	caption string
	nodes   []node
	edges   []edge
}

type stroke struct {
	color  string
	width  float64
	dashed bool
}

type node struct {
	lines   []string // the label, then the counts and the marks if there are any
	holder  bool     // drawn with round ends
	garbage bool
	fill    string
	stroke
}

type edge struct {
	from, to int
	label    string
	stroke
}

// New prepares a heap for drawing. place says which statement it follows.
func New(heap *facts.Graph, place string) *Diagram {
	caption := fmt.Sprintf("After %s, on %s. %s", place, heap.Engine, heap.Remark)
	d := &Diagram{caption: term.Escape(strings.TrimSpace(caption))}
	index := map[string]int{}
	for i, n := range heap.Nodes {
		index[n.ID] = i
		d.nodes = append(d.nodes, newNode(n))
	}
	for _, e := range heap.Edges {
		label := clip(e.Label)
		if e.Changed {
			label = "★ " + label
		}
		if e.Uncertain {
			label += " ?"
		}
		d.addEdge(edge{index[e.From], index[e.To], strings.TrimSpace(label), newStroke(e.InRing, e.Changed, e.Uncertain)})
	}
	return d
}

// addEdge gives a node one loop for all its edges to itself. Mermaid would draw only the last.
func (d *Diagram) addEdge(e edge) {
	if i := d.loopOf(e.from); i >= 0 && e.from == e.to {
		d.edges[i].label += ", " + e.label
	} else {
		d.edges = append(d.edges, e)
	}
}

// loopOf returns the index of the edge from a node to itself, or -1.
func (d *Diagram) loopOf(node int) int {
	return slices.IndexFunc(d.edges, func(e edge) bool { return e.from == node && e.to == node })
}

func newNode(n facts.GraphNode) node {
	drawn := node{
		lines:   []string{clip(n.Label)},
		holder:  n.Kind == facts.NodeVariable || n.Kind == facts.NodeOutside,
		garbage: n.Garbage,
		fill:    valueFill,
		stroke:  newStroke(n.InRing, n.Changed, n.Uncertain),
	}
	switch {
	case n.Garbage:
		drawn.fill = garbageFill
	case n.Changed:
		drawn.fill = changedFill
	case n.Kind == facts.NodeVariable:
		drawn.fill = holderFill
	}
	var counts, marks []string
	add := func(list *[]string, wanted bool, text string) {
		if wanted {
			*list = append(*list, text)
		}
	}
	isWord := n.Refcount == "interned" || n.Refcount == "immutable"
	add(&counts, isWord, n.Refcount)
	add(&counts, !isWord && n.Refcount != "", "refcount="+clip(n.Refcount))
	add(&counts, n.IsRef, "is_ref=1")
	add(&marks, n.InRing, "↻ ring")
	add(&marks, n.Garbage, "✕ garbage")
	add(&marks, n.Changed, "★ changed")
	add(&marks, n.Uncertain, "? uncertain")
	add(&drawn.lines, counts != nil, strings.Join(counts, ", "))
	add(&drawn.lines, marks != nil, strings.Join(marks, " "))
	return drawn
}

func newStroke(inRing, changed, uncertain bool) stroke {
	switch {
	case inRing:
		return stroke{ringInk, 3, uncertain}
	case changed:
		return stroke{changedInk, 1.5, uncertain}
	}
	return stroke{mutedInk, 1, uncertain}
}

func clip(text string) string {
	runes := []rune(term.Escape(text))
	if len(runes) > longestLabel {
		return string(runes[:longestLabel-1]) + "…"
	}
	return string(runes)
}
