package models

import (
	"crypto/md5"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// sharing says when a string function gives back something other than a new string. The first that applies wins.
type sharing uint8

const (
	alwaysNew       sharing = 0
	internsNothing  sharing = 1 << iota // it is given the empty string, and gives the interned one
	sameIfUnchanged                     // its argument
	internsEmpty
	internsShort // up to one byte
	roomy        // not a rule: the header of a new string is rounded up on its own, which leaves room to spare
)

// stringResult returns, owned, what a string function gives. The rules hold from PHP 7.4; before
// that, a result that some version shares is left in doubt.
func (m machine) stringResult(s string, from heap.Value, rules sharing) heap.Value {
	unchanged := from.Kind == heap.String && from.S == s
	m.Work += len(s) / 64
	switch {
	case !m.Engine.Has(zend.BuiltinSharingIsKnown) && !m.Boxed() && (unchanged || len(s) <= 1):
		return m.maybeShared(s, from)
	case unchanged && s == "" && rules&internsNothing != 0:
		return heap.Text(s)
	case unchanged && rules&sameIfUnchanged != 0:
		return m.Retain(from)
	case s == "" && rules&internsEmpty != 0, len(s) <= 1 && rules&internsShort != 0:
		return heap.Text(s)
	}
	if rules&roomy != 0 {
		return m.withRoom(m.NewString(s), len(s)+spareRoom)
	}
	return m.NewString(s)
}

const spareRoom = 7

// withRoom returns a new string that has memory for so many characters, or for an unknown number if that is negative.
func (m machine) withRoom(text heap.Value, characters int) heap.Value {
	if text.ID != 0 {
		m.Edit(text.ID).SetRoom(characters)
	}
	return text
}

// maybeShared returns a known string that may be new, interned, or the one it was made from.
func (m machine) maybeShared(s string, from heap.Value) heap.Value {
	if from.S == s {
		m.ExposeString(from)
	}
	v := m.NewString(s)
	m.Inherit(v, heap.Builtin)
	return v
}

func (m machine) knownArgs(c *interp.Invocation) ([]heap.Value, bool) {
	args := make([]heap.Value, len(c.Args))
	for i := range args {
		if args[i] = m.Arg(c, i); !args[i].Known() {
			return nil, false
		}
		m.Work += len(args[i].S) / 64
	}
	return args, len(args) > 0
}

// shaped returns the arguments if they are known and fit a shape: s for a string, i for an integer,
// b for a boolean. There may be fewer than the shape has; the rest are then Undef.
func (m machine) shaped(c *interp.Invocation, shape string) ([]heap.Value, bool) {
	args, ok := m.knownArgs(c)
	if !ok || len(args) > len(shape) {
		return nil, false
	}
	for i, v := range args {
		if letter := shape[i]; letter == 's' && v.Kind != heap.String || letter == 'i' && v.Kind != heap.Int ||
			letter == 'b' && !m.TypesOf(v).Only(heap.TBool) {
			return nil, false
		}
	}
	return append(args, make([]heap.Value, len(shape)-len(args))...), true
}

// onText makes a model from a function of known arguments that gives a string made from the first.
func onText(shape string, rules sharing, compute func(s string, args []heap.Value) (string, bool)) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if args, ok := m.shaped(c, shape); ok {
			if s, ok := compute(args[0].S, args[1:]); ok && len(s) <= scalar.MaxString {
				return m.stringResult(s, args[0], rules), true
			}
		}
		return heap.Nil, false
	}
}

// mapping is onText for a function of one string that always has an answer.
func mapping(rules sharing, compute func(string) string) native {
	return onText("s", rules, func(s string, _ []heap.Value) (string, bool) { return compute(s), true })
}

// computed makes a model from a function of known arguments whose result is not counted.
func computed(shape string, compute func(args []heap.Value) (heap.Value, bool)) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if args, ok := m.shaped(c, shape); ok {
			return compute(args)
		}
		return heap.Nil, false
	}
}

func isASCII(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r > 127 }) }

