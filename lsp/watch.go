package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"zvalens/workspace"
)

// watchRegistration asks for every path, because a folder that is moved or deleted is reported
// by its own name alone, and an included file or a baseline can have any name.
func watchRegistration() protocol.Registration {
	return protocol.Registration{
		ID:     "files",
		Method: protocol.MethodWorkspaceDidChangeWatchedFiles,
		RegisterOptions: mustMarshal(&protocol.DidChangeWatchedFilesRegistrationOptions{
			Watchers: []protocol.FileSystemWatcher{{GlobPattern: protocol.Pattern("**/*")}},
		}),
	}
}

func (s *server) didChangeWatchedFiles(params *protocol.DidChangeWatchedFilesParams) error {
	settingChanged := false
	for _, event := range params.Changes {
		path := pathOf(event.URI)
		if isOnDisk(path) && !strings.Contains(path, "/.git/") && !strings.Contains(path, "/node_modules/") {
			settingChanged = settingChanged || s.projects.isSetting(path)
			s.loader.changedOnDisk(path, event.Type != protocol.FileChangeTypeChanged)
		}
	}
	if settingChanged {
		s.rereadProjects()
	}
	return nil
}

func (s *server) didChangeWorkspaceFolders(params *protocol.DidChangeWorkspaceFoldersParams) error {
	s.projects.changeFolders(folderPaths(params.Event.Added), folderPaths(params.Event.Removed))
	s.rereadProjects()
	return nil
}

func (s *server) rereadProjects() {
	s.projects.forget()
	s.loader.rescan() // a new composer.json may mark a project of its own
	s.engineMayHaveChanged()
}

func (s *server) didSave(params *documentParams) error {
	path, err := params.path()
	if err == nil {
		s.recheckUnwatched(path)
		s.loader.wake.raise()
		s.publisher.now()
	}
	return err
}

// recheckUnwatched looks at the disk again, on opening or saving a document, if the client would
// not have said that something in its project changed.
func (s *server) recheckUnwatched(path string) {
	if !isOnDisk(path) {
		return
	}
	root := s.projects.of(path).Root
	holdsRoot := func(folder string) bool { return workspace.Within(folder, root) }
	if !s.client.watchesFiles || !slices.ContainsFunc(s.projects.currentFolders(), holdsRoot) {
		s.rereadProjects()
	}
}
