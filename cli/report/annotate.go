package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

const (
	hintGap = 4
	// widestAligned is the widest line that pushes its neighbours' hints to the right.
	widestAligned = 60
)

var hintStyles = map[facts.HintKind]term.Style{
	facts.HintCount: term.Cyan, facts.HintCopy: term.Yellow, facts.HintFree: term.Green,
	facts.HintCycle: term.Red, facts.HintUncounted: term.Faint, facts.HintBare: term.Faint,
	facts.HintCapture: term.Yellow, facts.HintKept: term.Yellow, facts.HintGrowth: term.Red, facts.HintDestructor: term.Green,
}

// Annotate writes a file with its hints at the ends of lines and the report's findings under them.
func (r *Report) Annotate(w io.Writer, p term.Painter, file *analysis.File, hints []facts.Hint) error {
	hintsAt := map[int][]string{}
	for _, hint := range hints {
		line := file.Line(max(hint.Offset-1, 0)) // a statement that ends in ?> owns the line break after it
		hintsAt[line] = append(hintsAt[line], hintText(hint, p))
	}
	findingsAt := map[int][]facts.Finding{}
	for _, f := range r.Findings {
		findingsAt[f.Line] = append(findingsAt[f.Line], f)
	}
	last := file.LineCount()
	if span := file.LineSpan(last); span.Start == span.End && findingsAt[last] == nil {
		last--
	}
	code := make([]string, last+1)
	for line := 1; line <= last; line++ {
		code[line] = strings.TrimRight(source(file, file.LineSpan(line)), " ")
	}

	var out strings.Builder
	digits, column := len(strconv.Itoa(last)), 0
	for line := 1; line <= last; line++ {
		if code[line] != "" && code[line-1] == "" {
			column = hintColumn(code, line, hintsAt)
		}
		text := code[line]
		if hints := hintsAt[line]; hints != nil {
			text += strings.Repeat(" ", max(column-term.Width(text), 0)+hintGap) + strings.Join(hints, "; ")
		}
		fmt.Fprintln(&out, strings.TrimRight(gutter(p, digits, line)+" "+text, " "))
		for _, f := range findingsAt[line] {
			indent, width := extent(file, file.LineSpan(line), f.Span)
			margin := gutter(p, digits, 0) + strings.Repeat(" ", 1+indent)
			fmt.Fprintln(&out, margin+p.Paint(severityStyles[f.Severity], strings.Repeat("^", width)))
			fmt.Fprintln(&out, margin+verdict(f, p))
			for _, note := range f.Related {
				text := r.note(note)
				if note.Path == file.Path() {
					text = fmt.Sprintf("line %d: %s", note.Line, term.Escape(note.Text))
				}
				fmt.Fprintln(&out, margin+"  "+p.Paint(term.Faint, text))
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// hintColumn lines up the hints of the paragraph that starts at a line.
func hintColumn(code []string, first int, hintsAt map[int][]string) int {
	column := 0
	for line := first; line < len(code) && code[line] != ""; line++ {
		if width := term.Width(code[line]); hintsAt[line] != nil && width <= widestAligned {
			column = max(column, width)
		}
	}
	return column
}

func hintText(hint facts.Hint, p term.Painter) string {
	parts := make([]string, len(hint.Parts))
	for i, part := range hint.Parts {
		parts[i] = p.Paint(hintStyles[part.Kind], term.Escape(part.Text))
	}
	return strings.Join(parts, " · ")
}
