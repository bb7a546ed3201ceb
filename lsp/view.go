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

// view is all that an answer about one document or one root depends on, at one moment. One goroutine uses it.
type view struct {
	snapshot *analysis.Snapshot
	files    int       // in it
	revision int       // of its program
	document *document // nil in a view of a root
	vanished bool      // the document's file has been deleted or renamed
	open     map[string]*document
	project  *project
	projects *projects
	engine   zend.Engine
	settings settings
	client   client
	measured []measured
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
	v := s.lockedView(s.contents.rootOf(path), project)
	v.document, v.vanished = s.documents[path], s.contents.vanished[path]
	if own, isSet := s.ownEngines[path]; isSet {
		v.engine = own
	}
	v.indexing = slices.ContainsFunc(roots, func(root string) bool { return !slices.Contains(s.indexed, root) })
	if v.vanished { // it sees the project, which no longer sees it
		v.snapshot = v.snapshot.Beside(s.files[path])
	}
	return v
}

func (s *server) viewOfRoot(root string, project *project) *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lockedView(root, project)
}

func (s *server) lockedView(root string, project *project) *view {
	program := s.programOf(root)
	return &view{
		snapshot: program.snapshot, files: len(program.paths), revision: program.revision, open: maps.Clone(s.documents),
		project: project, engine: project.engine(s.settings), settings: s.settings, client: s.client, onDisk: map[string]*mapper{},
		projects: &s.projects, measured: s.measured,
	}
}

// openPaths lists the open documents, the last edited first.
func (s *server) openPaths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.documents), func(a, b string) int {
		return cmp.Compare(s.documents[b].serial, s.documents[a].serial)
	})
}

// markIndexed notes that the files under roots have been read.
func (s *server) markIndexed(roots []string) {
	s.mu.Lock()
	changed := !slices.Equal(s.indexed, roots)
	s.indexed = roots
	s.mu.Unlock()
	if changed {
		s.publisher.now()
	}
}

// mapperOf returns nil for a path that is no known file.
func (v *view) mapperOf(path string) *mapper {
	if open := v.open[path]; open != nil {
		return open.mapper
	}
	if file := v.snapshot.File(path); file != nil && v.onDisk[path] == nil {
		v.onDisk[path] = newDiskMapper(file.Text(), v.client.encoding)
	}
	return v.onDisk[path]
}

// location returns nil for a place that is zero, or in no known file.
func (v *view) location(place facts.Place) *protocol.Location {
	mapper := v.mapperOf(place.Path)
	if mapper == nil {
		return nil
	}
	if open := v.open[place.Path]; open != nil {
		return &protocol.Location{URI: open.uri, Range: mapper.rangeOf(place.Span)}
	}
	return &protocol.Location{URI: uriOf(place.Path), Range: mapper.rangeOf(place.Span)}
}
