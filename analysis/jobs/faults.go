package jobs

import (
	"errors"

	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
)

// Fault is an internal error, with the function whose jobs it may have cost.
type Fault struct {
	Func *ir.Func
	Err  error
}

// Survive returns the fault that stopped some work, or nil. A cancelled query still ends.
func (p *Program) Survive(work func()) *facts.Fault {
	err := p.Guard(func() error { work(); return nil })
	fault, isFault := errors.AsType[*facts.Fault](err)
	if err != nil && !isFault {
		panic(holds.Cancelled{Err: err})
	}
	return fault
}

// Table returns a table that every job rests on. A fault in it costs the whole check, whichever job meets it.
func Table[T any](p *Program, once *holds.Once[T], find func() T) T {
	return once.Get(p.Holds, func() (table T) {
		if fault := p.Survive(func() { table = find() }); fault != nil {
			panic(&facts.Fault{Cause: fault.Cause, CostsCheck: true})
		}
		return table
	})
}
