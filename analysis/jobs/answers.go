package jobs

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file answers the calls whose result must stand for that in any job.

// question is a call that gives the same answer when it is made again in a pass. The zero question is none.
type question struct {
	pass      int
	receiver  heap.ID
	name      string
	arguments uint64 // a hash
}

var argumentSeed = maphash.MakeSeed()

// Without questionOf, a path could add under one condition and fail to remove under the same.
func (m *runner) questionOf(c *interp.Invocation) question {
	q := question{pass: m.pass, receiver: m.Deref(c.Receiver).ID, name: c.Name}
	if c.Name == "" || !c.Used || m.pass == 0 || isAmong(c.Name, varyingResults) || len(c.Args) == 0 && (q.receiver <= m.setUp || m.isOld(q.receiver)) {
		return question{}
	}
	for _, arg := range c.Args {
		if cell := m.CellOf(arg); arg.Kind == heap.Ref || cell != nil && !cell.IsObject() && !cell.Has(heap.Immutable|heap.Symbolic) {
			return question{}
		}
		q.arguments = bits.RotateLeft64(q.arguments, 7) ^ maphash.Comparable(argumentSeed, identityOf(arg))
	}
	return q
}

// filtersNothing reports whether a call of array_filter() certainly keeps all that jobs have added.
func (m *runner) filtersNothing(c *interp.Invocation) bool {
	if c.Signature == nil || c.Name != "array_filter" || len(c.Args) != 2 || !c.Used || m.CellOf(c.Args[0]) == nil || !interp.IsClosure(m.CellOf(c.Args[1])) {
		return false
	}
	test, entries := interp.FuncOf(m.CellOf(c.Args[1])), m.CellOf(c.Args[0]).Slots
	// Only a plain comparison is run twice, and only closures and objects are told apart by it for certain.
	if test == nil || test.Traits&ir.MakesCalls != 0 || len(entries) == 0 || m.facts.Summary(test).Does&holds.Writes != 0 {
		return false
	}
	m.trying = true
	defer func() { m.trying = false }()
	return !slices.ContainsFunc(entries, func(entry heap.Slot) bool {
		if entry.Kind == heap.Undef {
			return false
		}
		keeps := m.CallValue(c.Args[1], entry.Value)
		m.Drop(keeps)
		return keeps.Kind != heap.True
	})
}

func (m *runner) renumbersNothing(c *interp.Invocation) bool {
	if c.Signature == nil || c.Name != "array_values" || len(c.Args) != 1 || !c.Used || !m.hasGained(c.Args[0]) {
		return false
	}
	array := m.CellOf(c.Args[0])
	return !array.Has(heap.Open) && int(array.Len) == len(array.Slots) && !slices.ContainsFunc(array.Keys, func(key heap.Value) bool { return key.Kind != heap.Int })
}

// trimmers are the built-in functions that give back a part of an array or string.
const trimmers = "array_slice array_filter array_unique array_diff array_diff_key array_intersect array_intersect_key substr mb_substr"

// answerOf returns what a question about a holder is to be answered with, or Undef. Its size stands for
// that after any number of jobs, and a value from a fixed set is in it once it has been put there.
func (m *runner) answerOf(c *interp.Invocation, given []taint) heap.Value {
	switch {
	case c.Signature == nil || m.pass < 2 || len(c.Args) == 0:
	case m.isSizeOfHolder(c):
		return m.AtLeast(1)
	case (c.Name == "in_array" || c.Name == "array_key_exists") && len(c.Args) > 1 && given[0]&(input|counter) == 0 && m.hasGained(c.Args[1]):
		return heap.BoolValue(true)
	}
	return heap.Value{}
}

func (m *runner) isSizeOfHolder(c *interp.Invocation) bool {
	isOwnCount := !interp.IsModel(m.Act.Fn) || m.Act.Fn.Name == "count"
	return c.Signature != nil && (c.Name == "count" || c.Name == "sizeof") && len(c.Args) > 0 && isOwnCount && m.hasGained(c.Args[0])
}

// isSizeOfContainer reports whether a call counts an object that jobs have added to.
func (m *runner) isSizeOfContainer(c *interp.Invocation) bool {
	object := m.CellOf(c.Raw(0))
	return c.Signature != nil && c.Name == "count" && object != nil && object.IsObject() &&
		slices.ContainsFunc(object.Slots, func(slot heap.Slot) bool { return m.hasGained(slot.Value) })
}
