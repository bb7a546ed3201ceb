package measure

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zvalens/measure/result"
)

// program is a PHP file of an archive in testdata.
type program struct{ dir, name, text string }

func (p program) directive(word string) string {
	if match := regexp.MustCompile(`(?m)^// ` + word + ` (.*)$`).FindStringSubmatch(p.text); match != nil {
		return match[1]
	}
	return ""
}

// eachProgram runs a test for each of an archive's programs, on each engine that has what it needs.
func eachProgram(t *testing.T, archive, pattern string, test func(*testing.T, program, []string)) {
	dir := unpack(t, archive)
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		check(t, err)
		p := program{dir, filepath.ToSlash(path[len(dir)+1:]), string(text)}
		for _, e := range engines {
			t.Run(p.name+"/"+e.String(), func(t *testing.T) {
				t.Parallel()
				if needs := p.directive("needs"); needs != "" {
					const has = `[, $n] = $argv; exit((int) !(is_numeric($n) ? version_compare(PHP_VERSION, $n, '>=') : function_exists($n)));`
					if runIn(t, dir, e.command(t, "-r", has, needs)).status != 0 {
						t.Skip("needs", needs)
					}
				}
				test(t, p, e.command(t, append(strings.Fields(p.directive("with")), p.name)...))
			})
		}
	}
}

func TestWorkers(t *testing.T) {
	eachProgram(t, "testdata/workers.txtar", "*/*.php", func(t *testing.T, p program, command []string) {
		report, ran := measureIn(t, p.dir, command)
		lines := strings.Split(p.text, "\n")
		verdict, detail, _ := strings.Cut(strings.TrimPrefix(lines[1], "// "), ":")
		detail = strings.TrimSpace(detail)
		last := report.Processes[len(report.Processes)-1]
		if report.Verdict != result.Verdict(verdict) || verdict == "undecided" && !strings.Contains(last.Reason, detail) {
			t.Fatalf("want %s, got %s\n%s", lines[1], brief(report), ran.stderr)
		}
		if wantsFull := strings.HasPrefix(p.name, "limit/"); wantsFull != (last.OutOfMemory != nil) || wantsFull != (ran.status != 0) {
			t.Errorf("out of memory at %v, and %+v", last.OutOfMemory, ran)
		}
		if verdict != "grows" {
			return
		}
		var labels []string
		var want, got []int
		for _, h := range last.Holders {
			labels = append(labels, h.Label)
			for _, place := range h.Places {
				if place.Role == result.Adds {
					got = append(got, place.Line)
				}
			}
		}
		for i, line := range lines {
			if strings.HasSuffix(line, "// adds") {
				want = append(want, i+1)
			}
		}
		slices.Sort(labels)
		slices.Sort(got)
		if strings.Join(labels, " | ") != detail || !slices.Equal(got, want) {
			t.Fatalf("want %s at lines %v, got %s", detail, want, brief(report))
		}
		if bytes, err := strconv.ParseFloat(p.directive("bytes"), 64); err == nil && math.Abs(last.Holders[0].BytesPerJob-bytes) > bytes/4 {
			t.Errorf("want about %g bytes, got %s", bytes, brief(report))
		}
		if bytes, err := strconv.ParseFloat(p.directive("unexplained"), 64); err == nil && math.Abs(last.UnexplainedBytesPerJob-bytes) > bytes/4 {
			t.Errorf("want about %g bytes unexplained, got %s", bytes, brief(report))
		}
		if entry := p.directive("entry"); entry != "" && last.Holders[0].Entry != entry {
			t.Errorf("want entries of %s, got %s", entry, brief(report))
		}
		if detail == "" && last.UnexplainedBytesPerJob+last.NativeBytesPerJob == 0 {
			t.Errorf("nothing is unexplained: %s", brief(report))
		}
	})
}

func TestProgramsAreUnchanged(t *testing.T) {
	eachProgram(t, "testdata/unchanged.txtar", "*.php", func(t *testing.T, p program, command []string) {
		report, watched := measureIn(t, p.dir, command)
		if strings.Contains(p.name, "limit") && watched.stdout != "fitted\n" {
			t.Errorf("%+v", watched)
		}
		if diff := cmp.Diff(runIn(t, p.dir, command), watched, cmp.AllowUnexported(outcome{})); diff != "" {
			t.Errorf("-alone +watched:\n%s", diff)
		}
		if p := report.Processes[0]; len(p.Series) == 0 || p.Jobs < 250 {
			t.Errorf("the jobs were not watched: %s\n%s", brief(report), watched.stderr)
		}
	})
}
