package growth

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file dates what a job adds: an element that is appended or has a new key, or a part of a string.

// gain is one such addition. An element carries it in place of its Made, and so keeps it when the array is copied or renumbered.
type gain struct {
	pass  int
	site  heap.Site
	write uint64 // the calls that led to it
	key   label  // of an element that has a new one

	step       int  // of the write's place that has the key, or -1
	isAppended bool // by a write of its own
	isInStub   bool
	remedy     string // that the stub gives
	isSampled  bool   // after a foreach over an unknown array, which might have had fewer elements
}

func (m *runner) newGain(key label) (*gain, heap.Site) {
	m.gains = append(m.gains, &gain{
		pass: m.pass, site: m.Now(), write: m.way(), key: key, step: -1,
		isInStub: interp.IsModel(m.Running().Fn), isSampled: factsOf(m.Current()).isSampled,
	})
	for act := m.Running(); act != nil && interp.IsModel(act.Fn); act = act.Parent {
		m.gains[len(m.gains)-1].remedy = cmp.Or(m.wiring.RemedyOf(act.Fn), m.gains[len(m.gains)-1].remedy)
	}
	return m.gains[len(m.gains)-1], heap.Joined - heap.Site(len(m.gains))
}

func (m *runner) gainOf(slot heap.Slot) *gain {
	if slot.Made >= heap.Joined || slot.Kind == heap.Undef {
		return nil
	}
	return m.gains[heap.Joined-slot.Made-1]
}

// way names the calls that have led to the running instruction.
func (m *runner) way() (name uint64) {
	for act := m.Running(); act != nil; act = act.Parent {
		name = mix(name, nameOf(interp.Spot{Func: act.Fn, PC: act.PC}))
	}
	return name
}

// gained is told that something which may last has grown.
func (m *runner) gained() {
	if user := m.user(); m.concerns(user.Fn) {
		m.note(1)
		m.gainEvents = append(m.gainEvents, m.Current().Made[len(m.Current().Made)-1])
	}
}

// fetch is the element that an instruction is about to write, with the date that the write would wipe out.
type fetch struct {
	loc  heap.Loc
	made heap.Site
}

func (m *runner) Fetched(element heap.Loc, appended bool) {
	array := m.Get(element.Cell)
	slot := array.Slots[element.At]
	if m.fetched = (fetch{element, slot.Made}); m.jobFrame() == nil {
		return
	}
	var key label
	if !appended {
		key = m.of(array.Keys[element.At])
		isAbsent := slot.Kind == heap.Null && slot.Made == 0 || slot.Found && m.TypesHere(slot.Value)&heap.TNull != 0
		if !key.isNew() {
			m.dropIfKeyWasThere(array, element.At)
			return
		} else if !isAbsent {
			return
		}
		m.Drop(m.Swap(element, heap.Nil))
	}
	g, made := m.newGain(key)
	if g.isAppended, m.fetched.made = appended, made; !appended && !interp.IsModel(m.Running().Fn) {
		g.step = m.reached
	}
	m.EditSlots(element.Cell).Slots[element.At].Made = m.fetched.made
	for _, before := range factsOf(m.Current()).unsets {
		m.idleUnsets[before.way] = m.idleUnsets[before.way] || before.key == key.name
	}
	if !m.isLocal() {
		m.gained()
	}
}

// dropIfKeyWasThere ends a path that took a key to be missing, and has since learnt that it is one of those which earlier jobs have added.
func (m *runner) dropIfKeyWasThere(array *heap.Cell, at int32) {
	if m.pass == 1 || array.Keys[at].Kind != heap.Symbol || array.Slots[at].Found || array.Slots[at].Kind == heap.Null {
		return
	}
	for i, slot := range array.Slots {
		if key := array.Keys[i]; slot.Found && m.TypesHere(slot.Value).Only(heap.TNull) && key.N > m.began.symbol && m.given(key).isNew() && !m.of(key).isNew() {
			m.Current().Flow = interp.Dead
		}
	}
}

