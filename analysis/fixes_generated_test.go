package analysis

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

// fixPart is a piece of a generated program: code for each of the holes in the frame. testdata/README.md gives the format.
type fixPart struct {
	name  string
	holes map[string]string
}

func (p fixPart) is(quality string) bool { return strings.HasPrefix(p.name, quality+" ") }

// fixFamily makes programs from a frame and one part of each of its kinds.
type fixFamily struct {
	frame string
	kinds []string
	parts map[string][]fixPart
}

func readFixFamily(t *testing.T, name string) fixFamily {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/fixes/generated-" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	family := fixFamily{string(archive.Files[0].Data), strings.Fields(archive.Files[0].Name)[1:], map[string][]fixPart{}}
	for _, section := range archive.Files[1:] {
		kind, name, _ := strings.Cut(section.Name, " ")
		part := fixPart{name, map[string]string{}}
		for line := range strings.Lines(string(section.Data)) {
			hole, code, _ := strings.Cut(strings.TrimSpace(line), " ")
			part.holes[hole] += code + " "
		}
		if family.parts[kind] = append(family.parts[kind], part); part.is("safe") {
			family.parts["safe-"+kind] = append(family.parts["safe-"+kind], part)
		}
	}
	return family
}

// generatedProgram is code that the analysis is given, and a user of it that the analysis is not.
type generatedProgram struct {
	name, code, user string
	in               facts.Package
	isSafe           bool // it must get a fix that --fix applies
	isNoticed        bool // its output shows when something is freed
}

var holePattern = regexp.MustCompile(`\b(FINAL|MODIFIER|TYPES|MEMBERS|MAIN|STORE|CLOSURE|FETCH|CALL|BEFORE|CAPTURE|INSIDE|LAST|START|MAKE|FORM|WATCH|AFTER)\b`)

// draw is false if the parts do not fit together.
func (f fixFamily) draw(random *rand.Rand) (p generatedProgram, ok bool) {
	p.in = facts.Package{IsApplication: random.IntN(2) == 0, OldestPHP: []string{"", "", "", "7.4", "7.4", "7.1", "5.3"}[random.IntN(7)]}
	p.name, p.isSafe = fmt.Sprintf("%+v", p.in), p.in.IsApplication && (p.in.OldestPHP == "" || p.in.OldestPHP == "7.4")
	holes := map[string]string{}
	for _, kind := range f.kinds {
		if kind == "user" && p.in.IsApplication || f.parts["safe-"+kind] != nil && random.IntN(2) == 0 { // one unsafe part would hide another
			kind = "safe-" + kind
		}
		part := f.parts[kind][random.IntN(len(f.parts[kind]))]
		label := "; " + strings.TrimPrefix(kind, "safe-") + " " + part.name
		if strings.Contains(p.name, label) {
			continue
		}
		p.name, p.isSafe, p.isNoticed = p.name+label, p.isSafe && part.is("safe"), p.isNoticed || part.is("noticed")
		for hole, code := range part.holes {
			holes[hole] += code
		}
	}
	for p.code, p.user = f.frame, holes["USER"]; holePattern.MatchString(p.code); {
		p.code = holePattern.ReplaceAllStringFunc(p.code, func(hole string) string { return strings.TrimSpace(holes[hole]) })
	}
	return p, holes["NEEDS"] == "" || holes["LACKS"] == ""
}

// fixedProgram is a generated program before and after a fix.
type fixedProgram struct {
	generatedProgram
	before, after string
	fix           facts.Fix
}

// generateFixed returns programs of a family that get a fix.
func generateFixed(t *testing.T, name string, wanted int) (fixed []fixedProgram) {
	family, random, seen := readFixFamily(t, name), rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for try := 0; len(fixed) < wanted; try++ {
		if try == 20*wanted {
			t.Fatalf("only %d of %d programs got a fix", len(fixed), len(seen))
		}
		p, ok := family.draw(random)
		if !ok || seen[p.name] {
			continue
		}
		seen[p.name] = true
		before := fmt.Sprintf("<?php namespace Case%d { // %s\n%s}\n", try, p.name, p.code)
		s := open(t, before, "8.2").in(p.in)
		var fixes []facts.Fix
		for _, finding := range s.warnings() {
			fixes = append(fixes, s.snapshot.Fixes(finding, s.engine)...)
		}
		if p.isSafe && (fixes == nil || fixes[0].FreesSooner) {
			t.Errorf("want a fix that is sure to be safe, got %+v for:\n%s", fixes, before)
		}
		if fixes != nil {
			run := fmt.Sprintf("namespace Case%d { \\measured(function () { main(); %s }); }\n", try, p.user)
			fixed = append(fixed, fixedProgram{p, before + run, applyFix(t, s.file.Text(), fixes[0]) + run, fixes[0]})
		}
	}
	failOnFaults(t, "generated programs")
	return fixed
}

