package workspace

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

const ignoreMarker = "zvalens-ignore"

// ignoreComment captures the file form's suffix and the codes.
var ignoreComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?://|#|/\*|^\s*\*)[\s*]*` + ignoreMarker + `(-file)?:?[ \t]+([\w-]+(?:[ \t]*,[ \t]*[\w-]+)*)`)
})

// wholeFile stands in for the line of a zvalens-ignore-file comment.
const wholeFile = 0

type suppression struct {
	line int
	code string
}

type suppressions struct {
	file *analysis.File
	set  map[suppression]bool
}

func readSuppressions(file *analysis.File) suppressions {
	if file == nil || !bytes.Contains(file.Text(), []byte(ignoreMarker)) {
		return suppressions{}
	}
	s := suppressions{file: file, set: map[suppression]bool{}}
	var waiting []string // codes from comments on lines of their own, which are meant for the next line of code
	var isCode, inComment bool
	for line := 1; line <= file.LineCount(); line++ {
		text := lineText(file, line)
		if bytes.Contains(text, []byte(ignoreMarker)) {
			for _, match := range ignoreComment().FindAllSubmatch(text, -1) {
				for code := range strings.SplitSeq(string(match[2]), ",") {
					code = strings.ToLower(strings.TrimSpace(code))
					if len(match[1]) > 0 {
						s.set[suppression{wholeFile, code}] = true
					} else {
						waiting = append(waiting, code)
					}
				}
			}
		}
		if len(waiting) == 0 {
			continue
		}
		if isCode, inComment = holdsCode(text, inComment); isCode {
			for _, code := range waiting {
				s.set[suppression{line, code}] = true
			}
			waiting = waiting[:0]
		}
	}
	return s
}

// covers accepts a comment at either end of a statement that spans lines.
func (s suppressions) covers(finding facts.Finding) bool {
	if len(s.set) == 0 {
		return false
	}
	last := s.file.Line(max(finding.Start, finding.End-1))
	return s.set[suppression{wholeFile, finding.Code}] ||
		s.set[suppression{finding.Line, finding.Code}] || s.set[suppression{last, finding.Code}]
}

// holdsCode reports whether a line has more than blanks and comments, and whether it leaves a comment open.
func holdsCode(line []byte, inComment bool) (code, stillInComment bool) {
	text := strings.TrimSpace(string(line))
	for inComment || strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "*") {
		_, rest, closed := strings.Cut(text, "*/")
		if !closed {
			return false, true
		}
		text, inComment = strings.TrimSpace(rest), false
	}
	isComment := strings.HasPrefix(text, "//") || strings.HasPrefix(text, "#") && !strings.HasPrefix(text, "#[")
	return text != "" && !isComment, false
}

func lineText(file *analysis.File, line int) []byte {
	span := file.LineSpan(line)
	return file.Text()[span.Start:span.End]
}

// IgnoreFix returns the edit that suppresses a finding with a comment. There is none for a finding
// that is not known to start in PHP code.
func IgnoreFix(file *analysis.File, finding facts.Finding) (facts.Fix, bool) {
	if finding.Start == 0 || finding.Code == facts.CodeSyntax {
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
