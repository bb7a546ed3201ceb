// Package report writes findings and hints for people and for other programs.
package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/cli/term"
	"zvalens/workspace"
)

// Report is a set of findings with the files they point into.
type Report struct {
	Dir      string // paths are shown relative to it
	Findings []facts.Finding
	File     func(path string) *analysis.File // nil for a file that was not read
}

// Sort orders the findings by the path shown, then by position.
func (r *Report) Sort() {
	shown := map[string]string{}
	for _, f := range r.Findings {
		shown[f.Path] = r.path(f.Path)
	}
	slices.SortStableFunc(r.Findings, func(a, b facts.Finding) int {
		return cmp.Or(cmp.Compare(shown[a.Path], shown[b.Path]), cmp.Compare(a.Start, b.Start),
			cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
}

// Fails reports whether there is a warning or an error.
func (r *Report) Fails() bool {
	return slices.ContainsFunc(r.Findings, func(f facts.Finding) bool { return f.Severity != facts.Information })
}

// Summary counts the findings, as in "1 error, 2 warnings".
func (r *Report) Summary() string {
	counts := map[facts.Severity]int{}
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	var parts []string
	if n := counts[facts.Error]; n > 0 {
		parts = append(parts, term.Count(n, "error"))
	}
	if n := counts[facts.Warning]; n > 0 {
		parts = append(parts, term.Count(n, "warning"))
	} else if len(parts) == 0 {
		parts = append(parts, "No warnings")
	}
	if n := counts[facts.Information]; n > 0 {
		parts = append(parts, term.Count(n, "remark"))
	}
	return strings.Join(parts, ", ")
}

func (r *Report) path(path string) string { return workspace.Rel(r.Dir, path) }

// position returns the 1-based line and column of an offset. Columns count characters.
func (r *Report) position(path string, offset int) (line, column int) {
	file := r.File(path)
	if file == nil {
		return 1, 1
	}
	line = file.Line(offset)
	before := file.Text()[file.LineSpan(line).Start:offset]
	return line, 1 + utf8.RuneCount(bytes.TrimPrefix(before, []byte("\uFEFF")))
}

// where spells a place as path:line, escaped.
func (r *Report) where(place facts.Place) string {
	return fmt.Sprintf("%s:%d", term.Escape(r.path(place.Path)), place.Line)
}

// note spells a related place and its remark, escaped.
func (r *Report) note(note facts.Note) string {
	if note.Path == "" {
		return term.Escape(note.Text)
	}
	return r.where(note.Place) + ": " + term.Escape(note.Text)
}

// placed returns a finding's related notes, with the finding's own place for one that has none.
func placed(finding facts.Finding) []facts.Note {
	notes := slices.Clone(finding.Related)
	for i := range notes {
		if notes[i].Path == "" {
			notes[i].Place = finding.Place
		}
	}
	return notes
}
