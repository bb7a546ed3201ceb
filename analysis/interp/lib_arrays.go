package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
)

type entry struct {
	key  heap.Value
	slot heap.Slot
}

// entriesOf lists an array whose entries are all known.
func (m *Machine) entriesOf(v heap.Value) ([]entry, bool) {
	c := m.cell(v)
	if c == nil || c.Types != heap.TArray || c.Has(heap.Open) {
		return nil, false
	}
	return m.knownEntries(c), true
}

func (m *Machine) knownEntries(c *heap.Cell) []entry {
	m.Work += len(c.Slots) / 4
	entries := make([]entry, 0, c.Len)
	c.Entries(func(key heap.Value, slot heap.Slot) { entries = append(entries, entry{key, slot}) })
	return entries
}

// keying says what a new array does with the keys of the entries it is made from.
type keying uint8

const (
	keepKeys   keying = iota
	renumber              // integer keys are given afresh
	makeList              // all are
	keepValues keying = 8 // with any of those: references become plain values
)

func (m *Machine) arrayOf(entries []entry, keys keying) heap.Value {
	id := m.NewArray()
	for _, e := range entries {
		appending := keys&^keepValues == makeList || keys&^keepValues == renumber && e.key.Kind != heap.String
		loc := m.element(id, e.key, appending, overwriting)
		m.Release(m.Swap(loc, heap.Nil))
		if keys&keepValues != 0 {
			m.Swap(loc, m.Own(m.Load(e.slot.Value)))
		} else {
			m.copySlot(loc, e.slot)
		}
	}
	return heap.To(id)
}

// arrayOrEmpty is arrayOf for a function that gives the shared empty array for nothing.
func (m *Machine) arrayOrEmpty(entries []entry, keys keying) heap.Value {
	if len(entries) == 0 {
		return m.emptyArray()
	}
	return m.arrayOf(entries, keys)
}

func listOf(values ...heap.Value) []entry {
	entries := make([]entry, len(values))
	for i, v := range values {
		entries[i] = entry{heap.IntValue(int64(i)), heap.Slot{Value: v}}
	}
	return entries
}

func isList(entries []entry) bool {
	for i, e := range entries {
		if e.key != heap.IntValue(int64(i)) {
			return false
		}
	}
	return true
}

// maybeSame marks a result that the engine may have shared with an argument instead of building.
// Which it does depends on its version, and on how the array happens to be stored.
func (m *Machine) maybeSame(result, argument heap.Value) (heap.Value, bool) {
	if m.Presume || m.Boxed() {
		return result, true
	}
	m.Drop(result)
	m.Expose(argument, heap.Builtin)
	return m.NewUnknown(heap.TArray, heap.Builtin), true
}

// onArray makes a model from a function of the entries of the first argument, when those are all known.
func onArray(model func(m *Machine, c *invocation, entries []entry) (heap.Value, bool)) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		if entries, ok := m.entriesOf(c.raw(0)); ok {
			return model(m, c, entries)
		}
		return heap.Nil, false
	}
}

// intArg returns a known integer argument, or a default if it is absent or null.
func (m *Machine) intArg(c *invocation, i int, absent int64) (int64, bool) {
	switch v := m.arg(c, i); v.Kind {
	case heap.Undef, heap.Null:
		return absent, true
	case heap.Int:
		return v.N, true
	default:
		return 0, false
	}
}

func (m *Machine) flagArg(c *invocation, i int) (set, ok bool) {
	v := m.arg(c, i)
	return scalar.Truthy(v), v.Known()
}

// maxBuilt is the largest array that a model builds element by element.
const maxBuilt = 20000

func (m *Machine) mayBuild(size int64) bool {
	m.Work += int(min(max(size, 0), maxBuilt)) / 2
	return size >= 0 && size <= maxBuilt && !m.spent() && (!m.Presume && !m.symbolic || size <= maxSearchLiteral)
}

func count(m *Machine, c *invocation) (heap.Value, bool) {
	cell := m.cell(c.raw(0))
	switch {
	case cell == nil || len(c.args) > 1:
		return heap.Nil, false
	case cell.Types == heap.TArray && !cell.Has(heap.Open):
		return heap.IntValue(int64(cell.Len)), true
	case cell.IsObject() && classOf(cell) != nil && classOf(cell).Is("countable"):
		return m.callMethod(c.raw(0), "count"), true
	}
	return heap.Nil, false
}

