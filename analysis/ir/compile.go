package ir

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// unit is the state of compiling one file.
type unit struct {
	file *File
	*buffers
	funcs   map[*syntax.Func]int32
	classes map[*syntax.Class]*Class
}

// buffers are what the next file can use again.
type buffers struct {
	texts, names map[string]Operand
	scalars      map[heap.Value]Operand
	types        map[typeKey]*Type
	lowered      map[string]string // so that the files of a project share each name
	namesakes    map[uint64]uint64
	consts       []heap.Value
	scratch      []Instr // for all the functions being compiled, innermost last
	packing      []byte  // likewise for arrays
}

var spareBuffers = sync.Pool{New: func() any {
	return &buffers{
		texts: map[string]Operand{}, names: map[string]Operand{}, scalars: map[heap.Value]Operand{}, types: map[typeKey]*Type{}, lowered: map[string]string{},
		namesakes: map[uint64]uint64{},
	}
}}

func (b *buffers) release() {
	const mostConsts, mostNames = 1 << 12, 1 << 14 // larger maps are slow to clear or to search
	if len(b.consts) > mostConsts || len(b.lowered) > mostNames {
		return
	}
	clear(b.texts)
	clear(b.names)
	clear(b.scalars)
	clear(b.types)
	clear(b.namesakes)
	clear(b.consts)
	spareBuffers.Put(b)
}

func (b *buffers) lower(name string) string {
	lower, ok := b.lowered[name]
	if !ok {
		lower = strings.ToLower(name)
		b.lowered[name] = lower
	}
	return lower
}

// Compile lowers the tree of the file at path.
func Compile(path string, tree *syntax.File) *File { return CompileLinked(path, Link{}, tree) }

// CompileLinked is Compile for a file whose path may go through a symbolic link.
func CompileLinked(path string, link Link, tree *syntax.File) *File {
	u := &unit{
		file: &File{Path: path, Link: link, Strict: tree.StrictTypes}, buffers: spareBuffers.Get().(*buffers),
		funcs: map[*syntax.Func]int32{}, classes: map[*syntax.Class]*Class{},
	}
	u.file.Consts = u.consts[:0]
	main := &Func{File: u.file, Traits: IsScript, Span: syntax.Span{End: 1<<31 - 1}}
	for _, problem := range tree.Problems {
		if !slices.ContainsFunc(tree.Body, func(n *syntax.Node) bool {
			return (n.Kind == syntax.FuncDecl || n.Kind == syntax.ClassDecl) && n.Start <= problem.Start && problem.Start <= n.End
		}) {
			main.Flags |= syntax.Damaged
			break
		}
	}
	u.file.Main, u.file.Funcs = main, []*Func{main}
	c := u.begin(main)
	for _, n := range tree.Body {
		if c.stmt(n); n.Kind == syntax.ClassDecl {
			u.class(n.Decl.Class).TopLevel = true
		}
	}
	c.finish(heap.IntValue(1))
	u.identify()
	u.consts, u.file.Consts = u.file.Consts, slices.Clone(u.file.Consts)
	u.release()
	return u.file
}

func (u *unit) function(decl *syntax.Func, class *Class, outer *compiler) (*Func, int32) {
	if i, ok := u.funcs[decl]; ok { // a finally block is compiled once for each way out of its try
		return u.file.Funcs[i], i
	}
	f := &Func{
		File: u.file, Class: class, Name: decl.Name, Span: decl.Span, NameSpan: decl.NameSpan, Flags: decl.Flags,
		Returns: u.typeOf(decl.Returns, decl.Doc), Params: make([]Param, len(decl.Params)),
	}
	number := int32(len(u.file.Funcs))
	u.funcs[decl], u.file.Funcs = number, append(u.file.Funcs, f)
	f.Attributes = u.attributes(decl.Attributes, class)
	c := u.begin(f)
	c.body = decl.Body
	for i, p := range decl.Params {
		f.Vars = append(f.Vars, p.Name)
		f.Params[i] = Param{
			Type: u.paramType(p), ByRef: p.Flags&syntax.ByRef != 0, Variadic: p.Flags&syntax.Variadic != 0,
			Optional: p.Default != nil, Sensitive: p.Flags&syntax.Sensitive != 0,
		}
	}
	if decl.Body == nil {
		return f, number
	}
	if f.BodyStart = max(decl.Body.Start, decl.Start); outer != nil {
		f.Outer = outer.fn
		for _, use := range decl.Uses {
			f.Captures = append(f.Captures, Capture{outer.variable(use.Text), c.variable(use.Text), use.Flags&syntax.ByRef != 0})
		}
	}
	c.prologue(decl)
	c.stmt(decl.Body)
	c.finish(heap.Nil)
	if outer != nil {
		outer.fn.Traits |= f.Traits & (UsesThis | DynamicScope)
		if decl.Flags&syntax.Arrow != 0 {
			for i := len(f.Params); i < len(f.Vars); i++ {
				f.Captures = append(f.Captures, Capture{Outer: outer.variable(f.Vars[i]), Inner: FirstVar + Operand(i)})
			}
		}
	}
	return f, number
}

