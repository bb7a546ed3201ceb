package view

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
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
	mayBeString := g.isOpen() && !isContainer(g.types) && !g.count.Ref
	switch {
	case c.fn.Class != nil && g.old:
		return (g.count.Most == 0 || mayBeString) && isLocal(c.fn, g.store) && len(c.fn.Steps(g.store)) == 0
	case c.fn.Class != nil && g.isOpen() && !g.inProperty && g.keeper == "" && s.copies.times == 0 && (!g.written || g.count.Ref) &&
		(!s.writesProperty || g.count.Unbounded && !g.moved):
		return true // which way it has moved says little while other code may hold it
	case c.fn.Class != nil && mayBeString && g.slot >= 0 && !g.inProperty && g.keeper == "" && !s.storesElement:
		return true
	case c.fn.Class == nil || g.drops == g.visits || g.keeper != "" || g.made.size.Bytes > zend.Notable || s.copies.times > 0:
		return false
	case g.count.Ref: // one that a call such as sort() has left behind, or that global or static makes
		return g.count.Most == 1 || g.isOpen() && g.count.Most == 2 && slices.Contains(c.fn.Lasting, g.slot)
	case s.isHead && !s.keeps && !g.written: // a foreach holds it while it runs
		return true
	case g.types&heap.TContainer == 0: // a string
		return true
	case g.slot >= 0 && g.count.Exact() && g.count.Most == 1 && s.storesElement: // the array that gets the element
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

// mayBeScalar reports whether nothing in a method shows that a value is ever counted. A parameter that is put in a property of $this is
// taken to be, since its count is about the calls that pass such a value.
func (c *collector) mayBeScalar(g subject) bool {
	isParameter := g.slot >= ir.FirstVar && int(g.slot-ir.FirstVar) < len(c.fn.Params) && defaultOf(c.fn, g.slot) == 0
	return c.fn.Class != nil && !g.old && g.isOpen() && g.count.NotRef && g.types&heap.TNumber != 0 && g.keeper == "" && (!isParameter || !g.inThis)
}

// isIdle reports whether a count in a method, with no cost beside it, shows no sharing, no copy and no lifetime.
func (c *collector) isIdle(s *statement, g subject) bool {
	isShared := strings.Contains(g.name, " ") && !g.isOpen()
	fillsProperty := slices.ContainsFunc(s.subjects, func(other subject) bool { return other.inProperty })
	return c.fn.Class != nil && !isShared && g.count.NotRef && !g.isClone && s.copies.times == 0 &&
		!fillsProperty && g.keeper == "" && !g.old && g.drops == 0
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