func arrayMerge(m *Machine, c *invocation) (heap.Value, bool) {
	var all []entry
	var filled []heap.Value
	for _, arg := range c.args {
		entries, ok := m.entriesOf(arg)
		if !ok {
			return m.mergeOpen(c)
		}
		if all = append(all, entries...); len(entries) > 0 {
			filled = append(filled, m.Deref(arg))
		}
	}
	switch {
	case len(c.args) == 0:
		return m.emptyArray(), true
	case len(c.args) != 2 || len(filled) == 2 || !m.Engine.Since(7, 3):
		return m.arrayOf(all, renumber), true
	case len(filled) == 0: // with one of two arrays empty, the other comes back as it is if its keys allow
		return m.Load(c.args[1]), true
	case !slices.ContainsFunc(all, func(e entry) bool { return e.key.Kind != heap.String }):
		return m.Retain(filled[0]), true
	case isList(all) && !m.mayBeHashed(filled[0]):
		return m.Retain(filled[0]), true
	case isList(all):
		return m.maybeSame(m.arrayOf(all, renumber), filled[0])
	}
	return m.arrayOf(all, renumber), true
}

// mayBeHashed reports whether a list may not be stored as one, because it has had other keys.
func (m *Machine) mayBeHashed(list heap.Value) bool {
	c := m.cell(list)
	return int(c.Len) != len(c.Keys) || c.Has(heap.Reordered)
}

// mergeOpen is array_merge where an argument has unknown entries.
func (m *Machine) mergeOpen(c *invocation) (heap.Value, bool) {
	certainlyNew := slices.ContainsFunc(c.args, func(arg heap.Value) bool { return m.cell(arg) == nil })
	if certainlyNew || !m.Presume {
		return heap.Nil, false
	}
	id := m.NewArray()
	for _, arg := range c.args {
		if source := m.cell(arg); !source.IsObject() {
			m.mergeInto(id, source)
		}
	}
	return heap.To(id), true
}

func arrayValues(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	array := m.arg(c, 0)
	if !m.Engine.Since(7, 2) || len(entries) == 0 || !isList(entries) || m.cell(array).Next != int64(len(entries)) {
		return m.arrayOrEmpty(entries, makeList), true
	}
	if m.mayBeHashed(array) {
		return m.maybeSame(m.arrayOf(entries, makeList), array)
	}
	return m.Retain(array), true
}

func arrayKeys(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	if len(c.args) > 1 {
		return heap.Nil, false
	}
	if len(entries) == 0 && m.Engine.Since(7, 2) {
		return m.Load(c.args[0]), true
	}
	for i, e := range entries {
		entries[i].slot = heap.Slot{Value: e.key}
	}
	return m.arrayOf(entries, makeList|keepValues), true
}

// window returns the part of a list that an offset and a length choose.
func window(size int, offset, length int64) (from, to int) {
	n := int64(size)
	if offset < 0 {
		offset = max(n+offset, 0)
	}
	offset = min(offset, n)
	if length < 0 {
		length = max(n-offset+length, 0)
	}
	return int(offset), int(offset + min(length, n-offset))
}

func arraySlice(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	offset, ok1 := m.intArg(c, 1, 0)
	length, ok2 := m.intArg(c, 2, int64(len(entries)))
	preserve, ok3 := m.flagArg(c, 3)
	if !ok1 || !ok2 || !ok3 {
		return heap.Nil, false
	}
	from, to := window(len(entries), offset, length)
	if preserve {
		return m.arrayOrEmpty(entries[from:to], keepKeys), true
	}
	return m.arrayOrEmpty(entries[from:to], renumber), true
}

func arrayReverse(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	preserve, ok := m.flagArg(c, 1)
	if !ok {
		return heap.Nil, false
	}
	if slices.Reverse(entries); preserve {
		return m.reordered(m.arrayOf(entries, keepKeys)), true
	}
	return m.arrayOf(entries, renumber), true
}

func (m *Machine) reordered(array heap.Value) heap.Value {
	m.Edit(array.ID).Flags |= heap.Reordered
	return array
}

// find looks for a value as in_array does, and returns its position or -1.
func (m *Machine) find(c *invocation) (entries []entry, at int, ok bool) {
	entries, ok = m.entriesOf(c.raw(1))
	strict, sure := m.flagArg(c, 2)
	kind := isEqual
	if strict {
		kind = isIdentical
	}
	for i, e := range entries {
		if answer := m.compare(kind, m.arg(c, 0), m.Deref(e.slot.Value)); answer != no {
			return entries, i, sure && answer == yes
		}
	}
	return entries, -1, ok && sure
}

func arrayKeyExists(m *Machine, c *invocation) (heap.Value, bool) {
	array, key := m.cell(c.raw(1)), m.keyOf(c.raw(0))
	if array != nil && array.IsObject() && isModel(m.act.fn) {
		array = m.cell(m.elementsOf(m.temporary(m.Retain(c.args[1]))))
	}
	if array == nil || array.Types != heap.TArray {
		return heap.Nil, false
	}
	at := array.Find(key)
	if at >= 0 && !array.Slots[at].Found {
		return heap.BoolValue(true), true
	}
	return heap.BoolValue(false), at < 0 && !array.Has(heap.Open) && (key.Known() || array.Len == 0)
}

