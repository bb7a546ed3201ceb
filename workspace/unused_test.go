package workspace_test

import (
	"strings"
	"testing"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

// Each case has a cycle-leak at ring(), and gives a part of every message that is left.
func TestUnusedComments(t *testing.T) {
	project := open(t, tree(t))
	const leak = "the leak"
	for text, want := range map[string][]string{
		"// zvalens-ignore cycle-leak\nring();":                                         nil,
		"// zvalens-ignore cycle-leak, it is small\nring();":                            nil,
		"// zvalens-ignore cycle-leak, cycles as it is small\nring();":                  {`no code "cycles": did you mean cycle?`},
		"// zvalens-ignore leak\nring();":                                               {`no code "leak". The codes are cycle-leak, `, leak},
		"// zvalens-ignore\nring();":                                                    {"names no code", leak},
		"// zvalens-ignore-next-line cycle-leak\nring();":                               {"zvalens-ignore-next-line means nothing", leak},
		"// zvalens-ignore cycle\nring();":                                              {"names cycle, but the finding on line 3 is cycle-leak", leak},
		"ring();\n// zvalens-ignore cycle-leak\nother();":                               {leak, "hides nothing"},
		"ring();\n// zvalens-ignore-file growth\n// zvalens-ignore-file cycle-leak":     {"hides nothing"},
		"ring();\n// zvalens-ignore cycle, unused-ignore\nother();":                     {leak},
		"ring();\n// zvalens-ignore cycle\n// zvalens-ignore-file unused-ignore":        {leak},
		"ring(); // zvalens-ignore unused-ignore":                                       {leak, "names unused-ignore, but"},
		"ring(); echo '// zvalens-ignore cycle-leak', <<<A\n$a\n# zvalens-ignore x\nA;": {leak},

		"// zvalens-ignore cycle-leak\nfunction f()\n{\nring();\n}":                                                 nil,
		"/**\n * zvalens-ignore cycle-leak\n */\n#[A(['];'])]\n#[B]\nfinal class A {\nfunction f() {\nring();\n}}":  nil,
		"class A {\n# zvalens-ignore cycle-leak\n/** Doc. */\n#[A(\n1)]\npublic static function f() {\nring();\n}}": nil,
		"class A {\n// zvalens-ignore cycle-leak\nfunction e() {}\nfunction f() {\nring();\n}}":                     {"hides nothing", leak},
		"class A {\n// zvalens-ignore cycle-leak\n#[A] public $a = [];\nfunction f() {\nring();\n}}":                {"hides nothing", leak},
		"other(); // zvalens-ignore cycle-leak\nfunction f() {\nring();\n}":                                         {"hides nothing", leak},
		"// zvalens-ignore cycle-leak\n// more\nother();\nfunction f() {\nring();\n}":                               {"hides nothing", leak},
		"// zvalens-ignore cycle-leak\n$f = function () {\nring();\n};":                                             {"hides nothing", leak},
	} {
		file := analysis.Parse(project.Root+"/a.php", []byte("<?php\n"+text))
		finding := findingAt(file, facts.CodeCycleLeak, "ring();")
		finding.Message = leak
		expectMessages(t, text, shownIn(project, file, []facts.Finding{finding}), want...)
	}
}

func TestUnusedRules(t *testing.T) {
	var config strings.Builder
	for _, rule := range [][2]string{{"cycle", "A"}, {"growth", "A"}, {"cycle", "B"}, {"grwoth", "A"}} {
		config.WriteString("[[ignore]]\ncode = '" + rule[0] + "'\nclass = '" + rule[1] + "'\n")
	}
	project := open(t, tree(t, "zvalens.toml", config.String()))
	review := project.Review()
	review.Filter(nil, []facts.Finding{{Code: facts.CodeCycle, Classes: []string{"A"}}})
	expectMessages(t, "a part", review.UnusedRules(project, false), "did you mean growth?")
	unused := review.UnusedRules(project, true)
	expectMessages(t, "the whole", unused, "names growth, but the finding with A is cycle", "no cycle finding has B", "did you mean growth?")
	if unused[1].Line != 7 {
		t.Errorf("the third rule is on line 7, not %d", unused[1].Line)
	}
}

func TestBaselineMatchesAliases(t *testing.T) {
	root := tree(t, "zvalens-baseline.json", `{"version": 1, "findings": [{"file": "a.php", "code": "cycle", "subject": "old", "count": 1}]}`)
	ring := func(subject string, aliases ...string) facts.Finding {
		return facts.Finding{Place: facts.Place{Path: root + "/a.php"}, Code: facts.CodeCycle, Message: subject, Subject: subject, Aliases: aliases}
	}
	project := open(t, root)
	expectMessages(t, "renamed", shownIn(project, nil, []facts.Finding{ring("first", "older", "old"), ring("second", "old")}), "second")
	expectMessages(t, "named outright", shownIn(project, nil, []facts.Finding{ring("first", "old"), ring("old")}), "first")
}

func expectMessages(t *testing.T, name string, got []facts.Finding, want ...string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%q: got %+v, want %q", name, got, want)
	}
	for i, finding := range got {
		if !strings.Contains(finding.Message, want[i]) {
			t.Errorf("%q: got %q, want %q", name, finding.Message, want[i])
		}
	}
}
