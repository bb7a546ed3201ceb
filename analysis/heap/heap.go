package heap

import "slices"

// Run is what all the paths of one analysis share.
type Run struct {
	Now      func() Site // the current moment
	Isolated bool        // what is outside leaves the heap alone, so no cell is Shared
	Coarse   bool        // only containers get cells, and no doubt or array pointer is kept
	Work     int         // steps taken, with long operations charged by their size
	Poll     func()      // called now and then during a long operation, which it may end by a panic; or nil
	unpolled int
	lastID   ID
	lastTag  uint32
	symbols  int64
	touched  int
	pristine []*Cell // by ID: cells that every path has until it changes them
	joiner   joiner
	arena    arena
	call     Call
}

// Charge counts steps. An operation whose cost grows with the heap calls it, and so can be stopped.
func (r *Run) Charge(steps int) {
	const pollEvery = 1024
	r.Work += steps
	if r.unpolled += steps; r.unpolled > pollEvery && r.Poll != nil {
		r.unpolled = 0
		r.Poll()
	}
}

// ChargeItem charges for a long list while it is gone through. A short one is part of the step that made it.
func (r *Run) ChargeItem(i int) {
	const batch = 256
	if i%batch == batch-1 {
		r.Charge(batch / 8)
	}
}

// pollAt lets a pass over a long list be stopped, when it has been charged as a whole.
func (r *Run) pollAt(i int) {
	const batch = 4096
	if i%batch == batch-1 && r.Poll != nil {
		r.Poll()
	}
}

// chargeCell is ChargeItem for work that spreads from cell to cell.
func (r *Run) chargeCell() {
	r.touched++
	r.ChargeItem(r.touched)
}

// Heap is the memory of one path. Forking is cheap: paths share cells until one writes.
type Heap struct {
	*Run
	pages []*page
	tag   uint32

	// Shared lists the Outside objects and references that have known slots, which outside code can change.
	Shared          []ID
	Orphans         []ID  // Outside cells that have lost their last known holder; see Settle
	Stamp           int32 // the statement being watched; see Before
	LostRefs        bool  // a slot that is not in the heap may be a reference to a cell that is
	LostCells       bool  // the collector may find garbage that is not in the heap
	LostDestructors bool  // an object with a destructor may die unseen
	Buffer          RootBuffer
	Collector       Collector
}

// NewHeap starts a run, reusing the memory of the last one. No earlier heap of r may be used again.
func (r *Run) NewHeap() *Heap {
	r.lastID, r.lastTag, r.symbols, r.touched, r.unpolled, r.Work = 0, 1, 0, 0, 0, 0
	r.call = Call{}
	clear(r.pristine)
	r.pristine = r.pristine[:0]
	r.arena.reset()
	return &Heap{Run: r, tag: r.lastTag}
}

// Fork returns a heap that starts equal to h and goes its own way.
func (h *Heap) Fork() *Heap {
	h.Work += max(len(h.pages)-64, 0) / 4
	other := h.arena.heaps.One()
	*other = *h
	other.pages = append(h.arena.tables.many(len(h.pages) + 1)[:0], h.pages...)
	other.Shared = slices.Clip(h.Shared)
	h.Shared = other.Shared
	other.Orphans = slices.Clone(h.Orphans)
	h.tag, other.tag = h.lastTag+1, h.lastTag+2
	h.lastTag += 2
	return other
}

// Edit returns a cell whose fields may be changed, all but the contents of Slots and Keys.
func (h *Heap) Edit(id ID) *Cell {
	c := h.Get(id)
	if c.owner != h.tag {
		own := h.arena.cells.One()
		*own = *c
		own.owner = h.tag
		h.set(id, own)
		return own
	}
	return c
}

// EditSlots is Edit for a cell whose Slots may be written too.
func (h *Heap) EditSlots(id ID) *Cell {
	c := h.Edit(id)
	if c.slotsOwner != h.tag {
		h.Work += len(c.Slots) / 256
		c.slotsOwner = h.tag
		c.Slots = append(h.arena.slots.many(len(c.Slots))[:0], c.Slots...)
		c.Keys, c.sharesIndex = slices.Clip(c.Keys), c.index != nil
	}
	return c
}

