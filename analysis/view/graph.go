package view

import (
	"context"
	"fmt"
	"slices"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// A graph shows this many cells, and this many entries of each, and folds the rest.
const (
	maxNodes   = 24
	maxEntries = 8
)

// Graph draws the heap after the statement at an offset, or the nearest one before it, or returns nil.
func Graph(ctx context.Context, world interp.World, file *ir.File, tree *syntax.File, offset int32) (*facts.Graph, error) {
	fn := file.FuncAt(offset)
	var spans []syntax.Span
	for _, in := range fn.Code {
		if in.Op == ir.Stmt {
			spans = append(spans, syntax.Span{Start: in.Pos, End: in.A})
		}
	}
	slices.SortFunc(spans, func(a, b syntax.Span) int { return int(a.Start - b.Start) })
	spans = slices.Compact(spans)
	if len(spans) == 0 {
		return nil, nil
	}
	at := 0
	for i, span := range spans {
		if span.Start <= offset || world.Line(file, span.Start) == world.Line(file, offset) && world.Line(file, spans[at].Start) < world.Line(file, offset) {
			at = i
		}
	}
	s := &sketcher{world: world, fn: fn, statement: spans[at], selected: subjectAt(tree, offset)}
	err := interp.Observe(ctx, world, fn, fn, s)
	g := &s.graph
	switch {
	case err != nil:
		g = &facts.Graph{Remark: "The analysis stopped: " + err.Error() + "."}
	case s.visits == 0:
		g.Remark = "No path that the analysis follows reaches the end of this statement."
	case s.visits > 1:
		g.Remark = fmt.Sprintf("The first of %d paths or passes through this statement. %s", s.visits, g.Remark)
	}
	g.Statement, g.Engine = world.Place(file, spans[at]), world.Engine.String()
	neighbour := func(i int) *facts.Place {
		if i < 0 || i >= len(spans) {
			return nil
		}
		place := world.Place(file, spans[i])
		return &place
	}
	g.Previous, g.Next = neighbour(at-1), neighbour(at+1)
	return g, ctx.Err()
}

type sketcher struct {
	world     interp.World
	fn        *ir.Func
	statement syntax.Span
	selected  *syntax.Node
	visits    int
	graph     facts.Graph
}

func (s *sketcher) Statement(m *interp.Machine, in *ir.Instr) {
	if in.Pos != s.statement.Start || in.A != s.statement.End {
		return
	}
	if s.visits++; s.visits > 1 {
		return
	}
	if before := m.Trace().Collected; before != nil {
		defer func(now *heap.Heap) { m.Heap = now }(m.Heap)
		m.Heap, s.graph.Remark = before, "The heap as the collector finds it."
	}
	d := &drawing{wording: wording{s.world, m}, sketcher: s, live: m.Live(), ringOf: map[heap.ID]int{}, drawn: map[heap.ID]bool{}}
	for i, ring := range m.Rings() {
		for _, id := range ring {
			d.ringOf[id] = i + 1
		}
	}
	if s.selected != nil {
		if v, known := valueOf(m, s.selected); known {
			d.focus = v.ID
		}
	}
	d.choose()
	d.draw()
	d.graph.Collector = d.collectorSteps()
}

type drawing struct {
	wording
	*sketcher
	live   map[heap.ID]bool
	ringOf map[heap.ID]int
	focus  heap.ID
	order  []heap.ID
	drawn  map[heap.ID]bool
	folded int
}

func nodeID(id heap.ID) string { return fmt.Sprint("c", id) }

// choose picks the cells to draw: what is near the selected value, then what changed, rings, and the rest.
func (d *drawing) choose() {
	m := d.m
	var queue []heap.ID
	flush := func() {
		for ; len(queue) > 0; queue = queue[1:] {
			id := d.skipDoubtful(heap.Value{Kind: heap.Ref, ID: queue[0]}).ID
			if c := m.Get(id); c == nil || d.drawn[id] || len(d.order) >= maxNodes {
				continue
			}
			d.drawn[id], d.order = true, append(d.order, id)
			c, _ := d.body(id)
			for _, at := range d.entries(c) {
				queue = append(queue, c.Slots[at].ID)
			}
		}
	}
	if queue = append(queue, d.focus); d.focus != 0 {
		for _, holder := range m.Holders(d.focus) {
			if c := m.Get(holder.Cell); c.Sort == heap.Wrapper || c.Sort == heap.Plain && !m.Boxed() {
				queue = append(queue, holder.Cell)
			}
		}
	}
	flush()
	variables := m.Get(m.Frame()).Slots
	for _, wanted := range []func(heap.ID) bool{func(id heap.ID) bool { return changed(m, id) }, nil, func(heap.ID) bool { return true }} {
		if wanted == nil {
			m.Each(func(id heap.ID, c *heap.Cell) {
				if d.ringOf[id] != 0 && (!m.Boxed() || c.Types != heap.TArray) {
					queue = append(queue, id)
				}
			})
		}
		for _, slot := range variables {
			if wanted != nil && slot.ID != 0 && wanted(slot.ID) {
				queue = append(queue, slot.ID)
			}
		}
		flush()
	}
}

// skipDoubtful looks through a wrapper that only records that a slot might be a reference.
func (d *drawing) skipDoubtful(v heap.Value) heap.Value {
	if c := d.m.Get(v.ID); c != nil && c.Sort == heap.Wrapper && !c.Has(heap.IsRef) && !d.m.Boxed() {
		return c.Slots[0].Value
	}
	return v
}

// body returns the cell whose slots are the edges of a node. In PHP 5 an array is part of its zval.
func (d *drawing) body(id heap.ID) (c *heap.Cell, inline bool) {
	c = d.m.Get(id)
	if c.Sort != heap.Wrapper {
		return c, false
	}
	inner := d.m.Get(c.Slots[0].ID)
	switch {
	case inner == nil:
		return &heap.Cell{}, true
	case d.m.Boxed() && !inner.IsObject():
		return inner, true
	default:
		return c, false
	}
}

// entries returns the slots of a cell that are drawn: those that hold a cell, rings first.
func (d *drawing) entries(c *heap.Cell) []int32 {
	var all []int32
	for at, slot := range c.Slots {
		if d.skipDoubtful(slot.Value).ID != 0 {
			all = append(all, int32(at))
		}
	}
	if len(all) > maxEntries {
		slices.SortStableFunc(all, func(a, b int32) int { return min(d.ringOf[c.Slots[b].ID], 1) - min(d.ringOf[c.Slots[a].ID], 1) })
		all = all[:maxEntries]
	}
	return all
}

func (d *drawing) draw() {
	m, frame := d.m, d.m.Frame()
	for at, slot := range m.Get(frame).Slots {
		name := d.fn.VarName(int32(at))
		v := d.skipDoubtful(slot.Value)
		if name == "" && v.ID != 0 && at != ir.TableSlot {
			name = "(in use)"
		} else if name != "" {
			name = "$" + name
		}
		if name == "" || v.Kind == heap.Undef {
			continue
		}
		if v.ID != 0 && !d.drawn[v.ID] || v.ID == 0 && len(d.graph.Nodes) > maxNodes {
			d.folded++
			continue
		}
		id := fmt.Sprint("v", at)
		written := writes(m, m.Trace(), int32(at))
		d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: id, Kind: facts.NodeVariable, Label: name, Changed: written})
		target := nodeID(v.ID)
		if v.ID == 0 {
			target = id + "="
			d.graph.Nodes = append(d.graph.Nodes, d.uncounted(target, v, written))
		}
		edge := facts.GraphEdge{From: id, To: target, Made: d.placeOf(slot.Made), Changed: written}
		if slot.Lent {
			edge.Label = "not counted"
		}
		d.graph.Edges = append(d.graph.Edges, edge)
	}
	for _, id := range d.order {
		d.drawCell(id)
	}
	m.Each(func(id heap.ID, c *heap.Cell) {
		if held := c.Slots; c.Sort == heap.Holder && d.drawn[held[0].ID] && !m.Get(held[0].ID).Has(heap.Immutable) {
			d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: nodeID(id), Kind: facts.NodeOutside, Label: fmt.Sprint(c.Meta)})
			d.graph.Edges = append(d.graph.Edges, facts.GraphEdge{From: nodeID(id), To: nodeID(held[0].ID), Made: d.placeOf(held[0].Made)})
		} else if c.Sort == heap.Holder && held[0].ID != 0 && !d.drawn[held[0].ID] {
			d.drawHiddenHolder(id, c)
		}
	})
	if d.folded > 0 {
		d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: "more", Kind: facts.NodeFolded, Label: fmt.Sprintf("%d more", d.folded)})
	}
}

