package ir

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// place is a variable, element or property whose keys and names are already computed. As in the
// engine, nothing is fetched until the instruction that uses it.
type place struct {
	node  *syntax.Node
	root  Operand
	steps []Instr
}

func isThis(n *syntax.Node) bool { return n.Kind == syntax.Var && n.Text == "this" }

func isGlobals(n *syntax.Node) bool { return n.Kind == syntax.Var && n.Text == "GLOBALS" }

func isLocal(n *syntax.Node) bool {
	return n.Kind == syntax.Var && n.Text != "GLOBALS" && !syntax.IsSuperglobal(n.Text)
}

func isPlace(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Var, syntax.VarVar, syntax.Dim, syntax.Prop, syntax.StaticProp:
		return !isGlobals(n)
	default:
		return false
	}
}

// isNullsafe reports whether a place has a ?-> in it, and so gives no reference.
func isNullsafe(n *syntax.Node) bool {
	return n.Flags&syntax.Nullsafe != 0 || (n.Kind == syntax.Dim || n.Kind == syntax.Prop) && isNullsafe(n.Kids[0])
}

func isCall(n *syntax.Node) bool {
	return n.Kind == syntax.Call || n.Kind == syntax.MethodCall || n.Kind == syntax.StaticCall
}

// mayPoint reports whether the value of n can be an object, or an array that holds one.
func mayPoint(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Null, syntax.True, syntax.False, syntax.Int, syntax.Float, syntax.String, syntax.Interp, syntax.Magic,
		syntax.Const, syntax.ClassConst, syntax.Isset, syntax.Empty, syntax.InstanceOf, syntax.IncDec:
		return false
	case syntax.Binary:
		return (n.Op == syntax.Add || n.Op == syntax.Coalesce) && (mayPoint(n.Kids[1]) || n.Op == syntax.Coalesce)
	case syntax.Unary:
		return n.Op == syntax.Silence || n.Op == syntax.ToArray || n.Op == syntax.ToObject
	case syntax.Array:
		return slices.ContainsFunc(n.Kids, func(item *syntax.Node) bool { return item != nil && mayPoint(item.Kids[1]) })
	default:
		return true
	}
}

func (c *compiler) place(n *syntax.Node, write bool) place {
	p := place{root: None}
	var step Instr
	switch {
	case isLocal(n):
		return place{node: n, root: c.variable(n.Text)}
	case !isPlace(n) && write && isCall(n):
		return place{node: n, root: c.call(n, WantRef)}
	case !isPlace(n) && write:
		return place{node: n, root: c.temp(n)}
	case !isPlace(n):
		return place{node: n, root: c.link(n)}
	case n.Kind == syntax.Var:
		step = Instr{Op: StepGlobal, B: c.text(n.Text), C: None}
	case n.Kind == syntax.VarVar:
		c.fn.Traits |= DynamicScope
		step = Instr{Op: StepVar, B: c.expr(n.Kids[0]), C: None}
	case n.Kind == syntax.StaticProp:
		step = Instr{Op: StepStatic, B: c.classOperand(n.Kids[0]), C: c.expr(n.Kids[1])}
	case n.Kind == syntax.Dim && isGlobals(n.Kids[0]) && n.Kids[1] != nil:
		step = Instr{Op: StepGlobal, B: c.expr(n.Kids[1]), C: None}
	case n.Kind == syntax.Dim:
		p = c.place(n.Kids[0], write)
		step = Instr{Op: StepDim, B: c.optional(n.Kids[1]), C: None}
	case n.Flags&syntax.Nullsafe != 0:
		p.root = c.unlessNull(n.Kids[0])
		step = Instr{Op: StepProp, B: c.memberName(n.Kids[1]), C: None}
	default:
		p = c.place(n.Kids[0], write)
		step = Instr{Op: StepProp, B: c.memberName(n.Kids[1]), C: None}
	}
	p.node, p.steps = n, append(p.steps, step)
	return p
}

func (c *compiler) access(in Instr, p place) {
	in.C = p.root
	c.emit(from(p.node, in))
	for _, step := range p.steps {
		c.emit(step)
	}
	if len(p.steps) == 1 && p.steps[0].Op == StepGlobal && (in.Op == Unset || in.Op == Bind) {
		name := ""
		if IsConst(p.steps[0].B) {
			name = c.fn.Const(p.steps[0].B).S
		}
		c.fn.File.Unbinds = append(c.fn.File.Unbinds, name)
	}
	if len(p.steps) > 0 && (in.Op == Assign || in.Op == Unset || in.Op == Modify || in.Op == Bind) {
		c.fn.Traits |= ClearsValue
		if p.steps[len(p.steps)-1].Op == StepDim {
			c.fn.Traits |= WritesArray
		}
	}
}

func (c *compiler) accessInto(mark int32, in Instr, p place) Operand {
	c.temps = mark
	in.A = c.push()
	c.access(in, p)
	return in.A
}

// quiet reads n as isset and ?? do.
func (c *compiler) quiet(n *syntax.Node) Operand {
	if !isPlace(n) {
		return c.temp(n)
	}
	mark := c.temps
	return c.chain(func() Operand {
		return c.accessInto(mark, Instr{Op: Read, X: Quiet, B: None}, c.place(n, false))
	})
}

