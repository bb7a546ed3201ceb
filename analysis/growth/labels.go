package growth

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/syntax"
)

// Source is why a value is new in each job. The zero Source is that of one from a fixed set.
type Source uint8

// The sources. A value that is made from several has the last.
const (
	FromInput Source = 1 + iota
	FromChance
	FromCounter
	FromIdentity
)

// label is what is known of an unknown value besides its type. It is given when the value is made, and so goes wherever the value does.
type label struct {
	name      uint64 // equal for two values that are worked out in the same way from the same things
	source    Source
	input     int32   // the one piece of input that it is made from, if there is one and no step on the way was lost
	isOwn     bool    // it is the job's input itself, or the size of that
	object    heap.ID // whose number it is made from. The engine gives that out again once the object is freed
	core      uint64  // the name of the one new part of a string, which is from a fixed set if the string is
	isEarlier bool    // an earlier job has added some key if this is true or set
	isSet     bool    // it is at some position of a huge list
	shows     uint64  // the name of a key that is in a fixed table if this is true or set

	tally
	parts    []*gain // of a string: what jobs have appended
	isLonger bool    // something has been appended since it was last stored
}

func (l label) isNew() bool { return l.source != 0 }

// asKey returns the name of what is from a fixed set if this value is.
func (l label) asKey() uint64 { return cmp.Or(l.core, l.name) }

// few returns the label of a value that is made from this one, and has only so many to choose from.
func (l label) few() label {
	return label{name: l.name, isOwn: l.isOwn, shows: l.shows, isEarlier: l.isEarlier}
}

var nameSeed = maphash.MakeSeed()

func nameOf[T comparable](v T) uint64 { return maphash.Comparable(nameSeed, v) }

func mix(a, b uint64) uint64 { return (a ^ a>>29 ^ b<<1 + b>>31) * 0x9E3779B97F4A7C15 }

// derive returns the label of what an operation makes from some values.
func derive(operation uint64, from ...label) label {
	made := label{name: operation}
	for _, l := range from {
		switch made.name = mix(made.name, l.name); {
		case !l.isNew():
		case !made.isNew():
			made.input, made.object, made.isOwn = l.input, l.object, l.isOwn
		default:
			if made.isOwn = made.isOwn && l.isOwn; made.input != l.input {
				made.input = 0
			}
			if l.object == 0 {
				made.object = 0
			}
		}
		made.source = max(made.source, l.source)
	}
	return made
}

// labels are those of a run. Symbols and cells are numbered in the order that they are made, on all paths together.
type labels struct {
	all       []label // the first says nothing
	ofSymbols []int32
	ofCells   []int32
	current   int32 // for what the running instruction makes
	inUse     int   // no value has a label from this one on
	inputs    int32
}

var labelTables = sync.Pool{New: func() any { return new(labels) }}

func newLabels() *labels {
	l := labelTables.Get().(*labels)
	*l = labels{all: append(l.all[:0], label{}), ofSymbols: l.ofSymbols[:0], ofCells: l.ofCells[:0]}
	return l
}

// catchUp gives the current label to what has been made since it was last called.
func (m *runner) catchUp() {
	for int64(len(m.ofSymbols)) <= m.LastSymbol() {
		m.ofSymbols, m.inUse = append(m.ofSymbols, m.current), max(m.inUse, int(m.current)+1)
	}
	for heap.ID(len(m.ofCells)) <= m.Last() {
		m.ofCells, m.inUse = append(m.ofCells, m.current), max(m.inUse, int(m.current)+1)
	}
}

// makes sets the label of what is made from now on.
func (m *runner) makes(l label) {
	m.all = append(m.all, l)
	m.makesAs(int32(len(m.all) - 1))
}

// blank is the number of the label that says nothing.
const blank = 0

func (m *runner) makesAs(number int32) {
	m.catchUp()
	m.current = number
}

func (m *runner) relabel(v heap.Value, l label) heap.Value {
	m.catchUp()
	m.all = append(m.all, l)
	if m.inUse = len(m.all); v.Kind == heap.Symbol && v.N > 0 && v.N <= m.LastSymbol() {
		m.ofSymbols[v.N] = int32(len(m.all) - 1)
	} else if v.Kind == heap.Pointer {
		m.ofCells[v.ID] = int32(len(m.all) - 1)
	}
	return v
}

