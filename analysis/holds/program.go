// Package holds knows the whole program, from its IR alone: what each function may link and cut, which
// functions a call may reach, and who writes each property. It reports nothing itself, so it may say too
// much, and a run of the interpreter confirms what it nominates. It takes unseen code to link nothing.
package holds

import (
	"context"
	"sync"
	"sync/atomic"
	"unique"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// Program is the facts about one index, each worked out when it is first needed. It is safe to share.
type Program struct {
	OnFault func(cause any) // is told of a panic that the solver survives; may be nil

	files    *index.Index
	revision *memo.Revision

	large     turn
	ahead     atomic.Pointer[ahead] // while a solver does large work
	callees   memo.Table[unique.Handle[group], []*ir.Func]
	cuts      memo.Table[*ir.Func, []Cut]
	holders   memo.Table[*index.Prop, Holder]
	shared    memo.Table[any, any]
	namesakes sync.Map // *Once by the name of a property
	faults    faults
}

// New returns the program of an index. It takes over what still holds of the revisions before that one.
func New(files *index.Index, revision *memo.Revision) *Program {
	return &Program{files: files, revision: revision}
}

// Facts answers the questions of one request, on one goroutine. If its context is cancelled, a method panics with Cancelled.
type Facts struct{ *request }

type request struct {
	*Program
	Index   *index.Index // it records what is looked up
	Reader  *memo.Reader
	hasTurn bool // for large work
}

// Facts returns the program's facts, for as long as a context lasts.
func (p *Program) Facts(ctx context.Context) Facts {
	reader := p.revision.Reader(ctx)
	f := Facts{&request{Program: p, Index: p.files.For(reader), Reader: reader}}
	reader.Serve(f)
	return f
}

// Context returns the context that the facts are for.
func (f Facts) Context() context.Context { return f.Reader.Context() }

// Poll ends a query that is cancelled. Work that grows with the program calls it.
func (f Facts) Poll() { f.Reader.Poll() }

// Shared returns what compute does, computing it about once for each key and program.
func (f Facts) Shared(key any, compute func() any) any {
	return f.shared.Get(f.Reader, memo.Everything, key, compute)
}

// Summary returns what a call of a function may do.
func (f Facts) Summary(fn *ir.Func) *Summary { return f.known(callee{fn: fn}).summary }

// IsNominated reports whether a function may close a ring, or copy an array on every pass of a loop.
func (f Facts) IsNominated(fn *ir.Func) bool { return f.known(callee{fn: fn}).nominated }

// IsTangled reports whether a function is one of hundreds that may all call each other, and so leads to most of the program.
func (f Facts) IsTangled(fn *ir.Func) bool { return f.known(callee{fn: fn}).isTangled }

// build reads a function into a graph. Of other functions, that takes only their declarations.
func (f Facts) build(fn *ir.Func, wanted notes) *graph {
	f.Index.ReadCode(fn)
	return build(f.Index, fn, wanted)
}
