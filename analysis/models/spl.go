package models

import (
	"cmp"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/zend"
)

// This file has what the models in classes.php cannot say in PHP.

// entryAt makes a model that gives a part of the entry at a position of a storage, or null past its end.
func entryAt(key bool) native {
	return exactly(func(m machine, c *interp.Invocation) heap.Value {
		stored, at := m.StoredIn(c.Args[0]), m.Arg(c, 1)
		array := m.CellOf(stored)
		if array == nil || array.Types != heap.TArray || array.Has(heap.Open) || at.Kind != heap.Int {
			if key {
				m.exposeStrings(stored)
				return m.Unknown(heap.TInt|heap.TString|heap.TNull, heap.Builtin)
			} else if !m.Assumes(interp.Isolation) {
				m.ExposeContents(stored, heap.Builtin)
			}
			return m.Unknown(heap.TAny, heap.Builtin)
		}
		switch at := interp.Occupied(array, int(at.N)); {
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
func positionAfter(m machine, c *interp.Invocation) heap.Value {
	array, at := m.CellOf(m.StoredIn(c.Args[0])), m.Arg(c, 1)
	if array == nil || array.Types != heap.TArray || array.Has(heap.Open) || at.Kind != heap.Int {
		return m.NewSymbol(heap.TInt)
	}
	return heap.IntValue(int64(min(interp.Occupied(array, int(at.N))+1, len(array.Keys))))
}

// unbind makes an entry of an ArrayObject a plain value, because offsetSet() replaces a reference.
func unbind(m machine, c *interp.Invocation) heap.Value {
	stored := m.StoredIn(c.Args[0])
	array, key := m.CellOf(stored), m.KeyOf(c.Args[1])
	switch {
	case array == nil || array.IsObject() || m.Assumes(interp.Isolation):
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

func (m machine) hasOwnHashes(storage heap.Value) bool {
	class := interp.ClassOf(m.CellOf(storage))
	return class != nil && interp.Overrides(class, "gethash") && !m.Assumes(interp.Isolation)
}

// objectKey returns the key under which an SplObjectStorage keeps an object.
func objectKey(m machine, c *interp.Invocation) heap.Value {
	if m.TypesHere(c.Args[1])&heap.TObject == 0 {
		m.Raise("typeerror")
		return heap.Nil
	}
	if m.hasOwnHashes(c.Args[0]) {
		hash := m.Own(m.CallMethod(c.Args[0], "gethash", c.Args[1]))
		if m.IsRunning() && m.TypesHere(hash)&heap.TString == 0 { // what it throws depends on the version
			m.GiveUp()
		}
		if !hash.Known() {
			return hash
		}
		m.Lose(hash, heap.Builtin) // the storage may keep that very string, even if it is a number
		return heap.Text("#" + hash.S)
	}
	if object := m.CellOf(c.Args[1]); object != nil && !object.Has(heap.Symbolic) {
		return heap.IntValue(int64(m.Arg(c, 1).ID))
	}
	return m.KeyOf(c.Args[1])
}

// topOfHeap returns the key of the one best integer among a heap's priorities, or an unknown key.
func topOfHeap(m machine, c *interp.Invocation) heap.Value {
	entries, ok := m.EntriesOf(c.Raw(1))
	class := interp.ClassOf(m.CellOf(c.Raw(0)))
	priority := func(e interp.Entry) heap.Value { return m.Deref(e.Slot.Value) }
	if !ok || len(entries) == 0 || class == nil || interp.Overrides(class, "compare") ||
		slices.ContainsFunc(entries, func(e interp.Entry) bool { return priority(e).Kind != heap.Int }) {
		return m.NewSymbol(heap.TInt)
	}
	slices.SortFunc(entries, func(a, b interp.Entry) int { return cmp.Compare(priority(b).N, priority(a).N) })
	if class.Is("splminheap") {
		slices.Reverse(entries)
	}
	if len(entries) > 1 && class.Is("splpriorityqueue") && priority(entries[0]) == priority(entries[1]) {
		return m.NewSymbol(heap.TInt)
	}
	return entries[0].Key
}

// copyOfStorage returns what a container stores for an array that it is given: a copy of its own.
func copyOfStorage(m machine, c *interp.Invocation) heap.Value {
	source := m.CellOf(c.Raw(0))
	if source != nil && !source.IsObject() && (source.Types == heap.TArray || m.Assumes(interp.Hints)) {
		return m.Duplicate(c.Args[0])
	}
	if source != nil && source.IsObject() && m.IsNativeStorage(c.Raw(0)) {
		if c.Name == "zvalens_storage" {
			return m.Load(c.Args[0])
		}
		return m.Duplicate(m.StoredIn(c.Args[0]))
	}
	id := m.NewArray() // it holds the object, and works on that object's entries
	m.Edit(id).Flags |= heap.Open
	if m.Assumes(interp.Isolation) {
		m.Append(id, m.Load(c.Raw(0)))
	} else {
		m.Expose(c.Raw(0), heap.Builtin)
		m.Havoc(heap.Builtin)
	}
	return heap.To(id)
}

// resize cuts an SplFixedArray to a size, or fills it up with nulls. It forgets the entries for a size that is unknown or huge.
func resize(m machine, c *interp.Invocation) heap.Value {
	id, size := m.WritableArray(m.StorageOf(c.Args[0]), interp.Updating), m.Arg(c, 1)
	switch {
	case id == 0:
	case size.Kind == heap.Int && size.N < 0: // what it throws depends on the version
		m.GiveUp()
	case size.Kind == heap.Int && !m.Get(id).Has(heap.Open) && m.mayBuild(size.N):
		entries := m.KnownEntries(m.Get(id))
		kept := min(len(entries), int(size.N))
		padding := listOf(slices.Repeat([]heap.Value{heap.Nil}, int(size.N)-kept)...)
		m.relist(id, slices.Concat(entries[:kept], padding), interp.MakeList, heap.Table{})
		for _, e := range entries[kept:] {
			m.NoteWrite(heap.Loc{Cell: id, At: -1}, e.Slot.Value)
			m.Release(e.Slot.Value)
		}
	default:
		m.ForgetAll(id, heap.Builtin)
	}
	return heap.Nil
}

func init() {
	register(map[string]native{
		"zvalens_text":   exactly(func(m machine, _ *interp.Invocation) heap.Value { return m.UnknownString() }),
		"zvalens_number": exactly(func(m machine, _ *interp.Invocation) heap.Value { return m.NewSymbol(heap.TInt) }),
		"zvalens_unless_zero": exactly(func(m machine, c *interp.Invocation) heap.Value {
			switch given := m.Truth(m.Arg(c, 0)); {
			case given == interp.No:
				return m.Load(c.Args[1])
			case given == interp.Yes || m.Arg(c, 1) == heap.IntValue(0):
				return m.Load(c.Args[0])
			}
			return m.NewSymbol(heap.TInt)
		}),
		"zvalens_resize": exactly(resize),
		"zvalens_give_up": exactly(func(m machine, _ *interp.Invocation) heap.Value {
			if !m.Assumes(interp.Isolation) {
				m.GiveUp()
			}
			return heap.Nil
		}),
		"zvalens_copy": exactly(copyOfStorage), "zvalens_storage": exactly(copyOfStorage), "zvalens_unbind": exactly(unbind),
		"zvalens_key": exactly(objectKey), "zvalens_key_at": entryAt(true), "zvalens_value_at": entryAt(false),
		"zvalens_after": exactly(positionAfter), "zvalens_top": exactly(topOfHeap),
		"zvalens_hashes": exactly(func(m machine, c *interp.Invocation) heap.Value { return heap.BoolValue(m.hasOwnHashes(c.Args[0])) }),
		"zvalens_is_out_of_bounds": exactly(func(m machine, _ *interp.Invocation) heap.Value {
			return heap.BoolValue(m.Engine.Has(zend.ThrowsOutOfBounds))
		}),
		// A ring search must not fork on checks that working code passes.
		"zvalens_lacks": exactly(func(m machine, c *interp.Invocation) heap.Value {
			found, sure := arrayKeyExists(m, c)
			if !sure {
				m.MayThrow()
			}
			return heap.BoolValue(sure && found.Kind == heap.False && !m.Assumes(interp.NoErrors))
		}),
		"zvalens_opaque": exactly(func(m machine, c *interp.Invocation) heap.Value {
			if !m.Assumes(interp.Isolation) { // its owner will use it in ways that have no model
				m.Expose(c.Raw(0), heap.Builtin)
			}
			return m.Load(c.Raw(0))
		}),
		"zvalens_compare": exactly(func(m machine, c *interp.Invocation) heap.Value {
			if class := interp.ClassOf(m.CellOf(c.Raw(0))); !m.Assumes(interp.Isolation) && (class == nil || interp.Overrides(class, "compare")) {
				m.Expose(c.Raw(0), heap.Builtin)
				m.RunUnseenCode(heap.Builtin)
			}
			return heap.Nil
		}),
	})
}
