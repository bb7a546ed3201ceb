package models_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/builtins"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
	"zvalens/analysis/models"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

var (
	phpBinary    = flag.String("php", "php", "the PHP, 7.4 or later, that judges the models of built-ins")
	callsPerLine = flag.Int("calls", 40, "how many calls to draw from each line of testdata/library")
	showDoubts   = flag.Bool("doubts", false, "print a call with an uncertain result for each line that has one")
)

// A call may use these variables. $k, $o and $v are also inside the arrays; strrev makes a counted string.
var (
	texts = strings.Split(`strrev('')|strrev('a')|strrev('e')|strrev('E')|strrev('7')|strrev('ee')|strrev('ea')|strrev('cba')|strrev('21')|`+
		`strrev(' xe A ')|strrev('eno,owt,,e')|strrev("\\'b/a<\n")|'Text'|''`, "|")
	lists = strings.Split(`[]|array_reverse([])|[$k]|[$k, $o]|[3, 1, 2, $n]|[$k, 'b' . $n, $k, 'a']|[$k => $o]|[$k => 1, 'b' => [$o], 5 => $k]|`+
		`[&$v, $o]|['b' => &$v, 2 => $k]|lone($k)|[2 => $k, 0 => $o]|[1 => $k, 2 => 4]|gap($k)|popped($k)|unkeyed($k)|`+
		`[[$k => $o, 'id' => 1], ['id' => $k], 3]|[0, '', null, $k]`, "|")
	samples = map[string][]string{
		"$s": texts, "$t": texts, "$a": lists, "$b": lists,
		"$x": {"null", "true", "false", "0", "-12", "2.5", "3.0", "$k", "strrev('21')", "$o", "[$k]", "[]"},
		"$i": {"0", "1", "2", "3", "-1", "-2", "17"}, "$j": {"0", "1", "2", "-1", "9"},
	}
	variable     = regexp.MustCompile(`\$[stabxij]\b`)
	alternatives = regexp.MustCompile(`\{\{(.*?)\}\}`)
	incidental   = regexp.MustCompile(`#\d+| packed`)
)

const prelude = `<?php
class Thing {}
class Pair { public $left; protected $right; function __construct($v) { $this->left = $this->right = $v; } function get() {} }
class Heir extends Pair {}
function lone($k) { $a = [$k, 2]; $r = &$a[0]; return $a; }
function gap($k) { $a = [1, $k, 3]; unset($a[0]); return $a; }
function popped($k) { $a = [$k, 2, 3]; unset($a[2]); return $a; }
function unkeyed($k) { $a = ['x' => 1, $k]; unset($a['x']); return $a; }
`

// draw returns the body of a function that runs one instance of a line and dumps all that it touched.
func draw(line string, random *rand.Rand) (call, body string) {
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	call = alternatives.ReplaceAllStringFunc(line, func(s string) string { return pick(strings.Split(s[2:len(s)-2], "|")) })
	setup, names := "", slices.Compact(slices.Sorted(slices.Values(variable.FindAllString(call, -1))))
	for _, name := range names {
		setup += name + " = " + pick(samples[name]) + "; "
	}
	if !strings.HasSuffix(line, ";") {
		call = "$r = " + call + ";"
	}
	// PHP 7 prints an interned string as one with a single holder, so each element gets a second.
	return setup + call, "$n = 5; $k = 'key' . $n; $v = 'val' . $n; $o = new Thing; $r = null; " + setup + call +
		" if (is_array($r)) { foreach ($r as $kept[]) {} } DUMP(" + strings.Join(append(names, "$r, $k, $v, $o"), ", ") + ");"
}

func realPHP(t *testing.T) (run func(program string) string, engine zend.Engine) {
	t.Helper()
	if _, err := exec.LookPath(*phpBinary); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	run = func(program string) string {
		command := exec.CommandContext(t.Context(), *phpBinary, "-n", "-d", "error_reporting=E_ERROR|E_PARSE|E_COMPILE_ERROR")
		command.Stdin = strings.NewReader(program)
		out, err := command.Output()
		if err != nil {
			t.Fatalf("php: %v: %s", err, out[max(len(out)-400, 0):])
		}
		return string(out)
	}
	engine, err := zend.NewEngine(run(`<?php echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;`), false)
	if err != nil {
		t.Fatal(err)
	}
	return run, engine
}