// recasing leaves other bytes than ASCII alone: until PHP 8.2 the locale decides what becomes of them.
func recasing(rules sharing, change func(string) string, limit int) native {
	return onText("s", rules, func(s string, _ []heap.Value) (string, bool) {
		n := min(limit, len(s))
		return change(s[:n]) + s[n:], isASCII(s[:n])
	})
}

func trimmer(trim func(s, cutset string) string) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		return onText("ss", sameIfUnchanged|internsEmpty, func(s string, args []heap.Value) (string, bool) {
			cutset := " \n\r\t\v\x00"
			if args[0].Kind == heap.String {
				cutset = args[0].S
			} else if m.Engine.Has(zend.TrimsFormFeed) {
				cutset += "\f"
			}
			return trim(s, cutset), !strings.Contains(cutset, "..") && isASCII(cutset)
		})(m, c)
	}
}

func substr(m machine, c *interp.Invocation) (heap.Value, bool) {
	args, ok := m.shaped(c, "sii")
	if !ok {
		return heap.Nil, false
	}
	text, length := args[0].S, int64(len(args[0].S))
	if args[2].Kind == heap.Int {
		length = args[2].N
	}
	from, to := window(len(text), args[1].N, length)
	switch part := text[from:to]; {
	case m.Engine.Has(zend.SubstrIsNeverFalse) && args[1].N > int64(len(text)):
		return heap.Text(""), true
	case m.Engine.Has(zend.SharesShortParts) || len(part) > 1 || m.Engine.Has(zend.SubstrIsNeverFalse) && part != text:
		return m.stringResult(part, args[0], sameIfUnchanged|internsShort), true
	case m.Engine.Has(zend.SubstrIsNeverFalse):
		return m.maybeShared(part, args[0]), true
	case part == "": // or false, by version and offset
		return heap.Nil, false
	default:
		return m.stringResult(part, args[0], internsShort), true
	}
}

func pad(s string, args []heap.Value) (string, bool) {
	const left, right, both = 0, 1, 2
	filler, side := " ", int64(right)
	if args[1].Kind == heap.String {
		filler = args[1].S
	}
	if args[2].Kind == heap.Int {
		side = args[2].N
	}
	if args[0].N > scalar.MaxString || filler == "" || side < left || side > both {
		return "", false
	}
	missing := int(max(args[0].N, int64(len(s)))) - len(s)
	before, padding := [...]int{missing, 0, missing / 2}[side], strings.Repeat(filler, missing/len(filler)+1)
	return padding[:before] + s + padding[:missing-before], true
}

// orLong adds, to the model of a function that makes a new string, the results that are too long to follow.
func orLong(model native, length func(first int, n int64) int64) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if v, ok := model(m, c); ok || m.Boxed() || m.Assumes(interp.Isolation) {
			return v, ok
		}
		first, n := interp.LengthOf(m.Heap, m.Arg(c, 0)), m.Arg(c, 1)
		if first < 0 || n.Kind != heap.Int || n.N <= 0 || n.N > math.MaxInt32 || len(c.Args) > 2 && m.Arg(c, 2).S == "" || len(c.Args) > 3 {
			return heap.Nil, false
		}
		if total := length(first, n.N); total > scalar.MaxString && total < math.MaxInt32 {
			return interp.LongString(m.Heap, int(total)), true
		}
		return heap.Nil, false
	}
}

func repeatedLength(length int, times int64) int64 { return int64(length) * times }

// paddedLength is zero for a string that is long enough, and so comes back as it is.
func paddedLength(length int, wanted int64) int64 {
	if wanted <= int64(length) {
		return 0
	}
	return wanted
}

func repeat(s string, args []heap.Value) (string, bool) {
	if args[0].N < 0 || args[0].N > scalar.MaxString/int64(max(len(s), 1)) {
		return "", false
	}
	return strings.Repeat(s, int(args[0].N)), true
}

