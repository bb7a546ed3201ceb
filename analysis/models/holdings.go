package models

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file applies the table of holdings in a ring search. What a built-in object or handle keeps
// is a hidden property of it.

func (m machine) operand(c *interp.Invocation, where builtins.Where) heap.Value {
	if where == builtins.Receiver {
		return m.Deref(c.Receiver)
	}
	return m.Arg(c, int(where))
}

// applyHolding is false if the table does not say what the call does.
func (m machine) applyHolding(c *interp.Invocation) (heap.Value, bool) {
	h := builtins.HoldingOf(c.Name)
	if h == nil || h.Holder == builtins.Engine || c.Signature == nil || c.Open || c.Names != nil || h.WhileResource && m.Engine.Has(zend.HasHandleObjects) {
		return heap.Nil, false
	}
	if h.Holder == builtins.Result {
		holder := m.newHolder(c.Signature)
		m.keepArguments(holder, h, c)
		return holder, true
	}
	holder := m.operand(c, h.Holder)
	if m.Narrow(holder, heap.TObject); holder.Kind != heap.Pointer || !m.CellOf(holder).IsObject() || h.Slot == builtins.Storage {
		return heap.Nil, false
	}
	if h.LetsGo {
		m.letGo(holder, h.Slot, m.entryOf(c, h))
	} else {
		m.keepArguments(holder, h, c)
	}
	return m.FromOutside(m.UnknownOfSignature(c.Signature.Returns, c.Scope), heap.Builtin), true
}

func (m machine) newHolder(signature *builtins.Signature) heap.Value {
	if _, class := ir.TypeOf(signature.Returns); m.BuiltinClass(class) != nil {
		return m.NewObject(m.BuiltinClass(class))
	}
	id, cell := m.New(heap.Plain, heap.TObject, 0)
	cell.Flags |= heap.Open
	return heap.To(id)
}

// entryOf names the entry that a call's arguments choose.
func (m machine) entryOf(c *interp.Invocation, h *builtins.Holding) (entry string) {
	for _, where := range h.Keys {
		entry += m.keyText(m.operand(c, where)) + ","
	}
	return entry
}

// keyText gives all unknown keys one name, since any may replace another.
func (m machine) keyText(key heap.Value) string {
	switch cell := m.CellOf(key); {
	case key.Known():
		return scalar.String(key)
	case cell != nil && cell.IsObject():
		return fmt.Sprint("#", key.ID)
	default:
		return "?"
	}
}

func (m machine) keepArguments(holder heap.Value, h *builtins.Holding, c *interp.Invocation) {
	entry := m.entryOf(c, h)
	if h.Adds {
		entry = fmt.Sprint(len(m.CellOf(holder).Keys), ",")
	}
	for _, where := range h.Keeps {
		m.keep(holder, builtins.SlotKey(h.Slot, fmt.Sprint(entry, where)), m.operand(c, where))
	}
}

func (m machine) keep(holder heap.Value, key string, v heap.Value) {
	if m.CellOf(v) == nil {
		v = heap.Nil
	}
	if cell := m.CellOf(holder); cell != nil && (v.ID != 0 || cell.Find(heap.Text(key)) >= 0) {
		m.Write(m.FetchProperty(m.Temporary(m.Retain(holder)), heap.Text(key), interp.Overwriting), m.Load(v))
	}
}

// letGo drops an entry of a slot. If the holder has none by that name, it may be any of them under another.
func (m machine) letGo(holder heap.Value, slot, entry string) {
	var inSlot, named []string
	for _, key := range m.CellOf(holder).Keys {
		if own := builtins.SlotOfKey(key.S); own != "" && (own == slot || slot == "") {
			if inSlot = append(inSlot, key.S); strings.HasPrefix(key.S, builtins.SlotKey(own, entry)) {
				named = append(named, key.S)
			}
		}
	}
	if named == nil {
		named = inSlot
	}
	for _, key := range named {
		m.keep(holder, key, heap.Nil)
	}
}

// inSearch limits a model to a ring search.
func inSearch(model native) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if !m.Assumes(interp.LinksOnly) {
			return heap.Nil, false
		}
		return model(m, c)
	}
}

func (m machine) setCurlOption(handle, option, v heap.Value) {
	slot := builtins.CurlOption
	if option.Kind == heap.Int {
		slot = builtins.CurlSlot(option.N)
	} else if !interp.IsClosure(m.CellOf(v)) && m.CellOf(v) != nil { // any other value may be copied
		slot = ""
	}
	if m.Narrow(handle, heap.TObject); slot != "" && m.CellOf(handle) != nil && m.CellOf(handle).IsObject() {
		m.keep(handle, builtins.SlotKey(slot, m.keyText(option)), v)
	}
}

func curlSetopt(m machine, c *interp.Invocation) (heap.Value, bool) {
	m.setCurlOption(m.Arg(c, 0), m.Arg(c, 1), m.Arg(c, 2))
	return heap.BoolValue(true), true
}

func curlSetoptArray(m machine, c *interp.Invocation) (heap.Value, bool) {
	if options := m.CellOf(c.Raw(1)); options != nil && !options.IsObject() {
		for _, e := range m.KnownEntries(options) {
			m.setCurlOption(m.Arg(c, 0), e.Key, m.Deref(e.Slot.Value))
		}
	}
	return heap.BoolValue(true), true
}

func curlCopyHandle(m machine, c *interp.Invocation) (heap.Value, bool) {
	twin := m.newHolder(c.Signature)
	if source := m.CellOf(c.Raw(0)); source != nil && source.IsObject() {
		for _, e := range m.KnownEntries(source) {
			m.keep(twin, e.Key.S, e.Slot.Value)
		}
	}
	return twin, true
}

