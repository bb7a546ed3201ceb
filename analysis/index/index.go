// Package index finds declarations across files. An Index never changes, and is safe to share.
package index

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// Index is a set of files. One that For has made belongs to the goroutine of its reader.
type Index struct {
	*tables
	reader *memo.Reader // may be nil
}

// tables is a large layer that many indexes share, under a small one of recent changes.
type tables struct {
	base, top *layer
	linking   sync.Mutex
	linked    sync.Map // by *ir.Class, or by name for a built-in class
	unlinked  map[*ir.Class]bool
	merged    sync.Map // what both has made of a long list, by the address of its first entry

	nearFamilies, largeFamilies memo.Table[*Class, *family]
	namesakes                   memo.Table[string, []Implementation]
	makers                      memo.Table[string, map[*Class][]*ir.Func]
	byParamClass                sync.Map // by name
}

// maxTop is the number of changed files past which the layers are merged.
const maxTop = 64

// With returns an index in which the files at some paths are replaced or, for nil, removed.
// The index may be nil.
func (x *Index) With(changes map[string]*ir.File) *Index {
	next := &Index{tables: &tables{base: newLayer(nil), unlinked: map[*ir.Class]bool{}}}
	top := map[string]*ir.File{}
	if x != nil {
		next.base = x.base
		maps.Copy(top, x.top.files)
	}
	maps.Copy(top, changes)
	if len(top) > maxTop {
		all := make(map[string]*ir.File, len(next.base.files)+len(top))
		maps.Copy(all, next.base.files)
		maps.Copy(all, top)
		maps.DeleteFunc(all, func(_ string, f *ir.File) bool { return f == nil })
		next.base, top = newLayer(all), nil
	}
	next.top = newLayer(top)
	return next
}

// File returns the file at a path, or nil.
func (x *Index) File(path string) *ir.File {
	x.read(byPath, path)
	return x.file(path)
}

func (x *Index) file(path string) *ir.File {
	if f, ok := x.top.files[path]; ok {
		return f
	}
	return x.base.files[path]
}

// both returns the entries of the two layers that are in force, in the order of their paths.
func both[T any](x *Index, base, top []T, file func(T) *ir.File) []T {
	if len(x.top.files) == 0 || len(base) == 0 && len(top) == 0 {
		return base
	}
	if len(base) <= shortList {
		return merge(x, base, top, file)
	}
	return cached(&x.merged, &base[0], func() []T { return merge(x, base, top, file) })
}

// cached returns what compute does, computing it about once for each key.
func cached[K comparable, T any](store *sync.Map, key K, compute func() T) T {
	known, ok := store.Load(key)
	if !ok {
		known, _ = store.LoadOrStore(key, compute())
	}
	return known.(T)
}

// shortList is how many entries are merged again in less time than a look-up takes.
const shortList = 4

func merge[T any](x *Index, base, top []T, file func(T) *ir.File) []T {
	replaced := func(entry T) bool {
		_, ok := x.top.files[file(entry).Path]
		return ok
	}
	if len(top) == 0 && !slices.ContainsFunc(base, replaced) {
		return base
	}
	base = slices.DeleteFunc(slices.Clone(base), replaced)
	all := make([]T, 0, len(base)+len(top))
	for _, entry := range top {
		at := firstAt(base, file(entry).Path, file)
		all, base = append(append(all, base[:at]...), entry), base[at:]
	}
	return append(all, base...)
}

// nearest picks the declaration that shares the most of its path with a file. A tie is no answer.
// The candidates are in the order of their paths, so the best two are next to where the file would be.
func nearest[T any](candidates []T, from *ir.File, file func(T) *ir.File) (best T) {
	if len(candidates) == 0 {
		return best
	} else if len(candidates) == 1 {
		return candidates[0]
	}
	at := firstAt(candidates, from.Path, file)
	var none T
	bestScore := -1
	for _, candidate := range candidates[max(at-2, 0):min(at+2, len(candidates))] {
		score := closeness(file(candidate), from)
		if score > bestScore {
			best, bestScore = candidate, score
		} else if score == bestScore {
			best = none
		}
	}
	return best
}

// firstAt returns where the entries of a path are, or would be.
func firstAt[T any](entries []T, path string, file func(T) *ir.File) int {
	at, _ := slices.BinarySearchFunc(entries, path, func(entry T, path string) int { return strings.Compare(file(entry).Path, path) })
	return at
}

// closeness returns the number of folders that two files share, and more if they are the same file.
func closeness(a, b *ir.File) int {
	if a == b {
		return 1 << 20
	}
	shared := 0
	for i := 0; i < len(a.Path) && i < len(b.Path) && a.Path[i] == b.Path[i]; i++ {
		if a.Path[i] == '/' {
			shared++
		}
	}
	return shared
}

func classFile(c *ir.Class) *ir.File { return c.File }
func funcFile(f *ir.Func) *ir.File   { return f.File }
func constFile(c Constant) *ir.File  { return c.File }

// Func returns the function with a name in lower case, as seen from a file, or nil.
func (x *Index) Func(name string, from *ir.File) *ir.Func {
	return nearest(x.FuncsNamed(name), from, funcFile)
}