func (m machine) listOfTexts(parts []string, from heap.Value, rules sharing) heap.Value {
	id := m.NewArray()
	for _, part := range parts {
		m.Append(id, m.Own(m.stringResult(part, from, rules)))
	}
	return heap.To(id)
}

func strSplit(m machine, c *interp.Invocation) (heap.Value, bool) {
	args, ok := m.shaped(c, "si")
	size, _ := m.intArg(c, 1, 1)
	if !ok || args[0].S == "" || size < 1 || !m.mayBuild(int64(len(args[0].S))/size) {
		return heap.Nil, false
	}
	var parts []string
	for part := range slices.Chunk([]byte(args[0].S), int(min(size, scalar.MaxString))) {
		parts = append(parts, string(part))
	}
	return m.listOfTexts(parts, args[0], alwaysNew), true
}

func explode(m machine, c *interp.Invocation) (heap.Value, bool) {
	args, ok := m.shaped(c, "ssi")
	limit, _ := m.intArg(c, 2, interp.MaxBuilt+2)
	if !ok || args[0].S == "" || limit < 0 || !m.mayBuild(int64(strings.Count(args[1].S, args[0].S))) {
		return heap.Nil, false
	}
	parts := strings.SplitN(args[1].S, args[0].S, int(min(max(limit, 1), interp.MaxBuilt+2)))
	last, rules := parts[len(parts)-1], internsNothing|sameIfUnchanged|internsShort
	list := m.listOfTexts(parts[:len(parts)-1], args[1], rules)
	if len(parts) > 1 && len(last) <= 1 && !m.Engine.Has(zend.SharesShortParts) && !m.Boxed() { // PHP 7.4 does not intern the last part
		m.Append(list.ID, m.maybeShared(last, args[1]))
	} else {
		m.Append(list.ID, m.Own(m.stringResult(last, args[1], rules)))
	}
	return list, true
}

func implode(m machine, c *interp.Invocation) (heap.Value, bool) {
	glue, array := m.Arg(c, 0), c.Raw(1)
	if len(c.Args) == 1 {
		glue, array = heap.Text(""), c.Args[0]
	}
	parts, ok := m.texts(array)
	size := len(parts) * len(glue.S)
	for _, part := range parts {
		size += len(part)
	}
	switch {
	case !ok || glue.Kind != heap.String || size > scalar.MaxString:
		return heap.Nil, false
	case len(parts) == 0:
		return m.stringResult("", heap.Value{}, internsEmpty), true
	case len(parts) == 1 && m.Engine.Has(zend.BuiltinSharingIsKnown):
		return m.ToString(m.Deref(m.KnownEntries(m.CellOf(array))[0].Slot.Value)), true
	case len(parts) == 1 && !m.Boxed():
		return heap.Nil, false
	}
	glued := (len(parts) - 1) * len(glue.S) // the engine rounds the rest up before it adds these
	return m.withRoom(m.NewString(strings.Join(parts, glue.S)), (size-glued)|spareRoom+glued), true
}

// locating models strpos and its kin. Before PHP 8 an empty needle is an error.
func locating(index func(s, part string) int, ignoreCase bool) native {
	return computed("ss", func(args []heap.Value) (heap.Value, bool) {
		s, part := args[0].S, args[1].S
		sure := part != "" && (!ignoreCase || isASCII(s+part))
		if ignoreCase {
			s, part = strings.ToLower(s), strings.ToLower(part)
		}
		if at := index(s, part); at >= 0 {
			return heap.IntValue(int64(at)), sure
		}
		return heap.BoolValue(false), sure
	})
}

func strstr(m machine, c *interp.Invocation) (heap.Value, bool) {
	args, ok := m.shaped(c, "ssb")
	if !ok || args[1].S == "" {
		return heap.Nil, false
	}
	switch at := strings.Index(args[0].S, args[1].S); {
	case at < 0:
		return heap.BoolValue(false), true
	case args[2].Kind == heap.True:
		return m.stringResult(args[0].S[:at], args[0], alwaysNew), true
	default:
		return m.stringResult(args[0].S[at:], args[0], alwaysNew), true
	}
}

