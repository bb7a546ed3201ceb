package difftest

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"zvalens/analysis/facts"
)

const copyMark = "// copy-in-loop"

// eachCopyCase runs a subtest on each case in testdata/copies.
func eachCopyCase(t *testing.T, test func(t *testing.T, text string, quadratic bool)) {
	for _, growth := range []string{"quadratic", "linear"} {
		for _, path := range casePaths(t, "copies/"+growth, ".php") {
			t.Run(growth+"/"+caseName(path), func(t *testing.T) { test(t, readText(t, path), growth == "quadratic") })
		}
	}
}

func TestCopyFindings(t *testing.T) {
	eachCopyCase(t, func(t *testing.T, text string, quadratic bool) {
		var marked, reported []int
		for i, line := range splitLines(text) {
			if strings.Contains(line, copyMark) {
				marked = append(marked, i+1)
			}
		}
		if quadratic != (len(marked) > 0) {
			t.Fatalf("%q belongs in every quadratic case and in no linear one", copyMark)
		}
		for _, f := range findingsIn(t, Sources{Entry: text}, facts.CodeCopyInLoop) {
			reported = append(reported, f.Line)
		}
		if !slices.Equal(reported, marked) {
			t.Errorf("reported lines %v, want %v", reported, marked)
		}
	})
}

func TestCopyCasesOnRealPHP(t *testing.T) {
	needPHP(t)
	measure := readText(t, filepath.Join(testdata, "copies", "measure.php"))
	eachCopyCase(t, func(t *testing.T, text string, quadratic bool) {
		allocated := func(n string) float64 {
			out, err := runPHP(t.Context(), Sources{Entry: text, "measure.php": measure}, nil, nil, "measure.php", Entry, n)
			if err != nil {
				t.Fatal(err)
			}
			bytes, err := strconv.Atoi(strings.TrimSpace(out))
			if err != nil || bytes == 0 {
				t.Fatalf("work(%s) allocated %q bytes", n, out)
			}
			return float64(bytes)
		}
		// Four times the input costs 4 times as much if linear, and 16 times if quadratic.
		ratio := allocated("8192") / allocated("2048")
		t.Logf("ratio %.1f", ratio)
		if quadratic && ratio < 12 || !quadratic && ratio > 5 {
			t.Errorf("four times the input allocates %.1f times as much", ratio)
		}
	})
}
