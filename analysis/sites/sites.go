// Package sites lists the parts of one file that matter to someone who watches it run: what repeats, what writes
// to a holder, and where code is loaded. It reads no other file.
package sites

import (
	"slices"
	"strings"

	"zvalens/analysis/syntax"
)

// Span is a half-open range of byte offsets.
type Span = syntax.Span

// File is what Read finds.
type File struct {
	Unreadable  bool // it has a syntax error, or is past a limit; nothing else is filled in
	Classes     []*Class
	Funcs       []*Func // in the order of their starts
	Loops       []Loop
	Writes      []Write
	Borrowers   []Borrower
	Includes    []Span // the path of each include or require
	Statics     []Static
	HaltOffsets []Span // each use of __COMPILER_HALT_OFFSET__
	Statements  []Span // those outside any function or class
}

// Class is a class, trait or enum.
type Class struct {
	Span
	Name  string   // empty when anonymous
	Bases []string // its parent and traits
	Props map[string]Span
}

// Func is a function, method or closure. An arrow function counts as part of the function around it.
type Func struct {
	Span
	Name      string // empty for a closure
	Class     *Class
	Outer     *Func
	Params    []string
	Shared    []string // what it captures by reference
	Globals   []string
	Entry     Point
	Generator bool

	returnsByRef bool
}

// Point is where a statement can be put so that it runs just before some code. The zero Point is none.
type Point struct {
	Offset int32
	Alone  bool // that code may be the whole body of an if or a loop, with no braces
}

// Loop is a loop, or a label that a later goto jumps back to.
type Loop struct {
	Span
	Func    *Func // nil at the top level
	Head    Point
	Foreach bool
}

// Static is the declaration of a static variable.
type Static struct {
	Span
	Func   *Func
	Name   string
	After  Point
	Builds bool // its initial value has a new in it
}

type reader struct {
	*File
	text      []byte
	class     *Class
	fn        *Func
	statement Span
	before    Point        // of that statement
	at        int32        // the start of the node that is being read
	alone     *syntax.Node // the last statement that was a body with no braces
	labels    map[labelKey]int
}

type labelKey struct {
	fn   *Func
	name string
}

// Read parses a file.
func Read(text []byte) *File {
	tree := syntax.Parse(text)
	defer tree.Recycle()
	if tree.Refusal != "" || len(tree.Problems) > 0 {
		return &File{Unreadable: true}
	}
	r := reader{File: &File{}, text: text, labels: map[labelKey]int{}}
	for _, n := range tree.Body {
		if n.Kind != syntax.FuncDecl && n.Kind != syntax.ClassDecl {
			r.Statements = append(r.Statements, n.Span)
		}
		r.visit(n)
	}
	r.Loops = slices.DeleteFunc(r.Loops, func(loop Loop) bool { return loop.End == loop.Start }) // labels that nothing jumps back to
	return r.File
}

// LastName returns a name without its namespace, in lower case.
func LastName(name string) string { return strings.ToLower(name[strings.LastIndexAny(name, `\:`)+1:]) }

func (r *reader) visit(n *syntax.Node) {
	if n.Kind != syntax.Block && n.Kind < syntax.Seq {
		statement, before := r.statement, r.before
		defer func() { r.statement, r.before = statement, before }()
		r.statement, r.before = n.Span, Point{}
		if n.Kind == syntax.ExprStmt || n.Kind == syntax.Return {
			r.before = Point{n.Start, r.alone == n}
		}
	}
	switch n.Kind {
	case syntax.Block:
		if len(n.Kids) == 1 && n.Kids[0].Start == n.Start {
			r.alone = n.Kids[0]
		}
	case syntax.ClassDecl:
		r.visitClass(n.Decl.Class)
		return
	case syntax.FuncDecl, syntax.Closure:
		r.visitFunc(n.Decl.Func)
		return
	case syntax.While, syntax.DoWhile, syntax.For, syntax.Foreach:
		r.Loops = append(r.Loops, Loop{n.Span, r.fn, r.startOf(n.Kids[len(n.Kids)-1]), n.Kind == syntax.Foreach})
	case syntax.Label:
		r.labels[labelKey{r.fn, n.Text}] = len(r.Loops)
		r.Loops = append(r.Loops, Loop{Span: Span{Start: n.Start, End: n.Start}, Func: r.fn, Head: Point{Offset: n.End}})
	case syntax.Goto:
		if i, ok := r.labels[labelKey{r.fn, n.Text}]; ok {
			r.Loops[i].End = n.End
		}
	case syntax.Include:
		keyword := len("include")
		if n.Flags&syntax.Once != 0 {
			keyword = len("include_once")
		}
		r.Includes = append(r.Includes, Span{Start: n.Start + int32(keyword), End: n.End})
	case syntax.StaticVar:
		r.addStatics(n)
	case syntax.Global:
		for _, variable := range n.Kids {
			if r.fn != nil && variable.Kind == syntax.Var {
				r.fn.Globals = append(r.fn.Globals, variable.Text)
			}
		}
	case syntax.Yield, syntax.YieldFrom:
		if r.fn != nil {
			r.fn.Generator = true
		}
	case syntax.Call:
		if calleeOf(n) == "assert" { // PHP makes its message from its code, which must stay as it is
			return
		}
	case syntax.Const:
		if LastName(n.Text) == "__compiler_halt_offset__" {
			r.HaltOffsets = append(r.HaltOffsets, n.Span)
		}
	}
	r.addWrites(n)
	n.EachChild(r.visit)
}

