package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// Controls is what any policy that follows a few real paths may ask of the machine, besides its memory.
type Controls interface {
	// Where it is.
	Current() *State
	Running() *Activation
	Spent() bool
	Grant(steps int)
	Chain(s heap.Site) []Spot

	// Values and places.
	Raw(o ir.Operand) heap.Value
	Slot(o ir.Operand) heap.Loc
	CellOf(v heap.Value) *heap.Cell
	TypesHere(v heap.Value) heap.Types
	Probably(v heap.Value, types heap.Types) bool
	NarrowClass(v heap.Value, class *index.Class)

	// Paths and loops.
	Use(st *State)
	ForkThrowFrom(c *Invocation)
	IterationPosition(iterator ir.Operand) (int64, bool)
	EndIteration(iterator ir.Operand)

	// Calls.
	CallOne(in *ir.Instr, c *Invocation, handOver bool)
	CallMethod(object heap.Value, name string, args ...heap.Value) heap.Value
}

// TrackerControls is all that a Tracker may ask.
type TrackerControls interface {
	Controls
	IsRunning() bool
	Global(name string) heap.Loc
	StaticAt(holder heap.ID) Static
	Arg(c *Invocation, i int) heap.Value
	Hold(v heap.Value) heap.Value
	Perform(in *ir.Instr)
	JoinPaths(a, b *State, why heap.Reason) bool
	CallValue(callback heap.Value, args ...heap.Value) heap.Value
	EmptyClosure(t Target, this heap.Value) heap.Value
}

// SearchControls is all that the search for rings may ask.
type SearchControls interface {
	Controls
	Outermost() *Activation
	Budget() int
	RootSite(s heap.Site) heap.Site
	SpotOf(s heap.Site) Spot
	AtLeast(least int64) heap.Value
	IsTemp(o ir.Operand) bool
	IsInstance(v heap.Value, name string, wanted *index.Class) Answer
	KeyOf(v heap.Value) heap.Value
	Temporary(v heap.Value) heap.Loc
	FetchProperty(base heap.Loc, name heap.Value, why Intent) heap.Loc
	Write(loc heap.Loc, v heap.Value)
	EndOperands()
	ForkPath() *State
	JoinAlike(group []*State) []*State
	ExtendSample(iterator ir.Operand, size int32)
}

// Outermost returns the call of the root.
func (m *Machine) Outermost() *Activation { return m.Root }

// Current returns the state that is being advanced. It is nil once a call has queued all its outcomes.
func (m *Machine) Current() *State { return m.State }

// Running returns the innermost call.
func (m *Machine) Running() *Activation { return m.Act }

// Global returns the slot of a global variable.
func (m *Machine) Global(name string) heap.Loc { return m.globalVariable(name) }
