package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"zvalens/analysis/facts"
)

func TestStoppedRunKeepsWhatItFinished(t *testing.T) {
	loops := nested(60, "foreach (load() as $v#) {\n", "$x[] = $v0;\n", "}")
	text := "<?php\nfunction hard() {\n$first = new stdClass;\n" + loops + "$last = $first;\n}"
	s := open(t, text, "8.2")
	if hints := s.hintsByLine(); len(hints) != 2 || hints[3] != "$first rc 1" || !strings.HasPrefix(hints[4], "incomplete: it takes more steps") {
		t.Errorf("the hints are %v", hints)
	}
	if hover := s.hover(strings.Index(text, "$first")); hover.Count != "rc 1" {
		t.Errorf("before the loops, the hover is %+v", hover)
	}
	if hover := s.hover(strings.Index(text, "$last")); hover.Count != "" || !strings.Contains(hover.Why, "incomplete") {
		t.Errorf("after the loops, the hover is %+v", hover)
	}
}

func TestLongIncludeCostsOnlyItself(t *testing.T) {
	boot := Parse("/boot.php", []byte("<?php\n"+numbered(3000, "if (option(#)) { $setting# = load(#); }\n")))
	s := open(t, "<?php\nfunction make() { return new stdClass; }\nrequire __DIR__ . '/boot.php';\n$made = make();\n", "8.2", boot)
	if hints := s.hintsByLine(); hints[4] != "$made rc 1" {
		t.Errorf("the hints are %v", hints)
	}
	failOnFaults(t, "include")
}

func TestACancelledRequestDoesNotWaitForTheParser(t *testing.T) {
	s := open(t, "<?php $a = [1];", "8.2")
	s.file.tree.Store(nil)
	s.file.parsing.Lock()
	defer s.file.parsing.Unlock()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.snapshot.Hover(ctx, samplePath, 7, s.engine); !errors.Is(err, context.Canceled) {
		t.Errorf("the hover gave %v", err)
	}
	if _, err := s.snapshot.Graph(ctx, samplePath, 7, s.engine); !errors.Is(err, context.Canceled) {
		t.Errorf("the graph gave %v", err)
	}
}

// pollCounter counts the looks at a context, which a run takes in step with its work.
type pollCounter struct {
	context.Context
	polls int
}

func (c *pollCounter) Err() error {
	c.polls++
	return nil
}

func TestClassesThatShareAPropertyNameDoNotMultiplyTheWork(t *testing.T) {
	polls := func(classes int) int {
		text := "<?php\n"
		for i := range classes {
			text += fmt.Sprintf("class C%d { public $parts = []; function add() { $this->parts[] = $this; } }\n", i)
		}
		s, ctx := open(t, text, "8.2"), &pollCounter{Context: t.Context()}
		if findings, err := s.snapshot.Findings(ctx, samplePath, s.engine); err != nil || len(findings) != classes {
			t.Fatalf("%d classes have %d findings: %v", classes, len(findings), err)
		}
		return ctx.polls
	}
	if few, many := polls(20), polls(200); many > 15*few {
		t.Errorf("the context is looked at %d times for 20 classes, and %d times for 200", few, many)
	}
}

func TestAnswersAreReused(t *testing.T) {
	const text = `<?php
function first($a) { $b = $a; }
function second($c) { $d = $c; }
for ($i = 0; $i < 20000; $i++) { $all = [$i]; }
first($all);
second([$i]);
`
	s := open(t, text, "8.2")
	runsScript := func(query func(ctx context.Context)) bool {
		ctx := &pollCounter{Context: t.Context()}
		query(ctx)
		return ctx.polls > 50
	}
	hints := func(ctx context.Context) {
		_, _ = s.snapshot.Hints(ctx, samplePath, facts.Span{End: len(text)}, s.engine)
	}
	hover := func(name string) func(context.Context) {
		return func(ctx context.Context) {
			if hover, _ := s.snapshot.Hover(ctx, samplePath, strings.Index(text, name), s.engine); hover == nil || name != "$all" && len(hover.Calls) != 1 {
				t.Errorf("the hover of %s is %+v", name, hover)
			}
		}
	}
	if !runsScript(hints) || !runsScript(hover("$b")) || !runsScript(hover("$all")) {
		t.Error("a first request should run the script")
	}
	if runsScript(hints) || runsScript(hover("$b")) || runsScript(hover("$d")) || runsScript(hover("$all")) {
		t.Error("a later request has run the script again")
	}
}

