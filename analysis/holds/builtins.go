package holds

import (
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// IsAdder reports whether a built-in function adds its later arguments to the array that is its first.
func IsAdder(function string) bool {
	return function == "array_push" || function == "array_unshift" || function == "array_splice"
}

func isRemover(function string) bool {
	return function == "array_pop" || function == "array_shift" || function == "array_splice"
}

// invokeBuiltin applies a built-in function. first is the property that its first argument is, if any.
func (g *graph) invokeBuiltin(name string, args []value, first Site, used bool) value {
	entry := builtins.Lookup(name)
	if entry.Has(builtins.Throws) || entry.Effect == builtins.Calls {
		g.mayThrow(args)
	}
	if len(args) > 0 && entry.Effect == builtins.Selects {
		array := spot{value: args[0], isElement: true, appends: true, site: first}
		if isRemover(name) {
			g.takeOut(array)
		}
		if IsAdder(name) {
			g.write(array, g.union(args[1:]))
		}
	}
	if holding := builtins.HoldingOf(name); holding != nil {
		return g.hold(holding, value{}, args, used)
	}
	switch effect := entry.Effect; {
	case name == "compact" || name == "get_defined_vars":
		return g.variables(args)
	case name == "func_get_args" || name == "func_get_arg":
		g.rest = firstParam
		return value{node: g.input(firstParam)}
	case name == "debug_backtrace" && (len(args) == 0 || !args[0].ignoresArgs):
		return value{node: g.stack()}
	case effect == builtins.Calls:
		return g.invokeWithCallback(name, args, used)
	case effect <= builtins.Stores:
		return g.invokeUnseen(args, used)
	case effect < builtins.Attaches && used:
		result := g.union(args)
		if effect == builtins.Selects && len(args) == 1 {
			result.class, result.mixed = result.elem, true
		}
		if effect == builtins.Selects && returnsObject(builtins.Function(name)) && len(args) > 0 {
			result.node = g.element(args[0].node, g.keyName(ir.None))
		}
		return result
	}
	if used && returnsObject(builtins.Function(name)) {
		return value{node: g.newNode(found)}
	}
	return value{}
}

// mayThrow is traceArguments for a built-in. Most never throw, so only a catch around the call is a reason to think so.
func (g *graph) mayThrow(args []value) {
	if g.fn.GuardAt(g.pc).Handler >= 0 {
		g.traceArguments(noNode, args)
	}
}

// hold applies a row of the table of what built-ins keep.
func (g *graph) hold(row *builtins.Holding, receiver value, args []value, used bool) (result value) {
	if used {
		result.node = g.newNode(found)
	}
	at := func(where builtins.Where) node {
		switch {
		case where == builtins.Receiver:
			return receiver.node
		case where == builtins.Result:
			return g.mark(result.node)
		case where == builtins.Engine:
			return g.input(world)
		case int(where) < len(args):
			return args[where].node
		}
		return noNode
	}
	holder := at(row.Holder)
	g.add(needs, holder, receiver.node, itself)
	for _, kept := range row.Keeps {
		g.store(holder, NameOf(row.Slot), at(kept))
	}
	if row.LetsGo && row.Holder == builtins.Engine {
		g.clear(holder, NameOf(row.Slot), true)
	} else if !row.Adds {
		g.clear(holder, Hidden, true)
	}
	if g.does |= Writes; row.Adds || row.Keys != nil && !row.LetsGo {
		g.extend(holder)
	}
	return result
}

func returnsObject(signature *builtins.Signature) bool {
	mask, _ := ir.TypeOf(signature.Returns)
	return mask == 0 || mask&heap.TObject != 0
}

// variables returns those that compact() is asked for, or all.
func (g *graph) variables(names []value) (all value) {
	for slot := ir.Operand(ir.FirstVar); slot < g.fn.FirstTemp(); slot++ {
		wanted := len(names) == 0
		for _, name := range names {
			wanted = wanted || !g.isScalar(name) || g.fn.Const(name.constant).S == g.fn.VarName(slot)
		}
		if wanted {
			all.node = g.either(all.node, g.peek(slot).node)
		}
	}
	return all
}

func (g *graph) invokeWithCallback(name string, args []value, used bool) value {
	at := len(args) - 1
	returnsOnlyResults := name == "array_map" || strings.Contains(name, "call")
	if returnsOnlyResults && !strings.Contains(name, "replace") {
		at = 0
	} else if name == "array_reduce" || name == "array_filter" || strings.HasPrefix(name, "array_walk") || strings.Contains(name, "replace") {
		at = 1
	}
	if at < 0 || at >= len(args) || strings.HasPrefix(name, "iterator_") {
		return g.union(args)
	}
	callback := args[at]
	args[at] = value{}
	var buffer [8]value
	given := append(buffer[:0], args...)
	for i := 0; i < len(given) && !strings.HasSuffix(name, "_func"); i++ {
		given[i].node = g.element(given[i].node, g.keyName(ir.None))
	}
	result := g.invokeValue(callback, given, used)
	if !returnsOnlyResults && used {
		if name != "array_reduce" {
			result = value{}
		}
		result = g.union(append(args, result))
	}
	return result
}

// weakValue is the property of an object that stands for its entry in any WeakMap.
var weakValue = NameOf("(weak)")

// invokeBuiltinMethod applies a method of a built-in class that has no model in PHP.
func (g *graph) invokeBuiltinMethod(method *index.Method, name string, receiver value, args []value, used bool) value {
	g.mayThrow(args)
	switch class := method.Owner.Key; {
	case class == "closure" && name == "call" || class == "closure" && name == "__invoke":
		return g.invokeValue(value{node: receiver.node}, args, used)
	case class == "closure":
		return g.bundle(receiver.node, args)
	case class == "weakmap" && name == "offsetset" && len(args) == 2: // the value lives as long as the key
		g.store(args[0].node, weakValue, args[1].node)
		g.add(needs, args[0].node, receiver.node, itself)
		g.escape(args[1].node)
		g.does |= Writes
	case class == "weakmap" && name == "offsetget" && len(args) == 1:
		return value{node: g.load(args[0].node, weakValue)}
	case class == "weakmap" && name == "offsetunset" && len(args) == 1:
		g.clear(args[0].node, Hidden, true)
		g.does |= Writes
	case class == "generator":
		return value{node: g.element(receiver.node, g.keyName(ir.None))}
	case class == "weakreference":
	case builtins.HoldingOf(class+"::"+name) != nil:
		result := g.hold(builtins.HoldingOf(class+"::"+name), receiver, args, used)
		result.class = g.classReturned(method, receiver)
		return result
	case builtins.Lookup(class+"::"+name).Effect <= builtins.Stores:
		for _, arg := range args {
			g.escape(arg.node)
		}
	}
	if !used || !returnsObject(method.Signature) {
		return value{}
	}
	result := value{typed: typed{class: g.classReturned(method, receiver)}, node: g.newNode(found)}
	if g.nodes[receiver.node].kind == made { // it may give back what the object was made with
		result.node = g.either(result.node, receiver.node)
	}
	return result
}

func (g *graph) classReturned(method *index.Method, receiver value) *index.Class {
	_, class := ir.TypeOf(method.Signature.Returns)
	return g.classOfType(class, method.Owner, receiver.class)
}
