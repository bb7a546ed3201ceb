package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/workspace"
)

// tree writes files, given as name then text, into a new folder.
func tree(t *testing.T, files ...string) string {
	t.Helper()
	root := workspace.Abs(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(root, files[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	return root
}

func open(t *testing.T, root string) *workspace.Project {
	t.Helper()
	project, err := workspace.Open(root)
	must(t, err)
	return project
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// findingAt makes a warning that covers the first occurrence of some code.
func findingAt(file *analysis.File, code, text string) facts.Finding {
	start := strings.Index(string(file.Text()), text)
	return facts.Finding{
		Place: facts.Place{Path: file.Path(), Span: facts.Span{Start: start, End: start + len(text)}, Line: file.Line(start)},
		Code:  code, Severity: facts.Warning,
	}
}

// shownIn is a review of one file, with no look at any other.
func shownIn(project *workspace.Project, file *analysis.File, findings []facts.Finding) []facts.Finding {
	review := project.Review()
	return review.Shown(review.Filter(file, findings), nil)
}
