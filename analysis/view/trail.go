package view

import (
	"maps"
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// trail follows a value forwards through the variables and temporaries that may hold it.
type trail struct {
	program holds.Facts
	fn      *ir.Func
	holders map[ir.Operand]relation
}

// relation is how an operand has the value.
type relation uint8

const (
	unrelated relation = iota
	isIt
	containsIt
)

// takes returns how an operand may have the value. A temporary is read once.
func (t trail) takes(o ir.Operand) relation {
	held := t.holders[o]
	if o >= t.fn.FirstTemp() {
		delete(t.holders, o)
	}
	return held
}

// escapeOf returns the first instruction after one that may return the value of an operand, store it outside the call,
// or give it to code that keeps it. It returns -1 if none is seen to.
func escapeOf(program holds.Facts, fn *ir.Func, from int32, operand ir.Operand) int32 {
	t := trail{program, fn, map[ir.Operand]relation{operand: isIt}}
	landing := map[int32]map[ir.Operand]relation{} // the variables that have it at a jump, by its target
	for pc := from + 1; int(pc) < len(fn.Code) && len(t.holders)+len(landing) > 0; pc++ {
		maps.Copy(t.holders, landing[pc])
		delete(landing, pc)
		if in := fn.Code[pc]; in.Op >= ir.Jump && in.Op <= ir.JumpPassed && in.Op != ir.Loop || in.Op == ir.IterNext {
			landing[in.C] = t.addVariables(landing[in.C])
		}
		result, escapes := t.step(pc)
		if escapes {
			return pc
		} else if result != unrelated && fn.Code[pc].A != ir.None {
			t.holders[fn.Code[pc].A] = result
		}
	}
	return -1
}

// addVariables adds the variables that have the value now to some others.
func (t trail) addVariables(to map[ir.Operand]relation) map[ir.Operand]relation {
	if to == nil {
		to = map[ir.Operand]relation{}
	}
	for operand, held := range t.holders {
		if operand < t.fn.FirstTemp() && held != unrelated {
			to[operand] = held
		}
	}
	return to
}

// step returns how the result of an instruction has the value.
func (t trail) step(pc int32) (result relation, escapes bool) {
	inside := func(is bool) relation { return relation(oneIf(is)) * containsIt }
	switch in := &t.fn.Code[pc]; in.Op {
	case ir.Move:
		return t.takes(in.B), false
	case ir.AddElement:
		return inside(t.takes(in.B) != unrelated), false
	case ir.Read, ir.Send:
		if result = t.takes(in.C); result == isIt && len(t.fn.Steps(pc)) > 0 {
			return unrelated, false
		}
		return result, false
	case ir.Closure:
		captures := func(c ir.Capture) bool { return t.holders[c.Outer] != unrelated }
		return inside(slices.ContainsFunc(t.fn.File.Funcs[in.B].Captures, captures)), false
	case ir.Return, ir.Yield:
		return unrelated, t.takes(in.B) != unrelated
	case ir.Assign:
		switch result = t.takes(in.B); {
		case !isLocal(t.fn, pc):
			return result, result != unrelated
		case len(t.fn.Steps(pc)) == 0:
			t.holders[in.C] = result
		case result != unrelated:
			t.holders[in.C] = containsIt
		}
		return result, false
	case ir.Call:
		kept, returned := t.call(pc)
		return inside(returned), kept
	case ir.Free, ir.InitValue, ir.InitMethod, ir.Unary, ir.InstanceOf, ir.IterInit, ir.Echo, ir.Clone, ir.Binary:
		t.takes(in.B)
		t.takes(in.C)
	case ir.JumpIf:
		if in.X&ir.Keep == 0 {
			t.takes(in.B)
		}
	}
	return unrelated, false
}

// isLocal reports whether a write is to a variable that goes with the call, or to an element of one.
func isLocal(fn *ir.Func, pc int32) bool {
	root := fn.Code[pc].C
	return root >= ir.FirstVar && !isBound(fn, root) && flow.AreElements(fn.Steps(pc))
}

// isBound reports whether a variable is a reference to something outside the call.
func isBound(fn *ir.Func, slot ir.Operand) bool {
	return int(slot-ir.FirstVar) < len(fn.Params) && fn.Params[slot-ir.FirstVar].ByRef || slices.Contains(fn.Lasting, slot) ||
		slices.ContainsFunc(fn.Captures, func(c ir.Capture) bool { return c.Inner == slot && c.ByRef })
}

// call reports whether a callee keeps the value, and otherwise whether its result may hold it.
func (t trail) call(pc int32) (kept, returned bool) {
	in := &t.fn.Code[pc]
	for position := range int(in.C) {
		held := t.takes(in.B + 2 + int32(position))
		if held == unrelated {
			continue
		}
		if name := t.builtinAt(pc); name != "" {
			effect, adds := builtins.Lookup(name).Effect, holds.IsAdder(name)
			kept = kept || adds && position > 0 || effect == builtins.Stores || effect == builtins.Attaches
			returned = returned || effect == builtins.Fills || effect == builtins.Merges && held == containsIt
			continue
		}
		for _, call := range t.program.Calls(t.fn) {
			kept = kept || call.PC == pc && len(call.Targets) > 0 &&
				!slices.ContainsFunc(call.Targets, func(callee *ir.Func) bool { return !t.program.Summary(callee).Keeps(position) })
		}
	}
	return kept, returned
}

// builtinAt returns the built-in function that a call runs, or "".
func (t trail) builtinAt(pc int32) string {
	start := &t.fn.Code[flow.StartOf(t.fn, pc)]
	if start.Op != ir.InitCall {
		return ""
	}
	return holds.ResolveFunction(t.program.Index, t.fn, start).Builtin
}
