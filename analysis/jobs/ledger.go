package jobs

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// ledger records what the passes add and remove.
type ledger struct {
	events       []event // a path's Made are positions in this
	numbers      map[event]int32
	sites        map[int32]heap.Site // by event: when it last happened
	ends         []mark              // of the passes so far
	gains        map[heap.Site]bool  // the writes under a new key
	ignored      map[heap.Site]bool  // and those that cannot go on without end
	keys         map[int64]heap.Site // by symbol: the write under it, or zero for one of a fixed set
	fixed        map[heap.Site]bool  // those under a key from a fixed set
	looped       map[heap.Site]bool  // and those in a loop inside the job
	present      map[int64]bool      // the symbols that were keys before this run wrote under them
	collecting   map[int64]bool      // and those under which it has appended to a list
	fixedWrites  map[int32]bool      // by placeKey
	strings      map[holder]bool
	trimmed      map[heap.Value]bool
	gates        []gate
	counters     []count
	watched      []holds.Stake
	certain      map[heap.Site]bool // the writes under a key that a counter gives
	lastingGains int
	popped       map[int32]bool // by placeKey
	capped       map[int32]bool // by placeKey
	rewritten    map[int32]bool // by placeKey: an element under a fixed key is unset or set anew
	countedDown  map[int32]bool // by placeKey: an element is decremented, as a count of users is before its entry goes
	bounded      map[holder]bool
	sometimes    map[holder]bool // some pass added nothing
	grown        []*Growth
}

func newLedger() ledger {
	return ledger{
		numbers: map[event]int32{}, sites: map[int32]heap.Site{}, gains: map[heap.Site]bool{}, ignored: map[heap.Site]bool{}, keys: map[int64]heap.Site{},
		present: map[int64]bool{}, collecting: map[int64]bool{}, looped: map[heap.Site]bool{}, capped: map[int32]bool{}, countedDown: map[int32]bool{}, rewritten: map[int32]bool{}, fixed: map[heap.Site]bool{}, popped: map[int32]bool{}, certain: map[heap.Site]bool{}, fixedWrites: map[int32]bool{}, strings: map[holder]bool{}, trimmed: map[heap.Value]bool{}, bounded: map[holder]bool{}, sometimes: map[holder]bool{},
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

// user returns the innermost activation that is no model of a built-in.
func (m *runner) user() *interp.Activation {
	act := m.Act
	for act.Parent != nil && interp.IsModel(act.Fn) {
		act = act.Parent
	}
	return act
}

// concerns reports whether what a function adds can be a finding of this run.
func (m *runner) concerns(fn *ir.Func) bool { return !m.onlyWays || fn == m.leading[len(m.leading)-1] }

// note keeps this path apart from those that have not done the same.
func (m *runner) note(e event, change int) {
	user := m.user()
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

// gained is told that a slot may have grown.
func (m *runner) gained(e event) {
	if m.concerns(m.user().Fn) {
		m.note(e, 1)
		m.lastingGains++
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
