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
		appending := e.key.Kind == heap.Undef || keys&^keepValues == makeList || keys&^keepValues == renumber && e.key.Kind != heap.String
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

// lateEmpty is the empty result of a function that came to share it some time between PHP 7.4 and 8.2.
func (m *Machine) lateEmpty() heap.Value {
	if m.Engine.Since(8, 2) {
		return m.emptyArray()
	}
	v := heap.To(m.NewArray())
	if m.Engine.Since(8, 0) {
		m.Inherit(v, heap.Builtin)
	}
	return v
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
		if !ok || m.mayBeReused(arg) || len(all)+len(entries) > maxBuilt {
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
	case !m.Engine.Since(7, 4) && !m.Presume:
		return heap.Nil, false
	case len(filled) == 0: // with one of two arrays empty, the other comes back as it is if its keys allow
		return m.Load(c.args[1]), true
	case !slices.ContainsFunc(all, func(e entry) bool { return e.key.Kind != heap.String }):
		return m.Retain(filled[0]), true
	case isList(all) && m.isPacked(filled[0]) == yes:
		return m.Retain(filled[0]), true
	case isList(all) && m.isPacked(filled[0]) == maybe:
		return m.maybeSame(m.arrayOf(all, renumber), filled[0])
	}
	return m.arrayOf(all, renumber), true
}

// isPacked says whether an array whose keys make a list is stored as one. It may have had other keys.
func (m *Machine) isPacked(list heap.Value) answer {
	switch c := m.cell(list); {
	case c.Has(heap.Hashed):
		return no
	case int(c.Len) != len(c.Keys) || c.Has(heap.Reordered):
		return maybe
	default:
		return yes
	}
}

// storedAs marks a new array by whether it is packed, and returns it.
func (m *Machine) storedAs(array heap.Value, packed answer) heap.Value {
	switch packed {
	case no:
		m.Edit(array.ID).Flags |= heap.Reordered | heap.Hashed
	case maybe:
		m.Edit(array.ID).Flags |= heap.Reordered
	}
	return array
}

// keepsForm says whether an array that takes over the form of another is packed, should its keys come to make a list.
func (m *Machine) keepsForm(source heap.Value, entries []entry) answer {
	if slices.ContainsFunc(entries, func(e entry) bool { return e.key.Kind == heap.String }) {
		return no
	} else if packed := m.isPacked(source); packed == no || isList(entries) {
		return packed
	}
	return maybe
}

// mayBeReused reports whether it matters that, from PHP 8.3, a function may change an array that nothing
// else holds instead of copying it. A copy would drop the references that only this array holds.
func (m *Machine) mayBeReused(array heap.Value) bool {
	c := m.cell(array)
	return m.Engine.Since(8, 3) && !m.Presume && c.RC == 1 && slices.ContainsFunc(c.Slots, func(slot heap.Slot) bool {
		return slot.Kind == heap.Ref && m.Get(slot.ID).RC == 1
	})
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
	if !m.Engine.Since(7, 2) || len(entries) == 0 || !isList(entries) || m.cell(array).Next != int64(len(entries)) || m.isPacked(array) == no {
		return m.arrayOrEmpty(entries, makeList), true
	}
	if m.isPacked(array) == maybe {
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
		return m.arrayOf(entries, keepKeys), true
	}
	return m.arrayOf(entries, renumber), true
}

func arrayFill(m *Machine, c *invocation) (heap.Value, bool) {
	first, size := m.arg(c, 0), m.arg(c, 1)
	if first.Kind != heap.Int || first.N < 0 || first.N > 1<<40 || size.Kind != heap.Int || len(c.args) < 3 || !m.mayBuild(size.N) {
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
func rekeyed(value func(m *Machine, c *invocation, e entry) heap.Slot) native {
	return countingValues(onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
		keys, ok := m.valuesAsKeys(entries)
		if !ok {
			return heap.Nil, false
		}
		for i, e := range entries {
			entries[i] = entry{keys[i], value(m, c, e)}
		}
		return m.arrayOf(entries, keepKeys), true
	}))
}

func arrayCombine(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
	keys, ok := m.valuesAsKeys(entries)
	values, sure := m.entriesOf(c.args[1])
	if !ok || !sure || len(keys) != len(values) {
		return heap.Nil, false
	}
	for i := range values {
		values[i].key = keys[i]
	}
	return m.arrayOrEmpty(values, keepKeys), true
}

