package lsp

import (
	"os"

	"zvalens/workspace"
)

// This file is the part of the loader that works out what events on disk call for.

func (l *loader) heed(jobs *loaderJobs) {
	// Some systems say that a folder has changed whenever something in it has.
	explained := map[string]bool{}
	for path := range jobs.events {
		explained[workspace.Dir(path)] = true
	}
	folders := map[string]bool{}
	for path, cameOrWent := range jobs.events {
		switch info, err := os.Stat(path); {
		case err != nil || info.IsDir() && (cameOrWent || !explained[path]):
			folders[path] = true
		case !info.IsDir() && workspace.IsPHP(path) && !l.members[path]:
			jobs.rescan = jobs.rescan || !l.admit(path)
		}
		if l.wanted[path] || l.members[path] {
			jobs.reload[path] = true
		}
	}
	l.heedFolders(folders, jobs)
}

// heedFolders takes paths that are or were folders. One that is moved or replaced has no events for what is in it.
func (l *loader) heedFolders(folders map[string]bool, jobs *loaderJobs) {
	hadCode, hasSettings := false, false
	for path := range folders {
		hadCode = hadCode || l.folders[path]
		hasSettings = hasSettings || hadCode || l.server.projects.hasSettingsIn(path)
		if !jobs.rescan {
			found, _, _ := workspace.Discover(l.server.ctx, path)
			jobs.rescan = len(found) > 0
		}
	}
	if hasSettings {
		l.server.rereadProjects()
	}
	if !hadCode {
		return
	}
	jobs.rescan = true
	for path := range l.wanted { // a copy may have the size and the time of the file that it replaces
		for dir := path; dir != workspace.Dir(dir) && !jobs.reload[path]; {
			if dir = workspace.Dir(dir); folders[dir] {
				jobs.reload[path] = true
			}
		}
	}
}

// admit makes a new file a member, and reports false if that takes a scan.
func (l *loader) admit(path string) bool {
	var trees []*tree
	for root, t := range l.trees {
		if !workspace.Within(root, path) {
			continue
		} else if !workspace.IsPlainlyUnder(root, path) || !l.folders[workspace.Dir(path)] && !isInProject(root) {
			return false
		}
		trees = append(trees, t)
	}
	for _, t := range trees {
		t.members[path], l.members[path] = true, true
		addFoldersAbove(l.folders, path)
	}
	return trees != nil
}