func (r *reader) visitClass(decl *syntax.Class) {
	class, fn := r.class, r.fn
	defer func() { r.class, r.fn = class, fn }()
	r.class, r.fn = &Class{Span: decl.Span, Name: decl.Name, Bases: slices.Clone(decl.Traits), Props: map[string]Span{}}, nil
	r.Classes = append(r.Classes, r.class)
	if decl.Parent != "" {
		r.class.Bases = append(r.class.Bases, decl.Parent)
	}
	for _, property := range decl.Props {
		r.class.Props[property.Name] = property.Span
		for _, hook := range []*syntax.Func{property.Get, property.Set} {
			if hook != nil && hook.Body != nil && r.text[hook.Body.Start] == '{' { // a short hook has statements that are not in the text
				r.visitFunc(hook)
			}
		}
	}
	for _, method := range decl.Methods {
		r.visitFunc(method)
	}
}

func (r *reader) visitFunc(decl *syntax.Func) {
	if decl.Body == nil {
		return
	}
	if decl.Flags&syntax.Arrow != 0 {
		before := r.before
		r.before = Point{}
		decl.Body.Kids[0].EachChild(r.visit)
		r.before = before
		return
	}
	fn := &Func{Span: decl.Span, Name: decl.Name, Class: r.class, Entry: r.startOf(decl.Body), returnsByRef: decl.Flags&syntax.ByRef != 0}
	if decl.Name == "" {
		fn.Outer = r.fn
	}
	for position, param := range decl.Params {
		fn.Params = append(fn.Params, param.Name)
		if param.Flags&syntax.ByRef != 0 {
			r.Borrowers = append(r.Borrowers, Borrower{Port{LastName(fn.Name), position}, fn, param.Name})
		}
	}
	for _, use := range decl.Uses {
		if use.Flags&syntax.ByRef != 0 {
			fn.Shared = append(fn.Shared, use.Text)
		}
	}
	r.Funcs = append(r.Funcs, fn)
	outer := r.fn
	r.fn = fn
	r.visit(decl.Body)
	r.fn = outer
}

// startOf returns the point at which a body begins.
func (r *reader) startOf(body *syntax.Node) Point {
	switch first := r.text[body.Start]; {
	case first == '{' || first == ':':
		return Point{Offset: body.Start + 1}
	case len(body.Kids) > 0 || first == ';':
		return Point{body.Start, true}
	}
	return Point{}
}

func (r *reader) addStatics(n *syntax.Node) {
	var after Point
	if r.text[n.End-1] == ';' && r.alone != n {
		after.Offset = n.End
	}
	for _, item := range n.Kids {
		builds := item.Kids[1] != nil && contains(item.Kids[1], func(n *syntax.Node) bool { return n.Kind == syntax.New })
		r.Statics = append(r.Statics, Static{n.Span, r.fn, item.Kids[0].Text, after, builds})
	}
}

func contains(n *syntax.Node, test func(*syntax.Node) bool) bool {
	found := test(n)
	n.EachChild(func(kid *syntax.Node) { found = found || contains(kid, test) })
	return found
}
