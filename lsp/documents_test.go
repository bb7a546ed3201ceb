package lsp

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

func edit(startLine, startCharacter, endLine, endCharacter int, text string) object {
	return object{"range": textRange{position{startLine, startCharacter}, position{endLine, endCharacter}}, "text": text}
}

func TestEdits(t *testing.T) {
	const text = "a😀b\r\n中c\rd\n"
	for name, c := range map[string]struct {
		encoding string
		changes  []object
		want     string
	}{
		"UTF-16":              {"utf-16", []object{edit(0, 3, 1, 1, "-")}, "a😀-c\rd\n"},
		"UTF-8":               {"utf-8", []object{edit(0, 5, 1, 3, "-")}, "a😀-c\rd\n"},
		"inside a character":  {"utf-16", []object{edit(0, 2, 0, 2, "-")}, "a-😀b\r\n中c\rd\n"},
		"after a lone CR":     {"utf-16", []object{edit(2, 0, 2, 1, "-")}, "a😀b\r\n中c\r-\n"},
		"past the line":       {"utf-16", []object{edit(0, 99, 0, 1<<40, "-")}, "a😀b-\r\n中c\rd\n"},
		"past the text":       {"utf-16", []object{edit(50, 0, 60, 0, "-")}, text + "-"},
		"negative":            {"utf-16", []object{edit(-1, -1, 0, 1, "-")}, "-😀b\r\n中c\rd\n"},
		"reversed":            {"utf-16", []object{edit(3, 0, 0, 1, "-")}, "a-"},
		"null range":          {"utf-16", []object{{"range": nil, "text": "-"}}, "-"},
		"each after the last": {"utf-16", []object{{"text": "x"}, edit(0, 1, 0, 1, "\ny"), edit(1, 1, 1, 1, "z")}, "x\nyz"},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t, object{"capabilities": object{"general": object{"positionEncodings": []string{c.encoding}}}})
			e.open(scratch, text)
			e.change(scratch, c.changes...)
			e.sync()
			equal(t, c.want, e.known(scratch))
		})
	}
}

func TestRandomEditsKeepTheTextInStep(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "a", "\n", "é", "中", "😀", "$x = [];\n", "\ufffd"}
	e := start(t, nil)
	text := []rune("<?php\n")
	e.open(scratch, string(text))
	for range 1000 {
		from := random.IntN(len(text) + 1)
		to, piece := min(from+random.IntN(3), len(text)), pieces[random.IntN(len(pieces))]
		e.change(scratch, object{"range": textRange{endOf(string(text[:from])), endOf(string(text[:to]))}, "text": piece})
		text = slices.Replace(text, from, to, []rune(piece)...)
	}
	e.sync()
	equal(t, string(text), e.known(scratch))
}

func TestAnUnreadableEditSilencesTheDocument(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, "<?php $a = [1];")
	e.change(scratch, object{"range": "here", "text": "x"})
	e.change(scratch, edit(0, 0, 0, 0, "<?php $b = [2];"))
	equal(t, 4, e.awaitDiagnostics(scratch, "incomplete")[0].Severity)
	equal(t, 0, len(e.hints(scratch)))

	e.open(scratch, "<?php")
	e.awaitDiagnostics(scratch)
}

func TestPositionsInFilesOnDisk(t *testing.T) {
	for name, c := range map[string]struct {
		text        string
		utf16, utf8 protocol.Position
	}{
		"BOM":          {"\ufeff<?php $", protocol.Position{Character: 6}, protocol.Position{Character: 6}},
		"BOM and CRLF": {"\ufeff<?php\r\n $", protocol.Position{Line: 1, Character: 1}, protocol.Position{Line: 1, Character: 1}},
		"Latin-1":      {"'\xe9t\xe9' $", protocol.Position{Character: 6}, protocol.Position{Character: 8}},
		"UTF-8":        {"'é中😀' $", protocol.Position{Character: 7}, protocol.Position{Character: 12}},
	} {
		t.Run(name, func(t *testing.T) {
			offset := strings.Index(c.text, "$")
			equal(t, c.utf16, newDiskMapper([]byte(c.text), protocol.PositionEncodingKindUTF16).position(offset))
			equal(t, c.utf8, newDiskMapper([]byte(c.text), protocol.PositionEncodingKindUTF8).position(offset))
		})
	}
}

func TestEverySpellingOfAURINamesOneDocument(t *testing.T) {
	for _, c := range []struct {
		path      string
		spellings []string
	}{
		{"c:/My Code/é.php", []string{"file:///c%3A/My%20Code/%C3%A9.php", "file:///C:/My%20Code/%c3%a9.php", "file:///C%3a/My Code/é.php"}},
		{"/srv/a#b+c.php", []string{"file:///srv/a%23b%2Bc.php", "file:/srv/a%23b+c.php", "file:///srv/x/../a%23b+c.php"}},
		{scratch, []string{scratch}},
	} {
		for _, spelling := range c.spellings {
			equal(t, c.path, pathOf(uri.MustParse(spelling)))
		}
		equal(t, c.spellings[0], string(uriOf(c.path)))
	}

	e := start(t, nil)
	e.open("file:///C:/My%20Code/%c3%a9.php", "<?php")
	e.awaitDiagnostics("file:///C:/My%20Code/%c3%a9.php")
	e.change("file:///c%3A/My%20Code/%C3%A9.php", edit(0, 5, 0, 5, " 1;"))
	e.awaitKnown("file:///C:/My%20Code/é.php", "<?php 1;")
}
