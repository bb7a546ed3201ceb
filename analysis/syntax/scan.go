package syntax

import (
	"bytes"
	"slices"
)

// scanner splits text into tokens by PHP's rules. Comments, attributes and HTML leave none.
type scanner struct {
	text   source
	tokens []token
	docs   []Span
	groups []Span // of attributes
	depth  int
	wasted int // bytes scanned and then taken back
	reach  int // how far the last search for an end got before it failed

	// Recovery sets lenient, and lists in cuts the literals that it takes to be unfinished.
	lenient  bool
	cuts     []int32
	literals []Span    // when lenient: strings, comments and HTML that may have run on
	problems []Problem // unfinished comments, which leave no token
}

func (s *scanner) scan() {
	const bytesPerToken = 6 // seldom fewer
	s.tokens = append(slices.Grow(s.tokens[:0], min(len(s.text)/bytesPerToken, MaxTokens)), token{})
	s.docs, s.groups, s.literals, s.problems = s.docs[:0], nil, nil, nil
	s.depth, s.wasted = 0, 0
	s.code(s.html(0), 0)
	end := token{Span: spanOf(len(s.text), len(s.text))}
	s.tokens = append(s.tokens, end, end, end)
}

// endPadding is the number of tEnd tokens after the last real one, so that looking ahead is safe.
const endPadding = 3

func (s *scanner) add(kind tokenKind, start, end int) int {
	if len(s.tokens) > MaxTokens {
		panic(tooManyTokens)
	}
	s.tokens = append(s.tokens, token{kind: kind, Span: spanOf(start, end)})
	return end
}

func (s *scanner) last() tokenKind { return s.tokens[len(s.tokens)-1].kind }

// html skips to just after the next opening tag.
func (s *scanner) html(p int) int {
	text := s.text
	for {
		n := bytes.Index(text[p:], []byte("<?"))
		if n < 0 {
			return len(text)
		}
		p += n + 2
		switch {
		case text.at(p) == '=':
			return s.add(kEcho, p-2, p+1)
		case text.has(p, "php") && !isNameByte(text.at(p+3)):
			return p + 3
		case opensShortTag(text, p):
			return p
		}
	}
}

// opensShortTag tells `<? code` from a processing instruction such as `<?xml`.
func opensShortTag(text source, p int) bool {
	end := text.nameEnd(p)
	return end == p || wordKind(text[p:end]) != tName || text.at(end) == '(' || text.has(end, "::")
}

// code scans from p. With a closer, it stops at the one that nothing after p opened and returns
// its offset, or -1 if there is none.
func (s *scanner) code(p int, closer byte) int {
	if s.depth++; s.depth > MaxDepth {
		panic(tooDeep)
	}
	defer func() { s.depth-- }()
	text := s.text
	braces, brackets := 0, 0
	for p < len(text) {
		b := text[p]
		switch b {
		case ' ', '\t', '\n', '\r':
			p++
		case '$':
			if isNameStart(text.at(p + 1)) {
				p = s.add(tVariable, p, text.nameEnd(p+1))
			} else {
				p = s.add('$', p, p+1)
			}
		case ';':
			if closer != 0 && braces == 0 {
				return s.fail(p)
			}
			p = s.add(';', p, p+1)
		case ',', ')', '~', '@':
			p = s.add(tokenKind(b), p, p+1)
		case '(':
			p = s.parenthesis(p)
		case '{':
			braces++
			p = s.add('{', p, p+1)
		case '[':
			brackets++
			p = s.add('[', p, p+1)
		case '}':
			if braces--; braces < 0 && closer != 0 {
				if closer == '}' {
					return p
				}
				return s.fail(p)
			}
			p = s.add('}', p, p+1)
		case ']':
			if brackets--; brackets < 0 && closer == ']' {
				return p
			}
			p = s.add(']', p, p+1)
		case '\'', '"', '`':
			p = s.quoted(p, p)
		case '#':
			p = s.hash(p)
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			p = s.number(p)
		default:
			if isNameStart(b) || b == '\\' && isNameStart(text.at(p+1)) {
				p = s.word(p)
			} else {
				p = s.punctuation(p)
			}
		}
	}
	return s.fail(p)
}

func (s *scanner) fail(p int) int {
	s.reach = p
	return -1
}

