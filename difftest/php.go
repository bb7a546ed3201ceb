// Package difftest judges the analysis against real PHP: by the recorded cases in testdata, and by
// generated programs that it runs on the PHP found on PATH. README.md describes both.
package difftest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// LiveEngines names the engines that RunDumps can run, as the sections of an oracle case do.
var LiveEngines = []string{"8.2", "8.2-opcache"}

// Sources is the text of files by their relative paths.
type Sources map[string]string

// Entry is the file of a program that is run. Both sides see it at the root, as /case.php.
const Entry = "case.php"

// outsideFile, if a program has one, declares functions and classes that are hidden from the analysis.
const outsideFile = "outside.php"

// A generated program that loses a statement to shrinking may never end.
const runLimit = 30 * time.Second

// CheckPHP says what is missing for RunDumps, if anything is.
func CheckPHP(ctx context.Context) error {
	const probe = `<?php echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION, ' ', extension_loaded('xdebug') && opcache_get_status();`
	lines, err := RunDumps(ctx, Sources{Entry: probe}, "8.2-opcache", nil)
	if err == nil && strings.Join(lines, "") != "8.2 1" {
		err = fmt.Errorf("the probe printed %q", lines)
	}
	if err != nil {
		return fmt.Errorf("need PHP 8.2 with Xdebug and OPcache on PATH (Debian 12: php-cli, php-xdebug): %w", err)
	}
	return nil
}

func settingsOf(engine string) (settings []string) {
	if strings.HasSuffix(engine, "-opcache") {
		settings = []string{
			"zend_extension=opcache", "opcache.enable_cli=1", "opcache.file_update_protection=0", "opcache.memory_consumption=32",
		}
	}
	return append(settings, "zend_extension=xdebug", "xdebug.mode=off")
}

// RunDumps runs a program on one of LiveEngines and returns the lines it prints.
func RunDumps(ctx context.Context, program Sources, engine string, env []string) ([]string, error) {
	if hidden, ok := program[outsideFile]; ok { // as a file of its own, it would take a resource's number
		program = maps.Clone(program)
		program[Entry] += strings.TrimPrefix(hidden, "<?php")
	}
	out, err := runPHP(ctx, program, settingsOf(engine), env, Entry)
	return splitLines(out), err
}

// runPHP runs php in a new folder that holds files. Any notice, warning or error is a failure.
// The folder's own path is taken out of the output.
func runPHP(ctx context.Context, files Sources, settings, env []string, args ...string) (out string, err error) {
	folder, err := os.MkdirTemp("", "zvalens-difftest-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	realFolder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", err
	}
	if err := files.write(folder); err != nil {
		return "", err
	}

	options := []string{"-n", "-d", "error_reporting=-1", "-d", "display_errors=stderr"}
	for _, setting := range settings {
		options = append(options, "-d", setting)
	}
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, "php", append(options, args...)...)
	command.Dir, command.Env = folder, append(os.Environ(), env...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("php: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	if stderr.Len() > 0 {
		return "", fmt.Errorf("php: %s", bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.ReplaceAll(stdout.String(), realFolder, ""), nil
}

func (s Sources) write(folder string) error {
	for name, text := range s {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
