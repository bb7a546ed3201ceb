package syntax

import (
	"fmt"
	"strconv"
	"strings"
)

var (
	kindNames = strings.Fields(`Bad Block ExprStmt Echo If While DoWhile For Foreach Switch Case Break Continue Return Try
		Catch Global StaticVar Unset Goto Label ConstDecl FuncDecl ClassDecl Seq Null True False Int Float String Interp Shell
		Magic Name Const Var VarVar Dim Prop StaticProp ClassConst Array List Item Assign AssignRef AssignOp IncDec Binary Unary
		Ternary Match Arm Isset Empty InstanceOf Call MethodCall StaticCall New Arg Pipe Clone Closure Yield YieldFrom Throw
		Exit Print Include Eval`)
	opNames = strings.Fields(`none + - * / % ** . & | ^ << >> == != === !== < <= > >= <=> xor && || ??
		! neg pos ~ @ bool int float string array object unset void`)
	flagNames = strings.Fields(`ref spread nullsafe firstclass postfix once unqualified unbounded parens static abstract final
		readonly protected private protectedset privateset variadic arrow damaged interface trait enum`)
)

// printer writes a tree as S-expressions. With spans, it adds each one relative to base.
type printer struct {
	strings.Builder
	spans bool
	base  int32
	omit  Flags
}

func (p *printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func (p *printer) open(head string, flags Flags, span Span) {
	p.WriteString("(" + head)
	for bit, name := range flagNames {
		if flags&^p.omit&(1<<bit) != 0 {
			p.WriteString(":" + name)
		}
	}
	if p.spans {
		p.printf("@%d-%d", span.Start-p.base, span.End-p.base)
	}
}

func (p *printer) nodes(nodes ...*Node) {
	for _, n := range nodes {
		p.WriteByte(' ')
		p.node(n)
	}
}

func (p *printer) node(n *Node) {
	if n == nil {
		p.WriteByte('_')
		return
	}
	if !p.spans && n.Flags&^p.omit == 0 {
		switch n.Kind {
		case Var:
			p.WriteString("$" + n.Text)
			return
		case String:
			p.WriteString(strconv.QuoteToASCII(n.Text))
			return
		case Int:
			p.printf("%d", n.Decl.Int)
			return
		}
	}
	p.open(kindNames[n.Kind], n.Flags, n.Span)
	if n.Op != NoOp {
		p.WriteString(" " + opNames[n.Op])
	}
	if n.Text != "" {
		p.WriteString(" " + n.Text)
	}
	switch n.Kind {
	case Int, Break, Continue:
		p.printf(" %d", n.Decl.Int)
	case Float:
		p.printf(" %.17g", n.Decl.Float)
	case FuncDecl, Closure:
		p.function(n.Decl.Func)
	case ClassDecl:
		p.class(n.Decl.Class)
	}
	p.nodes(n.Kids...)
	p.WriteByte(')')
}

func (p *printer) types(declared, doc Type) {
	if declared.Text != "" {
		p.printf(" type=%s%v", declared.Text, declared.Names)
	}
	if doc.Names != nil {
		p.printf(" doc=%v", doc.Names)
	}
	if doc.Elements != nil {
		p.printf("of%v", doc.Elements)
	}
}

func (p *printer) function(f *Func) {
	if f == nil {
		return
	}
	p.WriteByte(' ')
	p.open("Func", f.Flags, f.Span)
	if f.Name != "" {
		p.WriteString(" " + f.Name)
	}
	if p.spans {
		p.printf("@%d-%d-%d", f.NameSpan.Start-p.base, f.NameSpan.End-p.base, f.ParamsEnd-p.base)
	}
	for _, param := range f.Params {
		p.WriteByte(' ')
		p.open("Param", param.Flags, param.Span)
		p.WriteString(" " + param.Name)
		if param.Promoted {
			p.WriteString(" promoted")
		}
		p.types(param.Type, param.Doc)
		p.nodes(param.Default)
		p.WriteByte(')')
	}
	p.nodes(f.Uses...)
	p.types(f.Returns, f.Doc)
	p.nodes(f.Body)
	p.WriteByte(')')
}

func (p *printer) class(c *Class) {
	p.WriteByte(' ')
	p.open("Class", c.Flags, c.Span)
	p.printf(" %q %q %v %v", c.Name, c.Parent, c.Interfaces, c.Traits)
	for _, rule := range c.Rules {
		p.printf(" %+v", rule)
	}
	for _, constant := range c.Consts {
		p.printf(" (%s %s", map[bool]string{false: "Const", true: "Case"}[constant.IsCase], constant.Name)
		p.nodes(constant.Value)
		p.WriteByte(')')
	}
	for _, property := range c.Props {
		p.WriteByte(' ')
		p.open("Property", property.Flags, property.Span)
		p.WriteString(" " + property.Name)
		if property.Promoted {
			p.WriteString(" promoted")
		}
		p.types(property.Type, property.Doc)
		p.nodes(property.Default)
		p.function(property.Get)
		p.function(property.Set)
		p.WriteByte(')')
	}
	for _, method := range c.Methods {
		p.function(method)
	}
	p.WriteByte(')')
}

// show prints a file, a statement to a line.
func show(file *File) string {
	var p printer
	for _, n := range file.Body {
		p.node(n)
		p.WriteByte('\n')
	}
	return p.String()
}