func TestHintsOfAScreenAreThoseOfTheWholeRun(t *testing.T) {
	block := "$o# = new stdClass;\nforeach (load() as $v) {\ntry {\n$list = [$o#, $kept];\nif ($v) { continue; }\n$kept = $o#;\n} finally {\n$last = $list;\n}\n}\n"
	for _, text := range []string{"<?php\n" + numbered(20, block), "<?php\nfunction long() {\n" + numbered(20, block) + "}"} {
		whole := open(t, text, "8.2").hints()
		for end := 0; end < len(text); end += 97 {
			s := open(t, text, "8.2")
			screen, err := s.snapshot.Hints(t.Context(), samplePath, facts.Span{End: end}, s.engine)
			s.check(err)
			want := slices.DeleteFunc(slices.Clone(whole), func(h facts.Hint) bool { return h.Offset > end })
			if diff := cmp.Diff([][]facts.Hint{want, whole}, [][]facts.Hint{screen, s.hints()}, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("up to offset %d, and then all:\n%s", end, diff)
			}
		}
	}
}

func TestATopLevelEditKeepsResultsUnlessItDeclares(t *testing.T) {
	const text = `<?php
namespace App;
use Lib\{
    One,
};
const LIMIT = 1;
function make() { $x = new One; }
$f = function () { return 1; };
if ($a) { $b = [2]; }
`
	for _, c := range []struct {
		old, new string
		keeps    bool
	}{
		{"[2]", "[3, 4]", true}, {"if ($a)", "$c = 1;\n\nif ($a || $c)", true}, {"[2];", "[2;", true},
		{"One,", "Two as One,", false}, {"App", "Other", false}, {"LIMIT = 1", "LIMIT = 2", false},
		{"$b = [2];", "class One {}", false}, {"$b = [2];", "$b = new class {};", false}, {"if ($a)", "declare(strict_types=1); if ($a)", false},
	} {
		s := open(t, text, "8.2")
		s.hints()
		s = s.edited(strings.Replace(text, c.old, c.new, 1))
		if keeps := hasCounts(t, s.snapshot, s.file.code.Named[0], s.engine); keeps != c.keeps {
			t.Errorf("from %q to %q, results are kept: %v", c.old, c.new, keeps)
		}
	}
}

func TestAScriptFollowsAnEditOfWhatItIncludes(t *testing.T) {
	included := Parse("/lib.php", []byte("<?php $a = new stdClass;"))
	s := open(t, "<?php\nrequire __DIR__ . '/lib.php';\n$b = $a;", "8.2", included)
	before := s.hintsByLine()[3]
	s.snapshot = s.snapshot.With(included.Edited([]byte("<?php $a = $c = new stdClass;")))
	if after := s.hintsByLine()[3]; before != "$b $a rc 2" || after != "$b $a rc 3" {
		t.Errorf("the hint went from %q to %q", before, after)
	}
}

func TestPromptHintsDoNotWaitForTheWholeProgram(t *testing.T) {
	var chain strings.Builder
	for i := range 2 * int(Brief) / stepsPerLook {
		fmt.Fprintf(&chain, "function step%d($o) { step%d($o); }\n", i, i+1)
	}
	const text = "<?php\nfunction make() {\n$o = new stdClass;\n$o->self = $o;\nstep0(new ArrayObject);\n}\n"
	s := open(t, text, "8.2", Parse("/steps.php", []byte("<?php\n"+chain.String())))
	for _, want := range []string{"$o rc 2", "$o rc 2 · cycle"} {
		hints, complete, err := s.snapshot.PromptHints(t.Context(), samplePath, facts.Span{End: len(text)}, s.engine, Brief)
		if s.check(err); hintText(hints[1]) != want || complete != strings.Contains(want, "cycle") {
			t.Errorf("the hint is %q, want %q; complete: %v", hintText(hints[1]), want, complete)
		}
		s.hints()
	}
}

