package analysis

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

func applyFix(t *testing.T, text []byte, fix facts.Fix) string {
	t.Helper()
	var out []byte
	at := 0
	for i, edit := range fix.Edits {
		if edit.Start < at || i > 0 && edit.Start == fix.Edits[i-1].Start || edit.Path != fix.Edits[0].Path {
			t.Fatalf("the edits of %q overlap, or are out of order: %+v", fix.Title, fix.Edits)
		}
		out, at = append(append(out, text[at:edit.Start]...), edit.Text...), edit.End
	}
	return string(append(out, text[at:]...))
}

var application = facts.Package{IsApplication: true}

// in puts a sample in a package.
func (s sample) in(own facts.Package) sample {
	s.snapshot = s.snapshot.In(facts.Project{PackageOf: func(string) facts.Package { return own }})
	return s
}

// openCase reads from the end of a case's name where it runs. That is an application on PHP 8.2, unless it says otherwise.
func openCase(t *testing.T, name, text string) sample {
	name, oldest, _ := strings.Cut(name, " on PHP ")
	return open(t, text, "8.2").in(facts.Package{IsApplication: !strings.HasSuffix(name, " in a library"), OldestPHP: oldest})
}

// onlyFix returns the fix for the one ring of a sample, or nil.
func (s sample) onlyFix() *facts.Fix {
	s.t.Helper()
	findings := s.findings()
	if len(findings) != 1 || !strings.HasPrefix(findings[0].Code, facts.CodeCycle) {
		s.t.Fatalf("want one ring, got:\n%s", describeFindings(findings))
	}
	fixes := s.snapshot.Fixes(findings[0], s.engine)
	if len(fixes) > 1 {
		s.t.Fatalf("want at most one fix, got %+v", fixes)
	} else if len(fixes) == 0 {
		return nil
	}
	return &fixes[0]
}

// runForGarbage returns what a program prints, and whether it leaves anything to the cycle collector.
func runForGarbage(t *testing.T, program string) (output string, leaks bool) {
	t.Helper()
	output, freed, _ := strings.Cut(php(t, program+`echo '#freed ', gc_collect_cycles();`), "#freed ")
	if output == "" {
		t.Fatal("the program must print something to compare")
	}
	return output, !strings.HasPrefix(freed, "0")
}

// TestFixes applies each fix and runs the result on real PHP: the output is the same, and the leak and the finding are gone.
func TestFixes(t *testing.T) {
	eachArchive(t, "fixes/offered-*.txtar", func(t *testing.T, archive *txtar.Archive) {
		for pair := range slices.Chunk(archive.Files, 2) {
			t.Run(pair[0].Name, func(t *testing.T) {
				before := string(pair[0].Data)
				fixed := func(text string) (title, after string) {
					s := openCase(t, pair[0].Name, text)
					fix := s.onlyFix()
					if fix == nil {
						t.Fatal("no fix is offered")
					}
					after = applyFix(t, s.file.Text(), *fix)
					if findings := s.edited(after).findings(); len(findings) > 0 {
						t.Errorf("after the fix:\n%s%s", after, describeFindings(findings))
					}
					return fix.Title, after
				}
				title, after := fixed(before)
				if expect(t, &pair[1], after); title != pair[1].Name {
					t.Errorf("the fix is %q, want %q", title, pair[1].Name)
				}
				windows := strings.NewReplacer("\n", "\r\n", "    ", "\t")
				if _, got := fixed(windows.Replace(before)); got != windows.Replace(after) {
					t.Errorf("with CRLF and tabs the result is %q", got)
				}
				want, leaked := runForGarbage(t, before)
				if got, leaks := runForGarbage(t, after); got != want || !leaked || leaks {
					t.Errorf("before: %q, leaks: %t; after: %q, leaks: %t", want, leaked, got, leaks)
				}
			})
		}
	})
}

