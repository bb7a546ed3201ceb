package syntax

import (
	"bytes"
	"sort"
)

// The parser is not shown attributes, so they are read here, from their own tokens.

// attributesBefore returns the attributes between a token and the one before it.
func (c *converter) attributesBefore(first int) (attributes []Attribute) {
	at := sort.Search(len(c.groups), func(i int) bool { return c.groups[i].Start >= c.tokens[first-1].End })
	for ; at < len(c.groups) && c.groups[at].End <= c.tokens[first].Start; at++ {
		s := scanner{text: c.text, tokens: []token{{}}}
		s.code(int(c.groups[at].Start)+len("#["), ']')
		r := attributeReader{c, append(s.tokens[1:], token{})}
		for r.peek().isWord() {
			attribute := Attribute{Name: r.class(), Args: &Node{Kind: Array}}
			if r.skip('(') {
				attribute.Args = r.items(')')
			}
			attributes = append(attributes, attribute)
			r.skip(',')
		}
	}
	return attributes
}

// attributeReader makes nodes that have no span and are in no slab, so that later trees can share them.
type attributeReader struct {
	c    *converter
	rest []token // the last marks the end
}

func (r *attributeReader) peek() tokenKind { return r.rest[0].kind }

func (r *attributeReader) atEnd() bool { return len(r.rest) == 1 }

func (r *attributeReader) next() token {
	t := r.rest[0]
	if !r.atEnd() {
		r.rest = r.rest[1:]
	}
	return t
}

func (r *attributeReader) skip(kind tokenKind) bool {
	found := r.peek() == kind
	if found {
		r.next()
	}
	return found
}

func (r *attributeReader) class() string {
	return r.c.intern(r.c.appendClass(nil, r.c.text.of(r.next().Span)))
}

// items reads arguments or the elements of an array, and the bracket after them.
func (r *attributeReader) items(closer tokenKind) *Node {
	r.c.enter()
	defer func() { r.c.depth-- }()
	array := &Node{Kind: Array}
	for !r.skip(closer) && !r.atEnd() {
		var key *Node
		if r.peek().isWord() && r.rest[1].kind == ':' {
			key = &Node{Kind: String, Text: r.c.intern(r.c.text.of(r.next().Span))}
			r.next()
		}
		value := r.value(closer)
		if r.skip(tDoubleArrow) {
			key, value = value, r.value(closer)
		}
		if r.skip(','); key != nil && key.Kind == Null {
			continue
		}
		array.Kids = append(array.Kids, &Node{Kind: Item, Kids: []*Node{key, value}})
	}
	return array
}

// value reads up to the end of an item or of its key. All but a literal, a class constant or an array of those is null.
func (r *attributeReader) value(closer tokenKind) *Node {
	n := r.simpleValue()
	for depth := 0; !r.atEnd() && (depth > 0 || r.peek() != ',' && r.peek() != closer && r.peek() != tDoubleArrow); n = (&Node{Kind: Null}) {
		if kind := r.next().kind; kind.opens() {
			depth++
		} else if kind.closes() {
			depth--
		}
	}
	return n
}

func (r *attributeReader) simpleValue() *Node {
	text := r.c.text.of(r.rest[0].Span)
	switch kind := r.peek(); {
	case kind == tString:
		return &Node{Kind: String, Text: r.c.literal(r.next()).Text}
	case r.skip('['):
		return r.items(']')
	case kind.isWord() && r.rest[1].kind == tDoubleColon:
		class := &Node{Kind: Name, Text: r.class()}
		r.next()
		name := r.c.text.of(r.next().Span)
		if isFolded(name, "class") {
			name = bytes.ToLower(name)
		}
		return &Node{Kind: ClassConst, Kids: []*Node{class, {Kind: String, Text: r.c.intern(name)}}}
	case kind == tName && isFolded(text, "true"):
		r.next()
		return &Node{Kind: True}
	case kind == tName && isFolded(text, "false"):
		r.next()
		return &Node{Kind: False}
	default:
		return &Node{Kind: Null}
	}
}
