package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

const (
	repeats     = 9 // of each request in one of the hardest places
	editTarget  = 30 * time.Millisecond
	againTarget = 5 * time.Millisecond
)

// hardest times the server where each project's tour found the most work.
func (b *bench) hardest(ctx context.Context) error {
	for i := range b.projects {
		p := &b.projects[i]
		if err := b.makeTour(ctx, p); err != nil {
			return err
		}
		table(fmt.Sprintf("The server in the slowest scripts, then the longest functions, of %s, in CPU time at the median:", filepath.Base(p.Dir)),
			"Place", "Parse", "Edit to hints", "Scroll", "Repeated hover", "Within 3× or 30 ms, and 1× or 5 ms")
		if _, err := b.session(ctx, p.Dir, func(c *client) error {
			err := errors.Join(c.checkProject(ctx, false), c.awaitIndex()) // the pass would count as CPU time
			for _, at := range append(p.tour.Scripts, p.tour.Functions...) {
				if err == nil {
					err = timeSpot(ctx, c, at)
				}
			}
			return err
		}); err != nil {
			return err
		}
	}
	return b.timeCancelling(ctx)
}

func timeSpot(ctx context.Context, c *client, at spot) error {
	text, err := os.ReadFile(at.Path)
	if err != nil {
		return err
	}
	parse := at.Parse
	if err := c.open(ctx, at.Path, text); err != nil {
		return err
	}
	spread := func(i int) int { return at.Statements[(2*i+1)*len(at.Statements)/(2*repeats)] }
	edit, editErr := medianOf(func(i int) (spent, error) {
		took, err := c.edit(ctx, spread(i), screenReach, 0)
		if errors.Is(err, errNoHint) { // no path gets there, which takes as long to find out
			err = nil
		}
		return took, err
	})
	scroll, scrollErr := medianOf(func(i int) (spent, error) {
		elapsed := c.stopwatch()
		_, err := c.hints(ctx, spread(i), screenReach)
		return elapsed(), err
	})
	hover, hoverErr := medianOf(func(int) (spent, error) {
		elapsed := c.stopwatch()
		err := c.hover(ctx, at.Variable)
		return elapsed(), err
	})
	verdict := "yes"
	if edit > max(3*parse, editTarget) || max(scroll, hover) > max(parse, againTarget) {
		verdict = "no"
	}
	row(fmt.Sprintf("%s:%d", filepath.Base(at.Path), at.Line), duration(parse), against(edit, parse), duration(scroll), duration(hover), verdict)
	return errors.Join(editErr, scrollErr, hoverErr, c.close(ctx))
}

func medianOf(request func(i int) (spent, error)) (time.Duration, error) {
	times := make([]time.Duration, repeats)
	for i := range times {
		took, err := request(i)
		if err != nil {
			return 0, err
		}
		times[i] = took.cpu
	}
	return percentile(times, 50), nil
}

// longRun takes the whole budget of a script, and ends in a join of long arrays.
const longRun = `<?php $b = []; for ($i = 0; $i < 1000000; $i++) { $b[$i] = $i; }`

// timeCancelling edits a script at moments spread over the analysis of it, and times the refusal of the request under way.
func (b *bench) timeCancelling(ctx context.Context) error {
	_, err := b.session(ctx, "", func(c *client) error {
		if err := c.open(ctx, b.scratch+"/long-run.php", []byte(longRun)); err != nil {
			return err
		}
		elapsed := c.stopwatch()
		if _, err := c.hints(ctx, 0, 1); err != nil {
			return err
		}
		whole := elapsed()
		var waits []time.Duration
		for i := range 2 * repeats {
			wait, err := c.cancelAfter(ctx, whole.wall*time.Duration(i+1)/(2*repeats+2))
			if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok && refusal.Code == jsonrpc2.Code(protocol.LSPErrorCodesContentModified) {
				waits = append(waits, wait)
			} else if err != nil {
				return err
			}
		}
		if len(waits) == 0 {
			return errors.New("no request was cancelled")
		}
		table("A loop that fills an array with a million entries, in CPU time:", "Hints", "Requests cancelled", "Median wait", "Longest wait")
		row(duration(whole.cpu), len(waits), duration(percentile(waits, 50)), duration(percentile(waits, 100)))
		return nil
	})
	return err
}

// cancelAfter asks for the hints of a new text, edits it again after a delay, and times the answer from then.
func (c *client) cancelAfter(ctx context.Context, delay time.Duration) (time.Duration, error) {
	if err := c.replace(ctx, len(c.text), len(c.text), " "); err != nil {
		return 0, err
	}
	answered, asker := make(chan error, 1), *c
	go func() {
		_, err := asker.hintsAround(ctx, 0, 1)
		answered <- err
	}()
	time.Sleep(delay)
	elapsed := c.stopwatch()
	if err := c.replace(ctx, len(c.text), len(c.text), " "); err != nil {
		return 0, err
	}
	err := <-answered
	return elapsed().cpu, err
}
