package growth

import (
	"cmp"
	"math/bits"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
)

// A few passes stand for any number of jobs. So what has grown for two passes is taken to be huge: larger than any limit that it is
// compared with. The code then takes the side that it would take in the end, and trims the holder, or stops adding, if it ever does.

// tally is a number as a distance from an unknown one.
type tally struct {
	base  uint64 // a name; zero for the number zero
	drift float64
	huge  int8 // its sign, if it is
}

// someAmount stands for an unknown number that is added or taken away, such as a length.
const someAmount = 1 << 20

// counting gives the label of a number the tally that it starts with.
func (m *runner) counting(v heap.Value, l label) label {
	switch {
	case v.Kind == heap.Int || v.Kind == heap.Float:
		l.tally = tally{drift: v.Number()}
	case !v.Known() && l.tally == tally{}:
		l.base = l.name
	}
	return l
}

// add returns the tally of a sum or a difference. The operand that is not new with the job is the one that counts.
func add(a, b label, subtracts bool) tally {
	if !subtracts && (a.isNew() && a.huge == 0 && !b.isNew() || b.huge != 0) {
		a, b = b, a
	}
	step := b.drift
	if b.base != 0 {
		step = someAmount
	}
	switch {
	case subtracts && b.huge != 0 && a.huge == 0:
		return tally{base: ^b.base, drift: a.drift - b.drift, huge: -b.huge}
	case subtracts && b.huge != 0:
		return tally{}
	case subtracts:
		step = -step
	}
	return tally{a.base, a.drift + step, a.huge}
}

// count is a number in a slot at the end of a pass, with the way that it went in that pass.
type count struct {
	tally
	direction int
}

// countAt returns what to remember of a slot that has a number. One that has gone the same way twice becomes huge.
func (m *runner) countAt(loc heap.Loc, before count, wasThere bool) count {
	v := m.At(loc)
	now := count{tally: m.counting(v, m.given(v)).tally}
	if now.huge != 0 {
		return now
	}
	if first, ok := m.firstCounts[loc]; ok && !wasThere {
		before, wasThere = count{tally: tally{drift: first}}, true
	}
	if wasThere && before.base == now.base {
		now.direction = cmp.Compare(now.drift, before.drift)
	} else if !wasThere && now.base != 0 { // it began as an unknown number
		now.direction = cmp.Compare(now.drift, 0)
	}
	if now.direction != 0 && now.direction == before.direction {
		l := m.novel(FromCounter)
		l.tally = tally{base: l.name, huge: int8(now.direction)}
		m.Drop(m.Replace(loc, m.relabel(m.NewSymbol(m.TypesOf(v)&heap.TNumber), l)))
		now.tally = l.tally
	}
	return now
}

// isHuge reports whether what jobs have added has been kept from two passes before this one.
func (m *runner) isHuge(gains []*gain) bool {
	var earlier uint8
	for _, g := range gains {
		if g.pass < m.pass {
			earlier |= 1 << g.pass
		}
	}
	return bits.OnesCount8(earlier) > 1
}

// gainsIn returns what jobs have added to an array or a string.
func (m *runner) gainsIn(v heap.Value) (gains []*gain) {
	c := m.CellOf(v)
	if c == nil {
		return m.given(m.Deref(v)).parts
	}
	for _, slot := range c.Slots {
		if g := m.gainOf(slot); g != nil {
			gains = append(gains, g)
		}
	}
	return gains
}

// hugeSize returns the size of an array or a string if it is huge, or else Undef.
func (m *runner) hugeSize(v heap.Value) heap.Value {
	gains := m.gainsIn(v)
	if !m.isHuge(gains) {
		return heap.Value{}
	}
	size := label{name: nameOf(gains[len(gains)-1]) + uint64(len(gains)), source: FromCounter, tally: tally{1, float64(len(gains)), 1}}
	return m.relabel(m.NewSymbol(heap.TInt), size)
}

