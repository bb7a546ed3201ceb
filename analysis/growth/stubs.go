package growth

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
	isEngine := c.Signature != nil
	if c.Closure || !isEngine && (m.isLibrary(m.Running().Fn) && !m.isListening() || c.Fn != nil && c.Fn.Code != nil && !m.isLibrary(c.Fn)) {
		return
	}
	if class, name, ok := strings.Cut(c.Name, "::"); ok && isEngine {
		if method := m.wiring.StubMethod(nil, class, name); method != nil {
			m.runStub(c, interp.MethodTarget(method, name))
		}
		return
	} else if !c.Method || isEngine {
		if fn := m.wiring.StubFunction(c.Name); fn != nil {
			m.runStub(c, interp.Target{Fn: fn, Name: c.Name})
		}
		return
	}
	receiver, class := m.CellOf(c.Receiver), m.index.Class(declared, m.Running().Fn.File)
	if receiver != nil && interp.ClassOf(receiver) != nil {
		class = interp.ClassOf(receiver)
	}
	method := m.wiring.StubMethod(class, declared, c.Name)
	if method == nil && receiver != nil && class == nil && declared == "" && m.hasGrownStub {
		m.mayEmptyStubs(c.Name)
	}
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
	m.calledClass = class
	m.runStub(c, interp.MethodTarget(method, c.Name))
}

// mayEmptyStubs is told of a call on an object of unknown class, as in $registry->getManager()->clear(). It may be the one that has grown.
func (m *runner) mayEmptyStubs(name string) {
	for _, method := range m.wiring.StubRemovers(name) {
		if id := m.singletons[method.Owner.Key]; id != 0 && len(method.Func.Params) == 0 && m.IsRunning() {
			m.Drop(m.CallMethod(heap.To(id), ir.KeyOf(method.Func.Name)))
		}
	}
}

// takeRow does what a stub says that a library does for each row.
func (m *runner) takeRow() {
	if m.job == nil || m.job.Rows == nil {
		return
	}
	for _, stub := range append(m.wiring.ForEveryRow(), m.job.Rows.Each) {
		if stub != nil && m.IsRunning() {
			m.Drop(m.CallValue(m.Hold(m.EmptyClosure(interp.Target{Fn: stub}, heap.Value{}))))
		}
	}
}

