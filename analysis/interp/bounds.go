package interp

import (
	"math"

	"zvalens/analysis/heap"
)

// bounds are what the conditions of a path say of a number. It need not be an integer, so
// they count in halves: between 3 and 4 lies 7.
type bounds struct{ low, high int64 }

// exactHalves is the size up to which a number can be doubled.
const exactHalves = 1 << 60

func (m *Machine) boundsOf(v heap.Value) bounds {
	if v.Kind == heap.Int && -exactHalves < v.N && v.N < exactHalves {
		return bounds{2 * v.N, 2 * v.N}
	}
	b, step := bounds{math.MinInt64, math.MaxInt64}, int64(1)
	if v.Known() {
		return b
	} else if m.TypesHere(v) == heap.TInt {
		step = 2
	}
	for e, n := m.State.memo, 1; e != nil; e, n = e.older(n), n+1 {
		limit, below := e.b, true
		if e.b == v {
			limit, below = e.a, false
		} else if e.a != v {
			continue
		}
		if e.kind != isLess || limit.Kind != heap.Int || limit.N <= -exactHalves || limit.N >= exactHalves || !e.answer.Known() {
			continue
		}
		switch holds := e.answer.Kind == heap.True; {
		case below && holds:
			b.high = min(b.high, 2*limit.N-step)
		case below:
			b.low = max(b.low, 2*limit.N)
		case holds:
			b.low = max(b.low, 2*limit.N+step)
		default:
			b.high = min(b.high, 2*limit.N)
		}
	}
	return b
}

// compareByBounds answers a comparison from what earlier ones have shown.
func (m *Machine) compareByBounds(q question) Answer {
	if q.a.Kind != heap.Int && q.b.Kind != heap.Int {
		if q.kind == isLess { // of a < b and b < a, at most one holds
			if reverse, ok := m.recall(question{kind: isLess, a: q.b, b: q.a}); ok && reverse.Kind == heap.True {
				return No
			}
		}
		return Maybe
	}
	switch a, b := m.boundsOf(q.a), m.boundsOf(q.b); {
	case q.kind == isLess && a.high < b.low:
		return Yes
	case q.kind == isLess && a.low >= b.high, q.kind != isLess && (a.high < b.low || a.low > b.high):
		return No
	}
	return Maybe
}

// AtLeast returns an unknown integer that is no less than a number.
func (m *Machine) AtLeast(least int64) heap.Value {
	v := m.NewSymbol(heap.TInt)
	m.remember(question{kind: isLess, a: v, b: heap.IntValue(least)}, heap.BoolValue(false))
	return v
}

// IsBelow reports whether the conditions of this path show that a number is less than another.
func (m *Machine) IsBelow(v heap.Value, limit int64) bool { return m.boundsOf(v).high < 2*limit }
