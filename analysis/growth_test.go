package analysis_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

const growthPrelude = `<?php
interface Queue { function next(): ?Message; function send($what): void; function free(): array; }
abstract class Message { public string $kind; abstract function id(): string; abstract function isBig(): bool; }
`

func growthOf(t *testing.T, source string) (*analysis.Snapshot, zend.Engine, []facts.Finding) {
	t.Helper()
	return growthIn(t, facts.Project{}, source)
}

func growthIn(t *testing.T, project facts.Project, source string) (*analysis.Snapshot, zend.Engine, []facts.Finding) {
	t.Helper()
	engine, err := zend.NewEngine("8.2", false)
	if err != nil {
		t.Fatal(err)
	}
	snapshot := new(analysis.Snapshot).In(project).With(analysis.Parse("/a.php", []byte(growthPrelude+source)))
	findings, err := snapshot.Findings(t.Context(), "/a.php", engine)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot, engine, slices.DeleteFunc(findings, func(f facts.Finding) bool { return f.Code != facts.CodeGrowth && f.Code != facts.CodeIncomplete })
}

func TestWhatGrowsInALoop(t *testing.T) {
	for body, grows := range map[string]bool{
		`$this->a[$m->id()] = 1;`:         true,
		`$this->a[count($this->a)] = $m;`: true,
		`$this->a[$m->id()] = 1; try { $q->send($m); unset($this->a[$m->id()]); } catch (Exception) {}`: true,
		`$this->a['all'][] = $m;`:       true,
		`$this->a[get_class($m)] = $m;`: false,
		`$this->a[$m->id()] = 1; try { $q->send($m); } finally { unset($this->a[$m->id()]); }`:                      false,
		`if ($m->isBig()) { $this->a[] = $m; } $q->send(1); if ($m->isBig()) { array_pop($this->a); }`:              false,
		`$k = $m->id(); $this->a[$k][] = $m; if (count($this->a[$k]) > 9) { array_shift($this->a[$k]); }`:           true,
		`foreach ($q->free() as $slot) { $this->a[] = $slot; } if ($m->isBig()) { continue; } array_pop($this->a);`: false,
		`$this->a[date('D H')] = $m;`:                                                                    false,
		`$this->a[date('Y-m-d H:i')] = $m;`:                                                              true,
		`if (in_array($m->kind, ['a', 'b'], true)) { $this->a[$m->kind] = $m; }`:                         false,
		`if (isset($this->routes[$m->kind])) { $this->a[$m->kind] = $m; }`:                               false,
		`if (!isset($this->routes[$m->kind])) { $this->a[$m->kind] = $m; }`:                              true,
		`switch ($m->kind) { case 'a': case 'b': $this->a[$m->kind] = $m; }`:                             false,
		`$this->a[$this->n++] = $m; if ($this->n > 7) { $this->n = 0; }`:                                 false,
		`$id = $m->id(); $this->a[$id[0]] = $m;`:                                                         false,
		`$this->a[substr(md5($m->id()), 0, 2)] = $m;`:                                                    false,
		`$this->a[substr(md5($m->id()), 0, 12)] = $m;`:                                                   true,
		`$this->a[random_int(0, 99)] = $m;`:                                                              false,
		`$this->a[mt_rand()] = $m;`:                                                                      true,
		`$this->a[min(10, (int) $m->id())] = $m;`:                                                        false,
		`$this->a[(int) log((int) $m->id(), 2)] = $m;`:                                                   false,
		`$this->a[(new DateTime($m->id()))->format('N')] = $m;`:                                          false,
		`$k = $m->kind; if ($k !== 'a' && $k !== 'b') { continue; } $this->a[$k] = $m;`:                  false,
		`$k = $m->kind; if ($k === '' || $k === 'guest') { continue; } $this->a[$k] = $m;`:               true,
		`$k = $m->kind; $this->a[$k] = match ($k) { 'a' => 1, 'b' => 2 };`:                               false,
		`if (array_key_exists($m->kind, $this->routes)) { $this->a[$m->kind] = $m; }`:                    false,
		`if (!array_key_exists($m->kind, $this->a)) { $this->a[$m->kind] = $m; }`:                        true,
		`$k = $m->kind; $this->a[$k] = match ($k) { 'a' => 1, default => throw new Exception };`:         false,
		`$k = $m->kind; $this->a[$k] = match ($k) { 'a' => 1, default => 2 };`:                           true,
		`array_unshift($this->a, $m); array_splice($this->a, 50);`:                                       false,
		`$this->a[] = $m; usort($this->a, fn ($x, $y) => $x->kind <=> $y->kind);`:                        true,
		`$this->a[$m->kind][] = $m; if ($m->isBig()) { unset($this->a[$m->kind]); }`:                     false,
		`$this->text .= $m->id(); $lines = explode("\n", $this->text); $this->text = array_pop($lines);`: false,
		`$this->text .= $m->id();`:                                                                       true,
		`$this->bag[] = $m; if (count($this->bag) > 9) { $this->bag = new ArrayObject; }`:                false,
		`$this->bag[] = $m;`: true,
		`$ok = isset($this->routes[$m->kind]) && $m->isBig(); if ($ok) { $this->a[$m->kind] = $m; }`:                                           false,
		`$ok = isset($this->routes[$m->kind]) || $m->isBig(); if ($ok) { $this->a[$m->kind] = $m; }`:                                           true,
		`$route = $this->routes[$m->kind] ?: []; if (empty($route['to'])) { continue; } $this->a[$m->kind] = $m;`:                              false,
		`$route = $this->routes[$m->kind] ?: []; $q->send($route); $this->a[$m->kind] = $m;`:                                                   true,
		`$route = $this->routes[$m->kind]; $q->send($route['to']); $this->a[$m->kind] = $m;`:                                                   false,
		`$to = null; if (isset($this->routes[$m->kind])) { $to = $q->free(); } if ($to) { $this->a[$m->kind] = $m; }`:                          false,
		`if (isset($this->routes[strtolower($m->kind)])) { $this->a[$m->kind] = $m; }`:                                                         false,
		`if (isset($this->routes[substr($m->kind, 0, 9)])) { $this->a[$m->kind] = $m; }`:                                                       true,
		`$k = md5($m->kind); if (isset($this->routes[$m->kind])) { $this->a[$k] = $m; }`:                                                       false,
		`if ($q->accepts($m->id())) { $this->a[$m->id()] = 1; }`:                                                                               true,
		`$id = $m->id(); if (isset($this->a[$id][$m->kind])) { ++$this->a[$id][$m->kind]; }`:                                                   false,
		`$id = $m->id(); if (!empty($this->a[$id][$id][0])) { --$this->a[$id][$id][0]; }`:                                                      false,
		`$id = $m->id(); if (!isset($this->a[$id][0])) { ++$this->a[$id][0]; }`:                                                                true,
		`$i = $m->id(); $j = $m->kind; $ok = isset($this->routes[$i][$j]) && $m->isBig(); if ($ok) { $this->a[$i][$j] = 1; }`:                  false,
		`$i = $m->id(); $j = $m->kind; $ok = isset($this->routes[$i][$j]) && $this->routes[$i][$j] > 0; if ($ok) { --$this->routes[$i][$j]; }`: false,
		`$i = $m->id(); $j = $m->kind; $ok = isset($this->routes[$i]) && $m->isBig(); if ($ok) { $this->a[$i][$j] = 1; }`:                      true,
		`$this->a[$this->n++] = $m;`:                      true,
		`if (count($this->a) < 100) { $this->a[] = $m; }`: false,
		`if ($m->isBig()) { $this->a[$m->id()] = 1; } else { unset($this->a[substr($m->id(), 4)]); }`: false,
	} {
		_, _, findings := growthOf(t, `class W { private array $a = []; private int $n = 0; private string $text = ''; function __construct(private array $routes, private $bag = null) { $this->bag = new ArrayObject; } function run(Queue $q): void { while ($m = $q->next()) { `+body+` } } }`)
		if grows != (len(findings) == 1 && findings[0].Severity == facts.Warning) || !grows && len(findings) > 0 {
			t.Errorf("%s: want growth %v, got %v", body, grows, findings)
		}
	}
}

