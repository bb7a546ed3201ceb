package ir

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
)

// This file adds calls and closures to a flow graph.

func (g *flowGraph) initCall(in *Instr, pc int32) {
	receiver, callee := g.take(in.B), in.A
	if in.Op != InitNew && in.Op != InitValue {
		g.take(in.C)
	}
	switch {
	case in.Op == InitNew:
		receiver, callee = g.newNode(), in.A+1
		g.fresh[receiver] = true
		g.define(in.A, receiver, pc)
		if IsConst(in.B) && (strings.HasSuffix(g.fn.Lower(in.B), "exception") || strings.HasSuffix(g.fn.Lower(in.B), "error")) && !g.isThrown(pc) {
			g.holdArguments(receiver, pc)
		}
	case in.Op == InitStatic && IsConst(in.B) && g.fn.Class != nil &&
		slices.Contains([]string{"parent", "self", "static", g.fn.Class.Parent}, g.fn.Lower(in.B)):
		receiver = ThisSlot
	}
	g.inits[callee-g.fn.FirstTemp()] = pc
	g.take(callee + 1)
	g.define(callee+1, receiver, pc)
}

// isThrown reports whether the object of the InitNew at pc is thrown as soon as it is made.
func (g *flowGraph) isThrown(pc int32) bool {
	code := g.fn.Code
	at := pc + int32(slices.IndexFunc(code[pc:], func(in Instr) bool { return in.Op == Call && in.B == code[pc].A+1 }))
	for at++; code[at].Op == ArgShape || code[at].Op == Stmt && code[at].X == Leaving; {
		at++
	}
	return code[at].Op == Throw
}

func (g *flowGraph) call(in *Instr, pc int32) {
	init := &g.fn.Code[g.inits[in.B-g.fn.FirstTemp()]]
	effect := builtins.Keeps
	if init.Op == InitCall && builtins.Function(g.fn.Lower(init.C)) != nil {
		effect, _ = builtins.EffectOf(g.fn.Lower(init.C))
	}
	call, makes := flowCall{pc: pc, node: g.newNode(), first: len(g.edges)}, false
	for o := in.B + 1; o < in.B+2+in.C; o++ {
		if input := g.take(o); input != noNode && effect < builtins.Converts {
			g.link(call.node, input, pc, false)
			makes = makes || g.fresh[input] && (o > in.B+1 || init.Op != InitNew)
		}
	}
	if init.Op == InitCall && g.fn.Traits&DynamicScope != 0 && slices.Contains(scopeFunctions, g.fn.Lower(init.C)) {
		for variable := node(FirstVar); variable < g.fn.FirstTemp(); variable++ {
			g.link(call.node, variable, pc, false)
		}
		effect = builtins.Merges
	}
	inputs := len(g.edges) - call.first
	mutates := effect != builtins.Merges && effect != builtins.Fills && (effect != builtins.Selects || isAdder(g.fn.Lower(init.C)))
	if makes && inputs > 1 && mutates { // the callee may link them both ways, and only this function knows their classes
		g.edges = append(g.edges, g.edges[call.first:]...)
	}
	if inputs == 0 && init.Op == InitStatic {
		g.link(call.node, worldNode, pc, false)
	}
	for i := call.first; i < len(g.edges); i++ {
		g.edges[i].writes = mutates && (inputs > 1 || g.inLoop(pc))
	}
	call.end = len(g.edges)
	if effect < builtins.Converts {
		g.calls = append(g.calls, call)
		g.define(in.A, call.node, pc)
	}
}

func isAdder(function string) bool {
	return function == "array_push" || function == "array_unshift" || function == "array_splice"
}

func (g *flowGraph) closure(in *Instr, pc int32) {
	code, closure := g.fn.File.Funcs[in.B], g.newNode()
	g.fresh[closure] = true
	if !code.IsStatic() && g.fn.Class != nil {
		g.link(closure, ThisSlot, pc, false)
	}
	for _, capture := range code.Captures {
		g.link(closure, capture.Outer, pc, capture.ByRef)
		g.bound[capture.Outer] = g.bound[capture.Outer] || capture.ByRef
	}
	g.define(in.A, closure, pc)
}
