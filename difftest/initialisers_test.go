package difftest

import (
	"fmt"
	"strings"
	"testing"
)

const initialiserPrelude = `<?php error_reporting(E_ALL & ~E_DEPRECATED); const WORD = 'word'; enum Suit: string { case One = 'one'; }
class Early { const ONE = 1, TEXT = 'text', LIST = ['key' => 'value']; }`

// What the compiler folds, interns and copies into code depends on the expression and on where it stands.
func TestInitialisersInEveryPlace(t *testing.T) {
	needPHP(t)
	expressions := append(strings.Split(`'plain'|'two' . 'parts'|Early::TEXT|Late::TEXT|WORD|Late::ONE ? 'yes' : 'no'|Early::ONE ? 'yes' : 'no'|Late::NONE ?? 'else'|Late::TEXT . 'more'|`+
		`Late::class|[]|['key' => 'value']|[['inner']]|[[]]|['key' => Late::ONE, 'value']|['key' => Early::ONE, 'value']|[Late::TEXT => 1]|[Early::TEXT => WORD]|`+
		`Early::LIST|Late::LIST|[Early::LIST]|[...Late::LIST, 'more' => 1]|Late::LIST + ['more' => 'value']|Late::LIST['key']|['key' => 'value']['key']|`+
		`['key' => Suit::One]|Suit::One->value|['key' => PHP_INT_SIZE]|['key' => __CLASS__]|['key' => 'a' . 'b', Late::ONE]|`+
		`[1.5 => 'value']|[1.0 => 'value']|[1e30 => 1]|[null => 'value']|['key' => [1.5 => 'value'], ['inner']]`, "|"),
		"["+strings.Repeat("1, ", 50)+"]", "["+strings.Repeat("1, ", 51)+"]")
	for _, place := range []string{
		`class A { const C = %s; } $v = A::C;`,
		`class A { const C = %s; static function f() { return self::C; } static function g() { return self::C; } } $v = A::f();`,
		`class A { const TEXT = 'text', LIST = ['key' => 1]; static $p = [%s, self::TEXT, self::LIST]; } $v = A::$p;`,
		`const C = %s; $v = C;`,
		`class A { public $p = %s; } $a = new A; $v = $a->p;`,
		`class A { static $p = %s; } $v = A::$p;`,
		`function f($p = %s) { return $p; } f(); $v = f();`,
		`class A { const C = %s; function __construct(public $p = self::C) {} } $a = new A; $v = A::C;`,
		`class A { const C = %s; function f($p = [self::C], $q = A::C) { return $q; } } function g($p = A::C) {} $v = (new A)->f();`,
		`$v = %s;`,
		`function f() { static $s = %s; return $s; } $v = f();`,
		`class A { function __construct(public $p) {} } function f($a = new A(%s)) { return $a->p; } $v = f();`,
	} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			var total score
			for _, expression := range expressions {
				sources := Sources{Entry: initialiserPrelude + fmt.Sprintf(place, expression) + `
					$k = is_array($v) ? array_key_first($v) : 0; xdebug_debug_zval('v', 'k');
					class Late { const ONE = 1, NONE = null, TEXT = 'text', LIST = ['key' => 'value']; }`}
				lines, err := realDumps(t.Context(), sources, LiveEngines[0], nil)
				if err != nil {
					t.Fatal(expression, err)
				}
				predicted, err := predict(t.Context(), sources, LiveEngines[0])
				s := compare(predicted, [][]string{lines})
				if total.add(s); err != nil || len(s.wrong) > 0 {
					t.Errorf("%s\n%v %v", expression, s.wrong, err)
				}
			}
			if t.Log(&total); total.exact*3 < total.knowable {
				t.Error("under a third of the lines are exact")
			}
		})
	}
}
