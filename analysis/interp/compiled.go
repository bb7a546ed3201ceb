package interp

import (
	"bytes"
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file counts the holders that compiling and declaring classes add, before any statement runs.

// alsoHeldBy gives a value that is about to be published some more holders that are never freed.
func (m *Machine) alsoHeldBy(v heap.Value, holders int, origin string) {
	for i := 0; i < holders && v.ID != 0; i++ {
		_, c := m.New(heap.Holder, 0, 1)
		c.Meta, c.Slots[0].Value = Origin(origin), m.Retain(v)
	}
}

// heirsOf returns how many classes, besides the one it is written in, hold the default of a property.
// That is sure only if the entry script has declared them all.
func (m *Machine) heirsOf(prop *index.Prop) (heirs int, sure bool) {
	if m.Assumes(LinksOnly) {
		return 0, true
	}
	var queue []*index.Class
	for _, decl := range prop.File.Classes {
		for i := range decl.Props {
			if &decl.Props[i] == prop.Property {
				queue = append(queue, m.Index.Link(decl))
			}
		}
	}
	sure = prop.File.Path != "" && !m.symbolic
	for i := 0; i < len(queue) && sure; i++ {
		for _, decl := range m.Index.Subclasses(queue[i]) {
			class := m.Index.Link(decl)
			if !slices.Contains(queue, class) && slices.ContainsFunc(class.Layout, func(p *index.Prop) bool { return p.Property == prop.Property }) {
				queue = append(queue, class)
				sure = sure && decl.File == m.Root.Fn.File && decl.TopLevel && (decl.End < m.Root.Fn.Code[m.Root.PC].Pos || bindsEarly(class))
			}
		}
	}
	return len(queue) - 1, sure
}

// bindsEarly reports whether the compiler declares a class, so that it exists before its file runs.
func bindsEarly(class *index.Class) bool {
	decl, parent := class.Decl, class.Parent
	return decl.TopLevel && len(decl.Interfaces)+len(decl.Traits) == 0 &&
		(decl.Parent == "" || parent != nil && (parent.Builtin != nil || parent.Decl.File == decl.File && parent.Decl.End < decl.End && bindsEarly(parent)))
}

// inlinedAt names the hold that the compiler gives a class constant where the code names it.
type inlinedAt struct{ in *ir.Instr }

// classConstantValue returns, owned, a constant of a class. The compiler copies one that it already knows
// into each place that names it, and each copy of an array is a holder.
func (m *Machine) classConstantValue(k *ir.Const, owner *index.Class, in *ir.Instr) heap.Value {
	origin := func() string { return owner.Label() + "::" + k.Name }
	counted := !m.LiteralsAreImmutable() && !m.Boxed()
	if k.Init.Value.Kind != heap.Literal || !counted {
		loc, isNew := m.lazy(k, origin, k.Init, owner.Decl.File, owner)
		if v := m.At(loc); k.Init.Code != nil && !m.Assumes(LinksOnly) && m.TypesOf(v) != heap.TObject && mayBeFolded(k, owner) {
			m.Inherit(m.Deref(v), heap.Compiler)
		}
		return m.constantValue(loc, isNew)
	}
	id, isNew := m.holder(k, origin, func() heap.Value {
		v := m.buildWhole(owner.Decl.File, k.Init.Value)
		sites, sure := m.inlinings(k, owner)
		for _, site := range sites {
			m.alsoHeldBy(v, 1, "code that the constant was compiled into")
			m.holders[inlinedAt{site}] = m.Last()
		}
		if !sure {
			m.Inherit(v, heap.Compiler)
		}
		return v
	})
	v := m.constantValue(heap.Loc{Cell: id}, isNew)
	if held, inlined := m.holders[inlinedAt{in}]; inlined && m.Act.constant { // the expression goes once it has a value
		m.Drop(m.Swap(heap.Loc{Cell: held}, heap.Value{}))
	}
	return v
}

// inlinings returns the instructions that the compiler replaces by a constant's value.
func (m *Machine) inlinings(k *ir.Const, owner *index.Class) (sites []*ir.Instr, sure bool) {
	file := owner.Decl.File
	if m.Engine.Has(zend.InlinesOnlyFlatArrays) && !isShortAndFlat(&file.Arrays[k.Init.Value.N]) {
		return nil, true
	}
	sure = !m.symbolic && file == m.Root.Fn.File && len(file.Includes) == 0 && m.Engine.Has(zend.InliningIsKnown) && owner.Flags&syntax.Trait == 0
	sure = sure && !bytes.Contains(m.Text(file), []byte("#[")) // an attribute may name it too, and has no code here
	scan := func(fn *ir.Func, certain bool) {
		for pc := 0; fn != nil && pc < len(fn.Code); pc++ {
			in := &fn.Code[pc]
			if in.Op != ir.ClassConst || in.X == ir.InDefault || !ir.IsConst(in.B) || !ir.IsConst(in.C) || fn.Const(in.C).S != k.Name {
				continue
			}
			name, inside := fn.Lower(in.B), fn.Class == owner.Decl
			inlined := inside && in.Pos > k.End && (name == owner.Key || name == "self" && fn.Outer == nil)
			if named := m.Index.Class(name, file); !inside && named != nil && named.Decl != nil && named.Decl.End <= in.Pos && bindsEarly(named) {
				found, _ := named.Const(k.Name)
				inlined = found == k
			}
			if inlined {
				sites, sure = append(sites, in), sure && certain
			}
		}
	}
	for _, fn := range file.Funcs {
		m.Index.ReadCode(fn)
		scan(fn, len(fn.Guards) == 0 || fn == file.Main && !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Throw && in.X&ir.Chained != 0 }))
	}
	for _, class := range file.Classes {
		for _, other := range class.Consts {
			scan(other.Init.Code, true)
		}
		for _, prop := range class.Props {
			scan(prop.Default.Code, false)
		}
	}
	for _, init := range file.Inits {
		scan(init.Code, false)
	}
	return sites, sure
}

func isShortAndFlat(array *ir.Array) bool {
	const engineLimit = 50
	if array.Len > engineLimit {
		return false
	}
	_, values := array.Entries()
	return !slices.ContainsFunc(values, func(v heap.Value) bool { return v.Kind == heap.Literal })
}

// mayBeFolded reports whether the compiler may know all that a constant is made of, and so inline it too.
func mayBeFolded(k *ir.Const, owner *index.Class) bool {
	code := k.Init.Code
	return !slices.ContainsFunc(code.Code, func(in ir.Instr) bool {
		if in.Op == ir.Constant {
			_, builtIn := builtins.Constant(code.Const(in.C).S)
			return !builtIn
		}
		if in.Op != ir.ClassConst || !ir.IsConst(in.B) || !ir.IsConst(in.C) || code.Lower(in.B) != "self" {
			return false
		}
		named, declarer := owner.Const(code.Const(in.C).S)
		return declarer != owner || named.IsCase || named.End > in.Pos
	})
}
