package ir

import (
	"encoding/binary"

	"github.com/golang/snappy"

	"zvalens/analysis/heap"
)

// Array is a constant array. It is kept packed: tables of data are much of a project, and few are ever read.
type Array struct {
	Len          int
	hasKeys      bool
	isCompressed bool
	packed       string
}

// NotInterned is the N of a one-character string in an Array that is counted all the same.
const NotInterned = 1

func appendPacked(packed []byte, v heap.Value) []byte {
	packed = binary.AppendVarint(append(packed, byte(v.Kind)), v.N)
	return append(binary.AppendUvarint(packed, uint64(len(v.S))), v.S...)
}

func (a *Array) pack(entries []byte) {
	const worthCompressing = 1024
	if a.isCompressed = len(entries) > worthCompressing; a.isCompressed {
		entries = snappy.Encode(nil, entries)
	}
	a.packed = string(entries)
}

func (a *Array) unpack() string {
	if !a.isCompressed {
		return a.packed
	}
	entries, err := snappy.Decode(nil, []byte(a.packed))
	if err != nil {
		panic(err) // it was encoded here
	}
	return string(entries)
}

// Entries returns the values, and their keys if any has one. An Undef key appends; a Literal value is another Array of the file.
func (a *Array) Entries() (keys, values []heap.Value) {
	text := a.unpack()
	packed, at := []byte(text), 0
	next := func() heap.Value {
		n, size := binary.Varint(packed[at+1:])
		length, lengthSize := binary.Uvarint(packed[at+1+size:])
		kind, start := heap.Kind(packed[at]), at+1+size+lengthSize
		at = start + int(length)
		return heap.Value{Kind: kind, N: n, S: text[start:at]}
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
