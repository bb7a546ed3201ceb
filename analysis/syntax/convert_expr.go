package syntax

import (
	"bytes"
	"slices"

	"github.com/VKCOM/php-parser/pkg/ast"
	lexed "github.com/VKCOM/php-parser/pkg/token"
)

// expr converts an expression, which may be absent.
func (c *converter) expr(v ast.Vertex) *Node {
	if v == nil {
		return nil
	}
	c.enter()
	n := c.expression(v)
	c.depth--
	return n
}

func (c *converter) exprs(kind Kind, span Span, list []ast.Vertex) *Node {
	n := c.parent(kind, span, len(list))
	for i, v := range list {
		n.Kids[i] = c.expr(v)
	}
	return n
}

func (c *converter) expression(v ast.Vertex) *Node {
	switch v := v.(type) {
	case *ast.ExprVariable:
		return c.variable(v)
	case *ast.ScalarString:
		return c.literal(c.tokens[c.index(v.StringTkn)])
	case *ast.ExprConstFetch:
		return c.constant(v.Const)
	case *ast.ExprBrackets:
		n := c.expr(v.Expr)
		if c.tokens[c.index(v.OpenParenthesisTkn)].kind == '(' {
			n.Flags |= Parenthesized
		}
		return n
	case *ast.ExprAssign:
		return c.node(Assign, c.span(v), c.target(v.Var), c.expr(v.Expr))
	case *ast.ExprArrayDimFetch:
		return c.node(Dim, c.span(v), c.expr(v.Var), c.expr(v.Dim))
	case *ast.ExprPropertyFetch:
		if c.tokens[c.index(v.ObjectOperatorTkn)].kind == '=' {
			return c.node(AssignRef, c.span(v), c.target(v.Var), c.memberName(v.Prop))
		}
		return c.node(Prop, c.span(v), c.expr(v.Var), c.memberName(v.Prop))
	case *ast.ExprNullsafePropertyFetch:
		n := c.node(Prop, c.span(v), c.expr(v.Var), c.memberName(v.Prop))
		n.Flags = Nullsafe
		return n
	case *ast.ExprStaticPropertyFetch:
		return c.staticProperty(v)
	case *ast.ExprClassConstFetch:
		name := c.memberName(v.Const)
		if isFolded(c.spelling(v.Const), "class") {
			name.Text = "class"
		}
		return c.node(ClassConst, c.span(v), c.classRef(v.Class), name)
	case *ast.ExprFunctionCall:
		return c.functionCall(v)
	case *ast.ExprMethodCall:
		return c.call(MethodCall, v, v.OpenParenthesisTkn, v.Args, c.expr(v.Var), c.memberName(v.Method))
	case *ast.ExprNullsafeMethodCall:
		n := c.call(MethodCall, v, v.OpenParenthesisTkn, v.Args, c.expr(v.Var), c.memberName(v.Method))
		n.Flags |= Nullsafe
		return n
	case *ast.ExprStaticCall:
		return c.call(StaticCall, v, v.OpenParenthesisTkn, v.Args, c.classRef(v.Class), c.memberName(v.Call))
	case *ast.ExprNew:
		if class, ok := v.Class.(*ast.StmtClass); ok {
			return c.call(New, v, class.OpenParenthesisTkn, class.Args, c.stmt(class))
		}
		return c.call(New, v, v.OpenParenthesisTkn, v.Args, c.classRef(v.Class))
	case *ast.ExprArray:
		if open := c.index(v.OpenBracketTkn); c.tokens[open].kind == tOpenString {
			return c.interpolated(open, v.Items)
		}
		return c.array(Array, c.span(v), v.Items)
	case *ast.ExprList:
		return c.invalid(c.span(v), "list() outside an assignment")
	case *ast.ExprTernary:
		return c.node(Ternary, c.span(v), c.expr(v.Cond), c.expr(v.IfTrue), c.expr(v.IfFalse))
	case *ast.ExprIsset:
		return c.exprs(Isset, c.span(v), v.Vars)
	case *ast.ExprInstanceOf:
		return c.node(InstanceOf, c.span(v), c.expr(v.Expr), c.classRef(v.Class))
	case *ast.ExprClone:
		return c.node(Clone, c.span(v), c.expr(v.Expr), nil)
	case *ast.ExprYield:
		return c.node(Yield, c.span(v), c.expr(v.Key), c.expr(v.Val))
	case *ast.ExprThrow:
		return c.throw(v.ThrowTkn, v.Expr)
	case *ast.ExprMatch:
		return c.match(v)
	case *ast.ExprClosure, *ast.ExprArrowFunction:
		f := c.closure(v)
		return c.declare(Closure, f.Span, Decl{Func: f})
	}
	return c.operator(v)
}

