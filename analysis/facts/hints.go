package facts

import "github.com/dustin/go-humanize"

// HintKind is the switch that shows or hides a part of a hint.
type HintKind string

// The kinds of hint. Bare and Uncounted are hidden by default.
const (
	HintCount      HintKind = "counts"
	HintCopy       HintKind = "copies"
	HintFree       HintKind = "frees"
	HintCycle      HintKind = "cycles"
	HintCapture    HintKind = "captures"
	HintDestructor HintKind = "destructors"
	HintGrowth     HintKind = "growth"
	HintKept       HintKind = "kept"
	HintBare       HintKind = "bareCounts"
	HintUncounted  HintKind = "uncounted"
)

// Hint says what one statement changed. Its parts are shown joined by " · ".
type Hint struct {
	Offset int // the end of the statement
	Parts  []HintPart
}

// HintPart is one item of a hint, such as "copy" or "$a $b rc 3".
type HintPart struct {
	Kind HintKind
	Text string
	Size Size // that the text gives, if any
}

// Size is an amount of memory.
type Size struct {
	Bytes   int64
	AtLeast bool // there may be more
}

// String returns the size as it is shown, such as "2.1 MB" or "≥376 B".
func (s Size) String() string {
	if s.AtLeast {
		return "≥" + Size{Bytes: s.Bytes}.String()
	}
	return humanize.Bytes(uint64(s.Bytes))
}

// Hover describes a variable, element or property after its statement, a debug_zval_dump() call,
// or the declaration of a property.
type Hover struct {
	Span
	Subject     string    // as written, such as $this->log
	Measured    []Note    // what a run of zvalens measure showed; only an editor adds these
	Lead        Note      // what it is, in a sentence, where the dump is mostly unknown
	Dump        string    // the predicted output in full; it starts with "~ " unless certain to the byte
	Type        string    // such as IS_ARRAY; empty when not known
	Count       string    // such as "rc 2", "&rc 2..3", "rc n+1" or "not counted"
	Legend      string    // what the n or the ≥ in that stands for
	MayBeScalar bool      // nothing shows that it is no number, which would have no count
	Holders     []Note    // each at the statement that made it hold the value
	Others      []Note    // holders that may be among the n of its count
	Property    *Property // for the declaration of a property, or a use of one whose value is not known
	Why         string    // what the count means
	Memory      string    // what it costs, in sentences
	Size        Size      // of the value with all that it holds; zero if not known
	Frees       Size      // what would be freed at once if the subject let go
	Doubts      []Note    // what made it uncertain
	Calls       []Note    // the numbers under each call that this file makes to the function
	IsNative    bool      // the dump is that of debug_zval_dump(), and not Xdebug's
	IsDumpBlank bool      // it shows nothing that the rest does not
	InRing      bool
	Engine      string // such as "PHP 8.2 with OPcache"
}

// Property is what the whole workspace does to a property.
type Property struct {
	Holds    string // in sentences
	Lifetime Note   // of its owner
	Fillers  []Note
	Emptiers []Note
	Growth   *Why // nil if nothing adds to it
}
