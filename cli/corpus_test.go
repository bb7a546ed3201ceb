package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zvalens/cli"
)

type reported struct {
	File, Code, Message string
	Line                int
}

// problem is the ring, or the holder that grows, which is how a message begins. A ring may start at any of its parts.
func (r reported) problem() string {
	head, _, _ := strings.Cut(r.Message, ". ")
	if head, _, _ = strings.Cut(head, " gains "); strings.HasPrefix(head, "PHP's list") { // unrelated code shares it
		return head + " in " + r.File
	}
	return strings.Join(slices.Compact(slices.Sorted(strings.SplitSeq(head, " → "))), " ")
}

func (r reported) isAt(other reported) bool {
	return r.File == other.File && r.Line == other.Line && strings.TrimSuffix(r.Code, "-leak") == strings.TrimSuffix(other.Code, "-leak")
}

// TestBaselinesOfReleases has each binary in ZVALENS_RELEASES, a list like PATH, write a baseline for each project under
// ZVALENS_CORPUS. Nothing that it accepted may show: neither on its line, nor elsewhere once it has gone from there.
func TestBaselinesOfReleases(t *testing.T) {
	corpus, releases := os.Getenv("ZVALENS_CORPUS"), filepath.SplitList(os.Getenv("ZVALENS_RELEASES"))
	if corpus == "" || len(releases) == 0 {
		t.Skip("set ZVALENS_CORPUS to a folder of projects, and ZVALENS_RELEASES to the binaries of earlier releases")
	}
	projects, _ := filepath.Glob(filepath.Join(corpus, "*"))
	for _, project := range projects {
		t.Run(filepath.Base(project), func(t *testing.T) {
			t.Chdir(project)
			all := reportOf(t, "", "--no-baseline")
			for _, release := range releases {
				baseline := filepath.Join(t.TempDir(), "baseline.json")
				must(t, exec.CommandContext(t.Context(), release, "check", "--write-baseline", "--baseline", baseline).Run())
				accepted, shown := reportOf(t, release, "--no-baseline"), reportOf(t, "", "--baseline", baseline)
				for _, old := range accepted {
					hasMovedTo := func(r reported) bool { // and is hidden there, so that any other of its kind is new
						return r.problem() == old.problem() && !slices.Contains(shown, r) && !slices.ContainsFunc(accepted, r.isAt)
					}
					isGone := !slices.ContainsFunc(all, old.isAt) && !slices.ContainsFunc(all, hasMovedTo) && old.Code != "incomplete"
					isSame := func(r reported) bool { return r.isAt(old) || isGone && r.problem() == old.problem() }
					if i := slices.IndexFunc(shown, isSame); i >= 0 {
						t.Errorf("%s accepted %+v,\nand it shows as %+v", release, old, shown[i])
					}
				}
				t.Logf("%s accepted %d; of the %d that are found now, %d are hidden", release, len(accepted), len(all), len(all)-len(shown))
			}
		})
	}
}

// reportOf runs check with a binary, or with this code if that is empty.
func reportOf(t *testing.T, binary string, flags ...string) (findings []reported) {
	t.Helper()
	args := append([]string{"check", "--format", "json"}, flags...)
	var out bytes.Buffer
	var err error
	if binary == "" {
		cli.Run(t.Context(), "", args, nil, &out, t.Output())
	} else {
		command := exec.CommandContext(t.Context(), binary, args...)
		command.Stdout = &out
		err = command.Run() // it exits 1 for a warning
	}
	if unread := json.Unmarshal(out.Bytes(), &findings); unread != nil {
		t.Fatal(errors.Join(err, unread))
	}
	return findings
}
