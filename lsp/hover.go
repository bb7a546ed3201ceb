package lsp

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
)

// How much a hover shows. A client that cannot open the whole dump gets more of it in place.
const (
	shortDumpLength = 320
	longDumpLength  = 4000
	dumpLineCost    = 32 // a line break counts as this many characters, which bounds the height too
	maxHoverNotes   = 8
)

func (v *view) hover(ctx context.Context, params *protocol.HoverParams) (any, error) {
	hover, err := v.snapshot.Hover(ctx, v.document.path, v.document.offset(params.Position), v.engine)
	if hover == nil {
		return nil, err
	}
	content := &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText}
	var format markup = plainText{}
	if v.client.readsMarkdown {
		content.Kind, format = protocol.MarkupKindMarkdown, markdown{}
	}
	content.Value = v.renderHover(format, hover, params.Position)
	return &protocol.Hover{Contents: content, Range: new(v.document.rangeOf(hover.Span))}, nil
}

func (v *view) renderHover(format markup, hover *facts.Hover, at protocol.Position) string {
	title := []string{format.code(hover.Subject)}
	if hover.Type != "" {
		title = append(title, format.prose(hover.Type))
	}
	if hover.Count != "" {
		title = append(title, format.prose(hover.Count))
	}
	if hover.InRing {
		title = append(title, "in a ring")
	}

	offersDump := v.client.readsMarkdown && v.client.showsDump
	limit := longDumpLength
	if offersDump {
		limit = shortDumpLength
	}
	dump, shortened := shorten(strings.TrimRight(hover.Dump, "\n"), limit)
	if dump != "" {
		dump = format.block(dump)
	}

	footer := []string{format.prose(hover.Engine)}
	if offersDump && shortened {
		footer = append(footer, format.link("Show the whole dump", v.commandLink(commandShowDump, at)))
	}
	if v.client.readsMarkdown && v.client.showsHeap {
		footer = append(footer, format.link("Show the heap", v.commandLink(commandShowHeap, at)))
	}

	var text strings.Builder
	for _, section := range []string{
		strings.Join(title, " · "),
		dump,
		format.prose(hover.Why),
		v.renderNotes(format, "Held by", hover.Holders),
		v.renderNotes(format, "Uncertain because", hover.Doubts),
		v.renderNotes(format, "In this file's calls", hover.Calls),
	} {
		if section != "" {
			text.WriteString(section + "\n\n")
		}
	}
	return text.String() + strings.Join(footer, " · ")
}

func (v *view) renderNotes(format markup, heading string, notes []facts.Note) string {
	if len(notes) == 0 {
		return ""
	}
	lines := []string{format.heading(heading)}
	for i, note := range notes {
		if i == maxHoverNotes && len(notes) > i+1 {
			lines = append(lines, fmt.Sprintf("- and %d more", len(notes)-i))
			break
		}
		line := "- " + format.prose(note.Text)
		if note.Path != "" {
			line += " (" + v.linkToLine(format, note.Place) + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (v *view) linkToLine(format markup, place facts.Place) string {
	label := fmt.Sprintf("line %d", place.Line)
	if place.Path != v.document.path {
		label = fmt.Sprintf("%s:%d", path.Base(place.Path), place.Line)
	}
	if !isOnDisk(place.Path) {
		return format.link(label, "")
	}
	return format.link(label, fmt.Sprintf("%s#L%d", uriOf(place.Path), place.Line))
}

func (v *view) commandArgument(at protocol.Position) protocol.LSPAny {
	return mustMarshal(&protocol.TextDocumentPositionParams{TextDocument: protocol.TextDocumentIdentifier{URI: v.document.uri}, Position: at})
}

// commandLink escapes percent signs in the JSON first, because VS Code decodes a command's
// arguments twice and would otherwise change the URI among them.
func (v *view) commandLink(command string, at protocol.Position) string {
	arguments := strings.NewReplacer("%", `\u0025`, " ", `\u0020`).Replace("[" + string(v.commandArgument(at)) + "]")
	return "command:" + command + "?" + url.QueryEscape(arguments)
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

type dumpResult struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
	Engine  string `json:"engine"`
}

func (v *view) dump(ctx context.Context, params *protocol.TextDocumentPositionParams) (any, error) {
	hover, err := v.snapshot.Hover(ctx, v.document.path, v.document.offset(params.Position), v.engine)
	if hover == nil {
		return nil, err
	}
	return dumpResult{Subject: printable(hover.Subject), Text: printableLines(hover.Dump), Engine: hover.Engine}, nil
}
