package growth

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
)

// This file counts, at the end of a pass, what jobs have left under the things that last.

// trail is the entries that one write has added to one holder.
type trail struct {
	holder uint64 // a property of a class, a static or a variable, and how many arrays deep
	write  uint64 // zero for the objects of a chain
}

// dates is how many entries there are from each pass.
type dates [passes + 1]int16

// reading is the array, string or chain that has got an entry of a trail in this pass.
type reading struct {
	trail
	dates
	size   int
	newest *gain
	entry  heap.Value
	place  *place // of the array or string, or of the chain's first link
	kind   Kind
}

// place is a slot, with the way to it from a variable or a static.
type place struct {
	heap.Loc
	from    *place
	holder  uint64
	address uint64 // the same in each pass, though the cells on the way be replaced
}

func (p *place) way() []heap.Loc {
	if p == nil {
		return nil
	}
	return append(p.from.way(), p.Loc)
}

// census is what one path has at the end of a pass.
type census struct {
	entries    map[trail]*dates
	sizes      map[trail]int
	counts     map[uint64]count // by address
	readings   []reading
	counting   bool // a number has moved that may yet become huge, or has just
	hasChanged bool // the first job has written to something that is still there, so that the next may go another way
}

type counter struct {
	*runner
	*census
	past    *census
	seen    map[heap.ID]bool // the objects, and the other cells with slots that have names
	waiting []owner
}

type owner struct {
	id   heap.ID
	from *place
}

func (m *runner) takeCensus(past *census) *census {
	c := counter{m, &census{entries: map[trail]*dates{}, sizes: map[trail]int{}, counts: map[uint64]count{}}, past, map[heap.ID]bool{}, nil}
	m.Each(func(id heap.ID, cell *heap.Cell) {
		if cell.Sort == heap.Holder || m.isSingleton(id) {
			c.queue(id, nil)
		}
	})
	for act := m.Running(); act != nil; act = act.Parent {
		c.queue(act.Frame, nil)
	}
	for i := 0; i < len(c.waiting); i++ {
		c.readOwner(c.waiting[i])
	}
	return c.census
}

func (c *counter) queue(id heap.ID, from *place) {
	if cell := c.Get(id); cell != nil && len(cell.Slots) > 0 && !c.seen[id] {
		c.seen[id], c.waiting = true, append(c.waiting, owner{id, from})
	}
}

func (c *counter) readOwner(o owner) {
	cell := c.Get(o.id)
	c.Work += 1 + len(cell.Slots)/8
	c.hasChanged = c.hasChanged || c.written[o.id]
	kind, address := uint64(o.id), uint64(o.id)
	if cell.IsObject() {
		kind = nameOf(cell.Class)
	}
	if o.from != nil && o.id > c.setUp { // a job may put a changed copy in its place
		address = o.from.address
	}
	for at, slot := range cell.Slots {
		if slot.Kind <= heap.True || slot.Kind == heap.String {
			continue
		}
		name := uint64(at)
		if cell.IsObject() {
			name = nameOf(keyAt(cell, at).S)
		}
		p := &place{heap.Loc{Cell: o.id, At: int32(at)}, o.from, mix(kind, name), mix(address, name)}
		if c.read(p, nil); !cell.IsObject() || c.passOf(o.id) <= 1 {
			c.readChain(p)
		}
	}
}

// read looks at what a slot has. around is the arrays that it lies in, since one may hold itself.
func (c *counter) read(p *place, around []heap.ID) {
	v := c.At(p.Loc)
	cell := c.Get(v.ID)
	switch c.hasChanged = c.hasChanged || c.written[v.ID]; {
	case v.Kind == heap.Ref && cell != nil:
		c.read(&place{heap.Loc{Cell: v.ID}, p, p.holder, p.address}, around)
	case v.Kind == heap.Int || v.Kind == heap.Float || c.TypesOf(v)&heap.TNumber != 0 && c.given(v).tally != tally{}:
		before, wasThere := c.past.counts[p.address]
		now := c.countAt(p.Loc, before, wasThere)
		c.counts[p.address], c.census.counting = now, c.census.counting || now.direction != 0
	case v.Kind == heap.Symbol:
		for _, part := range c.given(v).parts {
			c.enter(p, part, v, len(c.given(v).parts), Text)
		}
	case cell == nil || cell.Has(heap.Immutable) || slices.Contains(around, v.ID):
	case cell.IsObject() || cell.Sort != heap.Plain:
		c.queue(v.ID, p)
	default:
		c.readArray(p, v.ID, append(around, v.ID))
	}
}

