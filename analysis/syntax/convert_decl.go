package syntax

import (
	"slices"
	"strings"

	"github.com/VKCOM/php-parser/pkg/ast"
	lexed "github.com/VKCOM/php-parser/pkg/token"
)

// funcParts is what the parser's four kinds of function have in common.
type funcParts struct {
	static, keyword *lexed.Token
	params, uses    []ast.Vertex
	open            *lexed.Token // the body's brace or arrow, or the semicolon in its place
	stmts           []ast.Vertex
	result          ast.Vertex // of an arrow function
	last            *lexed.Token
}

// prefix is what the outline hid before a name: modifiers, a type, & and ....
type prefix struct {
	first, typeStart int
	flags            Flags
	hasModifier      bool
}

func (c *converter) prefixOf(i int) prefix {
	var p prefix
	if c.tokens[i-1].kind == tEllipsis {
		p.flags |= Variadic
		i--
	}
	if c.tokens[i-1].kind == '&' {
		p.flags |= ByRef
		i--
	}
	for c.tokens[i-1].role == typeRole {
		i--
	}
	p.typeStart = i
	p.first, p.flags = c.modifiers(i, p.flags)
	p.hasModifier = p.first < i
	return p
}

// modifiers adds those before token i to flags, and returns the first of them.
func (c *converter) modifiers(i int, flags Flags) (int, Flags) {
	for ; c.tokens[i-1].role == modifierRole; i-- {
		flags |= c.tokens[i-1].kind.flags()
	}
	return i, flags
}

func (c *converter) closure(v ast.Vertex) *Func {
	if v, ok := v.(*ast.ExprArrowFunction); ok {
		return c.function(funcParts{static: v.StaticTkn, keyword: v.FnTkn, params: v.Params, open: v.DoubleArrowTkn, result: v.Expr}, nil)
	}
	f := v.(*ast.ExprClosure)
	return c.function(funcParts{f.StaticTkn, f.FunctionTkn, f.Params, f.Uses, f.OpenCurlyBracketTkn, f.Stmts, nil, f.CloseCurlyBracketTkn}, nil)
}

// function converts any function but leaves its name to the caller. Promoted properties go to class.
func (c *converter) function(parts funcParts, class *Class) *Func {
	f := &Func{}
	c.functions++
	keyword, open := c.index(parts.keyword), c.index(parts.open)
	var first int
	name := keyword
	if c.tokens[keyword].kind == tName { // a hook
		p := c.prefixOf(keyword)
		first, f.Flags = p.first, p.flags
	} else {
		first, f.Flags = c.modifiers(keyword, 0)
		next := keyword + 1
		if c.tokens[next].kind == '&' {
			f.Flags |= ByRef
			next++
		}
		if c.tokens[next].kind.isWord() {
			name = next
		}
	}
	if parts.static != nil {
		first, f.Flags = c.index(parts.static), f.Flags|Static
	}
	f.Start, f.NameSpan, f.ParamsEnd = c.tokens[first].Start, c.tokens[name].Span, c.tokens[name].End
	for i := name + 1; i < open; i++ {
		if c.tokens[i].kind == '(' && c.tokens[i].mate != 0 {
			f.ParamsEnd = c.tokens[c.tokens[i].mate].End
			break
		}
	}

	f.Attributes = c.attributesBefore(first)

	doc, outer := c.docBefore(first, name), len(c.templates)
	c.declareTemplates(doc)
	var space [8]docTag
	tags := c.docTags(space[:0], doc)
	f.Doc = docType(tags, 'r', "")
	f.Returns = c.declaredType(c.prefixOf(open).typeStart)
	if len(parts.params) > 0 {
		f.Params = make([]Param, len(parts.params))
	}
	for i, v := range parts.params {
		f.Params[i] = c.parameter(v.(*ast.Parameter), tags, class)
	}
	for _, v := range parts.uses {
		use := v.(*ast.ExprClosureUse)
		n := c.expr(use.Var)
		if use.AmpersandTkn != nil {
			n.Flags = ByRef
		}
		f.Uses = append(f.Uses, n)
	}
	switch {
	case parts.result != nil:
		span := c.span(parts.result)
		f.Body = c.bare(c.node(Return, span, c.expr(parts.result)))
		f.End, f.Flags = span.End, f.Flags|Arrow
	case c.tokens[open].role == knownRole:
		f.Body = c.knownBlock(c.tokens[open].Start)
		f.End = f.Body.End
	case c.tokens[open].kind == '{':
		f.Body = c.block(c.between(parts.open, parts.last), parts.stmts)
		f.End = f.Body.End
	default:
		f.End = c.tokens[open].End
	}
	f.Flags |= c.damage(f.Span)
	if c.functions--; c.functions == 0 && name != keyword && f.Body != nil && f.Flags&Damaged == 0 {
		c.file.bodies = append(c.file.bodies, knownBody{f.Body.Span, f.Body, c.context()})
	}
	c.templates = c.templates[:outer]
	return f
}

