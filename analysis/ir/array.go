package ir

import (
	"encoding/binary"

	"zvalens/analysis/heap"
)

// Array is a constant array. It is kept packed: tables of data are much of a project, and few are ever read.
type Array struct {
	Len     int
	hasKeys bool
	packed  string
}

// NotInterned is the N of a one-character string in an Array that is counted all the same.
const NotInterned = 1

func appendPacked(packed []byte, v heap.Value) []byte {
	packed = binary.AppendVarint(append(packed, byte(v.Kind)), v.N)
	return append(binary.AppendUvarint(packed, uint64(len(v.S))), v.S...)
}

// Entries returns the values, and their keys if any has one. An Undef key appends; a Literal value is another Array of the file.
func (a *Array) Entries() (keys, values []heap.Value) {
	packed, at := []byte(a.packed), 0
	next := func() heap.Value {
		n, size := binary.Varint(packed[at+1:])
		length, lengthSize := binary.Uvarint(packed[at+1+size:])
		kind, start := heap.Kind(packed[at]), at+1+size+lengthSize
		at = start + int(length)
		return heap.Value{Kind: kind, N: n, S: a.packed[start:at]}
	}
	if values = make([]heap.Value, a.Len); a.hasKeys {
		keys = make([]heap.Value, a.Len)
	}
	for i := range values {
		if key := next(); a.hasKeys {
			keys[i] = key
		}
		values[i] = next()
	}
	return keys, values
}
