package jobs

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// Lifetime says that the objects of a class last as long as the process. The zero Lifetime says that this is not known.
type Lifetime struct {
	Evidence string // it follows the class's name: "is a singleton of the container"
	Shared   bool   // all code that is given one has the same one
}

// LifetimeOf returns how long the objects of a class live.
func (p *Program) LifetimeOf(class *index.Class) Lifetime { return p.lifetimeOf(class, nil) }

func (p *Program) lifetimeOf(class *index.Class, asking []*index.Class) Lifetime {
	if class == nil || class.Decl == nil || class.Builtin != nil || slices.Contains(asking, class) {
		return Lifetime{}
	}
	if known, ok := p.lifetimes.Load(class); ok && asking == nil {
		return known.(Lifetime)
	}
	lifetime := p.SharedLifetime(class)
	if !lifetime.Shared {
		lifetime.Evidence = p.whereMade(class, append(asking, class))
	}
	if asking == nil {
		p.lifetimes.Store(class, lifetime)
	}
	return lifetime
}

// SharedLifetime asks the settings and the containers.
func (p *Program) SharedLifetime(class *index.Class) Lifetime {
	if class.Decl == nil || class.Builtin != nil {
		return Lifetime{}
	}
	service, isShared := p.WiringOf(class.Decl.File).SharedAs(class)
	return Lifetime{service.Evidence, isShared}
}

// SharedService returns the service of a class whose one object a run calls for each job.
func (p *Program) SharedService(class *index.Class, unit string) wiring.Service {
	if service, isShared := p.WiringOf(class.Decl.File).SharedAs(class); isShared {
		return service
	}
	return wiring.Service{ID: class.Key, Class: class, Evidence: "is reused for every " + unit}
}

// whereMade returns the evidence that each place which makes an object of a class makes it once, or "".
func (p *Program) whereMade(class *index.Class, asking []*index.Class) (evidence string) {
	if class.IsAbstract() || class.HasHeirs {
		return ""
	}
	makers := p.makersOf(class)
	for _, fn := range class.Methods() {
		if !slices.Contains(makers, fn) {
			makers = append(makers, fn)
		}
	}
	for _, fn := range makers {
		p.Holds.Poll()
		for pc, in := range fn.Code {
			name := fn.CalleeName(in)
			isOwn := (name == "self" || name == "static") && fn.Class != nil && class.Is(fn.Class.Key)
			if in.Op != ir.InitNew || name != class.Key && !isOwn {
				continue
			}
			if evidence = p.madeOnce(fn, int32(pc), asking); evidence == "" {
				return ""
			}
		}
	}
	return evidence
}

func (p *Program) madeOnce(fn *ir.Func, pc int32, asking []*index.Class) string {
	if fn.EndOfLoopsAround(pc) > pc {
		return ""
	}
	for _, l := range p.loopsOf(fn) {
		if pc < l.Top && l.Rows == nil {
			return "is made once, before the loop in " + fn.ShortName()
		}
	}
	step, root := destinationOf(fn, pc)
	switch {
	case step == nil && slices.Contains(fn.Lasting, root), step != nil && step.Op == ir.StepStatic:
		return "is made once, and kept in a static by " + fn.ShortName()
	case root == ir.ThisSlot && step != nil && fn.IsConstructor() && fn.Class != nil:
		if owner := p.World.Index.Link(fn.Class); p.lifetimeOf(owner, asking).Evidence != "" {
			return "is made once, with the " + owner.Label()
		}
	case root == ir.None && fn.IsStatic() && fn.Outer == nil && fn.Traits&ir.ReturnsValue != 0 && len(asking) < maxFactories: // a factory
		return p.calledOnce(p.CallersOf(fn), append(asking, nil))
	}
	return ""
}

func (p *Program) calledOnce(callers []holds.Caller, asking []*index.Class) (evidence string) {
	for _, caller := range callers {
		if evidence = p.madeOnce(caller.Func, caller.PC, asking); evidence == "" {
			return ""
		}
	}
	return evidence
}

// destinationOf returns the one step, if any, and the root of the place that an instruction's statement assigns to.
func destinationOf(fn *ir.Func, pc int32) (step *ir.Instr, root ir.Operand) {
	for ; int(pc) < len(fn.Code) && fn.Code[pc].Op != ir.Stmt; pc++ {
		if in := &fn.Code[pc]; in.Op == ir.Assign {
			switch steps := fn.Steps(pc); len(steps) {
			case 0:
				return nil, in.C
			case 1:
				if steps[0].Op != ir.StepDim {
					return &steps[0], in.C
				}
			}
			return nil, ir.ClosureSlot
		}
	}
	return nil, ir.None
}
