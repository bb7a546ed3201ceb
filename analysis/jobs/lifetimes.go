package jobs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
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
	lifetime := p.sharedLifetime(class)
	if !lifetime.Shared && len(asking) < maxCallerDepth {
		lifetime.Evidence = p.whereMade(class, append(asking, class))
	}
	if asking == nil {
		p.lifetimes.Store(class, lifetime)
	}
	return lifetime
}

// sharedLifetime asks the settings and the containers.
func (p *Program) sharedLifetime(class *index.Class) Lifetime {
	switch service := p.serviceOf(class); {
	case class.Decl == nil || class.Builtin != nil || service.Unshared:
	case slices.ContainsFunc(p.ProjectOf(class.Decl.File).LongLived, func(name *regexp.Regexp) bool { return name.MatchString(class.Name) }):
		return Lifetime{"is long-lived, as zvalens.toml says", true}
	case p.binderOf(class) != nil:
		return Lifetime{"is a singleton, bound in " + ShortName(p.binderOf(class)), true}
	case service.Class == class.Key || service.Class != "" && !p.isMadeByCode(class), slices.ContainsFunc(sharedClasses, class.Is):
		return Lifetime{"is a service that the container shares", true}
	}
	return Lifetime{}
}

// isMadeByCode tells the messages and values of a folder of services from the services, which only the container makes.
func (p *Program) isMadeByCode(class *index.Class) bool {
	return len(p.makersOf(class)) > 0 || class.Flags&(syntax.Readonly|syntax.Enum) != 0
}

func (p *Program) serviceOf(class *index.Class) (service facts.Service) {
	if class.Decl == nil {
		return service
	}
	for _, s := range p.ProjectOf(class.Decl.File).Services {
		within := func(folder string) bool { return strings.HasPrefix(class.Decl.File.Path+"/", folder+"/") }
		if s.Class == class.Key || isNamed(class.Key, s.Class) && within(s.Folder) && !slices.ContainsFunc(s.Except, within) {
			service = s
		}
	}
	return service
}

func (p *Program) binderOf(class *index.Class) *ir.Func {
	return tableOf(p, &p.bindings, p.findBindings)[class.Key]
}

// findBindings lists the classes that a container is told to share, each with the function that tells it.
func (p *Program) findBindings() map[string]*ir.Func {
	bindings := map[string]*ir.Func{}
	for method := range strings.FieldsSeq(sharingMethods) {
		p.eachClassGivenTo(method, func(class string, fn *ir.Func) { bindings[class] = cmp.Or(bindings[class], fn) })
	}
	p.eachClassGivenTo(forgettingMethod, func(class string, fn *ir.Func) {
		if p.Reports(fn.File) && !p.isTest(fn) {
			delete(bindings, class)
		}
	})
	return bindings
}

func (p *Program) eachClassGivenTo(method string, visit func(class string, fn *ir.Func)) {
	for _, fn := range p.world.Index.Callers(method) {
		for pc := range int32(len(fn.Code)) {
			if fn.Code[pc].Op != ir.Call {
				continue
			}
			if init, _ := initOf(fn, pc); init.Op == ir.InitNew || fn.CalleeName(*init) != method {
				continue
			}
			for position := range 2 { // the name, and the class or factory
				if class := p.classGivenBy(fn, argument(fn, pc, position), pc); class != "" {
					visit(class, fn)
				}
			}
		}
	}
}

func (p *Program) classGivenBy(fn *ir.Func, o ir.Operand, pc int32) string {
	in, _ := definition(fn, o, pc)
	if in == nil || in.Op != ir.Closure {
		return classNameIn(fn, o, pc)
	}
	factory := fn.File.Funcs[in.B]
	for at, in := range factory.Code {
		if in.Op == ir.Return && in.B >= 0 {
			return p.declaredClass(factory, in.B, int32(at))
		}
	}
	return ""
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
		p.holds.Poll()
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
		if pc < l.top {
			return "is made once, before the loop in " + ShortName(fn)
		}
	}
	step, root := destinationOf(fn, pc)
	switch {
	case step == nil && isStaticVariable(fn, root), step != nil && step.Op == ir.StepStatic:
		return "is made once, and kept in a static by " + ShortName(fn)
	case root == ir.ThisSlot && step != nil && fn.IsConstructor() && fn.Class != nil:
		if owner := p.world.Index.Link(fn.Class); p.lifetimeOf(owner, asking).Evidence != "" {
			return "is made once, with the " + owner.Label()
		}
	case root == ir.None && fn.IsStatic() && fn.Outer == nil && fn.Traits&ir.ReturnsValue != 0 && len(asking) < maxCallerDepth: // a factory
		return p.calledOnce(p.callersOf(fn), append(asking, nil))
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

func isStaticVariable(fn *ir.Func, slot ir.Operand) bool {
	return slices.Contains(fn.Lasting, slot)
}