func TestPromptHintsRememberWhatGrew(t *testing.T) {
	const text = "<?php\nclass Log {\nstatic $all = [];\nstatic function add($line) {\nself::$all[] = $line;\n}\n}\n"
	s := open(t, text, "8.2")
	s.hints()
	s = s.edited(strings.Replace(text, "self::", "$n = 1;\nself::", 1))
	for _, wantsComplete := range []bool{false, true} {
		hints, complete, err := s.snapshot.PromptHints(t.Context(), samplePath, facts.Span{End: len(s.file.Text())}, s.engine, Instant)
		if s.check(err); complete != wantsComplete || hintText(hints[1]) != "$line rc n+2 · grows" {
			t.Errorf("the hints are %v; complete: %v", hints, complete)
		}
		s.hints()
	}
}

func TestWaitingForTheParserEndsNoAllowance(t *testing.T) {
	s := open(t, "<?php class A { public $f; function m() { $this->f = fn () => 1; } }", "8.2")
	s.file.tree.Store(nil)
	ctx := &allowance{t.Context(), int(Long)}
	if tree, err := s.file.awaitTree(ctx); tree == nil || err != nil || hasEnded(ctx) {
		t.Errorf("it has %d steps left: %v", ctx.steps, err)
	}
}

func TestAnEndlessLoopIsNotRunToTheEndOfTheBudget(t *testing.T) {
	const text = "<?php $all = []; while (true) { $all[] = new stdClass; }"
	s, ctx := open(t, text, "8.2"), &pollCounter{Context: t.Context()}
	if _, err := s.snapshot.Hints(ctx, samplePath, facts.Span{End: len(text)}, s.engine); err != nil || ctx.polls > 50 {
		t.Errorf("it looked at the context %d times: %v", ctx.polls, err)
	}
}

func TestAnEndlessLoopKeepsItsCounts(t *testing.T) {
	const text = `<?php
class Bus { public $all = []; function add($o) { $this->all[] = $o; } }
$bus = new Bus;
while (true) {
    $o = new stdClass;
    $bus->add($o);
}`
	if hints := open(t, text, "8.2").hintsByLine(); hints[5] != "$o rc 1" || !strings.HasPrefix(hints[6], "$o rc 2") {
		t.Errorf("the hints are %v", hints)
	}
}

func TestALoopThatDoesNotSettleCostsOnlyItsOwnVariables(t *testing.T) {
	var shifts strings.Builder
	for i := 20; i > 0; i-- {
		fmt.Fprintf(&shifts, "$v%d = $v%d; ", i, i-1)
	}
	text := "<?php\nfunction f($n) {\n$kept = new stdClass; $v0 = 1;\nwhile ($n--) { " + shifts.String() + "}\n$again = $kept;\n$v20 = [$n];\n}"
	if hints := open(t, text, "8.2").hintsByLine(); hints[5] != "$kept $again rc 2" || !strings.HasPrefix(hints[6], "$v20 rc 1") {
		t.Errorf("the hints are %v", hints)
	}
}

func TestAFunctionThatIsDeclaredTwiceIsNotGuessed(t *testing.T) {
	for include, want := range map[string]string{"": "", "require __DIR__ . '/stub.php';": "$x rc 1"} {
		s := open(t, "<?php "+include+"\nfunction f() {\n$x = make();\n}", "8.2",
			Parse("/stub.php", []byte("<?php function make() { return new stdClass; }")),
			Parse("/far/away/real.php", []byte("<?php function make() { return $GLOBALS['shared']; }")))
		if got := s.hintsByLine()[3]; got != want {
			t.Errorf("after %q the hint is %q", include, got)
		}
	}
}

