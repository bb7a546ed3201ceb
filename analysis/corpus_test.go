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

// TestCorpus runs every function of each project under ZVALENS_CORPUS, and measures how many
// statements that store or drop an object or array get a count.
func TestCorpus(t *testing.T) {
	corpus := os.Getenv("ZVALENS_CORPUS")
	if corpus == "" {
		t.Skip("set ZVALENS_CORPUS to a folder of projects")
	}
	projects, _ := filepath.Glob(filepath.Join(corpus, cmp.Or(os.Getenv("ZVALENS_PROJECTS"), "*")))
	engine := engineOf(t, cmp.Or(os.Getenv("ZVALENS_PHP"), "8.2"))
	moves, counted, functions, stopped, gaps := 0, 0, 0, 0, map[string]int{}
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
					hints, err = view.Hints(t.Context(), snapshot.world(engine), fn)
					return err
				}) != nil {
					stopped++
				}
				failOnFaults(t, f.path+" "+fn.Name)
				for _, hint := range hints {
					if !hint.Moves {
						continue
					}
					if moves++; hint.Gap == "" {
						counted++
					} else {
						gaps[hint.Gap]++
					}
				}
			}
		}
	}
	t.Logf("%d of %d functions stopped; %d of %d statements have a count (%.1f%%)", stopped, functions, counted, moves, 100*float64(counted)/float64(moves))
	for _, gap := range slices.SortedFunc(maps.Keys(gaps), func(a, b string) int { return gaps[b] - gaps[a] }) {
		t.Logf("%6d %s", gaps[gap], gap)
	}
	if counted*100 < moves*70 || stopped*200 > functions {
		t.Error("under 70% of the statements have a count, or over 0.5% of the functions stopped")
	}
}