func TestADepthInAnUnknownObjectIsNoCounter(t *testing.T) {
	_, _, findings := growthOf(t, `class S { public $a = []; public int $d = 0; function enter() { $this->d++; } function leave() { $this->d--; } }
function work(Queue $q, S $s) { while ($m = $q->next()) { $s->a[$s->d] = $m; $s->enter(); $s->leave(); } }`)
	if len(findings) > 0 {
		t.Error(findings[0].Message)
	}
}

func TestAFindingNamesTheRemoverThatIsNotCalled(t *testing.T) {
	_, _, findings := growthOf(t, `class Enclosure {}
class Memo { static $all = []; static function of($k) { return self::$all[$k] ??= new Enclosure; } static function forget() { self::$all = []; } }`)
	if len(findings) != 1 || !strings.Contains(findings[0].Message, "until Memo::forget() removes it") {
		t.Errorf("got %v", findings)
	}
}

func TestAFindingNamesARemoverThatFilters(t *testing.T) {
	_, _, findings := growthOf(t, `class Bus { public $all = []; function off($gone) { $this->all = array_filter($this->all, fn ($f) => $f !== $gone); } }
function work(Queue $q, Bus $bus) { while ($m = $q->next()) { $bus->all[] = fn () => $m; } }`)
	if len(findings) != 1 || !strings.Contains(fmt.Sprint(findings[0].Related), "Bus::off() would remove it here") {
		t.Errorf("got %v", findings)
	}
}

