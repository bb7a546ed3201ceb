package view

import (
	"fmt"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/zend"
)

// This file has what hints and hovers say of bytes.

const (
	maxWeighed       = 2000 // cells that a hint looks at, each time its statement runs
	maxWeighedVisits = 16   // runs of a statement whose new value is weighed
)

// event is something that a statement may do each time it runs, such as a copy.
type event struct {
	times int
	size  zend.Size // true of each of those times
}

func (e *event) add(happened bool, size zend.Size) {
	if !happened {
		return
	}
	if e.times++; e.times > 1 {
		size = size.Or(e.size)
	}
	e.size = size
}

// sized returns a part of a hint, with its size if that is worth showing. The text may be empty.
func sized(engine zend.Engine, kind facts.HintKind, text string, size zend.Size) facts.HintPart {
	part := facts.HintPart{Kind: kind, Text: text}
	if engine.HasSizes() && size.Bytes > zend.Notable {
		if part.Size = facts.Size(size); text != "" {
			part.Text += " "
		}
		part.Text += part.Size.String()
	}
	return part
}

// leakOf reports whether a statement has left a ring that nothing leads to.
func leakOf(m *interp.Machine, trace interp.Trace) (leaks bool, size zend.Size) {
	var counted map[heap.ID]heap.Fate
	for _, id := range trace.Shrunk {
		if c := m.Get(id); c == nil || c.Has(heap.Outside) || counted[id] == heap.Garbage || isInVariable(m, id) {
			continue
		}
		if weight := m.WeighUpTo(heap.To(id), 0, maxWeighed); weight.Fate == heap.Garbage {
			if leaks { // the two may overlap
				return true, zend.Size{Bytes: max(size.Bytes, weight.Garbage.Bytes), AtLeast: true}
			}
			leaks, size, counted = true, weight.Garbage, weight.Fates
		}
	}
	return leaks, size
}

func isInVariable(m *interp.Machine, id heap.ID) bool {
	for _, slot := range m.Get(m.Frame()).Slots {
		if m.Deref(slot.Value).ID == id {
			return true
		}
	}
	return false
}

// cost is what a hover says of a value's memory, over every run of its statement.
type cost struct {
	zend.Weight
	visits int
	types  heap.Types
	holds  bool // it holds other counted values
	isOpen bool // its length is not known
	isVoid bool // on some run it is not known, or not counted

	isBorrowed bool   // no code in sight has made it, so what an element costs is no news
	contents   string // what its class says of it
}

// hasFate reports whether the run has shown what becomes of the value if its holder lets go.
func (c *cost) hasFate() bool { return !c.isVoid && c.visits > 0 && c.Fate != heap.MayBeKept }

// add returns how many cells it has looked at.
func (c *cost) add(m *interp.Machine, v heap.Value, count tally) int {
	cell := m.Get(m.Deref(v).ID)
	if cell != nil {
		c.types |= cell.Probable()
	}
	if c.isVoid = c.isVoid || cell == nil || count.Mixed || cell.Has(heap.Immutable) || !m.Engine.HasSizes(); c.isVoid {
		return 0
	}
	weight := m.Weigh(v)
	looked := len(weight.Fates)
	if c.visits++; c.visits > 1 {
		weight.Whole, weight.Freed, weight.Garbage = weight.Whole.Or(c.Whole), weight.Freed.Or(c.Freed), weight.Garbage.Or(c.Garbage)
		if weight.Fate != c.Fate {
			weight.Fate = heap.MayBeKept
		}
	}
	c.Weight = weight
	c.holds = c.holds || weight.Whole.Bytes > m.OwnSize(cell).Bytes
	c.isOpen = c.isOpen || m.OwnSize(cell).AtLeast
	return looked
}

// describe fills in a hover. A subject that can let go, as $this cannot, is named.
func (c *cost) describe(hover *facts.Hover, engine zend.Engine, holder string) {
	if c.isVoid || c.visits == 0 {
		hover.Memory = c.contents
		return
	}
	say := func(format string, args ...any) {
		if hover.Memory != "" {
			hover.Memory += " "
		}
		hover.Memory += fmt.Sprintf(format, args...)
	}
	hover.Size, hover.Frees = facts.Size(c.Whole), facts.Size(c.Freed)
	switch {
	case c.contents != "" && !c.holds:
		say("%s", c.contents)
	case c.Whole.Bytes == 0 || c.Whole.AtLeast && c.Whole.Bytes <= zend.ObjectBytes(1): // any value takes that much
	case c.holds:
		say("It takes %s with all that it holds.", inWords(c.Whole))
	case c.types&heap.TObject != 0 && c.Whole.AtLeast:
		say("It takes %s, plus what its properties hold.", inWords(c.Whole))
	default:
		say("It takes %s.", inWords(c.Whole))
	}
	switch kind := c.types &^ heap.TScalar; {
	case !c.isOpen || c.isBorrowed:
	case kind == heap.TArray:
		say("%s", elementCost(engine))
	case kind == heap.TString:
		say("%s", stringCost)
	}
	switch {
	case holder == "":
	case c.Fate == heap.Freed && c.Freed == c.Whole && !c.Whole.AtLeast:
		say("If %s lets go, PHP frees all of it.", holder)
	case c.Fate == heap.Freed && c.Freed.Bytes > 0 && c.Freed.Bytes < c.Whole.Bytes:
		say("If %s lets go, PHP frees %s.", holder, inWords(c.Freed))
	case c.Fate == heap.Freed:
		say("If %s lets go, PHP frees it.", holder)
	case c.Fate == heap.Kept:
		say("If %s lets go, nothing is freed, because %s.", holder, otherHolder(hover))
	case c.Fate == heap.Garbage:
		say("If %s lets go, a ring keeps %s until the cycle collector runs.", holder, inWords(c.Garbage))
	}
}

// otherHolder names one that a hover lists beside its subject.
func otherHolder(hover *facts.Hover) string {
	if len(hover.Holders) == 2 {
		for i, holder := range hover.Holders {
			if other := hover.Holders[1-i].Text; holder.Text == hover.Subject && !strings.Contains(other, " ") {
				return other + " holds it too"
			}
		}
	}
	return "the value has another holder"
}

var stringCost = fmt.Sprintf("A string takes its length plus %d bytes.", zend.StringOverhead)

func elementCost(engine zend.Engine) string {
	return fmt.Sprintf("Each element takes %d bytes in a list, or %d with other keys, plus what it holds.",
		engine.ElementBytes(false), engine.ElementBytes(true))
}

func inWords(size zend.Size) string {
	if size.AtLeast {
		return "at least " + inWords(zend.Size{Bytes: size.Bytes})
	}
	return facts.Size(size).String()
}
