package lsp

import (
	"context"
	"net/url"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"zvalens/analysis/check/explain"
	"zvalens/analysis/facts"
)

type explainParams struct {
	Code string `json:"code"`
}

func (s *server) explain(_ context.Context, params *explainParams) (any, error) {
	for _, topic := range explain.All() {
		if topic.Code == params.Code {
			return "# " + topic.Code + "\n\n" + topic.Markdown, nil
		}
	}
	return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "invalid parameters: there is no such code")
}

// explanationOf returns the link on a diagnostic's code, if the client can follow one.
func (c client) explanationOf(code string) protocol.CodeDescription {
	if !c.explains || !slices.Contains(facts.Codes, code) {
		return protocol.CodeDescription{}
	}
	return protocol.CodeDescription{Href: uri.URI("command:" + commandExplain + "?" + url.QueryEscape(`["`+code+`"]`))}
}
