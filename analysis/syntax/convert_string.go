package syntax

import (
	"bytes"
	"strconv"

	"github.com/VKCOM/php-parser/pkg/ast"
)

// literal converts a token that the outline wrote as anyLiteral.
func (c *converter) literal(t token) *Node {
	text := c.text.of(t.Span)
	switch t.kind {
	case tNumber:
		kind, value := decodeNumber(text)
		return c.declare(kind, t.Span, value)
	case tBareKey:
		if value, err := strconv.ParseInt(string(text), 10, 64); err == nil && strconv.FormatInt(value, 10) == string(text) {
			return c.declare(Int, t.Span, Decl{Int: value})
		}
		return c.stringNode(t.Span, text)
	case tString:
		quote := text[len(text)-1]
		body := text[bytes.IndexByte(text, quote)+1 : len(text)-1]
		switch {
		case bytes.IndexByte(body, '\\') < 0:
			return c.stringNode(t.Span, body)
		case quote == '\'':
			c.buffer = appendSingleQuoted(c.buffer[:0], body)
		default:
			c.buffer = appendUnescaped(c.buffer[:0], body, quote)
		}
		n := c.stringNode(t.Span, c.buffer)
		if len(n.Text) == 1 {
			n.Flags |= Decoded
		}
		return n
	}
	return c.invalid(t.Span, "a placeholder outside a call")
}

// interpolated converts a heredoc, backticks or a string with variables in it.
func (c *converter) interpolated(open int, items []ast.Vertex) *Node {
	closer := int(c.tokens[open].mate)
	opening, closing := c.text.of(c.tokens[open].Span), c.text.of(c.tokens[closer].Span)
	quote, indent, raw := closing[0], 0, false
	if len(opening) > len(`b"`) {
		quote, raw = 0, bytes.IndexByte(opening, '\'') >= 0
		indent = source(bytes.TrimLeft(closing, "\r\n")).skipBlanks(0)
	}
	n := c.parent(Interp, c.through(open, closer), len(items))
	count, constant := 0, true
	for _, item := range items {
		value := item.(*ast.ExprArrayItem).Val
		if value == nil {
			continue
		}
		if t := c.tokens[c.first(value)]; t.kind != tText {
			n.Kids[count], constant = c.expr(value), false
		} else if text := c.textPart(t.Span, quote, indent, raw); len(text) > 0 {
			n.Kids[count] = c.stringNode(t.Span, text)
		} else {
			continue
		}
		count++
	}
	if n.Kids = n.Kids[:count:count]; count == 0 {
		n.Kids = nil
	}
	switch {
	case quote == '`':
		n.Kind = Shell
	case constant:
		if count > 0 {
			n.Text = n.Kids[0].Text
			if len(n.Text) == 1 && (raw || bytes.IndexByte(c.text.of(n.Kids[0].Span), '\\') >= 0) {
				n.Flags |= Decoded
			}
		}
		n.Kind, n.Kids = String, nil
	}
	return n
}

func (c *converter) textPart(span Span, quote byte, indent int, raw bool) []byte {
	text := c.text.of(span)
	if indent > 0 {
		c.key = appendDedented(c.key[:0], c.text, span, indent)
		text = c.key
	}
	if raw {
		return text
	}
	c.buffer = appendUnescaped(c.buffer[:0], text, quote)
	return c.buffer
}

// stringNode packs literals into shared blocks. Few of them repeat, so interning them costs more than it saves.
func (c *converter) stringNode(span Span, text []byte) *Node {
	const block = 256
	if c.literals.Cap()-c.literals.Len() < len(text) {
		c.literals.Reset()
		c.literals.Grow(max(block, len(text)))
	}
	start := c.literals.Len()
	c.literals.Write(text)
	n := c.node(String, span)
	n.Text = c.literals.String()[start:]
	return n
}
