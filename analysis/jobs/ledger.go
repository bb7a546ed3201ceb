package jobs

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// ledger records what the passes add and remove.
type ledger struct {
	events        []event // a path's Made are positions in this
	numbers       map[event]int32
	sites         map[int32]heap.Site // by event: when it last happened
	ends          []mark              // of the passes so far
	gains         map[heap.Site]bool  // the writes under a new key
	ignored       map[heap.Site]bool  // and those that cannot go on without end
	keys          map[int64]heap.Site // by symbol: the write under it, or zero for one of a fixed set
	fixed         map[heap.Site]bool  // those under a key from a fixed set
	looped        map[heap.Site]bool  // and those in a loop inside the job
	present       map[int64]bool      // the symbols that were keys before this run wrote under them
	fixedWrites   map[int32]bool      // by placeKey
	strings       map[holder]bool
	trimmed       map[heap.Value]bool
	gates         []gate
	counters      []count
	gainedIn      []holds.Stake
	gainedStatics []string
	certain       map[heap.Site]bool // the writes under a key that a counter gives
	gainedInTable bool
	lastingGains  int
	capped        map[int32]bool // by placeKey
	bounded       map[holder]bool
	sometimes     map[holder]bool // some pass added nothing
	grown         []*Growth
}

func newLedger() ledger {
	return ledger{
		numbers: map[event]int32{}, sites: map[int32]heap.Site{}, gains: map[heap.Site]bool{}, ignored: map[heap.Site]bool{}, keys: map[int64]heap.Site{},
		present: map[int64]bool{}, looped: map[heap.Site]bool{}, capped: map[int32]bool{}, fixed: map[heap.Site]bool{}, certain: map[heap.Site]bool{}, fixedWrites: map[int32]bool{}, strings: map[holder]bool{}, trimmed: map[heap.Value]bool{}, bounded: map[holder]bool{}, sometimes: map[holder]bool{},
	}
}

// holder is a slot, or else a table that is not in the heap.
type holder struct {
	loc      heap.Loc
	property string // in place of a position, which differs from path to path in an unknown object
	table    string
}

func (m *runner) holderAt(loc heap.Loc) holder {
	if c := m.Get(loc.Cell); c.IsObject() && int(loc.At) < len(c.Keys) {
		return holder{loc: heap.Loc{Cell: loc.Cell}, property: c.Keys[loc.At].S}
	}
	return holder{loc: loc}
}

// slotOf returns where a holder is on this path.
func (m *runner) slotOf(h holder) (loc heap.Loc, exists bool) {
	c := m.Get(h.loc.Cell)
	if c != nil && h.property != "" {
		h.loc.At = int32(slices.IndexFunc(c.Keys, func(key heap.Value) bool { return key.S == h.property }))
	}
	return h.loc, c != nil && h.loc.At >= 0
}

// event is something that a path has done. It has a holder if the heap does not show it: for a string or a table.
type event struct {
	spot   interp.Spot
	holder holder
	change int
	past   *history // of the passes before, in the event that starts one
}

// count is a slot that a job has added a number to, with what it held before.
type count struct {
	loc   heap.Loc
	first heap.Value
}

type mark struct {
	id   heap.ID
	site heap.Site
}

// gate is a test of a size or a counter. What it guards happens only so many times.
type gate struct {
	frame   heap.ID
	pc, end int32
	leaves  bool
}

// note keeps this path apart from those that have not done the same.
func (m *runner) note(e event, change int) {
	user := m.Act
	for user.Parent != nil && interp.IsModel(user.Fn) {
		user = user.Parent
	}
	e.spot, e.change = interp.Spot{Func: user.Fn, PC: user.PC}, change
	number, ok := m.numbers[e]
	if !ok {
		number = int32(len(m.events))
		m.numbers[e], m.events = number, append(m.events, e)
	}
	st := m.State
	mix := func(n int32) { st.Shape = (st.Shape ^ uint64(n+1) ^ st.Shape>>29) * 0x9E3779B97F4A7C15 }
	mix(number)
	for caller := user.Parent; caller != nil && change > 0; caller = caller.Parent {
		mix(caller.PC)
	}
	if change != 0 {
		st.Made, m.sites[number] = append(st.Made, number), m.Now()
		st.Linked, st.Cuts = st.Linked+int32(max(change, 0)), st.Cuts+int32(max(-change, 0))
	}
}

// isOld reports whether a cell was there before the pass that is under way.
func (m *runner) isOld(id heap.ID) bool { return len(m.ends) > 0 && id <= m.ends[len(m.ends)-1].id }

