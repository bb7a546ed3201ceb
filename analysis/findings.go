package analysis

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"zvalens/analysis/check"
	"zvalens/analysis/check/registry"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

// maxProblems is how many unreadable parts of one file are reported.
const maxProblems = 20

// Findings returns the findings placed in one file, in order, before any suppression or setting.
func (s *Snapshot) Findings(ctx context.Context, path string, engine zend.Engine) ([]facts.Finding, error) {
	f := s.File(path)
	if f == nil {
		return nil, ctx.Err()
	}
	checker := s.checker(ctx, engine)
	var findings []facts.Finding
	if f.refusal != "" {
		refusal := facts.Finding{
			Place: facts.Place{Path: path, Line: 1}, Code: facts.CodeIncomplete, Severity: facts.Information, Message: "The file was not read: " + f.refusal,
		}
		if f.notText {
			refusal.Code, refusal.Severity = facts.CodeSyntax, facts.Warning
		}
		findings = append(findings, refusal)
	}
	for _, problem := range f.problems[:min(len(f.problems), maxProblems)] {
		findings = append(findings, facts.Finding{
			Place: checker.Place(f.code, problem.Span), Code: facts.CodeSyntax, Severity: facts.Warning, Message: problem.Message,
			Function: f.code.FuncAt(problem.Start).FullName(),
		})
	}
	for _, report := range reportsIn(checker, f.code) {
		findings = append(findings, report.Finding)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	slices.SortStableFunc(findings, func(a, b facts.Finding) int { return cmp.Or(a.Start-b.Start, cmp.Compare(a.Code, b.Code)) })
	return findings, ctx.Err()
}

func reportsOf(checker check.Pass, fn *ir.Func) (reports []check.Report) {
	err := survive(func() (err error) {
		reports, err = registry.Function(checker, fn)
		return err
	})
	if fn.Traits&ir.TooLarge != 0 {
		err = errors.New("its code is too large")
	}
	if err != nil {
		reports = append(reports, checker.Incomplete(fn, err))
	}
	return reports
}

func reportsIn(checker check.Pass, file *ir.File) (reports []check.Report) {
	for _, fn := range file.Funcs {
		if checker.Context.Err() != nil {
			return nil
		}
		reports = append(reports, reportsOf(checker, fn)...)
	}
	if err := survive(func() error {
		reports = registry.File(checker, file, reports)
		return nil
	}); err != nil {
		reports = append(reports, checker.Incomplete(file.Main, err))
	}
	return reports
}
