package analysis

import "zvalens/analysis/facts"

// change is the difference between two texts. Where a letter is typed beside its like, head and tail overlap.
type change struct {
	head, tail int // the old text is as it was before head, and from tail on
	growth     int
	end        int // of what was typed, in the new text
}

func changeBetween(old, now []byte) change {
	c := change{tail: len(old), growth: len(now) - len(old)}
	for c.head < min(len(old), len(now)) && old[c.head] == now[c.head] {
		c.head++
	}
	for c.tail > max(0, -c.growth) && old[c.tail-1] == now[c.tail-1+c.growth] {
		c.tail--
	}
	c.end = c.tail + c.growth
	return c
}

// move returns where a place is in the new text of a file, or false if all of it was replaced.
func (c change) move(f *File, place facts.Place) (_ facts.Place, survives bool) {
	switch {
	case place.Path != f.path || place.End <= c.head && place.Start < c.tail:
		return place, true
	case place.Start >= c.tail:
		place.Start, place.End = place.Start+c.growth, place.End+c.growth
	case place.End > c.tail:
		place.Start, place.End = min(place.Start, c.head), place.End+c.growth
	case place.Start < c.head:
		place.End = max(c.head, c.end)
	default:
		return place, false
	}
	place.Line = f.Line(place.Start)
	return place, true
}

func (c change) moveFindings(f *File, findings []standingFinding) (moved []standingFinding) {
	for _, finding := range findings {
		var notes []facts.Note
		for _, note := range finding.Related {
			if place, survives := c.move(f, note.Place); survives {
				notes = append(notes, facts.Note{Place: place, Text: note.Text})
			}
		}
		if place, survives := c.move(f, finding.Place); survives {
			finding.Place, finding.Related = place, notes
			moved = append(moved, finding)
		}
	}
	return moved
}
