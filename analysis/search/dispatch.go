package search

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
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
	st, missing, hasSeveral := m.Current(), slices.Clone(n.links), countOf(candidates) > 1
	for i := 0; len(candidates) > 0; i++ {
		var candidate target
		candidate, candidates = takeFirst(candidates, c.Fn)
		if m.Use(st); hasSeveral {
			m.Use(m.ForkPath())
			m.Current().Shape += uint64(i) * uint64(m.Current().Linked+1)
		}
		call := as(c, candidate)
		call.Args = slices.Clone(c.Args)
		if receiver := m.Deref(c.Receiver); receiver.Kind == heap.Pointer {
			m.NarrowClass(receiver, candidate.Class)
		}
		linked, wasMissing := m.linked, len(missing)
		if m.callOne(in, &call, hasSeveral); m.Spent() {
			break
		}
		missing = slices.DeleteFunc(missing, func(l holds.Link) bool {
			return (l.Is || m.linked > linked) && !l.IsSupplying() && m.facts.Summary(candidate.Method.Func).Provides([]holds.Link{l})
		})
		if len(missing) == wasMissing {
			continue
		}
		candidates = slices.DeleteFunc(candidates, func(k kind) bool { // one example of a link is enough
			summary := m.facts.Summary(k[0].Method.Func)
			return summary.Provides(n.links) && !summary.Provides(missing)
		})
	}
}

func as(c *interp.Invocation, candidate target) interp.Invocation {
	call := *c
	call.Target = interp.MethodTarget(candidate.Method, c.Name)
	call.LendsThis = c.LendsThis
	return call
}

// candidates returns the methods that a call may reach and that there is a reason to follow. Those that
// may link come before, and in place of, those that may only cut.
func (m *searcher) candidates(c *interp.Invocation, n *needs) (chosen []kind) {
	if c.Name == "" || c.Open || m.Spent() || n.links == nil && n.cuttable == nil && !n.anyLink && !n.callbacks && !n.copies && !n.onward {
		return nil
	}
	found, isGuess := m.implementations(c)
	if n.onward || c.Fn != nil && c.Fn.Code != nil {
		found = apart(found, func(t target) bool { return t.Method.Func == c.Fn || slices.Contains(m.query.Through, t.Method.Func) })
	}
	best := none
	for _, candidate := range found {
		call := as(c, candidate[0])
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
	case countOf(found) > 1 && !slices.ContainsFunc(n.links, func(l holds.Link) bool { return !l.IsMaking() }) && n.cuttable == nil && !n.callbacks && !n.onward:
		// Only a new object or a copy is at stake, which is not worth a guess at a subclass.
		return slices.DeleteFunc(chosen, func(k kind) bool { return k[0].Method.Func != c.Fn })
	}
	return chosen
}

// implementations returns the methods that a call may reach. isGuess says that only their name shows it.
func (m *searcher) implementations(c *interp.Invocation) (found []kind, isGuess bool) {
	receiver := m.CellOf(c.Receiver)
	switch {
	case c.Fn != nil && (receiver == nil || c.Name == "__construct"):
		named := index.Implementation{Class: c.Scope, Method: &index.Method{Func: c.Fn, Owner: c.Scope, Flags: c.Fn.Flags}}
		return []kind{{{Implementation: named}}}, false
	case receiver == nil || c.Name == "__construct":
		return nil, false
	case interp.ClassOf(receiver) == nil:
		return m.byName(c, receiver)
	case receiver.Has(heap.ExactClass):
		return nil, false
	}
	call := holds.MethodCall{Name: c.Name, Class: interp.ClassOf(receiver)}
	found = kindsOf(m.facts, call, len(c.Args))
	if also, ok := receiver.Also.(*index.Class); ok {
		isOther := func(t target) bool { return !t.Class.Is(also.Key) }
		found = slices.DeleteFunc(apart(found, isOther), func(k kind) bool { return isOther(k[0]) })
	}
	return found, false
}

// byName returns the methods that fit a call on an object of unknown class. It is no guess if they ask for the class of an argument.
func (m *searcher) byName(c *interp.Invocation, receiver *heap.Cell) (found []kind, isGuess bool) {
	if receiver.Has(heap.Unlisted) || builtins.IsMethodName(c.Name) || c.Names != nil {
		return nil, true
	}
	found = slices.DeleteFunc(kindsOf(m.facts, holds.MethodCall{Name: c.Name}, len(c.Args)), func(k kind) bool {
		return !m.fits(k[0].Method.Func, c) || !index.Visible(k[0].Method.Flags, k[0].Class, m.Running().Scope)
	})
	meant := slices.DeleteFunc(slices.Clone(found), func(k kind) bool {
		return !slices.ContainsFunc(c.Args, func(arg heap.Value) bool {
			return m.CellOf(arg) != nil && holds.IsMeantFor(k[0].Method.Func, slices.Index(c.Args, arg), interp.ClassOf(m.CellOf(arg)))
		})
	})
	if len(meant) > 0 {
		return meant, false
	}
	return found, true
}

func (m *searcher) fits(fn *ir.Func, c *interp.Invocation) bool {
	for i, p := range fn.Params[:min(len(fn.Params), len(c.Args))] {
		if p.Type == nil || p.Variadic {
			continue
		}
		if p.Type.Mask&m.TypesHere(c.Args[i]) == 0 {
			return false
		}
		if arg := m.CellOf(c.Args[i]); arg != nil && arg.Types == heap.TObject && p.Type.Class != "" && !p.Type.Hinted {
			if wanted := m.facts.Index.Class(p.Type.Class, fn.File); wanted != nil && m.IsInstance(m.Deref(c.Args[i]), wanted.Key, wanted) == interp.No {
				return false
			}
		}
	}
	return true
}
