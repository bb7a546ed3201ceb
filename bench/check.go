package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"zvalens/workspace"
)

func (b *bench) check(ctx context.Context) error {
	table("`zvalens check` and NoVerify on every core, against the floor:",
		"Project", "Files", "Lines", "Floor", "zvalens", "CPU time", "Peak memory", "Earlier",
		"NoVerify", "Peak memory", "Warnings", "Incomplete")
	var ratios []float64
	allIncomplete, allFunctions := 0, 0
	for _, p := range b.projects {
		ours, err := checkCost(ctx, b.zvalens, p.Dir)
		if err != nil {
			return err
		}
		alone, err := checkOnce(ctx, b.zvalens, p.Dir, "GOMAXPROCS=1")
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
		ratios = append(ratios, float64(ours.time)/float64(p.Floor))
		before, err := earlierCost(ctx, p)
		if err != nil {
			return err
		}
		theirTime, theirMemory := noverifyCost(ctx, p)
		row(filepath.Base(p.Dir), p.Files, p.Lines, duration(p.Floor), against(ours.time, p.Floor), against(ours.cpu, p.Floor),
			megabytes(ours.memory), before, theirTime, theirMemory, warnings, share(incomplete, p.Functions))
	}
	fmt.Printf("\nThe median is %.2f× the floor, and the worst %.2f×.", percentile(ratios, 50), percentile(ratios, 100))
	fmt.Printf("\nFunctions with an `incomplete` finding: %s. Every run printed the same, also on one core.\n", share(allIncomplete, allFunctions))
	return nil
}

func earlierCost(ctx context.Context, p project) (string, error) {
	if *earlier == "" {
		return "not run", nil
	}
	theirs, err := checkCost(ctx, workspace.Abs(*earlier), p.Dir)
	return fmt.Sprintf("%s, CPU %s, %s", ratio(theirs.time, p.Floor), ratio(theirs.cpu, p.Floor), megabytes(theirs.memory)), err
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
