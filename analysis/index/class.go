package index

import (
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
	"zvalens/analysis/syntax"
)

// Class is a class with its parent, interfaces and traits resolved.
type Class struct {
	Name, Key  string
	Decl       *ir.Class // nil for a built-in class that has no model
	Builtin    *builtins.Class
	Parent     *Class
	Flags      syntax.Flags
	Incomplete bool    // it may have members that are not known
	Native     bool    // it, or an ancestor, is built in and keeps state that dumps show differently
	Opaque     bool    // and that state has no model
	HasHeirs   bool    // a class of the workspace extends, implements or uses it
	Layout     []*Prop // the slots of an instance
	Keys       []heap.Value
	Destructor *Method
	Getter     *Method
	Setter     *Method

	ancestors map[string]bool
	methods   map[string]*Method
	props     map[string]*Prop
	bases     []*Class     // as they were found for its header
	mixins    []*Class     // its interfaces and traits
	inputs    []memo.Input // its name and those of its ancestors
	derived   sync.Map

	allMethods atomic.Pointer[[]*ir.Func]
}

// Method is a method as a class has it.
type Method struct {
	Func      *ir.Func // nil if it is built in and has no model
	Signature *builtins.Signature
	Owner     *Class
	Flags     syntax.Flags
}

// Prop is a property as a class has it.
type Prop struct {
	*ir.Property
	File  *ir.File
	Owner *Class
	Key   heap.Value // its name, with a suffix when an ancestor has a private property of that name
	Mixed bool       // it comes from a trait
}

// Label returns the name without its namespace.
func (c *Class) Label() string { return ir.Unqualified(c.Name) }

// Is reports whether c is, extends or implements the class with a name in lower case.
func (c *Class) Is(name string) bool { return c.ancestors[name] }

// Ancestors yields the names for which Is holds, in no order.
func (c *Class) Ancestors() iter.Seq[string] { return maps.Keys(c.ancestors) }

// Ancestor returns the class that makes Is hold for a name, or nil if the workspace does not show which that is.
func (c *Class) Ancestor(name string) *Class {
	if c.Key == name {
		return c
	}
	for _, base := range c.bases {
		if base != nil && base.Is(name) {
			return base.Ancestor(name)
		}
	}
	return nil
}

// IsAbstract reports whether c can have no instance of its own.
func (c *Class) IsAbstract() bool {
	return c.Flags&(syntax.Abstract|syntax.Interface|syntax.Trait) != 0
}

// Method returns the method with a name in lower case, or nil.
func (c *Class) Method(name string) *Method {
	for k := c; k != nil; k = k.Parent {
		if m := k.methods[name]; m != nil {
			return m
		}
	}
	for k := c; k != nil && c.IsAbstract(); k = k.Parent {
		for _, mixin := range k.mixins {
			if m := mixin.Method(name); m != nil {
				return m
			}
		}
	}
	return nil
}

// Constructor returns the constructor, or nil.
func (c *Class) Constructor() *Method { return c.Method("__construct") }

// Methods returns the methods with code that c has, inherited ones too, in a fixed order. The caller must not change the list.
func (c *Class) Methods() []*ir.Func {
	if c.allMethods.Load() == nil {
		c.allMethods.Store(new(slices.Clip(c.listMethods())))
	}
	return *c.allMethods.Load()
}

func (c *Class) listMethods() (all []*ir.Func) {
	for k := c; k != nil; k = k.Parent {
		if k.Decl != nil {
			all = append(all, k.Decl.Methods...)
		}
		for _, mixin := range k.mixins {
			if mixin.Flags&syntax.Trait != 0 {
				all = append(all, mixin.Methods()...)
			}
		}
	}
	return all
}

// Prop returns the property that a name means to code in scope, which may be nil, or nil.
func (c *Class) Prop(name string, scope *Class) *Prop {
	if scope != nil && scope != c && c.Is(scope.Key) {
		if p := scope.props[name]; p != nil && p.Flags&syntax.Private != 0 {
			return p
		}
	}
	for k := c; k != nil; k = k.Parent {
		if p := k.props[name]; p != nil {
			return p
		}
	}
	return nil
}

// Stored returns the type of what the methods of c put in a property, or nil.
func (c *Class) Stored(name string) (*ir.Type, *Class) {
	for k := c; k != nil; k = k.Parent {
		if k.Decl != nil {
			if t, ok := k.Decl.Stored[name]; ok {
				return t, k
			}
		}
	}
	return nil, nil
}

// Const returns a constant or enum case, and the class that declares it, or nil.
func (c *Class) Const(name string) (*ir.Const, *Class) {
	for k := c; k != nil; k = k.Parent {
		if k.Decl != nil {
			if i := slices.IndexFunc(k.Decl.Consts, func(d ir.Const) bool { return d.Name == name }); i >= 0 {
				return &k.Decl.Consts[i], k
			}
		}
		for _, mixin := range k.mixins {
			if found, owner := mixin.Const(name); found != nil {
				return found, owner
			}
		}
	}
	return nil, nil
}

// Cached returns what compute does, computing it about once for each key. That may depend on
// c and its bases alone, since other indexes may share c.
func (c *Class) Cached(key any, compute func() any) any { return cached(&c.derived, key, compute) }

// Visible reports whether code in scope, which may be nil, can use a member of owner.
func Visible(flags syntax.Flags, owner, scope *Class) bool {
	switch {
	case flags&syntax.Private != 0:
		return scope == owner
	case flags&syntax.Protected != 0:
		return scope != nil && (scope.Is(owner.Key) || owner.Is(scope.Key) || owner.Parent != nil && scope.Is(owner.Parent.Key))
	default:
		return true
	}
}

// OldOrder returns the positions in Layout in the order that PHP before 8.1 lists them:
// the class's own, then inherited ones, then those of traits, then its ancestors' private ones.
func (c *Class) OldOrder() []int {
	var order []int
	add := func(wanted func(*Prop) bool) {
		for i, p := range c.Layout {
			if wanted(p) && !slices.Contains(order, i) {
				order = append(order, i)
			}
		}
	}
	var list func(k *Class, private bool)
	list = func(k *Class, private bool) {
		if k == nil || k.Decl == nil {
			return
		}
		named := func(name string, mixed bool) func(*Prop) bool {
			return func(p *Prop) bool {
				hidden := p.Flags&syntax.Private != 0 && p.Owner != c
				return (mixed || p.Name == name) && p.Mixed == mixed && hidden == private && p.Owner == k
			}
		}
		for _, own := range k.Decl.Props {
			add(named(own.Name, false))
		}
		list(k.Parent, private)
		add(named("", true))
	}
	list(c, false)
	list(c, true)
	add(func(*Prop) bool { return true })
	return order
}
