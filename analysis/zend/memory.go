package zend

import "zvalens/analysis/heap"

// Host is the interpreter, for the moments when managing memory runs or concerns user code.
type Host interface {
	Destruct(id heap.ID)               // run the destructor of an object
	Freeing(id heap.ID, c *heap.Cell)  // a cell is about to go
	Freed(c *heap.Cell)                // it has gone, and so has all that only it held
	Separated(from, to heap.ID)        // a write has copied an array
	MayHaveDestructed()                // an object that is no longer followed may have died
	WeakEntries(id heap.ID) []heap.Loc // the WeakMap slots that live as long as an object does
	Shrunk(id heap.ID)                 // an array or object has lost a holder, but not its last
	Unheld(id heap.ID, c *heap.Cell)   // an Outside cell has lost its last holder in the heap
	ShapeOf(object *heap.Cell) Shape
}

// Memory applies an engine's rules to a heap. A value is owned when the caller has a count on it.
type Memory struct {
	*heap.Heap
	Engine Engine
	Host   Host
	model
}

// model is what differs between counting values and counting their containers.
type model interface {
	// Load returns an owned temporary for the value of a slot.
	Load(v heap.Value) heap.Value
	// Own turns an owned temporary into what a new slot can hold.
	Own(v heap.Value) heap.Value
	// Assign stores an owned temporary, through a reference if the slot is one, and returns what to release.
	Assign(loc heap.Loc, v heap.Value) heap.Value
	// Payload returns the slot that holds the bare value at loc, ready to be changed in place.
	Payload(loc heap.Loc) heap.Loc
	// MakeRef turns a slot into a reference and returns that, owned.
	MakeRef(loc heap.Loc) heap.Value
	// CopyElement returns, owned, what a copy of an array or object holds in place of v.
	CopyElement(v heap.Value) heap.Value
	// NewString returns a string made at run time.
	NewString(s string) heap.Value
	// Counted returns the cell whose count xdebug_debug_zval shows for a slot that is no reference.
	Counted(v heap.Value) heap.ID

	// shrunk is told that a cell has lost a holder but not its last, and returns the root to buffer.
	shrunk(id heap.ID, c *heap.Cell) heap.ID
}

// Init sets m up for an engine.
func (m *Memory) Init(h *heap.Heap, engine Engine, host Host) {
	m.Heap, m.Engine, m.Host, m.model = h, engine, host, values{m}
	if m.Boxed() {
		m.model = containers{m}
	}
}

// Boxed reports whether every slot holds a zval container.
func (m *Memory) Boxed() bool { return m.Engine.CountsContainers() }

// Set assigns an owned temporary to a slot.
func (m *Memory) Set(loc heap.Loc, v heap.Value) { m.Release(m.Assign(loc, v)) }

// Release drops a count as a variable, element or property does.
func (m *Memory) Release(v heap.Value) {
	if v.ID != 0 {
		m.release(v.ID, true)
	}
}

// Drop drops the count of a temporary, which in PHP 7 and 8 never buffers a root.
func (m *Memory) Drop(v heap.Value) {
	if v.ID != 0 {
		m.release(v.ID, m.Boxed())
	}
}

// ReleaseSlot is Release for a slot that may be lent.
func (m *Memory) ReleaseSlot(slot heap.Slot) {
	if slot.Lent && slot.ID != 0 {
		m.Edit(slot.ID).Lent--
		m.release(slot.ID, false)
	} else {
		m.Release(slot.Value)
	}
}

func (m *Memory) release(id heap.ID, buffer bool) {
	if m.Get(id) == nil {
		return // a join inside a destructor has stopped following it
	}
	c := m.Adjust(id, -1)
	switch {
	case c.RC > 0:
		if root := m.shrunk(id, c); root != 0 && !m.Engine.linksOnly {
			if m.Host.Shrunk(root); buffer {
				m.possibleRoot(root)
			}
		}
	case c.Has(heap.Outside):
		container := c.Types&heap.TContainer != 0 || c.Sort == heap.Wrapper
		m.Orphans = append(m.Orphans, id)
		m.Host.Unheld(id, c)
		if m.LostDestructors && container {
			m.Host.MayHaveDestructed()
		}
	default:
		m.free(id, c)
	}
}

func (m *Memory) free(id heap.ID, c *heap.Cell) {
	if c.Has(heap.Finalizes) && !c.Has(heap.Destructed) {
		c.RC, c.Flags = 1, c.Flags|heap.Destructed
		m.Host.Destruct(id)
		m.release(id, true)
		return
	}
	m.Host.Freeing(id, c)
	c = m.Get(id)
	m.Delete(id)
	m.Work += len(c.Slots) / 8
	for _, slot := range c.Slots {
		m.ReleaseSlot(slot)
	}
	for _, key := range c.Keys {
		m.Drop(key)
	}
	m.Host.Freed(c)
	if m.LostDestructors && c.Has(heap.Open) {
		m.Host.MayHaveDestructed()
	}
}
