package lsp

import (
	"context"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// commandApplyFix is the server's own command, for a client that takes no code action but a command.
const commandApplyFix = "zvalens.applyFix"

// offeredActions gives the code actions in the form that the client takes.
func (v *view) offeredActions(ctx context.Context, params *protocol.CodeActionParams) (any, error) {
	answer, err := v.codeActions(ctx, params)
	actions, ok := answer.([]*protocol.CodeAction)
	if !ok || v.client.readsActionLiterals {
		return answer, err
	}
	commands := []protocol.Command{}
	for _, action := range actions {
		if action.Edit == nil {
			commands = append(commands, action.Command)
		} else if v.client.appliesEdits {
			commands = append(commands, protocol.Command{Title: action.Title, Command: commandApplyFix, Arguments: []protocol.LSPAny{
				mustMarshal(&pendingFix{Title: action.Title, Edit: *action.Edit, Revision: v.revision}),
			}})
		}
	}
	return commands, nil
}

type pendingFix struct {
	Title    string                 `json:"title"`
	Edit     protocol.WorkspaceEdit `json:"edit"`
	Revision int                    `json:"revision"` // of the program that it was made for
}

func (s *server) executeCommand(ctx context.Context, params *protocol.ExecuteCommandParams) (any, error) {
	var fix pendingFix
	if params.Command != commandApplyFix || len(params.Arguments) != 1 || decode(params.Arguments[0], &fix) != nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "the only command is %s, with the argument that a code action gave it", commandApplyFix)
	}
	if !s.isCurrent(fix.Revision) {
		return nil, protocol.ErrContentModified
	}
	jsonrpc2.Async(ctx)
	return nil, s.call(protocol.MethodWorkspaceApplyEdit, &protocol.ApplyWorkspaceEditParams{Label: &fix.Title, Edit: fix.Edit}, nil)
}

// isCurrent reports whether no file has changed in the program that had a revision.
func (s *server) isCurrent(revision int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for root, p := range s.programs {
		if p.revision == revision {
			return s.programOf(root).revision == revision
		}
	}
	return false
}
