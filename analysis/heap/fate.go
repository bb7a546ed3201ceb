package heap

// IsHeldOutside reports whether a cell may have holders that are not in the heap.
func (c *Cell) IsHeldOutside() bool { return c.Flags&(Outside|Fresh) == Outside }

// Fate is what becomes of a cell when some holder lets go.
type Fate uint8

// The fates.
const (
	Kept      Fate = iota // something else in the heap leads to it
	MayBeKept             // only holders outside the heap could keep it
	Freed                 // its count reaches zero
	Garbage               // only a ring that nothing leads to holds it
)

// Fates returns the fate of all that a cell leads to, if it lost some holders. It returns nil if that is more than most cells and slots.
func (h *Heap) Fates(id ID, lost int32, most int) map[ID]Fate {
	within, cells := map[ID]int32{id: lost}, []ID{id} // the holds that come from among these cells
	for i := 0; i < len(cells); i++ {
		c := h.Get(cells[i])
		if most -= 1 + len(c.Slots)/16; most < 0 {
			return nil
		}
		h.ChargeItem(i)
		c.Holds(func(held ID) {
			if _, seen := within[held]; h.Get(held) != nil {
				if within[held]++; !seen {
					cells = append(cells, held)
				}
			}
		})
	}
	fates := make(map[ID]Fate, len(cells))
	spread := func(fate Fate, isSource func(ID, *Cell) bool) {
		var queue []ID
		reach := func(id ID) {
			if _, done := fates[id]; !done && h.Get(id) != nil {
				fates[id], queue = fate, append(queue, id)
			}
		}
		for _, id := range cells {
			if isSource(id, h.Get(id)) {
				reach(id)
			}
		}
		for i := 0; i < len(queue); i++ {
			h.Get(queue[i]).Holds(reach)
		}
	}
	spread(Kept, func(id ID, c *Cell) bool { return c.RC > within[id] })
	spread(MayBeKept, func(_ ID, c *Cell) bool { return c.IsHeldOutside() })
	var release func(ID, int32)
	release = func(id ID, holds int32) {
		if _, done := fates[id]; !done && h.Get(id) != nil {
			if within[id] -= holds; within[id] == 0 {
				fates[id] = Freed
				h.Get(id).Holds(func(held ID) { release(held, 1) })
			}
		}
	}
	release(id, lost)
	spread(Garbage, func(ID, *Cell) bool { return true })
	return fates
}
