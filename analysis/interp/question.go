package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

// question is something asked about values. A path remembers the answers it has assumed, so that
// asking twice takes the same side twice.
type question struct {
	kind  questionKind
	types heap.Types
	a, b  heap.Value
	class *index.Class
}

type questionKind uint8

const (
	isTruthy questionKind = iota
	hasType
	isInstance
	isIdentical
	isEqual
	isLess
	unanswerable // nothing is learned from the answer
	typesOf      // the rest are not yes or no: what a symbol has been narrowed to,
	valueOf      // the constant it is known to equal,
	resultOf     // and the result of a pure operation, named by types
)

// memo is a list of answers, newest first.
type memo struct {
	question
	answer    heap.Value
	next      *memo
	condition *memo // the next that is no mere result
	length    int
}

// older returns the entry to look at after the nth. Past memoDepth only conditions are remembered, so that
// no amount of arithmetic between two tests of one flag makes a path take both sides.
func (e *memo) older(n int) *memo {
	switch {
	case n < memoDepth:
		return e.next
	case n < memoDepth*memoDepth:
		return e.condition
	}
	return nil
}

// asked has a bit for each question that any path remembers, and for some others. Most questions are new.
type asked [256]uint64

func (a *asked) bit(q *question) (word *uint64, bit uint64) {
	hash := (uint64(q.a.N) ^ uint64(q.a.ID)<<24 ^ uint64(q.b.N)<<36 ^ uint64(q.kind)<<56) * 0x9E3779B97F4A7C15
	return &a[hash>>56], 1 << (hash >> 50 & 63)
}

func (m *Machine) recall(q question) (heap.Value, bool) {
	if word, bit := m.pools.asked.bit(&q); *word&bit == 0 {
		return heap.Value{}, false
	}
	for e, n := m.State.memo, 1; e != nil; e, n = e.older(n), n+1 {
		if e.kind == q.kind && e.a.N == q.a.N && e.a.ID == q.a.ID && e.question == q {
			return e.answer, true
		}
	}
	return heap.Value{}, false
}

func (m *Machine) remember(q question, answer heap.Value) {
	if q.kind == unanswerable || !m.stable(q.a, q.kind) || !m.stable(q.b, q.kind) {
		return
	}
	word, bit := m.pools.asked.bit(&q)
	*word |= bit
	for _, v := range [...]heap.Value{q.a, q.b, answer} {
		if c := m.Get(v.ID); c != nil && c.Types == heap.TAny && !c.Has(heap.Asked) && !m.Coarse {
			m.Edit(v.ID).Flags |= heap.Asked
		}
	}
	entry, last := m.pools.memos.One(), m.State.memo
	*entry, m.State.memo = memo{q, answer, last, last, 1}, entry
	if last != nil {
		if entry.length += last.length; last.kind == resultOf {
			entry.condition = last.condition
		}
	}
}

// stable reports whether the answer about a value cannot change while the value lives.
func (m *Machine) stable(v heap.Value, kind questionKind) bool {
	if v.Kind != heap.Pointer {
		return true
	}
	c := m.Get(v.ID)
	if c == nil || kind == isEqual || kind == isLess {
		return c != nil && c.Has(heap.Symbolic) && !c.IsObject()
	}
	return c.Has(heap.Symbolic) || c.Types == heap.TObject
}

func commonMemo(a, b *memo) *memo {
	for a != b && a != nil && b != nil {
		if a.length < b.length {
			a, b = b, a
		}
		a = a.next
	}
	if a != b {
		return nil
	}
	return a
}

type Answer uint8

const (
	Maybe Answer = iota
	Yes
	No
)

func Known(b bool) Answer {
	if b {
		return Yes
	}
	return No
}

// TypesHere is TypesOf with what the path has assumed.
func (m *Machine) TypesHere(v heap.Value) heap.Types {
	if v = m.Deref(v); v.Kind == heap.Symbol {
		if narrowed, ok := m.recall(question{kind: typesOf, a: v}); ok {
			return narrowed.Types
		}
	}
	return m.TypesOf(v)
}

// resolve returns a known value for an unknown one where the path has learned it.
func (m *Machine) resolve(v heap.Value) heap.Value {
	if v.Known() {
		return v
	}
	switch m.TypesHere(v) {
	case heap.TNull:
		return heap.Nil
	case heap.TTrue:
		return heap.BoolValue(true)
	case heap.TFalse:
		return heap.BoolValue(false)
	}
	if constant, ok := m.recall(question{kind: valueOf, a: v}); ok {
		return constant
	}
	return v
}

