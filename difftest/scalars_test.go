package difftest

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

func sampleScalars() []heap.Value {
	values := []heap.Value{heap.Nil, heap.BoolValue(true), heap.BoolValue(false)}
	for _, n := range []int64{0, 1, -1, 2, 7, 63, 64, 1 << 32, 1<<53 + 1, math.MaxInt64, math.MinInt64} {
		values = append(values, heap.IntValue(n))
	}
	for _, f := range []float64{0, math.Copysign(0, -1), 1.5, -2.5, 0.1, 1e14, 1e15, 1e100, 1e-4, 1e-7, 123456789012345.678, math.Inf(1), math.NaN()} {
		values = append(values, heap.FloatValue(f))
	}
	for s := range strings.SplitSeq("|0|-0|7|-7|+7|07|1.0|.5|1e3| 7|7 |7a|a|B|-|inf|9223372036854775808|9223372036854775809", "|") {
		values = append(values, heap.Text(s))
	}
	return values
}

// literal writes a value as PHP code, and as the script's show() prints it.
func literal(v heap.Value) string {
	switch {
	case v.Kind == heap.Float && math.IsNaN(v.Number()):
		return "NAN"
	case v.Kind == heap.Float:
		return fmt.Sprintf("bits('%016x')", uint64(v.N))
	case v.Kind == heap.Int:
		return fmt.Sprintf("intval('%d')", v.N)
	case v.Kind == heap.String:
		return "'" + v.S + "'"
	}
	return map[heap.Kind]string{heap.Null: "NULL", heap.True: "true", heap.False: "false"}[v.Kind]
}

const scalarScript = `<?php
function bits($hex) { return unpack('E', hex2bin($hex))[1]; }
function show($v) {
	if (is_float($v)) { return is_nan($v) ? 'NAN' : "bits('" . bin2hex(pack('E', $v)) . "')"; }
	return is_int($v) ? "intval('$v')" : (is_string($v) ? "'" . strtr($v, "\n", '?') . "'" : var_export($v, true));
}
$values = [%s];
foreach ($values as $a) { foreach ($values as $b) {
	try { echo show(@(%s)), "\n"; } catch (Error) { echo "an error\n"; }
} }`

// A result that package scalar gives as known must be PHP's, to the bit.
func TestScalarsMatchRealPHP(t *testing.T) {
	needPHP(t)
	type operation func(a, b heap.Value) (heap.Value, bool)
	operations := map[string]operation{
		"(string) $a": func(a, _ heap.Value) (heap.Value, bool) { return heap.Text(scalar.String(a)), true },
		"key([$a => 1])": func(a, _ heap.Value) (heap.Value, bool) {
			return scalar.Key(a), a.Kind != heap.Float || math.Abs(a.Number()) < 1<<62
		},
	}
	for i, sign := range strings.Fields("+ - * / % ** . & | ^ << >> == != === !== < <= > >= <=> xor") {
		operations["$a "+sign+" $b"] = func(a, b heap.Value) (heap.Value, bool) { return scalar.Binary(syntax.Add+syntax.Op(i), a, b) }
	}
	for sign, op := range map[string]syntax.Op{
		"!": syntax.Not, "-": syntax.Negate, "+": syntax.Plus, "~": syntax.BitNot, "(bool)": syntax.ToBool, "(int)": syntax.ToInt, "(float)": syntax.ToFloat,
	} {
		operations[sign+"$a"] = func(a, _ heap.Value) (heap.Value, bool) { return scalar.Unary(op, a) }
	}
	values := sampleScalars()
	var literals []string
	for _, v := range values {
		literals = append(literals, literal(v))
	}
	for expression, operate := range operations {
		out, err := runPHP(t.Context(), Sources{Entry: fmt.Sprintf(scalarScript, strings.Join(literals, ", "), expression)}, nil, nil, Entry)
		lines := splitLines(out)
		if err != nil || len(lines) != len(values)*len(values) {
			t.Fatalf("%s: %d lines: %v", expression, len(lines), err)
		}
		known := 0
		for i, want := range lines {
			a, b := values[i/len(values)], values[i%len(values)]
			got, ok := operate(a, b)
			if ok && literal(got) != want {
				t.Errorf("%s for %s and %s is %s, want %s", expression, literal(a), literal(b), literal(got), want)
			} else if ok {
				known++
			}
		}
		if known < len(values) {
			t.Errorf("%s: only %d results are known", expression, known)
		}
	}
}
