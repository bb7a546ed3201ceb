package syntax

// outline writes the text that the parser reads: the file's tokens in PHP 8.0's grammar, with
// every name and literal replaced by a stand-in, and with no comments, types or modifiers.
// Each byte remembers the token it came from, so the converter takes spans and spellings from the
// user's text, and can tell a construct from the older one that stands in for it.
type outline struct {
	text   source
	tokens []token
	out    []byte
	origin []int32 // for each byte of out, the index of its token
	depth  int
	known  knownBodies

	offsetEnd int // the brace that closed the latest $s{0}
}

// The stand-ins. A name has two letters because the parser's lexer misreads `&n&`.
const (
	anyName     = "nn"
	anyVariable = "$v"
	anyLiteral  = "''"
)

// unexpected is the index of the token at which the file stops making sense. It is thrown as a panic.
type unexpected int

func (o *outline) write(text source, tokens []token) {
	o.text, o.tokens, o.depth, o.offsetEnd = text, tokens, 0, 0
	o.out, o.origin = append(o.out[:0], "<?php "...), append(o.origin[:0], 0, 0, 0, 0, 0, 0)
	o.code(1, len(tokens)-endPadding)
}

// glue gives the same number to bytes that could join into one token.
var glue = func() (class [256]uint8) {
	for b := range class {
		if isNameByte(byte(b)) {
			class[b] = 1
		}
	}
	for _, b := range "=<>!+-*/%.&|^?:" {
		class[b] = 2
	}
	return class
}()

func (o *outline) separate(next byte) {
	n := len(o.out)
	last := o.out[n-1]
	if class := glue[next]; class != 0 && (class == glue[last] || last == '$' || last == '\\' || next == '&' && o.out[n-2] == '&') {
		o.out, o.origin = append(o.out, ' '), append(o.origin, o.origin[n-1])
	}
}

func (o *outline) emit(i int, text string) {
	o.separate(text[0])
	for j := range len(text) {
		o.out, o.origin = append(o.out, text[j]), append(o.origin, int32(i))
	}
}

// copy emits token i as it was written.
func (o *outline) copy(i int) {
	t := &o.tokens[i]
	if t.kind < tName {
		o.separate(byte(t.kind))
		o.out, o.origin = append(o.out, byte(t.kind)), append(o.origin, int32(i))
		return
	}
	o.separate(o.text[t.Start])
	for _, b := range o.text.of(t.Span) {
		o.out, o.origin = append(o.out, b), append(o.origin, int32(i))
	}
}

func (o *outline) kind(i int) tokenKind { return o.tokens[i].kind }

// closer returns the index of the bracket that closes the one at i.
func (o *outline) closer(i int) int {
	mate := int(o.tokens[i].mate)
	if mate <= i {
		panic(unexpected(i))
	}
	return mate
}

func (o *outline) expect(i int, kind tokenKind) {
	if o.kind(i) != kind {
		panic(unexpected(i))
	}
}

// find returns the first token in [i, end) of either kind, outside brackets, or end.
func (o *outline) find(i, end int, a, b tokenKind) int {
	for ; i < end && o.kind(i) != a && o.kind(i) != b; i++ {
		if o.kind(i).opens() {
			i = o.closer(i)
		}
	}
	return i
}

// code writes the statements or expressions in [i, end).
func (o *outline) code(i, end int) {
	if o.depth++; o.depth > MaxDepth {
		panic(tooDeep)
	}
	for i < end {
		i = o.step(i, end)
	}
	o.depth--
}

// group writes the brackets at i and what is in them, and returns the index after them.
func (o *outline) group(i int) int {
	end := o.closer(i)
	o.copy(i)
	o.code(i+1, end)
	o.copy(end)
	return end + 1
}

