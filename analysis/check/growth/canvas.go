package growth

import (
	"fmt"
	"slices"
	"strconv"

	"zvalens/analysis/facts"
)

// canvas is a drawn heap that a way is looked for in, and added to.
type canvas struct{ *facts.Graph }

func (c canvas) add(node facts.GraphNode) string {
	node.ID = fmt.Sprint("growth", len(c.Nodes))
	c.Nodes = append(c.Nodes, node)
	return node.ID
}

func (c canvas) node(id string) facts.GraphNode {
	return c.Nodes[slices.IndexFunc(c.Nodes, func(node facts.GraphNode) bool { return node.ID == id })]
}

// holds lists the edges that stand for a variable, static or property. One that leads to a reference ends at its value.
func (c canvas) holds(via string) (edges []facts.GraphEdge) {
	for _, e := range c.Edges {
		from := c.node(e.From)
		isNamed := from.Kind == facts.NodeVariable || from.Kind == facts.NodeOutside
		if via == "" || e.Label != via && (!isNamed || from.Label != via) {
			continue
		}
		if from.Kind == facts.NodeOutside && e.Label != via && e.Label != "" { // a static that stands for its own value
			e.To = e.From
		}
		for _, inner := range c.Edges {
			if inner.From == e.To && c.node(e.To).Kind == facts.NodeReference {
				e.To = inner.To
			}
		}
		edges = append(edges, e)
	}
	return edges
}

func (c canvas) target(via string, wanted func(facts.GraphEdge) bool) string {
	edges := c.holds(via)
	if at := slices.IndexFunc(edges, wanted); at >= 0 {
		return edges[at].To
	}
	return ""
}

func (c canvas) holdOn(id, via string) (_ facts.GraphEdge, found bool) {
	edges := c.holds(via)
	if at := slices.IndexFunc(edges, func(e facts.GraphEdge) bool { return e.To == id }); at >= 0 {
		return edges[at], true
	}
	return facts.GraphEdge{}, false
}

// soleOutsider returns the object of a class, if just one is drawn whose count leaves room for a holder that is not.
func (c canvas) soleOutsider(class string) (id string) {
	for _, node := range c.Nodes {
		if _, err := strconv.Atoi(node.Refcount); node.Label == class && err != nil {
			if id != "" {
				return ""
			}
			id = node.ID
		}
	}
	return id
}

// keepAround leaves out the values that no arrows connect with a node, with a ring, or with what the user points at.
func (c canvas) keepAround(id string) {
	kept := map[string]bool{}
	for _, node := range c.Nodes {
		if node.ID == id || node.InRing || node.Selected {
			kept[node.ID] = true
		}
	}
	for before := 0; before < len(kept); {
		before = len(kept)
		for _, e := range c.Edges {
			if kept[e.From] || kept[e.To] {
				kept[e.From], kept[e.To] = true, true
			}
		}
	}
	if len(kept) < len(c.Nodes) {
		c.Nodes = slices.DeleteFunc(c.Nodes, func(node facts.GraphNode) bool { return !kept[node.ID] })
		c.Edges = slices.DeleteFunc(c.Edges, func(e facts.GraphEdge) bool { return !kept[e.From] })
		c.Remark += " Other values are left out."
	}
}
