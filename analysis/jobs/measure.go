package jobs

import (
	"cmp"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// history says, for each holder of one path, which passes have left something in it. A pass is a bit.
type history struct {
	passes map[holder]uint8
}

// reading is a holder as it is at the end of a pass.
type reading struct {
	holder
	loc    heap.Loc
	passes uint8
	site   heap.Site // of the newest entry
	entry  heap.Value
	way    []heap.Loc // from a variable or a static down to it
}

// passOf returns the pass in which something happened. What came before the loop counts as the first.
func (m *runner) passOf(site heap.Site) int {
	pass, _ := slices.BinarySearchFunc(m.ends, site, func(end mark, site heap.Site) int { return int(end.site - site) })
	return pass + 1
}

func (m *runner) passOfCell(id heap.ID) int {
	pass, _ := slices.BinarySearchFunc(m.ends, id, func(end mark, id heap.ID) int { return int(end.id - id) })
	return pass + 1
}

// endPass looks at what each path has left, and returns those on which something is still growing.
func (m *runner) endPass(group []*interp.State) (next []*interp.State) {
	growing := map[holder]bool{}
	var ended []*history
	slices.SortStableFunc(group, func(a, b *interp.State) int { return interest(b) - interest(a) })
	wanted := uint8(1<<m.pass-1) & allPasses
	for _, st := range group {
		if m.Use(st); m.runWhatWasLeft() && m.job == nil { // with no job in sight, any kernel may be the one that runs it
			m.resetServices()
		}
		if m.State.Flow != interp.Running {
			continue
		}
		past, now, isNeeded := m.pastOf(m.State), &history{map[holder]uint8{}}, len(next) == 0 || m.pass == 1 && len(next) < maxPaths
		for _, r := range m.read(past) {
			now.passes[r.holder] = r.passes
			isGrowing := r.passes&wanted == wanted && r.passes>>(m.pass-1) != 0 && !m.holdsOneObject(r)
			if isGrowing && !growing[r.holder] && (m.pass == 1 || !m.isRuledOut(r)) {
				growing[r.holder], isNeeded = true, true
				m.watch(r)
				if m.pass == passes {
					m.grown = append(m.grown, m.describe(r))
				}
			}
		}
		for h, had := range past.passes {
			m.bounded[h] = m.bounded[h] || m.pass > 2 && had&^now.passes[h] != 0 && (h.table != "" || m.Get(h.loc.Cell) != nil)
			m.sometimes[h] = m.sometimes[h] || now.passes[h]>>(m.pass-1) == 0
		}
		if ended = append(ended, now); isNeeded {
			next = append(next, m.startPass(now))
		}
	}
	for h := range growing { // a path that has never added is behind a switch
		m.sometimes[h] = m.sometimes[h] || slices.ContainsFunc(ended, func(now *history) bool { return now.passes[h] == 0 })
	}
	m.passBegan = m.Work
	m.ends = append(m.ends, mark{m.Last(), m.Now()})
	if m.pass++; m.pass > passes || len(growing) == 0 && m.pass > 2 || m.Spent() {
		m.finished = !m.Spent()
		return nil
	}
	return next
}

// holdsOneObject reports whether a holder still has the object that an earlier pass made. What grows inside that has a holder of its own.
func (m *runner) holdsOneObject(r reading) bool {
	c := m.CellOf(r.entry)
	return c != nil && c.IsObject() && m.At(r.loc) == r.entry && m.passOfCell(r.entry.ID) < m.pass
}

// isRuledOut reports whether further passes could not make a finding of a holder.
func (m *runner) isRuledOut(r reading) bool {
	if chain := m.Chain(r.site); len(chain) > 0 && !m.concerns(chain[len(chain)-1].Func) {
		return true
	}
	if m.bounded[r.holder] || m.unfollowed == nil || !m.partial {
		return m.bounded[r.holder]
	}
	g := m.describe(r)
	return g != nil && m.mayBeRemovedUnseen(g)
}

func (m *runner) pastOf(st *interp.State) *history {
	for _, number := range st.Made {
		if past := m.events[number].past; past != nil {
			return past
		}
	}
	return &history{}
}

func (m *runner) startPass(past *history) *interp.State {
	number := int32(len(m.events))
	m.events = append(m.events, event{past: past})
	m.State.Links = interp.Links{Shape: uint64(number), Made: []int32{number}}
	for _, counter := range m.counters {
		c := m.Get(counter.loc.Cell)
		if c != nil && int(counter.loc.At) < len(c.Slots) && identityOf(m.At(counter.loc)) != counter.first { // a depth goes down again
			m.widen(counter.loc)
		}
	}
	return m.State
}

// read returns every holder that has something of a job in it.
func (m *runner) read(past *history) []reading {
	readings := m.readTables(past)
	ways, queue := map[heap.ID][]heap.Loc{}, []heap.ID{}
	add := func(id heap.ID, way []heap.Loc) {
		if _, seen := ways[id]; !seen && m.Get(id) != nil && len(m.Get(id).Slots) > 0 {
			ways[id], queue = way, append(queue, id)
		}
	}
	m.Each(func(id heap.ID, c *heap.Cell) {
		if c.Sort == heap.Holder || m.isSingleton(id) {
			add(id, nil)
		}
	})
	for act := m.Act; act != nil; act = act.Parent {
		add(act.Frame, nil)
	}
	for i := 0; i < len(queue); i++ {
		id := queue[i]
		c := m.Get(id)
		m.Work += 1 + len(c.Slots)/8
		for at, slot := range c.Slots {
			loc := heap.Loc{Cell: id, At: int32(at)}
			if slot.ID == 0 {
				continue
			}
			way := append(slices.Clip(ways[id]), loc)
			if add(slot.ID, way); (c.Sort != heap.Plain || c.IsObject()) && slot.Kind != heap.Ref {
				r := reading{holder: m.holderAt(loc), loc: loc, way: way, site: slot.Made, entry: slot.Value}
				if m.date(&r, slot.Value, false, map[heap.ID]bool{}); c.Sort == heap.Wrapper && len(way) > 1 { // references come and go
					r.holder = m.holderAt(way[len(way)-2])
					m.bounded[r.holder] = m.bounded[r.holder] || m.bounded[holder{loc: loc}]
				}
				if r.passes != 0 {
					readings = append(readings, r)
				}
			}
		}
	}
	return readings
}

// date adds the passes that have made what lies in a holder: in its arrays, and in the objects that jobs have made.
// Under a key from a fixed set, only what was itself added under a new key counts.
func (m *runner) date(r *reading, v heap.Value, underFixedKey bool, seen map[heap.ID]bool) {
	c, id := m.CellOf(v), m.Deref(v).ID
	if c == nil || seen[id] || c.Has(heap.Immutable) || c.IsObject() && (c.Has(heap.Symbolic) || m.passOfCell(id) == 1 || underFixedKey) {
		return
	}
	if seen[id] = true; c.IsObject() && (len(seen) == 1 || m.Get(r.entry.ID) != nil && m.Get(r.entry.ID).IsObject() && r.site == m.Get(r.loc.Cell).Slots[r.loc.At].Made) {
		r.passes |= 1 << (m.passOfCell(id) - 1) // a link of a chain
	}
	for at, slot := range c.Slots {
		if slot.Kind == heap.Undef || m.ignored[slot.Made] {
			continue
		}
		pass, isFixed := 0, underFixedKey
		if !c.IsObject() {
			key := keyAt(c, at)
			keyed, isKnown := m.keys[key.N]
			switch isKnown = isKnown && key.Kind == heap.Symbol; {
			case isKnown && (keyed == 0 || m.identified[key.N] != 0 && m.Get(m.identified[key.N]) == nil), m.fixed[slot.Made] && !underFixedKey:
				isFixed = true
			case isKnown && !m.isOnlyRead(slot) && !m.ignored[keyed]:
				pass, slot.Made = m.passOf(keyed), keyed
			case !slot.Found && slot.Made > 0 && (!underFixedKey || m.gains[slot.Made]):
				pass = m.passOf(slot.Made)
			}
		}
		if pass > 0 {
			if r.passes>>(pass-1) == 0 && slot.Made > 0 && (len(seen) == 1 || m.gains[slot.Made] && !m.Get(r.loc.Cell).Has(heap.Sealed)) {
				r.site, r.entry = slot.Made, slot.Value
			}
			r.passes |= 1 << (pass - 1)
		}
		if pass <= 1 || c.IsObject() {
			m.date(r, slot.Value, isFixed || pass == 1, seen)
		}
	}
}

// keyAt returns the key of a slot, or Undef in a cell that has no keys, such as a generator's frame.
func keyAt(c *heap.Cell, at int) heap.Value {
	if at < len(c.Keys) {
		return c.Keys[at]
	}
	return heap.Value{}
}

// isOnlyRead reports whether an element is one of an unknown array, that this path has seen and not changed.
func (m *runner) isOnlyRead(slot heap.Slot) bool {
	c := m.CellOf(slot.Value)
	return slot.Found && (c == nil || c.IsObject() || c.Has(heap.Open) && !slices.ContainsFunc(c.Slots, func(inner heap.Slot) bool { return !m.isOnlyRead(inner) }))
}

// readTables reads the strings and tables from a path's events.
func (m *runner) readTables(past *history) (readings []reading) {
	net := map[holder]int{}
	for h, passes := range past.passes {
		if h.table != "" || m.strings[h] {
			readings, net[h] = append(readings, reading{holder: h, passes: passes}), 0
		}
	}
	slices.SortFunc(readings, func(a, b reading) int {
		return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.property, b.property), int(a.holder.loc.Cell-b.holder.loc.Cell), int(a.holder.loc.At-b.holder.loc.At))
	})
	for _, number := range m.State.Made {
		e := m.events[number]
		if e.holder == (holder{}) {
			continue
		}
		if _, ok := net[e.holder]; !ok {
			readings = append(readings, reading{holder: e.holder})
		}
		if net[e.holder] += e.change; e.change > 0 {
			readings[slices.IndexFunc(readings, func(r reading) bool { return r.holder == e.holder })].site = m.sites[number]
		}
		m.strings[e.holder] = e.holder.table == ""
	}
	for i := range readings {
		if r := &readings[i]; net[r.holder] > 0 {
			r.passes |= 1 << (m.pass - 1)
		} else if net[r.holder] < 0 {
			m.bounded[r.holder] = true
		}
	}
	kept := readings[:0]
	for _, r := range readings {
		var exists bool
		if r.loc, exists = m.slotOf(r.holder); exists || r.table != "" {
			kept = append(kept, r)
		}
	}
	return kept
}

