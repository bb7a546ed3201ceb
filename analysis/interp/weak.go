package interp

import (
	"slices"

	"zvalens/analysis/heap"
)

func weakKey(id heap.ID) heap.Value { return heap.Value{Kind: heap.Weak, N: int64(id)} }

// ephemeron is the key under which a ring search hangs a WeakMap's value on its key, which is what keeps it.
func ephemeron(weakMap heap.ID) heap.Value { return weakKey(weakMap) }

func (m *Machine) weakEntry(weakMap, key heap.Value) heap.Loc {
	if m.Narrow(key, heap.TObject); m.TypesHere(key) != heap.TObject || weakMap.Kind != heap.Pointer {
		return m.Temporary(heap.Nil)
	}
	holder, name := weakMap.ID, weakKey(key.ID)
	if m.Assumes(Isolation) {
		holder, name = key.ID, ephemeron(weakMap.ID)
	} else if m.Get(key.ID).Has(heap.Outside) || m.Get(holder).Has(heap.Open|heap.Outside) {
		m.Expose(weakMap, heap.Builtin)
		m.Expose(key, heap.Builtin)
		m.ForgetAll(holder, heap.Builtin)
		return m.unknownSlot(heap.Builtin)
	} else {
		m.watchWeakly(holder, key.ID)
	}
	if at := m.Get(holder).Find(name); at >= 0 {
		return heap.Loc{Cell: holder, At: at}
	}
	return m.Add(holder, name)
}

func (m *Machine) watchWeakly(holder, target heap.ID) {
	m.Edit(target).Flags |= heap.WeaklyHeld
	if !slices.Contains(m.State.weak, holder) {
		m.State.weak = append(slices.DeleteFunc(slices.Clone(m.State.weak), func(id heap.ID) bool { return m.Get(id) == nil }), holder)
	}
}

// weakEntries returns the slots that go when an object does.
func (m *Machine) weakEntries(target heap.ID) []heap.Loc {
	var entries []heap.Loc
	m.Work += len(m.State.weak) / 8
	for _, id := range m.State.weak {
		if c := m.Get(id); c != nil && c.Find(weakKey(target)) >= 0 {
			entries = append(entries, heap.Loc{Cell: id, At: c.Find(weakKey(target))})
		}
	}
	return entries
}

func (m *Machine) dropWeakEntries(target heap.ID) {
	for entries := m.weakEntries(target); len(entries) > 0; entries = m.weakEntries(target) {
		_, old := m.Remove(entries[0])
		m.Release(old)
	}
}

// exposeWeaklyHeld gives up on the weak holders whose targets may be reached, or may die, unseen.
func (m *Machine) exposeWeaklyHeld(why heap.Reason) {
	for _, id := range m.State.weak {
		m.doubtWeak(id, why)
	}
}

// doubtWeak reports whether a weak holder's entries are not known, and then forgets them.
func (m *Machine) doubtWeak(id heap.ID, why heap.Reason) bool {
	c := m.Get(id)
	if c == nil {
		return true
	}
	unsure := c.Has(heap.Outside | heap.Open)
	for _, key := range c.Keys {
		if key.Kind == heap.Weak {
			target := m.Get(heap.ID(key.N))
			unsure = unsure || target == nil || target.Has(heap.Outside)
		}
	}
	if unsure {
		for _, key := range c.Keys {
			if key.Kind == heap.Weak {
				m.Expose(heap.To(heap.ID(key.N)), why)
			}
		}
		if m.Get(id) != nil {
			m.ForgetAll(id, why)
		}
	}
	return unsure
}
