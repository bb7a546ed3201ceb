package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// Policy makes the choices that execution leaves open: which paths to keep, how often to go round a
// loop, and which calls to follow. Its methods concern the machine's current state and instruction.
type Policy interface {
	// Start is given the machine before it has a heap. The machine may not be used after Stop.
	Start(m *Machine, root *ir.Func) (Assumptions, Limits)
	Stop()
	// IsDone reports, between two statements of the root, whether the path can show nothing more.
	IsDone() bool
	// Ended finishes a path that has come out of the root.
	Ended()

	// OnlySide returns the one target to take at an unknown condition, or -1 for both. The path learns
	// the answer if the target is a or b and learns is set. Any other target is past both sides.
	OnlySide(a, b int32) (target int32, learns bool)
	// Merge cuts down the paths that meet at an instruction.
	Merge(group []*State) []*State
	// Prefers reports whether a should go on, and not b, where only one path can.
	Prefers(a, b *State) bool
	// GoRound returns the paths at a back edge that start another pass.
	GoRound(l *Loop, group []*State) []*State
	// SampleSize returns how many elements, under Samples, stand for those of an unknown array.
	SampleSize() int32

	// Call makes the call of a Call instruction, by CallOne.
	Call(in *ir.Instr, c *Invocation)
	// Follows reports whether to run a callee's body. If not, Skip applies what it may do to its inputs.
	Follows(c *Invocation) bool
	Skip(c *Invocation)

	Events
}

// Events tell a policy what a path does.
type Events interface {
	Entered()                                       // the root has its arguments
	StatementEnded()                                // one of the root
	Chose(v heap.Value)                             // a value is made, or goes to a temporary or a caller
	Stored(loc heap.Loc, old heap.Value)            // a place is written, and old is not yet released
	WroteArray(from, to heap.ID, source *heap.Cell) // an array is about to change; from was source before any separation
	Referenced(loc heap.Loc)                        // $r = &place has made the place a reference
	Suspended(generator heap.ID)
	Sampled() // a foreach takes an element that stands for any number
}

// NoEvents ignores all Events.
type NoEvents struct{}

func (NoEvents) Entered()                              {}
func (NoEvents) StatementEnded()                       {}
func (NoEvents) Chose(heap.Value)                      {}
func (NoEvents) Stored(heap.Loc, heap.Value)           {}
func (NoEvents) WroteArray(_, _ heap.ID, _ *heap.Cell) {}
func (NoEvents) Referenced(heap.Loc)                   {}
func (NoEvents) Suspended(heap.ID)                     {}
func (NoEvents) Sampled()                              {}

// Assumptions are what a policy takes for granted. Each loses some runs, and none invents a link.
type Assumptions uint8

// The assumptions.
const (
	// Isolation: two unknown values are two values, and unseen code changes only what it is given.
	Isolation Assumptions = 1 << iota
	// LinksOnly: who holds whom matters, and counts, strings and the engine's own holders do not.
	LinksOnly
	// NoErrors: the code works, so a path on which the engine would throw is not worth following.
	NoErrors
	// Hints: PHPDoc is true, and a class is the one that is named and not a subclass.
	Hints
	// Samples: a few elements stand for an unknown array, and a few paths for all.
	Samples
	// NoTraces: an exception holds no arguments.
	NoTraces
	// NoDestructors: no code runs when an object dies.
	NoDestructors
)

// Assumes reports whether the policy makes an assumption.
func (m *Machine) Assumes(a Assumptions) bool { return m.assumed&a != 0 }

// Limits bound a run.
type Limits struct {
	Steps   int // past these it follows no call and keeps one path; past twice these it stops
	Paths   int // at one instruction
	Resumed int // the depth of calls to which generators are run
}

// Links is what a path has linked, for a policy that keeps paths apart by that.
type Links struct {
	Shape   uint64      // a hash of the stores and cuts
	Linked  int32       // the number of stores
	Cuts    int32       // and of cuts
	Made    []int32     // the instructions that went into Shape, as the policy numbers them
	Closers []heap.Site // the stores that closed a ring
	Facts   any         // what else the policy knows of the path. Forks share it
	MayLose bool        // the statement may have let go of a ring
}

// shareLinks comes before a fork.
func (l *Links) shareLinks() { l.Closers, l.Made = slices.Clip(l.Closers), slices.Clip(l.Made) }

func (l *Links) joinLinks(other *Links) {
	if !slices.Equal(l.Closers, other.Closers) {
		l.Closers = union(l.Closers, other.Closers)
	}
	l.MayLose = l.MayLose || other.MayLose
}

// JoinAlike joins the paths that have the same Shape and Flow, and returns what is left of the group.
func (m *Machine) JoinAlike(group []*State) []*State {
	kept := group[:1]
	for _, st := range group[1:] {
		if i := slices.IndexFunc(kept, func(k *State) bool { return k.Shape == st.Shape && k.Flow == st.Flow }); i >= 0 {
			m.JoinPaths(kept[i], st, heap.Branches)
		} else {
			kept = append(kept, st)
		}
	}
	return kept
}

// Grant adds steps to the budget.
func (m *Machine) Grant(steps int) { m.limits.Steps += steps }

// ForkThrowFrom adds the path on which a call throws, with its arguments in the trace.
func (m *Machine) ForkThrowFrom(c *Invocation) {
	st, native := m.State, m.Act.Native
	m.Use(m.ForkPath())
	m.Act.Native = c.Args
	exception := m.unknownException()
	m.Act.Native = native
	m.dropInvocation(c)
	for _, held := range m.scratch[m.Act.held:] {
		m.Drop(held)
	}
	m.throw(exception)
	m.settle()
	m.Use(st)
}

// Others returns the paths that wait further on in an activation, and those that have left it.
func (act *Activation) Others() (waiting, left []*State) { return act.pending, act.outcomes }
