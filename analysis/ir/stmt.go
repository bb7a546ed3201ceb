package ir

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

func (c *compiler) mark(kind uint8, start, end int32) {
	c.scratch = append(c.scratch, Instr{Op: Stmt, X: kind, Pos: start, A: end})
}

func (c *compiler) stmt(n *syntax.Node) {
	if n == nil || c.pc() > MaxInstructions && n.Kind != syntax.FuncDecl && n.Kind != syntax.ClassDecl {
		return
	}
	c.pos = n.Start
	temps := c.temps
	switch n.Kind {
	case syntax.Block:
		for _, kid := range n.Kids {
			c.stmt(kid)
		}
	case syntax.If:
		c.ifStmt(n)
	case syntax.While:
		c.loop(n, n.Kids[:1], nil, n.Kids[1])
	case syntax.For:
		c.discard(n.Kids[0])
		c.loop(n, n.Kids[1].Kids, n.Kids[2], n.Kids[3])
	case syntax.DoWhile:
		c.doWhile(n)
	case syntax.Foreach:
		c.foreach(n)
	case syntax.Switch:
		c.switchStmt(n)
	case syntax.Break, syntax.Continue:
		c.breakStmt(n)
	case syntax.Goto:
		c.gotoStmt(n)
	case syntax.Label:
		c.label(n.Text)
	case syntax.Return:
		c.returnStmt(n)
	case syntax.Try:
		c.try(n)
	case syntax.FuncDecl:
		if _, seen := c.funcs[n.Decl.Func]; !seen {
			f, _ := c.function(n.Decl.Func, nil, nil)
			c.file.Named = append(c.file.Named, f)
		}
	case syntax.ClassDecl:
		c.class(n.Decl.Class)
	default:
		c.simple(n)
	}
	c.temps = temps
}

// simple compiles a statement that has no statements in it.
func (c *compiler) simple(n *syntax.Node) {
	switch n.Kind {
	case syntax.ExprStmt:
		if thrown := n.Kids[0]; thrown.Kind == syntax.Throw {
			exception := c.expr(thrown.Kids[0])
			c.mark(Leaving, n.Start, n.End)
			c.emit(Instr{Op: Throw, B: exception})
			return
		}
		c.discard(n.Kids[0])
	case syntax.Echo:
		for _, kid := range n.Kids {
			temps := c.temps
			c.emit(Instr{Op: Echo, B: c.expr(kid)})
			c.temps = temps
		}
	case syntax.Global:
		for _, v := range n.Kids {
			if v.Kind == syntax.Var {
				c.emit(from(v, Instr{Op: Global, B: c.variable(v.Text), C: c.text(v.Text)}))
				c.fn.Lasting = append(c.fn.Lasting, c.variable(v.Text))
			} else {
				c.emit(Instr{Op: Unknown, X: Unbounded | Evaluated, A: None, B: None})
			}
		}
	case syntax.StaticVar:
		for _, item := range n.Kids {
			init := c.initializer(item.Kids[1], c.fn.Class)
			if item.Kids[1] == nil {
				init.Value = heap.Nil
			}
			c.file.Inits = append(c.file.Inits, init)
			c.emit(from(item.Kids[0], Instr{Op: Static, B: c.variable(item.Kids[0].Text), C: int32(len(c.file.Inits) - 1)}))
			c.fn.Lasting = append(c.fn.Lasting, c.variable(item.Kids[0].Text))
		}
	case syntax.Unset:
		for _, target := range n.Kids {
			temps := c.temps
			c.access(Instr{Op: Unset, A: None, B: None}, c.place(target, true))
			c.temps = temps
		}
	case syntax.ConstDecl:
		for _, item := range n.Kids {
			c.emit(Instr{Op: Define, B: c.text(item.Kids[0].Text), C: c.constantExpr(item.Kids[1])})
			c.file.Defines = append(c.file.Defines, Const{Name: item.Kids[0].Text, Init: c.initializer(item.Kids[1], nil)})
		}
	default:
		c.discard(n)
	}
	c.mark(Simple, n.Start, n.End)
}

func (c *compiler) ifStmt(n *syntax.Node) {
	cond := n.Kids[0]
	otherwise := c.branch(cond, false, nil)
	c.mark(Head, n.Start, cond.End)
	c.stmt(n.Kids[1])
	done := c.emit(Instr{Op: Jump})
	c.land(otherwise...)
	c.mark(Head, n.Start, cond.End)
	c.stmt(n.Kids[2])
	c.land(done)
}

// loop compiles while and for. Every way round goes through one Loop at the end of the code, so
// that the paths of a pass can gather there.
func (c *compiler) loop(n *syntax.Node, conds []*syntax.Node, step, body *syntax.Node) {
	top := c.emit(Instr{Op: Label, X: StartsLoop})
	var exits []int32
	end := n.Start
	for i, cond := range conds {
		if end = cond.End; i < len(conds)-1 {
			c.discard(cond)
		} else {
			exits = c.exitsUnless(cond)
		}
	}
	if step != nil && len(step.Kids) > 0 {
		end = step.Kids[len(step.Kids)-1].End
	}
	c.mark(Head, n.Start, end)
	s := c.within(&scope{node: n, breakable: true}, func() { c.stmt(body) })
	c.land(s.continues...)
	c.pos = n.Start
	if step != nil {
		c.discard(step)
	}
	c.again(top)
	c.land(exits...)
	c.mark(Head, n.Start, end)
	c.land(s.breaks...)
}

