package index

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// This file names what a look-up reads, and what an edit changes of that.

// The kinds of input.
const (
	byPath byte = iota
	byClass
	byBase
	byFunction
	byMethod
	byConstant
	byCallee
	byProperty
	byGlobal
	byFileName
	ofAll
)

// AllFiles is what Files reads. It counts as Redeclared only for a file that declares something.
var AllFiles = memo.InputOf(ofAll, "")

// Settings is read by a query that asks how the project runs.
var Settings = memo.InputOf(ofAll, "settings")

// For returns the same index, for a reader to record what is looked up in it.
func (x *Index) For(reader *memo.Reader) *Index {
	if x == nil || !reader.Records() {
		return x
	}
	return &Index{x.tables, reader}
}

func (x *Index) read(kind byte, name string) {
	if x.reader != nil {
		x.reader.Read(memo.InputOf(kind, name))
	}
}

func (x *Index) readCode(kind byte, name string) {
	if x.reader != nil {
		x.reader.ReadCode(memo.InputOf(kind, name))
	}
}

// ReadCode records that the query under way looks into the body of a function, which may be nil.
func (x *Index) ReadCode(fn *ir.Func) {
	if x.reader != nil && fn != nil && fn.ID != 0 {
		x.reader.ReadCode(CodeInput(fn))
	}
}

// ReadClass records that the query under way looks at a class which it has not looked up itself. It may be nil.
func (x *Index) ReadClass(c *Class) {
	if x.reader != nil && c != nil {
		x.reader.Read(c.inputs...)
	}
}

// ReadText records that the query under way looks at the text of a file, or takes a position in it.
func (x *Index) ReadText(file *ir.File) { x.read(byPath, file.Path) }

// readPointer records that a result points into a file.
func (x *Index) readPointer(file *ir.File) { x.reader.ReadDeclaration(memo.InputOf(byPath, file.Path)) }

// CodeInput returns the input for the body of a function.
func CodeInput(fn *ir.Func) memo.Input { return memo.Numbered(fn.ID) }

// MethodsInput returns the input for all methods of a name in lower case.
func MethodsInput(name string) memo.Input { return memo.InputOf(byMethod, name) }

// FuncKey names a function in a query. Unless it is fleeting, it names the same one after an edit.
type FuncKey struct {
	id uint64
	fn *ir.Func
}

// KeyOf returns the key of a function.
func KeyOf(fn *ir.Func) FuncKey {
	if fn.ID == 0 {
		return FuncKey{fn: fn}
	}
	return FuncKey{id: fn.ID}
}

// IsFleeting reports whether the function is in no file, as a model is.
func (k FuncKey) IsFleeting() bool { return k.fn != nil }

// FuncOf returns the function with a key, given the path of its file, or nil.
func (x *Index) FuncOf(path string, key FuncKey) *ir.Func {
	file := x.file(path)
	if key.fn != nil || file == nil {
		return key.fn
	}
	if at := slices.IndexFunc(file.Funcs, func(fn *ir.Func) bool { return fn.ID == key.id }); at >= 0 {
		return file.Funcs[at]
	}
	return nil
}

// Edit is a file that has come, gone or changed.
type Edit struct {
	Before, After *ir.File        // either may be nil
	Bodies        map[uint64]bool // the IDs of the functions that differ; nil if more than bodies does
}

// ChangesFrom returns what some edits have changed since an earlier index.
func (x *Index) ChangesFrom(earlier *Index, edits []Edit) memo.Changes {
	changes := memo.Changes{}
	for _, edit := range edits {
		for _, file := range []*ir.File{edit.Before, edit.After} {
			if file == nil {
				continue
			}
			edit.addChanges(changes, file)
			for i := 0; i < len(file.Classes) && edit.Bodies == nil; i++ {
				for _, base := range basesOf(file.Classes[i]) {
					if x.hasHeirs(base) != earlier.hasHeirs(base) {
						changes.Add(memo.InputOf(byClass, base), memo.Redeclared)
					}
				}
			}
		}
	}
	return changes
}

func (e Edit) addChanges(changes memo.Changes, file *ir.File) {
	add := func(kind byte, name string, change memo.Change) { changes.Add(memo.InputOf(kind, name), change) }
	least := memo.Moved
	if e.Bodies == nil {
		least = memo.Redeclared
	}
	changeOf := func(fn *ir.Func) memo.Change {
		if e.Bodies[fn.ID] {
			return memo.Rewritten
		}
		return least
	}
	add(byPath, file.Path, max(least, memo.Rewritten))
	add(byFileName, path.Base(file.Path), least)
	inAll := memo.Rewritten
	if e.Bodies != nil && len(e.Bodies) == 0 {
		inAll = memo.Moved
	}
	if len(file.Classes)+len(file.Named)+len(file.Defines)+len(file.Unbinds) > 0 {
		inAll = max(inAll, least)
	}
	changes.Add(AllFiles, inAll)
	for _, fn := range file.Funcs {
		change := changeOf(fn)
		if change == memo.Moved && file == e.Before { // it names the same as its successor
			continue
		}
		if changes.Add(CodeInput(fn), change); fn.Class != nil {
			add(byClass, fn.Class.Key, change)
		}
		for pc, in := range fn.Code {
			if name := fn.CalleeName(in); name != "" {
				add(byCallee, name, min(change, memo.Rewritten))
			} else if name := cmp.Or(fn.PropertyName(in), staticAt(fn, int32(pc))); name != "" {
				add(byProperty, name, min(change, memo.Rewritten))
			}
		}
	}
	for _, fn := range file.Named {
		add(byFunction, strings.ToLower(fn.Name), changeOf(fn))
	}
	for _, constant := range file.Defines {
		add(byConstant, constant.Name, least)
	}
	for _, global := range file.Unbinds {
		add(byGlobal, global, least)
	}
	for _, class := range file.Classes {
		add(byClass, class.Key, least)
		for _, base := range basesOf(class) {
			add(byBase, base, least)
		}
		for i, name := range class.Keys {
			add(byMethod, name, changeOf(class.Methods[i]))
		}
	}
}

func basesOf(class *ir.Class) []string {
	return slices.DeleteFunc(slices.Concat([]string{class.Parent}, class.Interfaces, class.Traits), func(name string) bool { return name == "" })
}
