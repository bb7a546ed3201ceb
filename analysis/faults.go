package analysis

import (
	"fmt"
	"runtime/debug"
	"sync"
)

var faultWatchers sync.Map // by *func(string)

func init() {
	onFault = func(fault any) {
		report := fmt.Sprintf("internal error in the analysis: %v\n%s", fault, debug.Stack())
		for watcher := range faultWatchers.Range {
			(*watcher.(*func(string)))(report)
		}
	}
}

// WatchFaults has each panic that a query survives reported with its stack, until stop is called.
func WatchFaults(report func(string)) (stop func()) {
	faultWatchers.Store(&report, nil)
	return func() { faultWatchers.Delete(&report) }
}
