package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"zvalens/analysis/facts"
)

// cost is what one run of a program took.
type cost struct {
	time   time.Duration
	memory int64 // peak resident bytes; 0 where the system does not tell
	stdout []byte
	cpu    time.Duration // with that of the processes that it waited for
}

// measure runs a program that is expected to end with one of the statuses. On Linux a child's peak memory
// starts at its parent's, so this process leaves the reading of projects to a child too.
func measure(cmd *exec.Cmd, statuses ...int) (cost, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	// A Go program that crashes exits with 2, which NoVerify also uses for findings.
	crashed := bytes.Contains(stderr.Bytes(), []byte("\ngoroutine "))
	if cmd.ProcessState == nil || crashed || !slices.Contains(statuses, cmd.ProcessState.ExitCode()) {
		return cost{}, fmt.Errorf("%s: %w\n%.2000s", cmd, err, stderr.Bytes())
	}
	return cost{took, peakMemory(cmd.ProcessState), stdout.Bytes(), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

func (b *bench) checkOnce(ctx context.Context, dir string, env ...string) (cost, error) {
	cmd := exec.CommandContext(ctx, b.zvalens, "check", "--format", "json", ".")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return measure(cmd, 0, 1)
}

// checkCost gives the fastest time and the highest peak of several runs, which must all print the same.
func (b *bench) checkCost(ctx context.Context, dir string) (cost, error) {
	best, err := b.checkOnce(ctx, dir)
	for i := 1; i < *runs && err == nil; i++ {
		var next cost
		if next, err = b.checkOnce(ctx, dir); err == nil && !bytes.Equal(next.stdout, best.stdout) {
			err = fmt.Errorf("two runs on %s printed different findings", dir)
		}
		best.time, best.memory = min(best.time, next.time), max(best.memory, next.memory)
	}
	return best, err
}

// countFindings reads the output of check.
func countFindings(output []byte) (warnings, incomplete int, err error) {
	var findings []struct {
		Code     string
		Severity facts.Severity
	}
	err = json.Unmarshal(output, &findings)
	for _, finding := range findings {
		if finding.Code == facts.CodeIncomplete {
			incomplete++
		} else if finding.Severity != facts.Information {
			warnings++
		}
	}
	return warnings, incomplete, err
}

func fastest(work func()) time.Duration {
	times := make([]time.Duration, *runs)
	for i := range times {
		start := time.Now()
		work()
		times[i] = time.Since(start)
	}
	return slices.Min(times)
}

// percentile uses the nearest rank.
func percentile(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*percent+99)/100-1]
}

func ratio[T ~int64](a, b T) string {
	if b == 0 {
		return "unknown"
	}
	return fmt.Sprintf("%.2f×", float64(a)/float64(b))
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func against(d, base time.Duration) string { return duration(d) + ", " + ratio(d, base) }

func megabytes(n int64) string {
	if n == 0 {
		return "unknown"
	}
	return fmt.Sprintf("%.1f MB", float64(n)/1e6)
}
