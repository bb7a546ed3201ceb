package view

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// construct is a part of the language that older versions lack.
type construct struct {
	name  string
	since zend.Change
	isAt  func(n *syntax.Node, text []byte) bool
}

// constructs has first those that are values, since what a version would do with them matters most to a drawing.
var constructs = []construct{
	{"a closure", zend.ParsesClosures, ofKind(syntax.Closure)},
	{"$this in a closure", zend.BindsThis, func(n *syntax.Node, _ []byte) bool { return n.Kind == syntax.Closure && namesThis(n) }},
	{"a generator", zend.ParsesGenerators, ofKind(syntax.Yield, syntax.YieldFrom)},
	{"an enum", zend.ParsesEnums, classWith(func(c *syntax.Class) bool { return c.Flags&syntax.Enum != 0 })},
	{"a call with (...)", zend.ParsesFirstClassCallables, flagged(syntax.FirstClass)},
	{"an arrow function", zend.ParsesArrowFunctions, funcWith(func(f *syntax.Func) bool { return f.Flags&syntax.Arrow != 0 })},
	{"WeakReference", zend.HasWeakReference, naming("WeakReference")},
	{"WeakMap", zend.HasWeakMap, naming("WeakMap")},
	{"Fiber", zend.HasFibers, naming("Fiber")},

	{"the operator |>", zend.ParsesPipes, ofKind(syntax.Pipe)},
	{"a property hook", zend.ParsesHooks, propertyWith(func(p syntax.Property) bool { return p.Get != nil || p.Set != nil })},
	{"a readonly property", zend.ParsesReadonly, propertyWith(func(p syntax.Property) bool { return p.Flags&syntax.Readonly != 0 })},
	{"a promoted property", zend.ParsesPromotion, propertyWith(func(p syntax.Property) bool { return p.Promoted })},
	{"match", zend.ParsesMatch, ofKind(syntax.Match)},
	{"the operator ?->", zend.ParsesNullsafe, flagged(syntax.Nullsafe)},
	{"a typed property", zend.TypesProperties, propertyWith(func(p syntax.Property) bool { return p.Type.Text != "" })},
	{"the operator ??=", zend.ParsesCoalescingAssignment, operator(syntax.AssignOp, syntax.Coalesce)},
	{"the operator ??", zend.ParsesCoalescing, operator(syntax.Binary, syntax.Coalesce)},
	{"a return type", zend.ParsesReturnTypes, funcWith(func(f *syntax.Func) bool { return f.Returns.Text != "" })},
	{"an anonymous class", zend.ParsesAnonymousClasses, classWith(func(c *syntax.Class) bool { return c.Name == "" })},
	{"the operator ...", zend.ParsesSpread, flagged(syntax.Spread)},
	{"finally", zend.ParsesFinally, func(n *syntax.Node, _ []byte) bool { return n.Kind == syntax.Try && n.Kids[1] != nil }},
	{"a trait", zend.ParsesTraits, classWith(func(c *syntax.Class) bool { return c.Flags&syntax.Trait != 0 || c.Traits != nil })},
	{"an array written as []", zend.ParsesShortArrays, func(n *syntax.Node, text []byte) bool {
		return n.Kind == syntax.Array && text[n.Start] == '['
	}},
	{"a namespace", zend.ParsesNamespaces, classWith(func(c *syntax.Class) bool { return strings.Contains(c.Name, `\`) })},
}

// cannotRun says why the engine cannot run a file, or returns "" if it has none of those constructs.
func cannotRun(world interp.World, file *ir.File, tree *syntax.File) string {
	lacking := slices.DeleteFunc(slices.Clone(constructs), func(c construct) bool { return world.Engine.Has(c.since) })
	text, reason := world.Text(file), ""
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		if i := slices.IndexFunc(lacking, func(c construct) bool { return c.isAt(n, text) }); i >= 0 {
			reason = fmt.Sprintf("PHP %s cannot run this code: %s needs PHP %s.", world.Engine.Version(), lacking[i].name, lacking[i].since)
			lacking = lacking[:i]
		}
		if len(lacking) > 0 {
			n.EachChild(visit)
		}
	}
	for _, statement := range tree.Body {
		visit(statement)
	}
	return reason
}

type nodeTest = func(*syntax.Node, []byte) bool

func ofKind(kinds ...syntax.Kind) nodeTest {
	return func(n *syntax.Node, _ []byte) bool { return slices.Contains(kinds, n.Kind) }
}

func flagged(flag syntax.Flags) nodeTest {
	return func(n *syntax.Node, _ []byte) bool { return n.Flags&flag != 0 }
}

func operator(kind syntax.Kind, op syntax.Op) nodeTest {
	return func(n *syntax.Node, _ []byte) bool { return n.Kind == kind && n.Op == op }
}

func naming(class string) nodeTest {
	return func(n *syntax.Node, _ []byte) bool {
		return (n.Kind == syntax.New || n.Kind == syntax.StaticCall) &&
			n.Kids[0].Kind == syntax.Name && strings.EqualFold(n.Kids[0].Text, class)
	}
}

func classWith(test func(*syntax.Class) bool) nodeTest {
	return func(n *syntax.Node, _ []byte) bool { return n.Kind == syntax.ClassDecl && test(n.Decl.Class) }
}

func propertyWith(test func(syntax.Property) bool) nodeTest {
	return classWith(func(c *syntax.Class) bool { return slices.ContainsFunc(c.Props, test) })
}

func funcWith(test func(*syntax.Func) bool) nodeTest {
	return func(n *syntax.Node, _ []byte) bool {
		return n.Decl != nil && (n.Decl.Func != nil && test(n.Decl.Func) ||
			n.Decl.Class != nil && slices.ContainsFunc(n.Decl.Class.Methods, test))
	}
}

func namesThis(n *syntax.Node) bool {
	found := n.Kind == syntax.Var && n.Text == "this"
	n.EachChild(func(kid *syntax.Node) { found = found || kid.Kind != syntax.ClassDecl && namesThis(kid) })
	return found
}
