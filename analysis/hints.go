package analysis

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// Hints returns the hints of every kind within a span, in order. Only functions that overlap it are analysed.
func (s *Snapshot) Hints(ctx context.Context, path string, within facts.Span, engine zend.Engine) ([]facts.Hint, error) {
	return s.hints(ctx, ctx, path, within, engine)
}

// PromptHints is Hints for someone who is typing. It leaves out the words that rest on the whole
// program, such as "cycle", if they would take long, and then reports that it is not complete.
func (s *Snapshot) PromptHints(ctx context.Context, path string, within facts.Span, engine zend.Engine) (hints []facts.Hint, complete bool, err error) {
	patience := &allowance{Context: ctx, polls: promptPolls}
	if f := s.File(path); f != nil {
		patience.polls += len(f.code.Funcs) // each takes one to be kept
	}
	hints, err = s.hints(ctx, patience, path, within, engine)
	return hints, patience.polls >= 0, err
}

// promptPolls is about ten milliseconds of summaries, which look at the context once for each function.
const promptPolls = 400

// allowance is a context that ends after so many looks at it. Unlike a deadline, it gives the same result each time.
type allowance struct {
	context.Context
	polls int
}

func (a *allowance) Err() error {
	if a.polls--; a.polls < 0 {
		return context.DeadlineExceeded
	}
	return a.Context.Err()
}

// hints finds the counts under one context, and the words under another.
func (s *Snapshot) hints(ctx, forWords context.Context, path string, within facts.Span, engine zend.Engine) ([]facts.Hint, error) {
	f := s.File(path)
	if f == nil {
		return nil, ctx.Err()
	}
	f.watched.Store(true)
	var hints []facts.Hint
	for _, fn := range f.code.Funcs {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !f.hasStatementIn(fn, within) {
			continue
		}
		key := hintsKey{fn, engine, s.reach(ctx, fn, within)}
		for _, hint := range reused(forWords, s, f, key, func() []facts.Hint { return s.hintsOf(ctx, forWords, key) }) {
			if within.Start <= hint.Offset && hint.Offset <= within.End {
				hints = append(hints, facts.Hint{Offset: hint.Offset, Parts: slices.Clone(hint.Parts)})
			}
		}
	}
	slices.SortStableFunc(hints, func(a, b facts.Hint) int { return a.Offset - b.Offset })
	return hints, ctx.Err()
}

type hintsKey struct {
	fn     *ir.Func
	engine zend.Engine
	until  int32 // the offset before which statements get their counts
}

const (
	toTheEnd = math.MaxInt32
	// longFunction is the number of instructions from which a run takes milliseconds.
	longFunction = 500
)

// reach returns how far to run a function. Someone who types in a long one need not wait for the code
// below the screen, so the first request stops there. One that asks for more gets it all.
func (s *Snapshot) reach(ctx context.Context, fn *ir.Func, within facts.Span) int32 {
	f := fileOf(fn.File)
	if len(fn.Code) < longFunction {
		return toTheEnd
	}
	end := reused(ctx, s, f, reachKey{fn}, func() *atomic.Int64 { return new(atomic.Int64) })
	asked := int64(within.End) + 1
	if end.CompareAndSwap(0, asked); asked > end.Load() || within.End >= min(int(fn.End), len(f.text)) {
		end.Store(toTheEnd)
	}
	return int32(min(end.Load(), toTheEnd))
}

type reachKey struct{ fn *ir.Func }

func (f *File) hasStatementIn(fn *ir.Func, within facts.Span) bool {
	from := f.LineSpan(f.Line(max(within.Start, 0))).Start // a header's hint is at the end of its line
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Stmt && int(in.Pos) <= within.End && int(in.A) >= from })
}

// hintList is the hints of a function, to which words are added.
type hintList struct {
	fn    *ir.Func
	hints []view.StatementHint
}

// hintsOf returns the counts of a function, with the words for what they do not show.
func (s *Snapshot) hintsOf(ctx, forWords context.Context, key hintsKey) (hints []facts.Hint) {
	fn, engine := key.fn, key.engine
	f, list := fileOf(fn.File), hintList{fn, s.countsOf(ctx, fn, engine, key.until)}
	for _, closure := range view.HiddenCaptures(fn, engine) {
		list.markLine(closure.Start, facts.HintPart{Kind: facts.HintCapture, Text: "holds $this"})
	}
	for _, report := range reportsOf(s.checker(forWords, engine), fn) {
		if report.Ring != nil {
			list.mark(report.Closed, facts.HintPart{Kind: facts.HintCycle, Text: "cycle"})
		}
		if report.Ring != nil && report.Ring.Lost && report.Ring.LostAt >= 0 {
			hint := list.mark(fn.StatementAt(report.Ring.LostAt), facts.HintPart{Kind: facts.HintCycle, Text: "leaked"})
			hint.Parts = slices.DeleteFunc(hint.Parts, view.IsOldCount)
		}
	}
	for _, hint := range list.hints {
		offset := int(hint.End)
		if hint.IsHead {
			offset = f.LineSpan(f.Line(offset)).End
		}
		if len(hint.Parts) > 0 {
			hints = append(hints, facts.Hint{Offset: offset, Parts: hint.Parts})
		}
	}
	return hints
}

// mark adds a word to the hint of a statement.
func (l *hintList) mark(statement syntax.Span, part facts.HintPart) *view.StatementHint {
	i := slices.IndexFunc(l.hints, func(h view.StatementHint) bool { return h.Span == statement })
	if i < 0 {
		isHead := statement.Start == statement.End || l.fn.IsHead(statement)
		i, l.hints = len(l.hints), append(l.hints, view.StatementHint{Span: statement, IsHead: isHead})
	}
	hint := &l.hints[i]
	if !slices.Contains(hint.Parts, part) {
		hint.Parts = append(hint.Parts, part)
	}
	return hint
}

// markLine adds a word to the statement around an offset if that ends on the same line, and otherwise to the line.
func (l *hintList) markLine(offset int32, part facts.HintPart) {
	f := fileOf(l.fn.File)
	end := int32(f.LineSpan(f.Line(int(offset))).End)
	if statement, ok := view.StatementAt(l.fn, offset); ok && statement.End <= end {
		l.mark(statement, part)
	} else {
		l.mark(syntax.Span{Start: end, End: end}, part)
	}
}

func (s *Snapshot) countsOf(ctx context.Context, fn *ir.Func, engine zend.Engine, until int32) []view.StatementHint {
	key, keeps := keyOf(fn, engine, false)
	known, ok := s.recall(fn, key)
	if !ok {
		world := s.world(engine)
		world.Uses = &interp.Uses{}
		if fn == fn.File.Main { // it may include other files
			world.Uses.AddName(topLevel)
		}
		known = result{uses: world.Uses, start: fn.Start}
		if err := survive(func() (err error) {
			known.hints, err = view.Hints(ctx, world, fn, until)
			return err
		}); err != nil {
			known.hints = append(known.hints, view.Incomplete(fn, err))
		}
		if keeps && until == toTheEnd && ctx.Err() == nil {
			s.keep(fn, key, known)
		}
	}
	return known.hintsAt(fn.Start)
}
