package index

import (
	"math"
	"sync"

	"zvalens/analysis/memo"
	"zvalens/analysis/syntax"
)

// Implementation is one of the methods that a virtual call can reach.
type Implementation struct {
	Class  *Class // the most general class that runs it
	Method *Method
}

// maxDescendants bounds a search that is made again after every edit.
const maxDescendants = 200

// Implementations returns the distinct methods with code or a signature that c and the classes below
// it have for a name, starting with c's own. complete is false if there were too many classes.
func (x *Index) Implementations(c *Class, name string) (found []Implementation, complete bool) {
	x.read(byMethod, name)
	near := x.nearFamily(c)
	return near.implementationsOf(name), len(near.classes) <= maxDescendants
}

// AllImplementations is Implementations with no bound.
func (x *Index) AllImplementations(c *Class, name string) []Implementation {
	x.read(byMethod, name)
	return x.wholeFamily(c).implementationsOf(name)
}

// Namesakes returns every method with a name in lower case, each in the class that it is written in.
func (x *Index) Namesakes(name string) []Implementation {
	x.read(byMethod, name)
	return x.namesakes.Get(x.reader, memo.Declarations, name, func() []Implementation {
		funcs := x.MethodsNamed(name)
		found, methods := make([]Implementation, len(funcs)), make([]Method, len(funcs))
		for i, fn := range funcs {
			methods[i] = Method{Func: fn, Owner: x.Link(fn.Class), Flags: fn.Flags}
			found[i] = Implementation{methods[i].Owner, &methods[i]}
		}
		return found
	})
}

// Family returns c and every class that extends, implements or uses it, the most general first.
func (x *Index) Family(c *Class) []*Class { return x.wholeFamily(c).classes }

type family struct {
	classes         []*Class
	implementations sync.Map // by name
}

func (x *Index) nearFamily(c *Class) *family {
	return x.nearFamilies.Get(x.reader, memo.Declarations, c, func() *family { return &family{classes: x.descend(c, maxDescendants)} })
}

func (x *Index) wholeFamily(c *Class) *family {
	if near := x.nearFamily(c); len(near.classes) <= maxDescendants {
		return near
	}
	return x.largeFamilies.Get(x.reader, memo.Declarations, c, func() *family { return &family{classes: x.descend(c, math.MaxInt)} })
}

func (f *family) implementationsOf(name string) []Implementation {
	return cached(&f.implementations, name, func() []Implementation { return implementationsIn(f.classes, name) })
}

// descend stops once it has more than limit classes.
func (x *Index) descend(c *Class, limit int) []*Class {
	x.ReadClass(c)
	family, seen := []*Class{c}, map[*Class]bool{c: true}
	for i := 0; i < len(family); i++ {
		for _, decl := range x.Subclasses(family[i]) {
			if len(family) > limit {
				return family
			}
			if child := x.Link(decl); !seen[child] {
				seen[child], family = true, append(family, child)
			}
		}
	}
	return family
}

func implementationsIn(family []*Class, name string) (found []Implementation) {
	seen := map[*Method]bool{}
	for _, class := range family {
		if m := class.Method(name); m != nil && m.Flags&syntax.Abstract == 0 && !seen[m] {
			seen[m], found = true, append(found, Implementation{class, m})
		}
	}
	return found
}
