package present

import (
	"regexp"
	"strings"

	"zvalens/analysis/facts"
)

// Dump is the whole dump of what a hover describes.
type Dump struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
	Engine  string `json:"engine"`
}

// WholeDump returns what the hover's link to its dump opens.
func WholeDump(hover *facts.Hover) Dump {
	text := hover.Dump
	if !hover.IsNative {
		text = indented(text)
	}
	return Dump{Subject: Printable(hover.Subject), Text: PrintableLines(text), Engine: hover.Engine}
}

// indented puts each entry of an Xdebug dump on a line of its own. It changes nothing but white space.
func indented(dump string) string {
	var out strings.Builder
	var closers []string // of the arrays and objects that are open
	breakLine := func() { out.WriteString("\n" + strings.Repeat("  ", len(closers))) }
	for rest := dump; rest != ""; {
		token := dumpToken.FindString(rest)
		rest = rest[len(token):]
		switch closer := closerOf[token]; {
		case closer != "":
			out.WriteString(strings.TrimSuffix(token, " "))
			closers = append(closers, closer)
			breakLine()
		case len(closers) > 0 && token == closers[len(closers)-1]:
			closers = closers[:len(closers)-1]
			breakLine()
			out.WriteString(strings.TrimPrefix(token, " "))
		case len(closers) > 0 && (token == ", " || token == "; "):
			out.WriteString(token[:1])
			breakLine()
		default:
			out.WriteString(token)
		}
	}
	return out.String()
}

var closerOf = map[string]string{"array (": ")", " { ": " }"}

// dumpToken matches what stays on one line (a string, a count, an array or object with nothing to list),
// or else a bracket or a separator.
var dumpToken = regexp.MustCompile(`^(?s:'(?:[^'\\]|\\.)*'|array \((?:\.\.\.|…)?\)| \{ (?:\.\.\.|…)? \}|\([^()']*\)|array \(| \{ | \}|[,;] |.)`)
