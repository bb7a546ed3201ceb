package memo

import (
	"maps"
	"sync"
)

type entry[V any] struct {
	value V
	trace *Trace
}

// Table is results that last for one revision. Whoever takes one has read what it read. The zero Table is empty, and it is safe to share.
type Table[K comparable, V any] struct {
	mutex   sync.RWMutex
	entries map[K]entry[V]
}

// Get returns what compute does, computing it about once for each key.
func (t *Table[K, V]) Get(r *Reader, depth Depth, key K, compute func() V) V {
	e, ok := t.load(key)
	if !ok || e.trace == nil && r.Records() {
		e.trace = r.Seal(r.Collect(depth, func() { e.value = compute() }), Result{})
		if !r.HasEnded() {
			t.store(key, e)
		}
	}
	r.Use(e.trace)
	return e.value
}

func (t *Table[K, V]) load(key K) (entry[V], bool) {
	t.mutex.RLock()
	e, ok := t.entries[key]
	t.mutex.RUnlock()
	return e, ok
}

func (t *Table[K, V]) store(key K, e entry[V]) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.entries == nil {
		t.entries = map[K]entry[V]{}
	}
	t.entries[key] = e
}

// prune drops the results whose own inputs have changed.
func (t *Table[K, V]) prune(now *Revision) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	maps.DeleteFunc(t.entries, func(_ K, e entry[V]) bool {
		s := e.trace.reads.Load()
		verdict := s.verdict.Load()
		change := max(Change(verdict&(1<<changeBits-1)), now.changeIn(s.inputs, verdict>>changeBits))
		return s == differing || change > Moved || change == Moved && !s.IsPortable
	})
}

// Query is a kind of result that later revisions take over. Its keys must not point into code that an edit can replace.
type Query[K comparable, V any] struct {
	Depth      Depth
	IsPortable func(V) bool   // see Result; nil if none is
	Digest     func(V) uint64 // for MakeSteady
	IsFleeting func(K) bool   // reports a key that no later revision will ask for; may be nil
}

// Get returns what compute does, unless a result for the key still holds.
func (q *Query[K, V]) Get(r *Reader, key K, compute func() V) V {
	value, trace, ok := q.Find(r, key)
	if !ok {
		return q.Make(r, key, compute)
	}
	r.Use(trace)
	return value
}

// Make is Get for a key that Find has no result for.
func (q *Query[K, V]) Make(r *Reader, key K, compute func() V) V {
	return q.MakeSteady(r, key, nil, compute)
}

// MakeSteady is Make for a result that stops a change if it comes out with the same Digest. ask gets it in a later revision.
func (q *Query[K, V]) MakeSteady(r *Reader, key K, ask Asking, compute func() V) (value V) {
	read := r.Collect(q.Depth, func() { value = compute() })
	result := Result{IsPortable: q.IsPortable != nil && q.IsPortable(value)}
	if ask != nil && r.Records() {
		result.Source, result.Digest = ask, q.Digest(value)
	}
	trace := r.Seal(read, result)
	if !r.HasEnded() {
		q.Keep(r, key, value, trace)
	}
	r.Use(trace)
	return value
}

// IsEmpty is IsPortable for a list whose entries are not.
func IsEmpty[T any](list []T) bool { return len(list) == 0 }

// Find returns a result that still holds. The caller has not read it until it calls Use.
func (q *Query[K, V]) Find(r *Reader, key K) (_ V, _ *Trace, ok bool) {
	var e entry[V]
	isFleeting := q.IsFleeting != nil && q.IsFleeting(key)
	if isFleeting || !r.revision.isHead() {
		if e, ok = q.tableIn(&r.revision.private).load(key); ok || isFleeting {
			return e.value, e.trace, ok
		}
	}
	e, ok = q.tableIn(&r.revision.line.tables).load(key)
	return e.value, e.trace, ok && r.Holds(e.trace)
}

// Keep stores a result. A revision that has a successor keeps it to itself, or the two would undo each other's work.
func (q *Query[K, V]) Keep(r *Reader, key K, value V, trace *Trace) {
	tables := &r.revision.line.tables
	if q.IsFleeting != nil && q.IsFleeting(key) || !r.revision.isHead() {
		tables = &r.revision.private
	}
	q.tableIn(tables).store(key, entry[V]{value, trace})
}

func (q *Query[K, V]) tableIn(tables *sync.Map) *Table[K, V] {
	table, ok := tables.Load(q)
	if !ok {
		table, _ = tables.LoadOrStore(q, new(Table[K, V]))
	}
	return table.(*Table[K, V])
}
