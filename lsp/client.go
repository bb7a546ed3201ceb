package lsp

import (
	"slices"

	"go.lsp.dev/protocol"
)

// The commands that a client may declare; see docs/protocol.md.
const (
	commandShowHeap = "zvalens.showHeap"
	commandShowDump = "zvalens.showDump"
	commandExplain  = "zvalens.explain"
)

// client is what the editor said it can do.
type client struct {
	encoding               protocol.PositionEncodingKind
	readsMarkdown          bool
	givesConfiguration     bool
	registersConfiguration bool
	watchesFiles           bool
	refreshesHints         bool
	showsProgress          bool
	checksEditVersions     bool
	readsActionLiterals    bool
	appliesEdits           bool
	showsHeap, showsDump   bool
	explains               bool
}

func newClient(params *protocol.InitializeParams) client {
	var options struct {
		Commands []string `json:"commands"`
	}
	_ = protocol.Unmarshal(params.InitializationOptions, &options) // options that cannot be read declare no command

	workspace := orZero(params.Capabilities.Workspace)
	formats := orZero(orZero(params.Capabilities.TextDocument).Hover).ContentFormat
	c := client{
		encoding:               protocol.PositionEncodingKindUTF16,
		readsMarkdown:          len(formats) > 0 && formats[0] == protocol.MarkupKindMarkdown,
		givesConfiguration:     orZero(workspace.Configuration),
		registersConfiguration: orZero(orZero(workspace.DidChangeConfiguration).DynamicRegistration),
		watchesFiles:           orZero(orZero(workspace.DidChangeWatchedFiles).DynamicRegistration),
		refreshesHints:         orZero(orZero(workspace.InlayHint).RefreshSupport),
		showsProgress:          orZero(orZero(params.Capabilities.Window).WorkDoneProgress),
		checksEditVersions:     orZero(orZero(workspace.WorkspaceEdit).DocumentChanges),
		readsActionLiterals:    orZero(orZero(params.Capabilities.TextDocument).CodeAction).CodeActionLiteralSupport.CodeActionKind.ValueSet != nil,
		appliesEdits:           orZero(workspace.ApplyEdit),
		showsHeap:              slices.Contains(options.Commands, commandShowHeap),
		showsDump:              slices.Contains(options.Commands, commandShowDump),
		explains:               slices.Contains(options.Commands, commandExplain),
	}
	if slices.Contains(orZero(params.Capabilities.General).PositionEncodings, protocol.PositionEncodingKindUTF8) {
		c.encoding = protocol.PositionEncodingKindUTF8
	}
	return c
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
