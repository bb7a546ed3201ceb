package present

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"zvalens/analysis/facts"
)

// How much a hover shows. A client that cannot open the whole dump gets more of it in place.
const (
	shortDumpLength = 320
	longDumpLength  = 4000
	dumpLineCost    = 32 // a line break counts as this many characters, which bounds the height too
	maxHoverNotes   = 8
)

// Links are where the links of a hover lead. An empty target leaves a link out.
type Links struct {
	Document  string // the path of the file that is hovered in
	Line      func(facts.Place) string
	WholeDump string
	Heap      string
}

// Hover returns the text of a hover.
func Hover(format Markup, hover *facts.Hover, links Links) string {
	title := []string{format.code(hover.Subject)}
	if hover.Type != "" {
		title = append(title, format.prose(hover.Type))
	}
	if hover.Count != "" {
		title = append(title, format.prose(hover.Count))
	}
	if hover.MayBeScalar {
		title = append(title, "or not counted, if it is a number")
	}
	if hover.InRing {
		title = append(title, "in a ring")
	}

	offersDump := links.WholeDump != ""
	limit := longDumpLength
	if offersDump {
		limit = shortDumpLength
	}
	dump, shortened := shorten(strings.TrimRight(hover.Dump, "\n"), limit)
	if hover.IsDumpBlank {
		dump, shortened = "", false
	} else if dump != "" {
		dump = format.block(dump)
	}
	holders := hover.Holders
	if len(holders) == 1 && holders[0].Text == hover.Subject && (holders[0].Path == "" || hover.Lead.Text != "") { // that says nothing
		holders = nil
	}

	isInStatement := hover.Why != "" || hover.Count != "" || hover.Lead.Text != "" // a declaration is in none
	footer := []string{format.prose(hover.Engine)}
	if hover.Legend != "" {
		footer = append(footer, format.prose(hover.Legend))
	}
	if offersDump && shortened {
		footer = append(footer, format.link("Show the whole dump", links.WholeDump))
	}
	if links.Heap != "" && (isInStatement || len(hover.Measured) > 0) {
		footer = append(footer, format.link("Show the heap", links.Heap))
	}

	why := format.prose(hover.Why)
	if hover.Lead.Text != "" {
		why = strings.TrimSpace(links.note(format, hover.Lead) + ". " + why)
	}
	sections := []string{
		why,
		format.prose(hover.Memory),
		links.notes(format, "Held by", holders),
		links.notes(format, "May also be held by", hover.Others),
		links.notes(format, "Uncertain because", hover.Doubts),
		links.notes(format, "When this file calls it", hover.Calls),
	}
	if p := hover.Property; p != nil {
		summary := format.prose(p.Holds)
		if p.Lifetime.Text != "" && p.Growth == nil {
			summary += " " + links.note(format, p.Lifetime) + "."
		}
		if why == "" {
			sections[0], summary = summary, ""
		} else {
			summary = format.heading("As a property") + "\n\n" + summary
		}
		sections = append(sections, summary, links.growth(format, p.Growth), links.notes(format, "Filled by", p.Fillers), links.notes(format, "Emptied by", p.Emptiers))
	}
	if hover.Lead.Text == "" {
		sections = slices.Insert(sections, 0, dump)
	} else { // it says little
		sections = append(sections, dump)
	}

	var text strings.Builder
	for _, section := range slices.Insert(sections, 0, strings.Join(title, " · "), links.notes(format, "Measured", hover.Measured)) {
		if section != "" {
			text.WriteString(section + "\n\n")
		}
	}
	return text.String() + strings.Join(footer, " · ")
}

// maxAnswers is how many places a hover gives for each fact about growth. `zvalens why` gives all.
const maxAnswers = 2

func (links Links) growth(format Markup, why *facts.Why) string {
	if why == nil {
		return ""
	}
	lines := []string{format.heading("Growth") + "\n\n" + format.prose(why.Verdict) + "\n"}
	for _, answer := range why.Facts {
		for _, note := range answer[:min(len(answer), maxAnswers)] {
			note.Text = strings.TrimSuffix(note.Text, ".")
			lines = append(lines, "- "+links.note(format, note))
		}
	}
	return strings.Join(lines, "\n")
}

func (links Links) notes(format Markup, heading string, notes []facts.Note) string {
	if len(notes) == 0 {
		return ""
	}
	lines := []string{format.heading(heading)}
	for i, note := range notes {
		if i == maxHoverNotes && len(notes) > i+1 {
			lines = append(lines, fmt.Sprintf("- and %d more", len(notes)-i))
			break
		}
		lines = append(lines, "- "+links.note(format, note))
	}
	return strings.Join(lines, "\n")
}

func (links Links) note(format Markup, note facts.Note) string {
	if note.Path == "" {
		return format.prose(note.Text)
	}
	return format.prose(note.Text) + " (" + links.toLine(format, note.Place) + ")"
}

func (links Links) toLine(format Markup, place facts.Place) string {
	label := fmt.Sprintf("line %d", place.Line)
	if place.Path != links.Document {
		label = fmt.Sprintf("%s:%d", path.Base(place.Path), place.Line)
	}
	return format.link(label, links.Line(place))
}

func shorten(text string, limit int) (short string, shortened bool) {
	for at, r := range text {
		if limit--; r == '\n' {
			limit -= dumpLineCost
		}
		if limit < 0 {
			return text[:at] + " …", true
		}
	}
	return text, false
}
