package ir

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

// expr compiles an expression. A temporary that it returns is the next one on the stack.
func (c *compiler) expr(n *syntax.Node) Operand {
	switch n.Kind {
	case syntax.Dim, syntax.Prop, syntax.MethodCall, syntax.StaticProp, syntax.StaticCall, syntax.Call:
		return c.chain(func() Operand { return c.link(n) })
	default:
		return c.link(n)
	}
}

func (c *compiler) optional(n *syntax.Node) Operand {
	if n == nil {
		return None
	}
	return c.expr(n)
}

// temp is expr for a value that must be in a temporary.
func (c *compiler) temp(n *syntax.Node) Operand { return c.toTemp(c.expr(n)) }

func (c *compiler) toTemp(o Operand) Operand {
	if o >= tempBase {
		return o
	}
	return c.result(c.temps, Instr{Op: Move, B: o})
}

func (c *compiler) discard(n *syntax.Node) {
	mark := c.temps
	switch n.Kind {
	case syntax.Seq:
		for _, kid := range n.Kids {
			c.discard(kid)
		}
	case syntax.Assign, syntax.AssignRef, syntax.AssignOp, syntax.IncDec:
		c.free(c.assignment(n, false))
	default:
		c.free(c.expr(n))
	}
	c.temps = mark
}

// shortCircuit is a jump taken by ?-> on null, with the temporaries in use there.
type shortCircuit struct{ jump, temps int32 }

// chain compiles a chain of fetches and calls, which ?-> may cut short.
func (c *compiler) chain(compile func() Operand) Operand {
	var cuts []shortCircuit
	outer, mark := c.nullsafe, c.temps
	c.nullsafe = &cuts
	result := compile()
	c.nullsafe = outer
	if len(cuts) == 0 {
		return result
	}
	done, deepest := c.emit(Instr{Op: Jump}), mark
	for _, cut := range cuts {
		c.land(cut.jump)
		deepest = max(deepest, cut.temps)
	}
	for t := mark; t < deepest; t++ {
		c.free(tempBase + t)
	}
	c.emit(Instr{Op: Move, A: result, B: c.constant(heap.Nil)})
	c.land(done)
	return result
}

func (c *compiler) unlessNull(n *syntax.Node) Operand {
	object := c.link(n)
	if c.nullsafe != nil {
		*c.nullsafe = append(*c.nullsafe, shortCircuit{c.emit(Instr{Op: JumpNull, X: WhenTrue, B: object}), c.temps})
	}
	return object
}

// link is expr for a part of a chain.
func (c *compiler) link(n *syntax.Node) Operand {
	mark := c.temps
	switch n.Kind {
	case syntax.Null, syntax.True, syntax.False, syntax.Int, syntax.Float, syntax.String, syntax.Magic,
		syntax.Array, syntax.Const, syntax.ClassConst:
		if v, ok := c.fold(n); ok {
			return c.folded(v)
		}
		return c.unfolded(n)
	case syntax.Var, syntax.VarVar, syntax.Dim, syntax.Prop, syntax.StaticProp:
		if isLocal(n) {
			return c.variable(n.Text)
		}
		if isGlobals(n) {
			return c.result(mark, Instr{Op: Unknown, X: Evaluated, B: None})
		}
		return c.accessInto(mark, Instr{Op: Read, B: None}, c.place(n, false))
	case syntax.Assign, syntax.AssignRef, syntax.AssignOp, syntax.IncDec:
		return c.assignment(n, true)
	case syntax.Binary:
		return c.binary(n)
	case syntax.Unary:
		return c.unary(n)
	case syntax.Interp:
		for _, part := range n.Kids {
			c.temp(part)
		}
		return c.result(mark, Instr{Op: Rope, B: tempBase + mark, C: int32(len(n.Kids))})
	case syntax.Ternary:
		return c.ternary(n)
	case syntax.Match:
		return c.match(n)
	case syntax.Isset:
		return c.isset(n)
	case syntax.Empty:
		return c.boolean(c.branch(n, false, nil))
	case syntax.InstanceOf:
		return c.result(mark, Instr{Op: InstanceOf, B: c.expr(n.Kids[0]), C: c.classOperand(n.Kids[1])})
	case syntax.Call, syntax.MethodCall, syntax.StaticCall, syntax.New, syntax.Pipe:
		return c.call(n, 0)
	case syntax.Closure:
		_, number := c.function(n.Decl.Func, c.fn.Class, c)
		return c.result(mark, from(n, Instr{Op: Closure, B: number}))
	case syntax.Clone:
		c.fn.Traits |= MakesCalls
		return c.result(mark, Instr{Op: Clone, B: c.expr(n.Kids[0]), C: c.optional(n.Kids[1])})
	default:
		return c.construct(n)
	}
}

