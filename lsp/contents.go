package lsp

import (
	"maps"
	"slices"

	"zvalens/workspace"
)

// This file is the part of the loader that decides which files see each other.

// tree is the files of one root, as `zvalens check` reads them.
type tree struct {
	members  map[string]bool // the PHP files under it
	included map[string]bool // other files that those include
}

// discover lists the files of each root. A folder that is no project itself may hold several, which
// are then roots too, so that their classes stay apart.
func (l *loader) discover(roots []string) (trees map[string]*tree, failures []*workspace.ReadError, _ error) {
	trees = map[string]*tree{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		root := queue[0]
		if trees[root] != nil {
			continue
		}
		paths, failed, err := workspace.Discover(l.server.ctx, root)
		if err != nil {
			return nil, nil, err
		}
		trees[root], failures = &tree{members: setOf(paths)}, append(failures, failed...)
		if !isInProject(root) {
			for dir := range foldersAbove(paths) {
				if workspace.Within(root, dir) && isInProject(dir) && !isInProject(workspace.Dir(dir)) {
					queue = append(queue, dir)
				}
			}
		}
	}
	return trees, failures, nil
}

func isInProject(dir string) bool {
	_, found := workspace.FindRoot(dir)
	return found
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

func foldersAbove(paths []string) map[string]bool {
	folders := map[string]bool{}
	for _, path := range paths {
		addFoldersAbove(folders, path)
	}
	return folders
}

func addFoldersAbove(folders map[string]bool, path string) {
	for dir := workspace.Dir(path); !folders[dir]; dir = workspace.Dir(dir) {
		folders[dir] = true
	}
}

// includedBy returns the files outside a tree that some files include, directly or not, and reads them.
func (l *loader) includedBy(paths []string, within *tree) map[string]bool {
	included := map[string]bool{}
	for len(paths) > 0 {
		var next []string
		for _, path := range paths {
			// An open document counts as it was when noted, or an edit that is soon undone would go unnoticed.
			targets, isOpen := l.includes[path]
			if file := l.file(path); !isOpen && file != nil {
				targets = file.Includes()
			}
			for _, target := range targets {
				if isOnDisk(target) && !included[target] && !within.members[target] {
					included[target], next = true, append(next, target)
				}
			}
		}
		l.load(slices.DeleteFunc(slices.Clone(next), func(path string) bool { return l.file(path) != nil }), nil)
		paths = next
	}
	return included
}

// followMembers reads what the reported files of each root include.
func (l *loader) followMembers() {
	for root, t := range l.trees {
		project := l.server.projects.around(root)
		t.included = l.includedBy(slices.DeleteFunc(slices.Collect(maps.Keys(t.members)), func(path string) bool {
			file := l.file(path)
			return file == nil || len(file.Includes()) == 0 || !project.Reports(path)
		}), t)
	}
}

func existsOnDisk(path string) bool { return isOnDisk(path) && workspace.Exists(path) }

// findVanished returns the open documents that were on disk and no longer are. If one went before
// the server heard of it, only the event tells it from a file that was never saved.
func (l *loader) findVanished(open []string, events map[string]bool) map[string]bool {
	vanished, seen := map[string]bool{}, map[string]bool{}
	for _, path := range open {
		exists := existsOnDisk(path)
		d, _ := l.server.document(path)
		if seen[path] = exists || d.wasOnDisk || l.seenOpen[path] || l.members[path] || wasDeleted(path, events); seen[path] && !exists {
			vanished[path] = true
		}
	}
	l.seenOpen = seen
	return vanished
}

// wasDeleted reports whether there is an event for a path, or a folder above it, that no longer exists.
func wasDeleted(path string, events map[string]bool) bool {
	for event := range events {
		if workspace.Within(event, path) && !workspace.Exists(event) {
			return true
		}
	}
	return false
}

// arrange gives each root its files, with the open documents that belong there and what those include.
func (l *loader) arrange(open []string) *contents {
	c := &contents{byRoot: map[string]map[string]bool{"": {}}, vanished: l.vanished}
	for root, t := range l.trees {
		c.byRoot[root] = maps.Clone(t.members)
		maps.Copy(c.byRoot[root], t.included)
		for path, twin := range l.twins {
			if t.members[twin] {
				delete(c.byRoot[root], twin)
				c.byRoot[root][path] = true
			}
		}
	}
	for _, path := range open {
		root, within := c.rootOf(path), &tree{}
		if folders := l.server.projects.currentFolders(); !isOnDisk(path) && len(folders) > 0 {
			root = c.rootOf(folders[0])
		}
		if root != "" {
			within = l.trees[root]
		}
		c.byRoot[root][path] = true
		maps.Copy(c.byRoot[root], l.includedBy([]string{path}, within))
	}
	return c
}