// New returns a cell with the given number of slots, and one holder: the caller.
func (h *Heap) New(sort Sort, types Types, slots int) (ID, *Cell) {
	h.lastID++
	c := h.arena.cells.One()
	c.Sort, c.Types, c.RC, c.owner, c.slotsOwner = sort, types, 1, h.tag, h.tag
	c.stamp = h.Stamp
	c.Slots = h.arena.slots.many(slots)
	h.set(h.lastID, c)
	return h.lastID, c
}

// Delete removes a cell without releasing what it holds.
func (h *Heap) Delete(id ID) {
	h.Unbuffer(id)
	h.chargeCell()
	if c := h.Get(id); c != nil && c.owner == h.tag && id > h.call.last {
		h.arena.dying = append(h.arena.dying, c)
	}
	if int(id) < len(h.pristine) && h.pristine[id] != nil {
		h.set(id, freed)
	} else {
		h.set(id, nil)
	}
}

// Last returns the newest ID.
func (h *Heap) Last() ID { return h.lastID }

// Publish gives the cells made after an ID to every path of the run. They must hold no older cell.
// This is for what the engine makes before the program runs, and the analysis only on first use.
func (h *Heap) Publish(after ID) {
	for id := after + 1; id <= h.lastID; id++ {
		c := h.Get(id)
		if c == nil {
			continue
		}
		c.owner, c.slotsOwner, c.stamp = 0, 0, -1
		for int(id) >= len(h.pristine) {
			h.pristine = append(h.pristine, nil)
		}
		h.pristine[id] = c
		h.set(id, nil)
	}
}

// Adjust changes the count of a cell and returns the cell.
func (h *Heap) Adjust(id ID, by int32) *Cell {
	c := h.Edit(id)
	if c.stamp != h.Stamp {
		c.stamp, c.before = h.Stamp, c.RC
	}
	c.RC += by
	return c
}

// Before returns the count that c had when the watched statement began: zero if it is new.
func (h *Heap) Before(c *Cell) int32 {
	if c.stamp == h.Stamp {
		return c.before
	}
	return c.RC
}

// Retain counts one more holder of v.
func (h *Heap) Retain(v Value) Value {
	if v.ID != 0 {
		h.Adjust(v.ID, 1)
	}
	return v
}

// At returns the value in a slot, without counting it.
func (h *Heap) At(loc Loc) Value { return h.Get(loc.Cell).Slots[loc.At].Value }

// Deref returns what v stands for, without counting it.
func (h *Heap) Deref(v Value) Value {
	if v.Kind == Ref {
		return h.Get(v.ID).Slots[0].Value
	}
	return v
}

// TypesOf returns the types that v can have. An undefined value reads as null.
func (h *Heap) TypesOf(v Value) Types {
	switch v = h.Deref(v); v.Kind {
	case Undef, Null:
		return TNull
	case False, True, Int, Float, String:
		return TNull << (v.Kind - Null)
	case Symbol:
		return v.Types
	case Pointer:
		return h.Get(v.ID).Types
	case Literal:
		return TArray
	default:
		return TAny
	}
}

// NewSymbol returns an unknown value that is not counted.
func (h *Heap) NewSymbol(types Types) Value {
	if types == TNull {
		return Nil
	}
	h.symbols++
	return Value{Kind: Symbol, Types: types, N: h.symbols}
}

// Wrap puts v, which the caller holds, in a new wrapper.
func (h *Heap) Wrap(v Value, flags Flags) Value {
	id, c := h.New(Wrapper, 0, 1)
	c.Flags, c.Slots[0] = flags, Slot{Value: v}
	if v.ID != 0 {
		c.Slots[0].Made = h.Now()
	}
	return Value{Kind: Ref, ID: id}
}
