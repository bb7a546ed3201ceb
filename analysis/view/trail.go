package view

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// trail follows a value forwards through the variables and temporaries that may hold it.
type trail struct {
	program holds.Facts
	fn      *ir.Func
	holders map[ir.Operand]relation
	first   ir.Operand // that had it
}

// relation is how an operand has the value.
type relation uint8

const (
	unrelated relation = iota
	isIt
	containsIt
	mayContainIt // it is a part of what does
)

// escape is an instruction that may return or throw a value, store it outside the call, or give it to code that keeps it.
type escape struct {
	pc       int32
	how      relation
	position int // of the argument, for a call
}

// takes returns how an operand may have the value. A temporary is read once.
func (t trail) takes(o ir.Operand) relation {
	held := t.holders[o]
	if o >= t.fn.FirstTemp() {
		delete(t.holders, o)
	}
	return held
}

// escapes yields the escapes of an operand's value that are seen after an instruction.
func escapes(program holds.Facts, fn *ir.Func, from int32, operand ir.Operand) iter.Seq[escape] {
	return func(yield func(escape) bool) {
		t := trail{program, fn, map[ir.Operand]relation{operand: isIt}, operand}
		landing := map[int32]map[ir.Operand]relation{} // the variables that have it at a jump, by its target
		for pc := from + 1; int(pc) < len(fn.Code) && len(t.holders)+len(landing) > 0; pc++ {
			maps.Copy(t.holders, landing[pc])
			delete(landing, pc)
			in := fn.Code[pc]
			if in.Op >= ir.Jump && in.Op <= ir.JumpPassed && in.Op != ir.Loop || in.Op == ir.IterNext {
				landing[in.C] = t.addVariables(landing[in.C])
				if isChosen(in) && t.holders[in.B] != unrelated {
					landing[in.C][in.B] = t.holders[in.B]
				}
			}
			result, e := t.step(pc)
			if e.pc = pc; e.how != unrelated && !yield(e) {
				return
			} else if in.Op == ir.Jump || in.Op == ir.Return || in.Op == ir.Throw { // only a jump leads to what follows
				maps.DeleteFunc(t.holders, func(o ir.Operand, _ relation) bool { return o < fn.FirstTemp() && len(fn.Guards) == 0 })
			} else if result != unrelated && in.A != ir.None {
				t.holders[in.A] = result
			}
		}
	}
}

// isChosen reports whether a jump takes its operand along as the value of a ?: or a ??.
func isChosen(jump ir.Instr) bool {
	return jump.Op == ir.JumpIf && jump.X&(ir.Keep|ir.WhenTrue) == ir.Keep|ir.WhenTrue || jump.Op == ir.JumpNull && jump.X&ir.WhenTrue == 0
}

func hasEscape(program holds.Facts, fn *ir.Func, from int32, operand ir.Operand) bool {
	for range escapes(program, fn, from, operand) {
		return true
	}
	return false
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

// around returns how an array or a closure has the value, given how something in it does.
func around(held relation) relation {
	if held == isIt {
		return containsIt
	}
	return held
}

// step returns how the result of an instruction has the value, and how the instruction lets it escape.
func (t trail) step(pc int32) (result relation, _ escape) {
	switch in := &t.fn.Code[pc]; in.Op {
	case ir.Move:
		return t.takes(in.B), escape{}
	case ir.AddElement:
		if result = t.takes(in.B); in.X&ir.Spread != 0 && result == isIt { // only its elements
			return unrelated, escape{}
		}
		return around(result), escape{}
	case ir.Read, ir.Send:
		if result = t.takes(in.C); result == unrelated || len(t.fn.Steps(pc)) == 0 {
			return result, escape{}
		} else if result != isIt {
			return mayContainIt, escape{}
		}
	case ir.Closure:
		for _, c := range t.fn.File.Funcs[in.B].Captures {
			result = cmp.Or(result, around(t.holders[c.Outer]))
		}
		return result, escape{}
	case ir.Return, ir.Yield, ir.Throw:
		return unrelated, escape{how: t.takes(in.B)}
	case ir.Assign:
		switch result = t.takes(in.B); {
		case !isLocal(t.fn, pc):
			return result, escape{how: result}
		case len(t.fn.Steps(pc)) == 0:
			t.holders[in.C] = result
		case result != unrelated:
			t.holders[in.C] = around(result)
		}
		return result, escape{}
	case ir.Call:
		return t.call(pc)
	case ir.Unary:
		if t.takes(in.B) != unrelated && syntax.Op(in.X) == syntax.ToArray {
			return mayContainIt, escape{}
		}
	case ir.Free, ir.InitValue, ir.InitMethod, ir.InitStatic, ir.InitNew, ir.ClassConst, ir.Include, ir.InstanceOf,
		ir.IterInit, ir.Echo, ir.Clone, ir.Binary:
		t.takes(in.B)
		t.takes(in.C)
	case ir.Rope:
		for i := range in.C {
			t.takes(in.B + i)
		}
	case ir.JumpIf:
		if in.X&ir.Keep == 0 {
			t.takes(in.B)
		}
	}
	return unrelated, escape{}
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

// call returns how the result of a built-in has the value, and the first argument by which a callee may keep it.
func (t trail) call(pc int32) (result relation, kept escape) {
	in := &t.fn.Code[pc]
	for position := range int(in.C) {
		var isKept bool
		held := t.takes(in.B + 2 + int32(position))
		if held == unrelated {
			continue
		}
		if name := builtinAt(t.program, t.fn, pc); name != "" {
			effect := builtins.Lookup(name).Effect
			isKept = holds.IsAdder(name) && position > 0 || effect == builtins.Stores || effect == builtins.Attaches
			if effect == builtins.Fills || effect == builtins.Merges && held != isIt {
				result = around(held)
			}
		} else {
			isKept = slices.ContainsFunc(t.program.Calls(t.fn), func(call holds.Call) bool {
				return call.PC == pc && len(call.Targets) > 0 &&
					!slices.ContainsFunc(call.Targets, func(callee *ir.Func) bool {
						slot := parameterAt(t.fn, pc, position, callee)
						if slot == ir.None {
							slot = ir.FirstVar + ir.Operand(position)
						}
						return !t.program.Summary(callee).Keeps(int(slot - ir.FirstVar))
					})
			})
		}
		if isKept && (kept.how == unrelated || flow.VariableIn(t.fn, in.B+2+int32(position), pc) == t.first) { // another may have it on one path only
			kept = escape{how: held, position: position}
		}
	}
	return result, kept
}
