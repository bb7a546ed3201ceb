package view

import (
	"fmt"
	"slices"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
)

// maxNamedHolders is how many of a value's holders that were left out get a box each.
const maxNamedHolders = 3

// hold is one count: a slot, and the cell that it holds.
type hold struct {
	heap.Loc
	held heap.ID
}

// addHold draws the edge that stands for a slot.
func (d *drawing) addHold(loc heap.Loc, edge facts.GraphEdge) {
	slot := d.m.Get(loc.Cell).Slots[loc.At]
	held := d.skipDoubtful(slot.Value).ID
	if held != slot.ID {
		loc = heap.Loc{Cell: slot.ID}
	}
	d.holds[hold{loc, held}] = true
	edge.Uncertain = slot.Made == heap.Joined
	d.graph.Edges = append(d.graph.Edges, edge)
}

// drawOtherHolders gives an arrow to each count of a cell that has none yet: keys, and holders that were left out.
func (d *drawing) drawOtherHolders(id heap.ID) {
	m, target := d.m, nodeID(id)
	counts := map[facts.GraphEdge]int{}
	var edges []facts.GraphEdge
	add := func(from, label string, n int) {
		edge := facts.GraphEdge{From: from, To: target, Label: label}
		if counts[edge] += n; counts[edge] == n {
			edges = append(edges, edge)
		}
	}
	holders := m.Holders(id)
	var elsewhere []heap.Loc
	for _, loc := range holders {
		owner, isDrawn := d.owners[loc.Cell]
		keys := m.Get(loc.Cell).Keys
		switch {
		case d.holds[hold{loc, id}]:
			delete(d.holds, hold{loc, id}) // the slot's key may be the same cell
		case isDrawn && int(loc.At) < len(keys) && keys[loc.At].ID == id:
			add(owner, "key", 1)
		case isDrawn && d.hasNode(owner+"+"):
			add(owner+"+", "", 1)
		case loc.Cell == m.Frame() && d.folded > 0 && d.fn.VarName(loc.At) != "":
			add(foldedVariables, "", 1)
		default:
			elsewhere = append(elsewhere, loc)
		}
	}
	addHolder := func(kind facts.NodeKind, label string, n int) {
		from := fmt.Sprint("h", len(d.graph.Nodes))
		d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: from, Kind: kind, Label: label})
		add(from, "", n)
	}
	unnamed := max(m.Get(id).Count()-len(holders), 0)
	if len(elsewhere) <= maxNamedHolders && len(d.graph.Nodes) < 2*maxNodes {
		for _, loc := range elsewhere {
			addHolder(facts.NodeOutside, d.names().ofHolder(loc), 1)
		}
	} else {
		unnamed += len(elsewhere)
	}
	if unnamed > 0 {
		addHolder(facts.NodeFolded, plural(unnamed, "more holder"), unnamed)
	}
	for _, edge := range edges {
		if n := counts[edge]; n > 1 {
			edge.Label += fmt.Sprint("×", n)
		}
		d.graph.Edges = append(d.graph.Edges, edge)
	}
}

func (d *drawing) hasNode(id string) bool {
	return slices.ContainsFunc(d.graph.Nodes, func(node facts.GraphNode) bool { return node.ID == id })
}

// boundAt returns when a reference came to hold its value. Its slot remembers when the value was stored, which is
// before the & unless it was stored through the reference. Then a holder of the reference is older than the value.
func (d *drawing) boundAt(reference heap.ID, stored heap.Site) heap.Site {
	bound := stored
	for _, loc := range d.m.Holders(reference) {
		switch slot := d.m.Get(loc.Cell).Slots[loc.At]; {
		case slot.Made <= 0 || slot.Found:
		case slot.Made < stored:
			return stored
		case slot.Made > stored && (bound == stored || slot.Made < bound):
			bound = slot.Made
		}
	}
	return bound
}