// isLocal reports whether the running instruction changes an array that only a variable of a passing call holds.
func (m *runner) isLocal() bool {
	act := m.Running()
	in := &act.Fn.Code[act.PC]
	if in.Op == ir.Call || in.C < ir.FirstVar || in.C >= act.Fn.FirstTemp() || m.lasts(act.Frame) || !flow.AreElements(act.Fn.Steps(act.PC)) {
		return false
	}
	v := m.At(m.Slot(in.C))
	return v.Kind != heap.Ref && m.CellOf(v) != nil && !m.CellOf(v).IsObject()
}

// lasts reports whether the slots of a cell may be there in the next job too.
func (m *runner) lasts(id heap.ID) bool {
	c := m.Get(id)
	if c.Sort != heap.Frame {
		return !c.IsObject() || id <= m.began.cell || c.Has(heap.Symbolic)
	}
	for act := m.jobFrame(); act != nil; act = act.Parent {
		if act.Frame == id {
			return true
		}
	}
	return false
}

func (m *runner) Stored(loc heap.Loc, old heap.Value) {
	act, c := m.Running(), m.Get(loc.Cell)
	in := &act.Fn.Code[act.PC]
	if loc.At < 0 || int(loc.At) >= len(c.Slots) || c.Slots[loc.At].Kind == heap.Undef {
		m.removed(loc)
		return
	}
	if in.Op == ir.Assign && m.jobFrame() == nil && m.register(act.PC, []heap.Value{m.At(loc)}) {
		return
	}
	v, isElement := m.Deref(m.At(loc)), c.Sort == heap.Plain && !c.IsObject()
	object := m.CellOf(v)
	if object != nil && object.IsObject() && !object.Has(heap.Symbolic) {
		m.note(0)
	}
	if m.jobFrame() == nil || in.Op == ir.Global || in.Op == ir.Static {
		return
	}
	if in.Op == ir.Modify && !v.Known() {
		m.relabel(v, m.modified(in, old))
	}
	if _, ok := m.firstCounts[m.Payload(loc)]; !ok && m.pass == 1 && v.Kind != heap.Pointer && m.Deref(old).Kind <= heap.Float {
		m.firstCounts[m.Payload(loc)] = m.counting(m.Deref(old), label{}).drift
	}
	m.noteLeftInInput(in, v)
	m.noteUnnamedWrite(in)
	lasts := m.lasts(loc.Cell) && (!isElement || !m.isLocal())
	if lasts && m.pass == 1 && !interp.IsModel(act.Fn) {
		m.written[loc.Cell] = true
	}
	switch {
	case isElement && in.Op == ir.Call: // array_push()
		_, m.EditSlots(loc.Cell).Slots[loc.At].Made = m.newGain(label{})
		m.gained()
	case isElement && loc == m.fetched.loc && m.fetched.made < heap.Joined:
		m.EditSlots(loc.Cell).Slots[loc.At].Made = m.fetched.made
	case m.dateElements(v, lasts):
		m.gained()
	case lasts && m.holdsGains(old, 0) && !m.given(v).isLonger:
		m.note(-1)
	case lasts && object != nil && object.IsObject() && c.Sort != heap.Frame && !isElement && m.mayLink(loc.Cell, v, old):
		m.gained()
	}
	if lasts && m.dateText(m.Payload(loc), old) {
		m.gained()
	}
}

// mayLink reports whether an object that takes another's place makes a chain longer: it holds that one, or an earlier job's object holds it.
func (m *runner) mayLink(owner heap.ID, v, old heap.Value) bool {
	before := m.Deref(old).ID
	return before != 0 && before != v.ID && m.Reaches(v.ID, before) || owner > m.setUp && m.Get(owner).IsObject() && !m.Get(owner).Has(heap.Symbolic)
}

// modified returns the label of what `place op= value`, ++ or -- has made.
func (m *runner) modified(in *ir.Instr, old heap.Value) label {
	step := label{name: m.given(heap.IntValue(1)).name, tally: tally{drift: 1}}
	if in.B != ir.None {
		step = m.operand(in.B)
	}
	return m.operate(syntax.Op(in.X&^ir.Post), m.counting(m.Deref(old), m.of(old)), step)
}

