package memo

import (
	"context"
	"slices"
)

// Cancelled is what a query panics with when its context is done.
type Cancelled struct{ Err error }

// Reader is one request's way into a revision. One goroutine uses it. The nil Reader records nothing.
type Reader struct {
	revision *Revision
	ctx      context.Context
	records  bool
	owners   []any

	inputs []Input  // of all the queries under way, the innermost last
	parts  []*Trace // likewise
	frame  mark     // where the innermost begins

	// Where an input or a part was last added, by its lowest bits. A run looks up the same few again and again.
	inputAt, partAt *[recent]int32

	frames   int
	checking map[*reads]bool
	checked  int
}

const recent = 256

// mark is the place in a reader's records at which a query began.
type mark struct {
	inputs, parts int
	depth         Depth
	number        int // zero outside any query
}

// Depth is how much of what it looks up a query is taken to read.
type Depth uint8

// The depths.
const (
	// Everything takes in the code of each class and function that it is given.
	Everything Depth = iota
	// Declarations is for a query that calls ReadCode for each body that it looks into.
	Declarations
)

// Reader returns a reader for as long as a context lasts.
func (r *Revision) Reader(ctx context.Context) *Reader {
	return &Reader{revision: r, ctx: ctx, records: r.line.records}
}

// Context returns the context of the request.
func (r *Reader) Context() context.Context { return r.ctx }

// Records reports whether reads are recorded at all.
func (r *Reader) Records() bool { return r != nil && r.records }

// Line is the same for revisions that share their results.
func (r *Reader) Line() uint64 { return r.revision.line.id }

// Poll ends a query that is cancelled. Work that grows with the program calls it.
func (r *Reader) Poll() {
	if err := r.ctx.Err(); err != nil {
		panic(Cancelled{err})
	}
}

// HasEnded reports whether the request is over, so that a result may be cut short.
func (r *Reader) HasEnded() bool {
	if r == nil {
		return false
	} else if counted, ok := r.ctx.(interface{ HasEnded() bool }); ok { // a look at it has a price
		return counted.HasEnded()
	}
	return r.ctx.Err() != nil
}

// Serve makes a layer of the request known to the results of that layer, which need it to work themselves out again.
func (r *Reader) Serve(owner any) { r.owners = append(r.owners, owner) }

// Owner returns the layer of a type that a reader serves.
func Owner[T any](r *Reader) (owner T) {
	for _, candidate := range r.owners {
		if owner, ok := candidate.(T); ok {
			return owner
		}
	}
	panic("memo: the request lacks a layer that a result rests on")
}

// Read records that the query under way has looked something up.
func (r *Reader) Read(inputs ...Input) {
	if r == nil || r.frame.number == 0 {
		return
	}
	for _, input := range inputs {
		if r.frame.depth == Everything {
			input |= withCode
		}
		r.add(input)
	}
}

// ReadCode is Read, with all the code of the input at any depth.
func (r *Reader) ReadCode(input Input) {
	if r != nil && r.frame.number != 0 {
		r.add(input | withCode)
	}
}

// ReadDeclaration is Read, without the code of the input at any depth.
func (r *Reader) ReadDeclaration(input Input) {
	if r != nil && r.frame.number != 0 {
		r.add(input)
	}
}

func (r *Reader) add(input Input) {
	r.inputs = addOnce(r.inputs, r.frame.inputs, &r.inputAt[input>>1%recent], input)
}

// Use records that the query under way has taken the result of another. The trace may be nil.
func (r *Reader) Use(t *Trace) {
	if t != nil && r != nil && r.frame.number != 0 {
		r.parts = addOnce(r.parts, r.frame.parts, &r.partAt[t.number%recent], t)
	}
}

func addOnce[T comparable](list []T, first int, last *int32, entry T) []T {
	if at := int(*last); at >= first && at < len(list) && list[at] == entry {
		return list
	}
	*last = int32(len(list))
	return append(list, entry)
}

// Reads is what some work has read.
type Reads struct {
	inputs []Input
	parts  []*Trace
}

// Use adds a result that is taken after the work. The trace may be nil.
func (r *Reads) Use(t *Trace) {
	if t != nil {
		r.parts = append(r.parts, t)
	}
}

// Collect returns what some work reads. If that panics, its reads count for the query around it, which may go on.
func (r *Reader) Collect(depth Depth, work func()) Reads {
	if !r.Records() {
		work()
		return Reads{}
	}
	if r.inputAt == nil {
		r.inputAt, r.partAt = new([recent]int32), new([recent]int32)
	}
	r.frames++
	outer, start := r.frame, mark{len(r.inputs), len(r.parts), depth, r.frames}
	defer func() { r.frame = outer }()
	r.frame = start
	work()
	return r.end(start)
}

// At does a part of the query under way at another depth.
func (r *Reader) At(depth Depth, work func()) {
	outer := r.frame.depth
	defer func() { r.frame.depth = outer }()
	r.frame.depth = depth
	work()
}

func (r *Reader) end(start mark) Reads {
	inputs, parts := r.inputs[start.inputs:], r.parts[start.parts:]
	slices.Sort(inputs)
	r.inputs, r.parts = r.inputs[:start.inputs], r.parts[:start.parts]
	return Reads{slices.Clip(slices.Clone(slices.Compact(inputs))), slices.Clone(parts)}
}

// distinct returns a copy without repeats. It keeps the order, since an earlier part may decide whether a later one is wanted.
func distinct(parts []*Trace) []*Trace {
	const few = 16
	if len(parts) == 0 {
		return nil
	}
	var seen map[*Trace]bool
	if len(parts) > few {
		seen = make(map[*Trace]bool, len(parts))
	}
	kept := make([]*Trace, 0, len(parts))
	for _, t := range parts {
		if seen == nil && !slices.Contains(kept, t) {
			kept = append(kept, t)
		} else if seen != nil && !seen[t] {
			seen[t], kept = true, append(kept, t)
		}
	}
	if len(kept) < len(parts) {
		kept = slices.Clone(kept)
	}
	return slices.Clip(kept)
}
