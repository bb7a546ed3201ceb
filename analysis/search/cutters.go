package search

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// mayBeCut reports whether code that is not followed could clear a property of an object.
func (m *searcher) mayBeCut(object *heap.Cell, name string) bool {
	class := interp.ClassOf(object)
	if class == nil || class.Incomplete {
		return true
	}
	prop := class.Prop(name, m.Act.Scope)
	if prop != nil && prop.Flags&syntax.Readonly != 0 || class.Builtin != nil && class.Key != "stdclass" {
		return false
	}
	if prop == nil || prop.Flags&(syntax.Private|syntax.Protected) == 0 {
		return true
	}
	return slices.ContainsFunc(Cutters(class, name), func(fn *ir.Func) bool { return !IsDestructor(fn) && !m.Act.Runs(fn) })
}

// IsDestructor reports whether a function is __destruct.
func IsDestructor(fn *ir.Func) bool { return strings.EqualFold(fn.Name, "__destruct") }

// Cutters returns the methods of a class that empty a property, or take an element out of it.
func Cutters(class *index.Class, name string) []*ir.Func {
	return class.Cached("cutters "+name, func() any {
		return slices.DeleteFunc(class.Methods(), func(fn *ir.Func) bool {
			return interp.IsModel(fn) || strings.EqualFold(fn.Name, "__construct") || strings.EqualFold(fn.Name, "__clone") || !Cuts(fn, name, true)
		})
	}).([]*ir.Func)
}

var removers = []string{"array_pop", "array_shift", "array_splice", "detach", "offsetunset", "dequeue", "pop", "shift", "removeall", "exchangearray"}

// Cuts reports whether a function's own code empties a property of that name, or takes an element out of it.
// With own, the property must be one of $this.
func Cuts(fn *ir.Func, name string, own bool) bool {
	if fn.Traits&(ir.ClearsValue|ir.MakesCalls) == 0 {
		return false
	}
	for pc, in := range fn.Code {
		if in.Op != ir.Assign && in.Op != ir.Unset && in.Op != ir.Send && in.Op != ir.Read || own && in.C != ir.ThisSlot && in.Op != ir.Assign && in.Op != ir.Unset {
			continue
		}
		steps := fn.Steps(int32(pc))
		at := slices.IndexFunc(steps, func(step ir.Instr) bool {
			return step.Op == ir.StepProp && ir.IsConst(step.B) && fn.Const(step.B).S == name
		})
		if at < 0 || slices.ContainsFunc(steps[at+1:], func(step ir.Instr) bool { return step.Op == ir.StepProp }) {
			continue
		}
		switch in.Op {
		case ir.Unset:
			return true
		case ir.Assign:
			if ir.IsConst(in.B) && (at == len(steps)-1 || fn.Const(in.B).Kind == heap.Null) {
				return true
			}
		case ir.Send:
			if callee := fn.Code[pc-1]; callee.Op == ir.InitCall && slices.Contains(removers, fn.Lower(callee.C)) {
				return true
			}
		default:
			if callee := fn.Code[pc+len(steps)+1]; callee.Op == ir.InitMethod && ir.IsConst(callee.C) && slices.Contains(removers, fn.Lower(callee.C)) {
				return true
			}
		}
	}
	return false
}

// PropertiesCut returns the properties for which a method is among the Cutters, in order.
func PropertiesCut(fn *ir.Func) []string {
	var names []string
	for _, in := range fn.Code {
		if in.Op == ir.StepProp && ir.IsConst(in.B) {
			names = append(names, fn.Const(in.B).S)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !Cuts(fn, name, true) })
}
