package analysis

import (
	"slices"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// Standing keeps findings in sight while someone types. Half-typed code might be the clean-up, so the analysis
// says nothing of it, and a warning would go and return with each key. It is for one goroutine.
type Standing struct {
	files   map[string]*typedFile
	edited  *unit // by the last edit
	results map[string]standingResult
}

// NewStanding returns one that has seen no file.
func NewStanding() *Standing {
	return &Standing{files: map[string]*typedFile{}, results: map[string]standingResult{}}
}

// unit is a named function, or all the rest of a file.
type unit struct{ path, function string }

type typedFile struct {
	*File
	// swallowed is the start of a statement that the line above now runs into, as "$x =" does, or else zero.
	swallowed int
}

type standingResult struct {
	file     *File
	engine   zend.Engine
	findings []standingFinding
}

type standingFinding struct {
	facts.Finding
	waitsFor *unit // nil if the analysis has just found it
}

// Follow takes the text that a file has now. Of several that have changed, give the one last edited last.
func (s *Standing) Follow(f *File) {
	before := s.files[f.path]
	if before != nil && before.File == f {
		return
	}
	now := &typedFile{File: f}
	s.files[f.path] = now
	// The first edit may come before the file has been seen open.
	if checked := s.results[f.path].file; before == nil && checked != nil && checked != f {
		before = &typedFile{File: checked}
	} else if before == nil {
		if len(f.problems) > 0 && !s.isHalfTyped(s.edited) {
			s.edited = &unit{f.path, f.functionAt(f.problems[0].Start)}
		}
		return
	}
	change := changeBetween(before.Text(), f.Text())
	for path, result := range s.results {
		result.findings = change.moveFindings(f, result.findings)
		if result.file == before.File {
			result.file = f
		}
		s.results[path] = result
	}
	now.swallowed = before.swallowedBy(change, f)
	edited := unit{f.path, f.functionAt(int32(change.end))}
	// A missing brace or quote may be blamed on another function than the one that is being typed.
	for _, problem := range f.problems {
		if len(f.problems) > len(before.problems) && !s.isHalfTyped(&edited) && !before.hasProblemIn(f.functionAt(problem.Start)) {
			edited.function = f.functionAt(problem.Start)
		}
	}
	s.edited = &edited
}

// Retain forgets the files that are no longer being edited.
func (s *Standing) Retain(paths []string) {
	for path := range s.files {
		if !slices.Contains(paths, path) {
			delete(s.files, path)
			delete(s.results, path)
		}
	}
}

func (s *Standing) isHalfTyped(u *unit) bool {
	if u == nil || s.files[u.path] == nil {
		return false
	}
	f := s.files[u.path]
	return f.hasProblemIn(u.function) || f.swallowed != 0 && f.functionAt(int32(f.swallowed)) == u.function
}

// With returns the findings of a file, and those that have gone only because code is half typed.
func (s *Standing) With(file *File, engine zend.Engine, found []facts.Finding) []facts.Finding {
	var kept []standingFinding
	if last := s.results[file.path]; last.file == file && last.engine == engine {
		for _, old := range last.findings {
			if !s.isHalfTyped(old.waitsFor) {
				old.waitsFor = s.edited
			}
			isFound := slices.ContainsFunc(found, func(f facts.Finding) bool { return isSameFinding(f, old.Finding) })
			if !isFound && s.isHalfTyped(old.waitsFor) {
				kept = append(kept, old)
			}
		}
	}
	// What is found in its place is a lesser form of it, such as a remark where the loop can no longer be read.
	all := slices.DeleteFunc(slices.Clone(found), func(f facts.Finding) bool {
		return slices.ContainsFunc(kept, func(old standingFinding) bool {
			return f.Subject != "" && old.Subject == f.Subject && old.Function == f.Function
		})
	})
	fresh := len(all)
	for _, old := range kept {
		all = append(all, old.Finding)
	}
	for _, f := range all[:fresh] {
		if f.Code != facts.CodeSyntax && f.Code != facts.CodeIncomplete {
			kept = append(kept, standingFinding{Finding: f})
		}
	}
	if delete(s.results, file.path); len(kept) > 0 {
		s.results[file.path] = standingResult{file, engine, kept}
	}
	slices.SortStableFunc(all, func(a, b facts.Finding) int { return a.Start - b.Start })
	return all
}

func isSameFinding(a, b facts.Finding) bool {
	return a.Code == b.Code && a.Severity == b.Severity && a.Subject == b.Subject && a.Start < b.End && b.Start < a.End
}

func (f *File) functionAt(offset int32) string {
	fn := f.code.FuncAt(offset)
	for fn.Outer != nil {
		fn = fn.Outer
	}
	return fn.FullName()
}

func (f *File) hasProblemIn(function string) bool {
	return slices.ContainsFunc(f.problems, func(p syntax.Problem) bool { return f.functionAt(p.Start) == function })
}

// statementsAround lists those of the innermost function at an offset.
func (f *File) statementsAround(offset int) (spans []facts.Span) {
	for _, in := range f.code.FuncAt(int32(offset)).Code {
		if in.Op == ir.Stmt && in.Pos < in.A {
			spans = append(spans, facts.Span{Start: int(in.Pos), End: int(in.A)})
		}
	}
	return spans
}

// swallowedBy returns where the statement after the edited line now is, if that line has made it part of its own.
// Such code is valid PHP, and is still not what its writer means.
func (f *typedFile) swallowedBy(c change, now *File) int {
	line := now.LineSpan(now.Line(c.end))
	next := len(f.Text())
	for _, span := range append(f.statementsAround(line.End-c.growth), facts.Span{Start: f.swallowed}) {
		if span.Start >= line.End-c.growth {
			next = min(next, span.Start)
		}
	}
	next += c.growth
	statements := now.statementsAround(next)
	runsOn := slices.ContainsFunc(statements, func(s facts.Span) bool { return s.Start < line.End && next < s.End })
	if runsOn && !slices.ContainsFunc(statements, func(s facts.Span) bool { return s.Start == next }) {
		return next
	}
	return 0
}
