package view

import (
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
	kinds, extent := kindsOf(c.Probable(), c), "not known"
	if hasOwnEntries(c) {
		extent = "only partly known"
	}
	switch what = anyOf(kinds); {
	case kinds == nil:
		what = "a value of unknown type"
	case c.Probable() == heap.TArray:
		what += " whose entries are " + extent
	case c.Probable() == heap.TObject:
		what += " whose properties are " + extent
	}
	return what, w.doubt(c.Doubt, v)
}

func joinLead(what string, why facts.Note) facts.Note {
	why.Text = strings.ToUpper(what[:1]) + what[1:] + ": " + why.Text
	return why
}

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
