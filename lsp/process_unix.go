//go:build unix

package lsp

import (
	"context"
	"errors"
	"syscall"
	"time"
)

const processPollInterval = 500 * time.Millisecond

// watchProcess calls gone when a process ends. One that cannot be seen at the start is not
// watched: the editor is then outside this container, or on another machine.
func watchProcess(ctx context.Context, pid int, gone func()) {
	missing := func() bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
	if missing() {
		return
	}
	go func() {
		for sleep(ctx, processPollInterval) {
			if missing() {
				gone()
				return
			}
		}
	}()
}
