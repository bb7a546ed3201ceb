package syntax

import "slices"

// When a closing brace is missing, each block around the spot takes the closer of the next one out,
// and the outermost is left open. With one too many, the outermost closer is left over. Either way,
// following the mispaired blocks inward leads to the spot, and no other block is disturbed.

// deepestSearch bounds how many blocks deep that trail is followed.
const deepestSearch = 32

func (d *draft) balanceBraces(rounds int) {
	for ; ; rounds-- {
		stray, open := 0, 0
		for i, t := range d.tokens {
			if t.kind == '}' && t.mate == 0 && stray == 0 {
				stray = i
			} else if t.kind == '{' && t.mate == 0 {
				open = i
			}
		}
		switch {
		case stray == 0 && open == 0, rounds == 0:
			return
		case stray != 0:
			d.removeStray(d.trueStray(stray))
		default:
			d.closeBlock(d.trueUnclosed(open, d.end()))
		}
	}
}

// blocks lists the paired braces directly inside [start, end).
func (d *draft) blocks(start, end int) (opens []int) {
	for i := start; i < end; i++ {
		if t := d.tokens[i]; t.kind == '{' && t.mate != 0 {
			opens, i = append(opens, i), int(t.mate)
		}
	}
	return opens
}

func (d *draft) trueUnclosed(open, limit int) (int, int) {
	for range deepestSearch {
		thief := d.closedLate(open, limit, deepestSearch)
		if thief == 0 {
			break
		}
		open, limit = thief, int(d.tokens[thief].mate)
	}
	return open, limit
}

// closedLate returns the block directly inside open that took its closer, or 0.
func (d *draft) closedLate(open, limit, depth int) int {
	level, end := d.tokens[open].indent, d.blockEnd(open, limit)
	inner := d.blocks(open+1, end)
	if n := slices.IndexFunc(inner, d.holdsStrayMember); n >= 0 { // surer than indentation
		return inner[n]
	}
	for _, i := range inner {
		closer := d.tokens[d.tokens[i].mate]
		if closer.leads && closer.indent <= level && d.tokens[i].indent > level {
			return i
		}
	}
	// A namespace or class whose contents are not indented gives no sign of its own.
	if n := len(inner); n > 0 && depth > 0 && d.tokens[inner[n-1]].indent <= level {
		if last := inner[n-1]; d.closedLate(last, int(d.tokens[last].mate), depth-1) != 0 {
			return last
		}
	}
	return 0
}

func (d *draft) isMember(i int) bool {
	return d.tokens[i].leads && d.kind(i).isVisibility() && d.kind(i-1) != '(' && d.kind(i-1) != ','
}

func (d *draft) holdsStrayMember(open int) bool {
	for i := open + 1; i < int(d.tokens[open].mate) && !d.tokens[open].classBody; i = d.next(i) {
		if d.isMember(i) {
			return true
		}
	}
	return false
}

// blockEnd returns where the layout says that the block at open ends.
func (d *draft) blockEnd(open, limit int) int {
	block := d.tokens[open]
	flush, first := false, true
	for i := open + 1; i < limit; i = d.next(i) {
		t := d.tokens[i]
		if !t.leads || t.kind == '{' || t.kind.closes() && t.indent >= block.indent {
			continue
		}
		if first {
			flush, first = t.indent == block.indent && d.mayBeFlush(open, i), false
		}
		switch {
		case d.isMember(i) && !d.startsClass(i):
			if !block.classBody || t.indent <= block.indent && block.indent > 0 {
				return i
			}
		case t.indent > block.indent:
		case !flush:
			if label := t.kind == kCase && !block.classBody && d.kind(d.previous(open)-1) == kSwitch || d.kind(i+1) == ':'; !label {
				return i
			}
		case d.opensNamespace(open):
			if t.kind == kNamespace {
				return i
			}
		case startsDeclaration(d.text, int(t.Start)) && (!block.classBody || d.startsClass(i)), t.kind == kNamespace:
			return i
		}
	}
	return limit
}

// mayBeFlush reports whether the line at i can belong to the block at open without being indented.
func (d *draft) mayBeFlush(open, i int) bool {
	if d.tokens[open].classBody {
		return d.tokens[open].indent == 0 && (d.kind(i).isModifier() || d.kind(i) == kConst) && !d.startsClass(i)
	}
	if head := d.head(open); head != 0 {
		return d.kind(head+1) != '('
	}
	return d.opensNamespace(open)
}

