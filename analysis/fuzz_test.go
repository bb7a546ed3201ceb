package analysis

import (
	"bytes"
	"context"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

// FuzzAnalysis asks every question of a file, on both memory models. Nothing may panic or hang.
func FuzzAnalysis(f *testing.F) {
	var programs [][]byte
	for _, folder := range []string{"../testdata/oracle/exact", "../testdata/oracle/more", "../testdata/oracle/open"} {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".txtar" {
				return err
			}
			archive, err := txtar.ParseFile(path)
			if err == nil {
				programs = append(programs, archive.Files[0].Data)
			}
			return err
		})
		if err != nil {
			f.Fatal(err)
		}
	}
	for _, program := range programs {
		f.Add(program, uint64(0))
	}
	f.Fuzz(func(t *testing.T, text []byte, seed uint64) {
		// Many a changed loop never ends, and the budget for a script takes seconds to spend.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/4)
		defer cancel()
		askEverything(ctx, t, jumble(text, seed, programs))
	})
}

var variablePattern = regexp.MustCompile(`\$\w+`)

// jumble appends another program and mixes up their variables, unless the seed is zero. A change
// of bytes seldom parses, while this gives valid code that uses each value as what it is not.
func jumble(text []byte, seed uint64, programs [][]byte) []byte {
	if seed == 0 {
		return text
	}
	rng := rand.New(rand.NewPCG(seed, uint64(len(text))))
	text = slices.Concat(text, bytes.TrimPrefix(programs[rng.IntN(len(programs))], []byte("<?php")))
	names := append(variablePattern.FindAll(text, -1), []byte("$unknown"), []byte("$unknown"))
	return variablePattern.ReplaceAllFunc(text, func(name []byte) []byte {
		if rng.IntN(4) == 0 {
			return names[rng.IntN(len(names))]
		}
		return name
	})
}

func askEverything(ctx context.Context, t *testing.T, text []byte) {
	const path = "/case.php"
	snapshot := new(Snapshot).With(Parse(path, text))
	check := func(_ any, err error) {
		if err != nil && ctx.Err() == nil {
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
	failOnFaults(t, string(text))
}

func TestAReferenceLoopOverWhatMayBeAnObject(t *testing.T) {
	const text = `<?php function run($q) { while ($m = $q->pop()) { foreach (simplexml_load_string($m) as $k => &$v) { $v = $k; } } }`
	for _, version := range []string{"7.4", "8.2"} {
		s := open(t, text, version)
		s.hintsByLine()
		if _, err := s.snapshot.Findings(t.Context(), samplePath, s.engine); err != nil {
			t.Fatal(err)
		}
		failOnFaults(t, version)
	}
}
