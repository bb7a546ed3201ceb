package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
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
	if m.Presume {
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
				sure = sure && decl.File == m.root.fn.File && decl.TopLevel && (decl.End < m.root.fn.Code[m.root.pc].Pos || bindsEarly(class))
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

// mayBeInlined reports whether the compiler may have copied a class constant into the code that names it,
// and so have added a holder for each such place. It does for its own class, and for classes already declared.
func (m *Machine) mayBeInlined(k *ir.Const, owner *index.Class) bool {
	return k.Init.Value.Kind == heap.Literal && !m.LiteralsAreImmutable() && !m.Boxed() ||
		k.Init.Code != nil && slices.ContainsFunc(k.Init.Code.Code, func(in ir.Instr) bool {
			return in.Op == ir.Constant || in.Op == ir.ClassConst && owner.Decl != nil
		}) && !slices.ContainsFunc(k.Init.Code.Code, func(in ir.Instr) bool { return in.Op == ir.ClassConst && m.isInherited(k, in, owner) })
}

// isInherited reports whether an initializer names a constant that its class only inherits, which keeps it from being folded.
func (m *Machine) isInherited(k *ir.Const, in ir.Instr, owner *index.Class) bool {
	code := k.Init.Code
	if !ir.IsConst(in.B) || !ir.IsConst(in.C) || code.Lower(in.B) != "self" {
		return false
	}
	_, declarer := owner.Const(code.Const(in.C).S)
	return declarer != owner
}
