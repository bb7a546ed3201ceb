package jobs

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// Unattended returns what grows when a function is called again and again, though no job is seen to do that.
// It must add to a static, to one of the engine's tables, or to an object that lives for the process.
func (p *Program) Unattended(fn *ir.Func) ([]*Growth, error) {
	if fn.Outer != nil || fn.Name == "" || fn.Code == nil || fn.Class != nil && fn.Class.Key[0] == '@' || strings.EqualFold(fn.Name, "__destruct") {
		return nil, nil
	}
	extends := p.holds.Summary(fn).Extends
	var shared *index.Class
	if extends&holds.AtReceiver != 0 && !fn.IsConstructor() && addsTo(fn, ir.ThisSlot) {
		if class := p.world.Index.Link(fn.Class); p.sharedLifetime(class).Shared {
			shared = class
		}
	}
	if shared == nil && (extends&holds.InStatics == 0 || !addsTo(fn, ir.None)) {
		return nil, nil
	}
	if p.isTest(fn) {
		return nil, nil
	}
	if known, ok := p.unattended.Load(fn); ok {
		return known.(Outcome).Growths, known.(Outcome).Err
	}
	growths, err := p.repeat([]*ir.Func{fn}, shared)
	p.holds.Poll()
	p.unattended.Store(fn, Outcome{Growths: growths, Err: err})
	return growths, err
}

// isRegistration reports whether a function merely keeps what it is given, under a name or in a service: that is how a program is set up.
func isRegistration(g *Growth) bool {
	write := g.Write()
	fn, in := write.Func, &write.Func.Code[write.PC]
	if g.IsStatic && g.Always {
		return false
	}
	isParameter := func(slot ir.Operand) bool { return slot >= ir.FirstVar && int(slot-ir.FirstVar) < len(fn.Params) }
	isMemo := fn.Traits&ir.ReturnsValue != 0 && slices.ContainsFunc(fn.Code, func(ret ir.Instr) bool { return ret.Op == ir.Return && ret.B != ir.ThisSlot && ret.B >= 0 })
	return !isMemo && (g.isCallback || in.Op == ir.Assign && isParameter(variableIn(fn, in.B, write.PC)))
}

// repeat calls the first of a chain of functions again and again, and then its callers: they may guard it, or clean up after it.
func (p *Program) repeat(chain []*ir.Func, shared *index.Class) ([]*Growth, error) {
	fn, writer := chain[0], chain[len(chain)-1]
	l := driverOf(p.world.Index.ScopeOf(fn), fn, false)
	todo := plan{root: l.fn, loop: l, shared: shared, leading: chain, onlyWays: true}
	growths, err := p.run(todo)
	growths = slices.DeleteFunc(growths, func(g *Growth) bool {
		return g.Write().Func != writer || !g.IsStatic && isRegistration(g) || p.hasEmptierInUse(g) || p.isEmptiedBetweenJobs(g)
	})
	confirmed := func() []*Growth { return p.confirm(todo, slices.DeleteFunc(growths, isRegistration)) }
	if len(growths) == 0 || len(chain) > maxCallerDepth {
		return confirmed(), err
	}
	callers := slices.DeleteFunc(p.callersOf(fn), func(c holds.Caller) bool { return slices.Contains(chain, c.Func) || c.ByName && fn.IsStatic() })
	if len(callers) == 0 && fn.Flags&syntax.Private == 0 {
		return confirmed(), nil
	}
	var tried []*ir.Func
	var undecided error
	for _, caller := range callers {
		switch outer := caller.Func; {
		case slices.Contains(tried, outer) || outer.Name == "" && outer.Outer == nil: // top-level code runs once
		case outer.Outer != nil || outer.Class != nil && outer.Class.Key[0] == '@' || len(tried) == maxCallersTried:
			if err == nil && len(chain) > 1 {
				return confirmed(), nil
			}
		default:
			tried = append(tried, outer)
			above, err := p.repeat(append([]*ir.Func{outer}, chain...), shared)
			if len(above) > 0 {
				return above, nil
			}
			undecided = cmp.Or(undecided, err)
		}
	}
	return nil, undecided
}

// addsTo reports whether a function's own code may add to a property of $this or, for None, to a static or a table of the engine.
func addsTo(fn *ir.Func, root ir.Operand) bool {
	isRooted := func(in *ir.Instr) bool {
		return in.C == root || root == ir.None && isStaticVariable(fn, in.C)
	}
	for pc := range int32(len(fn.Code)) {
		switch in := &fn.Code[pc]; in.Op {
		case ir.Assign, ir.Modify, ir.Bind:
			isElement := slices.ContainsFunc(fn.Steps(pc), func(step ir.Instr) bool { return step.Op == ir.StepDim })
			if isRooted(in) && (isElement || in.Op == ir.Modify && syntax.Op(in.X) == syntax.Concat || isBuiltOnItself(fn, pc)) {
				return true
			}
		case ir.Send:
			if before := &fn.Code[pc-1]; before.Op == ir.InitCall && holds.IsAdder(fn.Lower(before.C)) && isRooted(in) {
				return true
			}
		case ir.InitMethod:
			if receiver, _ := definition(fn, in.B, pc); isAmong(fn.CalleeName(*in), "attach enqueue push append insert") && receiver != nil && isRooted(receiver) {
				return true
			}
		case ir.InitCall:
			if row := engineTable(fn.Lower(in.C)); root == ir.None && row != nil && !row.LetsGo {
				return true
			}
		}
	}
	return false
}

// isBuiltOnItself reports whether the statement of an assignment reads the place that it assigns to.
func isBuiltOnItself(fn *ir.Func, pc int32) bool {
	start, _ := statementAround(fn, pc)
	place, steps := fn.Code[pc].C, fn.Steps(pc)
	for at := start; at < pc; at++ {
		in := &fn.Code[at]
		isRead := (in.Op == ir.Read && in.X&ir.Quiet == 0 || in.Op == ir.Send) && in.C == place && slices.EqualFunc(fn.Steps(at), steps, isSameStep)
		if isRead || len(steps) == 0 && in.Op != ir.Read && in.B == place {
			return true
		}
	}
	return false
}

// isEmptiedBetweenJobs reports whether a listener that some worker calls comes to empty a holder that no job is seen to fill.
func (p *Program) isEmptiedBetweenJobs(g *Growth) bool {
	listeners := p.wiredOf(g.Write().Func.File).BetweenJobs()
	if listeners == nil {
		return false
	}
	var emptiers []*ir.Func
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
	reaching := p.withCallers(emptiers, func(fn *ir.Func) bool { return !p.isTest(fn) }, nil)
	return slices.ContainsFunc(listeners, func(fn *ir.Func) bool { return reaching[fn] })
}
