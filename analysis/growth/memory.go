package growth

import (
	"fmt"
	"hash/maphash"
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// Most runs find nothing, and most edits are far from them. This file carries such runs from one snapshot to
// the next. It keeps only names, so that no old code stays in memory.

// landmark names an instruction for as long as the body around it is not edited.
type landmark struct {
	path, function string
	closure, pc    int32 // where in the outermost function its own begins
}

func landmarkOf(spot interp.Spot) landmark {
	outermost := spot.Func
	for outermost.Outer != nil {
		outermost = outermost.Outer
	}
	return landmark{spot.Func.File.Path, spot.Func.FullName(), spot.Func.Start - outermost.Start, spot.PC}
}

// emptyRun is a run in which nothing grew.
type emptyRun struct {
	basis
	uses     *interp.Uses
	judged   []landmark
	suspects []suspect
	err      error
}

// basis is what a run rests on besides the bodies that it has used.
type basis struct {
	summaries holds.Edition
	tables    uint64 // a hash of the wiring, and of the functions that use it
}

// Revised returns the knowledge after edits that changed only the bodies of the functions with some names in lower case.
func (k *Knowledge) Revised(world interp.World, changed []string) *Knowledge {
	next := New(k.jobs.In(world))
	for key, run := range k.emptyRuns.Range {
		if !slices.ContainsFunc(changed, run.(*emptyRun).uses.Has) {
			next.emptyRuns.Store(key, run)
		}
	}
	return next
}

var tableSeed = maphash.MakeSeed()

func (p *Program) basis(todo plan) basis {
	w := p.wiredOf(todo.place())
	fingerprint := w.fingerprint.Get(p.Holds, p.WiringOf(todo.place()).Fingerprint)
	if todo.job == nil {
		return basis{p.Holds.Edition(), fingerprint}
	}
	return basis{p.Holds.Edition(), fingerprint + w.usersHash.Get(p.Holds, func() (sum uint64) {
		for i, set := range []map[*ir.Func]bool{p.nomineesOf(todo.place()).adders, p.nomineesOf(todo.place()).wired} {
			for fn := range set {
				sum += maphash.Comparable(tableSeed, landmarkOf(interp.Spot{Func: fn, PC: int32(i)}))
			}
		}
		return sum
	})}
}

// key tells a plan from all others. A driver's code follows from the rest.
func (todo plan) key() string {
	functions := append([]*ir.Func{todo.root, todo.loop.Func}, todo.leading...)
	key := fmt.Appendf(nil, "%d %t %t", todo.loop.Top, todo.onlyWays, todo.isProbe)
	if job := todo.job; job != nil {
		if functions = append(functions, job.Func); job.Class != nil {
			key = fmt.Append(key, " for ", job.Class.Decl.File.Path, job.Class.Key)
		}
	}
	if todo.shared != nil {
		key = fmt.Append(key, " sharing ", todo.shared.Key)
	}
	for _, fn := range functions {
		key = fmt.Append(key, landmarkOf(interp.Spot{Func: fn}))
	}
	return string(key)
}
