// Package term makes the user's text safe to show, and knows what a terminal can do.
package term

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const tabWidth = 4

// Escape spells out, as a PHP string would, whatever could move a cursor or reorder a line, and bytes
// that are not UTF-8. The result is one line of valid UTF-8, which XML can hold too.
func Escape(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case size == 1 && (r == utf8.RuneError || isUnsafe(r)):
			fmt.Fprintf(&out, `\x%02X`, text[0])
		case isUnsafe(r):
			fmt.Fprintf(&out, `\u{%X}`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// Code is Escape for a line of source or output: tabs become spaces, and a byte order mark goes.
func Code(line string) string {
	var out strings.Builder
	width := 0
	for i, piece := range strings.Split(strings.TrimPrefix(line, "\uFEFF"), "\t") {
		if i > 0 {
			gap := tabWidth - width%tabWidth
			out.WriteString(strings.Repeat(" ", gap))
			width += gap
		}
		piece = Escape(piece)
		out.WriteString(piece)
		width += Width(piece)
	}
	return out.String()
}

// Width returns the number of columns that escaped text fills.
func Width(text string) int { return uniseg.StringWidth(text) }

// Count spells a number with its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// WriteJSON writes indented JSON in which the characters that Escape spells out are \u escapes.
func WriteJSON(w io.Writer, value any) error {
	var plain, safe bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if r != '\n' && isUnsafe(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}

func isUnsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF
}
