package difftest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the first seed")
	seedCount   = flag.Int("seeds", 0, "how many programs to generate (default: a number for each test)")
	familyNames = flag.String("families", "", "draw only on these families, with commas between, and on core")
	shrinkCount = flag.Int("shrink", 2, "how many failing programs to shrink and print")
	showDoubts  = flag.Bool("uncertain", false, "also shrink and print programs with uncertain lines")
	useCache    = flag.Bool("cache", false, "keep the output of real PHP in the user's cache folder")
	printAll    = flag.Bool("print", false, "print each program")
)

func TestGeneratedExact(t *testing.T) {
	campaign{seeds: 200, engines: LiveEngines[:1], leastExact: 99, generate: generateExact, judge: judgeDumps}.run(t)
}

// These programs set many variables only to dump them, and the optimiser removes such writes.
func TestGeneratedOptimised(t *testing.T) {
	campaign{seeds: 200, engines: LiveEngines[1:], leastExact: 65, generate: generateExact, judge: judgeDumps}.run(t)
}

func TestGeneratedOpen(t *testing.T) {
	campaign{seeds: 40, engines: LiveEngines[:1], leastExact: 60, generate: generateOpen, judge: judgeDumps}.run(t)
}

func generateExact(seed uint64, families []family) program { return generate(seed, families, false) }

func generateOpen(seed uint64, families []family) program { return generate(seed, families, true) }

// campaign compares generated programs with real PHP.
type campaign struct {
	seeds      int
	engines    []string
	leastExact float64
	generate   func(seed uint64, families []family) program
	judge      func(ctx context.Context, p program, engine string) (score, error)
}

// trial is one program on one engine.
type trial struct {
	seed    uint64
	engine  string
	program program
	score   score
}

func (c campaign) run(t *testing.T) {
	needPHP(t)
	trials := c.trials(t)
	totals := map[string]*score{}
	for _, engine := range c.engines {
		totals[engine] = &score{}
	}
	var failed []*trial
	for _, tr := range trials {
		totals[tr.engine].add(tr.score)
		if (len(tr.score.wrong) > 0 || *showDoubts && len(tr.score.doubted) > 0) &&
			(len(failed) == 0 || failed[len(failed)-1].seed != tr.seed) {
			failed = append(failed, tr)
		}
	}
	for _, tr := range failed[:min(len(failed), *shrinkCount)] {
		t.Error(c.shrunk(t.Context(), tr))
	}
	if len(failed) > 0 {
		var seeds []uint64
		for _, tr := range failed[:min(len(failed), 50)] {
			seeds = append(seeds, tr.seed)
		}
		t.Errorf("%d programs failed, the first with seeds %v", len(failed), seeds)
	}
	for _, engine := range c.engines {
		t.Logf("%-12s %s", engine, totals[engine])
		if totals[engine].percentExact() < c.leastExact {
			t.Errorf("%s: under %v%% of lines are exact; -uncertain shows why", engine, c.leastExact)
		}
	}
}

func (c campaign) trials(t *testing.T) []*trial {
	families := selectedFamilies(t)
	var trials []*trial
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for n := range cmp.Or(*seedCount, c.seeds) {
		seed := *firstSeed + uint64(n)
		p := c.generate(seed, families)
		if *printAll {
			t.Logf("seed %d:\n%s", seed, p.sources()[Entry])
		}
		for _, engine := range c.engines {
			tr := &trial{seed: seed, engine: engine, program: p}
			trials = append(trials, tr)
			group.Go(func() (err error) {
				if tr.score, err = c.judge(t.Context(), p, engine); err != nil {
					t.Errorf("seed %d on %s is not a valid program: %v", seed, engine, err)
				}
				return t.Context().Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	return trials
}

// shrunk describes the smallest program that fails in the same way as the trial.
func (c campaign) shrunk(ctx context.Context, tr *trial) string {
	kind, faults := "wrong", func(s score) []mismatch { return s.wrong }
	if len(tr.score.wrong) == 0 {
		kind, faults = "uncertain", func(s score) []mismatch { return s.doubted }
	}
	last := faults(tr.score)[0]
	small := shrink(tr.program, func(p program) bool {
		s, err := c.judge(ctx, p, tr.engine)
		// A dump of a variable whose assignment was deleted would be a different failure.
		if err != nil || len(faults(s)) == 0 || strings.HasSuffix(faults(s)[0].real, "no such symbol") {
			return false
		}
		last = faults(s)[0]
		return true
	})
	return fmt.Sprintf("seed %d on %s:\n%s%s at %s", tr.seed, tr.engine, small.sources()[Entry], kind, last)
}

func judgeDumps(ctx context.Context, p program, engine string) (score, error) {
	sources := p.sources()
	var runs [][]string
	for _, env := range p.envs {
		lines, err := realDumps(ctx, sources, engine, env)
		if err != nil {
			return score{}, err
		}
		if runs = append(runs, lines); len(lines) != len(runs[0]) {
			return score{}, fmt.Errorf("one run prints %d lines and another %d", len(runs[0]), len(lines))
		}
	}
	predicted, err := predict(ctx, sources, engine)
	return compare(predicted, runs), err
}

// realDumps is RunDumps behind the cache, if -cache asks for it.
func realDumps(ctx context.Context, sources Sources, engine string, env []string) ([]string, error) {
	if !*useCache {
		return RunDumps(ctx, sources, engine, env)
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	folder = filepath.Join(folder, "zvalens-difftest")
	name := fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", sources, settingsOf(engine), env)))
	var lines []string
	if text, err := os.ReadFile(filepath.Join(folder, name)); err == nil && json.Unmarshal(text, &lines) == nil {
		return lines, nil
	}
	if lines, err = RunDumps(ctx, sources, engine, env); err != nil {
		return nil, err
	}
	text, err := json.Marshal(lines)
	if err != nil {
		return nil, err
	}
	return lines, Sources{name: string(text)}.write(folder)
}

func selectedFamilies(t *testing.T) []family {
	t.Helper()
	families, err := readFamilies()
	if err != nil {
		t.Fatal(err)
	}
	if *familyNames == "" {
		return families
	}
	names := append(strings.Split(*familyNames, ","), coreFamily, unknownFamily)
	for _, name := range names {
		if !slices.ContainsFunc(families, func(f family) bool { return f.name == name }) {
			t.Fatalf("there is no families/%s.txtar", name)
		}
	}
	return slices.DeleteFunc(families, func(f family) bool { return !slices.Contains(names, f.name) })
}