func TestEveryEndlessLoopIsAJob(t *testing.T) {
	for _, loop := range []string{"while (true) { %s }", "while (1) { %s }", "for (;;) { %s }", "do { %s } while (true);"} {
		code := fmt.Sprintf(loop, `$m = $q->reserve(); $this->a[] = $m;`)
		if _, _, findings := growthOf(t, `class W { private $a = []; function f($q) { `+code+` } }`); len(findings) != 1 {
			t.Errorf("%s has the findings %v", code, findings)
		}
	}
}

func TestLoopsThatAreNoJobs(t *testing.T) {
	for _, method := range []string{
		`function f(SplQueue $todo, Queue $q): void { while (!$todo->isEmpty()) { $todo->dequeue(); $this->a[] = $q->next(); } }`,
		`function f(Lexer $lexer): void { while ($lexer->has(',')) { $lexer->skip(); $this->a[] = 1; } }`,
		`function f(array $todo): void { while ($todo) { $this->take($todo); } } function take(&$todo) { sleep(1); $this->a[] = array_pop($todo); }`,
		`function f(Node $n): void { do { $this->a[] = 1; } while ($n = $n->parent()); }`,
		`function f(Queue $q): array { $all = []; while ($m = $q->next()) { $all[] = $m; } return $all; }`,
		`function f(Queue $q): void { $tries = 3; while ($tries--) { $this->a[] = $q->next(); sleep(1); } }`,
		`function f(Queue $q): void { for ($i = 0; $i < 9; $i++) { $this->a[] = $q->next(); } }`,
	} {
		if _, _, findings := growthOf(t, `class W { private array $a = []; `+method+` }`); len(findings) > 0 {
			t.Errorf("%s: %s", method, findings[0].Message)
		}
	}
}

