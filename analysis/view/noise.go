package view

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/zend"
)

// This file has the counts that say only what the line itself shows. They are hidden by default.

// isBare reports whether a count says only that its place holds the value, as anyone can see.
func (s subject) isBare() bool {
	return s.isOpen() && s.count.Most == 1 && s.count.NotRef && !s.old && s.drops < s.visits
}

func (s subject) isOpen() bool { return s.count.Outside || s.count.Unbounded }

// isRoutine reports whether a count in a method is too usual to be worth a look. In a script or a function,
// where people try things out, it is shown.
func (c *collector) isRoutine(s *statement, g subject) bool {
	isShared := strings.Contains(g.name, " ")
	switch {
	case c.fn.Class == nil || g.old || g.drops == g.visits || g.count.Ref || g.keeper != "" || g.made.size.Bytes > zend.Notable || s.copies.times > 0:
		return false
	case g.types&heap.TContainer == 0: // a string
		return true
	case g.inProperty || isShared && g.slot >= 0 && !s.storesElement:
		return false
	case !g.written && !g.moved: // it has only become less certain, or gained a holder that is in plain sight
		return g.count.Unbounded || g.count.Outside && s.storesElement
	case g.isOpen(): // it is held where it was read from, and where it was put
		return g.count.Most <= 2 || s.storesElement
	default:
		return g.count.Most == 1 && !g.aged && !g.isClone && (g.slot < 0 || c.isNeverMentionedAgain(g))
	}
}

// isNeverMentionedAgain reports whether nothing is seen to become of a variable's new value, so that its first count starts no story.
func (c *collector) isNeverMentionedAgain(g subject) bool {
	if !c.isWhole || !c.brace.leaves(g.slot) {
		return false
	}
	for _, s := range c.statements {
		for _, other := range s.subjects {
			if other.slot == g.slot && other.aged && other.count.Exact() {
				return false
			}
		}
	}
	return true
}
