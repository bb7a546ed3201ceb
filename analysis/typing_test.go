package analysis

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

var typingStride = flag.Int("stride", 7, "how many characters the typing tests type between two looks")

// typingSample returns some 700 lines: testdata/worker.php five times over, each in its own namespace.
func typingSample(t *testing.T) (text string, middle syntax.Span) {
	t.Helper()
	worker, err := os.ReadFile("testdata/worker.php")
	if err != nil {
		t.Fatal(err)
	}
	text = "<?php"
	for i := range 5 {
		part := strings.Replace(strings.TrimPrefix(string(worker), "<?php"), `App\Queue`, fmt.Sprint(`App\Queue`, i), 1)
		if i == 2 {
			// Without its namespace line a part would declare the classes of its neighbour again.
			middle = syntax.Span{Start: int32(len(text) + strings.Index(part, "use ")), End: int32(len(text) + len(part))}
		}
		text += part
	}
	return text, middle
}

// mark is a hint or a warning, at its offset in the text before an edit.
type mark struct {
	Offset    int
	Text      string
	IsWarning bool
}

// marksAround returns the marks of a sample from which a span of the original text is missing.
func (s sample) marksAround(missing syntax.Span) (marks []mark) {
	original := func(offset int) int {
		if offset > int(missing.Start) {
			return offset + int(missing.End-missing.Start)
		}
		return offset
	}
	for _, hint := range s.hints() {
		// Until when a property holds a value rests on all the methods of its class.
		hint.Parts = slices.DeleteFunc(slices.Clone(hint.Parts), func(p facts.HintPart) bool {
			return strings.HasPrefix(p.Text, "until ") || p.Text == "never removed"
		})
		if len(hint.Parts) > 0 {
			marks = append(marks, mark{original(hint.Offset), hintText(hint), false})
		}
	}
	for _, f := range s.warnings() {
		marks = append(marks, mark{original(f.Start+1) - 1, f.Code + " " + f.Subject, true})
	}
	return marks
}

// touchedBy returns the functions that a span is in, with those that call one, whose facts may rightly change.
func touchedBy(file *ir.File, span syntax.Span) (touched []*ir.Func) {
	for _, fn := range file.Funcs {
		if fn != file.Main && fn.Start < span.End && span.Start < fn.End {
			touched = append(touched, fn)
		}
	}
	for _, fn := range file.Funcs {
		if fn != file.Main && slices.ContainsFunc(touched, func(callee *ir.Func) bool { return fn.Calls(callee) }) {
			touched = append(touched, fn)
		}
	}
	return touched
}

func outside(marks []mark, spans []syntax.Span) []mark {
	return slices.DeleteFunc(slices.Clone(marks), func(m mark) bool {
		return slices.ContainsFunc(spans, func(span syntax.Span) bool { return int(span.Start) <= m.Offset && m.Offset <= int(span.End) })
	})
}

// replay edits one buffer through a series of texts, each the whole sample but for one span.
func replay(t *testing.T, text string, part syntax.Span, gaps []syntax.Span) {
	t.Helper()
	s := open(t, text, "8.2")
	whole, want := s.file.code, s.marksAround(syntax.Span{})
	if warnings := slices.DeleteFunc(slices.Clone(want), func(m mark) bool { return !m.IsWarning }); len(warnings) != 20 {
		t.Fatalf("the sample should have four warnings in each part: %v", warnings)
	}
	failures := 0
	for _, gap := range gaps {
		s = s.edited(text[:gap.Start] + text[gap.End:])
		line := strings.TrimSpace(text[strings.LastIndexByte(text[:gap.Start], '\n')+1:gap.Start] + "‹" + strings.TrimSpace(text[gap.Start:gap.End]) + "›")
		var excused []syntax.Span
		for _, fn := range touchedBy(whole, gap) {
			excused = append(excused, fn.Span)
		}
		if len(excused) == 0 { // a declaration: any function of its part may depend on it
			excused = append(excused, part)
		}
		got := s.marksAround(gap)
		if diff := cmp.Diff(outside(want, excused), outside(got, excused)); diff != "" {
			failures++
			t.Errorf("at %q, untouched functions changed (-before +after):\n%s", line, diff)
		}
		// Valid code that lacks the line that cuts a ring does leak.
		for _, m := range got {
			if m.IsWarning && len(s.file.problems) > 0 && !slices.ContainsFunc(want, func(w mark) bool { return w.IsWarning && w.Offset == m.Offset }) {
				failures++
				t.Errorf("at %q, a new warning: %v", line, m)
			}
		}
		if failOnFaults(t, line); failures > 5 {
			t.FailNow()
		}
	}
}

func linesIn(text string, part syntax.Span) (lines []syntax.Span) {
	at := part.Start
	for line := range strings.Lines(text[part.Start:part.End]) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, syntax.Span{Start: at, End: at + int32(len(line)) - 1})
		}
		at += int32(len(line))
	}
	return lines
}

// TestTypingEachLine types each line of the middle of a file again, and looks after every few characters.
func TestTypingEachLine(t *testing.T) {
	text, middle := typingSample(t)
	var gaps []syntax.Span
	for i, line := range linesIn(text, middle) {
		line.Start = line.End - int32(len(strings.TrimLeft(text[line.Start:line.End], " ")))
		for typed := line.Start + int32(i%*typingStride); typed < line.End; typed += int32(*typingStride) {
			gaps = append(gaps, syntax.Span{Start: typed, End: line.End})
		}
	}
	replay(t, text, middle, gaps)
}

func TestDeletingEachLine(t *testing.T) {
	text, middle := typingSample(t)
	replay(t, text, middle, linesIn(text, middle))
}

// TestTypingANewFile types a file from its first byte. A function has its final marks once it is closed,
// unless it uses something further down.
func TestTypingANewFile(t *testing.T) {
	worker, err := os.ReadFile("testdata/worker.php")
	if err != nil {
		t.Fatal(err)
	}
	s := open(t, string(worker), "8.2")
	whole, want := s.file.code, s.marksAround(syntax.Span{})
	for typed := int32(0); typed < int32(len(worker)); typed += int32(*typingStride) {
		s = s.edited(string(worker[:typed]))
		gap := syntax.Span{Start: typed, End: int32(len(worker))}
		excused := []syntax.Span{gap}
		for _, fn := range touchedBy(whole, gap) {
			excused = append(excused, fn.Span)
		}
		got := s.marksAround(gap)
		if diff := cmp.Diff(outside(want, excused), outside(got, excused), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("after %q, finished functions changed (-final +now):\n%s", worker[max(typed-60, 0):typed], diff)
		}
		for _, m := range got {
			if m.IsWarning && !slices.Contains(want, m) {
				t.Fatalf("after %q, a false warning: %v", worker[max(typed-60, 0):typed], m)
			}
		}
		failOnFaults(t, string(worker[:typed]))
	}
}
