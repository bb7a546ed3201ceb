package interp

import (
	"cmp"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
)

// This file has what the models in classes.php cannot say in PHP.

// hidden returns the slot of a private property of a modelled built-in class.
func (m *Machine) hidden(object heap.Value, name string) heap.Loc {
	outer := m.act.scope
	for class := classOf(m.cell(object)); class != nil; class = class.Parent {
		if class.Builtin != nil && class.Prop(name, class) != nil {
			m.act.scope = class.Prop(name, class).Owner
		}
	}
	loc := m.fetchProperty(m.temporary(m.Retain(object)), heap.Text(name), updating)
	m.act.scope = outer
	return loc
}

// storageOf returns the slot of the array in which a modelled container keeps its values.
func (m *Machine) storageOf(object heap.Value) heap.Loc { return m.hidden(object, "storage") }

func isArrayWrapper(class *index.Class) bool {
	return class != nil && (class.Is("arrayobject") || class.Is("arrayiterator"))
}

// storedIn returns the array behind a container's storage, which may be an ArrayObject or an ArrayIterator.
func (m *Machine) storedIn(storage heap.Value) heap.Value {
	for range 4 {
		if c := m.cell(storage); c != nil && c.IsObject() && isArrayWrapper(classOf(c)) {
			storage = m.At(m.storageOf(storage))
		}
	}
	return m.Deref(storage)
}

// overrides reports whether user code has replaced any of some methods of a built-in class.
func overrides(class *index.Class, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		method := class.Method(name)
		return method != nil && method.Owner.Builtin == nil
	})
}

// entryAt makes a model that gives a part of the entry at a position of a storage, or null past its end.
func entryAt(key bool) native {
	return exactly(func(m *Machine, c *invocation) heap.Value {
		stored, at := m.storedIn(c.args[0]), m.arg(c, 1)
		array := m.cell(stored)
		if array == nil || array.Types != heap.TArray || array.Has(heap.Open) || at.Kind != heap.Int {
			if key {
				m.exposeStrings(stored)
				return m.unknown(heap.TInt|heap.TString|heap.TNull, heap.Builtin)
			} else if !m.Presume {
				m.ExposeContents(stored, heap.Builtin)
			}
			return m.unknown(heap.TAny, heap.Builtin)
		}
		switch at := occupied(array, int(at.N)); {
		case at >= len(array.Keys):
			return heap.Nil
		case key:
			return m.Retain(array.Keys[at])
		default:
			return m.Load(array.Slots[at].Value)
		}
	})
}

// positionAfter moves a position of a storage on by one entry.
func positionAfter(m *Machine, c *invocation) heap.Value {
	array, at := m.cell(m.storedIn(c.args[0])), m.arg(c, 1)
	if array == nil || array.Types != heap.TArray || array.Has(heap.Open) || at.Kind != heap.Int {
		return m.NewSymbol(heap.TInt)
	}
	return heap.IntValue(int64(min(occupied(array, int(at.N))+1, len(array.Keys))))
}

// unbind makes an entry of an ArrayObject a plain value, because offsetSet() replaces a reference.
func unbind(m *Machine, c *invocation) heap.Value {
	stored := m.storedIn(c.args[0])
	array, key := m.cell(stored), m.keyOf(c.args[1])
	switch {
	case array == nil || array.IsObject() || m.Presume:
	case !key.Known() || array.Has(heap.Open) || m.Boxed():
		if m.LostRefs || slices.ContainsFunc(array.Slots, func(s heap.Slot) bool { return s.Kind == heap.Ref && m.Get(s.ID).Has(heap.IsRef|heap.MaybeRef) }) {
			m.ForgetAll(stored.ID, heap.Builtin)
		}
	case array.Find(key) >= 0 && array.Slots[array.Find(key)].Kind == heap.Ref:
		loc := heap.Loc{Cell: stored.ID, At: array.Find(key)}
		m.Release(m.Swap(loc, m.Load(m.At(loc))))
	}
	return heap.Nil
}

