package session

import (
	"slices"
	"unicode/utf16"
)

// offsets has the byte offset of each UTF-16 unit of a text, and of its end. The page counts in those units.
type offsets []int32

func newOffsets(text []byte) offsets {
	all := make(offsets, 0, len(text)+1)
	for at, r := range string(text) {
		for range utf16.RuneLen(r) {
			all = append(all, int32(at))
		}
	}
	return append(all, int32(len(text)))
}

func (o offsets) toBytes(units int) int { return int(o[min(max(units, 0), len(o)-1)]) }

func (o offsets) toUnits(bytes int) int {
	units, _ := slices.BinarySearch(o, int32(bytes))
	return min(units, len(o)-1)
}
