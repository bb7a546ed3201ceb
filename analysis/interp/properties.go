package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// member is a property of one object, as the current code sees it.
type member struct {
	object     heap.ID
	class      *index.Class
	prop       *index.Prop // nil if it is not declared
	name       string
	key, value heap.Value
	at         int32 // -1 if the object has no such slot
	visible    bool
	set        bool
}

// besidePrivate ends the key of a dynamic property that has the name of an ancestor's private one.
const besidePrivate = "\x00(dynamic)"

func plainName(key heap.Value) heap.Value {
	if name, ok := strings.CutSuffix(key.S, besidePrivate); ok {
		return heap.Text(name)
	}
	return key
}

// member looks a property up. It reports false if base cannot be an object.
func (m *Machine) member(base, name heap.Value, writing bool) (member, bool) {
	if base = m.Deref(base); base.Kind != heap.Pointer || m.TypesOf(base)&heap.TObject == 0 {
		return member{}, false
	}
	m.Narrow(base, heap.TObject|heap.TScalar)
	if c := m.Get(base.ID); m.tableOf(c) != nil && (writing || c.Has(heap.Outside)) {
		m.ownTable(base.ID)
	}
	c := m.Get(base.ID)
	p := member{object: base.ID, class: ClassOf(c), visible: true}
	if name = m.Deref(name); name.Known() {
		p.name = scalar.String(name)
		p.key = heap.Value{Kind: heap.String, ID: name.ID, S: p.name}
	} else {
		p.key = m.KeyOf(name)
	}
	if p.class != nil && name.Known() {
		p.prop = p.class.Prop(p.name, m.Act.Scope)
		if p.prop != nil && p.prop.Flags&syntax.Private != 0 && p.prop.Owner != p.class && c.Has(heap.ExactClass) && !m.Assumes(NoErrors) &&
			p.prop.Owner.Builtin == nil && m.isHidden(syntax.Private, p.prop.Owner) {
			p.prop, p.key = nil, heap.Text(p.name+besidePrivate)
		} else if p.prop != nil && p.prop.Flags&syntax.Static == 0 {
			p.key, p.visible = p.prop.Key, index.Visible(p.prop.Flags, p.prop.Owner, m.Act.Scope)
		} else {
			p.visible, p.prop = p.prop == nil || !m.isHidden(p.prop.Flags, p.prop.Owner), nil
		}
	}
	if table := m.tableOf(c); table != nil {
		c = table
	}
	p.at = c.Find(p.key)
	if p.set = p.at >= 0 && c.Slots[p.at].Kind != heap.Undef; p.set {
		p.value = c.Slots[p.at].Value
	}
	return p, true
}

// needsMagic reports whether the engine would turn to a magic method for a property.
func (m *Machine) needsMagic(p member, method string) bool {
	if p.class == nil || p.class.Method(method) == nil || m.inMagic(p.object, method, p.name) {
		return false
	}
	if p.prop != nil && p.visible {
		c := m.Get(p.object) // only a property that was unset, not one never initialised
		return !p.set && !c.Has(heap.Open) && p.at >= 0 && c.Slots[p.at].Made != 0
	}
	return !p.visible || !p.set
}

// mayBePlain reports whether an object may have a property after all, so that no magic method runs: a dynamic one,
// one that a subclass declares, or any if the name is not known.
func (m *Machine) mayBePlain(p member) bool {
	return !m.Assumes(Hints) && (!p.key.Known() || p.prop == nil && m.Get(p.object).Has(heap.Open))
}

// isRefused reports whether a property is out of the running code's sight. A closure that uses one was written to be rebound.
func (m *Machine) isRefused(p member) bool {
	return !p.visible && (!m.symbolic || m.Root.Fn.Outer == nil)
}

func (m *Machine) usesMagic(base, name heap.Value, method string) bool {
	if m.mayBeNoObject(base) {
		return false
	}
	p, ok := m.member(base, name, false)
	return ok && m.needsMagic(p, method)
}

