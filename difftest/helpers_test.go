package difftest

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

const testdata = "../testdata"

var checkPHPOnce = sync.OnceValue(func() error { return CheckPHP(context.Background()) })

func needPHP(t testing.TB) {
	t.Helper()
	if err := checkPHPOnce(); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// casePaths returns the cases under a folder of testdata.
func casePaths(t testing.TB, folder, extension string) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(filepath.Join(testdata, folder), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == extension {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases in %s: %v", folder, err)
	}
	return paths
}

func caseName(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func readText(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// leastOn lowers the percent of lines that must be exact for OPcache: what its optimiser may change is uncertain.
func leastOn(engine string, least float64) float64 {
	if strings.HasSuffix(engine, "-opcache") {
		return min(least, 75)
	}
	return least
}

// engineNamed reads a name such as 8.2-opcache.
func engineNamed(name string) (zend.Engine, error) {
	version, opcache := strings.CutSuffix(name, "-opcache")
	return zend.NewEngine(version, opcache)
}

func snapshotOf(sources Sources) *analysis.Snapshot {
	var files []*analysis.File
	for name, text := range sources {
		if name != outsideFile {
			files = append(files, analysis.Parse("/"+name, []byte(text)))
		}
	}
	return new(analysis.Snapshot).With(files...)
}

func predict(ctx context.Context, sources Sources, engineName string) ([]facts.DumpLine, error) {
	engine, err := engineNamed(engineName)
	if err != nil {
		return nil, err
	}
	return snapshotOf(sources).Dump(ctx, "/"+Entry, engine)
}

// findingsIn returns the findings outside vendor/ on PHP 8.2, where the cases were measured. A file
// that was not read or analysed in full fails the test, since its silence would prove nothing.
func findingsIn(t *testing.T, sources Sources, codePrefix string) []facts.Finding {
	t.Helper()
	return findingsOn(t, "8.2", sources, codePrefix)
}

func findingsOn(t *testing.T, engineName string, sources Sources, codePrefix string) []facts.Finding {
	t.Helper()
	engine, err := engineNamed(engineName)
	if err != nil {
		t.Fatal(err)
	}
	snapshot := snapshotOf(sources)
	var matching []facts.Finding
	for name := range sources {
		if strings.HasPrefix(name, "vendor/") {
			continue
		}
		findings, err := snapshot.Findings(t.Context(), "/"+name, engine)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range findings {
			if strings.HasPrefix(f.Code, codePrefix) {
				matching = append(matching, f)
			} else if f.Code == facts.CodeSyntax || f.Code == facts.CodeIncomplete {
				t.Errorf("%s:%d: %s: %s", name, f.Line, f.Code, f.Message)
			}
		}
	}
	return matching
}
