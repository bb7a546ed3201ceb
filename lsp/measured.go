package lsp

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
	"zvalens/measure/result"
	"zvalens/present"
	"zvalens/workspace"
)

// This file shows the results of a run on the code as it is now. reports.go reads them.

// followed is a result with the lines where its places are now.
type followed struct {
	result.Holder
	lines []present.MeasuredLine
}

func (f followed) lineAt(d *document, offset int) (_ facts.Place, found bool) {
	for _, line := range f.lines {
		if line.Path == d.path && d.position(line.Start).Line == d.position(offset).Line {
			return line.Place, true
		}
	}
	return facts.Place{}, false
}

// follow reports false once the function around any of the places has been edited, since the fix may be at any.
func (v *view) follow(m measured) (_ followed, isCurrent bool) {
	f := followed{Holder: m.Holder}
	for _, place := range m.places {
		mapper := v.mapperOf(place.File)
		if mapper == nil { // it is not indexed, as a script without .php is not
			text, err := workspace.ReadText(place.File)
			if err != nil {
				return f, false
			}
			mapper = newMapper(text, v.client.encoding)
			v.onDisk[place.File] = mapper
		}
		line, ok := place.LineIn(mapper.text)
		if !ok {
			return f, false
		}
		now := facts.Place{Path: place.File, Span: mapper.codeOf(line), Line: line}
		f.lines = append(f.lines, present.MeasuredLine{Place: now, Role: place.Role})
	}
	return f, len(f.lines) > 0
}

// codeOf returns a 1-based line without the blanks around it.
func (m *mapper) codeOf(line int) facts.Span {
	span := m.span(wholeLine(line))
	text := bytes.TrimLeft(m.text[span.Start:span.End], " \t")
	start := span.End - len(text)
	return facts.Span{Start: start, End: start + len(bytes.TrimRight(text, " \t\r\n"))}
}

// measuredIn returns the current results that have a place in a file.
func (v *view) measuredIn(path string) (all []followed) {
	for _, m := range v.measured {
		if !m.isIn(path) {
			continue
		}
		if f, isCurrent := v.follow(m); isCurrent {
			all = append(all, f)
		}
	}
	return all
}

// withMeasuredHints marks each adding line, and the line of the problem. The words go first in a hint that the line already has.
func (v *view) withMeasuredHints(hints []facts.Hint, within facts.Span) []facts.Hint {
	rates := map[int]float64{} // by the end of the line
	for _, f := range v.measuredIn(v.document.path) {
		marked := map[int]bool{}
		for i, line := range f.lines {
			if (i == 0 || line.Role == result.Adds) && line.Path == v.document.path && !marked[line.End] {
				marked[line.End] = true
				rates[line.End] += f.BytesPerJob
			}
		}
	}
	hints = slices.Clone(hints) // the analysis keeps its own
	for _, end := range slices.Sorted(maps.Keys(rates)) {
		if end < within.Start || end > within.End {
			continue
		}
		i := slices.IndexFunc(hints, func(hint facts.Hint) bool { return hint.Offset == end })
		if i < 0 {
			i, hints = len(hints), append(hints, facts.Hint{Offset: end})
		}
		hints[i].Parts = append([]facts.HintPart{present.MeasuredHint(rates[end])}, hints[i].Parts...)
	}
	return hints
}

// withMeasuredFindings adds a finding for each result in a file, unless a growth warning on its line can say it.
func (v *view) withMeasuredFindings(path string, findings []facts.Finding) []facts.Finding {
	for _, f := range v.measuredIn(path) {
		at := f.lines[0]
		if at.Path != path {
			continue
		}
		i := slices.IndexFunc(findings, func(other facts.Finding) bool { return other.Code == facts.CodeGrowth && other.Line == at.Line })
		if i >= 0 {
			findings[i] = present.Confirmed(findings[i], f.Holder)
		} else {
			findings = append(findings, present.MeasuredFinding(f.Holder, f.lines))
		}
	}
	return findings
}

// withMeasuredHover adds the result of the holder that is hovered, on one of its lines.
func (v *view) withMeasuredHover(hover facts.Hover) *facts.Hover {
	for _, f := range v.measuredIn(v.document.path) {
		if _, found := f.lineAt(v.document, hover.Start); found && present.Names(hover.Subject, f.Holder) {
			hover.Measured = append(hover.Measured, present.MeasuredNotes(f.Holder, f.lines)...)
		}
	}
	return &hover
}

// measuredHeaps draws the holders that have a place on the line of a position.
func (v *view) measuredHeaps(_ context.Context, params *protocol.TextDocumentPositionParams) (any, error) {
	heaps := []present.Heap[protocol.Location]{}
	for _, f := range v.measuredIn(v.document.path) {
		if line, found := f.lineAt(v.document, v.document.offset(params.Position)); found {
			heaps = append(heaps, present.NewHeap(present.MeasuredGraph(f.Holder, line, f.lines[0].Place), v.location))
		}
	}
	return heaps, nil
}

// measuredPaths returns the files in which results are listed as problems.
func (s *server) measuredPaths() map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	paths := map[string]bool{}
	for _, m := range s.measured {
		if len(m.places) > 0 {
			paths[m.places[0].File] = true
		}
	}
	return paths
}
