package escape

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/ir"
)

type builtinResult struct {
	value
	stored bool // in the receiver
}

// callBuiltin applies the tables of what built-ins keep, call and return.
func (r *reader) callBuiltin(name string, signature *builtins.Signature, receiver value, args []argument) (result builtinResult) {
	effect, holding := builtins.Lookup(name).Effect, builtins.HoldingOf(name)
	result.fresh = effect >= builtins.Converts || slices.Equal(signature.Returns, []string{"array"}) || holding != nil && holding.Holder == builtins.Result
	if listsProperties(name) && len(r.props) > 0 {
		result.taint = kept
	}
	for i, arg := range args {
		isCallback := isCallable(signature, i) || effect == builtins.Attaches
		switch {
		case arg.taint == 0:
		case arg.position == anyPosition && effect != builtins.Merges && effect < builtins.Converts:
			r.note(lost)
		case name == "closure::fromcallable":
			result.taint |= arg.taint
		case r.asks == isBound && (name == "closure::bind" && i == 0 || strings.HasPrefix(name, "reflection")):
			r.note(reached)
		case holding != nil && holding.Holder == builtins.Engine && !holding.LetsGo: // another call may give it back
			r.note(lost)
		case isCallback && (r.asks != outlives || effect == builtins.Calls): // a built-in only calls it
		case holding != nil && slices.Contains(holding.Keeps, builtins.Where(i)):
			switch holding.Holder {
			case builtins.Engine:
			case builtins.Result:
				result.taint |= arg.taint
			case builtins.Receiver:
				r.own(receiver)
				result.stored = true
			default:
				r.own(args[holding.Holder].value)
			}
		case effect >= builtins.Converts || holding != nil && (holding.LetsGo || int(holding.Holder) == i):
		case effect == builtins.Calls:
			r.passToCallbacks(signature, args)
			result.taint |= arg.taint
		case effect == builtins.Selects || effect == builtins.Merges || effect == builtins.Fills:
			if result.taint |= arg.taint; i > 0 && signature.Params[0].ByRef && args[0].place > 0 { // as in array_push()
				r.store(args[0].place-1, value{arg.taint, origin{fresh: true}})
			}
		default:
			r.note(lost)
		}
	}
	return result
}

func isCallable(signature *builtins.Signature, position int) bool {
	return position < len(signature.Params) && slices.Contains(signature.Params[position].Types, "callable")
}

func (r *reader) passToCallbacks(signature *builtins.Signature, args []argument) {
	if !slices.ContainsFunc(signature.Params, func(p builtins.Param) bool { return slices.Contains(p.Types, "callable") }) &&
		!strings.HasPrefix(signature.Name, "iterator_") { // its callback is among variadic arguments
		r.note(lost)
	}
	for i, callback := range args {
		switch {
		case !isCallable(signature, i):
		case callback.made != nil && callback.made.Op == ir.Closure:
			r.pass(r.fn.File.Funcs[callback.made.B], []argument{{value{taint: given}, anyPosition, ""}})
		default:
			r.note(lost)
		}
	}
}
