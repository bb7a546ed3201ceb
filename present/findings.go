package present

import (
	"bytes"

	"zvalens/analysis/facts"
)

// Underlined stops at the end of the first line, or a statement would mark the whole closure in it.
func Underlined(finding facts.Finding, text []byte) facts.Span {
	span := finding.Span
	if length := bytes.IndexAny(text[span.Start:span.End], "\r\n"); length >= 0 {
		span.End = span.Start + length
	}
	return span
}

// HeapAction returns the title of the action that draws a finding in the heap panel, or "" if there is none.
func HeapAction(finding facts.Finding) string {
	if finding.Code == facts.CodeCycle || finding.Code == facts.CodeCycleLeak {
		return "Show the ring"
	}
	if finding.Code == facts.CodeGrowth || finding.Code == CodeMeasured {
		return "Show what grows"
	}
	return ""
}
