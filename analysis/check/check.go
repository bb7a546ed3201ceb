// Package check says what a check is. Each has a package below this one, and package registry lists them.
package check

import (
	"context"
	"errors"

	"zvalens/analysis/facts"
	"zvalens/analysis/growth"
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
	// File returns those of one file that take the whole program to find. Either may be nil.
	File func(pass Pass, file *ir.File) []Report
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
	Context context.Context
	Project facts.Project
	Guard   func(work func() error) error // turns a panic into a *facts.Fault
	Holds   holds.Facts
	Jobs    *growth.Program
	Search  func(root *ir.Func, through ...*ir.Func) search.Found // search.Run, cached
	// CleanUps is Search, with the clean-up method of each ring.
	CleanUps func(root *ir.Func) search.Found
	TreeOf   func(*ir.File) *syntax.File
}

// Report is a finding, with what it was made from.
type Report struct {
	facts.Finding
	Growth *growth.Growth
	Ring   *search.Ring
	Closed syntax.Span // the statement that closed the ring
}

// How urgent a finding is, from the least.
const (
	DelaysCleanUp = 1 + iota // a ring holds a resource, or an object with a destructor
	MadeInEachJob
	Grows
)

// Incomplete returns the finding that says why a function was not fully analysed.
func (p Pass) Incomplete(fn *ir.Func, why error) Report {
	subject := "This function"
	fault, _ := errors.AsType[*facts.Fault](why)
	if fault != nil && fault.CostsCheck {
		subject = "The project"
	} else if fn == fn.File.Main {
		subject = "The top-level code"
	}
	return Report{Finding: facts.Finding{
		Place: p.Place(fn.File, fn.NameSpan), Code: facts.CodeIncomplete, Severity: facts.Information, Function: fn.FullName(),
		Message: subject + " was not fully analysed: " + why.Error() + ".", Fault: fault,
	}}
}
