package growth

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file says, for each instruction, what the unknown values that it makes are made from.

func (m *runner) Step(in *ir.Instr) {
	outer, labels := m.current, len(m.all)
	m.step(in)
	m.makesAs(outer)
	m.all = m.all[:max(labels, m.inUse)] // most steps make nothing that would bear their label
}

func (m *runner) step(in *ir.Instr) {
	if w := m.witness; w != nil && m.pass > 0 && in == &w.write.Func.Code[w.write.PC] {
		w.saw(NoGain)
		w.lasts = w.lasts || in.C == ir.ThisSlot && m.isFromBefore(m.At(m.Slot(ir.ThisSlot)))
	}
	m.makesAs(blank)
	switch in.Op {
	case ir.Binary, ir.Same:
		m.makes(m.operate(syntax.Op(in.X), m.operand(in.B), m.operand(in.C)))
	case ir.Unary:
		m.makes(convert(syntax.Op(in.X), m.operand(in.B)))
	case ir.Rope:
		text := m.operand(in.B)
		for i := ir.Operand(1); i < in.C; i++ {
			text = concatenate(text, m.operand(in.B+i))
		}
		m.makes(text)
	case ir.Clone:
		m.makes(m.own(m.Current(), m.Deref(m.Raw(in.B))))
	case ir.InitNew, ir.InitStatic, ir.ClassConst, ir.Include:
		m.usesAsName(in.B)
	case ir.InitMethod, ir.InstanceOf:
		m.usesAsName(in.C)
	case ir.Read, ir.Isset, ir.Send:
		m.renewRequest(in)
	case ir.IterInit, ir.IterNext:
		m.iterate(in)
		return
	}
	m.Perform(in)
}

func (m *runner) operand(o ir.Operand) label {
	v := m.Deref(m.Raw(o))
	return m.counting(v, m.of(v))
}

func (m *runner) operate(op syntax.Op, a, b label) label {
	made := derive(nameOf(op), a, b)
	switch op {
	case syntax.Concat:
		return concatenate(a, b)
	case syntax.Add, syntax.Sub:
		made.tally, made.isOwn = add(a, b, op == syntax.Sub), false // the other operand may be what earlier jobs have left
	case syntax.Mul, syntax.Div, syntax.ShiftLeft, syntax.ShiftRight:
		if b.huge == 0 || op == syntax.Mul && a.huge == 0 {
			made.tally = tally{base: made.name, huge: a.huge + b.huge}
		}
	case syntax.Mod, syntax.BitAnd, syntax.Spaceship:
		return made.few()
	}
	return made
}

func concatenate(a, b label) label {
	made := derive(nameOf(syntax.Concat), a, b)
	if made.parts, made.isLonger = a.parts, true; len(b.parts) > len(a.parts) {
		made.parts = b.parts
	}
	if !b.isNew() {
		made.core = a.asKey()
	} else if !a.isNew() {
		made.core = b.asKey()
	}
	return made
}

func convert(op syntax.Op, a label) label {
	switch op {
	case syntax.ToInt, syntax.ToFloat, syntax.ToString, syntax.ToArray, syntax.ToObject, syntax.ToBool, syntax.Plus:
		return a
	}
	return derive(nameOf(op), a)
}

