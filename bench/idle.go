package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.lsp.dev/uri"

	"zvalens/workspace"
)

// This file measures what the server does after changes that alter no finding.

const (
	// quiet is longer than any pause that the server makes before work which a save calls for.
	quiet = 1500 * time.Millisecond
	// idleShare is the most CPU time that a server uses in that while it does nothing.
	idleShare = 2 * time.Millisecond

	created, changed, deleted = 1, 2, 3
)

func (b *bench) idle(ctx context.Context) error {
	table("The server's CPU time until it is idle again, against its first pass. Each is the median, and then the most, over some files:",
		"Project", "First pass", "A space, saved", "A statement, saved", "A new file that declares nothing", "Peak memory")
	for _, p := range b.projects {
		if p.Spread == nil {
			return fmt.Errorf("%s has no file with %d functions", p.Dir, fewestBodies)
		}
		var first time.Duration
		var spaces, statements, files []time.Duration
		memory, err := b.session(ctx, p.Dir, func(c *client) (err error) {
			if err = c.awaitIndex(); err != nil {
				return err
			}
			first = c.awaitIdle()
			for _, file := range p.Spread {
				costs, err := c.timeSaves(ctx, file, " ", hinted("$saved"))
				if err != nil {
					return err
				}
				cost, err := c.timeNewFile(ctx, workspace.Dir(file.Path)+"/zvalens-bench-view.php")
				if spaces, statements, files = append(spaces, costs[0]), append(statements, costs[1]), append(files, cost); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		shares := func(costs []time.Duration) string {
			percent := func(rank int) float64 { return 100 * float64(percentile(costs, rank)) / float64(first) }
			return fmt.Sprintf("%.1f%%, %.1f%%", percent(50), percent(100))
		}
		row(filepath.Base(p.Dir), duration(first), shares(spaces), shares(statements), shares(files), megabytes(memory))
	}
	return nil
}

// awaitIdle returns the CPU time that the server has used by then.
func (c *client) awaitIdle() time.Duration {
	for before := processTime(c.pid); ; {
		time.Sleep(quiet)
		now := processTime(c.pid)
		if now-before < idleShare {
			return now
		}
		before = now
	}
}

// timeSaves types each text at the start of a function. It tells the server of the saves, but leaves the file on disk alone.
func (c *client) timeSaves(ctx context.Context, file sample, typed ...string) (costs []time.Duration, _ error) {
	text, err := os.ReadFile(file.Path)
	if err != nil {
		return nil, err
	} else if err := c.open(ctx, file.Path, text); err != nil {
		return nil, err
	}
	body, before := file.Bodies[len(file.Bodies)/2], c.awaitIdle()
	for _, text := range typed {
		if err := errors.Join(
			c.replace(ctx, body, body, text),
			c.conn.Notify(ctx, "textDocument/didSave", object{"textDocument": object{"uri": c.document}}),
			c.tellOfDisk(ctx, file.Path, changed),
		); err != nil {
			return nil, err
		}
		now := c.awaitIdle()
		costs, before = append(costs, now-before), now
	}
	return costs, c.close(ctx)
}

// timeNewFile writes a file such as a compiled template, and removes it again.
func (c *client) timeNewFile(ctx context.Context, path string) (_ time.Duration, err error) {
	before := c.awaitIdle()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.Remove(path), c.tellOfDisk(ctx, path, deleted)) }()
	_, err = file.WriteString("<h1><?php echo e($page->getTitle()); ?></h1>\n")
	if err := errors.Join(err, file.Close(), c.tellOfDisk(ctx, path, created)); err != nil {
		return 0, err
	}
	return c.awaitIdle() - before, nil
}

func (c *client) tellOfDisk(ctx context.Context, path string, kind int) error {
	return c.conn.Notify(ctx, "workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": uri.File(path), "type": kind}}})
}
