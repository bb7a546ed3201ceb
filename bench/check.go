package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func (b *bench) check(ctx context.Context) error {
	table("`zvalens check` and NoVerify on every core, against the floor:",
		"Project", "Files", "Lines", "Floor", "zvalens", "Peak memory", "NoVerify", "Peak memory", "Warnings", "Incomplete")
	allIncomplete, allFunctions := 0, 0
	for _, p := range b.projects {
		ours, err := b.checkCost(ctx, p.Dir)
		if err != nil {
			return err
		}
		alone, err := b.checkOnce(ctx, p.Dir, "GOMAXPROCS=1")
		if err != nil {
			return err
		}
		if !bytes.Equal(alone.stdout, ours.stdout) {
			return fmt.Errorf("one core printed different findings on %s", p.Dir)
		}
		warnings, incomplete, err := countFindings(ours.stdout)
		if err != nil {
			return err
		}
		allIncomplete, allFunctions = allIncomplete+incomplete, allFunctions+p.Functions
		theirTime, theirMemory := noverifyCost(ctx, p)
		row(filepath.Base(p.Dir), p.Files, p.Lines, duration(p.Floor), against(ours.time, p.Floor), megabytes(ours.memory),
			theirTime, theirMemory, warnings, share(incomplete, p.Functions))
	}
	fmt.Printf("\nFunctions with an `incomplete` finding: %s. Every run printed the same, also on one core.\n", share(allIncomplete, allFunctions))
	return nil
}

// noverifyCost runs NoVerify once, as it takes minutes. Its failure costs only its own cells.
func noverifyCost(ctx context.Context, p project) (time, memory string) {
	if *noverify == "" {
		return "not run", "not run"
	}
	cmd := exec.CommandContext(ctx, *noverify, "check", "--disable-cache", "--output", os.DevNull, p.Dir)
	cmd.Dir = p.Dir
	theirs, err := measure(cmd, 0, 2)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		return "failed", "failed"
	}
	return against(theirs.time, p.Floor), megabytes(theirs.memory)
}

func share(part, whole int) string {
	return fmt.Sprintf("%d of %d, %.2f%%", part, whole, 100*float64(part)/float64(max(whole, 1)))
}
