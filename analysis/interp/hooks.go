package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// This file follows the callbacks that the code gives the engine to call by itself. They are not run:
// wherever one may be called, what it can touch becomes unknown.

// hooks is what a path has installed. Paths share it, so it never changes.
type hooks struct {
	errors      *errorHandler
	autoload    reach
	anytime     reach // tick, signal and output callbacks, which may run at any statement
	atEnd       reach // shutdown functions, which run before the last destructors
	streams     bool  // a filter or wrapper
	lazyObjects bool
	loaded      *loadedClass
}

type errorHandler struct {
	reach  reach
	before *errorHandler // what restore_error_handler() brings back
}

// loadedClass lists the classes for which the autoloader has had its turn.
type loadedClass struct {
	class *index.Class
	next  *loadedClass
}

func (h *hooks) orNone() hooks {
	if h == nil {
		return hooks{}
	}
	return *h
}

// all returns what any handler on a stack can do.
func (e *errorHandler) all() (r reach) {
	for ; e != nil; e = e.before {
		if r |= e.reach; e.before == e {
			break
		}
	}
	return r
}

// joinInstalled gives a the hooks and changed settings of b too, and reports whether that adds any.
func (a *State) joinInstalled(b *State) bool {
	grew := b.doubts&^a.doubts != 0
	if a.doubts, a.due = a.doubts|b.doubts, a.due|b.due; a.hooks == b.hooks {
		return grew
	}
	ours, theirs := a.hooks.orNone(), b.hooks.orNone()
	h := hooks{ours.errors, ours.autoload | theirs.autoload, ours.anytime | theirs.anytime, ours.atEnd | theirs.atEnd, ours.streams || theirs.streams, ours.lazyObjects || theirs.lazyObjects, ours.loaded}
	if e := h.errors; e != theirs.errors && (e == nil || e.before != e || theirs.errors.all()&^e.reach != 0) {
		h.errors = &errorHandler{reach: e.all() | theirs.errors.all()}
		h.errors.before = h.errors // the depth of the stack is not known
	}
	for h.loaded != nil && !theirs.loaded.endsWith(h.loaded) {
		h.loaded = h.loaded.next
	}
	a.hooks = &h
	return grew || h != ours
}

func (l *loadedClass) endsWith(tail *loadedClass) bool {
	for l != nil && l != tail {
		l = l.next
	}
	return l != nil
}

// noteInstalled is told of each call of a built-in, before it is made.
func (m *Machine) noteInstalled(c *Invocation) {
	m.noteSetting(c)
	h := m.State.hooks.orNone()
	reachOf := func(loads bool) reach {
		if c.Open || c.Names != nil {
			return anything
		} else if m.TypesHere(c.Raw(0)) == heap.TNull {
			return 0
		}
		return m.reachOf(c.Raw(0), loads)
	}
	switch c.Name {
	case "set_error_handler":
		h.errors = &errorHandler{reachOf(false), h.errors}
	case "restore_error_handler":
		if h.errors != nil {
			h.errors = h.errors.before
		}
	case "spl_autoload_register":
		h.autoload |= reachOf(true)
	case "register_tick_function", "header_register_callback":
		h.anytime |= reachOf(false)
	case "register_shutdown_function":
		h.atEnd |= reachOf(false) | touchesShared
	case "ob_start":
		if len(c.Args) > 1 && m.Truth(m.Arg(c, 1)) != No { // with a chunk size, any output may flush
			h.anytime |= reachOf(false)
		}
	case "pcntl_signal":
		if m.TypesHere(c.Raw(1)) != heap.TInt {
			h.anytime |= m.reachOf(c.Raw(1), false)
		}
	case "stream_filter_register", "stream_wrapper_register", "stream_register_wrapper":
		h.streams, m.LostDestructors = true, true // closing a stream runs code too
	case "unserialize":
		m.mayMakeObjects()
	default:
		if strings.HasPrefix(c.Name, "reflectionclass::") {
			h.lazyObjects = h.lazyObjects || strings.Contains(c.Name, "lazy")
		}
	}
	if h != m.State.hooks.orNone() {
		installed := h
		m.State.hooks = &installed
	}
}

// mayCallHooks returns the reach of the hooks that an instruction may call, and notes any class that it loads.
func (m *Machine) mayCallHooks(in *ir.Instr) (r reach) {
	h := m.State.hooks
	if IsModel(m.Act.Fn) {
		return 0
	}
	if in.Op == ir.Stmt {
		return h.anytime
	}
	if h.errors != nil && h.errors.reach != 0 && m.mayWarn(in) {
		r |= h.errors.reach
	}
	if h.streams && (in.Op == ir.Include || in.Op == ir.Call && m.mayUseStream(m.targetIn(in.B))) {
		r = anything
	}
	if h.autoload != 0 && m.mayAutoload(in) {
		r |= h.autoload
	}
	return r
}

func (m *Machine) mayUseStream(t *Target) bool {
	return t.Signature != nil && !isSilent(t.Name) && !builtins.Lookup(t.Name).Has(builtins.Pure)
}

// isLoaded reports whether a class exists without the help of an autoloader.
func (m *Machine) isLoaded(class *index.Class) bool {
	if class.Builtin != nil {
		return true
	}
	for l := m.State.hooks.orNone().loaded; l != nil; l = l.next {
		if l.class == class {
			return true
		}
	}
	file := class.Decl.File
	return class.Key[0] == '@' || class == m.Act.Scope || class.Decl.TopLevel && (file == m.Root.Fn.File || slices.Contains(m.State.included, file.Path))
}

// namesClass lists the built-ins that load a class of which they are given the name.
var namesClass = strings.Fields(`class_exists interface_exists trait_exists enum_exists method_exists property_exists is_callable is_a is_subclass_of
	get_parent_class get_class_methods get_class_vars class_implements class_parents class_uses defined`)

func (m *Machine) mayAutoload(in *ir.Instr) bool {
	switch op := in.Op; {
	case op >= ir.Read && op <= ir.Send && in.C == ir.None:
		if in = &m.Act.Fn.Code[m.Act.PC+1]; in.Op != ir.StepStatic {
			return false
		}
	case op == ir.Call:
		t := m.targetIn(in.B)
		return t.Fn == nil && slices.Contains(namesClass, t.Name) && in.C > 0 && m.TypesHere(m.Raw(in.B+2))&(heap.TString|heap.TArray) != 0
	case op == ir.InitValue:
		return m.TypesHere(m.Raw(in.B))&(heap.TString|heap.TArray) != 0
	case op == ir.ClassConst && m.peek(in.C).S == "class", op != ir.InitNew && op != ir.InitStatic && op != ir.ClassConst:
		return false
	}
	class, _, _ := m.classOperand(in.B)
	if class == nil {
		return true
	}
	loads := false
	for k := class; k != nil; k = k.Parent {
		if !m.isLoaded(k) {
			h := *m.State.hooks
			h.loaded, loads = &loadedClass{k, h.loaded}, true
			m.State.hooks = &h
		}
	}
	return loads
}

// stepWithHooks is step on a path that has hooks. One may run, and throw, before the instruction has any effect, or after.
func (m *Machine) stepWithHooks(in *ir.Instr) {
	r := m.mayCallHooks(in)
	if r != 0 {
		if m.touch(r); m.mayThrow {
			m.forkThrow()
		}
	}
	m.perform(in)
	if m.State != nil && in.Op != ir.Stmt {
		m.State.due |= r
	}
}
