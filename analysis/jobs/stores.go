package jobs

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file tells the writes that add to a holder from those that replace.

func (m *runner) Stored(loc heap.Loc, old heap.Value) {
	act, c := m.Act, m.Get(loc.Cell)
	in := &act.Fn.Code[act.PC]
	if loc.At < 0 || int(loc.At) >= len(c.Slots) || c.Slots[loc.At].Kind == heap.Undef {
		m.removed(loc, in, old)
		return
	}
	if in.Op == ir.Assign && m.jobFrame() == nil && m.register(act.PC, []heap.Value{m.At(loc)}) {
		return
	}
	m.noteUnnamedWrite(in)
	target := m.Payload(loc)
	v := m.At(target)
	if in.Op == ir.Assign || in.Op == ir.Modify {
		m.spreadTaint(in, target, old)
	}
	if m.CellOf(v) != nil && m.jobFrame() != nil {
		m.noteLeftInInput(in, v)
	}
	if cell := m.CellOf(v); cell != nil && cell.IsObject() {
		if !cell.Has(heap.Symbolic) {
			m.note(event{}, 0)
		}
		isOwnElement := c.Sort == heap.Plain && !c.IsObject() && in.C == ir.ThisSlot && !cell.Has(heap.Symbolic)
		if c.Sort != heap.Frame && (m.lasts(loc.Cell) || isOwnElement) {
			m.kept[m.Deref(v).ID] = true
		}
	}
	switch isElement := c.Sort == heap.Plain && !c.IsObject(); {
	case m.jobFrame() == nil || in.Op == ir.Global || in.Op == ir.Static:
	case isElement:
		m.storedElement(loc, in, old)
	case m.applies(in, syntax.Concat):
		m.extendedString(target, in)
	default:
		m.storedWhole(target, v, old)
	}
}

// extendedString is told of the variable, property or static that has a longer string, be it in an array.
func (m *runner) extendedString(loc heap.Loc, in *ir.Instr) {
	if !m.isGated() && m.lasts(loc.Cell) && (m.job != nil || m.taintOf(m.Act, in.B, m.Act.PC)&input != 0) {
		m.strings[m.holderAt(loc)] = true
		m.gained(event{holder: m.holderAt(loc)})
	}
}

// extendedElement is extendedString for an element under a fixed key.
func (m *runner) extendedElement(loc heap.Loc, in *ir.Instr) {
	for range m.dimensions() {
		holders := m.Holders(loc.Cell)
		if len(holders) != 1 {
			return
		}
		loc = holders[0]
	}
	if c := m.Get(loc.Cell); c.IsObject() || c.Sort == heap.Holder || c.Sort == heap.Frame {
		m.extendedString(loc, in)
	}
}

// noteUnnamedWrite is for $this->$name = $value, as in a method that resets every property.
func (m *runner) noteUnnamedWrite(in *ir.Instr) {
	if in.Op != ir.Assign || in.C < 0 || m.pass == 0 {
		return
	}
	if steps := m.Act.Fn.Steps(m.Act.PC); len(steps) == 1 && steps[0].Op == ir.StepProp && !m.Deref(m.Raw(steps[0].B)).Known() && m.taintOf(m.Act, steps[0].B, m.Act.PC) == 0 {
		m.mayReset(m.Deref(m.Raw(in.C)).ID)
	}
}

// Referenced takes a reference to an element for a write, since it makes the element.
func (m *runner) Referenced(loc heap.Loc) {
	if c := m.Get(loc.Cell); c.Sort == heap.Plain && !c.IsObject() && m.jobFrame() != nil {
		m.storedElement(loc, &m.Act.Fn.Code[m.Act.PC], heap.Value{})
	}
}

func (m *runner) storedElement(loc heap.Loc, in *ir.Instr, old heap.Value) {
	act, isNew := m.Act, in.Op == ir.Call
	steps := act.Fn.Steps(act.PC)
	if m.applies(in, syntax.Sub) {
		m.countedDown[placeKey(act.Fn, act.PC)] = true
	}
	for i, step := range steps {
		if step.Op != ir.StepDim && (step.Op != ir.StepProp || ir.IsConst(step.B)) {
			isNew = false
			continue
		}
		t := m.taintOf(act, step.B, act.PC)
		varies := step.B == ir.None || t&^(cyclic|limit) != 0
		m.certain[m.Now()] = m.certain[m.Now()] || t&counter != 0
		key := m.KeyOf(m.Raw(step.B))
		if varies = varies && (key.Kind != heap.Symbol || !m.present[key.N] && !m.IsBelow(key, maxFewNumbers) && !m.wasFound(key) && !m.isKeyOfTable(key, loc.Cell)); key.Kind == heap.Symbol && varies && !m.isGated() {
			m.keys[key.N] = m.Now()
		} else if key.Kind == heap.Symbol {
			m.keys[key.N] = 0
		}
		if key.Kind == heap.Symbol && i == len(steps)-2 && steps[i+1].B == ir.None {
			m.collecting[key.N] = true
		}
		isNew = isNew || varies || interp.IsModel(act.Fn) && m.Raw(step.B).Kind == heap.Int
	}
	slot := &m.EditSlots(loc.Cell).Slots[loc.At]
	slot.Made = m.Now()
	switch {
	case isNew && (m.isGated() || m.isUndoneByDestructor(slot.Value)):
		m.ignored[m.Now()] = true
	case isNew:
		if m.gains[m.Now()], m.looped[m.Now()] = true, m.isInInnerLoop(); !m.isLocal(in) {
			m.gained(event{})
		}
	case in.Op != ir.Call:
		m.fixedWrites[placeKey(act.Fn, act.PC)], m.fixed[m.Now()] = true, true
		if m.hasGained(old) {
			m.note(event{}, -1)
		}
		if m.stamp(slot.Value); m.applies(in, syntax.Concat) {
			m.extendedElement(loc, in)
		} else if m.pass > 1 {
			m.rewritten[placeKey(act.Fn, act.PC)] = true
		}
	}
}

