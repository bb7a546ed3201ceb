package term

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

// StatusLine shows progress on a terminal that another program writes to as well. It is drawn at the right end of the
// top row and the cursor is put back, so it never lands inside a line that the program is writing.
type StatusLine struct {
	terminal *os.File // nil if the stream is none
	width    int      // of what was last shown
}

// NewStatusLine returns one that shows nothing unless w is a terminal.
func NewStatusLine(w io.Writer) *StatusLine {
	if !IsTerminal(w) || os.Getenv("TERM") == "dumb" {
		return &StatusLine{}
	}
	return &StatusLine{terminal: w.(*os.File)}
}

// Show replaces the text, which is plain ASCII.
func (s *StatusLine) Show(text string) {
	s.width = max(s.width, len(text))
	s.draw("\x1b[7m", text)
}

// Close erases it.
func (s *StatusLine) Close() { s.draw("", "") }

func (s *StatusLine) draw(style, text string) {
	if s.terminal == nil || s.width == 0 {
		return
	}
	columns, _, _ := term.GetSize(int(s.terminal.Fd()))
	const save, restore = "\x1b7", "\x1b8" // the cursor, and its style
	fmt.Fprintf(s.terminal, "%s\x1b[1;%dH\x1b[0m%s%*s%s", save, max(1, columns-s.width), style, s.width, text, restore)
}
