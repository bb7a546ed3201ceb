package lsp

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // the second empties pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// Each edit brings new names, so that a cache keyed by them would show.
func TestTenThousandEditsLeaveTheHeapAsItWas(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("takes a minute under the race detector")
	}
	dir := folder(t, map[string]string{"Helper.php": helper})
	e := start(t, nil, dir)
	e.awaitIndex()
	document := fileURI(dir, "Owner.php")
	function := func(i int) string { return fmt.Sprintf("function f%d() { $v%[1]d = [new Helper('s%[1]d')]; }", i) }
	e.open(document, owner+function(0))
	var early float64
	for i := 1; i <= 10_000; i++ {
		e.replace(document, function(i-1), function(i))
		if hints := e.labels(document); !strings.Contains(hints[7], fmt.Sprint("$v", i)) {
			t.Fatalf("edit %d: hints are %v", i, hints)
		}
		if i == 500 || i == 10_000 {
			e.awaitDiagnostics(document, "cycle")
			e.forget()
		}
		if i == 500 {
			early = liveHeap()
		}
	}
	late := liveHeap()
	t.Logf("live heap: %.0f kB after 500 edits, %.0f kB after 10,000", early/1e3, late/1e3)
	if late > 1.1*early {
		t.Error("it grew by more than 10%")
	}
}
