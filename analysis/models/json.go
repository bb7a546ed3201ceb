package models

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/zend"
)

// negativeZero is an integer in some versions, and a float in others.
var negativeZero = regexp.MustCompile(`-0\b`)

// jsonDecode knows valid ASCII text with no \u escape, when objects become arrays.
func jsonDecode(m machine, c *interp.Invocation) (heap.Value, bool) {
	const maxDepth = 512
	args, ok := m.shaped(c, "sb")
	if !ok || m.Assumes(interp.LinksOnly) || !m.Engine.Has(zend.BuiltinSharingIsKnown) {
		return heap.Nil, false
	}
	text := args[0].S
	if !isASCII(text) || strings.Contains(text, `\u`) || negativeZero.MatchString(text) ||
		args[1].Kind != heap.True && strings.Contains(text, "{") ||
		strings.Count(text, "[")+strings.Count(text, "{") >= maxDepth ||
		!m.mayBuild(int64(strings.Count(text, ","))) || !json.Valid([]byte(text)) {
		return heap.Nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return m.decoded(decoder), true
}

// decoded returns, owned, the next value of valid JSON.
func (m machine) decoded(decoder *json.Decoder) heap.Value {
	next, _ := decoder.Token()
	switch token := next.(type) {
	case bool:
		return heap.BoolValue(token)
	case string:
		return m.stringResult(token, heap.Value{}, internsEmpty)
	case json.Number:
		if n, err := token.Int64(); err == nil {
			return heap.IntValue(n)
		}
		f, _ := strconv.ParseFloat(string(token), 64)
		return heap.FloatValue(f)
	case json.Delim:
		defer func() { _, _ = decoder.Token() }()
		if !decoder.More() {
			return m.EmptyArray()
		}
		id := m.NewArray()
		for decoder.More() {
			if token == '[' {
				m.Append(id, m.decoded(decoder))
				continue
			}
			key := m.decoded(decoder)
			m.Put(id, m.KeyOf(key), m.decoded(decoder))
			m.Drop(key)
		}
		return heap.To(id)
	default:
		return heap.Nil
	}
}

func init() { register(map[string]native{"json_decode": countingValues(jsonDecode)}) }
