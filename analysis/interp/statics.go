package interp

import (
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

// Origin says what a Holder cell stands for, such as "the compiled literal" or "Registry::$all".
type Origin string

// holder returns the cell for something that outlives every call. The engine makes these before the
// program runs, so every path gets the same one, filled by initial if that is not nil.
func (m *Machine) holder(key any, origin func() string, initial func() heap.Value) (id heap.ID, isNew bool) {
	if id, ok := m.holders[key]; ok {
		return id, false
	}
	before := m.Last()
	id, c := m.New(heap.Holder, 0, 1)
	if !m.Assumes(LinksOnly) {
		c.Meta = Origin(origin())
	}
	if initial != nil {
		c.Slots[0].Value = initial()
	}
	m.Publish(before)
	m.holders[key] = id
	switch key.(type) {
	case constantKey, *ir.Const:
		m.constants = append(m.constants, id)
	}
	return id, true
}

const emptyArrayKey = "[]"

func (m *Machine) emptyHolder() heap.ID {
	id, _ := m.holder(emptyArrayKey, func() string { return "the engine" }, m.newEmptyConstant)
	return id
}

func (m *Machine) newEmptyConstant() heap.Value {
	id := m.NewArray()
	m.Edit(id).Flags |= heap.Immutable
	return heap.To(id)
}

// EmptyArray returns, owned, the array that the engine gives for nothing.
func (m *Machine) EmptyArray() heap.Value {
	if !m.Engine.SharesEmptyArray() {
		return heap.To(m.NewArray())
	}
	return m.Retain(m.At(heap.Loc{Cell: m.emptyHolder()}))
}

// build makes the value of a constant, owned.
func (m *Machine) build(file *ir.File, v heap.Value) heap.Value {
	if v.Kind != heap.Literal {
		return v
	}
	array := &file.Arrays[v.N]
	if array.Len == 0 && m.Engine.SharesEmptyArray() {
		return m.newEmptyConstant()
	}
	if m.Assumes(LinksOnly) && array.Len > MaxSampledLiteral {
		v := m.NewUnknown(heap.TArray, heap.Compiler)
		m.Edit(v.ID).Flags |= heap.NonEmpty
		return v
	}
	keys, values := array.Entries()
	for i, key := range keys {
		if m.ChargeItem(i); key.Kind != heap.Undef {
			key = scalar.Key(key)
		}
		if key.Kind == heap.String {
			key = m.Hold(m.ConstantString(key.S))
		}
		keys[i] = key
	}
	return m.Constant(keys, values, func(element heap.Value) heap.Value {
		if element.Kind == heap.String && element.N == ir.NotInterned && !m.LiteralsAreImmutable() {
			return m.NewString(element.S)
		} else if element.Kind == heap.String {
			return m.ConstantString(element.S)
		}
		return m.build(file, element)
	})
}

func (m *Machine) buildWhole(file *ir.File, v heap.Value) heap.Value {
	defer m.dropScratch(len(m.scratch))
	return m.build(file, v)
}

// literal returns a constant array of the code, without counting it.
func (m *Machine) literal(file *ir.File, v heap.Value, runsOnce bool) heap.Value {
	array := &file.Arrays[v.N]
	switch {
	case m.Boxed(): // PHP 5 builds it each time
		return m.Hold(m.buildWhole(file, v))
	case array.Len == 0 && m.Engine.SharesEmptyArray():
		return m.At(heap.Loc{Cell: m.emptyHolder()})
	}
	return m.compiled(array, "the compiled literal", !runsOnce, func() heap.Value {
		built := m.buildWhole(file, v)
		m.Edit(built.ID).Flags |= heap.Constant
		return built
	})
}

// includedLiteral names a literal of one include of a file: the engine frees that code when it has run.
type includedLiteral struct {
	array *ir.Array
	by    *Activation
}

func (m *Machine) codeLiteral(v heap.Value) heap.Value {
	act, file := m.Act, m.Act.Fn.File
	if m.Boxed() && act.PC > 0 && act.Fn.Code[act.PC-1].Op == ir.JumpPassed { // PHP 5 copies a parameter's default, and shares its elements
		kept := m.compiled(&file.Arrays[v.N], "the compiled literal", true, func() heap.Value { return m.buildWhole(file, v) })
		return m.Hold(heap.To(m.CopyArray(kept.ID)))
	}
	if act.shares == nil || m.Boxed() || m.LiteralsAreImmutable() || file.Arrays[v.N].Len == 0 {
		return m.literal(file, v, act.Fn.Traits&ir.IsScript != 0 && !act.skipsPasses())
	}
	key := includedLiteral{&file.Arrays[v.N], act}
	literal := m.compiled(key, "the compiled literal", act.skipsPasses(), func() heap.Value { return m.buildWhole(file, v) })
	act.literals = union(act.literals, []heap.ID{m.holders[key]})
	return literal
}

// compiled returns a value that the compiled code holds. If reused, calls that were not followed may hold it too.
func (m *Machine) compiled(key any, origin string, reused bool, build func() heap.Value) heap.Value {
	id, isNew := m.holder(key, func() string { return origin }, build)
	if isNew && reused {
		m.literals = append(m.literals, id)
	}
	v := m.At(heap.Loc{Cell: id})
	if reused && m.State.skipped && !m.Assumes(LinksOnly) {
		m.Inherit(v, heap.EarlierCalls)
	}
	return v
}

// evaluate returns, owned, the value of a constant expression that runs in a class.
func (m *Machine) evaluate(init ir.Init, file *ir.File, scope *index.Class) heap.Value {
	if init.Code == nil {
		return m.buildWhole(file, init.Value)
	}
	return m.callNested(Target{Fn: init.Code, Scope: scope, static: scope, constant: true}, heap.Value{})
}

// lazy returns the slot of something that is initialised once, on first use if that takes code.
func (m *Machine) lazy(key any, origin func() string, init ir.Init, file *ir.File, scope *index.Class) (loc heap.Loc, isNew bool) {
	var initial func() heap.Value
	if init.Code == nil && init.Value.Kind != heap.Undef {
		initial = func() heap.Value { return m.Own(m.buildWhole(file, init.Value)) }
	}
	id, isNew := m.holder(key, origin, initial)
	loc = heap.Loc{Cell: id}
	if init.Code != nil && m.At(loc).Kind == heap.Undef {
		m.Swap(loc, m.NewSymbol(heap.TScalar)) // a constant may be defined by itself
		m.Release(m.Swap(loc, m.Own(m.evaluate(init, file, scope))))
	}
	return loc, isNew
}

// static is lazy for what code can change.
func (m *Machine) static(key any, origin func() string, init ir.Init, file *ir.File, scope *index.Class, t *ir.Type) heap.Loc {
	isSwitch := init.Value.Kind == heap.True || init.Value.Kind == heap.False
	if m.State.foreign && (!isSwitch || m.tracker == nil || !m.tracker.KeepsSwitches()) {
		id, isNew := m.holder(key, origin, nil)
		if isNew {
			m.statics = append(m.statics, id)
		}
		loc := heap.Loc{Cell: id}
		if c := m.Get(id); !c.Has(heap.Outside) || c.Slots[0].Kind == heap.Undef {
			m.Expose(heap.To(id), heap.FromOutside)
			m.Lose(m.Swap(loc, heap.Value{}), heap.FromOutside)
			if t == nil && init.Value.Kind == heap.Literal {
				t = &ir.Type{Mask: heap.TAny, Likely: heap.TArray}
			} else if t != nil && init.Code == nil && init.Value.Kind == heap.Undef { // it may be uninitialised, which isset sees as null
				nullable := *t
				nullable.Mask |= heap.TNull
				t = &nullable
			}
			m.Fill(loc, m.unknownOf(t, scope, scope, heap.FromOutside))
		} else if slot := c.Slots[0]; slot.Found && slot.Kind != heap.Ref && (m.Boxed() || m.LostRefs && !m.Assumes(Isolation)) {
			m.Fill(loc, m.Swap(loc, heap.Value{}))
		}
		return loc
	}
	first := init
	if init.Value.Kind == heap.Literal && !m.Boxed() { // the declaration keeps its own count on the default
		first = ir.Init{}
	}
	loc, isNew := m.lazy(key, origin, first, file, scope)
	if isNew {
		m.statics = append(m.statics, loc.Cell)
	}
	if slot := m.Get(loc.Cell).Slots[0]; slot.Kind == heap.Undef && init.Value.Kind == heap.Literal {
		m.Swap(loc, m.Retain(m.literal(file, init.Value, true)))
	}
	return loc
}

func (m *Machine) staticProperty(step *ir.Instr) heap.Loc {
	class, _, exact := m.classOperand(step.B)
	name := m.peek(step.C)
	if class != nil && name.Kind == heap.String {
		p := class.Prop(name.S, nil)
		if exact && !m.Assumes(NoErrors) && !class.Incomplete && (p == nil || p.Flags&syntax.Static == 0 || m.isHidden(p.Flags, p.Owner)) &&
			(m.isProbing() || m.fails("error")) {
			return m.Temporary(heap.Nil)
		}
		if p != nil && p.Flags&syntax.Static != 0 && (exact || m.Assumes(Hints) || m.State.foreign) {
			origin := func() string { return p.Owner.Label() + "::$" + p.Name }
			loc := m.static(p, origin, p.Default, p.File, p.Owner, m.staticType(p))
			if p.Type != nil && !m.Assumes(LinksOnly) {
				if m.staticTypes == nil {
					m.staticTypes = map[heap.ID]*ir.Type{}
				}
				m.staticTypes[loc.Cell] = m.within(p.Type, p.Owner, nil)
				if v := m.At(loc); v.Kind == heap.Int && p.Type.Mask&heap.TNumber == heap.TFloat {
					m.Swap(loc, heap.FloatValue(v.Number()))
				} else if v.Kind == heap.Undef && m.isReading() {
					m.fails("error")
				}
			}
			return loc
		}
	}
	m.foreignCode(heap.UnknownCall) // an autoloader, and a property that may be any
	return m.unknownSlot(heap.FromOutside)
}

// staticType returns the type of a static property or, where hints are believed, the class that its own class stores there.
func (m *Machine) staticType(p *index.Prop) *ir.Type {
	if stored, _ := p.Owner.Stored(p.Name); m.Assumes(Hints) && p.Type == nil && stored != nil && stored.Class != "" {
		return &ir.Type{Mask: heap.TAny, Likely: heap.TObject, Class: stored.Class, Hinted: true}
	}
	return p.Type
}

// isProbing reports whether the instruction reads its place as isset and ?? do.
func (m *Machine) isProbing() bool {
	in := &m.Act.Fn.Code[m.Act.PC]
	return in.Op == ir.Isset || in.Op == ir.Read && in.X&ir.Quiet != 0
}

// isReading reports whether the instruction needs its place to have a value.
func (m *Machine) isReading() bool {
	in := &m.Act.Fn.Code[m.Act.PC]
	return in.Op == ir.Read && !m.isProbing() || in.Op == ir.Send && in.X == 0 && m.targetIn(in.B).Passing(m, int(in.A-in.B-2), "") == No
}

// staticKey names a static variable: a method has one for each class that has the method.
type staticKey struct {
	init  *ir.Init
	fn    *ir.Func
	name  string
	class *index.Class
	alias string // of a trait's method
}

func (m *Machine) staticVariable(number int32) heap.Loc {
	act := m.Act
	init, name := &act.Fn.File.Inits[number], act.Fn.VarName(act.Fn.Code[act.PC].B)
	if closure := m.Deref(m.At(m.Slot(ir.ClosureSlot))); act.Fn.Outer != nil && IsClosure(m.CellOf(closure)) {
		if at := m.CellOf(closure).Find(heap.Text(name)); at >= 0 {
			return heap.Loc{Cell: closure.ID, At: at}
		}
	}
	key := staticKey{init: init, fn: act.Fn, name: name, class: act.Scope}
	if class := act.Fn.Class; class != nil && class.Flags&syntax.Trait != 0 && act != m.Root && !strings.EqualFold(act.Name, act.Fn.Name) {
		key.alias = act.Name
	}
	if !m.Engine.Has(zend.SharesInheritedStatics) && act.static != nil {
		key.class = act.static
	}
	return m.static(key, func() string { return "static $" + name }, *init, act.Fn.File, act.Scope, nil)
}

// constantValue returns, owned, the value in the slot of a constant.
func (m *Machine) constantValue(loc heap.Loc, isNew bool) heap.Value {
	if isNew {
		m.literals = append(m.literals, loc.Cell)
	}
	v := m.Deref(m.At(loc))
	if m.State.foreign && !m.Assumes(LinksOnly) {
		m.Inherit(v, heap.FromOutside)
	}
	return m.Retain(v)
}

type constantKey string

func (m *Machine) define(name string, v heap.Value) {
	id, isNew := m.holder(constantKey(name), func() string { return "the constant " + name }, nil)
	if isNew {
		m.literals = append(m.literals, id)
	}
	if loc := (heap.Loc{Cell: id}); m.At(loc).Kind == heap.Undef {
		m.Swap(loc, m.Own(v))
	} else {
		m.Drop(v)
	}
}

// wordSized has the constants that are the same on every 64-bit system.
var wordSized = map[string]heap.Value{
	"PHP_INT_MAX": heap.IntValue(math.MaxInt64), "PHP_INT_MIN": heap.IntValue(math.MinInt64), "PHP_INT_SIZE": heap.IntValue(8),
	"PHP_FLOAT_MAX": heap.FloatValue(math.MaxFloat64), "PHP_FLOAT_MIN": heap.FloatValue(0x1p-1022), "PHP_FLOAT_EPSILON": heap.FloatValue(0x1p-52),
}

// Symbols from systemText on are interned strings that depend on the system, and are never empty.
const systemText = 1 << 62

func isSystemText(v heap.Value) bool { return v.Kind == heap.Symbol && v.N >= systemText }

func (m *Machine) constant(names ...string) heap.Value {
	for _, name := range names {
		if id, ok := m.holders[constantKey(name)]; ok && m.At(heap.Loc{Cell: id}).Kind != heap.Undef {
			return m.constantValue(heap.Loc{Cell: id}, false)
		}
		if declared := m.Index.Constant(name, m.Act.Fn.File); declared.File != nil && m.State.foreign {
			return m.constantValue(m.lazy(declared.Const, func() string { return "the constant " + name }, declared.Init, declared.File, nil))
		}
	}
	name := names[len(names)-1]
	if v, ok := wordSized[name]; ok {
		return v
	}
	switch name {
	case "__LINE__":
		return heap.IntValue(int64(m.Line(m.Act.Fn.File, m.Act.Fn.Code[m.Act.PC].Pos)))
	case "PHP_EOL", "DIRECTORY_SEPARATOR", "PATH_SEPARATOR":
		return heap.Value{Kind: heap.Symbol, Types: heap.TString, N: systemText + int64(len(name))}
	case "E_ALL":
		const all, strict = 32767, 2048
		if m.Engine.Has(zend.DropsStrictLevel) {
			return heap.IntValue(all &^ strict)
		} else if m.Engine.Has(zend.CountsValues) {
			return heap.IntValue(all)
		}
	case "PHP_MAJOR_VERSION":
		return heap.IntValue(int64(m.Engine.Version()[0] - '0'))
	}
	value, builtIn := builtins.Constant(name)
	switch value := value.(type) {
	case int64:
		return heap.IntValue(value)
	case float64:
		return heap.FloatValue(value)
	case bool:
		return heap.BoolValue(value)
	case string:
		return heap.Text(value)
	}
	if m.Assumes(LinksOnly) { // a constant is no part of a ring, and is the same each time
		return m.Pure(0, heap.Text(name), heap.Value{}, heap.TScalar|heap.TString)
	}
	if builtIn || strings.HasPrefix(name, "__") {
		return m.NewUnknown(heap.TScalar|heap.TString|heap.TResource, heap.Builtin)
	}
	v := m.NewUnknown(heap.TAny, heap.FromOutside)
	m.Edit(v.ID).Likely = heap.TScalar | heap.TString
	return v
}

func (m *Machine) classConstant(in *ir.Instr) heap.Value {
	class, _, exact := m.classOperand(in.B)
	name := m.peek(in.C)
	switch {
	case name.S == "class" && class != nil && exact && class.Key[0] != '@':
		return heap.Text(class.Name)
	case name.S == "class":
		return m.UnknownString()
	case class != nil && name.Kind == heap.String:
		if k, owner := class.Const(name.S); k != nil && k.IsCase {
			defer m.updateConstants(owner)
			return m.enumCase(owner, k)
		} else if k != nil && (exact || m.Assumes(Hints)) {
			return m.classConstantValue(k, owner, in)
		}
	}
	if m.Assumes(LinksOnly) && class == nil { // it may be a case of an enum, which is an object that holds nothing
		return m.NewSymbol(heap.TScalar | heap.TString | heap.TObject)
	} else if m.Assumes(LinksOnly) {
		return m.NewSymbol(heap.TScalar | heap.TString)
	}
	return m.NewUnknown(heap.TAny, heap.FromOutside)
}

// updateConstants evaluates all the constants of an enum, as PHP 8.2 does before it gives a case of a backed one.
func (m *Machine) updateConstants(enum *index.Class) {
	if m.Assumes(LinksOnly) || m.Act.constant || !enum.Is("backedenum") || !m.Engine.Has(zend.EvaluatesEnumAtOnce) {
		return
	}
	for i := range enum.Decl.Consts {
		if k := &enum.Decl.Consts[i]; !k.IsCase && k.Init.Code != nil {
			m.Drop(m.classConstantValue(k, enum, nil))
		}
	}
}

// enumCase returns the one object of a case, owned.
func (m *Machine) enumCase(class *index.Class, k *ir.Const) heap.Value {
	id, isNew := m.holder(k, func() string { return class.Label() + "::" + k.Name }, func() heap.Value {
		m.State.handles.unsure = true
		object := m.NewObject(class)
		m.Edit(object.ID).Flags |= heap.Sealed
		m.Swap(m.Add(object.ID, heap.Text("name")), heap.Text(k.Name))
		switch backing := k.Init.Value; {
		case backing.Kind == heap.String:
			if backing = m.ConstantString(backing.S); m.Engine.Has(zend.EvaluatesEnumAtOnce) && !m.Engine.Has(zend.MayMoveCaseTable) {
				m.alsoHeldBy(backing, 1, "the table of cases")
			} else {
				m.Inherit(backing, heap.Compiler)
			}
			m.Swap(m.Add(object.ID, heap.Text("value")), backing)
		case backing.Kind == heap.Int:
			m.Swap(m.Add(object.ID, heap.Text("value")), backing)
		case k.Init.Code != nil:
			m.Swap(m.Add(object.ID, heap.Text("value")), m.NewUnknown(heap.TInt|heap.TString, heap.Compiler))
		}
		return object
	})
	return m.constantValue(heap.Loc{Cell: id}, isNew)
}