func identityOf(v heap.Value) heap.Value { return heap.Value{Kind: v.Kind, ID: v.ID, N: v.N, S: v.S} }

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
	target := m.Payload(loc)
	v := m.At(target)
	if in.Op == ir.Assign || in.Op == ir.Modify {
		m.spreadTaint(in, target, old)
	}
	if cell := m.CellOf(v); cell != nil && cell.IsObject() && !cell.Has(heap.Symbolic) {
		m.note(event{}, 0)
		m.kept[m.Deref(v).ID] = m.kept[m.Deref(v).ID] || c.Sort != heap.Frame && (m.lasts(loc.Cell) || c.Sort == heap.Plain && !c.IsObject() && in.C == ir.ThisSlot)
	}
	switch isElement := c.Sort == heap.Plain && !c.IsObject(); {
	case m.jobFrame() == nil || in.Op == ir.Global || in.Op == ir.Static:
	case in.Op == ir.Modify && syntax.Op(in.X&^ir.Post) == syntax.Concat && !isElement || in.Op == ir.Assign && m.extendsString(in):
		if !m.isGated() && m.lasts(target.Cell) && (m.job != nil || m.taintOf(act, in.B, act.PC)&input != 0) {
			m.gained(event{holder: m.holderAt(target)})
		}
	case isElement || in.Op == ir.Assign && c.IsObject() && len(act.Fn.Steps(act.PC)) > 0 && !c.Keys[loc.At].Known():
		m.storedElement(loc, in, old)
	default:
		m.storedWhole(target, v, old)
	}
}

func (m *runner) spreadTaint(in *ir.Instr, loc heap.Loc, old heap.Value) {
	act := m.Act
	t, pass := m.taintOf(act, in.B, act.PC), m.pass
	if op := syntax.Op(in.X &^ ir.Post); in.Op == ir.Assign && m.taintOfSelf(in) == 0 {
		m.assigned[loc] = pass
	} else if last, ok := m.assigned[loc]; (in.Op == ir.Assign || op == syntax.Add) && m.jobFrame() != nil && (!ok || last < pass) && m.lasts(loc.Cell) && !isDepth(act.Fn, act.PC) {
		if t |= counter; !slices.ContainsFunc(m.counters, func(c count) bool { return c.loc == loc }) {
			m.counters = append(m.counters, count{loc, identityOf(old)})
		}
	} else if in.Op == ir.Modify && op == syntax.Concat {
		t |= size
	}
	if m.slots[loc] |= t; in.C == ir.None {
		m.slots[heap.Loc{At: placeKey(act.Fn, act.PC)}] |= t
	}
	if t&input != 0 && m.Get(loc.Cell).IsObject() {
		m.taintObject(loc.Cell)
	}
	if slot := in.C; slot >= ir.FirstVar && slot < act.Fn.FirstTemp() && act.Fn.Code[act.PC+1].Op == ir.StepDim {
		m.slots[m.Payload(m.Slot(slot))] |= t &^ counter
	}
}

// isDepth reports whether the function that adds to a place also subtracts from it.
func isDepth(fn *ir.Func, pc int32) bool {
	for at := range int32(len(fn.Code)) {
		if in := &fn.Code[at]; in.Op == ir.Modify && syntax.Op(in.X&^ir.Post) == syntax.Sub && placeKey(fn, at) == placeKey(fn, pc) {
			return true
		}
	}
	return false
}

// lasts reports whether the slots of a cell may be there in the next job too.
func (m *runner) lasts(id heap.ID) bool {
	c := m.Get(id)
	if c.Sort != heap.Frame {
		return c.Sort != heap.Plain || c.IsObject() && (id <= m.setUp || m.isOld(id) || c.Has(heap.Symbolic))
	}
	for act := m.jobFrame(); act != nil; act = act.Parent {
		if act.Frame == id {
			return true
		}
	}
	return false
}

// taintOfSelf returns counter for $n = $n + 1.
func (m *runner) taintOfSelf(in *ir.Instr) taint {
	if sum := m.operationOnItself(in); sum != nil && syntax.Op(sum.X) == syntax.Add && ir.IsConst(sum.C) {
		return counter
	}
	return 0
}

func (m *runner) extendsString(in *ir.Instr) bool {
	operation := m.operationOnItself(in)
	return operation != nil && syntax.Op(operation.X) == syntax.Concat
}

// operationOnItself returns the operator of an assignment whose leftmost operand is the place that it assigns to, or nil.
func (m *runner) operationOnItself(in *ir.Instr) *ir.Instr {
	fn, pc := m.Act.Fn, m.Act.PC
	operation, at := definition(fn, in.B, pc)
	for left := operation; left != nil && left.Op == ir.Binary; {
		o := left.B
		if left, at = definition(fn, o, at); o == in.C && o < fn.FirstTemp() && len(fn.Steps(pc)) == 0 ||
			left != nil && left.Op == ir.Read && left.C == in.C && slices.EqualFunc(fn.Steps(at), fn.Steps(pc), isSameStep) {
			return operation
		}
	}
	return nil
}

func isSameStep(a, b ir.Instr) bool { return a.Op == b.Op && a.B == b.B && a.C == b.C }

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
	if m.isGated() && !interp.IsModel(m.Act.Fn) { // a cap on each part of a holder is one on the whole
		start, end := statementAround(m.Act.Fn, m.Act.PC)
		for pc := start; pc < end; pc++ {
			if op := m.Act.Fn.Code[pc].Op; op == ir.Send || op == ir.Unset {
				m.capped[placeKey(m.Act.Fn, pc)] = true
			}
		}
	}
	for _, slot := range c.Slots { // how often an inner loop adds is not known, so a pop may match it
		m.ignored[slot.Made] = m.ignored[slot.Made] || in.Op == ir.Call && m.looped[slot.Made]
	}
	if in.Op == ir.Unset && c.Len == 0 && !c.IsObject() && m.dimensions() > 1 { // what lies under a new key has only what this job put there
		m.Edit(loc.Cell).Flags &^= heap.Open | heap.NonEmpty
	}
}

