package cycle

import (
	"slices"

	"zvalens/analysis/check"
	"zvalens/analysis/check/origin"
	"zvalens/analysis/check/rewrite"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
)

// fixes returns the changes that cut the ring of a report without changing what the program does.
func (c checker) fixes(report check.Report) []facts.Fix {
	if report.Ring == nil {
		return nil
	}
	if fix := c.releaseArray(report.Ring); fix != nil {
		return []facts.Fix{*fix}
	}
	var fixes []facts.Fix
	for _, edge := range report.Ring.Edges {
		f, ok := c.fixerOf(edge, report.Ring)
		var fix *facts.Fix
		switch {
		case !ok:
		case edge.Key == "this" && edge.Code.Class != nil:
			fix = f.weighed(f.freeThis(), ir.None, "the "+c.Index.Link(edge.Code.Class).Label())
		case isRecursion(report.Ring):
			fix = f.weighed(f.release(edge.Key), edge.Code.SlotOf(edge.Key), "what it holds")
		}
		if fix != nil {
			fixes = append(fixes, *fix)
		}
	}
	return fixes
}

// isRecursion reports whether a ring is just a closure and the variable through which it calls itself.
func isRecursion(ring *search.Ring) bool {
	has := func(kind search.NodeKind) bool {
		return slices.ContainsFunc(ring.Edges, func(e search.Edge) bool { return e.From == kind })
	}
	return len(ring.Edges) == 2 && has(search.FromClosure) && has(search.FromReference)
}

// fixerOf is false unless an edge is a capture that the text of a closure makes.
func (c checker) fixerOf(edge search.Edge, ring *search.Ring) (fixer, bool) {
	f := fixer{checker: c, closure: edge.Code, ring: ring}
	if edge.From != search.FromClosure || edge.Code == nil || edge.Code.Outer == nil || len(edge.Made) == 0 || len(ring.Edges) == 1 {
		return f, false
	}
	if made := last(edge.Made); made.Func.Code[made.PC].Op != ir.Closure { // it was bound later
		return f, false
	}
	f.Editor = rewrite.In(c.Pass, edge.Code.File)
	f.origins = origin.New(f.Audience())
	f.EachNode(edge.Code, func(path []*syntax.Node) {
		if n := last(path); n.Kind == syntax.Closure && n.Decl.Func.Span == edge.Code.Span {
			f.path, f.decl = slices.Clone(path), n.Decl.Func
		}
	})
	return f, f.decl != nil
}

// fixer changes one closure of a ring.
type fixer struct {
	checker
	rewrite.Editor
	origins *origin.Tracer
	closure *ir.Func
	ring    *search.Ring
	path    []*syntax.Node // from a top-level statement down to the closure
	decl    *syntax.Func
}

func last[T any](list []T) T { return list[len(list)-1] }

// walk visits the nodes under n that share its $this.
func walk(n *syntax.Node, visit func(*syntax.Node)) {
	if visit(n); n.Kind != syntax.ClassDecl && n.Kind != syntax.FuncDecl {
		n.EachChild(func(kid *syntax.Node) { walk(kid, visit) })
	}
}

// statement returns the statement that the closure is written in and the list that this is part of,
// if another statement can be put beside it.
func (f fixer) statement() (statement *syntax.Node, siblings []*syntax.Node) {
	for i, n := range slices.Backward(f.path[:len(f.path)-1]) {
		switch {
		case n.Kind == syntax.Closure || n.Kind == syntax.Block:
			return nil, nil
		case n.Kind != syntax.ExprStmt && n.Kind != syntax.Return:
		case i == 0:
			return n, f.TreeOf(f.closure.File).Body
		case f.path[i-1].Flags&syntax.Bare == 0:
			return n, f.path[i-1].Kids
		}
	}
	return nil, nil
}

func (f fixer) freshName(base string) string {
	return rewrite.FreshName(base, f.closure, f.closure.Outer)
}
