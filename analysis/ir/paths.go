package ir

import (
	"path"
	"runtime"
	"slices"
	"strings"
)

// This file says what a file knows of paths: its own, and those that it includes.

// Link is the symbolic link nearest to a file, if its path has one: the file itself, or a folder above it.
type Link struct{ Path, Target string }

// RealPath returns the file's path as PHP has it: with no symbolic links.
func (f *File) RealPath() string {
	if f.Link.Path == "" {
		return f.Path
	}
	return joinPath(f.Link.Target, strings.TrimPrefix(f.Path, f.Link.Path))
}

// SystemPath spells a path as the system that it is on does.
func SystemPath(name string) string {
	if hasDrive(name) {
		return strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "/", `\`)
	}
	return name
}

func hasDrive(name string) bool { return len(name) > 2 && name[1] == ':' }

// knownAs returns the path by which the workspace knows a file: through the same link as this one, if it is behind that.
func (f *File) knownAs(name string) string {
	if rest, ok := strings.CutPrefix(name, f.Link.Target+"/"); ok && f.Link.Path != "" {
		return joinPath(f.Link.Path, rest)
	}
	return name
}

// Candidates returns the paths that an include in f may name while entry is the script. A relative name is
// looked for in the working directory, which may be the script's folder or any above it, and then, unless
// it starts with a dot, beside f.
func (f *File) Candidates(name string, entry *File) []string {
	if name = strings.ReplaceAll(name, `\`, "/"); hasDrive(name) {
		name = strings.ToLower(name[:1]) + name[1:]
	}
	if path.IsAbs(name) || hasDrive(name) {
		return []string{f.knownAs(joinPath(name))}
	}
	var paths []string
	add := func(candidate string) {
		if !slices.Contains(paths, candidate) {
			paths = append(paths, candidate)
		}
	}
	for folder, above := "", folderOf(entry.Path); above != folder; folder, above = above, folderOf(above) {
		add(joinPath(above, name))
	}
	if !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		add(f.knownAs(joinPath(folderOf(f.RealPath()), name)))
	}
	return paths
}

func folderOf(file string) string {
	dir, _ := path.Split(file)
	return joinPath(dir, ".")
}

// joinPath keeps the second slash of //server/share, which package path would drop.
func joinPath(parts ...string) string {
	if runtime.GOOS == "windows" && strings.HasPrefix(parts[0], "//") {
		return "/" + path.Join(parts...)
	}
	return path.Join(parts...)
}
