package memo

import "slices"

// Loose is a Table for code that looks for a result in one place and stores it in another, as with a sync.Map.
// A result has read all that was read between the two.
type Loose struct {
	table  *Table[any, any]
	reader *Reader
	missed map[miss]mark

	query *Query[any, any] // may be nil
	name  func(key any) any
}

type miss struct {
	key   any
	frame int
}

// Loosely returns one reader's use of a table.
func Loosely(table *Table[any, any], r *Reader) *Loose { return &Loose{table: table, reader: r} }

// Lasting has later revisions take over the results, which must be portable, under names that outlive an edit.
func (l *Loose) Lasting(query *Query[any, any], name func(key any) any) *Loose {
	l.query, l.name = query, name
	return l
}

// Load returns the result for a key. One that was stored outside any query has no trace, so no query can take it.
func (l *Loose) Load(key any) (_ any, ok bool) {
	r := l.reader
	e, ok := l.table.load(key)
	if !ok && l.query != nil && r.Records() {
		e.value, e.trace, ok = l.query.Find(r, l.name(key))
	}
	if ok && (e.trace != nil || r.frame.number == 0) {
		r.Use(e.trace)
		return e.value, true
	} else if r.frame.number == 0 {
		return nil, false
	}
	r.frame.inputs, r.frame.parts = len(r.inputs), len(r.parts) // so that what was read before is recorded again
	if l.missed == nil {
		l.missed = map[miss]mark{}
	}
	if _, isUnderWay := l.missed[miss{key, r.frame.number}]; !isUnderWay {
		l.missed[miss{key, r.frame.number}] = r.frame
	}
	return nil, false
}

// Store keeps the result for a key that Load has not found.
func (l *Loose) Store(key, value any) {
	r, e := l.reader, entry[any]{value: value}
	if start, ok := l.missed[miss{key, r.frame.number}]; ok {
		inputs := slices.Compact(slices.Sorted(slices.Values(r.inputs[start.inputs:])))
		e.trace = r.Seal(Reads{slices.Clone(inputs), r.parts[start.parts:]}, Result{IsPortable: l.query != nil})
		if l.query != nil {
			l.query.Keep(r, l.name(key), value, e.trace)
		}
	}
	l.table.store(key, e)
}