// Reaching makes what is read from an unknown value as new as that value is. What a table has under a new key is from a fixed set.
func (m *runner) Reaching(base, key heap.Value, step *ir.Instr) {
	if act := m.Running(); key.Kind != heap.Undef && step.Op == ir.StepDim {
		for i := range act.Fn.Steps(act.PC) {
			if step == &act.Fn.Code[int(act.PC)+1+i] {
				m.reached = i
			}
		}
	}
	base, key = m.Deref(base), m.Deref(key)
	c := m.CellOf(base)
	if base.Known() || c != nil && !c.Has(heap.Open) && key.Known() {
		m.makesAs(blank)
		return
	}
	whole, name := m.own(m.Current(), base), m.of(key)
	if step.Op == ir.StepDim && m.Probably(base, heap.TObject) { // offsetGet() is a call
		m.makes(derive(0, whole, name))
		return
	}
	part := derive(0, whole, label{name: name.name})
	if part.shows = whole.shows; m.expectsValue() { // what was looked up has no parts unless it was found
		m.learnShown(whole)
	}
	switch {
	case step.Op == ir.StepDim && m.Probably(base, heap.TString),
		step.Op == ir.StepProp && (m.isLibrary(m.Running().Fn) || m.wiring.HasFewValues(m.classOf(base), key.S)):
		part = part.few()
	case step.Op == ir.StepDim && key.Kind == heap.Int:
		gains := m.gainsIn(base)
		part.isSet = m.isHuge(gains) && !gains[0].key.isNew()
	case step.Op == ir.StepDim && name.isNew() && c != nil:
		if m.looksUp(&part, base, name); m.expectsValue() && !c.Has(heap.Open) {
			m.learnShown(part)
		}
	}
	if op := m.Running().Fn.Code[m.Running().PC].Op; op != ir.Read && op != ir.Isset && op != ir.Send { // a write makes a copy of the table
		part.shows = 0
	}
	m.makes(part)
}

// expectsValue reports whether the running instruction reads a place, and would raise a warning if that were not set.
func (m *runner) expectsValue() bool {
	in := &m.Running().Fn.Code[m.Running().PC]
	return (in.Op == ir.Read || in.Op == ir.Send) && in.X&ir.Quiet == 0
}

// renewRequest gives a superglobal the input of this job, before it is first read.
func (m *runner) renewRequest(in *ir.Instr) {
	act := m.Running()
	if in.C != ir.None || m.pass == 0 {
		return
	}
	step := act.Fn.Code[act.PC+1]
	if step.Op != ir.StepGlobal || !ir.IsConst(step.B) || !syntax.IsSuperglobal(act.Fn.Const(step.B).S) || act.Fn.Const(step.B).S == "_ENV" {
		return
	}
	if loc := m.Payload(m.Global(act.Fn.Const(step.B).S)); m.At(loc).ID <= m.began.cell || !m.given(m.At(loc)).isNew() {
		m.Drop(m.Swap(loc, m.unknownInput(heap.TArray)))
	}
}

// unknownInput returns, owned, a new piece of input.
func (m *runner) unknownInput(types heap.Types) heap.Value {
	return m.relabel(m.NewUnknown(types, heap.UnknownCall), m.newInput())
}

// iterate makes the elements of an unknown value as new as it is. Its keys are the names of fields, or positions.
func (m *runner) iterate(in *ir.Instr) {
	act := m.Running()
	if in.Op == ir.IterNext && act.Fn == m.loop.Func && act.PC == m.loop.Top+1 && m.jobFrame() == act {
		m.takeRow()
		m.takeNext(in)
		return
	}
	whole := m.own(m.Current(), m.Deref(m.Raw(in.B)))
	element := derive(nameOf(ir.IterNext), whole)
	symbols, work := m.LastSymbol(), m.entered
	m.makes(element)
	m.Perform(in)
	if m.catchUp(); m.entered == work {
		clear(m.ofSymbols[symbols+1:])
	}
}

// takeNext gives a foreach that is a job its next input, of which there is no end.
func (m *runner) takeNext(in *ir.Instr) {
	v := m.unknownInput(heap.TAny &^ heap.TNull)
	if source := m.CellOf(m.Raw(in.B)); source != nil && source.Elem != nil {
		c := m.Edit(v.ID)
		c.Likely, c.Class, c.Flags = heap.TObject, source.Elem, c.Flags|heap.HintedClass
	}
	if m.Drop(m.Swap(m.Slot(in.A), v)); in.X&ir.WithKey != 0 {
		m.Drop(m.Swap(m.Slot(in.A+1), m.unknownInput(heap.TInt|heap.TString)))
	}
}
