package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// throw sends an owned exception on its way.
func (m *Machine) throw(exception heap.Value) {
	if m.State.Flow != Running {
		m.Drop(exception)
		return
	}
	if types := m.TypesHere(exception); m.Act.Fn.Code[m.Act.PC].Op == ir.Throw && types&heap.TObject == 0 && m.fails("error") {
		m.Drop(exception)
		return
	}
	m.Narrow(m.Deref(exception), heap.TObject)
	m.putInTransit(exception)
	m.State.Flow = Throwing
}

// chain makes an owned exception the last previous one of another.
func (m *Machine) chain(exception, previous heap.Value) {
	for range maxNesting {
		c := m.CellOf(exception)
		if c == nil || c.Has(heap.Open) || c.Find(heap.Text("previous")) < 0 {
			break
		}
		if m.Reaches(m.Deref(previous).ID, exception.ID) {
			m.Drop(previous)
			return
		}
		loc := heap.Loc{Cell: exception.ID, At: c.Find(heap.Text("previous"))}
		if exception = m.Deref(m.At(loc)); exception.Kind == heap.Null {
			m.Set(loc, previous)
			return
		}
	}
	m.Lose(previous, heap.UnknownCall)
}

// unknownException returns what unknown code throws. Its trace holds the arguments of the calls under way.
func (m *Machine) unknownException() heap.Value {
	exception := m.NewUnknown(heap.TObject, heap.UnknownCall)
	m.Edit(exception.ID).Class = m.BuiltinClass("throwable")
	if trace := m.backtrace(); m.Assumes(LinksOnly) {
		m.Swap(m.Add(exception.ID, heap.Text("trace")), trace)
	} else {
		m.Lose(trace, heap.UnknownCall)
	}
	return m.FromOutside(exception, heap.UnknownCall)
}

func (m *Machine) recordTrace(exception heap.ID) {
	if m.Get(exception).Find(heap.Text("trace")) < 0 {
		return
	}
	trace := m.backtrace()
	if m.State.doubts&traceArguments != 0 {
		m.ExposeContents(trace, heap.Builtin)
	}
	m.Put(exception, heap.Text("trace"), m.Own(trace))
	if m.Assumes(LinksOnly) {
		return
	}
	at := m.Act
	for IsModel(at.Fn) {
		at = at.Parent
	}
	file := m.NewString(ir.SystemPath(at.Fn.File.RealPath()))
	m.Inherit(file, heap.Compiler)
	m.Put(exception, heap.Text("file"), m.Own(file))
	m.Put(exception, heap.Text("line"), m.Own(heap.IntValue(int64(m.Line(at.Fn.File, at.Fn.Code[at.PC].Pos)))))
}

// backtrace returns an array with an entry for each call under way, which holds its arguments.
// That is so unless zend.exception_ignore_args is set.
func (m *Machine) backtrace() heap.Value {
	trace := m.NewArray()
	entry := func(args heap.ID) {
		id := m.NewArray()
		m.Put(id, heap.Text("args"), m.Own(heap.To(args)))
		c := m.Edit(id)
		c.Flags, c.Doubt = c.Flags|heap.Open, heap.Doubt{Reason: heap.Builtin, Site: m.Now()}
		m.Append(trace, m.Own(heap.To(id)))
	}
	for act := m.Act; act != nil && !m.Assumes(NoTraces); act = act.Parent {
		if act.Native != nil && (m.Assumes(LinksOnly) || act.Fn.Code[act.PC].Op == ir.Call && !IsModel(act.Fn)) {
			args := m.NewArray()
			for _, arg := range act.Native {
				if m.Engine.Has(zend.DereferencesTraceArguments) && !m.Assumes(LinksOnly) {
					arg = m.Deref(arg)
				}
				m.Append(args, m.Retain(arg))
			}
			entry(args)
		}
		if act != m.Root || m.symbolic {
			args := m.argumentsOf(act, true)
			// The engine has a frame for a modelled method only where the code calls it.
			if !m.Assumes(LinksOnly) && IsModel(act.Fn) && act.Parent != nil && (IsModel(act.Parent.Fn) || act.Parent.Fn.Code[act.Parent.PC].Op != ir.Call) {
				m.ForgetAll(args, heap.Builtin)
			}
			entry(args)
		}
	}
	if m.symbolic {
		m.Edit(trace).Flags |= heap.Open
	} else if m.Get(trace).Len == 0 || m.Boxed() {
		m.Inherit(heap.To(trace), heap.Builtin)
	}
	return heap.To(trace)
}