// TestUnsafeFixesAreWithheld checks rings where a fix would change what the program does.
func TestUnsafeFixesAreWithheld(t *testing.T) {
	eachArchive(t, "fixes/withheld.txtar", func(t *testing.T, archive *txtar.Archive) {
		for _, section := range archive.Files {
			t.Run(section.Name, func(t *testing.T) {
				s := openCase(t, section.Name, "<?php\n"+string(section.Data))
				if fix := s.onlyFix(); fix != nil {
					t.Errorf("%q is offered:\n%s", fix.Title, applyFix(t, s.file.Text(), *fix))
				}
			})
		}
	})
}

// TestFixesThatFreeSoonerSaySo checks rings that hold, or may hold, something that a program can see being freed.
func TestFixesThatFreeSoonerSaySo(t *testing.T) {
	eachArchive(t, "fixes/sooner.txtar", func(t *testing.T, archive *txtar.Archive) {
		for _, section := range archive.Files {
			t.Run(section.Name, func(t *testing.T) {
				fix := openCase(t, section.Name, "<?php\n"+string(section.Data)).onlyFix()
				if fix == nil || !fix.FreesSooner || !strings.HasSuffix(fix.Title, " sooner") {
					t.Errorf("got %+v", fix)
				}
			})
		}
	})
}

// checkEveryFix applies each fix of each finding on its own: the file must still compile, and the finding must go.
func checkEveryFix(t *testing.T, snapshot *Snapshot, files []*File, titles map[string]int) {
	t.Helper()
	engine := engineOf(t, "8.2")
	snapshot = sample{snapshot: snapshot}.in(application).snapshot
	for _, file := range files {
		s := sample{t, snapshot, file, engine}
		before := s.warnings()
		for _, finding := range before {
			for _, fix := range snapshot.Fixes(finding, engine) {
				titles[strings.Fields(fix.Title)[0]]++
				target := snapshot.File(fix.Edits[0].Path)
				text := applyFix(t, target.Text(), fix)
				php(t, text, "-d", "error_reporting=E_ALL&~E_DEPRECATED", "-l")
				after := s
				after.snapshot = snapshot.With(target.Edited([]byte(text)))
				where := fmt.Sprintf("%s:%d: %s", fix.Edits[0].Path, fix.Edits[0].Line, fix.Title)
				if t.Log(where); stays(finding, fix, before, after.warnings()) {
					t.Errorf("%s: the finding stays: %s", where, finding.Message)
				}
			}
		}
		failOnFaults(t, file.path)
	}
}

// stays reports whether a finding outlives its fix. Where one statement stores several closures, it may pass to the next.
func stays(finding facts.Finding, fix facts.Fix, before, after []facts.Finding) bool {
	differs := func(f facts.Finding) bool { return f.Function != finding.Function || f.Subject != finding.Subject }
	after = slices.DeleteFunc(after, differs)
	growth := 0
	for _, edit := range fix.Edits {
		if growth += len(edit.Text) - (edit.End - edit.Start); edit.Text == "static " {
			return slices.ContainsFunc(after, func(f facts.Finding) bool {
				return slices.ContainsFunc(f.Related, func(n facts.Note) bool { return n.Path == edit.Path && n.Start == edit.End+growth })
			})
		}
	}
	return len(after) >= len(slices.DeleteFunc(slices.Clone(before), differs))
}

func TestFixesInLeakCases(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/leaks/*.txtar")
	titles := map[string]int{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var files []*File
		for _, section := range archive.Files {
			if strings.HasPrefix(section.Name, "leaky/") && section.Name != "leaky/drive.php" {
				files = append(files, Parse("/"+filepath.Base(path)+"/"+section.Name, section.Data))
			}
		}
		checkEveryFix(t, new(Snapshot).With(files...), files, titles)
	}
	if len(titles) != 3 {
		t.Errorf("want each of the three fixes to be offered, got %v", titles)
	}
}

func TestCorpusFixes(t *testing.T) {
	titles := map[string]int{}
	for _, project := range corpusProjects(t) {
		snapshot, files := loadFolder(t, project)
		checkEveryFix(t, snapshot, files, titles)
	}
	t.Log(titles)
}
