package analysis

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
)

func TestHard(t *testing.T) {
	e := engineOf(t, "8.2")
	debug.SetGCPercent(50)
	var runs []func()
	for _, pp := range [][2]string{{"mediawiki", "media/FormatMetadata.php:107 Preprocessor_Hash.php:140 api/ApiParse.php:179 /EditPage.php:2142 DefaultPreferencesFactory.php:414 InfoAction.php:355 domdiff.test.php:0"}, {"wordpress", "wp-admin/nav-menus.php:0 wp-admin/themes.php:0 wp-admin/plugins.php:0 wp-includes/default-filters.php:0 SimplePie/Item.php:1086 class-wp-query.php:1817 canonical.php:42 script-loader.php:684 wp-includes/post.php:4042 class-wp-debug-data.php:36"}} {
		var files []*File
		filepath.WalkDir("/tmp/corpus/"+pp[0], func(f string, d fs.DirEntry, _ error) error {
			if !strings.HasSuffix(f, ".php") || !d.Type().IsRegular() {
				return nil
			}
			b, _ := os.ReadFile(f)
			files = append(files, Parse(f, b))
			return nil
		})
		s := new(Snapshot).With(files...)
		s.Index()
		for _, place := range strings.Fields(pp[1]) {
			if !strings.Contains(place, os.Getenv("F")) {
				continue
			}
			name, l, _ := strings.Cut(place, ":")
			line, _ := strconv.Atoi(l)
			f := files[slices.IndexFunc(files, func(f *File) bool { return strings.HasSuffix(f.path, name) && f.Line(len(f.Text())) > line })]
			fn := f.code.Main
			for _, g := range f.code.Funcs[1:] {
				if f.Line(int(g.Start)) <= line && line <= f.Line(int(g.BodyStart)) {
					fn = g
				}
			}
			var at []int
			for _, in := range fn.Code {
				if in.Op == ir.Stmt && in.X == ir.Simple && in.A > in.Pos && f.Text()[in.A-1] == ';' {
					at = append(at, int(in.A))
				}
			}
			slices.Sort(at)
			text := f.Text()
			s.PromptHints(t.Context(), f.path, facts.Span{End: 100}, e, Instant)
			f.syntax()
			runs = append(runs, func() {
				var times, parts []time.Duration
				var m0, m1 runtime.MemStats
				runtime.ReadMemStats(&m0)
				for i := range 36 {
					p := at[(2*(i%9)+1)*len(at)/18]
					t0 := time.Now()
					f = f.Edited(slices.Concat(text[:p], []byte(" $edit = new \\stdClass();"), text[p:]))
					s = s.With(f)
					parts = append(parts, time.Since(t0))
					ln := f.Line(p)
					s.PromptHints(t.Context(), f.path, facts.Span{Start: f.LineSpan(max(1, ln-50)).Start, End: f.LineSpan(min(ln+50, f.Line(len(text)))).End}, e, Instant)
					times = append(times, time.Since(t0))
				}
				runtime.ReadMemStats(&m1)
				for i := range 9 {
					times[i] = min(times[i], times[i+9], times[i+18], times[i+27])
				}
				times = times[:9]
				slices.Sort(times)
				slices.Sort(parts)
				fmt.Printf("%-36s code %5d slots %3d temps %3d: %5.1f ms (parse %4.1f) %4.1f MB\n", place, len(fn.Code), fn.FirstTemp(), fn.Slots-fn.FirstTemp(), float64(times[4])/1e6, float64(parts[4])/1e6, float64(m1.TotalAlloc-m0.TotalAlloc)/36e6)
			})
		}
	}
	runtime.GC()
	out, _ := os.Create("/tmp/w/z.cpu")
	pprof.StartCPUProfile(out)
	for _, r := range runs {
		r()
	}
	pprof.StopCPUProfile()
}
