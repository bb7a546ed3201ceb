package view

import (
	"errors"

	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// unfinished returns the statements of which a run that ended with an error may have missed a path or a pass.
func unfinished(fn *ir.Func, err error) (statements []syntax.Span) {
	if err == nil {
		return nil
	}
	var stopped interp.Stopped
	errors.As(err, &stopped)
	for _, in := range fn.Code[stopped.Before:] {
		if in.Op == ir.Stmt && in.Pos < in.A {
			statements = append(statements, syntax.Span{Start: in.Pos, End: in.A})
		}
	}
	return statements
}

// Incomplete returns the hint that says from where a function has no counts, and why.
func Incomplete(fn *ir.Func, err error) StatementHint {
	at := fn.NameSpan.End
	if statements := unfinished(fn, err); len(statements) > 0 {
		at = statements[0].End
	}
	part := facts.HintPart{Kind: facts.HintCount, Text: facts.CodeIncomplete + ": " + err.Error()}
	return StatementHint{Span: syntax.Span{Start: at, End: at}, IsHead: true, Parts: []facts.HintPart{part}}
}

// Incomplete returns the hover of a subject that the analysis did not get to.
func (s Subject) Incomplete(world interp.World, err error) *facts.Hover {
	hover := s.emptyHover(world)
	hover.Why = "The analysis of this code is incomplete: " + err.Error() + "."
	return &hover
}
