package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"zvalens/analysis/facts"
)

// tangle returns functions that all lead to each other, and so to one whose summary says that it may empty any property.
func tangle(last string) string {
	const size = 600
	var code strings.Builder
	for i := range size {
		fmt.Fprintf(&code, "function f%d(Book $b, $n) { %s if ($n > 1) { f%d($b, $n); f%d($b, $n); } }\n", i, strings.Repeat("$n = $n * 3 % 7;", 20), (i+1)%size, (7*i+3)%size)
	}
	return strings.Replace(code.String(), "function f0(Book $b, $n) {", "function f0(Book $b, $n) { "+last, 1) +
		`class Book { public $all = []; public $other; function forget() { $this->all = []; } }`
}

func TestATangledCallThatCannotEmptyAHolderHidesNoGrowth(t *testing.T) {
	const worker = `function work(Queue $q, Book $b) { while ($m = $q->next()) { $b->all[] = $m; f0($b, $m->id()); } }`
	if _, _, findings := growthOf(t, worker+tangle(`$name = setting(); $b->other->$name = null;`)); len(findings) != 1 || findings[0].Code != facts.CodeGrowth {
		t.Errorf("with no clean-up, the findings are %v", findings)
	}
	if _, _, findings := growthOf(t, worker+tangle(`$b->forget();`)); len(findings) != 0 {
		t.Errorf("with a clean-up, the findings are %v", findings)
	}
}

func TestLoopsThatShareATangleLeaveItToTheNearestAndSaySo(t *testing.T) {
	var workers strings.Builder
	for i := range 5 {
		fmt.Fprintf(&workers, "function work%d(Queue $q, Book $b) { while ($m = $q->next()) { f0($b, $m->id()); } }\n", i)
	}
	_, _, findings := growthOf(t, workers.String()+tangle(`$b->all[] = $n;`))
	warnings, left := 0, 0
	for _, f := range findings {
		if f.Code == facts.CodeGrowth && f.Severity == facts.Warning {
			warnings++
		} else if strings.Contains(f.Message, "before its call of f0()") {
			left++
		}
	}
	if warnings != 1 || left != 2 {
		t.Errorf("%d warnings and %d loops that left it out, in %v", warnings, left, findings)
	}
}
