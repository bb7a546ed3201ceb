package analysis

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// defaultPHP is the one on PATH, or the one that ZVALENS_PHP_BINARY names.
func defaultPHP() string { return cmp.Or(os.Getenv("ZVALENS_PHP_BINARY"), "php") }

// php runs a program. A warning fails the test.
func php(t *testing.T, program string, args ...string) string {
	t.Helper()
	return phpAt(t, defaultPHP(), program, args...)
}

func phpAt(t *testing.T, binary, program string, args ...string) string {
	t.Helper()
	binary, err := exec.LookPath(binary)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	script := filepath.Join(t.TempDir(), "case.php")
	if err := os.WriteFile(script, []byte(program), 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	settings := []string{"-n", "-d", "error_reporting=-1", "-d", "display_errors=stderr"}
	command := exec.CommandContext(t.Context(), binary, slices.Concat(settings, args, []string{script})...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil || stderr.Len() > 0 {
		t.Fatalf("php: %v: %s\n%s", err, &stderr, program[:min(len(program), 4000)])
	}
	return stdout.String()
}

func phpVersion(t *testing.T) string {
	t.Helper()
	return php(t, `<?php echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;`)
}
