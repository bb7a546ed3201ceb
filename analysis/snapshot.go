// Package analysis is the one API that editors and terminals call: files in, facts out. It does no I/O.
// Every query is safe to call from several goroutines, survives an internal panic, and returns an
// error only when its context is cancelled. A path that is not in the snapshot has no facts.
package analysis

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"zvalens/analysis/facts"
	"zvalens/analysis/growth"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
	"zvalens/analysis/models"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// Snapshot is a set of files at one moment. It never changes. The zero Snapshot is empty.
// The first snapshot that is made from it takes over the results that still hold, and any other starts anew.
type Snapshot struct {
	index    *index.Index
	revision *memo.Revision
	serial   uint64 // higher for a later snapshot
	program  *holds.Program
	project  facts.Project
	inner    func(path string) *facts.Project // may be nil
	jobs     sync.Map                         // *growth.Knowledge by engine
}

var serials atomic.Uint64

// manyEdits is how many changed files leave so little as it was that it is quicker to start anew.
const manyEdits = 500

// Unrecorded returns an empty snapshot for a single pass. Neither it nor those made from it keep what their results rest on.
func Unrecorded() *Snapshot { return &Snapshot{revision: memo.Start(false)} }

// With returns a snapshot in which files are added, or replace those at the same paths.
func (s *Snapshot) With(files ...*File) *Snapshot {
	byPath := make(map[string]*File, len(files))
	for _, f := range files {
		byPath[f.path] = f
	}
	return s.replacing(byPath)
}

// Without returns a snapshot that lacks the files at paths.
func (s *Snapshot) Without(paths ...string) *Snapshot {
	byPath := make(map[string]*File, len(paths))
	for _, path := range paths {
		byPath[path] = nil
	}
	return s.replacing(byPath)
}

// Beside is With for a passing look. It takes over no results, and so leaves them to the next snapshot.
func (s *Snapshot) Beside(f *File) *Snapshot {
	return s.successor(s.index.With(map[string]*ir.File{f.path: f.code}), nil)
}

func (s *Snapshot) replacing(byPath map[string]*File) *Snapshot {
	codes := make(map[string]*ir.File, len(byPath))
	for path, f := range byPath {
		if codes[path] = nil; f != nil {
			codes[path] = f.code
		}
	}
	files := s.index.With(codes)
	if s.index == nil || len(byPath) > manyEdits || !s.revision.Records() {
		return s.successor(files, nil)
	}
	var edits []index.Edit
	for path, after := range byPath {
		if before := s.File(path); before != after {
			edits = append(edits, editOf(before, after))
		}
	}
	return s.successor(files, files.ChangesFrom(s.index, edits))
}

// successor starts anew if the changes are nil.
func (s *Snapshot) successor(files *index.Index, changes memo.Changes) *Snapshot {
	next := &Snapshot{index: files, serial: serials.Add(1), project: s.project, inner: s.inner}
	if s.revision != nil && changes != nil {
		next.revision = s.revision.Next(changes)
	} else {
		next.revision = memo.Start(s.revision == nil || s.revision.Records())
	}
	next.program = holds.New(files, next.revision)
	next.program.OnFault = func(cause any) { onFault(cause) }
	return next
}

// In returns a snapshot of the same files, as those of a project.
func (s *Snapshot) In(project facts.Project) *Snapshot {
	// The settings say which of the files are the project's own, and which are jobs.
	next := s.successor(s.index, memo.Changes{index.Settings: memo.Redeclared, index.AllFiles: memo.Redeclared})
	next.project, next.inner = project, nil
	next.project.Reports = onceEach(project.Reports)
	return next
}

// WithInner returns a snapshot in which some files belong to projects inside its own. inner returns nil for the rest.
func (s *Snapshot) WithInner(inner func(path string) *facts.Project) *Snapshot {
	next := s.In(s.project)
	next.project, next.inner = s.project, onceEach(inner)
	return next
}

// onceEach asks the settings once about each path, and not again after each edit. The question may be nil.
func onceEach[T any](ask func(path string) T) func(string) T {
	if ask == nil {
		return nil
	}
	var answers memo.Table[string, T]
	return func(path string) T { return answers.Get(nil, memo.Everything, path, func() T { return ask(path) }) }
}

// wholeProgram is for one query.
func (s *Snapshot) wholeProgram(ctx context.Context, engine zend.Engine) view.Program {
	known, ok := s.jobs.Load(engine)
	if !ok {
		known, _ = s.jobs.LoadOrStore(engine, growth.New(jobs.New(s.world(engine), s.project, s.inner, survive)))
	}
	program := s.program.Facts(ctx)
	return view.Program{Holds: program, Jobs: known.(*growth.Knowledge).For(program)}
}

// RunJobs does the work that the findings of every file wait for. Goroutines that call it at once share that.
func (s *Snapshot) RunJobs(ctx context.Context, engine zend.Engine) {
	s.Index()
	_ = survive(func() error { // the findings meet the same fault
		s.wholeProgram(ctx, engine).Jobs.Outcomes()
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

// source records what it gives.
type source struct{ files *index.Index }

func (s source) Text(code *ir.File) []byte {
	s.files.ReadText(code)
	return fileOf(code).Text()
}

func (s source) Line(code *ir.File, offset int32) int {
	s.files.ReadText(code)
	return fileOf(code).Line(int(offset))
}

// world is for work whose result no later snapshot takes over.
func (s *Snapshot) world(engine zend.Engine) interp.World { return worldOf(s.index, engine) }

func worldOf(files *index.Index, engine zend.Engine) interp.World {
	return interp.World{Index: files, Engine: engine, Library: models.Library{}, Source: source{files}}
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
