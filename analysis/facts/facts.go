// Package facts holds what the analysis tells an editor or a terminal. Every string in it is plain
// text that may quote the user's code, and may not be valid UTF-8: whoever shows one escapes it.
package facts

import "slices"

// Span is a half-open range of byte offsets.
type Span struct{ Start, End int }

// Place is a span of a file, with the 1-based line it starts on.
type Place struct {
	Path string
	Span
	Line int
}

// Note is a remark about a place. The place is zero when there is none to point at.
type Note struct {
	Place
	Text string
}

// Severity is how loudly a finding is reported.
type Severity string

// The severities. The analysis gives Warning and Information; settings may choose Error.
const (
	Error       Severity = "error"
	Warning     Severity = "warning"
	Information Severity = "information"
)

// Rank is higher for a louder severity.
func (s Severity) Rank() int { return slices.Index([]Severity{Information, Warning, Error}, s) }

// The codes of findings.
const (
	CodeCycleLeak    = "cycle-leak"
	CodeCycle        = "cycle"
	CodeCopyInLoop   = "copy-in-loop"
	CodeGrowth       = "growth"
	CodeSyntax       = "syntax"
	CodeIncomplete   = "incomplete"
	CodeUnusedIgnore = "unused-ignore"
)

// Codes lists every code.
var Codes = []string{CodeCycleLeak, CodeCycle, CodeGrowth, CodeCopyInLoop, CodeSyntax, CodeIncomplete, CodeUnusedIgnore}

// Finding is a warning or a remark about the code.
type Finding struct {
	Place
	Code     string
	Severity Severity
	Message  string
	Related  []Note // for a ring, its edges in order
	Function string // the function it is in, such as App\Client::on; empty at top level
	Subject  string // the ring or the array, spelled without lines, so that it survives edits nearby

	Digest  string   // of the code at its place, blanks aside; it tells apart findings of one Subject in one function
	Aliases []string // other Subjects by which a baseline entry also matches it
	Holders []string // the properties on the ring, or the holder that grows, each like App\Bus::$listeners
	Classes []string // the classes involved, fully qualified
	Shape   string   // equal for rings of one shape wherever they are; empty for a finding that is not grouped
	Urgency int      // higher is worse
	Fault   *Fault   // for an incomplete finding, the internal error that caused it, if any
}

// Fault is an internal error: a panic that a query has survived.
type Fault struct {
	Cause      string
	CostsCheck bool // it was in work that all of a check rests on, and not in one function, job or file
}

func (f *Fault) Error() string { return "internal error: " + f.Cause }

// IsLostCheck reports whether a finding says that a whole check did not run. Nothing may hide it.
func (f Finding) IsLostCheck() bool { return f.Fault != nil && f.Fault.CostsCheck }

// Fix is a change that removes a finding. Its edits do not overlap.
type Fix struct {
	Title string
	Edits []Edit
	// FreesSooner says that a destructor may now run, or a resource close, at another moment. Only a person may choose such a fix.
	FreesSooner bool
}

// Edit replaces a span of a file.
type Edit struct {
	Place
	Text string
}

// DumpLine is what xdebug_debug_zval() prints for one name.
type DumpLine struct {
	Place
	Text    string // without the "~ " that marks an uncertain line
	Certain bool
}
