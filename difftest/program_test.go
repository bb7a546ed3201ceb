package difftest

import (
	"strings"
	"testing"
)

func TestShrinkKeepsOnlyWhatFails(t *testing.T) {
	p := program{statements: []statement{
		simple("a();"), simple("first();"), simple("b();"),
		around("if (1) {", []statement{
			simple("c();"),
			around("while (needed()) {", []statement{simple("d();"), simple("second();"), simple("e();")}, "}"),
		}, "}"),
		simple("f();"),
	}}
	before := p.sources()[Entry]
	got := shrink(p, func(p program) bool {
		text := p.sources()[Entry]
		return strings.Contains(text, "first") && strings.Contains(text, "needed") && strings.Contains(text, "second")
	}).sources()[Entry]
	if want := "<?php\nfirst();\nwhile (needed()) {\n    second();\n}\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if p.sources()[Entry] != before {
		t.Error("shrinking changed its input")
	}
}

func TestASeedAlwaysGivesTheSameProgram(t *testing.T) {
	families := selectedFamilies(t)
	source := func(seed uint64) string { return generate(seed, families, true).sources()[Entry] }
	if first := source(1); first != source(1) || first == source(2) {
		t.Error("a program must depend on its seed, and on nothing else")
	}
}
