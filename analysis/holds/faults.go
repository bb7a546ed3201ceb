package holds

import (
	"cmp"
	"slices"

	"zvalens/analysis/ir"
)

// Fault is a panic while a summary was made. Every function that may call that one has no summary either.
type Fault struct {
	Func  *ir.Func
	Cause any
}

// noteFault has the functions that wait for a summary fail at once from now on, and not each after the same work.
func (s *solver) noteFault(cause any) {
	at := s.working
	for _, t := range slices.Backward(s.stack) {
		if (at == nil || at.File.Path == "") && t.fn != nil { // a model is in no file of the user's
			at = t.fn
		}
	}
	if at == nil { // in a group, before any of its members
		return
	}
	known, _ := s.faults.LoadOrStore(at, &Fault{at, cause})
	for _, t := range s.stack {
		if t.fn != nil {
			s.faults.LoadOrStore(t.fn, known)
		}
	}
}

// Faults returns those that queries have met so far, in the order of their functions.
func (p *Program) Faults() (faults []Fault) {
	for fn, known := range p.faults.Range {
		if fault := known.(*Fault); fault.Func == fn && fault.Func.File.Path != "" {
			faults = append(faults, *fault)
		}
	}
	slices.SortFunc(faults, func(a, b Fault) int { return compareFuncs(a.Func, b.Func) })
	return faults
}

func compareFuncs(a, b *ir.Func) int {
	return cmp.Or(cmp.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Start, b.Start))
}
