package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"zvalens/lsp"
)

const (
	warmUpEdits = 500
	settleTime  = 2 * time.Second // for the findings of the last edit
)

// heap runs the server in this process, because only from inside can a collection be forced.
// With no workspace the heap is small, so that a slow leak shows.
func (b *bench) heap(ctx context.Context) error {
	debug.SetGCPercent(100)
	p, err := b.largest()
	if err != nil {
		return err
	}
	file := p.Typical
	path, text, err := b.alone(file)
	if err != nil {
		return err
	}
	// Both ends write while they handle a message, so the pipes need buffers, as stdio has.
	fromClient, toServer, inErr := os.Pipe()
	fromServer, toClient, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	defer toServer.Close()
	go func() {
		lsp.Serve(ctx, fromClient, toClient, lsp.Options{})
		toClient.Close()
	}()
	c, err := connect(ctx, pipes{fromServer, toServer}, "")
	if err != nil {
		return err
	}
	liveAfter := func(edits int) (int64, error) {
		for i := range (edits + 1) / 2 { // each adds a statement and takes it out
			if _, err := c.edit(ctx, file.Bodies[i%len(file.Bodies)], screenReach, 0); err != nil {
				return 0, err
			}
		}
		time.Sleep(settleTime)
		runtime.GC()
		runtime.GC() // the second empties the pools
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc), nil
	}
	if err := c.open(ctx, path, text); err != nil {
		return err
	}
	warmUp := min(warmUpEdits, *heapEdits)
	early, earlyErr := liveAfter(warmUp)
	late, lateErr := liveAfter(*heapEdits - warmUp)
	if err := errors.Join(earlyErr, lateErr, c.quit(ctx)); err != nil {
		return err
	}
	table(fmt.Sprintf("The server's live heap while %s (%d lines) is edited:", filepath.Base(path), file.Lines), "Edits", "Live heap")
	row(warmUp, megabytes(early))
	row(*heapEdits, megabytes(late)+", "+ratio(late, early))
	return nil
}
