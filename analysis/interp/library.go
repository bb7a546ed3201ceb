package interp

import (
	"maps"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// native is an exact model of a built-in function. It borrows the arguments and returns an owned
// result. If it cannot be exact it returns false, having changed nothing, and the function's Effect applies.
type native func(m *Machine, c *invocation) (heap.Value, bool)

var natives = map[string]native{}

func register(family map[string]native) { maps.Copy(natives, family) }

// countingValues limits a model to PHP 7 and 8, where it was compared with the engine.
func countingValues(model native) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		if m.Boxed() {
			return heap.Nil, false
		}
		return model(m, c)
	}
}

var typeTests = map[string]heap.Types{
	"is_null": heap.TNull, "is_bool": heap.TBool, "is_int": heap.TInt, "is_integer": heap.TInt, "is_long": heap.TInt,
	"is_float": heap.TFloat, "is_double": heap.TFloat, "is_string": heap.TString, "is_array": heap.TArray, "is_object": heap.TObject,
	"is_scalar": heap.TBool | heap.TNumber | heap.TString,
}

func init() {
	for name, types := range typeTests { // for when they are callbacks
		natives[name] = func(m *Machine, c *invocation) (heap.Value, bool) {
			answer := m.ask(question{kind: hasType, a: m.arg(c, 0), types: types})
			return heap.BoolValue(answer == yes), answer != maybe
		}
	}
}

func lower(s string) string { return strings.ToLower(s) }

// raw returns an argument as it was passed, or Undef.
func (c *invocation) raw(i int) heap.Value {
	if i >= len(c.args) {
		return heap.Value{}
	}
	return c.args[i]
}

// arg returns the bare value of an argument, or Undef.
func (m *Machine) arg(c *invocation, i int) heap.Value { return m.Deref(c.raw(i)) }

// placeNamed moves named arguments to their positions, and reports false if that leaves a gap.
func (c *invocation) placeNamed() bool {
	if c.names == nil || c.signature == nil {
		return c.names == nil
	}
	placed := make([]heap.Value, len(c.args))
	for i, name := range c.names {
		at := i
		if name != "" {
			at = slices.IndexFunc(c.signature.Params, func(p builtins.Param) bool { return p.Name == name })
		}
		if at < 0 || at >= len(placed) || placed[at].Kind != heap.Undef {
			return false
		}
		placed[at] = c.args[i]
	}
	c.args, c.names = placed, nil
	return true
}

func (m *Machine) callBuiltin(c *invocation) heap.Value {
	act, outer := m.act, m.act.native
	act.native = append(c.args[:len(c.args):len(c.args)], heap.Nil)[:len(c.args)]
	result, exact := heap.Nil, false
	if model := natives[c.name]; model != nil && !c.open && c.placeNamed() {
		result, exact = model(m, c)
	}
	if !exact {
		result = m.applyEffect(c)
	}
	act.native = outer
	m.dropInvocation(c)
	return result
}

// applyEffect treats a built-in by its entry in the table and its signature.
func (m *Machine) applyEffect(c *invocation) heap.Value {
	effect, _ := builtins.EffectOf(c.name)
	if c.method {
		effect = m.effectOfMethod(c)
	}
	if m.Presume {
		if result, ok := m.presumeEffect(c, effect); ok {
			return result
		}
	}
	reachesCode := builtins.RunsStoredCode(c.name)
	for i, arg := range c.args {
		reachesCode = reachesCode || m.reachesCode(c, i, effect)
		switch {
		case m.Presume && effect != builtins.Keeps:
		case effect <= builtins.Attaches:
			m.Expose(m.valueOrBox(arg), heap.Builtin)
		case effect == builtins.Converts:
			m.exposeStrings(m.Deref(arg))
		}
	}
	if c.method && c.receiver.ID != 0 {
		m.touchReceiver(c)
	}
	if reachesCode {
		for _, arg := range c.args {
			if !m.Presume {
				m.Expose(arg, heap.Builtin)
			}
		}
		m.skip(heap.Builtin)
	}
	if c.signature == nil {
		return m.unknown(heap.TAny, heap.Builtin)
	}
	for i, arg := range c.args {
		if arg.Kind == heap.Ref && c.passing(m, i, "") == yes {
			m.rewrite(c, arg, effect)
		}
	}
	if returns, _ := ir.TypeOf(c.signature.Returns); returns == 0 || strings.HasPrefix(c.name, "file") {
		m.st.resources = -1
	}
	if returns, _ := ir.TypeOf(c.signature.Returns); returns == 0 || returns&heap.TObject != 0 {
		m.st.handles.unsure = true
	}
	m.mayThrow = m.mayThrow || effect == builtins.Keeps || c.method || strings.HasPrefix(c.name, "json_") || strings.HasPrefix(c.name, "random_")
	result := m.unknownOfSignature(c.signature.Returns, c.scope)
	if types := m.TypesOf(result); effect >= builtins.Converts && types.Only(heap.TScalar|heap.TString) && result.Kind == heap.Symbol &&
		len(c.args) > 0 && len(c.args) <= 2 && isPure(c.name) {
		return m.pure(int(heap.Types(len(c.name))<<8|heap.Types(c.name[len(c.name)-1])), m.arg(c, 0), m.arg(c, 1), types)
	}
	return m.fromOutside(result, heap.Builtin)
}

