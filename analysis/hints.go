package analysis

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// Hints returns the hints of every kind within a span, in order. Only functions that overlap it get their counts.
func (s *Snapshot) Hints(ctx context.Context, path string, within facts.Span, engine zend.Engine) ([]facts.Hint, error) {
	hints, _ := s.hints(patience{counts: ctx, rings: ctx, slow: ctx}, path, within, engine)
	return hints, ctx.Err()
}

// PromptHints is Hints for someone who is waiting. If the words that rest on the whole program would take too long,
// it leaves them out or gives them as they last were, and reports that it is not complete. So it does if it is
// Instant after an edit, and has had to hurry through a long run.
func (s *Snapshot) PromptHints(ctx context.Context, path string, within facts.Span, engine zend.Engine, wait Wait) (_ []facts.Hint, complete bool, _ error) {
	short := &allowance{ctx, int(wait)}
	slow := short
	if wait == Instant {
		slow = &allowance{Context: ctx}
	}
	hints, complete := s.hints(patience{counts: ctx, rings: short, slow: slow, hurries: wait == Instant}, path, within, engine)
	return hints, complete && short.steps >= 0 && slow.steps >= 0, ctx.Err()
}

// patience says for how long each part of the hints may be worked on.
type patience struct {
	counts, rings, slow context.Context
	hurries             bool
	terms               *view.Terms // which the functions of one request share
}

func (s *Snapshot) hints(p patience, path string, within facts.Span, engine zend.Engine) (hints []facts.Hint, complete bool) {
	f := s.File(path)
	if f == nil {
		return nil, true
	}
	f.watched.Store(true)
	p.terms = view.NewTerms(s.world(engine), s.program)
	var lists []hintList
	complete = true
	for _, fn := range f.code.Funcs {
		if p.counts.Err() != nil {
			return nil, false
		}
		if f.hasStatementIn(fn, within) {
			key := hintsKey{fn, engine, s.reach(p.counts, fn, within)}
			own := p
			if len(fn.Code) >= longFunction {
				own.rings = p.slow
			}
			list, hurried := s.hintsOf(own, key)
			lists, complete = append(lists, list), complete && !hurried
		}
	}
	lasting, hasLasting := s.lastingWordsOf(p.slow, f, engine)
	for _, list := range lists {
		words := lasting[list.fn]
		if !hasLasting {
			words = f.rememberedWords(list.fn)
		}
		hints = append(hints, list.with(words).placed(within)...)
	}
	slices.SortStableFunc(hints, func(a, b facts.Hint) int { return a.Offset - b.Offset })
	return hints, complete && hasLasting
}

type hintsKey struct {
	fn     *ir.Func
	engine zend.Engine
	until  int32 // the offset before which statements get their counts
}

type countsKey struct {
	hintsKey
	hurries bool
}

const (
	toTheEnd = math.MaxInt32
	// longFunction is the number of instructions from which a run takes milliseconds.
	longFunction = 500
	// unhurriedSteps take about a third of the 30 ms that an edit may wait for its hints. The parse and the rest of the run take more.
	unhurriedSteps = 12_000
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
	if end.CompareAndSwap(0, asked); asked > end.Load() || within.End >= min(int(fn.End), len(f.Text())) {
		end.Store(toTheEnd)
	}
	return int32(min(end.Load(), toTheEnd))
}

type reachKey struct{ fn *ir.Func }

func (f *File) hasStatementIn(fn *ir.Func, within facts.Span) bool {
	from := f.LineSpan(f.Line(max(within.Start, 0))).Start // a header's hint is at the end of its line
	if brace, ok := view.BraceOf(fn); ok && fn.Code != nil && int(brace.Start) <= within.End && int(brace.End) >= from {
		return true
	}
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Stmt && int(in.Pos) <= within.End && int(in.A) >= from })
}

// hintsOf returns the counts of a function, with the words for what they do not show.
func (s *Snapshot) hintsOf(p patience, key hintsKey) (_ hintList, hurried bool) {
	f := fileOf(key.fn.File)
	if list, ok := answered[hintList](s, f, key); ok {
		return list, false
	}
	wanted := countsKey{key, p.hurries && f.isEdit}
	counts := reused(p.counts, s, f, wanted, func() counted { return s.countsOf(p.counts, wanted) })
	list := func() hintList { return s.withWords(p, key.engine, hintList{key.fn, counts.hints}) }
	if counts.hurried {
		return list(), true
	}
	return reused(p.rings, s, f, key, list), false
}

func (s *Snapshot) withWords(p patience, engine zend.Engine, counts hintList) hintList {
	fn, list := counts.fn, counts.with(nil)
	_ = survive(func() error { // a fault is logged, and costs only these words
		if slices.ContainsFunc(list.hints, holdsValue) {
			list.addTerms(p.terms.Words(fn))
		}
		for _, closure := range view.HiddenCaptures(s.program.Facts(p.rings), fn, engine) {
			list.markLine(closure.Start, facts.HintPart{Kind: facts.HintCapture, Text: "holds $this"})
		}
		return nil
	})
	if hasEnded(p.rings) {
		return list
	}
	for _, report := range reportsOf(s.checker(p.rings, engine), fn) {
		if report.Ring != nil {
			list.mark(report.Closed, facts.HintPart{Kind: facts.HintCycle, Text: "cycle"})
		}
		if report.Ring != nil && report.Ring.Lost && report.Ring.LostAt >= 0 {
			list.markLeak(fn.StatementAt(report.Ring.LostAt))
		} else if brace, ok := view.BraceOf(fn); ok && report.Ring != nil && report.Ring.Lost {
			list.markLeak(brace)
		}
	}
	return list
}

// counted is what a run for counts gives.
type counted struct {
	hints   []view.StatementHint
	hurried bool
}

func (s *Snapshot) countsOf(ctx context.Context, wanted countsKey) counted {
	fn, engine, until := wanted.fn, wanted.engine, wanted.until
	haste := interp.Haste{After: unhurriedSteps}
	key, keeps := keyOf(fn, engine, false)
	known, ok := s.recall(fn, key)
	if !ok && wanted.hurries { // while the typing goes on, no whole run comes to replace a hurried one
		key.hurried = true
		known, ok = s.recall(fn, key)
		haste.Began = ok
	}
	if !ok {
		world := s.world(engine)
		world.Uses = &interp.Uses{}
		if wanted.hurries {
			world.Haste = &haste
		}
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
		if key.hurried = haste.Began; keeps && until == toTheEnd && ctx.Err() == nil {
			s.keep(fn, key, known)
		}
	}
	return counted{known.hintsAt(fn.Start), haste.Began}
}
