package explain_test

import (
	"regexp"
	"testing"

	"zvalens/analysis"
	"zvalens/analysis/check/explain"
	"zvalens/analysis/zend"
)

// The first example of a topic must get its finding, and the fixed one after it none.
func TestExamplesAreTrue(t *testing.T) {
	engine, err := zend.NewEngine(zend.DefaultVersion, false)
	if err != nil {
		t.Fatal(err)
	}
	examples := 0
	for _, topic := range explain.All() {
		for i, block := range regexp.MustCompile("(?s)```php\n(.*?)```").FindAllStringSubmatch(topic.Markdown, -1) {
			examples++
			file := analysis.Parse("/example.php", []byte("<?php\n"+block[1]))
			findings, err := new(analysis.Snapshot).With(file).Findings(t.Context(), file.Path(), engine)
			found := len(findings) == 1 && findings[0].Code == topic.Code && findings[0].Severity == topic.Severity
			if err != nil || i == 0 && !found || i > 0 && len(findings) > 0 {
				t.Errorf("%s, example %d: got %v, %v", topic.Code, i+1, findings, err)
			}
		}
	}
	if examples == 0 {
		t.Error("no example was found")
	}
}
