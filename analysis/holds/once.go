package holds

import (
	"context"
	"sync"
	"sync/atomic"
)

// Cancelled is what a query panics with when its context is done.
type Cancelled struct{ Err error }

func poll(ctx context.Context) {
	if err := ctx.Err(); err != nil {
		panic(Cancelled{err})
	}
}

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
		panic(Cancelled{ctx.Err()})
	}
}

func (t *turn) release() { <-t.taken }

// Once is a fact that one query works out for all. If that query is cancelled, the next begins again.
type Once[T any] struct {
	turn  turn
	value atomic.Pointer[T]
}

// Get returns the fact, and waits for any other query that is working it out.
func (o *Once[T]) Get(f Facts, compute func() T) T {
	if o.value.Load() == nil {
		o.turn.take(f.ctx)
		o.fill(compute)
	}
	return *o.value.Load()
}

// Offer works the fact out, unless another query has it in hand.
func (o *Once[T]) Offer(compute func() T) {
	if o.value.Load() == nil && o.turn.tryTake() {
		o.fill(compute)
	}
}

// Known returns the fact if it has been worked out, or else nil.
func (o *Once[T]) Known() *T { return o.value.Load() }

func (o *Once[T]) fill(compute func() T) {
	defer o.turn.release()
	if o.value.Load() == nil {
		o.value.Store(new(compute()))
	}
}
