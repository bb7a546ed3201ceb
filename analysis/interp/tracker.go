package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// Tracker is a Policy that follows where unknown values come from, and so knows more of them than the machine does.
type Tracker interface {
	// Step carries out an instruction, by Perform.
	Step(in *ir.Instr)
	// Reaching is told that an element or a property of a value is about to be read or written.
	Reaching(base, key heap.Value, step *ir.Instr)
	// Key returns the symbol that stands for an unknown value as the key of an array.
	Key(v heap.Value) heap.Value
	// Fetched is told of an element that is about to be written, or to be written under. It has been made if it was missing.
	Fetched(element heap.Loc, appended bool)
	// Unsets reports whether to go on with an unset of an element, or of something under it. If not, there is no such element.
	Unsets(array heap.ID, key heap.Value, isWhole bool) bool

	// KeepsSwitches reports whether a static that is declared true or false is taken to be so when it is first used.
	KeepsSwitches() bool

	// Answer is asked what the machine cannot tell.
	Answer(q Question) Answer
	// Assumed is told which side of an unknown condition the path takes.
	Assumed(q Question, holds bool)
}

// Question is a condition on one or two values. Their cells may be gone.
type Question struct {
	Kind  questionKind
	Types heap.Types
	A, B  heap.Value
}

// The kinds of Question.
const (
	IsTruthy    = isTruthy
	HasType     = hasType // A is of one of Types
	IsIdentical = isIdentical
	IsEqual     = isEqual
	IsLess      = isLess
)

func (q question) told() Question { return Question{q.kind, q.types, q.a, q.b} }

// Perform carries out an instruction.
func (m *Machine) Perform(in *ir.Instr) { m.perform(in) }

// ask answers a question as far as this path knows.
func (m *Machine) ask(q question) Answer {
	result := m.deduce(q)
	if result == Maybe && m.tracker != nil && q.kind != unanswerable {
		return m.tracker.Answer(q.told())
	}
	return result
}

// keyFor returns the operand of a step from a value, as a tracker would have it.
func (m *Machine) keyFor(base heap.Value, step *ir.Instr) heap.Value {
	key := m.Raw(step.B)
	if m.tracker == nil {
		return key
	}
	if m.tracker.Reaching(base, key, step); step.Op != ir.StepDim || m.isArrayAccess(m.Deref(base)) {
		return key
	}
	return m.trackedKey(key)
}

func (m *Machine) trackedKey(key heap.Value) heap.Value {
	if m.tracker == nil || m.Deref(key).Known() {
		return key
	}
	return m.tracker.Key(m.Deref(key))
}

// mayUnset is false if a tracker knows that an array has nothing under a key.
func (m *Machine) mayUnset(base heap.Loc, key heap.Value, isWhole bool) bool {
	if m.tracker == nil {
		return true
	}
	array := m.Deref(m.At(base))
	return m.CellOf(array) == nil || m.isArrayAccess(array) || m.tracker.Unsets(array.ID, m.KeyOf(key), isWhole)
}

// fetchStep is fetchElement for a step of a place.
func (m *Machine) fetchStep(base heap.Loc, step *ir.Instr, why Intent) heap.Loc {
	key := m.keyFor(m.At(base), step)
	if why == Unsetting && !m.mayUnset(base, key, false) {
		return m.Temporary(heap.Nil)
	}
	loc := m.fetchElement(base, key, step.B == ir.None, why)
	if m.tracker != nil && why != Unsetting {
		if c := m.Get(loc.Cell); c != nil && c.Sort == heap.Plain && !c.IsObject() {
			m.tracker.Fetched(loc, step.B == ir.None)
		}
	}
	return loc
}
