package models

import (
	"cmp"
	"math"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

func isNumber(v heap.Value) bool {
	return v.Kind == heap.Int || v.Kind == heap.Float && !math.IsNaN(v.Number())
}

// onFloat models a function that gives a float for any number.
func onFloat(compute func(float64) float64) native {
	return computed("?", func(args []heap.Value) (heap.Value, bool) {
		result := compute(args[0].Number())
		return heap.FloatValue(result), isNumber(args[0]) && !math.IsNaN(result)
	})
}

// round leaves alone a number close to a half, which PHP before 8.4 rounds twice.
func round(f float64) float64 {
	if _, part := math.Modf(math.Abs(f)); part != 0.5 && math.Abs(part-0.5) < 0.01 || math.Abs(f) > 1e12 {
		return math.NaN()
	}
	return math.Round(f)
}

func abs(args []heap.Value) (heap.Value, bool) {
	if n := args[0]; n.Kind == heap.Int {
		return heap.IntValue(max(n.N, -n.N)), n.N != math.MinInt64
	}
	return heap.FloatValue(math.Abs(args[0].Number())), isNumber(args[0])
}

// numbers returns the values of an array if each is a known number.
func (m machine) numbers(array heap.Value) ([]heap.Value, bool) {
	entries, ok := m.EntriesOf(array)
	values := make([]heap.Value, len(entries))
	for i, e := range entries {
		values[i] = m.Deref(e.Slot.Value)
		ok = ok && isNumber(values[i])
	}
	return values, ok
}

// extreme models max and min for numbers of one type.
func extreme(direction int) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		values, ok := m.knownArgs(c)
		if len(c.Args) == 1 {
			values, ok = m.numbers(c.Args[0])
		}
		if !ok || len(values) == 0 || slices.ContainsFunc(values, func(v heap.Value) bool {
			return !isNumber(v) || v.Kind != values[0].Kind || v == heap.FloatValue(math.Copysign(0, -1))
		}) {
			return heap.Nil, false
		}
		return slices.MaxFunc(values, func(a, b heap.Value) int {
			return direction * cmp.Or(cmp.Compare(a.Number(), b.Number()), cmp.Compare(a.N, b.N))
		}), true
	}
}

func folding(op syntax.Op, first int64) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		values, ok := m.numbers(c.Args[0])
		total := heap.IntValue(first)
		for i := 0; ok && i < len(values); i++ {
			total, ok = scalar.Binary(op, total, values[i])
		}
		return total, ok
	}
}

func init() {
	register(map[string]native{
		"abs": computed("?", abs), "floor": onFloat(math.Floor), "ceil": onFloat(math.Ceil), "sqrt": onFloat(math.Sqrt), "round": onFloat(round),
		"max": extreme(1), "min": extreme(-1), "array_sum": folding(syntax.Add, 0), "array_product": folding(syntax.Mul, 1),
		"intdiv": func(m machine, c *interp.Invocation) (heap.Value, bool) {
			args, ok := m.shaped(c, "ii")
			if !ok || args[0].N == math.MinInt64 {
				return heap.Nil, false
			} else if args[1].N == 0 {
				m.Raise("divisionbyzeroerror")
				return heap.Nil, true
			}
			return heap.IntValue(args[0].N / args[1].N), true
		},
	})
}
