package ir

import (
	"strings"
	"sync"
	"sync/atomic"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// File is a compiled file. Nothing in it changes once Compile returns.
type File struct {
	Path     string
	Link     Link
	Owner    any // whatever keeps its text
	Main     *Func
	Funcs    []*Func // every body, closures and methods too; Main is first
	Named    []*Func // the functions that are called by name
	Classes  []*Class
	Consts   []heap.Value
	Arrays   []Array
	Inits    []Init
	Defines  []Const
	Includes []string // all that its includes of constant names may mean, were it the script
	Unbinds  []string // the globals that it unsets or binds through $GLOBALS; "" for any
	Strict   bool

	inlined struct {
		once  sync.Once
		names map[string]bool
	}
}

// Init is a constant expression: a value, or else code that returns one. The zero Init is absent.
type Init struct {
	Value heap.Value
	Code  *Func
}

// Attribute is one attribute of a class or a function.
type Attribute struct {
	Key  string // its class, in lower case
	Args Init   // an array, in which a named argument has its name for a key
}

// Const is a constant or an enum case.
type Const struct {
	Name   string
	Init   Init
	IsCase bool
	End    int32
}

// Func is the code of a function, method, closure, hook, file or constant expression.
type Func struct {
	File  *File
	Class *Class // where it is written, if in a class
	Outer *Func  // where a closure is written
	Name  string
	ID    uint64 // the same after an edit that leaves it its name; zero for a constant expression, or in a file with no path
	syntax.Span
	NameSpan   syntax.Span
	BodyStart  int32
	Flags      syntax.Flags
	Traits     Traits
	Slots      int32
	Vars       []string // from FirstVar; parameters first
	Params     []Param
	Captures   []Capture
	Lasting    []Operand // the variables that it declares static or global
	Returns    *Type
	Code       []Instr // nil if abstract
	Guards     []Guard
	Attributes []Attribute

	note  note
	fates atomic.Pointer[[]Fate]
}

// Traits say what a function's own code does.
type Traits uint16

// The traits.
const (
	IsGenerator  Traits = 1 << iota
	IsScript            // the top level of a file
	IsHook              //
	TooLarge            // it has no usable code
	StoresValue         // it puts what may be an object, array or reference in a property, element or reference
	ClearsValue         // it overwrites or unsets a property or element
	WritesArray         // it writes to an element
	MakesCalls          // it calls, or uses new
	HasLoop             //
	ReturnsValue        // it returns what may be an object or array
	UsesThis            // it, or a closure in it, names $this
	DynamicScope        // it reaches variables or methods in ways that need $this or its scope
)

// Param is a parameter. Its slot is FirstVar plus its position.
type Param struct {
	Type            *Type
	ByRef, Variadic bool
	Optional        bool
	Sensitive       bool // a trace holds it inside a SensitiveParameterValue
}

// Capture copies or binds a variable of the enclosing function into a closure.
type Capture struct {
	Outer, Inner Operand
	ByRef        bool
}

// Guard says where an exception goes for the instructions from From up to the next Guard.
type Guard struct {
	Catches []string // the classes that the handler runs code for, in lower case
	From    int32
	Handler int32   // -1 for the caller
	Temp    Operand // receives the exception; later temporaries are released
}

// GuardAt returns the Guard in force at an instruction.
func (f *Func) GuardAt(pc int32) Guard {
	for i := len(f.Guards) - 1; i >= 0; i-- {
		if f.Guards[i].From <= pc {
			return f.Guards[i]
		}
	}
	return Guard{Handler: -1}
}

// IsConstructor reports whether f is __construct.
func (f *Func) IsConstructor() bool {
	return f.Outer == nil && strings.EqualFold(f.Name, "__construct")
}

// IsStatic reports whether f runs without $this.
func (f *Func) IsStatic() bool {
	return f.Flags&syntax.Static != 0 || f.Outer != nil && f.Outer.IsStatic()
}

// FirstTemp returns the slot of the first temporary.
func (f *Func) FirstTemp() Operand { return FirstVar + Operand(len(f.Vars)) }

// SlotOf returns the slot of a variable, or None.
func (f *Func) SlotOf(name string) Operand {
	if name == "this" {
		return ThisSlot
	}
	for i, v := range f.Vars {
		if v == name {
			return FirstVar + Operand(i)
		}
	}
	return None
}

// VarName returns the name of the variable in a slot, without the dollar sign, or "".
func (f *Func) VarName(slot Operand) string {
	switch {
	case slot == ThisSlot:
		return "this"
	case slot >= FirstVar && slot < f.FirstTemp():
		return f.Vars[slot-FirstVar]
	default:
		return ""
	}
}

// Const returns the value of a negative operand.
func (f *Func) Const(o Operand) heap.Value { return f.File.Consts[-1-o] }

// Lower returns the lower-case form of a constant that names a class or a callee.
func (f *Func) Lower(o Operand) string { return f.File.Consts[-o].S }

// IsConst reports whether an operand is a constant.
func IsConst(o Operand) bool { return o < 0 && o != None }

// Steps returns the steps of the place that the instruction at pc starts.
func (f *Func) Steps(pc int32) []Instr {
	end := pc + 1
	for f.Code[end].Op.IsStep() {
		end++
	}
	return f.Code[pc+1 : end]
}

// Class is a class, interface, trait or enum as it is written.
type Class struct {
	File       *File
	Name, Key  string // Key is the name in lower case; an anonymous class has a unique one
	Flags      syntax.Flags
	End        int32
	TopLevel   bool   // it is declared whenever its file runs
	Parent     string // in lower case, as are Interfaces and Traits
	Interfaces []string
	Traits     []string
	Rules      []syntax.TraitRule
	Attributes []Attribute
	Consts     []Const
	Props      []Property
	Methods    []*Func
	Keys       []string         // the names of Methods in lower case
	Stored     map[string]*Type // what its methods put in its own properties; nil where they disagree

	note note
}

// Property is a declared property.
type Property struct {
	syntax.Span
	Name     string
	Flags    syntax.Flags
	Type     *Type
	Default  Init
	Get, Set *Func
	Virtual  bool // its hooks never touch a stored value
}

// Type is what a declaration and its PHPDoc say. A nil *Type says nothing.
type Type struct {
	Mask   heap.Types // what the engine enforces
	Likely heap.Types
	IsList bool   // by its PHPDoc
	Hinted bool   // Class is not enforced
	Class  string // in lower case; empty unless exactly one class is named
	Elem   string
	Text   string
}

// MayHold reports whether a value of the type is expected to be an object or an array.
func (t *Type) MayHold() bool {
	return t == nil || t.Mask&heap.TContainer != 0 && (t.Likely == 0 || t.Likely&heap.TContainer != 0)
}

var builtinTypes = map[string]heap.Types{
	"null": heap.TNull, "void": heap.TNull, "never": heap.TNull, "bool": heap.TBool, "false": heap.TFalse,
	"true": heap.TTrue, "int": heap.TInt, "float": heap.TFloat, "string": heap.TString, "array": heap.TArray,
	"object": heap.TObject, "iterable": heap.TContainer, "callable": heap.TContainer | heap.TString,
	"mixed": heap.TAny, "resource": heap.TResource,
}

// TypeOf reads a list of alternatives. It returns the one class among them, if there is just one.
func TypeOf(names []string) (mask heap.Types, class string) {
	classes := 0
	for _, name := range names {
		if t, ok := builtinTypes[name]; ok {
			mask |= t
			classes += 2 * min(int(t&heap.TObject), 1)
		} else {
			mask, class = mask|heap.TObject, name
			classes++
		}
	}
	if classes != 1 {
		return mask, ""
	}
	return mask, strings.ToLower(class)
}
