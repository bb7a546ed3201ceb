package difftest

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"zvalens/analysis/facts"

	"golang.org/x/tools/txtar"
)

// idiomSlack is what a bounded holder's size may vary by.
const idiomSlack = 8000

const (
	idiomJobs  = 5400 // between the driver's two readings
	tableSlack = 4    // bytes for each job, since an array doubles at other times than it is read
)

var leastBytes = regexp.MustCompile(`Each job adds at least (\d+) B\.`)

func leastForEachJob(findings []facts.Finding) (least int) {
	for _, finding := range findings {
		if match := leastBytes.FindStringSubmatch(finding.Message); match != nil {
			bytes, _ := strconv.Atoi(match[1])
			least = max(least, bytes)
		}
	}
	return least
}

type idiom struct {
	name, code, driver string
	grows, isMisjudged bool
}

func readIdioms(t *testing.T) (idioms []idiom) {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join(testdata, "growth-idioms", "cases.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	head, loop, driver := string(archive.Files[0].Data), string(archive.Files[1].Data), string(archive.Files[2].Data)
	for _, section := range archive.Files[3:] {
		label, code, _ := strings.Cut(string(section.Data), "\n")
		if !strings.Contains(code, "function work(") {
			code += loop
		}
		idioms = append(idioms, idiom{section.Name, head + code, driver, strings.HasPrefix(label, "// grows"), strings.Contains(label, ",")})
	}
	return idioms
}

func TestGrowthIdioms(t *testing.T) {
	for _, c := range readIdioms(t) {
		t.Run(c.name, func(t *testing.T) {
			findings := growthIn(t, Sources{"case.php": c.code}, nil)
			isReported := warnsOfGrowth(findings)
			if isRight := isReported == c.grows; isRight && c.isMisjudged {
				t.Error("the verdict is right now: shorten the label")
			} else if !isRight && !c.isMisjudged {
				t.Errorf("it grows: %v, but the findings are %v", c.grows, findings)
			}
		})
	}
}

func TestGrowthIdiomsOnRealPHP(t *testing.T) {
	needPHP(t)
	for _, c := range readIdioms(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			args := []string{"drive.php"}
			if strings.Contains(c.code, "catch") {
				args = append(args, "fails")
			}
			out, err := runPHP(t.Context(), Sources{"case.php": c.code, "drive.php": c.driver}, nil, nil, args...)
			if err != nil {
				t.Fatal(err)
			}
			if kept, err := strconv.Atoi(out); err != nil || kept > idiomSlack != c.grows {
				t.Errorf("it keeps %q bytes", out)
			} else if least := leastForEachJob(growthIn(t, Sources{"case.php": c.code}, nil)); c.grows && len(args) == 1 && kept+idiomJobs*tableSlack < least*idiomJobs {
				t.Errorf("each job is said to add at least %d bytes, and adds %d", least, kept/idiomJobs)
			}
		})
	}
}
