package interp

import (
	"zvalens/analysis/heap"
)

// A WeakMap's keys are Weak values, and so is the one key of a WeakReference.

func init() {
	addIntrinsics(map[string]intrinsic{
		"weakreference::create": weakCreate, "weakreference::get": weakGet,
		"weakmap::offsetset": always(func(m *Machine, c *Invocation) heap.Value {
			m.Write(m.weakEntry(m.Deref(c.Receiver), m.Arg(c, 0)), m.Load(c.Raw(1)))
			return heap.Nil
		}),
		"weakmap::offsetget": onWeakMap(func(m *Machine, entry heap.Loc) heap.Value {
			if entry.At < 0 {
				m.Raise("error")
				return heap.Nil
			}
			return m.Load(m.At(entry))
		}),
		"weakmap::offsetexists": onWeakMap(func(m *Machine, entry heap.Loc) heap.Value {
			if entry.At >= 0 && m.TypesHere(m.At(entry))&heap.TNull != 0 && m.TypesHere(m.At(entry)) != heap.TNull {
				return m.NewSymbol(heap.TBool)
			}
			return heap.BoolValue(entry.At >= 0 && m.TypesHere(m.At(entry)) != heap.TNull)
		}),
		"weakmap::offsetunset": onWeakMap(func(m *Machine, entry heap.Loc) heap.Value {
			if entry.At >= 0 {
				m.removeElement(entry)
			}
			return heap.Nil
		}),
		"weakmap::count": onWeakMap(func(m *Machine, entry heap.Loc) heap.Value { return m.SizeOf(entry.Cell) }),
	})
}

func weakCreate(m *Machine, c *Invocation) (heap.Value, bool) {
	target := m.Arg(c, 0)
	if m.Narrow(target, heap.TObject); m.TypesHere(target) != heap.TObject {
		return heap.Nil, false
	}
	for _, loc := range m.weakEntries(target.ID) { // an object has one WeakReference at most
		if ClassOf(m.Get(loc.Cell)).Is("weakreference") {
			return m.Retain(heap.To(loc.Cell)), true
		}
	}
	reference := m.NewObject(m.BuiltinClass("weakreference"))
	m.Edit(reference.ID).Flags &^= heap.Open
	m.Add(reference.ID, weakKey(target.ID))
	if !m.Assumes(Isolation) {
		if cell := m.Get(target.ID); cell.Has(heap.Outside) {
			m.Inherit(reference, cell.Doubt.Reason)
		}
		m.watchWeakly(reference.ID, target.ID)
	}
	return reference, true
}

func weakGet(m *Machine, c *Invocation) (heap.Value, bool) {
	id := m.Deref(c.Receiver).ID
	if id == 0 || !m.Assumes(Isolation) && m.doubtWeak(id, heap.Builtin) || m.Get(id).Has(heap.Open) {
		return m.Unknown(heap.TObject|heap.TNull, heap.Builtin), true
	}
	for _, key := range m.Get(id).Keys {
		if key.Kind == heap.Weak && m.Get(heap.ID(key.N)) != nil {
			return m.Retain(heap.To(heap.ID(key.N))), true
		}
	}
	if m.Assumes(Isolation) {
		return m.Unknown(heap.TObject|heap.TNull, heap.Builtin), true
	}
	return heap.Nil, true
}

// onWeakMap makes a model from a function of the entry for the key, whose position is -1 if there is none.
func onWeakMap(model func(m *Machine, entry heap.Loc) heap.Value) intrinsic {
	return func(m *Machine, c *Invocation) (heap.Value, bool) {
		weakMap, key := m.Deref(c.Receiver), m.Arg(c, 0)
		if weakMap.Kind != heap.Pointer || len(c.Args) > 0 && key.Kind != heap.Pointer {
			return heap.Nil, false
		}
		if m.Assumes(Isolation) && len(c.Args) > 0 {
			if at := m.Get(key.ID).Find(ephemeron(weakMap.ID)); at >= 0 {
				return model(m, heap.Loc{Cell: key.ID, At: at}), true
			}
		}
		if m.Assumes(Isolation) || m.doubtWeak(weakMap.ID, heap.Builtin) || len(c.Args) > 0 && m.Get(key.ID).Has(heap.Symbolic) {
			return m.UnknownOfSignature(c.Signature.Returns, nil), true
		}
		return model(m, heap.Loc{Cell: weakMap.ID, At: m.Get(weakMap.ID).Find(weakKey(key.ID))}), true
	}
}
