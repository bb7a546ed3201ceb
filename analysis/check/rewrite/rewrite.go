// Package rewrite has what fixes share: finding nodes, and making edits that match the layout of a file.
package rewrite

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/check/origin"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// Editor makes edits to one file.
type Editor struct {
	pass check.Pass
	file *ir.File
}

// In returns the Editor of a file.
func In(pass check.Pass, file *ir.File) Editor { return Editor{pass, file} }

// Audience returns the code that an edit must keep working.
func (e Editor) Audience() origin.World {
	world := origin.World{Index: e.pass.Index, IsOpen: true, Oldest: e.pass.Engine, IsOwn: e.pass.Project.Reports}
	if e.pass.Project.PackageOf != nil {
		own := e.pass.Project.PackageOf(e.file.Path)
		if oldest, err := zend.NewEngine(own.OldestPHP, false); err == nil && oldest.Version() < world.Oldest.Version() {
			world.Oldest = oldest
		}
		world.IsOpen = !own.IsApplication
	}
	return world
}

func (e Editor) source() []byte { return e.pass.Text(e.file) }

// IsSpelled reports whether the text at an offset starts in some way, for what the tree does not tell apart.
func (e Editor) IsSpelled(at int32, start string) bool {
	return bytes.HasPrefix(e.source()[at:], []byte(start))
}

// HasComment reports whether there is a comment in a span that has no string in it.
func (e Editor) HasComment(start, end int32) bool {
	return bytes.ContainsAny(e.source()[start:end], "/#")
}

// Replace returns the edit that puts text in place of a span.
func (e Editor) Replace(span syntax.Span, text string) facts.Edit {
	return facts.Edit{Place: e.pass.Place(e.file, span), Text: text}
}

// Insert returns the edit that adds text at an offset.
func (e Editor) Insert(at int32, text string) facts.Edit {
	return e.Replace(syntax.Span{Start: at, End: at}, text)
}

// LineBreak returns the break and indentation that put a statement under the one at an offset, or a space
// if that one does not start its line.
func (e Editor) LineBreak(offset int32) string {
	text := e.source()[:offset]
	start := bytes.LastIndexAny(text, "\r\n") + 1
	if start == 0 || len(bytes.TrimLeft(text[start:], " \t")) > 0 {
		return " "
	}
	if bytes.HasSuffix(text[:start], []byte("\r\n")) {
		start--
	}
	return string(text[start-1:])
}

// Indented returns a result of LineBreak that is one level deeper.
func Indented(lineBreak string) string {
	switch {
	case lineBreak == " ":
		return lineBreak
	case strings.HasSuffix(lineBreak, "\t"):
		return lineBreak + "\t"
	default:
		return lineBreak + "    "
	}
}

// EndOf returns the end of a statement, or of a comment that follows it on its line.
func (e Editor) EndOf(statement *syntax.Node) int32 {
	rest := e.source()[statement.End:]
	end := bytes.IndexAny(rest, "\r\n")
	if end < 0 || e.LineBreak(statement.Start) == " " || !bytes.HasPrefix(bytes.TrimLeft(rest, " \t"), []byte("//")) || bytes.Contains(rest[:end], []byte("?>")) {
		return statement.End
	}
	return statement.End + int32(end)
}

// After returns the edit that adds a statement after another.
func (e Editor) After(statement *syntax.Node, next string) facts.Edit {
	return e.Insert(e.EndOf(statement), e.LineBreak(statement.Start)+next)
}

// Assignable returns the edits that let an expression stand to the right of an equals sign.
func (e Editor) Assignable(value *syntax.Node) []facts.Edit {
	if value.Flags&syntax.Worded == 0 || value.Flags&syntax.Parenthesized != 0 {
		return nil
	}
	return []facts.Edit{e.Insert(value.Start, "("), e.Insert(value.End, ")")}
}

// HasRoomAfter is false for a statement that ends at a closing tag.
func (e Editor) HasRoomAfter(statement *syntax.Node) bool {
	end := e.source()[statement.End-1]
	return end == ';' || end == '}'
}

// EachNode visits the nodes that overlap a function, each with the nodes above it.
func (e Editor) EachNode(fn *ir.Func, visit func(path []*syntax.Node)) {
	var path []*syntax.Node
	var descend func(n *syntax.Node)
	descend = func(n *syntax.Node) {
		if fn == fn.File.Main || n.Start < fn.End && n.End > fn.Start {
			path = append(path, n)
			visit(path)
			n.EachChild(descend)
			path = path[:len(path)-1]
		}
	}
	for _, n := range e.pass.TreeOf(e.file).Body {
		descend(n)
	}
}

// IsVar reports whether a node, which may be nil, is the variable with a name.
func IsVar(n *syntax.Node, name string) bool {
	return n != nil && n.Kind == syntax.Var && n.Text == name
}

// FreshName returns a variable, with its dollar sign, that none of some functions has.
func FreshName(base string, funcs ...*ir.Func) string {
	name := base
	for n := 2; slices.ContainsFunc(funcs, func(fn *ir.Func) bool { return fn.SlotOf(name) != ir.None }); n++ {
		name = base + strconv.Itoa(n)
	}
	return "$" + name
}

// Merge sorts edits, and joins those that touch, whose order an editor need not keep.
func Merge(edits []facts.Edit) []facts.Edit {
	slices.SortStableFunc(edits, func(a, b facts.Edit) int { return a.Start - b.Start })
	merged := edits[:1]
	for _, edit := range edits[1:] {
		if previous := &merged[len(merged)-1]; previous.End == edit.Start {
			previous.End, previous.Text = edit.End, previous.Text+edit.Text
		} else {
			merged = append(merged, edit)
		}
	}
	return merged
}
