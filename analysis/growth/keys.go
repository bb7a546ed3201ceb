package growth

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
)

// This file says which keys are new in each job. One that is not is taken to be the same in every job, which some run bears out:
// the second job then finds what the first has put there.

// Key returns one symbol for all values that have the same name, and one for all that are from a fixed set.
func (m *runner) Key(v heap.Value) heap.Value {
	l := m.of(v)
	if !l.isNew() {
		l = label{name: 1}
	}
	key, ok := m.keys[l.name]
	if !ok {
		key = m.relabel(m.NewSymbol(heap.TInt|heap.TString), l)
		m.keys[l.name] = key
	}
	return key
}

// learnFew is told that on this path a value comes from a fixed set.
func (m *runner) learnFew(l label) {
	if l.isNew() {
		m.learn(func(f *facts) { f.few = append(slices.Clip(f.few), l.asKey()) })
	}
}

// learnShown is told that the result of a look-up is true or set on this path.
func (m *runner) learnShown(result label) {
	if result.shows != 0 && !slices.Contains(factsOf(m.Current()).few, result.shows) {
		m.learnFew(label{name: result.shows, source: FromInput})
		for _, name := range m.groups[result.shows] {
			m.learnShown(label{shows: name})
		}
	}
}

// together returns one name for some that a single result shows, such as both keys of isset($a[$i][$j]). Zero is none.
func (m *runner) together(names ...uint64) (group uint64) {
	if names = slices.DeleteFunc(names, func(name uint64) bool { return name == 0 }); len(names) == 1 {
		return names[0]
	}
	for _, name := range names {
		group = mix(group, name)
	}
	if group != 0 {
		m.groups[group] = slices.Clone(names)
	}
	return group
}

// usesAsName is told of an operand that names a class, a method or a file, of which a program has only so many.
func (m *runner) usesAsName(o ir.Operand) {
	if o >= 0 {
		m.takesAsName(m.Deref(m.Raw(o)))
	}
}

func (m *runner) takesAsName(v heap.Value) {
	if !v.Known() && m.TypesHere(v)&heap.TString != 0 && !m.Probably(v, heap.TObject) {
		m.learnFew(m.of(v))
	}
}

// narrow learns from the side that a path takes whether a value is from a fixed set.
func (m *runner) narrow(q interp.Question, a, b label, holds bool) {
	isSmall := func(v heap.Value) bool {
		n, ok := scalar.Number(v)
		return v.Known() && ok && n.Number() > 0 && n.Number() <= maxFewNumbers
	}
	switch q.Kind {
	case interp.IsTruthy, interp.HasType:
		if isSet := holds == (q.Kind == interp.IsTruthy || q.Types&(heap.TNull|heap.TFalse) == 0); isSet && a.shows != 0 {
			m.learnShown(a)
		} else if isSet && a.isEarlier { // a join would forget that this path adds nothing under the key
			m.note(0)
			m.learn(func(f *facts) { f.isRepeat = true })
		} else if holds && q.Kind == interp.HasType && q.Types == heap.TNull && a.isOwn {
			m.learnFew(a)
		}
	case interp.IsIdentical, interp.IsEqual:
		if holds && !b.isNew() {
			m.learnFew(a)
		} else if holds && !a.isNew() {
			m.learnFew(b)
		}
	case interp.IsLess:
		if holds && isSmall(q.B) {
			m.learnFew(a)
		} else if !holds && isSmall(q.A) {
			m.learnFew(b)
		}
	}
}

// looksUp says what the result of looking for a new key shows if it is there: that the key is from a fixed set, or is an earlier job's.
func (m *runner) looksUp(result *label, table heap.Value, key label) {
	if len(m.gainsIn(table)) > 0 {
		result.isEarlier = true
	} else if m.CellOf(table) != nil && !m.own(m.Current(), m.Deref(table)).isNew() {
		result.shows = m.together(result.shows, key.asKey())
	}
}

// isSame reports whether two values are one, or are taken to be because neither is new.
func (m *runner) isSame(a, b heap.Value) bool {
	isUnknown := func(v heap.Value) bool { // an array may have such parts
		return v.Kind == heap.Symbol || m.CellOf(v) != nil && (m.CellOf(v).Has(heap.Symbolic) || m.CellOf(v).Types == heap.TArray)
	}
	a, b = m.Deref(a), m.Deref(b)
	return a.Known() && b.Known() && scalar.Identical(a, b) || a.ID != 0 && a.ID == b.ID || isUnknown(a) && isUnknown(b) && m.Key(a) == m.Key(b)
}

// claim is an unset under a key that this job has not added. That may be the key of an earlier job, which this one cleans up after.
type claim struct {
	unset  uint64   // the calls that lead to it
	writes []uint64 // and to those that have added what it may take
	doubts uint64
}

// Unsets notes what an unset may take, and is false if it takes nothing that this run knows of.
func (m *runner) Unsets(array heap.ID, key heap.Value, isWhole bool) bool {
	c, l := m.Get(array), m.of(key)
	at := c.Find(key)
	if m.jobFrame() == nil {
		return true
	}
	if at >= 0 && !c.Slots[at].Found {
		// To append under a key is to expect it again, so the job that unsets it may be another than the one that began the list.
		if g, inner := m.gainOf(c.Slots[at]), m.gainsIn(c.Slots[at].Value); g != nil && isWhole && len(inner) > 0 && inner[0].isAppended {
			m.claims = append(m.claims, claim{m.way(), []uint64{g.write}, factsOf(m.Current()).doubts})
		}
		return true
	}
	if !l.isNew() { // a constant is none of the new keys, and an unknown setting may be any
		if at >= 0 && !key.Known() {
			m.Forget(heap.Loc{Cell: array, At: at}, heap.UnknownKey) // so that the unset is not taken to match only this
			return true
		}
		return !key.Known() || at >= 0 || slices.ContainsFunc(c.Keys, func(other heap.Value) bool { return other.Kind == heap.Symbol && !m.of(other).isNew() })
	}
	if isWhole {
		m.claimFrom(c, l, at >= 0 && m.TypesHere(c.Slots[at].Value)&heap.TNull == 0)
	}
	return at >= 0
}

func (m *runner) claimFrom(array *heap.Cell, key label, isFound bool) {
	made := claim{unset: m.way(), doubts: factsOf(m.Current()).doubts}
	for _, slot := range array.Slots {
		switch g := m.gainOf(slot); {
		case g == nil, key.input != 0 && !g.key.isNew(): // a position in a list comes from no message
		case key.input != 0 && key.input == g.key.input && !isFound:
			m.idleUnsets[made.unset] = true // it has added under one thing from its message, and unsets under another
			return
		default:
			made.writes = append(made.writes, g.write)
		}
	}
	if made.writes != nil {
		m.claims = append(m.claims, made)
		m.learn(func(f *facts) { f.unsets = append(slices.Clip(f.unsets), unset{key.name, made.unset}) })
		m.note(-1)
	}
}
