package syntax

// mostErrorsInBlock is how many statements of a function's block are taken out before all are.
const mostErrorsInBlock = 8

// place is a statement, or a clause such as `else {…}` or `case 1:`, within its block.
type place struct {
	start, previous int   // previous is the start of the one before, or 0
	open            []int // the heads of the blocks in alternative syntax that are open at start
	errors          int   // how many before it in the block were taken out
}

// repair makes one edit for a syntax error at token bad.
func (d *draft) repair(bad int) {
	block := d.enclosing(bad)
	for block != 0 && !d.holdsStatements(block) {
		bad, block = block, d.enclosing(block)
	}
	limit := d.end()
	if block != 0 {
		limit = int(d.tokens[block].mate)
	}
	at := d.statementAt(block, bad)
	switch {
	case at.start == bad && d.closeAlternative(at, limit):
	case at.errors >= mostErrorsInBlock && block != 0 && !d.tokens[block].classBody && !d.declaresIn(block):
		d.discard(block+1, limit)
	case at.start < limit && d.kind(at.start) != tBad:
		d.repairStatement(at.start, bad, limit)
	case at.previous != 0 && (d.kind(at.previous) != tBad || at.start < limit): // what came before is unfinished
		d.discard(at.previous, min(at.start+1, limit))
	case block != 0:
		d.repairWhole(block)
	default:
		d.abandon(1)
	}
}

// repairWhole takes out the statement that a block belongs to.
func (d *draft) repairWhole(block int) {
	outer := d.enclosing(block)
	for outer != 0 && !d.holdsStatements(outer) {
		block, outer = outer, d.enclosing(outer)
	}
	d.discard(d.statementAt(outer, block).start, d.next(block))
}

func (d *draft) declaresIn(block int) bool {
	for i := block + 1; i < int(d.tokens[block].mate); i = d.next(i) {
		if d.tokens[i].classBody || d.kind(i) == kFunction && d.kind(i+1) == tName && !d.kind(i-1).isModifier() {
			return true
		}
	}
	return false
}

// holdsStatements tells a block, a class body and a list of hooks from the brackets of an expression.
func (d *draft) holdsStatements(open int) bool {
	if d.kind(open) != '{' {
		return false
	}
	switch d.kind(open - 1) {
	case tArrow, tDoubleColon, '$', '\\':
		return false
	case ')':
		head := d.previous(open) - 1
		return d.kind(head) != kMatch || d.kind(head-1) == kFunction
	}
	for i := open - 1; i > 0; i-- { // a trait's rules
		if kind := d.kind(i); kind != tName && kind != ',' {
			return kind != kUse
		}
	}
	return true
}

// statementAt finds the statement of a block that holds token i.
func (d *draft) statementAt(block, i int) place {
	at := place{start: block + 1}
	for {
		end := d.statementEnd(at.start, i+1)
		if end > i {
			return at
		}
		switch kind := d.kind(at.start); {
		case kind == tBad:
			at.errors++
		case kind == kEndBlock || kind.isKeyword() && d.tokens[at.start].invented:
			at.open = at.open[:max(len(at.open)-1, 0)]
		case d.kind(end-1) == ':' && endKeyword(kind) != "":
			at.open = append(at.open, at.start)
		}
		at.previous, at.start = at.start, end
	}
}

// statementEnd returns the index after the statement at start, or at least limit if it has not ended by then.
func (d *draft) statementEnd(start, limit int) int {
	first := d.kind(start)
	if first == tBad || first.isKeyword() && d.tokens[start].invented {
		return start + 1
	}
	endsWithBlock, colon := false, -1
	switch first {
	case kIf, kElseif, kWhile, kFor, kForeach, kSwitch, kDeclare:
		endsWithBlock, colon = true, d.next(start+1)
	case kElse:
		endsWithBlock, colon = true, start+1
	case kDefault:
		colon = start + 1
	case tName:
		colon, endsWithBlock = start+1, d.text.has(int(d.tokens[start].Start)+1, "et") && len(d.text.of(d.tokens[start].Span)) == len("get")
	case kFunction:
		endsWithBlock = d.kind(start+1) != '('
	case '{', '&', tBadExpr, kTry, kCatch, kFinally, kClass, kInterface, kTrait, kEnum, kNamespace, kUse:
		endsWithBlock = true
	default:
		endsWithBlock = first.isModifier() && (first != kStatic || d.kind(start+1) != tDoubleColon)
	}
	i := start
	for ; i < limit; i = d.next(i) {
		switch kind := d.kind(i); {
		case kind == ';', kind == ':' && (i == colon || first == kCase):
			return i + 1
		case kind == '{' && endsWithBlock && d.kind(d.next(i)) != ';' && d.holdsStatements(i):
			return d.next(i)
		}
	}
	return i
}