func (c *converter) variable(v *ast.ExprVariable) *Node {
	if v.DollarTkn != nil {
		return c.node(VarVar, c.span(v), c.expr(v.Name))
	}
	t := &c.tokens[c.first(v)]
	if t.kind == tBadExpr {
		return c.unreadable(*t)
	}
	span := t.Span
	name := c.text.of(span)[1:]
	if name[0] == '{' { // "${name}"
		name = bytes.Trim(name, "{}")
	}
	return c.named(Var, span, name)
}

func (c *converter) constant(v ast.Vertex) *Node {
	t := c.tokens[c.first(v)]
	var f folded
	name := c.text.of(t.Span)
	switch string(bytes.TrimPrefix(f.of(name), []byte(`\`))) {
	case "null":
		return c.node(Null, t.Span)
	case "true":
		return c.node(True, t.Span)
	case "false":
		return c.node(False, t.Span)
	case "__namespace__":
		return c.named(String, t.Span, []byte(c.scope.namespace))
	case "__class__", "__dir__", "__file__", "__function__", "__line__", "__method__", "__property__", "__trait__":
		return c.named(Magic, t.Span, bytes.ToUpper(name))
	}
	return c.globalName(v, false)
}

// memberName converts what follows -> or ::.
func (c *converter) memberName(v ast.Vertex) *Node {
	switch v := v.(type) {
	case *ast.Identifier:
		span := c.tokens[c.index(v.IdentifierTkn)].Span
		return c.named(String, span, c.text.of(span))
	case *ast.ExprBrackets:
		if v.OpenParenthesisTkn.ID == '{' {
			return c.expr(v.Expr)
		}
	}
	return c.expr(v)
}

func (c *converter) classRef(v ast.Vertex) *Node {
	switch v.(type) {
	case *ast.Name, *ast.Identifier:
		n := c.node(Name, c.span(v))
		n.Text = c.className(v)
		return n
	}
	return c.expr(v)
}

func (c *converter) staticProperty(v *ast.ExprStaticPropertyFetch) *Node {
	class, name := c.classRef(v.Class), c.expr(v.Prop)
	if name.Kind == Var {
		name.Kind = String
		return c.node(StaticProp, c.span(v), class, name)
	}
	if c.tokens[c.index(v.DoubleColonTkn)+1].kind == '{' {
		return c.node(ClassConst, c.span(v), class, name.Kids[0])
	}
	return c.node(StaticProp, c.span(v), class, name.Kids[0])
}

func (c *converter) call(kind Kind, v ast.Vertex, open *lexed.Token, args []ast.Vertex, head ...*Node) *Node {
	n := c.parent(kind, c.span(v), len(head)+len(args))
	copy(n.Kids, head)
	if open != nil && len(args) == 0 && c.tokens[c.index(open)+1].kind == tEllipsis {
		n.Flags = FirstClass
	}
	for i, arg := range args {
		n.Kids[len(head)+i] = c.argument(arg.(*ast.Argument))
	}
	return n
}

func (c *converter) argument(v *ast.Argument) *Node {
	n, value := c.parent(Arg, c.span(v), 1), c.first(v.Expr)
	if v.Name != nil {
		n.Text = c.intern(c.spelling(v.Name))
	}
	kind := c.tokens[value].kind
	if v.VariadicTkn != nil || kind == tEllipsis {
		n.Flags = Spread
	}
	if before := c.tokens[value-1]; before.kind == '&' {
		n.Flags, n.Start = ByRef, before.Start
	}
	if kind != '?' && kind != tEllipsis {
		n.Kids[0] = c.expr(v.Expr)
	}
	return n
}

func (c *converter) functionCall(v *ast.ExprFunctionCall) *Node {
	if _, named := v.Function.(*ast.Name); !named {
		return c.call(Call, v, v.OpenParenthesisTkn, v.Args, c.expr(v.Function))
	}
	n := c.call(Call, v, v.OpenParenthesisTkn, v.Args, c.globalName(v.Function, true))
	var f folded
	switch string(bytes.TrimPrefix(f.of(c.spelling(v.Function)), []byte(`\`))) {
	case "exit", "die":
		return c.construct(n, Exit, "exit", "status")
	case "clone":
		return c.construct(n, Clone, "clone", "object", "withProperties")
	}
	return n
}

// construct turns a call of exit or clone into its own kind of node, if the arguments are plain.
func (c *converter) construct(call *Node, kind Kind, name string, params ...string) *Node {
	call.Kids[0].Text, call.Kids[0].Flags = name, 0
	args := call.Kids[1:]
	if call.Flags&FirstClass != 0 || len(args) > len(params) || kind == Clone && len(args) == 0 {
		return call
	}
	n := c.parent(kind, call.Span, len(params))
	for i, arg := range args {
		if arg.Flags != 0 || arg.Kids[0] == nil || arg.Text != "" && arg.Text != params[i] {
			return call
		}
		n.Kids[i] = arg.Kids[0]
	}
	return n
}

// target converts the left side of an assignment, where an array is a pattern.
func (c *converter) target(v ast.Vertex) *Node {
	var items []ast.Vertex
	switch v := v.(type) {
	case *ast.ExprList:
		items = v.Items
	case *ast.ExprArray:
		items = v.Items
	default:
		return c.expr(v)
	}
	if c.tokens[c.first(v)].kind == tOpenString {
		return c.invalid(c.span(v), "a string cannot be assigned to")
	}
	c.enter()
	n := c.array(List, c.span(v), items)
	c.depth--
	return n
}

func isEmptyItem(v ast.Vertex) bool { return v.(*ast.ExprArrayItem).Val == nil }

func (c *converter) array(kind Kind, span Span, items []ast.Vertex) *Node {
	for len(items) > 0 && isEmptyItem(items[len(items)-1]) {
		items = items[:len(items)-1]
	}
	if kind == Array && slices.ContainsFunc(items, isEmptyItem) {
		return c.invalid(span, "an array has an empty element")
	}
	n := c.parent(kind, span, len(items))
	n.Kids = n.Kids[:0]
	for _, item := range items {
		item := item.(*ast.ExprArrayItem)
		if item.Val == nil {
			n.Kids = append(n.Kids, nil)
			continue
		}
		if first, ok := item.Val.(*ast.ScalarString); ok && c.tokens[c.index(first.StringTkn)].role == runRole {
			n.Kids = c.appendRun(n.Kids, c.index(first.StringTkn))
			continue
		}
		kid := c.parent(Item, c.span(item.Val), 2)
		if kid.Kids[0] = c.expr(item.Key); kind == List {
			kid.Kids[1] = c.target(item.Val)
		} else {
			kid.Kids[1] = c.expr(item.Val)
		}
		if item.AmpersandTkn != nil {
			kid.Flags, kid.Start = ByRef, c.tokens[c.index(item.AmpersandTkn)].Start
		} else if item.EllipsisTkn != nil {
			kid.Flags, kid.Start = Spread, c.tokens[c.index(item.EllipsisTkn)].Start
		}
		if item.Key != nil {
			kid.Start = c.span(item.Key).Start
		}
		n.Kids = append(n.Kids, kid)
	}
	return n
}

func (c *converter) match(v *ast.ExprMatch) *Node {
	n := c.parent(Match, c.span(v), 1+len(v.Arms))
	n.Kids[0] = c.expr(v.Expr)
	for i, arm := range v.Arms {
		arm := arm.(*ast.MatchArm)
		kid := c.parent(Arm, c.span(arm), 1+len(arm.Exprs))
		for j, test := range arm.Exprs {
			kid.Kids[1+j] = c.expr(test)
		}
		kid.Kids[0] = c.expr(arm.ReturnExpr)
		n.Kids[1+i] = kid
	}
	return n
}
