package analysis

import (
	"os"
	"strings"
	"testing"
)

func TestRingShapes(t *testing.T) {
	text, err := os.ReadFile("testdata/rings.php")
	if err != nil {
		t.Fatal(err)
	}
	findings, err := new(Snapshot).With(Parse("/rings.php", text)).Findings(t.Context(), "/rings.php", engineOf(t, "8.2"))
	if err != nil {
		t.Fatal(err)
	}
	found := map[int]int{}
	for _, finding := range findings {
		found[finding.Line]++
	}
	for i, line := range strings.Split(string(text), "\n") {
		if want := strings.Count(line, "// ring"); found[i+1] != want {
			t.Errorf("line %d has %d findings, want %d: %s", i+1, found[i+1], want, line)
		}
	}
	failOnFaults(t, "rings.php")
}
