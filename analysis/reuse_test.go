package analysis

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zvalens/analysis/facts"
	"zvalens/analysis/growth"
	"zvalens/analysis/index"
)

// circle is classes that each call the next, so that all are one recursion, and each of which has a ring to search for.
type circle struct {
	t        *testing.T
	texts    map[string]string
	snapshot *Snapshot
}

const circleSize = 300

func newCircle(t *testing.T) *circle {
	c := &circle{t: t, texts: map[string]string{}}
	for i := range circleSize {
		c.texts[fmt.Sprintf("/C%d.php", i)] = fmt.Sprintf(`<?php final class C%d {
			public $kept, $part;
			function pass($item, $n) { /*typed*/ if ($n) { C%d::enter($item, $n); } }
			static function enter($item, $n) { (new self)->pass($item, $n); }
			function tie($other) { $other->part = $this; $this->part = $other; $this->pass($other, 1); $other->part = null; }
		}`, i, (i+1)%circleSize)
	}
	c.texts["/user.php"] = "<?php function user() { $o = new stdClass; C0::enter($o, 1); }"
	c.snapshot = c.load()
	return c
}

func (c *circle) load() *Snapshot {
	var files []*File
	for path, text := range c.texts {
		files = append(files, Parse(path, []byte(text)))
	}
	return new(Snapshot).With(files...)
}

func (c *circle) set(path, text string) {
	c.texts[path] = text
	c.snapshot = c.snapshot.With(Parse(path, []byte(text)))
}

// pass returns all findings and summaries, and how many summaries and searches are not those of some earlier pass.
func (c *circle) pass(s *Snapshot, seen map[any]bool) (all map[string]string, redone int) {
	all, engine := map[string]string{}, engineOf(c.t, "8.2")
	note := func(result any) {
		if !seen[result] {
			seen[result] = true
			redone++
		}
	}
	for path := range c.texts {
		findings, _ := s.Findings(c.t.Context(), path, engine)
		all[path] = describeFindings(findings)
		request := s.program.Facts(c.t.Context())
		for _, fn := range s.File(path).code.Funcs {
			summary := request.Summary(fn)
			note(summary)
			all[path] += fmt.Sprintln(summary.Links, summary.Escapes, summary.Does, request.IsNominated(fn))
			if _, trace, ok := searches.Find(request.Reader, searchKey{root: index.KeyOf(fn), engine: engine}); ok {
				note(trace)
			}
		}
	}
	return all, redone
}

func TestAnEditRedoesOnlyWhatReadIt(t *testing.T) {
	c, seen := newCircle(t), map[any]bool{}
	_, first := c.pass(c.snapshot, seen)
	if first < 2*circleSize {
		t.Fatalf("the first pass has only %d results", first)
	}
	original := c.texts["/C7.php"]
	typed := func(code string) string { return strings.Replace(original, "/*typed*/", code, 1) }
	for _, edit := range []struct {
		path, text string
		isSmall    bool
	}{
		{"/C7.php", typed(" "), true},
		{"/C7.php", typed("$m = $n + 1;"), true},
		{"/view.php", "<?php echo C7::enter($title, 0);", true},
		{"/C7.php", strings.Replace(original, "public", "function added() {} public", 1), true},
		{"/Other.php", "<?php class Other { function pass($item, $n) {} }", true},
		{"/C7.php", typed("$item->self = $n;"), false},
		{"/C7.php", original, false}, // the rest of the recursion would hand that link back
	} {
		c.set(edit.path, edit.text)
		got, redone := c.pass(c.snapshot, seen)
		want, _ := c.pass(c.load(), map[any]bool{})
		if diff := cmp.Diff(want, got); diff != "" || (redone < first/50) != edit.isSmall {
			t.Fatalf("after %s\n%d of %d results were redone, and differ so:\n%s", edit.text, redone, first, diff)
		}
	}
	failOnFaults(t, "circle")
}

func TestAJobIsRunAgainOnlyAfterAnEditToWhatItRan(t *testing.T) {
	const keys = "<?php class Keys { function of($m) { return md5($m); /*run*/ } function other() { /*unrun*/ } }"
	engine := engineOf(t, "8.2")
	snapshot := new(Snapshot).With(Parse("/keys.php", []byte(keys)), Parse("/work.php", []byte(`<?php
		class Worker { private $all = []; function run(Keys $keys) { while (true) { $this->all[$keys->of(receive())] = 1; } } }`)))
	grown := func() *growth.Growth { return snapshot.checker(t.Context(), engine).Jobs.Outcomes()[0].Growths[0] }
	for _, edit := range []struct {
		path, text string
		isKept     bool
	}{
		{"/keys.php", strings.Replace(keys, "/*unrun*/", "$made = new stdClass;", 1), true},
		{"/view.php", "<h1><?php echo $keys->of($title); ?></h1>", true},
		{"/keys.php", strings.Replace(keys, "md5", "sha1", 1), false},
	} {
		before := grown()
		snapshot = snapshot.With(Parse(edit.path, []byte(edit.text)))
		if isKept := grown() == before; isKept != edit.isKept {
			t.Errorf("after %s, the run is kept: %v", edit.text, isKept)
		}
	}
}

func TestAHintFollowsTheSettings(t *testing.T) {
	s := open(t, "<?php class Importer { private $rows = []; function import($row) { $this->rows[] = $row; } }", "8.2")
	for _, jobs := range [][]facts.Pattern{{{Regexp: regexp.MustCompile("Importer::import")}}, nil} {
		s.snapshot = s.snapshot.In(facts.Project{Jobs: jobs})
		if hints := fmt.Sprint(s.hints()); strings.Contains(hints, "grows") != (jobs != nil) {
			t.Errorf("with the jobs %v, the hints are %s", jobs, hints)
		}
	}
}

func TestAFindingFollowsTheLastPlaceThatMakesAService(t *testing.T) {
	maker := Parse("/maker.php", []byte("<?php function make() { return new Audit(); }"))
	s := open(t, `<?php
		class Audit { private array $notes = []; function note($id) { $this->notes[$id] = 1; } }
		class Importer { function __construct(private Audit $audit) {} function import($row) { $this->audit->note($row->id); } }`, "8.2", maker)
	s.snapshot = s.snapshot.In(facts.Project{Jobs: []facts.Pattern{{Regexp: regexp.MustCompile("Importer::import")}}, Packages: []string{"hyperf/di"}})
	before := describeFindings(s.findings())
	maker = maker.Edited([]byte("<?php function make() { return null; }"))
	s.snapshot = s.snapshot.With(maker)
	after := describeFindings(s.findings())
	s.snapshot = s.snapshot.Beside(maker)
	if fresh := describeFindings(s.findings()); after != fresh || after == before {
		t.Errorf("before: %s\nafter: %s\nin a new snapshot: %s", before, after, fresh)
	}
}

func TestRingWordsStayWhileTheyAreWorkedOutAgain(t *testing.T) {
	text := "<?php\nfunction long() {\n$o = new stdClass;\n$o->self = $o;\n" + numbered(longFunction, "$n = #;\n") + "}"
	s := open(t, text, "8.2")
	s.hints()
	s = s.edited(strings.Replace(text, "{\n", "{ $n = 1;\n", 1))
	hints, complete, err := s.snapshot.PromptHints(t.Context(), samplePath, facts.Span{End: len(s.file.Text())}, s.engine, Instant)
	if s.check(err); complete || !cmp.Equal(hints, s.hints()) || !strings.Contains(fmt.Sprint(hints), "leaked") {
		t.Errorf("the hints are %v; complete: %v", hints, complete)
	}
}
