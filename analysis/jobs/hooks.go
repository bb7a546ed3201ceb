package jobs

import (
	"regexp"
	"slices"

	"zvalens/analysis/ir"
)

// isResetByHook reports whether a listener that the framework calls between jobs comes to empty a holder.
func (p *Program) isResetByHook(g *Growth) bool {
	if g.Job != nil && g.Job.methods == nil {
		return false // the user's own loop sends no such event
	}
	for fn := range p.withCallers(p.emptiersOf(g), func(fn *ir.Func) bool { return !p.isTest(fn) }) {
		if p.Reports(fn.File) && (isHook(fn) || p.isSubscribed(fn)) && (g.Job == nil || !slices.Contains(g.Job.methods, fn)) {
			return true
		}
	}
	return false
}

func (p *Program) emptiersOf(g *Growth) (emptiers []*ir.Func) {
	for _, link := range g.links {
		for _, write := range p.rewritesOf(link) {
			if write.Func != g.Write().Func {
				emptiers = append(emptiers, write.Func)
			}
		}
	}
	if g.static.Name != "" {
		for _, s := range p.shrinkersOf(g.static) {
			emptiers = append(emptiers, s.Func)
		}
	}
	return emptiers
}

func isBetweenJobs(event string) bool {
	return slices.ContainsFunc(betweenJobs, func(row string) bool { return isNamed(event, row) })
}

// isHook goes by the type of a function's first parameter, or by the call that a closure is given to.
func isHook(fn *ir.Func) bool {
	if len(fn.Params) > 0 && fn.Params[0].Type != nil && isBetweenJobs(fn.Params[0].Type.Class) {
		return true
	}
	for pc := int32(0); fn.Outer != nil && int(pc) < len(fn.Outer.Code); pc++ {
		outer := fn.Outer
		if call := &outer.Code[pc]; call.Op != ir.Call {
			continue
		} else if last, _ := definition(outer, argument(outer, pc, int(call.C)-1), pc); last == nil || last.Op != ir.Closure || outer.File.Funcs[last.B] != fn {
			continue
		}
		init, _ := initOf(outer, pc)
		isQueue := init.Op == ir.InitStatic && ir.IsConst(init.B) && outer.Lower(init.B) == queueFacade
		return isQueue && isAmong(outer.CalleeName(*init), queueHooks) || isBetweenJobs(classNameIn(outer, argument(outer, pc, 0), pc))
	}
	return false
}

// isSubscribed reports whether a class's list of subscriptions gives a method such an event. The list's keys are
// constants of classes that may be absent, so its text is read.
func (p *Program) isSubscribed(fn *ir.Func) bool {
	if fn.Class == nil || fn.Outer != nil {
		return false
	}
	list := p.world.Index.Link(fn.Class).Method(subscriptions)
	if list == nil || list.Func == nil {
		return false
	}
	entry := regexp.MustCompile(`(` + subscribedBetweenJobs + `)['"]?\s*=>[\s\[]*['"]` + regexp.QuoteMeta(fn.Name) + `['"]`)
	return entry.Match(p.world.Text(list.Func.File)[list.Func.Start:list.Func.End])
}
