package syntax

import (
	"slices"

	"github.com/VKCOM/php-parser/pkg/ast"
	lexed "github.com/VKCOM/php-parser/pkg/token"
)

func (c *converter) topLevel(list []ast.Vertex) {
	for _, v := range list {
		switch v := v.(type) {
		case *ast.StmtNamespace:
			c.scope = scope{}
			if v.Name != nil {
				c.scope.namespace = c.intern(c.spelling(v.Name))
				c.scope.hash = mix(0, c.scope.namespace)
			}
			c.topLevel(v.Stmts)
		case *ast.StmtUseList:
			c.imports(v.Type, nil, v.Uses)
		case *ast.StmtGroupUseList:
			c.imports(v.Type, v.Prefix, v.Uses)
		default:
			if n := c.stmt(v); n != nil {
				c.file.Body = append(c.file.Body, n)
			}
		}
	}
}

func (c *converter) block(span Span, list []ast.Vertex) *Node {
	n := c.parent(Block, span, len(list))
	count := 0
	for _, v := range list {
		if kid := c.stmt(v); kid != nil {
			n.Kids[count] = kid
			count++
		}
	}
	if n.Kids = n.Kids[:count:count]; count == 0 {
		n.Kids = nil
	}
	return n
}

// blockAfter makes a block that has no braces: it runs from a colon to the end of its statements.
func (c *converter) blockAfter(colon *lexed.Token, list []ast.Vertex) *Node {
	n := c.block(c.between(colon, colon), list)
	if len(n.Kids) > 0 {
		n.End = n.Kids[len(n.Kids)-1].End
	}
	return n
}

// body converts what a control statement governs. The colon is that of the alternative syntax.
func (c *converter) body(colon *lexed.Token, v ast.Vertex) *Node {
	if colon != nil {
		return c.blockAfter(colon, v.(*ast.StmtStmtList).Stmts)
	}
	switch n := c.stmt(v); {
	case n == nil:
		return c.node(Block, c.span(v))
	case n.Kind == Block:
		return n
	default:
		return c.bare(n)
	}
}

func (c *converter) bare(statement *Node) *Node {
	n := c.node(Block, statement.Span, statement)
	n.Flags = Bare
	return n
}

// control spans a statement from its keyword to the semicolon of `endwhile;`, or else to its last child.
func (c *converter) control(kind Kind, keyword, semicolon *lexed.Token, kids ...*Node) *Node {
	n := c.node(kind, Span{c.tokens[c.index(keyword)].Start, kids[len(kids)-1].End}, kids...)
	if semicolon != nil {
		n.End = c.tokens[c.index(semicolon)].End
	}
	return n
}

func (c *converter) stmt(v ast.Vertex) *Node {
	c.enter()
	n := c.statement(v)
	c.depth--
	return n
}