// runStub fits a call to a stub, whose parameters need not have the library's names or defaults.
func (m *runner) runStub(c *interp.Invocation, stub interp.Target) {
	if array := m.CellOf(c.Raw(0)); array != nil && c.Args[0].Kind != heap.Ref && m.wiring.DeedsOf(stub.Fn).RemovesFromArgument {
		m.claimFrom(array, label{}, true) // the library is not installed, so the call has only been given a copy
	}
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

// callIntrinsic answers a stub's call of one of zvalens's own functions. It is false if that is still to be made, as a call of a driver.
func (m *runner) callIntrinsic(in *ir.Instr, c *interp.Invocation) bool {
	result := heap.Nil
	switch first := m.Arg(c, 0); strings.TrimPrefix(c.Name, wiring.StubSpace) {
	case "handle":
		if m.job != nil && m.job.Worker != nil {
			if m.handling == nil {
				m.handling = handling(m.job, m.wiring, m.index)
			}
			m.announceImplied()
			c.Target = interp.Target{Fn: m.handling}
			return false
		}
	case "handler":
		if m.job == nil || m.job.Worker == nil {
			break
		} else if m.jobFrame() != nil {
			result = m.provide(m.job.Class.Key)
		} else if isMakeable(m.job.Class) {
			c.Target = interp.Target{Fn: constructing(m.job.Class)}
			return false
		} else {
			result = m.singletonOf(m.program.SharedService(m.job.Class, m.job.Unit))
		}
	case "adopt":
		if m.job != nil && m.job.Class != nil && m.classOf(first) != nil { // a name that is declared twice gives no class
			service := m.program.SharedService(m.job.Class, m.job.Unit)
			m.singletons[service.ID], m.evidence[first.ID] = first.ID, service.Evidence
			m.assumeSettersRan(first.ID)
		}
	case "payload":
		if m.job != nil {
			result = m.relabel(m.unknownObject(m.job.Class), m.newInput())
			m.payload = m.inputs
		}
	case "service":
		result = m.provide(ir.KeyOf(first.S))
	case "input":
		result = m.unknownInput(heap.TAny)
	case "chance":
		result = m.relabel(m.NewUnknown(heap.TAny, heap.UnknownCall), m.novel(FromChance))
	case "instance":
		result = m.relabel(m.unknownObject(m.calledClass), m.newInput())
	case "request":
		if result = m.NewUnknown(heap.TAny, heap.UnknownCall); m.job != nil && m.job.Unit == "request" {
			m.relabel(result, label{name: mix(nameOf("request"), uint64(m.pass)), source: FromInput})
		} else {
			m.relabel(result, label{})
		}
	case "isinloop":
		result = heap.BoolValue(m.isInLoopsOwnCall())
	case "announce", "cleanup":
		m.announce(c.Args, m.Running().Fn == m.loop.Func, c.Name == wiring.StubSpace+"cleanup")
	case "resetservices":
		m.resetServices()
	case "declares":
		class := m.classOf(first)
		result = heap.BoolValue(class != nil && class.Method(ir.KeyOf(m.Arg(c, 1).S)) != nil)
	case "isinput":
		result = heap.BoolValue(m.of(first).isNew() || !m.outlivesJob(first) && m.CellOf(first).IsObject())
	case "isknowntobe":
		result = heap.BoolValue(first.Kind == heap.String && first.S == m.Arg(c, 1).S)
	case "maybesame":
		result = heap.BoolValue(first.ID == m.Arg(c, 1).ID || !interp.IsClosure(m.CellOf(first)) || !interp.IsClosure(m.CellOf(c.Raw(1))))
	case "lasts":
		result = heap.BoolValue(m.outlivesJob(first))
	default:
		result = m.NewUnknown(heap.TAny, heap.UnknownCall)
	}
	m.isGivenInput = m.isGivenInput || m.given(result).isNew() && (m.Running().Fn == m.loop.Func || m.Running().Fn == m.handling)
	m.answer(in, c, result)
	return true
}

// isInLoopsOwnCall reports whether the user's loop has led here, and through no callback that another coroutine might run.
func (m *runner) isInLoopsOwnCall() bool {
	act := m.Running()
	for act != nil && act.Fn != m.loop.Func && act.Fn.Outer == nil {
		act = act.Parent
	}
	return m.job != nil && m.job.Loop != nil && m.job.Rows == nil && act != nil && act.Fn == m.loop.Func
}

// outlivesJob reports whether an object was there before the job, or is one that the job has only been lent.
func (m *runner) outlivesJob(object heap.Value) bool {
	c := m.CellOf(object)
	return c == nil || c.Has(heap.Symbolic) || m.Deref(object).ID <= m.began.cell || m.pass == 0
}

// announce calls whoever listens to some events, each a name or an object. With onlyCleanUp, it passes over those that remove nothing.
func (m *runner) announce(events []heap.Value, isBetweenJobs, onlyCleanUp bool) {
	var listeners []wiring.Callback
	var event heap.Value
	for _, v := range events {
		names := []string{ir.KeyOf(m.Deref(v).S)}
		if class := m.classOf(v); class != nil {
			names, event = slices.Sorted(class.Ancestors()), v
		}
		for _, name := range names {
			listeners = append(listeners, m.wiring.Listeners(name)...)
		}
	}
	wasResetting := m.resetting
	m.resetting = isBetweenJobs
	for _, listener := range listeners {
		fn := m.wiring.CodeOf(listener)
		isEntry := m.resetting && m.job != nil && slices.Contains(m.job.Methods, fn) // the worker has called it already
		mayAdd := !onlyCleanUp && (m.thorough || m.job == nil || m.job.Worker == nil || fn != nil && m.nominees.has(fn, adder))
		if fn != nil && !isEntry && m.IsRunning() && (mayAdd || m.mayRemove(fn) || m.mayRemoveByWiring(fn)) {
			m.callListener(listener, fn, event)
		}
	}
	m.resetting = wasResetting
}

// isListening reports whether the code that runs is a listener's or a middleware's own, called to clean up between jobs.
func (m *runner) isListening() bool {
	return m.resetting && m.Running().Parent != nil && m.Running().Parent.Fn == m.loop.Func
}

// callsStub reports whether a library's function calls a method by a name that some stub has.
func (m *runner) callsStub(fn *ir.Func) bool {
	m.index.ReadCode(fn)
	return m.hasGrownStub && m.isLibrary(fn) && slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.InitMethod && m.wiring.HasStubNamed(fn.CalleeName(in))
	})
}

func (m *runner) announceImplied() {
	var events []string
	for _, method := range m.job.Methods {
		events = append(events, m.nominees.implied[method.ID]...)
	}
	slices.Sort(events)
	for _, event := range slices.Compact(events) {
		m.announce([]heap.Value{heap.Text(event)}, false, false)
	}
}

func (m *runner) callListener(listener wiring.Callback, fn *ir.Func, event heap.Value) {
	m.makes(m.newInput())
	args := m.unknownArguments(fn)
	m.makesAs(blank)
	if len(args) > 0 && event.Kind != heap.Undef {
		args[0] = event
	}
	if listener.Closure == nil {
		m.Drop(m.CallMethod(m.Hold(m.provide(listener.Service)), listener.Method, args...))
		return
	}
	var this heap.Value
	if name := listener.Captures["this"]; name != "" {
		this = m.provide(name)
	}
	closure := m.Hold(m.EmptyClosure(interp.Target{Fn: fn, Scope: m.index.ScopeOf(fn)}, this))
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
		if l := m.given(args[i]); l.isNew() {
			l.name, l.input = mix(l.name, uint64(i)), 0
			m.relabel(args[i], l)
		}
	}
	return args
}
