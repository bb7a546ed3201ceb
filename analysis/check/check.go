// Package check says what a check is. Each has a package below this one, and package registry lists them.
package check

import (
	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
)

// Check is one kind of finding.
type Check struct {
	Topics []Topic
	// Function returns the findings of one function.
	Function func(pass Pass, fn *ir.Func) []Report
	// Fixes returns the changes that remove a report and keep what the program does. It may be nil.
	Fixes func(pass Pass, report Report) []facts.Fix
}

// Topic is a code and its explanation.
type Topic struct {
	Code     string
	Severity facts.Severity // unless the settings choose another
	Markdown string
}

// Pass is what a check may look at.
type Pass struct {
	interp.World
	Holds  holds.Facts
	Search func(root *ir.Func, through ...*ir.Func) search.Found // search.Run, cached
	// CleanUps is Search, with the clean-up method of each ring.
	CleanUps func(root *ir.Func) search.Found
	TreeOf   func(*ir.File) *syntax.File
}

// Report is a finding, with what it was made from.
type Report struct {
	facts.Finding
	Ring   *search.Ring
	Closed syntax.Span // the statement that closed the ring
}
