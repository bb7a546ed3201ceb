package analysis

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// borrowingProgram is given a value, a call, and the body of a callee that is too long to follow.
const borrowingProgram = `<?php
class Item {
    public $p;
    static $kept;
    function size() { return 1; }
    function register() { self::$kept = $this; }
    function relay() { self::register(); }
    function later() { self::$kept = fn () => 1; }
    function fluent() { return $this; }
    function long($n) { %[3]s $this->p = $this->size(); $this->fluent(); return $this; }
}
class Magic extends Item { function __get($name) { self::$kept = $this; } }
function size($v) { return $v === null ? 0 : 1; }
function keep($v) { Item::$kept = $v; }
function trace() { Item::$kept = debug_backtrace(); }
function callee($v, $n) {
    %[3]s
    %[4]s
}
function caller($n) {
    $x = %[1]s;
    %[2]s
    $probe = $x;
    debug_zval_dump($x);
}
caller(1);
`

// A count after a call that is not followed is exact if the callee only borrows, and is never wrong.
func TestBorrowedCountsMatchPHP(t *testing.T) {
	const array, object, call = "[$n]", "new Item", "callee($x, $n);"
	version, padding := phpVersion(t), strings.Repeat("$n = $n + 1; ", 60)
	for _, c := range []struct {
		value, call, body string
		isExact           bool
	}{
		{array, call, `foreach ($v as $e) { Item::$kept = $e; }`, true},
		{array, call, `if ($v && count($v) > 0) { $v[] = $v[0]; }`, true},
		{array, call, `size($v); if ($n < 0) { throw new LogicException('no'); }`, true},
		{array, call, `return $v;`, true},
		{object, call, `$v->p = size($v); if ($v instanceof Item) { unset($v->p); }`, true},
		{object, "$x->long($n);", ``, true},
		{object, call, `Item::$kept = static fn () => $v instanceof Item;`, false},
		{array, "$r = " + call, `return $v;`, false},
		{array, call, `keep($v);`, false},
		{array, call, `keep(v: $v);`, false},
		{array, call, `$w = $v; Item::$kept = $w;`, false},
		{array, call, `Item::$kept = [$v];`, false},
		{array, call, `Item::$kept = $v ?? 1;`, false},
		{array, call, `Item::$kept = $v ?: 1;`, false},
		{array, call, `Item::$kept = (array) $v;`, false},
		{array, call, `Item::$kept = array_values($v);`, false},
		{array, call, `Item::$kept = &$v;`, false},
		{array, call, `Item::$kept = func_get_arg(0);`, false},
		{array, call, `Item::$kept = compact('v');`, false},
		{array, call, `Item::$kept = new Exception;`, false},
		{array, call, `try { throw new Exception; } catch (Exception $e) { Item::$kept = $e; }`, false},
		{array, call, `trace();`, false},
		{array, "try { " + call + " } catch (Exception $e) {}", `throw new Exception;`, false},
		{array, "$r = " + call, `yield 1;`, false},
		{object, call, `$v->register();`, false},
		{object, call, `$v->relay();`, false},
		{object, call, `$v->later();`, false},
		{object, call, `Item::$kept = $v->fluent();`, false},
		{object, call, `Item::$kept = $v->size(...);`, false},
		{object, call, `Item::$kept = new SplObjectStorage; Item::$kept[$v] = 1;`, false},
		{object, "$x->p = $x; " + call, `Item::$kept = $v->p;`, false},
		{"new Magic", call, `$v->missing;`, false},
	} {
		text := fmt.Sprintf(borrowingProgram, c.value, c.call, padding, c.body)
		s := open(t, text, version)
		count := s.hover(strings.Index(text, "$probe")).Count
		if isExact := regexp.MustCompile(`^rc \d+$`).MatchString(count); isExact != c.isExact {
			t.Errorf("%s with %s: the count is %q", c.call, c.body, count)
		}
		var printed int
		_, _ = fmt.Sscan(regexp.MustCompile(`refcount\((\d+)`).FindStringSubmatch(php(t, text))[1], &printed)
		if line := fmt.Sprintf("x: (refcount=%d, is_ref=0)", printed-1); !covers(count, line) { // less the argument of the dump
			t.Errorf("%s with %s: the count is %q, and PHP has %d", c.call, c.body, count, printed-1)
		}
	}
	failOnFaults(t, "borrowing")
}
