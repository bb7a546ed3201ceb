package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// branch goes to one of two instructions by an answer, or to both.
func (m *Machine) branch(q question, result Answer, ifYes, ifNo int32) {
	if result == Maybe && m.State.Flow == Running {
		only := m.Act.leaves(ifYes, ifNo)
		if only < 0 {
			var learns bool
			if only, learns = m.policy.OnlySide(ifYes, ifNo); only >= 0 && !learns {
				m.State.PC = only
				return
			}
		}
		if only >= 0 {
			result = Known(only == ifYes)
			m.assume(q, result == Yes)
		} else {
			m.EndOperands()
			m.Settle(m.Act.orphans)
			st, other := m.State, m.ForkPath()
			m.Use(other)
			m.assume(q, false)
			other.PC = ifNo
			m.Act.pending = append(m.Act.pending, other)
			m.Use(st)
			m.assume(q, true)
		}
	}
	if m.State.PC = ifYes; result == No {
		m.State.PC = ifNo
	}
}

// decide puts the answer to a question in a temporary. If a jump on it follows, it takes the jump
// itself, so that each side learns from the answer.
func (m *Machine) decide(dest ir.Operand, q question, result Answer, negated bool) {
	next := &m.Act.Fn.Code[m.State.PC]
	if next.Op == ir.JumpIf && next.B == dest && next.X&ir.Keep == 0 {
		ifYes, ifNo := m.State.PC+1, next.C
		if (next.X&ir.WhenTrue != 0) != negated {
			ifYes, ifNo = ifNo, ifYes
		}
		m.branch(q, result, ifYes, ifNo)
		return
	}
	if result != Maybe {
		m.setTemp(dest, heap.BoolValue((result == Yes) != negated))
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
		m.branch(q, result, in.C, m.State.PC)
	} else {
		m.branch(q, result, m.State.PC, in.C)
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
	if a.Known() || m.isNamedCase(a) && !b.Known() {
		a, b = b, a
	}
	negated = op == syntax.NotEqual || op == syntax.NotIdentical
	strict := op == syntax.Identical || op == syntax.NotIdentical
	switch {
	case b.Kind <= heap.True && strict:
		return question{kind: hasType, a: a, types: m.TypesOf(b)}, negated
	case b.Kind <= heap.True && !m.isCase(a) && (b.Kind > heap.Null || m.TypesHere(a)&heap.TString == 0):
		return question{kind: isTruthy, a: a}, negated == (b.Kind == heap.True)
	case strict, m.isNamedCase(b) && (m.Assumes(NoErrors) || m.TypesHere(a).Only(heap.TObject)):
		return question{kind: isIdentical, a: a, b: b}, negated
	default:
		return question{kind: isEqual, a: a, b: b}, negated
	}
}

// DeadEnd returns the instruction that throws, if code runs straight to one from a target and nothing would catch that, or else -1.
func (act *Activation) DeadEnd(target int32) int32 {
	for pc := target; !act.Guarded; pc++ {
		switch act.Fn.Code[pc].Op {
		case ir.Throw:
			if len(act.Fn.Guards) == 0 || act.Fn.GuardAt(pc).Handler < 0 {
				return pc
			}
			return -1
		case ir.Jump, ir.JumpIf, ir.JumpNull, ir.JumpPassed, ir.IterNext, ir.Loop, ir.Return, ir.Exit, ir.Yield, ir.YieldFrom:
			return -1
		}
	}
	return -1
}