func (c *compiler) again(top int32) {
	c.fn.Traits |= HasLoop
	c.emit(Instr{Op: Loop, C: top})
}

// exitsUnless compiles a loop's condition. while (true) has no jump out, like for (;;).
func (c *compiler) exitsUnless(cond *syntax.Node) []int32 {
	if cond.Kind == syntax.True || cond.Kind == syntax.Int && cond.Decl.Int != 0 {
		return nil
	}
	return c.branch(cond, false, nil)
}

func (c *compiler) doWhile(n *syntax.Node) {
	top, cond := c.emit(Instr{Op: Label, X: StartsLoop}), n.Kids[0]
	s := c.within(&scope{node: n, breakable: true}, func() { c.stmt(n.Kids[1]) })
	c.land(s.continues...)
	c.pos = cond.Start
	exits := c.exitsUnless(cond)
	c.mark(Head, cond.Start, cond.End)
	c.again(top)
	c.land(exits...)
	c.mark(Head, cond.Start, cond.End)
	c.land(s.breaks...)
}

func (c *compiler) foreach(n *syntax.Node) {
	subject, key, value := n.Kids[0], n.Kids[1], n.Kids[2]
	mark, flags := c.temps, uint8(0)
	var source Operand
	if n.Flags&syntax.ByRef != 0 || value.Kind == syntax.List && hasRefs(value) {
		flags, source = WantRef, c.reference(subject)
	} else {
		source = c.expr(subject)
	}
	iterator := c.result(mark, from(subject, Instr{Op: IterInit, X: flags, B: source}))
	c.push()
	if key != nil {
		flags |= WithKey
	}
	top := c.emit(Instr{Op: Label, X: StartsLoop})
	element, index := c.push(), c.push()
	exit := c.emit(from(subject, Instr{Op: IterNext, X: flags, A: element, B: iterator}))
	c.store(value, element, flags&WantRef != 0)
	if key != nil {
		c.store(key, index, false)
	}
	c.temps = mark + 2
	c.mark(Head, n.Start, value.End)
	s := c.within(&scope{node: n, breakable: true, held: []Operand{iterator, iterator + 1}}, func() { c.stmt(n.Kids[3]) })
	c.land(s.continues...)
	c.pos = n.Start
	c.again(top)
	c.land(append(s.breaks, exit)...)
	c.free(iterator)
	c.free(iterator + 1)
	c.mark(Simple, n.End, n.End)
}

func (c *compiler) switchStmt(n *syntax.Node) {
	subject, cases := c.expr(n.Kids[0]), n.Kids[1:]
	c.mark(Head, n.Start, n.Kids[0].End)
	jumps, fallback := make([][]int32, len(cases)), -1
	for i, arm := range cases {
		if arm.Kids[0] == nil {
			fallback = i
		} else {
			jumps[i] = []int32{c.jumpIfSame(syntax.Equal, subject, arm.Kids[0])}
		}
	}
	s := &scope{node: n, breakable: true, held: []Operand{subject}}
	if unmatched := c.emit(Instr{Op: Jump}); fallback >= 0 {
		jumps[fallback] = []int32{unmatched}
	} else {
		s.breaks = []int32{unmatched}
	}
	c.within(s, func() {
		for i, arm := range cases {
			c.land(jumps[i]...)
			c.stmt(arm.Kids[1])
		}
	})
	c.land(append(s.breaks, s.continues...)...)
	c.free(subject)
	c.mark(Simple, n.End, n.End)
}

func (c *compiler) jumpIfSame(op syntax.Op, subject Operand, test *syntax.Node) int32 {
	mark := c.temps
	same := c.result(mark, Instr{Op: Same, X: uint8(op), B: subject, C: c.expr(test)})
	c.temps = mark
	return c.emit(Instr{Op: JumpIf, X: WhenTrue, B: same})
}

// branch jumps when the truth of n is when, and falls through otherwise. It appends its jumps.
func (c *compiler) branch(n *syntax.Node, when bool, jumps []int32) []int32 {
	switch {
	case n.Kind == syntax.Unary && n.Op == syntax.Not:
		return c.branch(n.Kids[0], !when, jumps)
	case n.Kind == syntax.Binary && (n.Op == syntax.And || n.Op == syntax.Or):
		if (n.Op == syntax.Or) == when {
			return c.branch(n.Kids[1], when, c.branch(n.Kids[0], when, jumps))
		}
		decided := c.branch(n.Kids[0], !when, nil)
		jumps = c.branch(n.Kids[1], when, jumps)
		c.land(decided...)
		return jumps
	case n.Kind == syntax.Empty:
		mark := c.temps
		value := c.quiet(n.Kids[0])
		c.temps = mark
		return append(jumps, c.emit(Instr{Op: JumpIf, X: bit(!when, WhenTrue), B: value}))
	}
	mark := c.temps
	value := c.expr(n)
	c.temps = mark
	return append(jumps, c.emit(Instr{Op: JumpIf, X: bit(when, WhenTrue), B: value}))
}

func bit(set bool, b uint8) uint8 {
	if set {
		return b
	}
	return 0
}
