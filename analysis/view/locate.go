package view

import (
	"bytes"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// subjectAt returns the innermost variable, element, property or debug_zval_dump() call at an offset.
func subjectAt(tree *syntax.File, text []byte, offset int32) *syntax.Node {
	var found *syntax.Node
	inSignature := func(fn *syntax.Func) {
		for _, p := range parametersOf(fn, text) {
			if p.Start <= offset && offset < p.End {
				found = p
			}
		}
	}
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		if offset < n.Start || offset >= n.End {
			return
		}
		switch n.Kind {
		case syntax.Var, syntax.Dim, syntax.Prop, syntax.StaticProp:
			found = n
		case syntax.Call:
			if callee := n.Kids[0]; callee.Kind == syntax.Const && offset < callee.End && strings.HasSuffix(`\`+strings.ToLower(callee.Text), `\debug_zval_dump`) {
				found = n
				return
			}
			found = nil
		case syntax.MethodCall, syntax.StaticCall, syntax.New, syntax.Closure:
			found = nil
		}
		eachFunction(n, inSignature)
		n.EachChild(visit)
	}
	for _, n := range tree.Body {
		visit(n)
	}
	return found
}

// eachFunction visits the function that a node declares, or the methods of its class.
func eachFunction(n *syntax.Node, visit func(*syntax.Func)) {
	if n.Decl != nil && n.Decl.Func != nil {
		visit(n.Decl.Func)
	} else if n.Decl != nil && n.Decl.Class != nil {
		for _, method := range n.Decl.Class.Methods {
			visit(method)
		}
	}
}

// parametersOf returns the names of a function's parameters as variables.
func parametersOf(fn *syntax.Func, text []byte) (names []*syntax.Node) {
	for _, p := range fn.Params {
		if at := bytes.Index(text[p.Start:p.End], []byte("$"+p.Name)); at >= 0 {
			start := p.Start + int32(at)
			names = append(names, &syntax.Node{Kind: syntax.Var, Text: p.Name, Span: syntax.Span{Start: start, End: start + int32(1+len(p.Name))}})
		}
	}
	return names
}

// placesIn returns the variables, elements, properties and parameters within a span.
func placesIn(tree *syntax.File, text []byte, span syntax.Span) (places []*syntax.Node) {
	overlaps := func(other syntax.Span) bool { return other.Start < span.End && span.Start < other.End }
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		if !overlaps(n.Span) {
			return
		}
		switch n.Kind {
		case syntax.Var, syntax.Dim, syntax.Prop, syntax.StaticProp:
			places = append(places, n)
		}
		eachFunction(n, func(fn *syntax.Func) {
			if overlaps(fn.Span) {
				places = append(places, parametersOf(fn, text)...)
			}
		})
		n.EachChild(visit)
	}
	for _, n := range tree.Body {
		visit(n)
	}
	return slices.DeleteFunc(places, func(n *syntax.Node) bool { return n.Start < span.Start || n.End > span.End })
}

// StatementAt returns the innermost statement or header of a function at an offset.
func StatementAt(fn *ir.Func, offset int32) (best syntax.Span, ok bool) {
	for _, in := range fn.Code {
		if in.Op == ir.Stmt && in.Pos <= offset && offset < in.A && (!ok || in.A-in.Pos < best.End-best.Start) {
			best, ok = syntax.Span{Start: in.Pos, End: in.A}, true
		}
	}
	return best, ok
}

// isSuperglobalIn reports whether a node names a superglobal in a function, which has no variable of that name.
func isSuperglobalIn(fn *ir.Func, n *syntax.Node) bool {
	return n.Kind == syntax.Var && (n.Text == "GLOBALS" || syntax.IsSuperglobal(n.Text) && fn.Traits&ir.IsScript == 0)
}

// valueOf returns what a place holds, without running anything, and whether that is known.
func valueOf(m *interp.Machine, fn *ir.Func, n *syntax.Node) (heap.Value, bool) {
	switch n.Kind {
	case syntax.Var:
		if !isSuperglobalIn(fn, n) {
			return m.Variable(n.Text)
		}
	case syntax.Int:
		return heap.IntValue(n.Decl.Int), true
	case syntax.String:
		return heap.Text(n.Text), true
	case syntax.StaticProp:
		if n.Kids[0].Kind == syntax.Name && n.Kids[1].Kind == syntax.String {
			return m.StaticProperty(n.Kids[0].Text, n.Kids[1].Text)
		}
	case syntax.Dim, syntax.Prop:
		// The write itself knows its place best: the key may be [], or have changed since.
		for _, store := range slices.Backward(m.Trace().Stores) {
			if in := store.Func.Code[store.PC]; store.Func == fn && in.Pos == n.Start && in.Pos+int32(in.Len) == n.End {
				if v, ok := m.Written(store); ok {
					return v, true
				}
			}
		}
		if n.Kids[1] == nil {
			break
		}
		base, known := valueOf(m, fn, n.Kids[0])
		key, keyKnown := valueOf(m, fn, n.Kids[1])
		if known && keyKnown {
			return m.Follow(base, interp.Step{IsProp: n.Kind == syntax.Prop, Key: key})
		}
	}
	return heap.Value{}, false
}
