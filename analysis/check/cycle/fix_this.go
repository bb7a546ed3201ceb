package cycle

import (
	"bytes"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
)

// mayBeStatic reports whether the closure works as a static one, given a stand-in for $this.
func (f fixer) mayBeStatic() bool {
	if f.closure.Traits&ir.DynamicScope != 0 || f.closure.Class == nil {
		return false
	}
	class, safe := f.Index.Link(f.closure.Class), true
	walk(f.decl.Body, func(n *syntax.Node) { safe = safe && !mayPassThis(n, class) })
	// A static closure cannot be bound, and any code that it is handed to may be what binds it.
	suspects := slices.Concat(class.Methods(), f.closure.File.Funcs)
	for _, edge := range f.rest {
		if edge.Class != nil {
			suspects = append(suspects, edge.Class.Methods()...)
		}
		for _, spot := range edge.Made {
			suspects = append(suspects, spot.Func)
		}
	}
	return safe && !slices.ContainsFunc(suspects, binds)
}

func binds(fn *ir.Func) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		name := fn.CalleeName(in)
		return in.Op == ir.InitMethod && (name == "bindto" || name == "call") ||
			in.Op == ir.InitStatic && name == "bind" && (!ir.IsConst(in.B) || fn.Lower(in.B) == "closure")
	})
}

