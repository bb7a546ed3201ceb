package analysis

import (
	"context"

	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// This file finds "grows" and "kept". They rest on every job of the project, so typing must not wait for them.

type lastingKey struct{ engine zend.Engine }

// lastingWords is by function.
type lastingWords map[*ir.Func][]view.Word

// wordMemory is the words that were last found in a file, by function and by the text of their statement.
type wordMemory map[string]map[string]view.Word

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
		f.remember(words)
		return words
	})
	return words, words != nil
}

func (f *File) textOf(span syntax.Span) string { return string(f.Text()[span.Start:span.End]) }

func (f *File) remember(words lastingWords) {
	memory := wordMemory{}
	for fn, list := range words {
		if memory[fn.FullName()] == nil {
			memory[fn.FullName()] = map[string]view.Word{}
		}
		for _, word := range list {
			memory[fn.FullName()][f.textOf(word.Statement)] = word
		}
	}
	f.results.words.Store(&memory)
}

// rememberedWords returns those that the statements of a function had before the last edits, so that they do not flicker.
func (f *File) rememberedWords(fn *ir.Func) (words []view.Word) {
	memory := f.results.words.Load()
	if memory == nil || (*memory)[fn.FullName()] == nil {
		return nil
	}
	for _, in := range fn.Code {
		if statement := (syntax.Span{Start: in.Pos, End: in.A}); in.Op == ir.Stmt {
			if word, ok := (*memory)[fn.FullName()][f.textOf(statement)]; ok {
				word.Statement = statement
				words = append(words, word)
			}
		}
	}
	return words
}
