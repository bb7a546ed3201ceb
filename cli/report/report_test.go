package report_test

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/cli/report"
)

const path = "/app/src/a, é:b.php"

func place(file *analysis.File, code string) facts.Place {
	start := strings.Index(string(file.Text()), code)
	return facts.Place{Path: file.Path(), Span: facts.Span{Start: start, End: start + len(code)}, Line: file.Line(start)}
}

// sample has awkward text in its path, its source and its messages.
func sample() (*report.Report, *analysis.File) {
	file := analysis.Parse(path, []byte("\uFEFF<?php $a[] = &$a;\r\n\t$s = '数\x1b\xe9'; unset($a);\r\n"))
	r := &report.Report{Dir: "/app", File: new(analysis.Snapshot).With(file).File, Findings: []facts.Finding{
		{
			Place: place(file, "unset($a);"), Code: facts.CodeCycleLeak, Severity: facts.Error, Message: "100% [x](y) {0}\n::error::\x1b",
			Related: []facts.Note{{Place: place(file, "$a[] = &$a;"), Text: "[0] holds $a"}, {Text: "nowhere"}},
		},
		{Place: facts.Place{Path: "/app/big.php", Line: 1}, Code: facts.CodeIncomplete, Severity: facts.Information, Message: "Not read."},
	}}
	r.Sort()
	return r, file
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expect(t *testing.T, write func(io.Writer) error, want string) {
	t.Helper()
	if diff := cmp.Diff(want[1:], written(t, write)); diff != "" {
		t.Error(diff)
	}
}

func TestFrames(t *testing.T) {
	r, _ := sample()
	expect(t, func(w io.Writer) error { return r.Frames(w, false) }, `
src/a, é:b.php:2:14: error cycle-leak: 100% [x](y) {0}\n::error::\x1B
  2 |     $s = '数\x1B\xE9'; unset($a);
    |                        ^^^^^^^^^^
  src/a, é:b.php:1: [0] holds $a
  1 | <?php $a[] = &$a;
    |       -----------
  nowhere

big.php:1:1: information incomplete: Not read.

`)
}

func TestOneShapeIsOneEntryAndTheWorstComesFirst(t *testing.T) {
	r := &report.Report{Dir: "/app", File: new(analysis.Snapshot).File}
	add := func(name, shape string, severity facts.Severity, urgency int) {
		r.Findings = append(r.Findings, facts.Finding{
			Place: facts.Place{Path: "/app/" + name + ".php", Line: 1}, Code: facts.CodeCycle, Message: "Ring.",
			Function: name + "::run", Shape: shape, Severity: severity, Urgency: urgency,
		})
	}
	add("a", "idiom", facts.Information, 0)
	add("b", "idiom", facts.Warning, 0)
	add("c", "", facts.Warning, 0)
	add("d", "idiom", facts.Warning, 1)
	add("e", "", facts.Warning, 0)
	add("f", "idiom", facts.Warning, 0)
	add("g", "", facts.Warning, 2)
	expect(t, r.Lines, `
g.php:1:1: warning cycle: Ring.
d.php:1:1: warning cycle: Ring.
    The same in 2 more places:
      b.php:1:1: b::run
      f.php:1:1: f::run
c.php:1:1: warning cycle: Ring.
e.php:1:1: warning cycle: Ring.
a.php:1:1: information cycle: Ring.
`)
	if got := strings.Count(written(t, r.JSON), `"code"`); got != len(r.Findings) {
		t.Errorf("JSON has %d findings", got)
	}
}

func TestFrameOfAVeryLongLine(t *testing.T) {
	padding := strings.Repeat("é", 5000)
	file := analysis.Parse(path, []byte(padding+" here; "+padding))
	r := report.Report{Dir: "/app", File: new(analysis.Snapshot).With(file).File, Findings: []facts.Finding{{Place: place(file, "here")}}}
	lines := strings.Split(written(t, func(w io.Writer) error { return r.Frames(w, false) }), "\n")
	code, column := []rune(lines[1]), strings.Index(lines[2], "^^^^")
	if len(code) > 300 || string(code[column:column+4]) != "here" || strings.Contains(lines[1], `\x`) {
		t.Errorf("got\n%s\n%s", lines[1], lines[2])
	}
}

func TestAnnotate(t *testing.T) {
	r, file := sample()
	r.Findings = r.Findings[1:]
	hints := []facts.Hint{
		{Offset: place(file, "&$a;").End, Parts: []facts.HintPart{{Text: "$a &rc 2"}, {Text: "cycle"}}},
		{Offset: place(file, "';").End, Parts: []facts.HintPart{{Text: "$s\x07 rc 1"}}},
		{Offset: place(file, ");").End, Parts: []facts.HintPart{{Text: "leaked"}}},
	}
	expect(t, func(w io.Writer) error { return r.Annotate(w, false, file, hints) }, `
1 | <?php $a[] = &$a;                    $a &rc 2 · cycle
2 |     $s = '数\x1B\xE9'; unset($a);    $s\x07 rc 1; leaked
  |                        ^^^^^^^^^^
  |                        error cycle-leak: 100% [x](y) {0}\n::error::\x1B
  |                          line 1: [0] holds $a
  |                          nowhere
`)
}

func TestGitHub(t *testing.T) {
	r, _ := sample()
	expect(t, r.GitHub, `
::notice file=big.php,line=1,col=1,title=zvalens incomplete::Not read.
::error file=src/a%2C é%3Ab.php,line=2,col=14,title=zvalens cycle-leak::100%25 [x](y) {0}\n::error::\x1B%0Asrc/a, é:b.php:1: [0] holds $a%0Anowhere
`)
}

func TestCheckstyle(t *testing.T) {
	r, _ := sample()
	r.Findings[0].Message = `<"a"> & b`
	expect(t, func(w io.Writer) error { return r.Checkstyle(w, "1.2.3") }, `
<?xml version="1.0" encoding="UTF-8"?>
<checkstyle version="1.2.3">
  <file name="big.php">
    <error line="1" column="1" severity="info" message="&lt;&#34;a&#34;&gt; &amp; b" source="zvalens.incomplete"></error>
  </file>
  <file name="src/a, é:b.php">
    <error line="2" column="14" severity="error" message="100% [x](y) {0}\n::error::\x1B" source="zvalens.cycle-leak"></error>
  </file>
</checkstyle>
`)
}

func TestGitLabFingerprintsAreUniqueAndSurviveMoves(t *testing.T) {
	r, _ := sample()
	r.Findings = append(r.Findings, r.Findings[0])
	fingerprints := func() []string {
		return regexp.MustCompile(`"fingerprint": "\w+"`).FindAllString(written(t, r.GitLab), -1)
	}
	before := fingerprints()
	r.Findings[0].Line = 40
	if after := fingerprints(); !slices.Equal(before, after) || len(before) != 3 || before[0] == before[2] {
		t.Errorf("got %q, then %q", before, after)
	}
}

// parseSARIF checks a log against the SARIF 2.1.0 schema, of which this major version of the library holds a copy.
// The product uses the one before, since the validator brings net/http with it.
func parseSARIF(t *testing.T, r *report.Report) *sarif.Report {
	t.Helper()
	log, err := sarif.FromString(written(t, func(w io.Writer) error { return r.SARIF(w, "1.2.3") }))
	if err == nil {
		err = log.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestSARIF(t *testing.T) {
	if run := parseSARIF(t, &report.Report{}).Runs[0]; run.Results == nil {
		t.Error("no results means that the tool did not run, and an empty list that it found nothing")
	}
	r, _ := sample()
	log := parseSARIF(t, r)
	result := log.Runs[0].Results[1]
	at, edge := result.Locations[0].PhysicalLocation, result.RelatedLocations[0].PhysicalLocation.Region
	got := []any{
		*log.Runs[0].Tool.Driver.Rules[result.RuleIndex].ID, result.Level, *result.Message.Text, *at.ArtifactLocation.URI,
		*at.Region.StartLine, *at.Region.StartColumn, *at.Region.EndColumn, *edge.StartLine, *edge.StartColumn,
	}
	want := []any{"cycle-leak", "error", `100% [x\](y) {{0}}\n::error::\x1B`, "src/a,%20%C3%A9:b.php", 2, 14, 24, 1, 7}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if result.Level = "loud"; log.Validate() == nil {
		t.Error("the schema accepts anything")
	}
}
