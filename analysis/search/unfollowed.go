package search

import (
	"slices"
	"strconv"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// Skip applies a call that is not followed. It makes no link, and cuts one only where its summary says
// that it may: a ring that is logged, or handed to unseen code, is still a ring.
func (m *searcher) Skip(c *interp.Invocation) {
	m.keepListener(c)
	var summary *holds.Summary
	if c.Fn != nil && c.Fn.Code != nil {
		summary = m.facts.Summary(c.Fn)
		m.forgetCleared(c, summary)
	}
	isSeen := summary != nil && !c.Overridden
	if c.Fn == nil && (c.Closure || c.Name == "") || isSeen && !c.Closure && summary.Escapes.Has(holds.This) && !returnsOnly(summary, holds.This, c) {
		m.Expose(c.Receiver, heap.UnknownCall)
	}
	writes := !isSeen || summary.Does&holds.Writes != 0
	var known *holds.Summary
	if isSeen && summary.Does&holds.RunsCallbacks == 0 {
		known = summary
	}
	if writes {
		m.forgetDefaults(c.Receiver, known, 0)
	}
	for i, arg := range c.Args {
		if writes {
			m.forgetDefaults(arg, known, 0)
		}
		if !isSeen || c.Names != nil || summary.Keeps(i) {
			m.Expose(arg, heap.UnknownCall)
		}
		if arg.Kind == heap.Ref && m.Get(arg.ID) != nil {
			m.Forget(heap.Loc{Cell: arg.ID}, heap.UnknownCall)
		}
	}
}

// keepListener applies a method of a well-known library that is not in the workspace, or a constructor of any.
func (m *searcher) keepListener(c *interp.Invocation) {
	at, emitter := holds.KeptListener(m.planOf(m.Running()).Wanted(m.Running().PC)), m.CellOf(c.Receiver)
	if at < 0 || at >= len(c.Args) || c.Fn != nil || emitter == nil || !emitter.IsObject() ||
		c.Name == "__construct" && !m.awaitsInput(c.Args[at]) {
		return
	}
	key := heap.Text(holds.Listeners + strconv.Itoa(len(emitter.Slots)))
	m.Write(m.FetchProperty(m.Temporary(m.Retain(c.Receiver)), key, interp.Overwriting), m.Load(c.Args[at]))
}

// awaitsInput reports whether a value is a generator that uses what is sent to it. An object that is made
// with one keeps it, to send it input later, whereas it may go through any other at once.
func (m *searcher) awaitsInput(v heap.Value) bool {
	generator := m.CellOf(v)
	if generator == nil || len(generator.Slots) == 0 {
		return false
	}
	frame := m.Get(generator.Slots[0].ID) // nothing else holds one
	if frame == nil || frame.Sort != heap.Frame || interp.FuncOf(frame) == nil {
		return false
	}
	fn := interp.FuncOf(frame)
	for pc, in := range fn.Code {
		if in.Op == ir.Yield && in.X&ir.Keep == 0 && flow.IsUsed(fn, int32(pc)) {
			return true
		}
	}
	return false
}

// returnsOnly reports whether a fluent method gives an input back to a caller that does not look.
func returnsOnly(summary *holds.Summary, input holds.Input, c *interp.Invocation) bool {
	return !c.Used && slices.ContainsFunc(summary.Links, func(l holds.Link) bool { return l.Is && l.To == holds.Port{Input: input} })
}

// forgetCleared forgets the links that a callee may cut, when it is too deep in a recursion, too damaged or too late to follow.
func (m *searcher) forgetCleared(c *interp.Invocation, summary *holds.Summary) {
	isDamaged := c.Fn.Flags&syntax.Damaged != 0
	levels, isSame := m.recursion(c)
	if !isDamaged && !m.Spent() && !c.Open && (levels < maxRecursion || isSame || m.passesOnArgument(c)) {
		return
	}
	var cleared []heap.Loc
	m.eachGiven(c, func(id heap.ID, cell *heap.Cell, reach holds.Reach) {
		for at := 0; cell.IsObject() && !cell.Has(heap.Sealed) && at < len(cell.Slots); at++ {
			if loc := (heap.Loc{Cell: id, At: int32(at)}); m.isAtStake(loc, cell, false) && (isDamaged || summary.Clears(holds.Stake{Reach: reach, Property: nameAt(cell, at)})) {
				cleared = append(cleared, loc)
			}
		}
	})
	for _, loc := range cleared {
		if cell := m.Get(loc.Cell); cell != nil && int(loc.At) < len(cell.Slots) {
			m.Forget(loc, heap.UnknownCall)
		}
	}
}

// forgetDefaults forgets the flags and empty properties of an object, which code that is given it may have set.
// A flag stays if the summary of that code, which may be nil, does not name it.
func (m *searcher) forgetDefaults(v heap.Value, callee *holds.Summary, depth int) {
	c, id := m.CellOf(v), m.Deref(v).ID
	if c == nil || depth > 1 {
		return
	}
	if c.IsObject() && !c.Has(heap.Open|heap.Sealed) && (len(c.Keys) == 0 || isUserProperty(c, len(c.Keys)-1)) {
		m.Edit(id).Flags |= heap.Open
	}
	for at, slot := range c.Slots {
		held := m.Get(slot.ID)
		switch {
		case m.Get(id) == nil || at >= len(m.Get(id).Slots):
		case held != nil && !held.Has(heap.Immutable):
			if !c.IsObject() || interp.IsClosure(c) {
				m.forgetDefaults(slot.Value, callee, depth+1)
			}
		case (slot.Kind == heap.True || slot.Kind == heap.False) && callee != nil && c.IsObject() && !callee.MayClear(nameAt(c, at)):
		case slot.Kind != heap.Undef && c.IsObject() && !c.Has(heap.Sealed) && !slot.Found && isUserProperty(c, at):
			m.Forget(heap.Loc{Cell: id, At: int32(at)}, heap.UnknownCall)
		}
	}
}

// isUserProperty is false for the slots in which a built-in class keeps its own state.
func isUserProperty(object *heap.Cell, at int) bool {
	class := interp.ClassOf(object)
	return class == nil || !class.Native || at < len(class.Layout) && class.Layout[at].Owner.Builtin == nil
}
