package holds

import (
	"cmp"
	"hash/maphash"
	"slices"
)

// Summary is what a call of a function may do to who holds whom, through all that it calls. It never changes.
type Summary struct {
	Links   []Link  // sorted
	clears  *clears // nil if it has none
	Extends Reach   // where it may add to what is there already
	Escapes Inputs  // those that it may store, hand to unseen code, or leave in its result
	Invokes Inputs  // the arguments that it may call
	Does    Deeds
	rest    Input // the parameter that takes all further arguments, or zero
	coarse  bool  // it has so many links that they name no property
	isStub  bool
}

// Deeds are further things that a call may do.
type Deeds uint8

// The deeds.
const (
	GrowsProperty Deeds = 1 << iota // it adds to an array that it has taken out of a property, or that a clone shares
	GrowsArgument                   // it adds to an array that it was given by value
	Writes                          // it writes to a property, a static or one of the engine's tables
	RunsCallbacks                   // it calls a value
	TestsArgument                   // it asks what class one is of

	transitive = Writes | RunsCallbacks
)

// Input is a value that a function shares with its caller.
type Input uint8

// The inputs. Parameters and captures follow.
const (
	This     Input = iota
	Result         // what it makes and returns
	Thrown         // what it throws
	Trace          // the arguments of the calls under way, which a new exception holds
	Stack          // those and their objects, which debug_backtrace() gives
	Callback       // as a link's From, what it gives a callback; as its To, what that returns
	world          // statics and globals
	firstParam
	firstCapture = firstParam + maxParams
	inputCount   = firstCapture + maxCaptures
)

// Param returns the input for the parameter at a position.
func Param(position int) Input { return firstParam + Input(min(position, maxParams-1)) }

func capture(position int) Input { return firstCapture + Input(min(position, maxCaptures-1)) }

// IsParam reports whether an input is a parameter.
func (i Input) IsParam() bool { return i >= firstParam && i < firstCapture }

// Position returns the position of a parameter.
func (i Input) Position() int { return int(i - firstParam) }

// Inputs is a set of inputs.
type Inputs uint32

// Has reports whether an input is in the set.
func (s Inputs) Has(i Input) bool { return s&(1<<i) != 0 }

// Name stands for the name of a property. Two names may share one, which only nominates more.
type Name uint32

const (
	itself  Name = iota
	anyName      // a property that is named at run time, or one of too many
	inTrace      // not a property: the arguments that an exception holds
	elements
)

// NameOf returns the Name of a property.
func NameOf(property string) Name {
	h := uint32(2166136261)
	for i := range len(property) {
		h = (h ^ uint32(property[i])) * 16777619
	}
	return max(Name(h), elements+1)
}

// Port is an input itself, or a property or element of it. As the source of a link it includes all that lies under that.
type Port struct {
	Input    Input
	Property Name
}

func (p Port) covers(other Port) bool {
	return p.Input == other.Input && (p.Property == other.Property || p.Property == anyName || other.Property == anyName)
}

// Link says that after the call From may hold To, directly or through objects that the call has made.
type Link struct {
	From, To Port
	Via      Name // the property of From that is written, if From is an input itself
	Is       bool // From, the Result or a Callback's argument, may be To and does not hold it
	Under    bool // or rather, it may be something that lies under To
}

// makes is the link of a function that may return a new object.
var makes = Link{From: Port{Input: Result}, To: Port{Input: Result}, Is: true}

// supplies is makes, for a caller that needs the object's class. Each implementation may make another.
var supplies = Link{From: Port{Input: Result}, To: Port{Input: Result}, Is: true, Via: anyName}

// IsSupplying reports whether a link is wanted of every implementation of a method.
func (l Link) IsSupplying() bool { return l == supplies }

// IsMaking reports whether a link only says that the result is new.
func (l Link) IsMaking() bool { return l == makes }

func (l Link) matches(other Link) bool {
	return l.Is == other.Is && l.Under == other.Under && l.From.covers(other.From) && l.To.covers(other.To)
}

func compareLinks(a, b Link) int {
	if first, second := a.head(), b.head(); first != second {
		return cmp.Compare(first, second)
	}
	return cmp.Compare(uint64(a.To.Property)<<32|uint64(a.Via), uint64(b.To.Property)<<32|uint64(b.Via))
}

