package analysis

import (
	"regexp"
	"testing"

	"zvalens/analysis/facts"
)

func TestStoresInASharedService(t *testing.T) {
	s := open(t, `<?php
class Mailer {
    function __construct(
        private Countable $queue,
    ) {}
}
class Letter {
    function __construct(
        private Countable $pages,
    ) {}
}`, "8.2")
	s.snapshot = s.snapshot.In(facts.Project{LongLived: []facts.Pattern{{Regexp: regexp.MustCompile(`(?i)^mailer$`), Text: "Mailer"}}})
	hints := s.hintsByLine()
	for line, want := range map[int]string{
		4: "$queue rc n+2 · until the process ends, in a shared service",
		9: "$pages rc n+2 · until $this is freed",
	} {
		if hints[line] != want {
			t.Errorf("line %d has %q, want %q", line, hints[line], want)
		}
	}
}
