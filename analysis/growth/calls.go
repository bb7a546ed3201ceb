package growth

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

func (m *runner) Call(in *ir.Instr, c *interp.Invocation) {
	act, inJob := m.Running(), m.jobFrame() != nil
	if !inJob && (act.Parent == nil || slices.Contains(m.leading, act.Fn)) {
		m.sideCalls, m.began.work = 0, m.Work
	}
	if m.program.Reports(act.Fn.File) || act.Parent == nil {
		m.leftOwnCode = m.Work
	}
	if strings.HasPrefix(c.Name, wiring.StubSpace) && interp.IsModel(act.Fn) && m.callIntrinsic(in, c) {
		return
	}
	if name := m.nameResolved(c); name != "" {
		m.answer(in, c, m.provide(name))
		return
	}
	if !inJob && m.register(act.PC, c.Args) {
		c.Fn, c.Signature, c.Method, c.Overridden = nil, nil, true, false
	} else {
		m.chooseCallee(c)
		m.noteHandedOver(c)
	}
	m.index.ReadCode(c.Fn)
	m.assumeDefaults(c.Receiver, c.Scope)
	if inJob && !m.prepare(in, c) {
		return
	}
	m.CallOne(in, c, false)
}

// prepare does what comes before a call in a job. It is false if it has made the call.
func (m *runner) prepare(in *ir.Instr, c *interp.Invocation) bool {
	act := m.Running()
	c.Overridden = c.Overridden || m.entersLibrary(c) && !m.isNominated(c)
	if m.isSource(act) {
		m.takeRow()
		receiver := m.CellOf(c.Receiver)
		c.Overridden = c.Overridden || c.Fn != nil && c.Fn.Traits&ir.IsGenerator != 0 || m.entersLibrary(c) && receiver != nil && receiver.Has(heap.Symbolic)
		m.makes(m.newInput())
	} else if m.fetchesInput(c) {
		m.makes(m.newInput())
	} else {
		m.makes(m.resultOf(c))
	}
	if isBuiltin(c) {
		if result := m.answerBuiltin(c); result.Kind != heap.Undef {
			m.answer(in, c, result)
			return false
		}
		m.noteUnmodelled(c)
		m.fillReceiver(c)
	}
	if !m.isSource(act) {
		m.mayFail(c)
		m.runCallbacks(c)
	}
	if len(c.Args) > 0 && c.Name == wiring.RequestServer {
		m.Drop(m.CallValue(c.Args[0]))
	}
	return true
}

// isSource reports whether an activation is making a call that gives the loop its input.
func (m *runner) isSource(act *interp.Activation) bool {
	return act.Fn == m.loop.Func && slices.Contains(m.loop.Sources, act.PC)
}

// fetchesInput reports whether an unseen call gets the job's input on the loop's behalf.
func (m *runner) fetchesInput(c *interp.Invocation) bool {
	if !c.Used || !isUnseen(c) && !wiring.Waiters[c.Name] || c.Receiver.ID != 0 && m.of(c.Receiver).isNew() {
		return false
	}
	for act := m.Running().Parent; act != nil; act = act.Parent {
		if m.isSource(act) && flow.UseOf(act.Fn, act.PC) != nil {
			return true
		}
	}
	isFed := m.isGivenInput || slices.ContainsFunc(m.loop.Sources, func(pc int32) bool { return flow.UseOf(m.loop.Func, pc) != nil })
	return wiring.Waiters[c.Name] || wiring.WaitingMethods[c.Name] || !isFed && c.Method && len(c.Args) == 0
}

// fillReceiver makes an object of this job as new as what a method that is not run is given.
func (m *runner) fillReceiver(c *interp.Invocation) {
	object := m.Deref(c.Receiver)
	if cell := m.CellOf(object); cell != nil && object.ID > m.began.cell && m.all[m.current].isNew() && !m.isProvided(object.ID) &&
		!m.given(object).isNew() && (!cell.Has(heap.Symbolic) || cell.Doubt.Reason == heap.UnknownCall) {
		m.relabel(object, m.all[m.current])
	}
}

