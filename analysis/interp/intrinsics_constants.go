package interp

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// constantCopy copies arrays all the way down and without their references, as define() does.
func (m *Machine) constantCopy(v heap.Value, depth int) heap.Value {
	entries, ok := m.EntriesOf(v)
	if !ok || m.CellOf(v).Has(heap.Immutable) || depth > maxConstantDepth {
		if c := m.CellOf(v); c != nil && c.Types&heap.TArray != 0 && !c.Has(heap.Immutable) {
			m.Expose(v, heap.Builtin)
			return m.NewUnknown(c.Types, heap.Builtin)
		}
		return m.Retain(v)
	}
	id := m.NewArray()
	for _, e := range entries {
		m.Put(id, e.Key, m.Own(m.constantCopy(m.Deref(e.Slot.Value), depth+1)))
	}
	return heap.To(id)
}

// aliasKey names the holder of the name, in lower case, of the class that class_alias() has given another.
type aliasKey string

func (m *Machine) aliasedClass(name string) *index.Class {
	if id, ok := m.holders[aliasKey(name)]; ok && m.At(heap.Loc{Cell: id}).Kind == heap.String {
		return m.Index.Class(m.At(heap.Loc{Cell: id}).S, m.Act.Fn.File)
	}
	return nil
}

func classAlias(m *Machine, c *Invocation) (heap.Value, bool) {
	name, alias := m.Arg(c, 0), strings.TrimPrefix(lower(m.Arg(c, 1).S), `\`)
	if m.Assumes(Isolation) || name.Kind != heap.String || alias == "" {
		return heap.Nil, false
	}
	class, _ := m.classNamed(lower(name.S))
	if taken, _ := m.classNamed(alias); class == nil || class.Builtin != nil || taken != nil || !m.isLoaded(class) {
		return heap.Nil, false
	}
	m.ExposeString(c.Args[0])
	m.ExposeString(c.Args[1])
	id, _ := m.holder(aliasKey(alias), func() string { return "the alias " + alias }, nil)
	m.Swap(heap.Loc{Cell: id}, heap.Text(class.Key))
	return heap.BoolValue(true), true
}

func enumFrom(m *Machine, c *Invocation) heap.Value {
	m.updateConstants(c.Scope)
	wanted, sure := m.Arg(c, 0), m.Arg(c, 0).Known()
	for i := range c.Scope.Decl.Consts {
		k := &c.Scope.Decl.Consts[i]
		if !k.IsCase {
			continue
		}
		if sure = sure && k.Init.Value.Kind == wanted.Kind; sure && k.Init.Value.N == wanted.N && k.Init.Value.S == wanted.S {
			return m.enumCase(c.Scope, k)
		}
	}
	switch {
	case sure && c.Name == "enum::from":
		m.Raise("valueerror")
	case !sure:
		m.foreignCode(heap.Builtin)
		return m.unknownOf(&ir.Type{Mask: heap.TObject | heap.TNull, Class: "self"}, c.Scope, nil, heap.Builtin)
	}
	return heap.Nil
}

func init() {
	addIntrinsics(map[string]intrinsic{
		"define": func(m *Machine, c *Invocation) (heap.Value, bool) {
			if m.Arg(c, 0).Kind != heap.String || len(c.Args) != 2 {
				return heap.Nil, false
			}
			m.ExposeString(c.Args[0])
			m.define(m.Arg(c, 0).S, m.constantCopy(m.Arg(c, 1), 0))
			return m.NewSymbol(heap.TBool), true
		},
		"enum::cases": always(func(m *Machine, c *Invocation) heap.Value {
			id := m.NewArray()
			for i := range c.Scope.Decl.Consts {
				if k := &c.Scope.Decl.Consts[i]; k.IsCase {
					m.Append(id, m.enumCase(c.Scope, k))
				}
			}
			return heap.To(id)
		}),
		"class_alias": classAlias,
		"enum::from":  always(enumFrom), "enum::tryfrom": always(enumFrom),
	})
}
