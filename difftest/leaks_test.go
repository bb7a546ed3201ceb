package difftest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

// leakCase is a file in the format of testdata/leaks.
type leakCase struct {
	Kind      string   `json:"kind"`
	Tier      string   `json:"tier"`
	Lines     []string `json:"lines"`
	Rings     int      `json:"rings"`
	Mentions  []string `json:"mentions"`
	KnownMiss string   `json:"knownMiss"`
	variants  map[string]Sources
}

func readLeakCase(t *testing.T, path string) leakCase {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	c := leakCase{variants: map[string]Sources{}}
	for _, section := range archive.Files {
		if variant, name, ok := strings.Cut(section.Name, "/"); ok {
			if c.variants[variant] == nil {
				c.variants[variant] = Sources{}
			}
			c.variants[variant][name] = string(section.Data)
		} else if err := json.Unmarshal(section.Data, &c); err != nil {
			t.Fatalf("%s: %v", section.Name, err)
		}
	}
	if c.variants["fixed"] == nil || (c.variants["leaky"] == nil) != (len(c.Lines) == 0) {
		t.Fatal("a case needs a fixed variant, and lines if and only if it has a leaky one")
	}
	return c
}

func (c leakCase) cycleFindings(t *testing.T, variant string) []facts.Finding {
	t.Helper()
	return ringsIn(t, c.variants[variant], "8.2")
}

func (c leakCase) isOnRing(f facts.Finding) bool {
	isListed := func(n facts.Note) bool {
		return slices.Contains(c.Lines, fmt.Sprintf("%s:%d", strings.TrimPrefix(n.Path, "/"), n.Line))
	}
	return isListed(facts.Note{Place: f.Place}) || slices.ContainsFunc(f.Related, isListed)
}

// checkWording checks that each ring is reported once, and with what it costs.
func (c leakCase) checkWording(t *testing.T, findings []facts.Finding) {
	t.Helper()
	messages := listed(findings)
	if c.Rings > 0 && len(findings) != c.Rings {
		t.Errorf("want %d findings, got:%s", c.Rings, messages)
	}
	for _, word := range c.Mentions {
		if !strings.Contains(messages, word) {
			t.Errorf("no message mentions %q:%s", word, messages)
		}
	}
}

func TestLeakFindings(t *testing.T) {
	var leaks, found, clean, alarms int
	for _, path := range casePaths(t, "leaks", ".txtar") {
		t.Run(caseName(path), func(t *testing.T) {
			c := readLeakCase(t, path)
			clean++
			if wrong := c.cycleFindings(t, "fixed"); len(wrong) > 0 {
				alarms++
				t.Errorf("false alarm at fixed%s:%d: %s", wrong[0].Path, wrong[0].Line, wrong[0].Message)
			}
			if len(c.Lines) == 0 {
				return
			}
			leaks++
			findings := c.cycleFindings(t, "leaky")
			isFound := slices.ContainsFunc(findings, c.isOnRing)
			if isFound {
				found++
				c.checkWording(t, findings)
			}
			switch {
			case isFound && c.KnownMiss != "":
				t.Error("the leak is found now: remove knownMiss")
			case !isFound && c.KnownMiss == "":
				t.Errorf("missed: %s (%d findings on other lines)", c.Kind, len(findings))
			}
		})
	}
	t.Logf("found %d/%d leaks, false alarms on %d/%d leak-free programs", found, leaks, alarms, clean)
}

func TestLeakCasesOnRealPHP(t *testing.T) {
	needPHP(t)
	measure := readText(t, filepath.Join(testdata, "leaks", "measure.php"))
	for _, path := range casePaths(t, "leaks", ".txtar") {
		t.Run(caseName(path), func(t *testing.T) {
			t.Parallel()
			for variant, files := range readLeakCase(t, path).variants {
				checkLoss(t, variant, files, measure)
			}
		})
	}
}

// checkLoss checks that a variant leaks on real PHP if, and only if, it is the leaky one.
func checkLoss(t *testing.T, variant string, files Sources, measure string) {
	t.Helper()
	files["measure.php"] = measure
	out, err := runPHP(t.Context(), files, extensionsUsedBy(t, files["drive.php"]), nil, "measure.php", "drive.php")
	if err != nil {
		t.Fatalf("%s: %v", variant, err)
	}
	const smallestRing = 40 // an object with no properties
	lost, err := strconv.Atoi(strings.TrimSpace(out))
	if err != nil || variant == "leaky" && lost < smallestRing || variant != "leaky" && lost != 0 {
		t.Errorf("%s loses %q bytes a run", variant, out)
	}
}

// extensionsUsedBy returns the settings that load what a drive.php asks for with "// Needs ext-NAME".
func extensionsUsedBy(t *testing.T, drive string) []string {
	t.Helper()
	_, rest, ok := strings.Cut(drive, "// Needs ext-")
	if !ok {
		return nil
	}
	settings := []string{"extension=" + strings.Fields(rest)[0]}
	if _, err := runPHP(t.Context(), nil, settings, nil, "-r", ";"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	return settings
}
