package syntax

import (
	"hash/maphash"
	"slices"
	"sort"
)

// Reparse returns what Parse(newText) would. It is faster, because the parser is not shown the
// bodies of the functions that the edit left alone, whether or not the edit leaves the file valid.
// The result shares no node with old, which must come from oldText and is not changed.
func Reparse(old *File, oldText, newText []byte) *File {
	if old == nil || len(old.bodies) == 0 || len(newText) > MaxFileSize {
		return Parse(newText)
	}
	shortest := min(len(oldText), len(newText))
	prefix, suffix := 0, 0
	for prefix < shortest && oldText[prefix] == newText[prefix] {
		prefix++
	}
	for prefix+suffix < shortest && oldText[len(oldText)-1-suffix] == newText[len(newText)-1-suffix] {
		suffix++
	}
	kept := make(knownBodies, 0, len(old.bodies))
	for _, body := range old.bodies {
		if int(body.Start) >= len(oldText)-suffix {
			shift := int32(len(newText) - len(oldText))
			body.Span = Span{body.Start + shift, body.End + shift}
		} else if int(body.End) > prefix {
			continue
		}
		kept = append(kept, body)
	}
	if file := parse(newText, kept); file != nil {
		return file
	}
	return Parse(newText)
}

// knownBody is the undamaged body of a function or method that is inside no other.
type knownBody struct {
	Span    // in the text being parsed, which for block may be an earlier one
	block   *Node
	context uint64 // a hash of all that its names depend on
}

// knownBodies are in the order of the text.
type knownBodies []knownBody

// staleBodies is thrown as a panic when the known bodies turn out not to be usable.
type staleBodies struct{}

// reusableDepth is shallow enough that a known body, wherever it lands, cannot pass MaxDepth.
const reusableDepth = MaxDepth / mostLevelsPerStep / 2

func (k knownBodies) at(start int32) *knownBody {
	if n := sort.Search(len(k), func(n int) bool { return k[n].Start >= start }); n < len(k) && k[n].Start == start {
		return &k[n]
	}
	return nil
}

// without drops the bodies that the problems, which are in order, touch.
func (k knownBodies) without(problems []Problem) knownBodies {
	return slices.DeleteFunc(k, func(body knownBody) bool {
		n := sort.Search(len(problems), func(n int) bool { return problems[n].End > body.Start })
		return n < len(problems) && problems[n].Start < body.End
	})
}

// body writes the block of a named function, or only its braces if it is known.
func (o *outline) body(open int) int {
	end := o.closer(open)
	known := o.known.at(o.tokens[open].Start)
	if known == nil || known.End != o.tokens[end].End || !o.untouched(open, end) {
		return o.group(open)
	}
	o.tokens[open].role = knownRole
	o.copy(open)
	o.copy(end)
	return end + 1
}

// untouched reports whether recovery left the tokens [first, last] as a plain scan gives them.
func (o *outline) untouched(first, last int) bool {
	for i := first; i <= last; i++ {
		t := &o.tokens[i]
		if t.invented || t.kind >= tJunk && (t.kind <= tBadExpr || o.kind(i-1) == tArrow || o.kind(i-1) == tDoubleColon) {
			return false
		}
	}
	return true
}

var contextSeed = maphash.MakeSeed()

func mix(hash uint64, name string) uint64 {
	return maphash.Comparable(contextSeed, struct {
		hash uint64
		name string
	}{hash, name})
}

func (c *converter) context() uint64 {
	hash := c.scope.hash
	for _, name := range c.templates {
		hash = mix(hash, name)
	}
	return hash
}

// knownBlock copies the known body that starts at the given offset.
func (c *converter) knownBlock(start int32) *Node {
	known := c.known.at(start)
	if known.context != c.context() || c.depth > reusableDepth {
		panic(staleBodies{})
	}
	return mover{c, start - known.block.Start}.node(known.block)
}

// mover copies a tree to another offset. Sharing the nodes before the edit would be quicker,
// but each would keep its whole slab alive, and through it the trees of earlier edits.
type mover struct {
	c     *converter
	shift int32
}

func (m mover) span(s Span) Span { return Span{s.Start + m.shift, s.End + m.shift} }

func (m mover) node(old *Node) *Node {
	if old == nil {
		return nil
	}
	n := m.c.node(old.Kind, m.span(old.Span))
	n.Op, n.Flags, n.Text, n.Kids = old.Op, old.Flags, old.Text, m.nodes(old.Kids)
	if old.Decl != nil {
		n.Decl = &m.c.decls.take(1)[0]
		*n.Decl = Decl{m.function(old.Decl.Func), m.class(old.Decl.Class), old.Decl.Int, old.Decl.Float}
	}
	return n
}

func (m mover) nodes(old []*Node) []*Node {
	nodes := m.c.lists.take(len(old))
	for i, n := range old {
		nodes[i] = m.node(n)
	}
	return nodes
}

func (m mover) function(old *Func) *Func {
	if old == nil {
		return nil
	}
	f := *old
	f.Span, f.NameSpan, f.ParamsEnd = m.span(f.Span), m.span(f.NameSpan), f.ParamsEnd+m.shift
	f.Params, f.Uses, f.Body = slices.Clone(f.Params), m.nodes(f.Uses), m.node(f.Body)
	for i := range f.Params {
		p := &f.Params[i]
		p.Span, p.Default = m.span(p.Span), m.node(p.Default)
	}
	return &f
}

func (m mover) class(old *Class) *Class {
	if old == nil {
		return nil
	}
	c := *old
	c.Span, c.NameSpan = m.span(c.Span), m.span(c.NameSpan)
	c.Consts, c.Props, c.Methods = slices.Clone(c.Consts), slices.Clone(c.Props), slices.Clone(c.Methods)
	for i := range c.Consts {
		c.Consts[i].Value = m.node(c.Consts[i].Value)
	}
	for i := range c.Props {
		p := &c.Props[i]
		p.Span, p.Default, p.Get, p.Set = m.span(p.Span), m.node(p.Default), m.function(p.Get), m.function(p.Set)
	}
	for i, method := range c.Methods {
		c.Methods[i] = m.function(method)
	}
	return &c
}