// isPure reports whether a function that reads its arguments gives the same result for the same ones.
func isPure(name string) bool {
	return strings.HasPrefix(name, "str") || strings.HasPrefix(name, "spl_object") || slices.Contains([]string{
		"count", "in_array", "array_key_exists", "is_numeric", "is_callable", "is_iterable", "trim", "md5", "get_class", "method_exists",
	}, name)
}

func (m *Machine) valueOrBox(arg heap.Value) heap.Value {
	if m.Boxed() {
		return arg
	}
	return m.Deref(arg)
}

func (m *Machine) exposeStrings(v heap.Value) {
	m.exposeString(v)
	if c := m.cell(v); c != nil && c.Types == heap.TArray {
		m.Work += len(c.Slots) / 8
		c.Entries(func(key heap.Value, slot heap.Slot) {
			m.exposeString(key)
			m.exposeString(slot.Value)
		})
	}
}

// reachesCode reports whether a built-in may run user code because of an argument.
func (m *Machine) reachesCode(c *invocation, i int, effect builtins.Effect) bool {
	v := m.arg(c, i)
	if effect == builtins.Calls {
		return true
	}
	if effect == builtins.Keeps {
		return c.signature == nil || !c.method || m.types(v)&heap.TContainer != 0 && c.scope.Decl == nil
	}
	methods := append([]string{"__tostring"}, builtins.MethodsCalled(c.name)...)
	has := func(cell *heap.Cell) bool {
		class := classOf(cell)
		return class != nil && slices.ContainsFunc(methods, func(name string) bool {
			return class.Method(name) != nil && class.Method(name).Signature == nil
		})
	}
	cell := m.cell(v)
	if cell == nil || m.Presume || effect <= builtins.Attaches && len(methods) == 1 && cell.Types == heap.TArray && !strings.Contains(c.name, "diff") {
		return false
	}
	if len(methods) == 1 && (strings.HasPrefix(c.name, "is_") || strings.HasPrefix(c.name, "get_") || strings.HasSuffix(c.name, "_exists") || strings.HasPrefix(c.name, "spl_")) {
		return false
	}
	for id := range m.Reachable(v.ID) {
		if held := m.Get(id); held.IsObject() && has(held) && (id == v.ID || cell.Types == heap.TArray || len(methods) > 1) {
			return true
		}
	}
	return false
}

func (m *Machine) effectOfMethod(c *invocation) builtins.Effect {
	if c.scope != nil && (c.scope.Is("throwable") || c.scope.Is("datetimeinterface") || c.scope.Is("datetimezone") || c.scope.Is("dateinterval")) &&
		!strings.HasSuffix(c.name, "construct") {
		return builtins.Converts
	}
	return builtins.Keeps
}

