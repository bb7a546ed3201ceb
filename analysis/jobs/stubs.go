package jobs

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// This file runs stubs in place of a library's code, and answers the functions that stubs call. docs/stubs.md lists those.

// useStub makes a call of a library one of its stub, if it has one.
func (m *runner) useStub(c *interp.Invocation, declared string) {
	if c.Signature != nil || c.Closure || m.isLibrary(m.Act.Fn) && !m.isListening() || c.Fn != nil && c.Fn.Code != nil && !m.isLibrary(c.Fn) {
		return
	}
	if !c.Method {
		if fn := m.wiring.StubFunction(c.Name); fn != nil {
			m.runStub(c, interp.Target{Fn: fn, Name: c.Name})
		}
		return
	}
	receiver, class := m.CellOf(c.Receiver), m.Index.Class(declared, m.Act.Fn.File)
	if receiver != nil && interp.ClassOf(receiver) != nil {
		class = interp.ClassOf(receiver)
	}
	method := m.wiring.StubMethod(class, declared, c.Name)
	if method == nil || receiver == nil && method.Flags&syntax.Static == 0 {
		return
	}
	if id := m.Deref(c.Receiver).ID; receiver != nil && len(method.Owner.Layout) > 0 {
		if !receiver.Has(heap.Symbolic) && c.Fn != nil && c.Fn.Code != nil { // its real constructor has run, and its real code knows best
			return
		}
		if interp.ClassOf(receiver) == nil || interp.ClassOf(receiver).Flags&syntax.Interface != 0 {
			m.Edit(id).Class = method.Owner
		}
		m.assumeStubDefaults(id, method.Owner)
	}
	m.runStub(c, interp.MethodTarget(method, c.Name))
}

// runStub fits a call to a stub, whose parameters need not have the library's names or defaults.
func (m *runner) runStub(c *interp.Invocation, stub interp.Target) {
	stub.LendsThis = c.LendsThis
	c.Target, c.Names, c.Open = stub, nil, false
	for _, param := range stub.Fn.Params[min(len(c.Args), len(stub.Fn.Params)):] {
		if !param.Optional && !param.Variadic {
			c.Args = append(c.Args, m.NewUnknown(heap.TAny, heap.UnknownCall))
		}
	}
}

// assumeStubDefaults starts the lists of a stub empty, so that it can tell what jobs have put there.
func (m *runner) assumeStubDefaults(id heap.ID, stub *index.Class) {
	for _, prop := range stub.Layout {
		if value := prop.Default.Value; value.Kind != heap.Undef && m.Get(id).Find(prop.Key) < 0 {
			if value.Kind == heap.Literal {
				value = heap.To(m.NewArray())
			}
			m.Swap(m.Add(id, prop.Key), value)
		}
	}
}