// keepArguments returns a function that ends the passing of a call's arguments. If that has thrown, the
// engine had a frame for the call already, and so the trace holds them.
func (m *Machine) keepArguments(c *Invocation, framed bool) (end func()) {
	if m.Assumes(NoErrors) || !m.catches() || m.State.Flow != Running {
		return func() {}
	}
	args := m.NewArray()
	for _, arg := range c.Args {
		m.Append(args, m.Own(m.Load(arg)))
	}
	return func() {
		exception := m.Deref(m.At(heap.Loc{Cell: m.transit}))
		if m.State.Flow == Throwing && m.CellOf(exception) != nil && m.Get(args) != nil {
			if !framed || m.State.doubts&traceArguments != 0 {
				m.ForgetAll(args, heap.Builtin)
			}
			if loc := (heap.Loc{Cell: exception.ID, At: m.CellOf(exception).Find(heap.Text("trace"))}); loc.At >= 0 && m.TypesOf(m.At(loc)) == heap.TArray {
				trace := m.Separate(loc)
				frames := m.KnownEntries(m.Get(trace))
				m.Clear(trace) // the call comes first, so no other is at a known position
				m.Edit(trace).Flags |= heap.Open
				for _, frame := range append(frames, Entry{Slot: heap.Slot{Value: m.Retain(heap.To(args))}}) {
					m.Append(trace, frame.Slot.Value)
				}
			}
		}
		m.Drop(heap.To(args))
	}
}

// argumentsOf returns a new array of the arguments of a call, as they are now.
func (m *Machine) argumentsOf(act *Activation, keepRefs bool) heap.ID {
	id := m.NewArray()
	frame := m.Get(act.Frame)
	if frame == nil {
		return id
	}
	add := func(v heap.Value) {
		if keepRefs && v.Kind == heap.Ref && !m.Engine.Has(zend.DereferencesTraceArguments) {
			m.Append(id, m.Retain(v))
		} else {
			m.Append(id, m.Own(m.Load(orNull(v))))
		}
	}
	for i, p := range act.Fn.Params {
		if !p.Variadic && (i < act.argc || act.argc < 0) && !m.Boxed() {
			add(frame.Slots[ir.FirstVar+i].Value)
		}
	}
	if keepRefs && !m.Assumes(LinksOnly) && m.Engine.Has(zend.HidesSensitiveArguments) &&
		slices.ContainsFunc(act.Fn.Params, func(p ir.Param) bool { return p.Sensitive }) {
		defer m.ForgetAll(id, heap.Builtin) // an object stands for such an argument, and holds it
	}
	if extra := m.CellOf(frame.Slots[ir.ArgsSlot].Value); extra != nil {
		extra.Entries(func(key heap.Value, slot heap.Slot) {
			if key.Kind == heap.Int {
				add(slot.Value)
			} else if keepRefs && key == namedArguments {
				m.CellOf(slot.Value).Entries(func(_ heap.Value, named heap.Slot) { add(named.Value) })
			}
		})
	}
	if act.argc < 0 && !m.Assumes(LinksOnly) {
		m.ForgetAll(id, heap.FromCaller)
	} else if act.argc < 0 {
		m.Edit(id).Flags |= heap.Open
	}
	return id
}
