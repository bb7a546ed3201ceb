package jobs

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file follows what a write makes vary from job to job.

func (m *runner) spreadTaint(in *ir.Instr, loc heap.Loc, old heap.Value) {
	act := m.Act
	t := m.taintOf(act, in.B, act.PC)
	op := syntax.Op(in.X &^ ir.Post)
	if in.Op == ir.Modify && (op == syntax.Mod || op == syntax.BitAnd) {
		m.taintValue(m.At(loc), 0)
		return
	} else if in.Op == ir.Modify {
		t |= m.taintOfPlace(act, act.PC)
	}
	last, isAssigned := m.assigned[loc]
	switch {
	case in.Op == ir.Assign && m.taintOfSelf(in) == 0:
		m.assigned[loc] = m.pass
	case m.jobFrame() == nil || isAssigned && last == m.pass || !m.lasts(loc.Cell): // it starts anew in each job
	case in.Op == ir.Assign || op == syntax.Add || op == syntax.Sub:
		if t |= kindOfCounter(act.Fn, act.PC); !slices.ContainsFunc(m.counters, func(c count) bool { return c.loc == loc }) {
			m.counters = append(m.counters, count{loc, identityOf(old)})
		}
	case op == syntax.Concat:
		t |= size
	}
	if in.Op == ir.Modify && (op == syntax.Add || op == syntax.Sub) {
		if before, ok := m.stepped[loc]; ok && before != op && (t|m.slots[loc])&counter != 0 { // one method enters, and another leaves
			t, m.slots[loc] = t&^counter|cyclic, m.slots[loc]&^counter
		} else {
			m.stepped[loc] = op
		}
	}
	m.taintValue(m.At(loc), t)
	if m.slots[loc] |= t; in.C == ir.None && (m.CellOf(m.At(loc)) == nil || !m.CellOf(m.At(loc)).IsObject()) { // an object carries its own
		m.slots[heap.Loc{At: placeKey(act.Fn, act.PC)}] |= t
	}
	if t&input != 0 && m.Get(loc.Cell).IsObject() {
		m.taintObject(loc.Cell)
	}
	if slot := in.C; slot >= ir.FirstVar && slot < act.Fn.FirstTemp() && act.Fn.Code[act.PC+1].Op == ir.StepDim {
		m.slots[m.Payload(m.Slot(slot))] |= t &^ counter
	}
}

// kindOfCounter looks at what else a function does to a place that it counts in. One that goes both up and down is a depth.
func kindOfCounter(fn *ir.Func, pc int32) taint {
	for at := range int32(len(fn.Code)) {
		switch in := &fn.Code[at]; {
		case in.Op != ir.Modify && in.Op != ir.Assign || placeKey(fn, at) != placeKey(fn, pc):
		case in.Op == ir.Modify && countsDown(in) != countsDown(&fn.Code[pc]):
			return 0
		case in.Op == ir.Assign && at > pc && ir.IsConst(in.B):
			return cyclic
		}
	}
	return counter
}

// lasts reports whether the slots of a cell may be there in the next job too.
func (m *runner) lasts(id heap.ID) bool {
	c := m.Get(id)
	if c.Sort != heap.Frame {
		return c.Sort != heap.Plain || c.IsObject() && (id <= m.setUp || m.isOld(id) || c.Has(heap.Symbolic))
	}
	for act := m.jobFrame(); act != nil; act = act.Parent {
		if act.Frame == id {
			return true
		}
	}
	return false
}

// taintOfSelf returns counter for $n = $n + 1.
func (m *runner) taintOfSelf(in *ir.Instr) taint {
	if sum := m.operationOnItself(in); sum != nil && syntax.Op(sum.X) == syntax.Add && ir.IsConst(sum.C) {
		return counter
	}
	return 0
}

// applies reports whether a write is `place op= value`, or the same written out.
func (m *runner) applies(in *ir.Instr, op syntax.Op) bool {
	if in.Op == ir.Assign {
		in = m.operationOnItself(in)
	}
	return in != nil && (in.Op == ir.Modify || in.Op == ir.Binary) && syntax.Op(in.X&^ir.Post) == op
}

// operationOnItself returns the operator of an assignment whose leftmost operand is the place that it assigns to, or nil.
func (m *runner) operationOnItself(in *ir.Instr) *ir.Instr {
	fn, pc := m.Act.Fn, m.Act.PC
	operation, at := definition(fn, in.B, pc)
	for left := operation; left != nil && left.Op == ir.Binary; {
		o := left.B
		if left, at = definition(fn, o, at); o == in.C && o < fn.FirstTemp() && len(fn.Steps(pc)) == 0 ||
			left != nil && left.Op == ir.Read && left.C == in.C && slices.EqualFunc(fn.Steps(at), fn.Steps(pc), isSameStep) {
			return operation
		}
	}
	return nil
}

func isSameStep(a, b ir.Instr) bool { return a.Op == b.Op && a.B == b.B && a.C == b.C }

func countsDown(in *ir.Instr) bool {
	return in.Op == ir.Modify && syntax.Op(in.X&^ir.Post) == syntax.Sub
}
