package lsp

import (
	"context"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
	"zvalens/present"
)

// visibleHintLength is where VS Code cuts the hints of a line.
const visibleHintLength = 43

func (v *view) inlayHints(ctx context.Context, params *protocol.InlayHintParams) (any, error) {
	if !v.settings.hintsEnabled {
		return []protocol.InlayHint{}, nil
	}
	hints, err := v.snapshot.Hints(ctx, v.document.path, v.document.span(params.Range), v.engine)
	if err != nil {
		return nil, err
	}
	return v.renderHints(hints), nil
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
