package search

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// callCandidates makes a virtual call on a path of its own for each method that it could reach.
func (m *searcher) callCandidates(in *ir.Instr, c *interp.Invocation) {
	m.Uses.AddName(c.Name)
	candidates := m.candidates(c)
	if len(candidates) == 0 {
		m.CallOne(in, c, false)
		return
	}
	m.EndOperands()
	st := m.State
	for i, candidate := range candidates {
		m.Use(st)
		if i < len(candidates)-1 {
			m.Use(m.ForkPath())
		}
		call := *c
		call.Args = slices.Clone(c.Args)
		call.Target = interp.MethodTarget(candidate.Method, c.Name)
		call.LendsThis = c.LendsThis
		if receiver := m.Deref(c.Receiver); receiver.Kind == heap.Pointer {
			m.NarrowClass(receiver, candidate.Class)
		}
		if len(candidates) > 1 {
			m.State.Shape += uint64(i) * uint64(m.State.Linked+1)
		}
		m.CallOne(in, &call, len(candidates) > 1)
	}
}

func (m *searcher) candidates(c *interp.Invocation) []index.Implementation {
	receiver := m.CellOf(c.Receiver)
	var found []index.Implementation
	switch {
	case c.Name == "" || c.Name == "__construct" && c.Fn == nil || m.Spent():
		return nil
	case c.Fn != nil && c.Fn.Code != nil && (receiver == nil || c.Name == "__construct" || m.Act.Depth > 0):
		// Its own class is one that the call can have, and the others are searched where they are declared.
		return []index.Implementation{{Class: c.Scope, Method: &index.Method{Func: c.Fn, Owner: c.Scope, Flags: c.Fn.Flags}}}
	case receiver == nil:
		return nil
	case interp.ClassOf(receiver) != nil && (c.Fn != nil || c.Signature != nil || interp.ClassOf(receiver).IsAbstract()):
		found, _ = m.Index.Implementations(interp.ClassOf(receiver), c.Name)
	case interp.ClassOf(receiver) == nil && !receiver.Has(heap.Unlisted):
		found = m.byName(c)
	}
	if also, ok := receiver.Also.(*index.Class); ok {
		found = slices.DeleteFunc(slices.Clone(found), func(i index.Implementation) bool { return !i.Class.Is(also.Key) })
	}
	if m.Act.Depth > 0 && len(found) > 1 { // this far from the function, a choice among several is a guess
		return nil
	}
	var chosen []index.Implementation
	for _, candidate := range found[:min(len(found), 24)] {
		call := *c
		call.Target = interp.MethodTarget(candidate.Method, c.Name)
		isOwn := candidate.Class == interp.ClassOf(receiver) // it needs no guess at a subclass, followed or not
		if len(chosen) < maxCandidates && call.Fn != nil && (isOwn || m.WouldFollow(&call)) {
			chosen = append(chosen, candidate)
		}
	}
	if len(chosen) > 1 && !slices.ContainsFunc(c.Args, func(arg heap.Value) bool { return m.carriesLink(arg, 1) }) {
		chosen = chosen[:1]
	}
	return chosen
}

// byName finds the method that a call on an object of unknown class must mean, if just one nearby fits its arguments.
func (m *searcher) byName(c *interp.Invocation) []index.Implementation {
	methods := m.Index.MethodsNamed(c.Name)
	if len(methods) > 8 || builtins.IsMethodName(c.Name) {
		return nil
	}
	var found []index.Implementation
	for _, fn := range methods {
		if !m.fits(fn, c) {
			continue
		}
		class := m.Index.Link(fn.Class)
		if fn.Code == nil || !index.Visible(fn.Flags, class, m.Act.Scope) {
			continue
		}
		found = append(found, index.Implementation{Class: class, Method: &index.Method{Func: fn, Owner: class, Flags: fn.Flags}})
	}
	if len(found) != 1 || !isNeighbour(found[0].Method.Func.File, m.Act.Fn.File) {
		return nil
	}
	return found
}

// isNeighbour reports whether one file lies in the folder of the other, or below it.
func isNeighbour(a, b *ir.File) bool {
	return index.Closeness(a, b) >= min(index.Depth(a), index.Depth(b))
}

func (m *searcher) fits(fn *ir.Func, c *interp.Invocation) bool {
	if fn.Flags&syntax.Static != 0 || c.Open || c.Names != nil {
		return false
	}
	for i, p := range fn.Params {
		switch {
		case p.Variadic:
			return true
		case i >= len(c.Args):
			return p.Optional
		case p.Type != nil && p.Type.Mask&m.TypesHere(c.Args[i]) == 0:
			return false
		}
	}
	return len(c.Args) == len(fn.Params)
}

func (m *searcher) Call(in *ir.Instr, c *interp.Invocation) {
	if m.Act == m.Root {
		m.noteCall(c)
		m.callBegan = m.Work
	}
	if c.Method && (c.Overridden || c.IsUnknown()) {
		m.callCandidates(in, c)
	} else {
		m.CallOne(in, c, false)
	}
}

func (m *searcher) Follows(c *interp.Invocation) bool {
	return m.Act.Depth < maxSearchDepth && !m.Act.Runs(c.Fn) && m.mattersToRings(c)
}