func rangeOf(m *Machine, c *invocation) (heap.Value, bool) {
	low, high := m.arg(c, 0), m.arg(c, 1)
	step, ok := m.intArg(c, 2, 1)
	letters := len(low.S) == 1 && len(high.S) == 1 && scalar.IsWord(low.S) && scalar.IsWord(high.S) && (m.Engine.Since(7, 4) || m.Boxed())
	if letters {
		low, high = heap.IntValue(int64(low.S[0])), heap.IntValue(int64(high.S[0]))
	}
	if !ok || step <= 0 || low.Kind != heap.Int || high.Kind != heap.Int || max(low.N, high.N) > 1<<40 || min(low.N, high.N) < -1<<40 {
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
		if values[i] = heap.IntValue(low.N + int64(i)*step); letters {
			values[i] = heap.Text(string([]byte{byte(values[i].N)}))
		}
	}
	return m.arrayOf(listOf(values...), makeList|keepValues), true
}

// arrayColumn knows rows that are arrays.
func arrayColumn(m *Machine, c *invocation, rows []entry) (heap.Value, bool) {
	column, by := m.arg(c, 1), m.arg(c, 2)
	isName := func(v heap.Value) bool { return v.Kind == heap.String || v.Kind == heap.Int }
	if !isName(column) || !isName(by) && by.Kind > heap.Null {
		return heap.Nil, false
	}
	var picked []entry
	for _, row := range rows {
		if m.types(row.slot.Value)&heap.TContainer == 0 {
			continue
		}
		if _, ok := m.entriesOf(row.slot.Value); !ok {
			return heap.Nil, false
		}
		id, e := m.Deref(row.slot.Value).ID, entry{}
		if e.slot.Value = m.lookUp(id, m.keyOf(column)); isName(by) {
			e.key = m.Deref(m.lookUp(id, m.keyOf(by)))
		}
		if e.key.Kind != heap.Undef && !isName(e.key) {
			return heap.Nil, false
		} else if e.slot.Kind != heap.Undef {
			picked = append(picked, e)
		}
	}
	return m.arrayOf(picked, keepKeys|keepValues), true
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
		"array_column":    countingValues(onArray(arrayColumn)),
		"array_key_first": endKey(false), "array_key_last": endKey(true),
		"array_is_list": onArray(func(_ *Machine, _ *invocation, entries []entry) (heap.Value, bool) {
			return heap.BoolValue(isList(entries)), true
		}),
		"array_flip":      rekeyed(func(_ *Machine, _ *invocation, e entry) heap.Slot { return heap.Slot{Value: e.key} }),
		"array_fill_keys": rekeyed(func(_ *Machine, c *invocation, _ entry) heap.Slot { return heap.Slot{Value: c.args[1]} }),
		"array_combine":   countingValues(onArray(arrayCombine)),
		"array_replace": countingValues(onArray(func(m *Machine, c *invocation, _ []entry) (heap.Value, bool) {
			var changes []entry
			for _, other := range c.args[1:] {
				entries, ok := m.entriesOf(other)
				if changes = append(changes, entries...); !ok {
					return heap.Nil, false
				}
			}
			if m.mayBeReused(c.args[0]) {
				return heap.Nil, false
			}
			id := m.duplicate(c.args[0]).ID
			for _, e := range changes {
				m.Put(id, e.key, m.CopyElement(e.slot.Value))
			}
			return heap.To(id), true
		})),
		"array_pad": countingValues(onArray(func(m *Machine, c *invocation, entries []entry) (heap.Value, bool) {
			size := m.arg(c, 1)
			if size.Kind != heap.Int || len(c.args) < 3 || size.N < -maxBuilt || !m.mayBuild(max(size.N, -size.N)) {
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
			if size.Kind != heap.Int || size.N < 1 || !ok {
				return heap.Nil, false
			} else if len(entries) == 0 {
				return m.lateEmpty(), true
			}
			keys, id := makeList, m.NewArray()
			if preserve {
				keys = keepKeys
			}
			for chunk := range slices.Chunk(entries, int(min(size.N, int64(len(entries))))) {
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