// CertainFunc is Func without a guess: of several with a name, it takes only one in the file itself, or in one that is included.
// The nearest may be a stub, such as those of WordPress's noop.php.
func (x *Index) CertainFunc(name string, from *ir.File, included ...string) *ir.Func {
	all := x.FuncsNamed(name)
	if len(all) < 2 {
		return nearest(all, from, funcFile)
	}
	var loaded []*ir.Func
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat([]string{from.Path}, from.Includes, included)))) {
		for at := firstAt(all, path, funcFile); at < len(all) && all[at].File.Path == path; at++ {
			loaded = append(loaded, all[at])
		}
	}
	return nearest(loaded, from, funcFile)
}

// RunningFunc is CertainFunc for one who will take the body at its word. An empty function in a file that is not seen to
// be included may only stand in for one that is outside the workspace, as a stub for an editor does.
func (x *Index) RunningFunc(name string, from *ir.File, included ...string) *ir.Func {
	fn := x.CertainFunc(name, from, included...)
	if fn == nil || fn.File.Path == from.Path || slices.Contains(from.Includes, fn.File.Path) || slices.Contains(included, fn.File.Path) {
		return fn
	}
	x.ReadCode(fn)
	if slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Stmt && in.Pos >= fn.BodyStart }) {
		return fn
	}
	return nil
}

// FuncsNamed returns every function with a name in lower case.
func (x *Index) FuncsNamed(name string) []*ir.Func {
	x.read(byFunction, name)
	return both(x, x.base.names().funcs[name], x.top.names().funcs[name], funcFile)
}

// Constant is a constant declared with const.
type Constant struct {
	File *ir.File
	*ir.Const
}

// Constant returns the constant with a name. Its File is nil if there is none.
func (x *Index) Constant(name string, from *ir.File) Constant {
	x.read(byConstant, name)
	return nearest(both(x, x.base.names().consts[name], x.top.names().consts[name], constFile), from, constFile)
}

// MethodsNamed returns every method with a name in lower case.
func (x *Index) MethodsNamed(name string) []*ir.Func {
	x.read(byMethod, name)
	return both(x, x.base.names().methods[name], x.top.names().methods[name], funcFile)
}

// MethodsByParamClass returns the methods with a name, under each class that one of their parameters is declared to have.
func (x *Index) MethodsByParamClass(name string) map[string][]*ir.Func {
	x.read(byMethod, name)
	return cached(&x.byParamClass, name, func() map[string][]*ir.Func {
		methods := map[string][]*ir.Func{}
		for _, fn := range x.MethodsNamed(name) {
			for _, p := range fn.Params {
				if p.Type != nil && p.Type.Class != "" {
					methods[p.Type.Class] = append(methods[p.Type.Class], fn)
				}
			}
		}
		return methods
	})
}

// Callers returns the functions that call a function or method, or use new on a class, by a name in lower case.
func (x *Index) Callers(name string) []*ir.Func {
	x.readCode(byCallee, name)
	return both(x, x.base.callers()[name], x.top.callers()[name], funcFile)
}

// Makers returns the functions that use new on a class. Where several have its name, it leaves out those that mean another.
func (x *Index) Makers(c *Class) []*ir.Func {
	all := x.Callers(c.Key)
	if x.read(byClass, c.Key); len(x.base.names().classes[c.Key])+len(x.top.names().classes[c.Key]) < 2 {
		return all
	}
	makers := x.makers.Get(x.reader, memo.Declarations, c.Key, func() map[*Class][]*ir.Func {
		makers := map[*Class][]*ir.Func{}
		for _, fn := range all {
			made := x.Class(c.Key, fn.File)
			makers[made] = append(makers[made], fn)
		}
		return makers
	})
	return slices.Concat(makers[c], makers[nil]) // with those for which it is a tie
}

// Writers returns the functions that write to a property of a name, or to an element of one, or pass it as a first argument.
func (x *Index) Writers(property string) []*ir.Func {
	x.readCode(byProperty, property)
	return both(x, x.base.writers()[property], x.top.writers()[property], funcFile)
}

// StaticWriters returns the functions that may write to a static or a global of a name, or to something under it.
func (x *Index) StaticWriters(name string) []*ir.Func {
	x.readCode(byProperty, name)
	return both(x, x.base.statics()[name], x.top.statics()[name], funcFile)
}

// Readers returns the functions that name a property in any way.
func (x *Index) Readers(property string) []*ir.Func {
	x.readCode(byProperty, property)
	return both(x, x.base.readers()[property], x.top.readers()[property], funcFile)
}

// MayUnbind reports whether some file may unset a global variable, or bind it to another reference, through $GLOBALS.
func (x *Index) MayUnbind(global string) bool {
	return slices.ContainsFunc([]string{global, ""}, func(name string) bool {
		x.read(byGlobal, name)
		return len(both(x, x.base.names().unbinders[name], x.top.names().unbinders[name], func(f *ir.File) *ir.File { return f })) > 0
	})
}

// Subclasses returns the classes that directly extend, implement or use c.
func (x *Index) Subclasses(c *Class) []*ir.Class {
	x.read(byBase, c.Key)
	return x.children(c.Key)
}

func (x *Index) hasHeirs(name string) bool { return len(x.children(name)) > 0 }

func (x *Index) children(name string) []*ir.Class {
	return both(x, x.base.names().children[name], x.top.names().children[name], classFile)
}
