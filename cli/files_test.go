package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zvalens/cli"
)

// These cases need bytes that a script cannot hold.

func run(t *testing.T, wantStatus int, args ...string) string {
	t.Helper()
	var out strings.Builder
	if status := cli.Run(t.Context(), "", args, nil, &out, &out); status != wantStatus {
		t.Fatalf("%q exits %d, want %d:\n%s", args, status, wantStatus, &out)
	}
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func TestFixKeepsBytesModeAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	const head = "\uFEFF<p>caf\xe9</p><?php\r\nfunction f($n) {\r\n\t$w = function ($n) use (&$w) { return $n ? $w($n - 1) : '\xe9'; };\r\n"
	must(t, os.WriteFile("real.php", []byte(head+"\techo $w($n);\r\n}"), 0o600))
	must(t, os.Chmod("real.php", 0o751))
	if err := os.Symlink("real.php", "link.php"); err != nil {
		t.Skip(err)
	}
	run(t, 0, "check", "--fix", "link.php")
	if got, want := read(t, "real.php"), head+"\techo $w($n);\r\n\t$w = null;\r\n}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	info, err := os.Stat("real.php")
	must(t, err)
	if left, _ := filepath.Glob("*"); info.Mode().Perm() != 0o751 || len(left) != 2 {
		t.Errorf("the mode is %v, and the folder holds %q", info.Mode(), left)
	}
}

func TestFixOfManyClosuresInOneFunction(t *testing.T) {
	t.Chdir(t.TempDir())
	var body strings.Builder
	for i := range 60 {
		fmt.Fprintf(&body, "$this->p%d = fn () => 1;\n", i)
	}
	must(t, os.WriteFile("composer.json", []byte(`{"type": "project"}`), 0o644))
	must(t, os.WriteFile("a.php", []byte("<?php final class A { function __construct() {\n"+body.String()+"} }"), 0o644))
	run(t, 0, "check", "--fix")
	if got := read(t, "a.php"); strings.Count(got, "= static fn") != 60 {
		t.Error(got)
	}
}

func TestBaselineOfNamesThatAreNotUTF8(t *testing.T) {
	t.Chdir(t.TempDir())
	names := []string{"caf\xe8.php", "caf\xe9.php"}
	for _, name := range names {
		if err := os.WriteFile(name, []byte("<?php $a = []; $a[] = &$a; unset($a);"), 0o644); err != nil {
			t.Skip("this disk takes only UTF-8:", err)
		}
	}
	const withoutBytes = `{"version": 1, "findings": [{"file": "caf\ufffd.php", "code": "cycle-leak", "subject": "$a → [0] → $a", "count": 1}]}`
	must(t, os.WriteFile("zvalens-baseline.json", []byte(withoutBytes), 0o644))
	for range 3 {
		run(t, 0, "check")
		run(t, 0, "check", "--write-baseline", names[0])
		if baseline := read(t, "zvalens-baseline.json"); strings.Count(baseline, `"count": 1`) != 2 {
			t.Fatal(baseline)
		}
	}
	must(t, os.WriteFile(names[0], nil, 0o644))
	run(t, 0, "check", "--write-baseline", names[0])
	if baseline := read(t, "zvalens-baseline.json"); strings.Contains(baseline, "%E8") || !strings.Contains(baseline, "%E9") {
		t.Error(baseline)
	}
}

// The folder holds what release 0.1.0 read and wrote. Never write it again.
func TestFilesOfTheFirstReleaseOpenWhole(t *testing.T) {
	t.Chdir("../testdata/stored/0.1.0")
	if got := run(t, 0, "check"); !strings.HasPrefix(got, "No warnings in 2 PHP files, on PHP 8.2 with OPcache.\n") || strings.Contains(got, "stale") {
		t.Error(got)
	}
	got := run(t, 1, "check", "--no-baseline", "--format", "github")
	if strings.Count(got, "::error ") != 2 || strings.Count(got, "\n") != strings.Count(read(t, "ci/zvalens-baseline.json"), `"count": 1`)+2 {
		t.Error(got)
	}
}

// The folder holds what release 0.2.0 read and wrote. Never write it again.
func TestFilesOfTheSecondReleaseOpenWhole(t *testing.T) {
	t.Chdir("../testdata/stored/0.2.0")
	if got := run(t, 0, "check"); got != "No warnings in 1 PHP file, on PHP 8.5.\n1 job was checked for growth.\n" {
		t.Error(got)
	}
	got := run(t, 1, "check", "--no-baseline", "--format", "github")
	if strings.Count(got, "::error ") != 1 || strings.Count(got, "\n") != strings.Count(read(t, "zvalens-baseline.json"), `"count": 1`) {
		t.Error(got)
	}
}
