package growth

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// Unattended returns what grows when a function is called again and again, though no job is seen to do that.
// It must add to a static, to one of the engine's tables, or to an object that lives for the process.
func (p *Program) Unattended(fn *ir.Func) ([]*Growth, error) {
	if fn.Outer != nil && addsTo(fn, ir.ThisSlot) && !p.IsTest(fn) {
		return p.repeated(fn, func() ([]*Growth, error) { return p.runListener(fn) })
	}
	if fn.Outer != nil || fn.Name == "" || fn.Code == nil || fn.Class != nil && fn.Class.Key[0] == '@' || strings.EqualFold(fn.Name, "__destruct") {
		return nil, nil
	}
	addsToObject, addsToStatic, callsStub := addsTo(fn, ir.ThisSlot), addsTo(fn, ir.None), p.callsEngineStub(fn)
	if !addsToObject && !addsToStatic && !callsStub || p.IsTest(fn) {
		return nil, nil
	}
	return p.repeated(fn, func() ([]*Growth, error) {
		w := writer{Func: fn}
		if addsToObject && !fn.IsConstructor() && p.Holds.Summary(fn).Extends&(holds.AtReceiver|holds.AtReceiver.Deeper()) != 0 {
			w.owner, w.role = p.ownerOf(fn)
		}
		if w.owner == nil && !callsStub && (!addsToStatic || p.Holds.Summary(fn).Extends&holds.InStatics == 0) {
			return nil, nil
		}
		return p.repeat([]*ir.Func{fn}, w)
	})
}

// runListener returns what grows in the object of a closure that a package registers as a listener.
func (p *Program) runListener(fn *ir.Func) ([]*Growth, error) {
	job := p.Subscription(fn)
	if job == nil || p.JobOf(fn, -1) != nil {
		return nil, nil
	}
	growths, err := p.run(plan{root: job.Func, loop: callbackDriver(job.Triggers), job: job})
	for _, g := range growths {
		g.Job, g.Lifetime = nil, job.Func.ShortName()+"() registers a listener that holds its object."
	}
	return slices.DeleteFunc(growths, func(g *Growth) bool { return g.Write().Func != fn || g.Prop == nil || len(p.rewritesOf(g.Prop)) > 0 }), err
}

// writer is a function that may add to something, with the object that it is called on.
type writer struct {
	*ir.Func
	owner *index.Class // nil unless that lasts
	role  jobs.Role    // if only its place in a package says so
}

// ownerOf returns the class of a method if its objects last, and the method may keep something by the way.
func (p *Program) ownerOf(fn *ir.Func) (*index.Class, jobs.Role) {
	class := p.World.Index.Link(fn.Class)
	if p.SharedLifetime(class).Shared {
		return class, jobs.Role{}
	}
	if role := p.RoleOf(class); role.Evidence != "" && p.JobOf(fn, -1) == nil && (role.IsPassive || p.hasMemo(fn) || slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return makesKey(fn, in) })) {
		return class, role
	}
	return nil, jobs.Role{}
}

// makesKey reports whether an instruction may give a number or a text that no caller has chosen.
func makesKey(fn *ir.Func, in ir.Instr) bool {
	return in.Op == ir.Modify && in.B == ir.None && in.C < ir.FirstVar || in.Op == ir.InitCall && (chances[fn.CalleeName(in)] || objectNumbers[fn.CalleeName(in)])
}

func (p *Program) callsEngineStub(fn *ir.Func) bool {
	return fn.Traits&ir.MakesCalls != 0 && slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.InitMethod && p.WiringOf(fn.File).KeepsInEngine(fn.CalleeName(in))
	})
}

// isFilledOnPurpose reports whether the users of a package's object ask for what it keeps, or the package itself takes that out again.
func (p *Program) isFilledOnPurpose(g *Growth, w writer) bool {
	write := g.Write()
	if w.role.Evidence == "" || g.IsStatic {
		return false
	} else if g.Prop == nil || slices.ContainsFunc(p.rewritesOf(g.Prop), func(a holds.Access) bool { return a.Func != w.Func && p.isInUse(a.Func) }) {
		return true
	}
	return !p.isMemo(write.Func, write.PC) && !hasOwnKey(g) && !w.role.IsPassive
}

// isInUse reports whether an object calls one of its methods itself, or a kernel does. Whether other code ever does is not known.
func (p *Program) isInUse(fn *ir.Func) bool {
	return fn.Outer != nil || slices.ContainsFunc(p.CallersOf(fn), func(c holds.Caller) bool { return c.Func.Class == fn.Class && isNoDestructor(c) }) ||
		fn.Class != nil && wiring.IsReset(p.World.Index.Link(fn.Class), fn)
}

// hasOwnKey reports whether a map's keys are made up by the code that fills it.
func hasOwnKey(g *Growth) bool {
	return g.Kind == Map && g.Source > FromInput && (g.Source != FromIdentity || len(g.Chain) > 1)
}

// isRegistration reports whether a function merely keeps what it is given, under a name or in a service: that is how a program is set up.
func (p *Program) isRegistration(g *Growth) bool {
	write := g.Write()
	fn, in := write.Func, &write.Func.Code[write.PC]
	if g.IsStatic && g.Always || hasOwnKey(g) || p.isMemo(fn, write.PC) {
		return false
	}
	isParameter := func(o ir.Operand) bool {
		slot := flow.VariableIn(fn, o, write.PC)
		return slot >= ir.FirstVar && int(slot-ir.FirstVar) < len(fn.Params)
	}
	holder, steps := holderAt(fn, write.PC)
	value, _ := flow.Maker(fn, in.B, write.PC)
	isNamedRecord := value != nil && value.Op == ir.AddElement && len(steps) > 0 && isParameter(steps[len(steps)-1].B) && !looksUp(fn, holder, write.PC)
	return !answers(fn) && (g.Kind == Listeners || in.Op == ir.Assign && (isParameter(in.B) || isNamedRecord))
}