func (c *converter) statement(v ast.Vertex) *Node {
	switch v := v.(type) {
	case *ast.StmtExpression:
		return c.node(ExprStmt, c.span(v), c.expr(v.Expr))
	case *ast.StmtReturn:
		return c.node(Return, c.span(v), c.expr(v.Expr))
	case *ast.StmtIf:
		return c.ifStatement(v)
	case *ast.StmtStmtList:
		return c.block(c.span(v), v.Stmts)
	case *ast.StmtThrow:
		return c.node(ExprStmt, c.span(v), c.throw(v.ThrowTkn, v.Expr))
	case *ast.StmtEcho:
		return c.exprs(Echo, c.between(v.EchoTkn, v.SemiColonTkn), v.Exprs)
	case *ast.StmtWhile:
		return c.control(While, v.WhileTkn, v.SemiColonTkn, c.expr(v.Cond), c.body(v.ColonTkn, v.Stmt))
	case *ast.StmtDo:
		body := c.body(nil, v.Stmt)
		return c.node(DoWhile, c.span(v), c.expr(v.Cond), body)
	case *ast.StmtFor:
		return c.control(For, v.ForTkn, v.SemiColonTkn,
			c.sequence(v.Init, v.InitSemiColonTkn), c.sequence(v.Cond, v.CondSemiColonTkn),
			c.sequence(v.Loop, v.CloseParenthesisTkn), c.body(v.ColonTkn, v.Stmt))
	case *ast.StmtForeach:
		n := c.control(Foreach, v.ForeachTkn, v.SemiColonTkn,
			c.expr(v.Expr), c.expr(v.Key), c.target(v.Var), c.body(v.ColonTkn, v.Stmt))
		if v.AmpersandTkn != nil {
			n.Flags = ByRef
		}
		return n
	case *ast.StmtSwitch:
		return c.switchStatement(v)
	case *ast.StmtBreak:
		return c.jump(Break, c.span(v), v.Expr)
	case *ast.StmtContinue:
		return c.jump(Continue, c.span(v), v.Expr)
	case *ast.StmtTry:
		return c.tryStatement(v)
	case *ast.StmtGlobal:
		return c.exprs(Global, c.between(v.GlobalTkn, v.SemiColonTkn), v.Vars)
	case *ast.StmtUnset:
		return c.exprs(Unset, c.between(v.UnsetTkn, v.SemiColonTkn), v.Vars)
	case *ast.StmtStatic:
		n := c.parent(StaticVar, c.between(v.StaticTkn, v.SemiColonTkn), len(v.Vars))
		for i, item := range v.Vars {
			item := item.(*ast.StmtStaticVar)
			n.Kids[i] = c.node(Item, c.span(item), c.expr(item.Var), c.expr(item.Expr))
		}
		return n
	case *ast.StmtConstList:
		n := c.parent(ConstDecl, c.span(v), len(v.Consts))
		for i, item := range v.Consts {
			item := item.(*ast.StmtConstant)
			name := c.node(Name, c.span(item.Name))
			name.Text = c.declaredName(c.spelling(item.Name))
			n.Kids[i] = c.node(Item, c.span(item), name, c.expr(item.Expr))
		}
		return n
	case *ast.StmtGoto:
		if t := c.tokens[c.index(v.GotoTkn)]; t.kind == tBad {
			return c.unreadable(t)
		}
		return c.named(Goto, c.between(v.GotoTkn, v.SemiColonTkn), c.text.of(c.tokens[c.index(v.GotoTkn)+1].Span))
	case *ast.StmtLabel:
		return c.named(Label, c.span(v), c.spelling(v.Name))
	case *ast.StmtDeclare:
		return c.declareStatement(v)
	case *ast.StmtFunction:
		f := c.function(funcParts{keyword: v.FunctionTkn, params: v.Params, open: v.OpenCurlyBracketTkn, stmts: v.Stmts, last: v.CloseCurlyBracketTkn}, nil)
		f.Name = c.declaredName(c.text.of(f.NameSpan))
		return c.declare(FuncDecl, f.Span, Decl{Func: f})
	case *ast.StmtClass:
		return c.class(classParts{0, v.ClassTkn, v.Name, v.Extends, v.Implements, v.OpenCurlyBracketTkn, v.Stmts})
	case *ast.StmtInterface:
		return c.class(classParts{Interface, v.InterfaceTkn, v.Name, nil, v.Extends, v.OpenCurlyBracketTkn, v.Stmts})
	case *ast.StmtTrait:
		return c.class(classParts{Trait, v.TraitTkn, v.Name, nil, nil, v.OpenCurlyBracketTkn, v.Stmts})
	case *ast.StmtEnum:
		return c.class(classParts{Enum, v.EnumTkn, v.Name, nil, v.Implements, v.OpenCurlyBracketTkn, v.Stmts})
	}
	return nil // an empty statement
}

func (c *converter) sequence(list []ast.Vertex, closer *lexed.Token) *Node {
	at := c.tokens[c.index(closer)].Start
	span := Span{at, at}
	if len(list) > 0 {
		span = Span{c.span(list[0]).Start, c.span(list[len(list)-1]).End}
	}
	return c.exprs(Seq, span, list)
}

