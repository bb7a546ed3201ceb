package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file says which instructions may raise a warning, notice or deprecation, and so call an error handler.
// It lists what is sure not to; the rest may.

func (m *Machine) mayWarn(in *ir.Instr) bool {
	switch in.Op {
	case ir.Label, ir.Free, ir.Jump, ir.JumpPassed, ir.NewArray, ir.Vague, ir.Global, ir.Static, ir.InitCall, ir.InitNew, ir.IterNext,
		ir.YieldFrom, ir.ClassConst, ir.Exit:
		return false
	case ir.Move, ir.JumpIf, ir.JumpNull, ir.Throw, ir.Yield, ir.Clone, ir.InstanceOf, ir.InitMethod, ir.InitStatic, ir.InitValue:
		return m.mayBeUnset(in.B)
	case ir.Return:
		return m.mayBeUnset(in.B) || m.mayTruncate(m.Raw(in.B), m.Act.Fn.Returns) || m.Act.Fn.Flags&syntax.ByRef != 0 && m.Raw(in.B).Kind != heap.Ref
	case ir.Echo:
		return !m.isOnly(in.B, ^heap.TArray)
	case ir.Rope:
		for o := in.B; o < in.B+in.C; o++ {
			if !m.isOnly(o, ^heap.TArray) {
				return true
			}
		}
		return false
	case ir.Unary:
		op := syntax.Op(in.X)
		return m.mayBeUnset(in.B) || op != syntax.Not && op != syntax.ToBool && op != syntax.ToArray && op != syntax.ToObject && !m.isOnly(in.B, heap.TInt)
	case ir.Binary, ir.Same:
		return m.mayBeUnset(in.B) || m.mayBeUnset(in.C) || !isQuietOn(syntax.Op(in.X), m.TypesHere(m.Raw(in.B)), m.TypesHere(m.Raw(in.C)))
	case ir.AddElement:
		return m.mayBeUnset(in.B) || in.C != ir.None && !m.isOnly(in.C, heap.TInt|heap.TString)
	case ir.Constant:
		_, defined := m.holders[constantKey(m.peek(in.B).S)]
		_, builtIn := builtins.Constant(m.peek(in.C).S)
		return !defined && !builtIn && m.peek(in.B).S != "__LINE__"
	case ir.Closure:
		return slices.ContainsFunc(m.Act.Fn.File.Funcs[in.B].Captures, func(c ir.Capture) bool { return !c.ByRef && m.mayBeUnset(c.Outer) })
	case ir.IterInit:
		return !m.isOnly(in.B, heap.TContainer)
	case ir.Read, ir.Isset, ir.Assign, ir.Modify, ir.Bind, ir.MakeRef, ir.Unset, ir.Send:
		return m.mayWarnAt(in, m.Act.Fn.Steps(m.Act.PC))
	case ir.Call:
		return m.mayWarnInCall(in)
	default:
		return true
	}
}

// mayBeUnset reports whether an operand is a variable that may not be set.
func (m *Machine) mayBeUnset(o ir.Operand) bool {
	if o < ir.FirstVar || m.IsTemp(o) {
		return false
	}
	slot := m.Get(m.Act.Frame).Slots[o]
	return slot.Kind == heap.Undef || !m.Deref(slot.Value).Known() && m.TypesHere(slot.Value)&heap.TNull != 0 && (slot.Made == heap.Joined || m.Act.global)
}

func (m *Machine) isOnly(o ir.Operand, types heap.Types) bool {
	return !m.mayBeUnset(o) && m.TypesHere(m.Raw(o)).Only(types)
}

// mayTruncate reports whether converting a value to a type may lose a fraction or a part of a string.
func (m *Machine) mayTruncate(v heap.Value, t *ir.Type) bool {
	return t != nil && t.Mask&heap.TNumber != 0 && m.TypesHere(v)&^t.Mask&(heap.TFloat|heap.TString) != 0
}

func isQuietOn(op syntax.Op, a, b heap.Types) bool {
	switch both := a | b; {
	case op == syntax.Concat:
		return both&heap.TArray == 0
	case op == syntax.Identical || op == syntax.NotIdentical || op == syntax.Xor:
		return true
	case op >= syntax.Equal:
		return both&heap.TContainer == 0 || both&heap.TNumber == 0 && both&heap.TArray == 0
	case op == syntax.Add || op == syntax.Sub || op == syntax.Mul:
		return both.Only(heap.TNumber) || both == heap.TArray
	default: // dividing by zero warns before PHP 8, but its result is not known there
		return both == heap.TInt
	}
}

