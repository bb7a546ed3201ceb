package jobs

import (
	"errors"

	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
)

// survive returns the fault that stopped some work, or nil. A cancelled query still ends.
func (p *Program) survive(work func()) *facts.Fault {
	err := p.guard(func() error { work(); return nil })
	fault, isFault := errors.AsType[*facts.Fault](err)
	if err != nil && !isFault {
		panic(holds.Cancelled{Err: err})
	}
	return fault
}

// tableOf returns a table that every job rests on. A fault in it costs the whole check, whichever job meets it.
func tableOf[T any](p *Program, once *holds.Once[T], find func() T) T {
	return once.Get(p.holds, func() (table T) {
		if fault := p.survive(func() { table = find() }); fault != nil {
			panic(&facts.Fault{Cause: fault.Cause, CostsCheck: true})
		}
		return table
	})
}
