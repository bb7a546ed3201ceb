package search

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// guide knows, from the summaries, which instructions and calls can have a part in the root's rings.
type guide struct {
	facts            holds.Facts
	query            Query
	own              *holds.Plan
	last             int32         // the root's last instruction that can start anything
	onward           []interp.Spot // the calls that lead down the query's Through
	callees          map[*ir.Func]*followed
	hasWantedClosure bool
	atStake          []holds.Stake       // those of watched, in order
	watched          map[holds.Name]bool // the properties that such rings go through
}

// followed is a callee, with all the links that have been wanted of it.
type followed struct {
	wanted  []holds.Link
	planned int // how many of them its plan is for
	plan    *holds.Plan
	entered bool
}

func newGuide(facts holds.Facts, query Query) guide {
	g := guide{facts: facts, query: query, callees: map[*ir.Func]*followed{}, watched: map[holds.Name]bool{}}
	if query.Through == nil {
		g.own = facts.OwnPlan(query.Root)
		g.adopt(g.own)
		g.last = g.own.Last
		return g
	}
	g.own = holds.EmptyPlan()
	caller := query.Root
	for _, fn := range query.Through {
		for _, call := range facts.Callers(fn) {
			if call.Func == caller {
				g.onward = append(g.onward, interp.Spot{Func: caller, PC: call.PC})
			}
			if call.Func == caller && caller == query.Root {
				g.last = max(g.last, caller.EndOfLoopsAround(call.PC))
			}
		}
		caller = fn
	}
	g.callee(caller).plan = facts.OwnPlan(caller)
	g.adopt(g.callee(caller).plan)
	return g
}

// leadsOnward reports whether some instructions of a function have a call of the next one of the query's Through.
func (g *guide) leadsOnward(fn *ir.Func, start, end int32) bool {
	return slices.ContainsFunc(g.onward, func(call interp.Spot) bool { return call.Func == fn && start <= call.PC && call.PC < end })
}

func (g *guide) callee(fn *ir.Func) *followed {
	if g.callees[fn] == nil {
		g.callees[fn] = &followed{}
	}
	return g.callees[fn]
}

func (g *guide) adopt(plan *holds.Plan) {
	for _, name := range plan.Properties {
		g.watch(name)
	}
	for closure, wanted := range plan.Closures() {
		g.want(closure, wanted)
		g.hasWantedClosure = true
	}
}

func (g *guide) watch(property holds.Name) {
	if !g.watched[property] {
		g.watched[property], g.atStake = true, append(g.atStake, holds.Stake{Property: property})
	}
}

func (g *guide) want(fn *ir.Func, links []holds.Link) {
	f := g.callee(fn)
	for _, link := range links {
		if !slices.Contains(f.wanted, link) {
			f.wanted = append(f.wanted, link)
		}
	}
}

// isWanted reports whether a ring needs something of a closure.
func (g *guide) isWanted(closure *ir.Func) bool {
	return closure != nil && closure.Outer != nil && g.callees[closure] != nil && len(g.callees[closure].wanted) > 0
}

// enter gets the plan of a callee ready, and returns the steps that running it adds to the budget.
func (g *guide) enter(fn *ir.Func) (steps int) {
	f := g.callee(fn)
	if isMaker := len(g.query.Through) > 0 && fn == g.query.Through[len(g.query.Through)-1]; len(f.wanted) > f.planned && !isMaker {
		f.plan, f.planned = g.facts.PlanFor(fn, f.wanted), len(f.wanted)
		g.adopt(f.plan)
	}
	if !f.entered {
		f.entered, steps = true, stepsFor(fn)
	}
	return steps
}

// user returns the innermost activation of the user's code: a model acts for the instruction that called it.
func (m *searcher) user() *interp.Activation {
	act := m.Running()
	for act.Parent != nil && interp.IsModel(act.Fn) {
		act = act.Parent
	}
	return act
}

func (m *searcher) planOf(act *interp.Activation) *holds.Plan {
	if act == m.Outermost() {
		return m.own
	} else if f := m.callees[act.Fn]; f != nil {
		return f.plan
	}
	return nil
}

// matters reports whether the current instruction may have a part in a ring.
func (m *searcher) matters() bool {
	act := m.user()
	return m.planOf(act).Matters(act.PC)
}