// prologue fills in default arguments and promoted properties.
func (c *compiler) prologue(decl *syntax.Func) {
	for i, p := range decl.Params {
		if p.Default != nil {
			c.pos = p.Start
			skip := c.emit(Instr{Op: JumpPassed, B: FirstVar + Operand(i)})
			c.emit(Instr{Op: Assign, A: None, B: c.constantExpr(p.Default), C: FirstVar + Operand(i)})
			for pc := skip; pc < c.pc(); pc++ {
				if in := c.at(pc); in.Op == ClassConst {
					in.X = InDefault
				}
			}
			c.temps = 0
			c.land(skip)
		}
	}
	for _, p := range decl.Params {
		if !p.Promoted {
			continue
		}
		node := func(kind syntax.Kind, text string, kids ...*syntax.Node) *syntax.Node {
			return &syntax.Node{Kind: kind, Text: text, Kids: kids, Span: p.Span}
		}
		kind := syntax.Assign
		if p.Flags&syntax.ByRef != 0 {
			kind = syntax.AssignRef
		}
		property := node(syntax.Prop, "", node(syntax.Var, "this"), node(syntax.String, p.Name))
		property.End = property.Start // it has no text of its own
		c.stmt(node(syntax.ExprStmt, "", node(kind, "", property, node(syntax.Var, p.Name))))
	}
	if n := len(decl.Params); n > 0 {
		c.mark(Head, decl.NameSpan.End, decl.Params[n-1].End)
	}
}

func (u *unit) initializer(n *syntax.Node, class *Class) Init {
	if n == nil {
		return Init{}
	}
	f := &Func{File: u.file, Class: class, Span: n.Span, Flags: syntax.Static}
	c := u.begin(f)
	if v, ok := c.fold(n); ok {
		return Init{Value: v}
	}
	c.emit(Instr{Op: Return, B: c.constantExpr(n)})
	c.finish(heap.Nil)
	return Init{Code: f}
}

func (u *unit) attributes(list []syntax.Attribute, class *Class) (compiled []Attribute) {
	for _, attribute := range list {
		compiled = append(compiled, Attribute{u.lower(attribute.Name), u.initializer(attribute.Args, class)})
	}
	return compiled
}

func (u *unit) class(decl *syntax.Class) *Class {
	if class, ok := u.classes[decl]; ok {
		return class
	}
	class := &Class{
		File: u.file, End: decl.End, Name: decl.Name, Key: u.lower(decl.Name), Flags: decl.Flags, Parent: u.lower(decl.Parent),
		Interfaces: lowered(decl.Interfaces), Traits: lowered(decl.Traits), Rules: decl.Rules,
	}
	if decl.Name == "" {
		base := "class"
		if decl.Parent != "" {
			base = decl.Parent
		} else if len(decl.Interfaces) > 0 {
			base = decl.Interfaces[0]
		}
		class.Name, class.Key = base+"@anonymous", fmt.Sprintf("@%d %s", len(u.classes), strings.ToLower(u.file.Path))
	}
	u.classes[decl], u.file.Classes = class, append(u.file.Classes, class)
	class.Attributes = u.attributes(decl.Attributes, class)
	for _, k := range decl.Consts {
		constant := Const{Name: k.Name, Init: u.initializer(k.Value, class), IsCase: k.IsCase}
		if k.Value != nil {
			constant.End = k.Value.End
		}
		class.Consts = append(class.Consts, constant)
	}
	class.Props = make([]Property, len(decl.Props))
	for i, p := range decl.Props {
		class.Props[i] = u.property(p, class)
	}
	for _, m := range decl.Methods {
		f, _ := u.function(m, class, nil)
		class.Methods, class.Keys = append(class.Methods, f), append(class.Keys, u.lower(m.Name))
	}
	return class
}

func (u *unit) property(p syntax.Property, class *Class) Property {
	prop := Property{Span: p.Span, Name: p.Name, Flags: p.Flags | class.Flags&syntax.Readonly, Type: u.typeOf(p.Type, p.Doc)}
	prop.Default = u.initializer(p.Default, class)
	if p.Default == nil && p.Type.Text == "" && len(p.Type.Names) == 0 {
		prop.Default.Value = heap.Nil
	}
	prop.Virtual = p.Get != nil || p.Set != nil
	hook := func(decl *syntax.Func) *Func {
		if decl == nil || decl.Body == nil {
			return nil
		}
		f, _ := u.function(decl, class, nil)
		f.Name, f.Traits = "$"+p.Name+"::"+decl.Name, f.Traits|IsHook
		if slices.ContainsFunc(f.Code, func(in Instr) bool { return in.Op == StepProp && IsConst(in.B) && f.Const(in.B).S == p.Name }) {
			prop.Virtual = false
		}
		return f
	}
	prop.Get, prop.Set = hook(p.Get), hook(p.Set)
	return prop
}

func lowered(names []string) []string {
	var lower []string
	for _, name := range names {
		lower = append(lower, strings.ToLower(name))
	}
	return lower
}
