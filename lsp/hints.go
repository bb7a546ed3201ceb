package lsp

import (
	"context"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/present"
)

// visibleHintLength is where VS Code cuts the hints of a line.
const visibleHintLength = 43

// inlayHints does not wait for the whole program, if the client can be told to ask again.
func (s *server) inlayHints(v *view, ctx context.Context, params *protocol.InlayHintParams) (any, error) {
	if !v.settings.hintsEnabled {
		return []protocol.InlayHint{}, nil
	}
	path, within := v.document.path, v.document.span(params.Range)
	wait := analysis.Instant
	if !v.client.refreshesHints || v.vanished {
		wait = analysis.Long
	} else if v.files < manyFiles {
		wait = analysis.Brief
	}
	hints, complete, err := v.snapshot.PromptHints(ctx, path, within, v.engine, wait)
	if !complete && err == nil {
		s.publisher.oweHints(path)
	}
	return v.renderHints(v.withMeasuredHints(hints, within)), err
}

func (v *view) renderHints(hints []facts.Hint) []protocol.InlayHint {
	rendered := make([]protocol.InlayHint, 0, len(hints))
	for _, hint := range hints {
		label := present.HintLabel(hint, v.settings.hintKinds)
		if label == "" {
			continue
		}
		item := protocol.InlayHint{Position: v.document.position(hint.Offset), Label: protocol.String(label), PaddingLeft: new(true)}
		if utf8.RuneCountInString(label) > visibleHintLength {
			item.Tooltip = protocol.String(label)
		}
		rendered = append(rendered, item)
	}
	return rendered
}
