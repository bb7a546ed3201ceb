package interp

import (
	"math"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// KeyOf converts a value to an array key. An unknown one becomes a symbol that stands for it.
func (m *Machine) KeyOf(v heap.Value) heap.Value {
	switch v = m.Deref(v); {
	case v.Known():
		return scalar.Key(v)
	case v.Kind == heap.Pointer:
		return heap.Value{Kind: heap.Symbol, Types: m.TypesOf(v), N: -int64(v.ID)}
	default:
		return v
	}
}

// mayEqual reports whether two keys that do not look the same could be.
func mayEqual(a, b heap.Value) bool {
	if a.Kind == heap.Symbol {
		a, b = b, a
	}
	if b.Kind != heap.Symbol || a.Kind == heap.Undef {
		return false
	}
	return a.Kind != heap.String || !b.Types.Only(heap.TNumber|heap.TBool)
}

func (m *Machine) isArrayAccess(v heap.Value) bool {
	return m.CellOf(v) != nil && m.Probably(v, heap.TObject)
}

// IsNativeStorage reports whether v is an ArrayObject whose elements no user code handles.
func (m *Machine) IsNativeStorage(v heap.Value) bool {
	class := ClassOf(m.CellOf(v))
	if class == nil || !class.Is("arrayobject") && !class.Is("arrayiterator") {
		return false
	}
	return class.Method("offsetget").Owner.Builtin != nil && class.Method("offsetexists").Owner.Builtin != nil
}

func (m *Machine) readElement(base, key heap.Value, quiet bool) heap.Value {
	array := m.Deref(base)
	types, c := m.TypesHere(array), m.CellOf(array)
	switch {
	case m.isArrayAccess(array):
		return m.readOffset(base, key, quiet)
	case types == heap.TString:
		return m.readCharacter(array, m.Deref(key), quiet)
	case types&heap.TContainer == 0 && types&heap.TString != 0:
		return m.Hold(m.Unknown(heap.TString|heap.TNull, heap.FromOutside))
	case types&heap.TContainer == 0 || c == nil:
		return heap.Value{}
	case c.IsObject():
		return m.Hold(m.Unknown(heap.TAny, heap.FromOutside))
	case key.ID != 0 && types == heap.TArray && m.TypesHere(key).Only(heap.TContainer) &&
		m.Engine.Has(zend.ThrowsWhereItWarned) && m.fails("typeerror"),
		m.mayLack(array, ^heap.TObject, "error"), m.mayLack(key, ^heap.TContainer, "typeerror"),
		types&heap.TString != 0 && !quiet && m.mayLack(key, heap.TInt, "typeerror"):
		return heap.Nil
	}
	m.mayRunMethod(array, "offsetget")
	return m.LookUp(array.ID, m.KeyOf(key))
}

func (m *Machine) readOffset(object, key heap.Value, quiet bool) heap.Value {
	if !quiet || m.IsNativeStorage(object) {
		return m.Hold(m.callOffset(object, "offsetget", key))
	}
	// The first method may overwrite the variables that these came from.
	object, key = m.Load(object), m.Load(key)
	defer func() { m.Drop(key); m.Drop(object) }()
	extra := m.holdForOffset(object, "offsetget")
	defer m.Drop(extra)
	call := func(name string) heap.Value {
		t := m.methodOf(object, name, name)
		t.LendsThis = true
		return m.Hold(m.callNested(t, m.OrUnknown(object), m.OrUnknown(key)))
	}
	return m.unlessFalse(call("offsetexists"), func() heap.Value { return call("offsetget") })
}

// holdForOffset returns, owned, the further hold that the engine takes on an object while it reads or writes an offset.
func (m *Machine) holdForOffset(object heap.Value, method string) heap.Value {
	if (method == "offsetget" || method == "offsetset") && m.Engine.Has(zend.HoldsIndexedObject) && !m.Assumes(LinksOnly) {
		return m.Load(object)
	}
	return heap.Nil
}

// callOffset calls a method of ArrayAccess for an access to an element. The engine holds the key meanwhile.
func (m *Machine) callOffset(object heap.Value, method string, args ...heap.Value) heap.Value {
	args[0] = orNull(args[0])
	if class := ClassOf(m.CellOf(object)); class != nil && !m.Boxed() && !m.Assumes(LinksOnly) {
		if m.ExactClass(object) != nil && !class.Native && !class.Is("arrayaccess") && isWhollyKnown(m.Index, class) && m.fails("error") {
			return heap.Nil
		}
		if Overrides(class, method) {
			defer m.Drop(m.Load(args[0]))
			defer m.Drop(m.holdForOffset(object, method))
		}
	}
	return m.CallMethod(object, method, args...)
}

// LookUp returns an element of an array, without counting it.
func (m *Machine) LookUp(id heap.ID, key heap.Value) heap.Value {
	c := m.Get(id)
	if at := c.Find(key); at >= 0 {
		return c.Slots[at].Value
	}
	open := c.Has(heap.Open)
	if !open && key.Kind != heap.Symbol {
		return heap.Value{}
	}
	types := heap.TNull
	m.Work += len(c.Keys) / 16
	for i, other := range c.Keys {
		if mayEqual(key, other) {
			types |= m.TypesOf(c.Slots[i].Value)
			if !m.Assumes(Isolation) {
				m.Expose(c.Slots[i].Value, heap.UnknownKey)
			}
		}
	}
	if !open {
		return m.Hold(m.Unknown(types, heap.UnknownKey))
	}
	key.ID = 0
	loc := m.Add(id, key)
	m.Fill(loc, m.UnknownElement(m.Get(id)))
	return m.At(loc)
}

func (m *Machine) UnknownElement(array *heap.Cell) heap.Value {
	if array.Has(heap.Flat) {
		return m.NewUnknown(heap.TScalar|heap.TString, heap.TooLong)
	}
	v := m.NewUnknown(heap.TAny, heap.FromOutside)
	m.Edit(v.ID).Flags |= array.Flags & heap.Computed
	if array.Elem != nil {
		c := m.Edit(v.ID)
		c.Likely, c.Class, c.Flags = heap.TObject, array.Elem, c.Flags|heap.HintedClass
	}
	return v
}

// Element returns the slot for a key of an array that may be written.
func (m *Machine) Element(id heap.ID, rawKey heap.Value, appending bool, why Intent) heap.Loc {
	if appending {
		if c := m.Get(id); len(c.Keys) > 0 && c.Keys[len(c.Keys)-1] == heap.IntValue(math.MaxInt64) {
			m.Raise("error")
			return m.Temporary(heap.Nil)
		}
		return m.Add(id, m.NextKey(id))
	}
	if rawKey.ID != 0 && m.TypesHere(rawKey).Only(heap.TContainer) && m.Get(id).Types == heap.TArray && m.refuses("typeerror") ||
		m.mayLack(rawKey, ^heap.TContainer, "typeerror") {
		return m.Temporary(heap.Nil)
	}
	key := m.KeyOf(rawKey)
	if key.Kind == heap.Symbol {
		c := m.Edit(id)
		if why != Unsetting && !c.Has(heap.Open) {
			c.Flags, c.Doubt = c.Flags|heap.Open, heap.Doubt{Reason: heap.UnknownKey, Site: m.Now()}
		}
		m.Expose(rawKey, heap.UnknownKey)
	}
	at := m.Get(id).Find(key)
	if (key.Kind == heap.Symbol || m.Get(id).Has(heap.Open)) && (!m.Assumes(Isolation) || why == Unsetting && at < 0) {
		m.forgetAliases(id, key)
	}
	if at >= 0 {
		return heap.Loc{Cell: id, At: at}
	}
	open := m.Get(id).Has(heap.Open)
	if why == Unsetting && !open {
		return m.Temporary(heap.Nil)
	}
	if open && key.ID != 0 { // the array may have the key already, and not count this string
		m.Expose(key, heap.UnknownKey)
		key.ID = 0
	}
	loc := m.Add(id, key)
	if open && (why != Overwriting || (m.LostRefs || m.LostDestructors) && !m.Assumes(Isolation)) {
		m.Fill(loc, m.UnknownElement(m.Get(id)))
	}
	return loc
}

// forgetAliases forgets the entries that a write under a key may be changing.
func (m *Machine) forgetAliases(id heap.ID, key heap.Value) {
	keys, own := m.Get(id).Keys, m.Get(id).Find(key)
	m.Work += len(keys) / 16
	if own < 0 && key.Kind == heap.Symbol && len(keys) > maxAliasedKeys {
		m.ForgetAll(id, heap.UnknownKey)
		return
	}
	for i, other := range keys {
		if mayEqual(key, other) && int32(i) != own {
			m.Forget(heap.Loc{Cell: id, At: int32(i)}, heap.UnknownKey)
		}
	}
}

// WritableArray returns the array in a slot, made or separated as a write needs, or zero if it cannot be one.
func (m *Machine) WritableArray(loc heap.Loc, why Intent) heap.ID {
	v := m.Deref(m.At(loc))
	types, c := m.TypesHere(v), m.CellOf(v)
	empty := types.Only(heap.TNull | heap.TFalse)
	if empty && why == Unsetting || !empty && types&(heap.TArray|heap.TNull) == 0 ||
		m.mayLack(v, heap.TArray|heap.TNull|heap.TFalse, "error") {
		return 0
	}
	m.ForgetRefAliases(loc)
	if empty || c == nil || c.IsObject() {
		if empty && !m.Assumes(NoErrors) && !m.takesArray(loc) && m.fails("typeerror") {
			return 0
		}
		inner := m.Payload(loc)
		id := m.NewArray()
		m.Release(m.Replace(inner, heap.To(id)))
		m.spreadDoubt(inner)
		return id
	}
	unsure := !c.Probable().Only(heap.TArray|heap.TScalar) && !m.Assumes(Hints)
	source := *c
	id := m.Separate(loc)
	m.spreadDoubt(m.Payload(loc))
	if unsure { // it may be an object that keeps its elements in its own way
		m.Inherit(heap.To(id), heap.FromOutside)
		if source.Types&heap.TObject != 0 {
			copied := m.Edit(id)
			copied.Types, copied.Flags = heap.TContainer, copied.Flags|heap.Symbolic
		}
	}
	if why == Unsetting && !m.Assumes(Hints) { // an unset makes no array of null
		m.Edit(id).Types |= types & (heap.TNull | heap.TFalse)
	}
	m.policy.WroteArray(v.ID, id, &source)
	return id
}

func (m *Machine) fetchElement(base heap.Loc, key heap.Value, appending bool, why Intent) heap.Loc {
	holder := m.At(base)
	if m.isArrayAccess(m.Deref(holder)) {
		switch class := ClassOf(m.CellOf(holder)); {
		case m.IsNativeStorage(holder):
			return m.fetchElement(m.StorageOf(holder), key, appending, why)
		case class != nil && class.Is("weakmap"):
			return m.weakEntry(m.Deref(holder), m.Deref(key))
		default:
			return m.Temporary(m.callOffset(holder, "offsetget", key))
		}
	}
	extent := zend.ExtentOf(m.CellOf(holder))
	id := m.WritableArray(base, why)
	if id == 0 {
		if m.TypesHere(holder).Only(heap.TNumber | heap.TTrue) {
			m.refuses("error")
		} else if m.TypesHere(holder) == heap.TString && m.Engine.Has(zend.IndexesStringsFromEnd) {
			m.fails("error")
		} else {
			m.mayLack(holder, heap.TNull|heap.TFalse, "error")
		}
		return m.Temporary(heap.Nil)
	}
	loc := m.Element(id, key, appending, why)
	if loc.Cell == id {
		m.Remeasure(id, extent, m.KeyOf(key), appending)
	}
	return loc
}

// assignSpecialElement handles a write to an element of an object or a string. It does not consume v.
func (m *Machine) assignSpecialElement(base heap.Loc, step *ir.Instr, v heap.Value) bool {
	holder := m.At(base)
	bare, key := m.Deref(holder), m.Raw(step.B)
	if m.isArrayAccess(bare) {
		m.Drop(m.callOffset(holder, "offsetset", key, v))
		return true
	}
	m.mayRunMethod(bare, "offsetset")
	if types := m.TypesHere(bare); types != heap.TString {
		if types&heap.TString != 0 && types&(heap.TContainer|heap.TNull) == 0 && m.isFreshText(bare) {
			// The write may give it a string of its own.
			m.Expose(v, heap.UnknownKey)
			m.ExposeString(bare)
			m.Write(base, m.Unknown(types|heap.TArray, heap.Input))
			return true
		}
		return false
	}
	m.writeCharacter(base, key, step.B == ir.None, m.Deref(v))
	return true
}

func (m *Machine) unsetElement(base heap.Loc, key heap.Value) {
	if holder := m.At(base); m.isArrayAccess(m.Deref(holder)) {
		m.Drop(m.callOffset(holder, "offsetunset", key))
		return
	} else if m.TypesHere(holder).Only(heap.TString|heap.TNumber|heap.TTrue) && m.Engine.Has(zend.ThrowsWhereItWarned) && m.fails("error") {
		return
	}
	extent := zend.ExtentOf(m.CellOf(m.At(base)))
	if id := m.WritableArray(base, Unsetting); id != 0 {
		if loc := m.Element(id, key, false, Unsetting); loc.Cell == id {
			m.RemeasureShortened(id, extent)
			m.removeElement(loc)
		}
	}
}

func (m *Machine) removeElement(loc heap.Loc) {
	key, old := m.Remove(loc)
	m.DoubtNextKey(loc.Cell, key)
	m.NoteWrite(loc, old)
	m.Drop(key)
	m.Release(old)
}
