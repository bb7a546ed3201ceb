package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/zend"
)

// hidden returns the slot of a private property of a modelled built-in class.
func (m *Machine) hidden(object heap.Value, name string) heap.Loc {
	outer := m.Act.Scope
	for class := ClassOf(m.CellOf(object)); class != nil; class = class.Parent {
		if class.Builtin != nil && class.Prop(name, class) != nil {
			m.Act.Scope = class.Prop(name, class).Owner
		}
	}
	loc := m.FetchProperty(m.Temporary(m.Retain(object)), heap.Text(name), Updating)
	m.Act.Scope = outer
	return loc
}

// StorageOf returns the slot of the array in which a modelled container keeps its values.
func (m *Machine) StorageOf(object heap.Value) heap.Loc { return m.hidden(object, "storage") }

func isArrayWrapper(class *index.Class) bool {
	return class != nil && (class.Is("arrayobject") || class.Is("arrayiterator"))
}

// StoredIn returns the array behind a container's storage, which may be an ArrayObject or an ArrayIterator.
func (m *Machine) StoredIn(storage heap.Value) heap.Value {
	for range maxWrappers {
		if c := m.CellOf(storage); c != nil && c.IsObject() && isArrayWrapper(ClassOf(c)) {
			storage = m.At(m.StorageOf(storage))
		}
	}
	return m.Deref(storage)
}

// Overrides reports whether user code has replaced any of some methods of a built-in class.
func Overrides(class *index.Class, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		method := class.Method(name)
		return method != nil && method.Owner.Builtin == nil
	})
}

// Duplicate returns a copy of an array as zend_array_dup makes it.
func (m *Machine) Duplicate(v heap.Value) heap.Value {
	if c := m.CellOf(v); c == nil || c.IsObject() {
		return m.NewUnknown(heap.TArray, heap.Builtin)
	}
	id := m.CopyArray(m.Deref(v).ID)
	m.rewindCopy(id)
	return heap.To(id)
}

// noteListed records that a dump has gone through a value. Before PHP 8.3 an SplFixedArray then copies
// its elements to its table of properties, which holds them until the next dump. They are copied for sure
// within some levels of nesting, and perhaps beyond.
func (m *Machine) noteListed(v heap.Value, levels int, deeper bool) {
	if m.CellOf(v) == nil {
		return
	}
	defer m.dropScratch(len(m.scratch)) // before the dump can see it
	seen, level := map[heap.ID]bool{}, []heap.Value{v}
	for depth := 0; len(level) > 0 && (deeper || depth < levels); depth++ {
		var next []heap.Value
		for _, v := range level {
			c := m.CellOf(v)
			if c == nil || seen[m.Deref(v).ID] {
				continue
			}
			seen[m.Deref(v).ID] = true
			m.Work += 1 + len(c.Slots)/16
			for _, slot := range c.Slots {
				if slot.ID != 0 {
					next = append(next, slot.Value)
				}
			}
			if class := ClassOf(c); class == nil || !class.Is("splfixedarray") || !c.IsObject() {
				continue
			}
			if stored := m.At(m.StorageOf(v)); m.Truth(m.Deref(stored)) == No {
				continue // an empty one leaves its table as it is
			} else if m.Reaches(m.Deref(stored).ID, m.Deref(v).ID) {
				m.Expose(v, heap.Builtin) // its count changes in the middle of the dump
			}
			if depth < levels && m.Engine.Has(zend.DumpsAreKnown) {
				m.Write(m.hidden(v, "listed"), m.Duplicate(m.At(m.StorageOf(v))))
			} else {
				m.ExposeContents(m.At(m.StorageOf(v)), heap.Builtin)
				m.Forget(m.hidden(v, "listed"), heap.Builtin)
			}
		}
		level = slices.DeleteFunc(next, func(v heap.Value) bool { return m.Get(v.ID) == nil })
	}
}

// hideTables marks the arrays that stand for a container's own memory, which the collector does not tally.
func (m *Machine) hideTables() {
	m.Work += int(m.Last()) / 64
	m.Each(func(_ heap.ID, c *heap.Cell) {
		class := ClassOf(c)
		if class == nil || !class.Native || !c.IsObject() || !c.Has(heap.ExactClass) || isArrayWrapper(class) {
			return
		}
		for i, prop := range class.Layout[:min(len(class.Layout), len(c.Slots))] {
			if table := m.CellOf(c.Slots[i].Value); prop.Owner.Builtin != nil && prop.Type != nil && prop.Type.Mask == heap.TArray &&
				table != nil && table.Types == heap.TArray && !table.Has(heap.Immutable|heap.Internal) {
				m.Edit(m.Deref(c.Slots[i].Value).ID).Flags |= heap.Internal
			}
		}
	})
}

// xdebugLevels is how many levels of nesting Xdebug asks for their properties.
const xdebugLevels = 3

// listProperties applies what dumping does to the objects that are dumped.
func (m *Machine) listProperties(c *Invocation) {
	for i := 0; i < len(c.Args) && strings.HasPrefix(c.Name, "xdebug_debug_zval"); i++ {
		if v, known := m.Variable(strings.TrimPrefix(m.Arg(c, i).S, "$")); known {
			m.mayDescribeItself(v)
			m.buildsTables(v)
		}
	}
	lists := c.Signature != nil && builtins.Lookup(c.Name).Has(builtins.ListsProperties)
	for i := 0; i < len(c.Args) && lists; i++ {
		m.buildsTables(c.Args[i])
	}
	switch {
	case m.Engine.Has(zend.FixedArrayListsInPlace):
	case strings.HasPrefix(c.Name, "xdebug_debug_zval"):
		for i := range c.Args {
			if match := dumpedName.FindStringSubmatch(m.Arg(c, i).S); match != nil {
				if v, _ := m.Variable(match[1]); match[2] == "" {
					m.noteListed(v, xdebugLevels, false)
				} else {
					m.noteListed(v, 0, true)
				}
			}
		}
	case lists:
		for _, arg := range c.Args {
			m.noteListed(arg, 0, true)
		}
	}
}
