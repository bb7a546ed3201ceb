package lsp

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/VKCOM/php-parser/pkg/conf"
	"github.com/VKCOM/php-parser/pkg/parser"
	"github.com/VKCOM/php-parser/pkg/version"

	"zvalens/workspace"
)

const (
	benchmarkLines = 5000
	screenful      = 150 // VS Code asks for the visible lines, and as many above and below
)

// mediaWiki returns its folder in the corpus, and its file whose length is nearest to benchmarkLines.
func mediaWiki(b *testing.B) (dir, path, text string) {
	corpus := os.Getenv("ZVALENS_CORPUS")
	if corpus == "" {
		b.Skip("set ZVALENS_CORPUS to the corpus's folder")
	}
	dir = workspace.Abs(filepath.Join(corpus, "mediawiki"))
	paths, _, err := workspace.Discover(b.Context(), dir)
	check(b, err)
	best := benchmarkLines
	for _, candidate := range paths {
		content, err := os.ReadFile(candidate)
		check(b, err)
		off := bytes.Count(content, []byte("\n")) - benchmarkLines
		if off = max(off, -off); off < best && len(methodStart.FindAll(content, -1)) > 50 {
			best, path, text = off, candidate, string(content)
		}
	}
	if path == "" {
		b.Fatalf("%s has no long class", dir)
	}
	return dir, path, text
}

var methodStart = regexp.MustCompile(`(?m)^\s+(?:public|private|protected) function .*\{\n`)

func quantile(times []time.Duration, q float64) float64 {
	slices.Sort(times)
	return float64(times[int(q*float64(len(times)-1))]) / float64(time.Millisecond)
}

func parseTime(b *testing.B, text string) float64 {
	var times []time.Duration
	for range 21 {
		began := time.Now()
		_, err := parser.Parse([]byte(text), conf.Config{Version: &version.Version{Major: 8, Minor: 1}})
		check(b, err)
		times = append(times, time.Since(began))
	}
	return quantile(times, 0.5)
}

func (e *editor) hintsAround(document string, line, lines int) (hints []hint) {
	within := textRange{position{Line: max(0, line-lines/2)}, position{Line: line + lines/2}}
	e.call("textDocument/inlayHint", object{"textDocument": object{"uri": document}, "range": within}, &hints)
	return hints
}

// BenchmarkEditToHints adds a statement to one method after another, in an indexed workspace.
// Neovim asks for the hints of the whole file.
func BenchmarkEditToHints(b *testing.B) {
	dir, path, text := mediaWiki(b)
	floor := parseTime(b, text)
	e, document := start(b, nil, dir), fileURI(path)
	e.open(document, text)
	e.awaitIndex()
	methods := methodStart.FindAllStringIndex(text, -1)
	for _, c := range []struct {
		name  string
		lines int
	}{{"screen", screenful}, {"file", 4 * benchmarkLines}} {
		e.hintsAround(document, 0, 4*benchmarkLines)
		b.Run(c.name, func(b *testing.B) {
			e.t = b
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				const statement = "$probe = new \\stdClass;"
				line := strings.Count(text[:methods[i%len(methods)][1]], "\n")
				for _, change := range []object{edit(line, 0, line, 0, statement), edit(line, 0, line, len(statement), "")} {
					began := time.Now()
					e.change(document, change)
					hints := e.hintsAround(document, line, c.lines)
					times = append(times, time.Since(began))
					isFresh := func(h hint) bool {
						return h.Position == position{line, len(statement)} && strings.Contains(h.Label, "$probe")
					}
					if slices.ContainsFunc(hints, isFresh) != (change["text"] != "") {
						b.Fatalf("%s:%d: the hints do not follow the edit", path, line+1)
					}
				}
			}
			b.ReportMetric(floor, "parse-ms")
			b.ReportMetric(quantile(times, 0.5)/floor, "median/parse")
			b.ReportMetric(quantile(times, 0.95)/floor, "p95/parse")
		})
	}
}

// BenchmarkFirstHints compares a workspace that is being indexed with none.
func BenchmarkFirstHints(b *testing.B) {
	dir, path, text := mediaWiki(b)
	firstHints := func(document string, folders ...string) time.Duration {
		runtime.GC()
		began := time.Now()
		e := start(b, nil, folders...)
		e.open(document, text)
		hints := e.hintsAround(document, benchmarkLines/2, screenful)
		took := time.Since(began)
		if len(hints) == 0 || slices.ContainsFunc(e.forget(), func(m message) bool { return bytes.Contains(m.Params, []byte(`"kind":"end"`)) }) {
			b.Fatal("no hints came before indexing ended")
		}
		check(b, e.input.Close())
		e.wantExit(1)
		return took
	}
	var alone, indexing []time.Duration
	for b.Loop() {
		alone = append(alone, firstHints(scratch))
		indexing = append(indexing, firstHints(fileURI(path), dir))
	}
	b.ReportMetric(quantile(alone, 0.5), "alone-ms")
	b.ReportMetric(quantile(indexing, 0.5)/quantile(alone, 0.5), "indexing/alone")
}

// BenchmarkIndex reports the memory that the process holds afterwards. Run it alone, once.
func BenchmarkIndex(b *testing.B) {
	dir, _, _ := mediaWiki(b)
	for b.Loop() {
		start(b, nil, dir).awaitIndex()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys-stats.HeapReleased)/1e6, "held-MB")
	b.ReportMetric(float64(stats.Sys)/1e6, "peak-MB")
}
