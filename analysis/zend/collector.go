package zend

import (
	"slices"

	"zvalens/analysis/heap"
)

const (
	rootCapacity  = 10000 // the buffer up to 7.2, and the first threshold from 7.3
	thresholdStep = 10000
	usefulRun     = 100 // a run that frees fewer raises the threshold
)

func (m *Memory) threshold() int {
	if m.Boxed() && !m.Collector.HasRun {
		return rootCapacity - 1 // start-up leaves $argv in the buffer
	}
	return rootCapacity + m.Collector.Raised
}

func (m *Memory) possibleRoot(id heap.ID) {
	if !m.Engine.Has(Collects) || m.Get(id).Root != 0 {
		return
	}
	grows := m.Engine.Has(GrowsRootBuffer)
	if m.Buffer.Len() >= m.threshold() {
		if !m.Collector.Disabled && !m.Collector.Running {
			m.Adjust(id, 1)
			freed, _ := m.Collect()
			if grows && freed < usefulRun {
				m.Collector.Raised += thresholdStep
			} else if grows && !m.Engine.Has(KeepsFirstThreshold) {
				m.Collector.Raised = max(m.Collector.Raised-thresholdStep, -1)
			} else {
				m.Collector.Raised = max(m.Collector.Raised-thresholdStep, 0)
			}
			if m.release(id, !grows); grows && m.Get(id) != nil && m.Get(id).Root == 0 {
				m.AddRoot(id) // even if destructors have filled the buffer again
			}
			return
		}
		if !grows {
			return
		}
	}
	m.AddRoot(id)
}

// Trial is what the collector's three passes find, before anything is freed.
type Trial struct {
	Roots   []heap.ID
	Counts  map[heap.ID]int32 // after trial deletion, for every cell that a root leads to
	Garbage []heap.ID         // in the order that destructors run
	Unsure  bool              // a ring with unknown holders may be garbage too
}

// holds calls visit for each count that the collector credits to a cell.
func (m *Memory) holds(id heap.ID, visit func(heap.ID)) {
	c := m.Get(id)
	counted := func(held heap.ID) {
		if target := m.Get(held); target != nil && !target.Has(heap.Immutable) {
			visit(held)
		}
	}
	weak := m.Engine.Has(CollectsWeakMaps) // a WeakMap's value is then credited to its key
	for i, slot := range c.Slots {
		if slot.ID != 0 && (!weak || i >= len(c.Keys) || c.Keys[i].Kind != heap.Weak) {
			counted(slot.ID)
		}
	}
	for _, key := range c.Keys {
		if key.ID != 0 && key.Kind != heap.String {
			counted(key.ID)
		}
	}
	if weak && c.Has(heap.WeaklyHeld) {
		for _, loc := range m.Host.WeakEntries(id) {
			if held := m.At(loc).ID; held != 0 {
				counted(held)
			}
		}
	}
}

// Examine runs trial deletion and restoration from some roots. It changes nothing.
func (m *Memory) Examine(roots []heap.ID) Trial {
	t := Trial{Roots: roots, Counts: map[heap.ID]int32{}}
	var grey []heap.ID
	var mark func(heap.ID)
	mark = func(id heap.ID) {
		if _, seen := t.Counts[id]; !seen {
			t.Counts[id], grey = m.Get(id).RC, append(grey, id)
			m.holds(id, func(held heap.ID) {
				mark(held)
				t.Counts[held]--
			})
		}
	}
	for _, id := range roots {
		mark(id)
	}
	m.Work += len(grey)

	settled := map[heap.ID]bool{}
	var settle func(heap.ID, func(heap.ID))
	settle = func(id heap.ID, found func(heap.ID)) {
		if !settled[id] {
			settled[id] = true
			found(id)
			m.holds(id, func(held heap.ID) { settle(held, found) })
		}
	}
	for _, id := range grey {
		if t.Counts[id] > 0 {
			settle(id, func(heap.ID) {})
		}
	}
	for _, id := range grey {
		if c := m.Get(id); c.Has(heap.Outside) {
			settle(id, func(heap.ID) { t.Unsure = true })
		}
	}

	white := slices.Clone(roots)
	isRoot := map[heap.ID]bool{}
	for i, id := range white {
		if isRoot[id] = true; settled[id] {
			white[i] = 0
		}
	}
	t.Garbage = heap.Compact(white)
	for _, root := range t.Garbage {
		settle(root, func(id heap.ID) {
			if !isRoot[id] {
				t.Garbage = append(t.Garbage, id)
			}
		})
	}
	return t
}

