// Package explain holds the explanation of each finding. The explain command, SARIF rules and
// docs/findings.md all come from the Markdown files here and beside each check.
package explain

//go:generate go test -run TestPageIsCurrent -update

import (
	"embed"
	"fmt"
	"strings"

	"zvalens/analysis/check/registry"
	"zvalens/analysis/facts"
)

//go:embed *.md
var pages embed.FS

// Topic explains one code.
type Topic struct {
	Code     string
	Severity facts.Severity // unless the settings choose another
	Summary  string         // the first line of Markdown
	Markdown string
}

// All returns a topic for every code.
func All() (topics []Topic) {
	for _, c := range registry.Checks {
		for _, topic := range c.Topics {
			topics = append(topics, newTopic(topic.Code, topic.Severity, topic.Markdown))
		}
	}
	return append(topics,
		load(facts.CodeSyntax, facts.Warning),
		load(facts.CodeIncomplete, facts.Information),
		load(facts.CodeUnusedIgnore, facts.Information),
	)
}

// load reads the page of a code that belongs to no check.
func load(code string, severity facts.Severity) Topic {
	page, err := pages.ReadFile(code + ".md")
	if err != nil {
		panic(err) // the pages are compiled in
	}
	return newTopic(code, severity, string(page))
}

func newTopic(code string, severity facts.Severity, page string) Topic {
	markdown := strings.ReplaceAll(page, "\r\n", "\n") // Git on Windows may check them out so
	summary, _, _ := strings.Cut(markdown, "\n")
	return Topic{Code: code, Severity: severity, Summary: summary, Markdown: markdown}
}

// Text returns the explanation for a terminal: code is indented, and headings lose their marks.
func (t Topic) Text() string {
	var out strings.Builder
	inCode := false
	for line := range strings.Lines(t.Markdown) {
		switch heading, isHeading := strings.CutPrefix(line, "### "); {
		case strings.HasPrefix(line, "```"):
			inCode = !inCode
		case inCode && line != "\n":
			out.WriteString("    " + line)
		case isHeading:
			out.WriteString(strings.ToUpper(heading))
		default:
			out.WriteString(line)
		}
	}
	return out.String()
}

// Page returns the text of docs/findings.md.
func Page() string {
	var out strings.Builder
	out.WriteString("<!-- Written from analysis/check/explain by `go generate ./analysis/check/explain`. -->\n\n# Findings\n\n" +
		"`zvalens explain CODE` prints the same text. [Configuration](configuration.md) shows how to ignore a\n" +
		"finding or change its severity.\n\n| Code | Severity | Meaning |\n|---|---|---|\n")
	for _, topic := range All() {
		fmt.Fprintf(&out, "| [`%s`](#%[1]s) | %s | %s |\n", topic.Code, topic.Severity, topic.Summary)
	}
	for _, topic := range All() {
		fmt.Fprintf(&out, "\n## %s\n\n%s", topic.Code, topic.Markdown)
	}
	return out.String()
}
