package models

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// arrayOrEmpty is arrayOf for a function that gives the shared empty array for nothing.
func (m machine) arrayOrEmpty(entries []interp.Entry, keys interp.Keying) heap.Value {
	if len(entries) == 0 {
		return m.EmptyArray()
	}
	return m.ArrayOf(entries, keys)
}

// lateEmpty is the empty result of a function that came to share it some time between PHP 7.4 and 8.2.
func (m machine) lateEmpty() heap.Value {
	if m.Engine.Has(zend.SharesEmptyResults) {
		return m.EmptyArray()
	}
	v := heap.To(m.NewArray())
	if m.Engine.Has(zend.MayShareEmptyResults) {
		m.Inherit(v, heap.Builtin)
	}
	return v
}

func listOf(values ...heap.Value) []interp.Entry {
	entries := make([]interp.Entry, len(values))
	for i, v := range values {
		entries[i] = interp.Entry{Key: heap.IntValue(int64(i)), Slot: heap.Slot{Value: v}}
	}
	return entries
}

func isList(entries []interp.Entry) bool {
	for i, e := range entries {
		if e.Key != heap.IntValue(int64(i)) {
			return false
		}
	}
	return true
}

// maybeSame marks a result that the engine may have shared with an argument instead of building.
// Which it does depends on its version, and on how the array happens to be stored.
func (m machine) maybeSame(result, argument heap.Value) (heap.Value, bool) {
	if m.Assumes(interp.LinksOnly) || m.Boxed() {
		return result, true
	}
	m.Drop(result)
	m.Expose(argument, heap.Builtin)
	return m.NewUnknown(heap.TArray, heap.Builtin), true
}

// onArray makes a model from a function of the entries of the first argument, when those are all known.
func onArray(model func(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool)) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if entries, ok := m.EntriesOf(c.Raw(0)); ok {
			return model(m, c, entries)
		}
		return heap.Nil, false
	}
}

// intArg returns a known integer argument, or a default if it is absent or null.
func (m machine) intArg(c *interp.Invocation, i int, absent int64) (int64, bool) {
	switch v := m.Arg(c, i); v.Kind {
	case heap.Undef, heap.Null:
		return absent, true
	case heap.Int:
		return v.N, true
	default:
		return 0, false
	}
}

func (m machine) flagArg(c *interp.Invocation, i int) (set, ok bool) {
	v := m.Arg(c, i)
	return scalar.Truthy(v), v.Known()
}

func (m machine) mayBuild(size int64) bool {
	m.Work += int(min(max(size, 0), interp.MaxBuilt)) / 2
	return size >= 0 && size <= interp.MaxBuilt && !m.Spent() && (!m.Assumes(interp.LinksOnly) && m.RunsScript() || size <= interp.MaxSampledLiteral)
}

// mayMeasure reports whether a list that is too long to build can be a LongList.
func (m machine) mayMeasure(length int64) bool {
	return length > 0 && length <= heap.MaxTable && !m.Assumes(interp.Isolation) && !m.Boxed()
}

// fitted gives a new array the table that its function starts from, and returns it.
func (m machine) fitted(array heap.Value, table heap.Table) heap.Value {
	if !m.Get(array.ID).Has(heap.Immutable) {
		m.Refit(array.ID, table)
	}
	return array
}

func hashFor(entries int) heap.Table {
	return heap.Table{Form: heap.Hash, Capacity: zend.TableFor(entries).Capacity}
}

func count(m machine, c *interp.Invocation) (heap.Value, bool) {
	cell := m.CellOf(c.Raw(0))
	switch {
	case cell == nil || len(c.Args) > 1:
		return heap.Nil, false
	case cell.Types == heap.TArray && !cell.Has(heap.Open):
		return heap.IntValue(int64(cell.Len)), true
	case cell.IsObject() && interp.ClassOf(cell) != nil && interp.ClassOf(cell).Is("countable"):
		return m.CallMethod(c.Raw(0), "count"), true
	}
	return heap.Nil, false
}

