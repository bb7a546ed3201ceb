package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
)

// This file models the functions that call a callback without keeping it.

// callbackEntries lists the entries that a callback will be given. A ring search chooses them for an unknown array.
func (m *Machine) callbackEntries(array heap.Value) (entries []entry, open, ok bool) {
	c := m.cell(array)
	if c == nil || c.IsObject() || c.Types&heap.TArray == 0 || c.Has(heap.Open) && !m.Presume || m.Boxed() || !m.mayBuild(int64(c.Len)) {
		return nil, false, false
	}
	if c.Has(heap.Open) && c.Len == 0 && !c.Has(heap.Exhausted) {
		id := m.Deref(array).ID
		m.fill(m.Add(id, m.NewSymbol(heap.TInt|heap.TString)), m.unknownElement(c))
		m.Edit(id).Flags |= heap.Exhausted
	}
	entries = m.knownEntries(m.cell(array))
	return entries, c.Has(heap.Open), true
}

// live returns the value of an entry, or an unknown one if a join in an earlier callback has lost it.
func (m *Machine) live(v heap.Value) heap.Value {
	if v.ID != 0 && m.Get(v.ID) == nil {
		return m.hold(m.NewUnknown(heap.TAny, heap.Branches))
	}
	return v
}

// callHolding is callValue for a function that holds a copy of each argument while its callback runs.
func (m *Machine) callHolding(callback heap.Value, args ...heap.Value) heap.Value {
	for i := range args {
		args[i] = m.Retain(m.live(args[i]))
		defer m.Release(args[i])
	}
	return m.callValue(callback, args...)
}

// callPerElement is callValue for a function that holds a copy of its arguments, from some position on,
// in PHP 8.2 but not in 8.5. In between, that is unknown to a callback that could look.
func (m *Machine) callPerElement(callback heap.Value, from int, args ...heap.Value) heap.Value {
	t, _ := m.callable(callback)
	for i := from; i < len(args); i++ {
		if args[i] = m.live(args[i]); m.Engine.Since(8, 5) {
			continue
		}
		if m.Engine.Since(8, 3) && !m.Presume && t.fn != nil && t.fn.Traits&ir.MakesCalls != 0 {
			m.Expose(args[i], heap.Builtin)
		}
		defer m.Release(m.Retain(args[i]))
	}
	return m.callValue(callback, args...)
}

func arrayMap(m *Machine, c *invocation) (heap.Value, bool) {
	entries, open, ok := m.callbackEntries(c.raw(1))
	null := m.types(c.raw(0)) == heap.TNull
	if len(c.args) > 2 {
		return mapTogether(m, c)
	}
	if !ok || m.types(c.args[0])&heap.TNull != 0 && !m.Presume && !null {
		return heap.Nil, false
	}
	if null || len(entries) == 0 && m.Engine.Since(7, 3) {
		return m.Load(c.args[1]), true
	}
	id := m.NewArray()
	if open {
		m.Edit(id).Flags |= heap.Open
	} else {
		m.storedAs(heap.To(id), m.isPacked(c.args[1]))
	}
	for _, e := range entries {
		m.Put(id, m.live(e.key), m.callPerElement(c.args[0], 0, e.slot.Value))
	}
	return heap.To(id), true
}

// mapTogether is array_map over several arrays. With no callback it gives the rows themselves.
func mapTogether(m *Machine, c *invocation) (heap.Value, bool) {
	var columns [][]entry
	size, types := 0, m.types(c.args[0])
	for _, array := range c.args[1:] {
		entries, ok := m.entriesOf(array)
		if !ok || m.Boxed() || !m.mayBuild(int64(len(entries))) || types&heap.TNull != 0 && types != heap.TNull {
			return heap.Nil, false
		}
		columns, size = append(columns, entries), max(size, len(entries))
	}
	id := m.NewArray()
	for i := range size {
		row := make([]heap.Value, len(columns))
		for j, column := range columns {
			if row[j] = heap.Nil; i < len(column) {
				row[j] = m.live(column[i].slot.Value)
			}
		}
		if types == heap.TNull {
			m.Append(id, m.keepingRefs(listOf(row...), makeList))
		} else {
			m.Append(id, m.callHolding(c.args[0], row...))
		}
	}
	return heap.To(id), true
}

