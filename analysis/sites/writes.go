package sites

import (
	"slices"

	"zvalens/analysis/syntax"
)

// Write is a statement that may put something in a holder.
type Write struct {
	Span
	Func   *Func
	Before Point
	Target
	How How

	// For an argument, the name of what is called, without its class or namespace, and which argument it is.
	Callee   string
	Position int
	Alias    string // the variable that is made a reference to it
}

// Target is a holder as a statement spells it.
type Target struct {
	Kind  TargetKind
	Name  string
	Class string // that of a static property; empty for self, static and parent
	Own   bool   // it is a property of $this, or a static one of the statement's own class
}

// TargetKind is the form of a Target.
type TargetKind uint8

// The forms.
const (
	Variable TargetKind = iota + 1
	Global              // $GLOBALS['name'], or any entry of $GLOBALS if the name is empty
	Property
	StaticProperty
	Builtin // a call of the function Name, which adds to one of PHP's own tables
)

// How is the way in which a statement writes. Each is less direct than the one before.
type How uint8

// The ways.
const (
	Appends How = iota // $h[] = $x, $h .= $x, $h = [...$h, $x], array_push($h, $x), $h->push($x)
	Invokes            // $h->remember($x), $h->list[] = $x
	Assigns            // $h = $x
	Lends              // f($h), $x = &$h
	Resets             // $h = []
)

// adders add to the array that they are given first.
var adders = []string{"array_push", "array_unshift", "array_splice"}

// inserters are the methods that add to SPL's containers.
var inserters = []string{"add", "append", "attach", "enqueue", "insert", "offsetset", "push", "unshift"}

// registrars add to a table of PHP's, or take from one that cannot be read.
var registrars = []string{
	"register_shutdown_function", "register_tick_function", "unregister_tick_function", "spl_autoload_register",
	"set_error_handler", "restore_error_handler", "set_exception_handler", "restore_exception_handler",
	"libxml_use_internal_errors", "ob_start", "define", "class_alias", "stream_wrapper_register", "stream_filter_register",
}

func (r *reader) addWrites(n *syntax.Node) {
	switch n.Kind {
	case syntax.Assign, syntax.AssignRef, syntax.AssignOp, syntax.IncDec:
		r.addAssignment(n)
	case syntax.Eval:
		r.add(Target{Kind: Builtin, Name: "eval"}, Appends)
	case syntax.MethodCall:
		if slices.Contains(inserters, LastName(n.Kids[1].Text)) {
			r.addPath(n.Kids[0], Appends)
		} else if len(n.Kids) > 2 {
			r.addPath(n.Kids[0], Invokes)
		}
	case syntax.Call:
		if n.Kids[0].Kind != syntax.Const || len(n.Kids) < 2 && n.Flags&syntax.FirstClass != 0 {
			break
		}
		if name := LastName(n.Kids[0].Text); slices.Contains(registrars, name) {
			r.add(Target{Kind: Builtin, Name: name}, Appends)
		} else if slices.Contains(adders, name) && len(n.Kids) > 1 && n.Kids[1].Kids[0] != nil {
			r.addPath(n.Kids[1].Kids[0], Appends)
		}
	}
	if n.Kind == syntax.Call || n.Kind == syntax.MethodCall || n.Kind == syntax.StaticCall || n.Kind == syntax.New {
		r.addArguments(n)
	}
}

func (r *reader) addArguments(call *syntax.Node) {
	first := slices.IndexFunc(call.Kids, func(kid *syntax.Node) bool { return kid.Kind == syntax.Arg })
	if first < 1 {
		return
	}
	for position, arg := range call.Kids[first:] {
		if value := arg.Kids[0]; value != nil && targetOf(value).Kind != 0 {
			r.add(targetOf(value), Lends)
			added := &r.Writes[len(r.Writes)-1]
			added.Callee, added.Position = LastName(call.Kids[first-1].Text), position
		}
	}
}

func (r *reader) addAssignment(n *syntax.Node) {
	place := n.Kids[0]
	if n.Kind == syntax.AssignRef {
		first := len(r.Writes)
		if r.addPath(n.Kids[1], Lends); place.Kind == syntax.Var && len(r.Writes) > first {
			r.Writes[first].Alias = place.Text
		}
	}
	target := targetOf(place)
	switch {
	case target.Kind == 0:
		r.addPath(place, Appends)
	case n.Kind == syntax.IncDec:
	case n.Kind == syntax.AssignOp && n.Op != syntax.Coalesce:
		if (n.Op == syntax.Concat || n.Op == syntax.Add) && n.Kids[1].Kind != syntax.Int {
			r.addPath(place, Appends)
		}
	case contains(n.Kids[1], func(part *syntax.Node) bool { return targetOf(part) == target }):
		r.addPath(place, Appends)
	case len(n.Kids[1].Kids) > 0 || n.Kids[1].Kind == syntax.Var || n.Kids[1].Kind == syntax.Closure:
		r.addPath(place, Assigns)
	default:
		r.add(target, Resets)
	}
}

// addPath adds a write for each holder on the way to a place, as $a and ->b are to $a->b[1].
func (r *reader) addPath(place *syntax.Node, how How) {
	for {
		target := targetOf(place)
		r.add(target, how)
		switch {
		case place.Kind == syntax.Prop:
			how = max(how, Invokes)
		case place.Kind != syntax.Dim || target.Kind == Global:
			return
		}
		place = place.Kids[0]
	}
}

func (r *reader) add(target Target, how How) {
	if target.Kind != 0 {
		r.Writes = append(r.Writes, Write{Span: r.statement, Func: r.fn, Before: r.before, Target: target, How: how})
	}
}

// targetOf returns the holder that an expression names, or the zero Target.
func targetOf(n *syntax.Node) Target {
	switch n.Kind {
	case syntax.Var:
		if n.Text == "GLOBALS" {
			return Target{Kind: Global}
		} else if syntax.IsSuperglobal(n.Text) {
			return Target{Kind: Global, Name: n.Text}
		} else if n.Text != "this" {
			return Target{Kind: Variable, Name: n.Text}
		}
	case syntax.Dim:
		if base, key := n.Kids[0], n.Kids[1]; base.Kind == syntax.Var && base.Text == "GLOBALS" && key != nil && key.Kind == syntax.String {
			return Target{Kind: Global, Name: key.Text}
		}
	case syntax.Prop:
		if object, name := n.Kids[0], n.Kids[1]; name.Kind == syntax.String {
			return Target{Kind: Property, Name: name.Text, Own: object.Kind == syntax.Var && object.Text == "this"}
		}
	case syntax.StaticProp:
		if class, name := n.Kids[0], n.Kids[1]; name.Kind == syntax.String && class.Kind == syntax.Name {
			if class.Text == "self" || class.Text == "static" || class.Text == "parent" {
				return Target{Kind: StaticProperty, Name: name.Text, Own: true}
			}
			return Target{Kind: StaticProperty, Name: name.Text, Class: class.Text}
		}
	}
	return Target{}
}
