package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// run takes the current state through an activation from pc, and returns the ways it came out.
// It always advances the paths that are furthest behind, so that paths meet where branches do.
func (m *Machine) run(act *activation, pc int32) []*State {
	outer, now, mayThrow := m.act, m.now, m.mayThrow
	m.act, m.mayThrow, m.st.pc = act, false, pc
	act.held, act.orphans = len(m.scratch), len(m.Orphans)
	m.execute(false)
	var group []*State
	for len(act.pending) > 0 {
		group = act.takeHindmost(group[:0])
		act.pc, m.now = group[0].pc, 0
		switch op := act.fn.Code[act.pc].Op; {
		case op == ir.Loop:
			group = m.goRound(m.merge(group))
		case op == ir.Label || len(group) > m.paths:
			group = m.merge(group)
		}
		for i, st := range group {
			m.use(st)
			m.execute(i < len(group)-1 || i > 0)
		}
	}
	outcomes := act.outcomes
	if len(outcomes) > 1 && act != m.root {
		outcomes = m.merge(outcomes)
	}
	act.busy = false
	act.outcomes, m.act, m.now, m.mayThrow = nil, outer, now, mayThrow
	return outcomes
}

func (act *activation) takeHindmost(group []*State) []*State {
	least := act.pending[0].pc
	for _, st := range act.pending {
		least = min(least, st.pc)
	}
	rest := act.pending[:0]
	for _, st := range act.pending {
		if st.pc == least {
			group = append(group, st)
		} else {
			rest = append(rest, st)
		}
	}
	act.pending = rest
	return group
}

// execute runs the current state until it leaves the activation or must wait for other paths.
func (m *Machine) execute(accompanied bool) {
	act, held := m.act, m.act.held
	code := act.fn.Code
	for first := true; ; first = false {
		st := m.st
		in := &code[st.pc]
		if len(m.Orphans) > act.orphans {
			m.Settle(act.orphans)
		}
		if in.Op == ir.Loop || in.Op == ir.Label && !first && (accompanied || len(act.pending) > 0) {
			act.pending = append(act.pending, st)
			return
		}
		if in.Op == ir.Stmt && m.search != nil && act == m.root && st.pc > m.search.last && len(st.closers) == 0 {
			return // nothing ahead can close a ring
		}
		if m.Work++; m.Work > m.nextPoll {
			m.poll()
		}
		act.pc, m.now = st.pc, 0
		st.pc++
		waiting := len(act.pending)
		m.step(in)
		if m.st == nil {
			m.scratch = m.scratch[:held]
			return
		}
		if len(m.scratch) > held {
			m.dropScratch(held)
		}
		if m.mayThrow {
			m.forkThrow()
		}
		if m.st.flow != running || len(act.pending) > waiting && in.Op != ir.Call {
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

// hold keeps an owned value until the end of the instruction.
func (m *Machine) hold(v heap.Value) heap.Value {
	if v.ID != 0 {
		m.scratch = append(m.scratch, v)
	}
	return v
}

// settle sends the current state where its flow leads: on, to a handler, or out of the activation.
func (m *Machine) settle() {
	act, st := m.act, m.st
	if st.flow == throwing {
		if guard := act.fn.GuardAt(act.pc); guard.Handler >= 0 {
			exception := m.collect()
			st.flow = running
			for temp := act.fn.Slots - 1; temp >= guard.Temp; temp-- {
				m.clearSlot(temp)
			}
			m.setTemp(guard.Temp, exception)
			m.st.pc = guard.Handler
		}
	}
	m.Settle(act.orphans)
	switch m.st.flow {
	case running:
		act.pending = append(act.pending, m.st)
	case dead:
	default:
		m.leave()
		m.Settle(act.orphans)
		if m.st.flow != dead {
			act.outcomes = append(act.outcomes, m.st)
		}
	}
}

func (m *Machine) catches() bool {
	return m.act.guarded || len(m.act.fn.Guards) > 0 && m.act.fn.GuardAt(m.act.pc).Handler >= 0
}

// forkThrow adds the path on which the unknown code that the instruction ran throws.
func (m *Machine) forkThrow() {
	m.mayThrow = false
	if m.st.flow != running || !m.catches() || m.Presume && (m.spent() || m.act.fn.GuardAt(m.act.pc).Handler < 0) {
		return
	}
	st := m.st
	m.use(m.fork())
	m.throw(m.unknownException())
	m.settle()
	m.use(st)
}

// leave releases the variables of the current activation.
func (m *Machine) leave() {
	act := m.act
	flow, parcel := m.st.flow, heap.Value{}
	if flow == throwing || flow == returning { // destructors use the mail too
		parcel = m.collect()
	}
	m.st.flow = running
	switch {
	case act.owner != 0 && flow == returning && parcel.Kind == heap.Token:
	case act.shares != nil:
		m.detachScope()
		m.releaseFrame()
	case act.global:
	default:
		m.releaseFrame()
	}
	if m.st.flow == running {
		m.st.flow = flow
		m.post(parcel)
	} else {
		m.Drop(parcel)
	}
}

func (m *Machine) releaseFrame() {
	act := m.act
	if m.Get(act.frame) == nil {
		return
	}
	for slot := act.fn.FirstTemp(); slot < act.fn.Slots; slot++ {
		m.clearSlot(slot)
	}
	for slot := int32(ir.FirstVar); slot < act.fn.FirstTemp(); slot++ {
		m.clearSlot(slot)
	}
	for _, slot := range [...]int32{ir.TableSlot, ir.ArgsSlot, ir.ThisSlot, ir.ClosureSlot} {
		m.clearSlot(slot)
	}
	if act.owner == 0 {
		m.Delete(act.frame)
	}
}

func (m *Machine) clearSlot(at int32) {
	if slot := m.Get(m.act.frame).Slots[at]; slot.Kind != heap.Undef {
		m.EditSlots(m.act.frame).Slots[at] = heap.Slot{}
		if at >= m.act.fn.FirstTemp() {
			m.Drop(slot.Value)
		} else {
			m.ReleaseSlot(slot)
		}
	}
}

// end finishes a path that has come out of the root.
func (m *Machine) end() {
	if m.search != nil {
		m.searchAtExit()
		return
	}
	if !m.symbolic && m.st.flow != throwing { // a fatal error runs no destructor
		m.st.flow = running
		m.shutDown()
	}
	m.retire(m.st)
}

func (m *Machine) retire(st *State) {
	if m.anyEnded {
		m.finished = joinOutput(m.finished, st.output)
	} else {
		m.finished, m.anyEnded = st.output, true
	}
}

// nested runs an activation in the middle of an instruction, which can go on with one path only.
func (m *Machine) nested(act *activation, pc int32) {
	st := m.st
	resume := st.pc
	m.gather(m.run(act, pc), st)
	m.st.pc = resume
}

func (m *Machine) gather(outcomes []*State, original *State) {
	var main *State
	for _, st := range outcomes {
		if main == nil || st.flow < main.flow || m.Presume && st.flow == main.flow && st.promise() > main.promise() {
			main = st
		}
	}
	if main == nil {
		m.use(original)
		original.flow = dead
		return
	}
	for _, st := range outcomes {
		switch {
		case st == main || m.Presume:
		case st.flow == main.flow:
			m.join(main, st, heap.Branches)
		case st.flow == throwing && m.catches():
			m.use(st)
			st.lost = true
			m.settle()
		default:
			m.retire(st)
		}
	}
	m.use(main)
	if main.flow == returning {
		main.flow = running
	}
}
