package syntax

// tokenKind is the byte itself for one-character punctuation, or one of the constants below.
type tokenKind uint8

const (
	tEnd  tokenKind = 0 // pads both ends of the token list
	tName tokenKind = iota + 128
	tVariable
	tNumber
	tString      // quoted, with nothing interpolated
	tOpenString  // starts an interpolated string, a heredoc or backticks
	tText        // a literal part of one
	tBareKey     // the key in "$a[key]"
	tPartEnd     // empty; follows each part
	tCloseString // for a heredoc, the last line break, the indentation and the label
	tCast
	tArrow // -> and ?->
	tDoubleColon
	tDoubleArrow
	tEllipsis
	tPipe
	tOperator // any other operator of several characters
	tJunk     // text that is no token
	tBad      // stands for a statement or member that recovery took out
	tBadExpr  // stands for a condition that recovery took out

	kOther // a keyword that only the parser cares about
	kAbstract
	kArray
	kAs
	kCase
	kCatch
	kClass
	kClone
	kConst
	kDeclare
	kDefault
	kDo
	kEcho
	kElse
	kElseif
	kEndBlock // endif, endwhile and the like
	kEnum
	kExit
	kExtends // and implements
	kFinal
	kFinally
	kFn
	kFor
	kForeach
	kFunction
	kGoto
	kHalt
	kIf
	kInfix // and, or, xor, instanceof
	kInsteadof
	kInterface
	kJump // break, continue, return, throw
	kMatch
	kNamespace
	kNew
	kPrivate
	kPrivateSet
	kProtected
	kProtectedSet
	kPublic
	kPublicSet
	kReadonly
	kStatic
	kSwitch
	kTrait
	kTry
	kUse
	kVar
	kWhile
	kYield
)

// role is what the outline learned about a token that the parser is not shown, or not told.
type role uint8

const (
	noRole role = iota
	modifierRole
	typeRole
	runRole     // on the first literal of a run of array items
	knownRole   // on the brace that opens a knownBody
	damagedRole // on the brace that opens a class with an unreadable member
)

type token struct {
	Span
	mate int32 // the index of the matching bracket, or 0
	kind tokenKind
	role role

	// The rest is set only by recovery.
	invented  bool   // it is not in the text, and its span is empty
	unbounded bool   // on tBad: see Unbounded
	trails    bool   // on tBad: it may be the rest of the block that was closed just before it
	classBody bool   // on a brace
	leads     bool   // it is the first on its line
	indent    uint16 // in columns
}

func (k tokenKind) isKeyword() bool { return k >= kOther }
func (k tokenKind) isWord() bool    { return k == tName || k >= kOther }
func (k tokenKind) opens() bool     { return k == '(' || k == '[' || k == '{' || k == tOpenString }
func (k tokenKind) closes() bool    { return k == ')' || k == ']' || k == '}' || k == tCloseString }

func (k tokenKind) isVisibility() bool { return k == kPublic || k == kProtected || k == kPrivate }

func (k tokenKind) isModifier() bool {
	return k >= kPrivate && k <= kStatic || k == kAbstract || k == kFinal || k == kVar
}

func (k tokenKind) flags() Flags {
	switch k {
	case kAbstract:
		return Abstract
	case kFinal:
		return Final
	case kPrivate:
		return Private
	case kPrivateSet:
		return PrivateSet
	case kProtected:
		return Protected
	case kProtectedSet:
		return ProtectedSet
	case kReadonly:
		return Readonly
	case kStatic:
		return Static
	}
	return 0
}

// longestWord bounds the keywords, casts and built-in type names.
const longestWord = 24

// folded is scratch space for comparing a short word without regard to case.
type folded [longestWord]byte

// of returns word in lower case, or nothing if it is too long to be of interest.
func (f *folded) of(word []byte) []byte {
	if len(word) > len(f) {
		return nil
	}
	for i, b := range word {
		f[i] = lower(b)
	}
	return f[:len(word)]
}

func lower(b byte) byte {
	if b-'A' < 26 {
		return b | 0x20
	}
	return b
}

// isFolded reports whether word is want, which is in lower case. PHP folds ASCII only.
func isFolded(word []byte, want string) bool {
	if len(word) != len(want) {
		return false
	}
	for i, b := range word {
		if lower(b) != want[i] {
			return false
		}
	}
	return true
}