func (c *converter) parameter(v *ast.Parameter, tags []docTag, class *Class) Param {
	name := c.first(v.Var)
	p := c.prefixOf(name)
	property := c.property(name, p, v.DefaultValue)
	param := Param{
		Span: property.Span, Name: property.Name, Flags: p.flags & (ByRef | Variadic),
		Type: property.Type, Doc: docType(tags, 'p', property.Name), Default: property.Default,
	}
	if slices.ContainsFunc(c.attributesBefore(p.first), func(a Attribute) bool { return strings.EqualFold(a.Name, "SensitiveParameter") }) {
		param.Flags |= Sensitive
	}
	if class != nil && (p.hasModifier || property.Get != nil || property.Set != nil) {
		param.Promoted, property.Promoted, property.Default = true, true, nil
		if property.Doc = docType(c.docTags(nil, c.docBefore(p.first, name)), 'v', property.Name); property.Doc.Names == nil {
			property.Doc = param.Doc
		}
		class.Props = append(class.Props, property)
	}
	return param
}

// property converts what outline.variable wrote.
func (c *converter) property(name int, p prefix, value ast.Vertex) Property {
	property := Property{
		Span: c.through(p.first, name), Name: c.intern(c.text.of(c.tokens[name].Span)[1:]),
		Flags: p.flags &^ (ByRef | Variadic), Type: c.declaredType(p.typeStart),
	}
	if value == nil {
		return property
	}
	property.End = c.span(value).End
	hooks, ok := value.(*ast.ExprArray)
	if !ok || c.tokens[c.index(hooks.OpenBracketTkn)].kind != '{' {
		property.Default = c.expr(value)
		return property
	}
	for i, item := range hooks.Items {
		switch value := item.(*ast.ExprArrayItem).Val; {
		case value == nil:
		case i == 0 && c.tokens[name+1].kind == '=':
			property.Default = c.expr(value)
		case c.tokens[c.first(value)].kind == tBad:
			property.Flags |= Damaged
		default:
			c.hook(&property, value)
		}
	}
	return property
}

func (c *converter) hook(property *Property, v ast.Vertex) {
	c.enter()
	f := c.closure(v)
	c.depth--
	short := f.Flags&Arrow != 0
	f.Flags &^= Arrow
	if isFolded(c.text.of(f.NameSpan), "get") {
		f.Name, f.Returns, property.Get = "get", property.Type, f
		return
	}
	f.Name, property.Set = "set", f
	if len(f.Params) == 0 {
		f.Params = []Param{{Span: f.NameSpan, Name: "value", Type: property.Type}}
	}
	if short {
		statement := f.Body.Kids[0]
		at := Span{statement.Start, statement.Start}
		place := c.node(Prop, at, c.named(Var, at, []byte("this")), c.named(String, at, []byte(property.Name)))
		statement.Kind, statement.Kids[0] = ExprStmt, c.node(Assign, statement.Span, place, statement.Kids[0])
	}
}

