package analysis

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// This file finds the words of hints that rest on the whole program. Typing must not wait for them, so while they are
// being worked out again they stay where they last were.

type lastingKey struct{ engine zend.Engine }

// lastingWords is "grows" and "kept", by function.
type lastingWords map[*ir.Func][]view.Word

// lastingWordsOf returns false if the context ended first.
func (s *Snapshot) lastingWordsOf(ctx context.Context, f *File, engine zend.Engine) (lastingWords, bool) {
	words := reused(ctx, s, f, lastingKey{engine}, func() (words lastingWords) {
		if ctx.Err() != nil {
			return nil
		}
		words = lastingWords{}
		_ = survive(func() error { // a fault is logged, and the findings of the file meet it too
			words = view.LastingWords(ctx, s.wholeProgram(ctx, engine), f.code, survive)
			return nil
		})
		if ctx.Err() != nil {
			return nil
		}
		f.forgetGoneFunctions()
		for _, fn := range f.code.Funcs {
			f.remember(wordsKey{fn.ID, ofJobs}, fn, words[fn])
		}
		return words
	})
	return words, words != nil
}

var (
	holdsThis = facts.HintPart{Kind: facts.HintCapture, Text: "holds $this"}
	closes    = facts.HintPart{Kind: facts.HintCycle, Text: "cycle"}
	leaked    = facts.HintPart{Kind: facts.HintCycle, Text: "leaked"}
)

// ringWordsOf returns "holds $this", "cycle" and "leaked". If the context ends first, they are as they last were.
func (s *Snapshot) ringWordsOf(ctx context.Context, fn *ir.Func, engine zend.Engine) (words []view.Word) {
	f, key := fileOf(fn.File), wordsKey{fn.ID, ofRings}
	checker := s.checker(ctx, engine)
	_ = survive(func() error { // a fault is logged, and costs only these words
		for _, closure := range view.HiddenCaptures(checker.Holds, fn, engine) {
			words = append(words, view.Word{Statement: lineOrStatementAt(fn, closure.Start), Part: holdsThis})
		}
		return nil
	})
	if hasEnded(ctx) {
		return f.remembered(key, fn)
	}
	for _, report := range reportsOf(checker, fn) {
		if report.Ring == nil {
			continue
		}
		words = append(words, view.Word{Statement: report.Closed, Part: closes})
		if report.Ring.Lost && report.Ring.LostAt >= 0 {
			words = append(words, view.Word{Statement: fn.StatementAt(report.Ring.LostAt), Part: leaked})
		} else if brace, ok := view.BraceOf(fn); ok && report.Ring.Lost {
			words = append(words, view.Word{Statement: brace, Part: leaked})
		}
	}
	if hasEnded(ctx) {
		return f.remembered(key, fn)
	}
	f.remember(key, fn, words)
	return words
}

// lineOrStatementAt returns the statement around an offset if that ends on the same line, and otherwise the line's end.
func lineOrStatementAt(fn *ir.Func, offset int32) syntax.Span {
	f := fileOf(fn.File)
	end := int32(f.LineSpan(f.Line(int(offset))).End)
	if statement, ok := view.StatementAt(fn, offset); ok && statement.End <= end {
		return statement
	}
	return syntax.Span{Start: end, End: end}
}

type wordsKey struct {
	function uint64
	source   wordSource
}

type wordSource uint8

const (
	ofRings wordSource = iota
	ofJobs
)

// wordMemory is the words that were last found in a function.
type wordMemory map[statementName][]view.Word

// statementName tells a statement from the others of its function, wherever it moves.
type statementName struct {
	text    string
	earlier int // how many before it have that text
}

func (f *File) eachStatement(fn *ir.Func, visit func(statementName, syntax.Span)) {
	var spans []syntax.Span
	for _, in := range fn.Code {
		if in.Op == ir.Stmt {
			spans = append(spans, syntax.Span{Start: in.Pos, End: in.A})
		}
	}
	if brace, ok := view.BraceOf(fn); ok {
		spans = append(spans, brace)
	}
	slices.SortFunc(spans, func(a, b syntax.Span) int { return cmp.Or(int(a.Start-b.Start), int(a.End-b.End)) })
	text, seen := f.Text(), map[string]int{}
	for _, span := range slices.Compact(spans) {
		own := string(text[span.Start:span.End])
		visit(statementName{own, seen[own]}, span)
		seen[own]++
	}
}

func (f *File) remember(key wordsKey, fn *ir.Func, words []view.Word) {
	memory := wordMemory{}
	if len(words) > 0 {
		f.eachStatement(fn, func(name statementName, span syntax.Span) {
			for _, word := range words {
				if word.Statement == span {
					memory[name] = append(memory[name], word)
				}
			}
		})
	}
	store := f.answers
	store.mutex.Lock()
	defer store.mutex.Unlock()
	if len(memory) == 0 {
		delete(store.shown, key)
	} else if store.shown == nil {
		store.shown = map[wordsKey]wordMemory{key: memory}
	} else {
		store.shown[key] = memory
	}
}

func (f *File) forgetGoneFunctions() {
	bodies := f.outline().bodies
	f.answers.mutex.Lock()
	defer f.answers.mutex.Unlock()
	maps.DeleteFunc(f.answers.shown, func(key wordsKey, _ wordMemory) bool { return bodies[key.function] == 0 })
}

// remembered returns the words that the statements of a function had before the last edits.
func (f *File) remembered(key wordsKey, fn *ir.Func) (words []view.Word) {
	f.answers.mutex.Lock()
	memory := f.answers.shown[key]
	f.answers.mutex.Unlock()
	if memory == nil {
		return nil
	}
	f.eachStatement(fn, func(name statementName, span syntax.Span) {
		for _, word := range memory[name] {
			word.Statement = span
			words = append(words, word)
		}
	})
	return words
}