func (s *scanner) word(start int) int {
	text := s.text
	p := text.nameEnd(start)
	if p == start+1 && lower(text[start]) == 'b' {
		if next := text.at(p); next == '\'' || next == '"' {
			return s.quoted(start, p)
		}
		if end, ok := s.heredoc(start, p); ok {
			return end
		}
	}
	plain := p
	for text.at(p) == '\\' && isNameStart(text.at(p+1)) {
		p = text.nameEnd(p + 1)
	}
	last := s.last()
	if p > plain {
		return s.add(tName, start, p)
	}
	// While typing, `$this->` is followed by whatever starts the next line.
	if (last == tArrow || last == tDoubleColon) && (!s.lenient || !text.startsLine(start) || !isSpace(text.at(p))) {
		return s.add(tName, start, p)
	}
	kind := wordKind(text[start:p])
	switch {
	case kind.isVisibility() && text.has(p, "(set)") && last != kFunction:
		return s.add(kind+1, start, p+len("(set)"))
	case kind == kHalt:
		return len(text)
	}
	return s.add(kind, start, p)
}

func (s *scanner) number(start int) int {
	text := s.text
	digits := func(p int) int {
		for isDigit(text.at(p)) || text.at(p) == '_' && isDigit(text.at(p-1)) && isDigit(text.at(p+1)) {
			p++
		}
		return p
	}
	if base := radix(text[start:]); base != 0 {
		p := start + 2
		for digitValue(text.at(p)) < base || text.at(p) == '_' && digitValue(text.at(p+1)) < base {
			p++
		}
		return s.add(tNumber, start, p)
	}
	p := digits(start)
	if text.at(p) == '.' {
		p = digits(p + 1)
	}
	if lower(text.at(p)) == 'e' {
		exponent := p + 1
		if sign := text.at(exponent); sign == '+' || sign == '-' {
			exponent++
		}
		if isDigit(text.at(exponent)) {
			p = digits(exponent)
		}
	}
	return s.add(tNumber, start, p)
}

func (s *scanner) parenthesis(p int) int {
	text := s.text
	start := text.skipBlanks(p + 1)
	end := text.nameEnd(start)
	if closer := text.skipBlanks(end); end > start && text.at(closer) == ')' {
		// Before PHP 8.5, f(VOID) passes a constant.
		if op := castOp(text[start:end]); op != NoOp && (op != ToVoid || !s.last().isWord() || s.last() == kElse || s.last() == kDo) {
			return s.add(tCast, p, closer+1)
		}
	}
	return s.add('(', p, p+1)
}

func (s *scanner) punctuation(p int) int {
	text := s.text
	b, second, third := text[p], text.at(p+1), text.at(p+2)
	switch {
	case b == '-' && second == '>':
		return s.add(tArrow, p, p+2)
	case b == '=' && second == '>':
		return s.add(tDoubleArrow, p, p+2)
	case b == ':' && second == ':':
		return s.add(tDoubleColon, p, p+2)
	case b == '/' && second == '/':
		return s.lineComment(p)
	case b == '/' && second == '*':
		return s.blockComment(p)
	case b == '?' && second == '-' && third == '>':
		return s.add(tArrow, p, p+3)
	case b == '?' && second == '>':
		return s.closeTag(p)
	case b == '|' && second == '>':
		return s.add(tPipe, p, p+2)
	case b == '.' && second == '.' && third == '.':
		return s.add(tEllipsis, p, p+3)
	case b == '.' && isDigit(second):
		return s.number(p)
	case b == '<':
		if end, ok := s.heredoc(p, p); ok {
			return end
		}
	case b == '*' && s.lenient && text.startsLine(p):
		if last := s.last(); last == ';' || last == '{' || last == '}' || last == '/' || last == tEnd {
			return s.brokenComment(p)
		}
	}
	switch string(text[p:min(p+3, len(text))]) {
	case "===", "!==", "<=>", "<<=", ">>=", "**=", "??=":
		return s.add(tOperator, p, p+3)
	}
	switch string(text[p:min(p+2, len(text))]) {
	case "==", "!=", "<>", "<=", ">=", "&&", "||", "??", "++", "--", "<<", ">>", "**",
		"+=", "-=", "*=", "/=", ".=", "%=", "&=", "|=", "^=":
		return s.add(tOperator, p, p+2)
	}
	switch b {
	case '=', '.', '?', ':', '!', '&', '|', '^', '+', '-', '*', '/', '%', '<', '>', '\\':
		return s.add(tokenKind(b), p, p+1)
	}
	return s.add(tJunk, p, p+1)
}

