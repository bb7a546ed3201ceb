package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// Parsing makes garbage many times faster than it makes anything that lasts. So the heap may grow
// to a floor before Go collects, and past that only by leastGrowth percent of what is live.
const (
	checkHeapFloor  = 256 << 20
	serverHeapFloor = 64 << 20
	leastGrowth     = 50
)

var pacing sync.Once

// paceCollector keeps Go's collector to that policy for the rest of the process, unless GOGC is set.
func paceCollector(heapFloor uint64) {
	if os.Getenv("GOGC") == "" {
		pacing.Do(func() { repace(heapFloor) })
	}
}

// repace runs again after each collection.
func repace(heapFloor uint64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	const leastHeap = 4 << 20 // the runtime scales this by the percentage too
	live := max(sample[0].Value.Uint64(), leastHeap)
	debug.SetGCPercent(max(min(int(100*heapFloor/live)-100, int(100*heapFloor/leastHeap/2)), leastGrowth))
	runtime.AddCleanup(new([32]byte), repace, heapFloor)
}
