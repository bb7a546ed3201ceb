package scalar

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// This file converts as PHP does from 7.1, warnings aside. The compiler folds none of it.

// Spaces are what may come before a number in a string.
const Spaces = " \t\n\r\v\f"

var numeral = regexp.MustCompile(`^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`)

// LeadingNumber returns the Int or Float that a string starts with, and the rest. With none it returns zero.
func LeadingNumber(s string) (n heap.Value, rest string, found bool) {
	trimmed := strings.TrimLeft(s, Spaces)
	text := numeral.FindString(trimmed)
	if text == "" {
		return heap.IntValue(0), s, false
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return heap.IntValue(whole), trimmed[len(text):], true
	}
	f, _ := strconv.ParseFloat(text, 64) // too large is infinite, as in PHP
	return heap.FloatValue(f), trimmed[len(text):], true
}

// FitsInt reports whether a float is within the range of integers.
func FitsInt(f float64) bool { return f >= math.MinInt64 && f < math.MaxInt64 }

// wrap converts a float to an integer modulo 2^64.
func wrap(f float64) int64 {
	switch {
	case FitsInt(f):
		return int64(f)
	case math.IsNaN(f) || math.IsInf(f, 0):
		return 0
	case f < 0:
		return -int64(uint64(math.Mod(-f, 1<<64)))
	default:
		return int64(uint64(math.Mod(f, 1<<64)))
	}
}

// Cast applies (int) or (float) to a known value. A string too large for an integer is not known.
func Cast(op syntax.Op, v heap.Value) (heap.Value, bool) {
	n, _ := Number(v)
	if v.Kind == heap.String {
		var found bool
		if n, _, found = LeadingNumber(v.S); found && op == syntax.ToFloat && strings.HasPrefix(strings.TrimLeft(v.S, Spaces), "-") {
			return heap.FloatValue(math.Copysign(n.Number(), -1)), true
		}
	}
	switch {
	case op == syntax.ToFloat:
		return heap.FloatValue(n.Number()), true
	case n.Kind == heap.Int:
		return n, true
	default:
		return heap.IntValue(wrap(n.Number())), v.Kind != heap.String || FitsInt(n.Number())
	}
}

// Successor returns what ++ makes of a string that is not numeric: Az becomes Ba, and zz becomes aaa.
func Successor(s string) string {
	text, carried := []byte(s), byte('1')
	for i := len(text) - 1; i >= 0; i-- {
		switch c := text[i]; {
		case c == 'z' || c == 'Z':
			text[i] = c - ('z' - 'a')
			carried = text[i]
		case c == '9':
			text[i], carried = '0', '1'
		case c >= 'a' && c < 'z' || c >= 'A' && c < 'Z' || c >= '0' && c < '9':
			text[i]++
			return string(text)
		default:
			return string(text)
		}
	}
	return string(carried) + string(text)
}
