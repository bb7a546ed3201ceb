package zend

import (
	"slices"

	"zvalens/analysis/heap"
)

// This file has the bytes that a 64-bit engine takes for each of its structures, as memory_get_usage() counts them.

const (
	zvalBytes      = 16
	bucketBytes    = 32
	hashBytes      = 8 // the two links that a hash keeps for each bucket
	arrayBytes     = 56
	objectBytes    = 40 // before its properties
	referenceBytes = 32
	pageBytes      = 4096
)

// StringOverhead is the header of a string, and its closing zero.
const StringOverhead = 25

// BufferFor returns the room of the buffer in which the engine has put some characters together. A small one grows by pages.
func BufferFor(length int) int {
	const first = 256
	if length+StringOverhead <= first {
		return first - StringOverhead
	}
	return (length+StringOverhead+pageBytes-1)/pageBytes*pageBytes - StringOverhead
}

// sizeClasses are the sizes of small blocks. A larger one takes whole pages.
var sizeClasses = []int64{
	8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 448, 512, 640, 768, 896, 1024,
	1280, 1536, 1792, 2048, 2560, 3072,
}

// allocated returns what the allocator takes to give some bytes.
func allocated(bytes int64) int64 {
	if at, _ := slices.BinarySearch(sizeClasses, bytes); at < len(sizeClasses) {
		return sizeClasses[at]
	}
	return (bytes + pageBytes - 1) / pageBytes * pageBytes
}

// HasSizes reports whether the engine's layout has been compared with the real one. If not, no size may be shown.
func (e Engine) HasSizes() bool { return slices.Contains(comparedLayouts, e.number) }

// comparedLayouts are the versions on which difftest's TestGeneratedSizes has passed.
var comparedLayouts = []int{704, 800, 801, 802, 804, 805}

// ElementBytes returns what one more element takes in the table of a list, or of any other array, on average over
// a table that is full. What the element holds, and a key that is a new string, come on top.
func (e Engine) ElementBytes(hashed bool) int64 {
	switch {
	case hashed:
		return bucketBytes + hashBytes
	case e.Has(PacksValues):
		return zvalBytes
	default:
		return bucketBytes
	}
}

// StringBytes returns what a string of some length takes, unless it is interned.
func StringBytes(length int) int64 { return allocated(StringOverhead + int64(length)) }

// SlotBytes is what a declared property takes in each object.
const SlotBytes = zvalBytes

// ObjectBytes returns what an object with some declared properties takes.
func ObjectBytes(properties int) int64 { return allocated(objectBytes + zvalBytes*int64(properties)) }

// tableBytes returns what an array takes, without what it holds.
func (e Engine) tableBytes(t heap.Table) int64 {
	entries := int64(t.Capacity) * e.ElementBytes(t.Form == heap.Hash)
	switch t.Form {
	case heap.Packed:
		return arrayBytes + allocated(entries+hashBytes)
	case heap.Hash:
		return arrayBytes + allocated(entries)
	default:
		return arrayBytes
	}
}

// closureBytes returns what a closure takes without its variables. Most of it is a copy of the function's header.
func (e Engine) closureBytes() int64 {
	if e.Has(WidensClosures) {
		return 384
	}
	return 320
}

func (e Engine) hashFor(entries int) int64 {
	return e.tableBytes(heap.Table{Form: heap.Hash, Capacity: TableFor(entries).Capacity})
}
