package growth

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

// stakesOf lists each link from what lasts down to a holder, since letting go of its owner empties it too.
func (m *runner) stakesOf(way []heap.Loc) (stakes []holds.Stake) {
	if table := m.engineTableAt(way); table != "" {
		return []holds.Stake{{Reach: holds.IsStatic, Property: holds.NameOf(table)}}
	}
	reach := holds.Anywhere
	if static := m.staticAt(way); static.Name != "" {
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
	for _, stake := range m.stakesOf(r.place.way()) {
		if !slices.Contains(m.watched, stake) {
			m.watched = append(m.watched, stake)
		}
	}
}

func (m *runner) mayRemove(fn *ir.Func) bool {
	summary := m.facts.Summary(fn)
	takesReference := fn.Outer != nil || slices.ContainsFunc(fn.Params, func(p ir.Param) bool { return p.ByRef })
	return slices.ContainsFunc(m.watched, summary.Clears) ||
		len(m.gainEvents) > 0 && takesReference && summary.Clears(holds.Stake{Reach: holds.Anywhere, Property: holds.Hidden})
}

// mayRemoveByWiring reports whether a function may empty what has grown in a way that its summary does not show.
func (m *runner) mayRemoveByWiring(fn *ir.Func) bool {
	if !m.hasGrown || !m.nominees.wired[fn] {
		return m.resetting && m.Running().Fn == m.loop.Func && m.callsStub(fn)
	}
	for listener := range m.nominees.hidden {
		if m.mayRemove(listener) && m.nominees.leads(m.program, fn, listener) {
			return true
		}
	}
	return m.nominees.removers[fn] || m.hasGrownStub && m.nominees.stubRemovers[fn]
}

// unseenRemover returns a call that was left out, and may empty the holder itself.
func (m *runner) unseenRemover(g *Growth) (skip, bool) {
	_, name, _ := strings.Cut(g.FullName, "$")
	for _, call := range m.unfollowed {
		if g.Prop == nil && !g.IsStatic || slices.ContainsFunc(g.stakes, func(stake holds.Stake) bool {
			return stake.Property == holds.NameOf(cmp.Or(name, g.FullName)) && m.facts.Summary(call.callee).Clears(stake)
		}) {
			return call, true
		}
	}
	return skip{}, false
}
