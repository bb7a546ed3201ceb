package lsp

import (
	"context"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

const (
	phaseNew int32 = iota
	phaseInitializing
	phaseRunning
	phaseShutDown
)

func (s *server) checkPhase(method string) error {
	switch phase := s.phase.Load(); {
	case phase == phaseShutDown:
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	case phase == phaseNew && method != protocol.MethodInitialize:
		return jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first")
	case phase != phaseNew && method == protocol.MethodInitialize:
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is already initialized")
	}
	return nil
}

func (s *server) initialize(_ context.Context, params *protocol.InitializeParams) (any, error) {
	var options any
	if len(params.InitializationOptions) > 0 {
		if err := decode(params.InitializationOptions, &options); err != nil {
			return nil, err
		}
	}
	s.client = newClient(params)
	s.initial = s.readSettings(defaultSettings(s.options), options)
	s.settings = s.initial
	s.projects.changeFolders(initialFolders(params), nil)
	if params.ProcessID != nil && *params.ProcessID > 0 {
		watchProcess(s.ctx, int(*params.ProcessID), s.exit)
	}
	s.phase.Store(phaseInitializing)

	result := &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "zvalens", Version: protocol.NewOptional(s.options.Version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: s.client.encoding,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true),
				Change:    new(protocol.TextDocumentSyncKindIncremental),
				Save:      protocol.Boolean(true),
			},
			HoverProvider:      protocol.Boolean(true),
			InlayHintProvider:  protocol.Boolean(true),
			CodeActionProvider: &protocol.CodeActionOptions{CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix}},
			Workspace: &protocol.WorkspaceOptions{
				WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
					Supported: new(true), ChangeNotifications: protocol.Boolean(true),
				},
			},
		},
	}
	if !s.client.readsActionLiterals {
		result.Capabilities.CodeActionProvider = protocol.Boolean(true)
		result.Capabilities.ExecuteCommandProvider = protocol.ExecuteCommandOptions{Commands: []string{commandApplyFix}}
	}
	return result, nil
}

// initialFolders falls back on the root, which is all that some clients give.
func initialFolders(params *protocol.InitializeParams) []string {
	folders, _ := params.WorkspaceFolders.Get()
	if root := params.RootURI; len(folders) == 0 && root != nil { //nolint:staticcheck // see above
		folders = []protocol.WorkspaceFolder{{URI: *root}}
	}
	return folderPaths(folders)
}

func (s *server) initialized([]byte) error {
	if !s.phase.CompareAndSwap(phaseInitializing, phaseRunning) {
		return nil
	}
	s.whenever(s.loader.wake, "loading files", s.loader.work)
	s.whenever(s.publisher.wake, "publishing diagnostics", s.publisher.work)
	if s.client.refreshesHints {
		s.whenever(s.hintsStale, "refreshing hints", func() { _ = s.call(protocol.MethodWorkspaceInlayHintRefresh, nil, nil) })
	}
	if s.client.givesConfiguration {
		s.whenever(s.configurationStale, "reading settings", s.fetchConfiguration)
		s.configurationStale.raise()
	}
	s.loader.wake.raise()
	s.publisher.now()
	s.spawn("registering", s.register)
	return nil
}

func (s *server) register() {
	var wanted []protocol.Registration
	if s.client.watchesFiles {
		wanted = append(wanted, watchRegistration())
	}
	if s.client.registersConfiguration {
		wanted = append(wanted, protocol.Registration{ID: "configuration", Method: protocol.MethodWorkspaceDidChangeConfiguration})
	}
	if len(wanted) > 0 {
		_ = s.call(protocol.MethodClientRegisterCapability, &protocol.RegistrationParams{Registrations: wanted}, nil)
	}
}

func (s *server) shutdown(context.Context, []byte) (any, error) {
	s.phase.Store(phaseShutDown)
	return nil, nil
}
