package interp

import (
	"context"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// Found is what a ring search of one function has found.
type Found struct {
	Rings  []*Ring
	Broken [][]Spot // the stores that closed a ring that was gone again wherever the function ended
	Copies []*Copy
	Err    error
}

// IsEmpty reports whether the search ended and found nothing.
func (f Found) IsEmpty() bool {
	return f.Rings == nil && f.Broken == nil && f.Copies == nil && f.Err == nil
}

// search is the state of a ring search.
type search struct {
	Found
	closed      [][]Spot
	separating  []*separation
	last        int32 // the root's last instruction that can start anything
	thorough    bool
	this        heap.ID
	unbounded   bool
	copiedAt    []int32 // the root's instructions that have lately separated an array
	lastWrite   heap.Site
	nthWrite    int                // of the arrays that the write at lastWrite has gone through
	copiesAgain bool               // one did on two passes, so more passes may show it copying its own copies
	inputs      []heap.ID          // of the call that the root is making
	oneInput    map[heap.Site]bool // the stores that closed a ring to which at most one of those leads
	loops       [][2]int32         // of the root
}

// A ring search is given more steps for a small function than for each instruction of a large one.
const (
	searchBudget        = 500
	searchStepsPerInstr = 12
)

// Search looks for the rings and the copies in loops that some path of a function really makes.
// It leaves out those that a callee makes by itself, unless thorough.
func Search(ctx context.Context, world World, fn *ir.Func, thorough bool) Found {
	if fn.Code == nil {
		return Found{}
	}
	last := int32(len(fn.Code))
	if !thorough {
		if last = max(fn.Flow().Last, lastCopyingCall(world, fn)); last < 0 {
			return Found{}
		}
	}
	s := &search{last: last, thorough: thorough}
	for pc := 0; fn.Traits&ir.HasLoop != 0 && pc < len(fn.Code); pc++ {
		if in := &fn.Code[pc]; in.Op == ir.Loop {
			s.loops = append(s.loops, [2]int32{in.C, int32(pc)})
		}
	}
	s.Err = start(ctx, world, fn, func(m *Machine) {
		m.search, m.shared.Presume, m.paths = s, true, maxSearchPaths
		m.budget = searchBudget + searchStepsPerInstr*len(fn.Code)
	}, func(m *Machine) { m.search = nil })
	for _, chain := range s.closed {
		if !slices.ContainsFunc(s.Rings, func(r *Ring) bool { return slices.Equal(r.Closer, chain) }) {
			s.Broken = append(s.Broken, chain)
		}
	}
	for _, separation := range s.separating {
		if separation.repeated && !separation.spared {
			s.Copies = append(s.Copies, &separation.Copy)
		}
	}
	return s.Found
}

// lastCopyingCall returns the end of the last loop that calls a method which may take a property
// into a variable, grow it and store it back, or -1.
func lastCopyingCall(world World, fn *ir.Func) int32 {
	last, top, end := int32(-1), int32(len(fn.Code)), int32(0)
	for pc := int32(len(fn.Code)) - 1; fn.Traits&ir.HasLoop != 0 && pc >= 0 && last < 0; pc-- {
		switch in := &fn.Code[pc]; {
		case in.Op == ir.Loop && pc < top:
			top, end = in.C, pc
		case pc >= top && in.Op == ir.InitMethod && ir.IsConst(in.C):
			world.Uses.addName(fn.Lower(in.C))
			if methods := world.Index.MethodsNamed(fn.Lower(in.C)); slices.ContainsFunc(methods[:min(len(methods), maxCandidates)], mayCopyProperty) {
				last = end
			}
		}
	}
	return last
}

func mayCopyProperty(fn *ir.Func) bool {
	const needed = ir.WritesLocalArray | ir.StoresValue | ir.UsesThis
	return fn.Traits&needed == needed && len(fn.Code) < maxFollowedSize
}

func onlyComputes(fn *ir.Func) bool {
	return fn.Traits&(ir.ClearsValue|ir.StoresValue|ir.MakesCalls|ir.IsGenerator) == 0 &&
		!slices.ContainsFunc(fn.Captures, func(c ir.Capture) bool { return c.ByRef })
}

// mix records that this path has done something that others may not have.
func (m *Machine) mix(id heap.ID) {
	h := m.st.shape ^ uint64(m.act.pc)<<32 ^ uint64(m.act.fn.Start)<<8 ^ uint64(m.act.depth)
	if c := m.Get(id); c != nil && c.Has(heap.Symbolic) && c.Meta != nil {
		h ^= uint64(id) << 48
	}
	m.st.shape = (h ^ h>>29) * 0x9E3779B97F4A7C15
}

// carriesLink reports whether v is, or holds, something that this run has made or linked.
func (m *Machine) carriesLink(v heap.Value, depth int) bool {
	if v = m.Deref(v); v.Kind != heap.Pointer {
		return false
	}
	c := m.Get(v.ID)
	if c.IsObject() && (!c.Has(heap.Symbolic) || v.ID == m.search.this && depth > 0) || c.Sort == heap.Frame {
		return true
	}
	return m.holdsLink(c, depth)
}

func (m *Machine) holdsLink(c *heap.Cell, depth int) bool {
	if depth > 3 || c.Has(heap.Immutable) {
		return false
	}
	for i := range c.Slots[:min(len(c.Slots), 32)] {
		slot := &c.Slots[i]
		held := m.cell(slot.Value)
		if held != nil && (!slot.Found && held.Probable()&heap.TObject != 0 && (c.IsObject() || held.IsObject()) || m.carriesLink(slot.Value, depth+1)) {
			return true
		}
	}
	return false
}

// noteChoice keeps paths apart that have put different objects in a variable or a temporary.
func (m *Machine) noteChoice(v heap.Value) {
	if m.search != nil && v.ID != 0 && m.carriesLink(v, 1) {
		m.mix(m.Deref(v).ID)
	}
}

// noteLink is told of each write to a place.
func (m *Machine) noteLink(loc heap.Loc, old heap.Value) {
	var v heap.Value
	if loc.At >= 0 {
		v = m.At(loc)
	}
	holder := loc.Cell
	if v.Kind == heap.Ref && m.Get(loc.Cell).Slots[loc.At].Made != m.Now() { // it was written through
		holder, v = v.ID, m.Deref(v)
	}
	if m.Get(holder).Sort == heap.Frame && (holder != m.act.frame || m.act.owner == 0) {
		if m.noteChoice(v); len(m.st.closers) > 0 && old.ID != 0 {
			m.mix(0)
		}
		return
	}
	target := m.cell(v)
	links := v.Kind == heap.Ref || target != nil && (target.Probable()&heap.TObject != 0 && !target.Has(heap.Symbolic) ||
		target.IsObject() || target.Meta != nil || m.carriesLink(v, 1))
	if links || old.ID != 0 && (len(m.st.closers) > 0 || m.carriesLink(old, 1)) {
		m.mix(m.Deref(v).ID)
	}
	if links {
		m.st.links++
	}
	if v.ID != 0 && m.ReachesSoon(v.ID, holder) {
		m.st.closers = append(m.st.closers, m.Now())
		m.noteInputs(holder)
		if chain := m.Chain(m.Now()); !slices.ContainsFunc(m.search.closed, func(seen []Spot) bool { return slices.Equal(seen, chain) }) {
			m.search.closed = append(m.search.closed, chain)
		}
	} else if v.ID == 0 && len(m.st.closers) > 0 && loc.At >= 0 {
		m.cutAliases(loc)
	}
}

func (m *Machine) noteInputs(member heap.ID) {
	leading := 0
	for _, id := range m.search.inputs {
		if m.ReachesSoon(id, member) {
			leading++
		}
	}
	if m.search.oneInput == nil {
		m.search.oneInput = map[heap.Site]bool{}
	}
	m.search.oneInput[m.Now()] = leading <= 1 && len(m.Chain(m.Now())) > 1 && m.root.fn.Code[m.root.pc].Op == ir.Call
}

// noteCall records what the root gives to a call.
func (s *search) noteCall(c *invocation) {
	s.inputs = append(s.inputs[:0], c.receiver.ID)
	for _, arg := range c.args {
		s.inputs = append(s.inputs, arg.ID)
	}
}

func (m *Machine) rootIsInLoop() bool {
	return slices.ContainsFunc(m.search.loops, func(l [2]int32) bool { return l[0] <= m.root.pc && m.root.pc < l[1] })
}

// cutAliases forgets the links that clearing a property of an unknown object may have cut.
func (m *Machine) cutAliases(cleared heap.Loc) {
	object := m.Get(cleared.Cell)
	if !object.Has(heap.Symbolic) || !object.IsObject() || object.Meta != nil || cleared.Cell == m.search.this {
		return
	}
	key := object.Keys[cleared.At]
	m.Each(func(id heap.ID, c *heap.Cell) {
		if at := c.Find(key); id != cleared.Cell && c.IsObject() && at >= 0 && c.Slots[at].ID != 0 && !c.Slots[at].Found && mayBeSame(object, c) {
			m.Forget(heap.Loc{Cell: id, At: at}, heap.Alias)
		}
	})
}

// presumeCall applies a call that a ring search does not follow. It never makes a link, but it may cut one.
func (m *Machine) presumeCall(c *invocation) {
	if c.fn != nil && !c.overridden && c.fn.Traits&(ir.ClearsValue|ir.MakesCalls|ir.StoresValue) == 0 {
		return
	}
	if c.fn == nil && (c.closure || c.name == "") {
		m.Expose(c.receiver, heap.UnknownCall)
	}
	m.doubtLinks(c.receiver, 0)
	for _, arg := range c.args {
		m.doubtLinks(arg, 0)
	}
}

// doubtLinks forgets the links of an object that code which is given it could cut.
func (m *Machine) doubtLinks(v heap.Value, depth int) {
	c := m.cell(v)
	if c == nil || depth > 1 {
		return
	}
	id := m.Deref(v).ID
	if c.IsObject() && !c.Has(heap.Open|heap.Sealed) && (len(c.Keys) == 0 || isUserProperty(c, len(c.Keys)-1)) {
		m.Edit(id).Flags |= heap.Open
	}
	for at, slot := range c.Slots {
		held := m.Get(slot.ID)
		switch {
		case m.Get(id) == nil || at >= len(m.Get(id).Slots):
		case held == nil || held.Has(heap.Immutable): // a default or a flag, which the callee may have set
			if c.IsObject() && !c.Has(heap.Sealed) && !slot.Found && isUserProperty(c, at) {
				m.Forget(heap.Loc{Cell: id, At: int32(at)}, heap.UnknownCall)
			}
		case !c.IsObject() || isClosure(c):
			m.doubtLinks(slot.Value, depth+1)
		case (!slot.Found || m.holdsLink(held, 1)) && m.mayBeCut(c, c.Keys[at].S):
			m.Forget(heap.Loc{Cell: id, At: int32(at)}, heap.UnknownCall)
		}
	}
}

// isUserProperty is false for the slots in which a built-in class keeps its own state.
func isUserProperty(object *heap.Cell, at int) bool {
	class := classOf(object)
	return class == nil || !class.Native || at < len(class.Layout) && class.Layout[at].Owner.Builtin == nil
}
