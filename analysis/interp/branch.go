package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// maxForkedSlots is the most variables with which a ring search takes both sides of a branch: each fork copies them.
const maxForkedSlots = 512

// onlyPath returns the side that comes first in the code, unless that leaves the function at once.
func (act *activation) onlyPath(a, b int32) int32 {
	near, far := min(a, b), max(a, b)
	if end := act.fn.Code[max(far-2, near)].Op; end == ir.Return || end == ir.Throw || end == ir.Exit {
		return far
	}
	return near
}

// branch goes to one of two instructions by an answer, or to both.
func (m *Machine) branch(q question, result answer, ifYes, ifNo int32) {
	if result == maybe && m.st.flow == running {
		only := m.act.leaves(ifYes, ifNo)
		if only < 0 && m.Presume && m.root.fn.Slots > maxForkedSlots {
			only = m.act.onlyPath(ifYes, ifNo)
		}
		if only >= 0 {
			result = known(only == ifYes)
			m.assume(q, result == yes)
		} else {
			m.dropScratch(m.act.held)
			m.Settle(m.act.orphans)
			st, other := m.st, m.fork()
			m.use(other)
			m.assume(q, false)
			other.pc = ifNo
			m.act.pending = append(m.act.pending, other)
			m.use(st)
			m.assume(q, true)
		}
	}
	if m.st.pc = ifYes; result == no {
		m.st.pc = ifNo
	}
}

// decide puts the answer to a question in a temporary. If a jump on it follows, it takes the jump
// itself, so that each side learns from the answer.
func (m *Machine) decide(dest ir.Operand, q question, result answer, negated bool) {
	next := &m.act.fn.Code[m.st.pc]
	if next.Op == ir.JumpIf && next.B == dest && next.X&ir.Keep == 0 {
		ifYes, ifNo := m.st.pc+1, next.C
		if (next.X&ir.WhenTrue != 0) != negated {
			ifYes, ifNo = ifNo, ifYes
		}
		m.branch(q, result, ifYes, ifNo)
		return
	}
	if result != maybe {
		m.setTemp(dest, heap.BoolValue((result == yes) != negated))
		return
	}
	v, ok := m.recall(q)
	if !ok || negated {
		v = m.NewSymbol(heap.TBool)
	}
	if !ok && !negated {
		m.remember(q, v)
	}
	m.setTemp(dest, v)
}

func (m *Machine) jumpIf(in *ir.Instr) {
	q := question{kind: isTruthy, a: m.peek(in.B)}
	if in.Op == ir.JumpNull {
		q.kind, q.types = hasType, heap.TNull
	}
	result := m.ask(q)
	if in.Op == ir.JumpIf && in.X&ir.Keep == 0 {
		m.done(in.B)
	}
	if in.X&ir.WhenTrue != 0 {
		m.branch(q, result, in.C, m.st.pc)
	} else {
		m.branch(q, result, m.st.pc, in.C)
	}
}

func (m *Machine) instanceOf(in *ir.Instr) {
	q := question{kind: unanswerable}
	if class, name, exact := m.classOperand(in.C); name != "" && exact {
		q = question{kind: isInstance, a: m.peek(in.B), b: heap.Text(name), class: class}
	}
	result := m.ask(q)
	if in.X&ir.Keep == 0 {
		m.done(in.B)
	}
	m.done(in.C)
	m.decide(in.A, q, result, false)
}

// comparison turns an operator into a question, which may be its negation.
func (m *Machine) comparison(op syntax.Op, a, b heap.Value) (q question, negated bool) {
	switch op {
	case syntax.Less, syntax.GreaterEqual:
		return question{kind: isLess, a: a, b: b}, op != syntax.Less
	case syntax.Greater, syntax.LessEqual:
		return question{kind: isLess, a: b, b: a}, op != syntax.Greater
	}
	if a.Known() {
		a, b = b, a
	}
	negated = op == syntax.NotEqual || op == syntax.NotIdentical
	strict := op == syntax.Identical || op == syntax.NotIdentical
	switch {
	case b.Kind <= heap.True && strict:
		return question{kind: hasType, a: a, types: m.TypesOf(b)}, negated
	case b.Kind <= heap.True && (b.Kind > heap.Null || m.types(a)&heap.TString == 0):
		return question{kind: isTruthy, a: a}, negated == (b.Kind == heap.True)
	case strict:
		return question{kind: isIdentical, a: a, b: b}, negated
	default:
		return question{kind: isEqual, a: a, b: b}, negated
	}
}