// construct compiles the expressions that affect the flow of control or the output.
func (c *compiler) construct(n *syntax.Node) Operand {
	mark := c.temps
	switch n.Kind {
	case syntax.Yield:
		c.fn.Traits |= IsGenerator
		key := c.optional(n.Kids[0])
		if n.Kids[1] != nil && c.fn.Flags&syntax.ByRef != 0 {
			return c.result(mark, Instr{Op: Yield, C: key, B: c.reference(n.Kids[1])})
		}
		return c.result(mark, Instr{Op: Yield, C: key, B: c.optional(n.Kids[1])})
	case syntax.YieldFrom:
		c.fn.Traits |= IsGenerator
		iterator := c.result(mark, Instr{Op: IterInit, B: c.expr(n.Kids[0])})
		c.push()
		top := c.emit(Instr{Op: Label})
		value, key := c.push(), c.push()
		exit := c.emit(Instr{Op: IterNext, X: WithKey | Keep, A: value, B: iterator})
		c.emit(Instr{Op: Yield, X: Keep, A: value, B: value, C: key})
		c.again(top)
		c.land(exit)
		return c.result(mark, Instr{Op: YieldFrom, B: iterator})
	case syntax.Throw:
		c.emit(Instr{Op: Throw, B: c.expr(n.Kids[0])})
	case syntax.Exit:
		c.emit(Instr{Op: Exit, B: c.optional(n.Kids[0])})
	case syntax.Print:
		c.emit(Instr{Op: Echo, B: c.expr(n.Kids[0])})
	case syntax.Include:
		c.fn.Traits |= DynamicScope | MakesCalls
		path := c.expr(n.Kids[0])
		if IsConst(path) && c.fn.Const(path).Kind == heap.String {
			c.file.Includes = append(c.file.Includes, c.file.Candidates(c.fn.Const(path).S, c.file)...)
		}
		return c.result(mark, from(n, Instr{Op: Include, X: bit(n.Flags&syntax.Once != 0, Once), B: path}))
	case syntax.Eval:
		c.fn.Traits |= DynamicScope
		c.discard(n.Kids[0])
		return c.result(mark, Instr{Op: Unknown, X: Unbounded | Evaluated, B: None})
	case syntax.Shell:
		for _, part := range n.Kids {
			c.discard(part)
		}
		return c.result(mark, Instr{Op: Unknown, X: Evaluated, B: None})
	default:
		for _, kid := range n.Kids {
			if kid != nil && isLocal(kid) {
				c.emit(Instr{Op: Unknown, A: None, B: c.variable(kid.Text)})
			}
		}
		return c.result(mark, Instr{Op: Unknown, X: bit(n.Flags&syntax.Unbounded != 0, Unbounded), B: None})
	}
	c.temps = mark
	return c.constant(heap.IntValue(1))
}

// boolean turns jumps into a value: false where they land, true if none is taken.
func (c *compiler) boolean(whenFalse []int32) Operand {
	result := c.result(c.temps, Instr{Op: Move, B: c.constant(heap.BoolValue(true))})
	done := c.emit(Instr{Op: Jump})
	c.land(whenFalse...)
	c.emit(Instr{Op: Move, A: result, B: c.constant(heap.BoolValue(false))})
	c.land(done)
	return result
}

func (c *compiler) binary(n *syntax.Node) Operand {
	mark := c.temps
	switch n.Op {
	case syntax.And, syntax.Or:
		return c.boolean(c.branch(n, false, nil))
	case syntax.Coalesce:
		result := c.quiet(n.Kids[0])
		return c.otherwise(c.emit(Instr{Op: JumpNull, B: result}), result, n.Kids[1])
	}
	left, right := c.expr(n.Kids[0]), c.expr(n.Kids[1])
	if IsConst(left) && IsConst(right) {
		if v, ok := c.foldBinary(n.Op, c.fn.Const(left), c.fn.Const(right)); ok {
			return c.folded(v)
		}
	}
	result := c.result(mark, Instr{Op: Binary, X: uint8(n.Op), B: left, C: right})
	if (n.Op == syntax.Concat || n.Op == syntax.Add || n.Op >= syntax.BitAnd && n.Op <= syntax.BitXor && !isWhole(n.Kids[0]) && !isWhole(n.Kids[1])) && mayFold(n, 0) && !c.isInitializer() {
		return c.vague(result)
	}
	return result
}

func isWhole(n *syntax.Node) bool { return n.Kind == syntax.Int }