// growths returns what has grown in every pass, and was never seen to give up what an earlier pass had added.
func (m *runner) growths() (growths []*Growth) {
	for _, g := range m.grown {
		if g != nil && !m.bounded[g.holder] && !m.isCapped(g) && !slices.ContainsFunc(growths, func(other *Growth) bool { return slices.Equal(other.Chain, g.Chain) }) {
			g.Always = g.Always && !m.sometimes[g.holder]
			growths = append(growths, g)
		}
	}
	return growths
}

func (m *runner) isCapped(g *Growth) bool {
	write := g.Write()
	if write.Func.Code[write.PC].Op == ir.Call {
		_, init := initOf(write.Func, write.PC)
		write.PC = init + 1
	}
	if op := write.Func.Code[write.PC].Op; op != ir.Assign && op != ir.Modify && !isGivenTo(write.Func, write.PC, "array_push array_unshift") {
		return false
	}
	place := placeKey(write.Func, write.PC)
	isPool := m.popped[place] && m.looped[g.site]                         // how often an inner loop adds is not known, so the pops may match it
	isLibrarysStack := m.isLibrary(write.Func) && pops(write.Func, place) // what a failure leaves there is the library's affair
	return m.capped[place] || m.strings[g.holder] && m.rewritten[place] || isPool || isLibrarysStack || appends(g.Write()) && testsLength(write.Func, place)
}

