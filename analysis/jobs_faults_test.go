package analysis

import (
	"strings"
	"testing"

	"zvalens/analysis/facts"
)

// The settings' own functions are the one way to cause a panic in the middle of the search for jobs.
func TestWhatAFaultInTheSearchForJobsCosts(t *testing.T) {
	defer func(watch func(any)) { onFault = watch }(onFault)
	onFault = func(any) {}
	const worker = "<?php function %(Q $q) { while ($id = $q->next()) { Seen::$ids[$id] = 1; } }"
	files := new(Snapshot).With(
		Parse("/seen.php", []byte("<?php interface Q { function next(): ?string; } class Seen { static $ids = []; }")),
		Parse("/good.php", []byte(strings.Replace(worker, "%", "good", 1))),
		Parse("/bad.php", []byte(strings.Replace(worker, "%", "bad", 1))),
	)
	failing := func(answer bool) func(string) bool {
		return func(path string) bool {
			if path == "/bad.php" {
				panic("on purpose")
			}
			return answer
		}
	}
	engine := engineOf(t, "8.2")
	only := func(findings []facts.Finding, err error) facts.Finding {
		t.Helper()
		if err != nil || len(findings) != 1 {
			t.Fatalf("want one finding, got %+v, %v", findings, err)
		}
		return findings[0]
	}

	inOneJob := files.In(facts.Project{IsDevelopment: failing(false)})
	if got := only(inOneJob.Findings(t.Context(), "/good.php", engine)); got.Code != facts.CodeGrowth {
		t.Errorf("the other job has %+v", got)
	}
	if got := only(inOneJob.JobFaults(t.Context(), engine)); got.Function != "bad" || got.Fault == nil || got.IsLostCheck() {
		t.Errorf("the job has %+v", got)
	}
	if got := only(files.In(facts.Project{Reports: failing(true)}).Findings(t.Context(), "/seen.php", engine)); !got.IsLostCheck() {
		t.Errorf("a fault outside any one function gives %+v", got)
	}
}
