package jobs

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// Once a pass has left something in a holder, the calls that may take it out are followed. This file says which those are.

// wayOrSlot returns the links down to a holder, which are its own slot if no way to it was recorded.
func (r reading) wayOrSlot() []heap.Loc {
	if r.way == nil {
		return []heap.Loc{r.loc}
	}
	return r.way
}

// stakesOf lists each link from what lasts down to a holder, since letting go of its owner empties it too.
func (m *runner) stakesOf(r reading) (stakes []holds.Stake) {
	if r.table != "" {
		return []holds.Stake{{Reach: holds.IsStatic, Property: holds.NameOf(r.table)}}
	}
	way, reach := r.wayOrSlot(), holds.Anywhere
	if static := m.staticAt(way[0]); static.Name != "" {
		if reach |= holds.InStatics; len(m.program.shrinkersOf(static)) > 0 {
			stakes = append(stakes, holds.Stake{Reach: holds.IsStatic, Property: holds.NameOf(static.Name)})
		}
	}
	for _, loc := range way {
		if c := m.Get(loc.Cell); c.IsObject() && !interp.IsClosure(c) {
			if name, _, _ := strings.Cut(c.Keys[loc.At].S, "\x00"); m.mayBeRewritten(interp.ClassOf(c), name) {
				stakes = append(stakes, holds.Stake{Reach: reach, Property: holds.NameOf(name)})
			}
		}
	}
	return stakes
}

// mayBeRewritten is false for a property that is only ever set up and added to. A summary cannot tell it from its namesakes.
func (m *runner) mayBeRewritten(class *index.Class, name string) bool {
	if class == nil || class.Prop(name, nil) == nil || class.Prop(name, nil).File.Path == "" {
		return true
	}
	return len(m.program.rewritesOf(class.Prop(name, nil))) > 0
}

// rewritesOf returns the writes to a property that do more than set it up or add to it.
func (p *Program) rewritesOf(prop *index.Prop) []holds.Access {
	holder := p.holds.Holder(prop)
	return slices.DeleteFunc(slices.Concat(holder.Removers, holder.Writers), func(write holds.Access) bool {
		return write.Kind == holds.Extends || write.IsLazy || write.Constructs()
	})
}

// staticAt returns the static or global that a slot is. It has no name if the slot is neither.
func (m *runner) staticAt(loc heap.Loc) interp.Static {
	if act := m.frameAt(loc.Cell); act != nil && act.Fn.Traits&ir.IsScript != 0 {
		return interp.Static{Name: act.Fn.VarName(loc.At)}
	}
	return m.StaticAt(loc.Cell)
}

func (m *runner) watch(r reading) {
	m.hasGrown = true
	for _, stake := range m.stakesOf(r) {
		if !slices.Contains(m.watched, stake) {
			m.watched = append(m.watched, stake)
		}
	}
}

func (m *runner) mayRemove(fn *ir.Func) bool {
	summary := m.facts.Summary(fn)
	takesReference := fn.Outer != nil || slices.ContainsFunc(fn.Params, func(p ir.Param) bool { return p.ByRef })
	return slices.ContainsFunc(m.watched, summary.Clears) ||
		m.lastingGains > 0 && takesReference && summary.Clears(holds.Stake{Reach: holds.Anywhere, Property: holds.Hidden})
}

// mayRemoveByWiring reports whether a function may empty what has grown in a way that its summary does not show.
func (m *runner) mayRemoveByWiring(fn *ir.Func) bool {
	if !m.hasGrown || !m.nominees.wired[fn] {
		return m.resetting && m.Act.Fn == m.loop.fn && m.callsStub(fn)
	}
	for listener := range m.nominees.hidden {
		if m.mayRemove(listener) && m.nominees.leads(m.program, fn, listener) {
			return true
		}
	}
	return m.nominees.removers[fn]
}

// mayBeRemovedUnseen reports whether a call that was left out may empty the holder itself.
func (m *runner) mayBeRemovedUnseen(g *Growth) bool {
	return slices.ContainsFunc(m.unfollowed, func(summary *holds.Summary) bool {
		_, name, _ := strings.Cut(g.FullName, "$")
		return g.Prop == nil && !g.IsStatic || slices.ContainsFunc(g.stakes, func(stake holds.Stake) bool {
			return stake.Property == holds.NameOf(cmp.Or(name, g.FullName)) && summary.Clears(stake)
		})
	})
}
