package analysis

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// faults holds a stack for each place that has panicked. The API hides panics, so no other test would see them.
var faults sync.Map

func TestMain(m *testing.M) {
	onFault = func(fault any) {
		lines := slices.DeleteFunc(strings.Split(string(debug.Stack()), "\n"), func(line string) bool {
			return !strings.HasPrefix(line, "\t") || strings.Contains(line, "/runtime/") || strings.Contains(line, "faults_test") || strings.Contains(line, "snapshot.go")
		})
		faults.LoadOrStore(strings.Join(lines[:min(len(lines), 3)], ""), fmt.Sprint(fault, "\n", strings.Join(lines[:min(len(lines), 7)], "\n")))
	}
	os.Exit(m.Run())
}

func failOnFaults(t testing.TB, input string) {
	t.Helper()
	faults.Range(func(key, stack any) bool {
		if _, seen := faults.Swap(key, ""); seen && stack != "" {
			t.Errorf("%s: internal error: %s", input, stack)
		}
		return true
	})
}
