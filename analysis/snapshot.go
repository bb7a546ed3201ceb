// Package analysis is the one API that editors and terminals call: files in, facts out. It does no I/O.
// Every query is safe to call from several goroutines, survives an internal panic, and returns an
// error only when its context is cancelled. A path that is not in the snapshot has no facts.
package analysis

import (
	"context"
	"fmt"
	"sync"

	"zvalens/analysis/check"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/models"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// Snapshot is a set of files at one moment. It never changes. The zero Snapshot is empty.
type Snapshot struct {
	index    *index.Index
	history  []revision // this one is last
	searches sync.Map   // search.Found by searchKey
}

// With returns a snapshot in which files are added, or replace those at the same paths.
func (s *Snapshot) With(files ...*File) *Snapshot {
	changes := make(map[string]*ir.File, len(files))
	for _, f := range files {
		changes[f.path] = f.code
	}
	return &Snapshot{index: s.index.With(changes), history: s.historyWith(files)}
}

// Without returns a snapshot that lacks the files at paths.
func (s *Snapshot) Without(paths ...string) *Snapshot {
	changes := make(map[string]*ir.File, len(paths))
	for _, path := range paths {
		changes[path] = nil
	}
	return &Snapshot{index: s.index.With(changes), history: new(Snapshot).historyWith(nil)}
}

// File returns the file at path, or nil.
func (s *Snapshot) File(path string) *File {
	if s.index == nil || s.index.File(path) == nil {
		return nil
	}
	return fileOf(s.index.File(path))
}

func fileOf(code *ir.File) *File { return code.Owner.(*File) }

func treeOf(code *ir.File) *syntax.File { return fileOf(code).syntax() }

type source struct{}

func (source) Text(code *ir.File) []byte { return fileOf(code).text }

func (source) Line(code *ir.File, offset int32) int { return fileOf(code).Line(int(offset)) }

func (s *Snapshot) world(engine zend.Engine) interp.World {
	return interp.World{Index: s.index, Engine: engine, Library: models.Library{}, Source: source{}}
}

type searchKey struct {
	fn       *ir.Func
	engine   zend.Engine
	thorough bool
}

func (s *Snapshot) checker(ctx context.Context, engine zend.Engine) check.Pass {
	return check.Pass{World: s.world(engine), TreeOf: treeOf, Search: func(fn *ir.Func, thorough bool) search.Found {
		return s.searched(ctx, searchKey{fn, engine, thorough})
	}}
}

// searched runs a ring search, unless its result is known. A search that found nothing is the usual
// one, and is worth keeping only across the edits of an open file.
func (s *Snapshot) searched(ctx context.Context, what searchKey) (found search.Found) {
	if known, ok := s.searches.Load(what); ok {
		return *known.(*search.Found)
	}
	world := s.world(what.engine)
	key, keeps := keyOf(what.fn, what.engine, true)
	if keeps = keeps && !what.thorough; keeps {
		if _, ok := s.recall(what.fn, key); ok {
			return found
		}
		world.Uses = &interp.Uses{}
	}
	if err := survive(func() error {
		found = search.Run(ctx, world, what.fn, what.thorough)
		return nil
	}); err != nil {
		found = search.Found{Err: err}
	}
	switch {
	case ctx.Err() != nil:
	case !found.IsEmpty() || what.thorough:
		kept := found
		s.searches.Store(what, &kept)
	case keeps:
		s.keep(what.fn, key, result{uses: world.Uses})
	}
	return found
}

// survive turns a panic into an error, so that a fault costs one function.
func survive(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
			onFault(fault)
		}
	}()
	return work()
}

// onFault lets tests see what survive hides.
var onFault = func(any) {}