// step writes the construct that starts at i and returns the index after it.
func (o *outline) step(i, end int) int {
	switch kind := o.kind(i); kind {
	case tVariable:
		o.emit(i, anyVariable)
	case tName:
		o.emit(i, anyName)
	case tBad:
		o.emit(i, "goto nn;") // cannot continue an unfinished statement
	case tBadExpr:
		o.emit(i, unreadableHead(o.kind(i-1)))
	case tNumber, tString:
		return o.literal(i, end)
	case tText, tBareKey:
		o.emit(i, anyLiteral)
	case '(', '[':
		return o.group(i)
	case '{':
		if before := o.kind(i - 1); before == tVariable || before == ']' || before == tName && o.kind(i-2) == tArrow || i-1 == o.offsetEnd && i > 1 {
			return o.bracedOffset(i)
		}
		if o.kind(i-1) == tDoubleColon && o.kind(o.closer(i)+1) != '(' {
			o.emit(i, "$") // A::{$name} as A::${$name}
		}
		return o.group(i)
	case tOpenString: // as an array of its parts
		closer := o.closer(i)
		o.emit(i, "[")
		o.code(i+1, closer)
		o.emit(closer, "]")
		return closer + 1
	case tPartEnd:
		o.emit(i, ",")
	case ')', ']', '}', tCloseString, tJunk:
		panic(unexpected(i))
	case tCast:
		if castAt(o.text, o.tokens[i].Span) == ToVoid {
			o.emit(i, "throw") // binds as loosely
		} else {
			o.emit(i, "@") // binds as tightly
		}
	case tPipe:
		o.emit(i, ".") // the nearest in precedence; the converter regroups
	case '?', tEllipsis:
		if o.isPlaceholder(i) {
			o.emit(i, anyLiteral)
		} else {
			o.copy(i)
		}
	case '=':
		if o.kind(i+1) == '&' {
			return o.referenceAssignment(i, end)
		}
		o.copy(i)
	case '&':
		if !o.passesReference(i, end) {
			o.copy(i)
		}
	default:
		if kind.isKeyword() {
			return o.keyword(i, end)
		}
		o.copy(i)
	}
	return i + 1
}

// bracedOffset writes $s{0}, which PHP read until 8.0, as $s[0].
func (o *outline) bracedOffset(i int) int {
	closer := o.closer(i)
	if closer == i+1 || o.tokens[i].invented || o.tokens[closer].invented || o.kind(closer-1) == ';' || o.kind(i+1).isKeyword() {
		panic(unexpected(i)) // a block after an unfinished statement
	}
	o.emit(i, "[")
	o.code(i+1, closer)
	o.emit(closer, "]")
	o.offsetEnd = closer
	return closer + 1
}

// unreadableHead is the stand-in for what follows keyword, up to its block.
func unreadableHead(keyword tokenKind) string {
	switch keyword {
	case kIf, kElseif, kWhile, kSwitch:
		return "($v)"
	case kFor:
		return "(;$v;)"
	case kForeach:
		return "($v as $v)"
	}
	return "if($v)"
}

func (o *outline) isPlaceholder(i int) bool {
	before, after := o.kind(i-1), o.kind(i+1)
	if after != ',' && after != ')' {
		return false
	}
	if o.kind(i) == tEllipsis {
		return before == ',' || before == '(' && after == ','
	}
	return before == '(' || before == ',' || before == ':'
}

// passesReference recognises PHP 5's f(&$x), as opposed to array(&$x), list(&$x) and use (&$x).
func (o *outline) passesReference(i, end int) bool {
	if before := o.kind(i - 1); before != '(' && before != ',' || o.kind(end) != ')' {
		return false
	}
	callee := o.kind(max(int(o.tokens[end].mate)-1, 0))
	return callee != kArray && callee != kOther && callee != kUse
}

// referenceAssignment writes `$a = &$b` as `$a->{$b}`. PHP takes only a variable after the
// ampersand, where the parser would take all of `$b && $c`.
func (o *outline) referenceAssignment(i, end int) int {
	after := i + 2
	if o.kind(after) == kNew {
		after, _ = o.newEnd(after, end)
	} else {
		after = o.chainEnd(after, end, true)
	}
	o.emit(i, "->{")
	o.code(i+2, after)
	o.emit(after-1, "}")
	return after
}

// chainEnd returns the index after the variable or name at i and the accesses that follow it.
func (o *outline) chainEnd(i, end int, calls bool) int {
	for {
		for o.kind(i) == '$' {
			i++
		}
		switch kind := o.kind(i); {
		case i >= end:
			panic(unexpected(end))
		case kind.opens():
			i = o.closer(i)
		case kind != tVariable && kind != tString && !kind.isWord():
			panic(unexpected(i))
		}
		for i++; i < end && (o.kind(i) == '[' || calls && o.kind(i) == '('); {
			i = o.closer(i) + 1
		}
		if i >= end || o.kind(i) != tArrow && o.kind(i) != tDoubleColon {
			return i
		}
		i++
	}
}

