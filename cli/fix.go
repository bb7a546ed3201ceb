package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/cli/term"
	"zvalens/workspace"
)

// maxFixRounds bounds how often a file is analysed again. It takes many rounds only where each fix uncovers
// the next, as in a generated table of closures, or where a fix fails to remove its finding.
const maxFixRounds = 50

// fixer changes a job's files in memory, so that each is written once.
type fixer struct {
	*job
	editable  map[string]bool      // reported, and the project's own
	forEditor map[facts.Place]bool // the findings of the last whole round whose only fix frees something sooner
	original  map[string]*analysis.File
	applied   map[string][]appliedFix // by the path that was edited
	givenUp   map[string]string       // why a file is left as it was
}

type appliedFix struct {
	facts.Finding
	title string
}

// fix applies a fix that keeps what the program does to each warning or error that would be reported, until none is left.
func (a *app) fix(ctx context.Context, j *job) error {
	f := &fixer{job: j, editable: map[string]bool{}, original: map[string]*analysis.File{}, applied: map[string][]appliedFix{}, givenUp: map[string]string{}}
	for _, path := range j.reported {
		f.editable[path] = j.project.MayEdit(path)
	}
	// A fix can uncover a finding in another file, so the last round looks at them all.
	for round, paths := 1, j.reported; ; round++ {
		findings, err := j.findingsIn(ctx, paths, j.project.Review(), a.progress("Fixing"))
		if err != nil {
			return err
		}
		f.forEditor = map[facts.Place]bool{}
		touched := f.round(j.inChangedLines(findings), round > maxFixRounds)
		switch {
		case len(touched) > 0:
			paths = touched
		case len(paths) < len(j.reported):
			paths = j.reported
		default:
			return a.writeFixes(ctx, f)
		}
	}
}

// round makes the fixes that cannot get in each other's way, and returns the files to look at again.
func (f *fixer) round(findings []facts.Finding, overdue bool) (touched []string) {
	edits, claimed := map[string][]facts.Edit{}, map[string][]facts.Span{}
	for _, finding := range findings {
		fix, ok := f.fixFor(finding)
		if !ok {
			continue
		}
		touched = append(touched, finding.Path)
		path, claims := fix.Edits[0].Path, f.claims(fix)
		if slices.ContainsFunc(claims, func(a facts.Span) bool {
			return slices.ContainsFunc(claimed[path], func(b facts.Span) bool { return a.Start <= b.End && b.Start <= a.End })
		}) {
			continue
		}
		claimed[path], edits[path] = append(claimed[path], claims...), append(edits[path], fix.Edits...)
		f.applied[path] = append(f.applied[path], appliedFix{finding, fix.Title})
	}
	var files []*analysis.File
	for path, list := range edits {
		before := f.snapshot.File(path)
		if f.original[path] == nil {
			f.original[path] = before
		}
		after := analysis.Parse(path, f.edited(before.Text(), list))
		switch {
		case overdue:
			after = f.giveUp(path, fmt.Sprintf("it still needs fixes after %d rounds of them", maxFixRounds))
		case after.ProblemCount() > before.ProblemCount():
			after = f.giveUp(path, "a fix would break its syntax")
		}
		files = append(files, after)
	}
	if len(files) > 0 {
		f.snapshot = f.snapshot.With(files...)
	}
	slices.Sort(touched)
	return slices.Compact(touched)
}

func (f *fixer) giveUp(path, reason string) *analysis.File {
	f.givenUp[path], f.editable[path] = reason, false
	return f.original[path]
}

// fixFor passes over a fix that spans files, which could not be written in one step.
func (f *fixer) fixFor(finding facts.Finding) (facts.Fix, bool) {
	if finding.Severity == facts.Information {
		return facts.Fix{}, false
	}
	for _, fix := range f.snapshot.Fixes(finding, f.engineOf(finding.Path)) {
		switch path := fix.Edits[0].Path; {
		case !f.editable[path] || slices.ContainsFunc(fix.Edits, func(edit facts.Edit) bool { return edit.Path != path }):
		case fix.FreesSooner:
			f.forEditor[finding.Place] = true
		default:
			return fix, true
		}
	}
	return facts.Fix{}, false
}

// claims returns the spans that a fix needs to itself. An edit that names a variable takes its whole
// function, since another fix might choose the same name for a new one.
func (f *fixer) claims(fix facts.Fix) (claims []facts.Span) {
	file := f.snapshot.File(fix.Edits[0].Path)
	for _, edit := range fix.Edits {
		claim := edit.Span
		if strings.Contains(edit.Text, "$") {
			claim = facts.Span{End: len(file.Text())}
			for _, span := range file.Declarations() {
				if span.Start < edit.Start && edit.End < span.End {
					claim = facts.Span{Start: span.Start + 1, End: span.End - 1}
				}
			}
		}
		claims = append(claims, claim)
	}
	return claims
}

func (f *fixer) edited(text []byte, edits []facts.Edit) []byte {
	slices.SortStableFunc(edits, func(a, b facts.Edit) int { return a.Start - b.Start })
	for _, edit := range slices.Backward(edits) {
		if f.changes != nil {
			f.changes.Record(edit, text)
		}
		text = slices.Concat(text[:edit.Start], []byte(edit.Text), text[edit.End:])
	}
	return text
}

// writeFixes goes on past a file that cannot be written, whose findings then stay in the report.
func (a *app) writeFixes(ctx context.Context, f *fixer) error {
	ctx, stop := holdSignals(ctx)
	defer stop()
	var fixes, files int
	for _, path := range slices.Sorted(maps.Keys(f.original)) {
		if ctx.Err() != nil {
			break
		}
		if reason := f.givenUp[path]; reason != "" {
			a.tell("zvalens: %s was left as it is: %s", a.shown(path), reason)
			continue
		}
		if err := workspace.Rewrite(path, f.original[path].Text(), f.snapshot.File(path).Text()); err != nil {
			a.tell("zvalens: %s", a.explainError(err))
			f.snapshot, f.unwritten = f.snapshot.With(f.original[path]), true
			continue
		}
		for _, fix := range f.applied[path] {
			a.tell("Fixed %s in %s: %s.", fix.Code, fix.site(a.shown(path), path), fix.title)
		}
		fixes, files = fixes+len(f.applied[path]), files+1
	}
	if files == 0 {
		a.tell("Nothing was fixed.")
	} else {
		a.tell("Fixed %s in %s.", term.Count(fixes, "place"), term.Count(files, "file"))
	}
	if n := len(f.forEditor); n > 0 {
		a.tell("Left alone: %s whose fix may run a destructor or close a file sooner. The editor offers those fixes.", term.Count(n, "finding"))
	}
	return context.Cause(ctx)
}

// holdSignals makes a request to stop end the context and not the process, so that a file that is being replaced is
// finished, and its temporary file gone.
func holdSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
}

// site names no line, since later fixes move it.
func (fix appliedFix) site(shown, edited string) string {
	switch {
	case fix.Function == "":
		return shown
	case fix.Path != edited:
		return shown + ", for " + fix.Function
	}
	return shown + ", " + fix.Function
}
