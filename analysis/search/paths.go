package search

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
)

// distinguish records that this path has done something that others may not have. A gain is worth keeping a path for.
func (m *searcher) distinguish(id heap.ID, isGain bool) {
	spot := interp.Spot{Func: m.Running().Fn, PC: m.Running().PC}
	if interp.IsModel(spot.Func) {
		spot = interp.Spot{Func: m.user().Fn, PC: m.user().PC}
	}
	number, ok := m.numbers[spot]
	if !ok {
		number = int32(len(m.numbers))
		m.numbers[spot] = number
	}
	h := m.Current().Shape ^ uint64(number+1)<<32 ^ uint64(m.Outermost().PC)<<8 ^ uint64(m.Running().Depth)
	if c := m.Get(id); c != nil && c.Has(heap.Symbolic) && c.Meta != nil {
		h ^= uint64(id) << 48
	}
	if m.Current().Shape = (h ^ h>>29) * 0x9E3779B97F4A7C15; isGain {
		m.Current().Made = append(m.Current().Made, number)
	}
}

// Merge never joins paths that made different links, because a ring must be built by one path. Past
// the bound it drops those whose every link some other path has too.
func (m *searcher) Merge(group []*interp.State) []*interp.State {
	kept := m.JoinAlike(group)
	if len(kept) <= maxPaths && !m.Spent() {
		return kept
	}
	slices.SortStableFunc(kept, func(a, b *interp.State) int { return m.interest(b) - m.interest(a) })
	if m.Spent() {
		return kept[:1]
	}
	made, n := make([]bool, len(m.numbers)), 0
	plainest := plainestOf(kept)
	for _, st := range kept {
		isNeeded := n < maxPaths || st == plainest
		for _, number := range st.Made {
			isNeeded, made[number] = isNeeded || !made[number], true
		}
		if m.Work += len(st.Made) / 16; isNeeded {
			kept[n] = st
			n++
		} else {
			st.End()
		}
	}
	m.Use(kept[0])
	return kept[:n]
}

// plainestOf returns the path that has done least since its first link. The others may have replaced what it linked.
func plainestOf(paths []*interp.State) (plainest *interp.State) {
	for _, st := range paths {
		if st.Linked > 0 && st.Flow <= interp.Returning && (plainest == nil || len(st.Made) < len(plainest.Made)) {
			plainest = st
		}
	}
	return plainest
}

// interest ranks paths by how near they are to showing a ring or, when a clean-up is tried, to cutting one.
func (m *searcher) interest(st *interp.State) int {
	score := len(st.Closers)<<20 + int(st.Linked)<<8 - int(st.Cuts)
	if m.trial != nil {
		score = int(st.Cuts)
	}
	if st.Flow == interp.Throwing || st.Flow == interp.Exiting {
		score -= 1 << 30
	}
	return score
}

func (m *searcher) Prefers(a, b *interp.State) bool { return m.interest(a) > m.interest(b) }
