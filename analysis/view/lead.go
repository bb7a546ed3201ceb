package view

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// lead says what a value is and why no more is known, if its dump says too little: if even what it holds is not known.
func (w wording) lead(v heap.Value, isVariable bool) (what string, why facts.Note) {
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
	case c.Doubt.Reason == heap.FromOutside && isVariable && v.Kind != heap.Ref && w.m.Act.Fn.Traits&ir.IsScript == 0:
		why.Text = "it was read from an element, a property or a global, which copies nothing"
	}
	return cmp.Or(anyOf(kindsOf(c.Probable(), c)), "a value of any type"), why
}

// saysOrigin reports whether the doubt about a value tells where it came from, or what was done with it. The others only
// say why the analysis knows no more.
func saysOrigin(c *heap.Cell) bool {
	return !slices.Contains([]heap.Reason{heap.Branches, heap.Loop, heap.Alias, heap.UnknownKey}, c.Doubt.Reason)
}

func joinLead(what string, why facts.Note) facts.Note {
	if why.Text == "" {
		return facts.Note{Text: capitalised(what)}
	}
	if first, _, _ := strings.Cut(why.Text, " "); !strings.Contains(first, "(") && first != "new" { // code keeps its spelling
		why.Text = capitalised(why.Text)
	}
	why.Text = capitalised(what) + ". " + why.Text
	return why
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// hasOwnEntries reports whether the path has written some entry of a cell.
func hasOwnEntries(c *heap.Cell) (found bool) {
	c.Entries(func(_ heap.Value, slot heap.Slot) { found = found || !slot.Found })
	return found
}

// anyOf words alternatives: a Stringable, an int or null.
func anyOf(kinds []string) (text string) {
	for i, kind := range kinds {
		if kind != "null" && kind != "false" && kind != "true" {
			kind = withArticle(kind)
		}
		switch i {
		case 0:
			text = kind
		case len(kinds) - 1:
			text += " or " + kind
		default:
			text += ", " + kind
		}
	}
	return text
}

func withArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "aeioAEIO") {
		return "an " + noun
	}
	return "a " + noun
}