// A ReflectionMethod of a static method has this hidden property, and binds its closures to nothing.
var isStaticKey = heap.Text(builtins.SlotKey("static", ""))

func newReflectionMethod(m machine, c *interp.Invocation) (heap.Value, bool) {
	var class *index.Class
	name := m.Arg(c, 1).S
	if subject := m.Arg(c, 0); m.CellOf(subject) != nil && m.CellOf(subject).IsObject() {
		class = interp.ClassOf(m.CellOf(subject))
	} else if subject.Kind == heap.String {
		owner, member, _ := strings.Cut(subject.S, "::")
		class, name = m.ClassCalled(strings.ToLower(strings.TrimPrefix(owner, `\`))), name+member
	}
	if class != nil {
		if method := class.Method(strings.ToLower(name)); method != nil && method.Flags&syntax.Static != 0 {
			m.Write(m.FetchProperty(m.Temporary(m.Retain(c.Receiver)), isStaticKey, interp.Overwriting), heap.BoolValue(true))
		}
	}
	return heap.Nil, true
}

func closureOfMethod(m machine, c *interp.Invocation) (heap.Value, bool) {
	if method := m.CellOf(c.Receiver); m.CellOf(c.Raw(0)) == nil || method != nil && method.Find(isStaticKey) >= 0 {
		return m.EmptyClosure(interp.Target{}, heap.Value{}), true
	}
	return m.EmptyClosure(interp.Target{}, m.Own(m.Load(c.Raw(0)))), true
}

func closureOfFunction(m machine, c *interp.Invocation) (heap.Value, bool) {
	reflection := m.CellOf(c.Receiver)
	if at := slices.IndexFunc(reflection.Keys, func(key heap.Value) bool { return key.S == "function" }); at >= 0 && interp.IsClosure(m.CellOf(reflection.Slots[at].Value)) {
		return m.Load(reflection.Slots[at].Value), true
	}
	return heap.Nil, false
}

// startFiber leaves the callback and its arguments on the fiber's stack if it suspends, and otherwise drops them.
func startFiber(m machine, c *interp.Invocation) (heap.Value, bool) {
	fiber := m.Deref(c.Receiver)
	at := slices.IndexFunc(m.CellOf(fiber).Keys, func(key heap.Value) bool { return key.S == "callback" })
	if at < 0 {
		return m.Unknown(heap.TAny, heap.Builtin), true
	}
	loc := heap.Loc{Cell: fiber.ID, At: int32(at)}
	if callback, _ := m.Callable(m.At(loc)); callback.Fn != nil && suspends(callback.Fn) {
		m.keep(fiber, builtins.SlotKey(builtins.FiberStack, "callback"), m.At(loc))
		m.keepArguments(fiber, builtins.HoldingOf(c.Name), c)
	}
	m.Write(loc, heap.Nil)
	return m.Unknown(heap.TAny, heap.Builtin), true
}

// suspends reports whether a function calls Fiber::suspend() under no condition but that of a loop.
func suspends(fn *ir.Func) bool {
	at := int32(slices.IndexFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.InitStatic && ir.IsConst(in.B) && fn.Lower(in.B) == "fiber" && fn.CalleeName(in) == "suspend"
	}))
	return at >= 0 && !slices.ContainsFunc(fn.Code[:at], func(in ir.Instr) bool {
		jumps := in.Op == ir.Jump || in.Op == ir.JumpIf || in.Op == ir.JumpNull
		return in.Op == ir.Return || jumps && in.C > at && fn.Code[in.C-1].Op != ir.Loop
	})
}

// registerXPathFunctions took only names at first.
func registerXPathFunctions(m machine, _ *interp.Invocation) (heap.Value, bool) {
	return heap.Nil, !m.Engine.Has(zend.KeepsXPathCallbacks)
}

// isHandleResource reports whether a ring search stands for a resource by an object, so that it can hold things.
func (m machine) isHandleResource(v heap.Value) bool {
	cell := m.CellOf(v)
	if cell == nil || !m.Assumes(interp.LinksOnly) || m.Engine.Has(zend.HasHandleObjects) {
		return false
	}
	class := interp.ClassOf(cell)
	return class != nil && (class.Is("curlhandle") || class.Is("curlmultihandle") || class.Is("xmlparser")) ||
		class == nil && slices.ContainsFunc(cell.Keys, func(key heap.Value) bool { return builtins.SlotOfKey(key.S) != "" })
}

func handleOf(class string) native {
	return inSearch(func(m machine, _ *interp.Invocation) (heap.Value, bool) {
		return m.NewObject(m.BuiltinClass(class)), true
	})
}

func init() {
	register(map[string]native{
		"curl_init": handleOf("curlhandle"), "curl_multi_init": handleOf("curlmultihandle"),
		"xml_parser_create": handleOf("xmlparser"), "xml_parser_create_ns": handleOf("xmlparser"),
		"curl_setopt": inSearch(curlSetopt), "curl_multi_setopt": inSearch(curlSetopt),
		"curl_setopt_array": inSearch(curlSetoptArray), "curl_copy_handle": inSearch(curlCopyHandle),
		"reflectionmethod::__construct": inSearch(newReflectionMethod), "reflectionmethod::getclosure": inSearch(closureOfMethod),
		"domxpath::registerphpfunctions": inSearch(registerXPathFunctions), "xsltprocessor::registerphpfunctions": inSearch(registerXPathFunctions),
		"reflectionfunction::getclosure": inSearch(closureOfFunction), "fiber::start": inSearch(startFiber),
	})
}
