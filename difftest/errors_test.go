package difftest

import (
	"fmt"
	"strings"
	"testing"

	"zvalens/analysis/interp"
)

const errorDeclarations = `class Typed { public int $n = 0; public ?Typed $next = null; public array $unset;
	public readonly int $once; private $hidden;
	function __construct() { $this->once = 1; } function none() {} function again($held) { $this->once = 2; } }
function takesInt(int $n) {}
function givesInt($n): int { return $n; }
function byRef(int &$n) {}`

// Each is the parameters of a function, a statement of it, and arguments on which that throws one of the engine's errors.
var errorCauses = [][3]string{
	{`int $n`, `100 % $n;`, `0`},
	{`int $n`, `$n % 0;`, `1`},
	{`int $n`, `$n % 0.5;`, `1`},
	{`float $n`, `1 / $n;`, `0`},
	{`int $n`, `1 << $n;`, `-1`},
	{`$n`, `$n + 1;`, `[]`},
	{`array $a, array $b`, `$a * $b;`, `[], []`},
	{`string $s`, `$s * 2;`, `'word'`},
	{`$n`, `-$n;`, `[]`},
	{`$n`, `~$n;`, `null`},
	{`$n`, `$n++;`, `[]`},
	{`$n`, `$n -= 1;`, `[]`},
	{`$o`, `'a' . $o;`, `new stdClass`},
	{`$o`, `"a $o b";`, `new stdClass`},
	{`$o`, `echo $o;`, `new stdClass`},
	{`$o`, `$r = (string) $o;`, `new stdClass`},
	{`Typed $t, $n`, `$t->n = $n;`, `new Typed, 'word'`},
	{`Typed $t, $n`, `$t->next = $n;`, `new Typed, new stdClass`},
	{`Typed $t, $n`, `$t->n = &$n;`, `new Typed, []`},
	{`Typed $t`, `$t->n += PHP_INT_MAX; $t->n++;`, `new Typed`},
	{`Typed $t`, `$r = $t->unset;`, `new Typed`},
	{`Typed $t`, `$t->again($held);`, `new Typed`},
	{`Typed $t`, `$t->next->n = 1;`, `new Typed`},
	{`Typed $t`, `$t->next->none();`, `new Typed`},
	{`object $t`, `$t->n = 'word';`, `new Typed`},
	{`object $t`, `$r = $t->hidden;`, `new Typed`},
	{`?Typed $t`, `$r = clone $t;`, `null`},
	{`array $a, $k`, `$r = $a[$k];`, `[], []`},
	{`array $a, $k`, `$r = isset($a[$k]);`, `[1], []`},
	{`array $a, $k`, `$a[$k] = $held;`, `[], []`},
	{`array $a, $k`, `unset($a[$k]);`, `[1], []`},
	{`$k`, `$r = [$held, $k => $held];`, `[]`},
	{`$a`, `$r = $a[0];`, `new stdClass`},
	{`$a`, `$a[] = $held;`, `1`},
	{`int $n`, `$n[0] = $held;`, `1`},
	{`string $s, string $k`, `$r = $s[$k];`, `'ab', 'word'`},
	{`string $s, string $c`, `$s[0] = $c;`, `'ab', ''`},
	{`$a`, `$r = [$held, ...$a];`, `1`},
	{`$a`, `[$r] = $a;`, `new stdClass`},
	{`$n`, `takesInt($n, $held);`, `'word'`},
	{`$n`, `byRef($n, $held);`, `'word'`},
	{`$n`, `givesInt($n, $held);`, `'word'`},
	{`$a`, `count($a);`, `1`},
	{`$a`, `in_array($held, $a);`, `1`},
	{`int $n`, `array_fill(0, $n, $held);`, `-1`},
	{`int $n`, `intdiv(1, $n);`, `0`},
	{`int $n`, `match ($n) { 1 => 1 };`, `0`},
}

// TestCountsHoldAfterErrors probes an argument that the trace of an error keeps.
func TestCountsHoldAfterErrors(t *testing.T) {
	needPHP(t)
	probed := "\n" + fmt.Sprintf(probe, "x") + "\n"
	var text strings.Builder
	text.WriteString(errorDeclarations)
	handlers := []string{
		`try { %s } catch (Throwable $e) {` + probed + `}` + probed + `$e = null;` + probed,
		`try { %s } catch (Error $e) {}` + probed,
		`try { try { %s } finally {` + probed + `} } catch (Exception) {}`,
	}
	for i, cause := range errorCauses {
		fmt.Fprintf(&text, "\nfunction cause%d($held, %s) { %s }", i, cause[0], cause[1])
		names := strings.Join(variablePattern.FindAllString(cause[0], -1), ", ")
		for j, handler := range handlers {
			body := fmt.Sprintf(handler, fmt.Sprintf("cause%d($x, %s);", i, names))
			fmt.Fprintf(&text, "\nfunction probe%d_%d(%s) { $x = new stdClass; %s }", i, j, cause[0], body)
			fmt.Fprintf(&text, "\ntry { @probe%d_%d(%s); } catch (Error) {}", i, j, cause[2])
		}
	}
	p := program{statements: []statement{simple(text.String())}, envs: [][]string{nil}}
	s, err := judgeRuns(t.Context(), p, LiveEngines[0], nil, &interp.Haste{})
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(p.sources()[Entry], "\n")
	for _, miss := range append(s.wrong, s.doubted...) {
		t.Errorf("%s after %s", miss, lines[miss.line-2])
	}
	if want := 2 * 5 * len(errorCauses); s.knowable != want {
		t.Errorf("%d probes ran, want %d", s.knowable, want)
	}
}
