package lsp

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
	"zvalens/present"
)

func (v *view) hover(ctx context.Context, params *protocol.HoverParams) (any, error) {
	hover, err := v.snapshot.Hover(ctx, v.document.path, v.document.offset(params.Position), v.engine)
	if hover == nil {
		return nil, err
	}
	content := &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText}
	var format present.Markup = present.PlainText{}
	if v.client.readsMarkdown {
		content.Kind, format = protocol.MarkupKindMarkdown, present.Markdown{}
	}
	content.Value = v.renderHover(format, v.withMeasuredHover(*hover), params.Position)
	return &protocol.Hover{Contents: content, Range: new(v.document.rangeOf(hover.Span))}, nil
}

func (v *view) renderHover(format present.Markup, hover *facts.Hover, at protocol.Position) string {
	links := present.Links{Document: v.document.path, Line: linkToLine}
	if v.client.readsMarkdown && v.client.showsDump {
		links.WholeDump = v.commandLink(commandShowDump, at)
	}
	if v.client.readsMarkdown && v.client.showsHeap {
		links.Heap = v.commandLink(commandShowHeap, at)
	}
	return present.Hover(format, hover, links)
}

func linkToLine(place facts.Place) string {
	if !isOnDisk(place.Path) {
		return ""
	}
	return fmt.Sprintf("%s#L%d", uriOf(place.Path), place.Line)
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

func (v *view) dump(ctx context.Context, params *protocol.TextDocumentPositionParams) (any, error) {
	hover, err := v.snapshot.Hover(ctx, v.document.path, v.document.offset(params.Position), v.engine)
	if hover == nil {
		return nil, err
	}
	return present.WholeDump(hover), nil
}
