package index

import (
	"path"
	"slices"

	"zvalens/analysis/ir"
)

// Files returns every file, in the order of their paths.
func (x *Index) Files() []*ir.File {
	x.reader.Read(AllFiles)
	return x.files()
}

// FilesNamed returns the files with a name, in any folder.
func (x *Index) FilesNamed(name string) []*ir.File {
	x.read(byFileName, name)
	return slices.DeleteFunc(x.files(), func(file *ir.File) bool { return path.Base(file.Path) != name })
}

func (x *Index) files() []*ir.File {
	return slices.Clone(both(x, x.base.sorted(), x.top.sorted(), func(f *ir.File) *ir.File { return f }))
}

// Prepare builds the tables that would otherwise be built by their first use, which cannot be cancelled.
func (x *Index) Prepare() {
	x.base.names()
	x.base.callers()
	x.base.writers()
	x.base.statics()
}

// Rivals returns the paths of the files that declare a class which another declares too.
func (x *Index) Rivals() (paths []string) {
	for _, file := range x.Files() {
		if slices.ContainsFunc(file.Classes, func(decl *ir.Class) bool {
			return decl.Key[0] != '@' && len(both(x, x.base.names().classes[decl.Key], x.top.names().classes[decl.Key], classFile)) > 1
		}) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
