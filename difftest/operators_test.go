package difftest

import (
	"fmt"
	"strings"
	"testing"
)

const operandClasses = `enum Suit { case One; case Two; }
class Point { function __construct(public $x = 1) {} }
class Other { public $x = 1; }
class Text { function __toString(): string { return '1'; } }
$same = new Point; $r = 1;`

var operands = strings.Split(`null|false|true|0|1|1.5|NAN|''|'1'|'a'|[]|[1]|['1']|[1, 2]|[2, 1]|[1 => 2, 0 => 1]|['k' => 1]|[[1]]|[NAN]|[null]|[&$r]|[$same]|[new Point]|`+
	`$same|new Point|new Point(2)|new Other|new Text|new stdClass|Suit::One|Suit::Two|fn () => 1|new ArrayObject([1])`, "|")

// The generated programs seldom give an operator anything but numbers and strings.
func TestOperatorsOnEveryKindOfValue(t *testing.T) {
	needPHP(t)
	expressions := strings.Split(`!$a|-$a|~$a|(bool) $a|(int) $a|(float) $a|(string) $a|(array) $a|empty($a)|isset($a[0])|$a[0] ?? 2|++$a|--$a|`+
		`$a ?: $b|$a ?? $b|$a instanceof Point|match ($a) { $b => 1, default => 2 }|max($a, $b)|min($a, $b)|in_array($a, [$b])|in_array($a, [$b], true)|`+
		`array_search($a, [$b])|(function () use ($a, $b) { switch ($a) { case $b: return 1; } })()`, "|")
	for sign := range strings.FieldsSeq("+ - * / % . & == != === !== < <= > >= <=> xor") {
		expressions = append(expressions, "$a "+sign+" $b")
	}
	for _, expression := range expressions {
		t.Run(expression, func(t *testing.T) {
			t.Parallel()
			seconds := operands[:1]
			if strings.Contains(expression, "$b") {
				seconds = operands
			}
			var cases []string
			for _, a := range operands {
				for _, b := range seconds {
					cases = append(cases, fmt.Sprintf("$a = %s; $b = %s; try { $v = @(%s); } catch (Error) { $v = 'an error'; } xdebug_debug_zval('v'); unset($a, $b, $v);", a, b, expression))
				}
			}
			judgeApart(t, operandClasses, cases)
		})
	}
}

// judgeApart runs cases that each print one line. PHP runs them together, but each is predicted alone,
// so that a doubt about one does not spread to the rest.
func judgeApart(t *testing.T, prelude string, cases []string) {
	t.Helper()
	script := func(code ...string) Sources {
		return Sources{Entry: "<?php " + prelude + "\n" + strings.Join(code, "\n")}
	}
	lines, err := realDumps(t.Context(), script(cases...), LiveEngines[0], nil)
	if err != nil || len(lines) != len(cases) {
		t.Fatalf("%d cases print %d lines: %v", len(cases), len(lines), err)
	}
	var total score
	for i, code := range cases {
		predicted, err := predict(t.Context(), script(code), LiveEngines[0])
		s := compare(predicted, [][]string{lines[i : i+1]})
		if total.add(s); (err != nil || len(s.wrong) > 0) && len(total.wrong) <= 5 {
			t.Errorf("%s\n%v %v", code, s.wrong, err)
		}
	}
	if t.Log(&total); total.exact == 0 {
		t.Error("nothing is exact")
	}
}