func TestGrowthFollowsEditsThatChangeNoSummary(t *testing.T) {
	const worker = `class W { private $a = []; function run(Queue $q): void { while ($m = $q->next()) { $k = key_of($m); $this->a[$k] = 1; check($k); } } }`
	helpers := func(key, check string) []byte {
		return []byte(`<?php function key_of($m) { return ` + key + `($m->id()); } function check($k) { below($k); } function below($k) { ` + check + `($k); }`)
	}
	snapshot, engine, _ := growthOf(t, worker)
	file := analysis.Parse("/helpers.php", helpers("strlen", "trim"))
	for i, step := range []struct {
		key, check string
		findings   int
	}{{"strlen", "trim", 0}, {"md5", "trim", 1}, {"md5", "class_exists", 0}, {"md5", "trim", 1}, {"strlen", "trim", 0}} {
		file = file.Edited(helpers(step.key, step.check))
		snapshot = snapshot.With(file)
		if findings, err := snapshot.Findings(t.Context(), "/a.php", engine); err != nil || len(findings) != step.findings {
			t.Errorf("edit %d: want %d findings, got %v, %v", i, step.findings, findings, err)
		}
	}
}

func TestAJobSaysWhenALibraryIsTooDeepToFollow(t *testing.T) {
	var library strings.Builder
	library.WriteString("<?php class Log { private $all = []; function add($x) {")
	library.WriteString(strings.Repeat("$this->n = $this->n * 3 % 7;", 2000) + "$this->keep($x); } function keep($x) { $this->all[] = $x; } }")
	snapshot, engine, _ := growthOf(t, `function run(Queue $q, Log $log): void { while ($m = $q->next()) { $log->add($m); } }`)
	snapshot = snapshot.With(analysis.Parse("/vendor/log.php", []byte(library.String()))).In(facts.Project{Reports: func(path string) bool { return path == "/a.php" }})
	findings, err := snapshot.Findings(t.Context(), "/a.php", engine)
	if err != nil || len(findings) != 1 || !strings.Contains(findings[0].Message, "before its call of Log::keep()") {
		t.Errorf("the findings are %v, %v", findings, err)
	}
}

func TestWorkersAndTheirFixedTwins(t *testing.T) { checkTwins(t, "workers", facts.Warning) }

func TestImportsAndTheirFixedTwins(t *testing.T) { checkTwins(t, "imports", facts.Warning) }

func TestPackagesAndTheirFixedTwins(t *testing.T) { checkTwins(t, "packages", facts.Information) }

func checkTwins(t *testing.T, name string, severity facts.Severity) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	twins := regexp.MustCompile(`(?s)\{\{(.*?)\|(.*?)\}\}`)
	for _, worker := range archive.Files[1:] {
		for twin, grows := range map[string]bool{"$1": true, "$2": false} {
			source := string(archive.Files[0].Data) + twins.ReplaceAllString(string(worker.Data), twin)
			snapshot, engine, findings := growthIn(t, facts.Project{IsApplication: severity == facts.Warning}, source)
			all, _ := snapshot.Findings(t.Context(), "/a.php", engine)
			isBroken := slices.ContainsFunc(all, func(f facts.Finding) bool { return f.Code == facts.CodeSyntax })
			if isBroken || len(findings) > 0 != grows || grows && findings[0].Severity != severity {
				t.Errorf("%s: it grows: %v, but the findings are %v", worker.Name, grows, all)
			}
		}
	}
}

func TestAHoverDoesNotTryEachOfManyWrites(t *testing.T) {
	for writes, want := range map[int]string{8: "no write adds", 9: "in 9 places"} {
		source := `class Form { private array $parts = []; function fill($part) { ` + strings.Repeat(`$this->parts['a'] = $part; `, writes) + `} }`
		snapshot, engine, _ := growthOf(t, source)
		hover, err := snapshot.Hover(t.Context(), "/a.php", len(growthPrelude)+strings.Index(source, "parts"), engine)
		if err != nil || !strings.Contains(hover.Property.Growth.Verdict, want) {
			t.Errorf("%d writes: %v, %v", writes, hover.Property.Growth, err)
		}
	}
}
