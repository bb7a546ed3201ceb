package interp

import (
	"slices"

	"zvalens/analysis/heap"
)

// A WeakMap's keys are Weak values, and so is the one key of a WeakReference.

func weakKey(id heap.ID) heap.Value { return heap.Value{Kind: heap.Weak, N: int64(id)} }

// ephemeron is the key under which a ring search hangs a WeakMap's value on its key, which is what keeps it.
func ephemeron(weakMap heap.ID) heap.Value { return weakKey(weakMap) }

func (m *Machine) weakEntry(weakMap, key heap.Value) heap.Loc {
	if m.narrow(key, heap.TObject); m.types(key) != heap.TObject || weakMap.Kind != heap.Pointer {
		return m.temporary(heap.Nil)
	}
	holder, name := weakMap.ID, weakKey(key.ID)
	if m.Presume {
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
	if !slices.Contains(m.st.weak, holder) {
		m.st.weak = append(slices.DeleteFunc(slices.Clone(m.st.weak), func(id heap.ID) bool { return m.Get(id) == nil }), holder)
	}
}

// weakEntries returns the slots that go when an object does.
func (m *Machine) weakEntries(target heap.ID) []heap.Loc {
	var entries []heap.Loc
	m.Work += len(m.st.weak) / 8
	for _, id := range m.st.weak {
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
	for _, id := range m.st.weak {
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

func weakCreate(m *Machine, c *invocation) (heap.Value, bool) {
	target := m.arg(c, 0)
	if m.narrow(target, heap.TObject); m.types(target) != heap.TObject {
		return heap.Nil, false
	}
	for _, loc := range m.weakEntries(target.ID) { // an object has one WeakReference at most
		if classOf(m.Get(loc.Cell)).Is("weakreference") {
			return m.Retain(heap.To(loc.Cell)), true
		}
	}
	reference := m.newObject(m.builtinClass("weakreference"))
	m.Edit(reference.ID).Flags &^= heap.Open
	m.Add(reference.ID, weakKey(target.ID))
	if !m.Presume {
		if cell := m.Get(target.ID); cell.Has(heap.Outside) {
			m.Inherit(reference, cell.Doubt.Reason)
		}
		m.watchWeakly(reference.ID, target.ID)
	}
	return reference, true
}

func weakGet(m *Machine, c *invocation) (heap.Value, bool) {
	id := m.Deref(c.receiver).ID
	if id == 0 || !m.Presume && m.doubtWeak(id, heap.Builtin) || m.Get(id).Has(heap.Open) {
		return m.unknown(heap.TObject|heap.TNull, heap.Builtin), true
	}
	for _, key := range m.Get(id).Keys {
		if key.Kind == heap.Weak && m.Get(heap.ID(key.N)) != nil {
			return m.Retain(heap.To(heap.ID(key.N))), true
		}
	}
	if m.Presume {
		return m.unknown(heap.TObject|heap.TNull, heap.Builtin), true
	}
	return heap.Nil, true
}

// onWeakMap makes a model from a function of the entry for the key, whose position is -1 if there is none.
func onWeakMap(model func(m *Machine, entry heap.Loc) heap.Value) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		weakMap, key := m.Deref(c.receiver), m.arg(c, 0)
		if weakMap.Kind != heap.Pointer || len(c.args) > 0 && key.Kind != heap.Pointer {
			return heap.Nil, false
		}
		if m.Presume && len(c.args) > 0 {
			if at := m.Get(key.ID).Find(ephemeron(weakMap.ID)); at >= 0 {
				return model(m, heap.Loc{Cell: key.ID, At: at}), true
			}
		}
		if m.Presume || m.doubtWeak(weakMap.ID, heap.Builtin) || len(c.args) > 0 && m.Get(key.ID).Has(heap.Symbolic) {
			return m.unknownOfSignature(c.signature.Returns, nil), true
		}
		return model(m, heap.Loc{Cell: weakMap.ID, At: m.Get(weakMap.ID).Find(weakKey(key.ID))}), true
	}
}

func init() {
	register(map[string]native{
		"weakreference::create": weakCreate, "weakreference::get": weakGet,
		"weakmap::offsetset": exactly(func(m *Machine, c *invocation) heap.Value {
			m.set(m.weakEntry(m.Deref(c.receiver), m.arg(c, 0)), m.Load(c.raw(1)))
			return heap.Nil
		}),
		"weakmap::offsetget": onWeakMap(func(m *Machine, entry heap.Loc) heap.Value {
			if entry.At < 0 {
				m.raise("error")
				return heap.Nil
			}
			return m.Load(m.At(entry))
		}),
		"weakmap::offsetexists": onWeakMap(func(m *Machine, entry heap.Loc) heap.Value {
			if entry.At >= 0 && m.types(m.At(entry))&heap.TNull != 0 && m.types(m.At(entry)) != heap.TNull {
				return m.NewSymbol(heap.TBool)
			}
			return heap.BoolValue(entry.At >= 0 && m.types(m.At(entry)) != heap.TNull)
		}),
		"weakmap::offsetunset": onWeakMap(func(m *Machine, entry heap.Loc) heap.Value {
			if entry.At >= 0 {
				m.removeElement(entry)
			}
			return heap.Nil
		}),
		"weakmap::count": onWeakMap(func(m *Machine, entry heap.Loc) heap.Value { return m.sizeOf(entry.Cell) }),
	})
}
