package analysis

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
)

func TestWhatAFaultInASummaryCosts(t *testing.T) {
	defer func(watch func(any)) { onFault = watch }(onFault)
	for _, spoiled := range []int{1, 20} {
		logged := 0
		onFault = func(any) { logged++ }
		library := Parse("/library.php", []byte("<?php\n"+numbered(spoiled, "function spoiled#($a) { return fn () => $a; }\n")))
		for _, fn := range library.code.Named {
			fn.Code[slices.IndexFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Closure })].B = 1000
		}
		s := new(Snapshot).With(library, Parse("/app.php", []byte(`<?php
			function first($a) { `+numbered(spoiled, "spoiled#($a);")+` }
			function second($a) { first(1); $a->self = $a; }`)))
		engine := engineOf(t, "8.2")
		describe := func(findings []facts.Finding, _ error) (all []string) {
			for _, f := range findings {
				all = append(all, fmt.Sprint(f.Function, " ", f.Code, " ", f.Fault != nil, " ", f.IsLostCheck()))
			}
			return slices.Compact(all)
		}
		callers, own := describe(s.Findings(t.Context(), "/app.php", engine)), describe(s.Findings(t.Context(), "/library.php", engine))
		counted := describe(s.JobFaults(t.Context(), engine))
		isLost := slices.ContainsFunc(counted, func(f string) bool { return strings.HasSuffix(f, "true true") })
		if logged == 0 || isLost != (spoiled > 1) {
			t.Errorf("of %d faults, %d are logged, and those of the check are %q", spoiled, logged, counted)
		}
		name := library.code.Named[0].Name
		want := []string{"second cycle false false", name + " incomplete true false", name + " incomplete true false"}
		if got := slices.Concat(callers, own, counted); spoiled == 1 && !slices.Equal(got, want) {
			t.Errorf("one fault gives %q", got)
		}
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
