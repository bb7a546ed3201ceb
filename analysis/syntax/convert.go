package syntax

import (
	"bytes"
	"sort"
	"strings"

	"github.com/VKCOM/php-parser/pkg/ast"
	lexed "github.com/VKCOM/php-parser/pkg/token"
)

// converter builds the tree from the parser's AST of an outline, in one pass.
type converter struct {
	*interner
	text   source
	tokens []token
	origin []int32
	docs   []Span
	groups []Span // of attributes
	known  knownBodies
	file   *File

	scope     scope
	templates []string
	functions int // how many are around the node being converted
	depth     int
	deepest   int

	nodes []Node // that are free
	lists slab[*Node]
	decls slab[Decl]

	literals strings.Builder

	buffer, key, names, elements []byte // scratch
}

func (c *converter) node(kind Kind, span Span, kids ...*Node) *Node {
	n := c.newNode()
	n.Kind, n.Span = kind, span
	if len(kids) > 0 {
		n.Kids = c.lists.take(len(kids))
		copy(n.Kids, kids)
	}
	return n
}

// parent makes a node with room for count children.
func (c *converter) parent(kind Kind, span Span, count int) *Node {
	n := c.node(kind, span)
	n.Kids = c.lists.take(count)
	return n
}

func (c *converter) declare(kind Kind, span Span, decl Decl) *Node {
	n := c.node(kind, span)
	n.Decl = &c.decls.take(1)[0]
	*n.Decl = decl
	return n
}

func (c *converter) named(kind Kind, span Span, text []byte) *Node {
	n := c.node(kind, span)
	n.Text = c.intern(text)
	return n
}

func (c *converter) enter() {
	if c.depth++; c.depth > c.deepest {
		if c.deepest = c.depth; c.depth > MaxDepth {
			panic(tooDeep)
		}
	}
}

// index returns the user's token behind one of the parser's.
func (c *converter) index(t *lexed.Token) int { return int(c.origin[t.Position.StartPos]) }

func (c *converter) first(v ast.Vertex) int { return int(c.origin[v.GetPosition().StartPos]) }

func (c *converter) through(first, last int) Span {
	return Span{c.tokens[first].Start, c.tokens[last].End}
}

func (c *converter) between(first, last *lexed.Token) Span {
	return c.through(c.index(first), c.index(last))
}

// span trusts the parser's position, which is right for most kinds of node.
func (c *converter) span(v ast.Vertex) Span {
	p := v.GetPosition()
	return c.through(int(c.origin[p.StartPos]), int(c.origin[p.EndPos-1]))
}

// spelling returns the text of a node of one token.
func (c *converter) spelling(v ast.Vertex) []byte { return c.text.of(c.tokens[c.first(v)].Span) }

// bad stands for unreadable text, and lists the variables named in it.
func (c *converter) bad(span Span) *Node {
	n, text := c.node(Bad, span), c.text[:span.End]
	seen := map[string]bool{}
	for p := int(span.Start); ; {
		dollar := bytes.IndexByte(text[p:], '$')
		if dollar < 0 {
			return n
		}
		start := p + dollar
		if p = start + 1; text.at(p) == '{' {
			p++
		}
		if name := text[p:text.nameEnd(p)]; isNameStart(text.at(p)) && !seen[string(name)] {
			variable := c.named(Var, spanOf(start, p+len(name)), name)
			seen[variable.Text] = true
			n.Kids = append(n.Kids, variable)
		}
	}
}

func (c *converter) unreadable(t token) *Node {
	n := c.bad(t.Span)
	if t.unbounded {
		n.Flags = Unbounded
	}
	return n
}

// invalid stands for an expression that the parser accepts and PHP does not.
func (c *converter) invalid(span Span, message string) *Node {
	problems := c.file.Problems
	n := sort.Search(len(problems), func(n int) bool { return problems[n].Start > span.Start })
	c.file.Problems = append(problems, Problem{})
	copy(c.file.Problems[n+1:], c.file.Problems[n:])
	c.file.Problems[n] = Problem{span, message}
	return c.bad(span)
}

// damage returns Damaged if a problem starts inside span.
func (c *converter) damage(span Span) Flags {
	problems := c.file.Problems
	n := sort.Search(len(problems), func(n int) bool { return problems[n].Start >= span.Start })
	if n < len(problems) && problems[n].Start < span.End {
		return Damaged
	}
	return 0
}