// drawHiddenHolder shows a literal or static that is not drawn itself, where it explains the count of something that is.
func (d *drawing) drawHiddenHolder(id heap.ID, holder *heap.Cell) {
	body, _ := d.body(holder.Slots[0].ID)
	shownYet := false
	for _, at := range d.entries(body) {
		if held := body.Slots[at].ID; d.drawn[held] && !d.m.Get(held).Has(heap.Immutable) {
			if !shownYet {
				d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: nodeID(id), Kind: facts.NodeOutside, Label: fmt.Sprint(holder.Meta)})
			}
			shownYet = true
			d.graph.Edges = append(d.graph.Edges, facts.GraphEdge{From: nodeID(id), To: nodeID(held), Label: slotLabel(body, at)})
		}
	}
}

func (d *drawing) uncounted(id string, v heap.Value, written bool) facts.GraphNode {
	node := facts.GraphNode{ID: id, Kind: facts.NodeScalar, Label: d.valueLabel(v), Changed: written, Uncertain: !v.Known()}
	if v.Kind == heap.String {
		node.Kind, node.Refcount = facts.NodeString, dump.Interned
	}
	return node
}

func (d *drawing) drawCell(id heap.ID) {
	m, c := d.m, d.m.Get(id)
	body, inline := d.body(id)
	v := heap.To(id)
	if c.Sort == heap.Wrapper {
		v.Kind = heap.Ref
	}
	count := dump.Count{Least: c.Count(), Most: c.Count(), Outside: c.Has(heap.Outside), Unbounded: c.Has(heap.Disturbed | heap.MaybeRef)}
	node := facts.GraphNode{
		ID: nodeID(id), Kind: kindOf(m.TypesOf(v), body), Label: d.valueLabel(d.contentOf(v)), Refcount: count.Number(), IsRef: c.Has(heap.IsRef),
		InRing: d.ringOf[id] != 0, Garbage: !d.live[id], Changed: changed(m, id), Selected: id == d.focus,
		Uncertain: c.Has(heap.Outside|heap.MaybeRef) || body.Has(heap.Open),
	}
	switch {
	case c.Has(heap.Immutable):
		node.Refcount, node.Changed, node.Uncertain = dump.Immutable, false, false
	case c.Sort == heap.Frame:
		node.Refcount = ""
	case c.Sort == heap.Wrapper && !m.Boxed():
		node.Kind = facts.NodeReference
		if !inline {
			node.Label = "reference"
		}
	case c.Sort == heap.Wrapper && !inline:
		node.Kind, node.Label = facts.NodeReference, "zval"
	}
	if m.Lost() {
		node.Refcount, node.Uncertain = "?", true
	}
	d.graph.Nodes = append(d.graph.Nodes, node)
	entries, hidden := d.entries(body), 0
	body.Holds(func(heap.ID) { hidden++ })
	for _, at := range entries {
		slot := body.Slots[at]
		to := d.skipDoubtful(slot.Value).ID
		if !d.drawn[to] {
			continue
		}
		hidden--
		made := d.placeOf(slot.Made)
		chain := m.Chain(slot.Made)
		d.graph.Edges = append(d.graph.Edges, facts.GraphEdge{
			From: node.ID, To: nodeID(to), Label: slotLabel(body, at), Made: made, Uncertain: slot.Found,
			InRing:  d.ringOf[id] != 0 && d.ringOf[id] == d.ringOf[to],
			Changed: !slot.Found && len(chain) > 0 && chain[0].Func == d.fn && d.fn.StatementAt(chain[0].PC) == d.statement,
		})
	}
	for _, key := range body.Keys {
		hidden -= min(int(key.ID), 1)
	}
	if hidden > 0 {
		d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: node.ID + "+", Kind: facts.NodeFolded, Label: fmt.Sprintf("%d more", hidden)})
		d.graph.Edges = append(d.graph.Edges, facts.GraphEdge{From: node.ID, To: node.ID + "+"})
	}
}

// contentOf returns the bare value of a node. A string's text is kept by its holders.
func (d *drawing) contentOf(v heap.Value) heap.Value {
	if v = d.m.Deref(v); v.Kind == heap.Pointer && d.m.TypesOf(v) == heap.TString {
		for _, loc := range d.m.Holders(v.ID) {
			if held := d.m.At(loc); held.ID == v.ID {
				return held
			}
		}
	}
	return v
}

func kindOf(types heap.Types, body *heap.Cell) facts.NodeKind {
	if body.Sort == heap.Plain && body.Types != 0 {
		types = body.Probable()
	}
	switch types &^= heap.TNull; {
	case types == heap.TArray:
		return facts.NodeArray
	case types == heap.TObject || types == heap.TResource || body.Sort == heap.Frame:
		return facts.NodeObject
	case types == heap.TString:
		return facts.NodeString
	case types.Only(heap.TScalar):
		return facts.NodeScalar
	default:
		return facts.NodeUnknown
	}
}
