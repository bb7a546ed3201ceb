package analysis

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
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
	p.terms = view.NewTerms(s.world(engine), s.program.Facts(p.counts))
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
			words = f.remembered(wordsKey{list.fn.ID, ofJobs}, list.fn)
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
			list.addTerms(p.terms.Words(fn), engine)
		}
		return nil
	})
	return list.with(s.ringWordsOf(p.rings, fn, engine))
}

// counted is what a run for counts gives.
type counted struct {
	hints   []view.StatementHint
	start   int32  // of the function, at that time
	text    uint64 // and a hash of its text, since a space moves its hints and changes no code
	hurried bool
}

type runKey struct {
	fn      index.FuncKey
	engine  zend.Engine
	hurried bool
}

var runsForCounts memo.Query[runKey, counted]

// countsOf runs a function, unless nothing that its last whole run read has changed. While the typing goes on no whole run
// comes to replace a hurried one, so that is kept too.
func (s *Snapshot) countsOf(ctx context.Context, wanted countsKey) counted {
	fn, key := wanted.fn, runKey{fn: index.KeyOf(wanted.fn), engine: wanted.engine}
	request := s.program.Facts(context.WithoutCancel(ctx)) // a check of what a run read takes no time
	text := fileOf(fn.File).outline().bodies[fn.ID]
	known, _, ok := runsForCounts.Find(request.Reader, key)
	if ok = ok && known.text == text; !ok && wanted.hurries {
		known, _, ok = runsForCounts.Find(request.Reader, runKey{key.fn, key.engine, true})
		ok = ok && known.text == text
	}
	if !ok {
		read := request.Reader.Collect(memo.Declarations, func() { known = runForCounts(ctx, worldOf(request.Index, wanted.engine), wanted) })
		if key.hurried, known.text = known.hurried, text; wanted.until == toTheEnd && ctx.Err() == nil {
			runsForCounts.Keep(request.Reader, key, known, request.Reader.Seal(read, memo.Result{IsPortable: true}))
		}
	}
	return counted{hints: moved(known.hints, fn.Start-known.start), hurried: known.hurried}
}

func runForCounts(ctx context.Context, world interp.World, wanted countsKey) counted {
	haste, run := interp.Haste{After: unhurriedSteps}, counted{start: wanted.fn.Start}
	if world.Index.ReadCode(wanted.fn); wanted.hurries {
		world.Haste = &haste
	}
	if err := survive(func() (err error) {
		run.hints, err = view.Hints(ctx, world, wanted.fn, wanted.until)
		return err
	}); err != nil {
		run.hints = append(run.hints, view.Incomplete(wanted.fn, err))
	}
	run.hurried = haste.Began
	return run
}
