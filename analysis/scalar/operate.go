package scalar

import (
	"cmp"
	"math"
	"math/big"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// Binary applies an operator to two known values. A string result is not counted.
func Binary(op syntax.Op, a, b heap.Value) (heap.Value, bool) {
	switch op {
	case syntax.Concat:
		left, right := String(a), String(b)
		if len(left)+len(right) > MaxString {
			return heap.Value{}, false
		}
		return heap.Text(left + right), true
	case syntax.Identical, syntax.NotIdentical:
		return heap.BoolValue(Identical(a, b) == (op == syntax.Identical)), true
	case syntax.Xor:
		return heap.BoolValue(Truthy(a) != Truthy(b)), true
	case syntax.Add, syntax.Sub, syntax.Mul, syntax.Div, syntax.Pow:
		x, okA := Number(a)
		y, okB := Number(b)
		result, ok := arithmetic(op, x, y)
		return result, ok && okA && okB
	case syntax.Mod, syntax.BitAnd, syntax.BitOr, syntax.BitXor, syntax.ShiftLeft, syntax.ShiftRight:
		if a.Kind == heap.String && b.Kind == heap.String && op >= syntax.BitAnd && op <= syntax.BitXor {
			return heap.Text(bytewise(op, a.S, b.S)), true
		}
		result, ok := integer(op, a.N, b.N)
		return heap.IntValue(result), ok && a.Kind == heap.Int && b.Kind == heap.Int
	case syntax.And, syntax.Or, syntax.Coalesce:
		return heap.Value{}, false
	default:
		order, ok := Compare(a, b)
		return Ordered(op, order), ok
	}
}

// Ordered returns what a comparison gives for operands in the given order.
func Ordered(op syntax.Op, order int) heap.Value {
	switch op {
	case syntax.Equal, syntax.Identical:
		return heap.BoolValue(order == 0)
	case syntax.NotEqual, syntax.NotIdentical:
		return heap.BoolValue(order != 0)
	case syntax.Less:
		return heap.BoolValue(order < 0)
	case syntax.LessEqual:
		return heap.BoolValue(order <= 0)
	case syntax.Greater:
		return heap.BoolValue(order > 0)
	case syntax.GreaterEqual:
		return heap.BoolValue(order >= 0)
	default:
		return heap.IntValue(int64(order))
	}
}

// Identical is === for known values.
func Identical(a, b heap.Value) bool {
	if a.Kind == heap.Float && b.Kind == heap.Float {
		return a.Number() == b.Number()
	}
	return max(a.Kind, heap.Null) == max(b.Kind, heap.Null) && a.N == b.N && a.S == b.S
}

// Compare is <=> for known values.
func Compare(a, b heap.Value) (int, bool) {
	isText := func(v heap.Value) bool { return v.Kind == heap.String || v.Kind <= heap.Null }
	switch {
	case isText(a) && isText(b) && (IsWord(a.S) || IsWord(b.S)):
		return cmp.Compare(a.S, b.S), true
	case a.Kind <= heap.True || b.Kind <= heap.True:
		return cmp.Compare(heap.BoolValue(Truthy(a)).Kind, heap.BoolValue(Truthy(b)).Kind), true
	}
	x, okA := Number(a)
	y, okB := Number(b)
	if x.Kind == heap.Int && y.Kind == heap.Int {
		return cmp.Compare(x.N, y.N), okA && okB
	}
	// Digits too many for a float to tell apart are compared as text, in ways that differ by version.
	rounded := a.Kind == heap.String && b.Kind == heap.String && math.Abs(x.Number()) > 1<<53
	return cmp.Compare(x.Number(), y.Number()), okA && okB && !rounded && !math.IsNaN(x.Number()+y.Number())
}

func arithmetic(op syntax.Op, a, b heap.Value) (heap.Value, bool) {
	x, y := a.Number(), b.Number()
	var approximate float64
	var exact int64
	switch op {
	case syntax.Add:
		approximate, exact = x+y, a.N+b.N
	case syntax.Sub:
		approximate, exact = x-y, a.N-b.N
	case syntax.Mul:
		approximate, exact = x*y, a.N*b.N
	case syntax.Div:
		if y == 0 || b.N != 0 && a.N%b.N != 0 {
			return heap.FloatValue(x / y), y != 0
		}
		approximate, exact = x/y, a.N/b.N
	default:
		approximate = math.Pow(x, y)
		if a.Kind != heap.Int || b.Kind != heap.Int || y < 0 || math.Abs(approximate) > 1<<62 {
			return heap.FloatValue(approximate), false // the C library's last digit may differ from Go's
		}
		exact = new(big.Int).Exp(big.NewInt(a.N), big.NewInt(b.N), nil).Int64()
	}
	overflowed := math.Abs(approximate-float64(exact)) > 1<<32
	if a.Kind == heap.Int && b.Kind == heap.Int && !overflowed {
		return heap.IntValue(exact), true
	}
	return heap.FloatValue(approximate), true
}

// bytewise applies &, | or ^ to two strings. Only | keeps what the longer has past the shorter.
func bytewise(op syntax.Op, a, b string) string {
	if len(a) < len(b) {
		a, b = b, a
	}
	text := []byte(a)
	for i := range len(b) {
		n, _ := integer(op, int64(a[i]), int64(b[i]))
		text[i] = byte(n)
	}
	if op != syntax.BitOr {
		text = text[:len(b)]
	}
	return string(text)
}

func integer(op syntax.Op, a, b int64) (int64, bool) {
	switch {
	case op == syntax.BitAnd:
		return a & b, true
	case op == syntax.BitOr:
		return a | b, true
	case op == syntax.BitXor:
		return a ^ b, true
	case op == syntax.Mod && b != 0:
		return a % b, true
	case op == syntax.Mod || b < 0 || b > 63:
		return 0, false
	case op == syntax.ShiftLeft:
		return a << b, true
	default:
		return a >> b, true
	}
}

// Unary applies an operator, or a cast to a number or boolean, to a known value.
func Unary(op syntax.Op, v heap.Value) (heap.Value, bool) {
	switch op {
	case syntax.Not, syntax.ToBool:
		return heap.BoolValue(Truthy(v) == (op == syntax.ToBool)), true
	case syntax.Negate:
		return Binary(syntax.Mul, v, heap.IntValue(-1))
	case syntax.Plus:
		return Number(v)
	case syntax.BitNot:
		if v.Kind == heap.String {
			return heap.Text(bytewise(syntax.BitXor, v.S, strings.Repeat("\xff", len(v.S)))), true
		}
		return heap.IntValue(^v.N), v.Kind == heap.Int
	case syntax.ToInt:
		n, ok := Int(v)
		return heap.IntValue(n), ok
	case syntax.ToFloat:
		n, ok := Number(v)
		if strings.HasPrefix(v.S, "-") {
			return heap.FloatValue(math.Copysign(n.Number(), -1)), ok
		}
		return heap.FloatValue(n.Number()), ok
	default:
		return heap.Value{}, false
	}
}
