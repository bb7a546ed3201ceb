package explain_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"zvalens/analysis/check/explain"
)

var update = flag.Bool("update", false, "rewrite docs/findings.md")

func TestPageIsCurrent(t *testing.T) {
	const path = "../../../docs/findings.md"
	if *update {
		if err := os.WriteFile(path, []byte(explain.Page()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(page), "\r\n", "\n") != explain.Page() {
		t.Error("docs/findings.md is stale: run go generate ./analysis/check/explain")
	}
}
