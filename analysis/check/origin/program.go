package origin

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file has the questions that take the whole program to answer.

// AnyFunc reports whether something holds for a function of the workspace.
func (t *Tracer) AnyFunc(is func(*ir.Func) bool) bool {
	return slices.ContainsFunc(t.files(), func(file *ir.File) bool { return slices.ContainsFunc(file.Funcs, is) })
}

// AnyOwnFunc reports whether something holds for a function that is in no installed package.
func (t *Tracer) AnyOwnFunc(is func(*ir.Func) bool) bool {
	return t.AnyFunc(func(fn *ir.Func) bool { return is(fn) && (t.IsOwn == nil || t.IsOwn(fn.File.Path)) })
}

// isWhole reports whether all the code that the program names is in the workspace, and could be read.
func (t *Tracer) isWhole() bool {
	return !slices.ContainsFunc(t.files(), func(file *ir.File) bool {
		return slices.ContainsFunc(file.Classes, func(class *ir.Class) bool { return t.Index.Link(class).Incomplete })
	}) && !t.AnyFunc(func(fn *ir.Func) bool {
		return fn.Flags&syntax.Damaged != 0 || slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
			switch in.Op {
			case ir.InitCall:
				return holds.ResolveFunction(t.Index, fn, &in).Certainty != holds.Certain
			case ir.InitNew, ir.InitStatic:
				return ir.IsConst(in.B) && t.classNamed(fn, in.B) == nil
			default:
				return in.Op == ir.Unknown && in.X&ir.Unbounded != 0
			}
		})
	})
}

// MayBeCloned reports whether any code, in the workspace or not, may clone an object of a class or of one of its heirs.
func (t *Tracer) MayBeCloned(class *index.Class) bool {
	return t.IsOpen || t.ClonesItself(class) || slices.ContainsFunc(t.files(), namesClone) || t.AnyFunc(func(fn *ir.Func) bool { return t.mayClone(fn, class) }) || !t.isWhole()
}

// namesClone reports whether a file may use clone as a callable, as PHP 8.5 allows.
func namesClone(file *ir.File) bool {
	return slices.ContainsFunc(file.Consts, func(v heap.Value) bool { return strings.EqualFold(strings.TrimPrefix(v.S, `\`), "clone") })
}

// ClonesItself reports whether the code of a class, or of one of its heirs, shows that its objects are cloned.
func (t *Tracer) ClonesItself(class *index.Class) bool {
	family := t.Index.Family(class)
	return slices.ContainsFunc(family, func(c *index.Class) bool { return c.Incomplete || c.Method("__clone") != nil }) ||
		slices.ContainsFunc(t.Index.CodeOf(family...), func(fn *ir.Func) bool { return t.mayClone(fn, class) })
}

func (t *Tracer) mayClone(fn *ir.Func, class *index.Class) bool {
	for pc, in := range fn.Code {
		if in.Op == ir.Clone && t.mayBeOneOf(flow.Value{Func: fn, PC: int32(pc), Operand: in.B}, nil, class) {
			return true
		}
	}
	return false
}

// mayBeOneOf reports whether a place may hold an object of a class or of one of its heirs.
func (t *Tracer) mayBeOneOf(root flow.Value, steps []ir.Instr, class *index.Class) bool {
	return !t.allAt(root, steps, func(_ *walk, s source) bool {
		return s.types&heap.TObject == 0 || s.class != nil && s.class.Flags&syntax.Trait == 0 &&
			!slices.ContainsFunc(t.Index.Family(class), func(c *index.Class) bool { return c.Is(s.class.Key) })
	})
}
