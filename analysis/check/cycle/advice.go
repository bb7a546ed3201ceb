package cycle

import (
	"slices"
	"strings"

	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

func (c checker) cost(ring *search.Ring) string {
	weak := slices.ContainsFunc(ring.Edges, func(e search.Edge) bool { return e.Weak })
	text := "Only the cycle collector frees it"
	switch blind := blindSpotOf(ring.Edges, c.Engine); {
	case !c.Engine.Has(zend.Collects):
		text = "PHP " + c.Engine.Version() + " has no cycle collector: it stays until the request ends"
	case blind != nil && blind.until == 0:
		text = "Not even the cycle collector frees it: it never looks inside " + blind.noun
	case blind != nil:
		text = "On PHP " + c.Engine.Version() + " not even the cycle collector frees it: it never looks inside " + blind.noun
	case weak && !c.Engine.Has(zend.CollectsWeakMaps):
		text = "Before PHP 8.3 not even the cycle collector frees it while the WeakMap lives"
	case ring.Lost:
		text = "Nothing else holds it any more, and only the cycle collector frees it"
	}
	var effects []string
	if ring.Destructor != nil {
		effects = append(effects, ring.Destructor.Destructor.Owner.Label()+"::__destruct runs late")
	}
	if ring.Resource {
		effects = append(effects, "a resource that it holds stays open")
	}
	if len(effects) > 0 {
		text += ", so " + strings.Join(effects, " and ")
	}
	return text + "."
}

func methodName(fn *ir.Func) string {
	return ir.Unqualified(fn.Class.Name) + "::" + fn.Name
}

// holdsThisInVain reports whether an edge is the $this of a closure that never names it.
func holdsThisInVain(edge search.Edge) bool {
	return edge.From == search.FromClosure && edge.Key == "this" && edge.Code != nil && edge.Code.Outer != nil &&
		edge.Code.Traits&(ir.UsesThis|ir.DynamicScope) == 0
}

// advice names the edge to cut. It recommends no change that would break the workspace, and says what it asks of other users.
func (c checker) advice(edges []search.Edge, ring *search.Ring, cutter, destructor *ir.Func) string {
	var text string
	switch {
	case cutter != nil && cutter.Outer != nil:
		return "A closure made in the same function cuts it, if it is called."
	case cutter != nil && ring.Lost:
		return "Call " + methodName(cutter) + "() first: it cuts the ring."
	case cutter != nil:
		return methodName(cutter) + "() cuts it, if it is called."
	case slices.ContainsFunc(edges, func(e search.Edge) bool { return e.Key == "trace" && isInternal(e) }):
		text = "Keep what you need of the exception instead of the exception, or set zend.exception_ignore_args, as php.ini-production does."
	case edges[0].From == search.FromReference && edges[0].Name != "":
		text = c.referenceAdvice(edges, ring)
	default:
		text = c.holderAdvice(edges, ring)
	}
	if destructor != nil {
		text += " The clean-up in " + methodName(destructor) + " cannot help: the ring is what delays it."
	}
	return text
}

// referenceAdvice is for a ring that starts at a variable and has no object on it.
func (c checker) referenceAdvice(edges []search.Edge, ring *search.Ring) string {
	variable := edges[0].Name
	release := "Set " + variable + " to null after its last use."
	if isRecursion(ring) {
		if f, ok := c.fixerOf(edges[1], ring); ok && f.usesOf(edges[1].Key) != nil {
			return release
		}
		return "The closure may still need " + variable + " later. A named function or a method can do the same work without a ring."
	}
	isShared := slices.ContainsFunc(ring.Closer, func(s interp.Spot) bool { return namesOtherSlot(s.Func, variable[1:]) })
	if root := ring.Closer[0].Func; isShared || !ring.Lost && root != root.File.Main {
		return variable + " is shared, and must keep its value: store a value in place of the reference to it."
	}
	return release
}

// namesOtherSlot reports whether a variable may be a reference to something that was there before it.
func namesOtherSlot(fn *ir.Func, name string) bool {
	variable := fn.SlotOf(name)
	if variable == ir.None {
		return false
	}
	if i := int(variable - ir.FirstVar); i >= 0 && i < len(fn.Params) && fn.Params[i].ByRef {
		return true
	}
	for pc, in := range fn.Code {
		if in.Op == ir.Bind && in.C == variable && len(fn.Steps(int32(pc))) == 0 || (in.Op == ir.Global || in.Op == ir.Static) && in.B == variable {
			return true
		}
	}
	return slices.ContainsFunc(fn.Captures, func(c ir.Capture) bool { return c.ByRef && c.Inner == variable })
}

func isProperty(edge search.Edge) bool {
	return edge.From == search.FromObject && edge.Key != "" && !isInternal(edge)
}

func isReadonly(edge search.Edge) bool {
	if !isProperty(edge) || edge.Class == nil {
		return false
	}
	prop := edge.Class.Prop(edge.Key, nil)
	return prop != nil && prop.Flags&syntax.Readonly != 0
}

// mayBeCleared reports whether code can undo an edge of an object once it is made.
func mayBeCleared(edge search.Edge) bool {
	if isInternal(edge) {
		return edge.Class == nil || !edge.Class.Is("outeriterator") && !edge.Class.Is("reflector")
	}
	return edge.From == search.FromObject && !isReadonly(edge)
}

// holderAdvice prefers the edge that leads back to where the ring starts.
func (c checker) holderAdvice(edges []search.Edge, ring *search.Ring) string {
	at := len(edges) - 1
	for i, edge := range edges {
		if holdsThisInVain(edge) {
			if f, ok := c.fixerOf(edge, ring); ok && f.mayBeStatic() {
				return f.staticAdvice()
			}
		}
		if edge.From != search.FromArray && edge.From != search.FromReference && !isInternal(edge) {
			at = i
		}
	}
	back, weakly := edges[at], c.mayBeWeak(edges, at, ring)
	orWeakly := ""
	if weakly {
		orWeakly = ", or hold it through a WeakReference"
	}
	if weakly && back.From == search.FromClosure && back.Key == "this" {
		orWeakly += " if the object is never cloned"
	}
	clearable := slices.IndexFunc(edges, mayBeCleared)
	switch {
	case slices.ContainsFunc(edges, isInBacktrace):
		return "Pass DEBUG_BACKTRACE_IGNORE_ARGS to debug_backtrace(), which then leaves out objects and arguments."
	case back.From == search.FromFrame:
		return "Finish the generator or let go of it."
	case back.From == search.FromClosure && (clearable >= 0 || !slices.ContainsFunc(edges, isReadonly)):
		return "Cut the closure's hold on $" + back.Key + ": drop the closure when you are done" + orWeakly + "."
	case back.From == search.FromClosure:
		return "Cut the closure's hold on $" + back.Key + ": make the closure each time that it is needed" + orWeakly + "."
	case !isProperty(back):
		return "Unset one of its edges before letting go of it."
	case !isReadonly(back):
		return cutAdvice(edges, at) + orWeakly + "."
	case clearable >= 0 && isProperty(edges[clearable]):
		return cutAdvice(edges, clearable) + "."
	case clearable >= 0:
		return "Take the entry that leads back out of " + described(edges[clearable]) + " when you are done."
	default:
		return propertyName(back) + " is readonly, so the ring cannot be cut once it is made: pass the value as an argument where it is needed" + orWeakly + "."
	}
}

func (f fixer) staticAdvice() string {
	const advice = "The closure does not name $this: cut that edge by making it static"
	if f.usersMayBind() {
		return advice + ", if no user of this code binds it to an object."
	}
	return advice + "."
}

func cutAdvice(edges []search.Edge, at int) string {
	if edges[(at+1)%len(edges)].From == search.FromArray {
		return "Cut the element of " + propertyName(edges[at]) + " that leads back: remove it when you are done"
	}
	return "Cut " + propertyName(edges[at]) + ": clear it when you are done"
}

// mayBeWeak reports whether a WeakReference could stand for an edge. What it points at needs another holder,
// which only the object at the start of the ring is known to have.
func (c checker) mayBeWeak(edges []search.Edge, at int, ring *search.Ring) bool {
	if !c.Engine.Has(zend.HasWeakReference) || slices.ContainsFunc(edges[at+1:], isInternal) {
		return false
	}
	if edge := edges[at]; edge.From == search.FromClosure && edge.Key == "this" {
		f, ok := c.fixerOf(edge, ring)
		return ok && f.closure.Traits&ir.UsesThis != 0 && f.mayHoldWeakly()
	}
	return true
}
