package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// isCase reports whether a value is a case of an enum. It is true, but how it compares with true depends on the version.
func (m *Machine) isCase(v heap.Value) bool {
	class := m.ExactClass(v)
	return class != nil && class.Flags&syntax.Enum != 0
}

// isNamedCase is isCase for one that the code has named, and not an unknown one.
func (m *Machine) isNamedCase(v heap.Value) bool {
	return m.isCase(v) && !m.CellOf(v).Has(heap.Symbolic)
}

// isThatCase answers whether a value from outside is a named case. It is if the path has ruled out all the others.
func (m *Machine) isThatCase(unknown, named heap.Value) Answer {
	enum := m.ExactClass(named)
	if is := m.IsInstance(unknown, enum.Key, enum); is != Yes {
		return is
	}
	for i := range enum.Decl.Consts {
		k := &enum.Decl.Consts[i]
		id, isUsed := m.holders[k]
		if !k.IsCase {
			continue
		} else if !isUsed {
			return Maybe
		}
		other := m.At(heap.Loc{Cell: id})
		if answer, ok := m.recall(question{kind: isIdentical, a: unknown, b: other}); other != named && (!ok || answer.Kind != heap.False) {
			return Maybe
		}
	}
	return Yes
}
