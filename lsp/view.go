package lsp

import (
	"cmp"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

// view is all that an answer about one document depends on, at one moment. One goroutine uses it.
type view struct {
	snapshot *analysis.Snapshot
	document *document
	open     map[string]*document
	project  *project
	engine   zend.Engine
	settings settings
	client   client
	onDisk   map[string]*mapper
	indexing bool // the snapshot does not hold all the workspace yet
}

// view returns nil for a document that is not open.
func (s *server) view(path string) *view {
	project, roots := s.projects.of(path), s.projects.roots([]string{path})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.documents[path] == nil {
		return nil
	}
	s.snapshot = s.overlay(s.snapshot)
	return &view{
		snapshot: s.snapshot, document: s.documents[path], open: maps.Clone(s.documents),
		project: project, engine: project.engine(s.settings), settings: s.settings, client: s.client,
		onDisk:   map[string]*mapper{},
		indexing: slices.ContainsFunc(roots, func(root string) bool { return !slices.Contains(s.indexed, root) }),
	}
}

func (s *server) currentSnapshot() *analysis.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshot = s.overlay(s.snapshot)
	return s.snapshot
}

// openPaths lists the open documents, the last edited first.
func (s *server) openPaths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.documents), func(a, b string) int {
		return cmp.Compare(s.documents[b].serial, s.documents[a].serial)
	})
}

// commit puts what the loader read into the snapshot, and returns how many files that changed.
// The slow part is done without the lock: meanwhile only open documents can change, and they are
// laid over the result again.
func (s *server) commit(files []*analysis.File, gone []string) int {
	s.mu.Lock()
	next := s.snapshot
	s.mu.Unlock()
	gone = slices.DeleteFunc(gone, func(path string) bool { return next.File(path) == nil })
	if len(files)+len(gone) == 0 || s.ctx.Err() != nil {
		return 0
	}
	if len(gone) > 0 {
		next = next.Without(gone...)
	}
	if len(files) > 0 {
		next = next.With(files...)
	}
	defer s.factsMayHaveChanged()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshot = s.overlay(next)
	return len(files) + len(gone)
}

// markIndexed notes that the snapshot now holds the files under roots.
func (s *server) markIndexed(roots []string) {
	s.mu.Lock()
	changed := !slices.Equal(s.indexed, roots)
	s.indexed = roots
	s.mu.Unlock()
	if changed {
		s.publisher.now()
	}
}

// location returns nil for a place that is zero, or in no known file.
func (v *view) location(place facts.Place) *protocol.Location {
	if open := v.open[place.Path]; open != nil {
		return &protocol.Location{URI: open.uri, Range: open.rangeOf(place.Span)}
	}
	if v.onDisk[place.Path] == nil {
		file := v.snapshot.File(place.Path)
		if file == nil {
			return nil
		}
		v.onDisk[place.Path] = newDiskMapper(file.Text(), v.client.encoding)
	}
	return &protocol.Location{URI: uriOf(place.Path), Range: v.onDisk[place.Path].rangeOf(place.Span)}
}