func arrayFilter(m *Machine, c *invocation) (heap.Value, bool) {
	entries, _, ok := m.callbackEntries(c.raw(0))
	mode, sure := m.intArg(c, 2, 0)
	if !ok || !sure || m.Presume {
		return heap.Nil, false
	}
	const useBoth, useKey = 1, 2
	id := m.NewArray()
	for _, e := range entries {
		verdict, args := m.live(e.slot.Value), []heap.Value{m.live(e.slot.Value)}
		switch mode {
		case useKey:
			args[0] = m.live(e.key)
		case useBoth:
			args = append(args, m.live(e.key))
		}
		if m.arg(c, 1).Kind > heap.Null {
			verdict = m.callPerElement(c.args[1], 0, args...)
		} else {
			m.Retain(verdict)
		}
		keep := m.truth(m.Deref(verdict))
		m.Release(verdict)
		switch keep {
		case yes:
			m.Put(id, m.live(e.key), m.CopyElement(m.live(e.slot.Value)))
		case maybe:
			m.Expose(e.slot.Value, heap.Builtin)
			m.Expose(e.key, heap.Builtin)
			m.Edit(id).Flags |= heap.Open
		}
	}
	if len(entries) == 0 {
		m.Drop(heap.To(id))
		return m.lateEmpty(), true
	}
	return heap.To(id), true
}

func arrayReduce(m *Machine, c *invocation) (heap.Value, bool) {
	entries, _, ok := m.callbackEntries(c.raw(0))
	if !ok || len(c.args) < 2 {
		return heap.Nil, false
	}
	carry := m.Load(c.raw(2))
	for _, e := range entries {
		next := m.callPerElement(c.args[1], 1, carry, e.slot.Value)
		m.Release(carry)
		carry = next
	}
	return carry, true
}

func arrayWalk(m *Machine, c *invocation) (heap.Value, bool) {
	if _, _, ok := m.callbackEntries(c.raw(0)); !ok || len(c.args) < 2 || c.args[0].Kind != heap.Ref {
		return heap.Nil, false
	}
	holder := m.temporary(m.Retain(c.args[0]))
	for at := int32(0); m.st.flow == running && at < maxBuilt; at++ {
		id := m.writableArray(holder, unsetting)
		if id == 0 || m.Get(id).Has(heap.Open) && !m.Presume {
			m.st.lost = true
			break
		}
		if int(at) >= len(m.Get(id).Slots) {
			break
		}
		if key := m.Get(id).Keys[at]; key.Kind != heap.Undef {
			ref := m.MakeRef(heap.Loc{Cell: id, At: at})
			m.Drop(ref) // the element holds it
			m.Drop(m.callHolding(c.args[1], append([]heap.Value{ref, key}, c.args[2:]...)...))
		}
	}
	return heap.BoolValue(true), true
}

func callUserFunc(m *Machine, c *invocation) (heap.Value, bool) {
	if len(c.args) == 0 || m.Boxed() {
		return heap.Nil, false
	}
	t, receiver := m.callable(c.args[0])
	t.lendsThis = !m.compiledAsCall()
	call := &invocation{target: t, used: c.used}
	if receiver.Kind != heap.Undef {
		call.receiver = m.Load(receiver)
	}
	if c.name == "call_user_func_array" {
		entries, known := m.entriesOf(c.raw(1))
		for i, e := range entries {
			if e.slot.Kind == heap.Ref && t.passing(m, i, e.key.S) == yes {
				call.add(e.key.S, m.Retain(e.slot.Value))
			} else {
				call.add(e.key.S, m.Load(e.slot.Value))
			}
		}
		if call.open = !known; call.open {
			call.add("", m.Load(c.raw(1)))
		}
	} else {
		for _, arg := range c.args[1:] {
			call.add("", m.Load(arg))
		}
	}
	if !t.lendsThis { // the call holds its arguments, and nothing else does
		m.act.native = nil
		for i, arg := range c.args {
			c.args[i] = heap.Nil
			m.Drop(arg)
		}
	}
	return m.Own(m.finish(call)), true
}

