package models

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file models the functions that ask about a value's type or class, or convert it.

// asking makes a model from a yes-or-no question about the first argument.
func asking(ask func(m machine, c *interp.Invocation, v heap.Value) interp.Answer) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		result := ask(m, c, m.Arg(c, 0))
		return heap.BoolValue(result == interp.Yes), result != interp.Maybe
	}
}

func isArrayOr(class string) native {
	return asking(func(m machine, _ *interp.Invocation, v heap.Value) interp.Answer {
		switch types := m.TypesHere(v); {
		case types == heap.TArray:
			return interp.Yes
		case types&heap.TArray != 0:
			return interp.Maybe
		}
		return m.IsInstance(v, class, nil)
	})
}

func isNumeric(m machine, _ *interp.Invocation, v heap.Value) interp.Answer {
	types := m.TypesHere(v)
	if v.Kind != heap.String {
		if types.Only(heap.TNumber) || types&(heap.TNumber|heap.TString) == 0 {
			return interp.Known(types.Only(heap.TNumber))
		}
		return interp.Maybe
	}
	m.Work += len(v.S) / 64
	_, rest, found := scalar.LeadingNumber(v.S)
	if m.Engine.Has(zend.AllowsSpaceAfterNumber) {
		rest = strings.TrimRight(rest, scalar.Spaces)
	} else if strings.ContainsAny(v.S, "xX") && !m.Engine.Has(zend.RefusesHexadecimalStrings) { // hexadecimal
		return interp.Maybe
	}
	return interp.Known(found && rest == "")
}

func casting(op syntax.Op) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if len(c.Args) > 1 || !m.Arg(c, 0).Known() {
			return heap.Nil, false
		}
		return m.cast(op, m.Arg(c, 0))
	}
}

func (m machine) cast(op syntax.Op, v heap.Value) (heap.Value, bool) {
	if m.Engine.Has(zend.ReadsWholeNumerals) {
		return scalar.Cast(op, v)
	}
	return scalar.Unary(op, v)
}

func setType(m machine, c *interp.Invocation) (heap.Value, bool) {
	if c.Args[0].Kind != heap.Ref || m.Get(c.Args[0].ID).Has(heap.Outside) || m.Boxed() {
		return heap.Nil, false
	}
	v, ok := m.Arg(c, 0), m.Arg(c, 0).Known()
	switch strings.ToLower(m.Arg(c, 1).S) {
	case "null":
		v, ok = heap.Nil, true
	case "bool", "boolean":
		v, ok = heap.BoolValue(m.Truth(v) == interp.Yes), m.Truth(v) != interp.Maybe && m.TypesHere(v)&heap.TObject == 0
	case "int", "integer":
		if ok {
			v, ok = m.cast(syntax.ToInt, v)
		}
	case "float", "double":
		if ok {
			v, ok = m.cast(syntax.ToFloat, v)
		}
	case "string":
		if ok = ok && (v.Kind == heap.String || m.Engine.Has(zend.BuiltinSharingIsKnown)); ok {
			v = m.ToString(v)
		}
	case "array":
		if m.TypesHere(v) == heap.TNull {
			v = heap.To(m.NewArray())
		} else if ok = ok || m.TypesHere(v) == heap.TArray; ok {
			v = m.ToArray(v, v)
		}
	default:
		ok = false
	}
	if ok {
		m.Write(m.Temporary(m.Retain(c.Args[0])), v)
	}
	return heap.BoolValue(true), ok
}

// typeNames gives what gettype() and get_debug_type() say.
var typeNames = map[heap.Types][2]string{
	heap.TNull: {"NULL", "null"}, heap.TTrue: {"boolean", "bool"}, heap.TFalse: {"boolean", "bool"}, heap.TBool: {"boolean", "bool"},
	heap.TInt: {"integer", "int"}, heap.TFloat: {"double", "float"}, heap.TString: {"string", "string"}, heap.TArray: {"array", "array"},
	heap.TObject: {"object"},
}

func nameOfClass(class *index.Class) (heap.Value, bool) {
	if class == nil || strings.Contains(class.Name, "@") || strings.Contains(class.Key, "@") {
		return heap.Nil, false
	}
	return heap.Text(class.Name), true
}

// onObject makes a model from a function of the class of an object, when all of that class is known.
func onObject(model func(m machine, c *interp.Invocation, class *index.Class) (heap.Value, bool)) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if class := m.ExactClass(c.Raw(0)); class != nil && !class.Incomplete && m.TypesHere(c.Raw(0)) == heap.TObject {
			return model(m, c, class)
		}
		return heap.Nil, false
	}
}

func methodExists(m machine, c *interp.Invocation, class *index.Class) (heap.Value, bool) {
	name := m.Arg(c, 1)
	method := class.Method(strings.ToLower(name.S))
	// Which methods a built-in class has depends on the version.
	return heap.BoolValue(method != nil), name.Kind == heap.String && (method == nil && !class.Native || method != nil && method.Owner.Builtin == nil)
}

