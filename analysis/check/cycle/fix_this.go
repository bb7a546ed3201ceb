package cycle

import (
	"slices"

	"zvalens/analysis/check/cycle/escape"
	"zvalens/analysis/check/rewrite"
	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// freeThis returns the fix that takes $this out of the closure, if every user of the closure then works as before.
func (f fixer) freeThis() *facts.Fix {
	switch namesThis := f.closure.Traits&ir.UsesThis != 0; {
	case !namesThis && f.mayBeStatic() && !f.usersMayBind():
		return &facts.Fix{Title: "Make the closure static", Edits: []facts.Edit{f.Insert(f.decl.Start, "static ")}}
	case namesThis && f.mayHoldWeakly() && !f.origins.MayBeCloned(f.Index.Link(f.closure.Class)): // a clone would share the closure
		return f.holdWeakly()
	default:
		return nil
	}
}

// mayBeStatic reports whether, for all that the workspace does, a closure that does not name $this works without it.
func (f fixer) mayBeStatic() bool {
	if !f.origins.Oldest.Has(zend.HasStaticClosures) || !f.needsNoBinding() {
		return false
	}
	// A closure that outlives its object also holds off the destructors, which the program may count on.
	destructs := f.ring.Destructor != nil ||
		slices.ContainsFunc(f.Index.Family(f.Index.Link(f.closure.Class)), func(c *index.Class) bool { return c.Destructor != nil })
	return !destructs || f.diesWithItsObject()
}

func (f fixer) usersMayBind() bool {
	return f.origins.IsOpen && escape.MayBeBound(f.Index, f.closure, true)
}

// mayHoldWeakly reports whether the closure would find its object each time that it is called, unless other code clones that.
func (f fixer) mayHoldWeakly() bool {
	return f.origins.Oldest.Has(zend.HasWeakReference) && f.closure.Class != nil && f.closure.Traits&ir.IsGenerator == 0 &&
		f.diesWithItsObject() && f.needsNoBinding()
}

func (f fixer) diesWithItsObject() bool {
	return !escape.MayOutliveItsObject(f.Index, f.closure) && !f.origins.ClonesItself(f.Index.Link(f.closure.Class))
}

// needsNoBinding reports whether the closure works as a static one, given a stand-in for $this.
func (f fixer) needsNoBinding() bool {
	return f.closure.Traits&ir.DynamicScope == 0 && f.closure.Class != nil &&
		!f.origins.MayPassThis(f.closure) && !escape.MayBeBound(f.Index, f.closure, false)
}

// holdWeakly makes the closure static and has it reach its object through a WeakReference.
func (f fixer) holdWeakly() *facts.Fix {
	statement, _ := f.statement()
	if statement == nil || f.closure.Outer.Traits&ir.DynamicScope != 0 || f.origins.MayShareThis(f.closure) {
		return nil
	}
	weak, self, arrow := f.freshName("weakThis"), f.freshName("self"), f.decl.Flags&syntax.Arrow != 0
	edits := []facts.Edit{
		f.Insert(statement.Start, weak+` = \WeakReference::create($this);`+f.LineBreak(statement.Start)),
		f.Insert(f.decl.Start, "static "),
	}
	if arrow {
		self = weak + "->get()"
	} else if len(f.decl.Body.Kids) > 0 {
		first := f.decl.Body.Kids[0].Start
		edits = append(edits, f.capture(weak), f.Insert(first, self+" = "+weak+"->get();"+f.LineBreak(first)))
	} else {
		return nil
	}
	safe := true
	walk(f.decl.Body, func(n *syntax.Node) {
		switch {
		case rewrite.IsVar(n, "this"):
			edits, safe = append(edits, f.Replace(n.Span, self)), safe && f.IsSpelled(n.Start, "$this")
		case n.Kind == syntax.Closure && (arrow || n.Decl.Func.Flags&syntax.Arrow == 0): // it would not capture the stand-in, or might outlive the object
			safe = safe && !namesThis(n)
		case !arrow: // the rest are places where a variable can stand and a call cannot
		case n.Kind == syntax.Interp || n.Kind == syntax.Shell:
			safe = safe && !namesThis(n)
		case n.Kind == syntax.New:
			safe = safe && !namesThis(n.Kids[0])
		case n.Kind == syntax.InstanceOf:
			safe = safe && !namesThis(n.Kids[1])
		case n.Kind == syntax.Isset:
			safe = safe && !slices.ContainsFunc(n.Kids, func(kid *syntax.Node) bool { return rewrite.IsVar(kid, "this") })
		}
	})
	if !safe {
		return nil
	}
	return &facts.Fix{Title: "Hold $this through a WeakReference", Edits: rewrite.Merge(edits)}
}

func namesThis(n *syntax.Node) (found bool) {
	walk(n, func(inner *syntax.Node) { found = found || rewrite.IsVar(inner, "this") })
	return found
}

// capture adds a variable to the closure's use list.
func (f fixer) capture(name string) facts.Edit {
	if n := len(f.decl.Uses); n > 0 {
		return f.Insert(f.decl.Uses[n-1].End, ", "+name)
	}
	return f.Insert(f.decl.ParamsEnd, " use ("+name+")")
}
