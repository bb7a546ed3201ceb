package origin

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/zend"
)

// This file says what built-in functions make of their arguments.

// keepsEntries lists those whose result has only entries of their first argument, renumbered or not. Of array_merge()
// that goes for all its arguments.
var keepsEntries = strings.Fields("array_filter array_slice array_reverse array_unique array_diff array_intersect array_values array_merge")

// refusesValue has the argument that makes each of these return false before PHP 8, as an empty separator does.
var refusesValue = map[string]int{"explode": 0, "str_split": 1, "mb_str_split": 1, "array_chunk": 1, "range": 2}

// rearranges reports whether a function adds no value to the array that it takes by reference.
func rearranges(function string) bool {
	return function != "" && function != "array_multisort" && builtins.Lookup(function).Has(builtins.Reorders) ||
		slices.Contains([]string{"array_pop", "array_shift", "reset", "end", "next", "prev"}, function)
}

func (t *Tracer) resultOf(function string, call flow.Call) source {
	signature := builtins.Function(function)
	types, class := ir.TypeOf(signature.Returns)
	if types == 0 { // reflection has no name for a resource
		return anything
	}
	s := source{types: types}
	if class != "" {
		s.class = t.Index.Class(class, index.Models())
	}
	if !call.Shaped && types&heap.TArray != 0 && isPlain(types&^heap.TArray) {
		s.kind, s.function, s.args = result, function, call.Args
	}
	return s
}

// entriesFrom returns the arguments whose entries are all that a result has, or nil.
func (s source) entriesFrom() []flow.Value {
	switch {
	case s.function == "array_merge":
		return s.args
	case slices.Contains(keepsEntries, s.function) && len(s.args) > 0:
		return s.args[:1]
	default:
		return nil
	}
}

// isData reports whether a result has only new scalars and arrays of them.
func (s source) isData() bool {
	entry := builtins.Lookup(s.function)
	return entry.Effect == builtins.Converts && !entry.Has(builtins.OpensStreams) || entry.Effect == builtins.Reads && entry.Has(builtins.Lists)
}

func (w *walk) inResult(s source, depth int) bool {
	switch {
	case s.entriesFrom() != nil:
		return w.values(s.entriesFrom(), depth)
	case s.isData():
		return w.emit(source{kind: data}, depth)
	default:
		return w.accept(anything)
	}
}

// isSureArray reports whether a result is an array whenever the function returns. Before PHP 8, a bad argument gives
// a warning and null or false.
func (t *Tracer) isSureArray(s source) bool {
	if s.types != heap.TArray {
		return false
	} else if t.Oldest.Has(zend.ThrowsWhereItWarned) {
		return true
	}
	params := builtins.Function(s.function).Params
	for i, arg := range s.args {
		if len(params) == 0 || i >= len(params) && !params[len(params)-1].Variadic {
			return false
		}
		wanted, _ := ir.TypeOf(params[min(i, len(params)-1)].Types)
		if wanted&heap.TString != 0 && wanted&heap.TContainer == 0 {
			wanted |= heap.TScalar
		}
		at, isChecked := refusesValue[s.function]
		if !t.all(arg, func(_ *walk, given source) bool {
			return given.types.Only(wanted) && (!isChecked || at != i || given.kind == literal && given.constant != heap.Text("") && given.constant != heap.IntValue(0))
		}) {
			return false
		}
	}
	return true
}
