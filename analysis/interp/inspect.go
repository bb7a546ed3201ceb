package interp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

// Step is one step of a path to a value: an element or a property.
type Step struct {
	IsProp bool
	Key    heap.Value
}

// Variable returns what a variable of the running function holds, and whether that is known.
func (m *Machine) Variable(name string) (heap.Value, bool) {
	loc, found := m.findVariable(m.act, name)
	if !found {
		return heap.Value{}, !m.st.openVars && !m.act.global
	}
	return m.At(loc), m.At(loc).Kind != heap.Undef || !m.st.openVars && (!m.act.global || !m.st.foreign || !m.mayBeSet(loc))
}

// StaticProperty returns what a static property holds, if the path has used it.
func (m *Machine) StaticProperty(class, name string) (heap.Value, bool) {
	if owner, _ := m.classNamed(lower(class)); owner != nil {
		if id, ok := m.holders[owner.Prop(name, nil)]; ok && m.At(heap.Loc{Cell: id}).Kind != heap.Undef && m.st.foreign == m.Get(id).Has(heap.Outside) {
			return m.At(heap.Loc{Cell: id}), true
		}
	}
	return heap.Value{}, false
}

// Follow returns what a step from a value holds, without running or assuming anything.
// It reports false if that is not known.
func (m *Machine) Follow(v heap.Value, step Step) (heap.Value, bool) {
	c, key := m.cell(v), m.keyOf(step.Key)
	if c == nil || c.IsObject() != step.IsProp {
		return heap.Value{}, false
	}
	if step.IsProp {
		key = m.Deref(step.Key)
		if class := classOf(c); class != nil && class.Prop(key.S, m.act.scope) != nil {
			key = class.Prop(key.S, m.act.scope).Key
		}
		if table := m.tableOf(c); table != nil {
			c = table
		}
	}
	if at := c.Find(key); at >= 0 && c.Slots[at].Kind != heap.Undef {
		return c.Slots[at].Value, true
	}
	return heap.Value{}, false
}

// LastElement returns the element that an append has just added to an array.
func (m *Machine) LastElement(array heap.Value) (heap.Value, bool) {
	if c := m.cell(array); c != nil && c.Types == heap.TArray && len(c.Slots) > 0 {
		last := c.Slots[len(c.Slots)-1]
		return last.Value, last.Kind != heap.Undef && !last.Found
	}
	return heap.Value{}, false
}

// Printer returns a printer for the current heap.
func (m *Machine) Printer() *dump.Printer {
	return &dump.Printer{Memory: &m.Memory, Describe: m.describe}
}

