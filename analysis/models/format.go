package models

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// conversion matches what may follow a % in the formats that have a model: position, flags, width, precision, letter.
var conversion = regexp.MustCompile(`^(?:([1-9]\d?)\$)?(-?)(0|'[ -~]|)([1-9]\d{0,2})?(?:\.(\d{1,2}))?([sdxXb])`)

// format computes sprintf for strings and integers.
func format(layout string, args []heap.Value) (string, bool) {
	var text strings.Builder
	for next := 0; text.Len() <= scalar.MaxString; {
		literal, after, found := strings.Cut(layout, "%")
		if text.WriteString(literal); !found {
			return text.String(), true
		}
		if rest, ok := strings.CutPrefix(after, "%"); ok {
			text.WriteByte('%')
			layout = rest
			continue
		}
		spec := conversion.FindStringSubmatch(after[:min(len(after), 16)])
		if spec == nil {
			break
		}
		at := next
		if position, err := strconv.Atoi(spec[1]); err == nil {
			at = position - 1
		} else {
			next++
		}
		if at >= len(args) {
			break
		}
		part, ok := formatOne(args[at], spec)
		if !ok {
			break
		}
		text.WriteString(part)
		layout = after[len(spec[0]):]
	}
	return "", false
}

func formatOne(v heap.Value, spec []string) (string, bool) {
	toLeft, filler, letter := spec[2] != "", (" " + spec[3])[len(spec[3]):], spec[6]
	width, _ := strconv.Atoi(spec[4])
	sign, text := "", scalar.String(v)
	switch precision, err := strconv.Atoi(spec[5]); {
	case letter == "s" && err == nil:
		text = text[:min(precision, len(text))]
	case letter == "s":
	case v.Kind != heap.Int || err == nil || toLeft && filler == "0":
		return "", false
	case letter == "d" && v.N < 0 && filler == "0":
		sign, text = "-", text[1:]
	case letter == "b":
		text = strconv.FormatUint(uint64(v.N), 2)
	case letter == "x":
		text = strconv.FormatUint(uint64(v.N), 16)
	case letter == "X":
		text = strings.ToUpper(strconv.FormatUint(uint64(v.N), 16))
	}
	padding := strings.Repeat(filler, max(width-len(sign+text), 0))
	if toLeft {
		return text + padding, true
	}
	return sign + padding + text, true
}

func sprintf(m machine, c *interp.Invocation) (heap.Value, bool) {
	args, ok := m.knownArgs(c)
	if !ok || args[0].Kind != heap.String {
		return heap.Nil, false
	}
	m.Work += strings.Count(args[0].S, "%")
	text, ok := format(args[0].S, args[1:])
	// From 8.4 a simple format is compiled to a concatenation, which may give one of its parts.
	if !ok || m.Engine.Has(zend.CompilesSprintf) && (len(text) <= 1 || len(args) == 1 || slices.ContainsFunc(args, func(v heap.Value) bool {
		return scalar.String(v) == text || scalar.String(v) == ""
	})) {
		return heap.Nil, false
	}
	return m.withRoom(m.stringResult(text, heap.Value{}, alwaysNew), m.formattedRoom(args[0].S, len(text))), true
}

// formattedRoom returns the room of what sprintf() gives. Its buffer doubles as it fills, and is not cut to fit.
func (m machine) formattedRoom(layout string, length int) int {
	const firstRoom = 240
	if m.Engine.Has(zend.CompilesSprintf) && !strings.Contains(plainConversions.Replace(layout), "%") {
		return length
	}
	room := firstRoom
	for room <= length {
		room *= 2
	}
	return room
}

var plainConversions = strings.NewReplacer("%%", "", "%s", "", "%d", "")

func inBase(base int) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if n := m.Arg(c, 0); n.Kind == heap.Int {
			return m.stringResult(strconv.FormatUint(uint64(n.N), base), heap.Value{}, alwaysNew), true
		}
		return heap.Nil, false
	}
}

func init() {
	register(map[string]native{"sprintf": sprintf, "dechex": inBase(16), "decoct": inBase(8), "decbin": inBase(2)})
}
