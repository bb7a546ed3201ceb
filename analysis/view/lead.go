package view

import (
	"cmp"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
)

// lead says what a value is and why no more is known, if its dump says too little: if even what it holds is not known.
func (w wording) lead(v heap.Value) (what string, why facts.Note) {
	bare := w.m.Deref(v)
	c := w.m.CellOf(bare)
	if c == nil || !c.Has(heap.Symbolic|heap.Open) || c.Doubt.Reason == heap.Certain {
		return "", why
	}
	return cmp.Or(anyOf(kindsOf(c.Probable(), c)), "a value of any type"), w.doubt(c.Doubt, v)
}

func joinLead(what string, why facts.Note) facts.Note {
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