// mayPassThis reports whether a node may reach an instance method by its class's name, which passes it $this.
func mayPassThis(n *syntax.Node, class *index.Class) bool {
	isOwn := func(name string) bool {
		name = strings.ToLower(strings.TrimPrefix(name, `\`))
		return name == "self" || name == "static" || name == "parent" || class.Is(name)
	}
	needsThis := func(name *syntax.Node) bool {
		method := class.Method(strings.ToLower(name.Text))
		return name.Kind != syntax.String || method == nil || method.Flags&syntax.Static == 0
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
	if statement == nil || f.closure.Traits&ir.IsGenerator != 0 || f.closure.Outer.Traits&ir.DynamicScope != 0 || !f.diesWithItsObject() {
		return nil
	}
	weak, self, arrow := f.freshName("weakThis"), f.freshName("self"), f.decl.Flags&syntax.Arrow != 0
	edits := []facts.Edit{
		f.insert(statement.Start, weak+` = \WeakReference::create($this);`+f.lineBreak(statement.Start)),
		f.insert(f.decl.Start, "static "),
	}
	if arrow {
		self = weak + "->get()"
	} else if capture, ok := f.capture(weak); ok && len(f.decl.Body.Kids) > 0 {
		first := f.decl.Body.Kids[0].Start
		edits = append(edits, capture, f.insert(first, self+" = "+weak+"->get();"+f.lineBreak(first)))
	} else {
		return nil
	}
	safe := true
	walk(f.decl.Body, func(n *syntax.Node) {
		switch {
		case isVar(n, "this"):
			edits, safe = append(edits, f.edit(n.Span, self)), safe && string(f.text()[n.Start:n.End]) == "$this"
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
			safe = safe && !slices.ContainsFunc(n.Kids, func(kid *syntax.Node) bool { return isVar(kid, "this") })
		}
	})
	if !safe {
		return nil
	}
	return &facts.Fix{Title: "Hold $this through a WeakReference", Edits: mergeEdits(edits)}
}

func namesThis(n *syntax.Node) (found bool) {
	walk(n, func(inner *syntax.Node) { found = found || isVar(inner, "this") })
	return found
}

// capture adds a variable to the closure's use list.
func (f fixer) capture(name string) (facts.Edit, bool) {
	if n := len(f.decl.Uses); n > 0 {
		return f.insert(f.decl.Uses[n-1].End, ", "+name), true
	}
	from := f.decl.NameSpan.End
	if n := len(f.decl.Params); n > 0 {
		from = f.decl.Params[n-1].End
	}
	between := f.text()[from:f.decl.Body.Start]
	closing := bytes.IndexByte(between, ')')
	return f.insert(from+int32(closing)+1, " use ("+name+")"), closing >= 0 && !bytes.ContainsAny(between[:closing], "/#")
}

// diesWithItsObject reports whether, as far as the code shows, only its own object leads to the closure.
// Otherwise the closure may be all that keeps the object alive, and would find null.
func (f fixer) diesWithItsObject() bool {
	objects := slices.DeleteFunc(slices.Clone(f.rest), func(e search.Edge) bool { return e.From == search.FromArray })
	for i, edge := range objects {
		if edge.From != search.FromObject || edge.Class == nil || edge.Key == "" || edge.Weak {
			return false
		}
		if !isInternal(edge) && !f.keepsToItself(edge.Class, edge.Key, i < len(objects)-1) {
			return false
		}
	}
	assign := f.path[len(f.path)-2]
	if len(f.path) < 3 || assign.Kind != syntax.Assign || assign.Kids[0].Kind != syntax.Var || f.path[len(f.path)-3].Kind != syntax.ExprStmt {
		return goesIntoThis(f.path)
	}
	stays := true
	f.eachNode(f.closure.Outer, func(path []*syntax.Node) {
		if n := last(path); isVar(n, assign.Kids[0].Text) && n != assign.Kids[0] {
			stays = stays && goesIntoThis(path)
		}
	})
	return stays
}

// goesIntoThis reports whether the value at the end of a path is only handed to $this or to something that it holds.
func goesIntoThis(path []*syntax.Node) bool {
	for _, n := range slices.Backward(path[:len(path)-1]) {
		switch n.Kind {
		case syntax.ExprStmt:
			return true
		case syntax.Item, syntax.Array, syntax.Arg, syntax.New:
		case syntax.Assign, syntax.AssignOp, syntax.MethodCall:
			root := n.Kids[0]
			for root.Kind == syntax.Dim || root.Kind == syntax.Prop || root.Kind == syntax.MethodCall {
				root = root.Kids[0]
			}
			if !isVar(root, "this") {
				return false
			}
		default:
			return false
		}
	}
	return false
}

// keepsToItself reports whether no method of a class returns a property or clones the object.
// If the property holds a helper object, the class must also be what makes it: one that was passed in has other holders.
func (f fixer) keepsToItself(class *index.Class, property string, holdsHelper bool) bool {
	keeps, makes := class.Method("__clone") == nil, false
	prop := class.Prop(property, class)
	for _, method := range class.Methods() {
		if method.File.Path == "" { // the model of a built-in parent
			continue
		}
		if holdsHelper && prop != nil && prop.File == method.File && method.Start < prop.Start && prop.End < method.End { // promoted
			return false
		}
		f.eachNode(method, func(path []*syntax.Node) {
			switch n := last(path); n.Kind {
			case syntax.Clone:
				keeps = keeps && !isVar(n.Kids[0], "this")
			case syntax.Return, syntax.YieldFrom:
				keeps = keeps && !mayBeProperty(n.Kids[0], property)
			case syntax.Assign, syntax.AssignOp, syntax.AssignRef:
				if value := n.Kids[1]; holdsHelper && mayBeProperty(n.Kids[0], property) {
					makes = makes || value.Kind == syntax.New
					keeps = keeps && (value.Kind == syntax.New || value.Kind == syntax.Null || value.Kind == syntax.Array && len(value.Kids) == 0)
				}
			}
		})
	}
	return keeps && (makes || !holdsHelper)
}

// mayBeProperty reports whether the value of an expression may be a property of $this, or hold it, or be one of its elements.
func mayBeProperty(n *syntax.Node, property string) bool {
	if n == nil {
		return false
	}
	var sources []*syntax.Node
	switch {
	case n.Kind == syntax.Prop:
		return isVar(n.Kids[0], "this") && n.Kids[1].Text == property
	case n.Kind == syntax.Dim:
		sources = n.Kids[:1]
	case n.Kind == syntax.Ternary && n.Kids[1] != nil:
		sources = n.Kids[1:]
	case n.Kind == syntax.Ternary, n.Kind == syntax.Array, n.Kind == syntax.Item, n.Kind == syntax.Assign, n.Op == syntax.Coalesce:
		sources = n.Kids
	}
	return slices.ContainsFunc(sources, func(source *syntax.Node) bool { return mayBeProperty(source, property) })
}
