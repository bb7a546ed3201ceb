package syntax

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// corpus returns the PHP files under ZVALENS_CORPUS.
func corpus(t testing.TB) []string {
	dir := os.Getenv("ZVALENS_CORPUS")
	if dir == "" {
		t.Skip("ZVALENS_CORPUS is not set")
	}
	var paths []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err == nil && entry.Type().IsRegular() && (ext == ".php" || ext == ".inc" || ext == ".phtml") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no PHP files in %s: %v", dir, err)
	}
	return paths
}

func read(t testing.TB, path string) []byte {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// misplaced describes the first node that is not inside its parent.
func misplaced(nodes []*Node, within Span) (fault string) {
	var check func(n *Node, within Span)
	check = func(n *Node, within Span) {
		if fault == "" && (n.Start < within.Start || n.End > within.End || n.Start > n.End) {
			fault = fmt.Sprintf("a node of kind %d at %v is outside %v", n.Kind, n.Span, within)
		}
		n.EachChild(func(kid *Node) { check(kid, n.Span) })
	}
	for _, n := range nodes {
		check(n, within)
	}
	return fault
}

func TestCorpusIsRead(t *testing.T) {
	for _, path := range corpus(t) {
		text := read(t, path)
		file := Parse(text)
		if file.Refusal != "" || len(file.Problems) > 0 {
			t.Errorf("%s: %s %v", path, file.Refusal, file.Problems)
		}
		if fault := misplaced(file.Body, spanOf(0, len(text))); fault != "" {
			t.Errorf("%s: %s", path, fault)
		}
	}
}

// BenchmarkCorpus parses every tenth file with the bare parser and with Parse.
func BenchmarkCorpus(b *testing.B) {
	var texts [][]byte
	size := 0
	for i, path := range corpus(b) {
		if i%10 == 0 {
			texts = append(texts, read(b, path))
			size += len(texts[len(texts)-1])
		}
	}
	run := func(name string, parse func([]byte)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				for _, text := range texts {
					parse(text)
				}
			}
		})
	}
	run("ParseOnly", ParseOnly)
	run("Parse", func(text []byte) { Parse(text) })
}
