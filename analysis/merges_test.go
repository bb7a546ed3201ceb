package analysis

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/check"
	"zvalens/analysis/check/copyloop"
)

func (s sample) copies() (pass check.Pass, reports []check.Report) {
	pass = s.snapshot.checker(s.t.Context(), s.engine)
	for _, fn := range s.file.code.Funcs {
		reports = append(reports, copyloop.Check.Function(pass, fn)...)
	}
	return pass, reports
}

func TestMergesInLoops(t *testing.T) {
	text, err := os.ReadFile("testdata/merges.php")
	if err != nil {
		t.Fatal(err)
	}
	pass, reports := open(t, string(text), "8.2").copies()
	got := map[int]string{}
	for _, report := range reports {
		got[report.Line] += "copy" + when(len(copyloop.Check.Fixes(pass, report)) > 0, ", fix")
	}
	for i, line := range strings.Split(string(text), "\n") {
		if _, want, _ := strings.Cut(line, " // "); got[i+1] != want {
			t.Errorf("line %d has %q: %s", i+1, got[i+1], line)
		}
	}
}

// TestMergeFixes runs each function on real PHP before and after its fix, with every kind of key.
func TestMergeFixes(t *testing.T) {
	const driver = `foreach ([[], [[]], [[1, 2], [3]], ['p' => ['a' => 1, 7 => 2], 'q' => [-1 => 3, 'b' => 4, 'a' => 5], 9 => [[6]]]] as $pages) {
		$all = f($pages); $all[] = 'next'; echo json_encode($all);
	}`
	eachArchive(t, "fixes/merges.txtar", func(t *testing.T, archive *txtar.Archive) {
		for pair := range slices.Chunk(archive.Files, 2) {
			before := string(pair[0].Data)
			pass, reports := open(t, before, "8.2").copies()
			if len(reports) != 1 || len(copyloop.Check.Fixes(pass, reports[0])) != 1 {
				t.Errorf("%s: want one finding with one fix, got %+v", pair[0].Name, reports)
				continue
			}
			fix := copyloop.Check.Fixes(pass, reports[0])[0]
			after := applyFix(t, pair[0].Data, fix)
			if expect(t, &pair[1], after); fix.Title != pair[1].Name {
				t.Errorf("%s: the fix is %q", pair[0].Name, fix.Title)
			}
			if _, left := open(t, after, "8.2").copies(); len(left) > 0 {
				t.Errorf("%s: the finding stays", pair[0].Name)
			}
			if want, got := php(t, before+driver), php(t, after+driver); got != want {
				t.Errorf("%s: %s became %s", pair[0].Name, want, got)
			}
		}
	})
}
