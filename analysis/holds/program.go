// Package holds knows the whole program, from its IR alone: what each function may link and cut, which
// functions a call may reach, and who writes each property. It reports nothing itself, so it may say too
// much, and a run of the interpreter confirms what it nominates. It takes unseen code to link nothing.
package holds

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// Program is the facts about one index, each worked out when it is first needed. It is safe to share.
type Program struct {
	Index *index.Index

	mutex     sync.Mutex
	epoch     *epoch
	edited    map[*ir.Func]*ir.Func // until the next query: each edited function, and the one that its callers' summaries rest on
	ahead     atomic.Pointer[ahead] // while a solver does large work
	callees   sync.Map              // by group
	calls     sync.Map              // by function
	cuts      sync.Map              // by function
	callers   sync.Map              // by function
	holders   sync.Map              // by property
	namesakes sync.Map              // by its name
	faults    sync.Map              // by function
	shared    sync.Map
}

// epoch is shared by the programs of a run of edits that have changed no summary.
type epoch struct {
	edition Edition
	groups  sync.Map // *Summary by group
	large   turn
}

// Edition is the same for two programs only if all their summaries are.
type Edition uint64

var editions atomic.Uint64

func newEpoch() *epoch { return &epoch{edition: Edition(editions.Add(1))} }

// known is what is kept with a function.
type known struct {
	epoch     *epoch
	summary   *Summary
	written   uint64 // the bits of the properties that its own code may clear
	nominated bool   // it may close a ring, or copy an array in a loop
}

// New returns the program of an index.
func New(files *index.Index) *Program { return &Program{Index: files, epoch: newEpoch()} }

// Edit pairs a function with the one that an edit has made of it.
type Edit struct {
	Before, After *ir.Func
	Changed       bool
}

// Revised returns the program after edits that changed only bodies. It keeps every summary, unless
// that of a changed function turns out to differ.
func (p *Program) Revised(files *index.Index, edits []Edit) *Program {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	next := &Program{Index: files, epoch: p.epoch, edited: map[*ir.Func]*ir.Func{}}
	maps.Copy(next.edited, p.edited)
	for _, edit := range edits {
		original, pending := next.edited[edit.Before]
		delete(next.edited, edit.Before)
		switch {
		case pending:
			next.edited[edit.After] = original
		case edit.Changed:
			next.edited[edit.After] = edit.Before
		case edit.Before.Noted() != nil:
			edit.After.Note(edit.Before.Noted())
		}
	}
	return next
}

// current returns the epoch whose summaries hold for this program.
func (p *Program) current(ctx context.Context) *epoch {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for fn, original := range p.edited {
		was := knownOf(original, p.epoch)
		if was == nil { // no summary rests on it
			continue
		}
		is := p.solve(ctx, p.epoch, fn)
		hasShrunk := is.summary.with(was.summary) != is.summary && fn.Flags&syntax.Damaged == 0 // a half-typed line will soon be back
		if hasShrunk || was.summary.with(is.summary) != was.summary {
			p.epoch = newEpoch()
			break
		}
		fn.Note(&known{p.epoch, was.summary, is.written, is.nominated})
	}
	p.edited = nil
	return p.epoch
}

func knownOf(fn *ir.Func, e *epoch) *known {
	if k, _ := fn.Noted().(*known); k != nil && k.epoch == e {
		return k
	}
	return nil
}

// Facts answers questions about a program. If its context is cancelled, a method panics with Cancelled.
type Facts struct {
	*Program
	ctx   context.Context
	epoch func() *epoch
}

// Facts returns the program's facts, for as long as a context lasts.
func (p *Program) Facts(ctx context.Context) Facts {
	return Facts{p, ctx, sync.OnceValue(func() *epoch { return p.current(ctx) })}
}

// Edition returns that of the summaries.
func (f Facts) Edition() Edition { return f.epoch().edition }

// Context returns the context that the facts are for.
func (f Facts) Context() context.Context { return f.ctx }

// Poll ends a query that is cancelled. Work that grows with the program calls it.
func (f Facts) Poll() { poll(f.ctx) }

func (f Facts) known(fn *ir.Func) *known {
	if k := knownOf(fn, f.epoch()); k != nil {
		return k
	}
	return f.solve(f.ctx, f.epoch(), fn)
}

// Shared returns what compute does, computing it about once for each key and program.
func (f Facts) Shared(key any, compute func() any) any {
	known, ok := f.shared.Load(key)
	if !ok {
		known, _ = f.shared.LoadOrStore(key, compute())
	}
	return known
}

// Summary returns what a call of a function may do.
func (f Facts) Summary(fn *ir.Func) *Summary { return f.known(fn).summary }

// IsNominated reports whether a function may close a ring, or copy an array on every pass of a loop.
func (f Facts) IsNominated(fn *ir.Func) bool { return f.known(fn).nominated }