// compareHuge answers a question about numbers of which one is huge.
func (m *runner) compareHuge(q interp.Question, a, b label) interp.Answer {
	switch {
	case q.Kind == interp.IsTruthy:
		return interp.Known(a.huge > 0) // one that counts down comes to zero
	case q.Kind == interp.HasType:
		return interp.Maybe
	case a.huge == b.huge && a.base != b.base:
		return interp.Maybe
	case a.huge == b.huge && q.Kind == interp.IsLess:
		return interp.Known(a.drift < b.drift)
	case a.huge == b.huge:
		return interp.Known(a.drift == b.drift)
	case q.Kind == interp.IsLess:
		return interp.Known(a.huge < b.huge)
	}
	// It comes to every number on its way, and only gets past a limit if it also grows there. It has left the first few behind.
	limit, direction := q.B, a.huge
	if a.huge == 0 {
		limit, direction = q.A, b.huge
	}
	n, isNumber := scalar.Number(limit)
	return interp.Known(!limit.Known() || isNumber && (direction < 0 || n.Number() > warmUp))
}

// Answer gives the same answer to the same question twice in a pass, and says how huge numbers compare.
func (m *runner) Answer(q interp.Question) interp.Answer {
	act := m.Running()
	if m.pass == 0 || slices.ContainsFunc(act.Loops, func(l *interp.Loop) bool { return l.Leaving && l.Top <= act.PC && act.PC <= l.End }) {
		return interp.Maybe
	}
	a, b := m.given(q.A), m.given(q.B)
	if here := (interp.Spot{Func: act.Fn, PC: act.PC}); (a.huge != 0 || b.huge != 0) && !slices.Contains(m.exits, here) {
		answer := m.compareHuge(q, a, b)
		if answer != interp.Maybe {
			m.lastDecided = here
			m.doubtLoops(act)
		}
		return answer
	}
	if a.isSet && q.Kind == interp.HasType && q.Types == heap.TNull {
		return interp.No
	}
	if (q.Kind == interp.IsIdentical || q.Kind == interp.IsEqual) && a.name == b.name {
		return interp.Yes
	}
	asked := questionName(q, a, b)
	for known := factsOf(m.Current()).answers; known != nil; known = known.before {
		if known.question == asked {
			return interp.Known(known.holds)
		}
	}
	return interp.Maybe
}

// doubtLoops is told of a test that a huge number has decided. A loop around it may go on for ever.
func (m *runner) doubtLoops(act *interp.Activation) {
	for _, l := range act.Loops {
		l.Undecided = l.Undecided || l.Top <= act.PC && act.PC <= l.End
	}
}

func questionName(q interp.Question, a, b label) uint64 {
	return mix(mix(uint64(q.Kind)<<16|uint64(q.Types), a.name), b.name)
}

func (m *runner) Assumed(q interp.Question, holds bool) {
	if m.pass == 0 {
		return
	}
	a, b := m.own(m.Current(), q.A), m.own(m.Current(), q.B)
	m.narrow(q, a, b, holds)
	m.learn(func(f *facts) {
		if f.answers = (&answer{questionName(q, a, b), holds, f.answers, 1}); f.answers.before != nil {
			f.answers.length += f.answers.before.length
		}
		// That one job's own input is above some limit says nothing of a holder, and may never be so.
		isAbove := holds && b.isOwn && q.A.Kind == heap.Int && q.A.N > 1 || !holds && a.isOwn && q.B.Kind == heap.Int && q.B.N > 1
		if q.Kind == interp.IsLess && isAbove {
			f.doubts |= m.doubtAt(interp.Spot{Func: m.Running().Fn, PC: m.Running().PC})
		}
	})
}

// doubtAt returns the bit of a test. Past the last, tests are not doubted, which can only bound more.
func (m *runner) doubtAt(test interp.Spot) uint64 {
	if !slices.Contains(m.doubted, test) {
		m.doubted = append(m.doubted, test)
	}
	return 1 << slices.Index(m.doubted, test)
}
