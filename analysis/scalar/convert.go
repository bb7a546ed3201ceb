// Package scalar computes with PHP's scalars and strings. A result that depends on the version,
// or comes with an error, is reported as not known.
package scalar

import (
	"math"
	"strconv"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// MaxString is the longest string whose content is followed.
const MaxString = 1 << 16

// Truthy converts a known value to a boolean.
func Truthy(v heap.Value) bool {
	switch v.Kind {
	case heap.Int, heap.Float:
		return v.Number() != 0
	case heap.String:
		return v.S != "" && v.S != "0"
	default:
		return v.Kind == heap.True
	}
}

// String converts a known value to a string.
func String(v heap.Value) string {
	switch v.Kind {
	case heap.True:
		return "1"
	case heap.Int:
		return strconv.FormatInt(v.N, 10)
	case heap.Float:
		return FormatFloat(v.Number(), 14)
	default:
		return v.S
	}
}

// FormatFloat prints a float as PHP does, to some digits or, for -1, to as many as tell it apart.
func FormatFloat(f float64, digits int) string {
	switch {
	case math.IsNaN(f):
		return "NAN"
	case math.IsInf(f, 1):
		return "INF"
	case math.IsInf(f, -1):
		return "-INF"
	}
	rounded, limit := strconv.FormatFloat(f, 'e', max(digits-1, -1), 64), digits
	if digits < 0 {
		limit = 17
	}
	mantissa, power, _ := strings.Cut(rounded, "e")
	exponent, _ := strconv.Atoi(power)
	if exponent >= -5+1 && exponent < limit {
		f, _ = strconv.ParseFloat(rounded, 64)
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if fraction = strings.TrimRight(fraction, "0"); fraction == "" {
		fraction = "0"
	}
	return whole + "." + fraction + "E" + power[:1] + strings.TrimLeft(power[1:], "0")
}

// Number converts a known value to an Int or Float. A string must be a plain number.
func Number(v heap.Value) (heap.Value, bool) {
	switch v.Kind {
	case heap.Int, heap.Float:
		return v, true
	case heap.String:
		if n, err := strconv.ParseInt(v.S, 10, 64); err == nil {
			return heap.IntValue(n), true
		}
		f, err := strconv.ParseFloat(v.S, 64)
		return heap.FloatValue(f), err == nil && strings.Trim(v.S, "0123456789.+-") == ""
	case heap.True:
		return heap.IntValue(1), true
	default:
		return heap.IntValue(0), true
	}
}

// IsWord reports whether no version of PHP reads a number at the start of s.
func IsWord(s string) bool {
	return s == "" || !strings.ContainsRune("0123456789.+- \t\n\r\v\f", rune(s[0]))
}

// Int converts a known value to an integer.
func Int(v heap.Value) (int64, bool) {
	if v.Kind == heap.String && IsWord(v.S) {
		return 0, true
	}
	if digits := len(v.S) - len(strings.TrimLeft(v.S, "0123456789")); digits > 0 && digits < len(v.S) && !strings.Contains(".eE", v.S[digits:digits+1]) {
		v.S = v.S[:digits]
	}
	n, ok := Number(v)
	if n.Kind == heap.Float {
		return int64(n.Number()), ok && math.Abs(n.Number()) < 1<<62
	}
	return n.N, ok
}

// Key converts a known value to the key it stands for in an array.
func Key(v heap.Value) heap.Value {
	switch v.Kind {
	case heap.String:
		if len(v.S) > 0 && len(v.S) <= 20 && v.S[0] <= '9' && v.S[0] >= '-' {
			if n, err := strconv.ParseInt(v.S, 10, 64); err == nil && strconv.FormatInt(n, 10) == v.S {
				return heap.IntValue(n)
			}
		}
		return v
	case heap.Undef, heap.Null:
		return heap.Text("")
	default:
		n, _ := Cast(syntax.ToInt, v)
		return n
	}
}
