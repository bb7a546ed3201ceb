package result

import (
	"strings"
	"testing"
)

func TestPlaceFollowsItsFunction(t *testing.T) {
	const function = "function add($x) {\n    $this->all[] = $x; // caf\xe9\n}\n"
	place := Place{Line: 3, Scope: NewScope([]byte("<?php\n"+function), 2, 4)}
	for name, test := range map[string]struct {
		text string
		line int
	}{
		"unchanged":      {"<?php\n" + function, 3},
		"moved down":     {"<?php\n\n// new\n" + function + "echo 1;\n", 5},
		"moved up":       {function, 2},
		"in an editor":   {strings.NewReplacer("\n", "\r\n", "\xe9", "é", "    ", "\t").Replace("\uFEFF<?php\n" + function), 3},
		"edited":         {"<?php\n" + strings.Replace(function, "[]", "[0]", 1), 0},
		"given a line":   {"<?php\n" + strings.Replace(function, "{\n", "{\n\n", 1), 0},
		"gone with rest": {"", 0},
	} {
		if line, ok := place.LineIn([]byte(test.text)); line != test.line || ok != (test.line > 0) {
			t.Errorf("%s: line %d, %t; want %d", name, line, ok, test.line)
		}
	}
	for _, scope := range []*Scope{nil, {FirstLine: -5, LastLine: 3}, {FirstLine: 3, LastLine: 1 << 62}} {
		if _, ok := (Place{Line: 3, Scope: scope}).LineIn([]byte(function)); ok {
			t.Errorf("the scope %v was found", scope)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 1, "root": "/app", "new": true}`: "",
		`{"version": 2, "root": "/app"}`:              "upgrade zvalens",
		`{"findings": []}`:                            "not a JSON report",
		`2,400 jobs`:                                  "not a JSON report",
	} {
		if _, err := Parse([]byte(text)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

func TestWords(t *testing.T) {
	bus := Holder{Entry: "closure", EntriesPerJob: 1, Path: []Step{
		{Kind: StaticProperty, Owner: `App\Container`, Name: "$instance"},
		{Kind: Property, Owner: `App\Container`, Name: "$instances", Element: true},
		{Kind: Property, Owner: `App\RateBus`, Name: "$subscribers"},
	}}
	for _, pair := range [][2]string{
		{bus.KeptBy(), "Container::$instance → $instances[…] → RateBus"},
		{Holder{Path: bus.Path[:1]}.KeptBy(), ""},
		{bus.Gain(), "+1 closure for each job"},
		{Holder{Entry: `App\Row`, EntriesPerJob: 2.5}.Gain(), "+2.5 Row objects for each job"},
		{Holder{Entry: "array", EntriesPerJob: 0.05}.Gain(), "+1 array for every 20 jobs"},
		{Size(640), "640 B"},
		{Size(1160), "1.1 KB"},
		{Size(128 << 20), "128 MB"},
		{Number(90000), "90,000"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
