package escape

import (
	"slices"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// question is what a tracer looks out for.
type question uint8

const (
	isBound  question = iota
	outlives          // the closure gets to a holder that its object does not own
)

// outcome is how far the value has got, from best to worst.
type outcome uint8

const (
	contained outcome = iota // every use was followed
	lost                     // some went where the tracer does not follow
	unseen                   // some went to code that is not in the workspace
	reached                  // the answer to the question is yes
)

// taint marks a value that may be the traced one or hold it, by where the function got it.
type taint uint8

const (
	given taint = 1 << iota // from its caller, so only that caller gets it back
	kept                    // from anywhere else, so any caller may
)

// maxSteps bounds the instructions that one question reads. Past it the fix is withheld.
const maxSteps = 200_000

type variable struct {
	fn   *ir.Func
	slot ir.Operand
}

type member struct {
	class *index.Class
	name  string
}

// tracer reads the functions that may see a value again and again, until it learns nothing new.
type tracer struct {
	index     *index.Index
	asks      question
	closure   *ir.Func       // the traced value
	isOpen    bool           // users outside the workspace may call, and extend, what is not private or final
	owners    []*index.Class // the classes that the closure's $this may have
	ownerCode map[*ir.Class]bool

	active       []*ir.Func
	isActive     map[*ir.Func]bool
	variables    map[variable]taint
	props        map[string]bool
	results      map[string]taint  // by the function's name in lower case, without its namespace
	ownerGetters map[string]bool   // those of the results that come from the owner's own methods
	searched     map[member]bool   // the members whose readers are active
	stores       map[*ir.Func]bool // it puts what it is given in its $this
	// A holder is owned if it must only be given new objects, whose every alias is then known.
	ownedVariables   map[variable]bool
	ownedProps       map[string]bool
	helpers          map[*index.Class]bool // the classes of those objects
	hasBuiltinHelper bool                  // any method of a helper may return the value

	bindsUnknown bool // what has been read binds some closure from elsewhere
	changed      bool
	outcome      outcome
}

func newTracer(x *index.Index, asks question, owner *ir.Class) *tracer {
	t := &tracer{
		index: x, asks: asks, ownerCode: map[*ir.Class]bool{},
		isActive: map[*ir.Func]bool{}, variables: map[variable]taint{}, props: map[string]bool{}, results: map[string]taint{},
		ownerGetters: map[string]bool{}, searched: map[member]bool{},
		stores: map[*ir.Func]bool{}, ownedVariables: map[variable]bool{}, ownedProps: map[string]bool{}, helpers: map[*index.Class]bool{},
	}
	if owner != nil {
		t.owners = x.Family(x.Link(owner))
	}
	for _, fn := range x.CodeOf(t.owners...) {
		t.ownerCode[fn.Class] = true
	}
	return t
}

// run reads on until the outcome is worse than a limit, or final.
func (t *tracer) run(limit outcome) outcome {
	t.changed = true
	for steps := 0; t.changed; {
		t.changed = false
		for i := 0; i < len(t.active); i++ {
			if steps += len(t.active[i].Code); steps > maxSteps {
				t.note(unseen)
			}
			if t.outcome > limit {
				return t.outcome
			}
			t.read(t.active[i])
		}
	}
	return t.outcome
}

func (t *tracer) note(o outcome) { t.outcome = max(t.outcome, o) }

// learn adds to a set, and reports whether that is news.
func learn[K comparable](t *tracer, set map[K]bool, key K) bool {
	if set[key] {
		return false
	}
	set[key], t.changed = true, true
	return true
}

func (t *tracer) activate(funcs ...*ir.Func) {
	for _, fn := range funcs {
		if fn.Flags&syntax.Damaged != 0 || fn.Traits&ir.TooLarge != 0 {
			t.note(unseen)
		} else if fn.Code != nil && learn(t, t.isActive, fn) {
			t.active = append(t.active, fn)
		}
	}
}

// isExposed reports whether a user outside the workspace can use a member of a class.
func (t *tracer) isExposed(class *index.Class, member syntax.Flags) bool {
	return t.isOpen && (class == nil || member&(syntax.Private|syntax.Protected) == 0 || mayBeExtended(class, member))
}

// mayBeExtended reports whether a class that is yet to be written can share a member.
func mayBeExtended(class *index.Class, member syntax.Flags) bool {
	return class.Flags&syntax.Trait != 0 || member&syntax.Private == 0 && !class.IsFinal()
}

// isHelper reports whether a function runs on an object that the owner must own, so that only traced code calls it.
func (t *tracer) isHelper(fn *ir.Func) bool {
	return t.asks == outlives && fn.Class != nil && !t.ownerCode[fn.Class]
}

func (t *tracer) taintVariable(fn *ir.Func, slot ir.Operand, with taint) {
	v := variable{fn, slot}
	if t.variables[v]&with == with {
		return
	}
	t.variables[v] |= with
	t.changed = true
	if t.activate(fn); hasAliases(fn, slot) {
		t.note(lost)
	}
	if fn.Traits&ir.IsGenerator != 0 && t.asks == outlives && (!t.ownerCode[fn.Class] || fn.IsStatic()) {
		t.returns(fn, with) // the generator holds its variables, and not the owner
	}
}

var scopeReaders = []string{"compact", "get_defined_vars", "func_get_args", "func_get_arg"}

// hasAliases reports whether a variable may be reached other than by its name in its function.
func hasAliases(fn *ir.Func, slot ir.Operand) bool {
	if i := int(slot - ir.FirstVar); i >= 0 && i < len(fn.Params) && fn.Params[i].ByRef ||
		slices.ContainsFunc(fn.Captures, func(c ir.Capture) bool { return c.ByRef && c.Inner == slot }) {
		return true
	}
	if fn == fn.File.Main && slices.ContainsFunc(fn.File.Funcs, func(other *ir.Func) bool { return flow.NamesGlobal(other, fn.VarName(slot)) }) {
		return true
	}
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		switch in.Op {
		case ir.Bind, ir.MakeRef:
			return in.C == slot && slot != ir.ThisSlot
		case ir.Global, ir.Static:
			return in.B == slot
		case ir.Closure:
			return flow.Shares(fn, in, slot)
		case ir.InitCall:
			return slot != ir.ThisSlot && slices.Contains(scopeReaders, fn.Lower(in.C))
		case ir.Include: // a script includes declarations; a function includes templates
			return fn != fn.File.Main
		case ir.Unknown:
			return in.B == slot || in.X&ir.Unbounded != 0
		default:
			return in.Op == ir.StepVar
		}
	})
}
