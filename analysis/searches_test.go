package analysis

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
)

func TestAFaultInASummaryCostsTheCheck(t *testing.T) {
	defer func(watch func(any)) { onFault = watch }(onFault)
	onFault = func(any) {}
	library := Parse("/vendor/library.php", []byte("<?php function spoiled($a) { return fn () => $a; }"))
	code := library.code.Named[0].Code
	code[slices.IndexFunc(code, func(in ir.Instr) bool { return in.Op == ir.Closure })].B = 1000
	s := new(Snapshot).With(library, Parse("/app.php", []byte(`<?php
		function first($a) { spoiled($a); }
		function second($a) { first($a); $a->self = $a; }
		function apart($a) { $a->self = $a; }`)))
	engine := engineOf(t, "8.2")
	findings, _ := s.Findings(t.Context(), "/app.php", engine)
	outcomes := map[string]bool{}
	for _, finding := range findings {
		outcomes[fmt.Sprint(finding.Function, " ", finding.Code, " ", finding.Fault != nil)] = true
	}
	if !outcomes["first incomplete true"] || !outcomes["second incomplete true"] || !outcomes["apart cycle false"] {
		t.Errorf("the callers have %v", outcomes)
	}
	faults, _ := s.JobFaults(t.Context(), engine)
	faults = slices.DeleteFunc(faults, func(f facts.Finding) bool { return !f.IsLostCheck() })
	if len(faults) != 1 || faults[0].Function != "spoiled" {
		t.Errorf("want one lost check, at the function that has no summary: %+v", faults)
	}
}

// Past a few, the targets of a call are sorted into kinds, and only one of each is asked whether it could link.
func TestTheOneImplementationThatLinksIsFoundAmongMany(t *testing.T) {
	for name, c := range map[string]struct{ usual, odd string }{
		"the rest link nothing":        {"", "$this->owner = $o;"},
		"the rest only seem to link":   {"if (false === true) { $this->owner = $o; }", "if (true === true) { $this->owner = $o; }"},
		"the rest use another subject": {"$this->name = $o->name;", "$this->owner = $o;"},
	} {
		text := "<?php interface Part { function attach($o); }\nfunction join_up(Part $p) { $o = new stdClass; $o->part = $p; $p->attach($o); }\n"
		for i := range 30 {
			body := map[bool]string{false: c.usual, true: c.odd}[i == 20]
			text += fmt.Sprintf("class C%d implements Part { public $owner, $name; function attach($o) { %s } }\n", i, body)
		}
		findings, _ := new(Snapshot).With(Parse("/a.php", []byte(text))).Findings(t.Context(), "/a.php", engineOf(t, "8.2"))
		if len(findings) != 1 || !strings.Contains(findings[0].Message, "C20") {
			t.Errorf("%s: %+v", name, findings)
		}
	}
}
