package interp

import (
	"regexp"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

// This file models the functions that ask about a value's type or class, or convert it.

var typeTests = map[string]heap.Types{
	"is_null": heap.TNull, "is_bool": heap.TBool, "is_int": heap.TInt, "is_integer": heap.TInt, "is_long": heap.TInt,
	"is_float": heap.TFloat, "is_double": heap.TFloat, "is_string": heap.TString, "is_array": heap.TArray, "is_object": heap.TObject,
	"is_scalar": heap.TBool | heap.TNumber | heap.TString,
}

// asking makes a model from a yes-or-no question about the first argument.
func asking(ask func(m *Machine, c *invocation, v heap.Value) answer) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		result := ask(m, c, m.arg(c, 0))
		return heap.BoolValue(result == yes), result != maybe
	}
}

func isArrayOr(class string) native {
	return asking(func(m *Machine, _ *invocation, v heap.Value) answer {
		switch types := m.types(v); {
		case types == heap.TArray:
			return yes
		case types&heap.TArray != 0:
			return maybe
		}
		return m.isInstance(v, class, nil)
	})
}

var numeric = regexp.MustCompile(`^[ \t\n\r\v\f]*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)`)

func isNumeric(m *Machine, _ *invocation, v heap.Value) answer {
	types := m.types(v)
	if v.Kind != heap.String {
		if types.Only(heap.TNumber) || types&(heap.TNumber|heap.TString) == 0 {
			return known(types.Only(heap.TNumber))
		}
		return maybe
	}
	m.Work += len(v.S) / 64
	number, rest := numeric.FindString(v.S), v.S
	if m.Engine.Since(8, 0) {
		rest = strings.TrimRight(rest, " \t\n\r\v\f")
	} else if strings.ContainsAny(v.S, "xX") && !m.Engine.Since(7, 0) { // hexadecimal
		return maybe
	}
	return known(number != "" && number == rest)
}

// cast converts a known value as a cast does: a string gives the number that it starts with.
func cast(op syntax.Op, v heap.Value) (heap.Value, bool) {
	if v.Kind == heap.String && op != syntax.ToBool {
		if match := numeric.FindStringSubmatch(v.S[:min(len(v.S), 64)]); match == nil && len(v.S) <= 64 {
			v = heap.IntValue(0)
		} else if match != nil && len(match[0]) < 60 && !strings.ContainsAny(match[1], "eE") && !strings.HasPrefix(match[1], "-0") {
			v = heap.Text(match[1])
		}
	}
	return scalar.Unary(op, v)
}

func casting(op syntax.Op) native {
	return computed("?", func(args []heap.Value) (heap.Value, bool) { return cast(op, args[0]) })
}

func setType(m *Machine, c *invocation) (heap.Value, bool) {
	if c.args[0].Kind != heap.Ref || m.Get(c.args[0].ID).Has(heap.Outside) || m.Boxed() {
		return heap.Nil, false
	}
	v, ok := m.arg(c, 0), m.arg(c, 0).Known()
	switch lower(m.arg(c, 1).S) {
	case "null":
		v, ok = heap.Nil, true
	case "bool", "boolean":
		v, ok = heap.BoolValue(m.truth(v) == yes), m.truth(v) != maybe && m.types(v)&heap.TObject == 0
	case "int", "integer":
		if ok {
			v, ok = cast(syntax.ToInt, v)
		}
	case "float", "double":
		if ok {
			v, ok = cast(syntax.ToFloat, v)
		}
	case "string":
		if ok = ok && (v.Kind == heap.String || m.Engine.Since(7, 4)); ok {
			v = m.toString(v)
		}
	case "array":
		if m.types(v) == heap.TNull {
			v = heap.To(m.NewArray())
		} else if ok = ok || m.types(v) == heap.TArray; ok {
			v = m.toArray(v, v)
		}
	default:
		ok = false
	}
	if ok {
		m.set(m.temporary(m.Retain(c.args[0])), v)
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
func onObject(model func(m *Machine, c *invocation, class *index.Class) (heap.Value, bool)) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		if class := m.exactClass(c.raw(0)); class != nil && !class.Incomplete && m.types(c.raw(0)) == heap.TObject {
			return model(m, c, class)
		}
		return heap.Nil, false
	}
}

func methodExists(m *Machine, c *invocation, class *index.Class) (heap.Value, bool) {
	name := m.arg(c, 1)
	method := class.Method(lower(name.S))
	// Which methods a built-in class has depends on the version.
	return heap.BoolValue(method != nil), name.Kind == heap.String && (method == nil && !class.Native || method != nil && method.Owner.Builtin == nil)
}

