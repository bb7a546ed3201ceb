package models

import (
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// applyEffect treats a built-in by its entry in the table and its signature.
func (m machine) applyEffect(c *interp.Invocation, entry *builtins.Entry) heap.Value {
	effect := entry.Effect
	if m.Assumes(interp.LinksOnly) {
		if result, ok := m.applyHolding(c); ok {
			return result
		}
		if result, ok := m.mergeLinks(c, effect); ok {
			return result
		}
		if entry.Has(builtins.Reorders) { // the array holds what it held
			return heap.BoolValue(true)
		}
	}
	reachesCode := entry.Has(builtins.RunsStoredCode)
	for i, arg := range c.Args {
		reachesCode = reachesCode || m.reachesCode(c, m.Arg(c, i), entry)
		switch {
		case effect == builtins.Keeps || effect == builtins.Stores:
			m.Expose(arg, heap.Builtin)
		case m.Assumes(interp.Isolation):
		case effect <= builtins.Attaches:
			m.Expose(m.valueOrBox(arg), heap.Builtin)
		case effect == builtins.Converts:
			m.exposeStrings(m.Deref(arg))
		}
	}
	if c.Method && c.Signature != nil && m.CellOf(c.Receiver) != nil {
		m.touchReceiver(c, entry)
	}
	if reachesCode {
		for _, arg := range c.Args {
			if !m.Assumes(interp.Isolation) {
				m.Expose(arg, heap.Builtin)
			}
		}
		m.RunUnseenCode(heap.Builtin)
	}
	if !m.Assumes(interp.NoErrors) || effect == builtins.Keeps || entry.Has(builtins.Throws) {
		m.MayThrow()
	}
	if c.Signature == nil {
		return m.Unknown(heap.TAny, heap.Builtin)
	}
	for i, arg := range c.Args {
		if arg.Kind == heap.Ref && m.TakesReference(c, i) && m.Get(arg.ID) != nil {
			m.rewrite(c, arg, entry)
		}
	}
	returns, _ := ir.TypeOf(c.Signature.Returns)
	if returns == 0 || entry.Has(builtins.OpensStreams) {
		m.DoubtResourceNumbers()
	}
	if returns == 0 || returns&heap.TObject != 0 {
		m.DoubtObjectNumbers()
	}
	result := m.UnknownOfSignature(c.Signature.Returns, c.Scope)
	if result.Kind == heap.Symbol && entry.Has(builtins.Pure) && len(c.Args) <= 2 && !c.Open &&
		(m.Assumes(interp.Isolation) || entry.Methods == nil || !m.Probably(c.Raw(0), heap.TObject)) {
		operation := heap.Text(c.Name)
		if len(c.Args) == 2 { // a symbol stands for the function with its second argument
			operation = m.Pure(0, m.Arg(c, 1), operation, heap.TInt)
		}
		return m.Pure(0, m.Arg(c, 0), operation, result.Types)
	}
	if entry.Has(builtins.Makes|builtins.AlwaysMakes) && m.Engine.Has(zend.BuiltinSharingIsKnown) && !m.Assumes(interp.Isolation) {
		return m.made(c, result, entry.Has(builtins.AlwaysMakes))
	}
	return m.FromOutside(result, heap.Builtin)
}

// made marks the unknown result of a function as new.
func (m machine) made(c *interp.Invocation, result heap.Value, counted bool) heap.Value {
	if cell := m.CellOf(interp.MarkFresh(m.Heap, result, counted)); cell != nil {
		if cell.Doubt.Reason = heap.Input; c.Name == "json_decode" && !c.Open && c.Names == nil && m.Arg(c, 1).Kind == heap.True {
			cell.Types, cell.Likely = heap.TScalar|heap.TString|heap.TArray, heap.TArray
		}
	}
	return result
}

func (m machine) valueOrBox(arg heap.Value) heap.Value {
	if m.Boxed() {
		return arg
	}
	return m.Deref(arg)
}

func (m machine) exposeStrings(v heap.Value) {
	m.ExposeString(v)
	if c := m.CellOf(v); c != nil && c.Types == heap.TArray {
		m.Work += len(c.Slots) / 8
		if !c.Has(heap.Outside) && m.Truth(v) != interp.Yes { // an empty array may come back as it is
			m.Expose(v, heap.Builtin)
		}
		c.Entries(func(key heap.Value, slot heap.Slot) {
			m.ExposeString(key)
			m.ExposeString(slot.Value)
		})
	}
}

// reachesCode reports whether a built-in may run user code because of an argument.
func (m machine) reachesCode(c *interp.Invocation, v heap.Value, entry *builtins.Entry) bool {
	cell := m.CellOf(v)
	switch {
	case entry.Effect == builtins.Calls:
		return true
	case entry.Effect == builtins.Keeps:
		return c.Signature == nil || !c.Method || m.TypesHere(v)&heap.TContainer != 0 && (c.Scope == nil || c.Scope.Decl == nil)
	case cell == nil || m.Assumes(interp.Isolation) || entry.Has(builtins.Inspects):
		return false
	case entry.Effect <= builtins.Attaches && entry.Methods == nil && cell.Types == heap.TArray && !entry.Has(builtins.ComparesAsText):
		return false
	}
	hasMethod := func(c *heap.Cell) bool {
		class := interp.ClassOf(c)
		return c.IsObject() && class != nil && (interp.Overrides(class, "__tostring") || interp.Overrides(class, entry.Methods...))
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
func (m machine) touchReceiver(c *interp.Invocation, entry *builtins.Entry) {
	object := m.Deref(c.Receiver)
	if returns, _ := ir.TypeOf(c.Signature.Returns); (returns == 0 || returns&heap.TContainer != 0) && !strings.HasSuffix(c.Name, "construct") && !m.Assumes(interp.Isolation) {
		m.Expose(c.Receiver, heap.Builtin) // it may return its object, or something that holds it
	}
	class := interp.ClassOf(m.Get(object.ID))
	if class == nil || class.Is("throwable") && !strings.HasSuffix(c.Name, "construct") {
		return
	}
	for at, key := range m.Get(object.ID).Keys {
		own := class.Prop(key.S, c.Scope)
		if cell := m.Get(object.ID); cell == nil || at >= len(cell.Slots) || own == nil || own.Owner.Builtin == nil {
			continue
		}
		if loc := (heap.Loc{Cell: object.ID, At: int32(at)}); !entry.Has(builtins.LeavesObject) {
			m.Forget(loc, heap.Builtin)
		} else if !m.Assumes(interp.Isolation) {
			m.Expose(m.At(loc), heap.Builtin)
		}
	}
	if class.Is("outeriterator") {
		m.RunUnseenCode(heap.Builtin)
	}
}

// rewrite gives an argument that a built-in takes by reference an unknown value.
func (m machine) rewrite(c *interp.Invocation, ref heap.Value, entry *builtins.Entry) {
	loc := m.Temporary(m.Retain(ref))
	m.ForgetRefAliases(loc)
	old := m.Deref(ref)
	v := m.Successor(old, heap.Builtin)
	if types := m.TypesHere(old); types == heap.TArray && (entry.Effect == builtins.Calls || entry.Effect == builtins.Selects) && c.Name != "settype" || entry.Has(builtins.LeavesArray) {
		m.Edit(v.ID).Types = heap.TArray
	}
	if m.Boxed() {
		m.ExposeContents(ref, heap.Builtin)
	}
	m.Release(m.Swap(heap.Loc{Cell: ref.ID}, v))
}

// mergeLinks follows the links that a built-in puts in a new array, for a ring search.
func (m machine) mergeLinks(c *interp.Invocation, effect builtins.Effect) (heap.Value, bool) {
	keepsObjects := c.Name == "array_filter" && len(c.Args) == 1
	if effect != builtins.Merges && effect != builtins.Fills && !keepsObjects {
		return heap.Nil, false
	}
	id := m.NewArray()
	m.Edit(id).Flags |= heap.Open
	for _, arg := range c.Args {
		if source := m.CellOf(arg); source != nil && effect == builtins.Merges && !source.IsObject() {
			m.MergeInto(id, source)
		} else if source != nil && effect == builtins.Fills {
			m.Append(id, m.Load(arg))
		} else if source != nil && keepsObjects {
			source.Entries(func(_ heap.Value, slot heap.Slot) {
				if m.TypesHere(slot.Value) == heap.TObject {
					m.Append(id, m.Load(slot.Value))
				}
			})
		}
	}
	return heap.To(id), true
}