func arrayMerge(m machine, c *interp.Invocation) (heap.Value, bool) {
	var all []interp.Entry
	var filled []heap.Value
	for _, arg := range c.Args {
		entries, ok := m.EntriesOf(arg)
		if !ok || m.mayBeReused(arg) || len(all)+len(entries) > interp.MaxBuilt {
			return m.mergeOpen(c)
		}
		if all = append(all, entries...); len(entries) > 0 {
			filled = append(filled, m.Deref(arg))
		}
	}
	switch {
	case len(c.Args) == 0:
		return m.EmptyArray(), true
	case len(c.Args) != 2 || len(filled) == 2 || !m.Engine.Has(zend.MayReturnMergeArgument):
		return m.fitted(m.ArrayOf(all, interp.Renumber), m.mergedTable(c.Args[0], len(all))), true
	case !m.Engine.Has(zend.BuiltinSharingIsKnown) && !m.Assumes(interp.LinksOnly):
		return heap.Nil, false
	case len(filled) == 0: // with one of two arrays empty, the other comes back as it is if its keys allow
		return m.Load(c.Args[1]), true
	case !slices.ContainsFunc(all, func(e interp.Entry) bool { return e.Key.Kind != heap.String }):
		return m.Retain(filled[0]), true
	case isList(all) && m.isPacked(filled[0]) == interp.Yes:
		return m.Retain(filled[0]), true
	case isList(all) && m.isPacked(filled[0]) == interp.Maybe:
		return m.maybeSame(m.ArrayOf(all, interp.Renumber), filled[0])
	}
	return m.ArrayOf(all, interp.Renumber), true
}

// mergedTable returns the table that array_merge starts from, which has the form of its first argument.
func (m machine) mergedTable(first heap.Value, entries int) heap.Table {
	if t := m.CellOf(first).Table(); t.Form == heap.UnknownForm {
		return t
	} else if t.Form != heap.Packed {
		return hashFor(entries)
	}
	return zend.TableFor(entries)
}

// isPacked says whether an array whose keys make a list is stored as one. It may have had other keys.
func (m machine) isPacked(list heap.Value) interp.Answer {
	switch c := m.CellOf(list); {
	case c.Has(heap.Hashed):
		return interp.No
	case int(c.Len) != len(c.Keys) || c.Has(heap.Reordered):
		return interp.Maybe
	default:
		return interp.Yes
	}
}

// storedAs marks a new array by whether it is packed, and returns it.
func (m machine) storedAs(array heap.Value, packed interp.Answer) heap.Value {
	switch packed {
	case interp.No:
		m.Edit(array.ID).Flags |= heap.Reordered | heap.Hashed
	case interp.Maybe:
		m.Edit(array.ID).Flags |= heap.Reordered
	}
	return array
}

// keepsForm says whether an array that takes over the form of another is packed, should its keys come to make a list.
func (m machine) keepsForm(source heap.Value, entries []interp.Entry) interp.Answer {
	if slices.ContainsFunc(entries, func(e interp.Entry) bool { return e.Key.Kind == heap.String }) {
		return interp.No
	} else if packed := m.isPacked(source); packed == interp.No || isList(entries) {
		return packed
	}
	return interp.Maybe
}

// mayBeReused reports whether it matters that, from PHP 8.3, a function may change an array that nothing
// else holds instead of copying it. A copy would drop the references that only this array holds.
func (m machine) mayBeReused(array heap.Value) bool {
	c := m.CellOf(array)
	return m.Engine.Has(zend.ReusesSoleArgument) && !m.Assumes(interp.LinksOnly) && c.RC == 1 && slices.ContainsFunc(c.Slots, func(slot heap.Slot) bool {
		return slot.Kind == heap.Ref && m.Get(slot.ID).RC == 1
	})
}

// mergeOpen is array_merge where an argument has unknown entries.
func (m machine) mergeOpen(c *interp.Invocation) (heap.Value, bool) {
	certainlyNew := slices.ContainsFunc(c.Args, func(arg heap.Value) bool { return m.CellOf(arg) == nil })
	if certainlyNew || !m.Assumes(interp.Samples) {
		return heap.Nil, false
	}
	id := m.NewArray()
	for _, arg := range c.Args {
		if source := m.CellOf(arg); !source.IsObject() {
			m.MergeInto(id, source)
		}
	}
	return heap.To(id), true
}

func arrayValues(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	array := m.Arg(c, 0)
	if !m.Engine.Has(zend.ReturnsUnchangedArray) || len(entries) == 0 || !isList(entries) || m.CellOf(array).Next != int64(len(entries)) || m.isPacked(array) == interp.No {
		return m.arrayOrEmpty(entries, interp.MakeList), true
	}
	if m.isPacked(array) == interp.Maybe {
		return m.maybeSame(m.ArrayOf(entries, interp.MakeList), array)
	}
	return m.Retain(array), true
}