// leavesLibrary is told what a function returns. What a library gives depends on what it was given, as when it is not installed.
func (m *runner) leavesLibrary(act *interp.Activation, v heap.Value) {
	if v.Known() {
		return
	}
	call := m.entries[act.Depth]
	isLater := v.Kind == heap.Symbol && v.N > call.symbol || v.ID > call.cell
	if isLater && m.all[call.result].isNew() && !m.of(v).isNew() &&
		(m.isSource(act.Parent) || m.isLibrary(act.Fn) && !m.isLibrary(act.Parent.Fn)) {
		m.relabel(v, m.all[call.result])
	}
}

// answer ends a call with an owned result, in place of making it.
func (m *runner) answer(in *ir.Instr, c *interp.Invocation, result heap.Value) {
	for _, arg := range c.Args {
		m.Drop(arg)
	}
	if m.Drop(c.Receiver); in.A != ir.None {
		result = m.Swap(m.Slot(in.A), result)
	}
	m.Drop(result)
}

// noteUnmodelled is told of each call of a built-in. Some run a callback or write a property, where the interpreter does not look.
func (m *runner) noteUnmodelled(c *interp.Invocation) {
	switch c.Name {
	case "fiber::start":
		if fiber := m.CellOf(c.Receiver); fiber != nil {
			for _, slot := range fiber.Slots {
				m.runLater(slot.Value)
			}
		}
	case "reflectionproperty::setvalue", "reflectionmethod::invoke", "reflectionmethod::invokeargs":
		m.mayReset(c.Raw(0))
	}
}

// chooseCallee puts the wiring's object and a stub's code in place of what the interpreter has found for a call.
func (m *runner) chooseCallee(c *interp.Invocation) {
	declared := ""
	if receiver := m.CellOf(c.Receiver); c.Method && c.Signature == nil && (receiver == nil || interp.ClassOf(receiver) == nil) {
		if declared, _ = m.program.ReceiverOf(m.Running().Fn, m.Running().PC); m.index.ClassIn(m.Running().Fn, declared) != nil {
			declared = m.index.ClassIn(m.Running().Fn, declared).Key
		}
		m.openFacade(c, declared)
	}
	m.share(c, declared)
	if m.useStub(c, declared); c.Method && (c.Overridden || c.IsUnknown()) {
		m.resolve(c)
		m.share(c, declared)
	}
}

// mayFail adds the path on which a call throws after the job has added something, if the worker survives that.
func (m *runner) mayFail(c *interp.Invocation) {
	mayThrow := isUnseen(c) && m.program.Reports(m.Running().Fn.File) && (c.Method && c.Name != "__construct" || c.Name == "")
	if mayThrow && m.Running().Guarded && m.Current().Linked > m.Current().Cuts && m.Current().Flow == interp.Running && m.Running().Fn.GuardAt(m.Running().PC).Handler < 0 {
		m.ForkThrowFrom(c)
	}
}

func (m *runner) Skip(c *interp.Invocation) {
	var summary *holds.Summary
	if c.Fn != nil && c.Fn.Code != nil {
		summary = m.facts.Summary(c.Fn)
	}
	if m.fillReceiver(c); summary != nil && !m.isLibrary(c.Fn) && !m.isSource(m.Running()) {
		m.all[m.current].input = 0 // elsewhere the same call may be followed, and give the same value under another name
	}
	if receiver := m.CellOf(c.Receiver); receiver != nil && !receiver.Has(heap.Symbolic) && (summary == nil || summary.Does&holds.Writes != 0) {
		m.forgetDefaults(m.Deref(c.Receiver).ID, c.Name == "__construct")
	}
	for _, arg := range c.Args {
		if arg.Kind == heap.Ref && m.Get(arg.ID) != nil && (summary == nil || summary.Does&holds.Writes != 0) {
			m.Forget(heap.Loc{Cell: arg.ID}, heap.UnknownCall)
		}
	}
}

// forgetDefaults forgets the properties of a new object that a method which is not followed may have set.
func (m *runner) forgetDefaults(id heap.ID, isConstructor bool) {
	c := m.Get(id)
	if class := interp.ClassOf(c); !c.IsObject() || c.Has(heap.Sealed) || class == nil || class.Native || class.Flags&syntax.Enum != 0 {
		return
	}
	m.Edit(id).Flags |= heap.Open
	for at, slot := range c.Slots {
		if slot.Kind == heap.Null || isConstructor && slot.Kind != heap.Undef && slot.Kind > heap.True {
			m.Forget(heap.Loc{Cell: id, At: int32(at)}, heap.UnknownCall)
		}
	}
}
