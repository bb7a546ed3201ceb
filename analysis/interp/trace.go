package interp

import (
	"context"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// Observer is told of each statement of one function, on each path and each pass, just after it has run.
// It may look at the machine, but must leave its heap as it was.
type Observer interface {
	Statement(m *Machine, statement *ir.Instr)
}

// Observe runs root, as the entry script or for any caller, and shows the observer the statements of watch.
func Observe(ctx context.Context, world World, root, watch *ir.Func, observer Observer) error {
	return Run(ctx, world, root, &counts{watch: watch, observer: observer})
}

// ObserveUntil is Observe for a root's own statements, of which only those that begin before an offset
// are sure to be shown on every path and pass. They are shown just as a whole run would show them.
func ObserveUntil(ctx context.Context, world World, root *ir.Func, offset int32, observer Observer) error {
	last := 0
	for pc, in := range root.Code {
		if in.Op == ir.Stmt && in.Pos < offset || in.Op == ir.Loop && int(in.C) <= last {
			last = pc
		}
	}
	return Run(ctx, world, root, &counts{watch: root, observer: observer, end: int32(last) + 1})
}

// CalleeObserver is also told of the calls that are not followed, whose statements it does not see.
type CalleeObserver interface {
	Observer
	Skipped(call Spot, callee *ir.Func)
}

// ObserveCallees is Observe for all the other functions of the root's file.
func ObserveCallees(ctx context.Context, world World, root *ir.Func, observer CalleeObserver) error {
	return Run(ctx, world, root, &counts{observer: observer})
}

// ReturnObserver is also told when a root that is a function is about to return, with its variables still set.
type ReturnObserver interface {
	Observer
	Returning(m *Machine)
}

// Trace is what the statement has done on one path.
type Trace struct {
	Stores         []Store
	Copied         bool     // a write has separated an array
	MayCopy        bool     // on some of the paths that were joined
	CopiesArgument bool     // that is because the caller may still hold the array
	CopiesHere     bool     // the watched function's own code has done so, on some path
	Freed          bool     // an array or object from before the statement is gone
	Destructed     []string // the classes of the objects whose destructors have run
	CopiedSize     zend.Size
	FreedSize      zend.Size // strings included
	Shrunk         []heap.ID // some of the arrays and objects that have lost a holder, and so may be garbage
	unreal         []heap.ID // cells that go from the heap, though the engine frees no such thing
	Printed        []Printed
	Collected      *heap.Heap // the heap just before the statement ran the collector
}

// Store is a write that the watched function itself has made to a place.
type Store struct {
	Spot
	Loc        heap.Loc
	New, Old   heap.ID
	Wrapper    heap.ID // the reference or PHP 5 container that Old was in, if the place let go of that
	WasOutside bool
	Removed    bool       // it unset the place
	Partial    bool       // one of the paths that were joined did not make it
	Dropped    heap.Types // what Old was, if the place held it before
}

// Printed is the output of a debug_zval_dump() call.
type Printed struct {
	Pos     int32
	Text    string
	Certain bool
	Doubts  []heap.Doubt
}

func (t *Trace) join(other *Trace) {
	t.MayCopy = t.MayCopy || other.MayCopy || t.Copied != other.Copied
	t.CopiesHere, t.CopiesArgument = t.CopiesHere || other.CopiesHere, t.CopiesArgument || other.CopiesArgument
	t.Copied, t.Freed = t.Copied && other.Copied, t.Freed && other.Freed
	t.CopiedSize, t.FreedSize = t.CopiedSize.Or(other.CopiedSize), t.FreedSize.Or(other.FreedSize)
	if !slices.Equal(t.Destructed, other.Destructed) {
		t.Destructed = slices.DeleteFunc(slices.Clone(t.Destructed), func(class string) bool { return !slices.Contains(other.Destructed, class) })
	}
	if slices.Equal(t.Stores, other.Stores) {
		return
	}
	t.Stores = slices.Clone(t.Stores)
	for i := range t.Stores {
		store := &t.Stores[i]
		store.Partial = store.Partial || !slices.ContainsFunc(other.Stores, func(theirs Store) bool {
			return theirs.Spot == store.Spot && theirs.Loc == store.Loc && theirs.Old == store.Old && !theirs.Partial
		})
	}
}

// watching reports whether the running call is observed. A run for any caller covers its own recursive calls.
func (m *Machine) watching() bool {
	switch fn := m.Act.Fn; {
	case m.observer == nil:
		return false
	case m.watch == nil:
		return fn.File == m.Root.Fn.File && fn != m.Root.Fn && fn != fn.File.Main
	default:
		return fn == m.watch && (m.Act == m.Root || m.watch != m.Root.Fn)
	}
}

func (m *Machine) beginStatement() {
	if m.observer != nil {
		m.stamps++
		m.Stamp, m.State.trace = m.stamps, Trace{}
	}
}

func (m *Machine) endStatement(in *ir.Instr) {
	// An empty statement ends a foreach or a switch, so that what those let go of is not put down to the next one.
	isEmpty := in.Pos == in.A
	if m.watching() {
		if !isEmpty {
			m.show(func() { m.observer.Statement(m, in) })
		}
		m.beginStatement()
	} else if m.Act == m.Root && !isEmpty {
		m.policy.StatementEnded()
	}
}

// show lets the observer look. That can be cancelled, but does not change what the run can afford.
func (m *Machine) show(look func()) {
	work, nextPoll := m.Work, m.nextPoll
	m.looking = true
	look()
	m.looking = false
	m.Work, m.nextPoll = work, nextPoll
}

// NoteWrite is told of every write to a place, before the old value is released.
func (m *Machine) NoteWrite(loc heap.Loc, old heap.Value) {
	m.policy.Stored(loc, old)
	if m.watching() && len(m.State.trace.Stores) < maxStores {
		store := Store{Spot: Spot{m.Act.Fn, m.Act.PC}, Loc: loc, Old: m.Deref(old).ID}
		if old.Kind == heap.Ref {
			store.Wrapper = old.ID
		}
		if c := m.CellOf(old); c != nil {
			store.Dropped, store.WasOutside = c.Probable(), c.Has(heap.Outside) && !isSurelyNew(c)
		}
		// Once an element is removed, its position may be past the end or hold a neighbour.
		if store.Removed = loc.At < 0 || m.Act.Fn.Code[store.PC].Op == ir.Unset; !store.Removed {
			store.New = m.At(loc).ID
		}
		m.State.trace.Stores = append(m.State.trace.Stores, store)
	}
}

// tracedHost notes the destructors that a statement runs.
type tracedHost struct{ host }

func (h tracedHost) Destruct(id heap.ID) {
	if class := DestructorOf(h.Get(id)); h.observer != nil && class != "" {
		h.State.trace.Destructed = union(h.State.trace.Destructed, []string{class})
	}
	h.host.Destruct(id)
}

// DestructorOf names the class of an object if the user's code gives that a destructor, and otherwise returns "".
func DestructorOf(c *heap.Cell) string {
	if class := ClassOf(c); class != nil && class.Destructor != nil && class.Destructor.Func != nil && !IsModel(class.Destructor.Func) {
		return class.Label()
	}
	return ""
}

// Trace returns what the statement has done.
func (m *Machine) Trace() Trace { return m.State.trace }

// Frame returns the cell of the running function's variables.
func (m *Machine) Frame() heap.ID { return m.Act.Frame }

// Lost reports whether no count on this path can be trusted.
func (m *Machine) Lost() bool { return m.State.lost }

// Caller returns the call that the running function was entered by. Its Func is nil in the root.
func (m *Machine) Caller() Spot {
	if chain := m.Chain(m.Act.site); len(chain) > 0 {
		return chain[len(chain)-1]
	}
	return Spot{}
}

// FuncOf returns the function that a frame or closure runs, or nil.
func FuncOf(c *heap.Cell) *ir.Func {
	switch meta := c.Meta.(type) {
	case frameInfo:
		return meta.fn
	case Target:
		return meta.Fn
	default:
		return nil
	}
}

// IsNewObject reports whether a cell is the $this of a constructor.
func IsNewObject(c *heap.Cell) bool { return c.Meta == constructing{} }
