package heap

// A path finds its cells through pages of chunks, which it shares with other paths until it writes.
// IDs are never reused, so a long run has many empty chunks, and those are let go.
const (
	chunkBits = 4
	chunkSize = 1 << chunkBits
	pageBits  = 4
	pageSize  = 1 << pageBits
)

type chunk struct {
	cells [chunkSize]*Cell
	owner uint32
	used  int32 // the cells that are not nil
}

type page struct {
	chunks [pageSize]*chunk
	owner  uint32
}

var (
	emptyChunk = &chunk{}
	emptyPage  = func() *page {
		p := &page{}
		for i := range p.chunks {
			p.chunks[i] = emptyChunk
		}
		return p
	}()
	// freed stands in a path's table for a pristine cell that the path has freed.
	freed = &Cell{}
)

func (h *Heap) page(i int) *page {
	if i < len(h.pages) {
		return h.pages[i]
	}
	return emptyPage
}

// Get returns a cell for reading, or nil if it is freed. Any write to the heap may outdate it.
func (h *Heap) Get(id ID) *Cell {
	if i := int(id >> (pageBits + chunkBits)); i < len(h.pages) {
		if c := h.pages[i].chunks[id>>chunkBits&(pageSize-1)].cells[id&(chunkSize-1)]; c == freed {
			return nil
		} else if c != nil {
			return c
		}
	}
	if int(id) < len(h.pristine) {
		return h.pristine[id]
	}
	return nil
}

func (h *Heap) set(id ID, c *Cell) {
	i := int(id >> (pageBits + chunkBits))
	for i >= len(h.pages) {
		h.pages = append(h.pages, emptyPage)
	}
	p := h.pages[i]
	if p.owner != h.tag {
		own := h.arena.pages.One()
		own.chunks, own.owner = p.chunks, h.tag
		h.pages[i], p = own, own
	}
	place := &p.chunks[id>>chunkBits&(pageSize-1)]
	ch, at := *place, id&(chunkSize-1)
	if c == nil && ch.used == 1 && ch.cells[at] != nil && id>>chunkBits != h.lastID>>chunkBits {
		if *place = emptyChunk; ch.owner == h.tag {
			h.arena.chunks.Free(ch)
		}
		return
	}
	if ch.owner != h.tag {
		own := h.arena.chunks.One()
		own.cells, own.used, own.owner = ch.cells, ch.used, h.tag
		*place, ch = own, own
	}
	if ch.cells[at] == nil && c != nil {
		ch.used++
	} else if ch.cells[at] != nil && c == nil {
		ch.used--
	}
	ch.cells[at] = c
}

// Each calls visit for every live cell, oldest first.
func (h *Heap) Each(visit func(ID, *Cell)) {
	for id := ID(1); id <= h.lastID; id++ {
		if id%(4*chunkSize) == 0 {
			h.Charge(1)
		}
		if c := h.Get(id); c != nil {
			visit(id, c)
		} else if int(id) >= len(h.pristine) && h.page(int(id >> (pageBits + chunkBits))).chunks[id>>chunkBits&(pageSize-1)].used == 0 {
			id |= chunkSize - 1
		}
	}
}