// touchReceiver applies a built-in method that has no model to its object.
func (m *Machine) touchReceiver(c *invocation) {
	object := m.Deref(c.receiver)
	if returns, _ := ir.TypeOf(c.signature.Returns); (returns == 0 || returns&heap.TContainer != 0) && !strings.HasSuffix(c.name, "construct") && !m.Presume {
		m.Expose(c.receiver, heap.Builtin) // it may return its object, or something that holds it
	}
	class := classOf(m.Get(object.ID))
	if class == nil || class.Is("throwable") && !strings.HasSuffix(c.name, "construct") {
		return
	}
	_, name, _ := strings.Cut(c.name, "::")
	onlyReads := slices.Contains([]string{"current", "key", "valid", "next", "rewind", "top", "getinfo", "gethash"}, name) || strings.HasPrefix(name, "get")
	for at, key := range m.Get(object.ID).Keys {
		own := class.Prop(key.S, c.scope)
		if m.Get(object.ID) == nil || own == nil || own.Owner.Builtin == nil {
			continue
		}
		if loc := (heap.Loc{Cell: object.ID, At: int32(at)}); !onlyReads {
			m.Forget(loc, heap.Builtin)
		} else if !m.Presume {
			m.Expose(m.At(loc), heap.Builtin)
		}
	}
	if class.Is("outeriterator") || class.Is("fiber") || class.Is("reflector") && strings.HasPrefix(name, "invoke") || strings.HasPrefix(name, "newinstance") {
		m.skip(heap.Builtin)
	}
}

// rewrite gives an argument that a built-in takes by reference an unknown value.
func (m *Machine) rewrite(c *invocation, ref heap.Value, effect builtins.Effect) {
	loc := m.temporary(m.Retain(ref))
	m.touch(loc)
	old := m.Deref(ref)
	v := m.Successor(old, heap.Builtin)
	if types := m.types(old); types == heap.TArray && effect <= builtins.Selects && c.name != "settype" || strings.HasPrefix(c.name, "preg_match") {
		m.Edit(v.ID).Types = heap.TArray
	}
	if m.Boxed() {
		m.ExposeContents(ref, heap.Builtin)
	}
	m.Release(m.Swap(heap.Loc{Cell: ref.ID}, v))
}

func (m *Machine) unknownOfSignature(names []string, scope *index.Class) heap.Value {
	mask, class := ir.TypeOf(names)
	if mask == 0 {
		return m.NewUnknown(heap.TAny, heap.Builtin)
	}
	if !m.Engine.Since(8, 0) && class != "" { // many of these were resources
		mask |= heap.TResource
	}
	if !m.Engine.Since(8, 0) && mask&(heap.TString|heap.TArray) != 0 { // and bad input gave false or null
		mask |= heap.TFalse | heap.TNull
	}
	return m.unknownOf(&ir.Type{Mask: mask, Class: class}, scope, nil, heap.Builtin)
}

// presumeEffect follows the links that a built-in makes, for a ring search.
func (m *Machine) presumeEffect(c *invocation, effect builtins.Effect) (heap.Value, bool) {
	switch effect {
	case builtins.Merges, builtins.Fills:
		id := m.NewArray()
		m.Edit(id).Flags |= heap.Open
		for _, arg := range c.args {
			if source := m.cell(arg); source != nil && effect == builtins.Merges && !source.IsObject() {
				m.mergeInto(id, source)
			} else if source != nil && effect == builtins.Fills {
				m.Append(id, m.Load(arg))
			}
		}
		return heap.To(id), true
	case builtins.Attaches:
		handle, last := m.arg(c, 0), m.arg(c, len(c.args)-1)
		if handle.Kind != heap.Pointer || len(c.args) < 2 {
			return heap.Nil, false
		}
		key := "(" + c.name + ")"
		if option := m.arg(c, 1); len(c.args) == 3 && option.Kind == heap.Int {
			key = "(" + c.name + " " + strings.TrimSpace(m.toString(option).S) + ")"
		} else if len(c.args) == 3 && m.cell(option) != nil && m.cell(last) == nil {
			last = option
		}
		m.narrow(handle, heap.TObject)
		if m.cell(handle).IsObject() {
			m.set(m.fetchProperty(m.temporary(m.Retain(handle)), heap.Text(key), overwriting), m.Load(last))
		}
		return heap.BoolValue(true), true
	default:
		return heap.Nil, false
	}
}
