package interp

import (
	"crypto/md5"
	"encoding/hex"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

// sharing says when a string function gives back something other than a new string.
type sharing uint8

const (
	sameIfUnchanged sharing = 1 << iota // its argument
	internsEmpty
	internsShort // up to one byte
)

// stringResult returns, owned, what a string function gives. The rules are those of PHP 8; in PHP 7
// a result that some version shares is left in doubt.
func (m *Machine) stringResult(s string, from heap.Value, rules sharing) heap.Value {
	unchanged := from.Kind == heap.String && from.S == s
	switch {
	case !m.Engine.Since(8, 0) && !m.Boxed() && (unchanged || len(s) <= 1):
		m.exposeString(from)
		v := m.NewString(s)
		m.Inherit(v, heap.Builtin)
		return v
	case unchanged && rules&sameIfUnchanged != 0:
		return m.Retain(from)
	case s == "" && rules&internsEmpty != 0, len(s) <= 1 && rules&internsShort != 0:
		return heap.Text(s)
	}
	return m.NewString(s)
}

// onText makes a model from a function of arguments that are all known, the first a string.
func onText(rules sharing, compute func(s string, args []heap.Value) (string, bool)) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		args, ok := m.knownArgs(c)
		if !ok || args[0].Kind != heap.String {
			return heap.Nil, false
		}
		m.Work += len(args[0].S) / 64
		if s, ok := compute(args[0].S, args[1:]); ok && len(s) <= scalar.MaxString {
			return m.stringResult(s, args[0], rules), true
		}
		return heap.Nil, false
	}
}

func (m *Machine) knownArgs(c *invocation) ([]heap.Value, bool) {
	args := make([]heap.Value, len(c.args))
	for i := range args {
		if args[i] = m.arg(c, i); !args[i].Known() {
			return nil, false
		}
	}
	return args, len(args) > 0
}

// computed makes a model from a function of known arguments whose result is not counted.
func computed(arity int, compute func(args []heap.Value) (heap.Value, bool)) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		if args, ok := m.knownArgs(c); ok && len(args) == arity {
			return compute(args)
		}
		return heap.Nil, false
	}
}

func mapBytes(low, high, shift byte, limit int) func(string, []heap.Value) (string, bool) {
	return func(s string, _ []heap.Value) (string, bool) {
		text := []byte(s)
		for i, c := range text[:min(limit, len(text))] {
			if c >= low && c <= high {
				text[i] = c + shift
			}
		}
		return string(text), true
	}
}

func trimmer(trim func(s, cutset string) string) native {
	return onText(sameIfUnchanged|internsEmpty, func(s string, args []heap.Value) (string, bool) {
		cutset := " \n\r\t\v\x00"
		if len(args) > 0 {
			cutset = args[0].S
		}
		return trim(s, cutset), !strings.Contains(cutset, "..") && strings.IndexFunc(cutset, func(r rune) bool { return r > 127 }) < 0
	})
}

func substr(s string, args []heap.Value) (string, bool) {
	length := int64(len(s))
	if len(args) > 1 && args[1].Kind == heap.Int {
		length = args[1].N
	} else if len(args) != 1 {
		return "", false
	}
	from, to := window(len(s), args[0].N, length)
	return s[from:to], args[0].Kind == heap.Int
}

func translate(s string, args []heap.Value) (string, bool) {
	if len(args) != 2 || args[0].Kind != heap.String || args[1].Kind != heap.String {
		return "", false
	}
	from, to, text := args[0].S[:min(len(args[0].S), len(args[1].S))], args[1].S, []byte(s)
	for i, c := range text {
		if at := strings.LastIndexByte(from, c); at >= 0 {
			text[i] = to[at]
		}
	}
	return string(text), true
}

func pad(s string, args []heap.Value) (string, bool) {
	filler := " "
	if len(args) == 2 {
		filler = scalar.String(args[1])
	}
	if len(args) == 0 || len(args) > 2 || args[0].Kind != heap.Int || args[0].N > scalar.MaxString || filler == "" {
		return "", false
	}
	missing := max(int(args[0].N)-len(s), 0)
	return s + strings.Repeat(filler, missing/len(filler)+1)[:missing], true
}

