package lsp

import (
	"context"
	"slices"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"zvalens/analysis/facts"
	"zvalens/ignore"
	"zvalens/present"
)

func (v *view) codeActions(ctx context.Context, params *protocol.CodeActionParams) (any, error) {
	actions := []*protocol.CodeAction{}
	if only := params.Context.Only; len(only) > 0 && !slices.Contains(only, protocol.CodeActionKindQuickFix) {
		return actions, nil
	}
	findings, err := v.findings(ctx, nil)
	if err != nil {
		return nil, err
	}
	// Those around the cursor come first. Below a finding's first line they wait to be asked for, or a long closure would be all light bulbs.
	var beside []*protocol.CodeAction
	at, isAutomatic := v.document.offset(params.Range.Start), params.Context.TriggerKind == protocol.CodeActionTriggerKindAutomatic
	for _, finding := range findings {
		line := v.document.position(finding.Start).Line
		isOnLine := params.Range.Start.Line <= line && line <= params.Range.End.Line
		if finding.Start <= at && at <= finding.End && (isOnLine || !isAutomatic) {
			actions = append(v.actionsFor(finding), actions...)
		} else if isOnLine {
			beside = append(beside, v.actionsFor(finding)...)
		}
	}
	return append(actions, beside...), nil
}

func (v *view) actionsFor(finding facts.Finding) []*protocol.CodeAction {
	diagnostic := v.diagnostic(finding)
	var actions []*protocol.CodeAction
	offer := func(action protocol.CodeAction) {
		action.Kind, action.Diagnostics = new(protocol.CodeActionKindQuickFix), []protocol.Diagnostic{diagnostic}
		actions = append(actions, &action)
	}
	for _, fix := range v.snapshot.Fixes(finding, v.engine) {
		if edit := v.workspaceEdit(fix); edit != nil {
			offer(protocol.CodeAction{Title: present.Printable(fix.Title), Edit: edit, IsPreferred: new(len(actions) == 0 && !fix.FreesSooner)})
		}
	}
	if title := present.HeapAction(finding); title != "" && v.client.showsHeap {
		arguments := []protocol.LSPAny{v.commandArgument(diagnostic.Range.Start)}
		offer(protocol.CodeAction{Title: title, Command: protocol.Command{Title: title, Command: commandShowHeap, Arguments: arguments}})
	}
	if fix, ok := ignore.Fix(v.snapshot.File(v.document.path), finding); ok && finding.Code != present.CodeMeasured {
		offer(protocol.CodeAction{Title: fix.Title, Edit: v.workspaceEdit(fix)})
	}
	return actions
}

// mayEdit lets a fix change the file that the user is looking at, wherever a link leads. Any other must be the project's own.
func (v *view) mayEdit(path string) bool {
	return v.project.owns(path) && (path == v.document.path || v.project == noProject || !isOnDisk(path) || v.project.MayEdit(path))
}

// workspaceEdit returns nil for a fix that would change a file that is not the user's own, such as
// one in vendor/, write bytes that JSON cannot carry, or edit a closed file at a column that is a guess.
func (v *view) workspaceEdit(fix facts.Fix) *protocol.WorkspaceEdit {
	edit := &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{}}
	var documents []protocol.OptionalVersionedTextDocumentIdentifier
	for _, change := range fix.Edits {
		location := v.location(change.Place)
		if location == nil || !v.mayEdit(change.Path) || !utf8.ValidString(change.Text) ||
			v.open[change.Path] == nil && !v.onDisk[change.Path].isCertain(change.Span) {
			return nil
		}
		if edit.Changes[location.URI] == nil {
			var document protocol.OptionalVersionedTextDocumentIdentifier
			document.URI = location.URI
			if open := v.open[change.Path]; open != nil {
				document.Version = &open.version
			}
			documents = append(documents, document)
		}
		edit.Changes[location.URI] = append(edit.Changes[location.URI], protocol.TextEdit{Range: location.Range, NewText: change.Text})
	}
	if !v.client.checksEditVersions {
		return edit
	}
	versioned := &protocol.WorkspaceEdit{}
	for _, document := range documents {
		changes := &protocol.TextDocumentEdit{TextDocument: document}
		for _, change := range edit.Changes[document.URI] {
			changes.Edits = append(changes.Edits, &change)
		}
		versioned.DocumentChanges = append(versioned.DocumentChanges, changes)
	}
	return versioned
}