func (m *Machine) inMagic(object heap.ID, method, name string) bool {
	for act := m.Act; act != nil; act = act.Parent {
		own := act.magic == method+" "+name || act == m.Root && strings.EqualFold(act.Fn.Name, method)
		if own && m.Get(act.Frame) != nil && m.Deref(m.At(heap.Loc{Cell: act.Frame})).ID == object {
			return true
		}
	}
	return false
}

func (m *Machine) callMagic(object heap.Value, method string, name heap.Value, args ...heap.Value) heap.Value {
	t := m.methodOf(object, method, method)
	t.guard, t.LendsThis = method+" "+m.Deref(name).S, method == "__unset"
	if p, ok := m.member(object, name, false); ok && m.mayBePlain(p) {
		t.Overridden = true
	}
	if !m.Assumes(LinksOnly) {
		if bare := m.Deref(name); bare.Known() && bare.Kind != heap.String {
			name = m.Hold(m.ToString(bare))
		}
		m.ExposeString(name) // the object keeps it, to guard against recursion
		if m.Act.Fn.Code[m.Act.PC].Op == ir.Modify && !m.Boxed() && m.Act.Fn.Code[m.State.PC-1].Op == ir.StepProp {
			defer m.Drop(m.Load(object))
		}
	}
	return m.callNested(t, object, append([]heap.Value{name}, args...)...)
}

// hook returns the hook that an access runs, or nil. Inside a property's hooks it is the stored value.
func (m *Machine) hook(p member, write bool) *ir.Func {
	if p.prop == nil || m.Act.Fn == p.prop.Get || m.Act.Fn == p.prop.Set {
		return nil
	}
	if write {
		return p.prop.Set
	}
	return p.prop.Get
}

func (m *Machine) callHook(hook *ir.Func, p member, args ...heap.Value) heap.Value {
	return m.callNested(Target{Fn: hook, Scope: p.prop.Owner, static: m.ExactClass(heap.To(p.object))}, heap.To(p.object), args...)
}

func (m *Machine) readProperty(base, name heap.Value, quiet bool) heap.Value {
	if quiet && m.mayBeNoObject(base) {
		return m.peekAtProperty(base, name)
	}
	p, ok := m.member(base, name, false)
	if !ok {
		return heap.Value{}
	}
	c := m.Get(p.object)
	if p.class != nil && (p.class.Getter != nil || p.prop != nil && p.prop.Get != nil) {
		if hook := m.hook(p, false); hook != nil {
			return m.Hold(m.callHook(hook, p))
		}
		if m.needsMagic(p, "__get") {
			return m.readMagic(p, base, name, quiet)
		}
	}
	m.mayRunMethod(base, "__get")
	exact := c.Has(heap.ExactClass) && !c.Has(heap.Open)
	switch {
	case !p.visible && exact && quiet:
		return heap.Nil
	case exact && !quiet && (m.isRefused(p) || !p.set && p.prop != nil && p.prop.Type != nil && p.prop.Type.Text != ""):
		m.Raise("error")
		return heap.Nil
	case m.isComputed(p):
		return m.readComputed(p)
	case p.set:
		return m.initialised(p, p.value, quiet)
	case p.key.Kind == heap.Symbol:
		if !m.Assumes(Isolation) {
			m.ExposeContents(base, heap.UnknownKey)
			m.exposeStored()
		}
		return m.Hold(m.Unknown(heap.TAny, heap.UnknownKey))
	case !c.Has(heap.Open):
		return heap.Value{}
	}
	return m.initialised(p, m.At(m.discover(p)), quiet)
}

