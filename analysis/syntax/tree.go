// Package syntax turns the bytes of a PHP file into a tree, whatever state the file is in.
// It is the only importer of the parser. Offsets are bytes into the user's own text, and
// names are resolved: fully qualified, in the letter case written, with no leading backslash.
package syntax

// Span is a half-open range of byte offsets.
type Span struct{ Start, End int32 }

// File is one parsed file.
type File struct {
	Body        []*Node   // top-level statements, with namespace blocks flattened
	Problems    []Problem // parts that could not be read; empty for valid PHP
	Refusal     string    // why the whole file was not read: a limit, UTF-16, binary data
	NotText     bool      // the cause is its bytes, and not a limit
	StrictTypes bool

	bodies knownBodies  // for Reparse
	blocks []*nodeBlock // for Recycle
}

// Problem is a part of a file that could not be read.
type Problem struct {
	Span
	Message string
}

// Node is a statement or an expression. Kind says what Text and Kids mean.
// A statement's span includes its semicolon. Parentheses leave no node.
type Node struct {
	Kind  Kind
	Op    Op
	Flags Flags
	Span
	Text string
	Kids []*Node
	Decl *Decl
}

// Decl is what a few kinds of node carry besides their children.
type Decl struct {
	Func  *Func
	Class *Class
	Int   int64
	Float float64
}

// Kind is the kind of a Node. In the comments, [a, b?] lists Kids, and ? marks one that may be nil.
type Kind uint8

// The kinds of node.
const (
	// Bad is a statement or expression that could not be read. Its Kids are a Var for each variable
	// named in it. It has the Unbounded flag when text that belongs to the block may be missing.
	Bad Kind = iota

	Block     // [statement...]; also the body of declare. Inline HTML and empty statements leave no node.
	ExprStmt  // [expr]; a throw statement is an ExprStmt of Throw
	Echo      // [expr...]
	If        // [cond, Block, Block?]; elseif is an If alone in the else Block
	While     // [cond, Block]
	DoWhile   // [cond, Block]
	For       // [Seq, Seq, Seq, Block]
	Foreach   // [subject, key?, value, Block]; ByRef; value may be a List
	Switch    // [subject, Case...]
	Case      // [test?, Block]
	Break     // Decl.Int levels, at least 1
	Continue  // Decl.Int levels, at least 1
	Return    // [expr?]
	Try       // [Block, finally Block?, Catch...]
	Catch     // [Var?, Block, Name...]
	Global    // [Var or VarVar...]
	StaticVar // [Item...], each [Var, initial?]
	Unset     // [place...]
	Goto      // Text
	Label     // Text
	ConstDecl // [Item...], each [Name, value]
	FuncDecl  // Decl.Func
	ClassDecl // Decl.Class

	Seq        // [expr...]
	Null       // null, true and false, in any letter case, are not Const nodes
	True       //
	False      //
	Int        // Decl.Int
	Float      // Decl.Float
	String     // Text, with escapes and heredoc indentation decoded
	Interp     // [String or expr...], a string or heredoc with at least one expr
	Shell      // [String or expr...]
	Magic      // Text in upper case, such as __DIR__; __NAMESPACE__ becomes a String
	Name       // Text: a class; self, static and parent are in lower case
	Const      // Text; with Unqualified, the last segment is the global fallback
	Var        // Text without the dollar sign
	VarVar     // [name]
	Dim        // [base, key?]
	Prop       // [object, name]; a plain name is a String; Nullsafe
	StaticProp // [class, name]; class is a Name or an expr; a plain name is a String
	ClassConst // [class, name]; ::class is the String "class"
	Array      // [Item...]
	List       // [Item?...], a destructuring target in either spelling, nested ones too
	Item       // [key?, value]; ByRef, Spread
	Assign     // [target, value]
	AssignRef  // [target, source]
	AssignOp   // [target, value]; Op, which may be Coalesce
	IncDec     // [target]; Op is Add or Sub; Postfix
	Binary     // [left, right]; Op
	Unary      // [operand]; Op, a cast included
	Ternary    // [cond, then?, else]
	Match      // [subject, Arm...]
	Arm        // [result, test...]; the default arm has no test
	Isset      // [expr...]
	Empty      // [expr]
	InstanceOf // [expr, class]
	Call       // [callee, Arg...]; a function's name is a Const; FirstClass
	MethodCall // [object, name, Arg...]; Nullsafe, FirstClass
	StaticCall // [class, name, Arg...]; FirstClass
	New        // [class, Arg...]; an anonymous class is a ClassDecl
	Arg        // [value?]; Text is its name, if it has one; Spread; ByRef in PHP 5; no value means the placeholder ? (or ... with Spread)
	Pipe       // [value, callable]
	Clone      // [object, properties?]
	Closure    // Decl.Func, arrow functions too
	Yield      // [key?, value?]
	YieldFrom  // [expr]
	Throw      // [expr]
	Exit       // [expr?]
	Print      // [expr]
	Include    // [path]; Once
	Eval       // [code]
)