func wordKind(word []byte) tokenKind {
	var f folded
	switch string(f.of(word)) {
	case "empty", "eval", "global", "include", "include_once", "isset", "list", "print", "require", "require_once", "unset":
		return kOther
	case "abstract":
		return kAbstract
	case "array":
		return kArray
	case "as":
		return kAs
	case "case":
		return kCase
	case "catch":
		return kCatch
	case "class":
		return kClass
	case "clone":
		return kClone
	case "const":
		return kConst
	case "declare":
		return kDeclare
	case "default":
		return kDefault
	case "do":
		return kDo
	case "echo":
		return kEcho
	case "else":
		return kElse
	case "elseif":
		return kElseif
	case "enddeclare", "endfor", "endforeach", "endif", "endswitch", "endwhile":
		return kEndBlock
	case "enum":
		return kEnum
	case "exit", "die":
		return kExit
	case "extends", "implements":
		return kExtends
	case "final":
		return kFinal
	case "finally":
		return kFinally
	case "fn":
		return kFn
	case "for":
		return kFor
	case "foreach":
		return kForeach
	case "function":
		return kFunction
	case "goto":
		return kGoto
	case "__halt_compiler":
		return kHalt
	case "if":
		return kIf
	case "and", "or", "xor", "instanceof":
		return kInfix
	case "insteadof":
		return kInsteadof
	case "interface":
		return kInterface
	case "break", "continue", "return", "throw":
		return kJump
	case "match":
		return kMatch
	case "namespace":
		return kNamespace
	case "new":
		return kNew
	case "private":
		return kPrivate
	case "protected":
		return kProtected
	case "public":
		return kPublic
	case "readonly":
		return kReadonly
	case "static":
		return kStatic
	case "switch":
		return kSwitch
	case "trait":
		return kTrait
	case "try":
		return kTry
	case "use":
		return kUse
	case "var":
		return kVar
	case "while":
		return kWhile
	case "yield":
		return kYield
	}
	return tName
}

func castOp(word []byte) Op {
	var f folded
	switch string(f.of(word)) {
	case "int", "integer":
		return ToInt
	case "bool", "boolean":
		return ToBool
	case "float", "double", "real":
		return ToFloat
	case "string", "binary":
		return ToString
	case "array":
		return ToArray
	case "object":
		return ToObject
	case "unset":
		return ToUnset
	case "void":
		return ToVoid
	}
	return NoOp
}

func isDigit(b byte) bool     { return b-'0' < 10 }
func isNameStart(b byte) bool { return (b|0x20)-'a' < 26 || b == '_' || b >= 0x80 }
func isNameByte(b byte) bool  { return nameBytes[b] }
func isBlank(b byte) bool     { return b == ' ' || b == '\t' }
func isLineBreak(b byte) bool { return b == '\n' || b == '\r' }
func isSpace(b byte) bool     { return isBlank(b) || isLineBreak(b) }

var nameBytes = func() (set [256]bool) {
	for b := range set {
		set[b] = isNameStart(byte(b)) || isDigit(byte(b))
	}
	return set
}()

// source is the user's text. Reading past either end gives 0.
type source []byte

func (s source) at(p int) byte {
	if uint(p) < uint(len(s)) {
		return s[p]
	}
	return 0
}

func (s source) of(span Span) []byte { return s[span.Start:span.End] }

func (s source) has(p int, prefix string) bool {
	return p+len(prefix) <= len(s) && isFolded(s[p:p+len(prefix)], prefix)
}

func (s source) nameEnd(p int) int {
	for p < len(s) && isNameByte(s[p]) {
		p++
	}
	return p
}

func (s source) skipBlanks(p int) int {
	for p < len(s) && isBlank(s[p]) {
		p++
	}
	return p
}

func (s source) lineEnd(p int) int {
	for p < len(s) && !isLineBreak(s[p]) {
		p++
	}
	return p
}

// nextLine steps over the line break at p.
func (s source) nextLine(p int) int {
	if s.at(p) == '\r' && s.at(p+1) == '\n' {
		return p + 2
	}
	return min(p+1, len(s))
}

// startsLine reports whether only blanks come before p on its line.
func (s source) startsLine(p int) bool {
	for p > 0 && isBlank(s[p-1]) {
		p--
	}
	return p == 0 || isLineBreak(s[p-1])
}

func spanOf(start, end int) Span { return Span{int32(start), int32(end)} }
