// Package copyloop reports arrays that a loop copies on every pass.
package copyloop

import (
	_ "embed"
	"slices"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
)

//go:embed copy-in-loop.md
var page string

// Check finds copy-in-loop.
var Check = check.Check{
	Topics:   []check.Topic{{Code: facts.CodeCopyInLoop, Severity: facts.Warning, Markdown: page}},
	Function: reports,
	Fixes:    fixes,
}

func reports(c check.Pass, fn *ir.Func) (reports []check.Report) {
	for _, copied := range c.Search(fn).Copies {
		if report, ok := copyReport(c, fn, copied); ok {
			reports = append(reports, report)
		}
	}
	return append(reports, mergeReports(c, fn)...)
}

func copyReport(c check.Pass, fn *ir.Func, copied *search.Copy) (check.Report, bool) {
	for i := 1; i < len(copied.Write); i++ { // a callee with a loop of its own has the finding
		if slices.ContainsFunc(c.Search(copied.Write[i].Func).Copies, func(own *search.Copy) bool { return slices.Equal(own.Write, copied.Write[i:]) }) {
			return check.Report{}, false
		}
	}
	write := copied.Write[len(copied.Write)-1]
	subject, _, _ := strings.Cut(c.TextOf(write), "[")
	if function, arguments, isCall := strings.Cut(subject, "("); isCall && !strings.HasPrefix(function, "$") {
		subject, _, _ = strings.Cut(arguments, ",")
	}
	report := check.Report{}
	report.Place, report.Code, report.Severity = c.StatementOf(copied.Write[0]), facts.CodeCopyInLoop, facts.Warning
	report.Function, report.Subject = fn.FullName(), strings.TrimSpace(subject)
	where, holder := "", copied.Holder
	if len(copied.Write) > 1 {
		where = " in " + write.Func.Name + "()"
		report.Related = append(report.Related, facts.Note{Place: c.StatementOf(write), Text: "this write copies it"})
	}
	if holder == report.Subject {
		holder = "the caller's " + holder
	}
	report.Message = report.Subject + " is copied on every pass, because " + holder + " still holds the array when it is written" + where +
		". It grows, so the copying is quadratic in the number of passes."
	if n := len(copied.Held); n > 0 {
		report.Related = append(report.Related, facts.Note{Place: c.StatementOf(copied.Held[n-1]), Text: holder + " takes hold of it"})
	}
	return report, true
}