// initialised returns the value of a property. One whose type forbids null stood for null only in that it might
// have had no value, and then the read would have thrown.
func (m *Machine) initialised(p member, v heap.Value, quiet bool) heap.Value {
	mayBeUnset := p.class == nil || p.prop != nil && isDeclared(p.prop.Type) && p.prop.Default == ir.Init{}
	if !quiet && mayBeUnset && !m.Deref(v).Known() && m.mayLack(v, ^heap.TNull, "error") {
		return heap.Nil
	}
	if !quiet && p.prop != nil && isDeclared(p.prop.Type) && p.prop.Type.Mask&heap.TNull == 0 && (m.Assumes(Hints) || !m.Get(p.object).Has(heap.HintedClass)) {
		m.Narrow(m.Deref(v), ^heap.TNull)
	}
	return v
}

func (m *Machine) readMagic(p member, object, name heap.Value, quiet bool) heap.Value {
	get := func() heap.Value {
		v := m.callMagic(m.OrUnknown(object), "__get", m.OrUnknown(name))
		if p.prop != nil && p.visible && m.State.Flow == Running {
			v = m.coerceThrough(v, p.prop.Type)
		}
		return m.Hold(v)
	}
	if !quiet || m.mayBePlain(p) {
		return get()
	} else if p.class.Method("__isset") == nil {
		return heap.Nil
	}
	// __isset() may overwrite the variables that these came from.
	name = m.Hold(m.Load(name))
	object = m.Deref(object)
	exists := m.callMagic(object, "__isset", name)
	return m.unlessFalse(m.Hold(exists), get)
}

// isHidden reports whether a member is sure to be out of the running code's sight.
func (m *Machine) isHidden(flags syntax.Flags, owner *index.Class) bool {
	scope := m.Act.Scope
	if index.Visible(flags, owner, scope) || m.symbolic && (scope == nil || m.Root.Fn.Outer != nil || scope.Flags&syntax.Trait != 0) {
		return false
	}
	for flags&syntax.Protected != 0 && owner.Parent != nil { // what counts is the class that first declares it
		owner = owner.Parent
	}
	return flags&syntax.Private != 0 || scope == nil || !scope.Is(owner.Key) && !scope.Incomplete && !owner.Incomplete
}

// closedClasses are the built-in classes whose objects take no new property.
var closedClasses = []string{"closure", "generator", "fiber", "weakreference", "weakmap"}

// isLocked reports whether the running code is sure to be refused any write to a property.
func (m *Machine) isLocked(p member) bool {
	switch {
	case p.class == nil || m.Assumes(NoErrors) || !m.Get(p.object).Has(heap.ExactClass):
		return false
	case p.prop == nil:
		return p.key.Known() && (p.class.Flags&(syntax.Enum|syntax.Readonly) != 0 || slices.Contains(closedClasses, p.class.Key))
	case p.prop.Flags&syntax.PrivateSet != 0:
		return m.isHidden(syntax.Private, p.prop.Owner)
	default:
		return p.prop.Flags&(syntax.ProtectedSet|syntax.Readonly) != 0 && m.isHidden(syntax.Protected, p.prop.Owner)
	}
}

// discover gives an Open object a slot for a property, holding whatever it held all along.
func (m *Machine) discover(p member) heap.Loc {
	if m.Work > m.nextPoll { // one chain of properties is one instruction
		m.poll()
	}
	m.exposeAliases(p)
	loc := heap.Loc{Cell: p.object, At: m.Get(p.object).Find(p.key)}
	if loc.At < 0 {
		p.key.ID = 0
		loc = m.Add(p.object, p.key)
	}
	m.Fill(loc, m.unknownProperty(p))
	return loc
}

