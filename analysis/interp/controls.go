package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// Controls is all that a Tracker may ask of the machine, besides its memory.
type Controls interface {
	// Where it is.
	Current() *State
	Running() *Activation
	IsRunning() bool
	Spent() bool
	Grant(steps int)
	Chain(s heap.Site) []Spot

	// Values and places.
	Raw(o ir.Operand) heap.Value
	Slot(o ir.Operand) heap.Loc
	Global(name string) heap.Loc
	StaticAt(holder heap.ID) Static
	Arg(c *Invocation, i int) heap.Value
	CellOf(v heap.Value) *heap.Cell
	TypesHere(v heap.Value) heap.Types
	Probably(v heap.Value, types heap.Types) bool
	Truth(v heap.Value) Answer
	Hold(v heap.Value) heap.Value
	NarrowClass(v heap.Value, class *index.Class)

	// Paths and loops.
	Perform(in *ir.Instr)
	Use(st *State)
	JoinPaths(a, b *State, why heap.Reason) bool
	ForkThrowFrom(c *Invocation)
	IterationPosition(iterator ir.Operand) (int64, bool)
	EndIteration(iterator ir.Operand)

	// Calls.
	CallOne(in *ir.Instr, c *Invocation, handOver bool)
	CallValue(callback heap.Value, args ...heap.Value) heap.Value
	CallMethod(object heap.Value, name string, args ...heap.Value) heap.Value
	EmptyClosure(t Target, this heap.Value) heap.Value
}

// Current returns the state that is being advanced. It is nil once a call has queued all its outcomes.
func (m *Machine) Current() *State { return m.State }

// Running returns the innermost call.
func (m *Machine) Running() *Activation { return m.Act }

// Global returns the slot of a global variable.
func (m *Machine) Global(name string) heap.Loc { return m.globalVariable(name) }