type noSource struct{}

func (noSource) Text(*ir.File) []byte     { return make([]byte, 1<<12) }
func (noSource) Line(*ir.File, int32) int { return 1 }

func worldOf(program string, engine zend.Engine) (interp.World, *ir.File) {
	file := ir.Compile("/case.php", syntax.Parse([]byte(program)))
	files := (*index.Index)(nil).With(map[string]*ir.File{file.Path: file})
	return interp.World{Index: files, Engine: engine, Library: models.Library{}, Source: noSource{}}, file
}

// runBothWays runs a program for its counts and for its rings, and lets a panic through.
func runBothWays(ctx context.Context, program string, engine zend.Engine) error {
	world, file := worldOf(program, engine)
	_, err := interp.Output(ctx, world, file)
	fn := world.Index.Func("f", file)
	facts := holds.New(world.Index, memo.Start(false)).Facts(ctx)
	searched := func(root *ir.Func) error { // going through itself, it is searched to its end
		if err := search.Run(ctx, world, facts, search.Query{Root: root, Through: []*ir.Func{root}}).Err; !errors.Is(err, search.ErrUndecided) {
			return err
		}
		return nil
	}
	return errors.Join(err, interp.Observe(ctx, world, fn, fn, nil), searched(fn), searched(file.Main))
}

// TestModelsMatchPHP draws calls from each line of testdata/library. No certain dump may differ from
// PHP's, and on PHP 8.2 every line must be certain at least half the time.
func TestModelsMatchPHP(t *testing.T) {
	run, engine := realPHP(t)
	paths, _ := filepath.Glob("testdata/library/*.txt")
	if len(paths) == 0 {
		t.Fatal("no calls in testdata/library")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var lines, calls, bodies []string
			program, random := prelude, rand.New(rand.NewPCG(1, 1))
			for line := range strings.Lines(string(text)) {
				seen := map[string]bool{}
				for range *callsPerLine {
					if call, body := draw(strings.TrimSpace(line), random); !seen[call] {
						seen[call], lines, calls, bodies = true, append(lines, line), append(calls, call), append(bodies, body)
					}
				}
			}
			var cases strings.Builder
			for _, body := range bodies {
				fmt.Fprintf(&cases, "gc_collect_cycles(); try { (function () { %s })(); } catch (Throwable $e) {} echo \"\\x1e\";\n", body)
			}
			outputs := strings.Split(run(program+strings.ReplaceAll(cases.String(), "DUMP", "debug_zval_dump")), "\x1e")
			judge(t, engine, lines, calls, bodies, outputs)
		})
	}
}

func judge(t *testing.T, engine zend.Engine, lines, calls, bodies, outputs []string) {
	t.Helper()
	type tally struct {
		exact, all     int
		wrong, doubted string
	}
	tallies, exact, all := map[string]tally{}, 0, 0
	for i, body := range bodies {
		if outputs[i] == "" { // it threw
			continue
		}
		program := prelude + "(function () { " + strings.ReplaceAll(body, "DUMP", "debug_zval_dump") + " })();"
		world, file := worldOf(program, engine)
		dumps, err := interp.NativeOutput(t.Context(), world, file)
		if err != nil {
			t.Fatalf("%s: %v", calls[i], err)
		}
		rest, row, certain := incidental.ReplaceAllString(outputs[i], ""), tallies[lines[i]], len(dumps) > 0
		for _, dump := range dumps {
			var actual string
			actual, rest = firstValue(rest)
			predicted := incidental.ReplaceAllString(dump.Text, "")
			if certain = certain && dump.Certain; dump.Certain && predicted != actual && row.wrong == "" {
				row.wrong = fmt.Sprintf("%s\n  predicted %s\n  real      %s", calls[i], oneLine(predicted), oneLine(actual))
			}
		}
		if len(dumps) == 0 {
			row.wrong = cmp.Or(row.wrong, calls[i]+" is predicted to throw")
		}
		if row.all, all = row.all+1, all+1; certain {
			row.exact, exact = row.exact+1, exact+1
		} else {
			row.doubted = calls[i]
		}
		tallies[lines[i]] = row
	}
	for _, line := range slices.Compact(lines) {
		switch row := tallies[line]; {
		case row.wrong != "":
			t.Error(row.wrong)
		case engine.Version() == "8.2" && (row.all == 0 || 2*row.exact < row.all), *showDoubts && row.doubted != "":
			t.Errorf("only %d of %d are exact: %s", row.exact, row.all, cmp.Or(row.doubted, line))
		}
	}
	t.Logf("%s: %d of %d calls are exact", engine, exact, all)
}

