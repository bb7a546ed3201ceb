package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// When the server collects.
const (
	serverFloor  = 64 << 20 // the heap may always grow to this
	serverGrowth = 50       // and past it by this percent of what is live
)

var pacing sync.Once

func isPacedByUser() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// paceServer keeps Go's collector to a pace for the rest of the process, unless GOGC or GOMEMLIMIT is set.
// It sets a limit in bytes: a percentage that is late in following a growing heap lets that grow many times over.
func paceServer() {
	if !isPacedByUser() {
		pacing.Do(func() {
			const leastGoal = 4 << 20 // the runtime scales this by the percentage
			limitHeap(0)
			debug.SetGCPercent(100 * serverFloor / leastGoal)
		})
	}
}

// limitHeap runs again after each collection. It goes by the lesser of two, since the tree of a large file soon goes.
func limitHeap(liveBefore uint64) {
	live := metric("/gc/heap/live:bytes")
	lasting := min(live, liveBefore)
	overhead := metric("/memory/classes/heap/unused:bytes") + metric("/memory/classes/heap/stacks:bytes") +
		metric("/memory/classes/metadata/mspan/inuse:bytes") + metric("/memory/classes/metadata/other:bytes") + metric("/memory/classes/other:bytes")
	debug.SetMemoryLimit(int64(max(serverFloor, lasting+lasting*serverGrowth/100, live+serverFloor/8) + overhead))
	runtime.AddCleanup(new([32]byte), limitHeap, live)
}
