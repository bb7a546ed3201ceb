package interp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// describe lists the properties that a dump shows for an object.
func (m *Machine) describe(id heap.ID) dump.Object {
	c := m.Get(id)
	class, engine := ClassOf(c), m.Engine
	object := dump.Object{Class: class.Name, Certain: !c.Has(heap.Open) && class.Method("__debuginfo") == nil && !class.Native}
	switch {
	case class.Flags&syntax.Enum != 0 && len(c.Slots) > 0:
		object.Enum = "enum " + class.Name + "::" + c.Slots[0].S
		if backing := c.Slots[len(c.Slots)-1].Value; len(c.Slots) > 1 && backing.Kind == heap.String {
			object.Enum += "('" + backing.S + "')"
		} else if len(c.Slots) > 1 {
			object.Enum, object.Certain = object.Enum+"("+scalar.String(backing)+")", backing.Known()
		}
		return object
	case class.Is("generator") || class.Is("weakreference"):
		object.Certain = !engine.Has(zend.DumpsNewMembers) && !c.Has(heap.Open)
		return object
	case class.Native:
		return m.describeNative(id, object)
	case class.Is("throwable") && !engine.Has(zend.TypesExceptionProperties) || engine.Has(zend.DumpsNewMembers) && hasNewModifiers(class):
		object.Certain = false
	case strings.Contains(class.Name, "@"):
		object.Certain = object.Certain && engine.Has(zend.NamesAnonymousAfterParent) && !hasAny(class.Layout, syntax.Private)
	}
	if table := m.tableOf(c); table != nil {
		object.Table, c = c.Slots[0].ID, table
	}
	for _, at := range m.listingOrder(c) {
		slot, key := c.Slots[at], c.Keys[at]
		name := heap.PropertyName(scalar.String(key))
		prop := dump.Property{Name: name, Visibility: "public", Value: slot.Value}
		object.Certain = object.Certain && !strings.HasPrefix(key.S, "\x00") // a cast can give any object a mangled name
		declared := class.Prop(name, nil)
		if at < len(class.Layout) && class.Keys[at] == key {
			declared = class.Layout[at]
		} else if plainName(key) != key {
			declared = nil
		}
		if declared != nil && declared.Flags&syntax.Static == 0 {
			m.describeDeclared(&prop, declared)
			// Where iterable is one of several types, its place among them is not kept.
			object.Certain = object.Certain && (!strings.Contains(prop.Type, "Traversable|array") ||
				strings.HasPrefix(prop.Type, "Traversable|") && engine.Has(zend.ExpandsIterable))
		}
		if slot.Kind != heap.Undef || prop.Declared && !m.Boxed() && !c.Has(heap.Open) {
			object.Props = append(object.Props, prop)
		}
	}
	return object
}

func (m *Machine) describeDeclared(prop *dump.Property, declared *index.Prop) {
	prop.Declared, prop.Owner, prop.Readonly = true, declared.Owner.Name, declared.Flags&syntax.Readonly != 0
	if declared.Flags&syntax.Private != 0 {
		prop.Visibility = "private"
	} else if declared.Flags&syntax.Protected != 0 {
		prop.Visibility = "protected"
	}
	if declared.Type != nil && m.Engine.Has(zend.TypesProperties) {
		prop.Type = declared.Type.Text
		if m.Engine.Has(zend.ExpandsIterable) {
			prop.Type = cmp.Or(map[string]string{"iterable": "Traversable|array", "?iterable": "Traversable|array|null"}[prop.Type], prop.Type)
		}
	}
}

func hasAny(props []*index.Prop, flags syntax.Flags) bool {
	return slices.ContainsFunc(props, func(p *index.Prop) bool { return p.Flags&flags != 0 })
}

// hasNewModifiers reports whether a class has hooks or asymmetric visibility, which no recording shows dumped.
func hasNewModifiers(class *index.Class) bool {
	for k := class; k != nil && k.Decl != nil; k = k.Parent {
		for _, p := range k.Decl.Props {
			if p.Get != nil || p.Set != nil || p.Flags&(syntax.PrivateSet|syntax.ProtectedSet) != 0 {
				return true
			}
		}
	}
	return false
}

// debugInfo is what a built-in class shows in place of its properties, built for as long as the dump takes.
type debugInfo struct {
	dump.Object
	built []heap.Value
}

// show takes over v. A property with an owner is private to that class.
func (d *debugInfo) show(name, owner string, v heap.Value) {
	prop := dump.Property{Name: name, Visibility: "public", Owner: owner, Value: v}
	if owner != "" {
		prop.Visibility = "private"
	}
	d.Props, d.built = append(d.Props, prop), append(d.built, v)
}

