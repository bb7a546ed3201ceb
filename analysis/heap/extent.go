package heap

import (
	"math"
	"math/bits"
)

// An array or a string keeps its extent where an object keeps its number: in Handle, which a join forgets if the paths disagree.

// Form is how the entries of an array are stored.
type Form uint8

// The forms.
const (
	UnknownForm Form = iota
	Unallocated      // no entry has been added yet
	Packed           // by position
	Hash
)

// Table is the memory that an array has for its entries.
type Table struct {
	Form     Form
	Capacity int // a power of two
	Used     int // positions, with the gaps that removed entries have left
}

const (
	formBits, capacityBits = 2, 5
	usedShift              = formBits + capacityBits
	// MaxTable is the most positions that a Table can tell of.
	MaxTable = 1<<(32-usedShift) - 1
)

// Table returns how an array is stored. That of an Open one is known only if it is Measured.
func (c *Cell) Table() Table {
	if c.Types != TArray || c.Flags&(Open|Measured) == Open {
		return Table{}
	}
	packed := uint32(c.Handle)
	return Table{Form(packed & (1<<formBits - 1)), 1 << (packed >> formBits & (1<<capacityBits - 1)), int(packed >> usedShift)}
}

// SetTable records how an array is stored.
func (c *Cell) SetTable(t Table) {
	if c.Handle = 0; t.Form != UnknownForm && t.Used <= MaxTable {
		c.Handle = int32(uint32(t.Form) | uint32(bits.TrailingZeros(uint(t.Capacity)))<<formBits | uint32(t.Used)<<usedShift)
	}
}

// Room returns how many characters a string has memory for, if that is known.
func (c *Cell) Room() (characters int, known bool) {
	return int(c.Handle) - 1, c.Types == TString && c.Handle > 0
}

// SetRoom records the Room of a string. A negative one is not known.
func (c *Cell) SetRoom(characters int) {
	if c.Handle = 0; characters >= 0 && characters < math.MaxInt32 {
		c.Handle = int32(characters) + 1
	}
}
