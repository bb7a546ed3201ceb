package holds

import (
	"context"
	"sync"
	"sync/atomic"

	"zvalens/analysis/index"
	"zvalens/analysis/memo"
)

// Cancelled is what a query panics with when its context is done.
type Cancelled = memo.Cancelled

// turn is a mutex that a cancelled query stops waiting for.
type turn struct {
	made  sync.Once
	taken chan struct{}
}

func (t *turn) tryTake() bool {
	t.made.Do(func() { t.taken = make(chan struct{}, 1) })
	select {
	case t.taken <- struct{}{}:
		return true
	default:
		return false
	}
}

func (t *turn) take(ctx context.Context) {
	if t.tryTake() {
		return
	}
	select {
	case t.taken <- struct{}{}:
	case <-ctx.Done():
		panic(Cancelled{Err: ctx.Err()})
	}
}

func (t *turn) release() { <-t.taken }

// Once is a fact about one program that one query works out for all. If that query is cancelled, the next begins again.
type Once[T any] struct {
	// Ask, if it is set, gets the same fact of a later program. A change to code then stops here if the fact comes out the same.
	Ask memo.Asking

	turn   turn
	result atomic.Pointer[once[T]]
}

type once[T any] struct {
	value T
	trace *memo.Trace
}

// Get returns the fact, and waits for any other query that is working it out.
func (o *Once[T]) Get(f Facts, compute func() T) T {
	if o.result.Load() == nil {
		o.turn.take(f.Context())
		o.fill(f.Reader, compute)
	}
	result := o.result.Load()
	f.Reader.Use(result.trace)
	return result.value
}

// Offer works the fact out, unless another query has it in hand.
func (o *Once[T]) Offer(f Facts, compute func() T) {
	if o.result.Load() == nil && o.turn.tryTake() {
		o.fill(f.Reader, compute)
	}
}

// Known returns the fact if it has been worked out, or else nil.
func (o *Once[T]) Known() *T {
	if result := o.result.Load(); result != nil {
		return &result.value
	}
	return nil
}

func (o *Once[T]) fill(r *memo.Reader, compute func() T) {
	defer o.turn.release()
	if o.result.Load() != nil {
		return
	}
	var value T
	read := r.Collect(memo.Everything, func() { value = compute() })
	var result memo.Result
	if o.Ask != nil && r.Records() {
		result = memo.Result{Source: o.Ask, Digest: index.Digest(value)}
	}
	o.result.Store(&once[T]{value, r.Seal(read, result)})
}
