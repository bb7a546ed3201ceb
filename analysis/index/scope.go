package index

import (
	"strings"

	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file says what a name means in the code of a function.

// ClassIn returns the class that a name in lower case means in a function, or nil. It takes static for self.
func (x *Index) ClassIn(fn *ir.Func, name string) *Class {
	switch {
	case name != "self" && name != "static" && name != "parent":
		return x.Class(name, fn.File)
	case fn.Class == nil:
		return nil
	case name == "parent":
		return x.Link(fn.Class).Parent
	default:
		return x.Link(fn.Class)
	}
}

// IsFinal reports whether no class can extend c.
func (c *Class) IsFinal() bool {
	return c.Flags&(syntax.Final|syntax.Enum) != 0 || strings.HasPrefix(c.Key, "@")
}

// CodeOf returns the methods, hooks and closures that may run with an object of one of some classes as $this.
func (x *Index) CodeOf(classes ...*Class) (code []*ir.Func) {
	seen := map[*Class]bool{}
	var add func(class *Class)
	add = func(class *Class) {
		if class == nil || class.Builtin != nil || seen[class] {
			return
		}
		seen[class] = true
		for _, fn := range class.Decl.File.Funcs {
			if fn.Class == class.Decl && fn.Code != nil {
				x.ReadCode(fn)
				code = append(code, fn)
			}
		}
		for _, trait := range class.Decl.Traits {
			add(x.Class(trait, class.Decl.File))
		}
		add(class.Parent)
	}
	for _, class := range classes {
		add(class)
	}
	return code
}
