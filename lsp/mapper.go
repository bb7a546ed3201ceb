package lsp

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
)

// mapper converts between byte offsets in a text and the client's positions.
type mapper struct {
	text     []byte
	starts   []int32 // of each line
	encoding protocol.PositionEncodingKind
}

func newMapper(text []byte, encoding protocol.PositionEncodingKind) *mapper {
	starts := make([]int32, 1, bytes.Count(text, []byte("\n"))+1)
	for i, c := range text {
		if c == '\n' || c == '\r' && !bytes.HasPrefix(text[i+1:], []byte("\n")) {
			starts = append(starts, int32(i+1))
		}
	}
	return &mapper{text: text, starts: starts, encoding: encoding}
}

// newDiskMapper maps a file that is not open. An editor will drop its byte order mark on opening it.
func newDiskMapper(text []byte, encoding protocol.PositionEncodingKind) *mapper {
	m := newMapper(text, encoding)
	if mark := []byte("\uFEFF"); bytes.HasPrefix(text, mark) {
		m.starts[0] = int32(len(mark))
	}
	return m
}

// step returns the size in bytes of the character at an offset, and its width in the client's units.
// A byte that is not UTF-8 counts as the Latin-1 character that an editor will make of it.
func (m *mapper) step(offset int) (size, width int) {
	r, size := utf8.DecodeRune(m.text[offset:])
	if r == utf8.RuneError && size == 1 {
		r = rune(m.text[offset])
	}
	if m.encoding == protocol.PositionEncodingKindUTF8 {
		return size, utf8.RuneLen(r)
	}
	return size, utf16.RuneLen(r)
}

func (m *mapper) position(offset int) protocol.Position {
	offset = min(max(offset, int(m.starts[0])), len(m.text))
	line, atStart := slices.BinarySearch(m.starts, int32(offset))
	if !atStart {
		line--
	}
	character := 0
	for at := int(m.starts[line]); at < offset && m.text[at] != '\r'; {
		size, width := m.step(at)
		at += size
		character += width
	}
	return protocol.Position{Line: uint32(line), Character: uint32(character)}
}

// offset clamps, as the specification says, a position past the end of its line or of the text.
func (m *mapper) offset(p protocol.Position) int {
	if int64(p.Line) >= int64(len(m.starts)) {
		return len(m.text)
	}
	at := int(m.starts[p.Line])
	for left := int64(p.Character); at < len(m.text) && m.text[at] != '\n' && m.text[at] != '\r'; {
		size, width := m.step(at)
		if left -= int64(width); left < 0 {
			break
		}
		at += size
	}
	return at
}

// isCertain reports whether an editor will agree on the columns of a span. In a text that is not UTF-8, the
// width of what is not ASCII depends on an encoding that only the editor knows: two bytes of GBK are one character.
func (m *mapper) isCertain(span facts.Span) bool {
	lineStart := m.starts[m.position(span.Start).Line]
	return !slices.ContainsFunc(m.text[lineStart:span.End], func(c byte) bool { return c >= utf8.RuneSelf }) || utf8.Valid(m.text)
}

func (m *mapper) rangeOf(span facts.Span) protocol.Range {
	return protocol.Range{Start: m.position(span.Start), End: m.position(span.End)}
}

// span puts the ends of a reversed range in order.
func (m *mapper) span(r protocol.Range) facts.Span {
	start, end := m.offset(r.Start), m.offset(r.End)
	return facts.Span{Start: min(start, end), End: max(start, end)}
}
