package growth

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file keeps apart the paths that add or remove different things, and joins the rest.

// facts is what one path has learnt. Paths share it until one learns more.
type facts struct {
	few       []uint64 // the names of values that are from a fixed set after all
	answers   *answer  // in this pass
	unsets    []unset  // in this pass, under keys that it had not added
	doubts    uint64   // the tests that this pass has got through, and that no job may ever get through
	isSampled bool     // in this pass, one element has stood for those of an unknown array
	isRepeat  bool     // in this pass, a new key has been taken to be that of an earlier job
	past      *census  // at the end of the pass before
}

type answer struct {
	question uint64
	holds    bool
	before   *answer
	length   int
}

// commonAnswers returns those that two paths had before they parted.
func commonAnswers(a, b *answer) *answer {
	for a != b && a != nil && b != nil {
		if a.length < b.length {
			a, b = b, a
		}
		a = a.before
	}
	if a != b {
		return nil
	}
	return a
}

type unset struct{ key, way uint64 }

var noFacts = &facts{past: &census{}}

func factsOf(st *interp.State) *facts {
	if f, ok := st.Facts.(*facts); ok {
		return f
	}
	return noFacts
}

func (f *facts) showsFew(l label) bool {
	return slices.Contains(f.few, l.name) || l.core != 0 && slices.Contains(f.few, l.core)
}

// beyond returns the names of the values that only this path has shown to be from a fixed set.
func (f *facts) beyond(other *facts) []uint64 {
	return slices.DeleteFunc(slices.Clone(f.few), func(name uint64) bool { return slices.Contains(other.few, name) })
}

func (m *runner) learn(change func(*facts)) {
	f := *factsOf(m.Current())
	change(&f)
	m.Current().Facts = &f
}

func common[T comparable](a, b []T) []T {
	if len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) {
		return a
	}
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}

func (m *runner) join(a, b *interp.State) {
	ours, theirs := factsOf(a), factsOf(b)
	m.OnJoin(func(v, x, y heap.Value) {
		first, second := m.counting(x, m.on(a, x, nil)), m.counting(y, m.on(b, y, nil))
		joined := either(first, second)
		if slices.Contains(theirs.few, first.shows) || isNothing(b, y) { // the other path has seen as much, or has nothing
			joined.shows = first.shows
		} else if slices.Contains(ours.few, second.shows) || isNothing(a, x) {
			joined.shows = second.shows
		}
		if joined.shows == 0 && isNothing(b, y) { // as with &&: if it is true or set, all that the other path has learnt holds
			joined.shows = m.together(ours.beyond(theirs)...)
		} else if joined.shows == 0 && isNothing(a, x) {
			joined.shows = m.together(theirs.beyond(ours)...)
		}
		m.relabel(v, joined)
	})
	m.makesAs(blank)
	if m.JoinPaths(a, b, heap.Branches); ours != theirs {
		a.Facts = &facts{
			few: common(ours.few, theirs.few), answers: commonAnswers(ours.answers, theirs.answers), unsets: ours.unsets,
			doubts: ours.doubts & theirs.doubts, isSampled: ours.isSampled || theirs.isSampled, isRepeat: ours.isRepeat && theirs.isRepeat, past: ours.past,
		}
	}
}

// isNothing reports whether a value is null, false or an empty array.
func isNothing(st *interp.State, v heap.Value) bool {
	c := st.Get(v.ID)
	return v.Kind == heap.Null || v.Kind == heap.False || c != nil && c.Types == heap.TArray && c.Len == 0 && !c.Has(heap.Open)
}

// event is an instruction at which a path has added, removed or merely chosen something.
type event struct {
	spot   interp.Spot
	change int
}

// note keeps this path apart from those that have not done the same.
func (m *runner) note(change int) {
	user := m.user()
	e := event{interp.Spot{Func: user.Fn, PC: user.PC}, change}
	number, ok := m.events[e]
	if !ok {
		number = int32(len(m.events))
		m.events[e] = number
	}
	st := m.Current()
	if st.Shape = mix(st.Shape, uint64(number)+1); change > 0 {
		st.Shape = mix(st.Shape, m.way())
	}
	if change != 0 {
		st.Made = append(st.Made, number)
		st.Linked, st.Cuts = st.Linked+int32(max(change, 0)), st.Cuts+int32(max(-change, 0))
	}
}

// Chose keeps a path that returns an object apart from one that returns another, since a join would forget both.
func (m *runner) Chose(v heap.Value) {
	act := m.Running()
	if act.Fn.Code[act.PC].Op != ir.Return {
		return
	}
	if c := m.CellOf(v); c != nil && c.IsObject() && !c.Has(heap.Symbolic) {
		m.note(0)
	}
	if act.Parent != nil && act.Depth < len(m.entries) && !interp.IsModel(act.Fn) && act.Owner == 0 {
		m.record(m.entries[act.Depth])
		m.leavesLibrary(act, m.Deref(v))
	}
}

func (m *runner) Merge(group []*interp.State) []*interp.State {
	outer := m.current
	defer m.makesAs(outer)
	// What a library leaves behind when it fails is its own affair.
	if m.isLibrary(m.Running().Fn) && slices.ContainsFunc(group, func(st *interp.State) bool { return st.Flow == interp.Returning }) {
		group = slices.DeleteFunc(group, func(st *interp.State) bool { return st.Flow == interp.Throwing })
	}
	kept := group[:1]
	for _, st := range group[1:] {
		if i := slices.IndexFunc(kept, func(k *interp.State) bool { return k.Shape == st.Shape && k.Flow == st.Flow }); i >= 0 {
			m.join(kept[i], st)
		} else {
			kept = append(kept, st)
		}
	}
	most := maxPaths
	if m.spent(sideShare) || m.isAside() {
		most = 1
	}
	if len(kept) <= most {
		return kept
	}
	slices.SortStableFunc(kept, func(a, b *interp.State) int { return interest(b) - interest(a) })
	seen, n := make([]bool, len(m.events)), 0
	for _, st := range kept {
		isNeeded := n < most || !slices.ContainsFunc(kept[:n], func(k *interp.State) bool { return k.Flow == st.Flow })
		if m.thorough && m.hasGrown && st.Linked == 0 { // an idle worker may be what cleans up
			isNeeded = isNeeded || !slices.ContainsFunc(kept[:n], func(k *interp.State) bool { return k.Linked == 0 })
		}
		for _, number := range st.Made {
			isNeeded, seen[number] = isNeeded || !seen[number], true
		}
		if isNeeded && (n < 2 || !m.spent(1)) {
			kept[n] = st
			n++
		} else {
			st.End()
		}
	}
	m.Use(kept[0])
	return kept[:n]
}

// interest ranks paths by what they have added and not taken out again.
func interest(st *interp.State) int {
	score := 2 * int(st.Linked-st.Cuts)
	if factsOf(st).isRepeat {
		score--
	}
	if st.Flow == interp.Exiting {
		score -= 1 << 20
	}
	return score
}

func (m *runner) Prefers(a, b *interp.State) bool {
	if m.resetting && a.Cuts != b.Cuts {
		return a.Cuts > b.Cuts
	}
	return interest(a) > interest(b)
}