// objectKey returns the key under which an SplObjectStorage keeps an object.
func objectKey(m *Machine, c *invocation) heap.Value {
	if class := classOf(m.cell(c.args[0])); class != nil && overrides(class, "gethash") && !m.Presume {
		return m.Own(m.callMethod(c.args[0], "gethash", c.args[1]))
	}
	if object := m.cell(c.args[1]); object != nil && !object.Has(heap.Symbolic) {
		return heap.IntValue(int64(m.arg(c, 1).ID))
	}
	return m.keyOf(c.args[1])
}

// topOfHeap returns the key of the one best integer among a heap's priorities, or an unknown key.
func topOfHeap(m *Machine, c *invocation) heap.Value {
	entries, ok := m.entriesOf(c.raw(1))
	class := classOf(m.cell(c.raw(0)))
	priority := func(e entry) heap.Value { return m.Deref(e.slot.Value) }
	if !ok || len(entries) == 0 || class == nil || overrides(class, "compare") ||
		slices.ContainsFunc(entries, func(e entry) bool { return priority(e).Kind != heap.Int }) {
		return m.NewSymbol(heap.TInt)
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(priority(b).N, priority(a).N) })
	if class.Is("splminheap") {
		slices.Reverse(entries)
	}
	if len(entries) > 1 && class.Is("splpriorityqueue") && priority(entries[0]) == priority(entries[1]) {
		return m.NewSymbol(heap.TInt)
	}
	return entries[0].key
}

// duplicate returns a copy of an array as zend_array_dup makes it.
func (m *Machine) duplicate(v heap.Value) heap.Value {
	if c := m.cell(v); c == nil || c.IsObject() {
		return m.NewUnknown(heap.TArray, heap.Builtin)
	}
	id := m.CopyArray(m.Deref(v).ID)
	m.rewindCopy(id)
	return heap.To(id)
}

// copyOfStorage returns what a container stores for an array that it is given: a copy of its own.
func copyOfStorage(m *Machine, c *invocation) heap.Value {
	source := m.cell(c.raw(0))
	if source != nil && !source.IsObject() && (source.Types == heap.TArray || m.Presume) {
		return m.duplicate(c.args[0])
	}
	if source != nil && source.IsObject() && m.isNativeStorage(c.raw(0)) {
		if c.name == "zvalens_storage" {
			return m.Load(c.args[0])
		}
		return m.duplicate(m.storedIn(c.args[0]))
	}
	id := m.NewArray() // it holds the object, and works on that object's entries
	m.Edit(id).Flags |= heap.Open
	if m.Presume {
		m.Append(id, m.Load(c.raw(0)))
	} else {
		m.Expose(c.raw(0), heap.Builtin)
		m.Havoc(heap.Builtin)
	}
	return heap.To(id)
}

// noteListed records that a dump has gone through a value. Before PHP 8.3 an SplFixedArray then copies
// its elements to its table of properties, which holds them until the next dump. They are copied for sure
// within some levels of nesting, and perhaps beyond.
func (m *Machine) noteListed(v heap.Value, levels int, deeper bool) {
	if m.cell(v) == nil {
		return
	}
	defer m.dropScratch(len(m.scratch)) // before the dump can see it
	seen, level := map[heap.ID]bool{}, []heap.Value{v}
	for depth := 0; len(level) > 0 && (deeper || depth < levels); depth++ {
		var next []heap.Value
		for _, v := range level {
			c := m.cell(v)
			if c == nil || seen[m.Deref(v).ID] {
				continue
			}
			seen[m.Deref(v).ID] = true
			m.Work += 1 + len(c.Slots)/16
			for _, slot := range c.Slots {
				if slot.ID != 0 {
					next = append(next, slot.Value)
				}
			}
			if class := classOf(c); class == nil || !class.Is("splfixedarray") || !c.IsObject() {
				continue
			}
			if depth < levels && m.Engine.Since(7, 4) {
				m.set(m.hidden(v, "listed"), m.duplicate(m.At(m.storageOf(v))))
			} else {
				m.ExposeContents(m.At(m.storageOf(v)), heap.Builtin)
				m.Forget(m.hidden(v, "listed"), heap.Builtin)
			}
		}
		level = slices.DeleteFunc(next, func(v heap.Value) bool { return m.Get(v.ID) == nil })
	}
}

