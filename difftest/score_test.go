package difftest

import (
	"strings"
	"testing"

	"zvalens/analysis/facts"
)

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		name, predicted, runs     string
		exact, uncertain, wrongly int
	}{
		{"all right", "a b", "a b", 2, 0, 0},
		{"one wrong", "a x", "a b", 1, 0, 1},
		{"uncertain is never right", "a ~b", "a b", 1, 1, 0},
		{"swapped", "b a", "a b", 0, 0, 2},
		{"certain where runs differ", "a b", "a b|a c", 1, 0, 1},
		{"uncertain where runs differ", "a ~b", "a b|a c", 1, 0, 0},
		{"a lost line", "a c d", "a b c d", 3, 1, 0},
		{"an extra line", "a x b", "a b", 2, 0, 1},
		{"an extra uncertain line", "a ~x b", "a b", 2, 0, 0},
		{"nothing", "", "a b", 0, 2, 0},
	} {
		var predicted []facts.DumpLine
		for word := range strings.FieldsSeq(c.predicted) {
			text, uncertain := strings.CutPrefix(word, "~")
			predicted = append(predicted, facts.DumpLine{Text: text, Certain: !uncertain})
		}
		var runs [][]string
		for run := range strings.SplitSeq(c.runs, "|") {
			runs = append(runs, strings.Fields(run))
		}
		if s := compare(predicted, runs); s.exact != c.exact || len(s.doubted) != c.uncertain || len(s.wrong) != c.wrongly {
			t.Errorf("%s: %s; want %d, %d, %d", c.name, &s, c.exact, c.uncertain, c.wrongly)
		}
	}
}