// dedent returns the first line after start that is no continuation of it, or limit.
func (d *draft) dedent(start, limit int) int {
	for i := d.next(start); i < limit; i = d.next(i) {
		t := d.tokens[i]
		if t.leads && t.indent <= d.tokens[start].indent && t.kind != '{' && !t.kind.closes() {
			return i
		}
		if d.isMember(i) && d.kind(i+1) == kFunction {
			return i
		}
	}
	return limit
}

func (d *draft) repairStatement(start, bad, limit int) {
	limit = d.dedent(start, limit)
	if !d.repairHead(start, bad, limit) {
		d.discard(start, min(d.statementEnd(start, limit), limit))
	}
}

// repairHead keeps the body of a class or control statement whose head holds the error.
func (d *draft) repairHead(start, bad, limit int) bool {
	keyword := start
	for keyword < limit-1 && (d.kind(keyword).isModifier() || d.kind(keyword) == kElse) {
		keyword++
	}
	body := keyword + 1
	for body < limit && d.kind(body) != '{' && (d.kind(body) != ':' || !d.tokens[body+1].leads && d.kind(body+1) != ';') {
		body = d.next(body)
	}
	if body >= limit || bad <= keyword || bad > body {
		return false
	}
	switch d.kind(keyword) {
	case kClass, kInterface, kTrait, kEnum:
		if d.kind(keyword+1) != tName || d.kind(body) != '{' || d.kind(keyword+2) == tBad || keyword+2 == body {
			return false
		}
		d.discard(keyword+2, body)
	case kIf, kElseif, kWhile, kFor, kForeach, kSwitch:
		if d.kind(keyword+1) == tBadExpr {
			return false
		}
		d.replace(keyword+1, body, d.standIn(tBadExpr, keyword+1, body))
	case kFunction, tBadExpr:
		return false
	default: // half of an `if (!function_exists(…))`, perhaps
		if d.kind(body) != '{' || !d.declaresIn(body) || d.tokens[body].classBody {
			return false
		}
		d.replace(start, body, d.standIn(tBadExpr, start, body))
	}
	return true
}

func endKeyword(head tokenKind) string {
	switch head {
	case kIf:
		return "endif"
	case kWhile:
		return "endwhile"
	case kFor:
		return "endfor"
	case kForeach:
		return "endforeach"
	case kSwitch:
		return "endswitch"
	case kDeclare:
		return "enddeclare"
	}
	return ""
}

// closeAlternative adds the endif or the like that is missing before at, if one is.
func (d *draft) closeAlternative(at place, limit int) bool {
	if len(at.open) == 0 {
		return false
	}
	head, closesOuter := at.open[len(at.open)-1], false
	for _, outer := range at.open {
		closesOuter = closesOuter || isFolded(d.text.of(d.tokens[at.start].Span), endKeyword(d.kind(outer)))
	}
	if kind := d.kind(at.start); at.start < limit && !closesOuter && kind != kNamespace && kind != kUse && kind != kConst {
		return false
	}
	end, nested := d.statementEnd(head, at.start), 0
	for end < at.start {
		t, after := d.tokens[end], d.statementEnd(end, at.start)
		continues := t.kind == kElse || t.kind == kElseif || t.kind == kCase || t.kind == kDefault
		if nested == 0 && t.leads && t.indent <= d.tokens[head].indent && !continues {
			break
		}
		if t.kind == kEndBlock || t.kind.isKeyword() && t.invented {
			nested--
		} else if d.kind(after-1) == ':' && endKeyword(t.kind) != "" {
			nested++
		}
		end = after
	}
	d.unclosed = append(d.unclosed, Problem{d.tokens[head].Span, neverClosed})
	// An invented keyword stands for the end of its kind of block.
	d.replace(end, end, d.invent(tBad, end), d.invent(d.kind(head), end))
	return true
}
