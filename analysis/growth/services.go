package growth

import (
	"cmp"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// This file gives a run the objects that the container would. No constructor is run for them: a service is an unknown
// object of its class, and what it has been injected with turns into a service when a method is called on that.

// services is the objects that the container has given in a run.
type services struct {
	singletons   map[string]heap.ID   // by Service.ID
	evidence     map[heap.ID]string   // why each of those lasts
	provided     map[heap.ID]struct{} // those that it made for one use
	handling     *ir.Func             // what Zvalens\handle() runs
	calledClass  *index.Class         // whose method a stub last stood for
	payload      int32                // the input that Zvalens\payload() last gave
	isGivenInput bool                 // a stub's worker has given the job some
}

func newServices() services {
	return services{singletons: map[string]heap.ID{}, evidence: map[heap.ID]string{}, provided: map[heap.ID]struct{}{}}
}

func (m *runner) isSingleton(id heap.ID) bool { return m.evidence[id] != "" }

func (m *runner) isProvided(id heap.ID) bool {
	_, ok := m.provided[id]
	return ok || m.isSingleton(id)
}

// isKept reports whether the runtime of this run keeps a service from job to job.
func (m *runner) isKept(service wiring.Service) bool {
	isSandboxed := m.job != nil && m.job.Worker != nil && m.job.Worker.Sandbox
	return service.Evidence != "" && service.Class != nil && (!isSandboxed || m.wiring.SurvivesSandbox(service))
}

// provide returns, owned, what the container gives for a name in lower case.
func (m *runner) provide(name string) heap.Value {
	service := m.wiring.Service(name)
	if m.isKept(service) {
		return m.singletonOf(service)
	}
	object := m.unknownObject(service.Class)
	if m.wiring.IsBound(name) || service.Class != nil && !service.Class.IsAbstract() {
		m.provided[object.ID] = struct{}{}
	}
	return object
}

// unknownObject returns, owned, an object of a class, which is nil if the workspace lacks it.
func (m *runner) unknownObject(class *index.Class) heap.Value {
	object := m.relabel(m.NewUnknown(heap.TObject, heap.FromOutside), label{})
	if c := m.Edit(object.ID); class == nil {
		c.Flags |= heap.Unlisted
	} else if c.Class = class; wiring.IsStub(class) {
		m.assumeStubDefaults(object.ID, class)
	}
	return object
}

// singletonOf returns, owned, the one object of a service.
func (m *runner) singletonOf(service wiring.Service) heap.Value {
	if m.singletons[service.ID] == 0 {
		before := m.Last()
		object := m.unknownObject(service.Class)
		m.Publish(before)
		m.singletons[service.ID], m.evidence[object.ID] = object.ID, service.Evidence
	}
	return m.Retain(heap.To(m.singletons[service.ID]))
}

// assumeSettersRan forgets the properties that a constructor has left unset: a container also injects through setters.
func (m *runner) assumeSettersRan(id heap.ID) {
	for _, prop := range interp.ClassOf(m.Get(id)).Layout {
		at := m.Get(id).Find(prop.Key)
		if at < 0 {
			continue
		}
		if kind := m.Get(id).Slots[at].Kind; kind == heap.Undef || kind == heap.Null && !m.program.Reports(prop.File) {
			value := m.NewUnknown(heap.TAny, heap.FromOutside)
			if class := m.index.Class(typeName(prop.Type), prop.File); class != nil {
				m.NarrowClass(value, class)
			}
			m.Swap(heap.Loc{Cell: id, At: at}, value)
		}
	}
}

// callOn makes a call one of the same method on another object, which it takes over.
func (m *runner) callOn(c *interp.Invocation, object heap.Value) {
	m.Drop(c.Receiver)
	c.Receiver = object
	class, lendsThis := m.classOf(object), c.LendsThis
	if c.Target = (interp.Target{Name: c.Name, Method: true}); class != nil && class.Method(c.Name) != nil {
		c.Target = interp.MethodTarget(class.Method(c.Name), c.Name)
	}
	c.LendsThis = lendsThis
}

// openFacade makes a static call on a facade one on its service.
func (m *runner) openFacade(c *interp.Invocation, declared string) {
	if name := m.wiring.Facade(declared); name != "" && c.Receiver.Kind == heap.Undef && (c.Fn == nil || !strings.EqualFold(c.Fn.Name, c.Name)) {
		m.callOn(c, m.provide(name))
	}
}

// share gives a call the object that the container would have injected, in place of an unknown one.
func (m *runner) share(c *interp.Invocation, declared string) {
	receiver, id := m.CellOf(c.Receiver), m.Deref(c.Receiver).ID
	if receiver == nil || !receiver.Has(heap.Symbolic) || c.Closure || c.Signature != nil || m.pass == 0 || m.isProvided(id) {
		return
	}
	class := interp.ClassOf(receiver)
	if class != nil {
		declared = class.Key
	}
	if m.shared != nil && class != nil && (class == m.shared || m.Running().Fn == m.loop.Func && (m.shared.Is(class.Key) || class.Is(m.shared.Key))) {
		service := m.program.SharedService(m.shared, "call")
		service.Evidence = cmp.Or(m.role, service.Evidence)
		m.callOn(c, m.singletonOf(service))
		return
	}
	switch service := m.wiring.Service(declared); {
	case id <= m.setUp || m.isOfMessage(id):
	case service.IsStub && receiver.Doubt.Reason == heap.UnknownCall: // a factory may have made it for this job
	case m.isKept(service):
		m.callOn(c, m.singletonOf(service))
	case service.Class != nil && service.Class != class && !service.IsStub: // it is bound to another class, and not shared
		m.NarrowClass(m.Deref(c.Receiver), service.Class)
		m.provided[id] = struct{}{}
		m.callOn(c, m.Retain(m.Deref(c.Receiver)))
	}
}

// isOfMessage reports whether an unknown object came with the job's input. A payload is made by the container, and so has services too.
func (m *runner) isOfMessage(id heap.ID) bool {
	l := m.given(heap.To(id))
	isWhole := l.name == nameOf(l.input) // a message is no service, though the container is told of its whole folder
	return l.isNew() && (isWhole || !m.wiring.IsOnlyInjected(interp.ClassOf(m.Get(id)))) && (l.input == 0 || l.input != m.payload)
}

// nameResolved returns the name for which a call asks a container that is not the user's own, or "".
func (m *runner) nameResolved(c *interp.Invocation) string {
	name := ir.KeyOf(m.Arg(c, 0).S)
	if name == "" || !wiring.Resolves(ir.Unqualified(c.Name)) || c.Signature != nil {
		return ""
	}
	service, isOwn := m.wiring.Service(name), c.Fn != nil && c.Fn.Code != nil && !m.isLibrary(c.Fn)
	isClass := service.Class != nil && service.Class.Builtin == nil && m.index.Class(name, m.Running().Fn.File) != nil
	if isOwn && (!isClass || !m.isKept(service)) || !isClass && (!m.wiring.IsBound(name) || c.Name == "get") { // most get() calls take a key
		return ""
	}
	return name
}

// resetServices calls what a kernel calls between two jobs.
func (m *runner) resetServices() {
	var objects []heap.ID
	m.Each(func(id heap.ID, c *heap.Cell) {
		if c.IsObject() && interp.ClassOf(c) != nil && len(c.Slots) > 0 && (c.Has(heap.Symbolic) || m.isSingleton(id)) {
			objects = append(objects, id)
		}
	})
	m.resetting = true
	for _, id := range objects {
		if m.Get(id) == nil {
			continue
		}
		for _, method := range m.wiring.Resets(interp.ClassOf(m.Get(id))) {
			if m.Get(id) != nil && m.Current().Flow == interp.Running {
				m.Drop(m.CallMethod(heap.To(id), method))
			}
		}
	}
	m.resetting = false
}

// classOf returns the class of a value, or nil.
func (m *runner) classOf(v heap.Value) *index.Class {
	if c := m.CellOf(v); c != nil {
		return interp.ClassOf(c)
	}
	return nil
}
