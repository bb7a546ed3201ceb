package ir

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// scope is a statement that a jump out of must clean up after.
type scope struct {
	node              *syntax.Node
	breakable         bool
	held              []Operand
	finally           *syntax.Node
	outside           Guard // the Guard that finally runs under
	breaks, continues []int32
}

func (c *compiler) within(s *scope, body func()) *scope {
	c.scopes = append(c.scopes, s)
	body()
	c.scopes = c.scopes[:len(c.scopes)-1]
	return s
}

// leave emits the clean-up of every scope from a depth on, then the jump.
func (c *compiler) leave(depth int, jump func()) {
	scopes, guard := c.scopes, c.guard
	for i := len(scopes) - 1; i >= depth; i-- {
		for _, o := range scopes[i].held {
			c.free(o)
		}
		if scopes[i].finally != nil {
			c.scopes = scopes[:i:i]
			c.setGuard(scopes[i].outside)
			c.stmt(scopes[i].finally)
		}
	}
	jump()
	c.scopes = scopes
	c.setGuard(guard)
}

func (c *compiler) breakStmt(n *syntax.Node) {
	levels := n.Decl.Int
	for i := len(c.scopes) - 1; i >= 0; i-- {
		s := c.scopes[i]
		if s.breakable {
			levels--
		}
		if s.breakable && levels == 0 {
			c.leave(i+1, func() {
				if jump := c.emit(Instr{Op: Jump}); n.Kind == syntax.Break {
					s.breaks = append(s.breaks, jump)
				} else {
					s.continues = append(s.continues, jump)
				}
			})
			return
		}
	}
}

func hasLabel(n *syntax.Node, name string) bool {
	if n == nil || n.Kind == syntax.ExprStmt {
		return false
	}
	for _, kid := range n.Kids {
		if hasLabel(kid, name) {
			return true
		}
	}
	return n.Kind == syntax.Label && n.Text == name
}

func (c *compiler) gotoStmt(n *syntax.Node) {
	depth := len(c.scopes)
	for depth > 0 && !hasLabel(c.scopes[depth-1].node, n.Text) {
		depth--
	}
	c.leave(depth, func() {
		if top, ok := c.labels[n.Text]; ok {
			c.again(top)
			return
		}
		if c.gotos == nil {
			c.gotos = map[string][]int32{}
		}
		c.gotos[n.Text] = append(c.gotos[n.Text], c.emit(Instr{Op: Jump}))
	})
}

func (c *compiler) label(name string) {
	c.land(c.gotos[name]...)
	delete(c.gotos, name)
	if c.labels == nil {
		c.labels = map[string]int32{}
	}
	c.labels[name] = c.emit(Instr{Op: Label})
}

func (c *compiler) returnStmt(n *syntax.Node) {
	value, variable := c.constant(heap.Nil), None
	if e := n.Kids[0]; e != nil {
		if mayPoint(e) {
			c.fn.Traits |= ReturnsValue
		}
		switch {
		case c.fn.Flags&syntax.ByRef != 0 && (isPlace(e) || isCall(e)):
			value = c.reference(e)
		case len(c.scopes) > 0 && isLocal(e):
			variable = c.variable(e.Text)
			value = c.result(c.temps, Instr{Op: Move, X: Returning, B: variable})
		case len(c.scopes) > 0:
			value = c.temp(e)
		default:
			value = c.expr(e)
		}
	}
	c.mark(Leaving, n.Start, n.End)
	c.leave(0, func() {
		c.emit(Instr{Op: Return, X: bit(variable != None, Returning), B: value, C: variable, Pos: n.Start})
	})
}

func (c *compiler) setGuard(g Guard) {
	if g.Handler != c.guard.Handler {
		g.From = c.pc()
		c.guard, c.fn.Guards = g, append(c.fn.Guards, g)
	}
}

// guarded compiles body so that an exception goes to the code that handle emits.
func (c *compiler) guarded(exception Operand, catches []string, body, handle func()) {
	outside, firstGuard := c.guard, len(c.fn.Guards)
	pending := -2 - c.emit(Instr{Op: Label}) // names the handler until its place is known
	c.setGuard(Guard{Handler: pending, Temp: exception, Catches: catches})
	body()
	c.setGuard(outside)
	done := c.emit(Instr{Op: Jump})
	handler := c.emit(Instr{Op: Label})
	for i := firstGuard; i < len(c.fn.Guards); i++ {
		if c.fn.Guards[i].Handler == pending {
			c.fn.Guards[i].Handler = handler
		}
	}
	handle()
	c.land(done)
}

// try compiles the finally block once for each way out, so that no path has to remember its way.
func (c *compiler) try(n *syntax.Node) {
	finally := n.Kids[1]
	if finally == nil {
		c.tryCatch(n)
		return
	}
	exception := c.push()
	c.guarded(exception, []string{"throwable"}, func() {
		outside := Guard{Handler: -1}
		if guards := c.fn.Guards; len(guards) > 1 {
			outside = guards[len(guards)-2]
		}
		c.within(&scope{node: n, finally: finally, outside: outside}, func() { c.tryCatch(n) })
	}, func() {
		later := c.push()
		c.guarded(later, nil, func() { c.stmt(finally) }, func() { c.emit(Instr{Op: Throw, X: Chained, B: later, C: exception}) })
		c.emit(Instr{Op: Throw, B: exception})
	})
	c.stmt(finally)
}

func (c *compiler) tryCatch(n *syntax.Node) {
	if len(n.Kids) == 2 {
		c.stmt(n.Kids[0])
		return
	}
	var classes []string
	for _, catch := range n.Kids[2:] {
		for _, class := range catch.Kids[2:] {
			classes = append(classes, strings.ToLower(class.Text))
		}
	}
	exception := c.push()
	c.guarded(exception, classes, func() { c.stmt(n.Kids[0]) }, func() {
		var done []int32
		for _, catch := range n.Kids[2:] {
			c.pos = catch.Start
			var caught []int32
			for _, class := range catch.Kids[2:] {
				is := c.result(c.temps, Instr{Op: InstanceOf, X: Keep, B: exception, C: c.classOperand(class)})
				caught = append(caught, c.emit(Instr{Op: JumpIf, X: WhenTrue, B: is}))
				c.temps--
			}
			next := c.emit(Instr{Op: Jump})
			c.land(caught...)
			if variable := catch.Kids[0]; variable != nil {
				c.store(variable, exception, false)
				c.mark(Head, catch.Start, variable.End)
			} else {
				c.free(exception)
			}
			c.stmt(catch.Kids[1])
			done = append(done, c.emit(Instr{Op: Jump}))
			c.land(next)
		}
		c.emit(Instr{Op: Throw, B: exception})
		c.land(done...)
	})
}
