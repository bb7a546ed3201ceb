package cycle

import (
	"bytes"
	"slices"
	"strings"

	"zvalens/analysis/check/cycle/escape"
	"zvalens/analysis/check/rewrite"
	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// freeThis returns the fix that takes $this out of the closure, if that is shown to keep behaviour.
func (f fixer) freeThis() *facts.Fix {
	switch {
	case f.closure.Traits&ir.UsesThis == 0 && f.mayBeStatic():
		return &facts.Fix{Title: "Make the closure static", Edits: []facts.Edit{f.Insert(f.decl.Start, "static ")}}
	case f.closure.Traits&ir.UsesThis != 0 && f.mayHoldWeakly():
		return f.holdWeakly()
	default:
		return nil
	}
}

// mayBeStatic reports whether a closure that does not name $this works without it.
func (f fixer) mayBeStatic() bool {
	if !f.needsNoBinding() {
		return false
	}
	// A closure that outlives its object also holds off the destructors, which the program may count on.
	destructs := f.ring.Destructor != nil ||
		slices.ContainsFunc(f.Index.Family(f.Index.Link(f.closure.Class)), func(c *index.Class) bool { return c.Destructor != nil })
	return !destructs || !escape.MayOutliveItsObject(f.Index, f.closure)
}

// mayHoldWeakly reports whether the closure would find its object each time that it is called.
func (f fixer) mayHoldWeakly() bool {
	return f.Engine.Has(zend.HasWeakReference) && f.closure.Class != nil && f.closure.Traits&ir.IsGenerator == 0 &&
		!escape.MayOutliveItsObject(f.Index, f.closure) && f.needsNoBinding()
}

// needsNoBinding reports whether the closure works as a static one, given a stand-in for $this.
func (f fixer) needsNoBinding() bool {
	if f.closure.Traits&ir.DynamicScope != 0 || f.closure.Class == nil || escape.MayBeBound(f.Index, f.closure) {
		return false
	}
	safe := true
	for _, class := range f.Index.Family(f.Index.Link(f.closure.Class)) {
		walk(f.decl.Body, func(n *syntax.Node) { safe = safe && !mayPassThis(n, class) })
	}
	return safe
}

// mayPassThis reports whether a node may reach an instance method by its class's name, which passes it $this.
func mayPassThis(n *syntax.Node, class *index.Class) bool {
	isOwn := func(name string) bool {
		name = strings.ToLower(strings.TrimPrefix(name, `\`))
		return name == "self" || name == "static" || name == "parent" || class.Is(name)
	}
	needsThis := func(name *syntax.Node) bool {
		method := class.Method(strings.ToLower(name.Text))
		return name.Kind != syntax.String || method == nil || method.Flags&syntax.Static == 0 ||
			class.Flags&syntax.Trait != 0 // the class that uses it may have an instance method of that name
	}
	switch n.Kind {
	case syntax.StaticCall:
		return (n.Kids[0].Kind != syntax.Name || isOwn(n.Kids[0].Text)) && needsThis(n.Kids[1])
	case syntax.String: // the callable 'self::m'
		owner, _, isMember := strings.Cut(n.Text, "::")
		return isMember && isOwn(owner)
	case syntax.Array: // the callable [self::class, 'm']
		if len(n.Kids) != 2 {
			return false
		}
		owner := n.Kids[0].Kids[1]
		if owner.Kind == syntax.ClassConst && owner.Kids[1].Text == "class" {
			owner = owner.Kids[0]
		}
		return (owner.Kind == syntax.Magic && owner.Text == "__CLASS__" || isOwn(owner.Text)) && needsThis(n.Kids[1].Kids[1])
	default:
		return false
	}
}

// holdWeakly makes the closure static and has it reach its object through a WeakReference.
func (f fixer) holdWeakly() *facts.Fix {
	statement, _ := f.statement()
	if statement == nil || f.closure.Outer.Traits&ir.DynamicScope != 0 {
		return nil
	}
	weak, self, arrow := f.freshName("weakThis"), f.freshName("self"), f.decl.Flags&syntax.Arrow != 0
	edits := []facts.Edit{
		f.Insert(statement.Start, weak+` = \WeakReference::create($this);`+f.LineBreak(statement.Start)),
		f.Insert(f.decl.Start, "static "),
	}
	if arrow {
		self = weak + "->get()"
	} else if capture, ok := f.capture(weak); ok && len(f.decl.Body.Kids) > 0 {
		first := f.decl.Body.Kids[0].Start
		edits = append(edits, capture, f.Insert(first, self+" = "+weak+"->get();"+f.LineBreak(first)))
	} else {
		return nil
	}
	safe := true
	walk(f.decl.Body, func(n *syntax.Node) {
		switch {
		case rewrite.IsVar(n, "this"):
			edits, safe = append(edits, f.Replace(n.Span, self)), safe && string(f.Source()[n.Start:n.End]) == "$this"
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
func (f fixer) capture(name string) (facts.Edit, bool) {
	if n := len(f.decl.Uses); n > 0 {
		return f.Insert(f.decl.Uses[n-1].End, ", "+name), true
	}
	from := f.decl.NameSpan.End
	if n := len(f.decl.Params); n > 0 {
		from = f.decl.Params[n-1].End
	}
	between := f.Source()[from:f.decl.Body.Start]
	closing := bytes.IndexByte(between, ')')
	return f.Insert(from+int32(closing)+1, " use ("+name+")"), closing >= 0 && !bytes.ContainsAny(between[:closing], "/#")
}
