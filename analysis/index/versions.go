package index

import (
	"slices"
	"sync"
	"weak"

	"zvalens/analysis/ir"
)

// versions is the classes that one declaration has been linked to. Every index that finds the same bases gets the
// same class, so that results of an earlier index can be compared with those of a later.
type versions struct {
	mutex   sync.Mutex
	latest  *Class
	earlier []weak.Pointer[Class] // which would otherwise keep old code in memory
}

var builtInVersions sync.Map // by name

func versionsOf(key any) *versions {
	if decl, ok := key.(*ir.Class); ok {
		return decl.Noted(func() any { return new(versions) }).(*versions)
	}
	return cached(&builtInVersions, key, func() *versions { return new(versions) })
}

func (v *versions) with(bases []*Class, hasHeirs bool, link func() *Class) *Class {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	fits := func(c *Class) bool { return c != nil && c.HasHeirs == hasHeirs && slices.Equal(c.bases, bases) }
	if fits(v.latest) {
		return v.latest
	}
	v.earlier = slices.DeleteFunc(v.earlier, func(p weak.Pointer[Class]) bool { return p.Value() == nil })
	for _, p := range v.earlier {
		if c := p.Value(); fits(c) {
			return c
		}
	}
	if v.latest != nil {
		v.earlier = append(v.earlier, weak.Make(v.latest))
	}
	v.latest = link()
	v.latest.HasHeirs = hasHeirs
	return v.latest
}
