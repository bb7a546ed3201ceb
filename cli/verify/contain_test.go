//go:build unix

package verify

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The wrapper's child holds a pipe open for as long as it lives, so the end of the pipe shows that it has gone.
func TestCancellingEndsWhatAWrapperStarted(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "alive")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := make(chan error, 1)
	go func() {
		_, err := (&PHP{binary: "sh"}).run(ctx, time.Minute, "-c", `(sleep 30; echo survived) > "$0"; true`, pipe)
		stopped <- err
	}()
	alive, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer alive.Close()
	cancel()
	if said, err := io.ReadAll(alive); err != nil || len(said) > 0 {
		t.Errorf("the child said %q: %v", said, err)
	}
	if <-stopped == nil {
		t.Error("a cancelled run is no error")
	}
}
