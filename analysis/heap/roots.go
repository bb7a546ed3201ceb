package heap

import "slices"

// RootBuffer lists the cells that may be the last way into a ring, in the collector's order.
type RootBuffer struct {
	cells  []ID // zero marks a free position
	unused []int32
	owner  uint32
}

// Collector is the state of the cycle collector.
type Collector struct {
	Disabled, Running, HasRun bool
	Raised                    int // how far its threshold has moved up
}

// Len returns the number of roots.
func (b *RootBuffer) Len() int { return len(b.cells) - len(b.unused) }

// Roots returns the roots in order.
func (b *RootBuffer) Roots() []ID { return Compact(slices.Clone(b.cells)) }

// Compact closes the gaps in a list of roots as the engine does: with the last roots.
func Compact(roots []ID) []ID {
	for i := 0; i < len(roots); {
		if last := len(roots) - 1; roots[i] == 0 {
			roots[i], roots = roots[last], roots[:last]
		} else {
			i++
		}
	}
	return roots
}

func (h *Heap) ownBuffer() *RootBuffer {
	b := &h.Buffer
	if b.owner != h.tag {
		h.Charge(len(b.cells) / 64)
		b.cells, b.unused, b.owner = slices.Clone(b.cells), slices.Clone(b.unused), h.tag
	}
	return b
}

// AddRoot buffers a cell. Like the engine, it first reuses the position that was freed last.
func (h *Heap) AddRoot(id ID) {
	b := h.ownBuffer()
	at := int32(len(b.cells))
	if n := len(b.unused); n > 0 {
		at, b.unused = b.unused[n-1], b.unused[:n-1]
		b.cells[at] = id
	} else {
		b.cells = append(b.cells, id)
	}
	h.Edit(id).Root = at + 1
}

// Unbuffer takes a cell out of the root buffer, if it is there.
func (h *Heap) Unbuffer(id ID) {
	if at := h.Get(id).Root; at != 0 {
		b := h.ownBuffer()
		b.cells[at-1], b.unused = 0, append(b.unused, at-1)
		h.Edit(id).Root = 0
	}
}

// TakeRoots empties the root buffer and returns what was in it.
func (h *Heap) TakeRoots() []ID {
	roots := h.Buffer.Roots()
	for _, id := range roots {
		h.Edit(id).Root = 0
	}
	h.Buffer = RootBuffer{}
	return roots
}
