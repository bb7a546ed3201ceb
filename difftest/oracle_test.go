package difftest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOracle(t *testing.T) {
	for _, suite := range []struct {
		folder     string
		leastExact float64
	}{{"exact", 100}, {"random", 100}, {"more", 100}, {"open", 60}, {"doubted", 35}} {
		t.Run(suite.folder, func(t *testing.T) {
			totals := map[string]*score{}
			for _, path := range casePaths(t, "oracle/"+suite.folder, ".txtar") {
				t.Run(caseName(path), func(t *testing.T) { scoreOracleCase(t, path, suite.leastExact, totals) })
			}
			for _, engine := range slices.Sorted(maps.Keys(totals)) {
				t.Logf("%-12s %s", engine, totals[engine])
				if least := leastOn(engine, suite.leastExact); totals[engine].percentExact() < least {
					t.Errorf("%s: under %v%% of lines are exact", engine, least)
				}
			}
		})
	}
}

func scoreOracleCase(t *testing.T, path string, leastExact float64, totals map[string]*score) {
	c, err := ReadOracleCase(path)
	if err != nil || len(c.Runs) == 0 {
		t.Fatalf("no recorded output: %v", err)
	}
	for _, engine := range slices.Sorted(maps.Keys(c.Runs)) {
		predicted, err := predict(t.Context(), c.Program, engine)
		if err != nil {
			t.Fatal(err)
		}
		s := compare(predicted, c.Runs[engine])
		if len(s.wrong) > 0 {
			t.Errorf("%s: %d wrong, the first at %s", engine, len(s.wrong), s.wrong[0])
		} else if leastOn(engine, leastExact) == 100 && len(s.doubted) > 0 {
			t.Errorf("%s: %d uncertain, the first at %s", engine, len(s.doubted), s.doubted[0])
		}
		if totals[engine] == nil {
			totals[engine] = &score{}
		}
		totals[engine].add(s)
	}
}

// This guards the recordings against edits, and RunDumps against settings that change a count.
func TestRecordingsMatchRealPHP(t *testing.T) {
	needPHP(t)
	for _, path := range slices.Concat(casePaths(t, "oracle/exact", ".txtar"), casePaths(t, "oracle/more", ".txtar"), casePaths(t, "oracle/doubted", ".txtar")) {
		t.Run(caseName(path), func(t *testing.T) {
			t.Parallel()
			c, err := ReadOracleCase(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, engine := range LiveEngines {
				for _, recorded := range c.Runs[engine] {
					lines, err := RunDumps(t.Context(), c.Program, engine, nil)
					if diff := cmp.Diff(recorded, lines); err != nil || diff != "" {
						t.Errorf("%s: %v (-recorded +now):\n%s", engine, err, diff)
					}
				}
			}
		})
	}
}

func TestRecord(t *testing.T) {
	needPHP(t)
	const source = "-- case.php --\n<?php $a = __FILE__; xdebug_debug_zval('a');\n"
	const recorded = source + "-- 8.2 8.2-opcache --\na: (interned, is_ref=0)='/case.php'\n"
	for text, want := range map[string]string{
		source:                                 recorded,
		recorded:                               "is recorded already",
		"-- case.php --\n<?php echo $missing;": "Undefined variable",
		"-- case.php --\n<?php":                "prints nothing",
		"<?php":                                "has no section named case.php",
	} {
		path := filepath.Join(t.TempDir(), "case.txtar")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Record(t.Context(), path)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("recording %q gave %q, want %q", text, got, want)
		}
	}
}