// dateText reports whether a string that has been stored is the one before it with more, and dates that part.
func (m *runner) dateText(loc heap.Loc, old heap.Value) bool {
	v := m.At(loc)
	l := m.given(v)
	if before := m.Deref(old); v.Kind == heap.String {
		l.isLonger = before.S != "" && len(v.S) > len(before.S) && (strings.HasPrefix(v.S, before.S) || strings.HasSuffix(v.S, before.S))
	}
	if !l.isLonger || !m.TypesOf(v).Only(heap.TString) {
		return false
	}
	part, _ := m.newGain(l.few())
	part.key.source = l.source
	grows := len(l.parts) > 0
	l.parts, l.isLonger = append(slices.Clip(l.parts), part), false
	if v.Kind == heap.String {
		m.Drop(m.Replace(loc, m.NewSymbol(heap.TString)))
	}
	m.relabel(m.At(loc), l)
	return grows
}

// dateElements dates those that an array has got without a write of their own, from a literal, a spread or a merge.
// It reports whether an array that is put where it lasts has any of this job's.
func (m *runner) dateElements(v heap.Value, lasts bool) (hasGained bool) {
	c := m.CellOf(v)
	if c == nil || c.IsObject() || c.Has(heap.Immutable) || m.Running().Fn.Code[m.Running().PC].C != ir.ThisSlot && !lasts {
		return false
	}
	for at, slot := range c.Slots {
		if g := m.gainOf(slot); g != nil || slot.Kind == heap.Undef {
			hasGained = hasGained || g != nil && g.pass == m.pass
			continue
		}
		key := m.of(c.Keys[at])
		if isListed := c.Keys[at].Kind == heap.Int || c.Keys[at].Types == heap.TInt; !slot.Found && (isListed || key.isNew()) {
			if isListed {
				key = label{}
			}
			_, m.EditSlots(v.ID).Slots[at].Made = m.newGain(key)
			hasGained = true
		}
	}
	return hasGained && lasts
}

// holdsGains reports whether a value has something that a job has added, in it or in the arrays and objects just under it.
func (m *runner) holdsGains(v heap.Value, depth int) bool {
	c := m.CellOf(v)
	return len(m.gainsIn(v)) > 0 ||
		c != nil && depth < 2 && slices.ContainsFunc(c.Slots, func(slot heap.Slot) bool { return slot.ID != 0 && m.holdsGains(slot.Value, depth+1) })
}

func (m *runner) Sampled() { m.learn(func(f *facts) { f.isSampled = true }) }

func (m *runner) removed(loc heap.Loc) {
	from := loc.Cell
	c := m.Get(from)
	if m.jobFrame() == nil || c.Sort == heap.Frame && !m.lasts(from) {
		return
	}
	if !m.isLocal() {
		m.note(-1)
	}
	for _, g := range m.gainsIn(heap.To(from)) {
		if loc.At < 0 && g.isSampled { // with fewer additions, this pop would have taken what an earlier job has left
			m.claims = append(m.claims, claim{m.way(), []uint64{g.write}, factsOf(m.Current()).doubts})
		}
	}
	// It was open only because nobody knew which of its keys were equal.
	if c.Sort == heap.Plain && !c.IsObject() && c.Has(heap.Open) && c.Doubt.Reason == heap.UnknownKey &&
		!slices.ContainsFunc(c.Slots, func(slot heap.Slot) bool { return slot.Kind != heap.Undef && !slot.Found }) {
		m.ForgetAll(from, heap.UnknownKey)
		m.Edit(from).Flags &^= heap.Open | heap.NonEmpty
	}
}

// noteUnnamedWrite is for $this->$name = $value, as in a method that resets every property.
func (m *runner) noteUnnamedWrite(in *ir.Instr) {
	if in.Op != ir.Assign || in.C < 0 {
		return
	}
	act := m.Running()
	if steps := act.Fn.Steps(act.PC); len(steps) == 1 && steps[0].Op == ir.StepProp && !m.Deref(m.Raw(steps[0].B)).Known() && !m.operand(steps[0].B).isNew() {
		m.mayReset(m.Raw(in.C))
	}
}

// mayReset is told that any property of an object may be given a new value.
func (m *runner) mayReset(object heap.Value) {
	if c := m.CellOf(object); c != nil && c.IsObject() {
		for at, slot := range c.Slots {
			if m.holdsGains(slot.Value, 1) {
				m.Forget(heap.Loc{Cell: m.Deref(object).ID, At: int32(at)}, heap.Dynamic)
			}
		}
	}
}
