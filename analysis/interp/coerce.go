package interp

import (
	"cmp"
	"math"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file converts a value to a declared type.

const convertible = heap.TScalar&^heap.TNull | heap.TString

// isStrict reports whether the running code converts nothing but an integer to a float. A built-in's calls are never strict.
func (m *Machine) isStrict() bool { return m.Act.Fn.File.Strict && m.Act.Native == nil }

// coerce converts an owned temporary to a declared type, as a call or a typed property does.
func (m *Machine) coerce(v heap.Value, t *ir.Type) heap.Value {
	if t != nil && t.IsList {
		m.ExpectList(v)
	}
	if t == nil || t.Mask == heap.TAny {
		return v
	}
	bare := m.Deref(v)
	types, mask := m.TypesHere(bare), t.Mask
	if !m.Assumes(NoErrors) {
		mask = m.maskFor(bare, t)
	}
	if m.State.Flow == Throwing || types&mask != 0 && m.mayLack(bare, mask, "typeerror") {
		return v
	}
	if c := m.liveCell(bare); c != nil && c.Has(heap.Symbolic) && types&mask != 0 && mask&convertible == 0 {
		m.Narrow(bare, mask) // anything else would have thrown
		if t.Class != "" && !t.Hinted && t.Class != "self" && t.Class != "static" && (ClassOf(c) == nil || c.Has(heap.HintedClass)) {
			m.NarrowClass(bare, m.Index.Class(t.Class, m.Act.Fn.File))
		}
		return v
	}
	if types.Only(mask) || m.Assumes(NoErrors) && types&mask != 0 || t.Mask == heap.TNull {
		return v
	}
	defer m.Drop(v)
	switch converted, fits := m.convert(bare, mask); fits {
	case Yes:
		return converted
	case No:
		m.Raise("typeerror")
		return heap.Nil
	}
	if types&mask == 0 && m.mayRaise("typeerror") {
		return heap.Nil
	}
	m.Expose(v, heap.Converted)
	return m.Unknown(t.Mask, heap.Converted)
}

// within returns a type with self, parent and static replaced by the classes that they mean. static may be nil.
func (m *Machine) within(t *ir.Type, scope, static *index.Class) *ir.Type {
	if t == nil || scope == nil || m.Assumes(NoErrors) || scope.Flags&syntax.Trait != 0 || t.Class != "self" && t.Class != "static" && t.Class != "parent" || t.Hinted {
		return t
	}
	class := map[string]*index.Class{"self": scope, "static": static, "parent": scope.Parent}[t.Class]
	if class == nil {
		return t
	}
	resolved := *t
	resolved.Class, resolved.Text = class.Key, strings.Replace(t.Text, t.Class, class.Key, 1)
	return &resolved
}

// maskFor returns the types that a declaration takes, less objects if it is sure not to take this one.
func (m *Machine) maskFor(v heap.Value, t *ir.Type) heap.Types {
	types, mask := m.TypesHere(v), t.Mask
	if types.Only(heap.TScalar) && strings.Contains(t.Text, "callable") && !strings.Contains(t.Text, "string") {
		return mask &^ heap.TString
	}
	if types&mask&heap.TObject == 0 {
		return mask
	}
	switch fits := m.takesObject(t, v); {
	case fits == No && types == heap.TObject && m.insists():
		return mask &^ heap.TObject
	case fits != Yes:
		m.mayRaise("typeerror")
	}
	return mask
}

func (m *Machine) takesObject(t *ir.Type, v heap.Value) Answer {
	if t.Text == "" || t.Class != "" && !t.Hinted && m.IsInstance(v, t.Class, nil) == Yes {
		return Yes
	}
	result := No
	for alternative := range strings.SplitSeq(lower(t.Text), "|") {
		all := Yes
		for name := range strings.SplitSeq(strings.Trim(alternative, "?()"), "&") {
			if is := m.isOfType(v, name); is != Yes && all != No {
				all = is
			}
		}
		if result != Yes && all != No {
			result = all
		}
	}
	return result
}

func (m *Machine) isOfType(v heap.Value, name string) Answer {
	class := m.ExactClass(v)
	switch mask, _ := ir.TypeOf([]string{name}); {
	case name == "object" || name == "mixed":
		return Yes
	case mask&heap.TObject == 0:
		return No
	case name == "iterable":
		name = "traversable"
	case name == "callable" && class != nil && !class.Incomplete:
		return Known(class.Is("closure") || class.Method("__invoke") != nil)
	case name == "callable" || name == "self" || name == "static" || name == "parent":
		return Maybe
	}
	if named, _ := m.classNamed(name); named != nil {
		name = named.Key
	} else if m.State.foreign && m.IsInstance(v, name, nil) == No { // the name may be an alias
		return Maybe
	}
	if is := m.IsInstance(v, name, nil); is != No || class != nil && isWhollyKnown(m.Index, class) {
		return is
	}
	return Maybe
}

// isWhollyKnown reports whether the workspace has all that a class extends and implements.
func isWhollyKnown(x *index.Index, class *index.Class) bool {
	for k := class; k != nil && k.Decl != nil; k = k.Parent {
		for _, name := range k.Decl.Interfaces {
			if named := x.Class(name, k.Decl.File); named == nil || named == k || !isWhollyKnown(x, named) {
				return false
			}
		}
	}
	return !class.Incomplete
}

// convert returns, owned, what a bare value becomes for a type that it does not have. No means a TypeError.
func (m *Machine) convert(v heap.Value, mask heap.Types) (heap.Value, Answer) {
	types := m.TypesHere(v)
	switch class := m.ExactClass(v); {
	case v.Kind == heap.Int && mask&heap.TFloat != 0:
		return heap.FloatValue(v.Number()), Yes
	case types&mask != 0 || types&heap.TInt != 0 && mask&heap.TFloat != 0:
		return heap.Nil, Maybe
	case m.isStrict() || mask&convertible == 0 || types.Only(heap.TArray|heap.TNull|heap.TResource):
		return heap.Nil, No
	case v.Known():
		return m.convertScalar(v, mask)
	case types != heap.TObject || class == nil || class.Incomplete || class.Native || m.Assumes(Isolation):
		return heap.Nil, Maybe
	case class.Is("stringable") && mask&heap.TString != 0:
		return m.ToString(v), Yes
	}
	return heap.Nil, No
}

// convertScalar tries int, float, string and bool, in the engine's order.
func (m *Machine) convertScalar(v heap.Value, mask heap.Types) (heap.Value, Answer) {
	n, numeric := scalar.Number(v)
	if v.Kind == heap.String {
		n, numeric = m.wholeNumber(v.S)
		if _, _, leading := scalar.LeadingNumber(v.S); leading && !numeric && mask&heap.TNumber != 0 {
			return heap.Nil, Maybe // versions differ on '12 apples'
		}
	}
	switch f := n.Number(); {
	case numeric && m.TypesOf(n)&mask != 0:
		return n, Yes
	case numeric && mask&heap.TInt != 0 && scalar.FitsInt(f) && (f == math.Trunc(f) || mask&convertible == heap.TInt):
		return heap.IntValue(int64(f)), Yes
	case numeric && mask&heap.TFloat != 0:
		return scalarFloat(v), Yes
	case numeric && mask&heap.TInt != 0 && scalar.FitsInt(f):
		return heap.Nil, Maybe // and on a fraction for a union
	case mask&heap.TString != 0:
		return m.ToString(v), Yes
	case mask&heap.TBool == heap.TBool:
		return heap.BoolValue(scalar.Truthy(v)), Yes
	}
	return heap.Nil, No
}

func scalarFloat(v heap.Value) heap.Value {
	f, _ := scalar.Cast(syntax.ToFloat, v)
	return f
}

// coerceThrough is coerce for what may be a reference, whose value is then converted where it is.
func (m *Machine) coerceThrough(v heap.Value, t *ir.Type) heap.Value {
	if v.Kind != heap.Ref || m.Boxed() {
		return m.coerce(v, t)
	}
	if t == nil || t.Mask == heap.TAny || m.Assumes(LinksOnly) {
		return v
	}
	old := m.Deref(v)
	if types := m.TypesHere(old); types&t.Mask != 0 && !types.Only(t.Mask) && t.Mask&convertible != 0 {
		m.mayRaise("typeerror")
		return v // an unknown value stays unknown
	}
	switch converted := m.coerce(m.Retain(old), t); {
	case converted == old || m.State.Flow != Running || m.Get(v.ID) == nil:
		m.Drop(converted)
	case len(m.typesOfRef(v)) > 0: // the properties that hold it would lose their type
		m.Drop(converted)
		m.Raise("typeerror")
	default:
		m.Release(m.Swap(heap.Loc{Cell: v.ID}, m.Own(converted)))
	}
	return v
}

// typeOfSlot returns the declared type of the property that a slot is, or nil.
func (m *Machine) typeOfSlot(loc heap.Loc) *ir.Type {
	c := m.Get(loc.Cell)
	if c.Sort == heap.Holder {
		return m.staticTypes[loc.Cell]
	}
	class := ClassOf(c)
	if class == nil || !c.IsObject() || c.Has(heap.HintedClass|heap.Sealed) || m.Boxed() {
		return nil
	}
	key := c.Keys[loc.At]
	if int(loc.At) < len(class.Layout) && class.Keys[loc.At] == key {
		return m.within(class.Layout[loc.At].Type, class.Layout[loc.At].Owner, nil)
	}
	name := heap.PropertyName(key.S)
	if prop := class.Prop(name, m.Act.Scope); prop != nil && plainName(key) == key && prop.Flags&syntax.Static == 0 {
		return prop.Type
	}
	return nil
}

// ExpectedAt returns the types that the declaration of a property, or its PHPDoc, gives a slot. Any other slot may have any.
func (m *Machine) ExpectedAt(loc heap.Loc) heap.Types {
	if c := m.Get(loc.Cell); c == nil || loc.At < 0 || int(loc.At) >= len(c.Slots) {
		return heap.TAny
	}
	if t := m.typeOfSlot(loc); t != nil {
		return cmp.Or(t.Likely, t.Mask)
	}
	return heap.TAny
}

// typesOfRef returns the types of the properties that are bound to a reference.
func (m *Machine) typesOfRef(ref heap.Value) (types []*ir.Type) {
	if ref.Kind != heap.Ref || m.Assumes(Isolation) || !m.Get(ref.ID).Has(heap.Typed) {
		return nil
	}
	m.Work += int(m.Last()) / 64
	for _, holder := range m.Holders(ref.ID) {
		if t := m.typeOfSlot(holder); isDeclared(t) {
			types = append(types, t)
		}
	}
	return types
}

func isDeclared(t *ir.Type) bool { return t != nil && t.Text != "" }

// coerceFor converts an owned temporary for a slot: to the type of the property that it is, and of all
// that it is bound to. Those must agree on the result.
func (m *Machine) coerceFor(loc heap.Loc, v heap.Value) heap.Value {
	v = m.coerce(v, m.typeOfSlot(loc))
	if m.State.Flow != Running || m.Get(loc.Cell) == nil {
		return v
	}
	ref := m.At(loc)
	if ref.Kind != heap.Ref || !m.Get(ref.ID).Has(heap.Typed) || m.TypesHere(v) == m.TypesHere(ref) && m.TypesHere(v) != heap.TObject {
		return v
	}
	types := m.typesOfRef(ref)
	if len(types) == 0 {
		return v
	}
	first := m.coerce(m.Retain(v), types[0])
	for _, t := range types[1:] {
		other := m.coerce(m.Retain(v), t)
		if first.Known() && other.Known() && !scalar.Identical(first, other) && first != other {
			m.Raise("typeerror")
		}
		m.Drop(other)
	}
	m.Drop(v)
	return first
}

// takesArray reports whether the types on a slot let a write to an element make an array there.
func (m *Machine) takesArray(loc heap.Loc) bool {
	for _, t := range append(m.typesOfRef(m.At(loc)), m.typeOfSlot(loc)) {
		if isDeclared(t) && t.Mask&heap.TArray == 0 {
			return false
		}
	}
	return true
}

// fitArguments converts the arguments of a built-in to the types in its signature, or throws as PHP 8 does.
func (m *Machine) fitArguments(c *Invocation) {
	if c.Signature == nil || c.Name == "closure::__invoke" || c.Open || c.Names != nil || m.Assumes(LinksOnly) || IsModel(m.Act.Fn) || !m.Engine.Has(zend.ThrowsWhereItWarned) {
		return
	}
	params := c.Signature.Params
	// The compiler turns some of the pure ones into instructions.
	defer m.keepArguments(c, !builtins.Lookup(c.Name).Has(builtins.Pure|builtins.Inspects) && !strings.HasPrefix(c.Name, "call_user_func") && c.Name != "array_slice")()
	if !c.fits() {
		m.fails("argumentcounterror")
		return
	}
	for i := 0; i < len(c.Args) && len(params) > 0 && m.State.Flow == Running; i++ {
		param, v := params[min(i, len(params)-1)], m.Arg(c, i)
		mask, _ := ir.TypeOf(param.Types)
		if mask == 0 || param.ByRef && m.TypesHere(v) == heap.TNull && param.Optional {
			continue
		}
		if m.TypesHere(v)&mask != 0 {
			m.mayLack(v, mask, "typeerror")
			continue
		}
		if v.Kind <= heap.Null && mask&convertible != 0 {
			v = heap.BoolValue(false) // a built-in takes null for a scalar, with the same result
		}
		switch converted, fits := m.convert(v, mask); {
		case fits == No && m.TypesHere(v)&mask == 0:
			m.fails("typeerror")
		case fits == Maybe:
			m.mayRaise("typeerror")
		case fits == Yes && (param.ByRef || mask&heap.TContainer == heap.TContainer):
			m.Drop(converted)
		case fits == Yes:
			m.Drop(c.Args[i])
			c.Args[i] = converted
		}
	}
}
