// Package origin follows a value back to every place where it may have been made, to show what a fix needs to know of it.
// It over-approximates: where it loses the trail, the value may be anything that its declared type allows.
package origin

import (
	"sync"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/zend"
)

// World is the code that a fix must keep working.
type World struct {
	Index  *index.Index
	IsOpen bool                   // users outside the workspace may call, extend and clone its classes
	Oldest zend.Engine            // the oldest PHP that may run it
	IsOwn  func(path string) bool // false for an installed package; nil if there is none
}

// Tracer answers questions about values. It is not safe for concurrent use.
type Tracer struct {
	World
	graphs  map[*ir.Func]*flow.Graph
	pending map[asked]bool
	files   func() []*ir.File
	steps   int
}

// New returns a Tracer with a whole budget.
func New(world World) *Tracer {
	return &Tracer{World: world, graphs: map[*ir.Func]*flow.Graph{}, pending: map[asked]bool{}, files: sync.OnceValue(world.Index.Files)}
}

// Past these limits a value is unknown, so that nothing is shown of it and no fix rests on it.
const (
	maxSteps = 1_000_000 // instructions read
	maxDepth = 6         // of arrays in arrays
)

// Graph returns the flow graph of a function.
func (t *Tracer) Graph(fn *ir.Func) *flow.Graph {
	if t.graphs[fn] == nil {
		t.graphs[fn] = flow.Of(fn)
	}
	return t.graphs[fn]
}

// kind is how a value was made.
type kind uint8

const (
	unknown kind = iota // all that is known is in types and class
	aliased             // a reference leads to it or to one of its elements, and may put anything there
	literal             // a constant of file
	empty               // the start of an array
	entry               // an array that was given value, under keys
	spread              // an array that was given the values of value
	data                // a scalar, or an array with only scalars and such arrays in it
	closure             // value.PC made it
	result              // of a built-in function
)

// source is one way in which a value, or a part of an array, may have been made.
type source struct {
	kind  kind
	types heap.Types
	class *index.Class // of an object, if known
	exact bool         // it is of no subclass

	constant heap.Value
	file     *ir.File
	value    flow.Value   // with no operand, for an entry, it is a number or a string
	keys     []flow.Value // with no operand, a key is the next number
	function string
	args     []flow.Value
}

var anything = source{types: heap.TAny}

func ofTypes(types heap.Types) source { return source{types: types} }

func isPlain(types heap.Types) bool { return types.Only(heap.TScalar | heap.TString) }

func constantOf(file *ir.File, v heap.Value) source {
	s := source{kind: literal, constant: v, file: file, types: heap.TNull}
	switch v.Kind {
	case heap.Literal:
		s.types = heap.TArray
	case heap.String:
		s.types = heap.TString
	case heap.Int:
		s.types = heap.TInt
	case heap.Float:
		s.types = heap.TFloat
	case heap.True, heap.False:
		s.types = heap.TBool
	}
	return s
}

// walk asks one question of every source of a value. Its methods take a depth: at 1 they ask about the value's
// elements, at 2 about theirs. They return false as soon as one source fails, so what is met again can be passed over.
type walk struct {
	*Tracer
	accept func(source) bool
	seen   map[any]bool
}

func (t *Tracer) newWalk(accept func(*walk, source) bool) *walk {
	w := &walk{Tracer: t, seen: map[any]bool{}}
	w.accept = func(s source) bool { return accept(w, s) }
	return w
}

// all reports whether every source of a value passes a test.
func (t *Tracer) all(v flow.Value, accept func(*walk, source) bool) bool {
	return t.allAt(v, nil, accept)
}

// asked is a place of which a question is under way.
type asked struct {
	root  flow.Value
	steps int
}

// allAt is all for a place. It is false if the answer needs another of the same place, as in $node = $node->next.
func (t *Tracer) allAt(root flow.Value, steps []ir.Instr, accept func(*walk, source) bool) bool {
	place := asked{root, len(steps)}
	if t.pending[place] {
		return false
	}
	t.pending[place] = true
	defer delete(t.pending, place)
	return t.newWalk(accept).place(root, steps, 0)
}

// isNew reports whether something is met for the first time.
func (w *walk) isNew(what any, depth int) bool {
	key := [2]any{what, depth}
	was := w.seen[key]
	w.seen[key] = true
	return !was
}

func every[T any](list []T, holds func(T) bool) bool {
	for _, item := range list {
		if !holds(item) {
			return false
		}
	}
	return true
}

func (w *walk) values(list []flow.Value, depth int) bool {
	return every(list, func(v flow.Value) bool { return w.value(v, depth) })
}

// emit asks the question of a source, or of what is found at some depth in it.
func (w *walk) emit(s source, depth int) bool {
	switch {
	case depth == 0 || s.kind == aliased:
		return w.accept(s)
	case s.kind == data:
		return w.accept(source{kind: data, types: heap.TScalar | heap.TString | heap.TArray})
	case s.kind == entry && len(s.keys) > depth:
		s.keys = s.keys[depth:]
		return w.accept(s)
	case s.kind == entry:
		return w.value(s.value, depth-len(s.keys))
	case s.kind == spread:
		return w.value(s.value, depth)
	case s.kind == literal && s.types == heap.TArray:
		_, values := s.file.Arrays[s.constant.N].Entries()
		return every(values, func(v heap.Value) bool { return w.emit(constantOf(s.file, v), depth-1) })
	case s.kind == result:
		return w.inResult(s, depth)
	case s.kind == empty || s.types.Only(heap.TScalar):
		return true
	case isPlain(s.types):
		return w.accept(ofTypes(heap.TString))
	default:
		return w.accept(anything)
	}
}
