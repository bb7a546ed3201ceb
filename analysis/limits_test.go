package analysis

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/analysis/syntax"
)

var limitsFolder = flag.String("write-limits", "", "write the inputs of TestLimits to this folder instead of analysing them")

// numbered repeats a text, with # standing for 0, 1, 2 and so on.
func numbered(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

func nested(n int, open, middle, shut string) string {
	return numbered(n, open) + middle + strings.Repeat(shut, n)
}

// endlessWork is code that PHP would spend unbounded time or memory on, or that has more paths than can be listed.
func endlessWork() map[string]string {
	const deep = syntax.MaxDepth - 20
	return map[string]string{
		"endless loop":       `$x = []; while (true) { $x[] = new stdClass; }`,
		"endless goto":       `again: $x = [$x]; goto again;`,
		"endless generator":  `function g() { for (;;) { yield [new stdClass]; } } foreach (g() as $x) { $all[] = $x; }`,
		"endless recursion":  `function r($n) { return [r($n + 1), r($n + 2)]; } $x = r(0);`,
		"endless destructor": `class D { function __destruct() { new D; } } $x = new D; $x = null;`,
		"endless magic":      `class M { function __get($p) { return (new M)->$p; } } $x = (new M)->p;`,
		"huge range":         `$x = range(1, 1e9); $y = array_fill(0, 1000000000, $x); $z = str_repeat('ab', 1000000000);`,
		"doubling string":    `$x = 'ab'; for ($i = 0; $i < 200; $i++) { $x .= $x; } $y = 'ab';` + numbered(64, `$y = $y . $y;`),
		"doubling array":     `$x = [1]; for ($i = 0; $i < 200; $i++) { $x = array_merge($x, $x); } $y = [1];` + numbered(64, `$y = [...$y, ...$y];`),
		"doubling tree":      `$x = [new stdClass];` + numbered(200, `$x = [$x, $x];`) + `debug_zval_dump($x); $y = $x == [$x[0], $x[1]]; $n = count($x, 1);`,
		"unknown branches":   `$x = new stdClass;` + numbered(200, "if (rand()) { $v# = $x; $x->p# = [$x]; }\n"),
		"nested loops":       `$x = [];` + nested(200, "foreach (load() as $v#) {\n", `$x[] = $v0;`, "}"),
		"nested known loops": `$x = [];` + nested(200, "for ($i# = 0; $i# < 2; $i#++) {\n", `$x[] = $x;`, "}"),
		"nested finally":     `$x = [];` + nested(100, "try { if (rand()) { return; } work(); } finally {\n", `$x[] = 1;`, "}"),
		"finally in try":     `$x = [];` + nested(200, "try {\n", `work();`, "} finally { if (rand()) { return; } $x[] = 1; }"),
		"inheritance loop":   `$x = new A; $x->m(); $x->p = A::K; $y = $x instanceof I;`,
		"trait loop":         `$x = new UsesLoop; $x->m();`,
		"constant loop":      `$x = [Knot::P, Knot::Q, new Knot, FIRST];`,
		"linked list":        `$x = null; for ($i = 0; $i < 100000; $i++) { $n = new stdClass; $n->next = $x; $x = $n; } $n = null; gc_collect_cycles(); $y = $x; $x = $y = null;`,
		"filled array":       `$x = []; for ($i = 0; $i < 1000000; $i++) { $x[$i] = $i; }`,
		"filled map":         `$x = []; for ($i = 0; $i < 1000000; $i++) { $x["k$i"] = [$i]; }`,
		"emptied array":      `$x = range(0, 19999); for ($i = 0; $i < 20000; $i++) { unset($x[$i]); }`,
		"forked array":       `$x = []; for ($i = 0; $i < 50000; $i++) { $x["k$i"] = new stdClass; } while (more()) { if (rand()) { $x[] = 1; } else { $x = [$x]; } }`,
		"long function":      numbered(50_000/2, "$x = [new stdClass, #];\n$y = $x;\n"),
		"many variables":     numbered(3000, "$v# = [$x];\n"),
		"deep arrays":        `$x = ` + nested(deep/2, "[", "$y", "]") + ";",
		"deep blocks":        nested(deep/2, "if ($c) {", "$x = [$c];", "}"),
		"deep chain":         `$x = $y` + strings.Repeat("->p", deep) + ";",
		"deep closures":      `$x = ` + nested(deep/4, "fn() => ", "$y", "") + ";",
	}
}

const loopingDeclarations = `
class A extends B implements I { const K = parent::K; function m() { parent::m(); } }
class B extends A {}
interface I extends J {}
interface J extends I {}
trait T { use U; function m() { $this->n(); } }
trait U { use T { m as n; } }
class UsesLoop { use T; }
class Knot { const P = self::Q; const Q = [self::P]; public $p = self::P; }
const FIRST = SECOND, SECOND = FIRST;
`

// ordinaryFunction follows the hard code in each input, and must be analysed as if alone.
const ordinaryFunction = `
function ordinary() {
    $ring = new stdClass;
    $ring->self = $ring;
}
`

type hardInput struct{ name, text, refusal string }

func hardInputs() []hardInput {
	inputs := []hardInput{
		{"a million parentheses", "<?php $x = " + strings.Repeat("(", 1e6) + "1" + strings.Repeat(")", 1e6) + ";", "limit"},
		{"a million open brackets", "<?php $x = " + strings.Repeat("[", 1e6), "limit"},
		{"100 MB", "<?php\n" + strings.Repeat("$x = [1];\n", 10<<20), "larger than the limit"},
	}
	for name, code := range endlessWork() {
		code += "\n$last = [$x]; xdebug_debug_zval('x', 'last');\n"
		inputs = append(inputs,
			hardInput{name: name + " in a script", text: "<?php\n" + code + loopingDeclarations + ordinaryFunction},
			hardInput{name: name + " in a function", text: "<?php\nfunction hard() {\n" + code + "}" + loopingDeclarations + ordinaryFunction})
	}
	slices.SortFunc(inputs, func(a, b hardInput) int { return strings.Compare(a.name, b.name) })
	return inputs
}

// TestLimits checks that every query ends on each hard input, with a result or with a refusal that names a limit.
func TestLimits(t *testing.T) {
	for _, input := range hardInputs() {
		t.Run(input.name, func(t *testing.T) {
			if *limitsFolder != "" {
				if err := os.WriteFile(filepath.Join(*limitsFolder, strings.ReplaceAll(input.name, " ", "-")+".php"), []byte(input.text), 0o600); err != nil {
					t.Fatal(err)
				}
				return
			}
			defer failOnFaults(t, input.name)
			s := open(t, input.text, "8.2")
			findings := s.findings()
			if input.refusal != "" {
				if !strings.Contains(s.file.Refusal(), input.refusal) || len(findings) != 1 || !strings.Contains(findings[0].Message, input.refusal) {
					t.Errorf("refusal %q and findings %v, want one that mentions %q", s.file.Refusal(), findings, input.refusal)
				}
				return
			}
			closer := strings.Index(input.text, "$ring->self")
			if !slices.ContainsFunc(findings, func(f facts.Finding) bool { return f.Code == facts.CodeCycleLeak && f.Start == closer }) {
				t.Errorf("the ordinary function lost its finding; the refusal is %q", s.file.Refusal())
			}
			if got := s.hintsByLine()[s.file.Line(closer)]; got != "$ring rc 2 · cycle" {
				t.Errorf("the ordinary function's hint is %q", got)
			}
			last := strings.Index(input.text, "$last")
			graph := s.graph(last)
			if graph == nil || len(graph.Nodes) == 0 && graph.Remark == "" {
				t.Fatalf("the graph has neither nodes nor a reason: %+v", graph)
			}
			if len(graph.Nodes) > 0 && (s.hover(last) == nil || strings.HasSuffix(input.name, "script") && len(s.dump()) == 0) {
				t.Error("a statement that has a graph has no hover, or no dump follows it")
			}
		})
	}
}