func (m *runner) unsetsStrangeKey(old heap.Value) bool {
	steps := m.Act.Fn.Steps(m.Act.PC)
	if len(steps) == 0 || steps[len(steps)-1].Op != ir.StepDim {
		return false
	}
	o := steps[len(steps)-1].B
	key := m.KeyOf(m.Raw(o))
	if _, isWritten := m.keys[key.N]; key.Kind != heap.Symbol || isWritten || m.taintOf(m.Act, o, m.Act.PC)&input == 0 {
		return false
	}
	m.present[key.N] = old.Kind != heap.Undef
	return true
}

func (m *runner) ignoreGains(array *heap.Cell) {
	for at, slot := range array.Slots {
		if keyed := m.keys[array.Keys[at].N]; keyed > 0 && array.Keys[at].Kind == heap.Symbol {
			m.ignored[keyed] = true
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

func (m *runner) storedElement(loc heap.Loc, in *ir.Instr, old heap.Value) {
	act, isNew := m.Act, in.Op == ir.Call
	for _, step := range act.Fn.Steps(act.PC) {
		if step.Op != ir.StepDim && (step.Op != ir.StepProp || ir.IsConst(step.B)) {
			isNew = false
			continue
		}
		t := m.taintOf(act, step.B, act.PC)
		varies := step.B == ir.None || t != 0
		m.certain[m.Now()] = m.certain[m.Now()] || t&counter != 0
		key := m.KeyOf(m.Raw(step.B))
		if varies = varies && (key.Kind != heap.Symbol || !m.present[key.N]); key.Kind == heap.Symbol && varies && !m.isGated() {
			m.keys[key.N] = m.Now()
		} else if key.Kind == heap.Symbol {
			m.keys[key.N] = 0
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
		m.stamp(slot.Value)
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
	if m.CellOf(v) == nil || m.trimmed[identityOf(v)] {
		m.bounded[m.holderAt(loc)] = true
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

// gained is told that a slot may have grown, so that whatever may empty it is followed from now on.
func (m *runner) gained(e event) {
	m.note(e, 1)
	m.lastingGains++
	for act := m.Act; act != nil; act = act.Parent {
		start, end := statementAround(act.Fn, act.PC)
		for pc := start; pc < end; pc++ {
			in := &act.Fn.Code[pc]
			switch name, isStatic := staticNamedBy(act.Fn, in); {
			case isStatic:
				m.watchStatic(name)
			case in.Op == ir.StepProp && ir.IsConst(in.B):
				m.watch(holds.NameOf(act.Fn.Const(in.B).S))
			case in.Op >= ir.Assign && in.Op <= ir.Send && in.C >= ir.FirstVar && m.At(heap.Loc{Cell: act.Frame, At: in.C}).Kind == heap.Ref:
				if m.watch(holds.Hidden); isStaticVariable(act.Fn, in.C) {
					m.watchStatic(act.Fn.VarName(in.C))
				}
			}
		}
		if !interp.IsModel(act.Fn) {
			break
		}
	}
}

func (m *runner) watchStatic(name string) {
	if !slices.Contains(m.gainedStatics, name) {
		m.gainedStatics = append(m.gainedStatics, name)
	}
}

func stakeIn(property holds.Name) holds.Stake {
	const anywhere = holds.InStatics - 1
	return holds.Stake{Reach: anywhere, Property: property}
}

func (m *runner) watch(property holds.Name) {
	if stake := stakeIn(property); !slices.Contains(m.gainedIn, stake) {
		m.gainedIn = append(m.gainedIn, stake)
	}
}

func statementAround(fn *ir.Func, pc int32) (start, end int32) {
	for start = pc; start > 0 && fn.Code[start-1].Op != ir.Stmt; {
		start--
	}
	for end = pc + 1; int(end) < len(fn.Code) && fn.Code[end].Op.IsStep(); {
		end++
	}
	return start, end
}

// hasGained reports whether an array has an entry that a job has put there.
func (m *runner) hasGained(v heap.Value) bool {
	c := m.CellOf(v)
	return c != nil && !c.IsObject() && slices.ContainsFunc(c.Slots, func(slot heap.Slot) bool {
		return slot.Kind != heap.Undef && !slot.Found && slot.Made > 0 && (m.gains[slot.Made] || m.ignored[slot.Made] || m.passOf(slot.Made) > 1 || m.pass > 1 && m.passOf(slot.Made) == 1)
	})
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

			if does := m.facts.Summary(destructor.Func).Does; does&holds.ClearsStatic != 0 || does&holds.Writes != 0 && m.mayRemove(destructor.Func) {
				return true
			}
		}
	}
	return false
}
