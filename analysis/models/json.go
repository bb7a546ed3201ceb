package models

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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
		!m.mayBuild(int64(strings.Count(text, ","))) || !jsontext.Value(text).IsValid(lastKeyWins) {
		return heap.Nil, false
	}
	return m.decoded(jsontext.NewDecoder(strings.NewReader(text), lastKeyWins)), true
}

var lastKeyWins = jsontext.AllowDuplicateNames(true)

// decoded returns, owned, the next value of valid JSON.
func (m machine) decoded(decoder *jsontext.Decoder) heap.Value {
	token, _ := decoder.ReadToken()
	switch kind := token.Kind(); kind {
	case 't', 'f':
		return heap.BoolValue(token.Bool())
	case '"':
		return m.stringResult(token.String(), heap.Value{}, internsEmpty)
	case '0':
		if n, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
			return heap.IntValue(n)
		}
		f, _ := strconv.ParseFloat(token.String(), 64)
		return heap.FloatValue(f)
	case '[', '{':
		defer func() { _, _ = decoder.ReadToken() }()
		hasMore := func() bool { return decoder.PeekKind() != ']' && decoder.PeekKind() != '}' }
		if !hasMore() {
			return m.EmptyArray()
		}
		id := m.NewArray()
		for hasMore() {
			if kind == '[' {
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