// Collect runs the collector. It returns what gc_collect_cycles() does, and whether that is certain.
func (m *Memory) Collect() (freed int, certain bool) {
	if !m.Engine.Has(Collects) || m.Collector.Running {
		return 0, true
	}
	m.Collector.Running, m.Collector.HasRun = true, true
	freed, destructed, certain := m.collectOnce()
	// 7.3 to 8.0 leave an object for the next run once its destructor has run.
	if destructed && (m.Engine.Has(RerunsCollector) || !m.Engine.Has(DefersDestructedGarbage)) {
		more, _, sure := m.collectOnce()
		freed, certain = freed+more, certain && sure
	}
	m.Collector.Running = false
	return freed, certain && !m.LostCells
}

func (m *Memory) collectOnce() (freed int, destructed, certain bool) {
	t := m.Examine(m.TakeRoots())
	var doomed []heap.ID
	for _, id := range t.Garbage {
		if c := m.Get(id); c.Has(heap.Finalizes) && !c.Has(heap.Destructed) {
			doomed = append(doomed, id)
		}
	}
	garbage := t.Garbage
	if len(doomed) > 0 { // a destructor may bring back all that its object leads to
		spared := m.Reachable(doomed...)
		garbage = slices.DeleteFunc(slices.Clone(garbage), func(id heap.ID) bool { return spared[id] })
	}
	certain = !t.Unsure
	for _, id := range garbage {
		c := m.Get(id)
		certain = certain && !c.Has(heap.Open)
		if m.tallies(c) {
			freed++
		}
	}
	for _, id := range doomed {
		m.destructInRing(id)
	}
	m.sweep(garbage)
	if t.Unsure || m.LostCells {
		m.doubtRings()
	}
	return freed, len(doomed) > 0, certain
}

// tallies reports whether freeing a cell adds to the result of gc_collect_cycles().
func (m *Memory) tallies(c *heap.Cell) bool {
	if m.Boxed() {
		return c.Sort == heap.Wrapper
	}
	return c.Sort == heap.Plain && !c.Has(heap.Internal) && (c.Types&heap.TContainer != 0 || !m.Engine.Has(TalliesOnlyContainers))
}

func (m *Memory) destructInRing(id heap.ID) {
	if c := m.Get(id); c == nil || c.Has(heap.Destructed) {
		return
	}
	m.Adjust(id, 1).Flags |= heap.Destructed
	m.Host.Destruct(id)
	if m.Get(id) != nil && m.Adjust(id, -1).Root == 0 {
		m.AddRoot(id)
	}
}

func (m *Memory) sweep(garbage []heap.ID) {
	var held []heap.Value
	for _, id := range garbage {
		if c := m.Get(id); c != nil {
			m.Adjust(id, 1) // so that dropping a WeakMap's entries cannot free it twice
		}
	}
	for _, id := range garbage {
		if c := m.Get(id); c != nil {
			m.Host.Freeing(id, c)
		}
	}
	for _, id := range garbage {
		if c := m.Get(id); c != nil {
			c.Holds(func(id heap.ID) { held = append(held, heap.To(id)) })
			m.Delete(id)
			m.Host.Freed(c)
		}
	}
	for _, v := range held {
		m.Release(v)
	}
}

// doubtRings stops following the rings that only unknown holders keep alive: they may be gone.
func (m *Memory) doubtRings() {
	m.LostCells = true
	if m.LostDestructors {
		m.Host.MayHaveDestructed()
	}
	held := map[heap.ID]int32{}
	m.Each(func(_ heap.ID, c *heap.Cell) { c.Holds(func(id heap.ID) { held[id]++ }) })
	var anchors []heap.ID
	m.Each(func(id heap.ID, c *heap.Cell) {
		if c.RC > held[id] {
			anchors = append(anchors, id)
		}
	})
	anchored := m.Reachable(anchors...)
	m.Each(func(id heap.ID, c *heap.Cell) {
		if !anchored[id] && c.Has(heap.Outside) {
			m.Abandon(id)
		}
	})
}
