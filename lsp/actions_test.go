package lsp

import (
	"strings"
	"testing"
)

func TestAFixInAClosedFileLandsRightOrIsNotOffered(t *testing.T) {
	const caller = "<?php\nclass Shop extends Base {\n  private $f;\n  function __construct() { $this->f = $this->make(); }\n}\n"
	for name, c := range map[string]struct {
		above, before string
		column        int // zero if no fix may be offered
	}{
		"ASCII":                   {"", "ab", 45},
		"UTF-8":                   {"", "中文", 45},
		"GBK":                     {"", "\xd6\xd0\xce\xc4", 0},
		"Latin-1":                 {"", "\xe9\xe8", 0},
		"Latin-1 that looks else": {"\xe9", "\xc3\xa9", 0},
		"GBK on another line":     {"\xd6\xd0", "ab", 45},
	} {
		t.Run(name, func(t *testing.T) {
			base := "<?php // " + c.above + "\nclass Base { function make() { /*" + c.before + "*/ return function () { return 1; }; } }\n"
			dir := folder(t, map[string]string{"Shop.php": caller, "Base.php": base, "composer.json": `{"type": "project"}`})
			e := start(t, nil, dir)
			document := e.openFile(dir, "Shop.php")
			e.awaitDiagnostics(document, "cycle")
			column := 0
			for _, action := range e.actions(document, "$this->f") {
				if strings.Contains(action.Title, "static") {
					column = action.Edit.Changes[fileURI(dir, "Base.php")][0].Range.Start.Character
				}
			}
			equal(t, c.column, column)
		})
	}
}

func TestTheFixOfTheClosureAtTheCursorComesFirst(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, "<?php class A { private $f, $g; function __construct() {\n$this->f = fn () => 1; $this->g = fn () => 2 +\n3; } }")
	for part, column := range map[string]int{"=> 1": 11, "=> 2": 34, "3;": 34} {
		equal(t, column, e.actions(scratch, part)[0].Edit.Changes[scratch][0].Range.Start.Character)
	}
}
