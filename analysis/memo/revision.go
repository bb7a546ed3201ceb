// Package memo is the one way to remember a result. A query records the inputs and the other queries that it reads,
// and its result is reused in later revisions while none of those has changed. It knows nothing of PHP.
package memo

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Input names something that a query can read, such as a class. Two may share a number, which only redoes more.
type Input uint32

// withCode marks the read of an input to which Rewritten matters.
const withCode Input = 1

// InputOf returns the input with a name among those of a kind.
func InputOf(kind byte, name string) Input {
	const basis, prime = 2166136261, 16777619 // FNV-1a
	h := (basis ^ uint32(kind)) * prime
	for i := range len(name) {
		h = (h ^ uint32(name[i])) * prime
	}
	return Input(h << 1)
}

// Numbered returns the input for a number that is already a hash.
func Numbered(hash uint64) Input { return Input(hash>>32^hash) << 1 }

// Change is how much an input differs from what it was.
type Change uint8

// The changes, from the least.
const (
	Unchanged  Change = iota
	Moved             // it means the same, but its pointers and positions are new
	Rewritten         // some code in it differs
	Redeclared        // what it declares differs
)

// Changes are those of one revision.
type Changes map[Input]Change

// Add records a change, unless a greater one is known.
func (c Changes) Add(input Input, change Change) { c[input] = max(c[input], change) }

type event struct {
	input  Input
	change Change
	serial uint64
}

// Revision is the inputs at one moment. It is safe to share.
type Revision struct {
	serial  uint64 // within its line
	line    *line
	events  []event  // the last of each kind for each input, the oldest first
	floor   uint64   // the events up to this serial are forgotten
	latest  []event  // its own, in the order of their inputs
	changes sync.Map // what since has returned
	private sync.Map // its own table for each query, once it has a successor
}

// line is revisions that follow one another, and so share their results.
type line struct {
	id      uint64
	records bool
	head    atomic.Pointer[Revision]
	tables  sync.Map // by query
}

var lines atomic.Uint64

const (
	// These bound what each revision copies. A result that was not asked for in so many is worked out again.
	maxEvents    = 1 << 15
	maxRevisions = 1 << 10
	// pruneEvery is how many revisions may leave results behind, such as those for each letter of a name that is typed.
	pruneEvery = 128
)

// Start returns a revision that remembers nothing. Unless it records, neither will its successor, which saves time and memory.
func Start(records bool) *Revision {
	r := &Revision{serial: maxRevisions, line: &line{id: lines.Add(1), records: records}}
	r.line.head.Store(r)
	return r
}

// Records reports whether its results can be taken over by a successor.
func (r *Revision) Records() bool { return r.line.records }

// Next returns the revision after some changes. Only the first successor of a revision takes over its results.
func (r *Revision) Next(changes Changes) *Revision {
	next := &Revision{serial: r.serial + 1, line: r.line, floor: max(r.floor, r.serial-maxRevisions), events: make([]event, 0, len(r.events)+len(changes))}
	for _, e := range r.events {
		if changes[e.input] < e.change && e.serial > next.floor {
			next.events = append(next.events, e)
		}
	}
	for _, input := range slices.Sorted(maps.Keys(changes)) {
		next.events = append(next.events, event{input, changes[input], next.serial})
	}
	next.latest = next.events[len(next.events)-len(changes):]
	if extra := len(next.events) - maxEvents; extra > 0 {
		next.floor, next.events = next.events[extra-1].serial, next.events[extra:]
	}
	if !r.line.records || !r.line.head.CompareAndSwap(r, next) {
		return Start(r.line.records)
	}
	if next.serial%pruneEvery == 0 {
		for _, table := range r.line.tables.Range {
			table.(interface{ prune(*Revision) }).prune(next)
		}
	}
	return next
}

func (r *Revision) isHead() bool { return r.line.head.Load() == r }

// since returns the events after a serial, in the order of their inputs.
func (r *Revision) since(serial uint64) []event {
	if serial == r.serial-1 {
		return r.latest
	}
	known, ok := r.changes.Load(serial)
	if !ok {
		first, _ := slices.BinarySearchFunc(r.events, serial+1, func(e event, serial uint64) int { return cmp.Compare(e.serial, serial) })
		events := slices.SortedFunc(slices.Values(r.events[first:]), func(a, b event) int { return cmp.Compare(a.input, b.input) })
		known, _ = r.changes.LoadOrStore(serial, events)
	}
	return known.([]event)
}

// changeIn returns the greatest change after a serial among some reads, which are in order.
func (r *Revision) changeIn(reads []Input, serial uint64) (most Change) {
	if serial < r.floor {
		return Redeclared
	} else if len(reads) == 0 {
		return Unchanged
	}
	events := r.since(serial)
	for len(events) > 0 && len(reads) > 0 {
		switch read, e := reads[0], events[0]; {
		case read&^withCode < e.input:
			at, _ := slices.BinarySearch(reads, e.input)
			reads = reads[at:]
		case read&^withCode > e.input:
			at, _ := slices.BinarySearchFunc(events, read&^withCode, func(e event, input Input) int { return cmp.Compare(e.input, input) })
			events = events[at:]
		default:
			readsCode := read&withCode != 0 || len(reads) > 1 && reads[1] == read|withCode
			if events = events[1:]; e.change == Rewritten && !readsCode {
				e.change = Moved
			}
			most = max(most, e.change)
		}
	}
	return most
}