// observed is what real PHP did with a program.
type observed struct {
	output string
	peak   int // zero before PHP 8.2, which cannot start the measurement afresh
}

// runAll runs programs in one process, each in its own namespace. Warnings and exceptions are part of the output.
func runAll(t *testing.T, binary string, programs []string) (all []observed) {
	const driver = `<?php namespace {
		set_error_handler(function ($level, $message) { echo 'warned: ', $message; });
		array_map(function () { return new stdClass; }, range(1, 200000)); // so that the table of objects need not grow
		function measured($program) {
			try { $program(); } catch (Throwable $e) { echo 'threw: ', $e->getMessage(); }
			ob_start(function () { return ''; }, 1); // on a second run the engine has made its caches
			$measures = function_exists('memory_reset_peak_usage') && !memory_reset_peak_usage();
			$start = memory_get_usage();
			try { $program(); } catch (Throwable $e) {}
			$peak = $measures ? memory_get_peak_usage() - $start : 0;
			ob_end_clean();
			echo '#peak ', $peak, '#end';
		}
	}`
	script := driver + strings.ReplaceAll(strings.Join(programs, ""), "<?php", "")
	outputs := strings.Split(phpAt(t, binary, script, "-d", "zend.enable_gc=0", "-d", "memory_limit=-1"), "#end")
	if len(outputs) != len(programs)+1 {
		t.Fatalf("%d of %d programs ran", len(outputs)-1, len(programs))
	}
	for _, output := range outputs[:len(programs)] {
		output, peak, _ := strings.Cut(output, "#peak ")
		bytes, _ := strconv.Atoi(peak)
		all = append(all, observed{output, bytes})
	}
	return all
}

// compareOnPHP returns how many programs, all with a fix that says so, noticed that something is freed sooner.
func compareOnPHP(t *testing.T, binary string, programs []fixedProgram) (noticed int) {
	const smallFactor, noise = 2, 4096
	var befores, afters []string
	for _, p := range programs {
		befores, afters = append(befores, p.before), append(afters, p.after)
	}
	want, got := runAll(t, binary, befores), runAll(t, binary, afters)
	for i, p := range programs {
		switch {
		case strings.Contains(want[i].output, "threw: "):
			t.Errorf("before any fix it %s in:\n%s", want[i].output, p.before)
		case want[i].output != got[i].output && p.isNoticed && p.fix.FreesSooner:
			noticed++
		case want[i].output != got[i].output:
			t.Errorf("%q became %q in:\n%s", want[i].output, got[i].output, p.after)
		case got[i].peak > smallFactor*want[i].peak+noise:
			t.Errorf("a peak of %d bytes became %d in:\n%s", want[i].peak, got[i].peak, p.after)
		}
	}
	return noticed
}

// needs has the first version of PHP that runs each thing that a fix may write.
var needs = map[string]string{"static ": "5.4", "finally": "5.5", "...": "7.3", "WeakReference": "7.4"}

// TestGeneratedFixes applies the fix that each generated program gets, and compares what real PHP does before and after.
func TestGeneratedFixes(t *testing.T) {
	for _, family := range []struct {
		name              string
		programs, titles  int
		frees, runsOnPHP7 bool
	}{{"this", 800, 4, true, false}, {"release", 400, 2, true, true}, {"merge", 400, 1, false, true}} {
		t.Run(family.name, func(t *testing.T) {
			programs, titles := generateFixed(t, family.name, family.programs), map[string]int{}
			for _, p := range programs {
				titles[p.fix.Title]++
				for code, version := range needs {
					if p.in.OldestPHP != "" && p.in.OldestPHP < version && slices.ContainsFunc(p.fix.Edits, func(e facts.Edit) bool { return strings.Contains(e.Text, code) }) {
						t.Errorf("PHP %s cannot run the fix in:\n%s", p.in.OldestPHP, p.after)
					}
				}
			}
			noticed := compareOnPHP(t, defaultPHP(), programs)
			if t.Logf("%v; %d noticed", titles, noticed); len(titles) != family.titles || family.frees && noticed == 0 {
				t.Error("the programs miss a kind of fix, or none shows when memory is freed")
			}
			if family.runsOnPHP7 {
				t.Run("on PHP 7.4", func(t *testing.T) {
					compareOnPHP(t, "php7.4", slices.DeleteFunc(programs, func(p fixedProgram) bool { return p.in.OldestPHP == "" }))
				})
			}
		})
	}
}
