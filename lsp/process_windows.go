package lsp

import (
	"context"
	"os"
)

// watchProcess calls gone when a process ends. One that cannot be seen at the start is not
// watched: the editor is then outside this container, or on another machine.
func watchProcess(_ context.Context, pid int, gone func()) {
	process, err := os.FindProcess(pid)
	if err != nil {
		return
	}
	go func() {
		// Windows lets any process wait for any other.
		if _, err := process.Wait(); err == nil {
			gone()
		}
	}()
}
