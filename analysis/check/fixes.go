package check

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// Fixes returns the changes that cut the ring of a report without changing what the program does.
func (c Checker) Fixes(report Report, treeOf func(*ir.File) *syntax.File) []facts.Fix {
	if report.Ring == nil {
		return nil
	}
	var fixes []facts.Fix
	edges := report.Ring.Edges
	for i, edge := range edges {
		if edge.From != interp.FromClosure || edge.Code == nil || edge.Code.Outer == nil || len(edge.Made) == 0 {
			continue
		}
		made := edge.Made[len(edge.Made)-1]
		if made.Func.Code[made.PC].Op != ir.Closure { // it was bound later
			continue
		}
		path := pathTo(treeOf(edge.Code.File), edge.Code.Span)
		if path == nil {
			continue
		}
		f := fixer{c, edge.Code, path, path[len(path)-1].Decl.Func}
		var fix *facts.Fix
		switch {
		case edge.Key == "this" && !f.mayLoseThis():
		case edge.Key == "this" && edge.Code.Traits&ir.UsesThis == 0:
			fix = &facts.Fix{Title: "Make the closure static", Edits: []facts.Edit{f.insert(f.decl.Start, "static ")}}
		case edge.Key == "this" && c.Engine.Since(7, 4):
			fix = f.holdWeakly()
		case edges[(i+1)%len(edges)].From == interp.FromReference && report.Ring.Lost && len(edges) == 2:
			fix = f.release(edge.Key)
		}
		if fix != nil {
			fixes = append(fixes, *fix)
		}
	}
	return fixes
}

// pathTo returns the nodes from a top-level statement down to the closure with a span.
func pathTo(tree *syntax.File, closure syntax.Span) []*syntax.Node {
	var path, found []*syntax.Node
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		if n.Start > closure.Start || n.End < closure.End {
			return
		}
		if path = append(path, n); n.Kind == syntax.Closure && n.Decl.Func.Span == closure {
			found = slices.Clone(path)
		}
		n.EachChild(visit)
		path = path[:len(path)-1]
	}
	for _, n := range tree.Body {
		visit(n)
	}
	return found
}

type fixer struct {
	Checker
	closure *ir.Func
	path    []*syntax.Node
	decl    *syntax.Func
}

func (f fixer) edit(span syntax.Span, text string) facts.Edit {
	return facts.Edit{Place: f.Place(f.closure.File, span), Text: text}
}

func (f fixer) insert(at int32, text string) facts.Edit {
	return f.edit(syntax.Span{Start: at, End: at}, text)
}

// lineBreak returns the break and indentation that put a statement under the one at an offset, or a space
// if that one does not start its line.
func (f fixer) lineBreak(offset int32) string {
	text := f.Text(f.closure.File)[:offset]
	start := bytes.LastIndexAny(text, "\r\n") + 1
	if start == 0 || len(bytes.TrimLeft(text[start:], " \t")) > 0 {
		return " "
	}
	if bytes.HasSuffix(text[:start], []byte("\r\n")) {
		start--
	}
	return string(text[start-1:])
}

// walk visits the nodes under n that share its $this.
func walk(n *syntax.Node, visit func(*syntax.Node)) {
	if visit(n); n.Kind != syntax.ClassDecl && n.Kind != syntax.FuncDecl {
		n.EachChild(func(kid *syntax.Node) { walk(kid, visit) })
	}
}

