package analysis

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

func engineOf(t testing.TB, version string) zend.Engine {
	t.Helper()
	engine, err := zend.NewEngine(strings.TrimSuffix(version, "-opcache"), strings.HasSuffix(version, "-opcache"))
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

func loadFolder(t testing.TB, dir string) (*Snapshot, []*File) {
	t.Helper()
	var files []*File
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".php" {
			return err
		}
		text, err := os.ReadFile(path)
		files = append(files, Parse(filepath.ToSlash(path), text))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return new(Snapshot).With(files...), files
}

func corpusProjects(t *testing.T) []string {
	t.Helper()
	corpus := os.Getenv("ZVALENS_CORPUS")
	if corpus == "" {
		t.Skip("set ZVALENS_CORPUS to a folder of projects")
	}
	projects, _ := filepath.Glob(filepath.Join(corpus, cmp.Or(os.Getenv("ZVALENS_PROJECTS"), "*")))
	return projects
}

// storingStatements returns the statements of a function whose code assigns, binds or unsets a place.
func storingStatements(fn *ir.Func) map[syntax.Span]bool {
	spans, stores := map[syntax.Span]bool{}, false
	for _, in := range fn.Code {
		if in.Op != ir.Stmt {
			stores = stores || in.Op == ir.Assign || in.Op == ir.Bind || in.Op == ir.Unset
			continue
		}
		if stores && in.Pos != fn.NameSpan.End && in.Pos < in.A { // a signature only fills in defaults
			spans[syntax.Span{Start: in.Pos, End: in.A}] = true
		}
		stores = false
	}
	return spans
}

// countKind sorts the counts that hints show.
func countKind(shown string) string {
	shown, _, _ = strings.Cut(shown, " or ")
	switch number := strings.TrimPrefix(strings.TrimPrefix(shown, "&"), "rc "); {
	case number == shown:
		return shown
	case number == "n" || number == "n+1":
		return "n or n+1, which count only the place itself"
	case strings.HasPrefix(number, "n"):
		return "symbolic"
	case strings.HasPrefix(number, "≥"):
		return "a lower bound"
	case strings.Contains(number, ".."):
		return "a range"
	default:
		return "exact"
	}
}

func logTally(t *testing.T, heading string, tally map[string]int) {
	t.Helper()
	for _, key := range slices.SortedFunc(maps.Keys(tally), func(a, b string) int { return tally[b] - tally[a] }) {
		t.Logf("%6d %s: %s", tally[key], heading, key)
	}
}

// TestCorpus runs every function of each project under ZVALENS_CORPUS. Of the statements that store or drop
// a probable object or array, it measures how many get a count of that very value. Some statements that write
// are never seen to: no path reaches them, their function stopped, or the write goes to a magic method or to
// an unknown container. What they store is not known, so the second figure counts every one as a miss.
func TestCorpus(t *testing.T) {
	projects, engine := corpusProjects(t), engineOf(t, cmp.Or(os.Getenv("ZVALENS_PHP"), "8.2"))
	var moves, counted, anyCount, unseen, functions, stopped int
	kinds, gaps := map[string]int{}, map[string]int{}
	for _, project := range projects {
		snapshot, files := loadFolder(t, project)
		for _, f := range files {
			if _, err := snapshot.Findings(t.Context(), f.path, engine); err != nil {
				t.Fatal(err)
			}
			for _, fn := range f.code.Funcs {
				if fn.Code == nil {
					continue
				}
				var hints []view.StatementHint
				if functions++; survive(func() (err error) {
					hints, err = view.Hints(t.Context(), snapshot.world(engine), fn, toTheEnd)
					return err
				}) != nil {
					stopped++
				}
				failOnFaults(t, f.path+" "+fn.Name)
				storing := storingStatements(fn)
				for _, hint := range hints {
					if delete(storing, hint.Span); !hint.Moves {
						continue
					}
					if slices.ContainsFunc(hint.Parts, func(p facts.HintPart) bool { return p.Kind == facts.HintCount }) || hint.Gap == "" {
						anyCount++
					}
					if moves++; hint.Gap == "" {
						counted++
						kinds[countKind(hint.Shown)]++
					} else {
						gaps[hint.Gap]++
					}
				}
				unseen += len(storing)
			}
		}
	}
	t.Logf("%d of %d functions stopped; %d of %d statements have a count (%.1f%%)", stopped, functions, counted, moves, 100*float64(counted)/float64(moves))
	t.Logf("with the %d writes that were not seen as misses: %.1f%%", unseen, 100*float64(counted)/float64(moves+unseen))
	t.Logf("with a count of any value, not only of the one that moved: %.1f%%", 100*float64(anyCount)/float64(moves))
	logTally(t, "shown", kinds)
	logTally(t, "not shown", gaps)
	if counted*100 < moves*70 || stopped*200 > functions {
		t.Error("under 70% of the statements have a count, or over 0.5% of the functions stopped")
	}
}
