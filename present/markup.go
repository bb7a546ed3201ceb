// Package present words and lays out facts for an editor. The language server and the playground
// both use it, so that they say the same. It knows no protocol.
package present

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out what would break a line, reorder it or not survive JSON.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// PrintableLines is Printable for text that may keep its line breaks and tabs.
func PrintableLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Printable(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// Markup formats the pieces of a hover. Whatever text it is given stays text.
type Markup interface {
	prose(text string) string
	code(text string) string
	block(text string) string
	heading(ownText string) string
	link(label, target string) string
}

// PlainText is for an editor that shows no Markdown.
type PlainText struct{}

func (PlainText) prose(text string) string      { return Printable(text) }
func (PlainText) code(text string) string       { return Printable(text) }
func (PlainText) block(text string) string      { return PrintableLines(text) }
func (PlainText) heading(ownText string) string { return ownText + ":" }
func (PlainText) link(label, _ string) string   { return Printable(label) }

// Markdown is CommonMark, with no HTML.
type Markdown struct{}

var (
	// inertWord cannot start emphasis, HTML, an entity or a link, not even an automatic one.
	inertWord    = regexp.MustCompile(`^\(?(?:[[:alnum:][:^ascii:]]+(?:['+-][[:alnum:][:^ascii:]]+)*|\d+(?:\.\.?\d+)+)\)?$`)
	listMarker   = regexp.MustCompile(`^\d+[.)]$`)
	backtickRuns = regexp.MustCompile("`+")
)

// prose sets every word that is not plain language as code. Unlike backslashes, that also reads
// well in editors that show Markdown much as it is written.
func (m Markdown) prose(text string) string {
	words := strings.Split(Printable(text), " ")
	var out, pendingCode []string
	flush := func(punctuation string) {
		if len(pendingCode) > 0 {
			out = append(out, m.code(strings.Join(pendingCode, " "))+punctuation)
			pendingCode = nil
		}
	}
	for _, word := range words {
		stem := word
		if len(word) > 1 && strings.ContainsAny(word[len(word)-1:], ".,;:") {
			stem = word[:len(word)-1]
		}
		switch {
		case word == "":
		case inertWord.MatchString(stem) && (len(out) > 0 || !listMarker.MatchString(word)):
			flush("")
			out = append(out, word)
		default:
			if pendingCode = append(pendingCode, stem); stem != word {
				flush(word[len(stem):])
			}
		}
	}
	flush("")
	return strings.Join(out, " ")
}

func (Markdown) code(text string) string {
	text = Printable(text)
	fence := fenceAround(text, 1)
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func (Markdown) block(text string) string {
	fence := fenceAround(text, 3)
	return fence + "text\n" + PrintableLines(text) + "\n" + fence
}

func (Markdown) heading(ownText string) string { return "**" + ownText + "**" }

var linkLabelEscapes = regexp.MustCompile("[][\\\\`*_<>&~!@]")

// link takes a percent-encoded target; with none, it gives the label alone.
func (m Markdown) link(label, target string) string {
	if target == "" {
		return m.prose(label)
	}
	return "[" + linkLabelEscapes.ReplaceAllString(Printable(label), `\$0`) + "](" + target + ")"
}

func fenceAround(text string, atLeast int) string {
	for _, run := range backtickRuns.FindAllString(text, -1) {
		atLeast = max(atLeast, len(run)+1)
	}
	return strings.Repeat("`", atLeast)
}
