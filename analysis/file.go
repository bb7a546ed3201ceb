package analysis

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"

	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// File is a parsed file. It never changes, so any number of snapshots may share it.
type File struct {
	path      string
	text      func() []byte
	lines     func() []int32 // where each starts
	code      *ir.File
	problems  []syntax.Problem
	refusal   string
	notText   bool     // that is the reason, and not a limit
	isEdit    bool     // it came from Edited
	addresses bool     // see AddressesUs
	answers   *answers // shared with the edits of this file
	outline   func() *outline
	frame     func() uint64               // see hashFrame
	watched   atomic.Bool                 // an editor has asked for its hints, so there is something to let go of
	tree      atomic.Pointer[syntax.File] // kept only once an editor has asked about the file
	parsing   sync.Mutex
}

// Parse reads text as the file at path: an absolute path with forward slashes,
// or any other unique name for an unsaved document. It is safe to call from several goroutines.
func Parse(path string, text []byte) *File { return ParseLinked(path, "", "", text) }

// ParseLinked is Parse for a path that is, or is under, a symbolic link, whose own real path is target.
func ParseLinked(path, link, target string, text []byte) *File {
	f, tree := compile(path, ir.Link{Path: link, Target: target}, packedText(text), func() *syntax.File { return syntax.Parse(text) })
	f.addresses = bytes.Contains(text, productName)
	tree.Recycle()
	return f
}

// Edited is Parse for a new text of the same file. It parses again only the function that changed.
func (f *File) Edited(text []byte) *File {
	next, tree := compile(f.path, f.code.Link, func() []byte { return text }, func() *syntax.File { return syntax.Reparse(f.syntax(), f.Text(), text) })
	next.tree.Store(tree)
	next.answers, next.isEdit, next.addresses = f.answers, true, bytes.Contains(text, productName)
	next.watched.Store(true)
	return next
}

func compile(path string, link ir.Link, text func() []byte, parse func() *syntax.File) (f *File, tree *syntax.File) {
	f = &File{path: path, text: text, lines: sync.OnceValue(func() []int32 { return lineStarts(text()) }), answers: &answers{}}
	f.outline, f.frame = sync.OnceValue(f.drawOutline), sync.OnceValue(f.hashFrame)
	if err := survive(func() error {
		tree = parse()
		f.code, f.problems, f.refusal = ir.CompileLinked(path, link, tree), tree.Problems, tree.Refusal
		f.notText = tree.NotText
		return nil
	}); err != nil {
		tree = &syntax.File{}
		f.code, f.refusal = ir.Compile(path, tree), err.Error()
	}
	f.code.Owner = f
	return f, tree
}

func (f *File) syntax() *syntax.File {
	f.parsing.Lock()
	defer f.parsing.Unlock()
	tree := f.tree.Load()
	if tree == nil {
		tree = syntax.Parse(f.Text())
		f.tree.Store(tree)
	}
	return tree
}

// awaitTree is syntax for a request. The parser cannot be stopped, so a cancelled request leaves it to finish for the next.
func (f *File) awaitTree(ctx context.Context) (*syntax.File, error) {
	tree := f.tree.Load()
	if tree != nil {
		return tree, nil
	}
	if a, ok := ctx.(*allowance); ok { // a parse is no work on the whole program
		ctx = a.Context
	}
	done := make(chan error, 1)
	go func() { done <- survive(func() error { tree = f.syntax(); return nil }) }()
	select {
	case err := <-done:
		return tree, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close lets go of what was kept for an editor. The file stays usable.
func (f *File) Close() {
	if f.watched.Swap(false) {
		f.tree.Store(nil)
		f.answers.clear()
	}
}

var productName = []byte("zvalens")

// AddressesUs reports whether the text has the product's name, as a comment that is meant for it does. It spares unpacking the text.
func (f *File) AddressesUs() bool { return f.addresses }

// Refusal says why the file could not be read at all, or is empty.
func (f *File) Refusal() string { return f.refusal }

// Path returns the path given to Parse.
func (f *File) Path() string { return f.path }

// Includes returns the paths that the file may include by a constant expression.
func (f *File) Includes() []string { return f.code.Includes }
