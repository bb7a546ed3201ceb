package analysis

import (
	"math"
	"slices"

	"zvalens/analysis/facts"
	"zvalens/analysis/syntax"
)

// Declarations returns the spans of the file's classes, named functions, methods and hooked properties, by their starts.
func (f *File) Declarations() (spans []facts.Span) {
	add := func(span syntax.Span) { spans = append(spans, facts.Span{Start: int(span.Start), End: int(span.End)}) }
	f.eachNode(func(n *syntax.Node) {
		switch n.Kind {
		case syntax.FuncDecl:
			add(n.Decl.Func.Span)
		case syntax.ClassDecl:
			add(n.Decl.Class.Span)
			for _, method := range n.Decl.Class.Methods {
				add(method.Span)
			}
			for _, property := range n.Decl.Class.Props {
				if property.Get != nil || property.Set != nil {
					add(property.Span)
				}
			}
		}
	})
	slices.SortFunc(spans, func(a, b facts.Span) int { return a.Start - b.Start })
	return spans
}

// Strings returns the spans of the file's literal text, in which nothing is a comment.
func (f *File) Strings() (spans []facts.Span) {
	f.eachNode(func(n *syntax.Node) {
		if n.Kind == syntax.String {
			spans = append(spans, facts.Span{Start: int(n.Start), End: int(n.End)})
		}
	})
	return spans
}

func (f *File) eachNode(visit func(*syntax.Node)) {
	var descend func(n *syntax.Node)
	descend = func(n *syntax.Node) {
		visit(n)
		n.EachChild(descend)
	}
	_ = survive(func() error { // compile has reported a fault of the parser
		for _, n := range f.syntax().Body {
			descend(n)
		}
		return nil
	})
}

// ProblemCount returns how many parts of the file could not be read. A file refused whole counts as more than any other.
func (f *File) ProblemCount() int {
	if f.refusal != "" {
		return math.MaxInt
	}
	return len(f.problems)
}