// classParts is what the parser's four kinds of class have in common.
type classParts struct {
	flags        Flags
	keyword      *lexed.Token
	name, parent ast.Vertex
	interfaces   []ast.Vertex
	open         *lexed.Token
	members      []ast.Vertex
}

func (c *converter) class(parts classParts) *Node {
	keyword, open := c.index(parts.keyword), c.tokens[c.index(parts.open)]
	first, flags := c.modifiers(keyword, parts.flags)
	class := &Class{
		Span: c.through(first, int(open.mate)), NameSpan: c.tokens[keyword].Span, Flags: flags,
		Parent: c.className(parts.parent), Interfaces: c.classNames(parts.interfaces), Attributes: c.attributesBefore(first),
	}
	if parts.name != nil {
		class.Name, class.NameSpan = c.declaredName(c.spelling(parts.name)), c.span(parts.name)
	}
	if open.role == damagedRole {
		class.Flags |= Damaged
	}
	outer := len(c.templates)
	c.declareTemplates(c.docBefore(first, keyword))
	for _, v := range parts.members {
		c.member(class, v)
	}
	c.templates = c.templates[:outer]
	return c.declare(ClassDecl, class.Span, Decl{Class: class})
}

func (c *converter) member(class *Class, v ast.Vertex) {
	switch v := v.(type) {
	case *ast.StmtClassMethod:
		parts := funcParts{keyword: v.FunctionTkn, params: v.Params}
		if body, ok := v.Stmt.(*ast.StmtStmtList); ok {
			parts.open, parts.stmts, parts.last = body.OpenCurlyBracketTkn, body.Stmts, body.CloseCurlyBracketTkn
		} else {
			parts.open = v.Stmt.(*ast.StmtNop).SemiColonTkn
		}
		f := c.function(parts, class)
		f.Name = c.intern(c.text.of(f.NameSpan))
		class.Methods = append(class.Methods, f)
	case *ast.StmtPropertyList:
		leader := c.first(v.Props[0])
		p := c.prefixOf(leader)
		tags := c.docTags(nil, c.docBefore(p.first, leader))
		for _, item := range v.Props {
			name := c.first(item)
			property := c.property(name, p, item.(*ast.StmtProperty).Expr)
			if name != leader {
				property.Start = c.tokens[name].Start
			}
			property.Doc = docType(tags, 'v', property.Name)
			class.Flags |= property.Flags & Damaged
			class.Props = append(class.Props, property)
		}
	case *ast.StmtClassConstList:
		for _, item := range v.Consts {
			item := item.(*ast.StmtConstant)
			class.Consts = append(class.Consts, ClassConstant{Name: c.intern(c.spelling(item.Name)), Value: c.expr(item.Expr)})
		}
	case *ast.EnumCase:
		class.Consts = append(class.Consts, ClassConstant{Name: c.intern(c.spelling(v.Name)), Value: c.expr(v.Expr), IsCase: true})
	case *ast.StmtTraitUse:
		class.Traits = append(class.Traits, c.classNames(v.Traits)...)
		for _, rule := range v.Adaptations {
			class.Rules = append(class.Rules, c.traitRule(rule))
		}
	}
}

func (c *converter) traitRule(v ast.Vertex) TraitRule {
	if v, ok := v.(*ast.StmtTraitUsePrecedence); ok {
		return TraitRule{Trait: c.className(v.Trait), Method: c.intern(c.spelling(v.Method)), InsteadOf: c.classNames(v.Insteadof)}
	}
	alias := v.(*ast.StmtTraitUseAlias)
	rule := TraitRule{Trait: c.className(alias.Trait), Method: c.intern(c.spelling(alias.Method))}
	if alias.Alias != nil {
		rule.Alias = c.intern(c.spelling(alias.Alias))
	}
	if alias.Modifier != nil {
		kind := c.tokens[c.first(alias.Modifier)].kind
		rule.Flags, rule.SetsVisibility = kind.flags(), kind.isVisibility()
	}
	return rule
}
