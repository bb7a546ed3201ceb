package difftest

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"zvalens/analysis/zend"
)

// holdersInPHP is hidden from the analysis. debug_zval_dump() counts differently in each version, so what it shows is
// compared with a value that has one holder, and a value is taken to be counted if more holders change that.
const holdersInPHP = `
function shown($value) {
    ob_start();
    debug_zval_dump($value);
    return preg_match('/^[^\n]*? (?:packed )?refcount\((\d+)\)/', ob_get_clean(), $m) ? (int) $m[1] : 0;
}
function outside($value) { Box::$all[] = $value; }
function input() { return [str_repeat('ab,c', 2), substr('ab', 2, 1) . '', 1, [str_repeat('k', 2), 5], realpath('fresh.txtar')]; }
`

var closedCount = regexp.MustCompile(`^rc (\d+)(?:\.\.(\d+))?( or .*)?$`)

// TestNewValuesOnRealPHP checks the counts of values that were made from unknown input, and then used in some way.
// A count with no n must be PHP's, and unless it ends in "or …" the value must be counted.
func TestNewValuesOnRealPHP(t *testing.T) {
	parts := partsOf(t, "fresh.txtar")
	prelude := "<?php\n" + strings.Join(parts["declarations"], "\n") + "\n"
	const inputs = "function f(string $s, string $e, int $n, array $list, string $file) { "
	bodies, batch := make([]string, cmp.Or(*seedCount, 1000)), []string{prelude, holdersInPHP}
	for i := range bodies {
		g := generator{rng: rand.New(rand.NewPCG(*firstSeed+uint64(i), 4))}
		bodies[i] = "$x = " + g.alternatives(pick(g.rng, parts["makers"])) + "; "
		for range g.rng.IntN(3) {
			bodies[i] += g.alternatives(pick(g.rng, parts["uses"])) + " "
		}
		batch = append(batch, "ob_start(); try { $holders = ("+strings.Replace(inputs, " f", " ", 1)+bodies[i]+`
			$one = is_array($x) ? [$n] : $s . '!'; $real = shown($x) - shown($one) + 1;
			$more = [$x, $x]; $counted = shown($x) - shown($one) + 1 > $real;
			return $counted ? $real : 0; })(...input());
			} catch (Throwable $e) { $holders = -1; } ob_end_clean(); echo $holders, "\n"; Box::$all = [];`)
	}
	onEachPHP(t, func(t *testing.T, engine zend.Engine, run func(string) string) {
		ran, claims := 0, 0
		for i, line := range splitLines(run(strings.Join(batch, "\n"))) {
			holders, _ := strconv.Atoi(line)
			if holders < 0 {
				continue
			}
			text := prelude + inputs + bodies[i] + "isset("
			hover, err := snapshotOf(Sources{Entry: text + "$x); }"}).Hover(t.Context(), "/"+Entry, len(text), engine)
			if err != nil || hover == nil {
				t.Errorf("%s has no hover: %v", bodies[i], err)
				continue
			}
			count := closedCount.FindStringSubmatch(hover.Count)
			if ran++; count == nil {
				continue
			}
			least, _ := strconv.Atoi(count[1])
			most, _ := strconv.Atoi(cmp.Or(count[2], count[1]))
			if claims++; holders == 0 && count[3] == "" || holders > 0 && (holders < least || holders > most) {
				t.Errorf("%s gives %q, and PHP %d", bodies[i], hover.Count, holders)
			}
		}
		if t.Logf("%s: %d of %d programs have a count with no n", engine, claims, ran); claims*2 <= ran {
			t.Error("fewer than half do")
		}
	})
}