func strSplit(m *Machine, c *invocation) (heap.Value, bool) {
	text := m.arg(c, 0)
	size, ok := m.intArg(c, 1, 1)
	if text.S == "" || !ok || size < 1 || !m.mayBuild(int64(len(text.S))) {
		return heap.Nil, false
	}
	id := m.NewArray()
	for part := range slices.Chunk([]byte(text.S), int(min(size, maxBuilt))) {
		m.Append(id, m.Own(m.stringResult(string(part), text, sameIfUnchanged)))
	}
	return heap.To(id), true
}

func implode(m *Machine, c *invocation) (heap.Value, bool) {
	entries, ok := m.entriesOf(c.raw(1))
	if !ok || m.arg(c, 0).Kind != heap.String {
		return heap.Nil, false
	}
	parts, size := make([]string, len(entries)), 0
	for i, e := range entries {
		v := m.Deref(e.slot.Value)
		if parts[i], size = scalar.String(v), size+len(v.S)+len(m.arg(c, 0).S); !v.Known() || size > scalar.MaxString {
			return heap.Nil, false
		}
	}
	switch len(entries) {
	case 0:
		return heap.Text(""), true
	case 1:
		return m.toString(m.Deref(entries[0].slot.Value)), true
	}
	return m.NewString(strings.Join(parts, m.arg(c, 0).S)), true
}

func explode(m *Machine, c *invocation) (heap.Value, bool) {
	args, ok := m.knownArgs(c)
	if !ok || len(args) != 2 || args[0].Kind != heap.String || args[0].S == "" || args[1].Kind != heap.String ||
		!m.mayBuild(int64(strings.Count(args[1].S, args[0].S))) {
		return heap.Nil, false
	}
	id := m.NewArray()
	for part := range strings.SplitSeq(args[1].S, args[0].S) {
		m.Append(id, m.Own(m.stringResult(part, args[1], sameIfUnchanged|internsShort)))
	}
	return heap.To(id), true
}

// sprintf knows %s, %d and %%.
func sprintf(m *Machine, c *invocation) (heap.Value, bool) {
	args, ok := m.knownArgs(c)
	if !ok || args[0].Kind != heap.String {
		return heap.Nil, false
	}
	var text strings.Builder
	format, rest := args[0].S, args[1:]
	for text.Len() <= scalar.MaxString {
		literal, after, found := strings.Cut(format, "%")
		text.WriteString(literal)
		switch {
		case !found && m.Engine.Since(8, 4) && (len(args) <= 2 && len(args[0].S) <= 2 || len(args) == 1 || slices.Contains(args, heap.Text(""))):
			return heap.Nil, false // compiled to a concatenation, which may share
		case !found:
			return m.stringResult(text.String(), heap.Value{}, 0), true
		case strings.HasPrefix(after, "%"):
			text.WriteByte('%')
		case len(rest) > 0 && (strings.HasPrefix(after, "s") || strings.HasPrefix(after, "d") && rest[0].Kind == heap.Int):
			text.WriteString(scalar.String(rest[0]))
			rest = rest[1:]
		default:
			return heap.Nil, false
		}
		format = after[1:]
	}
	return heap.Nil, false
}

func strReplace(m *Machine, c *invocation) (heap.Value, bool) {
	args, ok := m.knownArgs(c)
	if !ok || len(args) != 3 || slices.ContainsFunc(args, func(v heap.Value) bool { return v.Kind != heap.String }) || args[0].S == "" ||
		args[2].S == "" || len(args[2].S)*max(len(args[1].S), 1) > scalar.MaxString {
		return heap.Nil, false
	}
	if !strings.Contains(args[2].S, args[0].S) {
		return m.stringResult(args[2].S, args[2], sameIfUnchanged), true
	}
	return m.stringResult(strings.ReplaceAll(args[2].S, args[0].S, args[1].S), heap.Value{}, 0), true
}

func testing(test func(s, part string) bool) native {
	return computed(2, func(args []heap.Value) (heap.Value, bool) {
		return heap.BoolValue(test(scalar.String(args[0]), scalar.String(args[1]))), true
	})
}

func converting(op syntax.Op) native {
	return computed(1, func(args []heap.Value) (heap.Value, bool) { return scalar.Unary(op, args[0]) })
}

