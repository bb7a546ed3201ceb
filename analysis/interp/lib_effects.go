package interp

import (
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// applyEffect treats a built-in by its entry in the table and its signature.
func (m *Machine) applyEffect(c *invocation, entry *builtins.Entry) heap.Value {
	effect := entry.Effect
	if m.Presume {
		if result, ok := m.presumeEffect(c, effect); ok {
			return result
		}
	}
	reachesCode := entry.Has(builtins.RunsStoredCode)
	for i, arg := range c.args {
		reachesCode = reachesCode || m.reachesCode(c, m.arg(c, i), entry)
		switch {
		case effect == builtins.Keeps || effect == builtins.Stores:
			m.Expose(arg, heap.Builtin)
		case m.Presume:
		case effect <= builtins.Attaches:
			m.Expose(m.valueOrBox(arg), heap.Builtin)
		case effect == builtins.Converts:
			m.exposeStrings(m.Deref(arg))
		}
	}
	if c.method && c.signature != nil && m.cell(c.receiver) != nil {
		m.touchReceiver(c, entry)
	}
	if reachesCode {
		for _, arg := range c.args {
			if !m.Presume {
				m.Expose(arg, heap.Builtin)
			}
		}
		m.skip(heap.Builtin)
	}
	m.mayThrow = m.mayThrow || !m.Presume || effect == builtins.Keeps || entry.Has(builtins.Throws)
	if c.signature == nil {
		return m.unknown(heap.TAny, heap.Builtin)
	}
	for i, arg := range c.args {
		if arg.Kind == heap.Ref && c.passing(m, i, "") == yes && m.Get(arg.ID) != nil {
			m.rewrite(c, arg, entry)
		}
	}
	returns, _ := ir.TypeOf(c.signature.Returns)
	if returns == 0 || entry.Has(builtins.OpensStreams) {
		m.st.resources = -1
	}
	if returns == 0 || returns&heap.TObject != 0 {
		m.st.handles.unsure = true
	}
	result := m.unknownOfSignature(c.signature.Returns, c.scope)
	if result.Kind == heap.Symbol && entry.Has(builtins.Pure) && len(c.args) <= 2 && !c.open &&
		(m.Presume || entry.Methods == nil || !m.probably(c.raw(0), heap.TObject)) {
		operation := heap.Text(c.name)
		if len(c.args) == 2 { // a symbol stands for the function with its second argument
			operation = m.pure(0, m.arg(c, 1), operation, heap.TInt)
		}
		return m.pure(0, m.arg(c, 0), operation, result.Types)
	}
	return m.fromOutside(result, heap.Builtin)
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
		if !c.Has(heap.Outside) && m.truth(v) != yes { // an empty array may come back as it is
			m.Expose(v, heap.Builtin)
		}
		c.Entries(func(key heap.Value, slot heap.Slot) {
			m.exposeString(key)
			m.exposeString(slot.Value)
		})
	}
}

// reachesCode reports whether a built-in may run user code because of an argument.
func (m *Machine) reachesCode(c *invocation, v heap.Value, entry *builtins.Entry) bool {
	cell := m.cell(v)
	switch {
	case entry.Effect == builtins.Calls:
		return true
	case entry.Effect == builtins.Keeps:
		return c.signature == nil || !c.method || m.types(v)&heap.TContainer != 0 && (c.scope == nil || c.scope.Decl == nil)
	case cell == nil || m.Presume || entry.Has(builtins.Inspects):
		return false
	case entry.Effect <= builtins.Attaches && entry.Methods == nil && cell.Types == heap.TArray && !entry.Has(builtins.ComparesAsText):
		return false
	}
	hasMethod := func(c *heap.Cell) bool {
		class := classOf(c)
		return c.IsObject() && class != nil && (overrides(class, "__tostring") || overrides(class, entry.Methods...))
	}
	if cell.Types != heap.TArray && entry.Methods == nil {
		return hasMethod(cell)
	}
	reachable := m.Reachable(v.ID)
	m.Work += len(reachable) / 8
	for id := range reachable {
		if hasMethod(m.Get(id)) {
			return true
		}
	}
	return false
}

// touchReceiver applies a built-in method that has no model to its object.
func (m *Machine) touchReceiver(c *invocation, entry *builtins.Entry) {
	object := m.Deref(c.receiver)
	if returns, _ := ir.TypeOf(c.signature.Returns); (returns == 0 || returns&heap.TContainer != 0) && !strings.HasSuffix(c.name, "construct") && !m.Presume {
		m.Expose(c.receiver, heap.Builtin) // it may return its object, or something that holds it
	}
	class := classOf(m.Get(object.ID))
	if class == nil || class.Is("throwable") && !strings.HasSuffix(c.name, "construct") {
		return
	}
	for at, key := range m.Get(object.ID).Keys {
		own := class.Prop(key.S, c.scope)
		if cell := m.Get(object.ID); cell == nil || at >= len(cell.Slots) || own == nil || own.Owner.Builtin == nil {
			continue
		}
		if loc := (heap.Loc{Cell: object.ID, At: int32(at)}); !entry.Has(builtins.LeavesObject) {
			m.Forget(loc, heap.Builtin)
		} else if !m.Presume {
			m.Expose(m.At(loc), heap.Builtin)
		}
	}
	if class.Is("outeriterator") {
		m.skip(heap.Builtin)
	}
}

// rewrite gives an argument that a built-in takes by reference an unknown value.
func (m *Machine) rewrite(c *invocation, ref heap.Value, entry *builtins.Entry) {
	loc := m.temporary(m.Retain(ref))
	m.touch(loc)
	old := m.Deref(ref)
	v := m.Successor(old, heap.Builtin)
	if types := m.types(old); types == heap.TArray && (entry.Effect == builtins.Calls || entry.Effect == builtins.Selects) && c.name != "settype" || entry.Has(builtins.LeavesArray) {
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