// isReadAfter reports whether a loop's function goes on to use a variable or property, as it does one that it gathers into.
func (l *loop) isReadAfter(slot ir.Operand, property string) bool {
	fn := l.fn
	for pc := l.top; pc < l.end && slot != ir.None; pc++ {
		if call := &fn.Code[pc]; call.Op == ir.Call {
			init, _ := initOf(fn, pc)
			for i := range int(call.C) {
				if init.Op == ir.InitMethod && !isUsed(fn, pc) && variableIn(fn, argument(fn, pc, i), pc) == slot && l.writes(slot) {
					return false // the loop hands it on itself
				}
			}
		}
	}
	return slices.ContainsFunc(fn.Code[l.end:], func(in ir.Instr) bool {
		if property != "" {
			return in.Op == ir.StepProp && ir.IsConst(in.B) && fn.Const(in.B).S == property
		}
		return in.Op != ir.Stmt && in.Op != ir.Jump && in.Op != ir.Closure && (in.Op < ir.JumpIf || in.Op > ir.JumpPassed) && in.Op != ir.Call && (in.B == slot || in.C == slot) ||
			in.Op == ir.JumpIf && in.B == slot
	})
}

func (l *loop) writes(slot ir.Operand) bool {
	return slices.ContainsFunc(l.fn.Code[l.top:l.end], func(in ir.Instr) bool { return (in.Op == ir.Assign || in.Op == ir.Modify) && in.C == slot })
}
