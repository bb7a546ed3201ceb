package analysis

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/check"
	"zvalens/analysis/check/registry"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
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
		} else if strings.HasPrefix(f.refusal, "internal error") { // of the parser or the compiler
			refusal.Fault = &facts.Fault{Cause: f.refusal}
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
	addDigests(f, findings)
	slices.SortStableFunc(findings, func(a, b facts.Finding) int { return cmp.Or(a.Start-b.Start, cmp.Compare(a.Code, b.Code)) })
	return findings, ctx.Err()
}

func addDigests(f *File, findings []facts.Finding) {
	text := sync.OnceValue(f.Text)
	for i, finding := range findings {
		if finding.End > finding.Start {
			findings[i].Digest = fmt.Sprintf("%08x", crc32.ChecksumIEEE(bytes.Join(bytes.Fields(text()[finding.Start:finding.End]), nil)))
		}
	}
}

func reportsOf(checker check.Pass, fn *ir.Func) (reports []check.Report) {
	err := survive(func() (err error) {
		reports, err = registry.Function(checker, fn)
		return err
	})
	if _, isFault := errors.AsType[*facts.Fault](err); !isFault && fn.Traits&ir.TooLarge != 0 {
		err = errors.New("its code is too large")
	}
	if err != nil {
		reports = append(reports, checker.Incomplete(fn, err))
	}
	return reports
}

type fileKey struct {
	path   string
	engine zend.Engine
}

var functionReports = memo.Query[fileKey, []check.Report]{
	Depth: memo.Everything, IsPortable: func(reports []check.Report) bool { return reports == nil },
}

func reportsIn(checker check.Pass, file *ir.File) (reports []check.Report) {
	ofFunctions := func() (reports []check.Report) {
		checker.Holds.Reader.Read(settings)
		checker.Index.ReadText(file)
		for i := 0; i < len(file.Funcs) && checker.Context.Err() == nil; i++ {
			reports = append(reports, reportsOf(checker, file.Funcs[i])...)
		}
		return reports
	}
	if !checker.Holds.Reader.Records() || survive(func() error {
		reports = slices.Clone(functionReports.Get(checker.Holds.Reader, fileKey{file.Path, checker.Engine}, ofFunctions))
		return nil
	}) != nil {
		reports = ofFunctions() // which says whose fault it is
	}
	if checker.Context.Err() != nil {
		return nil
	}
	return registry.File(checker, file, reports)
}

// JobFaults returns the findings for internal errors in jobs, and in the summaries that queries have needed so far.
// They are placed at the job or function, but may cost findings in any file.
func (s *Snapshot) JobFaults(ctx context.Context, engine zend.Engine) (findings []facts.Finding, _ error) {
	if s.index == nil {
		return nil, ctx.Err()
	}
	checker := s.checker(ctx, engine)
	_ = survive(func() error { // the findings of every file meet the same fault
		for _, outcome := range checker.Jobs.Outcomes() {
			if _, isFault := errors.AsType[*facts.Fault](outcome.Err); isFault {
				findings = append(findings, checker.Incomplete(outcome.Job.Func, outcome.Err).Finding)
			}
		}
		return nil
	})
	return append(findings, summaryFaults(checker)...), ctx.Err()
}