func (m *Machine) describeNative(id heap.ID, object dump.Object) dump.Object {
	c, d := m.Get(id), &debugInfo{Object: object}
	class := ClassOf(c)
	stored := func(name string) ([]Entry, bool) {
		v, _ := m.Follow(heap.To(id), Step{true, heap.Text(name)})
		return m.EntriesOf(v)
	}
	// Only PHP 8 was compared, and a subclass would show its own properties too.
	plain := m.Engine.Has(zend.ContainerDumpsAreKnown) && class.Builtin != nil && !c.Has(heap.Open) && len(c.Slots) == len(class.Layout)
	switch entries, known := stored("storage"); {
	case IsClosure(c) && !m.Boxed():
		m.describeClosure(c, d)
	case class.Is("weakmap") && !c.Has(heap.Open):
		d.Certain, d.Shallow = !m.Engine.Has(zend.CollectsWeakMaps) || c.Len == 0, c.Len > 0
		c.Entries(func(key heap.Value, slot heap.Slot) {
			if target := m.Get(heap.ID(key.N)); target == nil {
				d.Certain = false
			} else {
				d.show(strconv.Itoa(len(d.Props)), "", m.pairOf("key", heap.To(heap.ID(key.N)), "value", slot.Value))
			}
		})
	case plain && (class.Is("fiber") || class.Is("outeriterator") && !class.Is("regexiterator")):
		d.Certain = true // they show nothing
	case !plain || !known:
	case class.Is("arrayobject") || class.Is("arrayiterator"):
		d.Certain = len(entries) > 0 || !m.CellOf(c.Slots[0].Value).Has(heap.Immutable)
		d.show("storage", class.Layout[0].Owner.Name, m.Load(c.Slots[0].Value))
	case class.Is("splfixedarray"):
		// Before 8.3 these are what the object's table of properties holds since the last dump.
		listed, ok := stored("listed")
		d.Certain = !m.Engine.Has(zend.FixedArrayListsInPlace) && ok && slices.EqualFunc(entries, listed, func(a, b Entry) bool { return a.Slot.Value == b.Slot.Value })
		for i, e := range entries {
			d.show(strconv.Itoa(i), "", e.Slot.Value)
		}
		d.built, d.Shallow = nil, true
	case class.Is("spldoublylinkedlist"):
		d.Certain = true
		d.show("flags", "SplDoublyLinkedList", heap.IntValue(map[string]int64{"splqueue": 4, "splstack": 6}[class.Key]))
		d.show("dllist", "SplDoublyLinkedList", m.ArrayOf(entries, MakeList))
	case class.Is("splobjectstorage"):
		info, ok := stored("info")
		list := m.NewArray()
		for i := 0; i < len(entries) && len(info) == len(entries); i++ { // the engine lends these, but they are too deep to be shown
			m.Append(list, heap.To(m.NewArray()))
		}
		d.Certain, d.Shallow = ok, true
		d.show("storage", class.Name, heap.To(list))
	}
	d.Done = func() {
		for _, v := range d.built {
			m.Drop(v)
		}
	}
	return d.Object
}

func (m *Machine) pairOf(first string, a heap.Value, second string, b heap.Value) heap.Value {
	return m.ArrayOf([]Entry{{heap.Text(first), heap.Slot{Value: a}}, {heap.Text(second), heap.Slot{Value: b}}}, KeepKeys)
}

func (m *Machine) describeClosure(c *heap.Cell, d *debugInfo) {
	t := c.Meta.(Target)
	if t.Fn == nil {
		return
	}
	d.Certain = m.Engine.Has(zend.DumpsAreKnown) && !m.Engine.Has(zend.DumpsNewMembers) && t.forwarded == "" &&
		(t.Fn.Outer != nil || !hasStaticVariables(t.Fn))
	if t.Fn.Outer == nil && m.Engine.Has(zend.DumpsClosureFunction) && t.Scope != nil {
		d.Certain = d.Certain && (t.Fn.Class == nil || t.Fn.Class.Flags&syntax.Trait == 0) // it may have been given another name
		d.show("function", "", m.NewString(t.Scope.Name+"::"+t.Fn.Name))
	} else if t.Fn.Outer == nil && m.Engine.Has(zend.DumpsClosureFunction) {
		d.Certain = d.Certain && m.Engine.OPcache() // without it, the name may be counted
		d.show("function", "", heap.Text(t.Fn.Name))
	}
	statics := slices.DeleteFunc(m.KnownEntries(c), func(e Entry) bool { return e.Key == boundThis })
	if len(statics) > 0 {
		d.show("static", "", m.ArrayOf(statics, KeepKeys))
	}
	if at := c.Find(boundThis); at >= 0 {
		d.show("this", "", m.Retain(c.Slots[at].Value))
	}
	if len(t.Fn.Params) > 0 {
		d.show("parameter", "", m.describeParams(t.Fn))
	}
}

func (m *Machine) describeParams(fn *ir.Func) heap.Value {
	id, required := m.NewArray(), 0
	for i, p := range fn.Params {
		if !p.Optional && !p.Variadic {
			required = i + 1
		}
	}
	for i, p := range fn.Params {
		name, need := "$"+fn.Vars[i], "<optional>"
		if p.ByRef {
			name = "&" + name
		}
		if i < required {
			need = "<required>"
		}
		m.Put(id, heap.Text(name), m.NewString(need))
	}
	return heap.To(id)
}
