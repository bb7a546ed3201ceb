package holds

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// call is a place where the summary of a callee applies.
type call struct {
	callee
	pc         int32
	receiver   node
	result     node
	created    node  // the part of the result that is no input
	exception  node  // noNode unless what the callee's exception holds can matter
	first, end int32 // its arguments among the graph's operands; a closure's are its captures
	unordered  bool  // any argument may go to any parameter
	ofClosure  bool  // it is where a closure is made, and stands for all calls of that
	constructs bool  // its receiver is new
	supplies   bool  // only the class of what it makes can say which method a later call reaches
	summary    *Summary
	task       *task    // while the callee's summary is not final
	applied    *Summary // the graph has edges for its links
	callback   node     // the argument that the callee may call, if this function or its caller knows what then runs
	passed     node     // of a closure: what it is called with. It is noNode while nothing calls it
}

// started is a call between its Init and its Call.
type started struct {
	pc       int32
	receiver value
	site     Site // of its first argument
}

func (g *graph) start(in *ir.Instr) {
	target, receiver := in.A, g.take(in.B)
	if in.Op == ir.InitMethod || in.Op == ir.InitStatic {
		g.drop(in.C)
	}
	if in.Op == ir.InitNew {
		receiver = g.instantiate(in, receiver)
		g.define(in.A, receiver)
		target++
	}
	g.pending[target] = started{pc: g.pc, receiver: receiver}
}

func (g *graph) instantiate(in *ir.Instr, like value) value {
	object := value{typed: typed{class: like.class}, node: g.mark(g.newNode(made))}
	if ir.IsConst(in.B) {
		name := g.fn.Lower(in.B)
		object.typed = g.named(name)
	}
	if object.class != nil && object.class.Is("throwable") {
		g.store(object.node, inTrace, g.trace())
	}
	return object
}

func (g *graph) call(in *ir.Instr) {
	var buffer [8]value
	s, args := g.pending[in.B], buffer[:0]
	for i := range in.C {
		args = append(args, g.take(in.B+2+i))
	}
	init, used := &g.fn.Code[s.pc], flow.IsUsed(g.fn, g.pc)
	var result value
	name := ""
	if init.Op != ir.InitNew && ir.IsConst(init.C) {
		name = g.fn.Lower(init.C)
	}
	calls := len(g.calls)
	switch {
	case in.X&ir.AsClosure != 0:
		if init.Op == ir.InitStatic && g.scope != nil {
			s.receiver = g.peek(ir.ThisSlot)
		}
		result = g.bundle(s.receiver.node, args)
	case init.Op == ir.InitCall:
		result = g.invokeFunction(ResolveFunction(g.index, g.fn, init), args, s.site, used)
	case init.Op == ir.InitValue:
		result = g.invokeValue(s.receiver, args, used)
	case init.Op == ir.InitNew:
		if g.invokeMethod(s.receiver, "__construct", args, false); len(g.calls) > calls {
			g.calls[calls].constructs = true
		}
	case init.Op == ir.InitMethod:
		result = g.invokeMethod(s.receiver, name, args, used)
	default:
		result = g.invokeStatic(init, s.receiver, name, args, used)
	}
	if in.X&ir.Shaped != 0 && len(g.calls) > calls {
		g.calls[calls].unordered = true
	}
	g.define(in.A, result)
}

// bundle returns a closure that holds a receiver and some values.
func (g *graph) bundle(receiver node, held []value) value {
	closure := g.mark(g.newNode(made))
	g.fill(closure, itself, receiver)
	for _, v := range held {
		g.fill(closure, itself, v.node)
	}
	return value{node: closure}
}

func (g *graph) invokeFunction(target Function, args []value, first Site, used bool) value {
	if target.Func != nil {
		return g.invoke(callee{fn: target.Func}, target.Func, nil, value{}, args, used)
	}
	if target.Builtin != "" {
		return g.invokeBuiltin(target.Builtin, args, first, used)
	}
	if g.fn.File.Path == "" { // a model's helper gives back what it is given, or a part of it
		return g.union(args)
	}
	return g.invokeUnseen(args, used)
}

func (g *graph) invokeStatic(init *ir.Instr, object value, name string, args []value, used bool) value {
	receiver := value{typed: object.typed}
	if ir.IsConst(init.B) {
		written := g.fn.Lower(init.B)
		receiver.typed = g.named(written)
		if g.scope != nil && (receiver.class != nil && g.scope.Is(receiver.class.Key) || written == "parent") {
			receiver.node = g.slots[ir.ThisSlot].node
		}
	}
	return g.invokeMethod(receiver, name, args, used)
}

