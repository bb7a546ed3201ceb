package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

// frameMargin is how many bytes of a long line a frame shows on each side of where a finding starts.
const frameMargin = 120

var severityStyles = map[facts.Severity]term.Style{
	facts.Error: term.Red, facts.Warning: term.Yellow, facts.Information: term.Blue,
}

// Lines writes each entry as path:line:column, as compilers do, with its related places under it.
func (r *Report) Lines(w io.Writer) error {
	var out strings.Builder
	for _, f := range r.entries() {
		fmt.Fprintf(&out, "%s\n", r.heading(f.Finding, false))
		for _, note := range f.Related {
			fmt.Fprintf(&out, "    %s\n", r.note(note))
		}
		r.listAlike(&out, false, "    ", f.alike)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Frames writes each entry with its line of code, and the code at each related place.
func (r *Report) Frames(w io.Writer, p term.Painter) error {
	var out strings.Builder
	for _, f := range r.entries() {
		fmt.Fprintf(&out, "%s\n", r.heading(f.Finding, p))
		digits := len(strconv.Itoa(f.Line))
		for _, note := range f.Related {
			digits = max(digits, len(strconv.Itoa(note.Line)))
		}
		r.frame(&out, p, digits, f.Place, "^", severityStyles[f.Severity])
		for _, note := range f.Related {
			fmt.Fprintf(&out, "  %s\n", p.Paint(term.Cyan, r.note(note)))
			if note.Path != f.Path || note.Line != f.Line {
				r.frame(&out, p, digits, note.Place, "-", term.Cyan)
			}
		}
		r.listAlike(&out, p, "  ", f.alike)
		out.WriteByte('\n')
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *Report) listAlike(out *strings.Builder, p term.Painter, indent string, alike []facts.Finding) {
	if len(alike) == 0 {
		return
	}
	fmt.Fprintf(out, "%s%s\n", indent, p.Paint(term.Bold, "The same in "+term.Count(len(alike), "more place")+":"))
	for _, f := range alike {
		_, column := r.position(f.Path, f.Start)
		fmt.Fprintf(out, "%s  %s:%d: %s\n", indent, r.where(f.Place), column, term.Escape(cmp.Or(f.Function, "top-level code")))
	}
}

func (r *Report) heading(f facts.Finding, p term.Painter) string {
	_, column := r.position(f.Path, f.Start)
	return p.Paint(term.Bold, fmt.Sprintf("%s:%d:", r.where(f.Place), column)) + " " + verdict(f, p)
}

func verdict(f facts.Finding, p term.Painter) string {
	return p.Paint(severityStyles[f.Severity], fmt.Sprintf("%s %s:", f.Severity, f.Code)) + " " + term.Escape(f.Message)
}

func (r *Report) frame(out *strings.Builder, p term.Painter, digits int, place facts.Place, mark string, style term.Style) {
	file := r.File(place.Path)
	if file == nil || place.Span == (facts.Span{}) {
		return
	}
	line := file.LineSpan(place.Line)
	shown := facts.Span{Start: max(line.Start, place.Start-frameMargin), End: min(line.End, place.Start+frameMargin)}
	for shown.Start > line.Start && !utf8.RuneStart(file.Text()[shown.Start]) {
		shown.Start--
	}
	for shown.End < line.End && !utf8.RuneStart(file.Text()[shown.End]) {
		shown.End++
	}
	code := source(file, shown)
	indent, width := extent(file, shown, place.Span)
	if shown.Start > line.Start {
		code, indent = "…"+code, indent+1
	}
	if shown.End < line.End {
		code += "…"
	}
	fmt.Fprintf(out, "  %s %s\n", gutter(p, digits, place.Line), code)
	fmt.Fprintf(out, "  %s %*s%s\n", gutter(p, digits, 0), indent, "", p.Paint(style, strings.Repeat(mark, width)))
}

// gutter is the margin of a line of code, or of a remark under it for line 0.
func gutter(p term.Painter, digits, line int) string {
	number := ""
	if line > 0 {
		number = strconv.Itoa(line)
	}
	return p.Paint(term.Faint, fmt.Sprintf("%*s |", digits, number))
}

func source(file *analysis.File, span facts.Span) string {
	return term.Code(string(file.Text()[span.Start:span.End]))
}

// extent returns the columns before and under the part of a span that lies in the text shown.
func extent(file *analysis.File, shown, span facts.Span) (indent, width int) {
	upTo := func(offset int) int {
		return term.Width(source(file, facts.Span{Start: shown.Start, End: min(max(offset, shown.Start), shown.End)}))
	}
	indent = upTo(span.Start)
	return indent, max(1, upTo(span.End)-indent)
}
