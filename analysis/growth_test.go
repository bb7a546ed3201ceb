package analysis_test

import (
	"slices"
	"strings"
	"testing"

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
	engine, err := zend.NewEngine("8.2", false)
	if err != nil {
		t.Fatal(err)
	}
	snapshot := new(analysis.Snapshot).With(analysis.Parse("/a.php", []byte(growthPrelude+source)))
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
		`$k = $m->id(); $this->a[$k][] = $m; if (count($this->a[$k]) > 9) { array_shift($this->a[$k]); }`:           false,
		`foreach ($q->free() as $slot) { $this->a[] = $slot; } if ($m->isBig()) { continue; } array_pop($this->a);`: false,
		`$this->a[date('D H')] = $m;`:                                                                 false,
		`$this->a[date('Y-m-d H:i')] = $m;`:                                                           true,
		`if (in_array($m->kind, ['a', 'b'], true)) { $this->a[$m->kind] = $m; }`:                      false,
		`if (isset($this->routes[$m->kind])) { $this->a[$m->kind] = $m; }`:                            false,
		`if (!isset($this->routes[$m->kind])) { $this->a[$m->kind] = $m; }`:                           true,
		`switch ($m->kind) { case 'a': case 'b': $this->a[$m->kind] = $m; }`:                          false,
		`$this->a[$this->n++] = $m; if ($this->n > 7) { $this->n = 0; }`:                              false,
		`$this->a[$this->n++] = $m;`:                                                                  true,
		`if (count($this->a) < 100) { $this->a[] = $m; }`:                                             false,
		`if ($m->isBig()) { $this->a[$m->id()] = 1; } else { unset($this->a[substr($m->id(), 4)]); }`: false,
	} {
		_, _, findings := growthOf(t, `class W { private array $a = []; private int $n = 0; function __construct(private array $routes) {} function run(Queue $q): void { while ($m = $q->next()) { `+body+` } } }`)
		if grows != (len(findings) == 1 && findings[0].Severity == facts.Warning) || !grows && len(findings) > 0 {
			t.Errorf("%s: want growth %v, got %v", body, grows, findings)
		}
	}
}

func TestLoopsThatAreNoJobs(t *testing.T) {
	for _, method := range []string{
		`function f(SplQueue $todo, Queue $q): void { while (!$todo->isEmpty()) { $todo->dequeue(); $this->a[] = $q->next(); } }`,
		`function f(Lexer $lexer): void { while ($lexer->has(',')) { $lexer->skip(); $this->a[] = 1; } }`,
		`function f(array $todo): void { while ($todo) { $this->take($todo); } } function take(&$todo) { sleep(1); $this->a[] = array_pop($todo); }`,
		`function f(Queue $q): array { $all = []; while ($m = $q->next()) { $all[] = $m; } return $all; }`,
		`function f(Queue $q): void { for ($i = 0; $i < 9; $i++) { $this->a[] = $q->next(); } }`,
	} {
		if _, _, findings := growthOf(t, `class W { private array $a = []; `+method+` }`); len(findings) > 0 {
			t.Errorf("%s: %s", method, findings[0].Message)
		}
	}
}

func TestTheGraphLeadsFromTheJobToTheHolder(t *testing.T) {
	snapshot, engine, findings := growthOf(t, `class Bus { public array $all = []; function add($m) { $this->all[] = $m; } }
function work(Queue $q) { $bus = new Bus(); while ($m = $q->next()) { $bus->add($m); } }`)
	if len(findings) != 1 {
		t.Fatal(findings)
	}
	graph, err := snapshot.Graph(t.Context(), "/a.php", findings[0].Start, engine)
	if err != nil {
		t.Fatal(err)
	}
	var way []string
	for _, node := range graph.Nodes {
		if strings.HasPrefix(node.ID, "growth") {
			way = append(way, node.Label)
		}
	}
	if got, want := strings.Join(way, " > "), "each job of the loop in work > Bus > Bus::$all > a Message"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
