package ir

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// This file compiles the constant expressions that the engine keeps as trees until they are needed.

// folded returns the operand for a value that the compiler has worked out.
func (c *compiler) folded(v heap.Value) Operand {
	if c.inTree && v.Kind == heap.String && len(v.S) > 1 {
		return c.vague(c.constant(v))
	}
	return c.constant(v)
}

func (c *compiler) vague(o Operand) Operand {
	o = c.toTemp(o)
	c.emit(Instr{Op: Vague, A: o})
	return o
}

// memberName compiles the name of a constant or a property, which is no value.
func (c *compiler) memberName(n *syntax.Node) Operand {
	if n.Kind == syntax.String {
		return c.text(n.Text)
	}
	return c.expr(n)
}

// constantExpr compiles a default or the value of a constant.
func (c *compiler) constantExpr(n *syntax.Node) Operand {
	if v, ok := c.fold(n); ok {
		return c.constant(v)
	}
	c.inTree = true
	result := c.expr(n)
	if c.inTree = false; n.Kind != syntax.Const && isOpenToFolding(n) {
		return c.vague(result)
	}
	return result
}

// isOpenToFolding reports whether a constant expression has a part that the engine may work out
// while it compiles, or whose operands it frees once it has.
func isOpenToFolding(n *syntax.Node) bool {
	return n != nil && (n.Kind == syntax.Dim || n.Kind == syntax.Const || n.Kind == syntax.Binary && n.Op == syntax.Add ||
		n.Kind == syntax.Prop && n.Kids[0].Kind == syntax.ClassConst || slices.ContainsFunc(n.Kids, isOpenToFolding))
}