func propertyExists(m machine, c *interp.Invocation, class *index.Class) (heap.Value, bool) {
	name := m.Arg(c, 1)
	if name.Kind != heap.String || class.Native || class.Is("throwable") {
		return heap.Nil, false
	}
	if prop := class.Prop(name.S, class); prop != nil {
		return heap.BoolValue(true), prop.Owner == class || prop.Flags&syntax.Private == 0
	}
	set, sure := m.HasDynamicProperty(c.Args[0], name)
	return heap.BoolValue(set), sure && class.Parent == nil
}

func isCallable(m machine, c *interp.Invocation, v heap.Value) interp.Answer {
	if len(c.Args) > 1 {
		return interp.Maybe
	}
	if m.TypesHere(v)&(heap.TString|heap.TContainer) == 0 {
		return interp.No
	}
	if m.TypesHere(v) == heap.TObject && interp.IsClosure(m.CellOf(v)) {
		return interp.Yes
	}
	if pair, ok := m.EntriesOf(v); ok && len(pair) == 2 && isList(pair) {
		class, name := m.ExactClass(pair[0].Slot.Value), m.Deref(pair[1].Slot.Value)
		if class == nil || m.TypesHere(pair[0].Slot.Value) != heap.TObject || name.Kind != heap.String {
			return interp.Maybe
		}
		if method := class.Method(strings.ToLower(name.S)); method != nil && method.Owner.Builtin == nil && method.Flags&(syntax.Private|syntax.Protected) == 0 {
			return interp.Yes
		}
	}
	return interp.Maybe
}

func isA(itself bool) native {
	return onObject(func(m machine, c *interp.Invocation, class *index.Class) (heap.Value, bool) {
		name := strings.ToLower(strings.TrimPrefix(m.Arg(c, 1).S, `\`))
		wanted := m.ClassCalled(name) // a name with no class may be an alias
		return heap.BoolValue(class.Is(name) && (itself || name != class.Key)), wanted != nil && wanted.Flags&syntax.Trait == 0
	})
}

func objectVars(m machine, c *interp.Invocation) (heap.Value, bool) {
	object := m.Arg(c, 0)
	cell := m.CellOf(object)
	if cell == nil || !cell.IsObject() || m.Boxed() || interp.ClassOf(cell) != nil && interp.ClassOf(cell).Native {
		return heap.Nil, false
	}
	if table, ok := m.BuildTable(object.ID); ok {
		return m.Retain(table), true
	}
	properties := m.PropertiesOf(object, m.Scope())
	if class := interp.ClassOf(cell); !m.Assumes(interp.LinksOnly) && (class == nil || len(class.Layout) == 0) && !interp.HasNumericKey(cell) {
		m.Inherit(properties, heap.Builtin) // it may be the object's own table
	}
	return properties, true
}

func init() {
	for name, types := range interp.TypeTests { // for when they are callbacks
		natives[name] = asking(func(m machine, _ *interp.Invocation, v heap.Value) interp.Answer {
			return m.HasType(v, types)
		})
	}
	register(map[string]native{
		"is_iterable": isArrayOr("traversable"), "is_countable": isArrayOr("countable"), "is_numeric": asking(isNumeric), "is_callable": asking(isCallable),
		"intval": casting(syntax.ToInt), "floatval": casting(syntax.ToFloat), "doubleval": casting(syntax.ToFloat), "settype": setType,
		"boolval": asking(func(m machine, _ *interp.Invocation, v heap.Value) interp.Answer { return m.Truth(v) }),
		"strval":  exactly(func(m machine, c *interp.Invocation) heap.Value { return m.ToString(m.Arg(c, 0)) }),
		"gettype": func(m machine, c *interp.Invocation) (heap.Value, bool) {
			name := typeNames[m.TypesHere(c.Args[0])][0]
			return heap.Text(name), name != "" && (m.Engine.Has(zend.InternsTypeNames) || m.Boxed())
		},
		"get_debug_type": func(m machine, c *interp.Invocation) (heap.Value, bool) {
			if m.TypesHere(c.Args[0]) == heap.TObject {
				return nameOfClass(m.ExactClass(c.Args[0]))
			}
			name := typeNames[m.TypesHere(c.Args[0])][1]
			return heap.Text(name), name != "" && m.Engine.Has(zend.HasDebugType)
		},
		"get_class": func(m machine, c *interp.Invocation) (heap.Value, bool) { return nameOfClass(m.ExactClass(c.Raw(0))) },
		"get_parent_class": onObject(func(_ machine, _ *interp.Invocation, class *index.Class) (heap.Value, bool) {
			if class.Parent == nil {
				return heap.BoolValue(false), true
			}
			return nameOfClass(class.Parent)
		}),
		"method_exists": onObject(methodExists), "property_exists": onObject(propertyExists), "is_a": isA(true), "is_subclass_of": isA(false),
		"get_object_vars": objectVars,
	})
}