const intrinsicSpace = `zvalens\`

// callIntrinsic answers a stub's call of one of zvalens's own functions. It is false if that is still to be made, as a call of a driver.
func (m *runner) callIntrinsic(in *ir.Instr, c *interp.Invocation) bool {
	name, pc := strings.TrimPrefix(c.Name, intrinsicSpace), m.Act.PC
	given := m.beforeCall(c, pc)
	result, varies := heap.Nil, taint(0)
	switch first := m.Arg(c, 0); name {
	case "handle":
		if m.job != nil && m.job.worker != nil {
			if m.handling == nil {
				m.handling = m.job.handling(m.wiring, m.Index)
			}
			m.announceImplied()
			c.Target = interp.Target{Fn: m.handling}
			return false
		}
	case "handler":
		if m.job == nil || m.job.worker == nil {
			break
		} else if m.jobFrame() != nil {
			result = m.provide(m.job.class.Key)
		} else if isMakeable(m.job.class) {
			c.Target = interp.Target{Fn: constructing(m.job.class)}
			return false
		} else {
			result = m.singletonOf(m.program.sharedService(m.job.class, m.job.Unit))
		}
	case "adopt":
		if m.job != nil && m.job.class != nil && m.classOf(first) != nil { // a name that is declared twice gives no class
			service := m.program.sharedService(m.job.class, m.job.Unit)
			m.singletons[service.ID], m.evidence[first.ID] = first.ID, service.Evidence
			m.assumeSettersRan(first.ID)
		}
	case "payload":
		if m.job != nil {
			result, varies = m.unknownObject(m.job.class), input
		}
	case "service":
		result = m.provide(ir.KeyOf(first.S))
	case "input":
		result, varies = m.NewUnknown(heap.TAny, heap.UnknownCall), input
	case "announce", "cleanup":
		m.announce(c.Args, given, m.Act.Fn == m.loop.fn, name == "cleanup")
	case "resetservices":
		m.resetServices()
	case "declares":
		class := m.classOf(first)
		result = heap.BoolValue(class != nil && class.Method(ir.KeyOf(m.Arg(c, 1).S)) != nil)
	case "isinput":
		object := m.CellOf(first)
		result = heap.BoolValue(slices.ContainsFunc(given, isInput) || object != nil && object.IsObject() && !object.Has(heap.Symbolic) && !m.isOld(first.ID))
	case "isknowntobe":
		result = heap.BoolValue(first.Kind == heap.String && first.S == m.Arg(c, 1).S)
	case "maybesame":
		result = heap.BoolValue(first.ID == m.Arg(c, 1).ID || !interp.IsClosure(m.CellOf(first)) || !interp.IsClosure(m.CellOf(c.Raw(1))))
	case "lasts":
		result = heap.BoolValue(m.outlivesJob(first))
	default:
		result = m.NewUnknown(heap.TAny, heap.UnknownCall)
	}
	m.isGivenInput = m.isGivenInput || varies == input && (m.Act.Fn == m.loop.fn || m.Act.Fn == m.handling)
	m.answer(in, c, result, varies)
	return true
}

// answer ends a call with an owned result, in place of making it.
func (m *runner) answer(in *ir.Instr, c *interp.Invocation, result heap.Value, varies taint) {
	for _, arg := range c.Args {
		m.Drop(arg)
	}
	m.Drop(c.Receiver)
	m.results[heap.Loc{Cell: m.Act.Frame, At: m.Act.PC}] = varies
	if in.A != ir.None {
		result = m.Swap(m.Slot(in.A), result)
	}
	m.Drop(result)
}

// outlivesJob reports whether an object was there before the job, or is one that the job has only been lent.
func (m *runner) outlivesJob(object heap.Value) bool {
	c := m.CellOf(object)
	return c == nil || c.Has(heap.Symbolic) || m.isOld(m.Deref(object).ID) || m.pass == 0
}

// announce calls whoever listens to some events, each a name or an object. With onlyCleanUp, it passes over those that remove nothing.
func (m *runner) announce(events []heap.Value, given []taint, isBetweenJobs, onlyCleanUp bool) {
	var listeners []wiring.Callback
	event, varies := heap.Value{}, input
	for i, v := range events {
		names := []string{ir.KeyOf(m.Deref(v).S)}
		if class := m.classOf(v); class != nil {
			names, event, varies = slices.Sorted(class.Ancestors()), v, given[i]
		}
		for _, name := range names {
			listeners = append(listeners, m.wiring.Listeners(name)...)
		}
	}
	wasResetting, sideDepth := m.resetting, m.sideDepth
	m.resetting = isBetweenJobs
	for _, listener := range listeners {
		fn := m.wiring.CodeOf(listener)
		isEntry := m.resetting && m.job != nil && slices.Contains(m.job.methods, fn) // the worker has called it already
		if fn != nil && !isEntry && m.State.Flow == interp.Running && (!onlyCleanUp || m.mayRemove(fn) || m.mayRemoveByWiring(fn)) {
			m.callListener(listener, fn, event, varies)
			m.sideDepth = sideDepth
		}
	}
	m.resetting = wasResetting
}

// isListening reports whether the code that runs is a listener's or a middleware's own, called to clean up between jobs.
func (m *runner) isListening() bool {
	return m.resetting && m.Act.Parent != nil && m.Act.Parent.Fn == m.loop.fn
}

// callsStub reports whether a library's function calls a method by a name that some stub has.
func (m *runner) callsStub(fn *ir.Func) bool {
	return m.hasGrown && m.isLibrary(fn) && slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.InitMethod && m.wiring.HasStubNamed(fn.CalleeName(in))
	})
}

func (m *runner) announceImplied() {
	var events []string
	for _, method := range m.job.methods {
		events = append(events, m.nominees.implied[method]...)
	}
	slices.Sort(events)
	pending := m.pending
	for _, event := range slices.Compact(events) {
		m.announce([]heap.Value{heap.Text(event)}, nil, false, false)
	}
	m.pending = pending
}

func (m *runner) callListener(listener wiring.Callback, fn *ir.Func, event heap.Value, varies taint) {
	args := m.unknownArguments(fn)
	if len(args) > 0 && event.Kind != heap.Undef {
		args[0] = event
	}
	if m.pending = []taint{varies}; listener.Closure == nil {
		m.Drop(m.CallMethod(m.Hold(m.provide(listener.Service)), listener.Method, args...))
		return
	}
	var this heap.Value
	if name := listener.Captures["this"]; name != "" {
		this = m.provide(name)
	}
	closure := m.Hold(m.EmptyClosure(interp.Target{Fn: fn, Scope: m.Index.ScopeOf(fn)}, this))
	for _, capture := range fn.Captures {
		value := m.NewUnknown(heap.TAny, heap.FromOutside)
		if name := listener.Captures[fn.VarName(capture.Inner)]; name != "" {
			m.Drop(value)
			value = m.provide(name)
		}
		m.Swap(m.Add(closure.ID, heap.Text(fn.VarName(capture.Inner))), value)
	}
	m.Drop(m.CallValue(closure, args...))
}

// unknownArguments returns a value for each parameter of a function, held until the instruction ends.
func (m *runner) unknownArguments(fn *ir.Func) []heap.Value {
	args := make([]heap.Value, len(fn.Params))
	for i := range args {
		args[i] = m.Hold(m.NewUnknown(heap.TAny, heap.UnknownCall))
	}
	return args
}