// planOfWriter returns a plan like another, which calls the first of a chain of functions and follows the rest.
func (p *Program) planOfWriter(chain []*ir.Func, like plan) plan {
	like.loop = driverOf(p.World.Index.ScopeOf(chain[0]), chain[0], false)
	like.root, like.leading, like.onlyWays = like.loop.Func, chain, true
	return like
}

// repeat calls the first of a chain of functions again and again, and then its callers: they may guard it, or clean up after it.
func (p *Program) repeat(chain []*ir.Func, w writer) ([]*Growth, error) {
	fn := chain[0]
	todo := p.planOfWriter(chain, plan{shared: w.owner, role: w.role.Evidence})
	todo.isMeant = func(g *Growth) bool {
		return g.Write().Func != w.Func || !g.IsStatic && p.isRegistration(g) || p.isFilledOnPurpose(g, w) || p.hasEmptierInUse(g) || p.isEmptiedBetweenJobs(g)
	}
	run, growths := p.runOnce(todo)
	err := run.err
	confirmed := func() []*Growth {
		growths = p.confirm(todo, slices.DeleteFunc(growths, p.isRegistration))
		if len(growths) > 0 && run.hasSwitch {
			p.markSwitched(todo, growths)
		}
		return growths
	}
	if len(growths) == 0 || len(chain) > maxCallerDepth {
		return confirmed(), err
	}
	isOpen := fn.Class != nil && fn.Flags&(syntax.Private|syntax.Protected) == 0 && p.IsPackage(fn.File) && p.hasMemo(w.Func) // to input that the package never gives it
	if isOpen && p.JobOf(fn, -1) == nil {
		return confirmed(), err
	}
	callers := slices.DeleteFunc(p.CallersOf(fn), func(c holds.Caller) bool {
		return slices.Contains(chain, c.Func) || c.ByName && fn.IsStatic() || !isNoDestructor(c)
	})
	if len(callers) == 0 && fn.Flags&syntax.Private == 0 {
		return confirmed(), nil
	}
	slices.SortStableFunc(callers, func(a, b holds.Caller) int { return costOfTrying(a) - costOfTrying(b) })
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
			above, err := p.repeat(append([]*ir.Func{outer}, chain...), w)
			if len(above) > 0 {
				return above, nil
			}
			undecided = cmp.Or(undecided, err)
		}
	}
	return nil, undecided
}

// markSwitched runs a plan again with each static switch as it is declared, to see which holders grow only once one is turned.
func (p *Program) markSwitched(todo plan, growths []*Growth) {
	todo.keepsSwitches = true
	run, still := p.runOnce(todo)
	for _, g := range growths {
		g.NeedsSwitch = run.err == nil && !slices.ContainsFunc(still, func(other *Growth) bool { return other.Write() == g.Write() })
	}
}

// costOfTrying orders callers, since the first under which a holder grows settles it. One that gives only constants seldom does.
func costOfTrying(caller holds.Caller) int {
	fn := caller.Func
	for i := 0; fn.Code[caller.PC].Op == ir.Call && i < int(fn.Code[caller.PC].C); i++ {
		if flow.ConstantIn(fn, flow.Argument(fn, caller.PC, i), caller.PC) == ir.None {
			return len(fn.Code)
		}
	}
	return len(fn.Code) + ir.MaxInstructions
}

var containerAdders = wiring.WordsOf("attach enqueue push append insert")

// addsTo reports whether a function's own code may add to a property of $this or, for None, to a static or a table of the engine.
func addsTo(fn *ir.Func, root ir.Operand) bool {
	isRooted := func(in *ir.Instr) bool {
		return in.C == root || root == ir.None && slices.Contains(fn.Lasting, in.C)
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
			if receiver, _ := flow.Maker(fn, in.B, pc); containerAdders[fn.CalleeName(*in)] && receiver != nil && isRooted(receiver) {
				return true
			}
		case ir.InitCall:
			if row := builtins.HoldingOf(fn.Lower(in.C)); root == ir.None && row != nil && row.Holder == builtins.Engine && !row.LetsGo {
				return true
			}
		}
	}
	return false
}

// isBuiltOnItself reports whether the statement of an assignment reads the place that it assigns to.
func isBuiltOnItself(fn *ir.Func, pc int32) bool {
	start, _ := flow.StatementAround(fn, pc)
	place, steps := fn.Code[pc].C, fn.Steps(pc)
	for at := start; at < pc; at++ {
		in := &fn.Code[at]
		isRead := (in.Op == ir.Read && in.X&ir.Quiet == 0 || in.Op == ir.Send) && flow.SamePlace(fn, at, pc)
		if isRead || len(steps) == 0 && in.Op != ir.Read && in.B == place {
			return true
		}
	}
	return false
}

// isEmptiedBetweenJobs reports whether a listener that some worker calls comes to empty a holder that no job is seen to fill.
func (p *Program) isEmptiedBetweenJobs(g *Growth) bool {
	listeners := p.WiringOf(g.Write().Func.File).BetweenJobs()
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
	isReached := false
	p.withCallers(emptiers, func(fn *ir.Func) bool {
		isReached = isReached || slices.Contains(listeners, fn)
		return !isReached && !p.IsTest(fn)
	}, nil)
	return isReached
}
