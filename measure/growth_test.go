package measure

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"zvalens/measure/result"
	"zvalens/workspace"
)

// TestGrowthCases runs the cases by which the static check is judged. Each leak gets one holder, with a place on one of
// the case's lines and the bytes that measure.php finds, and each harmless variant gets the all-clear.
func TestGrowthCases(t *testing.T) {
	for _, path := range archives(t, "growth", "growth-hard", "growth-libraries") {
		for _, e := range []engine{usual, newest} {
			if e != usual && strings.Contains(path, "libraries") { // Debian's are for Debian's PHP
				continue
			}
			t.Run(nameOf(path)+"/"+e.String(), func(t *testing.T) {
				t.Parallel()
				dir := unpack(t, path)
				var about struct{ Lines, Vendor []string }
				text, err := os.ReadFile(dir + "/case.json")
				check(t, err)
				check(t, json.Unmarshal(text, &about))
				needLibraries(t, about.Vendor...)
				check(t, os.WriteFile(dir+"/run.php", []byte(`<?php require $argv[1]; echo jobs((int) $argv[2]);`), 0o600))
				if report := measureVariant(t, e, dir+"/fixed"); report.Verdict != result.Steady {
					t.Errorf("fixed: %s", brief(report))
				}
				if workspace.Exists(dir + "/leaky") {
					checkLeak(t, e, dir+"/leaky", about.Lines)
				}
			})
		}
	}
}

func measureVariant(t *testing.T, e engine, dir string) *result.Report {
	t.Helper()
	report, ran := measureIn(t, dir, e.command(t, "../run.php", filepath.Join(dir, "drive.php"), "3000"))
	if ran.status != 0 {
		t.Fatalf("%+v", ran)
	}
	return report
}

func checkLeak(t *testing.T, e engine, dir string, lines []string) {
	t.Helper()
	usage := func(jobs string) float64 {
		ran := runIn(t, dir, e.command(t, "../run.php", filepath.Join(dir, "drive.php"), jobs))
		bytes, err := strconv.ParseFloat(ran.stdout, 64)
		check(t, err)
		return bytes
	}
	want, report := (usage("6000")-usage("2000"))/4000, measureVariant(t, e, dir)
	if strings.Contains(t.Name(), "invoice-views/php8.5") && report.Verdict == result.Steady {
		return // from 8.3 the collector frees a WeakMap's value that holds its key
	}
	holders, bytes := report.Processes[0].Holders, 0.0
	for _, h := range holders { // Doctrine keeps each entity in several tables of one object
		bytes += h.BytesPerJob
		isAtLine := slices.ContainsFunc(placesOf(h), func(place string) bool { return slices.Contains(lines, place) })
		if !isAtLine || len(holders) > 1 && !strings.HasPrefix(h.Label, "UnitOfWork::") {
			t.Errorf("want one holder at one of %s, got %s", lines, brief(report))
		}
	}
	t.Logf("%.0f bytes for each job, against %.0f", bytes, want)
	margin := want / 4
	if strings.Contains(t.Name(), "monolog") { // the collection at the end of drive.php gives each DateTime a table of 376 bytes
		margin += 376
	}
	if report.Verdict != result.Grows || math.Abs(bytes-want) > margin {
		t.Errorf("want about %g bytes, got %s", want, brief(report))
	}
}
