package interp

import (
	"maps"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// This file says what code can touch, for code that may or may not run.

// reach is what some code can do. Each of the first three covers those before it.
type reach uint8

const (
	touchesShared  reach = 1 << iota // its $this and its captures, and so what outside code holds
	touchesStatics                   // static variables and properties
	touchesGlobals
	throws

	anything = touchesShared | touchesStatics | touchesGlobals | throws
)

// maxSurveyed bounds the functions that are read to find a reach. More are taken to do anything.
const maxSurveyed = 64

// survey reads the code that a callback may run.
type survey struct {
	*Machine
	queue []*ir.Func
	reach reach
	loads bool // it is an autoloader, so a file that it includes only declares things
}

// reachOf returns what calling a value can do.
func (m *Machine) reachOf(callback heap.Value, loads bool) reach {
	t, receiver := m.Callable(callback)
	const withContext = 5 // the parameter in which PHP 7 gives an error handler every variable
	if t.Fn == nil || t.Overridden || len(t.Fn.Params) >= withContext {
		return anything
	}
	s := survey{Machine: m, queue: []*ir.Func{t.Fn}, loads: loads}
	if c := m.CellOf(receiver); c != nil && (!t.Closure || len(c.Slots) > 0) {
		s.reach = touchesShared
	}
	return s.finish()
}

func (s *survey) finish() reach {
	for i := 0; i < len(s.queue) && s.reach != anything; i++ {
		fn := s.queue[i]
		s.Index.ReadCode(fn)
		s.Work += len(fn.Code) / 8
		for pc := range fn.Code {
			s.read(fn, &fn.Code[pc])
		}
	}
	return s.reach
}

func (s *survey) add(funcs ...*ir.Func) {
	for _, fn := range funcs {
		if len(s.queue) >= maxSurveyed {
			s.reach = anything
			return
		} else if fn != nil && !slices.Contains(s.queue, fn) {
			s.queue = append(s.queue, fn)
		}
	}
}

func (s *survey) read(fn *ir.Func, in *ir.Instr) {
	switch name := fn.CalleeName(*in); in.Op {
	case ir.Global, ir.StepGlobal, ir.Unknown:
		s.reach = anything
	case ir.Static, ir.StepStatic, ir.Define:
		s.reach |= touchesStatics
	case ir.Throw:
		s.reach |= throws
	case ir.Closure:
		s.add(fn.File.Funcs[in.B])
	case ir.Include, ir.InitValue:
		if !s.loads {
			s.reach = anything
		} else if in.Op == ir.InitValue { // Composer's includes through a closure
			s.add(slices.DeleteFunc(slices.Clone(fn.File.Funcs), func(f *ir.Func) bool { return f.Outer == nil })...)
		}
	case ir.InitCall:
		if t := s.FunctionNamed(fn.Lower(in.B), name); t.Fn != nil {
			s.add(t.Fn)
		} else if t.Signature == nil || builtins.Lookup(name).Effect <= builtins.Calls && name != "define" {
			s.reach = anything
		}
	case ir.InitNew:
		if class := s.Index.Class(name, fn.File); class == nil || class.Incomplete {
			s.reach = anything
		} else if class.Builtin == nil {
			s.add(class.Methods()...)
		}
	case ir.InitMethod, ir.InitStatic:
		methods := s.Index.MethodsNamed(name)
		if own := slices.DeleteFunc(slices.Clone(methods), func(f *ir.Func) bool { return f.Class != fn.Class }); len(own) > 0 && in.B == ir.ThisSlot && s.loads {
			methods = own
		}
		if s.add(methods...); len(methods) == 0 && !strings.HasPrefix(name, "get") {
			s.reach = anything
		}
	}
}

// touch records that code with a reach may have run.
func (m *Machine) touch(r reach) {
	mayThrow := m.mayThrow
	switch {
	case r&touchesGlobals != 0:
		m.RunUnseenCode(heap.UnknownCall)
	case r&touchesStatics != 0:
		m.skipOwnCode(heap.UnknownCall)
		m.changeAllButGlobals(heap.UnknownCall)
	case r&touchesShared != 0:
		m.skipOwnCode(heap.UnknownCall)
		m.Havoc(heap.UnknownCall)
	}
	if m.mayThrow = mayThrow || r&throws != 0; r != 0 {
		m.events++
	}
}

// ownMethods returns the methods with a name in the files that the script has run.
func (m *Machine) ownMethods(name string) (found []*ir.Func) {
	add := func(file *ir.File) {
		for _, class := range file.Classes {
			if i := slices.Index(class.Keys, name); i >= 0 {
				found = append(found, class.Methods[i])
			}
		}
		m.Work += len(file.Classes) / 4
	}
	add(m.Root.Fn.File)
	for _, path := range m.State.included {
		if file := m.Index.File(path); file != nil {
			add(file)
		}
	}
	return found
}

// mayRunMethod notes that the engine calls a method of a value, should that be an object that has it.
// A function's own run assumes that it does not.
func (m *Machine) mayRunMethod(v heap.Value, name string) {
	if m.symbolic || m.Assumes(Isolation) {
		return
	}
	c := m.CellOf(v)
	if c == nil || c.Types&heap.TObject == 0 || !c.Has(heap.Open) {
		return
	}
	if m.State.hooks != nil && m.State.hooks.lazyObjects {
		m.State.due = anything
	} else if methods := m.ownMethods(name); len(methods) > 0 && !c.Has(heap.ExactClass) {
		s := survey{Machine: m, reach: touchesShared}
		s.add(methods...)
		m.State.due |= s.finish()
	}
}

// mayDescribeItself notes that a dump calls __debugInfo() on the objects in a value that have it.
func (m *Machine) mayDescribeItself(v heap.Value) {
	if m.symbolic || m.CellOf(v) == nil || len(m.ownMethods("__debuginfo")) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(m.Reachable(m.Deref(v).ID))) {
		if class := ClassOf(m.Get(id)); class != nil && Overrides(class, "__debuginfo") {
			s := survey{Machine: m}
			if s.add(class.Method("__debuginfo").Func); s.finish() != 0 || slices.ContainsFunc(s.queue, func(fn *ir.Func) bool { return fn.Traits&ir.ClearsValue != 0 }) {
				m.Expose(heap.To(id), heap.UnknownCall)
				m.State.due |= s.reach | touchesShared
			}
		}
	}
}

// mayMakeObjects notes that code which is not followed may make objects of the script's classes.
func (m *Machine) mayMakeObjects() {
	if !m.symbolic && !m.Assumes(Isolation) && !m.LostDestructors {
		m.LostDestructors = len(m.ownMethods("__destruct")) > 0
	}
}
