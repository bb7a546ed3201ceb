// Package analysis is the one API that editors and terminals call: files in, facts out. It does no I/O.
// Every query is safe to call from several goroutines, survives an internal panic, and returns an
// error only when its context is cancelled. A path that is not in the snapshot has no facts.
package analysis

import (
	"context"
	"fmt"
	"sync"

	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
	"zvalens/analysis/models"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// Snapshot is a set of files at one moment. It never changes. The zero Snapshot is empty.
type Snapshot struct {
	index    *index.Index
	program  *holds.Program
	project  facts.Project
	inner    func(path string) *facts.Project // may be nil
	jobs     sync.Map                         // *jobs.Knowledge by engine
	history  []revision                       // this one is last
	searches sync.Map                         // search.Found by searchKey
}

// With returns a snapshot in which files are added, or replace those at the same paths.
func (s *Snapshot) With(files ...*File) *Snapshot {
	changes := make(map[string]*ir.File, len(files))
	for _, f := range files {
		changes[f.path] = f.code
	}
	next := &Snapshot{index: s.index.With(changes), history: s.historyWith(files), project: s.project, inner: s.inner}
	if len(next.history) > 1 { // only bodies have changed
		next.program = s.program.Revised(next.index, s.editsOf(files))
		for engine, known := range s.jobs.Range {
			next.jobs.Store(engine, known.(*jobs.Knowledge).Revised(next.world(engine.(zend.Engine)), next.history[len(next.history)-1].changed))
		}
	} else {
		next.program = holds.New(next.index)
	}
	return next
}

// Without returns a snapshot that lacks the files at paths.
func (s *Snapshot) Without(paths ...string) *Snapshot {
	changes := make(map[string]*ir.File, len(paths))
	for _, path := range paths {
		changes[path] = nil
	}
	files := s.index.With(changes)
	return &Snapshot{index: files, program: holds.New(files), project: s.project, inner: s.inner, history: new(Snapshot).historyWith(nil)}
}

// In returns a snapshot of the same files, as those of a project.
func (s *Snapshot) In(project facts.Project) *Snapshot {
	return &Snapshot{index: s.index, program: s.program, history: s.history, project: project}
}

// WithInner returns a snapshot in which some files belong to projects inside its own. inner returns nil for the rest.
func (s *Snapshot) WithInner(inner func(path string) *facts.Project) *Snapshot {
	next := s.In(s.project)
	next.inner = inner
	return next
}

// wholeProgram is for one query.
func (s *Snapshot) wholeProgram(ctx context.Context, engine zend.Engine) view.Program {
	known, ok := s.jobs.Load(engine)
	if !ok {
		known, _ = s.jobs.LoadOrStore(engine, jobs.New(s.world(engine), s.project, s.inner, survive))
	}
	program := s.program.Facts(ctx)
	return view.Program{Holds: program, Jobs: known.(*jobs.Knowledge).Program(program)}
}

// Prepare does work that the findings of any file will need. It gives a second core something to do while the
// first query sums up the whole program.
func (s *Snapshot) Prepare(ctx context.Context, engine zend.Engine) {
	s.Index()
	_ = survive(func() error { // the findings meet the same fault
		s.wholeProgram(ctx, engine).Jobs.Prepare()
		return nil
	})
}

// Index builds the tables of names. Otherwise the first query does, and cannot be cancelled meanwhile.
func (s *Snapshot) Index() {
	if s.index != nil {
		s.index.Prepare()
	}
}

// File returns the file at path, or nil.
func (s *Snapshot) File(path string) *File {
	if s.index == nil || s.index.File(path) == nil {
		return nil
	}
	return fileOf(s.index.File(path))
}

func fileOf(code *ir.File) *File { return code.Owner.(*File) }

// treeOf is for work under survive, which it ends if the request is cancelled.
func treeOf(ctx context.Context, code *ir.File) *syntax.File {
	tree, err := fileOf(code).awaitTree(ctx)
	if err != nil {
		panic(holds.Cancelled{Err: err})
	}
	return tree
}

type source struct{}

func (source) Text(code *ir.File) []byte { return fileOf(code).Text() }

func (source) Line(code *ir.File, offset int32) int { return fileOf(code).Line(int(offset)) }

func (s *Snapshot) world(engine zend.Engine) interp.World {
	return interp.World{Index: s.index, Engine: engine, Library: models.Library{}, Source: source{}}
}

// survive turns a panic into a *facts.Fault, so that a fault costs one function.
func survive(work func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case holds.Cancelled:
			err = cause.Err
		case *facts.Fault: // an inner guard has passed it on
			err = cause
		default:
			err = &facts.Fault{Cause: fmt.Sprint(cause)}
			onFault(cause)
		}
	}()
	return work()
}

// onFault lets tests see what survive hides.
var onFault = func(any) {}
