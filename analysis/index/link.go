package index

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
	"zvalens/analysis/syntax"
)

// Models is the compiled PHP that stands for built-in classes.
var Models = sync.OnceValue(func() *ir.File { return ir.Compile("", syntax.Parse(builtins.ClassModels)) })

// maxAncestry bounds how deep classes, interfaces and traits may nest.
const maxAncestry = 256

// Class returns the class with a name in lower case, as seen from a file, or nil.
func (x *Index) Class(name string, from *ir.File) *Class {
	key := x.classKey(name, from)
	if key == nil {
		x.read(byClass, name)
		return nil
	}
	return x.linkedClass(key)
}

// Link returns the class that a declaration makes.
func (x *Index) Link(decl *ir.Class) *Class {
	if decl.File.Path == "" && decl.File == Models() {
		return x.linkedClass(decl.Key)
	}
	return x.linkedClass(decl)
}

func (x *Index) linkedClass(key any) *Class {
	known, ok := x.linked.Load(key)
	if !ok {
		known = x.linkAlone(key)
	}
	class := known.(*Class)
	x.ReadClass(class)
	return class
}

func (x *Index) linkAlone(key any) *Class {
	x.linking.Lock()
	defer x.linking.Unlock()
	return x.link(key, 0)
}

func (x *Index) classKey(name string, from *ir.File) any {
	decls := both(x, x.base.names().classes[name], x.top.names().classes[name], classFile)
	ownFile := len(decls) == 1 && decls[0].File == from
	if !ownFile && (len(decls) == 0 || !strings.Contains(name, `\`)) && builtins.ClassNamed(name) != nil {
		return name // a declaration elsewhere is a polyfill or a stub
	}
	if decl := nearest(decls, from, classFile); decl != nil {
		return decl
	}
	return nil
}

func (x *Index) link(key any, depth int) *Class {
	if class, ok := x.linked.Load(key); ok {
		return class.(*Class)
	}
	decl, isDeclared := key.(*ir.Class)
	if isDeclared {
		if x.unlinked[decl] || depth > maxAncestry {
			return nil
		}
		x.unlinked[decl] = true
		defer delete(x.unlinked, decl)
	}
	name, from, baseNames := headerOf(key)
	bases := make([]*Class, len(baseNames))
	for i, base := range baseNames {
		if key := x.classKey(base, from); base != "" && key != nil {
			bases[i] = x.link(key, depth+1)
		}
	}
	c := versionsOf(key).with(bases, x.hasHeirs(name), func() *Class { return newClass(key, baseNames, bases) })
	x.linked.Store(key, c)
	return c
}

// headerOf returns, in lower case, the names of a class and of its bases: its parent or "", then its interfaces and traits.
func headerOf(key any) (name string, from *ir.File, bases []string) {
	if decl, ok := key.(*ir.Class); ok {
		name, from, bases = decl.Key, decl.File, slices.Concat([]string{decl.Parent}, decl.Interfaces, decl.Traits)
	} else {
		builtin := builtins.ClassNamed(key.(string))
		name, from, bases = key.(string), Models(), append([]string{builtin.Parent}, builtin.Interfaces...)
	}
	for i, base := range bases {
		bases[i] = strings.ToLower(base)
	}
	return name, from, bases
}

// newClass depends on nothing but its arguments. A base that the workspace lacks is nil.
func newClass(key any, baseNames []string, bases []*Class) *Class {
	c := &Class{ancestors: map[string]bool{}, bases: bases}
	if decl, ok := key.(*ir.Class); ok {
		c.Name, c.Key, c.Decl, c.Flags = decl.Name, decl.Key, decl, decl.Flags
		c.methods = make(map[string]*Method, len(decl.Methods))
		c.Incomplete = decl.Flags&syntax.Damaged != 0
	} else {
		c.builtIn(key.(string))
	}
	c.ancestors[c.Key] = true
	for i, base := range bases {
		if baseNames[i] != "" {
			c.ancestors[baseNames[i]] = true
		}
		if base != nil {
			maps.Copy(c.ancestors, base.ancestors)
		}
	}
	c.inputs = make([]memo.Input, 0, len(c.ancestors))
	for name := range c.ancestors {
		c.inputs = append(c.inputs, memo.InputOf(byClass, name))
	}
	if baseNames[0] != "" {
		c.inherit(bases[0])
	}
	c.declare()
	for i, mixin := range bases[1:] {
		if mixin == nil {
			c.Incomplete = c.Incomplete || c.Decl != nil && slices.Contains(c.Decl.Traits, baseNames[1+i])
		} else if c.mixins = append(c.mixins, mixin); mixin.Flags&syntax.Trait != 0 {
			c.use(mixin)
		}
	}
	c.finish()
	return c
}

func (c *Class) builtIn(name string) {
	c.Builtin = builtins.ClassNamed(name)
	c.Name, c.Key, c.methods = c.Builtin.Name, name, make(map[string]*Method, len(c.Builtin.Methods))
	if c.Builtin.IsInterface {
		c.Flags = syntax.Interface
	} else if c.Builtin.Final {
		c.Flags = syntax.Final
	}
	for _, decl := range Models().Classes {
		if decl.Key == name {
			c.Decl = decl
		}
	}
	c.Native = !c.Builtin.IsInterface && !builtins.DumpsPlainly(name) && c.Builtin.Parent == ""
	c.Opaque = c.Native && c.Decl == nil
	for key, signature := range c.Builtin.Methods {
		m := &Method{Signature: signature, Owner: c}
		if signature.Static {
			m.Flags |= syntax.Static
		}
		if c.Builtin.IsInterface {
			m.Flags |= syntax.Abstract
		}
		c.methods[key] = m
	}
}

func (c *Class) inherit(parent *Class) {
	if c.Parent = parent; parent == nil {
		c.Incomplete = true
		return
	}
	c.Incomplete, c.Native = c.Incomplete || parent.Incomplete, parent.Native
	c.Opaque, c.Layout = parent.Opaque && (c.Builtin == nil || c.Decl == nil), slices.Clone(parent.Layout)
}

func (c *Class) declare() {
	if c.Decl == nil {
		return
	}
	methods, props := make([]Method, len(c.Decl.Methods)), make([]Prop, len(c.Decl.Props))
	for i, f := range c.Decl.Methods {
		m := &methods[i]
		*m = Method{Func: f, Owner: c, Flags: f.Flags}
		if f.Code == nil {
			m.Flags |= syntax.Abstract
		}
		c.methods[c.Decl.Keys[i]] = m
	}
	for i := range c.Decl.Props {
		props[i] = Prop{Property: &c.Decl.Props[i], File: c.Decl.File, Owner: c}
		c.addProp(&props[i])
	}
}

func (c *Class) addProp(p *Prop) {
	if c.props == nil {
		c.props = make(map[string]*Prop, len(c.Decl.Props))
	}
	c.props[p.Name], p.Key = p, heap.Text(p.Name)
	if p.Flags&syntax.Static != 0 || p.Virtual {
		return
	}
	for i, inherited := range c.Layout {
		if inherited.Name == p.Name && inherited.Flags&syntax.Private == 0 {
			c.Layout[i], p.Key = p, inherited.Key
			return
		} else if inherited.Name == p.Name {
			p.Key = heap.Text(p.Name + "\x00" + c.Key)
		}
	}
	c.Layout = append(c.Layout, p)
}

func (c *Class) use(trait *Class) {
	c.Incomplete = c.Incomplete || trait.Incomplete
	for _, name := range slices.Sorted(maps.Keys(trait.methods)) {
		m := *trait.methods[name]
		m.Owner = c
		excluded := false
		for _, rule := range c.Decl.Rules {
			if !strings.EqualFold(rule.Method, name) {
				continue
			}
			excluded = excluded || slices.ContainsFunc(rule.InsteadOf, func(t string) bool { return strings.EqualFold(t, trait.Key) })
			if len(rule.InsteadOf) > 0 || rule.Trait != "" && !strings.EqualFold(rule.Trait, trait.Key) {
				continue
			}
			alias := m
			if rule.SetsVisibility {
				alias.Flags = alias.Flags&^(syntax.Private|syntax.Protected) | rule.Flags
			}
			if rule.Alias == "" {
				m = alias
			} else if c.methods[strings.ToLower(rule.Alias)] == nil {
				c.methods[strings.ToLower(rule.Alias)] = &alias
			}
		}
		own := c.methods[name]
		if !excluded && (own == nil || own.Flags&syntax.Abstract != 0) && (m.Flags&syntax.Abstract == 0 || c.Method(name) == nil) {
			c.methods[name] = &m
		}
	}
	statics := slices.DeleteFunc(slices.Collect(maps.Values(trait.props)), func(p *Prop) bool { return slices.Contains(trait.Layout, p) })
	for _, p := range slices.Concat(trait.Layout, statics) {
		if c.props[p.Name] == nil {
			c.addProp(&Prop{Property: p.Property, File: p.File, Owner: c, Mixed: true})
		}
	}
}

func (c *Class) finish() {
	c.Keys = make([]heap.Value, len(c.Layout))
	for i, p := range c.Layout {
		c.Keys[i] = p.Key
	}
	c.Destructor, c.Getter, c.Setter = c.Method("__destruct"), c.Method("__get"), c.Method("__set")
	if c.Method("__tostring") != nil {
		c.ancestors["stringable"] = true
	}
	if c.Flags&syntax.Enum != 0 {
		c.Flags |= syntax.Final
		c.ancestors["unitenum"] = true
		c.ancestors["backedenum"] = slices.ContainsFunc(c.Decl.Consts, func(k ir.Const) bool { return k.IsCase && k.Init != ir.Init{} })
	}
}

// ClassOfType returns the class that a type names, or nil. The type is written in self, or with none in a file.
func (x *Index) ClassOfType(name string, self, static *Class, file *ir.File) *Class {
	switch {
	case name == "":
		return nil
	case (name == "static" || name == "$this") && static != nil:
		return static
	case name == "self" || name == "static" || name == "$this":
		return self
	case self != nil && self.Decl != nil:
		return x.Class(name, self.Decl.File)
	default:
		return x.Class(name, file)
	}
}

// ScopeOf returns the class that a function is written in, or nil.
func (x *Index) ScopeOf(fn *ir.Func) *Class {
	if fn.Class == nil {
		return nil
	}
	return x.Link(fn.Class)
}
