package models

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// This file models the functions that replace parts of a string. They give back the subject itself
// when nothing matches, which is not the same as when the result is equal to it.

// replacement is a subject part-way through its replacements.
type replacement struct {
	text    string
	matched bool
	rules   sharing // of the last replacement that matched
}

// apply replaces each search, and reports false if the text would grow too long.
func (r *replacement) apply(search, with string) bool {
	found := strings.Count(r.text, search)
	if search == "" || found == 0 {
		return true
	}
	if len(r.text)+found*len(with) > scalar.MaxString {
		return false
	}
	if r.matched, r.rules = true, alwaysNew; search == r.text && len(search) > 1 {
		r.rules = internsShort
	}
	if len(with) > len(search) {
		r.rules |= roomy
	}
	r.text = strings.ReplaceAll(r.text, search, with)
	return true
}

func (m machine) replaced(r replacement, subject heap.Value) heap.Value {
	switch {
	case !r.matched:
		return m.stringResult(subject.S, subject, internsNothing|sameIfUnchanged)
	case r.text == subject.S && !m.Boxed():
		return m.maybeShared(r.text, subject)
	default:
		return m.stringResult(r.text, heap.Value{}, r.rules)
	}
}

func strReplace(m machine, c *interp.Invocation) (heap.Value, bool) {
	search, with, subject := m.Arg(c, 0), m.Arg(c, 1), m.Arg(c, 2)
	searches, many := m.texts(search)
	withs, paired := m.texts(with)
	if !many {
		searches = []string{search.S}
	}
	if len(c.Args) != 3 || subject.Kind != heap.String || !many && search.Kind != heap.String || with.Kind != heap.String && (!paired || !many) ||
		!m.mayBuild(int64(len(searches)*(len(subject.S)/64+1))) {
		return heap.Nil, false
	}
	r := replacement{text: subject.S}
	for i, search := range searches {
		next := with.S
		if i < len(withs) {
			next = withs[i]
		}
		if m.Work += len(r.text) / 64; m.Spent() || !r.apply(search, next) {
			return heap.Nil, false
		}
	}
	if many {
		r.rules |= internsEmpty
	}
	return m.replaced(r, subject), true
}

func strtr(m machine, c *interp.Invocation) (heap.Value, bool) {
	if len(c.Args) == 2 {
		return strtrPairs(m, c)
	}
	args, ok := m.shaped(c, "sss")
	if !ok {
		return heap.Nil, false
	}
	var table [256]struct {
		to  byte
		set bool
	}
	for i := range min(len(args[1].S), len(args[2].S)) {
		table[args[1].S[i]].to, table[args[1].S[i]].set = args[2].S[i], true
	}
	var r replacement
	text := []byte(args[0].S)
	for i, char := range text {
		if table[char].set {
			text[i], r.matched = table[char].to, true
		}
	}
	r.text = string(text)
	return m.replaced(r, args[0]), true
}

func strtrPairs(m machine, c *interp.Invocation) (heap.Value, bool) {
	subject := m.Arg(c, 0)
	withs, ok := m.texts(c.Args[1])
	if !ok || subject.Kind != heap.String || !m.mayBuild(int64(len(withs)*len(subject.S)/8)) {
		return heap.Nil, false
	}
	var pairs [][2]string
	for i, e := range m.KnownEntries(m.CellOf(c.Args[1])) {
		if pairs = append(pairs, [2]string{scalar.String(e.Key), withs[i]}); pairs[i][0] == "" || len(withs[i])*len(subject.S) > scalar.MaxString {
			return heap.Nil, false
		}
	}
	r := replacement{text: subject.S}
	if len(pairs) == 1 {
		r.apply(pairs[0][0], pairs[0][1])
		return m.replaced(r, subject), true
	}
	slices.SortFunc(pairs, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var longestFirst []string
	for _, pair := range pairs {
		longestFirst, r.matched = append(longestFirst, pair[:]...), r.matched || strings.Contains(subject.S, pair[0])
	}
	r.text = strings.NewReplacer(longestFirst...).Replace(subject.S)
	result := m.replaced(r, subject)
	if r.matched && !m.Engine.Has(zend.TrimsBuffers) {
		m.withRoom(result, zend.BufferFor(len(r.text)))
	}
	return result, true
}

func init() { register(map[string]native{"str_replace": strReplace, "strtr": strtr}) }
