package view

import (
	"slices"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// subject is something whose count a hint may show. The first visit of a statement fixes which there
// are, because a count must cover every visit.
type subject struct {
	name  string
	slot  int32 // of a variable, or -1
	store int32 // or else the instruction that wrote a place, or dropped its old value
	old   bool

	count           tally
	visits, changes int
	drops           int    // visits on which the value that it already had lost a holder
	identity        uint64 // the same for two subjects that were one value on every visit
	written         bool
	moved           bool   // it is an object or an array that the statement stored or dropped
	aged            bool   // its count changed without its being new
	isUnset         bool   // the statement has removed its place
	inProperty      bool   // the statement stores it, or what holds it, in a property
	inThis          bool   // and that is one of its own class
	keeper          string // where a call has put it, on every visit
	isClone         bool
	isUnsized       bool  // it is new, and its length is not known
	made            event // it is a new value, of this size
	types           heap.Types
	why             heap.Reason
}

const (
	maxSubjects = 8
	maxName     = 32
	oldPrefix   = "old "
	letsGo      = "lets go of "
)

// IsOldCount reports whether a part of a hint counts what a place held before the statement.
func IsOldCount(part facts.HintPart) bool {
	return strings.HasPrefix(part.Text, oldPrefix) || strings.HasPrefix(part.Text, letsGo)
}

// text returns the subject as a hint shows it.
func (s subject) text() string {
	switch {
	case !s.old || s.count.Most > 0 || s.count.Uncounted != "":
		return s.name + " " + s.count.String()
	case s.isUnset:
		return letsGo + strings.TrimPrefix(s.name, oldPrefix)
	default:
		return letsGo + "the " + s.name
	}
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

// subjects returns the variables whose count the statement has changed, and the places that it wrote.
func (c *collector) subjects(m *interp.Machine, trace interp.Trace, storedOnly bool) (subjects []subject) {
	var named []heap.ID
	for slot, held := range m.Get(m.Frame()).Slots[:c.fn.FirstTemp()] {
		if held.Kind == heap.Undef || held.ID == 0 && len(trace.Stores) == 0 || len(subjects) == maxSubjects {
			continue
		}
		if storedOnly && (len(trace.Stores) == 0 || held.ID == 0 || trace.Stores[0].New != held.ID) {
			continue
		}
		if name := c.fn.VarName(int32(slot)); name != "" && (isKnownChange(m, held) || writes(m, trace, int32(slot))) {
			subjects = append(subjects, subject{name: "$" + name, slot: int32(slot)})
			named = append(named, shown(m, held.Value), m.Deref(held.Value).ID)
		}
	}
	for _, store := range trace.Stores {
		name := placeName(c.world, store.Spot)
		if name == "" {
			continue
		}
		if store.Loc.Cell != m.Frame() && store.New != 0 && !slices.Contains(named, store.New) {
			subjects = append(subjects, subject{name: name, slot: -1, store: store.PC})
		}
		old := m.Get(store.Old)
		isKnown := old != nil && !old.IsHeldOutside()
		if store.Dropped != 0 && !slices.Contains(named, store.Old) && store.Old != content(m, store.New) &&
			(content(m, store.New) == 0 || isKnown) && (old == nil || !old.Has(heap.Immutable)) && !initialises(m, store) {
			subjects = append(subjects, subject{name: oldPrefix + name, slot: -1, store: store.PC, old: true, isUnset: store.Removed})
		}
	}
	return subjects
}

// isKnownChange reports whether a variable's value has gained or lost a holder, and was not just now discovered.
func isKnownChange(m *interp.Machine, held heap.Slot) bool {
	c := m.Get(shown(m, held.Value))
	return c != nil && !c.Has(heap.Immutable) && c.RC != max(m.Before(c), int32(oneIf(held.Found)))
}

// placeName returns the place that an instruction names, as it is spelled but with long keys left out.
func placeName(world interp.World, spot interp.Spot) string {
	if op := spot.Func.Code[spot.PC].Op; op == ir.Call || op == ir.Clone {
		return ""
	}
	name := world.TextOf(spot)
	if len(name) <= maxName && !strings.ContainsAny(name, "\r\n") {
		return name
	}
	var short []byte
	depth := 0
	for i := range len(name) {
		switch char := name[i]; {
		case strings.IndexByte("[({", char) >= 0:
			if depth++; depth == 1 {
				short = append(short, char)
			}
		case strings.IndexByte("])}", char) >= 0 && depth > 0:
			if depth--; depth == 0 && name[i-1] != short[len(short)-1] {
				short = append(short, "…"...)
			}
			if depth == 0 {
				short = append(short, char)
			}
		case depth == 0 && char > ' ':
			short = append(short, char)
		}
	}
	return clip(string(short), 2*maxName)
}

func (s *subject) observe(w wording, trace interp.Trace) {
	m := w.m
	v, ok := s.value(m, trace)
	if !ok {
		return
	}
	if s.visits++; v.Kind == heap.Undef {
		s.count.add(tally{Count: dump.Count{NotRef: true, Outside: true}, isSet: true})
	} else {
		s.count.add(countOf(m, v))
	}
	id, bare := shown(m, v), m.Deref(v).ID
	s.identity = s.identity*1000003 + uint64(id)
	if s.slot < 0 || changed(m, id) {
		s.changes++
		s.aged = s.aged || s.old || m.Get(id) != nil && m.Before(m.Get(id)) > 0
	}
	if c := m.Get(id); c != nil && s.slot >= 0 && c.RC < m.Before(c) && !writes(m, trace, s.slot) {
		s.drops++
	}
	for _, store := range trace.Stores {
		if (store.PC == s.store && s.slot < 0 || content(m, store.New) == bare) && !isLocal(store.Func, store.PC) {
			in := store.Func.Code[store.PC]
			s.inProperty, s.inThis = true, s.inThis || in.C == ir.ThisSlot || in.C == ir.None || in.Op == ir.Call
		}
	}
	expected := heap.TAny
	if s.keeper != "" || s.visits == 1 && s.slot >= 0 && !writes(m, trace, s.slot) {
		var keeper string
		if keeper, expected = w.keeperOf(bare); s.visits > 1 && keeper != s.keeper {
			keeper = ""
		}
		s.keeper = keeper
	}
	s.written = s.written || s.slot < 0 || writes(m, trace, s.slot)
	s.moved = s.moved || slices.ContainsFunc(trace.Stores, func(store interp.Store) bool {
		return puts(m, store) && content(m, store.New) == bare || takes(m, store) && (store.Old == bare || s.old && store.PC == s.store)
	})
	if c := m.Get(bare); c != nil {
		s.types, s.why = s.types|expectedOf(m, trace, bare)&expected, c.Doubt.Reason
		s.isClone = s.isClone || c.Doubt.Reason == heap.Cloned
		if s.made.times == s.visits-1 && s.visits <= maxWeighedVisits && s.written && m.Before(c) == 0 && !c.IsHeldOutside() {
			weight := m.WeighUpTo(heap.To(bare), c.RC, maxWeighed)
			weight.Freed.AtLeast = weight.Freed.AtLeast || weight.Whole != weight.Freed // it holds more, which it shares
			s.made.add(true, weight.Freed)
			s.isUnsized = s.isUnsized || c.Has(heap.Open)
		}
	} else if v.Kind != heap.Undef {
		s.types |= m.TypesOf(v)
	}
}

// expectedOf returns the types that a value is likely to have. If it has none of its own, the property that it was stored in may say.
func expectedOf(m *interp.Machine, trace interp.Trace, id heap.ID) heap.Types {
	types := m.Get(id).Probable()
	for _, store := range trace.Stores {
		if expected := types & m.ExpectedAt(store.Loc); store.New == id && expected != 0 {
			types = expected
		}
	}
	return types
}

// value returns what the subject holds now. It is Undef for a value that only outside holders have.
func (s *subject) value(m *interp.Machine, trace interp.Trace) (heap.Value, bool) {
	if s.slot >= 0 {
		loc := heap.Loc{Cell: m.Frame(), At: s.slot}
		return m.At(loc), m.At(loc).Kind != heap.Undef && !m.MayBeRemoved(loc)
	}
	for _, store := range slices.Backward(trace.Stores) {
		switch {
		case store.PC != s.store:
		case !s.old || store.Partial:
			return m.Written(store)
		case m.Get(store.Wrapper) != nil:
			return heap.Value{Kind: heap.Ref, ID: store.Wrapper}, true
		case m.Get(store.Old) != nil:
			return heap.To(store.Old), !m.Boxed()
		default:
			s.types |= store.Dropped
			return heap.Value{}, store.WasOutside
		}
	}
	return heap.Value{}, false
}
