package view

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/zend"
)

// HiddenCaptures returns the closures of a function that hold its $this without naming it, and are seen to outlive its call.
func HiddenCaptures(program holds.Facts, fn *ir.Func, engine zend.Engine) (closures []*ir.Func) {
	if fn.Class == nil || fn.IsStatic() || !engine.Has(zend.BindsThis) {
		return nil
	}
	for pc, in := range fn.Code {
		if in.Op != ir.Closure {
			continue
		}
		closure := fn.File.Funcs[in.B]
		if !closure.IsStatic() && closure.Traits&ir.UsesThis == 0 && !slices.Contains(closures, closure) &&
			(trail{program, fn, map[ir.Operand]bool{in.A: true}}).outlives(int32(pc)) {
			closures = append(closures, closure)
		}
	}
	return closures
}

// trail follows a value forwards through the variables and temporaries that may hold it.
type trail struct {
	program holds.Facts
	fn      *ir.Func
	holders map[ir.Operand]bool
}

// takes reports whether an operand may hold the value. A temporary is read once.
func (t trail) takes(o ir.Operand) bool {
	held := t.holders[o]
	if o >= t.fn.FirstTemp() {
		delete(t.holders, o)
	}
	return held
}

// outlives reports whether the code after an instruction returns the value, stores it outside the call, or gives it to code that keeps it.
func (t trail) outlives(from int32) bool {
	for pc := from + 1; int(pc) < len(t.fn.Code) && len(t.holders) > 0; pc++ {
		passes := false
		switch in := &t.fn.Code[pc]; in.Op {
		case ir.Move, ir.AddElement:
			passes = t.takes(in.B)
		case ir.Read, ir.Send:
			passes = t.takes(in.C)
		case ir.Closure:
			passes = slices.ContainsFunc(t.fn.File.Funcs[in.B].Captures, func(c ir.Capture) bool { return t.holders[c.Outer] })
		case ir.Return, ir.Yield:
			if t.takes(in.B) {
				return true
			}
		case ir.Assign:
			if passes = t.takes(in.B); passes && !t.isLocal(pc) {
				return true
			} else if passes {
				t.holders[in.C] = true
			}
		case ir.Call:
			kept := false
			if kept, passes = t.call(pc); kept {
				return true
			}
		case ir.Free, ir.InitValue, ir.InitMethod:
			t.takes(in.B)
		}
		if result := t.fn.Code[pc].A; passes && result != ir.None {
			t.holders[result] = true
		}
	}
	return false
}

// isLocal reports whether a write is to a variable that goes with the call, or to an element of one.
func (t trail) isLocal(pc int32) bool {
	fn, root := t.fn, t.fn.Code[pc].C
	isBound := int(root-ir.FirstVar) < len(fn.Params) && root >= ir.FirstVar && fn.Params[root-ir.FirstVar].ByRef ||
		slices.Contains(fn.Lasting, root) || slices.ContainsFunc(fn.Captures, func(c ir.Capture) bool { return c.Inner == root && c.ByRef })
	return root >= ir.FirstVar && !isBound && !slices.ContainsFunc(fn.Steps(pc), func(step ir.Instr) bool { return step.Op != ir.StepDim })
}

// call reports whether a callee keeps the value, and otherwise whether its result may hold it.
func (t trail) call(pc int32) (kept, returned bool) {
	in := &t.fn.Code[pc]
	for position := range int(in.C) {
		if !t.takes(in.B + 2 + int32(position)) {
			continue
		}
		if name := t.builtinAt(pc); name != "" {
			effect, adds := builtins.Lookup(name).Effect, holds.IsAdder(name)
			kept = kept || adds || effect == builtins.Stores || effect == builtins.Attaches
			returned = returned || effect >= builtins.Selects && effect <= builtins.Fills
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
