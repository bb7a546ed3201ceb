package growth

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// A job's clean-up is often a callback that it leaves with a connection, a timer or a promise. No code in
// sight calls that, so it is taken to run when the job ends. One that the set-up leaves runs after every job.

// callbacks are those that a run has been handed.
type callbacks struct {
	serving  []heap.Value // that a server calls for each job
	starters []heap.Value // and once, before those
	later    heap.ID      // an array of those that this pass has left with other code
	standing heap.ID      // and of those that the set-up has
}

// noteHandedOver remembers the callbacks that the user's code gives to code that is not the user's.
func (m *runner) noteHandedOver(c *interp.Invocation) {
	if c.Signature == nil && (c.Fn == nil || c.Fn.Code == nil || m.isLibrary(c.Fn) || wiring.IsStub(c.Scope)) && !m.isLibrary(m.Running().Fn) && !interp.IsModel(m.Running().Fn) {
		for _, arg := range c.Args {
			m.runLater(arg)
		}
	}
}

// noteLeftInInput remembers a callback that is stored in an object which came with the job.
func (m *runner) noteLeftInInput(in *ir.Instr, v heap.Value) {
	if in.Op != ir.Assign || in.C < 0 || len(m.Running().Fn.Steps(m.Running().PC)) == 0 || m.isLibrary(m.Running().Fn) {
		return
	}
	owner := m.Deref(m.At(m.Slot(in.C)))
	if c := m.CellOf(owner); c != nil && c.IsObject() && c.Has(heap.Symbolic) && owner.ID > m.setUp && !m.isSingleton(owner.ID) {
		m.runLater(v)
	}
}

// runLater takes a callback, or an array of options that has some.
func (m *runner) runLater(v heap.Value) {
	if c := m.CellOf(v); c != nil && !m.keepForLater(v) && c.Types == heap.TArray {
		for _, slot := range c.Slots {
			m.keepForLater(slot.Value)
		}
	}
}

func (m *runner) keepForLater(v heap.Value) bool {
	if m.bodyOf(v) == nil {
		return false
	}
	list := &m.later
	if m.pass == 0 {
		list = &m.standing
	}
	if *list == 0 {
		before := m.Last()
		*list = m.NewArray()
		m.Publish(before)
	}
	m.Append(*list, m.Retain(m.Deref(v)))
	return true
}

// bodyOf returns the code of a closure or of [$object, 'method'], or nil.
func (m *runner) bodyOf(v heap.Value) (body *ir.Func) {
	defer func() { m.index.ReadCode(body) }()
	switch c := m.CellOf(v); {
	case interp.IsClosure(c):
		return interp.FuncOf(c)
	case c == nil || c.Types != heap.TArray || c.Has(heap.Open) || c.Len != 2 || len(c.Slots) != 2:
	case m.CellOf(c.Slots[0].Value) != nil && m.Deref(c.Slots[1].Value).Kind == heap.String:
		if class := interp.ClassOf(m.CellOf(c.Slots[0].Value)); class != nil {
			if method := class.Method(ir.KeyOf(m.Deref(c.Slots[1].Value).S)); method != nil {
				return method.Func
			}
		}
	}
	return nil
}

// runWhatWasLeft calls the callbacks that may clean up, and reports whether the path goes on.
func (m *runner) runWhatWasLeft() bool {
	for _, list := range [...]heap.ID{m.later, m.standing} {
		for at := int32(0); list != 0 && int(at) < len(m.Get(list).Slots) && m.Current().Flow == interp.Running; at++ {
			loc := heap.Loc{Cell: list, At: at}
			if m.cleanUpWith(m.At(loc)); list == m.later {
				m.Drop(m.Swap(loc, heap.Nil))
			}
		}
	}
	return m.Current().Flow == interp.Running
}

func (m *runner) cleanUpWith(callback heap.Value) {
	fn := m.bodyOf(callback)
	if fn == nil || !m.mayRemove(fn) && !m.mayRemoveByWiring(fn) {
		return
	}
	m.makes(m.newInput())
	m.resetting = true
	m.Drop(m.CallValue(callback, m.unknownArguments(fn)...))
	m.resetting = false
}