func (m *Machine) unknownProperty(p member) heap.Value {
	if p.class == nil {
		return m.NewUnknown(heap.TAny, heap.FromOutside)
	}
	t, owner := ir.Type{Mask: heap.TAny}, p.class
	if p.prop != nil && p.prop.Type != nil {
		t, owner = *p.prop.Type, p.prop.Owner
		t.Mask |= heap.TNull // it may be uninitialised, which isset sees as null
		if m.Get(p.object).Has(heap.HintedClass) && !m.Assumes(Hints) {
			t.Likely, t.Mask, t.Hinted = t.Mask, heap.TAny, true
		}
	}
	if stored, by := p.class.Stored(p.name); stored != nil && t.Class == "" && t.Mask&stored.Mask&heap.TContainer != 0 {
		if t.Likely == 0 {
			t.Likely = stored.Mask & t.Mask
		}
		if t.Class, t.Hinted, owner = stored.Class, true, by; t.Elem == "" {
			t.Elem = stored.Elem
		}
	} else if p.prop != nil && p.prop.Default.Value.Kind == heap.Literal && t.Likely == 0 {
		t.Likely = heap.TArray
	}
	return m.unknownOf(&t, owner, p.class, heap.FromOutside)
}

// eachAlias visits the slots that may be this very property, because their object may be this one.
func (m *Machine) eachAlias(p member, visit func(heap.Loc)) {
	own := m.Get(p.object)
	if m.Assumes(Isolation) || !own.Has(heap.Outside) {
		return
	}
	m.EachShared(func(id heap.ID, c *heap.Cell) {
		if c.Sort != heap.Plain || id == p.object || (c.Flags|own.Flags)&heap.Symbolic == 0 || !MayBeSame(own, c) {
			return
		}
		for i, key := range c.Keys {
			name := heap.PropertyName(key.S)
			if (name == p.name || p.key.Kind == heap.Symbol) && m.Get(id) != nil && m.Get(id).Slots[i].Kind != heap.Undef {
				visit(heap.Loc{Cell: id, At: int32(i)})
			}
		}
	})
}

// exposeAliases records that a read of a property may give what was stored under another name for its object.
func (m *Machine) exposeAliases(p member) {
	m.eachAlias(p, func(loc heap.Loc) { m.Expose(m.At(loc), heap.Alias) })
}

func MayBeSame(a, b *heap.Cell) bool {
	x, y := ClassOf(a), ClassOf(b)
	if x == nil || y == nil || (a.Flags|b.Flags)&heap.HintedClass != 0 || x.Incomplete || y.Incomplete {
		return true
	}
	return x.Is(y.Key) || y.Is(x.Key) || (x.Flags|y.Flags)&(syntax.Interface|syntax.Trait) != 0
}

// exposeStored records that anything stored in an object from outside may have been read.
func (m *Machine) exposeStored() {
	m.EachShared(func(id heap.ID, _ *heap.Cell) { m.ExposeContents(heap.To(id), heap.Alias) })
}

// objectAt returns the object that a write to a property of the value in a slot goes to.
func (m *Machine) objectAt(base heap.Loc, why Intent) heap.Value {
	v := m.At(base)
	if why != Unsetting && !m.Deref(v).Known() && m.mayLack(v, heap.TObject, "error") {
		return heap.Nil
	}
	if m.TypesHere(v)&heap.TObject != 0 || why == Unsetting || m.Get(base.Cell).Sort == heap.Frame && base.Cell != m.Act.Frame {
		return v
	}
	if !m.Engine.Has(zend.ThrowsWhereItWarned) && m.TypesHere(v).Only(heap.TNull|heap.TFalse) {
		m.Write(base, m.NewObject(m.BuiltinClass("stdclass")))
	} else if m.Engine.Has(zend.ThrowsWhereItWarned) && m.Deref(v).Kind != heap.Symbol {
		m.Raise("error")
	}
	return m.At(base)
}

