package holds

import (
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// Fact is something that a walk through the whole program needs to know of each function. An edit that leaves it
// the same does not repeat the walk. O is the layer of a request that works it out.
type Fact[O, V any] struct {
	query   memo.Query[index.FuncKey, V]
	isCheap bool
}

// NewFact returns one whose digest is equal for values that say the same.
func NewFact[O, V any](depth memo.Depth, digest func(V) uint64) *Fact[O, V] {
	return &Fact[O, V]{query: memo.Query[index.FuncKey, V]{Depth: depth, Digest: digest, IsFleeting: index.FuncKey.IsFleeting}}
}

// Cheap makes it one that a single pass works out each time, to save memory.
func (q *Fact[O, V]) Cheap() *Fact[O, V] {
	q.isCheap = true
	return q
}

// Of returns what find does, which must always be the same function and capture nothing.
func (q *Fact[O, V]) Of(f Facts, fn *ir.Func, find func(O, *ir.Func) V) V {
	r, key, path := f.Reader, index.KeyOf(fn), fn.File.Path
	if q.isCheap && !r.Records() {
		return find(memo.Owner[O](r), fn)
	} else if value, trace, ok := q.query.Find(r, key); ok {
		r.Use(trace)
		return value
	}
	ask := func(r *memo.Reader) {
		later := memo.Owner[Facts](r)
		if fn := later.Index.FuncOf(path, key); fn != nil {
			q.Of(later, fn, find)
		}
	}
	return q.query.MakeSteady(r, key, ask, func() V {
		f.Index.ReadCode(fn)
		return find(memo.Owner[O](r), fn)
	})
}

// DigestOfFuncs is index.Digest for a list that may be long. It adds to the digest of what comes before.
func DigestOfFuncs(before uint64, list []*ir.Func) uint64 {
	const odd = 0x9E3779B97F4A7C15
	for _, fn := range list {
		before = (before ^ before>>29 ^ fn.ID) * odd
	}
	return (before + 1) * odd
}
