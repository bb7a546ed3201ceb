package cycle

import (
	"slices"
	"strings"

	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/zend"
)

func (c checker) cost(ring *search.Ring) string {
	weak := slices.ContainsFunc(ring.Edges, func(e search.Edge) bool { return e.Weak })
	text := "Only the cycle collector frees it"
	switch {
	case !c.Engine.Has(zend.Collects):
		text = "PHP " + c.Engine.Version() + " has no cycle collector: it stays until the request ends"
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
	return fn.Class.Name[strings.LastIndexByte(fn.Class.Name, '\\')+1:] + "::" + fn.Name
}

// holdsThisInVain reports whether an edge is the $this of a closure that never names it.
func holdsThisInVain(edge search.Edge) bool {
	return edge.From == search.FromClosure && edge.Key == "this" && edge.Code != nil && edge.Code.Outer != nil &&
		edge.Code.Traits&(ir.UsesThis|ir.DynamicScope) == 0
}

// advice names the edge to cut.
func (c checker) advice(edges []search.Edge, ring *search.Ring, cutter, destructor *ir.Func) string {
	var text, weakly string
	if c.Engine.Has(zend.HasWeakReference) {
		weakly = ", or hold it through a WeakReference"
	}
	last, inArray := edges[len(edges)-1], false
	for i, edge := range edges {
		if edge.From != search.FromArray && edge.From != search.FromReference && !isInternal(edge) {
			last, inArray = edge, edges[(i+1)%len(edges)].From == search.FromArray
		}
	}
	if i := slices.IndexFunc(edges, holdsThisInVain); i >= 0 {
		last = edges[i]
	}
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
		text = "Set " + edges[0].Name + " to null after its last use."
	case holdsThisInVain(last):
		text = "The closure does not name $this: cut that edge by making it static."
	case last.From == search.FromClosure:
		text = "Cut the closure's hold on $" + last.Key + ": drop the closure when you are done" + weakly + "."
	case last.From == search.FromFrame:
		text = "Finish the generator or let go of it."
	case last.From == search.FromObject && last.Key != "" && inArray && !isInternal(last):
		text = "Cut the element of " + propertyName(last) + " that leads back: remove it when you are done" + weakly + "."
	case last.From == search.FromObject && last.Key != "" && !isInternal(last):
		text = "Cut " + propertyName(last) + ": clear it when you are done" + weakly + "."
	default:
		text = "Unset one of its edges before letting go of it."
	}
	if destructor != nil {
		text += " The clean-up in " + methodName(destructor) + " cannot help: the ring is what delays it."
	}
	return text
}
