package holds

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// typed is the class that a value is declared or seen to have. No summary goes into it, so
// which functions a call may reach is known before any summary is.
type typed struct {
	class, elem *index.Class
	exact       bool   // not a subclass
	unseen      string // the name of its class, if that is not in the workspace
	mixed       bool   // it may be of another class as well
}

// unnamed stands for a class that is not in the workspace, and whose name is not known.
const unnamed = "?"

func (t typed) or(other typed) typed {
	switch {
	case t == (typed{}) && other != t:
		other.mixed, other.exact = true, false
		return other
	case t.class != other.class:
		t.mixed = true
	}
	if t.exact = t.exact && other.exact && !t.mixed; t.elem == nil {
		t.elem = other.elem
	}
	return t
}

func (t typed) testedFor(class *index.Class) typed {
	if class == nil || t.class != nil && (t.class.Is(class.Key) || class.Is(t.class.Key)) {
		return t
	}
	return t.or(typed{class: class})
}

func (g *graph) classNamed(name string) *index.Class {
	switch {
	case name == "self" || name == "static":
		return g.scope
	case name == "parent" && g.scope != nil:
		return g.scope.Parent
	}
	return g.index.Class(name, g.fn.File)
}

func (g *graph) named(name string) typed {
	t := typed{class: g.classNamed(name), exact: name != "static"}
	if t.class == nil {
		t.unseen = name
	}
	return t
}

// typeOf reads a type that is written in a class, or in none.
func (g *graph) typeOf(t *ir.Type, self, static *index.Class) typed {
	if t == nil {
		return typed{}
	}
	named := typed{class: g.classOfType(t.Class, self, static), elem: g.classOfType(t.Elem, self, static)}
	if named.class == nil {
		named.unseen = t.Class
	}
	return named
}

func (g *graph) classOfType(name string, self, static *index.Class) *index.Class {
	return g.index.ClassOfType(name, self, static, g.fn.File)
}

func (g *graph) typeOfProperty(class *index.Class, name string) (t typed, mayHold bool) {
	if class == nil {
		return t, true
	}
	if prop := class.Prop(name, g.scope); prop != nil && prop.Type != nil {
		if t = g.typeOf(prop.Type, prop.Owner, class); !prop.Type.MayHold() || t.class != nil || t.unseen != "" || prop.Type.Mask&heap.TObject == 0 {
			return t, prop.Type.MayHold()
		}
	}
	if stored, by := class.Stored(name); stored != nil && (stored.Class != "" || t.elem == nil) {
		t = g.typeOf(stored, by, class)
	}
	return t, true
}
