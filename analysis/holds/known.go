package holds

import (
	"hash/maphash"
	"unique"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
	"zvalens/analysis/syntax"
)

// This file remembers summaries. One that comes out the same after an edit spares its callers.

// subject names a callee in a way that outlives an edit.
type subject struct {
	fn    index.FuncKey
	group unique.Handle[group]
}

func (c callee) subject() subject {
	if c.fn == nil {
		return subject{group: c.group}
	}
	return subject{fn: index.KeyOf(c.fn)}
}

// known is what has been worked out for a callee. It points to no code.
type known struct {
	subject
	path      string // of the function's file
	summary   *Summary
	written   uint64 // the bits of the properties that its own code may clear
	nominated bool   // it may close a ring, or copy an array in a loop
	isTangled bool   // it is in a large recursion
	fault     any    // why its summary is a stand-in, or nil
	trace     *memo.Trace
	line      uint64
}

var summaries = memo.Query[subject, *known]{IsFleeting: func(s subject) bool { return s.fn.IsFleeting() }}

// finished returns what is known of a callee without working it out, or nil. The caller has not read it yet.
func (f Facts) finished(c callee) *known {
	if c.fn != nil { // this is asked so often that the function keeps the last answer
		if k, _ := c.fn.Noted().(*known); k != nil && k.line == f.Reader.Line() && f.Reader.Holds(k.trace) {
			return k
		}
	}
	k, _, ok := summaries.Find(f.Reader, c.subject())
	if !ok {
		return nil
	} else if c.fn != nil {
		c.fn.Note(k)
	}
	return k
}

func (f Facts) known(c callee) *known {
	k := f.finished(c)
	if k == nil {
		k = f.solve(c)
	}
	f.Reader.Use(k.trace)
	return k
}

func (k *known) callee(f Facts) (_ callee, exists bool) {
	if k.fn == (index.FuncKey{}) {
		return callee{group: k.group}, true
	}
	fn := f.Index.FuncOf(k.path, k.fn)
	return callee{fn: fn}, fn != nil
}

func (k *known) Again(r *memo.Reader) *memo.Trace {
	f := memo.Owner[Facts](r)
	if c, exists := k.callee(f); exists {
		return f.known(c).trace
	}
	return nil
}

var knownSeed = maphash.MakeSeed()

func (k *known) digest() uint64 {
	var h maphash.Hash
	h.SetSeed(knownSeed)
	k.summary.HashInto(&h)
	maphash.WriteComparable(&h, [...]uint64{k.written, bit(k.nominated), bit(k.isTangled), bit(k.summary.coarse), bit(k.summary.isStub)})
	return h.Sum64()
}

// keep remembers the results of a function or group, or of all those in a recursion.
func (f Facts) keep(component []*task) {
	r := f.Reader
	var whole memo.Reads
	if r.Records() {
		whole = f.readsOf(component)
	}
	for _, t := range component {
		k := t.result
		if k.line = r.Line(); r.Records() {
			k.trace = r.Seal(whole, memo.Result{IsPortable: true, Source: k, Digest: k.digest()})
		}
	}
	for _, t := range component {
		if summaries.Keep(r, t.result.subject, t.result, t.result.trace); t.fn != nil {
			t.fn.Note(t.result)
		}
	}
}

// readsOf returns what each result of a component rests on, which in a recursion is all that any of them has read.
func (f Facts) readsOf(component []*task) (whole memo.Reads) {
	if len(component) == 1 {
		return component[0].reads
	}
	var large recursion
	if len(component) > largeWork {
		large = make(recursion, len(component))
	}
	var members memo.Reads
	for _, t := range component {
		result := memo.Result{IsPortable: true}
		if large != nil {
			large[t.result.subject], result.Source = t.result, &inRecursion{t.result, large, t.size}
		}
		members.Use(f.Reader.Seal(t.reads, result))
	}
	whole.Use(f.Reader.Seal(members, memo.Result{IsPortable: true}))
	return whole
}

// recursion is the results of functions that call each other, and are too many to work out again after each edit of one.
type recursion map[subject]*known

// inRecursion checks one of them by itself, given what the rest came to.
type inRecursion struct {
	*known
	all  recursion
	size size
}

// size counts what a function does by itself. The rest of a recursion would hand back what an edit takes out, and so hide that.
type size struct{ stores, clears, extends, calls int32 }

func (g *graph) size() size {
	s := size{clears: int32(len(g.clears)), extends: int32(len(g.extended)), calls: int32(len(g.calls))}
	for i := range g.edges {
		s.stores += int32(bit(g.edges[i].kind == stores))
	}
	return s
}

func (s size) covers(other size) bool {
	return s.stores >= other.stores && s.clears >= other.clears && s.extends >= other.extends && s.calls >= other.calls
}

func (m *inRecursion) Again(r *memo.Reader) *memo.Trace {
	f := memo.Owner[Facts](r)
	c, isSame := m.callee(f)
	next := *m
	read := r.Collect(memo.Declarations, func() {
		if c.fn != nil {
			next.size, isSame = m.recheckFunc(f, c.fn)
		} else if isSame {
			next.size, isSame = m.recheckGroup(f, c)
		}
	})
	if !isSame {
		return nil
	}
	return r.Seal(read, memo.Result{IsPortable: true, Source: &next})
}

func (m *inRecursion) summaryOf(f Facts, c callee) *Summary {
	if k := m.all[c.subject()]; k != nil {
		return k.summary
	}
	return f.known(c).summary
}

func (m *inRecursion) recheckFunc(f Facts, fn *ir.Func) (_ size, isSame bool) {
	defer func() { // the solver meets a fault again, and says whose it is
		if stop, isCancelled := recover().(Cancelled); isCancelled {
			panic(stop)
		}
	}()
	g := f.build(fn, notes{})
	defer g.release()
	if fn.Flags&syntax.Damaged != 0 { // a half-typed line will soon be back
		return m.size, true
	}
	own := g.size()
	for i := range g.calls {
		g.calls[i].summary = m.summaryOf(f, g.calls[i].callee)
	}
	now := nothing.with(g.summarize(false)).withoutOwnRings(true)
	return own, own.covers(m.size) && m.summary.with(now) == m.summary && g.clearedBits() == m.written && g.isNominated() == m.nominated
}

func (m *inRecursion) recheckGroup(f Facts, c callee) (_ size, isSame bool) {
	var members []*Summary
	for _, fn := range f.members(c.group) {
		members = append(members, m.summaryOf(f, callee{fn: fn}))
	}
	own, now := size{calls: int32(len(members))}, c.group.Value().combine(members).withoutOwnRings(false)
	return own, own == m.size && m.summary.with(now) == m.summary
}