func arrayFill(m *Machine, c *invocation) (heap.Value, bool) {
	first, size := m.arg(c, 0), m.arg(c, 1)
	if first.Kind != heap.Int || first.N < 0 || size.Kind != heap.Int || len(c.args) < 3 || !m.mayBuild(size.N) {
		return heap.Nil, false
	}
	entries := make([]entry, size.N)
	for i := range entries {
		entries[i] = entry{heap.IntValue(first.N + int64(i)), heap.Slot{Value: c.args[2]}}
	}
	return m.arrayOrEmpty(entries, keepKeys), true
}

// valuesAsKeys returns the values of an array if each is a string or an integer.
func (m *Machine) valuesAsKeys(entries []entry) ([]heap.Value, bool) {
	keys := make([]heap.Value, len(entries))
	for i, e := range entries {
		if keys[i] = m.Deref(e.slot.Value); keys[i].Kind != heap.String && keys[i].Kind != heap.Int {
			return nil, false
		}
	}
	return keys, true
}

// rekeyed models a function whose keys are the values of its first argument.
func rekeyed(value func(m *Machine, c *invocation, i int, e entry) (heap.Slot, bool), sharesEmpty bool) native {
	return countingValues(onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
		keys, ok := m.valuesAsKeys(entries)
		for i := 0; ok && i < len(entries); i++ {
			entries[i].slot, ok = value(m, c, i, entries[i])
			entries[i].key = keys[i]
		}
		if !ok {
			return heap.Nil, false
		}
		if len(entries) == 0 && sharesEmpty {
			return m.emptyArray(), true
		}
		return m.reordered(m.arrayOf(entries, keepKeys)), true
	}))
}

func rangeOf(m *Machine, c *invocation) (heap.Value, bool) {
	low, high := m.arg(c, 0), m.arg(c, 1)
	step, ok := m.intArg(c, 2, 1)
	if !ok || step <= 0 || low.Kind != heap.Int || high.Kind != heap.Int || max(low.N, high.N, -low.N, -high.N) > 1<<40 {
		return heap.Nil, false
	}
	span := max(high.N-low.N, low.N-high.N)
	if span < step && span > 0 || !m.mayBuild(span/step+1) {
		return heap.Nil, false
	}
	values := make([]heap.Value, span/step+1)
	if low.N > high.N {
		step = -step
	}
	for i := range values {
		values[i] = heap.IntValue(low.N + int64(i)*step)
	}
	return m.arrayOf(listOf(values...), makeList|keepValues), true
}

// byKeys models array_diff_key and array_intersect_key.
func byKeys(keepFound bool) native {
	return onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
		for _, other := range c.args[1:] {
			if _, ok := m.entriesOf(other); !ok {
				return heap.Nil, false
			}
			entries = slices.DeleteFunc(entries, func(e entry) bool { return (m.cell(other).Find(e.key) >= 0) != keepFound })
		}
		return m.reordered(m.arrayOf(entries, keepKeys)), true
	})
}

// texts returns the values of an array as strings, if they are all known.
func (m *Machine) texts(array heap.Value) ([]string, bool) {
	entries, ok := m.entriesOf(array)
	texts := make([]string, len(entries))
	for i, e := range entries {
		v := m.Deref(e.slot.Value)
		texts[i], ok = scalar.String(v), ok && v.Known()
	}
	return texts, ok
}

func arrayUnique(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	if len(entries) <= 1 {
		return m.Load(c.args[0]), true
	}
	texts, ok := m.texts(c.args[0])
	if !ok || len(c.args) > 1 || len(texts) > maxSearchElements*maxSearchElements {
		return heap.Nil, false
	}
	var kept []entry
	for i, e := range entries {
		if slices.Index(texts, texts[i]) == i {
			kept = append(kept, e)
		}
	}
	return m.reordered(m.arrayOf(kept, keepKeys)), true
}

func arrayDiff(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	ours, ok := m.texts(c.args[0])
	theirs, sure := m.texts(c.raw(1))
	if !ok || !sure || len(c.args) != 2 || !m.Engine.Since(7, 4) || !m.mayBuild(int64(len(ours)*len(theirs))) {
		return heap.Nil, false
	}
	var kept []entry
	for i, e := range entries {
		if !slices.Contains(theirs, ours[i]) {
			kept = append(kept, e)
		}
	}
	switch {
	case len(entries) <= 1 && len(kept) == 0:
		return m.emptyArray(), true
	case len(entries) == 1 || len(theirs) == 0:
		return m.Load(c.args[0]), true
	}
	return m.reordered(m.keepingRefs(kept, keepKeys)), true
}