func (m *Machine) FetchProperty(base heap.Loc, name heap.Value, why Intent) heap.Loc {
	object := m.objectAt(base, why)
	p, ok := m.member(object, name, true)
	switch {
	case !ok:
		return m.Temporary(heap.Nil)
	case why != Overwriting && (m.hook(p, false) != nil || p.class != nil && p.class.Getter != nil && m.needsMagic(p, "__get")):
		return m.Temporary(m.takeHeld(m.readProperty(object, name, false)))
	case m.isRefused(p) && m.Get(p.object).Has(heap.ExactClass) || why != Overwriting && m.isFrozen(p):
		m.Raise("error")
		return m.Temporary(heap.Nil)
	}
	isLocked, isReadonly := m.isLocked(p), p.prop != nil && p.prop.Flags&syntax.Readonly != 0 && !m.Act.cloning() && !m.Assumes(LinksOnly)
	if (isLocked || isReadonly) && why != Overwriting && p.set && m.TypesHere(p.value)&heap.TObject != 0 { // the object's own members may change
		return m.Temporary(m.Load(p.value))
	} else if isLocked && m.fails("error") || isReadonly && m.Get(p.object).Has(heap.Open) && m.mayRaise("error") {
		return m.Temporary(heap.Nil)
	}
	// One that is not known may be hidden, or have a type.
	if (p.class == nil || !p.key.Known()) && (m.mayRaise("error") || why != Unsetting && m.mayRaise("typeerror")) {
		return m.Temporary(heap.Nil)
	}
	m.mayRunMethod(object, "__set")
	if why != Unsetting {
		m.Narrow(m.Deref(object), heap.TObject)
	}
	if m.Get(p.object).Has(heap.Outside) {
		m.Hold(m.Retain(heap.To(p.object))) // forgetting an alias must not take the object with it
	}
	m.eachAlias(p, func(loc heap.Loc) { m.Forget(loc, heap.Alias) })
	if p.key.Kind == heap.Symbol && !m.Assumes(Isolation) {
		m.ForgetAll(p.object, heap.UnknownKey)
		m.Expose(name, heap.UnknownKey)
		return m.unknownSlot(heap.UnknownKey)
	}
	open := m.Get(p.object).Has(heap.Open)
	switch {
	case p.set:
	case open && (why != Overwriting || !m.Assumes(Isolation)):
		return m.discover(p)
	case why == Unsetting && (m.Assumes(LinksOnly) || p.prop != nil && p.prop.Type != nil && p.prop.Type.Text != ""):
		return m.Temporary(heap.Nil)
	case why == Unsetting && p.at >= 0: // the engine makes an untyped property null on the way to an element of it
		m.Swap(heap.Loc{Cell: p.object, At: p.at}, m.Own(heap.Nil))
	case p.at < 0:
		return m.Add(p.object, p.key)
	}
	return heap.Loc{Cell: p.object, At: p.at}
}

// isFrozen reports whether a property is readonly and set, and holds no object, whose own members may still change.
func (m *Machine) isFrozen(p member) bool {
	return p.prop != nil && p.prop.Flags&syntax.Readonly != 0 && p.set && !m.Get(p.object).Has(heap.Open) && !m.Act.cloning() &&
		m.TypesHere(p.value)&heap.TObject == 0
}

// assignSpecialProperty runs a hook or __set if one applies. It borrows v.
func (m *Machine) assignSpecialProperty(base heap.Loc, name, v heap.Value) bool {
	object := m.At(base)
	p, ok := m.member(object, name, true)
	switch {
	case !ok:
		return false
	case m.isComputed(p) && !m.isLocked(p) && !m.needsMagic(p, "__set"):
		m.writeComputed(p, v)
	case p.class == nil:
		return false
	case m.hook(p, true) != nil:
		m.Drop(m.callHook(p.prop.Set, p, v))
	case p.class.Setter != nil && m.needsMagic(p, "__set"):
		m.Drop(m.callMagic(object, "__set", name, v))
	case p.prop != nil && p.prop.Flags&syntax.Readonly != 0 && p.set && !m.Get(p.object).Slots[p.at].Found && !m.Act.cloning():
		m.Raise("error")
	default:
		return false
	}
	return true
}

