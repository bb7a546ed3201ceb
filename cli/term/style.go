package term

import (
	"io"
	"os"

	"github.com/fatih/color"
	"golang.org/x/term"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Style is how a piece of text is set apart.
type Style color.Attribute

// The styles.
const (
	Bold   = Style(color.Bold)
	Faint  = Style(color.Faint)
	Red    = Style(color.FgRed)
	Green  = Style(color.FgGreen)
	Yellow = Style(color.FgYellow)
	Blue   = Style(color.FgBlue)
	Cyan   = Style(color.FgCyan)
)

// Painter applies styles when it is true.
type Painter bool

// Paint returns text in a style.
func (p Painter) Paint(style Style, text string) string {
	if !p || text == "" {
		return text
	}
	pen := color.New(color.Attribute(style))
	pen.EnableColor()
	return pen.Sprint(text)
}
