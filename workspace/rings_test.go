package workspace_test

import (
	"testing"

	"zvalens/analysis"
	"zvalens/analysis/zend"
)

func TestIgnoringOneStatementHidesNoOtherRing(t *testing.T) {
	const text = `<?php
class Bus {
    private array $handlers = [];
    public function __construct() {
        $this->handlers['a'] = fn () => $this; // zvalens-ignore cycle
        $this->handlers['b'] = fn () => $this;
    }
    public function listen(): void { $this->handlers[] = fn () => $this; }
}`
	root := tree(t, "a.php", text)
	file := analysis.Parse(root+"/a.php", []byte(text))
	engine, err := zend.NewEngine("8.2", false)
	if err != nil {
		t.Fatal(err)
	}
	findings, err := new(analysis.Snapshot).With(file).Findings(t.Context(), file.Path(), engine)
	if err != nil {
		t.Fatal(err)
	}
	shown := shownIn(open(t, root), file, findings)
	if len(shown) != 2 || shown[0].Line != 6 || shown[1].Line != 8 {
		t.Errorf("want the rings of lines 6 and 8, got %+v", shown)
	}
}
