package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// step carries out one instruction on the current state.
func (m *Machine) step(in *ir.Instr) {
	if m.tracker != nil {
		m.tracker.Step(in)
	} else if m.Assumes(Isolation) {
		m.perform(in)
	} else if m.followsErrors() && m.mayFail(in) && m.expectsErrors() {
		m.stepEachWay(in)
	} else {
		m.stepOnce(in)
	}
}

func (m *Machine) stepOnce(in *ir.Instr) {
	var rewrite rewriting
	if m.Engine.Optimises() {
		rewrite = m.mayRewrite(in)
	}
	if m.State.hooks != nil {
		m.stepWithHooks(in)
	} else {
		m.perform(in)
	}
	if m.State == nil {
		return
	}
	if rewrite.Fate != 0 {
		m.doubtRewritten(in, rewrite)
	}
	if len(m.scratch) > m.Act.held {
		m.exposeWrites()
	}
	if due := m.State.due; due != 0 {
		m.State.due = 0
		m.touch(due)
	}
}

func (m *Machine) perform(in *ir.Instr) {
	switch in.Op {
	case ir.Stmt:
		m.endStatement(in)
	case ir.Move:
		m.State.lost = m.State.lost || in.X&ir.IntoItself != 0 && !m.Engine.Has(zend.CopiesBeforeCoalescing)
		if in.X&ir.Returning == 0 || !m.Boxed() {
			v := m.take(in.B)
			m.policy.Chose(v)
			m.setTemp(in.A, v)
		}
	case ir.Free:
		m.done(in.B)
	case ir.Jump:
		m.State.PC = in.C
	case ir.JumpIf, ir.JumpNull:
		m.jumpIf(in)
	case ir.JumpPassed:
		if m.At(m.Slot(in.B)).Kind != heap.Undef {
			m.State.PC = in.C
		}
	case ir.Binary, ir.Same:
		m.binary(in)
	case ir.Unary:
		m.unary(in)
	case ir.Rope:
		m.rope(in)
	case ir.Read, ir.Isset, ir.Assign, ir.Modify, ir.Bind, ir.MakeRef, ir.Unset, ir.Send:
		m.access(in)
	case ir.NewArray:
		m.setTemp(in.A, heap.To(m.NewArray()))
	case ir.AddElement:
		m.addElement(in)
	case ir.Vague:
		switch {
		case m.deprecatesKeys(in.X):
		case ir.IsConst(in.B):
			m.setTemp(in.A, m.take(in.B))
		default:
			m.vague(in.A)
		}
	case ir.Constant:
		m.setTemp(in.A, m.constant(m.peek(in.B).S, m.peek(in.C).S))
	case ir.Define:
		m.define(m.peek(in.B).S, m.take(in.C))
	case ir.ClassConst:
		v := m.classConstant(in)
		m.done(in.B)
		m.done(in.C)
		m.setTemp(in.A, v)
	case ir.InstanceOf:
		m.instanceOf(in)
	case ir.InitCall, ir.InitValue, ir.InitMethod, ir.InitStatic, ir.InitNew:
		m.initCall(in)
	case ir.Call:
		m.call(in)
	case ir.Closure:
		m.setTemp(in.A, m.newClosure(m.Act.Fn.File.Funcs[in.B]))
	case ir.Clone:
		m.cloneWith(in)
	case ir.IterInit:
		m.iterInit(in)
	case ir.IterNext:
		m.iterNext(in)
	case ir.Global:
		m.bind(m.Slot(in.B), m.MakeRef(m.globalVariable(m.peek(in.C).S)))
	case ir.Static:
		loc := m.staticVariable(in.C)
		if !m.Assumes(LinksOnly) {
			m.Replace(loc, m.maybeCounted(m.At(loc))) // a default that is not yet bound
		}
		m.bind(m.Slot(in.B), m.MakeRef(loc))
	case ir.Echo:
		m.Drop(m.ToString(m.peek(in.B)))
		m.done(in.B)
	case ir.Return:
		m.returnValue(in)
	case ir.Throw:
		if in.B == ir.None {
			m.Raise("unhandledmatcherror")
		} else {
			if in.X&ir.Chained != 0 {
				m.chain(m.peek(in.B), m.take(in.C))
			}
			m.throw(m.Own(m.take(in.B)))
		}
	case ir.Yield:
		m.yield(in)
	case ir.YieldFrom:
		m.endYieldFrom(in)
	case ir.Include:
		m.include(in)
	case ir.Exit:
		m.done(in.B)
		m.State.Flow = max(m.State.Flow, Exiting)
	case ir.Unknown:
		m.unreadable(in)
	}
}