func TestAGlobalThatUnseenCodeMayUnsetIsNotCounted(t *testing.T) {
	const text = "<?php\n$a = [1]; $b = &$a;\nunseen();\n$c = &$a;\n"
	other := Parse("/other.php", []byte("<?php function drop() { unset($GLOBALS['z']); }"))
	s := open(t, text, "8.2", other)
	if hint := s.hintsByLine()[4]; !strings.Contains(hint, "n+3") {
		t.Errorf("the hint is %q", hint)
	}
	for _, body := range []string{"unset($GLOBALS['b']);", "$GLOBALS['b'] = &$x;", "unset($GLOBALS[$name]);"} {
		s.snapshot = s.snapshot.With(other.Edited([]byte("<?php function drop() { " + body + " }")))
		if hint := s.hintsByLine()[4]; strings.Contains(hint, "3") {
			t.Errorf("with %s the hint is %q", body, hint)
		}
	}
}

func TestAHurriedRunIsFollowedByAWholeOne(t *testing.T) {
	const lines = unhurriedSteps / 3 // each takes more steps than that
	text := "<?php\nfunction make() { return new stdClass; }\nfunction long() {\n" +
		numbered(lines, "$kept = load(#);\n") + "$made = make();\n}"
	s := open(t, text, "8.2")
	wantLast := func(when, want string) (complete bool) {
		hints, complete, err := s.snapshot.PromptHints(t.Context(), samplePath, facts.Span{End: len(s.file.Text())}, s.engine, Instant)
		s.check(err)
		var got []string
		for _, hint := range hints {
			if s.file.Line(hint.Offset) > lines+3 {
				got = append(got, hintText(hint))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s the hints are %q", when, got)
		}
		return complete
	}
	wantLast("before any edit", "$made rc 1; freed $made")
	s = s.edited(strings.Replace(text, "= make();", "= make(); $typed = new stdClass;", 1))
	if wantLast("after an edit", "$typed rc 1; freed $typed") {
		t.Error("a hurried run is called complete")
	}
	s.hints()
	if !wantLast("after a whole run", "$made rc 1; $typed rc 1; freed $made $typed") {
		t.Error("the whole run is not called complete")
	}
}

func TestAHurriedRunIsKeptWhileTheTypingIsElsewhere(t *testing.T) {
	text := "<?php\nfunction short() { $a = 1; }\nfunction long() {\n" + numbered(unhurriedSteps, "$kept = load(#);\n") + "}"
	s := open(t, text, "8.2")
	var polls []int
	for _, typed := range []string{"$a = 12;", "$a = 123;"} {
		s = s.edited(strings.Replace(text, "$a = 1;", typed, 1))
		counter := &pollCounter{Context: t.Context()}
		_, complete, err := s.snapshot.PromptHints(counter, samplePath, facts.Span{End: len(s.file.Text())}, s.engine, Instant)
		if s.check(err); complete {
			t.Error("a hurried run is called complete")
		}
		polls = append(polls, counter.polls)
	}
	if polls[1]*2 > polls[0] {
		t.Errorf("the first and the second edit took %d looks at the context", polls)
	}
}

func TestAnEmptyFunctionElsewhereMayBeAStub(t *testing.T) {
	const caller = "<?php %s function f() {\n$x = new stdClass;\n$x = filter('name', $x);\n}"
	for _, c := range []struct {
		include, declaration string
		isFreed              bool
	}{
		{"", "function filter() {}", false},
		{"", "function filter($name, $value = null) { /* see the manual */ }", false},
		{"", "function filter() { return 1; }", true},
		{"require __DIR__ . '/other.php';", "function filter() {}", true},
	} {
		s := open(t, fmt.Sprintf(caller, c.include), "8.2", Parse("/other.php", []byte("<?php "+c.declaration)))
		if hint := s.hintsByLine()[3]; strings.Contains(hint, "freed") != c.isFreed {
			t.Errorf("%s %s: the hint is %q", c.include, c.declaration, hint)
		}
	}
}
