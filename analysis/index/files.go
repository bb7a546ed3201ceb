package index

import (
	"slices"
	"strings"

	"zvalens/analysis/ir"
)

// Files returns every file, in the order of their paths.
func (x *Index) Files() []*ir.File {
	x.reader.Read(AllFiles)
	files := make([]*ir.File, 0, len(x.base.files)+len(x.top.files))
	for path, f := range x.base.files {
		if _, replaced := x.top.files[path]; !replaced {
			files = append(files, f)
		}
	}
	for _, f := range x.top.files {
		if f != nil {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b *ir.File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// Prepare builds the tables that would otherwise be built by their first use, which cannot be cancelled.
func (x *Index) Prepare() {
	x.base.names()
	x.base.callers()
	x.base.writers()
}