func (m *Machine) returnValue(in *ir.Instr) {
	fn, operand := m.Act.Fn, in.B
	if in.X&ir.Returning != 0 && m.Boxed() {
		operand = in.C
	}
	v, returns := m.take(operand), m.within(fn.Returns, m.Act.Scope, m.Act.static)
	switch byRef := fn.Flags&syntax.ByRef != 0; {
	case byRef && v.Kind == heap.Ref:
		if fn.Traits&ir.IsGenerator == 0 && !m.Boxed() {
			v = m.coerceThrough(v, returns)
		}
	case fn.Traits&ir.IsGenerator != 0:
		v = m.Own(v)
	default:
		if v = m.Own(m.coerce(v, returns)); byRef {
			v = m.looseRef(v)
		}
	}
	if m.State.Flow != Running {
		m.Drop(v)
		return
	}
	if c := m.CellOf(v); m.Assumes(Hints) && c != nil && c.Class == nil && c.IsObject() && returns != nil && returns.Class != "" {
		if class := m.Index.ClassOfType(returns.Class, m.Act.Scope, m.Act.static, fn.File); class != nil { // as from new $class
			m.NarrowClass(m.Deref(v), class)
		}
	}
	m.policy.Chose(v)
	m.putInTransit(v)
	m.State.Flow = Returning
}

func (m *Machine) addElement(in *ir.Instr) {
	array := m.Slot(in.A)
	if in.X&ir.Spread != 0 {
		m.spreadInto(m.Separate(array), m.peek(in.B))
		m.done(in.B)
		return
	}
	v := m.take(in.B)
	if in.X&ir.WantRef == 0 {
		v = m.Own(v)
	} else if v.Kind != heap.Ref {
		v = m.looseRef(m.Own(v))
	}
	m.policy.Chose(v)
	m.Release(m.Swap(m.Element(m.Separate(array), m.trackedKey(m.peek(in.C)), in.C == ir.None, Overwriting), v))
	m.done(in.C)
}

func (m *Machine) deprecatesKeys(keys uint8) bool {
	return keys&ir.FractionalKey != 0 && m.Engine.Has(zend.DeprecatesFractionalKeys) ||
		keys&ir.NullKey != 0 && m.Engine.Has(zend.DeprecatesNullKeys)
}

// vague marks a value that the compiler may have folded into a literal, with holders of its own.
func (m *Machine) vague(o ir.Operand) {
	if m.Assumes(LinksOnly) || m.Boxed() {
		return
	}
	m.Replace(m.Slot(o), m.maybeCounted(m.Raw(o)))
	v := m.Raw(o)
	if c := m.CellOf(v); c != nil && c.Types == heap.TArray && !c.Has(heap.Immutable) {
		for at, slot := range c.Slots {
			m.Replace(heap.Loc{Cell: v.ID, At: int32(at)}, m.maybeCounted(slot.Value))
		}
		keys := slices.Clone(m.CellOf(v).Keys)
		for at, key := range keys {
			keys[at] = m.maybeCounted(key)
		}
		m.Edit(v.ID).Keys = keys
	}
	m.doubtHolders(v)
}

// maybeCounted puts in doubt an owned string that is interned as an operand, but is not within a constant array or expression.
func (m *Machine) maybeCounted(v heap.Value) heap.Value {
	if v.Kind == heap.String && v.ID == 0 && len(v.S) > 1 && !m.LiteralsAreImmutable() {
		v = m.NewString(v.S)
		m.Inherit(v, heap.Compiler)
	}
	return v
}

// unreadable stands for code that could not be parsed, or that is made at run time.
func (m *Machine) unreadable(in *ir.Instr) {
	why := heap.Unreadable
	if in.X&ir.Evaluated != 0 {
		why = heap.Dynamic
	}
	switch {
	case in.B == ir.ThisSlot:
		m.Expose(m.Raw(in.B), why)
	case in.B != ir.None:
		m.forgetVariable(m.Slot(in.B), why)
	case in.X&ir.Unbounded != 0:
		m.forgetScope(m.Act, why)
		m.Expose(m.At(m.Slot(ir.ThisSlot)), why)
		fallthrough
	default:
		m.foreignCode(why)
		m.setTemp(in.A, m.Unknown(heap.TAny, why))
	}
}
