// Package ignore reads and writes zvalens-ignore comments. It needs no disk, so that the playground can do without workspace.
package ignore

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

const ignoreMarker = "zvalens-ignore"

const (
	gapPattern       = `\s|//[^\r\n]*|#(?:[^\[\r\n][^\r\n]*)?[\r\n]|/\*(?:[^*]|\*+[^*/])*\*+/`
	attributePattern = `#\[(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|` + gapPattern + `|[^;{}'"])*\]`
)

var (
	// ignoreComment captures the opening of the comment, the marker, its suffix and the codes.
	ignoreComment = regexp.MustCompile(`(//|#|/\*|^\s*\*)[\s*]*(` + ignoreMarker + `([\w-]*)):?(?:[ \t]+([\w-]+(?:[ \t]*,[ \t]*[\w-]+)*))?`)
	// beforeCode matches blanks and comments, and beforeDeclaration attributes as well.
	beforeCode        = regexp.MustCompile(`\A(?:` + gapPattern + `)*`)
	beforeDeclaration = regexp.MustCompile(`(?s)\A(?:` + gapPattern + `|` + attributePattern + `)*\z`)
)

// suppression is one code of a zvalens-ignore comment.
type suppression struct {
	facts.Place            // the marker and its codes
	code        string     // empty if the comment names none
	suffix      string     // what follows the marker
	mayBeReason bool       // it comes after a comma, and more words follow
	line        int        // the line of code that it applies to
	covered     facts.Span // the declaration under it, or the whole file
	used        bool
}

// Filter takes all the findings of one file, which is nil if it could not be read. It drops those that a comment hides or that
// are ruled out, and adds one for each comment that does nothing. isRuledOut is asked of every finding, and may be nil.
func Filter(file *analysis.File, findings []facts.Finding, isRuledOut func(facts.Finding) bool) (kept []facts.Finding) {
	comments, fullyAnalysed := readSuppressions(file), true
	for _, finding := range findings {
		fullyAnalysed = fullyAnalysed && finding.Code != facts.CodeSyntax && finding.Code != facts.CodeIncomplete
		hidden := isRuledOut != nil && isRuledOut(finding)
		for i := range comments {
			if s := &comments[i]; s.code == finding.Code && s.isWellFormed() && s.reaches(file, finding.Place) {
				s.used, hidden = true, true
			}
		}
		if !hidden || finding.IsLostCheck() {
			kept = append(kept, finding)
		}
	}
	kept = append(kept, unusedComments(file, comments, kept, fullyAnalysed)...)
	slices.SortStableFunc(kept, func(a, b facts.Finding) int { return cmp.Compare(a.Start, b.Start) })
	return kept
}

func readSuppressions(file *analysis.File) (all []suppression) {
	if file == nil || !file.AddressesUs() {
		return nil
	}
	literals, declarations := file.Strings(), file.Declarations()
	for line := 1; line <= file.LineCount(); line++ {
		span := file.LineSpan(line)
		text := string(file.Text()[span.Start:span.End])
		if !strings.Contains(text, ignoreMarker) {
			continue
		}
		for _, at := range ignoreComment.FindAllStringSubmatchIndex(text, -1) {
			place := facts.Place{Path: file.Path(), Span: facts.Span{Start: span.Start + at[4], End: span.Start + at[1]}, Line: line}
			if slices.ContainsFunc(literals, func(literal facts.Span) bool { return contains(literal, place.Start) }) {
				continue
			}
			s := suppression{Place: place, suffix: text[at[6]:at[7]], line: line}
			switch {
			case s.suffix == "-file":
				s.covered.End = len(file.Text()) + 1
			case isBlank(text[:at[2]]):
				s.aimBelow(file, declarations, strings.HasSuffix(text[at[2]:at[3]], "*"))
			}
			codes := strings.Split(text[max(at[8], 0):max(at[9], 0)], ",")
			for i, code := range codes {
				s.code = strings.ToLower(strings.TrimSpace(code))
				s.mayBeReason = i > 0 && strings.Trim(text[at[1]:], " \t*/?>") != ""
				all = append(all, s)
			}
		}
	}
	return all
}

// isBlank reports whether the start of a line holds no code.
func isBlank(text string) bool {
	text = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(text, "\uFEFF"), "<?php"))
	return strings.HasPrefix(text, "*") || len(beforeCode.FindString(text+"\n")) > len(text)
}

// aimBelow points a comment that starts its line at the code that comes next.
func (s *suppression) aimBelow(file *analysis.File, declarations []facts.Span, isBlock bool) {
	text, end := file.Text(), file.LineSpan(s.Line).End
	if length := bytes.Index(text[s.End:], []byte("*/")); isBlock && length >= 0 {
		end = s.End + length + len("*/")
	}
	s.line = file.Line(end + len(beforeCode.Find(text[end:])))
	next := slices.IndexFunc(declarations, func(d facts.Span) bool { return d.Start >= end })
	if next >= 0 && beforeDeclaration.Match(text[end:declarations[next].Start]) {
		s.covered = declarations[next]
	}
}

func contains(span facts.Span, offset int) bool { return span.Start <= offset && offset < span.End }

// reaches accepts a comment at either end of a statement that spans lines.
func (s *suppression) reaches(file *analysis.File, place facts.Place) bool {
	return contains(s.covered, place.Start) || s.line == place.Line || s.line == file.Line(max(place.Start, place.End-1))
}

func (s *suppression) isWellFormed() bool { return s.suffix == "" || s.suffix == "-file" }

// Fix returns the edit that suppresses a finding with a comment. There is none for a finding
// that is not known to start in PHP code, or that is about such a comment.
func Fix(file *analysis.File, finding facts.Finding) (facts.Fix, bool) {
	if finding.Start == 0 || finding.Code == facts.CodeSyntax || finding.Code == facts.CodeUnusedIgnore {
		return facts.Fix{}, false
	}
	line := file.LineSpan(finding.Line)
	before := file.Text()[line.Start:finding.Start]
	comment := ignoreMarker + " " + finding.Code
	// After other text the line may begin in HTML or in a string, where a new line would be output.
	text := "/* " + comment + " */ "
	if finding.Line > 1 && len(bytes.TrimSpace(before)) == 0 {
		lineBreak := file.Text()[file.LineSpan(finding.Line-1).End:line.Start]
		text = "// " + comment + string(lineBreak) + string(before)
	}
	at := facts.Place{Path: file.Path(), Span: facts.Span{Start: finding.Start, End: finding.Start}, Line: finding.Line}
	return facts.Fix{Title: "Ignore " + finding.Code + " on this line", Edits: []facts.Edit{{Place: at, Text: text}}}, true
}
