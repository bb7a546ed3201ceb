package jobs

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file recognises what bounds a holder: removals, tests of a size, and destructors.

// gate is a test of a size or a counter. What it guards happens only so many times.
type gate struct {
	frame   heap.ID
	pc, end int32
	leaves  bool
	throws  bool // at a size, so that it guards what its callers do next too
}

// noteGate is told of a branch that tests a limit.
func (m *runner) noteGate(far int32) {
	fn, pc := m.Act.Fn, m.Act.PC
	end := max(far-1, 0)
	for ; end > pc && (fn.Code[end].Op == ir.Jump || fn.Code[end].Op == ir.Stmt || fn.Code[end].Op == ir.Label); end-- {
		if fn.Code[end].Op == ir.Jump { // past an else, or to the end of a loop
			far = max(far, fn.Code[end].C)
		}
	}
	last := &fn.Code[end]
	test := &fn.Code[pc]
	throws := last.Op == ir.Throw && (m.taintOf(m.Act, test.B, pc)|m.taintOf(m.Act, test.C, pc))&size != 0
	m.gates = append(m.gates, gate{m.Act.Frame, pc, far, last.Op == ir.Return || last.Op == ir.Throw, throws})
}

// extendGates makes a gate of a call in which one that throws was met.
func (m *runner) extendGates(since int, caller *interp.Activation, pc int32) {
	if slices.ContainsFunc(m.gates[since:], func(g gate) bool { return g.throws }) {
		m.gates = append(m.gates, gate{caller.Frame, pc, pc + 1, true, true})
	}
}

func (m *runner) removed(loc heap.Loc, in *ir.Instr, old heap.Value) {
	if m.jobFrame() == nil {
		return
	}
	c := m.Get(loc.Cell)
	if c.Sort == heap.Frame {
		m.bounded[holder{loc: loc}] = true
		return
	}
	if !m.isLocal(in) {
		m.note(event{}, -1)
	}
	// A removal that a test of the size guards is a cap, and one under another job's key may be that job's clean-up.
	if !c.IsObject() && (m.isGated() || in.Op == ir.Unset && m.unsetsStrangeKey(old)) {
		m.ignoreGains(c)
	}
	if in.Op == ir.Unset && (m.isGated() || m.unsetsLater() || m.countedDown[placeKey(m.Act.Fn, m.Act.PC)]) { // a cap on each part of a holder is one on the whole
		m.capped[placeKey(m.Act.Fn, m.Act.PC)] = true
	}
	if in.Op == ir.Unset {
		m.rewritten[placeKey(m.Act.Fn, m.Act.PC)] = true
	}
	if in.Op == ir.Unset && c.Len == 0 && !c.IsObject() && m.dimensions() > 1 { // what lies under a new key has only what this job put there
		m.Edit(loc.Cell).Flags &^= heap.Open | heap.NonEmpty
	}
}

// unsetKey returns the key of the element that the instruction unsets, and its operand.
func (m *runner) unsetKey() (heap.Value, ir.Operand) {
	steps := m.Act.Fn.Steps(m.Act.PC)
	if len(steps) == 0 || steps[len(steps)-1].Op != ir.StepDim {
		return heap.Value{}, ir.None
	}
	return m.KeyOf(m.Raw(steps[len(steps)-1].B)), steps[len(steps)-1].B
}

// unsetsLater reports whether an unset takes what an earlier job added, as a sweep does, or a list that several jobs append to.
func (m *runner) unsetsLater() bool {
	key, _ := m.unsetKey()
	return key.Kind == heap.Symbol && (m.collecting[key.N] || m.keys[key.N] > 0 && m.passOf(m.keys[key.N]) < m.pass)
}

func (m *runner) unsetsStrangeKey(old heap.Value) bool {
	key, o := m.unsetKey()
	if _, isWritten := m.keys[key.N]; key.Kind != heap.Symbol || isWritten || m.taintOf(m.Act, o, m.Act.PC)&input == 0 {
		return false
	}
	m.present[key.N] = old.Kind != heap.Undef
	return true
}