// compiledAsCall reports whether the compiler turns this call_user_func into a direct call,
// which it does when the name cannot mean a function of a namespace.
func (m *Machine) compiledAsCall() bool {
	code, call := m.act.fn.Code, m.act.fn.Code[m.act.pc]
	for pc := m.act.pc - 1; pc >= 0; pc-- {
		if in := code[pc]; in.Pos == call.Pos && in.Len == call.Len && in.A == call.B {
			return in.B == in.C
		}
	}
	return false
}

func init() {
	register(map[string]native{
		"array_map": arrayMap, "array_filter": arrayFilter, "array_reduce": arrayReduce, "array_walk": arrayWalk,
		"call_user_func": callUserFunc, "call_user_func_array": callUserFunc,
		"iterator_to_array": func(m *Machine, c *invocation) (heap.Value, bool) {
			source := m.cell(c.raw(0))
			if source == nil || !source.IsObject() || !m.arg(c, 1).Known() {
				return heap.Nil, false
			}
			if len(c.args) < 2 || scalar.Truthy(m.arg(c, 1)) {
				return m.drain(c.args[0], keepKeys), true
			}
			return m.drain(c.args[0], makeList), true
		},
		"iterator_count": func(m *Machine, c *invocation) (heap.Value, bool) {
			if m.exactClass(c.args[0]) == nil || m.Presume {
				return heap.Nil, false
			}
			n := int64(0)
			if m.traverse(c.args[0], func(heap.Value) { n++ }) {
				return heap.IntValue(n), true
			}
			return m.NewSymbol(heap.TInt), true
		},
		"closure::fromcallable": func(m *Machine, c *invocation) (heap.Value, bool) {
			call := &invocation{}
			if call.target, call.receiver = m.callable(c.raw(0)); call.receiver.Kind != heap.Undef {
				call.receiver = m.Own(m.Load(call.receiver))
			}
			return m.closureOf(call), true
		},
		"closure::bind": func(m *Machine, c *invocation) (heap.Value, bool) { return m.rebind(c.raw(0), c.raw(1), c.raw(2)) },
		"closure::bindto": func(m *Machine, c *invocation) (heap.Value, bool) {
			return m.rebind(c.receiver, c.raw(0), c.raw(1))
		},
		"closure::call": func(m *Machine, c *invocation) (heap.Value, bool) {
			if !isClosure(m.cell(c.receiver)) || m.cell(c.raw(0)) == nil {
				return heap.Nil, false
			}
			call := &invocation{this: c.args[0], used: c.used}
			call.target, call.receiver = m.callable(m.Retain(m.Deref(c.receiver)))
			call.scope, call.static = m.scopeNamed(m.arg(c, 0)), m.exactClass(c.args[0])
			call.overridden = call.scope == nil
			for _, arg := range c.args[1:] {
				call.add("", m.Load(arg))
			}
			m.Edit(call.receiver.ID).Lent++ // the frame runs a stand-in, and does not count the closure
			defer func() { m.Edit(call.receiver.ID).Lent-- }()
			return m.Own(m.finish(call)), true
		},
		"closure::__invoke": func(m *Machine, c *invocation) (heap.Value, bool) {
			if !isClosure(m.cell(c.receiver)) {
				return heap.Nil, false
			}
			return m.callValue(c.receiver, c.args...), true
		},
	})
}