func (m *Machine) deduce(q question) Answer {
	result := Maybe
	switch q.kind {
	case isTruthy:
		result = m.Truth(q.a)
	case hasType:
		if types := m.TypesHere(q.a); types.Only(q.types) || types&q.types == 0 {
			result = Known(types.Only(q.types))
		}
		return result
	case isInstance:
		result = m.IsInstance(q.a, q.b.S, q.class)
	case isIdentical, isEqual, isLess:
		result = m.compare(q.kind, m.resolve(q.a), m.resolve(q.b))
	}
	if result == Maybe && q.kind != unanswerable {
		if remembered, ok := m.recall(q); ok {
			return m.ask(question{kind: isTruthy, a: remembered})
		}
		if q.kind >= isIdentical && m.Assumes(NoErrors) {
			return m.compareByBounds(q)
		}
	}
	return result
}

func (m *Machine) Truth(v heap.Value) Answer {
	if v = m.resolve(v); v.Known() {
		return Known(scalar.Truthy(v))
	}
	types, c := m.TypesHere(v), m.CellOf(v)
	switch {
	case types.Only(heap.TNull | heap.TFalse):
		return No
	case types.Only(heap.TTrue | heap.TObject | heap.TResource):
		return Yes
	case types != heap.TArray || c == nil:
		return Maybe
	case !c.Has(heap.Open):
		return Known(c.Len > 0)
	}
	for _, slot := range c.Slots {
		if slot.Kind != heap.Undef && (!slot.Found || m.TypesOf(slot.Value)&heap.TNull == 0) {
			return Yes
		}
	}
	if c.Has(heap.NonEmpty) {
		return Yes
	}
	return Maybe
}

func (m *Machine) IsInstance(v heap.Value, name string, wanted *index.Class) Answer {
	types, c := m.TypesHere(v), m.CellOf(v)
	if types&heap.TObject == 0 || c == nil {
		return No
	}
	class := ClassOf(c)
	switch {
	case class == nil:
		if m.Assumes(Hints) && hasStrangeProperty(c, wanted) {
			return No
		}
	case c.Has(heap.HintedClass):
		if m.Assumes(Hints) && areUnrelated(class, wanted) {
			return No
		}
	case class.Is(name):
		if types == heap.TObject {
			return Yes
		}
	case class.Incomplete:
	case c.Has(heap.ExactClass) || class.Flags&syntax.Final != 0:
		return No
	case areUnrelated(class, wanted):
		return No
	}
	return Maybe
}

// hasStrangeProperty reports whether an object came with a property that no object of a class, which may be nil, declares.
func hasStrangeProperty(c *heap.Cell, class *index.Class) (has bool) {
	if class == nil || class.Builtin != nil || class.IsAbstract() || class.HasHeirs || class.Incomplete || class.Getter != nil || class.Is("stdclass") || !c.IsObject() {
		return false
	}
	c.Entries(func(key heap.Value, slot heap.Slot) {
		has = has || slot.Found && key.Kind == heap.String && class.Prop(key.S, nil) == nil
	})
	return has
}

// areUnrelated reports whether no object can be of both of two classes. The second may be nil.
func areUnrelated(a, b *index.Class) bool {
	return b != nil && (a.Flags|b.Flags)&(syntax.Interface|syntax.Trait) == 0 && !a.Incomplete && !b.Incomplete && !a.Is(b.Key) && !b.Is(a.Key)
}

func (m *Machine) compare(kind questionKind, a, b heap.Value) Answer {
	if a.Known() && b.Known() {
		if kind == isIdentical {
			return Known(scalar.Identical(a, b))
		}
		if order, ok := scalar.Compare(a, b); ok {
			return Known(kind == isEqual && order == 0 || kind == isLess && order < 0)
		}
		return Maybe
	}
	ta, tb := m.TypesHere(a), m.TypesHere(b)
	switch {
	case kind == isLess:
		return Maybe
	case a == b && (ta&heap.TFloat == 0 || m.Assumes(NoErrors)):
		return Yes
	case kind == isEqual && ta == heap.TObject && tb == heap.TNull:
		return No
	case kind == isEqual:
		return Maybe
	case ta&tb == 0:
		return No
	}
	x, y := m.CellOf(a), m.CellOf(b)
	switch {
	case x == nil || y == nil:
		return Maybe
	case x.Has(heap.Symbolic) && m.isNamedCase(b):
		return m.isThatCase(a, b)
	case y.Has(heap.Symbolic) && m.isNamedCase(a):
		return m.isThatCase(b, a)
	case ta&tb == heap.TObject && (ta == heap.TObject || tb == heap.TObject):
		if !x.Has(heap.Outside) || !y.Has(heap.Outside) || !x.Has(heap.Symbolic) && !y.Has(heap.Symbolic) {
			return No
		}
	case ta == heap.TArray && tb == heap.TArray && !x.Has(heap.Open) && !y.Has(heap.Open):
		if x.Len != y.Len || x.Len == 0 {
			return Known(x.Len == y.Len)
		}
	case tb == heap.TArray && !y.Has(heap.Open) && y.Len == 0 && m.Truth(a) == Yes:
		return No
	}
	return Maybe
}