func endKey(last bool) native {
	return onArray(func(m *Machine, _ *invocation, entries []entry) (heap.Value, bool) {
		if len(entries) == 0 {
			return heap.Nil, true
		} else if last {
			return m.Retain(entries[len(entries)-1].key), true
		}
		return m.Retain(entries[0].key), true
	})
}

func init() {
	register(map[string]native{
		"count": count, "sizeof": count, "array_merge": arrayMerge, "array_values": onArray(arrayValues), "array_keys": onArray(arrayKeys),
		"array_slice": onArray(arraySlice), "array_reverse": onArray(arrayReverse), "array_fill": arrayFill, "range": rangeOf,
		"array_key_exists": arrayKeyExists, "key_exists": arrayKeyExists, "array_diff_key": byKeys(false), "array_intersect_key": byKeys(true),
		"array_unique": countingValues(onArray(arrayUnique)), "array_diff": countingValues(onArray(arrayDiff)),
		"array_key_first": endKey(false), "array_key_last": endKey(true),
		"in_array": func(m *Machine, c *invocation) (heap.Value, bool) {
			_, at, ok := m.find(c)
			return heap.BoolValue(at >= 0), ok
		},
		"array_search": func(m *Machine, c *invocation) (heap.Value, bool) {
			entries, at, ok := m.find(c)
			if !ok || at < 0 {
				return heap.BoolValue(false), ok
			}
			return m.Retain(entries[at].key), true
		},
		"array_is_list": onArray(func(_ *Machine, _ *invocation, entries []entry) (heap.Value, bool) {
			return heap.BoolValue(isList(entries)), true
		}),
		"array_flip": rekeyed(func(_ *Machine, _ *invocation, _ int, e entry) (heap.Slot, bool) {
			return heap.Slot{Value: e.key}, true
		}, false),
		"array_fill_keys": rekeyed(func(_ *Machine, c *invocation, _ int, _ entry) (heap.Slot, bool) {
			return heap.Slot{Value: c.raw(1)}, len(c.args) == 2
		}, false),
		"array_combine": rekeyed(func(m *Machine, c *invocation, i int, _ entry) (heap.Slot, bool) {
			values, ok := m.entriesOf(c.raw(1))
			if !ok || len(values) != int(m.cell(c.raw(0)).Len) {
				return heap.Slot{}, false
			}
			return values[i].slot, true
		}, true),
		"array_replace": countingValues(onArray(func(m *Machine, c *invocation, _ []entry) (heap.Value, bool) {
			var changes []entry
			for _, other := range c.args[1:] {
				entries, ok := m.entriesOf(other)
				if changes = append(changes, entries...); !ok {
					return heap.Nil, false
				}
			}
			id := m.CopyArray(m.arg(c, 0).ID)
			for _, e := range changes {
				m.Put(id, e.key, m.CopyElement(e.slot.Value))
			}
			return heap.To(id), true
		})),
		"array_pad": countingValues(onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
			size := m.arg(c, 1)
			if size.Kind != heap.Int || len(c.args) < 3 || !m.mayBuild(max(size.N, -size.N)) {
				return heap.Nil, false
			}
			missing := int(max(size.N, -size.N)) - len(entries)
			if missing <= 0 {
				return m.Load(c.args[0]), true
			}
			padding := listOf(slices.Repeat(c.args[2:3], missing)...)
			if size.N < 0 {
				entries, padding = padding, entries
			}
			return m.keepingRefs(slices.Concat(entries, padding), renumber), true
		})),
		"array_chunk": countingValues(onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
			size := m.arg(c, 1)
			preserve, ok := m.flagArg(c, 2)
			if size.Kind != heap.Int || size.N < 1 || !ok || len(entries) == 0 {
				return heap.Nil, false
			}
			keys, id := makeList, m.NewArray()
			if preserve {
				keys = keepKeys
			}
			for chunk := range slices.Chunk(entries, int(min(size.N, maxBuilt))) {
				m.Append(id, m.arrayOf(chunk, keys))
			}
			return heap.To(id), true
		})),
	})
}

// keepingRefs is arrayOf for a function that keeps even a reference that nothing else holds.
func (m *Machine) keepingRefs(entries []entry, keys keying) heap.Value {
	for _, e := range entries {
		if e.slot.Kind == heap.Ref {
			m.hold(m.Retain(e.slot.Value))
		}
	}
	return m.arrayOf(entries, keys)
}
