package growth

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// Once a pass has left something in a holder, the calls that may take it out are followed. This file says which those are.

// stake is a link on the way from what lasts down to a holder. To let go of its owner empties a holder too.
type stake struct {
	holds.Stake
	cutters []*ir.Func // the functions whose own code may cut it, if those are known
}

// lookout is a stake of something that has grown, with the functions that are nearest to its cutters.
type lookout struct {
	stake
	near map[*ir.Func]bool
}

func (m *runner) stakesOf(way []heap.Loc) (stakes []stake) {
	add := func(reach holds.Reach, name string, cutters []*ir.Func) {
		stakes = append(stakes, stake{holds.Stake{Reach: reach, Property: holds.NameOf(name)}, cutters})
	}
	if table := m.engineTableAt(way); table != "" {
		var cutters []*ir.Func
		for _, name := range builtins.Emptiers(table) {
			cutters = append(cutters, m.index.Callers(name)...)
		}
		add(holds.IsStatic, table, cutters)
		return stakes
	}
	reach := holds.Anywhere
	if static := m.staticAt(way); static.Name != "" {
		var cutters []*ir.Func
		for _, s := range m.program.shrinkersOf(static) {
			cutters = append(cutters, s.Func)
		}
		if reach |= holds.InStatics; cutters != nil {
			add(holds.IsStatic, static.Name, cutters)
		}
	}
	for _, loc := range way {
		if c := m.Get(loc.Cell); c.IsObject() && !interp.IsClosure(c) {
			name := propertyAt(c, loc.At)
			if cutters, mayBeCut := m.rewritersOf(interp.ClassOf(c), name); mayBeCut {
				add(reach, name, cutters)
			}
		}
	}
	return stakes
}

func propertyAt(c *heap.Cell, at int32) string { return heap.PropertyName(keyAt(c, int(at)).S) }

// rewritersOf is false for a property that is only ever set up and added to. A summary cannot tell it from its namesakes.
func (m *runner) rewritersOf(class *index.Class, name string) (code []*ir.Func, mayBeRewritten bool) {
	if class == nil || class.Prop(name, nil) == nil {
		return m.index.Writers(name), true
	} else if class.Prop(name, nil).File.Path == "" {
		return nil, true
	}
	for _, write := range m.program.rewritesOf(class.Prop(name, nil)) {
		code = append(code, write.Func)
	}
	return code, code != nil
}

// rewritesOf returns the writes to a property that do more than set it up or add to it.
func (p *Program) rewritesOf(prop *index.Prop) []holds.Access {
	holder := p.Holds.Holder(prop)
	return slices.DeleteFunc(slices.Concat(holder.Removers, holder.Writers), func(write holds.Access) bool {
		return write.Kind == holds.Extends || write.IsLazy || write.Constructs()
	})
}

// staticAt returns the static or global that a way starts at. It has no name if the way starts at neither.
func (m *runner) staticAt(way []heap.Loc) interp.Static {
	loc := way[0]
	if act := m.frameAt(loc.Cell); act != nil && act.Fn.Traits&ir.IsScript != 0 {
		if loc.At == ir.TableSlot && len(way) > 1 { // the script does not name it itself
			return interp.Static{Name: keyAt(m.Get(way[1].Cell), int(way[1].At)).S}
		}
		return interp.Static{Name: act.Fn.VarName(loc.At)}
	}
	return m.StaticAt(loc.Cell)
}

func (m *runner) watch(r reading) {
	m.hasGrown = true
	m.hasGrownStub = m.hasGrownStub || r.newest.isInStub
	for _, s := range m.stakesOf(r.place.way()) {
		if !slices.ContainsFunc(m.watched, func(l lookout) bool { return l.Stake == s.Stake && slices.Equal(l.cutters, s.cutters) }) {
			m.watched = append(m.watched, lookout{s, m.nearestCallers(s.cutters)})
		}
	}
}

// nearestCallers returns some functions, and the nearest of those from which calls lead to them.
func (m *runner) nearestCallers(functions []*ir.Func) map[*ir.Func]bool {
	left := len(functions) + maxNearCutters
	if m.thorough && m.job != nil {
		left = len(functions) + maxNearCutters*thoroughness
	}
	return m.program.withCallers(functions, func(*ir.Func) bool { left--; return left >= 0 }, nil)
}

// mayRemove does not go by the summary alone, since in a large program most functions lead to nearly all code.
func (m *runner) mayRemove(fn *ir.Func) bool {
	if len(m.watched) == 0 && len(m.gainEvents) == 0 {
		return false
	}
	summary := m.facts.Summary(fn)
	for i := range m.watched {
		if l := &m.watched[i]; summary.Clears(l.Stake) &&
			(l.near[fn] || l.cutters == nil && summary.ClearsByName(l.Stake) || m.thorough && !m.facts.IsTangled(fn)) {
			return true
		}
	}
	return len(m.gainEvents) > 0 && (fn.Outer != nil || slices.ContainsFunc(fn.Params, func(p ir.Param) bool { return p.ByRef })) &&
		summary.Clears(holds.Stake{Reach: holds.Anywhere, Property: holds.Hidden})
}

// mayRemoveByWiring reports whether a function may empty what has grown in a way that its summary does not show.
func (m *runner) mayRemoveByWiring(fn *ir.Func) bool {
	if !m.hasGrown || !m.nominees.has(fn, wired) {
		return m.resetting && m.Running().Fn == m.loop.Func && m.callsStub(fn)
	}
	for _, listener := range m.nominees.called {
		if m.mayRemove(listener) && m.leadsToHidden(fn, listener) {
			return true
		}
	}
	return m.nominees.has(fn, remover) || m.hasGrownStub && m.nominees.has(fn, stubRemover)
}

// unseenRemover returns a call that was left out, and may empty the holder itself.
func (m *runner) unseenRemover(g *Growth) (skip, bool) {
	_, name, _ := strings.Cut(g.FullName, "$")
	for _, call := range m.unfollowed {
		if g.Prop == nil && !g.IsStatic || slices.ContainsFunc(g.stakes, func(s holds.Stake) bool {
			return s.Property == holds.NameOf(cmp.Or(name, g.FullName)) && m.facts.Summary(call.callee).Clears(s)
		}) {
			return call, true
		}
	}
	return skip{}, false
}
