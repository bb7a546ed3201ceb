package analysis

import (
	"io/fs"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

// FuzzAnalysis asks every question of a file, on both memory models. Nothing may panic or hang.
func FuzzAnalysis(f *testing.F) {
	for _, folder := range []string{"../testdata/oracle/exact", "../testdata/oracle/more", "../testdata/oracle/open"} {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".txtar" {
				return err
			}
			archive, err := txtar.ParseFile(path)
			if err == nil {
				f.Add(archive.Files[0].Data)
			}
			return err
		})
		if err != nil {
			f.Fatal(err)
		}
	}
	f.Fuzz(askEverything)
}

func askEverything(t *testing.T, text []byte) {
	const path = "/case.php"
	snapshot, ctx := new(Snapshot).With(Parse(path, text)), t.Context()
	check := func(_ any, err error) {
		if err != nil {
			t.Error(err)
		}
	}
	for _, version := range []string{"5.6", "8.5"} {
		engine := engineOf(t, version)
		check(snapshot.Findings(ctx, path, engine))
		check(snapshot.Hints(ctx, path, facts.Span{End: len(text)}, engine))
		check(snapshot.Dump(ctx, path, engine))
		for _, offset := range []int{len(text) / 2, len(text) * 4 / 5} {
			for offset < len(text) && text[offset] != '$' {
				offset++
			}
			check(snapshot.Hover(ctx, path, offset, engine))
			check(snapshot.Graph(ctx, path, offset, engine))
		}
	}
	failOnFaults(t, "the input")
}
