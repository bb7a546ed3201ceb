package cli_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"zvalens/cli"
	"zvalens/cli/term"
)

// onTerminal returns what a terminal receives.
func onTerminal(t *testing.T, use func(terminal *os.File)) string {
	t.Helper()
	t.Setenv("TERM", "xterm")
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no terminal here:", err)
	}
	defer screen.Close()
	must(t, pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 80}))
	go func() {
		use(terminal)
		terminal.Close()
	}()
	received, _ := io.ReadAll(screen) // closing the other end reads as an error
	return string(received)
}

func TestTerminalGetsNoRawBytes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.php")
	program := "<?php\n$s = '\u009b\xe9';\nxdebug_debug_zval('s');\n$a = [$s];\n$a[] = &$a;\nunset($a); // \x1b]0;title\x07\n"
	if err := os.WriteFile(path, []byte(program), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("NO_COLOR", "1")
	for command, want := range map[string]string{"dump": `'\u{9B}\xE9'`, "annotate": `'\u{9B}\xE9'`, "check": `6 | unset($a); // \x1B]0;title\x07`} {
		got := onTerminal(t, func(terminal *os.File) { cli.Run(t.Context(), "", []string{command, path}, nil, terminal, terminal) })
		if joined := strings.ReplaceAll(got, "\r\n", ""); term.Escape(joined) != joined || !strings.Contains(got, want) {
			t.Errorf("%s printed %q", command, got)
		}
	}

	var piped strings.Builder
	cli.Run(t.Context(), "", []string{"dump", path}, nil, &piped, &piped)
	if want := "s: (interned, is_ref=0)='\u009b\xe9'\n"; piped.String() != want {
		t.Errorf("a pipe got %q, want the engine's %q", piped.String(), want)
	}
}

func TestTerminalGetsColour(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	got := onTerminal(t, func(terminal *os.File) {
		cli.Run(t.Context(), "", []string{"check", "../examples/tour.php"}, nil, terminal, terminal)
	})
	if !strings.Contains(got, "\x1b[33mwarning cycle-leak:") {
		t.Errorf("got %q", got)
	}
}

func TestProgressShowsOnlyOnLongRuns(t *testing.T) {
	for start, shown := range map[time.Time]bool{time.Now().Add(-time.Hour): true, time.Now().Add(time.Hour): false} {
		got := onTerminal(t, func(terminal *os.File) {
			progress := term.Progress(terminal, "Checking", start)
			progress(1, 2)
			time.Sleep(500 * time.Millisecond) // the bar is drawn on a timer
			progress(2, 2)
		})
		if strings.Contains(got, "(1/2)") != shown {
			t.Errorf("got %q", got)
		}
	}
}
