package index

import (
	"slices"

	"zvalens/analysis/ir"
)

// Files returns every file, in the order of their paths.
func (x *Index) Files() []*ir.File {
	x.reader.Read(AllFiles)
	return slices.Clone(both(x, x.base.sorted(), x.top.sorted(), func(f *ir.File) *ir.File { return f }))
}

// Prepare builds the tables that would otherwise be built by their first use, which cannot be cancelled.
func (x *Index) Prepare() {
	x.base.names()
	x.base.callers()
	x.base.writers()
}