func testsText(test func(s, part string) bool) native {
	return computed("ss", func(args []heap.Value) (heap.Value, bool) { return heap.BoolValue(test(args[0].S, args[1].S)), true })
}

// strcmp gives a difference of bytes or lengths, or only its sign, by version and C library.
func strcmp(m machine, c *interp.Invocation) (heap.Value, bool) {
	args, ok := m.shaped(c, "ss")
	if !ok {
		return heap.Nil, false
	}
	sign := heap.IntValue(int64(strings.Compare(args[0].S, args[1].S)))
	if sign.N == 0 {
		return sign, true
	}
	order := m.NewSymbol(heap.TInt)
	m.AssumeSign(order, sign)
	return order, true
}

var slashes = strings.NewReplacer(`'`, `\'`, `"`, `\"`, `\`, `\\`, "\x00", `\0`)

func init() {
	const whole = scalar.MaxString
	register(map[string]native{
		"strtolower": recasing(sameIfUnchanged, strings.ToLower, whole), "lcfirst": recasing(internsNothing|sameIfUnchanged, strings.ToLower, 1),
		"strtoupper": recasing(sameIfUnchanged, strings.ToUpper, whole), "ucfirst": recasing(internsNothing|sameIfUnchanged, strings.ToUpper, 1),
		"trim": trimmer(strings.Trim), "ltrim": trimmer(strings.TrimLeft), "rtrim": trimmer(strings.TrimRight), "chop": trimmer(strings.TrimRight),
		"substr": substr, "strstr": strstr, "strchr": strstr,
		"str_pad":    orLong(onText("sisi", sameIfUnchanged|roomy, pad), paddedLength),
		"str_repeat": orLong(onText("si", internsEmpty|roomy, repeat), repeatedLength),
		"str_split":  strSplit, "explode": explode, "implode": implode, "join": implode,
		"addslashes": mapping(internsNothing|sameIfUnchanged|roomy, slashes.Replace),
		"strrev": mapping(alwaysNew, func(s string) string {
			text := []byte(s)
			slices.Reverse(text)
			return string(text)
		}),
		"bin2hex":       mapping(roomy, func(s string) string { return hex.EncodeToString([]byte(s)) }),
		"base64_encode": mapping(roomy, func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"md5": mapping(alwaysNew, func(s string) string {
			sum := md5.Sum([]byte(s))
			return hex.EncodeToString(sum[:])
		}),
		"sha1": mapping(alwaysNew, func(s string) string {
			sum := sha1.Sum([]byte(s))
			return hex.EncodeToString(sum[:])
		}),
		"crc32": computed("s", func(args []heap.Value) (heap.Value, bool) {
			return heap.IntValue(int64(crc32.ChecksumIEEE([]byte(args[0].S)))), true
		}),
		"strlen": computed("?", func(args []heap.Value) (heap.Value, bool) {
			return heap.IntValue(int64(len(scalar.String(args[0])))), true
		}),
		"ord": computed("s", func(args []heap.Value) (heap.Value, bool) { return heap.IntValue(int64((args[0].S + "\x00")[0])), true }),
		"chr": func(m machine, c *interp.Invocation) (heap.Value, bool) {
			return heap.Text(string([]byte{byte(m.Arg(c, 0).N)})), m.Arg(c, 0).Kind == heap.Int && (m.Engine.Has(zend.InternsChr) || m.Boxed())
		},
		"substr_count": computed("ss", func(args []heap.Value) (heap.Value, bool) {
			return heap.IntValue(int64(strings.Count(args[0].S, args[1].S))), args[1].S != ""
		}),
		"strpos": locating(strings.Index, false), "strrpos": locating(strings.LastIndex, false), "stripos": locating(strings.Index, true),
		"str_contains": testsText(strings.Contains), "str_starts_with": testsText(strings.HasPrefix), "str_ends_with": testsText(strings.HasSuffix),
		"strcmp": strcmp,
	})
}