// newInput returns the label of a piece of input that is unlike any before it.
func (m *runner) newInput() label {
	m.inputs++
	return label{name: nameOf(m.inputs), source: FromInput, input: m.inputs, isOwn: true}
}

// novel returns the label of a value that is unlike any before it, and no input.
func (m *runner) novel(source Source) label {
	m.inputs++
	return label{name: nameOf(m.inputs), source: source}
}

// given returns the label that a bare value was made with. Its cell may be gone.
func (m *runner) given(v heap.Value) (l label) {
	var known int32
	switch m.catchUp(); {
	case v.Kind == heap.Symbol && v.N < 0: // a cell, as a built-in function makes a key of it
		known, v = m.ofCells[-v.N], heap.To(heap.ID(-v.N))
	case v.Kind == heap.Symbol && v.N <= m.LastSymbol(): // past that are the engine's own texts
		known = m.ofSymbols[v.N]
	case v.Kind == heap.Pointer:
		known = m.ofCells[v.ID]
	case v.Kind == heap.String:
		return label{name: nameOf(v.S)}
	}
	if l = m.all[known]; l.name == 0 {
		l.name = mix(mix(uint64(v.Kind), uint64(v.ID)), uint64(v.N))
	}
	return l
}

// own returns the label of a bare value on a path, apart from what the value holds.
func (m *runner) own(st *interp.State, v heap.Value) label {
	l := m.given(v)
	if !l.isNew() {
		return l
	}
	isFew := v.Kind == heap.Symbol && v.Types.Only(heap.TBool|heap.TNull) || factsOf(st).showsFew(l)
	if c := st.Get(v.ID); c != nil && interp.ClassOf(c) != nil { // these stand for parts of the program
		isFew = isFew || interp.ClassOf(c).Flags&syntax.Enum != 0 || interp.ClassOf(c).Is("reflector") || interp.ClassOf(c).Is("throwable")
	}
	if isFew {
		return l.few()
	}
	return l
}

// of returns the label of a value on the current path. An array, or an object that this job has made, is as new as what is in it.
func (m *runner) of(v heap.Value) label { return m.on(m.Current(), v, nil) }

func (m *runner) on(st *interp.State, v heap.Value, around []heap.ID) label {
	if v.Kind == heap.Ref && st.Get(v.ID) != nil {
		v = st.Deref(v)
	}
	l, c := m.own(st, v), st.Get(v.ID)
	if c == nil || v.Kind != heap.Pointer || len(c.Slots) == 0 || c.Has(heap.Immutable) || slices.Contains(around, v.ID) ||
		c.IsObject() && (c.Has(heap.Symbolic) || v.ID <= m.began.cell || len(around) > 2) {
		return l
	}
	if !c.IsObject() && !c.Has(heap.Open) { // two arrays with the same entries are the same
		l = label{name: 1}
	}
	m.Work += len(c.Slots) / 4
	for at, slot := range c.Slots {
		if slot.Kind != heap.Undef && !slot.Found {
			l = derive(0, l, m.own(st, keyAt(c, at)), m.on(st, slot.Value, append(around, v.ID)))
			l.isOwn = false
		}
	}
	return l
}

// keyAt returns the key of a slot, or Undef in a cell that has no keys, such as a generator's frame.
func keyAt(c *heap.Cell, at int) heap.Value {
	if at < len(c.Keys) {
		return c.Keys[at]
	}
	return heap.Value{}
}

// either returns the label of a value that stands for one of each of two paths.
func either(a, b label) label {
	if a.name == b.name && a.source == b.source && len(a.parts) >= len(b.parts) {
		return a
	}
	if b.source > a.source || b.source == a.source && len(b.parts) > len(a.parts) {
		a, b = b, a
	}
	joined := label{source: a.source, object: a.object, parts: a.parts, isLonger: a.isLonger}
	if a.isNew() && !b.isNew() { // a default for what is missing
		joined.name, joined.input, joined.isOwn = a.name, a.input, a.isOwn
	} else if a.isNew() {
		joined.name = a.name ^ b.name
	}
	if a.base == b.base && a.huge == b.huge && min(a.drift, b.drift) != 0 { // a counter that only one side steps may also stand still
		joined.tally = tally{a.base, min(a.drift, b.drift), a.huge}
	}
	return joined
}
