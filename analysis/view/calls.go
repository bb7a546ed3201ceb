package view

import (
	"context"
	"slices"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// maxCalls is how many calls a hover gives a count for.
const maxCalls = 4

// CallCounts are the counts of every place in a file's functions, under the calls that one root makes to them.
type CallCounts struct {
	world   interp.World
	root    *ir.Func
	tree    *syntax.File
	places  map[syntax.Span][]*placeCounts // by statement
	skipped map[interp.Spot]bool           // calls that were not always followed, and with a PC of -1, their callees
}

type placeCounts struct {
	node  *syntax.Node
	calls []callCount
}

type callCount struct {
	spot  interp.Spot
	count tally
}

// CountCalls runs a root once, for all the hovers of its file.
func CountCalls(ctx context.Context, world interp.World, root *ir.Func, tree *syntax.File) (*CallCounts, error) {
	c := &CallCounts{world: world, root: root, tree: tree, places: map[syntax.Span][]*placeCounts{}, skipped: map[interp.Spot]bool{}}
	if err := interp.ObserveCallees(ctx, world, root, c); err != nil {
		return nil, err
	}
	c.world.Index = nil // the counts are kept, and must not keep all the files of an old snapshot
	return c, nil
}

// Statement implements interp.Observer.
func (c *CallCounts) Statement(m *interp.Machine, in *ir.Instr) {
	statement, spot := syntax.Span{Start: in.Pos, End: in.A}, m.Caller()
	if spot.Func == nil || c.root != c.root.File.Main && spot.Func != c.root {
		return
	}
	places, ok := c.places[statement]
	if !ok {
		for _, node := range placesIn(c.tree, c.world.Text(c.root.File), statement) {
			places = append(places, &placeCounts{node: node})
		}
		c.places[statement] = places
	}
	for _, place := range places {
		_, count, _ := look(m, m.Act.Fn, place.node)
		if i := slices.IndexFunc(place.calls, func(call callCount) bool { return call.spot == spot }); i >= 0 {
			place.calls[i].count.add(count)
		} else if len(place.calls) < 2*maxCalls {
			place.calls = append(place.calls, callCount{spot, count})
		}
	}
}

// Skipped implements interp.CalleeObserver.
func (c *CallCounts) Skipped(call interp.Spot, callee *ir.Func) {
	c.skipped[call], c.skipped[interp.Spot{Func: callee, PC: -1}] = true, true
}

// AddTo appends the counts of a subject to those from other roots.
func (c *CallCounts) AddTo(notes []facts.Note, s Subject) []facts.Note {
	for _, place := range c.places[s.statement] {
		if place.node.Span != s.node.Span {
			continue
		}
		for _, call := range place.calls {
			where := c.world.StatementOf(call.spot)
			isPartial := c.skipped[call.spot] || call.spot.Func != c.root && c.skipped[interp.Spot{Func: call.spot.Func, PC: -1}]
			isListed := slices.ContainsFunc(notes, func(n facts.Note) bool { return n.Place == where })
			isBare := call.count.Outside && call.count.Most <= 1 || call.count.Unbounded || call.count.Uncounted == dump.Scalar
			if !call.count.Mixed && !isBare && !isPartial && !isListed && len(notes) < maxCalls {
				notes = append(notes, facts.Note{Place: where, Text: call.count.String()})
			}
		}
	}
	return notes
}

// Roots returns the code in the subject's file whose calls may reach its function.
func (s Subject) Roots() []*ir.Func {
	file := s.fn.File
	if s.fn == file.Main || s.node.Kind == syntax.Call {
		return nil
	}
	var roots []*ir.Func
	for _, other := range file.Funcs {
		if other != s.fn && len(roots) <= maxCalls && other.Traits&ir.MakesCalls != 0 && (other == file.Main || other.Calls(s.fn)) {
			roots = append(roots, other)
		}
	}
	return roots
}
