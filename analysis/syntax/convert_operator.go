package syntax

import (
	"github.com/VKCOM/php-parser/pkg/ast"
	lexed "github.com/VKCOM/php-parser/pkg/token"
)

// operator converts an expression that is an operator with its operands.
func (c *converter) operator(v ast.Vertex) *Node {
	switch v := v.(type) {
	case *ast.ExprBinaryConcat:
		return c.concatOrPipe(v)
	case *ast.ExprBinaryBitwiseAnd:
		return c.binary(Binary, BitAnd, v, v.Left, v.Right)
	case *ast.ExprBinaryBitwiseOr:
		return c.binary(Binary, BitOr, v, v.Left, v.Right)
	case *ast.ExprBinaryBitwiseXor:
		return c.binary(Binary, BitXor, v, v.Left, v.Right)
	case *ast.ExprBinaryCoalesce:
		return c.binary(Binary, Coalesce, v, v.Left, v.Right)
	case *ast.ExprBinaryDiv:
		return c.binary(Binary, Div, v, v.Left, v.Right)
	case *ast.ExprBinaryMinus:
		return c.binary(Binary, Sub, v, v.Left, v.Right)
	case *ast.ExprBinaryMod:
		return c.binary(Binary, Mod, v, v.Left, v.Right)
	case *ast.ExprBinaryMul:
		return c.binary(Binary, Mul, v, v.Left, v.Right)
	case *ast.ExprBinaryPlus:
		return c.binary(Binary, Add, v, v.Left, v.Right)
	case *ast.ExprBinaryPow:
		return c.binary(Binary, Pow, v, v.Left, v.Right)
	case *ast.ExprBinaryShiftLeft:
		return c.binary(Binary, ShiftLeft, v, v.Left, v.Right)
	case *ast.ExprBinaryShiftRight:
		return c.binary(Binary, ShiftRight, v, v.Left, v.Right)
	case *ast.ExprBinaryBooleanAnd:
		return c.binary(Binary, And, v, v.Left, v.Right)
	case *ast.ExprBinaryBooleanOr:
		return c.binary(Binary, Or, v, v.Left, v.Right)
	case *ast.ExprBinaryLogicalAnd:
		return c.worded(And, v, v.Left, v.Right)
	case *ast.ExprBinaryLogicalOr:
		return c.worded(Or, v, v.Left, v.Right)
	case *ast.ExprBinaryLogicalXor:
		return c.worded(Xor, v, v.Left, v.Right)
	case *ast.ExprBinaryEqual:
		return c.binary(Binary, Equal, v, v.Left, v.Right)
	case *ast.ExprBinaryNotEqual:
		return c.binary(Binary, NotEqual, v, v.Left, v.Right)
	case *ast.ExprBinaryIdentical:
		return c.binary(Binary, Identical, v, v.Left, v.Right)
	case *ast.ExprBinaryNotIdentical:
		return c.binary(Binary, NotIdentical, v, v.Left, v.Right)
	case *ast.ExprBinarySmaller:
		return c.binary(Binary, Less, v, v.Left, v.Right)
	case *ast.ExprBinarySmallerOrEqual:
		return c.binary(Binary, LessEqual, v, v.Left, v.Right)
	case *ast.ExprBinaryGreater:
		return c.binary(Binary, Greater, v, v.Left, v.Right)
	case *ast.ExprBinaryGreaterOrEqual:
		return c.binary(Binary, GreaterEqual, v, v.Left, v.Right)
	case *ast.ExprBinarySpaceship:
		return c.binary(Binary, Spaceship, v, v.Left, v.Right)
	case *ast.ExprAssignBitwiseAnd:
		return c.binary(AssignOp, BitAnd, v, v.Var, v.Expr)
	case *ast.ExprAssignBitwiseOr:
		return c.binary(AssignOp, BitOr, v, v.Var, v.Expr)
	case *ast.ExprAssignBitwiseXor:
		return c.binary(AssignOp, BitXor, v, v.Var, v.Expr)
	case *ast.ExprAssignCoalesce:
		return c.binary(AssignOp, Coalesce, v, v.Var, v.Expr)
	case *ast.ExprAssignConcat:
		return c.binary(AssignOp, Concat, v, v.Var, v.Expr)
	case *ast.ExprAssignDiv:
		return c.binary(AssignOp, Div, v, v.Var, v.Expr)
	case *ast.ExprAssignMinus:
		return c.binary(AssignOp, Sub, v, v.Var, v.Expr)
	case *ast.ExprAssignMod:
		return c.binary(AssignOp, Mod, v, v.Var, v.Expr)
	case *ast.ExprAssignMul:
		return c.binary(AssignOp, Mul, v, v.Var, v.Expr)
	case *ast.ExprAssignPlus:
		return c.binary(AssignOp, Add, v, v.Var, v.Expr)
	case *ast.ExprAssignPow:
		return c.binary(AssignOp, Pow, v, v.Var, v.Expr)
	case *ast.ExprAssignShiftLeft:
		return c.binary(AssignOp, ShiftLeft, v, v.Var, v.Expr)
	case *ast.ExprAssignShiftRight:
		return c.binary(AssignOp, ShiftRight, v, v.Var, v.Expr)
	case *ast.ExprBooleanNot:
		return c.unary(Unary, Not, 0, v, v.Expr)
	case *ast.ExprBitwiseNot:
		return c.unary(Unary, BitNot, 0, v, v.Expr)
	case *ast.ExprUnaryMinus:
		return c.unary(Unary, Negate, 0, v, v.Expr)
	case *ast.ExprUnaryPlus:
		return c.unary(Unary, Plus, 0, v, v.Expr)
	case *ast.ExprPreInc:
		return c.unary(IncDec, Add, 0, v, v.Var)
	case *ast.ExprPreDec:
		return c.unary(IncDec, Sub, 0, v, v.Var)
	case *ast.ExprPostInc:
		return c.unary(IncDec, Add, Postfix, v, v.Var)
	case *ast.ExprPostDec:
		return c.unary(IncDec, Sub, Postfix, v, v.Var)
	case *ast.ExprInclude:
		return c.unary(Include, NoOp, 0, v, v.Expr)
	case *ast.ExprRequire:
		return c.unary(Include, NoOp, 0, v, v.Expr)
	case *ast.ExprIncludeOnce:
		return c.unary(Include, NoOp, Once, v, v.Expr)
	case *ast.ExprRequireOnce:
		return c.unary(Include, NoOp, Once, v, v.Expr)
	case *ast.ExprEmpty:
		return c.unary(Empty, NoOp, 0, v, v.Expr)
	case *ast.ExprEval:
		return c.unary(Eval, NoOp, 0, v, v.Expr)
	case *ast.ExprPrint:
		return c.unary(Print, NoOp, 0, v, v.Expr)
	case *ast.ExprYieldFrom:
		return c.unary(YieldFrom, NoOp, 0, v, v.Expr)
	case *ast.ExprExit:
		return c.unary(Exit, NoOp, 0, v, v.Expr)
	case *ast.ExprErrorSuppress:
		if t := c.tokens[c.index(v.AtTkn)]; t.kind == tCast {
			return c.unary(Unary, castAt(c.text, t.Span), 0, v, v.Expr)
		}
		return c.unary(Unary, Silence, 0, v, v.Expr)
	}
	return c.invalid(c.span(v), "unexpected expression")
}

