// Package analysis is the one API that editors and terminals call: files in, facts out. It does no I/O.
// Every query is safe to call from several goroutines, survives an internal panic, and returns an
// error only when its context is cancelled. A path that is not in the snapshot has no facts.
package analysis

import (
	"context"
	"maps"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

// Snapshot is a set of files at one moment. It never changes. The zero Snapshot is empty.
type Snapshot struct {
	files map[string]*File
}

// With returns a snapshot in which files are added, or replace those at the same paths.
func (s *Snapshot) With(files ...*File) *Snapshot {
	next := &Snapshot{files: map[string]*File{}}
	maps.Copy(next.files, s.files)
	for _, f := range files {
		next.files[f.path] = f
	}
	return next
}

// Without returns a snapshot that lacks the files at paths.
func (s *Snapshot) Without(paths ...string) *Snapshot {
	next := s.With()
	for _, path := range paths {
		delete(next.files, path)
	}
	return next
}

// File returns the file at path, or nil.
func (s *Snapshot) File(path string) *File { return s.files[path] }

// Findings returns the findings placed in one file, in order, before any suppression or setting.
func (s *Snapshot) Findings(ctx context.Context, path string, engine zend.Engine) ([]facts.Finding, error) {
	return nil, ctx.Err()
}

// Fixes returns the changes to the code that remove a finding of this snapshot. Suppressing is not among them.
func (s *Snapshot) Fixes(finding facts.Finding, engine zend.Engine) []facts.Fix { return nil }

// Hints returns the hints of every kind within a span, in order. Only functions that overlap it are analysed.
func (s *Snapshot) Hints(ctx context.Context, path string, within facts.Span, engine zend.Engine) ([]facts.Hint, error) {
	return nil, ctx.Err()
}

// Hover describes what is at an offset, or returns nil.
func (s *Snapshot) Hover(ctx context.Context, path string, offset int, engine zend.Engine) (*facts.Hover, error) {
	return nil, ctx.Err()
}

// Dump runs the file as the entry script and returns what its xdebug_debug_zval() calls would print.
func (s *Snapshot) Dump(ctx context.Context, path string, engine zend.Engine) ([]facts.DumpLine, error) {
	return nil, ctx.Err()
}

// Graph returns the heap after the statement at an offset, or after the nearest one before it in
// the same function, or nil. A variable at the offset is the selected value.
func (s *Snapshot) Graph(ctx context.Context, path string, offset int, engine zend.Engine) (*facts.Graph, error) {
	return nil, ctx.Err()
}
