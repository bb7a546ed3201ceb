package workspace_test

import (
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/ignore"
)

func isCycle(f facts.Finding) bool { return f.Code == facts.CodeCycle }

func TestIgnoreComments(t *testing.T) {
	project := open(t, tree(t))
	const statement = "ring(\n$a);"
	for text, ignored := range map[string]bool{
		"// zvalens-ignore cycle lives for ever\nring(\n$a);":            true,
		"# zvalens-ignore copy-in-loop, cycle why\r\nring(\n$a);":        true,
		"//zvalens-ignore cycle\r\r// more\rring(\n$a);":                 true,
		"/**\n * zvalens-ignore cycle\n * more\n */\nring(\n$a);":        true,
		"/* zvalens-ignore cycle\n   as it lives on */\nring(\n$a);":     true,
		"/* zvalens-ignore cycle */ ring(\n$a);":                         true,
		"ring(\n$a); // zvalens-ignore cycle":                            true,
		"ring(\n$a);\n\n// zvalens-ignore-file cycle":                    true,
		"ring(\n$a);\n// zvalens-ignore cycle\nother();":                 false,
		"other(); // zvalens-ignore cycle\nring(\n$a);":                  false,
		"/* zvalens-ignore cycle */ other();\nring(\n$a);":               false,
		"// zvalens-ignore cycle\nother();\nring(\n$a);":                 false,
		"// zvalens-ignore cycle-leak\nring(\n$a);":                      false,
		"// zvalens-ignore syntax cycle is only the reason\nring(\n$a);": false,
		"// zvalens-ignore\nring(\n$a);":                                 false,
		"// zvalens-ignore-file syntax\nring(\n$a);":                     false,
		"echo 'zvalens-ignore-file cycle';\nring(\n$a);":                 false,
		"// never write zvalens-ignore cycle here, please\nring(\n$a);":  false,
	} {
		file := analysis.Parse(project.Root+"/a.php", []byte("<?php\n"+text))
		if shown := shownIn(project, file, []facts.Finding{findingAt(file, facts.CodeCycle, statement)}); ignored == slices.ContainsFunc(shown, isCycle) {
			t.Errorf("%q: ignored is %v", text, !ignored)
		}
	}
}

func TestIgnoreFix(t *testing.T) {
	project := open(t, tree(t))
	for text, want := range map[string]string{
		"<?php\n\tring();":             "<?php\n\t// zvalens-ignore cycle\n\tring();",
		"<?php\r\n  ring();":           "<?php\r\n  // zvalens-ignore cycle\r\n  ring();",
		"<ul>\n<li><?php ring(); ?>\n": "<ul>\n<li><?php /* zvalens-ignore cycle */ ring(); ?>\n",
		"<?php echo 'a\nb'; ring();":   "<?php echo 'a\nb'; /* zvalens-ignore cycle */ ring();",
	} {
		file := analysis.Parse(project.Root+"/a.php", []byte(text))
		fix, _ := ignore.Fix(file, findingAt(file, facts.CodeCycle, "ring();"))
		edit := fix.Edits[0]
		got := text[:edit.Start] + edit.Text + text[edit.End:]
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		file = file.Edited([]byte(got))
		if shown := shownIn(project, file, []facts.Finding{findingAt(file, facts.CodeCycle, "ring();")}); len(shown) > 0 {
			t.Errorf("%q still shows the finding", got)
		}
	}
}

func TestSeverities(t *testing.T) {
	project := open(t, tree(t, "zvalens.toml", "[severity]\ncycle = 'error'\nsyntax = 'off'\nincomplete = 'warning'"))
	got := shownIn(project, nil, []facts.Finding{
		{Code: facts.CodeCycle, Severity: facts.Warning}, {Code: facts.CodeCycle, Severity: facts.Information},
		{Code: facts.CodeSyntax, Severity: facts.Warning}, {Code: facts.CodeIncomplete, Severity: facts.Information},
		{Code: facts.CodeCycleLeak, Severity: facts.Warning},
	})
	want := []facts.Finding{
		{Code: facts.CodeCycle, Severity: facts.Error}, {Code: facts.CodeCycle, Severity: facts.Information},
		{Code: facts.CodeIncomplete, Severity: facts.Warning}, {Code: facts.CodeCycleLeak, Severity: facts.Warning},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// firstFormat is a baseline as the first release wrote it. Every later release must read it.
const firstFormat = `{
  "version": 1,
  "findings": [
    {
      "file": "../src/a.php",
      "function": "A::run",
      "code": "cycle",
      "subject": "A → $caf� → A",
      "count": 2
    }
  ]
}
`

func TestBaseline(t *testing.T) {
	root := tree(t, "zvalens.toml", "baseline = 'ci/accepted.json'", "ci/accepted.json", firstFormat)
	ring := func(function string, line int) facts.Finding {
		return facts.Finding{
			Place: facts.Place{Path: root + "/src/a.php", Line: line},
			Code:  facts.CodeCycle, Function: function, Subject: "A → $caf\xE9 → A",
		}
	}
	project := open(t, root)
	got := shownIn(project, nil, []facts.Finding{ring("A::new", 1), ring("A::run", 70), ring("A::run", 80), ring("A::run", 90)})
	if diff := cmp.Diff([]facts.Finding{ring("A::new", 1), ring("A::run", 90)}, got); diff != "" {
		t.Error(diff)
	}

	project.Baseline.Replace(func(path string) bool { return path == root+"/src/a.php" }, []facts.Finding{ring("A::run", 3), ring("A::run", 4)})
	project.Baseline.Replace(func(path string) bool { return path == root+"/src/b.php" }, nil)
	must(t, os.Remove(project.BaselinePath))
	must(t, project.Baseline.Write())
	written, err := os.ReadFile(project.BaselinePath)
	must(t, err)
	if diff := cmp.Diff(firstFormat, string(written)); diff != "" {
		t.Error(diff)
	}
}