func (s *scanner) closeTag(p int) int {
	if s.isCut(p) {
		return s.add(tJunk, p, s.text.lineEnd(p))
	}
	end := s.html(s.add(';', p, p+2))
	if s.lenient && (end == len(s.text) || swallowsDeclaration(s.text, spanOf(p, end))) {
		s.noteLiteral(p, end)
	}
	return end
}

func (s *scanner) lineComment(p int) int {
	for text := s.text; p < len(text); p++ {
		if b := text[p]; b <= '?' && (isLineBreak(b) || b == '?' && text.at(p+1) == '>') {
			break
		}
	}
	return p
}

func (s *scanner) blockComment(p int) int {
	if s.isCut(p) || s.exhausted() {
		return s.brokenComment(p)
	}
	n := bytes.Index(s.text[p+2:], []byte("*/"))
	if n < 0 {
		s.wasted += len(s.text) - p
		return s.brokenComment(p)
	}
	end := p + n + 4
	if s.text[p+2] == '*' && isSpace(s.text[p+3]) {
		s.docs = append(s.docs, spanOf(p, end))
	}
	// A comment that ran on was ended by the next one.
	if s.lenient && bytes.Contains(s.text[p+2:end-2], []byte("/*")) {
		s.noteLiteral(p, end)
	}
	return end
}

// brokenComment skips a comment that lacks an end or a start: this line and the starred ones below.
func (s *scanner) brokenComment(start int) int {
	text := s.text
	end := text.lineEnd(start)
	for {
		next := text.skipBlanks(text.nextLine(end))
		if text.at(next) != '*' {
			break
		}
		end = text.lineEnd(next)
	}
	s.problems = append(s.problems, Problem{spanOf(start, end), "unfinished comment"})
	return end
}

// hash skips a comment or an attribute. An attribute that never closes is a comment, as before PHP 8.
func (s *scanner) hash(p int) int {
	if s.text.at(p+1) == '[' && !s.exhausted() {
		mark := s.mark()
		if end := s.code(p+2, ']'); end >= 0 {
			s.tokens, s.groups = s.tokens[:mark.tokens], append(s.groups[:mark.groups], spanOf(p, end+1))
			return end + 1
		}
		s.rewind(mark, p)
	}
	return s.lineComment(p)
}

// scanMark is a state to which the scanner can go back.
type scanMark struct{ tokens, docs, groups, literals, problems int }

func (s *scanner) mark() scanMark {
	return scanMark{len(s.tokens), len(s.docs), len(s.groups), len(s.literals), len(s.problems)}
}

func (s *scanner) rewind(to scanMark, p int) {
	s.wasted += s.reach - p
	s.tokens, s.docs, s.groups = s.tokens[:to.tokens], s.docs[:to.docs], s.groups[:to.groups]
	s.literals, s.problems = s.literals[:to.literals], s.problems[:to.problems]
}

// exhausted keeps scanning linear: after many searches for an end that is not there, no more are made.
func (s *scanner) exhausted() bool { return s.wasted > 16*len(s.text)+1<<20 }

func (s *scanner) isCut(p int) bool { return s.lenient && slices.Contains(s.cuts, int32(p)) }

func (s *scanner) noteLiteral(start, end int) {
	if s.lenient && s.text[:end].lineEnd(start) < end {
		s.literals = append(s.literals, spanOf(start, end))
	}
}

// startsDeclaration reports whether the text at p looks like the start of a member, function or class.
func startsDeclaration(text source, p int) bool {
	end := text.nameEnd(p)
	next := text.at(text.skipBlanks(end))
	switch kind := wordKind(text[p:end]); {
	case kind.isVisibility():
		return isNameStart(next) || next == '$' || next == '?' || next == '\\'
	case kind == kFunction:
		return isNameStart(next) || next == '&'
	case kind == kClass, kind == kInterface, kind == kTrait, kind == kEnum, kind == kAbstract, kind == kFinal:
		return isNameStart(next)
	}
	return false
}
