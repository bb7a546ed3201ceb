package heap

// Sort tells PHP's values from the engine's own structures.
type Sort uint8

// The sorts of cell.
const (
	Plain   Sort = iota // a string, array, object, resource or unknown value: see Types
	Wrapper             // what a Ref points at
	Frame               // the variables and temporaries of a call
	Holder              // a literal, class default, constant or static: one slot, never freed
)

// Flags are the yes-or-no facts about a cell.
type Flags uint32

// The flags.
const (
	Outside     Flags = 1 << iota // it may have holders that are not in the heap
	Disturbed                     // and their number may have changed since it was first seen
	Symbolic                      // it came from outside, so it may be any other Outside cell
	Open                          // it may have entries that are not in Slots
	IsRef                         // a Wrapper that is a reference
	MaybeRef                      // a Wrapper that may be one
	Immutable                     // an array that the engine does not count
	ExactClass                    // Class is its class, not just a bound
	HintedClass                   // Class comes from PHPDoc or usage, and proves nothing
	Sealed                        // an object whose slots no outside code can change
	NonEmpty                      // an Open array known to have an element, or an unknown string a character
	Sampled                       // an Open array whose known entries stand for all of them
	Destructed
	WeaklyHeld
	Visited    // a mark for whoever inspects the heap, which a join keeps
	Constant   // an array that the compiled code holds
	Typed      // a reference that a typed property has held
	Unlisted   // an object of a named class that the workspace lacks
	Hashed     // an array that is known to be stored as a hash
	Reordered  // an array that may be stored as a hash even if its keys make a list
	Internal   // a table of the engine, which the collector does not count
	Finalizes  // freeing it runs user code
	LikelyList // an unknown array whose keys PHPDoc says are numbers
	Callable   // an unknown value that is declared so
	Asked      // a path remembers an answer about it
	Computed   // a built-in object made it for a read of a property, and it may do the same, as a DOM node does
	Fresh      // an Outside value that has just been made, and so has no holder outside the heap yet
	Counted    // a Fresh value that is sure to be neither interned nor immutable
	Measured   // an Open array whose Table is known
	Flat       // and whose unknown entries hold nothing
	Slim       // an object that is sure to have no table that lists its properties
)

// Class is the class of an object, as far as the heap cares.
type Class interface{ Label() string }

// Doubt says why something is not known.
type Doubt struct {
	Reason Reason
	Site   Site
}

// Reason is a cause of doubt.
type Reason uint8

// The reasons.
const (
	Certain Reason = iota
	FromCaller
	FromOutside
	UnknownCall
	Branches
	Loop
	Alias
	UnknownKey
	Builtin
	Dynamic
	Unreadable
	Budget
	Compiler
	EarlierCalls
	TooLong
	Input
	Cloned
	Converted
)

// Cell is something that is counted. Get one with Heap.Get to read it, and Heap.Edit to change it.
type Cell struct {
	Sort   Sort
	Types  Types // what it can be
	Likely Types // what PHPDoc or usage says it is; zero if nothing does
	Flags  Flags
	RC     int32 // the holders in the heap, lent ones included
	Lent   int32
	Len    int32 // the slots that are not Undef; kept for arrays only
	Root   int32 // 1-based position in the root buffer
	Handle int32 // of an object, or else the Table or Room; zero if not known
	Copied Site  // where separation made this array
	Doubt  Doubt
	Next   int64 // the key that an append takes
	Slots  []Slot
	Keys   []Value // parallel to Slots in arrays and objects
	Class  Class
	Also   Class // an earlier bound, where a test has replaced it by an unrelated one
	Elem   Class // the likely class of an array's elements
	Meta   any   // comparable; owned by the interpreter

	stamp, before     int32
	exposed           int32 // the last statement that exposed it
	owner, slotsOwner uint32
	sharesIndex       bool // with the cell of another path, so that a change of the keys must drop it
	index             map[indexKey]int32
}

// Has reports whether any of the flags is set.
func (c *Cell) Has(f Flags) bool { return c.Flags&f != 0 }

// IsObject reports whether the slots of c are properties.
func (c *Cell) IsObject() bool { return c.Types&TObject != 0 && c.Types.Only(TObject|TScalar) }

// Count returns the holders in the heap that the engine counts.
func (c *Cell) Count() int { return int(c.RC - c.Lent) }

// Probable returns the types that c is expected to have.
func (c *Cell) Probable() Types {
	if t := c.Likely & c.Types; t != 0 {
		return t
	}
	return c.Types
}

type indexKey struct {
	kind Kind
	n    int64
	s    string
}

func keyOf(k Value) indexKey {
	if k.Kind == Pointer {
		return indexKey{Pointer, int64(k.ID), ""}
	}
	return indexKey{k.Kind, k.N, k.S}
}

// Past this many entries a lookup goes through a map.
const scanLimit = 16

// Find returns the position of a key, or -1. The slot there may be Undef in an object, never in an array.
func (c *Cell) Find(key Value) int32 {
	if key.Kind == Int && uint64(key.N) < uint64(len(c.Keys)) {
		if k := &c.Keys[key.N]; k.Kind == Int && k.N == key.N {
			return int32(key.N)
		}
	}
	if len(c.Keys) > scanLimit && (c.index != nil || len(c.Keys) > 4*scanLimit && key.Kind != Symbol) { // an unknown key is soon compared with all anyway
		if c.index == nil {
			c.index = make(map[indexKey]int32, len(c.Keys))
			for i, k := range c.Keys {
				c.index[keyOf(k)] = int32(i)
			}
		}
		if at, ok := c.index[keyOf(key)]; ok {
			return at
		}
		return -1
	}
	for i := range c.Keys {
		k := &c.Keys[i]
		if k.Kind == key.Kind && k.N == key.N && k.S == key.S && (k.Kind != Pointer || k.ID == key.ID) {
			return int32(i)
		}
	}
	return -1
}

// Holds calls visit for each cell that c holds, once for each hold.
func (c *Cell) Holds(visit func(ID)) {
	for i := range c.Slots {
		if id := c.Slots[i].ID; id != 0 {
			visit(id)
		}
	}
	for i := range c.Keys {
		if id := c.Keys[i].ID; id != 0 {
			visit(id)
		}
	}
}
