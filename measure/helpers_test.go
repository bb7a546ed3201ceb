package measure

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/measure/result"
	"zvalens/workspace"
)

// engine is a PHP with some settings. php is the system's, and .ci/run installs the others.
type engine struct {
	binary  string
	opcache bool
}

var (
	usual   = engine{"php", false}
	newest  = engine{"php8.5", true}
	engines = []engine{{"php7.4", false}, {"php7.4", true}, usual, {"php", true}, {"php8.5", false}, newest}
)

func (e engine) String() string {
	if e.opcache {
		return e.binary + "-opcache"
	}
	return e.binary
}

// need skips a test that lacks something, or in CI fails it.
func need(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("need %s: %v", what, err)
	} else if err != nil {
		t.Skipf("need %s: %v", what, err)
	}
}

func needLibraries(t *testing.T, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		_, err := os.Stat("/usr/share/php/" + folder)
		need(t, "Debian's "+folder, err)
	}
}

func (e engine) command(t *testing.T, args ...string) []string {
	t.Helper()
	_, err := exec.LookPath(e.binary)
	need(t, e.binary, err)
	command := []string{e.binary, "-d", "xdebug.mode=off", "-d", "display_errors=stderr", "-d", "log_errors=0", "-d", "error_reporting=-1"}
	if e.opcache {
		command = append(command, "-d", "opcache.enable_cli=1", "-d", "opcache.file_update_protection=0")
		if e.binary == "php7.4" { // conda-forge's has no php.ini to load it
			command = append(command, "-d", "zend_extension=opcache")
		}
	}
	return append(command, args...)
}

func archives(t *testing.T, folders ...string) (paths []string) {
	t.Helper()
	for _, folder := range folders {
		found, _ := filepath.Glob(filepath.Join("..", "testdata", folder, "*.txtar"))
		if len(found) == 0 {
			t.Fatalf("no cases in %s", folder)
		}
		paths = append(paths, found...)
	}
	return paths
}

func nameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), ".txtar") }

// unpack writes an archive's files to a new folder.
func unpack(t *testing.T, path string) string {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	check(t, err)
	files, err := txtar.FS(archive)
	check(t, err)
	dir := newFolder(t)
	check(t, os.CopyFS(dir, files))
	return dir
}

func newFolder(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return workspace.Abs(dir)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outcome is what a command did.
type outcome struct {
	stdout, stderr string
	status         int
}

func measureIn(t *testing.T, dir string, command []string) (*result.Report, outcome) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	recording, err := Run(t.Context(), Options{
		Command: command, Dir: dir, Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr,
		InProject: func(path string) bool { return workspace.Within(dir, path) && !strings.Contains(path, "/vendor/") },
	})
	if err != nil {
		t.Fatalf("%v\n%s%s", err, &stdout, &stderr)
	}
	report := recording.Report(dir, nil)
	return report, outcome{stdout.String(), stderr.String(), report.ExitStatus}
}

// input is what every command can read.
const input = "one\ntwo\n"

func runIn(t *testing.T, dir string, command []string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// brief spells a report without its series, for a failure's message.
func brief(report *result.Report) string {
	var lines []string
	for _, p := range report.Processes {
		lines = append(lines, fmt.Sprintf("%s after %d jobs of %v, %g unexplained, %+v. %s",
			p.Verdict, p.Jobs, p.Job, p.UnexplainedBytesPerJob, p.Garbage, p.Reason))
		for _, h := range slices.Concat(p.Holders, p.Others) {
			lines = append(lines, fmt.Sprintf("  %s is %s: %s, %g bytes, at %s", h.Holder, h.Trend, h.Gain(), h.BytesPerJob, placesOf(h)))
		}
	}
	return strings.Join(lines, "\n")
}

func placesOf(h result.Holder) (places []string) {
	for _, place := range h.Places {
		places = append(places, fmt.Sprintf("%s:%d", place.File, place.Line))
	}
	return places
}
