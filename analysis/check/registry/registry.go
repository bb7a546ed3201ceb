// Package registry lists the checks, and runs them.
package registry

import (
	"errors"
	"slices"

	"zvalens/analysis/check"
	"zvalens/analysis/check/copyloop"
	"zvalens/analysis/check/cycle"
	"zvalens/analysis/check/growth"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// Checks are in order of precedence: where two report one statement, the earlier has it.
var Checks = []check.Check{cycle.Check, growth.Check, copyloop.Check}

// Function returns the findings of one function, and why its search stopped if it did.
func Function(pass check.Pass, fn *ir.Func) (reports []check.Report, _ error) {
	for outer := fn; outer != nil; outer = outer.Outer {
		if outer.Flags&syntax.Damaged != 0 {
			return nil, nil // a half-typed line may be the one that cleans up
		}
	}
	for i, c := range Checks {
		if c.Function == nil {
			continue
		}
		for _, report := range c.Function(pass, fn) {
			if i == 0 || !slices.ContainsFunc(reports, func(r check.Report) bool { return r.Place == report.Place }) {
				reports = append(reports, report)
			}
		}
	}
	return reports, pass.Search(fn).Err
}

// File returns the findings of a file that take the whole program to find, after those of its functions, which it weighs.
func File(pass check.Pass, file *ir.File, reports []check.Report) []check.Report {
	for i := range reports {
		if err := pass.Guard(func() error { cycle.Weigh(pass, &reports[i]); return nil }); err != nil {
			reports = append(reports, pass.Incomplete(file.FuncAt(int32(reports[i].Start)), err))
		}
	}
	for _, c := range Checks {
		if c.File == nil {
			continue
		}
		// A check guards its work on each function or job, so a fault that gets this far has cost all of it.
		err := pass.Guard(func() error { reports = append(reports, c.File(pass, file)...); return nil })
		if fault, ok := errors.AsType[*facts.Fault](err); ok {
			reports = append(reports, pass.Incomplete(file.Main, &facts.Fault{Cause: fault.Cause, CostsCheck: true}))
		}
	}
	return reports
}

// Fixes returns the fixes that a report's check offers for it.
func Fixes(pass check.Pass, report check.Report) []facts.Fix {
	for _, c := range Checks {
		if c.Fixes != nil && slices.ContainsFunc(c.Topics, func(t check.Topic) bool { return t.Code == report.Code }) {
			return c.Fixes(pass, report)
		}
	}
	return nil
}

// Draw adds to the heap at a statement what the checks know of it.
func Draw(pass check.Pass, file *ir.File, graph *facts.Graph) { growth.Draw(pass, file, graph) }
