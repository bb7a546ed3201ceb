package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

// packages finds the composer.json nearest to a file, which in a monorepo need not be the project's own.
type packages struct {
	root     string   // a package above it has code that is not read
	byFolder sync.Map // *composerPackage
}

type composerPackage struct {
	facts.Package
	vendorDirs []string // its own, and those of the packages around it
}

func (p *packages) in(dir string) *composerPackage {
	if p == nil || TooBroad(dir) {
		return &composerPackage{}
	}
	if known, ok := p.byFolder.Load(dir); ok {
		return known.(*composerPackage)
	}
	found := p.in(Dir(dir))
	if file, err := readComposer(join(dir, composerName)); err != nil {
		found = &composerPackage{facts.Package{OldestPHP: zend.Versions[0]}, found.vendorDirs}
	} else if file.path != "" {
		found = &composerPackage{
			facts.Package{IsApplication: file.isApplication() && Within(p.root, dir), OldestPHP: cmp.Or(file.oldestVersion(), found.OldestPHP)},
			append(slices.Clone(found.vendorDirs), join(dir, cmp.Or(file.vendorDir, vendorName))),
		}
	}
	p.byFolder.Store(dir, found)
	return found
}

func (p *packages) of(file string) facts.Package { return p.in(Dir(file)).Package }

// MayEdit reports whether a file is the project's own: past any symbolic link it is inside the project, and in no vendor folder.
func (p *Project) MayEdit(file string) bool {
	root, file := resolved(p.Root), resolved(file)
	rel, inside := below(root, file)
	return inside && !slices.Contains(strings.Split(rel, "/"), vendorName) &&
		!slices.ContainsFunc(p.packages.in(Dir(file)).vendorDirs, func(dir string) bool { return Within(resolved(dir), file) })
}

// resolved follows the symbolic links in a path, whose end need not exist.
func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return Abs(real)
	} else if Dir(path) == path {
		return path
	}
	return join(resolved(Dir(path)), filepath.Base(path))
}
