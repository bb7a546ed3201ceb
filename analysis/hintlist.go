package analysis

import (
	"slices"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// hintList is the hints of a function, to which words are added.
type hintList struct {
	fn    *ir.Func
	hints []view.StatementHint
}

// with returns a copy that has some more words.
func (l hintList) with(words []view.Word) hintList {
	l.hints = moved(l.hints, 0)
	for _, word := range words {
		if word.Part == leaked {
			l.markLeak(word.Statement)
		} else if word.Part == view.InService {
			for i := range l.hints {
				if l.hints[i].Span == word.Statement {
					l.hints[i].PutInService()
				}
			}
		} else if !word.IfMoves || slices.ContainsFunc(l.hints, func(h view.StatementHint) bool { return h.Span == word.Statement && h.Moves }) {
			l.mark(word.Statement, word.Part)
		}
	}
	return l
}

func holdsValue(hint view.StatementHint) bool {
	return hint.Keeps && !hint.IsShared && (hint.Moves || hint.MayMove || slices.ContainsFunc(hint.Parts, view.IsShownCount))
}

// addTerms says until when a property holds a value, where the statement is seen to store one.
func (l *hintList) addTerms(words []view.Word, engine zend.Engine) {
	for _, word := range words {
		for i := range l.hints {
			if hint := &l.hints[i]; hint.Span == word.Statement && holdsValue(*hint) {
				hint.AddTerm(word.Part, engine)
			}
		}
	}
}

func (l hintList) placed(within facts.Span) (hints []facts.Hint) {
	f := fileOf(l.fn.File)
	for _, hint := range l.hints {
		offset := int(hint.End)
		if hint.IsHead {
			offset = f.LineSpan(f.Line(offset)).End
		}
		if len(hint.Parts) > 0 && within.Start <= offset && offset <= within.End {
			hints = append(hints, facts.Hint{Offset: offset, Parts: hint.Parts})
		}
	}
	return hints
}

// mark adds a word to the hint of a statement.
func (l *hintList) mark(statement syntax.Span, part facts.HintPart) *view.StatementHint {
	i := slices.IndexFunc(l.hints, func(h view.StatementHint) bool { return h.Span == statement })
	if i < 0 {
		isHead := statement.Start == statement.End || statement.End == l.fn.End && l.fn != l.fn.File.Main || l.fn.IsHead(statement)
		i, l.hints = len(l.hints), append(l.hints, view.StatementHint{Span: statement, IsHead: isHead})
	}
	hint := &l.hints[i]
	if !slices.Contains(hint.Parts, part) {
		hint.Parts = append(hint.Parts, part)
	}
	return hint
}

// markLeak says that a ring is lost at a statement, unless its counts have shown that.
func (l *hintList) markLeak(statement syntax.Span) {
	if !slices.ContainsFunc(l.hints, func(h view.StatementHint) bool {
		return h.Span == statement && slices.ContainsFunc(h.Parts, view.IsLeak)
	}) {
		hint := l.mark(statement, leaked)
		hint.Parts = slices.DeleteFunc(hint.Parts, view.IsOldCount)
	}
}

// moved returns a copy of some hints, so many bytes further on.
func moved(hints []view.StatementHint, by int32) []view.StatementHint {
	hints = slices.Clone(hints)
	for i := range hints {
		hints[i].Start, hints[i].End, hints[i].Parts = hints[i].Start+by, hints[i].End+by, slices.Clone(hints[i].Parts)
	}
	return hints
}
