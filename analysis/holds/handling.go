package holds

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// This file finds what changes the contents of a property without a write to it: the methods of a container
// that it holds, and references to it.

// Handling is such a change, as an Access that Extends or Shortens.
type Handling struct {
	Access
	ByReference bool // what becomes of it is not known
}

// use is a call of a method on what a property holds or, with no method, a reference to the property.
type use struct {
	Site
	pc     int32
	method *index.Method
	name   string
	of     *index.Class
}

func (g *graph) noteMethod(receiver value, name string) {
	if receiver.origin == nil || receiver.class == nil || !IsContainer(receiver.class) || receiver.class.Method(name) == nil {
		return
	}
	// One that cannot be counted or gone through may be a record, such as a model, whose other methods only set its fields.
	if receiver.class.Is("countable") || receiver.class.Is("traversable") || strings.HasPrefix(name, "offset") {
		*g.uses = append(*g.uses, use{*receiver.origin, g.pc, receiver.class.Method(name), name, receiver.class})
	}
}

func (g *graph) noteReference(v value) {
	if v.origin != nil && v.place.variable == 0 {
		*g.uses = append(*g.uses, use{Site: *v.origin, pc: g.pc})
	}
}

// IsContainer reports whether the objects of a class are meant to be filled with others.
func IsContainer(class *index.Class) bool {
	return class.Is("countable") || class.Is("arrayaccess") || class.Is("traversable")
}

// Handlings returns those of a property, in the whole workspace.
func (f Facts) Handlings(prop *index.Prop) (all []Handling) {
	for _, fn := range f.Index.Readers(prop.Name) {
		f.Poll()
		var uses []use
		f.build(fn, notes{uses: &uses}).release()
		for _, u := range uses {
			access := Access{Site: u.Site, Func: fn, PC: u.pc, Kind: Shortens}
			if u.Property != prop.Name || !mayBe(access, f.Index.ScopeOf(fn), prop) {
				continue
			}
			adds, removes := f.effectOf(u)
			if removes {
				all = append(all, Handling{access, u.method == nil})
			}
			if access.Kind = Extends; adds {
				all = append(all, Handling{Access: access})
			}
		}
	}
	return all
}

func (f Facts) effectOf(u use) (adds, removes bool) {
	switch {
	case u.method == nil || u.name == "offsetunset":
		return false, true
	case u.name == "offsetset":
		return true, false
	case u.method.Owner.Builtin != nil:
		row := builtins.HoldingOf(u.method.Owner.Key + "::" + u.name)
		adds = row != nil && !row.LetsGo && (row.Adds || row.Keys != nil)
		return adds, row != nil && !adds
	case u.method.Func == nil || u.method.Func.Code == nil:
		return false, false
	}
	summary := f.Summary(u.method.Func)
	return summary.Extends&AtReceiver != 0, slices.ContainsFunc(u.of.Layout, func(p *index.Prop) bool {
		return p.Type.MayHold() && summary.Empties(Stake{AtReceiver, NameOf(p.Name)})
	})
}

// noteArguments is told of a call of a function that the workspace declares.
func (g *graph) noteArguments(callee *ir.Func, args []value) {
	for i := 0; g.uses != nil && callee != nil && i < min(len(args), len(callee.Params)); i++ {
		if callee.Params[i].ByRef {
			g.noteReference(args[i])
		}
	}
}
