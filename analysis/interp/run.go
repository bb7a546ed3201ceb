package interp

import (
	"sort"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// run takes the current state through an activation from pc, and returns the ways it came out.
// It always advances the paths that are furthest behind, so that paths meet where branches do.
func (m *Machine) run(act *Activation, pc int32) []*State {
	outer, now, mayThrow := m.Act, m.now, m.mayThrow
	m.Act, m.mayThrow, m.State.PC = act, false, pc
	act.held, act.orphans = len(m.scratch), len(m.Orphans)
	call := m.BeginCall()
	m.execute(false)
	var group []*State
	for len(act.pending) > 0 {
		group = act.takeHindmost(group[:0])
		act.PC, act.hindmost, m.now = group[0].PC, group[0].PC, 0
		switch in := &act.Fn.Code[act.PC]; {
		case in.Op == ir.Loop:
			group = m.goRound(m.merge(group))
		case m.hurriesThrough(in):
			group = m.enterLastPass(group)
		case in.Op == ir.Label || len(group) > m.limits.Paths:
			group = m.merge(group)
		}
		for i, st := range group {
			m.Use(st)
			m.execute(i < len(group)-1 || i > 0)
		}
	}
	outcomes := act.outcomes
	if len(outcomes) > 1 && act != m.Root {
		outcomes = m.merge(outcomes)
	}
	m.EndCall(call)
	act.busy = false
	act.outcomes, m.Act, m.now, m.mayThrow = nil, outer, now, mayThrow
	return outcomes
}

// takeHindmost returns the paths that are furthest behind, in the order that they came.
func (act *Activation) takeHindmost(group []*State) []*State {
	pending := act.pending
	for ; act.sorted < len(pending); act.sorted++ {
		st := pending[act.sorted]
		at := sort.Search(act.sorted, func(i int) bool { return pending[i].PC <= st.PC })
		copy(pending[at+1:], pending[at:act.sorted])
		pending[at] = st
	}
	for least := pending[act.sorted-1].PC; act.sorted > 0 && pending[act.sorted-1].PC == least; act.sorted-- {
		group = append(group, pending[act.sorted-1])
	}
	act.pending = pending[:act.sorted]
	return group
}

// execute runs the current state until it leaves the activation or must wait for other paths.
func (m *Machine) execute(accompanied bool) {
	act, held := m.Act, m.Act.held
	code := act.Fn.Code
	for first := true; ; first = false {
		st := m.State
		in := &code[st.PC]
		if len(m.Orphans) > act.orphans {
			m.Settle(act.orphans)
		}
		m.Sweep()
		if in.Op == ir.Loop || in.Op == ir.Label && !first && (accompanied || len(act.pending) > 0 || m.hurriesThrough(in)) {
			act.pending = append(act.pending, st)
			return
		}
		if in.Op == ir.Stmt && act == m.Root && m.policy.IsDone() {
			return
		}
		if !accompanied && len(act.pending) == 0 {
			act.hindmost = st.PC
		}
		if m.Work++; m.Work > m.nextPoll {
			m.poll()
		}
		rationed := m.rationing.steps > 0
		if rationed && m.Work > m.rationing.next {
			m.ration()
		}
		act.PC, m.now = st.PC, 0
		st.PC++
		waiting := len(act.pending)
		if rationed && act == m.Root && m.isWorthTrying(in) {
			m.try(in)
		} else {
			m.step(in)
		}
		if m.State == nil {
			m.scratch = m.scratch[:held]
			return
		}
		if len(m.scratch) > held {
			m.dropScratch(held)
		}
		if m.mayThrow {
			m.forkThrow()
		}
		if m.State.Flow != Running || len(act.pending) > waiting && in.Op != ir.Call {
			m.settle()
			return
		}
	}
}

func (m *Machine) dropScratch(keep int) {
	for len(m.scratch) > keep {
		last := m.scratch[len(m.scratch)-1]
		m.scratch = m.scratch[:len(m.scratch)-1]
		m.Drop(last)
	}
}

// Hold keeps an owned value until the end of the instruction.
func (m *Machine) Hold(v heap.Value) heap.Value {
	if v.ID != 0 {
		m.scratch = append(m.scratch, v)
	}
	return v
}

// settle sends the current state where its flow leads: on, to a handler, or out of the activation.
func (m *Machine) settle() {
	act, st := m.Act, m.State
	if st.Flow == Throwing {
		if guard := act.Fn.GuardAt(act.PC); guard.Handler >= 0 {
			exception := m.takeFromTransit()
			st.Flow = Running
			for temp := act.Fn.Slots - 1; temp >= guard.Temp; temp-- {
				m.clearSlot(temp)
			}
			m.setTemp(guard.Temp, exception)
			if m.watching() { // what the statement did before it threw is not the doing of the catch
				m.State.trace = Trace{}
			}
			m.State.PC = guard.Handler
		}
	}
	m.Settle(act.orphans)
	switch m.State.Flow {
	case Running:
		act.pending = append(act.pending, m.State)
	case Dead:
	default:
		m.leave()
		m.Settle(act.orphans)
		if m.State.Flow != Dead {
			act.outcomes = append(act.outcomes, m.State)
		}
	}
}

func (m *Machine) catches() bool {
	return m.Act.Guarded || len(m.Act.Fn.Guards) > 0 && m.Act.Fn.GuardAt(m.Act.PC).Handler >= 0
}

// forkThrow adds the path on which the unknown code that the instruction ran throws.
func (m *Machine) forkThrow() {
	m.mayThrow = false
	if m.State.Flow != Running || !m.catches() || m.Assumes(NoErrors) && (m.Spent() || m.Act.Fn.GuardAt(m.Act.PC).Handler < 0) {
		return
	}
	st := m.State
	m.Use(m.ForkPath())
	m.throw(m.unknownException())
	m.settle()
	m.Use(st)
}

// leave releases the variables of the current activation.
func (m *Machine) leave() {
	act := m.Act
	flow, parcel := m.State.Flow, heap.Value{}
	if flow == Throwing || flow == Returning { // destructors use the transit slot too
		parcel = m.takeFromTransit()
	}
	m.State.Flow = Running
	switch {
	case act.Owner != 0 && flow == Returning && parcel.Kind == heap.Token:
	case act.shares != nil:
		m.detachScope()
		m.releaseFrame()
	case act.global:
	default:
		m.releaseFrame()
	}
	if m.State.Flow == Running {
		m.State.Flow = flow
		m.putInTransit(parcel)
	} else {
		m.Drop(parcel)
	}
}

func (m *Machine) releaseFrame() {
	act := m.Act
	if m.Get(act.Frame) == nil {
		return
	}
	for slot := act.Fn.FirstTemp(); slot < act.Fn.Slots; slot++ {
		m.clearSlot(slot)
	}
	for slot := int32(ir.FirstVar); slot < act.Fn.FirstTemp(); slot++ {
		m.clearSlot(slot)
	}
	for _, slot := range [...]int32{ir.TableSlot, ir.ArgsSlot, ir.ThisSlot, ir.ClosureSlot} {
		m.clearSlot(slot)
	}
	if act.Owner == 0 {
		m.Delete(act.Frame)
	}
}

func (m *Machine) clearSlot(at int32) {
	if slot := m.Get(m.Act.Frame).Slots[at]; slot.Kind != heap.Undef {
		m.EditSlots(m.Act.Frame).Slots[at] = heap.Slot{}
		if at >= m.Act.Fn.FirstTemp() {
			m.Drop(slot.Value)
		} else {
			m.ReleaseSlot(slot)
		}
	}
}

func (m *Machine) retire(st *State) {
	if m.anyEnded {
		m.finished = joinOutput(m.finished, st.output)
	} else {
		m.finished, m.anyEnded = st.output, true
	}
}

// nested runs an activation in the middle of an instruction, which can go on with one path only.
func (m *Machine) nested(act *Activation, pc int32) {
	st := m.State
	resume := st.PC
	st.waiters++
	m.gather(m.run(act, pc), st)
	st.waiters--
	m.State.PC = resume
}

func (m *Machine) gather(outcomes []*State, original *State) {
	var main *State
	for _, st := range outcomes {
		if main == nil || st.Flow < main.Flow || st.Flow == main.Flow && m.policy.Prefers(st, main) {
			main = st
		}
	}
	if main == nil {
		m.Use(original)
		original.Flow = Dead
		return
	}
	for _, st := range outcomes {
		switch {
		case st == main || m.Assumes(Samples):
		case st.Flow == main.Flow:
			m.JoinPaths(main, st, heap.Branches)
		case st.Flow == Throwing && m.catches():
			m.Use(st)
			st.lost = true
			m.settle()
		default:
			m.retire(st)
		}
	}
	m.Use(main)
	if main.Flow == Returning {
		main.Flow = Running
	}
}

// EndOperands lets go of what the current instruction holds besides its operands.
func (m *Machine) EndOperands() { m.dropScratch(m.Act.held) }