func (c *converter) binary(kind Kind, op Op, v, left, right ast.Vertex) *Node {
	n := c.node(kind, c.span(v), c.expr(left), c.expr(right))
	n.Op = op
	return n
}

func (c *converter) worded(op Op, v, left, right ast.Vertex) *Node {
	n := c.binary(Binary, op, v, left, right)
	n.Flags = Worded
	return n
}

func (c *converter) unary(kind Kind, op Op, flags Flags, v, operand ast.Vertex) *Node {
	n := c.node(kind, c.span(v), c.expr(operand))
	n.Op, n.Flags = op, flags
	return n
}

// concatOrPipe tells the two apart. The parser read both as concatenation, which in PHP binds tighter.
func (c *converter) concatOrPipe(v *ast.ExprBinaryConcat) *Node {
	n := c.binary(Binary, Concat, v, v.Left, v.Right)
	if c.tokens[c.index(v.OpTkn)].kind == tPipe {
		n.Kind, n.Op = Pipe, NoOp
		return n
	}
	pipe := n.Kids[0]
	if pipe.Kind != Pipe || pipe.Flags&Parenthesized != 0 {
		return n
	}
	n.Kids[0], n.Start = pipe.Kids[1], pipe.Kids[1].Start
	if left, ok := v.Left.(*ast.ExprBinaryConcat); ok && c.tokens[c.index(left.OpTkn)].kind == tPipe {
		n.Start = c.span(left.Right).Start
	}
	pipe.Kids[1], pipe.End = n, n.End
	return pipe
}

func (c *converter) throw(keyword *lexed.Token, operand ast.Vertex) *Node {
	t := c.tokens[c.index(keyword)]
	n := c.node(Throw, Span{t.Start, c.span(operand).End}, c.expr(operand))
	if t.kind == tCast {
		n.Kind, n.Op = Unary, ToVoid
	}
	return n
}
