package interp

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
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

// member looks a property up. It reports false if base cannot be an object.
func (m *Machine) member(base, name heap.Value, writing bool) (member, bool) {
	if base = m.Deref(base); base.Kind != heap.Pointer || m.TypesOf(base)&heap.TObject == 0 {
		return member{}, false
	}
	m.narrow(base, heap.TObject|heap.TScalar)
	if c := m.Get(base.ID); m.tableOf(c) != nil && (writing || c.Has(heap.Outside)) {
		m.ownTable(base.ID)
	}
	c := m.Get(base.ID)
	p := member{object: base.ID, class: classOf(c), visible: true}
	if name = m.Deref(name); name.Known() {
		p.name = scalar.String(name)
		p.key = heap.Value{Kind: heap.String, ID: name.ID, S: p.name}
	} else {
		p.key = m.keyOf(name)
	}
	if p.class != nil && name.Known() {
		if p.prop = p.class.Prop(p.name, m.act.scope); p.prop != nil && p.prop.Flags&syntax.Static == 0 {
			p.key, p.visible = p.prop.Key, index.Visible(p.prop.Flags, p.prop.Owner, m.act.scope)
		} else {
			p.prop = nil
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

func (m *Machine) usesMagic(base, name heap.Value, method string) bool {
	p, ok := m.member(base, name, false)
	return ok && m.needsMagic(p, method)
}

func (m *Machine) inMagic(object heap.ID, method, name string) bool {
	for act := m.act; act != nil; act = act.parent {
		own := act.magic == method+" "+name || act == m.root && strings.EqualFold(act.fn.Name, method)
		if own && m.Get(act.frame) != nil && m.Deref(m.At(heap.Loc{Cell: act.frame})).ID == object {
			return true
		}
	}
	return false
}

func (m *Machine) callMagic(object heap.Value, method string, name heap.Value, args ...heap.Value) heap.Value {
	t := m.methodOf(object, method, method)
	t.guard = method + " " + m.Deref(name).S
	return m.callNested(t, object, append([]heap.Value{name}, args...)...)
}

// hook returns the hook that an access runs, or nil. Inside a property's hooks it is the stored value.
func (m *Machine) hook(p member, write bool) *ir.Func {
	if p.prop == nil || m.act.fn == p.prop.Get || m.act.fn == p.prop.Set {
		return nil
	}
	if write {
		return p.prop.Set
	}
	return p.prop.Get
}

func (m *Machine) callHook(hook *ir.Func, p member, args ...heap.Value) heap.Value {
	return m.callNested(target{fn: hook, scope: p.prop.Owner, static: m.exactClass(heap.To(p.object))}, heap.To(p.object), args...)
}

func (m *Machine) readProperty(base, name heap.Value, quiet bool) heap.Value {
	p, ok := m.member(base, name, false)
	if !ok {
		return heap.Value{}
	}
	c := m.Get(p.object)
	if p.class != nil && (p.class.Getter != nil || p.prop != nil && p.prop.Get != nil) {
		if hook := m.hook(p, false); hook != nil {
			return m.hold(m.callHook(hook, p))
		}
		if m.needsMagic(p, "__get") {
			get := func() heap.Value { return m.hold(m.callMagic(base, "__get", name)) }
			if !quiet {
				return get()
			} else if p.class.Method("__isset") == nil {
				return heap.Nil
			}
			return m.unlessFalse(m.hold(m.callMagic(base, "__isset", name)), get)
		}
	}
	exact := c.Has(heap.ExactClass) && !c.Has(heap.Open)
	switch {
	case !p.visible && exact && quiet:
		return heap.Nil
	case exact && !quiet && (!p.visible || !p.set && p.prop != nil && p.prop.Type != nil && p.prop.Type.Text != ""):
		m.raise("error")
		return heap.Nil
	case p.set:
		return p.value
	case p.key.Kind == heap.Symbol:
		if !m.Presume {
			m.ExposeContents(base, heap.UnknownKey)
			m.exposeStored()
		}
		return m.hold(m.unknown(heap.TAny, heap.UnknownKey))
	case !c.Has(heap.Open):
		return heap.Value{}
	}
	return m.At(m.discover(p))
}

// discover gives an Open object a slot for a property, holding whatever it held all along.
func (m *Machine) discover(p member) heap.Loc {
	if m.Work > m.nextPoll { // one chain of properties is one instruction
		m.poll()
	}
	m.eachAlias(p, func(loc heap.Loc) { m.Expose(m.At(loc), heap.Alias) })
	loc := heap.Loc{Cell: p.object, At: m.Get(p.object).Find(p.key)}
	if loc.At < 0 {
		p.key.ID = 0
		loc = m.Add(p.object, p.key)
	}
	m.fill(loc, m.unknownProperty(p))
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
		if m.Get(p.object).Has(heap.HintedClass) && !m.Presume {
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
	if m.Presume || !own.Has(heap.Outside) {
		return
	}
	m.EachShared(func(id heap.ID, c *heap.Cell) {
		if c.Sort != heap.Plain || id == p.object || (c.Flags|own.Flags)&heap.Symbolic == 0 || !mayBeSame(own, c) {
			return
		}
		for i, key := range c.Keys {
			name, _, _ := strings.Cut(key.S, "\x00")
			if (name == p.name || p.key.Kind == heap.Symbol) && m.Get(id) != nil && m.Get(id).Slots[i].Kind != heap.Undef {
				visit(heap.Loc{Cell: id, At: int32(i)})
			}
		}
	})
}

func mayBeSame(a, b *heap.Cell) bool {
	x, y := classOf(a), classOf(b)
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
func (m *Machine) objectAt(base heap.Loc, why intent) heap.Value {
	v := m.At(base)
	if m.types(v)&heap.TObject != 0 || why == unsetting || m.Get(base.Cell).Sort == heap.Frame && base.Cell != m.act.frame {
		return v
	}
	if m.Engine.CreatesObjectFromNull() && m.types(v).Only(heap.TNull|heap.TFalse) {
		m.set(base, m.newObject(m.builtinClass("stdclass")))
	} else if !m.Engine.CreatesObjectFromNull() && m.Deref(v).Kind != heap.Symbol {
		m.raise("error")
	}
	return m.At(base)
}

func (m *Machine) fetchProperty(base heap.Loc, name heap.Value, why intent) heap.Loc {
	object := m.objectAt(base, why)
	p, ok := m.member(object, name, true)
	switch {
	case !ok:
		return m.temporary(heap.Nil)
	case why != overwriting && (m.hook(p, false) != nil || p.class != nil && p.class.Getter != nil && m.needsMagic(p, "__get")):
		return m.temporary(m.Retain(m.readProperty(object, name, false)))
	case !p.visible && m.Get(p.object).Has(heap.ExactClass) || why != overwriting && m.isFrozen(p):
		m.raise("error")
		return m.temporary(heap.Nil)
	}
	if why != unsetting {
		m.narrow(m.Deref(object), heap.TObject)
	}
	m.hold(m.Retain(heap.To(p.object))) // forgetting an alias must not take the object with it
	m.eachAlias(p, func(loc heap.Loc) { m.Forget(loc, heap.Alias) })
	if p.key.Kind == heap.Symbol && !m.Presume {
		m.ForgetAll(p.object, heap.UnknownKey)
		m.Expose(name, heap.UnknownKey)
		return m.unknownSlot(heap.UnknownKey)
	}
	open := m.Get(p.object).Has(heap.Open)
	switch {
	case p.set:
	case open && (why != overwriting || !m.Presume):
		return m.discover(p)
	case why == unsetting && (m.Presume || p.prop != nil && p.prop.Type != nil && p.prop.Type.Text != ""):
		return m.temporary(heap.Nil)
	case why == unsetting && p.at >= 0: // the engine makes an untyped property null on the way to an element of it
		m.Swap(heap.Loc{Cell: p.object, At: p.at}, m.Own(heap.Nil))
	case p.at < 0:
		return m.Add(p.object, p.key)
	}
	return heap.Loc{Cell: p.object, At: p.at}
}

// isFrozen reports whether a property is readonly and set, and holds no object, whose own members may still change.
func (m *Machine) isFrozen(p member) bool {
	return p.prop != nil && p.prop.Flags&syntax.Readonly != 0 && p.set && !m.Get(p.object).Has(heap.Open) && !m.act.cloning() &&
		m.types(p.value)&heap.TObject == 0
}

// assignSpecialProperty runs a hook or __set if one applies. It borrows v.
func (m *Machine) assignSpecialProperty(base heap.Loc, name, v heap.Value) bool {
	object := m.At(base)
	p, ok := m.member(object, name, true)
	switch {
	case !ok || p.class == nil:
		return false
	case m.hook(p, true) != nil:
		m.Drop(m.callHook(p.prop.Set, p, v))
	case p.class.Setter != nil && m.needsMagic(p, "__set"):
		m.Drop(m.callMagic(object, "__set", name, v))
	case p.prop == nil && p.class.Opaque && !m.Presume:
		m.Expose(v, heap.Builtin)
		return p.class.Builtin != nil
	case p.prop != nil && p.prop.Flags&syntax.Readonly != 0 && p.set && !m.Get(p.object).Slots[p.at].Found && !m.act.cloning():
		m.raise("error")
	default:
		return false
	}
	return true
}

// declaredType returns the type that a write to a slot must have: that of the property that it is, or is bound to.
func (m *Machine) declaredType(loc heap.Loc, v heap.Value) *ir.Type {
	if m.Boxed() {
		return nil
	}
	c := m.Get(loc.Cell)
	if class := classOf(c); class != nil && c.IsObject() && !c.Has(heap.HintedClass|heap.Sealed) {
		name, _, _ := strings.Cut(c.Keys[loc.At].S, "\x00")
		if prop := class.Prop(name, m.act.scope); prop != nil && prop.Type != nil {
			return prop.Type
		}
	}
	if t, isStatic := m.staticTypes[loc.Cell]; isStatic {
		return t
	}
	ref := c.Slots[loc.At].Value
	if ref.Kind != heap.Ref || m.Presume || !m.Get(ref.ID).Has(heap.Typed) || m.types(v) == m.types(ref) {
		return nil
	}
	for _, holder := range m.Holders(ref.ID) {
		if owner := m.Get(holder.Cell); owner.IsObject() && classOf(owner) != nil {
			if prop := classOf(owner).Prop(owner.Keys[holder.At].S, nil); prop != nil && prop.Type != nil {
				return prop.Type
			}
		}
	}
	return nil
}

func (act *activation) cloning() bool {
	return act.fn.Code[act.pc].Op == ir.Clone || strings.EqualFold(act.fn.Name, "__clone")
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
	case p.at < 0 && p.visible && !m.Get(p.object).Has(heap.Open):
	default:
		loc := m.fetchProperty(m.temporary(m.Retain(object)), name, unsetting)
		if p.at >= 0 && p.prop != nil && m.st.flow == running {
			loc = heap.Loc{Cell: p.object, At: p.at}
		}
		if loc.Cell == p.object && p.prop == nil {
			m.removeElement(loc)
		} else if loc.Cell == p.object {
			old := m.Swap(loc, heap.Value{})
			m.EditSlots(loc.Cell).Slots[loc.At].Made = m.Now()
			m.stored(loc, old)
			m.Release(old)
		}
	}
}

// visibleName returns the name of an object's slot, and whether it is set and code in scope can see it.
func (m *Machine) visibleName(c *heap.Cell, at int, scope *index.Class) (heap.Value, bool) {
	key, set := c.Keys[at], c.Slots[at].Kind != heap.Undef
	if class := classOf(c); class != nil && !c.Has(heap.Symbolic) && at < len(class.Layout) && key == class.Keys[at] {
		prop := class.Layout[at]
		return heap.Text(prop.Name), set && (m.Presume || index.Visible(prop.Flags, prop.Owner, scope))
	}
	return key, set
}

// propertiesOf returns an array of the properties that code in scope can see.
func (m *Machine) propertiesOf(object heap.Value, scope *index.Class) heap.Value {
	c, id := m.cell(object), m.NewArray()
	if table := m.tableOf(c); table != nil {
		c = table
	}
	for _, at := range m.listingOrder(c) {
		if key, visible := m.visibleName(c, at, scope); visible && m.Get(id).Find(m.keyOf(key)) < 0 {
			m.copySlot(m.Add(id, m.keyOf(key)), c.Slots[at])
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
	if class := classOf(c); class != nil && !c.Has(heap.Open) && !m.Engine.ListsParentPropertiesFirst() {
		order = class.OldOrder()
	}
	for at := len(order); at < len(c.Slots); at++ {
		order = append(order, at)
	}
	return order
}