func (act *Activation) cloning() bool {
	return act.Fn.Code[act.PC].Op == ir.Clone || strings.EqualFold(act.Fn.Name, "__clone")
}

func (m *Machine) unsetProperty(object, name heap.Value) {
	p, ok := m.member(object, name, true)
	switch {
	case !ok:
	case m.needsMagic(p, "__unset"):
		m.Drop(m.callMagic(object, "__unset", name))
	case p.key.Kind == heap.Symbol:
		m.eachAlias(p, func(loc heap.Loc) { m.Forget(loc, heap.Alias) })
		m.ForgetAll(p.object, heap.UnknownKey)
	case (p.set && m.isLocked(p) || p.set && p.prop != nil && p.prop.Flags&syntax.Readonly != 0 && !m.Act.cloning()) && m.fails("error"):
	case p.at < 0 && p.visible && !m.Get(p.object).Has(heap.Open):
	default:
		loc := m.FetchProperty(m.Temporary(m.Retain(object)), name, Unsetting)
		if p.at >= 0 && p.prop != nil && m.State.Flow == Running {
			loc = heap.Loc{Cell: p.object, At: p.at}
		}
		if loc.Cell == p.object && p.prop == nil {
			m.removeElement(loc)
		} else if loc.Cell == p.object {
			old := m.Swap(loc, heap.Value{})
			m.EditSlots(loc.Cell).Slots[loc.At].Made = m.Now()
			m.NoteWrite(loc, old)
			m.Release(old)
		}
	}
}

// visibleName returns the name of an object's slot, and whether it is set and code in scope can see it.
func (m *Machine) visibleName(c *heap.Cell, at int, scope *index.Class) (heap.Value, bool) {
	key, set := c.Keys[at], c.Slots[at].Kind != heap.Undef
	if class := ClassOf(c); class != nil && !c.Has(heap.Symbolic) && at < len(class.Layout) && key == class.Keys[at] {
		prop := class.Layout[at]
		return heap.Text(prop.Name), set && (m.Assumes(LinksOnly) || index.Visible(prop.Flags, prop.Owner, scope))
	}
	return plainName(key), set
}

// listedName returns, owned, a visibleName as the engine gives it out: it cuts that of a property that is not public from a longer one.
func (m *Machine) listedName(c *heap.Cell, at int, name heap.Value) heap.Value {
	if class := ClassOf(c); class != nil && at < len(class.Layout) && c.Keys[at] == class.Keys[at] && class.Layout[at].Flags&(syntax.Private|syntax.Protected) != 0 {
		return m.NewString(name.S)
	}
	return m.Retain(name)
}

// PropertiesOf returns an array of the properties that code in scope can see.
func (m *Machine) PropertiesOf(object heap.Value, scope *index.Class) heap.Value {
	m.buildsTable(m.Deref(object).ID)
	c := m.CellOf(object)
	id := m.NewArrayFor(len(c.Slots))
	if table := m.tableOf(c); table != nil {
		c = table
	}
	for _, at := range m.listingOrder(c) {
		if key, visible := m.visibleName(c, at, scope); visible && m.Get(id).Find(m.KeyOf(key)) < 0 {
			key = m.listedName(c, at, key)
			m.copySlot(m.Add(id, m.KeyOf(key)), c.Slots[at])
			m.Drop(key)
		}
	}
	if c.Has(heap.Open) {
		m.Edit(id).Flags |= heap.Open
		m.exposeStored()
	}
	return heap.To(id)
}

// listingOrder returns the positions of an object's slots in the order that the engine lists them.
func (m *Machine) listingOrder(c *heap.Cell) []int {
	var order []int
	if class := ClassOf(c); class != nil && !c.Has(heap.Open) && !m.Engine.Has(zend.ListsParentPropertiesFirst) {
		order = class.OldOrder()
	}
	for at := len(order); at < len(c.Slots); at++ {
		order = append(order, at)
	}
	return order
}