// assume narrows the current path to one answer.
func (m *Machine) assume(q question, holds bool) {
	if remembered, ok := m.recall(q); ok && remembered.Kind == heap.Symbol {
		m.assume(question{kind: isTruthy, a: remembered}, holds)
	}
	if m.tracker != nil && q.kind != unanswerable {
		m.tracker.Assumed(q.told(), holds)
	}
	if q.kind != hasType {
		m.remember(q, heap.BoolValue(holds))
	}
	switch {
	case q.kind == hasType && holds:
		m.Narrow(q.a, q.types)
	case q.kind == hasType:
		m.Narrow(q.a, ^q.types)
	case q.kind == isTruthy && holds:
		m.Narrow(q.a, ^(heap.TNull | heap.TFalse))
	case q.kind == isTruthy:
		m.Narrow(q.a, ^(heap.TTrue | heap.TObject | heap.TResource))
	case q.kind == isInstance && holds:
		m.Narrow(q.a, heap.TObject)
		m.NarrowClass(q.a, q.class)
	case q.kind == isInstance:
		if c := m.liveCell(q.a); c != nil && !c.Has(heap.HintedClass) && ClassOf(c) != nil && ClassOf(c).Is(q.b.S) {
			m.Narrow(q.a, ^heap.TObject)
		}
	case q.kind == isIdentical && holds && m.isNamedCase(q.b):
		m.remember(question{kind: valueOf, a: q.a}, q.b)
	case (q.kind == isIdentical || q.kind == isEqual && m.Assumes(NoErrors)) && holds && q.b.Known():
		m.remember(question{kind: valueOf, a: q.a}, heap.Value{Kind: q.b.Kind, N: q.b.N, S: q.b.S})
	}
}

func (m *Machine) liveCell(v heap.Value) *heap.Cell {
	if v.Kind != heap.Pointer {
		return nil
	}
	return m.Get(v.ID)
}

func (m *Machine) Narrow(v heap.Value, to heap.Types) {
	if v.Kind == heap.Symbol {
		if types := m.TypesHere(v); types&to != types && types&to != 0 {
			m.remember(question{kind: typesOf, a: v}, heap.Value{Types: types & to})
		}
	} else if c := m.liveCell(v); c != nil && c.Types&to != c.Types && c.Types&to != 0 {
		if types := c.Types & to; len(c.Slots) > 0 && c.IsObject() != (types&heap.TObject != 0 && types.Only(heap.TObject|heap.TScalar)) {
			m.ForgetAll(v.ID, heap.Alias) // its slots were elements, and cannot become properties
		}
		if m.Get(v.ID) != nil {
			m.Edit(v.ID).Types &= to
		}
		if to&heap.TNull == 0 {
			m.narrowAround(v.ID)
		}
	}
}

// narrowAround is told that a value is not null. Then neither is what it was found in: isset($a[$i][$j]) shows that $a[$i] is set.
func (m *Machine) narrowAround(part heap.ID) {
	isPart := func(slot heap.Slot) bool { return slot.Found && m.Deref(slot.Value).ID == part }
	for _, id := range m.probed {
		if c := m.Get(id); c != nil && c.Types&heap.TNull != 0 && slices.ContainsFunc(c.Slots, isPart) {
			m.Narrow(heap.To(id), ^heap.TNull)
		}
	}
}

func (m *Machine) NarrowClass(v heap.Value, class *index.Class) {
	c := m.liveCell(v)
	if c == nil || c.Has(heap.ExactClass) {
		return
	}
	if class == nil {
		m.Edit(v.ID).Flags |= heap.Unlisted
		return
	}
	if was := ClassOf(c); was == nil || c.Has(heap.HintedClass) && !was.Is(class.Key) || !was.Is(class.Key) &&
		(class.Is(was.Key) || was.Flags&syntax.Interface != 0) {
		c = m.Edit(v.ID)
		if was != nil && c.Also == nil && !class.Is(was.Key) && !c.Has(heap.HintedClass) {
			c.Also = was
		}
		c.Class, c.Flags = class, c.Flags&^heap.HintedClass
	}
}

func ClassOf(c *heap.Cell) *index.Class {
	class, _ := c.Class.(*index.Class)
	return class
}

var TypeTests = map[string]heap.Types{
	"is_null": heap.TNull, "is_bool": heap.TBool, "is_int": heap.TInt, "is_integer": heap.TInt, "is_long": heap.TInt,
	"is_float": heap.TFloat, "is_double": heap.TFloat, "is_string": heap.TString, "is_array": heap.TArray, "is_object": heap.TObject,
	"is_scalar": heap.TBool | heap.TNumber | heap.TString,
}
