package view

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

const (
	maxHolders = 12
	maxCallers = 4
)

// Hover describes the variable, element or property at an offset after its statement, or returns nil.
func Hover(ctx context.Context, world interp.World, file *ir.File, tree *syntax.File, offset int32) (*facts.Hover, error) {
	node := subjectAt(tree, offset)
	if node == nil {
		return nil, nil
	}
	fn := file.FuncAt(offset)
	statement, ok := statementAt(fn, offset)
	if !ok {
		return nil, nil
	}
	text := string(world.Text(file)[node.Start:node.End])
	p := &probe{world: world, node: node, name: strings.TrimPrefix(text, "$"), statement: statement}
	if err := interp.Observe(ctx, world, fn, fn, p); err != nil || p.visits == 0 {
		return nil, ctx.Err()
	}
	hover := p.hover
	hover.Span, hover.Subject, hover.Engine = facts.Span{Start: int(node.Start), End: int(node.End)}, text, world.Engine.String()
	if node.Kind == syntax.Call {
		hover.Subject = "debug_zval_dump()"
	} else if p.counted {
		hover.Count = p.count.String()
	}
	if !p.certain {
		hover.Dump = "~ " + hover.Dump
		if p.differs || len(hover.Doubts) == 0 {
			hover.Doubts = append(hover.Doubts, p.fallbackDoubt(file))
		}
	}
	if fn != file.Main {
		hover.Calls = p.underCalls(ctx, file, fn)
	}
	return &hover, ctx.Err()
}

// probe looks at one place after every run of its statement.
type probe struct {
	world     interp.World
	node      *syntax.Node
	name      string
	statement syntax.Span

	visits                    int
	hover                     facts.Hover
	count                     dump.Count
	counted, certain, differs bool
}

func (p *probe) fallbackDoubt(file *ir.File) facts.Note {
	text := "its value, or how Xdebug prints it, is not known here"
	if p.differs {
		text = "it differs between the paths and passes that reach this statement"
	}
	return facts.Note{Place: p.world.Place(file, p.statement), Text: text}
}

// maxProbes is how many runs of a statement a hover prints before it calls the text uncertain.
const maxProbes = 64

func (p *probe) Statement(m *interp.Machine, in *ir.Instr) {
	if in.Pos != p.statement.Start || in.A != p.statement.End {
		return
	}
	if p.node.Kind == syntax.Call {
		p.printed(m)
		return
	}
	v, known := valueOf(m, p.node)
	known = known && !m.Lost()
	count := dump.Count{Mixed: true}
	if known && v.Kind != heap.Undef {
		count = dump.CountOf(&m.Memory, v)
	}
	if p.visits == 0 {
		p.count, p.counted = count, known && v.Kind != heap.Undef
	}
	p.count = p.count.Join(count)
	if p.visits >= maxProbes && !p.certain {
		p.hover.Dump = dump.Merge(p.hover.Dump, p.name+": ")
		return
	}
	text, certain, doubts := m.Dump(p.name, v, known)
	p.add(m, text, certain, doubts)
	words := wording{p.world, m}
	switch {
	case !known:
		p.hover.Type, p.hover.Holders, p.hover.Why = "", nil, "Nothing is known of what it holds here."
		return
	case p.visits == 1:
		p.hover.Type, p.hover.Holders = words.zvalType(v), holdersOf(words, v)
		p.hover.InRing = v.ID != 0 && inRing(m, v.ID)
	case p.hover.Type != words.zvalType(v):
		p.hover.Type = ""
	}
	if p.visits > 1 && p.visits <= maxProbes { // only the holders of every path
		theirs := holdersOf(words, v)
		p.hover.Holders = slices.DeleteFunc(p.hover.Holders, func(h facts.Note) bool {
			return !slices.ContainsFunc(theirs, func(other facts.Note) bool { return other.Text == h.Text })
		})
	}
	p.hover.Why = words.why(v, p.count)
}

