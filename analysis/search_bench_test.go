package analysis

import (
	"os"
	"testing"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/memo"
	"zvalens/analysis/search"
	"zvalens/analysis/view"
)

func benchmarkFunctions(b *testing.B, analyse func(world interp.World, f *File)) {
	dir := os.Getenv("ZVALENS_PROJECT")
	if dir == "" {
		b.Skip("set ZVALENS_PROJECT to a folder")
	}
	snapshot, files := loadFolder(b, dir)
	world := snapshot.world(engineOf(b, "8.5"))
	b.ReportAllocs()
	for b.Loop() {
		for _, f := range files {
			analyse(world, f)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	var program *holds.Program
	var first *File
	benchmarkFunctions(b, func(world interp.World, f *File) {
		if first == nil || f == first {
			first, program = f, holds.New(world.Index, memo.Start(false))
		}
		for _, fn := range f.code.Funcs {
			_ = survive(func() error {
				return search.Run(b.Context(), world, program.Facts(b.Context()), search.Query{Root: fn}).Err
			})
		}
	})
}

func BenchmarkHints(b *testing.B) {
	benchmarkFunctions(b, func(world interp.World, f *File) {
		for _, fn := range f.code.Funcs {
			if fn.Code != nil {
				_ = survive(func() error {
					_, err := view.Hints(b.Context(), world, fn, toTheEnd)
					return err
				})
			}
		}
	})
}
