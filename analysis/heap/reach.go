package heap

import "slices"

// Reaches reports whether a chain of holds leads from one cell to another.
func (h *Heap) Reaches(from, to ID) bool {
	if c := h.Get(from); from != to && (c == nil || len(c.Slots) == 0) {
		return false
	}
	return h.Reachable(from)[to]
}

// nearby is how many cells ReachesNearby looks at.
const nearby = 128

// ReachesNearby is Reaches among the cells nearest to from, at a cost that does not grow with the heap.
func (h *Heap) ReachesNearby(from, to ID) bool {
	var buffer [nearby]ID
	seen := append(buffer[:0], from)
	for i := 0; i < len(seen) && from != to; i++ {
		c := h.Get(seen[i])
		if c == nil {
			continue
		}
		for at := len(c.Slots) - 1; at >= max(len(c.Slots)-4*nearby, 0); at-- {
			switch id := c.Slots[at].ID; {
			case id == to:
				return true
			case id != 0 && len(seen) < nearby && h.Get(id) != nil && len(h.Get(id).Slots) > 0 && !slices.Contains(seen, id):
				seen = append(seen, id)
			}
		}
	}
	h.Charge(len(seen) / 8)
	return from == to
}

// Reachable returns the cells that the roots hold, directly or not, and the roots.
func (h *Heap) Reachable(roots ...ID) map[ID]bool {
	seen := map[ID]bool{}
	var visit func(ID)
	visit = func(id ID) {
		if c := h.Get(id); c != nil && !seen[id] {
			seen[id] = true
			h.Charge(1 + len(c.Slots)/16)
			c.Holds(visit)
		}
	}
	for _, id := range roots {
		visit(id)
	}
	return seen
}

// Live returns the cells that are not garbage: all that something other than a cell leads to.
func (h *Heap) Live() map[ID]bool {
	held := map[ID]int32{}
	h.Each(func(_ ID, c *Cell) { c.Holds(func(id ID) { held[id]++ }) })
	var roots []ID
	h.Each(func(id ID, c *Cell) {
		if c.Has(Outside) || c.RC > held[id] {
			roots = append(roots, id)
		}
	})
	return h.Reachable(roots...)
}

// Rings returns the groups of cells in which each leads to every other, oldest first.
func (h *Heap) Rings() [][]ID {
	// Tarjan's algorithm. A cell's number is its position on the stack, plus one.
	const done = 1 << 30
	number := map[ID]int{}
	var stack []ID
	var rings [][]ID
	var visit func(ID) int
	visit = func(id ID) int {
		c := h.Get(id)
		if c == nil || len(c.Slots) == 0 {
			return done
		}
		if n := number[id]; n != 0 {
			return n
		}
		stack = append(stack, id)
		own, low := len(stack), done
		number[id] = own
		h.Charge(1 + len(c.Slots)/16)
		c.Holds(func(next ID) { low = min(low, visit(next)) })
		if low < own {
			return low
		}
		if low == own {
			rings = append(rings, append([]ID(nil), stack[own-1:]...))
		}
		for _, member := range stack[own-1:] {
			number[member] = done
		}
		stack = stack[:own-1]
		return done
	}
	h.Each(func(id ID, _ *Cell) { visit(id) })
	return rings
}

// Path returns the slots along a shortest chain of holds between two cells, which is empty if
// they are the same, and nil if there is none. It passes only through cells that within accepts.
func (h *Heap) Path(from, to ID, within func(ID) bool) []Loc {
	via := map[ID]Loc{from: {}}
	for queue := []ID{from}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if id == to {
			path := []Loc{}
			for ; id != from; id = via[id].Cell {
				path = append([]Loc{via[id]}, path...)
			}
			return path
		}
		for i, slot := range h.Get(id).Slots {
			if _, seen := via[slot.ID]; !seen && slot.ID != 0 && within(slot.ID) {
				via[slot.ID] = Loc{id, int32(i)}
				queue = append(queue, slot.ID)
			}
		}
	}
	return nil
}

// Holders returns the slots that hold a cell. A slot whose key holds it is listed too.
func (h *Heap) Holders(id ID) []Loc {
	var holders []Loc
	h.Each(func(holder ID, c *Cell) {
		h.Charge(len(c.Slots) / 64)
		for i := range c.Slots {
			if c.Slots[i].ID == id && !c.Slots[i].Lent {
				holders = append(holders, Loc{holder, int32(i)})
			}
			if i < len(c.Keys) && c.Keys[i].ID == id {
				holders = append(holders, Loc{holder, int32(i)})
			}
		}
	})
	return holders
}