func (g *graph) invokeMethod(receiver value, name string, args []value, used bool) value {
	g.noteMethod(receiver, name)
	class := receiver.class
	method, isOnly := MethodCall{Name: name, Class: class, IsExact: receiver.exact, Scope: g.scope}.Declared()
	switch {
	case name == "":
		g.does |= RunsCallbacks
		return g.invokeUnseen(args, used)
	case receiver.unseen != "" && class == nil:
		return g.invokeLibrary(receiver, name, args, used)
	case method != nil && method.Func == nil && method.Flags&syntax.Abstract == 0:
		return g.invokeBuiltinMethod(method, name, receiver, args, used)
	case class == nil && (name == "bindto" || name == "call"):
		return g.invokeBuiltinMethod(g.index.Class("closure", g.fn.File).Method(name), name, receiver, args, used)
	case class == nil && name == "__construct": // a run may know the class, and most constructors keep what they get
		for i, arg := range args {
			g.storeFor(Link{From: Port{Input: This}, To: Port{Input: Param(i)}}, receiver.node, arg.node)
		}
		return g.invokeUnseen(args, used)
	case class == nil || receiver.mixed:
		named := g.namesakes(name, args)
		// An object that asks itself for a part and hands itself to that part: a run can see which part it is.
		if supplier := g.nodes[receiver.node].supplier; supplier != 0 && named.class == "" && slices.ContainsFunc(args, g.isThis) {
			g.calls[supplier-1].supplies, named.isSupplied = true, true
		}
		return g.invoke(named.callee(), nil, nil, receiver, args, used)
	case method == nil && class.Method("__call") != nil && !class.HasHeirs:
		magic := class.Method("__call")
		return g.invoke(callee{fn: magic.Func}, nil, nil, receiver, []value{{}, g.union(args)}, used)
	case method == nil && isOnly:
		if name == "__construct" && !class.Incomplete {
			return value{}
		}
		return g.invokeUnseen(args, used)
	case method == nil:
		return g.invoke(groupOf(class, name).callee(), nil, nil, receiver, args, used)
	case isOnly:
		return g.invoke(callee{fn: method.Func}, method.Func, method.Owner, receiver, args, used)
	}
	return g.invoke(groupOf(class, name).callee(), method.Func, method.Owner, receiver, args, used)
}

func (g *graph) isThis(v value) bool { return v.node != noNode && v.node == g.inputs[This] }

func (g *graph) namesakes(method string, args []value) group {
	named := group{method: method, arguments: len(args)}
	for i, arg := range args {
		if arg.class != nil && !builtins.IsMethodName(method) && g.isAskedFor(arg.class, method, i, len(args)) {
			named = groupOf(arg.class, method)
			named.arguments, named.meantFor = len(args), i+1
			return named
		}
		if i < 32 && g.isScalar(arg) && g.fn.Const(arg.constant).Kind > heap.Null {
			named.scalars |= 1 << i
		}
	}
	return named
}

// isAskedFor reports whether some method of a name is meant for an argument's class.
func (g *graph) isAskedFor(class *index.Class, method string, position, arguments int) bool {
	asking := g.index.MethodsByParamClass(method)
	for ancestor := range class.Ancestors() {
		if slices.ContainsFunc(asking[ancestor], func(fn *ir.Func) bool { return Takes(fn, arguments) && IsMeantFor(fn, position, class) }) {
			return true
		}
	}
	return false
}

// invoke records a call. declared, which may be nil, gives the type of its result.
func (g *graph) invoke(target callee, declared *ir.Func, owner *index.Class, receiver value, args []value, used bool) (result value) {
	g.noteArguments(declared, args)
	if target == (callee{}) || target.fn != nil && target.fn.Code == nil {
		result = g.invokeUnseen(args, used && (declared == nil || declared.Returns.MayHold()))
	} else {
		c := call{callee: target, pc: g.pc, receiver: receiver.node, first: int32(len(g.operands)), applied: nothing}
		for _, arg := range args {
			g.operands = append(g.operands, arg.node)
		}
		if c.end = int32(len(g.operands)); used && (declared == nil || declared.Returns.MayHold()) {
			c.result, c.created = g.newNode(variable), g.newNode(found)
			g.flow(c.result, c.created)
		}
		c.exception = g.traceArguments(receiver.node, args)
		g.calls, result.node = append(g.calls, c), c.result
	}
	if declared != nil && result.node != noNode {
		result.typed = g.typeOf(declared.Returns, owner, receiver.class)
		if n := len(g.calls); n > 0 && g.calls[n-1].result == result.node && g.isThis(receiver) && result.typed == (typed{}) {
			g.nodes[result.node].supplier = int32(n)
		}
	}
	return result
}