func propertyExists(m *Machine, c *invocation, class *index.Class) (heap.Value, bool) {
	name, object := m.arg(c, 1), m.cell(c.args[0])
	if name.Kind != heap.String || class.Native || class.Is("throwable") {
		return heap.Nil, false
	}
	if prop := class.Prop(name.S, class); prop != nil {
		return heap.BoolValue(true), prop.Owner == class || prop.Flags&syntax.Private == 0
	}
	_, set := m.Follow(c.args[0], Step{true, name})
	return heap.BoolValue(set), !object.Has(heap.Open|heap.Outside) && (m.tableOf(object) == nil || !m.tableOf(object).Has(heap.Open)) && class.Parent == nil
}

func isCallable(m *Machine, c *invocation, v heap.Value) answer {
	if len(c.args) > 1 {
		return maybe
	}
	if m.types(v)&(heap.TString|heap.TContainer) == 0 {
		return no
	}
	if m.types(v) == heap.TObject && isClosure(m.cell(v)) {
		return yes
	}
	if pair, ok := m.entriesOf(v); ok && len(pair) == 2 && isList(pair) {
		class, name := m.exactClass(pair[0].slot.Value), m.Deref(pair[1].slot.Value)
		if class == nil || m.types(pair[0].slot.Value) != heap.TObject || name.Kind != heap.String {
			return maybe
		}
		if method := class.Method(lower(name.S)); method != nil && method.Owner.Builtin == nil && method.Flags&(syntax.Private|syntax.Protected) == 0 {
			return yes
		}
	}
	return maybe
}

func isA(itself bool) native {
	return onObject(func(m *Machine, c *invocation, class *index.Class) (heap.Value, bool) {
		name := lower(strings.TrimPrefix(m.arg(c, 1).S, `\`))
		wanted := m.Index.Class(name, m.act.fn.File) // a name with no class may be an alias
		return heap.BoolValue(class.Is(name) && (itself || name != class.Key)), wanted != nil && wanted.Flags&syntax.Trait == 0
	})
}

func objectVars(m *Machine, c *invocation) (heap.Value, bool) {
	object := m.arg(c, 0)
	cell := m.cell(object)
	if cell == nil || !cell.IsObject() || m.Boxed() || classOf(cell) != nil && classOf(cell).Native {
		return heap.Nil, false
	}
	if table, ok := m.buildTable(object.ID); ok {
		return m.Retain(table), true
	}
	properties := m.propertiesOf(object, m.act.scope)
	if class := classOf(cell); !m.Presume && (class == nil || len(class.Layout) == 0) && !hasNumericKey(cell) {
		m.Inherit(properties, heap.Builtin) // it may be the object's own table
	}
	return properties, true
}

func init() {
	for name, types := range typeTests { // for when they are callbacks
		natives[name] = asking(func(m *Machine, _ *invocation, v heap.Value) answer {
			return m.ask(question{kind: hasType, a: v, types: types})
		})
	}
	register(map[string]native{
		"is_iterable": isArrayOr("traversable"), "is_countable": isArrayOr("countable"), "is_numeric": asking(isNumeric), "is_callable": asking(isCallable),
		"intval": casting(syntax.ToInt), "floatval": casting(syntax.ToFloat), "doubleval": casting(syntax.ToFloat), "settype": setType,
		"boolval": asking(func(m *Machine, _ *invocation, v heap.Value) answer { return m.truth(v) }),
		"strval":  exactly(func(m *Machine, c *invocation) heap.Value { return m.toString(m.arg(c, 0)) }),
		"gettype": func(m *Machine, c *invocation) (heap.Value, bool) {
			name := typeNames[m.types(c.args[0])][0]
			return heap.Text(name), name != "" && (m.Engine.Since(7, 2) || m.Boxed())
		},
		"get_debug_type": func(m *Machine, c *invocation) (heap.Value, bool) {
			if m.types(c.args[0]) == heap.TObject {
				return nameOfClass(m.exactClass(c.args[0]))
			}
			name := typeNames[m.types(c.args[0])][1]
			return heap.Text(name), name != "" && m.Engine.Since(8, 0)
		},
		"get_class": func(m *Machine, c *invocation) (heap.Value, bool) { return nameOfClass(m.exactClass(c.raw(0))) },
		"get_parent_class": onObject(func(_ *Machine, _ *invocation, class *index.Class) (heap.Value, bool) {
			if class.Parent == nil {
				return heap.BoolValue(false), true
			}
			return nameOfClass(class.Parent)
		}),
		"method_exists": onObject(methodExists), "property_exists": onObject(propertyExists), "is_a": isA(true), "is_subclass_of": isA(false),
		"get_object_vars": objectVars,
	})
}
