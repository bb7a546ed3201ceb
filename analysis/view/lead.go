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
	kind := w.valueLabel(bare)
	what, extent := withArticle(kind), "not known"
	if hasOwnEntries(c) {
		extent = "only partly known"
	}
	switch types := c.Probable() &^ heap.TNull; {
	case kind == "unknown":
		what = "a value of unknown type"
	case types == heap.TArray:
		what += " whose entries are " + extent
	case types&heap.TObject != 0:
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

func withArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "aeioAEIO") {
		return "an " + noun
	}
	return "a " + noun
}