// reference returns a temporary that holds a reference to n or, if n cannot give one, its value.
func (c *compiler) reference(n *syntax.Node) Operand {
	mark := c.temps
	switch {
	case isCall(n):
		return c.chain(func() Operand { return c.call(n, WantRef) })
	case isPlace(n) && !isThis(n) && !isNullsafe(n):
		c.fn.Traits |= StoresValue
		return c.chain(func() Operand { return c.accessInto(mark, Instr{Op: MakeRef, B: None}, c.place(n, true)) })
	default:
		return c.temp(n)
	}
}

// store moves a temporary into a target.
func (c *compiler) store(target *syntax.Node, value Operand, byRef bool) {
	mark := c.temps
	if target.Kind == syntax.List {
		c.destructure(target, value)
		c.free(value)
		return
	}
	in := Instr{Op: Assign, A: None, B: value}
	if byRef {
		in.Op = Bind
	}
	if !isLocal(target) {
		c.fn.Traits |= StoresValue
	}
	c.access(in, c.place(target, true))
	c.temps = mark
}

func hasRefs(list *syntax.Node) bool {
	return slices.ContainsFunc(list.Kids, func(item *syntax.Node) bool {
		return item != nil && item.Kids[1] != nil &&
			(item.Flags&syntax.ByRef != 0 || item.Kids[1].Kind == syntax.List && hasRefs(item.Kids[1]))
	})
}

func (c *compiler) destructure(list *syntax.Node, source Operand) {
	for i, item := range list.Kids {
		if item == nil || item.Kids[1] == nil {
			continue
		}
		mark, target := c.temps, item.Kids[1]
		key := c.constant(heap.IntValue(int64(i)))
		if item.Kids[0] != nil {
			key = c.expr(item.Kids[0])
		}
		in := Instr{Op: Read, X: Keep, B: None}
		byRef := item.Flags&syntax.ByRef != 0 || target.Kind == syntax.List && hasRefs(target)
		if byRef {
			in.Op = MakeRef
		}
		element := c.accessInto(c.temps, in, place{target, source, []Instr{{Op: StepDim, B: key, C: None}}})
		c.free(key)
		c.store(target, element, byRef)
		c.temps = mark
	}
}

// assignment compiles any form of assignment. Without used, it leaves no result.
func (c *compiler) assignment(n *syntax.Node, used bool) Operand {
	mark, target := c.temps, n.Kids[0]
	if target.Kind == syntax.List {
		var source Operand
		if hasRefs(target) {
			source = c.reference(n.Kids[1])
		} else {
			source = c.temp(n.Kids[1])
		}
		c.destructure(target, source)
		return c.result(mark, Instr{Op: Move, B: source})
	}
	p := c.place(target, true)
	in := Instr{Op: Assign, A: None, B: None}
	if n.Kind != syntax.IncDec && mayPoint(n.Kids[1]) && (n.Kind != syntax.AssignOp || n.Op == syntax.Add || n.Op == syntax.Coalesce) && len(p.steps) > 0 {
		c.fn.Traits |= StoresValue
	}
	switch {
	case n.Kind == syntax.AssignOp && n.Op == syntax.Coalesce:
		c.noteStored(target, n.Kids[1])
		return c.assignIfNull(mark, p, n.Kids[1])
	case n.Kind == syntax.AssignOp:
		in.Op, in.X, in.B = Modify, uint8(n.Op), c.expr(n.Kids[1])
	case n.Kind == syntax.IncDec:
		in.Op, in.X = Modify, uint8(n.Op)|bit(n.Flags&syntax.Postfix != 0, Post)
	case n.Kind == syntax.AssignRef && n.Kids[1].Kind != syntax.New:
		in.Op, in.B = Bind, c.reference(n.Kids[1])
	default:
		c.noteStored(target, n.Kids[1])
		in.B = c.assigned(n.Kids[1], p)
	}
	if used {
		return c.accessInto(mark, in, p)
	}
	c.access(in, p)
	c.temps = mark
	return None
}

// assigned compiles the value for a place. $a[] = $a reads $a before it separates it.
func (c *compiler) assigned(value *syntax.Node, p place) Operand {
	o := c.expr(value)
	if o == p.root && len(p.steps) > 0 && o != ThisSlot {
		return c.toTemp(o)
	}
	return o
}

func (c *compiler) assignIfNull(mark int32, p place, value *syntax.Node) Operand {
	operands := c.temps
	result := c.accessInto(operands, Instr{Op: Read, X: Quiet | Keep, B: None}, p)
	set := c.emit(Instr{Op: JumpNull, B: result})
	c.free(result)
	c.temps = operands
	stored := c.assigned(value, p)
	if last := c.at(c.pc() - 1); last.Op == Move && last.B == p.root && last.A == stored {
		last.X = IntoItself
	}
	c.accessInto(operands, Instr{Op: Assign, B: stored}, p)
	c.land(set)
	for t := mark; t < operands; t++ {
		c.free(tempBase + t)
	}
	return c.result(mark, Instr{Op: Move, B: result})
}
