package holds

import (
	"slices"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// Site is a property as some code names it. Class is that of the object or static, if the code shows it.
type Site struct {
	Class    *index.Class
	Property string
}

// AccessKind is what a write does to a property.
type AccessKind uint8

// The kinds of write.
const (
	Sets     AccessKind = iota // it gives the property a value
	Extends                    // it adds or replaces an element
	Shortens                   // it takes an element out, or unsets the property
	Empties                    // it gives the property a scalar constant or an empty array, or an element null
)

// Access is a write to a property.
type Access struct {
	Site
	Func   *ir.Func
	PC     int32
	Kind   AccessKind
	Stored *index.Class // the class of the value, if the code shows it
	IsNew  bool         // the value is an object or a closure that the function has made
	IsLazy bool         // it fills the property on first use
}

// Removes reports whether a write lets go of something, and puts nothing in its place.
func (a Access) Removes() bool { return a.Kind >= Shortens }

// Constructs reports whether a constructor makes the write to its own object.
func (a Access) Constructs() bool {
	return a.Func.IsConstructor() && a.Func.Code[a.PC].C == ir.ThisSlot
}

func (g *graph) noteAccess(at spot, kind AccessKind, stored value) {
	if g.accesses != nil && at.site.Property != "" {
		*g.accesses = append(*g.accesses, Access{at.site, g.fn, g.pc, kind, stored.class, g.nodes[stored.node].kind == made, kind == Sets && g.isLazy(at.place, stored)})
	}
	g.does |= Writes
}

// noteSent remembers the property that is a call's first argument, which a built-in may change.
func (g *graph) noteSent(in *ir.Instr, at spot) {
	if in.Op == ir.Send && in.A == in.B+2 {
		g.pending[in.B].site = at.site
	}
}

var accesses = memo.Query[index.FuncKey, []Access]{Depth: memo.Declarations, IsPortable: memo.IsEmpty[Access], IsFleeting: index.FuncKey.IsFleeting}

// Accesses returns the writes to properties in a function's own code. The caller must not change the list.
func (f Facts) Accesses(fn *ir.Func) []Access {
	find := func() (found []Access) {
		f.build(fn, notes{accesses: &found}).release()
		return found
	}
	if !f.Reader.Records() { // few are asked for twice
		return find()
	}
	return accesses.Get(f.Reader, index.KeyOf(fn), find)
}

// Holder is a property of a class, or a static one, with all that the workspace does to it.
type Holder struct {
	*index.Prop
	Writers  []Access
	Removers []Access
	Classes  []*index.Class // that it is seen to be given
}

// Holder returns the table's row for a property. A write through an object of unknown class counts if it can see the property.
func (f Facts) Holder(prop *index.Prop) Holder {
	return f.holders.Get(f.Reader, memo.Declarations, prop, func() Holder { return f.findHolder(prop) })
}

func (f Facts) findHolder(prop *index.Prop) Holder {
	h := Holder{Prop: prop}
	f.Index.ReadClass(prop.Owner)
	for _, access := range f.writesTo(prop.Name).near(prop) {
		switch {
		case !mayBe(access, f.Index.ScopeOf(access.Func), prop):
		case access.Removes():
			h.Removers = append(h.Removers, access)
		default:
			if h.Writers = append(h.Writers, access); access.Stored != nil && !slices.Contains(h.Classes, access.Stored) {
				h.Classes = append(h.Classes, access.Stored)
			}
		}
	}
	h.Writers, h.Removers, h.Classes = slices.Clip(h.Writers), slices.Clip(h.Removers), slices.Clip(h.Classes)
	return h
}

// namesakes is the writes to all properties of one name, which any number of unrelated classes may have.
type namesakes struct {
	all           []Access
	byClass       map[string]map[*index.Class][]int // by the class that has the property, under its key; or nil under none, if that is not known
	byDeclaration map[*ir.Property][]int
}

func (f Facts) writesTo(name string) *namesakes {
	once, _ := f.namesakes.LoadOrStore(name, new(Once[*namesakes]))
	return once.(*Once[*namesakes]).Get(f, func() *namesakes {
		n := &namesakes{byClass: map[string]map[*index.Class][]int{}, byDeclaration: map[*ir.Property][]int{}}
		for _, fn := range f.Index.Writers(name) {
			f.Poll()
			for _, access := range f.Accesses(fn) {
				if access.Property == name {
					n.add(access, f.Index.ScopeOf(fn))
				}
			}
		}
		return n
	})
}

func (n *namesakes) add(access Access, scope *index.Class) {
	owner, key := access.Class, ""
	if owner != nil {
		if named := owner.Prop(access.Property, scope); named != nil {
			owner, n.byDeclaration[named.Property] = named.Owner, append(n.byDeclaration[named.Property], len(n.all))
		}
		key = owner.Key
	}
	if n.byClass[key] == nil {
		n.byClass[key] = map[*index.Class][]int{}
	}
	n.byClass[key][owner] = append(n.byClass[key][owner], len(n.all))
	n.all = append(n.all, access)
}

// near returns, in order, the writes that are not known to be to an unrelated class.
func (n *namesakes) near(prop *index.Prop) (accesses []Access) {
	found := slices.Concat(n.byClass[""][nil], n.byDeclaration[prop.Property])
	for key := range prop.Owner.Ancestors() {
		if ancestor := prop.Owner.Ancestor(key); ancestor != nil {
			found = append(found, n.byClass[key][ancestor]...)
			continue
		}
		for _, writes := range n.byClass[key] { // it may be any class of that name
			found = append(found, writes...)
		}
	}
	slices.Sort(found)
	for _, i := range slices.Compact(found) {
		accesses = append(accesses, n.all[i])
	}
	return accesses
}

func mayBe(access Access, scope *index.Class, prop *index.Prop) bool {
	if access.Class == nil {
		return index.Visible(prop.Flags, prop.Owner, scope)
	}
	if named := access.Class.Prop(prop.Name, scope); named != nil {
		return named.Property == prop.Property || prop.Owner.Is(named.Owner.Key) && index.Visible(named.Flags, named.Owner, prop.Owner)
	}
	return prop.Owner.Is(access.Class.Key)
}
