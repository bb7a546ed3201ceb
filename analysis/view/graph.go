package view

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	maxLone    = 4 // variables that hold a scalar, a string or an untouched unknown
)

// Graph draws the heap after the statement at an offset, or the nearest one before it, or returns nil.
// A function's closing brace counts as its last statement.
func Graph(ctx context.Context, world interp.World, file *ir.File, tree *syntax.File, offset int32) (*facts.Graph, error) {
	fn := functionAround(world, file, offset)
	for _, large := range file.Funcs {
		if large.Traits&ir.TooLarge != 0 && (large == fn || large.Start <= offset && offset < large.End && large.Start > fn.Start) {
			return &facts.Graph{Statement: world.Place(file, large.NameSpan), Engine: world.Engine.String(), Remark: "This code is too large to analyse."}, nil
		}
	}
	var spans []syntax.Span
	for _, in := range fn.Code {
		if in.Op == ir.Stmt && in.Pos < in.A {
			spans = append(spans, syntax.Span{Start: in.Pos, End: in.A})
		}
	}
	slices.SortFunc(spans, func(a, b syntax.Span) int { return int(a.Start - b.Start) })
	spans = slices.Compact(spans)
	if len(spans) == 0 {
		return nil, nil
	}
	if brace, found := endOf(world, fn); found {
		spans = append(spans, brace)
	}
	at := 0
	for i, span := range spans {
		if span.Start <= offset || world.Line(file, span.Start) == world.Line(file, offset) && world.Line(file, spans[at].Start) < world.Line(file, offset) {
			at = i
		}
	}
	s := &sketcher{world: world, fn: fn, statement: spans[at], selected: subjectAt(tree, world.Text(file), offset)}
	err := interp.Observe(ctx, world, fn, fn, s)
	g := &s.graph
	switch {
	case err != nil:
		g = &facts.Graph{Remark: "The analysis stopped: " + err.Error() + "."}
	case s.visits == 0:
		g.Remark = "No path that the analysis follows reaches the end of this statement."
	case s.visits > 1:
		g.Remark = strings.TrimSpace(fmt.Sprintf("One of %d paths to this statement. %s", s.visits, g.Remark))
	}
	g.Remark = strings.TrimSpace(cannotRun(world, file, tree) + " " + g.Remark)
	g.Statement, g.Engine = world.Place(file, spans[at]), world.Engine.String()
	if fn.IsHead(spans[at]) {
		g.Statement = world.Place(file, wholeHead(world.Text(file), spans[at]))
	}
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

const blankOrComment = `\s|/\*(?:[^*]|\*+[^*/])*\*+/|(?://|#)[^\r\n]*[\r\n]`

var (
	headOpening = regexp.MustCompile(`(?i)\bwhile(?:` + blankOrComment + `)*\((?:\(|` + blankOrComment + `)*$`)
	headClosing = regexp.MustCompile(`^(?:(?:[;,]|` + blankOrComment + `)*\))+`)
)

// wholeHead widens a head to its brackets. The IR ends one at its last expression, and gives a do-while only its condition.
func wholeHead(text []byte, head syntax.Span) syntax.Span {
	head.Start -= int32(len(headOpening.Find(text[:head.Start])))
	head.End += int32(len(headClosing.Find(text[head.End:])))
	return head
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
	s.sketch(m)
}

func (s *sketcher) sketch(m *interp.Machine) {
	d := &drawing{wording: wording{s.world, m}, sketcher: s, live: m.Live(), ringOf: map[heap.ID]int{}, drawn: map[heap.ID]bool{}}
	d.holds, d.owners, d.counted = map[hold]bool{}, map[heap.ID]string{}, map[string]heap.ID{}
	for i, ring := range m.Rings() {
		for _, id := range ring {
			d.ringOf[id] = i + 1
		}
	}
	if s.selected != nil {
		if v, known := valueOf(m, s.fn, s.selected); known {
			d.focus = d.skipDoubtful(v).ID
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
	lone   int

	holds   map[hold]bool      // those that have an edge
	owners  map[heap.ID]string // the node that a cell's slots are drawn from
	counted map[string]heap.ID // the nodes that show a count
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
	fromVariables := func(wanted func(at int, slot heap.Slot) bool) {
		for at, slot := range variables {
			if slot.ID != 0 && at != ir.TableSlot && at != ir.ClosureSlot && wanted(at, slot) {
				queue = append(queue, slot.ID)
			}
		}
		flush()
	}
	fromVariables(func(at int, slot heap.Slot) bool { return isKnownChange(m, slot) || writes(m, m.Trace(), int32(at)) })
	m.Each(func(id heap.ID, c *heap.Cell) {
		if d.ringOf[id] != 0 && (!m.Boxed() || c.Types != heap.TArray) {
			queue = append(queue, id)
		}
	})
	flush()
	fromVariables(func(_ int, slot heap.Slot) bool { return !d.isLone(slot.Value) })
	for _, slot := range variables[ir.FirstVar:d.fn.FirstTemp()] {
		d.lone += oneIf(slot.Kind != heap.Undef && !d.drawn[d.skipDoubtful(slot.Value).ID] && d.isLone(slot.Value))
	}
	fromVariables(func(int, heap.Slot) bool { return d.lone <= maxLone })
}

// isLone reports whether a value adds nothing to the picture: it holds nothing, and has one known holder.
func (d *drawing) isLone(v heap.Value) bool {
	id := d.skipDoubtful(v).ID
	c := d.m.Get(id)
	if c == nil {
		return true
	}
	body, _ := d.body(id)
	isMade := !body.Has(heap.Symbolic) && body.Types&heap.TContainer != 0
	return c.RC == 1 && !isMade && len(d.entries(body)) == 0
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

// bodyID is the ID of the cell that body returns, or zero if that is empty.
func (d *drawing) bodyID(id heap.ID) heap.ID {
	if _, inline := d.body(id); inline {
		return d.m.Get(id).Slots[0].ID
	}
	return id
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
