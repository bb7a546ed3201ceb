// Package ir lowers a syntax tree to instructions much like the engine's own, so that temporaries
// hold values where the engine's do. It holds no pointer into the tree.
package ir

import "math"

// Operand is a slot of the frame or, when negative, a constant of the file. An instruction
// consumes the temporaries that it reads, unless it says otherwise.
type Operand = int32

// None is the operand that is not there.
const None Operand = math.MinInt32

// The first slots of every frame. Variables follow, then temporaries.
const (
	ThisSlot    = iota
	ClosureSlot // the closure that is running
	TableSlot   // variables that the code does not name
	ArgsSlot    // arguments that no parameter holds
	FirstVar
)

// Instr is one instruction. A is its result, unless the Op says otherwise.
type Instr struct {
	Op      Op
	X       uint8
	Len     uint16 // with Pos, the source text of a place, a call or a new
	A, B, C Operand
	Pos     int32
}

// Op is an operation.
type Op uint8

// The operations. A place is the root C followed by step instructions. A class operand is a
// value, or a constant whose name is followed by the same name in lower case; so is a callee's name.
const (
	Label      Op = iota // paths meet here
	Stmt                 // the statement from Pos to A has just run; X is a StmtKind
	Move                 // A = B
	Free                 // B
	Jump                 // to C
	Loop                 // back to C
	JumpIf               // to C if B's truth is X&WhenTrue; with Keep, B stays
	JumpNull             // to C if B's being null is X&WhenTrue; B stays
	JumpPassed           // to C if parameter B was passed
	Binary               // A = B X C
	Same                 // A = B X C, where B stays: a test of switch or match
	Unary                // A = X B
	Rope                 // A = the C temporaries from B, joined
	Read                 // A = place; Quiet, Keep
	Isset                // A = isset(place)
	Assign               // A = place = B; Keep is not allowed
	Modify               // A = place X= B; without B it is ++ or --; X may have Post
	Bind                 // A = place =& B
	MakeRef              // A = &place; Keep
	Unset                // place
	Send                 // A = place, by reference if the callee in B asks
	NewArray             // A = []
	AddElement           // A[C] = B; Spread
	Vague                // the compiler may have folded A, or not; with FractionalKey or NullKey, into any constant B
	Constant             // A = the constant B, or else C
	Define               // const B = C
	ClassConst           // A = B::C; InDefault
	InstanceOf           // A = B instanceof C; Keep
	InitCall             // A, A+1 = the function named B, or else C
	InitValue            // A, A+1 = the callable B
	InitMethod           // A, A+1 = B->C
	InitStatic           // A, A+1 = B::C
	InitNew              // A = new B, and A+1, A+2 = its constructor
	Call                 // A = the callee in B, given the C temporaries from B+2; WantRef, Shaped, AsClosure, AsArgument
	ArgShape             // after a Shaped Call, one for each argument, and before a named Send: name B; Hole, or Spread of variable C
	Closure              // A = a closure of Funcs[B]
	Clone                // A = clone(B, C)
	IterInit             // A, A+1 = an iteration over B; WantRef
	IterNext             // A = the next value of B, and with WithKey A+1 = its key; or jump to C
	Global               // variable B = &$GLOBALS[C]
	Static               // variable B = &the static that Inits[C] initialises
	Echo                 // B
	Return               // B
	Throw                // B
	Yield                // A = yield C => B
	YieldFrom            // A = yield from B
	Include              // A = include B; Once
	Exit                 // B
	Unknown              // A = code that cannot be followed; it may change variable B, or all with Unbounded

	StepDim    // [B]
	StepProp   // ->B
	StepStatic // B::$C, with no root
	StepVar    // $$B, with no root
	StepGlobal // $GLOBALS[B], with no root
)

// IsStep reports whether op continues a place.
func (op Op) IsStep() bool { return op >= StepDim }

// The bits of X. Each Op names those that it takes.
const (
	WhenTrue = 1 << iota
	Keep
	Quiet
	WantRef
	WithKey
	Spread
	Shaped
	AsClosure

	Post       = 1 << 7
	AsArgument = Quiet // the Call is an argument of another, which may take its reference
	Hole       = 1
	IntoItself = 2 // the Move of $a in $a[k] ??= $a, which PHP 7.4 lacks
	Chained    = 1 // the exception in C becomes the previous one of that thrown
	Returning  = 1 // the Move of variable C before finally blocks, and its Return; PHP 5 reads it after them
	Once       = 1
	Unbounded  = 1
	Evaluated  = 2
	InDefault  = 1 // of a parameter, where the compiler leaves constants as they are written

	// Keys that later versions deprecate. Those build the array at run time, so as to say so.
	FractionalKey = 1
	NullKey       = 2
)

// StartsLoop is the X of the Label at the top of a loop statement, which is the only way into it.
const StartsLoop = 1

// StmtKind is the X of a Stmt.
const (
	Simple  = iota
	Head    // the condition or header of a compound statement
	Leaving // return or throw, before the function is left
)
