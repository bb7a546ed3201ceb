package ir

import (
	"slices"

	"zvalens/analysis/syntax"
)

// globalName returns the name that a function or constant falls back to.
func globalName(n *syntax.Node) string {
	if n.Flags&syntax.Unqualified != 0 {
		return Unqualified(n.Text)
	}
	return n.Text
}

func (c *compiler) classOperand(n *syntax.Node) Operand {
	switch n.Kind {
	case syntax.Name:
		return c.name(n.Text)
	case syntax.ClassDecl:
		return c.name(c.class(n.Decl.Class).Key)
	default:
		return c.toTemp(c.link(n))
	}
}

func (c *compiler) methodOperand(n *syntax.Node) Operand {
	if n.Kind == syntax.String {
		return c.name(n.Text)
	}
	return c.temp(n)
}

var scopeFunctions = []string{"compact", "extract", "get_defined_vars", "func_get_args", "debug_backtrace", "get_called_class"}

func (c *compiler) call(n *syntax.Node, flags uint8) Operand {
	c.fn.Traits |= MakesCalls
	mark := c.temps
	var init Instr
	var args []*syntax.Node
	switch callee := n.Kids[0]; {
	case n.Kind == syntax.Pipe:
		value := c.temp(callee)
		target := c.result(mark+1, from(n, Instr{Op: InitValue, B: c.expr(n.Kids[1])}))
		c.push()
		c.result(c.temps, Instr{Op: Move, B: value})
		return c.result(mark, from(n, Instr{Op: Call, B: target, C: 1}))
	case n.Kind == syntax.New:
		init, args = Instr{Op: InitNew, B: c.classOperand(callee)}, n.Kids[1:]
	case n.Kind == syntax.MethodCall && n.Flags&syntax.Nullsafe != 0:
		init, args = Instr{Op: InitMethod, B: c.unlessNull(callee), C: c.methodOperand(n.Kids[1])}, n.Kids[2:]
	case n.Kind == syntax.MethodCall:
		init, args = Instr{Op: InitMethod, B: c.link(callee), C: c.methodOperand(n.Kids[1])}, n.Kids[2:]
	case n.Kind == syntax.StaticCall:
		init, args = Instr{Op: InitStatic, B: c.classOperand(callee), C: c.methodOperand(n.Kids[1])}, n.Kids[2:]
	case callee.Kind == syntax.Const:
		init, args = Instr{Op: InitCall, B: c.name(callee.Text), C: c.name(globalName(callee))}, n.Kids[1:]
		if slices.Contains(scopeFunctions, c.fn.Lower(init.C)) {
			c.fn.Traits |= DynamicScope
		}
	default:
		init, args = Instr{Op: InitValue, B: c.expr(callee)}, n.Kids[1:]
	}
	target := c.result(mark, from(n, init))
	if n.Kind == syntax.New {
		target = c.push()
	}
	c.push()
	flags |= bit(n.Flags&syntax.FirstClass != 0, AsClosure)
	for _, arg := range args {
		flags |= c.argument(arg, target)
	}
	call := from(n, Instr{Op: Call, X: flags, A: None, B: target, C: int32(len(args))})
	c.temps = mark
	result := c.push()
	if n.Kind != syntax.New {
		call.A = result
	}
	c.emit(call)
	if flags&Shaped != 0 {
		for _, arg := range args {
			c.emit(c.shape(arg))
		}
	}
	return result
}

func (c *compiler) shape(arg *syntax.Node) Instr {
	in := Instr{Op: ArgShape, X: bit(arg.Flags&syntax.Spread != 0, Spread) | bit(arg.Kids[0] == nil, Hole), B: None}
	if in.C = None; arg.Flags&syntax.Spread != 0 && arg.Kids[0] != nil && isLocal(arg.Kids[0]) {
		in.C = c.variable(arg.Kids[0].Text)
	}
	if arg.Text != "" {
		in.B = c.text(arg.Text)
	}
	return in
}

// argument leaves an argument in the next temporary and returns the flags that it gives the call.
func (c *compiler) argument(arg *syntax.Node, target Operand) uint8 {
	value, mark := arg.Kids[0], c.temps
	switch {
	case value == nil:
		c.push()
		return Shaped | AsClosure
	case arg.Flags&syntax.Spread != 0:
		c.temp(value)
		return Shaped
	case arg.Flags&syntax.ByRef != 0:
		c.reference(value)
	case isPlace(value):
		c.chain(func() Operand {
			p := c.argumentPlace(value)
			if arg.Text != "" {
				c.emit(c.shape(arg))
			}
			return c.accessInto(mark, Instr{Op: Send, X: bit(arg.Text != "", Shaped), B: target}, p)
		})
	case isCall(value):
		c.chain(func() Operand { return c.call(value, AsArgument) })
	case value.Kind == syntax.AssignRef && isLocal(value.Kids[0]):
		c.discard(value)
		return c.argument(&syntax.Node{Kind: syntax.Arg, Text: arg.Text, Span: arg.Span, Kids: value.Kids[:1]}, target)
	default:
		c.temp(value)
	}
	return bit(arg.Text != "", Shaped)
}

// argumentPlace is place for an argument, which may come to be written through a call that returns a reference.
func (c *compiler) argumentPlace(n *syntax.Node) place {
	p := c.place(n, false)
	if p.root >= tempBase {
		for pc := c.pc() - 1; pc >= 0; pc-- {
			if in := c.at(pc); in.A == p.root && in.Op != ArgShape {
				in.X |= bit(in.Op == Call, WantRef)
				break
			}
		}
	}
	return p
}