func (c *converter) ifStatement(v *ast.StmtIf) *Node {
	n := c.node(If, c.between(v.IfTkn, v.IfTkn), c.expr(v.Cond), c.body(v.ColonTkn, v.Stmt), nil)
	last := n
	for _, branch := range v.ElseIf {
		c.enter()
		branch := branch.(*ast.StmtElseIf)
		next := c.node(If, c.between(branch.ElseIfTkn, branch.ElseIfTkn), c.expr(branch.Cond), c.body(branch.ColonTkn, branch.Stmt), nil)
		last.Kids[2], last = c.node(Block, next.Span, next), next
	}
	end := last.Kids[1].End
	if otherwise, ok := v.Else.(*ast.StmtElse); ok {
		last.Kids[2] = c.body(otherwise.ColonTkn, otherwise.Stmt)
		end = last.Kids[2].End
	}
	if v.SemiColonTkn != nil {
		end = c.tokens[c.index(v.SemiColonTkn)].End
	}
	for link := n; link != last; link = link.Kids[2].Kids[0] {
		link.End, link.Kids[2].End = end, end
	}
	last.End = end
	c.depth -= len(v.ElseIf)
	return n
}

func (c *converter) switchStatement(v *ast.StmtSwitch) *Node {
	last := v.CloseCurlyBracketTkn
	if last == nil {
		last = v.SemiColonTkn
	}
	n := c.parent(Switch, c.between(v.SwitchTkn, last), 1+len(v.Cases))
	n.Kids[0] = c.expr(v.Cond)
	for i, branch := range v.Cases {
		switch branch := branch.(type) {
		case *ast.StmtCase:
			n.Kids[1+i] = c.control(Case, branch.CaseTkn, nil, c.expr(branch.Cond), c.blockAfter(branch.CaseSeparatorTkn, branch.Stmts))
		case *ast.StmtDefault:
			n.Kids[1+i] = c.control(Case, branch.DefaultTkn, nil, nil, c.blockAfter(branch.CaseSeparatorTkn, branch.Stmts))
		}
	}
	return n
}

func (c *converter) jump(kind Kind, span Span, levels ast.Vertex) *Node {
	count := int64(1)
	if levels != nil {
		n := c.expr(levels)
		if n.Kind != Int { // `break $n`, which PHP ran until 5.4, may go anywhere
			n = c.bad(span)
			n.Flags = Unbounded
			return n
		}
		count = max(n.Decl.Int, 1)
	}
	return c.declare(kind, span, Decl{Int: count})
}

func (c *converter) tryStatement(v *ast.StmtTry) *Node {
	n := c.parent(Try, c.between(v.TryTkn, v.CloseCurlyBracketTkn), 2+len(v.Catches))
	n.Kids[0] = c.block(c.between(v.OpenCurlyBracketTkn, v.CloseCurlyBracketTkn), v.Stmts)
	for i, catch := range v.Catches {
		catch := catch.(*ast.StmtCatch)
		kid := c.parent(Catch, c.span(catch), 2+len(catch.Types))
		kid.Kids[0] = c.expr(catch.Var)
		kid.Kids[1] = c.block(c.between(catch.OpenCurlyBracketTkn, catch.CloseCurlyBracketTkn), catch.Stmts)
		for j, class := range catch.Types {
			kid.Kids[2+j] = c.classRef(class)
		}
		n.Kids[2+i], n.End = kid, kid.End
	}
	if finally, ok := v.Finally.(*ast.StmtFinally); ok {
		n.Kids[1] = c.block(c.between(finally.OpenCurlyBracketTkn, finally.CloseCurlyBracketTkn), finally.Stmts)
		n.End = n.Kids[1].End
	}
	return n
}

func (c *converter) declareStatement(v *ast.StmtDeclare) *Node {
	if slices.ContainsFunc(v.Consts, func(item ast.Vertex) bool {
		directive := item.(*ast.StmtConstant)
		return isFolded(c.spelling(directive.Name), "strict_types") && string(c.spelling(directive.Expr)) == "1"
	}) {
		c.file.StrictTypes = true
	}
	if _, empty := v.Stmt.(*ast.StmtNop); empty {
		return nil
	}
	return c.body(v.ColonTkn, v.Stmt)
}
