package workspace

import (
	"slices"
	"sync"

	"zvalens/analysis/facts"
)

// family is a project and those inside it, as in a monorepo.
type family struct {
	byFolder  sync.Map // the project of each
	baselines sync.Map // by path, since all may share the one at the top
}

// Of returns the project whose settings apply to a file: this one, or one inside it, as FindRoot has it.
// The baselines of one inside it are not read until its ReadBaselines is called.
func (p *Project) Of(file string) *Project { return p.in(Dir(file)) }

func (p *Project) in(dir string) *Project {
	if rel, inside := below(p.Root, dir); !inside || rel == "" || p.family == nil {
		return p
	}
	return once(&p.family.byFolder, dir, func() *Project {
		outer := p.in(Dir(dir))
		if !Exists(join(dir, composerName)) && !Exists(join(dir, ConfigName)) { // spares FindRoot its way up
			return outer
		}
		if root, _ := FindRoot(dir); root != dir {
			return outer
		}
		inner := &Project{Root: dir, outer: outer, family: p.family, packages: p.packages}
		inner.readSettings()
		return inner
	})
}

// InnerFacts is Facts for the project inside this one that a file belongs to. It returns nil if there is none.
func (p *Project) InnerFacts(file string) *facts.Project {
	if own := p.Of(file); own != p {
		return own.facts()
	}
	return nil
}

// inheritedFacts adds to a project's own facts those of the projects around it, whose workers may run its code.
func (p *Project) inheritedFacts() *facts.Project {
	own := p.Facts()
	if p.outer != nil {
		outer, isDevelopment := p.outer.facts(), own.IsDevelopment
		own.Jobs, own.LongLived = slices.Concat(outer.Jobs, own.Jobs), slices.Concat(outer.LongLived, own.LongLived)
		own.Packages, own.Services = slices.Concat(outer.Packages, own.Packages), slices.Concat(outer.Services, own.Services)
		own.Stubs = slices.Concat(own.Stubs, outer.Stubs)
		own.IsDevelopment = func(path string) bool { return isDevelopment(path) || outer.IsDevelopment(path) }
	}
	return &own
}

func (f *family) baseline(path string) (*Baseline, error) {
	type result struct {
		baseline *Baseline
		err      error
	}
	read := once(&f.baselines, path, func() (r result) {
		r.baseline, r.err = ReadBaseline(path)
		return r
	})
	return read.baseline, read.err
}

// once returns the value under a key, which only the first to ask makes.
func once[T any](values *sync.Map, key string, create func() T) T {
	get, ok := values.Load(key)
	if !ok {
		get, _ = values.LoadOrStore(key, sync.OnceValue(create))
	}
	return get.(func() T)()
}
