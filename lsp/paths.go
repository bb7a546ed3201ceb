package lsp

import (
	"path/filepath"
	"regexp"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// pathOf gives the one name that the analysis knows a document by, however its URI was spelled:
// decoded, with forward slashes, and with a drive letter in lower case. One that is not a file,
// such as untitled:Untitled-1, goes by its URI.
func pathOf(u uri.URI) string {
	if !u.IsFile() {
		return string(u)
	}
	return filepath.ToSlash(filepath.Clean(u.FsPath()))
}

// hasScheme asks for two letters, since one is a drive.
var hasScheme = regexp.MustCompile(`^[[:alpha:]][[:alnum:]+.-]+:`)

func uriOf(path string) uri.URI {
	if hasScheme.MatchString(path) {
		return uri.URI(path)
	}
	return uri.File(path)
}

func isOnDisk(path string) bool { return filepath.IsAbs(path) }

func folderPaths(folders []protocol.WorkspaceFolder) []string {
	var paths []string
	for _, folder := range folders {
		if path := pathOf(folder.URI); isOnDisk(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
