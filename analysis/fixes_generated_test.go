package analysis

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// fixPart is a piece of a generated program: code for each of the holes in the frame.
type fixPart struct {
	name  string
	safe  bool // with only such parts, a fix must be offered
	holes map[string]string
}

// readFixParts returns the frame, and the parts by kind. The archive's comment gives the format.
func readFixParts(t *testing.T) (frame string, parts map[string][]fixPart) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/fixes/generated.txtar")
	if err != nil {
		t.Fatal(err)
	}
	parts = map[string][]fixPart{}
	for _, section := range archive.Files[1:] {
		kind, name, _ := strings.Cut(section.Name, " ")
		part := fixPart{name: name, safe: strings.HasPrefix(name, "safe"), holes: map[string]string{}}
		for line := range strings.Lines(string(section.Data)) {
			hole, code, _ := strings.Cut(strings.TrimSpace(line), " ")
			part.holes[hole] += code + " "
		}
		parts[kind] = append(parts[kind], part)
	}
	return string(archive.Files[0].Data), parts
}

func fillFrame(frame string, parts []fixPart) string {
	for _, hole := range strings.Fields("TYPES MEMBERS MAIN STORE CLOSURE FETCH CALL") {
		code := ""
		for _, part := range parts {
			code += part.holes[hole]
		}
		frame = strings.ReplaceAll(frame, hole, strings.TrimSpace(code))
	}
	return frame
}

// TestGeneratedFixes combines closures, holders and uses, applies every fix that is offered, and compares the output on real PHP.
func TestGeneratedFixes(t *testing.T) {
	const wanted, mostTries = 1000, 4000
	frame, parts := readFixParts(t)
	random := rand.New(rand.NewPCG(1, 2))
	var befores, afters []string
	seen, titles := map[string]bool{}, map[string]int{}
	for try := 0; try < mostTries && len(afters) < wanted; try++ {
		var chosen []fixPart
		name, safe := "", true
		for i, kind := range []string{"closure", "holder", "use", "use"} {
			part := parts[kind][random.IntN(len(parts[kind]))]
			for kind == "use" && !part.safe && (i == 2 || try%3 == 0) { // one unsafe use would hide another
				part = parts[kind][random.IntN(len(parts[kind]))]
			}
			if kind != "use" || !strings.Contains(name, "use "+part.name+";") {
				chosen, name, safe = append(chosen, part), name+kind+" "+part.name+"; ", safe && part.safe
			}
		}
		if seen[name] {
			continue
		}
		seen[name] = true
		before := fmt.Sprintf("<?php namespace Case%d { // %s\n%s}\n", try, name, fillFrame(frame, chosen))
		s, offered := open(t, before, "8.2"), 0
		for _, finding := range s.warnings() {
			for _, fix := range s.snapshot.Fixes(finding, s.engine) {
				if offered++; offered == 1 {
					befores, afters = append(befores, before), append(afters, applyFix(t, s.file.Text(), fix))
					titles[fix.Title]++
				}
			}
		}
		if safe && offered == 0 {
			t.Errorf("no fix is offered for:\n%s", before)
		}
	}
	failOnFaults(t, "generated programs")
	if t.Logf("of %d programs: %v", len(seen), titles); len(afters) < wanted || len(titles) < 2 {
		t.Fatalf("only %d programs got a fix: %v", len(afters), titles)
	}
	run := func(programs []string) []string {
		all := strings.ReplaceAll(strings.Join(programs, ""), "<?php", "")
		return strings.Split(php(t, "<?php"+all, "-d", "display_errors=stdout", "-d", "zend.enable_gc=0"), "#end")
	}
	want, got := run(befores), run(afters)
	if len(want) != len(befores)+1 || len(got) != len(want) {
		t.Fatalf("of %d programs, %d ran before their fix and %d after", len(befores), len(want)-1, len(got)-1)
	}
	for i, after := range afters {
		if want[i] != got[i] || strings.Contains(want[i], "threw") {
			t.Errorf("%q became %q in:\n%s", want[i], got[i], after)
		}
	}
}