var dumpStart = regexp.MustCompile(`\n(NULL|bool\(|int\(|float\(|string\(|array\(|object\(|resource\(|reference )`)

// firstValue splits the first value off what debug_zval_dump() has printed for several.
func firstValue(text string) (first, rest string) {
	if at := dumpStart.FindStringIndex(text); at != nil {
		return text[:at[0]+1], text[at[0]+1:]
	}
	return text, ""
}

func oneLine(dump string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(dump), " "), "refcount", "rc")
}

// callees returns code that ends in the name of a modelled function, or of a method of a modelled class.
func callees() (names []string) {
	for _, name := range slices.Concat(models.Modelled(), interp.Intrinsics()) {
		if builtins.Function(name) != nil {
			names = append(names, "$o->p = "+name)
		}
	}
	for class, fill := range map[string]string{
		"arrayobject": "$c[] = $o;", "arrayiterator": "$c[] = $o;", "spldoublylinkedlist": "$c[] = $o;", "splfixedarray": "$c->setSize(2);",
		"splobjectstorage": "$c[$o] = $k;", "weakmap": "$c[$o] = $k;", "splpriorityqueue": "$c->insert($o, $unknown);",
	} {
		for method := range builtins.ClassNamed(class).Methods {
			names = append(names, fmt.Sprintf("$c = new %s; %s $passes = 0; foreach ($c as $key => $e) if (++$passes < 3) $o->p = $c->%s", class, fill, method))
		}
	}
	slices.Sort(names)
	return names
}

// TestModelsTakeAnyArguments calls every model as half-typed code does: a panic or a hang fails it.
func TestModelsTakeAnyArguments(t *testing.T) {
	arguments := slices.Concat(texts[:4], lists[:10], strings.Split(`$unknown|$local|$list|$list|$o|null|true|-1|0|2|1.5|NAN|PHP_INT_MAX|-PHP_INT_MAX - 1|`+
		`1000000000|'%'|'%99999999999d'|'/(/'|'/e*/'|'strlen'|'array_map'|fn ($v) => $v|function (&$v) use (&$list) { $list = 1; }|`+
		`fn ($v) => $unknown ? [$v] : throw new Exception|fn () => missing()|new ArrayObject([1])|new WeakMap|range(1, 900)|str_repeat('e', 60000)`, "|"))
	random := rand.New(rand.NewPCG(2, 2))
	for _, name := range callees() {
		for round := range *callsPerLine / 5 {
			args := make([]string, min(round, 1+random.IntN(4)))
			for i := range args {
				args[i] = arguments[random.IntN(len(arguments))]
			}
			body := fmt.Sprintf("$k = 'k' . 1; $o = new Thing; $list = [$o, $k, 2]; $local = $unknown ? [$o] : [1, 2]; %s(%s);", name, strings.Join(args, ", "))
			engine, _ := zend.NewEngine([]string{"5.6", "7.4", "8.2", "8.5"}[round%4], false)
			func() {
				defer func() {
					if cause := recover(); cause != nil {
						t.Errorf("%s on %s: %v", body, engine, cause)
					}
				}()
				if err := runBothWays(t.Context(), prelude+body+" function f($unknown) { "+body+" }", engine); err != nil {
					t.Errorf("%s on %s: %v", body, engine, err)
				}
			}()
		}
	}
}