func (d *draft) opensNamespace(open int) bool {
	return d.kind(open-1) == kNamespace || open > 2 && d.kind(open-2) == kNamespace
}

func (d *draft) startsClass(i int) bool {
	for d.kind(i).isModifier() {
		i++
	}
	return d.kind(i) == kClass || d.kind(i) == kInterface || d.kind(i) == kTrait || d.kind(i) == kEnum
}

func (d *draft) closeBlock(open, limit int) {
	at := d.blockEnd(open, limit)
	closer := d.invent('}', at)
	closer.leads, closer.indent = true, d.tokens[open].indent
	if d.tokens[open].classBody {
		d.replace(at, at, closer)
	} else {
		d.replace(at, at, d.invent(tBad, at), closer)
	}
}

func (d *draft) trueStray(stray int) int {
	for range deepestSearch {
		block := d.closedEarly(stray, deepestSearch)
		if block == 0 {
			break
		}
		stray = int(d.tokens[block].mate)
	}
	return stray
}

// closedEarly returns the earlier block that the brace at stray was meant to close, or 0.
func (d *draft) closedEarly(stray, depth int) int {
	level := d.tokens[stray].indent
	if !d.tokens[stray].leads {
		return 0
	}
	for i := stray - 1; i > 0 && d.kind(i) != '{'; i-- {
		closer := d.tokens[i]
		if closer.kind != '}' || closer.mate == 0 {
			continue
		}
		open := int(closer.mate)
		if d.tokens[open].classBody && d.isMember(i+1) && d.kind(open-1) != ')' && d.tokens[i+1].indent <= closer.indent {
			return open
		}
		if indent := d.tokens[open].indent; indent > level || d.isMethodBody(open) && level == 0 {
			i = open
			continue
		} else if indent < level {
			return 0
		}
		oneLine := !slices.ContainsFunc(d.tokens[open+1:i+1], func(t token) bool { return t.leads })
		switch {
		case oneLine && d.tokens[i+1].leads && (d.tokens[i+1].indent <= level || d.blankLineBefore(i+1)):
		case !closer.leads, closer.indent > level:
			return open
		case i == stray-1 && depth > 0 && d.closedEarly(i, depth-1) != 0:
			return open
		}
		return 0
	}
	return 0
}

func (d *draft) isMethodBody(open int) bool {
	head := d.head(open)
	return head != 0 && d.kind(head-1).isModifier() && d.kind(head+1) != '('
}

// head returns the keyword of the function whose body is at open, or 0.
func (d *draft) head(open int) int {
	for i := open; i > 1 && d.kind(i-1) != ';' && d.kind(i-1) != '{' && d.kind(i-1) != '}'; {
		if i = d.previous(i); d.kind(i) == kFunction {
			return i
		}
	}
	return 0
}

func (d *draft) blankLineBefore(i int) bool {
	text := d.text[:d.tokens[i].Start]
	line := text.nextLine(text.lineEnd(int(d.tokens[i-1].End)))
	return text.lineEnd(line) < len(text)
}

// removeStray deals with a closing brace whose opener is missing, and with the lines indented under it.
func (d *draft) removeStray(stray int) {
	closer, start := d.tokens[stray], stray
	declares := false
	for i := stray; closer.leads && i > 1 && d.kind(i-1) != '{'; {
		i = d.previous(i)
		if t := d.tokens[i]; t.indent <= closer.indent {
			break
		} else if t.leads && t.kind != kExtends && !d.continuesList(i) {
			start = i
			declares = startsDeclaration(d.text, int(t.Start)) && !t.kind.isVisibility() || declares
		}
	}
	open := d.invent('{', start)
	open.indent = closer.indent
	switch before := d.kind(start - 1); {
	case closer.leads && (before == ')' || isTypeName(before) && (!d.tokens[start-1].leads || d.continuesList(start-1)) || before == kElse || before == kTry || before == kFinally || before == kDo):
		d.replace(start, start, open)
	case declares, closer.leads && (d.kind(stray+1) == kElse || d.kind(stray+1) == kElseif):
		head := d.invent(tBadExpr, start)
		head.leads, head.indent = true, closer.indent
		d.replace(start, start, head, open)
	default:
		t := d.standIn(tBad, start, stray+1)
		t.trails = before == '}' && start < stray && !d.blankLineBefore(start)
		t.unbounded = true
		d.replace(start, stray+1, t)
	}
}

func (d *draft) continuesList(i int) bool {
	return d.kind(i) == tName && (d.kind(i-1) == kExtends || d.kind(i-1) == ',')
}
