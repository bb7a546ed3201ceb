package search

import (
	"regexp"
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// dispatch makes a virtual call, on a path of its own for each method that could do what a ring needs of it.
func (m *searcher) dispatch(in *ir.Instr, c *interp.Invocation) {
	n := m.needsOf(c)
	candidates := m.candidates(c, &n)
	if len(candidates) == 0 {
		m.CallOne(in, c, false)
		return
	}
	m.EndOperands()
	st, missing := m.State, slices.Clone(n.links)
	for i, candidate := range candidates {
		summary := m.facts.Summary(candidate.Method.Func)
		if i > 0 && summary.Provides(n.links) && !summary.Provides(missing) { // one example of a link is enough
			continue
		}
		if m.Use(st); len(candidates) > 1 {
			m.Use(m.ForkPath())
			m.State.Shape += uint64(i) * uint64(m.State.Linked+1)
		}
		call := as(c, candidate)
		call.Args = slices.Clone(c.Args)
		if receiver := m.Deref(c.Receiver); receiver.Kind == heap.Pointer {
			m.NarrowClass(receiver, candidate.Class)
		}
		linked := m.linked
		m.callOne(in, &call, len(candidates) > 1)
		missing = slices.DeleteFunc(missing, func(l holds.Link) bool {
			return (l.Is || m.linked > linked) && !l.IsSupplying() && summary.Provides([]holds.Link{l})
		})
		if m.Spent() {
			break
		}
	}
}

func as(c *interp.Invocation, candidate index.Implementation) interp.Invocation {
	call := *c
	call.Target = interp.MethodTarget(candidate.Method, c.Name)
	call.LendsThis = c.LendsThis
	return call
}

// candidates returns the methods that a call may reach and that there is a reason to follow. Those that
// may link come before, and in place of, those that may only cut.
func (m *searcher) candidates(c *interp.Invocation, n *needs) (chosen []index.Implementation) {
	if c.Name == "" || c.Open || m.Spent() || n.links == nil && n.cuttable == nil && !n.anyLink && !n.callbacks && !n.copies && !n.onward {
		return nil
	}
	found, isGuess := m.implementations(c)
	best := none
	for _, candidate := range found {
		call := as(c, candidate)
		if call.Fn == nil || call.Fn.Code == nil {
			continue
		}
		why := m.reasonFor(&call, n)
		if why > best {
			best, chosen = why, chosen[:0]
		}
		if why == best && why != none {
			chosen = append(chosen, candidate)
		}
	}
	onlyByArgument := !slices.ContainsFunc(n.cuttable, func(s holds.Stake) bool { return s.Reach < holds.AtArgument })
	switch {
	case best == mayCut && onlyByArgument && len(chosen) < len(found): // the ring outlasts the call with any of the others
		return nil
	case best == mayLink && isGuess && len(chosen) < len(found): // it may as well be one that links nothing
		return nil
	case len(found) > 1 && !slices.ContainsFunc(n.links, func(l holds.Link) bool { return !l.IsMaking() }) && n.cuttable == nil && !n.callbacks && !n.onward:
		// Only a new object or a copy is at stake, which is not worth a guess at a subclass.
		return slices.DeleteFunc(chosen, func(i index.Implementation) bool { return i.Method.Func != c.Fn })
	}
	slices.SortStableFunc(chosen, func(a, b index.Implementation) int { return exampleRank(a, c) - exampleRank(b, c) })
	return chosen
}

// implementations returns the methods that a call may reach. isGuess says that only their name shows it.
func (m *searcher) implementations(c *interp.Invocation) (found []index.Implementation, isGuess bool) {
	receiver := m.CellOf(c.Receiver)
	switch {
	case c.Fn != nil && (receiver == nil || c.Name == "__construct"):
		return []index.Implementation{{Class: c.Scope, Method: &index.Method{Func: c.Fn, Owner: c.Scope, Flags: c.Fn.Flags}}}, false
	case receiver == nil || c.Name == "__construct":
		return nil, false
	case interp.ClassOf(receiver) == nil:
		found = m.byName(c, receiver)
		meant := slices.DeleteFunc(slices.Clone(found), func(i index.Implementation) bool {
			return !slices.ContainsFunc(c.Args, func(arg heap.Value) bool {
				return m.CellOf(arg) != nil && holds.IsMeantFor(i.Method.Func, slices.Index(c.Args, arg), interp.ClassOf(m.CellOf(arg)))
			})
		})
		if len(meant) > 0 {
			return meant, false
		}
		return found, true
	case receiver.Has(heap.ExactClass):
		return nil, false
	}
	found = m.Index.AllImplementations(interp.ClassOf(receiver), c.Name)
	if also, ok := receiver.Also.(*index.Class); ok {
		found = slices.DeleteFunc(slices.Clone(found), func(i index.Implementation) bool { return !i.Class.Is(also.Key) })
	}
	return found, false
}

// byName returns the methods that fit a call on an object of unknown class.
func (m *searcher) byName(c *interp.Invocation, receiver *heap.Cell) (found []index.Implementation) {
	if receiver.Has(heap.Unlisted) || builtins.IsMethodName(c.Name) {
		return nil
	}
	for _, fn := range m.Index.MethodsNamed(c.Name) {
		if !m.fits(fn, c) || holds.IsStub(fn) {
			continue
		}
		if class := m.Index.Link(fn.Class); index.Visible(fn.Flags, class, m.Act.Scope) {
			found = append(found, index.Implementation{Class: class, Method: &index.Method{Func: fn, Owner: class, Flags: fn.Flags}})
		}
	}
	return found
}

func (m *searcher) fits(fn *ir.Func, c *interp.Invocation) bool {
	if fn.Flags&syntax.Static != 0 || c.Names != nil || !holds.Takes(fn, len(c.Args)) {
		return false
	}
	for i, p := range fn.Params[:min(len(fn.Params), len(c.Args))] {
		if p.Type == nil || p.Variadic {
			continue
		}
		if p.Type.Mask&m.TypesHere(c.Args[i]) == 0 {
			return false
		}
		if arg := m.CellOf(c.Args[i]); arg != nil && arg.Types == heap.TObject && p.Type.Class != "" && !p.Type.Hinted {
			if wanted := m.Index.Class(p.Type.Class, fn.File); wanted != nil && m.IsInstance(m.Deref(c.Args[i]), wanted.Key, wanted) == interp.No {
				return false
			}
		}
	}
	return true
}

var testDouble = regexp.MustCompile(`(Fake|Mock|Stub|Spy|Dummy|Tests?|Testing)($|[^a-z])`)

// exampleRank orders the methods that could make a link. It decides which one a message names, and no verdict.
func exampleRank(i index.Implementation, c *interp.Invocation) int {
	switch {
	case i.Method.Func == c.Fn:
		return 0
	case i.Class.Cached(testDouble, func() any { return testDouble.MatchString(i.Class.Name) }).(bool):
		return 2
	}
	return 1
}
