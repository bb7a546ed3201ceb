package diagram

import (
	"strconv"

	"github.com/d2lang/dagro"
)

// The size of a loop, in pixels.
const (
	loopHalfWidth = 14
	loopHeight    = 24
)

// layOut places the nodes and edges, in the diagram's own order. Dagre's routes for loops miss their
// node, so it is only asked to leave room above a node that has one.
func (d *Diagram) layOut() (dagro.LayoutOutput, error) {
	var layout dagro.LayoutOutput
	if len(d.nodes) == 0 {
		return layout, nil
	}
	in := dagro.DefaultLayoutInput()
	in.RankDir, in.RankSep, in.NodeSep, in.EdgeSep = "LR", 56, 24, 16
	for i, n := range d.nodes {
		box := dagro.LayoutNode{ID: "n" + strconv.Itoa(i), Parent: -1, Height: n.height()}
		for _, line := range n.lines {
			box.Width = max(box.Width, textWidth(line)+2*padding)
		}
		if loop := d.loopOf(i); loop >= 0 {
			box.Width = max(box.Width, textWidth(d.edges[loop].label))
			box.Height += 2 * (loopHeight + lineHeight) // on both sides, so that the centre stays the node's
		}
		in.Nodes = append(in.Nodes, box)
	}
	for i, e := range d.edges {
		link := dagro.NewLayoutEdge(e.from, e.to)
		link.Name, link.HasName, link.LabelPos = strconv.Itoa(i), true, "c"
		if e.label != "" {
			link.Width, link.Height = textWidth(e.label), lineHeight
		}
		if e.from != e.to {
			in.Edges = append(in.Edges, link)
		}
	}
	if err := dagro.LayoutTyped(&in, &layout); err != nil {
		return layout, err
	}

	for i, n := range d.nodes {
		layout.Nodes[i].Height = n.height()
	}
	routed := layout.Edges
	layout.Edges = make([]dagro.EdgeLayout, len(d.edges))
	for i, e := range d.edges {
		if e.from == e.to {
			layout.Edges[i] = loopAbove(layout.Nodes[e.from])
			continue
		}
		layout.Edges[i], routed = routed[0], routed[1:]
		route := layout.Edges[i].Points
		touch(&route[0], layout.Nodes[e.from])
		touch(&route[len(route)-1], layout.Nodes[e.to])
	}
	return layout, nil
}

func (n node) height() float64 { return float64(len(n.lines)*lineHeight + padding) }

func loopAbove(box dagro.NodeLayout) dagro.EdgeLayout {
	top := box.Y - box.Height/2
	left, right, peak := box.X-loopHalfWidth, box.X+loopHalfWidth, top-loopHeight
	return dagro.EdgeLayout{
		Points: []dagro.Point{{X: left, Y: top}, {X: left, Y: peak}, {X: right, Y: peak}, {X: right, Y: top}},
		X:      box.X, Y: peak - lineHeight/2 - 2,
	}
}

// touch moves the end of a route from the room left for a loop to the node itself.
func touch(end *dagro.Point, box dagro.NodeLayout) {
	end.Y = min(max(end.Y, box.Y-box.Height/2), box.Y+box.Height/2)
}