// otherwise replaces a result by the value of n, unless the jump was taken.
func (c *compiler) otherwise(keep int32, result Operand, n *syntax.Node) Operand {
	c.free(result)
	c.temps--
	c.temp(n)
	c.land(keep)
	return result
}

func (c *compiler) unary(n *syntax.Node) Operand {
	if n.Op == syntax.Silence {
		return c.temp(n.Kids[0])
	}
	mark := c.temps
	operand := c.expr(n.Kids[0])
	if IsConst(operand) && c.fn.Const(operand).Known() {
		if v, ok := scalar.Unary(n.Op, c.fn.Const(operand)); ok {
			return c.constant(v)
		}
	}
	return c.result(mark, Instr{Op: Unary, X: uint8(n.Op), B: operand})
}

func (c *compiler) ternary(n *syntax.Node) Operand {
	if n.Kids[1] == nil {
		result := c.temp(n.Kids[0])
		return c.otherwise(c.emit(Instr{Op: JumpIf, X: WhenTrue | Keep, B: result}), result, n.Kids[2])
	}
	whenFalse := c.branch(n.Kids[0], false, nil)
	result := c.temp(n.Kids[1])
	done := c.emit(Instr{Op: Jump})
	c.land(whenFalse...)
	c.temps--
	c.temp(n.Kids[2])
	c.land(done)
	return result
}

func (c *compiler) match(n *syntax.Node) Operand {
	mark := c.temps
	subject, arms := c.expr(n.Kids[0]), n.Kids[1:]
	jumps, fallback := make([][]int32, len(arms)), -1
	for i, arm := range arms {
		if len(arm.Kids) == 1 {
			fallback = i
		}
		for _, test := range arm.Kids[1:] {
			jumps[i] = append(jumps[i], c.jumpIfSame(syntax.Identical, subject, test))
		}
	}
	if fallback >= 0 {
		jumps[fallback] = []int32{c.emit(Instr{Op: Jump})}
	} else {
		c.emit(Instr{Op: Throw, B: None})
	}
	var done []int32
	held := c.temps
	for i, arm := range arms {
		c.land(jumps[i]...)
		c.temp(arm.Kids[0])
		c.temps = held
		done = append(done, c.emit(Instr{Op: Jump}))
	}
	c.land(done...)
	c.free(subject)
	return c.result(mark, Instr{Op: Move, B: c.push()})
}

func (c *compiler) isset(n *syntax.Node) Operand {
	mark := c.temps
	var whenFalse []int32
	for _, target := range n.Kids {
		is := c.chain(func() Operand { return c.accessInto(mark, Instr{Op: Isset, B: None}, c.place(target, false)) })
		if len(n.Kids) == 1 && c.at(c.pc()-1).Op != Label {
			return is
		}
		c.temps = mark
		whenFalse = append(whenFalse, c.emit(Instr{Op: JumpIf, B: is}))
	}
	return c.boolean(whenFalse)
}

// unfolded compiles an array or constant that is not known to the compiler.
func (c *compiler) unfolded(n *syntax.Node) Operand {
	mark := c.temps
	switch n.Kind {
	case syntax.Const:
		return c.result(mark, Instr{Op: Constant, B: c.text(n.Text), C: c.text(globalName(n))})
	case syntax.ClassConst:
		return c.result(mark, from(n, Instr{Op: ClassConst, B: c.classOperand(n.Kids[0]), C: c.memberName(n.Kids[1])}))
	case syntax.Magic:
		if n.Text == "__CLASS__" && c.fn.Class != nil {
			return c.result(mark, Instr{Op: ClassConst, B: c.name("self"), C: c.text("class")})
		}
		return c.result(mark, from(n, Instr{Op: Constant, B: c.text(n.Text), C: c.text(n.Text)}))
	}
	array := c.result(mark, Instr{Op: NewArray})
	for _, item := range n.Kids {
		if item == nil || item.Kids[1] == nil {
			continue
		}
		in := Instr{Op: AddElement, X: bit(item.Flags&syntax.Spread != 0, Spread), A: array, C: c.optional(item.Kids[0])}
		if item.Flags&syntax.ByRef != 0 {
			in.X, in.B = WantRef, c.reference(item.Kids[1])
		} else {
			in.B = c.expr(item.Kids[1])
		}
		c.emit(in)
		c.temps = mark + 1
	}
	if mayFold(n, 0) && !c.isInitializer() {
		vague := Instr{Op: Vague, X: c.deprecatedKeys(n), A: array}
		if c.foldsAnyKey = vague.X != 0; c.foldsAnyKey {
			if literal, ok := c.fold(n); ok {
				vague.B = c.constant(literal)
			}
		}
		c.foldsAnyKey = false
		c.emit(vague)
	}
	return array
}
