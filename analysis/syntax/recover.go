package syntax

import (
	"cmp"
	"slices"

	"github.com/VKCOM/php-parser/pkg/ast"
)

// Recovery edits the token list until the parser accepts it. It ends the literals that ran on,
// balances the braces, and then takes out one statement for each error. Where the grammar
// cannot say what the user meant, their indentation does.

const (
	// recoveryBudget is the number of tokens that each stage of recovery may go over.
	recoveryBudget = 2_000_000
	// roundCost is what starting the parser costs, in tokens.
	roundCost = 1_000
)

// rounds is how many passes over the file a stage of recovery may make.
func (r *reader) rounds() int { return recoveryBudget / (len(r.tokens) + len(r.text)/16 + roundCost) }

func (r *reader) recover() *ast.Root {
	r.endRunawayLiterals()
	r.outline.known = r.outline.known.without(r.problems)
	d := &draft{text: r.text, tokens: r.tokens}
	d.measure()
	if r.rounds() == 0 { // too large to parse again
		d.abandon(1)
	}
	d.balanceBraces(r.rounds())
	for left := r.rounds(); ; left-- {
		for i := range d.tokens {
			d.tokens[i].role = noRole
		}
		r.tokens = d.tokens
		root, bad := r.parse(true)
		switch {
		case root != nil:
			r.problems = append(r.problems, d.problems()...)
			slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Compare(a.Start, b.Start) })
			return root
		case left > 0:
			d.causes = append(d.causes, d.causeAt(bad))
			d.repair(bad)
		case left == 0:
			d.abandon(d.statementAt(0, d.outermost(bad)).start)
		default:
			d.abandon(1)
		}
	}
}

// draft is a token list under repair. Its brackets are paired after every edit.
type draft struct {
	text     source
	tokens   []token
	unclosed []Problem // blocks in alternative syntax that were given an end
	causes   []cause   // of the errors that were repaired
}

func (d *draft) kind(i int) tokenKind { return d.tokens[max(i, 0)].kind }
func (d *draft) end() int             { return len(d.tokens) - endPadding }

// next steps over a token, or over a whole pair of brackets.
func (d *draft) next(i int) int { return max(i, int(d.tokens[i].mate)) + 1 }

// previous returns the start of the token or pair of brackets that ends before i.
func (d *draft) previous(i int) int {
	if t := d.tokens[i-1]; t.kind.closes() && t.mate != 0 {
		return int(t.mate)
	}
	return i - 1
}

// enclosing returns the paired bracket around i, or 0.
func (d *draft) enclosing(i int) int {
	for ; i > 0; i = d.previous(i) {
		if t := d.tokens[i-1]; t.kind.opens() && t.mate != 0 {
			return i - 1
		}
	}
	return 0
}

// outermost returns i, or the outermost bracket around it.
func (d *draft) outermost(i int) int {
	for open := d.enclosing(i); open != 0; open = d.enclosing(i) {
		i = open
	}
	return i
}

// measure records the layout: which tokens start a line, and the indentation that each belongs to.
func (d *draft) measure() {
	const tabWidth = 4
	pairBrackets(d.tokens)
	var indent, classIndent uint16
	inClassHeader := false
	for i := 1; i < d.end(); i++ {
		t, gap := &d.tokens[i], int(d.tokens[i-1].End)
		line := int(t.Start)
		for line > gap && !isLineBreak(d.text[line-1]) {
			line--
		}
		if t.leads = line > gap || i == 1; t.leads {
			indent = 0
			for _, b := range d.text[line:min(d.text.skipBlanks(line), line+1000)] {
				if indent++; b == '\t' {
					indent += (tabWidth - indent%tabWidth) % tabWidth
				}
			}
		}
		t.indent = indent
		switch t.kind {
		case ')': // the brace after a condition of several lines belongs to the first
			if t.mate != 0 {
				indent = min(indent, d.tokens[t.mate].indent)
			}
		case kClass, kInterface, kTrait, kEnum:
			inClassHeader, classIndent = true, indent
		case '{':
			if inClassHeader {
				t.indent = min(indent, classIndent)
			}
			t.classBody, inClassHeader = inClassHeader, false
		case ';', '}', kFunction:
			inClassHeader = false
		}
	}
}

func (d *draft) replace(start, end int, with ...token) {
	d.tokens = slices.Replace(d.tokens, start, end, with...)
	pairBrackets(d.tokens)
}

// invent makes an empty token to go before token i, at the end of the one before it.
func (d *draft) invent(kind tokenKind, i int) token {
	before := d.tokens[i-1]
	return token{kind: kind, invented: true, unbounded: kind == tBad, indent: before.indent, Span: Span{before.End, before.End}}
}

// standIn makes the token that takes the place of [start, end).
func (d *draft) standIn(kind tokenKind, start, end int) token {
	if start == end {
		t := d.invent(kind, start)
		t.Start, t.invented = d.tokens[start-1].Start, false
		return t
	}
	first := d.tokens[start]
	t := token{kind: kind, leads: first.leads, indent: first.indent, Span: Span{first.Start, d.tokens[end-1].End}}
	t.unbounded = slices.ContainsFunc(d.tokens[start:end], func(t token) bool {
		return t.unbounded || t.kind == kJump || t.kind == kGoto || t.kind == kYield || t.kind == tJunk
	})
	return t
}

func (d *draft) discard(start, end int) { d.replace(start, end, d.standIn(tBad, start, end)) }

// abandon gives up on the rest of the file.
func (d *draft) abandon(start int) {
	t := d.standIn(tBad, start, d.end())
	t.unbounded = true
	d.replace(start, d.end(), t)
}

const neverClosed = "this block is never closed"

func (d *draft) problems() []Problem {
	problems := d.unclosed
	for i, t := range d.tokens {
		switch {
		case t.kind == tBad && !t.invented, t.kind == tBadExpr:
			problems = append(problems, Problem{t.Span, d.describe(t)})
			if t.trails { // the function above may have been closed too early
				problems = append(problems, Problem{d.tokens[i-1].Span, "this brace may close its block too early"})
			}
		case t.kind == '}' && t.invented:
			problems = append(problems, Problem{d.tokens[t.mate].Span, neverClosed})
		case t.kind == '{' && t.invented && d.kind(i-1) != tBadExpr:
			problems = append(problems, Problem{d.tokens[i-1].Span, "an opening brace is missing after this"})
		}
	}
	return problems
}

func (d *draft) describe(t token) string {
	if string(d.text.of(t.Span)) == "}" {
		return "this brace closes nothing"
	}
	message := "syntax error"
	if t.kind == tBadExpr {
		message += " in the head of this block"
	}
	if at := slices.IndexFunc(d.causes, func(c cause) bool { return t.Start <= c.at && c.at < t.End }); at >= 0 {
		message += ": " + d.causes[at].text
	}
	return message
}
