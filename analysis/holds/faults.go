package holds

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"zvalens/analysis/ir"
)

// Fault is a panic while a summary was made. It costs only that function: its callers take it to link nothing, and to cut anything.
type Fault struct {
	Func    *ir.Func
	Cause   any
	IsFatal bool // there were too many, so no further summary is made
}

// maxFaults bounds how often a recursion is begun again.
const maxFaults = 8

type faults struct {
	mutex  sync.Mutex
	byFunc map[*ir.Func]Fault
	fatal  any
}

// standIn is the summary of a function that has a fault.
var standIn = sync.OnceValue(func() *Summary {
	var all clears
	for _, sets := range [][]names{all.empties[:], all.sets[:], all.statics[:]} {
		for i := range sets {
			for j := range sets[i] {
				sets[i][j] = ^uint64(0)
			}
		}
	}
	return &Summary{clears: &all, Escapes: 1<<inputCount - 1, Does: Writes | RunsCallbacks}
})

// noteFault has the next attempt leave out the function that the solver was at.
func (s *solver) noteFault(cause any) {
	at := s.working
	for _, t := range slices.Backward(s.stack) {
		if (at == nil || at.File.Path == "") && t.fn != nil { // a model is in no file of the user's
			at = t.fn
		}
	}
	all := &s.faults
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if _, isKnown := all.byFunc[at]; at == nil || at.File.Path == "" || all.fatal != nil {
		panic(cause)
	} else if isKnown && !s.hasLeftOut[at] { // another query has just met it
		return
	} else if isKnown || len(all.byFunc) == maxFaults {
		all.fatal = cause
	}
	if all.byFunc == nil {
		all.byFunc = map[*ir.Func]Fault{}
	}
	all.byFunc[at] = Fault{at, cause, all.fatal != nil}
	if s.OnFault != nil {
		s.OnFault(cause)
	}
}

// faultOf returns why the solver is to leave a function out, or nil.
func (s *solver) faultOf(fn *ir.Func) any {
	s.faults.mutex.Lock()
	defer s.faults.mutex.Unlock()
	if s.faults.fatal != nil {
		panic(s.faults.fatal)
	}
	fault, ok := s.faults.byFunc[fn]
	if ok && s.hasLeftOut == nil {
		s.hasLeftOut = map[*ir.Func]bool{fn: true}
	} else if ok {
		s.hasLeftOut[fn] = true
	}
	return fault.Cause
}

// FaultOf returns the cause of the panic that has cost a function its summary, or nil.
func (f Facts) FaultOf(fn *ir.Func) any { return f.known(callee{fn: fn}).fault }

// Faults returns those that queries have met so far, in the order of their functions.
func (p *Program) Faults() []Fault {
	p.faults.mutex.Lock()
	defer p.faults.mutex.Unlock()
	return slices.SortedFunc(maps.Values(p.faults.byFunc), func(a, b Fault) int { return compareFuncs(a.Func, b.Func) })
}

func compareFuncs(a, b *ir.Func) int {
	return cmp.Or(cmp.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Start, b.Start))
}
