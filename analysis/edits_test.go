package analysis

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

const ownerFile = `<?php
final class Owner {
    private $part;
    private array $all = [];
    function __construct(Part $part) {
        /*0*/
        $this->part = $part;
        $part->attach($this);
    }
    function add(object $item) {
        $this->store($item);
        /*1*/
        $copy = $item;
    }
    private function store(object $item) {
        /*2*/
    }
    function close() {
        /*3*/
    }
}
function make() {
    $part = new Part;
    /*4*/
    $again = $part->itself();
}
`

const partFile = `<?php
final class Part {
    private $owner;
    function attach(object $item) {
        /*5*/
    }
    function itself() {
        /*6*/
        return $this;
    }
    /*7*/
}
`

var edits = [][]string{
	{"", "$this->all[] = fn () => 1;", "$n = 1;"},
	{"", "$this->all[] = $item;"},
	{"", "$this->all[] = $item;", "$this->all = [$item, $item];", "$this->part = new Part;"},
	{"", "$this->part = null;", "$this->all = [];"},
	{"", "$other = $part;", "$owner = new Owner($part);"},
	{"", "$this->owner = $item;", "$this->owner = WeakReference::create($item);"},
	{"", "return new Part;", "$this->owner = $this;"},
	{"", "function __destruct() {}", "function __set($k, $v) {}"},
}

// Results that are kept across edits must be those that a new start would give.
func TestKeptResultsMatchFreshOnes(t *testing.T) {
	engine, random := engineOf(t, "8.2"), rand.New(rand.NewPCG(1, 2))
	chosen := make([]int, len(edits))
	textOf := func(template string) []byte {
		text := []byte(template)
		for i, choices := range edits {
			text = bytes.ReplaceAll(text, []byte{'/', '*', byte('0' + i), '*', '/'}, []byte(choices[chosen[i]]))
		}
		return text
	}
	factsOf := func(s *Snapshot) (all []any) {
		for _, path := range []string{"/Owner.php", "/Part.php"} {
			hints, _ := s.Hints(t.Context(), path, facts.Span{End: 1 << 20}, engine)
			findings, _ := s.Findings(t.Context(), path, engine)
			all = append(all, hints, findings)
		}
		return all
	}
	load := func() *Snapshot {
		return new(Snapshot).With(Parse("/Owner.php", textOf(ownerFile)), Parse("/Part.php", textOf(partFile)))
	}
	edited, reused := load(), 0
	for step := range 300 {
		at := random.IntN(len(edits))
		chosen[at] = random.IntN(len(edits[at]))
		path, template := "/Owner.php", ownerFile
		if at > 4 {
			path, template = "/Part.php", partFile
		}
		edited = edited.With(edited.File(path).Edited(textOf(template)))
		for _, fn := range edited.File("/Owner.php").code.Funcs {
			if hasCounts(t, edited, fn, engine) {
				reused++
			}
		}
		if diff := cmp.Diff(factsOf(load()), factsOf(edited)); diff != "" {
			t.Fatalf("after edit %d, %v:\n%s", step, chosen, diff)
		}
	}
	if reused < 500 {
		t.Errorf("only %d results were reused", reused)
	}
	failOnFaults(t, "edits")
}

// hasCounts reports whether the counts of a function need no run.
func hasCounts(t *testing.T, s *Snapshot, fn *ir.Func, engine zend.Engine) bool {
	t.Helper()
	_, _, ok := runsForCounts.Find(s.program.Facts(t.Context()).Reader, runKey{fn: index.KeyOf(fn), engine: engine})
	return ok
}
