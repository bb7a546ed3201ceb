package search

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
)

// walk visits the cells that some cells lead to, nearest first, without allocating.
type walk struct {
	heap    *heap.Heap
	queue   []heap.ID
	seen    []uint32 // by ID: the last walk that met it
	objects []*heap.Cell
	turn    uint32
}

func (w *walk) begin(h *heap.Heap) {
	w.heap, w.queue = h, w.queue[:0]
	w.turn++
	if missing := int(h.Last()) + 1 - len(w.seen); missing > 0 {
		w.seen = append(w.seen, make([]uint32, 2*missing)...)
	}
}

func (w *walk) add(id heap.ID) {
	if id != 0 && w.seen[id] != w.turn {
		w.seen[id], w.queue = w.turn, append(w.queue, id)
	}
}

// run visits each cell that has entries, until visit returns false. It reports whether it got to the end.
func (w *walk) run(visit func(heap.ID, *heap.Cell) bool) bool {
	for i := 0; i < len(w.queue); i++ {
		c := w.heap.Get(w.queue[i])
		if c == nil || len(c.Slots) == 0 {
			continue
		}
		if w.heap.Work += len(c.Slots) / 32; !visit(w.queue[i], c) {
			return false
		}
		c.Holds(w.add)
	}
	w.heap.Work += len(w.queue) / 32
	return true
}

// reaches reports whether a chain of holds leads from one cell to another, which has entries.
func (m *searcher) reaches(from, to heap.ID) bool {
	m.walk.begin(m.Heap)
	m.walk.add(from)
	return from == to || !m.walk.run(func(id heap.ID, _ *heap.Cell) bool { return id != to })
}

// byDepth visits the cells with entries that some values lead to, each with the least number of objects on the way to it.
func (w *walk) byDepth(h *heap.Heap, values []heap.Value, reach holds.Reach, visit func(heap.ID, *heap.Cell, holds.Reach)) {
	w.begin(h)
	for _, v := range values {
		w.add(v.ID)
	}
	for ; len(w.queue) > 0; reach = reach.Deeper() {
		w.objects = w.objects[:0]
		for i := 0; i < len(w.queue); i++ {
			c := h.Get(w.queue[i])
			if c == nil || len(c.Slots) == 0 {
				continue
			}
			h.Work += len(c.Slots) / 32
			if visit(w.queue[i], c, reach); c.IsObject() {
				w.objects = append(w.objects, c)
			} else {
				c.Holds(w.add)
			}
		}
		h.Work += len(w.queue) / 32
		w.queue = w.queue[:0]
		for _, c := range w.objects {
			c.Holds(w.add)
		}
	}
}
