package syntax

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// checkReparse makes a series of random edits, each to the result of the last, with a fresh start now and then.
func checkReparse(t *testing.T, random *rand.Rand, start source, edits int) {
	insertions := append([]string{"", "", " ", "\n", "x", "$a = new Job;", "// note\n", "use Other\\Result;", "/** @template Job */"}, slips...)
	text, file := start, Parse(start)
	for range edits {
		from := random.IntN(len(text))
		if random.IntN(2) == 0 {
			from = text.lineEnd(from)
		}
		to, with := min(from+random.IntN(3)*random.IntN(12), len(text)), insertions[random.IntN(len(insertions))]
		edited := slices.Concat(text[:from], []byte(with), text[to:])
		if random.IntN(4) == 0 {
			edited = start
		}
		got := Reparse(file, text, edited)
		if !isSameTree(*got, *Parse(edited)) {
			t.Fatalf("Reparse differs from Parse after putting %q for [%d, %d) of:\n%s", with, from, to, text)
		}
		if !isSameTree(*file, *Parse(text)) {
			t.Fatal("Reparse changed the old tree")
		}
		text, file = edited, got
	}
}

func isSameTree(a, b File) bool {
	a.blocks, b.blocks = nil, nil
	return reflect.DeepEqual(a, b)
}

func TestReparseEqualsParse(t *testing.T) {
	checkReparse(t, rand.New(rand.NewPCG(5, 6)), read(t, "testdata/queue.php"), 400)
}

func TestCorpusReparseEqualsParse(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	paths := corpus(t)
	for range 500 {
		if text := read(t, paths[random.IntN(len(paths))]); len(text) > 200 && len(text) < 60_000 {
			checkReparse(t, random, text, 20)
		}
	}
}

func TestReparseSkipsUntouchedBodies(t *testing.T) {
	text := []byte("<?php function f() { $a; } class A { function g() { $b; } function h() { $c; } }")
	old := Parse(text)
	// Only a tree that is copied, not parsed, can carry these marks over.
	for _, f := range declarations(old) {
		f.Body.Text = "marked"
	}
	for _, edit := range []string{"$b = 1;", "$b = ;", "$b = f(;"} {
		now := declarations(Reparse(old, text, bytes.Replace(text, []byte("$b;"), []byte(edit), 1)))
		if now["f"].Body.Text == "" || now["A::h"].Body.Text == "" || now["A::g"].Body.Text != "" {
			t.Errorf("after %q, the edited body is not the only one parsed", edit)
		}
	}
}

func TestReparseResolvesNamesAgain(t *testing.T) {
	text := []byte("<?php use A\\Job; function f() { new Job; }")
	edited := bytes.Replace(text, []byte("A"), []byte("B"), 1)
	if got := show(Reparse(Parse(text), text, edited)); got != show(Parse(edited)) {
		t.Errorf("after a change of import: %s", got)
	}
}

// BenchmarkKeystroke types a line in the middle of the corpus's file that is nearest to 5,000 lines of methods.
func BenchmarkKeystroke(b *testing.B) {
	var text []byte
	distance := func(text []byte) int { n := bytes.Count(text, []byte("\n")) - 5000; return max(n, -n) }
	for _, path := range corpus(b) {
		if other := read(b, path); distance(other) < distance(text) && bytes.Count(other, []byte("function ")) > 50 {
			text = other
		}
	}
	old := Parse(text)
	at := old.bodies[len(old.bodies)/2].Start + 1
	b.Run("ParseOnly", func(b *testing.B) {
		for b.Loop() {
			ParseOnly(text)
		}
	})
	for _, edit := range [][2]string{{"valid", "$a = 1;"}, {"unfinished", "$a = f("}, {"open-string", "$a = 'b"}, {"open-block", "if ($a) {"}} {
		edited := slices.Concat(text[:at], []byte("\n\t\t"+edit[1]), text[at:])
		b.Run("Parse/"+edit[0], func(b *testing.B) {
			for b.Loop() {
				Parse(edited)
			}
		})
		b.Run("Reparse/"+edit[0], func(b *testing.B) {
			for b.Loop() {
				Reparse(old, text, edited)
			}
		})
	}
}