// Dump returns the line that xdebug_debug_zval() prints for a value under a name.
func (m *Machine) Dump(name string, v heap.Value, known bool) (text string, certain bool, doubts []heap.Doubt) {
	switch {
	case !known || m.st.lost:
		return name + ": ‹unknown›", false, nil
	case v.Kind == heap.Undef:
		return name + ": no such symbol", true, nil
	}
	p := m.Printer()
	text = name + ": " + p.Xdebug(v)
	m.Work += len(text) / 32
	return text, p.Certain, p.Doubts
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_\x80-\x{10ffff}][\w\x80-\x{10ffff}]*$`)
	dumpedName   = regexp.MustCompile(`^\$?([^-\[:$]+)((?:->\w+|\[\d+\]|\['\w*'\]|\["\w*"\])*)$`)
	dumpedStep   = regexp.MustCompile(`->(\w+)|\[['"]?(\w*)['"]?\]`)
)

func xdebugDebugZval(m *Machine, c *invocation) (heap.Value, bool) {
	if m.Presume || m.observer != nil {
		return heap.Nil, true
	}
	for i := range c.args {
		name := m.arg(c, i).S
		var v heap.Value
		known := false
		if match := dumpedName.FindStringSubmatch(name); match != nil {
			v, known = m.Variable(match[1])
			for _, step := range dumpedStep.FindAllStringSubmatch(match[2], -1) {
				v, known = m.Follow(v, Step{step[1] != "", heap.Text(step[1] + step[2])})
			}
			// Xdebug copies what it finds at the end of a path in ways that differ by version.
			known = known && (match[2] == "" || m.Engine.Since(7, 4))
		}
		text, certain, _ := m.Dump(name, v, known)
		m.st.output = m.st.output.with(Line{Spot{m.act.fn, m.act.pc}, text, certain})
	}
	return heap.Nil, true
}

func debugZvalDump(m *Machine, c *invocation) (heap.Value, bool) {
	if !m.watching() {
		return heap.Nil, true
	}
	printed := Printed{Pos: m.act.fn.Code[m.act.pc].Pos, Certain: !m.st.lost}
	for _, arg := range c.args {
		p := m.Printer()
		printed.Text += p.Native(arg, m.handleOf)
		printed.Certain, printed.Doubts = printed.Certain && p.Certain, append(printed.Doubts, p.Doubts...)
	}
	m.st.trace.Printed = append(m.st.trace.Printed[:len(m.st.trace.Printed):len(m.st.trace.Printed)], printed)
	return heap.Nil, true
}

// handleOf returns the number of an object, if all the objects so far were made in sight and none has been freed.
func (m *Machine) handleOf(id heap.ID) string {
	if m.st.foreign || m.st.reusedHandles || m.LostCells {
		return ""
	}
	handle, sure := 0, true
	m.Each(func(other heap.ID, c *heap.Cell) {
		if other <= id && c.Types&heap.TObject != 0 {
			handle++
			sure = sure && !c.Has(heap.Symbolic) && classOf(c) != nil && classOf(c).Flags&syntax.Enum == 0
		}
	})
	if !sure {
		return ""
	}
	return strconv.Itoa(handle)
}

func (m *Machine) describe(id heap.ID) dump.Object {
	c := m.Get(id)
	class, engine := classOf(c), m.Engine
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
		object.Certain = !engine.Since(8, 4)
		return object
	case class.Native:
		return m.describeNative(c, object)
	case class.Is("throwable") && !engine.Since(8, 1) || engine.Since(8, 4) && hasNewModifiers(class):
		object.Certain = false
	case strings.Contains(class.Name, "@"):
		object.Certain = object.Certain && engine.Since(8, 0) && !hasAny(class.Layout, syntax.Private)
	}
	if table := m.tableOf(c); table != nil {
		c = table
	}
	for _, at := range m.listingOrder(c) {
		slot, key := c.Slots[at], c.Keys[at]
		name, _, _ := strings.Cut(scalar.String(key), "\x00")
		prop := dump.Property{Name: name, Visibility: "public", Value: slot.Value}
		declared := class.Prop(name, nil)
		if at < len(class.Layout) && class.Keys[at] == key {
			declared = class.Layout[at]
		}
		if declared != nil && declared.Flags&syntax.Static == 0 {
			m.describeDeclared(&prop, declared)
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
	if declared.Type != nil && m.Engine.TypedProperties() {
		prop.Type = declared.Type.Text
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

// describeNative builds, for as long as the dump takes, what a built-in class shows in place of its properties.
func (m *Machine) describeNative(c *heap.Cell, object dump.Object) dump.Object {
	var built []heap.Value
	show := func(name string, v heap.Value) {
		built = append(built, v)
		object.Props = append(object.Props, dump.Property{Name: name, Visibility: "public", Value: v})
	}
	object.Done = func() {
		for _, v := range built {
			m.Drop(v)
		}
	}
	t, _ := c.Meta.(target)
	if !isClosure(c) || t.fn == nil || m.Boxed() {
		return object
	}
	engine := m.Engine
	object.Certain = t.fn.Outer != nil && engine.Since(7, 4) && !engine.Since(8, 4)
	statics := m.NewArray()
	c.Entries(func(key heap.Value, slot heap.Slot) {
		if key != boundThis {
			m.Put(statics, key, m.CopyElement(slot.Value))
		}
	})
	if built = append(built, heap.To(statics)); m.Get(statics).Len > 0 {
		built = built[:0]
		show("static", heap.To(statics))
	}
	if at := c.Find(boundThis); at >= 0 {
		show("this", m.Retain(c.Slots[at].Value))
	}
	if len(t.fn.Params) > 0 {
		show("parameter", m.describeParams(t.fn))
	}
	return object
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

func init() {
	register(map[string]native{"xdebug_debug_zval": xdebugDebugZval, "xdebug_debug_zval_stdout": xdebugDebugZval, "debug_zval_dump": debugZvalDump})
}