// newEnd returns the index after the new expression at i, and whether an access may follow it.
func (o *outline) newEnd(i, end int) (after int, complete bool) {
	i++
	if o.kind(i) == kClass || o.kind(i).isModifier() && o.kind(i+1) == kClass {
		body := o.classBrace(i, end)
		return o.closer(body) + 1, true
	}
	if i = o.chainEnd(i, end, false); i < end && o.kind(i) == '(' {
		return o.closer(i) + 1, true
	}
	return i, false
}

func (o *outline) instantiation(i, end int) int {
	after, complete := o.newEnd(i, end)
	next := o.kind(after)
	wrap := complete && (next == tArrow || next == tDoubleColon || next == '[' || next == '(')
	if wrap {
		o.emit(i, "(")
	}
	o.copy(i)
	class := i + 1
	if o.kind(class).isModifier() && o.kind(class+1) == kClass {
		o.tokens[class].role = modifierRole
		class++
	}
	o.code(class, after)
	if wrap {
		o.emit(after-1, ")")
	}
	return after
}

func (o *outline) keyword(i, end int) int {
	if o.tokens[i].invented {
		o.emit(i, endKeyword(o.kind(i))+";")
		return i + 1
	}
	if before := o.kind(i - 1); before == tArrow || before == tDoubleColon { // only recovery scans it so
		panic(unexpected(i))
	}
	if o.isName(i) {
		o.emit(i, anyName)
		return i + 1
	}
	switch o.kind(i) {
	case kFunction, kFn:
		inGroupUse := o.kind(end) == '}' && o.kind(int(o.tokens[end].mate)-1) == '\\'
		if o.kind(i-1) != kUse && !inGroupUse {
			named := o.kind(i+1).isWord() || o.kind(i+1) == '&' && o.kind(i+2).isWord()
			if i = o.signature(i); named && o.kind(i) == '{' {
				return o.body(i)
			}
			return i
		}
	case kClass, kInterface, kTrait, kEnum:
		return o.class(i, end)
	case kAbstract, kFinal, kReadonly:
		class := i
		for class < i+3 && o.kind(class).isModifier() {
			class++
		}
		if o.kind(class) != kClass {
			panic(unexpected(i))
		}
		o.tokens[i].role = modifierRole
		return i + 1
	case kNew:
		return o.instantiation(i, end)
	case kEcho:
		o.emit(i, "echo")
		return i + 1
	case kYield:
		if o.kind(i+1) == tName && isFolded(o.text.of(o.tokens[i+1].Span), "from") {
			o.emit(i, "yield from")
			return i + 2
		}
	case kPublicSet, kProtectedSet, kPrivateSet:
		panic(unexpected(i))
	}
	o.copy(i)
	return i + 1
}

// isName reports whether the keyword at i is used as a name. Words that PHP reserved after 5.2
// are keywords only where they look like one, so code of any age can be read.
func (o *outline) isName(i int) bool {
	kind, before, after := o.kind(i), o.kind(i-1), o.kind(i+1)
	if after == ':' && (before == '(' || before == ',') || before == kNamespace && (after == ';' || after == '{') {
		return true
	}
	switch kind {
	case kEnum, kTrait, kGoto:
		return after != tName && (after != kEnum && after != kMatch || before == kUse)
	case kMatch:
		return after != '(' || o.kind(o.closer(i+1)+1) != '{'
	case kFn:
		if after == '&' {
			i++
		}
		if o.kind(i+1) != '(' {
			return true
		}
		next := o.closer(i+1) + 1
		if o.kind(next) == ':' {
			next = o.typeEnd(next + 1)
		}
		return o.kind(next) != tDoubleArrow
	case kReadonly:
		return after != kClass && after != kFinal && after != kAbstract
	case kFinally:
		return after != '{'
	case kInsteadof:
		return true
	case kNamespace:
		return after != '{' && !after.isWord()
	case kExit: // a function since 8.4
		return after == '('
	case kClone: // a function since 8.5, but `clone ($a)->b` still clones $a->b
		if after != '(' {
			return false
		}
		closer := o.closer(i + 1)
		return closer == i+2 || o.kind(i+2) == tEllipsis || o.kind(i+2) == '?' || o.kind(i+2).isWord() && o.kind(i+3) == ':' ||
			o.find(i+2, closer, ',', ',') < closer
	}
	return false
}
