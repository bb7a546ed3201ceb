package analysis

import (
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

const samplePath = "/case.php"

// sample is one file in a snapshot, on one engine. Its queries fail the test on an error.
type sample struct {
	t        *testing.T
	snapshot *Snapshot
	file     *File
	engine   zend.Engine
}

func open(t *testing.T, text, version string, others ...*File) sample {
	t.Helper()
	file := Parse(samplePath, []byte(text))
	return sample{t, new(Snapshot).With(others...).With(file), file, engineOf(t, version)}
}

func (s sample) edited(text string) sample {
	s.file = s.file.Edited([]byte(text))
	s.snapshot = s.snapshot.With(s.file)
	return s
}

func (s sample) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s sample) findings() []facts.Finding {
	findings, err := s.snapshot.Findings(s.t.Context(), s.file.path, s.engine)
	s.check(err)
	return findings
}

// warnings returns the findings about memory.
func (s sample) warnings() []facts.Finding {
	return slices.DeleteFunc(s.findings(), func(f facts.Finding) bool { return f.Code == facts.CodeSyntax || f.Code == facts.CodeIncomplete })
}

func (s sample) hints() []facts.Hint {
	hints, err := s.snapshot.Hints(s.t.Context(), s.file.path, facts.Span{End: len(s.file.Text())}, s.engine)
	s.check(err)
	return hints
}

// hintText returns a hint as it is shown, with the parts that are hidden by default in parentheses.
func hintText(hint facts.Hint) string {
	parts := make([]string, len(hint.Parts))
	for i, part := range hint.Parts {
		if parts[i] = part.Text; part.Kind == facts.HintUncounted || part.Kind == facts.HintBare {
			parts[i] = "(" + part.Text + ")"
		}
	}
	return strings.Join(parts, " · ")
}

func (s sample) hintsByLine() map[int]string {
	lines := map[int]string{}
	for _, hint := range s.hints() {
		line := s.file.Line(hint.Offset)
		lines[line] = strings.TrimPrefix(lines[line]+" | "+hintText(hint), " | ")
	}
	return lines
}

func (s sample) hover(offset int) *facts.Hover {
	hover, err := s.snapshot.Hover(s.t.Context(), s.file.path, offset, s.engine)
	s.check(err)
	return hover
}

func (s sample) graph(offset int) *facts.Graph {
	graph, err := s.snapshot.Graph(s.t.Context(), s.file.path, offset, s.engine)
	s.check(err)
	return graph
}

func (s sample) dump() []facts.DumpLine {
	lines, err := s.snapshot.Dump(s.t.Context(), s.file.path, s.engine)
	s.check(err)
	return lines
}
