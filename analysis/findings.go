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
	"zvalens/analysis/index"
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
	findings := ofFile(checker, &findingsOf, f.code, func() []facts.Finding { return findingsIn(checker, f) })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return findings, nil
}

type fileKey struct {
	path   string
	engine zend.Engine
}

// The findings rest on the jobs, and so on all declarations. Those of the functions by themselves outlast more edits.
var (
	findingsOf      memo.Query[fileKey, []facts.Finding]
	functionReports memo.Query[fileKey, []check.Report]
)

// ofFile returns a copy of a list that is remembered for a file.
func ofFile[T any](checker check.Pass, query *memo.Query[fileKey, []T], file *ir.File, find func() []T) (list []T) {
	r, key := checker.Holds.Reader, fileKey{file.Path, checker.Engine}
	if !r.Records() {
		return slices.Clone(query.Get(r, key, find))
	}
	trace, isKnown := (*memo.Trace)(nil), false
	// A fault in what the list rests on is met again by find, which says whose it is.
	_ = survive(func() error { list, trace, isKnown = query.Find(r, key); return nil })
	if isKnown {
		r.Use(trace)
		return slices.Clone(list)
	}
	return slices.Clone(query.Make(r, key, index.Portably(r, checker.Index, query.Depth, func() []T {
		r.Read(index.Settings)
		checker.Index.ReadText(file)
		return find()
	})))
}

func findingsIn(checker check.Pass, f *File) []facts.Finding {
	path := f.path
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
	addDigests(f, findings)
	slices.SortStableFunc(findings, func(a, b facts.Finding) int { return cmp.Or(a.Start-b.Start, cmp.Compare(a.Code, b.Code)) })
	return findings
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

func reportsOfFunctions(checker check.Pass, file *ir.File) []check.Report {
	return ofFile(checker, &functionReports, file, func() (reports []check.Report) {
		for i := 0; i < len(file.Funcs) && checker.Context.Err() == nil; i++ {
			reports = append(reports, reportsOf(checker, file.Funcs[i])...)
		}
		return reports
	})
}

// BeginFindings does the part of a file's findings that need not wait for RunJobs.
func (s *Snapshot) BeginFindings(ctx context.Context, path string, engine zend.Engine) {
	f := s.File(path)
	if f == nil {
		return
	}
	checker := s.checker(ctx, engine)
	reportsOfFunctions(checker, f.code)
	for _, fn := range f.code.Funcs {
		_ = survive(func() error { // the findings meet the same fault
			_, err := checker.Jobs.Unattended(fn)
			return err
		})
	}
}

func reportsIn(checker check.Pass, file *ir.File) []check.Report {
	reports := reportsOfFunctions(checker, file)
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