func (m *runner) ignoreGains(array *heap.Cell) {
	for at, slot := range array.Slots {
		if key := keyAt(array, at); key.Kind == heap.Symbol && m.keys[key.N] > 0 {
			m.ignored[m.keys[key.N]] = true
		}
		if slot.Kind != heap.Undef && !slot.Found && slot.Made > 0 {
			m.ignored[slot.Made] = true
		}
	}
}

func (m *runner) dimensions() (n int) {
	for _, step := range m.Act.Fn.Steps(m.Act.PC) {
		if n++; step.Op != ir.StepDim {
			n = 0
		}
	}
	return n
}

func (m *runner) isGated() bool {
	for act := m.Act; act != nil; act = act.Parent {
		if slices.ContainsFunc(m.gates, func(g gate) bool {
			return g.frame == act.Frame && g.pc < act.PC && (act.PC < g.end || g.leaves) && !isLoopTest(act.Fn, g)
		}) {
			return true
		}
	}
	return false
}

// isLoopTest reports whether a gate is the condition of a loop, which goes through a holder and caps nothing.
func isLoopTest(fn *ir.Func, g gate) bool {
	return fn.Code[g.end-1].Op == ir.Loop && fn.Code[g.end-1].C < g.pc && !slices.ContainsFunc(fn.Code[fn.Code[g.end-1].C:g.pc], func(in ir.Instr) bool { return in.Op == ir.JumpIf })
}

// isUndoneByDestructor reports whether the running method's object takes its entries out of a static when it dies.
func (m *runner) isUndoneByDestructor(stored heap.Value) bool {
	for act := m.Act; act != nil && act.Fn != m.loop.fn; act = act.Parent {
		this := m.At(heap.Loc{Cell: act.Frame, At: ir.ThisSlot})
		if c := m.CellOf(this); c == nil || interp.ClassOf(c) == nil || m.isOld(this.ID) || stored.ID != 0 && m.Reaches(stored.ID, this.ID) {
			continue
		} else if destructor := interp.ClassOf(c).Destructor; destructor != nil && destructor.Func != nil {
			if summary := m.facts.Summary(destructor.Func); summary.ClearsStatics() || summary.Does&holds.Writes != 0 && m.mayRemove(destructor.Func) {
				return true
			}
		}
	}
	return false
}

// notePop is told of each call. The array of one that takes entries out may be unknown, so that no store shows it.
func (m *runner) notePop(pc int32) {
	if _, at := initOf(m.Act.Fn, pc); isGivenTo(m.Act.Fn, at+1, takers) && !interp.IsModel(m.Act.Fn) {
		place := placeKey(m.Act.Fn, at+1)
		dropsTheRest := m.Act.Fn.CalleeName(m.Act.Fn.Code[at]) == "array_splice" && m.Act.Fn.Code[pc].C == 2
		m.popped[place], m.capped[place] = true, m.capped[place] || m.isGated() || dropsTheRest
	}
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
		m.mayReset(m.Arg(c, 0).ID)
	}
}

// mayReset is told that any declared property of an object may be given a new value.
func (m *runner) mayReset(object heap.ID) {
	if c := m.Get(object); c != nil && c.IsObject() && interp.ClassOf(c) != nil {
		for _, prop := range interp.ClassOf(c).Layout {
			m.bounded[holder{loc: heap.Loc{Cell: object}, property: prop.Key.S}] = true
		}
	}
}

// testsLength reports whether a function asks if a list has an element at some position past the first, as isset($list[99]) does.
func testsLength(fn *ir.Func, place int32) bool {
	for pc := range int32(len(fn.Code)) {
		if fn.Code[pc].Op != ir.Isset || placeKey(fn, pc) != place {
			continue
		}
		if steps := fn.Steps(pc); len(steps) > 0 && ir.IsConst(steps[len(steps)-1].B) && fn.Const(steps[len(steps)-1].B).N > 0 {
			return true
		}
	}
	return false
}