// traceArguments links what a call may throw to its arguments, which are in the trace. A caller knows
// that of this function's parameters, so on the way out only $this matters.
func (g *graph) traceArguments(receiver node, args []value) node {
	this := g.inputs[This]
	if len(g.fn.Guards) == 0 && this == noNode {
		return noNode
	}
	handlers := len(g.caught)
	exception, isCaught := g.exception()
	if len(g.caught) > handlers { // one call of a try block is enough to show what this function's own arguments do
		g.storeFor(throwsArguments, exception, g.trace())
	}
	for _, arg := range args {
		if isCaught || arg.node == this {
			g.storeFor(throwsArguments, exception, arg.node)
		}
	}
	if isCaught || receiver == this {
		return exception
	}
	return noNode
}

// storeFor adds a store that stands for a link of the callee.
func (g *graph) storeFor(link Link, holder, v node) {
	g.causes = append(g.causes, link)
	g.cause = int32(len(g.causes))
	if link.From.Input == This && link.Via == itself && g.nodes[holder].kind == made { // an unknown constructor
		g.fill(holder, link.Via, v)
	} else {
		g.store(holder, link.Via, v)
	}
	g.cause = 0
}

// throwsArguments is the link that any call has: an exception from it holds its arguments.
var throwsArguments = Link{From: Port{Input: Thrown}, To: Port{Input: Trace}, Via: inTrace}

func (g *graph) invokeUnseen(args []value, used bool) value {
	for _, arg := range args {
		g.escape(arg.node)
	}
	if g.traceArguments(noNode, args); !used {
		return value{}
	}
	return value{node: g.newNode(found)}
}

// invokeValue calls a closure that this function has made or was given, or an unknown one.
func (g *graph) invokeValue(callback value, args []value, used bool) value {
	if callback.class != nil && !callback.class.Is("closure") && callback.class.Method("__invoke") != nil {
		return g.invokeMethod(callback, "__invoke", args, used)
	}
	g.does |= RunsCallbacks
	if !g.isCallback(callback.node) {
		return g.invokeUnseen(args, used)
	}
	for _, arg := range args {
		if g.nodes[callback.node].closure == 0 {
			g.escape(arg.node)
		}
		g.flow(g.passedTo(callback.node), arg.node)
	}
	if g.traceArguments(noNode, args); !used {
		return value{}
	}
	result := g.newNode(variable)
	g.flow(result, g.returnedBy(callback.node))
	return value{node: result}
}

func (g *graph) passedTo(callback node) node {
	if at := g.nodes[callback].closure; at != 0 {
		return g.calls[at-1].passed
	}
	return g.shared(&g.passed)
}

func (g *graph) returnedBy(callback node) node {
	if at := g.nodes[callback].closure; at != 0 {
		return g.calls[at-1].result
	}
	return g.input(Callback)
}

// isCallback is told that a node may be called, and reports whether this function or its caller knows what then runs.
func (g *graph) isCallback(n node) bool {
	info := g.nodes[n]
	if g.isParam(n) {
		g.invokes |= 1 << info.input
		return true
	}
	if at := info.closure; at != 0 && g.calls[at-1].passed == noNode {
		c := &g.calls[at-1]
		c.passed, c.result, c.created = g.newNode(variable), g.newNode(variable), g.newNode(found)
		g.flow(c.result, c.created)
	}
	return info.closure != 0
}

func (g *graph) closure(in *ir.Instr) {
	code, closure := g.fn.File.Funcs[in.B], g.mark(g.newNode(made))
	g.nodes[closure].closure = int32(len(g.calls)) + 1
	c := call{callee: callee{fn: code}, pc: g.pc, first: int32(len(g.operands)), ofClosure: true, applied: nothing}
	if code.Flags&syntax.Static == 0 {
		c.receiver = g.slots[ir.ThisSlot].node
		g.fill(closure, itself, c.receiver)
	}
	for _, capture := range code.Captures {
		if capture.ByRef {
			g.share(capture.Outer, forever)
		}
		captured := g.peek(capture.Outer).node
		if capture.ByRef {
			g.store(closure, itself, captured)
		} else {
			g.fill(closure, itself, captured)
		}
		g.operands = append(g.operands, captured)
	}
	c.end = int32(len(g.operands))
	g.calls = append(g.calls, c)
	g.define(in.A, value{node: closure})
}

func (g *graph) union(values []value) (all value) {
	for _, v := range values {
		if all.node = g.either(all.node, v.node); all.elem == nil {
			all.elem = v.elem
		}
	}
	return all
}