func (m *runner) isInInnerLoop() bool {
	for act := m.Act; act.Fn != m.loop.fn; act = act.Parent {
		if act.Fn.EndOfLoopsAround(act.PC) > act.PC {
			return true
		}
	}
	job := m.jobFrame()
	return slices.ContainsFunc(job.Fn.Code[job.PC:m.loop.end], func(in ir.Instr) bool { return in.Op == ir.Loop && in.C <= job.PC })
}

// isLocal reports whether an instruction changes an array that only a variable of a passing call holds.
func (m *runner) isLocal(in *ir.Instr) bool {
	fn := m.Act.Fn
	if in.Op == ir.Call || in.C < ir.FirstVar || in.C >= fn.FirstTemp() || m.lasts(m.Act.Frame) || m.dimensions() < len(fn.Steps(m.Act.PC)) {
		return false
	}
	v := m.At(m.Slot(in.C))
	return v.Kind != heap.Ref && m.CellOf(v) != nil && !m.CellOf(v).IsObject()
}

// storedWhole is told of a write to a variable, a property or a static.
func (m *runner) storedWhole(loc heap.Loc, v, old heap.Value) {
	if m.CellOf(v) == nil || m.trimmed[identityOf(v)] || m.strings[m.holderAt(loc)] {
		m.bounded[m.holderAt(loc)] = true
	}
	if c := m.CellOf(old); c != nil && c.IsObject() && m.lasts(loc.Cell) && m.isGated() { // a container that is full is replaced, or a chain is cut
		if in := &m.Act.Fn.Code[m.Act.PC]; in.Op == ir.Assign && v.Kind == heap.Null {
			m.capped[placeKey(m.Act.Fn, m.Act.PC)] = true
		}
		for id := range m.Reachable(m.Deref(old).ID) {
			if inner := m.Get(id); inner.Sort == heap.Plain && !inner.IsObject() {
				m.ignoreGains(inner)
			}
		}
	}
	switch grows := m.stamp(v); {
	case !m.lasts(loc.Cell):
	case grows && m.isGated():
		m.ignored[m.Now()] = true
	case grows || m.CellOf(v) != nil && m.CellOf(v).IsObject() && m.Get(loc.Cell).Sort != heap.Frame:
		m.gained(event{})
	case m.hasGained(old):
		m.note(event{}, -1)
	}
}

// stamp dates the entries of an array that have no date, as one that is built by array_merge() or a spread has. It reports whether it has any entry.
func (m *runner) stamp(v heap.Value) bool {
	c := m.CellOf(v)
	if c == nil || c.IsObject() || c.Has(heap.Immutable) {
		return false
	}
	for at, slot := range c.Slots {
		if slot.Kind != heap.Undef && !slot.Found && m.passOf(slot.Made) != m.pass && slot.Made > 0 {
			continue
		}
		if slot.Kind != heap.Undef && !slot.Found && !m.gains[slot.Made] {
			m.EditSlots(m.Deref(v).ID).Slots[at].Made = m.Now()
		}
	}
	return c.Len > 0
}

// isKeyOfTable reports whether this path has found a key in an array that no job has added to, such as one of handlers.
func (m *runner) isKeyOfTable(key heap.Value, written heap.ID) (found bool) {
	m.Each(func(id heap.ID, c *heap.Cell) {
		if found || id == written || c.Sort != heap.Plain || c.IsObject() || m.objects[id] != 0 || m.keys[key.N] > 0 {
			return
		}
		at := slices.IndexFunc(c.Keys, func(other heap.Value) bool { return other.Kind == heap.Symbol && other.N == key.N })
		found = at >= 0 && m.dimensions() == 1 && m.isOnlyRead(c.Slots[at]) && c.Slots[at].Kind != heap.Undef && m.TypesHere(c.Slots[at].Value)&heap.TNull == 0
	})
	return found
}
