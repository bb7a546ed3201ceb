package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"zvalens/workspace"
)

const (
	// screenReach is how many lines on each side of the cursor an editor asks hints for.
	screenReach = 50
	// keystrokePause is that of a fast typist. It lets the server's work on findings compete with the next edit.
	keystrokePause = 120 * time.Millisecond
	// thinkingPause is long enough for the server to be at work on the closed files.
	thinkingPause = 800 * time.Millisecond
)

func (b *bench) largest() (project, error) {
	p := slices.MaxFunc(b.projects, func(a, b project) int { return cmp.Compare(a.Lines, b.Lines) })
	if p.Long.Path == "" {
		return p, fmt.Errorf("%s has no file with %d functions", p.Dir, fewestBodies)
	}
	return p, nil
}

// alone reads a file, and copies it to where no project surrounds it.
func (b *bench) alone(file sample) (path string, text []byte, err error) {
	if text, err = os.ReadFile(file.Path); err != nil {
		return "", nil, err
	}
	path = b.scratch + "/" + filepath.Base(file.Path)
	return path, text, os.WriteFile(path, text, 0o644)
}

func (b *bench) editor(ctx context.Context) error {
	p, err := b.largest()
	if err != nil {
		return err
	}
	file := p.Long
	copied, text, err := b.alone(file)
	if err != nil {
		return err
	}
	table(fmt.Sprintf("The server in %s, on %s (%d lines, parsed in %s):",
		filepath.Base(p.Dir), workspace.Rel(p.Dir, file.Path), file.Lines, duration(file.ParseTime)), "Work", "Result")

	middle := file.Bodies[len(file.Bodies)/2]
	without, _, err := b.firstHints(ctx, "", copied, text, middle)
	if err != nil {
		return err
	}
	with, late, err := b.firstHints(ctx, p.Dir, file.Path, text, middle)
	if err != nil {
		return err
	}
	row("First hints, no workspace", duration(without))
	row("First hints, in the workspace", fmt.Sprintf("%s; before indexing ended in %d of %d runs", against(with, without), *runs-late, *runs))

	memory, err := b.session(ctx, p.Dir, func(c *client) error {
		if err := c.open(ctx, file.Path, text); err != nil {
			return err
		}
		if err := c.awaitIndex(); err != nil {
			return err
		}
		if err := timeEdits(ctx, c, file, screenReach, fmt.Sprintf("%d lines", 2*screenReach)); err != nil {
			return err
		}
		if err := timeEdits(ctx, c, file, file.Lines, "the whole file"); err != nil {
			return err
		}
		return timeEditsDuringPass(ctx, c, file)
	})
	if err == nil {
		row("Peak memory, over indexing and those edits", megabytes(memory))
	}
	return err
}

// firstHints times from opening a file, in a server just started. late counts the runs that indexing finished first.
func (b *bench) firstHints(ctx context.Context, folder, path string, text []byte, body int) (took time.Duration, late int, err error) {
	const name = "$opened"
	text = slices.Concat(text[:body], []byte(hinted(name)), text[body:])
	var times []time.Duration
	for range *runs {
		if _, err := b.session(ctx, folder, func(c *client) error {
			start := time.Now()
			if err := c.open(ctx, path, text); err != nil {
				return err
			}
			hints, err := c.hints(ctx, body, screenReach)
			times = append(times, time.Since(start))
			if err == nil && !bytes.Contains(hints, []byte(name)) {
				err = fmt.Errorf("no hint for a statement added to the middle of %s", path)
			}
			if c.isIndexed() {
				late++
			}
			return err
		}); err != nil {
			return 0, 0, err
		}
	}
	return slices.Min(times), late, nil
}

// timeEdits spreads its edits evenly over the functions of the file.
func timeEdits(ctx context.Context, c *client, file sample, reach int, asked string) error {
	times := make([]time.Duration, *edits)
	for i := range times {
		took, err := c.edit(ctx, file.Bodies[i*len(file.Bodies) / *edits], reach, keystrokePause)
		if err != nil {
			return err
		}
		times[i] = took.wall
		time.Sleep(keystrokePause)
	}
	row("Edit to hints for "+asked+", median", against(percentile(times, 50), file.ParseTime))
	row("Edit to hints for "+asked+", 95th percentile", against(percentile(times, 95), file.ParseTime))
	return nil
}

// timeEditsDuringPass makes each edit twice after a pause: with the project-wide pass under way, and with it off.
func timeEditsDuringPass(ctx context.Context, c *client, file sample) error {
	times, pairs := map[bool][]time.Duration{}, max(*edits/3, 1)
	for i := range 2 * pairs {
		on := i%2 == i/2%2 // neither always comes first
		if err := c.checkProject(ctx, !on); err != nil {
			return err
		}
		if err := c.checkProject(ctx, on); err != nil {
			return err
		}
		time.Sleep(thinkingPause)
		took, err := c.edit(ctx, file.Bodies[i/2*len(file.Bodies)/pairs], screenReach, 0)
		if err != nil {
			return err
		}
		times[on] = append(times[on], took.wall)
	}
	row("Edit to hints during the project-wide pass, against without it, median", against(percentile(times[true], 50), percentile(times[false], 50)))
	return nil
}