func (m *Machine) mayWarnAt(in *ir.Instr, steps []ir.Instr) bool {
	probes := m.isProbing()
	reads := !probes && (in.Op == ir.Read || in.Op == ir.Modify || in.Op == ir.Send)
	writes := in.Op == ir.Assign || in.Op == ir.Modify
	if writes && m.mayBeUnset(in.B) || in.Op == ir.Bind && m.Raw(in.B).Kind != heap.Ref || (reads || in.Op == ir.Unset && len(steps) > 0) && m.mayBeUnset(in.C) {
		return true
	}
	if in.C == ir.None { // a static property, or a variable that is named at run time
		return len(steps) > 1 || in.Op == ir.Modify || reads && steps[0].Op != ir.StepStatic
	}
	v, known := m.Raw(in.C), true
	for i := range steps {
		step, types := &steps[i], m.TypesHere(v)
		if !known && !probes || step.B != ir.None && !m.isOnly(step.B, heap.TInt|heap.TString) {
			return true
		}
		holder := m.CellOf(v)
		v, known = m.Follow(v, Step{step.Op == ir.StepProp, m.Raw(step.B)})
		switch {
		case probes:
		case step.Op == ir.StepDim && !reads && types.Only(heap.TArray|heap.TNull):
			known = known || holder == nil || !holder.Has(heap.Open)
		case step.Op == ir.StepDim && (!known || step.B == ir.None || types != heap.TArray):
			return true
		case step.Op == ir.StepProp && types != heap.TObject:
			return true
		case step.Op == ir.StepProp && !known && (reads || !m.mayHaveProperty(holder, m.peek(step.B).S)):
			return true
		case step.Op == ir.StepProp && writes && ClassOf(holder) != nil:
			if prop := ClassOf(holder).Prop(m.peek(step.B).S, m.Act.Scope); prop != nil && m.mayTruncate(m.Raw(in.B), prop.Type) {
				return true
			}
		}
	}
	if in.Op != ir.Modify {
		return false
	}
	if in.B == ir.None {
		return !m.TypesHere(v).Only(heap.TNumber)
	}
	return !isQuietOn(syntax.Op(in.X&^ir.Post), m.TypesHere(v), m.TypesHere(m.Raw(in.B)))
}

// mayHaveProperty reports whether an object can be given a property with no deprecation.
func (m *Machine) mayHaveProperty(object *heap.Cell, name string) bool {
	class := ClassOf(object)
	return class != nil && (class.Is("stdclass") || class.Prop(name, m.Act.Scope) != nil)
}

var silent = strings.Fields(`xdebug_debug_zval xdebug_debug_zval_stdout debug_zval_dump var_dump print_r gc_collect_cycles gc_enable gc_disable
	set_error_handler restore_error_handler error_reporting spl_autoload_register func_get_args func_num_args`)

// isSilent reports whether a built-in neither warns nor uses a stream, whatever it is given.
func isSilent(name string) bool { return slices.Contains(silent, name) }

func (m *Machine) mayWarnInCall(in *ir.Instr) bool {
	t := m.targetIn(in.B)
	switch {
	case t.inert || t.Fn == nil && isSilent(t.Name):
		return false
	case in.X&ir.Shaped != 0 || t.Fn == nil && (t.Signature == nil || !builtins.Lookup(t.Name).Has(builtins.Pure)):
		return true
	case t.Fn != nil && IsModel(t.Fn):
		return !t.Scope.Is("throwable")
	}
	for i := range int(in.C) {
		arg := m.Raw(in.B + 2 + ir.Operand(i))
		if t.Fn != nil && len(t.Fn.Params) > 0 {
			if p := t.Fn.Params[min(i, len(t.Fn.Params)-1)]; m.mayTruncate(arg, p.Type) || p.ByRef && arg.Kind != heap.Ref {
				return true
			}
		} else if t.Fn == nil {
			if i >= len(t.Signature.Params) {
				return true
			}
			if mask, _ := ir.TypeOf(t.Signature.Params[i].Types); !m.TypesHere(arg).Only(mask) {
				return true
			}
		}
	}
	return false
}
