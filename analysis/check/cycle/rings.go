package cycle

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
)

// isSameRing reports whether two rings are made by the same stores, in whatever order the paths took them.
func isSameRing(a, b *search.Ring) bool {
	makes := func(ring *search.Ring, chain []interp.Spot) bool {
		return slices.ContainsFunc(ring.Edges, func(e search.Edge) bool { return slices.Equal(e.Made, chain) })
	}
	return a != nil && makes(a, b.Closer) && makes(b, a.Closer)
}

// isCalleesOwn reports whether a function that was called closes the ring for any caller, and so has the finding.
func (c checker) isCalleesOwn(ring *search.Ring) bool {
	for i := 1; i < len(ring.Closer); i++ {
		own := ring.Closer[i:]
		if slices.ContainsFunc(c.Search(own[0].Func).Rings, func(r *search.Ring) bool {
			return slices.Equal(r.Closer, own) || usesSameProperties(r, ring) || slices.ContainsFunc(r.Edges, func(e search.Edge) bool { return slices.Equal(e.Made, own) })
		}) {
			return true
		}
	}
	// Storing a callee's closure again, in the same property, makes no new ring.
	for _, edge := range ring.Edges[1:] {
		for i := 1; edge.From == search.FromClosure && i < len(edge.Made); i++ {
			if slices.ContainsFunc(c.Search(edge.Made[i].Func).Rings, func(r *search.Ring) bool {
				return slices.ContainsFunc(r.Edges, func(e search.Edge) bool { return e.Code == edge.Code }) && spell(spellingOrder(r.Edges)) == spell(spellingOrder(ring.Edges))
			}) {
				return true
			}
		}
	}
	return false
}

// usesSameProperties reports whether every property on one ring is on another too.
func usesSameProperties(inner, outer *search.Ring) bool {
	named := 0
	for _, edge := range inner.Edges {
		if edge.From != search.FromObject || edge.Key == "" {
			continue
		}
		if named++; !slices.ContainsFunc(outer.Edges, func(e search.Edge) bool { return e.From == search.FromObject && e.Key == edge.Key }) {
			return false
		}
	}
	return named > 1
}

func (c checker) ringReport(fn *ir.Func, ring *search.Ring) check.Report {
	edges := spellingOrder(ring.Edges)
	report := check.Report{Ring: ring, Closed: fn.StatementAt(ring.Closer[0].PC)}
	report.Code, report.Severity, report.Function, report.Subject = facts.CodeCycle, facts.Warning, fn.FullName(), spell(edges)
	report.Place, report.Aliases = c.Place(fn.File, report.Closed), aliases(edges)
	report.Holders, report.Classes, report.Shape = partsOf(edges)
	if ring.Lost {
		if report.Code = facts.CodeCycleLeak; ring.LostAt >= 0 {
			report.Place = c.StatementOf(interp.Spot{Func: fn, PC: ring.LostAt})
		}
	}
	cutter, inDestructor := c.cutterOf(fn, ring)
	if cutter != nil && !ring.Lost {
		report.Severity = facts.Information
	}
	report.Message = report.Subject + ". " + c.cost(ring) + " " + c.advice(edges, ring, cutter, inDestructor)
	// A reference that no variable names is what a by-reference call leaves behind, and explains nothing.
	named := slices.DeleteFunc(slices.Clone(edges), func(e search.Edge) bool { return e.From == search.FromReference && e.Name == "" })
	if slices.ContainsFunc(named, func(e search.Edge) bool { return e.From != search.FromArray }) {
		edges = named
	}
	for i, edge := range edges {
		if note, ok := c.edgeNote(edge, edges[(i+1)%len(edges)], report.Place); ok {
			report.Related = append(report.Related, note)
		}
	}
	return report
}

// partsOf names the properties and classes of a ring. Its shape has the classes that declare those
// properties, so that an idiom of a base class is one shape in all its heirs.
func partsOf(edges []search.Edge) (holders, classes []string, shape string) {
	var parts []string
	for _, edge := range edges {
		part := holderName(edge)
		if edge.From == search.FromObject && edge.Class != nil {
			owner := edge.Class
			if prop := owner.Prop(edge.Key, nil); prop != nil {
				owner = prop.Owner
			}
			if part, classes = owner.Name, append(classes, edge.Class.Name); isProperty(edge) && builtins.SlotOfKey(edge.Key) == "" {
				part += "::$" + edge.Key
				holders = append(holders, part)
			}
		}
		if edge.From != search.FromArray {
			parts = append(parts, part)
		}
	}
	if holders == nil { // nothing says that two such rings have one cause
		return nil, classes, ""
	}
	return holders, classes, strings.Join(parts, " ")
}

// cutterOf returns what cuts the ring if it is called, and a destructor that would if it ever ran in time.
func (c checker) cutterOf(fn *ir.Func, ring *search.Ring) (cutter, destructor *ir.Func) {
	cutter = ring.CleanUp
	for _, edge := range ring.Edges {
		if edge.From != search.FromObject || edge.Key == "" {
			continue
		}
		for _, closure := range fn.File.Funcs { // such as the callback of a guard object
			if closure.Outer == fn && cutter == nil && !ring.Lost && c.Holds.Summary(closure).Empties(holds.Stake{Reach: holds.AtReceiver | holds.AtArgument, Property: holds.NameOf(edge.Key)}) {
				cutter = closure
			}
		}
		if edge.Class == nil || edge.Class.Destructor == nil || edge.Class.Destructor.Func == nil || destructor != nil {
			continue
		}
		if own := edge.Class.Destructor.Func; touchesRing(own, ring) || c.Holds.Summary(own).Empties(holds.Stake{Reach: holds.AtReceiver | holds.AtReceiver.Deeper(), Property: holds.NameOf(edge.Key)}) {
			destructor = own
		}
	}
	return cutter, destructor
}

// touchesRing reports whether a destructor goes through one of the ring's properties, as clean-up does.
func touchesRing(fn *ir.Func, ring *search.Ring) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.StepProp && ir.IsConst(in.B) &&
			slices.ContainsFunc(ring.Edges, func(e search.Edge) bool { return e.From == search.FromObject && e.Key == fn.Const(in.B).S })
	})
}