func extreme(direction int64) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		args, ok := m.knownArgs(c)
		if !ok || slices.ContainsFunc(args, func(v heap.Value) bool { return v.Kind != heap.Int }) {
			return heap.Nil, false
		}
		return slices.MaxFunc(args, func(a, b heap.Value) int {
			order, _ := scalar.Compare(a, b)
			return order * int(direction)
		}), true
	}
}

func init() {
	const toLower, toUpper, whole = 'a' - 'A', 256 + 'A' - 'a', scalar.MaxString
	register(map[string]native{
		"strtolower": onText(sameIfUnchanged, mapBytes('A', 'Z', toLower, whole)),
		"strtoupper": onText(sameIfUnchanged, mapBytes('a', 'z', toUpper, whole)),
		"lcfirst":    onText(sameIfUnchanged|internsEmpty, mapBytes('A', 'Z', toLower, 1)),
		"ucfirst":    onText(sameIfUnchanged|internsEmpty, mapBytes('a', 'z', toUpper, 1)),
		"trim":       trimmer(strings.Trim), "ltrim": trimmer(strings.TrimLeft), "rtrim": trimmer(strings.TrimRight),
		"substr": func(m *Machine, c *invocation) (heap.Value, bool) {
			if !m.Engine.Since(8, 0) && m.arg(c, 1).N >= int64(len(m.arg(c, 0).S)) {
				return heap.Nil, false // false or empty, by version
			}
			return onText(sameIfUnchanged|internsShort, substr)(m, c)
		},
		"strtr": onText(sameIfUnchanged|internsEmpty, translate), "str_pad": onText(sameIfUnchanged, pad), "str_split": strSplit,
		"implode": implode, "join": implode, "explode": explode, "sprintf": sprintf, "str_replace": strReplace,
		"str_repeat": onText(internsEmpty, func(s string, args []heap.Value) (string, bool) {
			if len(args) != 1 || args[0].Kind != heap.Int || args[0].N < 0 || args[0].N > scalar.MaxString/int64(max(len(s), 1)) {
				return "", false
			}
			return strings.Repeat(s, int(args[0].N)), true
		}),
		"strrev": onText(0, func(s string, _ []heap.Value) (string, bool) {
			text := []byte(s)
			slices.Reverse(text)
			return string(text), true
		}),
		"md5": onText(0, func(s string, args []heap.Value) (string, bool) {
			sum := md5.Sum([]byte(s))
			return hex.EncodeToString(sum[:]), len(args) == 0
		}),
		"strval": func(m *Machine, c *invocation) (heap.Value, bool) { return m.toString(m.arg(c, 0)), true },
		"strlen": computed(1, func(args []heap.Value) (heap.Value, bool) {
			return heap.IntValue(int64(len(scalar.String(args[0])))), true
		}),
		"strpos": computed(2, func(args []heap.Value) (heap.Value, bool) {
			if at := strings.Index(args[0].S, args[1].S); at >= 0 {
				return heap.IntValue(int64(at)), args[0].Kind == heap.String && args[1].S != ""
			}
			return heap.BoolValue(false), args[0].Kind == heap.String
		}),
		"chr": computed(1, func(args []heap.Value) (heap.Value, bool) {
			return heap.Text(string([]byte{byte(args[0].N)})), args[0].Kind == heap.Int
		}),
		"abs": computed(1, func(args []heap.Value) (heap.Value, bool) {
			return heap.IntValue(max(args[0].N, -args[0].N)), args[0].Kind == heap.Int && max(args[0].N, -args[0].N) >= 0
		}),
		"intdiv": computed(2, func(args []heap.Value) (heap.Value, bool) {
			if args[0].Kind != heap.Int || args[1].Kind != heap.Int || args[1].N <= 0 {
				return heap.Nil, false
			}
			return heap.IntValue(args[0].N / args[1].N), true
		}),
		"str_contains": testing(strings.Contains), "str_starts_with": testing(strings.HasPrefix), "str_ends_with": testing(strings.HasSuffix),
		"intval": converting(syntax.ToInt), "floatval": converting(syntax.ToFloat), "boolval": converting(syntax.ToBool),
		"max": extreme(1), "min": extreme(-1),
	})
}
