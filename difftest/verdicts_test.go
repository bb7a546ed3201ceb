package difftest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

// ringCase is a file in the format of testdata/rings.
type ringCase struct {
	want, engine string
	freed        string // what its driver prints
	mentions     []string
	files        Sources
}

var (
	wantLine     = regexp.MustCompile(`(?m)^want: (\S+) on (\S+)$`)
	freedLine    = regexp.MustCompile(`(?m)^The collector frees (\d+) `)
	mentionsLine = regexp.MustCompile(`(?m)^mentions: (.+)$`)
)

func readRingCase(t *testing.T, path string) ringCase {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := wantLine.FindSubmatch(archive.Comment)
	if want == nil {
		t.Fatal("the case does not say which verdict it wants")
	}
	c := ringCase{want: string(want[1]), engine: string(want[2]), files: Sources{}}
	if freed := freedLine.FindSubmatch(archive.Comment); freed != nil {
		c.freed = string(freed[1])
	}
	for _, line := range mentionsLine.FindAllSubmatch(archive.Comment, -1) {
		c.mentions = append(c.mentions, string(line[1]))
	}
	for _, section := range archive.Files {
		c.files[section.Name] = string(section.Data)
	}
	return c
}

// ringsIn returns the findings on rings in all of a program but its driver.
func ringsIn(t *testing.T, program Sources, engine string) []facts.Finding {
	t.Helper()
	library := maps.Clone(program)
	maps.DeleteFunc(library, func(path, _ string) bool { return isDriver(path) })
	return findingsOn(t, engine, library, facts.CodeCycle)
}

func listed(findings []facts.Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "\n%s:%d: %s %s: %s", f.Path, f.Line, f.Severity, f.Code, f.Message)
	}
	return text.String()
}

func TestRingVerdicts(t *testing.T) {
	for _, path := range casePaths(t, "rings", ".txtar") {
		t.Run(caseName(path), func(t *testing.T) {
			c := readRingCase(t, path)
			findings := ringsIn(t, c.files, c.engine)
			found, warns := len(findings) > 0, slices.ContainsFunc(findings, func(f facts.Finding) bool { return f.Severity == facts.Warning })
			if holds := map[string]bool{"warning": warns, "found": found, "information": found && !warns, "no-warning": !warns, "none": !found}; !holds[c.want] {
				t.Errorf("want %s, got:%s", c.want, listed(findings))
			}
			for _, words := range c.mentions {
				if !strings.Contains(listed(findings), words) {
					t.Errorf("no message mentions %q:%s", words, listed(findings))
				}
			}
		})
	}
}

// verdictOf is what a user's CI would act on: how many findings there are of each code and severity.
func verdictOf(findings []facts.Finding) map[string]int {
	verdict := map[string]int{}
	for _, f := range findings {
		verdict[fmt.Sprint(f.Code, " ", f.Severity)]++
	}
	return verdict
}

func rewritten(program Sources, name string, seed uint64, steps ...rewrite) Sources {
	r := rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(name)))))
	for _, step := range steps {
		program = step.apply(r, program)
	}
	return program
}

func TestRewritesChangeNoVerdict(t *testing.T) {
	check := func(name string, program Sources, engine string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before := ringsIn(t, program, engine)
			keeps := func(seed uint64, title string, steps ...rewrite) bool {
				return t.Run(fmt.Sprint(title, "-", seed), func(t *testing.T) {
					changed := rewritten(program, name, seed, steps...)
					if *printAll {
						for _, path := range slices.Sorted(maps.Keys(changed)) {
							t.Logf("-- %s --\n%s", path, changed[path])
						}
					}
					if after := ringsIn(t, changed, engine); !maps.Equal(verdictOf(before), verdictOf(after)) {
						t.Errorf("before:%s\nafter:%s", listed(before), listed(after))
					}
				})
			}
			for seed := *firstSeed; seed < *firstSeed+uint64(cmp.Or(*seedCount, 1)); seed++ {
				if !keeps(seed, "all", rewrites...) {
					for _, step := range rewrites { // to show which is the cause
						keeps(seed, step.name, step)
					}
				}
			}
		})
	}
	for _, path := range casePaths(t, "leaks", ".txtar") {
		for variant, program := range readLeakCase(t, path).variants {
			check(caseName(path)+"-"+variant, program, "8.2")
		}
	}
	for _, path := range casePaths(t, "rings", ".txtar") {
		c := readRingCase(t, path)
		check(caseName(path), c.files, c.engine)
	}
}

// Were a rewrite to change what a program leaks, the test above would ask for a wrong verdict.
func TestRewrittenCasesOnRealPHP(t *testing.T) {
	needPHP(t)
	measure := readText(t, filepath.Join(testdata, "leaks", "measure.php"))
	for _, path := range casePaths(t, "leaks", ".txtar") {
		t.Run(caseName(path), func(t *testing.T) {
			t.Parallel()
			for variant, files := range readLeakCase(t, path).variants {
				changed := rewritten(files, caseName(path)+"-"+variant, *firstSeed, rewrites...)
				// Renaming does not spare the comment that asks for an extension.
				changed["drive.php"] = neededExtension.ReplaceAllLiteralString(changed["drive.php"], neededExtension.FindString(files["drive.php"]))
				checkLoss(t, variant, changed, measure)
			}
		})
	}
}

func TestRingCasesOnRealPHP(t *testing.T) {
	needPHP(t)
	for _, path := range casePaths(t, "rings", ".txtar") {
		c := readRingCase(t, path)
		if c.engine != "8.2" || c.freed == "" {
			continue
		}
		t.Run(caseName(path), func(t *testing.T) {
			t.Parallel()
			driver := c.files["unseen/drive.php"]
			out, err := runPHP(t.Context(), c.files, extensionsUsedBy(t, driver), nil, "unseen/drive.php")
			if err != nil || strings.TrimSpace(out) != c.freed {
				t.Errorf("the collector frees %q, want %s: %v", out, c.freed, err)
			}
		})
	}
}

func TestEachRingOfAConstructorIsReported(t *testing.T) {
	for _, rings := range []int{111, 112, 1000} {
		for _, store := range []string{"$this->makers['k%d']", "$this->maker%d"} {
			var code strings.Builder
			for i := range rings {
				fmt.Fprintf(&code, store+" = fn () => $this;\n", i)
			}
			program := Sources{"a.php": "<?php class Container { private array $makers = []; public function __construct() {\n" + code.String() + "} }"}
			if got := verdictOf(ringsIn(t, program, "8.2")); !maps.Equal(got, map[string]int{"cycle warning": rings}) {
				t.Errorf("%d stores like %s: got %v", rings, store, got)
			}
		}
	}
}
