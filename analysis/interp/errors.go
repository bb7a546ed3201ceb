package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// This file throws the engine's own errors: those that are sure, and those that an unknown value may cause.

// Raise throws one of the engine's own errors.
func (m *Machine) Raise(class string) {
	if !m.Engine.Has(zend.ThrowsErrors) || m.Assumes(NoErrors) { // a fatal error, or no path that a ring is worth reporting on
		m.State.Flow = max(m.State.Flow, Exiting)
		m.State.lost = true
		return
	}
	if m.State.Flow == Running {
		exception := m.NewObject(m.BuiltinClass(class))
		m.Put(exception.ID, heap.Text("message"), m.UnknownString())
		m.throw(exception)
	}
}

// refuses raises an error that PHP 8 has where earlier versions warn and go on. It reports whether it did.
func (m *Machine) refuses(class string) bool {
	if m.Assumes(NoErrors) || !m.Engine.Has(zend.ThrowsWhereItWarned) {
		return false
	}
	m.Raise(class)
	return true
}

// insists reports whether a mistake in the code is followed to its error. In a function, or where nothing
// would catch that, an editor has more use for the hints below the half-typed line.
func (m *Machine) insists() bool {
	return !m.Assumes(NoErrors) && !m.symbolic && (m.catches() || m.isEntry())
}

// fails raises an error that is sure to be thrown, if the run insists. It reports whether it did.
func (m *Machine) fails(class string) bool {
	if !m.insists() {
		return m.mayRaise(class)
	}
	m.Raise(class)
	return true
}

// refusesCall is fails for a call that cannot be made. Otherwise that stands for unknown code, which may throw anyway.
func (m *Machine) refusesCall(t Target) bool {
	return t.refused != "" && m.insists() && m.fails(t.refused)
}

// attempt is one run of an instruction that is run once for each error that it may throw, and once for none.
type attempt struct {
	failsAt, met int // which of those errors it is to throw, from one, and how many it has come to
}

func (a attempt) hasFailed() bool { return a.failsAt > 0 && a.met == a.failsAt }

// mayRaise is told of an error that the engine may throw here, and reports whether this path does.
// Almost any instruction can, so that is followed only where a catch or a finally block would see it.
func (m *Machine) mayRaise(class string) bool {
	if m.State.Flow != Running || !m.followsErrors() || !m.expects(m.BuiltinClass(class)) {
		return false
	}
	if a := &m.Act.attempt; a.met < min(a.failsAt, maxErrors) {
		if a.met++; a.hasFailed() {
			m.Raise(class)
		}
		return a.hasFailed()
	}
	// The half-done instruction cannot let go of its operands on another path, whose counts are then lost.
	st := m.State
	m.Use(m.ForkPath())
	m.State.lost = true
	m.Raise(class)
	m.settle()
	m.Use(st)
	return false
}

// mayLack is mayRaise for a value that must be of some types.
func (m *Machine) mayLack(v heap.Value, types heap.Types, class string) bool {
	return m.followsErrors() && !m.TypesHere(v).Only(types) && m.mayRaise(class)
}

func (m *Machine) followsErrors() bool {
	return !m.Assumes(NoErrors) && m.catches() && m.Engine.Has(zend.ThrowsErrors)
}

// errorClasses are the most specific classes of the errors that mayRaise is told of.
var errorClasses = []string{"argumentcounterror", "divisionbyzeroerror", "valueerror"}

// expects reports whether some handler of the calls under way runs code for an exception of a class.
func (m *Machine) expects(class *index.Class) bool {
	for act := m.Act; act != nil; act = act.Parent {
		for guard := act.Fn.GuardAt(act.PC); guard.Handler >= 0; guard = act.Fn.GuardAt(guard.Handler) {
			if slices.ContainsFunc(guard.Catches, class.Is) {
				return true
			}
		}
	}
	return false
}

func (m *Machine) expectsErrors() bool {
	return slices.ContainsFunc(errorClasses, func(name string) bool { return m.expects(m.BuiltinClass(name)) })
}

// stepEachWay is step for an instruction that may throw errors. Each goes to its handler on a path of its own,
// which has run the instruction just as far as the engine would.
func (m *Machine) stepEachWay(in *ir.Instr) {
	act, mayThrow := m.Act, m.mayThrow
	for failsAt := 1; ; failsAt++ {
		events, before := m.events, m.ForkPath()
		m.events, act.attempt = events, attempt{failsAt: failsAt}
		m.stepOnce(in)
		failed := act.attempt.hasFailed()
		if act.attempt = (attempt{}); !failed {
			before.Discard()
			return
		}
		if m.events++; m.State != nil {
			m.EndOperands()
			m.settle()
		}
		m.Use(before)
		m.mayThrow = mayThrow
	}
}

// mayFail reports whether an instruction is worth a copy of the state. A script mostly has known values, and large ones.
func (m *Machine) mayFail(in *ir.Instr) bool {
	isUnknown := func(v heap.Value) bool {
		return m.symbolic || m.Deref(v).Kind == heap.Symbol || m.CellOf(v) != nil && m.CellOf(v).Has(heap.Symbolic|heap.Open)
	}
	hasUnknown := func(first, count ir.Operand) bool {
		for o := first; o >= 0 && o < first+count; o++ {
			if v := m.At(m.Slot(o)); isUnknown(v) || v.Kind == heap.Undef && !m.IsTemp(o) && m.mayBeSet(m.Slot(o)) {
				return true
			}
		}
		return m.symbolic
	}
	switch in.Op {
	case ir.Unary, ir.Echo, ir.Return, ir.Clone, ir.InitMethod:
		return hasUnknown(in.B, 1)
	case ir.Binary, ir.AddElement:
		return hasUnknown(in.B, 1) || hasUnknown(in.C, 1)
	case ir.Rope:
		return hasUnknown(in.B, in.C)
	case ir.Call:
		return hasUnknown(in.B+1, in.C+1)
	case ir.Read, ir.Isset, ir.Assign, ir.Modify, ir.Bind, ir.MakeRef, ir.Unset, ir.Send:
		var v heap.Value
		if in.C >= 0 {
			v = m.At(m.Slot(in.C))
		}
		if hasUnknown(in.C, 1) || in.C == ir.None && m.State.foreign || in.Op >= ir.Assign && in.Op <= ir.Bind && hasUnknown(in.B, 1) {
			return true
		}
		return slices.ContainsFunc(m.Act.Fn.Steps(m.Act.PC), func(step ir.Instr) bool {
			v, _ = m.Follow(v, Step{step.Op == ir.StepProp, m.Raw(step.B)})
			return isUnknown(v) || hasUnknown(step.B, 1)
		})
	}
	return false
}