func (l Link) head() uint64 {
	return uint64(l.From.Input)<<48 | uint64(l.To.Input)<<40 | bit(l.Is)<<33 | bit(l.Under)<<32 | uint64(l.From.Property)
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

var nothing = &Summary{}

// HashInto writes the same to a hash for two summaries only if they say the same.
func (s *Summary) HashInto(h *maphash.Hash) {
	maphash.WriteComparable(h, [...]int{len(s.Links), int(s.Extends), int(s.Escapes), int(s.Invokes), int(s.Does), int(s.rest)})
	for _, link := range s.Links {
		maphash.WriteComparable(h, link)
	}
	maphash.WriteComparable(h, *cmp.Or(s.clears, &clears{}))
}

// Provides reports whether a call may make one of some links.
func (s *Summary) Provides(wanted []Link) bool {
	return slices.ContainsFunc(wanted, func(w Link) bool {
		w = s.asReceived(w)
		return slices.ContainsFunc(s.Links, w.matches)
	})
}

// fillsResult reports whether the new object that a call returns may hold anything that its caller knows.
func (s *Summary) fillsResult() bool {
	return slices.ContainsFunc(s.Links, func(l Link) bool { return l.From.Input == Result && !l.Is })
}

// asReceived renames the arguments that a variadic parameter takes.
func (s *Summary) asReceived(l Link) Link {
	l.From.Input, l.To.Input = s.received(l.From.Input), s.received(l.To.Input)
	return l
}

func (s *Summary) received(i Input) Input {
	if s.rest != 0 && i.IsParam() {
		return min(i, s.rest)
	}
	return i
}

// Keeps reports whether a call may keep the argument at a position.
func (s *Summary) Keeps(position int) bool {
	return s.Escapes.Has(Param(position)) || s.Escapes.Has(s.received(Param(position)))
}

// Stores reports whether a call may put the argument at a position straight into a property.
func (s *Summary) Stores(position int) bool {
	return slices.ContainsFunc(s.Links, func(l Link) bool { return l.Via != itself && l.To == Port{Input: s.received(Param(position))} })
}

// with returns a summary of what either of two does, which is s itself if other adds nothing. It copies other's links.
func (s *Summary) with(other *Summary) *Summary {
	both := *s
	both.clears, both.Extends = s.clears.with(other.clears), s.Extends|other.Extends
	both.Escapes, both.Invokes, both.Does = s.Escapes|other.Escapes, s.Invokes|other.Invokes, s.Does|other.Does
	both.isStub = s.isStub || other.isStub
	if both.coarse = s.coarse || other.coarse; other.rest != 0 && (s.rest == 0 || other.rest < s.rest) {
		both.rest = other.rest
	}
	var added []Link
	for _, link := range other.Links {
		if both.coarse {
			link = link.coarsened()
		}
		if !s.has(link) {
			added = append(added, link)
		}
	}
	if added != nil || both.coarse != s.coarse {
		both.Links = append(added, s.Links...)
		both.normalize()
	} else if both.clears == s.clears && both.Extends == s.Extends && both.Escapes == s.Escapes && both.Invokes == s.Invokes && both.Does == s.Does && both.rest == s.rest && both.isStub == s.isStub {
		return s
	}
	grown := both
	return &grown
}

// agreed returns a summary with the links that all of some have, and all else that any has.
func agreed(summaries []*Summary) *Summary {
	if slices.ContainsFunc(summaries, func(s *Summary) bool { return s.isStub }) {
		summaries = slices.DeleteFunc(slices.Clone(summaries), func(s *Summary) bool { return s.isStub })
	}
	all := nothing
	for n, s := range summaries {
		shared := *s
		shared.coarse, shared.Links = false, nil
		for i := 0; n == 0 && i < len(s.Links); i++ {
			if !slices.ContainsFunc(summaries, func(other *Summary) bool { return !other.Provides(s.Links[i : i+1]) }) {
				shared.Links = append(shared.Links, s.Links[i])
			}
		}
		all = all.with(&shared)
	}
	return all
}

func (s *Summary) has(link Link) bool {
	_, found := slices.BinarySearchFunc(s.Links, link, compareLinks)
	return found
}

func (s *Summary) normalize() {
	slices.SortFunc(s.Links, compareLinks)
	if s.Links = slices.Compact(s.Links); s.coarse || len(s.Links) > maxLinks {
		for i, link := range s.Links {
			s.Links[i] = link.coarsened()
		}
		slices.SortFunc(s.Links, compareLinks)
		s.Links, s.coarse = slices.Clone(slices.Compact(s.Links)), true
	}
}

func (l Link) coarsened() Link {
	for _, name := range [...]*Name{&l.From.Property, &l.To.Property, &l.Via} {
		if *name > elements {
			*name = anyName
		}
	}
	return l
}
