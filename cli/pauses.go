package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// How far a check lets the heap grow. Parsing makes garbage many times faster than it makes anything that lasts.
const (
	leastHeap = 64 << 20  // memory that is touched for the first time costs more than a small collection
	usualHeap = 230 << 20 // up to this it may be three times what is live, and past it a quarter more
	lookEvery = time.Millisecond
)

// pausing is a context that collects garbage, and holds up all that look at it meanwhile. With every core
// at work, that takes a fifth less time than Go's way of collecting beside them, and less memory.
type pausing struct {
	context.Context
	began    time.Time
	nextLook atomic.Int64
	mutex    sync.Mutex
	goal     uint64
}

// collectInPauses takes over from Go's pacing until stop is called, unless GOGC or GOMEMLIMIT is set.
func collectInPauses(ctx context.Context) (_ context.Context, stop func()) {
	if isPacedByUser() {
		return ctx, func() {}
	}
	p := &pausing{Context: ctx, began: time.Now()}
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(-1)
	p.aim()
	return p, func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}

func (p *pausing) Err() error {
	if int64(time.Since(p.began)) > p.nextLook.Load() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if metric("/memory/classes/heap/objects:bytes") > p.goal {
			runtime.GC()
			p.aim()
		}
		p.nextLook.Store(int64(time.Since(p.began) + lookEvery))
	}
	return p.Context.Err()
}

func (p *pausing) aim() {
	live := metric("/gc/heap/live:bytes")
	p.goal = max(leastHeap, min(3*live, usualHeap), live+live/4)
	debug.SetMemoryLimit(int64(4 * p.goal)) // for work that does not look, such as parsing one huge file
}
