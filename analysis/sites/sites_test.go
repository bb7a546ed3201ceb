package sites

import (
	"fmt"
	"strings"
	"testing"
)

func TestWrites(t *testing.T) {
	kinds := map[TargetKind]string{Variable: "$", Global: "global ", Property: "->", StaticProperty: "::", Builtin: "call "}
	ways := map[How]string{Appends: "appends", Invokes: "invokes", Assigns: "assigns", Lends: "lends", Resets: "resets"}
	for code, want := range map[string]string{
		`$this->a[$k][] = 1;`:          "->a appends",
		`$x->a->b[] = 1;`:              "->b appends, ->a invokes, $x invokes",
		`self::$a .= 'x';`:             "::a appends",
		`$n += 1; $n++; $n -= $m;`:     "",
		`$a = [...$a, 1];`:             "$a appends, $a lends",
		`$a = []; $b = new B($c);`:     "$a resets, $b assigns, $c lends",
		`$GLOBALS['a'][] = 1;`:         "global a appends",
		`\ARRAY_PUSH($a, 1);`:          "$a appends, $a lends",
		`$q->enqueue(1); $q->note(1);`: "$q appends, $q invokes",
		`$r = &$this->a;`:              "->a lends, $r lends",
		`$n = &$n[$k];`:                "$n lends, $n appends",
		`foreach ($a as $k => &$v);`:   "$a lends",
		`function &f() { return $a; }`: "$a lends",
		`[, $a[], [$b]] = f();`:        "$a appends, $b assigns",
		`$q->pop(); ob_start();`:       "call ob_start appends",
		`array_push(...); $$a[] = 1;`:  "",
	} {
		var got []string
		for _, w := range Read([]byte("<?php " + code)).Writes {
			got = append(got, fmt.Sprint(kinds[w.Kind], w.Name, " ", ways[w.How]))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

// In each program ^ marks where a loop's pass begins, and ! the same before a body with no braces.
func TestLoopHeads(t *testing.T) {
	for _, marked := range []string{
		`while (1) {^ }`, `for (;;) !f();`, `while (f())!;`, `foreach ($a as $b):^ ?> x <?php endforeach;`,
		`do !f(); while (1);`, `a:^ f(); goto a; goto b; b:`, `function f() { while (1) !while (2) {^} }`,
	} {
		text := "<?php " + strings.NewReplacer("^", "", "!", "").Replace(marked)
		loops := Read([]byte(text)).Loops
		for i := len(loops) - 1; i >= 0; i-- {
			head := loops[i].Head
			text = text[:head.Offset] + map[bool]string{false: "^", true: "!"}[head.Alone] + text[head.Offset:]
		}
		if text != "<?php "+marked {
			t.Errorf("got %s, want %s", text, marked)
		}
	}
}

func TestBrokenFileHasNoSites(t *testing.T) {
	if f := Read([]byte("<?php while (1) { $a[] = ;")); !f.Unreadable || len(f.Loops) > 0 {
		t.Errorf("got %+v", f)
	}
}
