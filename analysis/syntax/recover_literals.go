package syntax

import (
	"bytes"
	"slices"
	"sort"
)

// endRunawayLiterals scans the file again, ending at its own line each string or comment that was
// closed only by the quote or marker of a later one. It keeps a cut if the file makes more sense with it.
func (r *reader) endRunawayLiterals() {
	r.lenient = true
	r.scan()
	score, first := r.nonsense()
	for left := r.rounds(); left > 0; {
		best, kept := int32(-1), r.cuts
		suspects := r.suspects(first)
		for _, suspect := range suspects {
			r.cuts = append(kept[:len(kept):len(kept)], suspect)
			r.scan()
			if s, f := r.nonsense(); s < score {
				best, score, first = suspect, s, f
			}
			left--
		}
		if r.cuts = kept; best >= 0 {
			r.cuts = append(r.cuts, best)
		}
		if len(suspects) > 0 && best != suspects[len(suspects)-1] {
			r.scan()
		}
		if best < 0 {
			return
		}
	}
}

// suspects picks the literals worth cutting: the last few before the first sign of trouble,
// and those that hold the start of another comment or heredoc.
func (r *reader) suspects(trouble int32) []int32 {
	const nearest, most = 4, 8
	var starts []int32
	slices.SortFunc(r.literals, func(a, b Span) int { return int(a.Start - b.Start) })
	before := sort.Search(len(r.literals), func(n int) bool { return r.literals[n].Start > trouble })
	for n, literal := range r.literals {
		quoted := bytes.IndexByte([]byte("'\"`"), r.text[literal.End-1]) >= 0
		if len(starts) < most && (!quoted || trouble >= 0 && n >= before-nearest && n < before) {
			starts = append(starts, literal.Start)
		}
	}
	return starts
}

// nonsense scores the tokens, and returns the offset of the first sign of a misread string, or -1.
func (r *reader) nonsense() (score int, first int32) {
	const slight, moderate, grave = 1, 2, 4
	pairBrackets(r.tokens)
	score, first = slight*len(r.problems), -1
	for i := 1; i < len(r.tokens); i++ {
		t, before := r.tokens[i], r.tokens[i-1].kind
		switch {
		case t.kind == tJunk && r.isCut(int(t.Start)):
			score += slight
		case t.kind == tJunk,
			(before == tString || before == tCloseString) && startsOperand(t.kind),
			(before == tName || before == tVariable || before == tNumber || before == ')') && (t.kind == tString || t.kind == tOpenString):
			if score += grave; first < 0 {
				first = t.Start
			}
		case (t.kind.isVisibility() || t.kind == kFinal || t.kind == kFunction) && (before == ')' || before == tName || before == kArray), // a method's body was swallowed
			before == '<' && (t.kind == '?' || t.kind == '/'), // HTML read as code
			(t.kind == '{' || t.kind == '}') && t.mate == 0:
			score += grave
		case (t.kind.opens() || t.kind.closes()) && t.mate == 0:
			score += moderate
		}
	}
	for _, literal := range r.literals {
		if r.text[literal.Start] == '<' || r.text[literal.Start] != '/' && swallowsDeclaration(r.text, literal) {
			if score += grave; first < 0 || literal.Start < first {
				first = literal.Start
			}
		}
	}
	return score, first
}

func swallowsDeclaration(text source, literal Span) bool {
	text = text[:literal.End]
	for p := text.lineEnd(int(literal.Start)); p < len(text); p = text.lineEnd(p) {
		if p = text.skipBlanks(text.nextLine(p)); startsDeclaration(text, p) {
			return true
		}
	}
	return false
}

func startsOperand(kind tokenKind) bool {
	switch kind {
	case tVariable, tNumber, tString, tOpenString, '{', '\\':
		return true
	}
	return kind.isWord() && kind != kInfix && kind != kAs
}
