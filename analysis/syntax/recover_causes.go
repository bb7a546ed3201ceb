package syntax

import (
	"bytes"
	"strings"
)

// cause is why the parser stopped, in words for the user.
type cause struct {
	at   int32 // in the statement that is to blame
	text string
}

// causeAt explains why token bad was not expected.
func (d *draft) causeAt(bad int) cause {
	t, before := d.tokens[bad], d.tokens[bad-1]
	start := d.startOf(bad)
	// The parser notices an unfinished statement only at whatever follows it.
	isAfter := t.leads || t.kind == '}' || t.kind == tEnd || t.invented
	switch {
	case t.kind == '<' && d.text.has(int(t.Start), "<?"), before.kind == '<' && d.text.has(int(before.Start), "<?"):
		return cause{t.Start, "PHP code is already open here, so it needs no second <?php"}
	case t.kind == tJunk && d.text.has(int(t.Start), "<<<"):
		return cause{t.Start, "this heredoc is never closed"}
	case t.kind == tJunk && t.End > t.Start && strings.IndexByte("'\"`", d.text[t.Start]) >= 0:
		return cause{t.Start, "this string is never closed"}
	case (t.kind == '(' || t.kind == '[') && t.mate == 0:
		return cause{t.Start, "a " + d.quote(t) + " is never closed"}
	case !isAfter || start == bad:
		return cause{t.Start, d.quote(t) + " is not expected here"}
	case d.isInBlock(bad) && d.needsOnlySemicolon(start, bad):
		return cause{before.Start, "a semicolon is missing after " + d.quote(before)}
	case !d.isInBlock(bad) && t.leads:
		return cause{t.Start, d.quote(t) + " is not expected after " + d.quote(before)}
	}
	return cause{before.Start, "something is missing after " + d.quote(before)}
}

// startOf returns where the statement or list that holds token i starts.
func (d *draft) startOf(i int) int {
	for ; i > 1; i = d.previous(i) {
		t := d.tokens[i-1]
		if t.kind == ';' || t.kind == tBad || t.kind.opens() || t.kind == '}' && t.mate != 0 && !d.isOperandBlock(int(t.mate)) {
			break
		}
	}
	return i
}

// isOperandBlock reports whether a brace opens a closure, a match or a name, and so does not end its statement.
func (d *draft) isOperandBlock(open int) bool {
	head := d.head(open)
	return !d.holdsStatements(open) || head != 0 && d.kind(head+1) == '('
}

func (d *draft) isInBlock(i int) bool {
	open := d.enclosing(i)
	return open == 0 || d.holdsStatements(open)
}

func (d *draft) needsOnlySemicolon(start, end int) bool {
	for d.kind(start).isModifier() && start < end-1 {
		start++
	}
	switch first := d.kind(start); first {
	case kFunction, kClass, kInterface, kTrait, kEnum, kTry, kCatch, kCase: // these go on with a brace or a colon
		return false
	case kIf, kElseif, kWhile, kFor, kForeach, kSwitch:
		if d.next(start+1) >= end {
			return false
		}
	}
	last := d.kind(end - 1)
	return last.closes() || last == tVariable || last == tName || last == tNumber || last == tString || last == kJump || last == kExit ||
		d.text.has(int(d.tokens[end-1].Start), "++") || d.text.has(int(d.tokens[end-1].Start), "--")
}

func (d *draft) quote(t token) string {
	const longest = 30
	text := d.text.of(t.Span)
	if t.kind == tString || t.kind == tOpenString || t.kind == tCloseString {
		return "the string"
	} else if len(text) == 0 || len(text) > longest || bytes.ContainsAny(text, "\r\n") {
		return "this code"
	}
	return `"` + string(text) + `"`
}
