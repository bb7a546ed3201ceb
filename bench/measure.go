package main

import (
	"bytes"
	"cmp"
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

func checkOnce(ctx context.Context, zvalens, dir string, env ...string) (cost, error) {
	cmd := exec.CommandContext(ctx, zvalens, "check", "--format", "json", ".")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	return measure(cmd, 0, 1)
}

// checkCost gives the fastest time and the highest peak of several runs, which must all print the same.
func checkCost(ctx context.Context, zvalens, dir string) (cost, error) {
	best, err := checkOnce(ctx, zvalens, dir)
	for i := 1; i < *runs && err == nil; i++ {
		var next cost
		if next, err = checkOnce(ctx, zvalens, dir); err == nil && !bytes.Equal(next.stdout, best.stdout) {
			err = fmt.Errorf("two runs on %s printed different findings", dir)
		}
		best.time, best.cpu, best.memory = min(best.time, next.time), min(best.cpu, next.cpu), max(best.memory, next.memory)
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

// fastest measures CPU time, which other work on the machine changes least.
func fastest(work func()) time.Duration {
	times := make([]time.Duration, *runs)
	for i := range times {
		start := processTime(os.Getpid())
		work()
		times[i] = processTime(os.Getpid()) - start
	}
	return slices.Min(times)
}

// percentile uses the nearest rank.
func percentile[T cmp.Ordered](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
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
