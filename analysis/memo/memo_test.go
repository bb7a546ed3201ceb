package memo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// sheet is cells, each of which adds up an input and two of the cells before it. The input says which two.
type sheet struct {
	inputs   []int
	revision *Revision
	sums     *Query[int, int]
	computed *atomic.Int64
}

func newSheet(cells int) sheet {
	return sheet{make([]int, cells), Start(true), &Query[int, int]{}, new(atomic.Int64)}
}

func cellInput(cell int) Input { return InputOf(0, fmt.Sprint(cell)) }

func (s sheet) with(cell, value int) sheet {
	s.inputs, s.revision = slices.Clone(s.inputs), s.revision.Next(Changes{cellInput(cell): Rewritten})
	s.inputs[cell] = value
	return s
}

func (s sheet) reader(ctx context.Context) *Reader {
	r := s.revision.Reader(ctx)
	r.Serve(s)
	return r
}

const modulus = 3 // so that many changes come out the same

func (s sheet) formula(cell int, sum func(int) int) int {
	if own := s.inputs[cell]; cell > 0 {
		return (own + sum(cell-1) + sum(own%cell)) % modulus
	}
	return s.inputs[0] % modulus
}

type cellSource int

func (c cellSource) Again(r *Reader) *Trace {
	_, trace := Owner[sheet](r).traced(r, int(c))
	return trace
}

func (s sheet) traced(r *Reader, cell int) (int, *Trace) {
	value, trace, ok := s.sums.Find(r, cell)
	if !ok {
		s.computed.Add(1)
		read := r.Collect(Everything, func() {
			r.Read(cellInput(cell))
			value = s.formula(cell, func(other int) int { return s.sum(r, other) })
		})
		trace = r.Seal(read, Result{IsPortable: true, Source: cellSource(cell), Digest: uint64(value)})
		s.sums.Keep(r, cell, value, trace)
	}
	return value, trace
}

func (s sheet) sum(r *Reader, cell int) int {
	value, trace := s.traced(r, cell)
	r.Use(trace)
	return value
}

func (s sheet) check(t *testing.T, cell int) {
	t.Helper()
	var want []int
	for i := range cell + 1 {
		want = append(want, s.formula(i, func(other int) int { return want[other] }))
	}
	if got := s.sum(s.reader(t.Context()), cell); got != want[cell] {
		t.Errorf("with %v, cell %d is %d, want %d", s.inputs, cell, got, want[cell])
	}
}

// Old revisions are asked while new ones are made, and now and then one gets a second successor.
func TestEveryRevisionGivesItsOwnResults(t *testing.T) {
	const cells = 24
	r := rand.New(rand.NewPCG(1, 2))
	sheets := []sheet{newSheet(cells)}
	recent := func(most int) sheet { return sheets[max(len(sheets)-1-r.IntN(most), 0)] }
	for step := range 3 * maxRevisions {
		var askers sync.WaitGroup
		for range r.IntN(4) {
			s, cell := recent(3), r.IntN(cells)
			askers.Go(func() { s.check(t, cell) })
		}
		sheets = append(sheets, recent(1+2*(step%2000/1990)).with(r.IntN(cells), r.IntN(50)))
		if askers.Wait(); t.Failed() {
			return
		}
	}
}

func TestAResultThatComesOutTheSameStopsTheChange(t *testing.T) {
	const last = 20
	s := newSheet(last + 1)
	for _, c := range []struct{ cell, value, computed int }{{0, 0, last + 1}, {0, modulus, 1}, {last - 1, 1, 2}} {
		s = s.with(c.cell, c.value)
		s.computed.Store(0)
		if s.check(t, last); s.computed.Load() != int64(c.computed) {
			t.Errorf("after %+v, %d cells were worked out", c, s.computed.Load())
		}
	}
}

func TestWhichChangesMatterToAResult(t *testing.T) {
	input := InputOf(0, "class")
	for _, c := range []struct {
		depth      Depth
		isPortable bool
		least      Change
	}{{Everything, false, Moved}, {Everything, true, Rewritten}, {Declarations, false, Moved}, {Declarations, true, Redeclared}} {
		for change := Moved; change <= Redeclared; change++ {
			first := Start(true)
			r := first.Reader(t.Context())
			var table Table[int, int] // what a shared result has read counts for all who take it
			look := func() { table.Get(r, c.depth, 0, func() int { r.Read(input); return 0 }) }
			look()
			trace := r.Seal(r.Collect(Everything, look), Result{IsPortable: c.isPortable})
			if holds := first.Next(Changes{input: change}).Reader(t.Context()).Holds(trace); holds != (change < c.least) {
				t.Errorf("%+v holds after change %d: %v", c, change, holds)
			}
		}
	}
}

func TestAResultDoesNotOutlastTheRecordOfChanges(t *testing.T) {
	revision := Start(true)
	r := revision.Reader(t.Context())
	trace := r.Seal(r.Collect(Everything, func() { r.Read(cellInput(0)) }), Result{})
	for i := range maxRevisions + 2 {
		revision = revision.Next(Changes{cellInput(i): Rewritten})
	}
	if len(revision.events) > maxRevisions+1 || revision.Reader(t.Context()).Holds(trace) {
		t.Errorf("it holds, or %d events are too many", len(revision.events))
	}
}

func TestAResultThatWasCutShortIsNotKept(t *testing.T) {
	revision, query := Start(true), Query[int, string]{Depth: Everything}
	ctx, cancel := context.WithCancel(t.Context())
	query.Get(revision.Reader(ctx), 0, func() string { cancel(); return "half" })
	if got := query.Get(revision.Reader(t.Context()), 0, func() string { return "whole" }); got != "whole" {
		t.Errorf("got %q", got)
	}
}