func arrayKeys(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	if len(c.Args) > 1 {
		return heap.Nil, false
	}
	if len(entries) == 0 && m.Engine.Has(zend.ReturnsUnchangedArray) {
		return m.Load(c.Args[0]), true
	}
	for i, e := range entries {
		entries[i].Slot = heap.Slot{Value: e.Key}
	}
	return m.ArrayOf(entries, interp.MakeList|interp.KeepValues), true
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

func arraySlice(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	offset, ok1 := m.intArg(c, 1, 0)
	length, ok2 := m.intArg(c, 2, int64(len(entries)))
	preserve, ok3 := m.flagArg(c, 3)
	if !ok1 || !ok2 || !ok3 {
		return heap.Nil, false
	}
	from, to := window(len(entries), offset, length)
	if preserve {
		return m.arrayOrEmpty(entries[from:to], interp.KeepKeys), true
	}
	return m.arrayOrEmpty(entries[from:to], interp.Renumber), true
}

func arrayReverse(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	preserve, ok := m.flagArg(c, 1)
	if !ok {
		return heap.Nil, false
	}
	if slices.Reverse(entries); preserve {
		return m.ArrayOf(entries, interp.KeepKeys), true
	}
	return m.ArrayOf(entries, interp.Renumber), true
}

func arrayFill(m machine, c *interp.Invocation) (heap.Value, bool) {
	first, size := m.Arg(c, 0), m.Arg(c, 1)
	if first.Kind != heap.Int || first.N < 0 || first.N > 1<<40 || size.Kind != heap.Int || len(c.Args) < 3 {
		return heap.Nil, false
	}
	if !m.mayBuild(size.N) {
		if first.N != 0 || !m.mayMeasure(size.N) {
			return heap.Nil, false
		}
		m.Expose(m.Arg(c, 2), heap.TooLong)
		return m.LongList(zend.ListOf(int(size.N)), m.Arg(c, 2).ID == 0), true
	}
	entries := make([]interp.Entry, size.N)
	for i := range entries {
		entries[i] = interp.Entry{Key: heap.IntValue(first.N + int64(i)), Slot: heap.Slot{Value: c.Args[2]}}
	}
	table := zend.ListOf(int(first.N + size.N))
	if first.N >= size.N {
		table = hashFor(len(entries))
	}
	return m.fitted(m.arrayOrEmpty(entries, interp.KeepKeys), table), true
}

// valuesAsKeys returns the values of an array if each is a string or an integer.
func (m machine) valuesAsKeys(entries []interp.Entry) ([]heap.Value, bool) {
	keys := make([]heap.Value, len(entries))
	for i, e := range entries {
		if keys[i] = m.Deref(e.Slot.Value); keys[i].Kind != heap.String && keys[i].Kind != heap.Int {
			return nil, false
		}
	}
	return keys, true
}

// rekeyed models a function whose keys are the values of its first argument.
func rekeyed(value func(m machine, c *interp.Invocation, e interp.Entry) heap.Slot) native {
	return countingValues(onArray(func(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
		keys, ok := m.valuesAsKeys(entries)
		if !ok {
			return heap.Nil, false
		}
		for i, e := range entries {
			entries[i] = interp.Entry{Key: keys[i], Slot: value(m, c, e)}
		}
		return m.ArrayOf(entries, interp.KeepKeys), true
	}))
}

func arrayCombine(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
	keys, ok := m.valuesAsKeys(entries)
	values, sure := m.EntriesOf(c.Args[1])
	if !ok || !sure || len(keys) != len(values) {
		return heap.Nil, false
	}
	for i := range values {
		values[i].Key = keys[i]
	}
	return m.arrayOrEmpty(values, interp.KeepKeys), true
}

func rangeOf(m machine, c *interp.Invocation) (heap.Value, bool) {
	low, high := m.Arg(c, 0), m.Arg(c, 1)
	step, ok := m.intArg(c, 2, 1)
	letters := len(low.S) == 1 && len(high.S) == 1 && scalar.IsWord(low.S) && scalar.IsWord(high.S) && (m.Engine.Has(zend.BuiltinSharingIsKnown) || m.Boxed())
	if letters {
		low, high = heap.IntValue(int64(low.S[0])), heap.IntValue(int64(high.S[0]))
	}
	if !ok || step <= 0 || low.Kind != heap.Int || high.Kind != heap.Int || max(low.N, high.N) > 1<<40 || min(low.N, high.N) < -1<<40 {
		return heap.Nil, false
	}
	span := max(high.N-low.N, low.N-high.N)
	switch length := span/step + 1; {
	case span < step && span > 0:
		return heap.Nil, false
	case m.mayBuild(length):
	case m.mayMeasure(length):
		return m.LongList(zend.ListOf(int(length)), true), true
	default:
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
	return m.ArrayOf(listOf(values...), interp.MakeList|interp.KeepValues), true
}

// arrayColumn knows rows that are arrays.
func arrayColumn(m machine, c *interp.Invocation, rows []interp.Entry) (heap.Value, bool) {
	column, by := m.Arg(c, 1), m.Arg(c, 2)
	isName := func(v heap.Value) bool { return v.Kind == heap.String || v.Kind == heap.Int }
	if !isName(column) || !isName(by) && by.Kind > heap.Null {
		return heap.Nil, false
	}
	var picked []interp.Entry
	for _, row := range rows {
		if m.TypesHere(row.Slot.Value)&heap.TContainer == 0 {
			continue
		}
		if _, ok := m.EntriesOf(row.Slot.Value); !ok {
			return heap.Nil, false
		}
		id, e := m.Deref(row.Slot.Value).ID, interp.Entry{}
		if e.Slot.Value = m.LookUp(id, m.KeyOf(column)); isName(by) {
			e.Key = m.Deref(m.LookUp(id, m.KeyOf(by)))
		}
		if e.Key.Kind != heap.Undef && !isName(e.Key) {
			return heap.Nil, false
		} else if e.Slot.Kind != heap.Undef {
			picked = append(picked, e)
		}
	}
	return m.ArrayOf(picked, interp.KeepKeys|interp.KeepValues), true
}

func endKey(last bool) native {
	return onArray(func(m machine, _ *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
		if len(entries) == 0 {
			return heap.Nil, true
		} else if last {
			return m.Retain(entries[len(entries)-1].Key), true
		}
		return m.Retain(entries[0].Key), true
	})
}

func endValue(last bool) native {
	return countingValues(onArray(func(m machine, _ *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
		if len(entries) == 0 {
			return heap.Nil, true
		} else if last {
			entries = entries[len(entries)-1:]
		}
		return m.Load(entries[0].Slot.Value), true
	}))
}

func init() {
	register(map[string]native{
		"count": count, "sizeof": count, "array_merge": arrayMerge, "array_values": onArray(arrayValues), "array_keys": onArray(arrayKeys),
		"array_slice": onArray(arraySlice), "array_reverse": onArray(arrayReverse), "array_fill": arrayFill, "range": rangeOf,
		"array_column":    countingValues(onArray(arrayColumn)),
		"array_key_first": endKey(false), "array_key_last": endKey(true), "array_first": endValue(false), "array_last": endValue(true),
		"array_is_list": onArray(func(_ machine, _ *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
			return heap.BoolValue(isList(entries)), true
		}),
		"array_flip":      rekeyed(func(_ machine, _ *interp.Invocation, e interp.Entry) heap.Slot { return heap.Slot{Value: e.Key} }),
		"array_fill_keys": rekeyed(func(_ machine, c *interp.Invocation, _ interp.Entry) heap.Slot { return heap.Slot{Value: c.Args[1]} }),
		"array_combine":   countingValues(onArray(arrayCombine)),
		"array_replace": countingValues(onArray(func(m machine, c *interp.Invocation, _ []interp.Entry) (heap.Value, bool) {
			var changes []interp.Entry
			for _, other := range c.Args[1:] {
				entries, ok := m.EntriesOf(other)
				if changes = append(changes, entries...); !ok {
					return heap.Nil, false
				}
			}
			if m.mayBeReused(c.Args[0]) {
				return heap.Nil, false
			}
			id := m.Duplicate(c.Args[0]).ID
			for _, e := range changes {
				m.Put(id, e.Key, m.CopyElement(e.Slot.Value))
			}
			return heap.To(id), true
		})),
		"array_pad": countingValues(onArray(func(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
			size := m.Arg(c, 1)
			if size.Kind != heap.Int || len(c.Args) < 3 || size.N < -interp.MaxBuilt || !m.mayBuild(max(size.N, -size.N)) {
				return heap.Nil, false
			}
			missing := int(max(size.N, -size.N)) - len(entries)
			if missing <= 0 {
				return m.Load(c.Args[0]), true
			}
			padding := listOf(slices.Repeat(c.Args[2:3], missing)...)
			if size.N < 0 {
				entries, padding = padding, entries
			}
			return m.KeepingRefs(slices.Concat(entries, padding), interp.Renumber), true
		})),
		"array_chunk": countingValues(onArray(func(m machine, c *interp.Invocation, entries []interp.Entry) (heap.Value, bool) {
			size := m.Arg(c, 1)
			preserve, ok := m.flagArg(c, 2)
			if size.Kind != heap.Int || size.N < 1 || !ok {
				return heap.Nil, false
			} else if len(entries) == 0 {
				return m.lateEmpty(), true
			}
			keys, id := interp.MakeList, m.NewArray()
			if preserve {
				keys = interp.KeepKeys
			}
			for chunk := range slices.Chunk(entries, int(min(size.N, int64(len(entries))))) {
				m.Append(id, m.fitted(m.ArrayOf(chunk, keys), zend.TableFor(int(min(size.N, int64(len(entries)))))))
			}
			return heap.To(id), true
		})),
	})
}
