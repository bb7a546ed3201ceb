package syntax

import "bytes"

// quoted scans a string or backticks. The quote is at p, after any b prefix.
func (s *scanner) quoted(start, p int) int {
	if !s.isCut(start) && !s.exhausted() {
		mark := s.mark()
		if end := s.closedQuote(start, p); end >= 0 {
			s.noteLiteral(start, end)
			return end
		}
		s.rewind(mark, start)
	}
	// The brace in `if ($a == 'b) {` still opens a block.
	line := bytes.TrimRight(s.text[:s.text.lineEnd(p)], " \t")
	if bytes.HasSuffix(line[p:], []byte(") {")) {
		line = line[:len(line)-len(" {")]
	}
	return s.add(tJunk, start, len(line))
}

func (s *scanner) closedQuote(start, p int) int {
	text, quote := s.text, s.text[p]
	body := p + 1
	for p = body; p < len(text) && quote != '`'; p++ {
		b := text[p]
		if b == quote {
			return s.add(tString, start, p+1)
		}
		if b == '\\' {
			p++
		} else if quote == '"' && s.interpolates(p) {
			break
		}
	}
	if quote == '\'' {
		return s.fail(p)
	}
	s.add(tOpenString, start, body)
	for p = body; p >= 0 && p < len(text); {
		switch {
		case text[p] == quote:
			s.addText(body, p)
			return s.add(tCloseString, p, p+1)
		case text[p] == '\\':
			p += 2
		case s.interpolates(p):
			s.addText(body, p)
			p = s.interpolation(p)
			body = p
		default:
			p++
		}
	}
	return s.fail(max(p, s.reach))
}

func (s *scanner) addText(start, end int) {
	if start < end {
		s.add(tText, start, end)
		s.add(tPartEnd, end, end)
	}
}

func (s *scanner) interpolates(p int) bool {
	switch s.text[p] {
	case '$':
		next := s.text.at(p + 1)
		return next == '{' || isNameStart(next)
	case '{':
		return s.text.at(p+1) == '$'
	}
	return false
}

// interpolation scans one embedded expression and returns its end, or -1 if it has none.
func (s *scanner) interpolation(p int) int {
	text := s.text
	switch {
	case text[p] == '{':
		p = s.braced(p + 1)
	case text[p+1] != '{':
		p = s.simpleInterpolation(p)
	default:
		name := text.nameEnd(p + 2)
		switch named := isNameStart(text.at(p + 2)); {
		case named && text.at(name) == '}':
			p = s.add(tVariable, p, name+1)
		case named && text.at(name) == '[':
			p = s.braced(s.add(tVariable, p, name))
		default:
			s.add('$', p, p+1)
			if p = s.braced(s.add('{', p+1, p+2)); p >= 0 {
				s.add('}', p-1, p)
			}
		}
	}
	if p >= 0 {
		s.add(tPartEnd, p, p)
	}
	return p
}

func (s *scanner) braced(p int) int {
	if p = s.code(p, '}'); p < 0 {
		return -1
	}
	return p + 1
}

func (s *scanner) simpleInterpolation(p int) int {
	text := s.text
	p = s.add(tVariable, p, text.nameEnd(p+1))
	for _, arrow := range [...]string{"->", "?->"} {
		if name := p + len(arrow); text.has(p, arrow) && isNameStart(text.at(name)) {
			s.add(tArrow, p, name)
			return s.add(tName, name, text.nameEnd(name))
		}
	}
	if text.at(p) != '[' {
		return p
	}
	key := s.add('[', p, p+1)
	switch b := text.at(key); {
	case b == '$' && isNameStart(text.at(key+1)):
		p = s.add(tVariable, key, text.nameEnd(key+1))
	case isNameByte(b), b == '-' && isDigit(text.at(key+1)):
		p = s.add(tBareKey, key, text.nameEnd(key+1))
	default:
		return s.add(tJunk, key, key)
	}
	if text.at(p) != ']' {
		return s.add(tJunk, p, p)
	}
	return s.add(']', p, p+1)
}

// heredoc scans a heredoc or nowdoc, if one opens at p.
func (s *scanner) heredoc(start, p int) (end int, ok bool) {
	text := s.text
	if !text.has(p, "<<<") {
		return 0, false
	}
	p = text.skipBlanks(p + 3)
	quote := text.at(p)
	quoted := quote == '\'' || quote == '"'
	if quoted {
		p++
	}
	if !isNameStart(text.at(p)) {
		return 0, false
	}
	label := text[p:text.nameEnd(p)]
	p += len(label)
	if quoted {
		if text.at(p) != quote {
			return 0, false
		}
		p++
	}
	if !isLineBreak(text.at(p)) {
		return 0, false
	}
	if !s.isCut(start) && !s.exhausted() {
		mark := s.mark()
		s.add(tOpenString, start, text.nextLine(p))
		if end := s.heredocBody(p, label, quote == '\''); end >= 0 {
			if s.lenient && bytes.Contains(text[p:end], text[start:p]) { // it took the end of a later one
				s.noteLiteral(start, end)
			}
			return end, true
		}
		s.rewind(mark, start)
	}
	return s.add(tJunk, start, unfinishedHeredocEnd(text, start, p)), true
}

// heredocBody starts at the line break that ends the opening line.
func (s *scanner) heredocBody(p int, label []byte, raw bool) int {
	text := s.text
	body := text.nextLine(p)
	for p >= 0 && p < len(text) {
		switch b := text[p]; {
		case isLineBreak(b):
			word := text.skipBlanks(text.nextLine(p))
			if end := word + len(label); bytes.HasPrefix(text[word:], label) && !isNameByte(text.at(end)) {
				s.addText(body, p)
				return s.add(tCloseString, max(p, body), end)
			}
			p = word
		case raw:
			p++
		case b == '\\' && !isLineBreak(text.at(p+1)):
			p += 2
		case s.interpolates(p):
			s.addText(body, p)
			p = s.interpolation(p)
			body = p
		default:
			p++
		}
	}
	return s.fail(max(p, s.reach))
}

// unfinishedHeredocEnd guesses where code resumes: at the end of the block, a declaration or a blank line.
func unfinishedHeredocEnd(text source, start, p int) int {
	line := bytes.LastIndexAny(text[:start], "\r\n") + 1
	indent := text.skipBlanks(line) - line
	for blank := false; p < len(text); {
		line = text.nextLine(p)
		word := text.skipBlanks(line)
		end := text.lineEnd(word)
		resumes := blank && word-line == indent || startsDeclaration(text, word) || text.has(word, "/**") || text.has(word, "#[") || text.has(word, "if (")
		if text.at(word) == '}' && word-line < max(indent, 1) || word-line <= indent && resumes && word < end {
			break
		}
		p, blank = end, word == end
	}
	return p
}
