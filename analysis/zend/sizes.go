package zend

import (
	"math"

	"zvalens/analysis/heap"
)

// This file says what the values of a heap cost. Show none of it unless Engine.HasSizes.
//
//   - Memory.Footprint is a value with all that it holds.
//   - Memory.Weigh splits that by what would happen if one holder let go. Its Freed is the size of what only that holder keeps.
//   - Memory.OwnSize is one array, object or string without what it holds.
//   - Engine.ElementBytes is the cost of one more element in a packed or a hashed array.
//
// They work under any policy. Where strings or capacities are not followed, they give the least that is certain.

// Size is an amount of memory.
type Size struct {
	Bytes   int64
	AtLeast bool // there may be more
}

// Notable is the number of bytes past which a size is worth a hint.
const Notable = 1024

// Plus returns the sum of two sizes.
func (s Size) Plus(other Size) Size { return Size{s.Bytes + other.Bytes, s.AtLeast || other.AtLeast} }

// Or returns a size that is true of both.
func (s Size) Or(other Size) Size { return Size{min(s.Bytes, other.Bytes), s.AtLeast || s != other} }

// Shape is what the class of an object says of its layout.
type Shape struct {
	Slots     int // its declared properties, and one more if it has magic methods for them
	Dynamic   int // its other properties, or the variables of a closure
	IsClosure bool
	IsNative  bool // a built-in class keeps more, in its own way
}

// OwnSize returns what a cell takes without what it holds.
func (m *Memory) OwnSize(c *heap.Cell) Size {
	unknown := Size{AtLeast: true}
	switch {
	case c.Sort == heap.Wrapper && c.Has(heap.IsRef):
		return Size{Bytes: referenceBytes}
	case c.Sort == heap.Frame || c.Has(heap.Immutable) || c.Sort == heap.Plain && c.Types.Only(heap.TScalar):
		return Size{}
	case c.Sort != heap.Plain || c.Has(heap.Internal):
		return unknown
	case c.Types == heap.TString:
		if room, known := c.Room(); known {
			return Size{Bytes: StringBytes(room)}
		}
	case c.Types == heap.TArray && c.Table().Form != heap.UnknownForm:
		return Size{Bytes: m.Engine.tableBytes(c.Table())}
	case c.Types == heap.TArray && !c.Has(heap.Symbolic):
		return Size{m.Engine.tableBytes(leastTable(c)), true}
	case c.Types == heap.TObject:
		return m.objectSize(c)
	}
	return unknown
}

func (m *Memory) objectSize(c *heap.Cell) Size {
	shape := m.Host.ShapeOf(c)
	size := Size{ObjectBytes(shape.Slots), shape.IsNative || c.Has(heap.Open) || !c.Has(heap.ExactClass)}
	if shape.IsClosure {
		size.Bytes = m.Engine.closureBytes()
	}
	if shape.Dynamic > 0 {
		size.Bytes += m.Engine.hashFor(shape.Slots + shape.Dynamic)
	} else if !shape.IsClosure && !c.Has(heap.Slim) {
		size.AtLeast = true
	}
	return size
}

// CopySize returns what a write to a shared array has to copy.
func (m *Memory) CopySize(array *heap.Cell) Size {
	if t := array.Table(); t.Form != heap.UnknownForm {
		return Size{Bytes: m.Engine.tableBytes(t)}
	}
	return m.OwnSize(array)
}

// HeldSize is OwnSize, but allows for what the cell holds that is not in the heap.
func (m *Memory) HeldSize(c *heap.Cell) Size {
	size := m.OwnSize(c)
	size.AtLeast = size.AtLeast || c.Has(heap.Open) && c.Types != heap.TString && !c.Has(heap.Flat)
	return size
}

// Weight is a value with all that it holds, by what would become of that if one holder let go.
type Weight struct {
	Whole   Size
	Freed   Size                  // at once
	Garbage Size                  // when the collector next runs
	Fate    heap.Fate             // of the value itself
	Fates   map[heap.ID]heap.Fate // of all that it leads to
}

// Weigh returns the weight of what a slot holds.
func (m *Memory) Weigh(v heap.Value) Weight { return m.WeighUpTo(v, 1, math.MaxInt) }

// WeighUpTo is Weigh for the loss of any number of holders. If the value leads to more than most cells, nothing is known.
func (m *Memory) WeighUpTo(v heap.Value, lost int32, most int) (w Weight) {
	if m.Get(v.ID) == nil {
		return w
	}
	fates := m.Fates(v.ID, lost, most)
	if fates == nil {
		unknown := Size{AtLeast: true}
		return Weight{unknown, unknown, unknown, heap.MayBeKept, nil}
	}
	top, unreal := m.Deref(v).ID, m.standIns(fates)
	if w.Fates, w.Fate = fates, fates[v.ID]; top != 0 {
		w.Fate = fates[top]
	}
	for id, fate := range fates {
		c := m.Get(id)
		size := m.HeldSize(c)
		switch {
		case unreal[id] || id != top && c.Has(heap.Symbolic) && !c.Has(heap.Fresh): // two such values may be one
			size = Size{AtLeast: !unreal[id] && size != Size{}}
		case c.Has(heap.Fresh) && !c.Has(heap.Counted):
			size = Size{AtLeast: true}
		}
		switch w.Whole = w.Whole.Plus(size); fate {
		case heap.Freed:
			w.Freed = w.Freed.Plus(size)
		case heap.Garbage:
			w.Garbage = w.Garbage.Plus(size)
		case heap.MayBeKept:
			w.Freed.AtLeast = w.Freed.AtLeast || size != Size{}
		}
	}
	return w
}

// Footprint returns the size of what a slot holds, with all that it leads to.
func (m *Memory) Footprint(v heap.Value) Size { return m.Weigh(v).Whole }

// standIns returns the cells, among some, that are not stored as the heap has them.
func (m *Memory) standIns(cells map[heap.ID]heap.Fate) map[heap.ID]bool {
	unreal := map[heap.ID]bool{}
	for id := range cells {
		for _, held := range m.StandIns(m.Get(id)) {
			unreal[held] = true
		}
	}
	return unreal
}

// StandIns returns the arrays that a cell holds only to model a built-in class, and the values that were read from a Flat list.
func (m *Memory) StandIns(c *heap.Cell) (ids []heap.ID) {
	isNative := c.Types == heap.TObject && m.Host.ShapeOf(c).IsNative
	for i := 0; i < len(c.Slots) && (isNative || c.Has(heap.Flat)); i++ {
		if slot := c.Slots[i]; slot.ID != 0 && m.Get(slot.ID) != nil && (!isNative || m.TypesOf(slot.Value) == heap.TArray) {
			ids = append(ids, slot.ID)
		}
	}
	return ids
}
