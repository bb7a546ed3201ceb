package cycle

import (
	"slices"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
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
		if slices.ContainsFunc(c.Search(own[0].Func, false).Rings, func(r *search.Ring) bool {
			return slices.Equal(r.Closer, own) || usesSameProperties(r, ring) || slices.ContainsFunc(r.Edges, func(e search.Edge) bool { return slices.Equal(e.Made, own) })
		}) {
			return true
		}
	}
	// Storing a callee's closure again, in the same property, makes no new ring.
	for _, edge := range ring.Edges[1:] {
		for i := 1; edge.From == search.FromClosure && i < len(edge.Made); i++ {
			if slices.ContainsFunc(c.Search(edge.Made[i].Func, false).Rings, func(r *search.Ring) bool {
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

type verdict uint8

const (
	unseen verdict = iota
	allCut
	someKeep
)

// How far the search for callers that cut a ring goes.
const (
	maxCallerDepth = 2
	maxCallers     = 24
)

// callersCut says what becomes of a ring that fn leaves standing, in the functions that call it.
// A ring that each of them breaks is scaffolding, not a leak.
func (c checker) callersCut(fn *ir.Func, closer []interp.Spot, depth int) verdict {
	name := strings.ToLower(fn.Name[strings.LastIndexByte(fn.Name, '\\')+1:])
	if name == "__construct" && fn.Class != nil {
		name = fn.Class.Key
	}
	callers := c.Index.Callers(name)
	if fn.Outer != nil {
		callers = []*ir.Func{fn.Outer}
	}
	if fn.Flags&(syntax.Private|syntax.Protected) != 0 && len(callers) > maxCallers {
		callers = slices.DeleteFunc(slices.Clone(callers), func(caller *ir.Func) bool { return caller.File != fn.File })
	}
	result := unseen
	if len(callers) > maxCallers {
		return result
	}
	through := func(chain []interp.Spot) bool { return len(chain) > len(closer) && slices.Equal(chain[1:], closer) }
	for _, caller := range callers {
		found := c.Search(caller, true)
		for _, ring := range found.Rings {
			if through(ring.Closer) && (ring.Lost || depth == maxCallerDepth || c.callersCut(caller, ring.Closer, depth+1) != allCut) {
				return someKeep
			} else if through(ring.Closer) {
				result = allCut
			}
		}
		if slices.ContainsFunc(found.Broken, through) {
			result = allCut
		}
	}
	return result
}

func (c checker) ringReport(fn *ir.Func, ring *search.Ring) check.Report {
	edges := spellingOrder(ring.Edges)
	report := check.Report{Ring: ring, Closed: fn.StatementAt(ring.Closer[0].PC)}
	report.Code, report.Severity, report.Function, report.Subject = facts.CodeCycle, facts.Warning, fn.FullName(), spell(edges)
	report.Place = c.Place(fn.File, report.Closed)
	if ring.Lost {
		if report.Code = facts.CodeCycleLeak; ring.LostAt >= 0 {
			report.Place = c.StatementOf(interp.Spot{Func: fn, PC: ring.LostAt})
		}
	}
	cutter, inDestructor := cutterOf(fn, ring)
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

// cutterOf returns a method that cuts the ring, and a destructor that would if it ever ran in time.
func cutterOf(fn *ir.Func, ring *search.Ring) (method, destructor *ir.Func) {
	for _, edge := range ring.Edges {
		if edge.From != search.FromObject || edge.Key == "" {
			continue
		}
		for _, closure := range fn.File.Funcs { // such as the callback of a guard object
			if closure.Outer == fn && method == nil && !ring.Lost && search.Cuts(closure, edge.Key, false) {
				method = closure
			}
		}
		if edge.Class == nil {
			continue
		}
		for _, cutter := range search.Cutters(edge.Class, edge.Key) {
			builds := cutter == fn || slices.ContainsFunc(ring.Closer, func(s interp.Spot) bool { return s.Func == cutter })
			if search.IsDestructor(cutter) {
				destructor = cutter
			} else if !builds && method == nil {
				method = cutter
			}
		}
		if own := edge.Class.Destructor; own != nil && own.Func != nil && destructor == nil && touchesRing(own.Func, ring) {
			destructor = own.Func
		}
	}
	if method != nil && method.Flags&(syntax.Private|syntax.Protected) != 0 && destructor != nil && destructor.Calls(method) {
		method = nil
	}
	return method, destructor
}

// touchesRing reports whether a destructor goes through one of the ring's properties, as clean-up does.
func touchesRing(fn *ir.Func, ring *search.Ring) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.StepProp && ir.IsConst(in.B) &&
			slices.ContainsFunc(ring.Edges, func(e search.Edge) bool { return e.From == search.FromObject && e.Key == fn.Const(in.B).S })
	})
}
