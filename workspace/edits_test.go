package workspace_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/workspace"
)

var editsOfProject = flag.Int("edits", 20, "how many edits to make in ZVALENS_PROJECT")

func TestFindingsAfterEditsEqualThoseOfACheck(t *testing.T) {
	samples := sampleProjects(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds/2; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := spoiler{rand.New(rand.NewPCG(seed, 1))}
			var files []string
			sample := pick(s, samples)
			for _, name := range slices.Sorted(maps.Keys(sample)) {
				files = append(files, name, sample[name])
			}
			s.compareEdits(t, tree(t, files...), 8)
		})
	}
}

func TestFindingsAfterEditsOfARealProject(t *testing.T) {
	dir := os.Getenv("ZVALENS_PROJECT")
	if dir == "" {
		t.Skip("set ZVALENS_PROJECT to a folder")
	}
	spoiler{rand.New(rand.NewPCG(*firstSeed, 1))}.compareEdits(t, workspace.Abs(dir), *editsOfProject)
}

var oneStatement = regexp.MustCompile(`(?m)^ +[$a-z][^\n]*;$`)

// compareEdits moves, deletes and restores statements, half the time in a file that some finding names.
func (s spoiler) compareEdits(t *testing.T, root string, edits int) {
	project := open(t, root)
	engine, _ := project.Engine("", nil)
	paths, _, _ := workspace.Discover(t.Context(), root)
	files, _, _ := workspace.Load(t.Context(), paths, nil)
	own := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !project.Reports(path) })
	findingsIn := func(snapshot *analysis.Snapshot) (all []facts.Finding) {
		for _, path := range own {
			findings, _ := snapshot.Findings(t.Context(), path, engine)
			all = append(all, findings...)
		}
		return all
	}
	originals, kept := slices.Clone(files), new(analysis.Snapshot).In(project.Facts()).With(files...)
	findings := findingsIn(kept)
	for range edits {
		at := s.IntN(len(files))
		if len(findings) > 0 && s.IntN(2) == 0 {
			finding := pick(s, findings)
			at = slices.Index(paths, pick(s, append(slices.Clone(finding.Related), facts.Note{Place: finding.Place})).Path)
		}
		if at < 0 {
			continue
		}
		text, done := string(originals[at].Text()), "restoring it"
		if places := oneStatement.FindAllStringIndex(text, -1); places != nil && s.IntN(4) > 0 {
			place := pick(s, places)
			old := text[place[0]:place[1]]
			replacement := pick(s, []string{"", "", "\n " + old, " $added = 1;" + old})
			text, done = text[:place[0]]+replacement+text[place[1]:], fmt.Sprintf("replacing %q by %q", old, replacement)
		}
		files[at] = files[at].Edited([]byte(text))
		kept = kept.With(files[at])
		findings = findingsIn(kept)
		if diff := cmp.Diff(findingsIn(analysis.Unrecorded().In(project.Facts()).With(files...)), findings); diff != "" {
			t.Fatalf("in %s, after %s (-check +kept):\n%s", paths[at], done, diff)
		}
	}
}
