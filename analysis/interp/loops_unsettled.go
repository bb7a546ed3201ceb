package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// This file ends a loop that has not settled within its budget.

// forgetLoop makes a state that describes whatever any number of passes could do.
func (m *Machine) forgetLoop(l *Loop, why heap.Reason) {
	m.forgetVariablesOf(l, why)
	frame := m.Act.Frame
	m.Expose(m.At(heap.Loc{Cell: frame, At: ir.ThisSlot}), why)
	m.Expose(m.At(heap.Loc{Cell: frame, At: ir.ClosureSlot}), why)
	m.Expose(m.At(heap.Loc{Cell: frame, At: ir.ArgsSlot}), why)
	m.Expose(heap.To(m.Act.Owner), why)
	for at := m.Act.Fn.FirstTemp(); at < m.Act.Fn.Slots; at++ {
		loc := heap.Loc{Cell: frame, At: at}
		if v := m.At(loc); v.Kind == heap.Int {
			m.Swap(loc, m.NewSymbol(heap.TInt))
		} else {
			m.Expose(v, why)
		}
	}
	m.RunUnseenCode(why)
	m.mayThrow, m.State.memo = false, nil
}

// skipsPasses reports whether the instruction is in a loop that was forgotten, and so may have run unseen.
func (act *Activation) skipsPasses() bool {
	return slices.ContainsFunc(act.Loops, func(l *Loop) bool { return l.Leaving && l.invariant != nil && l.Top <= act.PC && act.PC < l.End })
}

// use is the most that some code may do with a variable.
type use uint8

const (
	unused use = iota
	read
	written
	bound   // by reference
	rebound // to another reference, or to none
)

func (m *Machine) forgetVariablesOf(l *Loop, why heap.Reason) {
	act := m.Act
	uses, ok := m.usesIn(act.Fn.Code[l.Top:l.End])
	if !ok {
		m.forgetScope(act, why)
		return
	}
	for slot := ir.Operand(ir.FirstVar); slot < act.Fn.FirstTemp(); slot++ {
		switch loc := m.Slot(slot); {
		case uses[slot] == rebound:
			m.forgetBinding(loc, why)
		case uses[slot] == bound || m.At(loc).Kind == heap.Ref:
			m.forgetVariable(loc, why)
		case uses[slot] == written:
			m.Forget(loc, why)
		case uses[slot] == read || int(slot-ir.FirstVar) < len(act.Fn.Params): // a stack trace may take an argument
			m.Expose(m.At(loc), why)
		}
	}
}

// usesIn returns the use of each variable in a part of the running function, or false if its code does not show them.
func (m *Machine) usesIn(code []ir.Instr) ([]use, bool) {
	fn := m.Act.Fn
	if fn.Traits&(ir.IsScript|ir.DynamicScope) != 0 || m.Boxed() || m.State.openVars {
		return nil, false
	}
	uses, inits := make([]use, fn.FirstTemp()), map[ir.Operand]*ir.Instr{}
	note := func(slot ir.Operand, as use) {
		if slot >= ir.FirstVar && slot < fn.FirstTemp() {
			uses[slot] = max(uses[slot], as)
		}
	}
	for i := range code {
		switch in := &code[i]; in.Op {
		case ir.Unknown:
			return nil, false
		case ir.Stmt, ir.Label, ir.Jump, ir.Loop:
		case ir.InitCall, ir.InitValue, ir.InitMethod, ir.InitStatic, ir.InitNew:
			inits[in.A], inits[in.A+1] = in, in
			note(in.B, read)
			note(in.C, read)
		case ir.Assign, ir.Modify, ir.Unset, ir.Bind:
			note(in.B, read)
			if note(in.C, written); (in.Op == ir.Unset || in.Op == ir.Bind) && (i == len(code)-1 || !code[i+1].Op.IsStep()) {
				note(in.C, rebound)
			}
		case ir.Global, ir.Static:
			note(in.B, rebound)
		case ir.MakeRef, ir.ArgShape:
			note(in.C, bound)
		case ir.Send:
			if note(in.C, read); in.X&ir.Shaped != 0 || !m.takesByValue(inits[in.B], int(in.A-in.B-2)) {
				note(in.C, bound)
			}
		case ir.Closure:
			for _, capture := range fn.File.Funcs[in.B].Captures {
				if note(capture.Outer, read); capture.ByRef {
					note(capture.Outer, bound)
				}
			}
		default:
			note(in.B, read)
			note(in.C, read)
		}
	}
	return uses, true
}

// takesByValue reports whether a call is of a function that does. Which method a later pass calls is not known.
func (m *Machine) takesByValue(init *ir.Instr, position int) bool {
	if init == nil || init.Op != ir.InitCall {
		return false
	}
	t := m.calledFunction(init)
	return t.Passing(m, position, "") == No
}
