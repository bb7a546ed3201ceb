package growth

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
)

// This file judges the passes. A trail grows if one path adds to it in each of the last three and keeps all of that, and if
// no other path is seen to take out what an earlier job has added.

// ledger is what the passes have shown so far.
type ledger struct {
	losses     map[trail][]uint64 // the doubts of each path on which an earlier job's entry has gone
	claims     []claim
	idleUnsets map[uint64]bool  // those that clean up after no other job, by their way: one is a slip, or the same job adds its key again
	sometimes  map[trail]bool   // some pass has added nothing
	written    map[heap.ID]bool // the cells that the first job has changed, and that may last
	suspects   []suspect
	grown      []*Growth
}

// isBounded reports whether a trail loses entries on some path that needs no more luck than one with some doubts.
func (l *ledger) isBounded(t trail, doubts uint64, isFinal bool) bool {
	return slices.ContainsFunc(l.losses[t], func(needed uint64) bool { return needed&^doubts == 0 }) ||
		isFinal && slices.ContainsFunc(l.claims, func(c claim) bool {
			return c.doubts&^doubts == 0 && !l.idleUnsets[c.unset] && slices.Contains(c.writes, t.write)
		})
}

// moment is the newest cell and symbol at some time.
type moment struct {
	cell   heap.ID
	symbol int64
	work   int
}

func (m *runner) beginPass() {
	m.pass++
	m.sideCalls = 0
	clear(m.granted)
	m.began = moment{m.Last(), m.LastSymbol(), m.Work}
	m.lastCells = append(m.lastCells, m.Last())
}

// endPass looks at what each path has left, and returns those on which something may still be growing.
func (m *runner) endPass(group []*interp.State) (next []*interp.State) {
	slices.SortStableFunc(group, func(a, b *interp.State) int { return interest(b) - interest(a) })
	var ended []*interp.State
	var censuses []*census
	for _, st := range group {
		if m.Use(st); m.runWhatWasLeft() && m.job == nil { // with no job in sight, any kernel may be the one that runs it
			m.resetServices()
		}
		if m.IsRunning() {
			m.makesAs(blank)
			now := m.takeCensus(factsOf(m.Current()).past)
			if m.witness != nil {
				m.witnessPass(now)
			}
			m.noteLosses(now)
			ended, censuses = append(ended, m.Current()), append(censuses, now)
		}
	}
	growing, isCounting := map[trail]bool{}, false
	for i, now := range censuses {
		m.Use(ended[i])
		isNeeded := m.pass == 1 && i < maxPaths && now.hasChanged || now.counting && m.pass <= warmUp && !isCounting
		isCounting = isCounting || now.counting
		for _, r := range now.readings {
			if !growing[r.trail] && m.isGrowing(r) {
				growing[r.trail], isNeeded = true, true
				m.sometimes[r.trail] = m.sometimes[r.trail] || slices.ContainsFunc(censuses, func(other *census) bool { return other.sizes[r.trail] == 0 })
				if m.watch(r); m.pass == passes {
					if m.grown = append(m.grown, m.describe(r)); m.witness != nil {
						m.witnessGrowth(r, m.grown[len(m.grown)-1])
					}
				} else if m.isProbe && m.pass >= warmUp {
					m.suspects = append(m.suspects, m.program.suspectOf(m.Chain(r.newest.site)))
				}
			}
		}
		if isNeeded {
			next = append(next, m.carryOver(now))
		}
	}
	if m.finished = m.pass == passes || len(next) == 0 || len(m.suspects) > 0; m.finished || m.Spent() {
		return nil
	}
	m.beginPass()
	return next
}

func (m *runner) noteLosses(now *census) {
	f := factsOf(m.Current())
	for t, had := range f.past.entries {
		var has dates
		if now.entries[t] != nil {
			has = *now.entries[t]
		}
		for pass := range m.pass {
			if has[pass] < had[pass] && !slices.Contains(m.losses[t], f.doubts) {
				m.losses[t] = append(m.losses[t], f.doubts)
			}
		}
	}
}

// isGrowing reports whether further passes could make a finding of a reading, or the last has.
func (m *runner) isGrowing(r reading) bool {
	f := factsOf(m.Current())
	for pass := min(m.pass, warmUp+1); pass <= m.pass; pass++ {
		if r.dates[pass] == 0 {
			return false
		}
	}
	if r.size <= f.past.sizes[r.trail] || m.isBounded(r.trail, f.doubts, m.pass > warmUp) {
		return false
	}
	chain := m.Chain(r.newest.site)
	return len(chain) > 0 && m.concerns(chain[len(chain)-1].Func) && (m.ways == nil && m.isMeant == nil || m.witness != nil || m.describe(r) != nil)
}

// carryOver readies the current path for the next pass, in which it is joined with no other.
func (m *runner) carryOver(now *census) *interp.State {
	st := m.Current()
	m.inputs++
	now.readings = nil
	start := int32(len(m.events))
	m.events[event{change: int(m.inputs)}] = start
	st.Links = interp.Links{Shape: nameOf(m.inputs), Made: []int32{start}, Facts: &facts{few: factsOf(st).few, past: now}}
	return st
}

// growths returns one for each write that has grown a holder.
func (m *runner) growths() (growths []*Growth) {
	for _, g := range m.grown {
		if g != nil && !slices.ContainsFunc(growths, func(other *Growth) bool { return slices.Equal(other.Chain, g.Chain) }) {
			growths = append(growths, g)
		}
	}
	return growths
}
