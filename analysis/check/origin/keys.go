package origin

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// This file shows what keys an array has.

// IsList reports whether a value is certainly an array with the keys 0, 1, 2 and so on, whose next key is its length.
func (t *Tracer) IsList(v flow.Value) bool {
	lists, numbered := t.newWalk(nil), t.newWalk(hasNumberKeys)
	lists.accept = func(s source) bool {
		switch s.kind {
		case literal:
			return s.types == heap.TArray && every(s.literalKeys(), func(key heap.Value) bool { return key.Kind == heap.Undef })
		case entry:
			return s.keys[0].Operand == ir.None
		case result: // array_values() may give back its argument, whose internal pointer a merge would reset
			return (s.function == "array_merge" || s.isNumbered() && s.function != "array_values") && hasNumberKeys(numbered, s)
		default: // a spread renumbers
			return hasNumberKeys(numbered, s)
		}
	}
	return lists.value(v, 0)
}

// MayBeSpread reports whether spreading a value into array_push() adds just what array_merge() would: it is certainly
// an array, its keys are numbers, and none of its elements is a reference, which only the merge would keep.
func (t *Tracer) MayBeSpread(v flow.Value) bool {
	return t.all(v, hasNumberKeys) && t.all(v, hasNoReferences)
}

func (s source) literalKeys() []heap.Value {
	keys, _ := s.file.Arrays[s.constant.N].Entries()
	return keys
}

func (s source) isNumbered() bool {
	return builtins.Lookup(s.function).Has(builtins.Lists) || s.function == "array_column" && len(s.args) == 2
}

func hasNumberKeys(w *walk, s source) bool {
	switch s.kind {
	case empty:
		return true
	case literal:
		return s.types == heap.TArray && every(s.literalKeys(), func(key heap.Value) bool { return key.Kind == heap.Undef || key.Kind == heap.Int })
	case entry:
		return s.keys[0].Operand == ir.None || w.all(s.keys[0], func(_ *walk, key source) bool { return key.types.Only(heap.TNumber | heap.TBool) })
	case spread:
		return w.value(s.value, 0)
	case result:
		if !w.isSureArray(s) {
			return false
		} else if s.function == "array_map" && len(s.args) == 2 {
			return w.value(s.args[1], 0)
		}
		return s.isNumbered() || s.entriesFrom() != nil && w.values(s.entriesFrom(), 0)
	default:
		return false
	}
}

func hasNoReferences(w *walk, s source) bool {
	switch s.kind {
	case aliased:
		return false
	case spread:
		return w.value(s.value, 0)
	case result:
		return s.isData() || w.values(s.args, 0)
	case unknown:
		return s.types&heap.TArray == 0 || !w.IsOpen && !w.AnyOwnFunc(sharesElement)
	default:
		return true
	}
}

// sharesElement reports whether a function puts a reference in an array.
func sharesElement(fn *ir.Func) bool {
	for pc, in := range fn.Code {
		switch in.Op {
		case ir.AddElement, ir.IterInit:
			if in.X&ir.WantRef != 0 {
				return true
			}
		case ir.Bind, ir.MakeRef:
			if slices.ContainsFunc(fn.Steps(int32(pc)), func(step ir.Instr) bool { return step.Op == ir.StepDim }) {
				return true
			}
		}
	}
	return false
}
