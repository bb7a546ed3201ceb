// Package view turns what the interpreter sees after each statement into hints, hovers and graphs.
package view

import (
	"context"
	"slices"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// StatementHint is the hint of one statement.
type StatementHint struct {
	syntax.Span
	IsHead bool
	Parts  []facts.HintPart
	Moves  bool   // it stores or drops what is expected to be an object or an array
	Gap    string // if it does and has no count, why
}

// Hints runs a function, for any caller, or a script, and says what each statement changes.
func Hints(ctx context.Context, world interp.World, fn *ir.Func) ([]StatementHint, error) {
	c := &collector{world: world, fn: fn, bySpan: map[syntax.Span]*statement{}}
	if err := interp.Observe(ctx, world, fn, fn, c); err != nil {
		return nil, err
	}
	hints := make([]StatementHint, 0, len(c.statements))
	for _, s := range c.statements {
		if hint := s.hint(); len(hint.Parts) > 0 || hint.Moves {
			hints = append(hints, hint)
		}
	}
	return hints, nil
}

type collector struct {
	world      interp.World
	fn         *ir.Func
	statements []*statement
	bySpan     map[syntax.Span]*statement
}

// statement gathers every path and pass through one statement.
type statement struct {
	span                           syntax.Span
	isHead, lost, moves            bool
	visits, copies, mayCopy, frees int
	subjects                       []subject
}

// subject is something whose count the hint may show. The first visit fixes which there are, because
// a count must cover every visit.
type subject struct {
	name     string
	slot     int32 // of a variable, or -1
	store    int32 // the instruction that wrote a place, or dropped its old value
	old      bool
	count    dump.Count
	visits   int
	identity uint64 // the same for two subjects that were one value on every visit
	written  bool
	changed  bool
	types    heap.Types
	unknown  bool // it came from outside
	why      heap.Reason
}

func (c *collector) Statement(m *interp.Machine, in *ir.Instr) {
	trace, span := m.Trace(), syntax.Span{Start: in.Pos, End: in.A}
	if in.X == ir.Leaving {
		return
	}
	s := c.bySpan[span]
	if s == nil {
		s = &statement{span: span, isHead: in.X == ir.Head}
		c.bySpan[span], c.statements = s, append(c.statements, s)
		if !s.isHead || len(trace.Stores) > 0 {
			c.choose(m, s, trace)
		}
	}
	s.visits++
	s.moves = s.moves || slices.ContainsFunc(trace.Stores, func(store interp.Store) bool { return c.moves(m, store) })
	s.lost = s.lost || m.Lost()
	s.copies, s.mayCopy, s.frees = s.copies+count(trace.Copied), s.mayCopy+count(trace.MayCopy), s.frees+count(trace.Freed)
	for i := range s.subjects {
		s.subjects[i].observe(m, trace)
	}
}

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

// moves reports whether a write puts what is expected to be an object or array in a place, or takes one out.
func (c *collector) moves(m *interp.Machine, store interp.Store) bool {
	stored := m.Get(store.New)
	if stored != nil && stored.Sort == heap.Wrapper {
		stored = m.Get(stored.Slots[0].ID)
	}
	return stored != nil && isContainer(stored.Probable()) || isContainer(store.Dropped) && !c.initialises(m, store)
}

func isContainer(types heap.Types) bool {
	return types&heap.TContainer != 0 && types.Only(heap.TContainer|heap.TNull|heap.TFalse)
}

// shown returns the cell whose count stands for a slot.
func shown(m *interp.Machine, v heap.Value) heap.ID {
	if v.Kind == heap.Ref && m.Get(v.ID).Has(heap.IsRef) {
		return v.ID
	}
	return m.Counted(v)
}

func changed(m *interp.Machine, id heap.ID) bool {
	c := m.Get(id)
	return c != nil && m.Before(c) != c.RC
}

func writes(m *interp.Machine, trace interp.Trace, slot int32) bool {
	return slices.ContainsFunc(trace.Stores, func(store interp.Store) bool { return store.Loc == heap.Loc{Cell: m.Frame(), At: slot} })
}

const (
	maxSubjects = 8
	oldPrefix   = "old "
)

// IsOldCount reports whether a part of a hint counts what a place held before the statement.
func IsOldCount(part facts.HintPart) bool { return strings.HasPrefix(part.Text, oldPrefix) }

func (c *collector) choose(m *interp.Machine, s *statement, trace interp.Trace) {
	var named []heap.ID
	for slot, held := range m.Get(m.Frame()).Slots[:c.fn.FirstTemp()] {
		if held.Kind == heap.Undef || held.ID == 0 && len(trace.Stores) == 0 || len(s.subjects) == maxSubjects {
			continue
		}
		name := c.fn.VarName(int32(slot))
		if name != "" && (changed(m, shown(m, held.Value)) && !held.Found || held.Found && isKnownChange(m, held.Value) || writes(m, trace, int32(slot))) {
			s.subjects = append(s.subjects, subject{name: "$" + name, slot: int32(slot)})
			named = append(named, shown(m, held.Value), m.Deref(held.Value).ID)
		}
	}
	for _, store := range trace.Stores {
		name := c.placeName(store.PC)
		inFrame := store.Loc.Cell == m.Frame()
		if name != "" && !inFrame && store.New != 0 && !slices.Contains(named, store.New) {
			s.subjects = append(s.subjects, subject{name: name, slot: -1, store: store.PC})
		}
		if name != "" && store.Dropped != 0 && !slices.Contains(named, store.Old) && store.Old != store.New &&
			(store.New == 0 || m.Get(store.Old) != nil && !m.Get(store.Old).Has(heap.Outside|heap.Immutable)) && !c.initialises(m, store) {
			s.subjects = append(s.subjects, subject{name: oldPrefix + name, slot: -1, store: store.PC, old: true})
		}
	}
}

// isKnownChange reports whether a value from outside has gained or lost a holder, and was not just now discovered.
func isKnownChange(m *interp.Machine, v heap.Value) bool {
	c := m.Get(shown(m, v))
	return c != nil && c.RC != max(m.Before(c), 1)
}

func (c *collector) initialises(m *interp.Machine, store interp.Store) bool {
	holder := m.Get(store.Loc.Cell)
	return holder != nil && interp.IsNewObject(holder)
}

const maxName = 28

func (c *collector) placeName(pc int32) string {
	if op := c.fn.Code[pc].Op; op == ir.Call || op == ir.Clone {
		return ""
	}
	name := c.world.TextOf(interp.Spot{Func: c.fn, PC: pc})
	if open := strings.IndexAny(name, "[{\r\n"); len(name) > maxName && open > 0 {
		return name[:open] + "[…]"
	}
	return name
}

func (s *subject) observe(m *interp.Machine, trace interp.Trace) {
	v, ok := s.value(m, trace)
	if !ok {
		return
	}
	count := dump.Count{NotRef: true, Outside: true}
	if v.Kind != heap.Undef {
		count = dump.CountOf(&m.Memory, v)
	}
	if s.visits++; s.visits > 1 {
		count = s.count.Join(count)
	}
	id := shown(m, v)
	s.count, s.identity = count, s.identity*1000003+uint64(id)
	s.changed = s.changed || s.slot < 0 || changed(m, id)
	s.written = s.written || s.slot < 0 || writes(m, trace, s.slot)
	if c := m.Get(m.Deref(v).ID); c != nil {
		s.types, s.unknown, s.why = s.types|c.Probable(), s.unknown || c.Has(heap.Symbolic), c.Doubt.Reason
	} else if v.Kind != heap.Undef {
		s.types |= m.TypesOf(v)
	}
}

// value returns what the subject holds now. It is Undef for a value that only outside holders have.
func (s *subject) value(m *interp.Machine, trace interp.Trace) (heap.Value, bool) {
	if s.slot >= 0 {
		v := m.At(heap.Loc{Cell: m.Frame(), At: s.slot})
		return v, v.Kind != heap.Undef
	}
	for _, store := range slices.Backward(trace.Stores) {
		holder := m.Get(store.Loc.Cell)
		switch {
		case store.PC != s.store:
		case s.old && m.Get(store.Old) != nil:
			return heap.To(store.Old), !m.Boxed()
		case s.old:
			s.types, s.unknown = s.types|store.Dropped, true
			return heap.Value{}, store.WasOutside
		case holder != nil && store.Loc.At >= 0 && int(store.Loc.At) < len(holder.Slots) && holder.Slots[store.Loc.At].ID == store.New:
			return holder.Slots[store.Loc.At].Value, true
		}
	}
	return heap.Value{}, false
}

// gap says why the subject's count is not worth showing, or is "".
func (s *subject) gap(visits int) string {
	switch {
	case s.visits < visits:
		return "it is stored on some paths only"
	case s.count.Mixed:
		return "it is counted on some paths only"
	case s.count.Uncounted != "" || !s.count.Outside && !s.count.Unbounded:
		return ""
	case s.unknown && s.types&heap.TContainer == 0:
		return "it is not expected to be counted"
	case s.count.Least > 1 || s.written && isContainer(s.types) && !s.count.Unbounded:
		return ""
	default:
		return "its holders are unknown: " + reasons[s.why]
	}
}

func (s *statement) hint() StatementHint {
	hint := StatementHint{Span: s.span, IsHead: s.isHead, Moves: s.moves, Gap: "the place is no longer followed when the statement ends"}
	add := func(kind facts.HintKind, text string) {
		hint.Parts = append(hint.Parts, facts.HintPart{Kind: kind, Text: text})
	}
	if s.lost {
		return hint
	}
	if s.copies == s.visits {
		add(facts.HintCopy, "copy")
	} else if s.copies+s.mayCopy > 0 {
		add(facts.HintCopy, "may copy")
	}
	counted := s.frees == s.visits
	for _, group := range s.groups() {
		first, names := group[0], make([]string, len(group))
		for i, member := range group {
			names[i] = member.name
			first.written = first.written || member.written
		}
		if gap := first.gap(s.visits); gap != "" {
			hint.Gap = gap
			continue
		}
		kind := facts.HintCount
		if first.count.Uncounted != "" {
			kind = facts.HintUncounted
		}
		if kind == facts.HintCount || first.written {
			add(kind, strings.Join(names, " ")+" "+first.count.String())
			counted = counted || isContainer(first.types) || kind == facts.HintCount
		}
	}
	if s.frees == s.visits {
		add(facts.HintFree, "freed")
	}
	if counted {
		hint.Gap = ""
	}
	return hint
}

// groups returns the changed subjects by value, with those that the statement wrote first.
func (s *statement) groups() [][]subject {
	var groups [][]subject
	for _, member := range s.subjects {
		if !member.changed && !member.written {
			continue
		}
		i := slices.IndexFunc(groups, func(g []subject) bool {
			return g[0].identity == member.identity && member.identity != 0 && g[0].count == member.count && g[0].visits == member.visits
		})
		if i < 0 {
			groups = append(groups, []subject{member})
		} else {
			groups[i] = append(groups[i], member)
		}
	}
	rank := func(group []subject) int {
		if slices.ContainsFunc(group, func(m subject) bool { return m.written && !m.old }) {
			return 0
		}
		return 1 + count(group[0].unknown || group[0].count.Least != 1)
	}
	slices.SortStableFunc(groups, func(a, b []subject) int { return rank(a) - rank(b) })
	return groups
}
