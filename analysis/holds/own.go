package holds

// withoutOwnRings leaves out a link of each cycle that the links make by themselves. Such a ring is the
// callee's finding, and would otherwise nominate every caller. The link that stays is the one that leads
// from the result to an input, or from $this to an argument. Across several methods, only the cycles
// within one input count: one method may link each way.
func (s *Summary) withoutOwnRings(ofOneFunction bool) *Summary {
	var buffer [2 * maxLinks]uint64
	if len(s.Links) < 2 || len(s.Links) > len(buffer) {
		return s
	}
	leadsTo := buffer[:len(s.Links)] // by link: those that can follow it
	var redundant uint64
	for i, a := range s.Links {
		for j, b := range s.Links {
			follows := a.To.covers(b.From) || a.To.Input == b.From.Input && (a.To.Property == itself || b.From.Property == itself && b.Via == a.To.Property)
			if follows && !a.Is && !b.Is && (ofOneFunction || a.From.Input == a.To.Input || a.From.Input == Result || a.To.Input == Result) {
				leadsTo[i] |= 1 << j
			}
			if a.Via != itself && !a.Is && !b.Is && b.From == (Port{a.From.Input, a.Via}) && a.To.Input == b.To.Input {
				redundant |= 1 << j // what goes into a property would seem to hold itself, as a wrapper's does
			}
		}
	}
	for via := range leadsTo {
		for i := range leadsTo {
			if leadsTo[i]&(1<<via) != 0 {
				leadsTo[i] |= leadsTo[via]
			}
		}
	}
	var kept []Link
	for i, link := range s.Links {
		leadsBack := link.From.Input >= link.To.Input && link.From.Input != Result || link.To.Input == Result
		if leadsBack && leadsTo[i]&(1<<i) != 0 || redundant&(1<<i) != 0 {
			if kept == nil {
				kept = append(make([]Link, 0, len(s.Links)), s.Links[:i]...)
			}
		} else if kept != nil {
			kept = append(kept, link)
		}
	}
	if kept == nil {
		return s
	}
	pruned := *s
	pruned.Links = kept
	return &pruned
}
