package view

import (
	"regexp"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
)

// anything is what a value is called when nothing is known of its type. A hover leaves it out.
const anything = "a value"

// lead says what a value is and why no more is known, if its dump says too little: if even what it holds is not known.
func (w wording) lead(v heap.Value) (what string, why facts.Note) {
	bare := w.m.Deref(v)
	c := w.m.CellOf(bare)
	if c == nil || !c.Has(heap.Symbolic|heap.Open) || c.Doubt.Reason == heap.Certain {
		return "", why
	}
	switch why = w.doubt(c.Doubt, v); {
	case !saysOrigin(c):
		why = facts.Note{}
	case c.Doubt.Reason == heap.Builtin && !c.IsHeldOutside():
		why.Text = "it is a new value"
	case c.Doubt.Reason == heap.FromCaller && !c.IsHeldOutside():
		why.Text = "it is made from what the caller passed"
	case c.Doubt.Reason == heap.TooLong: // no line is to blame for that
		why.Place = facts.Place{}
	}
	return whatItIs(c.Probable(), c), why
}

func whatItIs(types heap.Types, c *heap.Cell) string {
	if kinds := kindsOf(types, c); kinds != nil {
		return anyOf(kinds)
	}
	return anything
}

// saysOrigin reports whether the doubt about a value tells where it came from, or what was done with it. The others only
// say why the analysis knows no more.
func saysOrigin(c *heap.Cell) bool {
	return !slices.Contains([]heap.Reason{heap.Branches, heap.Loop, heap.Alias, heap.UnknownKey, heap.FromOutside}, c.Doubt.Reason)
}

// joinLead returns the first sentences of a hover, without the last full stop.
func joinLead(what string, why facts.Note) facts.Note {
	if why.Text != "" {
		why.Text = opening(why.Text)
	}
	if what != anything && what != "" {
		why.Text = strings.TrimSuffix(opening(what)+". "+why.Text, ". ")
	}
	return why
}

// opening gives the start of a sentence a capital, unless it is code.
func opening(text string) string {
	if first, _, _ := strings.Cut(text, " "); strings.Contains(first, "(") || first == "new" {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// joinSentences leaves out those that are empty.
func joinSentences(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// hasOwnEntries reports whether the path has written some entry of a cell.
func hasOwnEntries(c *heap.Cell) (found bool) {
	c.Entries(func(_ heap.Value, slot heap.Slot) { found = found || !slot.Found })
	return found
}

// anyOf words alternatives: a Stringable, an int or null.
func anyOf(kinds []string) string {
	words := slices.Clone(kinds)
	for i, kind := range words {
		if kind != "null" && kind != "false" && kind != "true" {
			words[i] = withArticle(kind)
		}
	}
	return orList(words)
}

// startsWithVowel takes a u for one in Upload, and not in User.
var startsWithVowel = regexp.MustCompile(`(?i)^([aeio]|u[^aeiou]{2})`)

func withArticle(noun string) string {
	if startsWithVowel.MatchString(noun) {
		return "an " + noun
	}
	return "a " + noun
}
