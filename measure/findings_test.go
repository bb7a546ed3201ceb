package measure

import (
	"os"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/measure/result"
)

// The findings are made up here, so that this tests the comparison whatever the static check finds.
func TestFindingsAreSetAgainstTheRun(t *testing.T) {
	const worker = `<?php
class Shop {
    public $kept = [], $capped = [], $errors = [];
    function handle($id) {
        $this->kept[] = $id;
        $this->capped[$id % 10] = $id;
        if ($id < 0) $this->errors[] = $id;
        $ring = new stdClass; $ring->self = $ring;
    }
    function unused() {
        $ring = new stdClass; $ring->self = $ring; return;
    }
}
$shop = new Shop;
for ($id = 0; $id < $argv[1]; $id++) $shop->handle($id);
`
	dir := newFolder(t)
	check(t, os.WriteFile(dir+"/worker.php", []byte(worker), 0o600))
	at := func(code, path, text string) facts.Finding {
		start := strings.Index(worker, text)
		place := facts.Place{Path: dir + "/" + path, Span: facts.Span{Start: start, End: start + len(text)}}
		place.Line = 1 + strings.Count(worker[:start], "\n")
		return facts.Finding{Code: code, Place: place}
	}
	findings := []facts.Finding{
		at(facts.CodeGrowth, "worker.php", "$this->kept[]"),
		at(facts.CodeGrowth, "worker.php", "$this->capped["),
		at(facts.CodeGrowth, "worker.php", "$this->errors[]"),
		at(facts.CodeGrowth, "other.php", "$this->kept[]"),
		at(facts.CodeCycleLeak, "worker.php", "$ring->self = $ring;\n"),
		at(facts.CodeCycleLeak, "worker.php", "$ring->self = $ring; return"),
		at(facts.CodeCopyInLoop, "worker.php", "$this->kept[]"),
	}
	for jobs, want := range map[string][]result.Status{
		"2000": {result.Confirmed, result.Flat, result.NotReached, result.NotReached, result.Garbaged},
		"5":    {result.Reached, result.Reached, result.NotReached, result.NotReached},
	} {
		options := Options{Command: usual.command(t, "worker.php", jobs), Dir: dir, InProject: func(string) bool { return true }}
		recording, err := Run(t.Context(), options)
		check(t, err)
		var got []result.Status
		for _, finding := range recording.Report(dir, findings).Findings {
			got = append(got, finding.Status)
		}
		if !slices.Equal(got, want) {
			t.Errorf("after %s jobs: got %s, want %s", jobs, got, want)
		}
	}
}
