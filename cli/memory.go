package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// pace says when Go collects. Parsing makes garbage many times faster than it makes anything that lasts.
type pace struct {
	floor  uint64 // the heap may always grow to this
	growth uint64 // and past it by this percent of what is live
}

var (
	checkPace  = pace{floor: 256 << 20, growth: 15}
	serverPace = pace{floor: 64 << 20, growth: 50}
	pacing     sync.Once
)

// paceCollector keeps Go's collector to a pace for the rest of the process, unless GOGC or GOMEMLIMIT is set.
// It sets a limit in bytes: a percentage that is late in following a growing heap lets that grow many times over.
func paceCollector(p pace) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pacing.Do(func() {
			const leastHeap = 4 << 20 // the runtime scales this by the percentage
			p.limit(0)
			debug.SetGCPercent(int(100 * p.floor / leastHeap))
		})
	}
}

// limit runs again after each collection. It goes by the lesser of two, since the tree of a large file soon goes.
func (p pace) limit(liveBefore uint64) {
	read := func(name string) uint64 {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	live := read("/gc/heap/live:bytes")
	lasting := min(live, liveBefore)
	overhead := read("/memory/classes/heap/unused:bytes") + read("/memory/classes/heap/stacks:bytes") +
		read("/memory/classes/metadata/mspan/inuse:bytes") + read("/memory/classes/metadata/other:bytes") + read("/memory/classes/other:bytes")
	debug.SetMemoryLimit(int64(max(p.floor, lasting+lasting*p.growth/100, live+p.floor/8) + overhead))
	runtime.AddCleanup(new([32]byte), p.limit, live)
}
