//go:build unix

package cli_test

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// endlessWorker says when it has done enough jobs, and how many interrupts it heard.
const endlessWorker = `<?php
pcntl_async_signals(true);
$heard = 0;
pcntl_signal(SIGINT, function () use (&$heard) { $heard++; });
for ($all = []; !$heard; usleep(200)) {
    $all[] = microtime();
    if (count($all) === 1000) echo "ready\n";
}
usleep(300000);
echo "heard $heard\n";
`

func measureEndless(t *testing.T) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath("php"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	cmd := exec.CommandContext(t.Context(), "zvalens", "measure", "--", "php", "worker.php")
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "TERM=xterm", "NO_COLOR=1", "XDEBUG_MODE=off")
	if err := os.WriteFile(filepath.Join(cmd.Dir, "worker.php"), []byte(endlessWorker), 0o600); err != nil {
		t.Fatal(err)
	}
	return cmd
}

// checkInterrupted reads a run's output, interrupts it once it is ready, and returns all that it wrote.
func checkInterrupted(t *testing.T, cmd *exec.Cmd, output io.Reader, interrupt func() error) string {
	t.Helper()
	var all bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(output, &all)); lines.Scan(); {
		if strings.Contains(lines.Text(), "ready") {
			if err := interrupt(); err != nil {
				t.Fatal(err)
			}
		}
	}
	_ = cmd.Wait() // its status is checked
	text := all.String()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(text, "heard 1") || !strings.Contains(text, "added at  worker.php:6") {
		t.Errorf("status %d:\n%s", cmd.ProcessState.ExitCode(), text)
	}
	return text
}

func TestMeasureShowsProgressAndReportsAtControlC(t *testing.T) {
	cmd := measureEndless(t)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	text := checkInterrupted(t, cmd, terminal, func() error { _, err := terminal.WriteString("\x03"); return err })
	if !strings.Contains(text, " jobs, ") {
		t.Errorf("no progress in %q", text)
	}
}

func TestMeasurePassesOnAnInterrupt(t *testing.T) {
	cmd := measureEndless(t)
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr, cmd.SysProcAttr = cmd.Stdout, &syscall.SysProcAttr{Setsid: true} // with no terminal, wherever the tests run
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if text := checkInterrupted(t, cmd, output, func() error { return cmd.Process.Signal(os.Interrupt) }); strings.Contains(text, "\x1b") {
		t.Errorf("progress in %q", text)
	}
}
