package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zvalens/analysis/facts"
	"zvalens/cli/verify"
)

func predictions(lines ...string) (predicted []facts.DumpLine) {
	for _, line := range lines {
		text, uncertain := strings.CutPrefix(line, "~")
		predicted = append(predicted, facts.DumpLine{Text: text, Certain: !uncertain})
	}
	return predicted
}

func TestSplit(t *testing.T) {
	want := []string{
		"a: (refcount=1, is_ref=0)='b: (refcount=9, is_ref=0)=1'", "data: (interned, is_ref=0)='x'",
		"a['x y']: no such symbol", "other: (refcount=0, is_ref=0)=1",
	}
	stdout := "start\nsum" + want[0] + "\n" + want[1] + "\n<b>" + want[2] + "\nnote: (none)\nsee " + want[3] + "\nend"
	dumps, rest := verify.Split(stdout, predictions(want[:3]...))
	if diff := cmp.Diff(want[1:], dumps[1:]); diff != "" {
		t.Error(diff)
	}
	if dumps[0] != want[0] || rest != "start\nsum<b>note: (none)\nsee end" {
		t.Errorf("got %q, and the rest is %q", dumps[0], rest)
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ name, predicted, actual, want string }{
		{"a wrong count", "a: 1,b: 2,c: 3", "a: 1,b: 9,c: 3", "same,different,same"},
		{"the program stops early", "a: 1,b: 2", "a: 1", "same,different"},
		{"a dump that was missed", "a: 1,c: 3", "a: 1,b: 2,c: 3", "same,different,same"},
		{"an unknown value", "~a: ?,b: 2", "a: 1,b: 2", "uncertain,same"},
		{"a branch not taken, then a loop", "~a: ?,a: 1,~b: ?", "a: 1,b: 1,b: 2", "uncertain,same,uncertain,uncertain"},
		{"doubt does not excuse a certain line", "~a: ?,b: 2", "a: 1,b: 3", "uncertain,different"},
	} {
		var got []string
		for _, pair := range verify.Compare(predictions(strings.Split(c.predicted, ",")...), strings.Split(c.actual, ",")) {
			got = append(got, string(pair.Status))
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestCompareLongRuns(t *testing.T) {
	var actual []string
	for i := range 20000 {
		actual = append(actual, fmt.Sprint("a: ", i))
	}
	predicted := predictions(actual...)
	predicted[1].Text = "a: wrong"
	pairs := slices.DeleteFunc(verify.Compare(predicted, actual), func(pair verify.Pair) bool { return pair.Status == verify.Same })
	if len(pairs) != 1 || *pairs[0].Actual != "a: 1" {
		t.Errorf("got %d differences", len(pairs))
	}
}
