//go:build unix

package cli_test

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"zvalens/cli"
)

// interrupter sends this process a signal when the first fix is told, and waits until that has arrived.
type interrupter struct {
	strings.Builder
	signal syscall.Signal
}

func (w *interrupter) Write(line []byte) (int, error) {
	if w.Len() == 0 {
		arrived := make(chan os.Signal, 1)
		signal.Notify(arrived, w.signal)
		defer signal.Stop(arrived)
		if err := syscall.Kill(os.Getpid(), w.signal); err != nil {
			return 0, err
		}
		<-arrived
	}
	return w.Builder.Write(line)
}

func TestAnInterruptedFixLeavesWholeFilesAndNoOthers(t *testing.T) {
	const files, code = 300, "<?php final class A%d { private $f; function __construct() { $this->f = fn () => 1; } }"
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Chdir(t.TempDir())
		for i := range files {
			must(t, os.WriteFile(fmt.Sprint(i, ".php"), fmt.Appendf(nil, code, i), 0o644))
		}
		stderr := &interrupter{signal: sent}
		if status := cli.Run(t.Context(), "", []string{"check", "--fix"}, nil, io.Discard, stderr); status != 2 || !strings.Contains(stderr.String(), "signal") {
			t.Errorf("on %v it exits %d:\n%s", sent, status, stderr)
		}
		fixed := 0
		for i := range files {
			text := read(t, fmt.Sprint(i, ".php"))
			if fixed += strings.Count(text, "static "); strings.Replace(text, "static ", "", 1) != fmt.Sprintf(code, i) {
				t.Errorf("%d.php is %q", i, text)
			}
		}
		if left, _ := filepath.Glob("*"); len(left) != files || fixed != strings.Count(stderr.String(), "Fixed cycle") {
			t.Errorf("%d files are left and %d are fixed, after:\n%s", len(left), fixed, stderr)
		}
	}
}
