package sites

import (
	"slices"

	"zvalens/analysis/syntax"
)

// Write is a statement that may put something in a holder.
type Write struct {
	Span
	At     int32 // where its own expression begins, which in a long statement may be lines further down
	Func   *Func
	Before Point
	Target
	How How

	IsCall bool   // it is the call of a Builtin, wherever that is in a statement, and has the call's span
	Port   Port   // through which it is lent to another function
	Alias  Target // what is made a reference to it
}

// Port is a way for a reference to get into a function or out of it. The function's name has no class or namespace.
type Port struct {
	Function string
	Position int // of a parameter, or Returned
}

// Returned is the Position of a function's result.
const Returned = -1

// Borrower is a variable that is bound to what comes through a port.
type Borrower struct {
	Port
	Func *Func
	Name string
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
	Builtin // a call of the function Name, which adds to one of PHP's own tables or sleeps
)

// How is the way in which a statement writes. Each is less direct than the one before.
type How uint8

// The ways.
const (
	Appends How = iota // $h[] = $x, $h .= $x, $h = [...$h, $x], array_push($h, $x), $h->push($x)
	Invokes            // $h->remember($x), $h->list[] = $x
	Assigns            // $h = $x
	Lends              // f($h), [...$h], $x = &$h, foreach ($h as &$x), or return $h by reference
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

// Sleepers are the functions that only wait.
var Sleepers = []string{"sleep", "usleep", "time_nanosleep", "time_sleep_until"}

func (r *reader) addWrites(n *syntax.Node) {
	switch r.at = n.Start; n.Kind {
	case syntax.Assign, syntax.AssignOp, syntax.IncDec:
		r.addAssignment(n, n.Kids[0])
	case syntax.AssignRef:
		r.addBinding(n.Kids[0], n.Kids[1])
	case syntax.Foreach:
		if n.Flags&syntax.ByRef != 0 {
			r.lend(n.Kids[0], Port{}, targetOf(n.Kids[len(n.Kids)-2]))
		}
	case syntax.Return:
		if r.fn != nil && r.fn.returnsByRef && len(n.Kids) > 0 && n.Kids[0] != nil {
			r.lend(n.Kids[0], Port{LastName(r.fn.Name), Returned}, Target{})
		}
	case syntax.Item:
		if n.Flags&syntax.Spread != 0 {
			r.add(targetOf(n.Kids[1]), Lends)
		}
	case syntax.Include:
		r.add(Target{Kind: Builtin, Name: "include"}, Appends)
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
		if name := LastName(n.Kids[0].Text); slices.Contains(registrars, name) || slices.Contains(Sleepers, name) {
			r.Writes = append(r.Writes, Write{Span: n.Span, At: r.at, Func: r.fn, Target: Target{Kind: Builtin, Name: name}, IsCall: true})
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
			r.Writes[len(r.Writes)-1].Port = Port{calleeOf(call), position}
		}
	}
}

// lend adds the writes that make a reference to a place, which goes through a port or to an alias.
func (r *reader) lend(place *syntax.Node, port Port, alias Target) {
	first := len(r.Writes)
	if r.addPath(place, Lends); len(r.Writes) > first {
		r.Writes[first].Port, r.Writes[first].Alias = port, alias
	}
}

// addBinding reads $place = &$source, after which a write to either is one to both.
func (r *reader) addBinding(place, source *syntax.Node) {
	target := targetOf(place)
	r.lend(source, Port{}, target)
	if target.Kind == 0 || mentions(source, target) { // as in $node = &$node[$key]
		r.addPath(place, Appends)
	} else {
		r.lend(place, Port{}, targetOf(source))
	}
	if name := calleeOf(source); name != "" && target.Kind == Variable {
		r.Borrowers = append(r.Borrowers, Borrower{Port{name, Returned}, r.fn, target.Name})
	}
}

// calleeOf returns the last name of what a node calls, or "".
func calleeOf(n *syntax.Node) string {
	switch n.Kind {
	case syntax.Call, syntax.New:
		return LastName(n.Kids[0].Text)
	case syntax.MethodCall, syntax.StaticCall:
		return LastName(n.Kids[1].Text)
	}
	return ""
}

func mentions(n *syntax.Node, target Target) bool {
	return contains(n, func(part *syntax.Node) bool { return targetOf(part) == target })
}

func (r *reader) addAssignment(n, place *syntax.Node) {
	target := targetOf(place)
	switch {
	case place.Kind == syntax.List:
		for _, item := range place.Kids {
			if item != nil && item.Kids[1] != nil {
				r.addAssignment(n, item.Kids[1])
			}
		}
	case target.Kind == 0:
		r.addPath(place, Appends)
	case n.Kind == syntax.IncDec:
	case n.Kind == syntax.AssignOp && n.Op != syntax.Coalesce:
		if (n.Op == syntax.Concat || n.Op == syntax.Add) && n.Kids[1].Kind != syntax.Int {
			r.addPath(place, Appends)
		}
	case mentions(n.Kids[1], target):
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
		r.Writes = append(r.Writes, Write{Span: r.statement, At: r.at, Func: r.fn, Before: r.before, Target: target, How: how})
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
