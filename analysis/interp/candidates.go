package interp

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// maxCandidates is how many implementations of one call a ring search tries.
const maxCandidates = 3

// callCandidates makes a virtual call on a path of its own for each method that it could reach.
func (m *Machine) callCandidates(in *ir.Instr, c *invocation) {
	m.uses.addName(c.name)
	candidates := m.candidates(c)
	if len(candidates) == 0 {
		m.callOne(in, c, false)
		return
	}
	m.dropScratch(m.act.held)
	st := m.st
	for i, candidate := range candidates {
		m.use(st)
		if i < len(candidates)-1 {
			m.use(m.fork())
		}
		call := *c
		call.args = slices.Clone(c.args)
		call.target = methodTarget(candidate.Method, c.name)
		call.lendsThis = c.lendsThis
		if receiver := m.Deref(c.receiver); receiver.Kind == heap.Pointer {
			m.narrowClass(receiver, candidate.Class)
		}
		if len(candidates) > 1 {
			m.st.shape += uint64(i) * uint64(m.st.links+1)
		}
		m.callOne(in, &call, len(candidates) > 1)
	}
}

func (m *Machine) candidates(c *invocation) []index.Implementation {
	receiver := m.cell(c.receiver)
	var found []index.Implementation
	switch {
	case c.name == "" || c.name == "__construct" && c.fn == nil || m.spent():
		return nil
	case c.fn != nil && c.fn.Code != nil && (receiver == nil || c.name == "__construct" || m.act.depth > 0):
		// Its own class is one that the call can have, and the others are searched where they are declared.
		return []index.Implementation{{Class: c.scope, Method: &index.Method{Func: c.fn, Owner: c.scope, Flags: c.fn.Flags}}}
	case receiver == nil:
		return nil
	case classOf(receiver) != nil && (c.fn != nil || c.signature != nil || classOf(receiver).IsAbstract()):
		found, _ = m.Index.Implementations(classOf(receiver), c.name)
	case classOf(receiver) == nil && !receiver.Has(heap.Unlisted):
		found = m.byName(c)
	}
	if also, ok := receiver.Also.(*index.Class); ok {
		found = slices.DeleteFunc(slices.Clone(found), func(i index.Implementation) bool { return !i.Class.Is(also.Key) })
	}
	if m.act.depth > 0 && len(found) > 1 { // this far from the function, a choice among several is a guess
		return nil
	}
	var chosen []index.Implementation
	for _, candidate := range found[:min(len(found), 24)] {
		call := *c
		call.target = methodTarget(candidate.Method, c.name)
		isOwn := candidate.Class == classOf(receiver) // it needs no guess at a subclass, followed or not
		if len(chosen) < maxCandidates && call.fn != nil && (isOwn || m.follows(&call)) {
			chosen = append(chosen, candidate)
		}
	}
	if len(chosen) > 1 && !slices.ContainsFunc(c.args, func(arg heap.Value) bool { return m.carriesLink(arg, 1) }) {
		chosen = chosen[:1]
	}
	return chosen
}

// byName finds the method that a call on an object of unknown class must mean, if just one nearby fits its arguments.
func (m *Machine) byName(c *invocation) []index.Implementation {
	methods := m.Index.MethodsNamed(c.name)
	if len(methods) > 8 || builtins.IsMethodName(c.name) {
		return nil
	}
	var found []index.Implementation
	for _, fn := range methods {
		if !m.fits(fn, c) {
			continue
		}
		class := m.Index.Link(fn.Class)
		if fn.Code == nil || !index.Visible(fn.Flags, class, m.act.scope) {
			continue
		}
		found = append(found, index.Implementation{Class: class, Method: &index.Method{Func: fn, Owner: class, Flags: fn.Flags}})
	}
	if len(found) != 1 || !isNeighbour(found[0].Method.Func.File, m.act.fn.File) {
		return nil
	}
	return found
}

// isNeighbour reports whether one file lies in the folder of the other, or below it.
func isNeighbour(a, b *ir.File) bool {
	return index.Closeness(a, b) >= min(index.Depth(a), index.Depth(b))
}

func (m *Machine) fits(fn *ir.Func, c *invocation) bool {
	if fn.Flags&syntax.Static != 0 || c.open || c.names != nil {
		return false
	}
	for i, p := range fn.Params {
		switch {
		case p.Variadic:
			return true
		case i >= len(c.args):
			return p.Optional
		case p.Type != nil && p.Type.Mask&m.types(c.args[i]) == 0:
			return false
		}
	}
	return len(c.args) == len(fn.Params)
}