// mayLoseThis reports whether the closure works as a static one, given a stand-in for $this.
func (f fixer) mayLoseThis() bool {
	safe := f.closure.Traits&ir.DynamicScope == 0 && f.closure.Class != nil
	if !safe {
		return false
	}
	class := f.Index.Link(f.closure.Class)
	walk(f.decl.Body, func(n *syntax.Node) {
		// self::m(), and the class's own name, pass $this to an instance method.
		if n.Kind == syntax.StaticCall {
			name := strings.ToLower(n.Kids[0].Text)
			if n.Kids[0].Kind != syntax.Name || name == "self" || name == "static" || name == "parent" || class.Is(name) {
				method := class.Method(strings.ToLower(n.Kids[1].Text))
				safe = safe && method != nil && method.Flags&syntax.Static != 0
			}
		}
		if n.Kind == syntax.String && (strings.HasPrefix(n.Text, "self") || strings.HasPrefix(n.Text, "parent") || strings.HasPrefix(n.Text, "static")) {
			safe = false // it may be a callable
		}
	})
	// A static closure cannot be bound, and any method of its holders may be the one that binds it.
	for _, method := range slices.Concat(class.Methods(), f.closure.File.Funcs) {
		safe = safe && !slices.ContainsFunc(method.Code, func(in ir.Instr) bool {
			return (in.Op == ir.InitMethod || in.Op == ir.InitStatic) && ir.IsConst(in.C) && slices.Contains(binders, method.Lower(in.C))
		})
	}
	return safe
}

var binders = []string{"bind", "bindto", "call"}

// statement returns the statement that the closure is written in, if it is directly in a block.
func (f fixer) statement() (statement, block *syntax.Node) {
	for i := len(f.path) - 2; i > 0; i-- {
		if n := f.path[i]; n.Kind == syntax.Closure {
			break
		} else if f.path[i-1].Kind == syntax.Block {
			if text := f.Text(f.closure.File); text[f.path[i-1].Start] == '{' && (n.Kind == syntax.ExprStmt || n.Kind == syntax.Return) {
				return n, f.path[i-1]
			}
			break
		}
	}
	return nil, nil
}

func (f fixer) freshName(base string) string {
	name := base
	for n := 2; f.closure.Outer.SlotOf(name) != ir.None || f.closure.SlotOf(name) != ir.None; n++ {
		name = base + strconv.Itoa(n)
	}
	return "$" + name
}

// holdWeakly makes the closure static and has it reach its object through a WeakReference.
func (f fixer) holdWeakly() *facts.Fix {
	statement, _ := f.statement()
	if statement == nil || f.closure.Traits&ir.IsGenerator != 0 {
		return nil
	}
	weak, self, arrow := f.freshName("weakThis"), f.freshName("self"), f.decl.Flags&syntax.Arrow != 0
	edits := []facts.Edit{
		f.insert(statement.Start, weak+` = \WeakReference::create($this);`+f.lineBreak(statement.Start)),
		f.insert(f.decl.Start, "static "),
	}
	safe := true
	var uses []facts.Edit
	if arrow {
		self = weak + "->get()"
	}
	walk(f.decl.Body, func(n *syntax.Node) {
		switch {
		case n.Kind == syntax.Var && n.Text == "this":
			uses = append(uses, f.edit(n.Span, self))
		case n.Kind == syntax.Closure && n.Decl.Func.Flags&syntax.Arrow == 0, n.Kind == syntax.Closure && arrow:
			walk(n.Decl.Func.Body, func(inner *syntax.Node) { safe = safe && (inner.Kind != syntax.Var || inner.Text != "this") })
		case arrow && (n.Kind == syntax.Interp || n.Kind == syntax.Isset || n.Kind == syntax.New): // a call cannot stand everywhere that a variable can
			walk(n, func(inner *syntax.Node) {
				safe = safe && (inner.Kind != syntax.Var || inner.Text != "this" || n.Kind == syntax.New)
			})
		}
	})
	if !arrow {
		capture, ok := f.capture(weak)
		if safe = safe && ok && len(f.decl.Body.Kids) > 0; !safe {
			return nil
		}
		first := f.decl.Body.Kids[0].Start
		edits = append(edits, capture, f.insert(first, self+" = "+weak+"->get();"+f.lineBreak(first)))
	}
	if !safe {
		return nil
	}
	return &facts.Fix{Title: "Hold $this through a WeakReference", Edits: mergeEdits(append(edits, uses...))}
}

