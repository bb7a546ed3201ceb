package analysis

import (
	"context"
	"slices"

	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// Hints returns the hints of every kind within a span, in order. Only functions that overlap it are analysed.
func (s *Snapshot) Hints(ctx context.Context, path string, within facts.Span, engine zend.Engine) ([]facts.Hint, error) {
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
		if !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
			return in.Op == ir.Stmt && int(in.Pos) <= within.End && f.LineSpan(f.Line(int(in.A))).End >= within.Start
		}) {
			continue
		}
		for _, hint := range s.hintsOf(ctx, fn, engine) {
			offset := int(hint.End)
			if hint.IsHead {
				offset = f.LineSpan(f.Line(offset)).End
			}
			if len(hint.Parts) > 0 && within.Start <= offset && offset <= within.End {
				hints = append(hints, facts.Hint{Offset: offset, Parts: hint.Parts})
			}
		}
	}
	slices.SortStableFunc(hints, func(a, b facts.Hint) int { return a.Offset - b.Offset })
	return hints, ctx.Err()
}

// hintsOf returns the counts of a function, marked with the rings that it reports.
func (s *Snapshot) hintsOf(ctx context.Context, fn *ir.Func, engine zend.Engine) (hints []view.StatementHint) {
	hints = s.countsOf(ctx, fn, engine)
	mark := func(span syntax.Span, text string) {
		i := slices.IndexFunc(hints, func(h view.StatementHint) bool { return h.Span == span })
		if i < 0 {
			i, hints = len(hints), append(hints, view.StatementHint{Span: span, IsHead: fn.IsHead(span)})
		}
		if part := (facts.HintPart{Kind: facts.HintCycle, Text: text}); !slices.Contains(hints[i].Parts, part) {
			hints[i].Parts = append(slices.DeleteFunc(hints[i].Parts, func(p facts.HintPart) bool { return text == "leaked" && view.IsOldCount(p) }), part)
		}
	}
	for _, report := range reportsOf(s.checker(ctx, engine), fn) {
		if report.Ring != nil {
			mark(report.Closed, "cycle")
		}
		if report.Ring != nil && report.Ring.Lost && report.Ring.LostAt >= 0 {
			mark(fn.StatementAt(report.Ring.LostAt), "leaked")
		}
	}
	return hints
}

func (s *Snapshot) countsOf(ctx context.Context, fn *ir.Func, engine zend.Engine) []view.StatementHint {
	key, keeps := keyOf(fn, engine, false)
	known, ok := s.recall(fn, key)
	if !ok {
		world := s.world(engine)
		world.Uses = &interp.Uses{}
		known = result{uses: world.Uses, start: fn.Start}
		_ = survive(func() (err error) { // a function that cannot be analysed has no hints
			known.hints, err = view.Hints(ctx, world, fn)
			return err
		})
		if keeps && ctx.Err() == nil {
			s.keep(fn, key, known)
		}
	}
	return known.hintsAt(fn.Start)
}

// Hover describes what is at an offset, or returns nil.
func (s *Snapshot) Hover(ctx context.Context, path string, offset int, engine zend.Engine) (hover *facts.Hover, _ error) {
	if f := s.File(path); f != nil {
		_ = survive(func() (err error) {
			hover, err = view.Hover(ctx, s.world(engine), f.code, f.syntax(), int32(offset))
			return err
		})
	}
	return hover, ctx.Err()
}

// Dump runs the file as the entry script and returns what its xdebug_debug_zval() calls would print.
func (s *Snapshot) Dump(ctx context.Context, path string, engine zend.Engine) ([]facts.DumpLine, error) {
	f := s.File(path)
	if f == nil {
		return nil, ctx.Err()
	}
	world := s.world(engine)
	var lines []interp.Line
	err := survive(func() (err error) {
		lines, err = interp.Output(ctx, world, f.code)
		return err
	})
	dumps := make([]facts.DumpLine, 0, len(lines))
	places := map[interp.Spot]facts.Place{}
	for _, line := range lines {
		if _, ok := places[line.Spot]; !ok {
			in := line.Func.Code[line.PC]
			places[line.Spot] = world.Place(line.Func.File, syntax.Span{Start: in.Pos, End: in.Pos + int32(in.Len)})
		}
		dumps = append(dumps, facts.DumpLine{Place: places[line.Spot], Text: line.Text, Certain: line.Certain})
	}
	if err != nil {
		dumps = append(dumps, facts.DumpLine{Place: facts.Place{Path: path, Line: 1}, Text: "the analysis stopped here: " + err.Error()})
	}
	return dumps, ctx.Err()
}

// Graph returns the heap after the statement at an offset, or after the nearest one before it in
// the same function, or nil. A variable at the offset is the selected value.
func (s *Snapshot) Graph(ctx context.Context, path string, offset int, engine zend.Engine) (graph *facts.Graph, _ error) {
	if f := s.File(path); f != nil {
		_ = survive(func() (err error) {
			graph, err = view.Graph(ctx, s.world(engine), f.code, f.syntax(), int32(offset))
			return err
		})
	}
	return graph, ctx.Err()
}
