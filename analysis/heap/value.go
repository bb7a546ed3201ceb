// Package heap is the memory of one path through a program: cells, the slots that hold them, and
// what is not known about them. It knows nothing of PHP's syntax or of any one engine.
package heap

import (
	"math"
	"strings"
)

// ID names a cell. IDs are never reused in a run, so two paths that share an ID mean the same cell.
type ID int32

// Site names a moment of a run: an instruction and the calls that led to it. Later is larger.
type Site int32

// Joined is the Site of a slot whose value stands for the different values of several paths.
const Joined Site = -1

// Kind says which fields of a Value matter.
type Kind uint8

// The kinds of value.
const (
	Undef   Kind = iota
	Null         //
	False        //
	True         //
	Int          // N
	Float        // N holds the bits
	String       // S; ID is its cell when the string is counted
	Symbol       // an unknown value that is not counted: one of Types, told from others by N
	Pointer      // ID: an array, object, resource, frame, or unknown value that may be counted
	Ref          // ID: a cell with one slot; a reference, or in PHP 5 any zval container
	Weak         // N is the ID of a cell that this value does not hold
	Token        // N means something to the interpreter alone
	Literal      // N numbers a constant array of a compiled file
)

// Value is what a slot holds. It holds a cell exactly when ID is not zero.
type Value struct {
	Kind  Kind
	Types Types
	ID    ID
	N     int64
	S     string
}

// Types is a set of PHP types.
type Types uint16

// The types.
const (
	TNull Types = 1 << iota
	TFalse
	TTrue
	TInt
	TFloat
	TString
	TArray
	TObject
	TResource

	TBool      = TFalse | TTrue
	TNumber    = TInt | TFloat
	TScalar    = TNull | TBool | TNumber
	TContainer = TArray | TObject
	TAny       = TScalar | TString | TContainer | TResource
)

// Only reports whether t has no type outside of.
func (t Types) Only(of Types) bool { return t&^of == 0 }

// Nil is PHP's null.
var Nil = Value{Kind: Null}

// BoolValue returns true or false.
func BoolValue(b bool) Value {
	if b {
		return Value{Kind: True}
	}
	return Value{Kind: False}
}

// IntValue returns an integer.
func IntValue(n int64) Value { return Value{Kind: Int, N: n} }

// FloatValue returns a float.
func FloatValue(f float64) Value { return Value{Kind: Float, N: int64(math.Float64bits(f))} }

// Text returns a string that is not counted.
func Text(s string) Value { return Value{Kind: String, S: s} }

// To returns a pointer to a cell, without counting it.
func To(id ID) Value { return Value{Kind: Pointer, ID: id} }

// Number returns an Int or Float as a float.
func (v Value) Number() float64 {
	if v.Kind == Int {
		return float64(v.N)
	}
	return math.Float64frombits(uint64(v.N))
}

// Known reports whether v is a scalar or string whose content is known.
func (v Value) Known() bool { return v.Kind <= String }

// Slot is a place that holds a value.
type Slot struct {
	Value
	Made  Site
	Lent  bool // it keeps its cell alive here, but the engine does not count it
	Found bool // it was read from outside, not written on this path
}

// Loc is the address of a slot.
type Loc struct {
	Cell ID
	At   int32
}

// LastSymbol returns the number of the newest Symbol.
func (r *Run) LastSymbol() int64 { return r.symbols }

// PropertyName returns the name in the key of an object's slot, without what tells it from a private one of an ancestor.
func PropertyName(key string) string {
	name, _, _ := strings.Cut(key, "\x00")
	return name
}