// mergeEdits joins edits that start at the same offset, whose order an editor need not keep.
func mergeEdits(edits []facts.Edit) []facts.Edit {
	slices.SortStableFunc(edits, func(a, b facts.Edit) int { return a.Start - b.Start })
	merged := edits[:1]
	for _, edit := range edits[1:] {
		if last := &merged[len(merged)-1]; last.End == edit.Start {
			last.End, last.Text = edit.End, last.Text+edit.Text
		} else {
			merged = append(merged, edit)
		}
	}
	return merged
}

// capture adds a variable to the closure's use list.
func (f fixer) capture(name string) (facts.Edit, bool) {
	if n := len(f.decl.Uses); n > 0 {
		return f.insert(f.decl.Uses[n-1].End, ", "+name), true
	}
	from := f.decl.NameSpan.End
	if n := len(f.decl.Params); n > 0 {
		from = f.decl.Params[n-1].End
	}
	between := f.Text(f.closure.File)[from:f.decl.Body.Start]
	closing := bytes.IndexByte(between, ')')
	return f.insert(from+int32(closing)+1, " use ("+name+")"), closing >= 0 && !bytes.ContainsAny(between[:closing], "/#")
}

// release sets the variable of a recursive closure to null after its last use.
func (f fixer) release(variable string) *facts.Fix {
	statement, block := f.statement()
	if statement == nil || f.closure.Traits&ir.IsGenerator != 0 || f.closure.Outer.Traits&ir.DynamicScope != 0 {
		return nil
	}
	// Any use but a call may hand the closure on, to be called after the release.
	scope, last, others := block, statement, 0
	for _, n := range f.path[:len(f.path)-1] {
		if n.Kind == syntax.Block && n.Start >= f.closure.Outer.Start {
			scope = n
			break
		}
	}
	isIt := func(n *syntax.Node) bool { return n != nil && n.Kind == syntax.Var && n.Text == variable }
	walk(scope, func(n *syntax.Node) {
		switch {
		case isIt(n) && (n.Start < statement.Start || n.End > block.End):
			others += 2
		case isIt(n):
			others++
			last = block.Kids[slices.IndexFunc(block.Kids, func(kid *syntax.Node) bool { return kid.End >= max(n.End, last.End) })]
		case n.Kind == syntax.Call && isIt(n.Kids[0]), n.Kind == syntax.Assign && isIt(n.Kids[0]) && n.Start == statement.Start:
			others--
		case n.Kind == syntax.Closure && n.Decl.Func == f.decl:
			others-- // its own capture
		case n.Kind == syntax.Call && n.Kids[0].Kind == syntax.Const && callsBack(n.Kids[0].Text):
			for _, arg := range n.Kids[1:] {
				if isIt(arg.Kids[0]) {
					others--
				}
			}
		}
	})
	for _, n := range block.Kids {
		if others != 0 || n.Start > statement.Start && n.Start <= last.Start && n.Kind != syntax.Return && returnsInside(n) {
			return nil
		}
	}
	release, gap := "$"+variable+" = null;", f.lineBreak(last.Start)
	fix := &facts.Fix{Title: "Release $" + variable + " after its last use"}
	switch {
	case last.Kind != syntax.Return:
		fix.Edits = []facts.Edit{f.insert(last.End, gap+release)}
	case f.closure.Outer.Flags&syntax.ByRef == 0:
		result := f.freshName("result")
		fix.Edits = []facts.Edit{
			f.edit(syntax.Span{Start: last.Start, End: last.Start + int32(len("return"))}, result+" ="),
			f.insert(last.End, gap+release+gap+"return "+result+";"),
		}
	default:
		return nil
	}
	return fix
}

// callsBack reports whether a built-in function calls a callback without keeping it.
func callsBack(function string) bool {
	effect, _ := builtins.EffectOf(strings.ToLower(function[strings.LastIndexByte(function, '\\')+1:]))
	return effect == builtins.Calls
}

func returnsInside(n *syntax.Node) bool {
	found := n.Kind == syntax.Return
	if n.Kind != syntax.Closure && n.Kind != syntax.ClassDecl && n.Kind != syntax.FuncDecl {
		n.EachChild(func(kid *syntax.Node) { found = found || returnsInside(kid) })
	}
	return found
}