func (p *probe) add(m *interp.Machine, text string, certain bool, doubts []heap.Doubt) {
	if p.visits++; p.visits == 1 {
		p.hover.Dump, p.certain = text, certain
	} else if text != p.hover.Dump {
		p.hover.Dump, p.certain, p.differs = dump.Merge(p.hover.Dump, text), false, true
	}
	p.certain = p.certain && certain
	for _, doubt := range doubts {
		if note := (wording{p.world, m}).doubt(doubt); len(p.hover.Doubts) < 3 && !slices.Contains(p.hover.Doubts, note) {
			p.hover.Doubts = append(p.hover.Doubts, note)
		}
	}
}

func (p *probe) printed(m *interp.Machine) {
	for _, printed := range m.Trace().Printed {
		if printed.Pos == p.node.Start {
			p.add(m, strings.TrimSuffix(printed.Text, "\n"), printed.Certain, printed.Doubts)
			p.hover.Why = "Passing a value to debug_zval_dump() adds a holder, so each count at the top is one more than the variable's."
		}
	}
}

func inRing(m *interp.Machine, id heap.ID) bool {
	found := false
	m.Get(id).Holds(func(held heap.ID) { found = found || m.Reaches(held, id) })
	return found || m.Get(id).Sort == heap.Wrapper && m.Get(id).Slots[0].ID != 0 && inRing(m, m.Get(id).Slots[0].ID)
}

func holdersOf(w wording, v heap.Value) []facts.Note {
	id := shown(w.m, v)
	if c := w.m.Get(id); c == nil || c.Has(heap.Immutable) {
		return nil
	}
	var notes []facts.Note
	holders := w.m.Holders(id)
	for _, loc := range holders[:min(len(holders), maxHolders)] {
		notes = append(notes, facts.Note{Place: w.placeOf(w.m.Get(loc.Cell).Slots[loc.At].Made), Text: w.holderName(loc, 0)})
	}
	if len(holders) > maxHolders {
		notes = append(notes, facts.Note{Text: fmt.Sprintf("%d more", len(holders)-maxHolders)})
	}
	return notes
}

// underCalls returns the counts of the place under each call that the file makes to its function.
func (p *probe) underCalls(ctx context.Context, file *ir.File, fn *ir.Func) []facts.Note {
	if p.node.Kind == syntax.Call {
		return nil
	}
	roots := []*ir.Func{file.Main}
	for _, other := range file.Funcs[1:] {
		if other != fn && len(roots) <= maxCallers && other.Calls(fn) {
			roots = append(roots, other)
		}
	}
	var notes []facts.Note
	for _, root := range roots {
		calls := &callProbe{probe: p}
		if root.Traits&ir.MakesCalls == 0 || interp.Observe(ctx, p.world, root, fn, calls) != nil {
			continue
		}
		for _, call := range calls.seen {
			place := p.world.StatementOf(call.spot)
			known := slices.ContainsFunc(notes, func(n facts.Note) bool { return n.Place == place })
			if !call.count.Mixed && !known && len(notes) < maxCallers && (root == file.Main || call.spot.Func == root) {
				notes = append(notes, facts.Note{Place: place, Text: call.count.String()})
			}
		}
	}
	return notes
}

type callProbe struct {
	probe *probe
	seen  []callCount
}

type callCount struct {
	spot  interp.Spot
	count dump.Count
}

func (c *callProbe) Statement(m *interp.Machine, in *ir.Instr) {
	if in.Pos != c.probe.statement.Start || in.A != c.probe.statement.End {
		return
	}
	count, spot := dump.Count{Mixed: true}, m.Caller()
	if v, known := valueOf(m, c.probe.node); known && v.Kind != heap.Undef && !m.Lost() {
		count = dump.CountOf(&m.Memory, v)
	}
	if i := slices.IndexFunc(c.seen, func(call callCount) bool { return call.spot == spot }); i >= 0 {
		c.seen[i].count = c.seen[i].count.Join(count)
	} else if spot.Func != nil {
		c.seen = append(c.seen, callCount{spot, count})
	}
}
