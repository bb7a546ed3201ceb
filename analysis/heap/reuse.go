package heap

// A long run makes a hundred times more cells than it ever has at once. What only one path can see is used again when it goes.

// ForkIn is Fork for paths that will both write to a frame. The other gets its copy now, so that h need make none.
func (h *Heap) ForkIn(frame ID) *Heap {
	c, tag := h.Get(frame), h.tag
	other := h.Fork()
	if c != nil && c.owner == tag && c.slotsOwner == tag {
		other.EditSlots(frame)
		p := h.pages[frame>>(pageBits+chunkBits)]
		c.owner, c.slotsOwner, p.owner, p.chunks[frame>>chunkBits&(pageSize-1)].owner = h.tag, h.tag, h.tag, h.tag
	}
	return other
}

// Discard takes back what a path alone has. The heap may not be used again.
func (h *Heap) Discard() {
	for _, p := range h.pages {
		if p.owner != h.tag {
			continue
		}
		for _, ch := range p.chunks {
			if ch.owner != h.tag {
				continue
			}
			for _, c := range ch.cells {
				if c != nil && c.owner == h.tag {
					h.arena.reuse(c)
				}
			}
			h.arena.chunks.Free(ch)
		}
		h.arena.pages.Free(p)
	}
	h.arena.tables.freeMany(h.pages)
	h.pages = nil
}

// Call marks the start of a call, whose callers may still be looking at any cell that there was.
type Call struct {
	last  ID
	dying int
}

// BeginCall returns the call that was under way, for EndCall.
func (r *Run) BeginCall() (outer Call) {
	outer, r.call = r.call, Call{r.lastID, len(r.arena.dying)}
	return outer
}

// EndCall goes back to an outer call.
func (r *Run) EndCall(outer Call) { r.call = outer }

// Sweep takes back the cells that the current call has made and deleted. It comes between two instructions.
func (r *Run) Sweep() {
	if len(r.arena.dying) > r.call.dying {
		r.sweep()
	}
}

func (r *Run) sweep() {
	for _, c := range r.arena.dying[r.call.dying:] {
		r.arena.reuse(c)
	}
	r.arena.dying = r.arena.dying[:r.call.dying]
}

func (a *arena) reuse(c *Cell) {
	if c.slotsOwner == c.owner {
		a.slots.freeMany(c.Slots)
	}
	a.cells.Free(c)
}