func (c *counter) readArray(p *place, id heap.ID, around []heap.ID) {
	array, size := c.Get(id), 0
	c.Work += len(array.Slots) / 8
	for _, slot := range array.Slots {
		if slot.Kind != heap.Undef && (!slot.Found || c.gainOf(slot) != nil) {
			size++
		}
	}
	var gains []*gain
	for at, slot := range array.Slots {
		g := c.gainOf(slot)
		if g != nil && c.isStillNew(g.key) {
			gains = append(gains, g)
			c.enter(p, g, slot.Value, size, History)
		}
		if slot.ID != 0 || g == nil && slot.Kind > heap.True {
			c.read(&place{heap.Loc{Cell: id, At: int32(at)}, p, p.holder + 1, mix(p.address, c.given(array.Keys[at]).name)}, around)
		}
	}
	if len(gains) > 1 && gains[0].pass != gains[len(gains)-1].pass {
		c.Edit(id).Flags |= heap.Open // it stands for one of any length, which no built-in function can work out
	}
}

// isStillNew is false for a key that the path has since found to be from a fixed set, or that a later object will have again.
func (c *counter) isStillNew(key label) bool {
	return !factsOf(c.Current()).showsFew(key) && (key.object == 0 || c.Get(key.object) != nil)
}

func (c *counter) enter(p *place, g *gain, entry heap.Value, size int, kind Kind) {
	t := trail{p.holder, g.write}
	if c.entries[t] == nil {
		c.entries[t] = &dates{}
	}
	c.entries[t][g.pass]++
	at := slices.IndexFunc(c.readings, func(r reading) bool { return r.trail == t && r.place == p })
	if at < 0 {
		at, c.readings = len(c.readings), append(c.readings, reading{trail: t, size: size, place: p, kind: kind, newest: g, entry: entry})
	}
	r := &c.readings[at]
	if r.dates[g.pass]++; g.pass > r.newest.pass {
		r.newest, r.entry = g, entry
	}
	if g.pass == c.pass {
		c.sizes[t] = max(c.sizes[t], size)
	}
}

// readChain counts the objects that jobs have made, and that a slot holds one through the other.
func (c *counter) readChain(p *place) {
	var links []heap.Slot
	var visit func(slot heap.Slot)
	var seen []heap.ID
	visit = func(slot heap.Slot) {
		id, cell := c.Deref(slot.Value).ID, c.CellOf(slot.Value)
		if cell == nil || slot.Found || c.gainOf(slot) != nil || id <= c.setUp || slices.Contains(seen, id) ||
			cell.IsObject() && (c.passOf(id) <= 1 || cell.Has(heap.Symbolic) && !c.given(heap.To(id)).isNew()) {
			return
		}
		if seen = append(seen, id); cell.IsObject() {
			links = append(links, slot)
		}
		for _, inner := range cell.Slots {
			visit(inner)
		}
	}
	visit(c.Get(p.Cell).Slots[p.At])
	c.Work += len(seen) / 4
	for _, link := range links {
		c.enter(p, &gain{pass: c.passOf(c.Deref(link.Value).ID), site: link.Made}, link.Value, len(links), Chain)
	}
}

// passOf returns the pass in which a cell was made, or zero for the set-up.
func (m *runner) passOf(id heap.ID) int {
	pass, _ := slices.BinarySearch(m.lastCells, id)
	return pass
}

// user returns the innermost activation that is no model of a built-in, and no stub.
func (m *runner) user() *interp.Activation {
	act := m.Running()
	for act.Parent != nil && interp.IsModel(act.Fn) {
		act = act.Parent
	}
	return act
}