// Op is an operator.
type Op uint8

// The operators. And and Or stand for both of their spellings.
const (
	NoOp Op = iota
	Add
	Sub
	Mul
	Div
	Mod
	Pow
	Concat
	BitAnd
	BitOr
	BitXor
	ShiftLeft
	ShiftRight
	Equal
	NotEqual
	Identical
	NotIdentical
	Less
	LessEqual
	Greater
	GreaterEqual
	Spaceship
	Xor
	And
	Or
	Coalesce

	Not
	Negate
	Plus
	BitNot
	Silence
	ToBool
	ToInt
	ToFloat
	ToString
	ToArray
	ToObject
	ToUnset
	ToVoid
)

// Flags qualify a node or a declaration.
type Flags uint32

// The flags. A member with neither Protected nor Private is public.
const (
	ByRef Flags = 1 << iota
	Spread
	Nullsafe
	FirstClass
	Postfix
	Once
	Unqualified   // a function or constant name that falls back to the global namespace
	Unbounded     // see Bad
	Parenthesized // the expression was written in parentheses
	Static
	Abstract
	Final
	Readonly
	Protected
	Private
	ProtectedSet
	PrivateSet
	Variadic
	Arrow
	Damaged // on a Func or Class: its own text had to be repaired, or a part of it was skipped
	Interface
	Trait
	Enum
	Sensitive // a parameter with the attribute SensitiveParameter
	Decoded   // a string that the engine's scanner makes anew even if it is short: one with escapes, or a nowdoc
	Worded    // and, or or xor, which bind less tightly than an assignment
	Bare      // a Block with neither braces nor a colon, which has room for no second statement
)

// Type is a declared type, or one read from PHPDoc. The zero Type says nothing.
type Type struct {
	// Names are the alternatives, intersections flattened. Built-in types are in lower case and
	// canonical (int, bool, array; list<T> and T[] are array), and ?T adds "null".
	Names []string
	// Elements are the alternatives for the elements of T[], list<T>, array<K, T> and iterable<T>.
	Elements []string
	Keys     KeyKind // of those elements
	// Text is the declaration as PHP's reflection prints it. It is empty for PHPDoc.
	Text string
}

// KeyKind is what PHPDoc says of an array's keys.
type KeyKind uint8

// The kinds of key.
const (
	AnyKeys KeyKind = iota
	IntKeys         // list<T> and array<int, T>
	OtherKeys
)

// Func is a function, method, closure or property hook.
type Func struct {
	Span              // from the first modifier or keyword, after any attributes
	Name       string // qualified for a function, empty for a closure, "get" or "set" for a hook
	NameSpan   Span   // the keyword function or fn for a closure
	Flags      Flags  // ByRef when it returns by reference
	Params     []Param
	ParamsEnd  int32 // past the parenthesis that ends them
	Attributes []Attribute
	Uses       []*Node // a Var for each capture; ByRef
	Returns    Type
	Doc        Type  // from @return
	Body       *Node // a Block, or nil if abstract; an arrow function or `get => x` has one Return, spanning x
}

// Attribute is one attribute of a declaration.
type Attribute struct {
	Name string
	Args *Node // an Array, in which a named argument has its name for a key; what is no literal or class constant is Null
}

// Param is a parameter. A set hook that declares none is given $value.
type Param struct {
	Span
	Name     string
	Flags    Flags // ByRef, Variadic, Sensitive
	Type     Type
	Doc      Type // from @param
	Default  *Node
	Promoted bool // its property is also in Class.Props, in the constructor's place
}

// Class is a class, interface, trait or enum.
type Class struct {
	Span
	Name       string // empty when anonymous
	NameSpan   Span
	Flags      Flags
	Parent     string
	Interfaces []string // for an interface, those it extends
	Traits     []string
	Rules      []TraitRule
	Consts     []ClassConstant
	Props      []Property
	Methods    []*Func
	Attributes []Attribute
}

// TraitRule is `Trait::Method insteadof InsteadOf` or `Trait::Method as Flags Alias`.
type TraitRule struct {
	Trait, Method, Alias string
	InsteadOf            []string
	Flags                Flags
	SetsVisibility       bool
}

// ClassConstant is a constant or an enum case. Value is nil for a case with no backing value.
type ClassConstant struct {
	Name   string
	Value  *Node
	IsCase bool
}

// Property is a declared or promoted property.
type Property struct {
	Span
	Name     string
	Flags    Flags
	Type     Type
	Doc      Type // from @var, or the constructor's @param when promoted
	Default  *Node
	Promoted bool
	Get, Set *Func // `set => x` has the body `$this->Name = x;`
}
