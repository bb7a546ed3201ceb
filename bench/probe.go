package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/tools/txtar"
)

// queuedJobs keep a Laravel worker busy for some seconds, as a short run of `zvalens measure` would.
const queuedJobs = "20000"

// pausedWorker holds some objects in a list, a map and a chain. It prints the median of its long pauses, in nanoseconds.
const pausedWorker = `<?php
class Row { public $name, $tags, $previous; }
$rows = array_map(function (int $i) {
    static $previous;
    $row = new Row;
    [$row->name, $row->tags, $row->previous] = ["row $i", [$i], $i % 100 ? $previous : null];
    return $previous = $row;
}, range(1, (int) $argv[1]));
$pauses = array_fill(0, 100, 0);
for ($job = 0, $then = hrtime(true); $job < 100; $job++) {
    $pauses[$job] = hrtime(true) - $then;
    str_repeat('work', 1 << 22);
    $then = hrtime(true);
}
rsort($pauses);
echo $pauses[2];
`

// probe measures what `zvalens measure` adds to a worker's time, and how a census grows with the heap. It needs PHP and Debian's Laravel.
func (b *bench) probe(ctx context.Context) error {
	archive, err := txtar.ParseFile("testdata/framework-workers/laravel.txtar")
	if err != nil {
		return err
	}
	archive.Files = append(archive.Files, txtar.File{Name: "paused.php", Data: []byte(pausedWorker)})
	files, err := txtar.FS(archive)
	if err != nil {
		return err
	}
	dir := filepath.Join(b.scratch, "laravel")
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	runIn := func(status int, command ...string) (cost, error) {
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "XDEBUG_MODE=off")
		return measure(cmd, status)
	}
	watch := []string{b.zvalens, "measure", "--"}

	table("zvalens measure on Laravel's queue:work, "+queuedJobs+" jobs", "Worker", "Alone", "Measured", "CPU time")
	for status, variant := range []string{"fixed", "leaky"} {
		if _, err := runIn(0, "php", "fill.php", "PriceCart", variant, queuedJobs); err != nil {
			return err
		}
		queue := filepath.Join(dir, "queue.sqlite")
		full, err := os.ReadFile(queue)
		if err != nil {
			return err
		}
		work := []string{"php", "-d", "memory_limit=-1", "artisan", "queue:work", "--stop-when-empty", "--sleep=0", "--memory=1024"}
		commands := [2][]string{work, slices.Concat(watch, work)}
		var alone []time.Duration
		var times, cpus []float64
		for range *runs {
			var sums [2]cost
			for _, i := range []int{0, 1, 1, 0} { // so that a drift in the machine's speed falls on both alike
				if err := os.WriteFile(queue, full, 0o600); err != nil {
					return err
				}
				c, err := runIn(i*status, commands[i]...)
				if err != nil {
					return err
				}
				sums[i].time, sums[i].cpu = sums[i].time+c.time, sums[i].cpu+c.cpu
			}
			alone = append(alone, sums[0].time/2)
			times, cpus = append(times, float64(sums[1].time)/float64(sums[0].time)), append(cpus, float64(sums[1].cpu)/float64(sums[0].cpu))
		}
		row(variant, duration(percentile(alone, 50)), medianAndRange(times), medianAndRange(cpus))
	}

	table("One census", "Objects", "Pause, and against a tenth as many")
	var before time.Duration
	for _, objects := range []int{10_000, 100_000, 1_000_000} {
		c, err := runIn(0, slices.Concat(watch, []string{"php", "-d", "memory_limit=-1", "paused.php", strconv.Itoa(objects)})...)
		if err != nil {
			return err
		}
		pause, err := time.ParseDuration(string(c.stdout) + "ns")
		if err != nil {
			return fmt.Errorf("paused.php printed %q", c.stdout)
		}
		if before == 0 {
			row(objects, duration(pause))
		} else {
			row(objects, against(pause, before))
		}
		before = pause
	}
	return nil
}

func medianAndRange(ratios []float64) string {
	return fmt.Sprintf("%.2f× (%.2f to %.2f)", percentile(ratios, 50), slices.Min(ratios), slices.Max(ratios))
}