// resize cuts an SplFixedArray to a size, or fills it up with nulls. It forgets the entries for a size that is unknown or huge.
func resize(m *Machine, c *invocation) heap.Value {
	id, size := m.writableArray(m.storageOf(c.args[0]), updating), m.arg(c, 1)
	switch {
	case id == 0:
	case size.Kind == heap.Int && !m.Get(id).Has(heap.Open) && m.mayBuild(size.N):
		entries := m.knownEntries(m.Get(id))
		kept := min(len(entries), int(size.N))
		m.relist(id, slices.Concat(entries[:kept], listOf(slices.Repeat([]heap.Value{heap.Nil}, int(size.N)-kept)...)), makeList)
		for _, e := range entries[kept:] {
			m.stored(heap.Loc{Cell: id, At: -1}, e.slot.Value)
			m.Release(e.slot.Value)
		}
	default:
		m.ForgetAll(id, heap.Builtin)
	}
	return heap.Nil
}

// hideTables marks the arrays that stand for a container's own memory, which the collector does not tally.
func (m *Machine) hideTables() {
	m.Work += int(m.Last()) / 64
	m.Each(func(_ heap.ID, c *heap.Cell) {
		class := classOf(c)
		if class == nil || !class.Native || !c.IsObject() || !c.Has(heap.ExactClass) || isArrayWrapper(class) {
			return
		}
		for i, prop := range class.Layout[:min(len(class.Layout), len(c.Slots))] {
			if table := m.cell(c.Slots[i].Value); prop.Owner.Builtin != nil && prop.Type != nil && prop.Type.Mask == heap.TArray &&
				table != nil && table.Types == heap.TArray && !table.Has(heap.Immutable|heap.Internal) {
				m.Edit(m.Deref(c.Slots[i].Value).ID).Flags |= heap.Internal
			}
		}
	})
}

func init() {
	register(map[string]native{
		"zvalens_text":   exactly(func(m *Machine, _ *invocation) heap.Value { return m.unknownString() }),
		"zvalens_number": exactly(func(m *Machine, _ *invocation) heap.Value { return m.NewSymbol(heap.TInt) }),
		"zvalens_resize": exactly(resize),
		"zvalens_give_up": exactly(func(m *Machine, _ *invocation) heap.Value {
			m.st.lost = m.st.lost || !m.Presume
			return heap.Nil
		}),
		"zvalens_copy": exactly(copyOfStorage), "zvalens_storage": exactly(copyOfStorage), "zvalens_unbind": exactly(unbind),
		"zvalens_key": exactly(objectKey), "zvalens_key_at": entryAt(true), "zvalens_value_at": entryAt(false),
		"zvalens_after": exactly(positionAfter), "zvalens_top": exactly(topOfHeap),
		"zvalens_since": exactly(func(m *Machine, c *invocation) heap.Value {
			return heap.BoolValue(m.Engine.Since(int(m.arg(c, 0).N), int(m.arg(c, 1).N)))
		}),
		// A ring search must not fork on checks that working code passes.
		"zvalens_lacks": exactly(func(m *Machine, c *invocation) heap.Value {
			found, sure := arrayKeyExists(m, c)
			m.mayThrow = m.mayThrow || !sure
			return heap.BoolValue(sure && found.Kind == heap.False && !m.Presume)
		}),
		"zvalens_opaque": exactly(func(m *Machine, c *invocation) heap.Value {
			if !m.Presume { // its owner will use it in ways that have no model
				m.Expose(c.raw(0), heap.Builtin)
			}
			return m.Load(c.raw(0))
		}),
		"zvalens_compare": exactly(func(m *Machine, c *invocation) heap.Value {
			if class := classOf(m.cell(c.raw(0))); !m.Presume && (class == nil || overrides(class, "compare")) {
				m.Expose(c.raw(0), heap.Builtin)
				m.skip(heap.Builtin)
			}
			return heap.Nil
		}),
		"zvalens_method_closure": exactly(func(m *Machine, c *invocation) heap.Value {
			if m.cell(c.raw(0)) == nil {
				return m.emptyClosure(target{}, heap.Value{})
			}
			return m.emptyClosure(target{}, m.Own(m.Load(c.raw(0))))
		}),
	})
}
