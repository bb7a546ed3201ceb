package lsp

import (
	"bytes"
	"maps"
	"slices"

	"zvalens/analysis"
	"zvalens/workspace"
)

// contents says which files see each other. The loader makes it, and it never changes afterwards.
type contents struct {
	byRoot   map[string]map[string]bool // what `zvalens check` reads in each root, and under "" the rest
	vanished map[string]bool            // open documents whose files have been deleted or renamed
}

// rootOf returns the root whose files a document sees: the innermost around it, or else one that reads it.
func (c *contents) rootOf(path string) (root string) {
	for candidate := range c.byRoot {
		if candidate != "" && workspace.Within(candidate, path) && len(candidate) > len(root) {
			root = candidate
		}
	}
	if root != "" {
		return root
	}
	for _, candidate := range slices.Sorted(maps.Keys(c.byRoot)) {
		if candidate != "" && c.byRoot[candidate][path] {
			return candidate
		}
	}
	return ""
}

// program is the files of one root, as the analysis has them.
type program struct {
	snapshot *analysis.Snapshot
	paths    map[string]bool // those in it
	revision int             // higher for a later snapshot of any program
	commits  int             // of the loader, when it was last brought up to date
	settings int             // one more than how often the projects had been forgotten when it took its own
}

// programOf brings the program of a root up to date. The caller holds the lock.
func (s *server) programOf(root string) *program {
	s.parseDocuments()
	p := s.programs[root]
	if p == nil {
		p = &program{snapshot: &analysis.Snapshot{}, paths: map[string]bool{}, commits: -1}
		s.programs[root] = p
	}
	if forgotten := s.projects.timesForgotten(); p.settings != forgotten+1 && root != "" {
		project := s.projects.around(root)
		p.snapshot, p.settings = p.snapshot.In(project.Facts()).WithInner(project.InnerFacts), forgotten+1
		s.revisions++
		p.revision = s.revisions
	}
	var changed []*analysis.File
	var gone []string
	update := func(path string) {
		switch file := s.files[path]; {
		case file == nil || !s.belongs(path, root):
			if p.paths[path] {
				gone = append(gone, path)
				delete(p.paths, path)
			}
		case p.snapshot.File(path) != file:
			changed, p.paths[path] = append(changed, file), true
		}
	}
	candidates := map[string]bool{}
	if p.commits != s.commits {
		p.commits = s.commits
		maps.Copy(candidates, p.paths)
		maps.Copy(candidates, s.contents.byRoot[root])
	}
	for path := range s.documents {
		candidates[path] = true
	}
	for path := range candidates {
		update(path)
	}
	if len(gone) > 0 {
		p.snapshot = p.snapshot.Without(gone...)
	}
	if len(changed) > 0 {
		p.snapshot = p.snapshot.With(changed...)
	}
	if len(gone)+len(changed) > 0 {
		s.revisions++
		p.revision = s.revisions
	}
	return p
}

func (s *server) belongs(path, root string) bool {
	return !s.contents.vanished[path] && (s.contents.byRoot[root][path] || s.documents[path] != nil && s.contents.rootOf(path) == root)
}

// parseDocuments makes the open documents stand for whatever is on disk at their paths. The caller holds the lock.
func (s *server) parseDocuments() {
	for path, d := range s.documents {
		switch file := s.files[path]; {
		case d.parsed:
		case file == nil:
			s.files[path] = workspace.Parse(path, d.text)
		case !bytes.Equal(file.Text(), d.text): // merely opening a file leaves all that is known of the project
			s.files[path] = file.Edited(d.text)
		}
		d.parsed = true
	}
}

// file returns what the analysis has for a path, or nil.
func (s *server) file(path string) *analysis.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parseDocuments()
	return s.files[path]
}

// commit takes what the loader has read, and which files see each other now.
func (s *server) commit(read map[string]*analysis.File, next *contents) {
	s.mu.Lock()
	changed := !maps.Equal(s.contents.vanished, next.vanished) || !maps.EqualFunc(s.contents.byRoot, next.byRoot, maps.Equal)
	for path, file := range read {
		switch before := s.files[path]; {
		case s.documents[path] != nil || before == file:
		case file == nil:
			delete(s.files, path)
			changed = true
		case before != nil && bytes.Equal(before.Text(), file.Text()):
			before.Close()
		default:
			s.files[path], changed = file, true
		}
	}
	if changed {
		s.contents = next
		s.commits++
		maps.DeleteFunc(s.programs, func(root string, _ *program) bool { return next.byRoot[root] == nil })
	}
	s.mu.Unlock()
	if changed {
		s.factsMayHaveChanged()
	}
}
