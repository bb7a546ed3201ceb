package difftest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

// TestGrowthInFrameworks checks each case alone, and then with Debian's frameworks installed, which must change no verdict.
func TestGrowthInFrameworks(t *testing.T) {
	checkAll := func(t *testing.T, installed *analysis.Snapshot) {
		for _, path := range casePaths(t, "frameworks", ".txtar") {
			t.Run(caseName(path), func(t *testing.T) { checkFrameworkCase(t, txtar.Parse([]byte(readText(t, path))), installed) })
		}
	}
	t.Run("alone", func(t *testing.T) { checkAll(t, new(analysis.Snapshot)) })
	t.Run("installed", func(t *testing.T) {
		var folders []string
		for _, name := range []string{"Illuminate", "Symfony", "Doctrine", "Monolog", "Psr"} {
			folders = append(folders, filepath.Join(debianLibraries, name))
			if _, err := os.Stat(folders[len(folders)-1]); err != nil && os.Getenv("CI") == "true" {
				t.Fatal(err)
			} else if err != nil {
				t.Skip(err)
			}
		}
		checkAll(t, new(analysis.Snapshot).With(filesIn(t, folders...)...))
	})
}

func checkFrameworkCase(t *testing.T, archive *txtar.Archive, installed *analysis.Snapshot) {
	label, rest, _ := strings.Cut(string(archive.Comment), "\n")
	verdict, line, _ := strings.Cut(label, " ")
	sources := Sources{}
	for _, file := range archive.Files {
		sources[file.Name] = string(file.Data)
	}
	warnings := slices.DeleteFunc(growthWith(t, sources, installed), func(f facts.Finding) bool { return f.Severity == facts.Information })
	isOnLine := func(place facts.Place) bool {
		return line == "" || fmt.Sprintf("%s:%d", place.Path, place.Line) == "/"+line
	}
	isRight := len(warnings) == 0
	if verdict == "leak" {
		isRight = slices.ContainsFunc(warnings, func(f facts.Finding) bool {
			return isOnLine(f.Place) || slices.ContainsFunc(f.Related, func(note facts.Note) bool { return isOnLine(note.Place) })
		})
	}
	if isMisjudged := strings.HasPrefix(rest, "misjudged"); isRight && isMisjudged {
		t.Error("the verdict is right now: shorten the label")
	} else if !isRight && !isMisjudged {
		t.Errorf("want %s, got %v", label, warnings)
	}
}

func TestALibrarysMiddlewareMayCleanUp(t *testing.T) {
	archive := txtar.Parse([]byte(readText(t, "../testdata/frameworks/psr15-middleware-only-flushes.txtar")))
	archive.Comment = []byte("clean\n")
	checkFrameworkCase(t, archive, new(analysis.Snapshot).With(analysis.Parse("/library/Close.php", []byte(`<?php
		class Close implements Psr\Http\Server\MiddlewareInterface {
			public function __construct(private Doctrine\ORM\EntityManagerInterface $manager) {}
			public function process($request, $next) { try { return $next->handle($request); } finally { $this->manager->close(); } }
		}`))))
}
