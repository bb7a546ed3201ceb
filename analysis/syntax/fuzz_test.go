package syntax

import (
	"slices"
	"strings"
	"testing"
)

func checkAnyText(t *testing.T, text []byte) {
	file := Parse(text)
	if fault := unsound(file, text); fault != "" {
		t.Fatalf("%s\n%s", fault, text)
	}
	if middle := len(text) / 2; len(file.bodies) > 0 {
		edited := slices.Concat(text[:middle], text[middle+1:])
		if !isSameTree(*Reparse(file, text, edited), *Parse(edited)) {
			t.Fatalf("Reparse differs from Parse without byte %d of\n%s", middle, text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range fixtures(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		checkAnyText(t, text)
	})
}

// FuzzTokens reads each byte as a piece of PHP, which reaches deeper into the grammar than raw bytes do.
func FuzzTokens(f *testing.F) {
	pieces := append(strings.Fields(`$a $this A get set 1 'a' "$a" "{$a}" ; ; , , ( ) ( ) () [ ] { } { } {} = => -> ?-> :: : ? & ... |> . + | $ \ (void) (int)
		function fn class enum trait interface use as insteadof namespace const case default new clone exit static public private(set) readonly
		final extends if elseif else endif while endwhile for foreach endforeach switch endswitch declare do try catch finally match yield from
		return break goto echo list array global unset throw instanceof ?><?php ?><?= #[A]`), "/** @var A */", "\n", "\n", "\n  ", "\n    ")
	pieces = append(pieces, slips...)
	f.Add([]byte("a start"))
	f.Fuzz(func(t *testing.T, choices []byte) {
		text := []byte("<?php")
		for _, choice := range choices {
			text = append(append(text, ' '), pieces[int(choice)%len(pieces)]...)
		}
		checkAnyText(t, text)
	})
}
